use model::{Content, Filter, Inputs, Register, Sampler};

use crate::alu::{JUNK, float};
use crate::program::{TextureRead, TextureReadKind};
use crate::{Result, unsupported};

fn sampler(inputs: &Inputs, register: Register) -> Result<Sampler> {
    match inputs.at(register).map(|resource| &resource.content) {
        Some(Content::Sampler(sampler)) if sampler.filter == Filter::Nearest => Ok(*sampler),
        _ => Err(unsupported(format!("the sampler `{register}`"))),
    }
}

pub(crate) fn read(read: &TextureRead, inputs: &Inputs, slots: &[u32]) -> Result<[u32; 4]> {
    let Some(Content::Texture(texture)) = inputs.at(read.texture).map(|resource| &resource.content) else {
        return Err(unsupported(format!("a read of `{}` as a texture", read.texture)));
    };
    let signed = |slot: usize| i64::from(slots[slot].cast_signed());
    let channels = |level: u32, position: [i64; 2]| {
        // Direct3D reads zeros outside a texture, and so does Vulkan as wgpu sets it up.
        let texel = texture.texel(level, position).unwrap_or(&[0; 4]);
        [0, 1, 2, 3].map(|channel| texel.get(channel).copied().unwrap_or(JUNK))
    };
    let addressed = |sampler: Sampler, level: u32, shift: [f64; 2]| {
        let size = texture.size(level);
        let axis = |axis: usize| {
            let position = (f64::from(float(slots[read.coordinate[axis]])) * f64::from(size[axis])
                + shift[axis])
                .floor();
            sampler.address.wrap(i64::from(position as i32) + signed(read.offset[axis]), size[axis])
        };
        channels(level, [axis(0), axis(1)])
    };
    Ok(match read.kind {
        TextureReadKind::Size { level } => {
            let [width, height] = texture.size(slots[level]);
            [width, height, JUNK, JUNK]
        }
        TextureReadKind::Load { level } => channels(
            slots[level],
            [0, 1].map(|axis| signed(read.coordinate[axis]) + signed(read.offset[axis])),
        ),
        TextureReadKind::Sample { sampler: register, level } => addressed(
            sampler(inputs, register)?,
            (float(slots[level]).round() as u32).min(texture.levels.saturating_sub(1)),
            [0.0; 2],
        ),
        TextureReadKind::Gather { sampler: register, channel, reference } => {
            let sampler = sampler(inputs, register)?;
            [[-0.5, 0.5], [0.5, 0.5], [0.5, -0.5], [-0.5, -0.5]].map(|shift| {
                let value = addressed(sampler, 0, shift)[channel % 4];
                let passes = sampler
                    .comparison
                    .zip(reference)
                    .map(|(comparison, slot)| comparison.passes(float(slots[slot]), float(value)));
                passes.map_or(value, |passes| f32::from(u8::from(passes)).to_bits())
            })
        }
    })
}
