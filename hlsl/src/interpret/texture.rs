//! Loads, point samples and gathers.

use model::{Filter, Sampler, Texture};

use super::Defined;
use super::value::{Value, Word};
use crate::Scalar;

/// Hardware keeps 8 bits of a position within a texel. This is safely coarser.
const TEXEL_MARGIN: f64 = 1.0 / 64.0;
/// Depth textures keep 16 bits. This is safely coarser.
const DEPTH_MARGIN: f64 = 1.0 / 4096.0;
/// The farthest from the origin, in texels, that fixed-point hardware is sure to reach.
const FARTHEST_TEXEL: f64 = 16384.0;

fn pair(value: &[Word]) -> [i64; 2] {
    [value[0].integer(), value[1].integer()]
}

fn channels(texel: &[u32], kinds: &[Scalar]) -> Defined<Value> {
    texel.iter().zip(kinds).map(|(&bits, &kind)| Word::from_bits(kind, bits)).collect()
}

pub(super) fn load(texture: &Texture, operands: &[&Value], kinds: &[Scalar]) -> Defined<Value> {
    const OUTSIDE: &str = "a load outside the texture";
    let ([x, y], [dx, dy]) = (pair(operands[0]), pair(operands[1]));
    let level = u32::try_from(operands[0][2].integer()).or(Err(OUTSIDE))?;
    // An implementation may check the range before it adds the offset.
    texture.texel(level, [x, y]).ok_or(OUTSIDE)?;
    channels(texture.texel(level, [x + dx, y + dy]).ok_or(OUTSIDE)?, kinds)
}

/// The texel that holds the point `shift` texels before `coordinate`.
fn texel_at(texture: &Texture, level: u32, coordinate: &[Word], shift: f64) -> Defined<[i64; 2]> {
    let size = texture.size(level);
    let position = [0, 1].map(|axis| coordinate[axis].number() * f64::from(size[axis]) - shift);
    if position.iter().any(|at| (at - at.round()).abs() < TEXEL_MARGIN || at.abs() > FARTHEST_TEXEL) {
        return Err("a texture coordinate where rounding picks the texel");
    }
    Ok(position.map(|at| at.floor() as i64))
}

fn addressed<'a>(
    texture: &'a Texture,
    sampler: Sampler,
    level: u32,
    parts: &[[i64; 2]],
) -> Defined<&'a [u32]> {
    let size = texture.size(level);
    let position =
        [0, 1].map(|axis| sampler.address.wrap(parts.iter().map(|part| part[axis]).sum(), size[axis]));
    texture.texel(level, position).ok_or("a texture with too little data")
}

pub(super) fn sample_level(
    texture: &Texture,
    sampler: Sampler,
    operands: &[&Value],
    kinds: &[Scalar],
) -> Defined<Value> {
    let level = operands[1][0].number();
    if sampler.filter != Filter::Nearest || level.fract() != 0.0 {
        return Err("a filtered sample, which is inexact");
    }
    let level = (level as u32).min(texture.levels.saturating_sub(1));
    let position = texel_at(texture, level, operands[0], 0.0)?;
    channels(addressed(texture, sampler, level, &[position, pair(operands[2])])?, kinds)
}

pub(super) fn gather(
    texture: &Texture,
    sampler: Sampler,
    channel: u8,
    operands: &[&Value],
    kind: Scalar,
) -> Defined<Value> {
    const FOOTPRINT: [[i64; 2]; 4] = [[0, 1], [1, 1], [1, 0], [0, 0]];
    let corner = texel_at(texture, 0, operands[0], 0.5)?;
    let offsets = &operands[if sampler.comparison.is_some() { 2 } else { 1 }..];
    let component = |(within, offset): (&[i64; 2], &&Value)| {
        let offset = pair(offset);
        if offset.iter().any(|step| !(-32..=31).contains(step)) {
            return Err("a gather offset outside -32..31");
        }
        let bits = addressed(texture, sampler, 0, &[corner, *within, offset])?[usize::from(channel)];
        let Some(comparison) = sampler.comparison else { return Word::from_bits(kind, bits) };
        let (reference, depth) = (operands[1][0].number(), f32::from_bits(bits));
        if !(0.0..=1.0).contains(&reference)
            || !(0.0..=1.0).contains(&depth)
            || (reference - f64::from(depth)).abs() < DEPTH_MARGIN
        {
            return Err("a depth comparison that rounding or clamping decides");
        }
        Word::Bool(comparison.passes(reference as f32, depth)).convert(Scalar::Float)
    };
    FOOTPRINT.iter().zip(offsets.iter().cycle()).map(component).collect()
}
