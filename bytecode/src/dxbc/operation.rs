//! DXBC's instructions that compute, by their opcodes in `d3d11TokenizedProgramFormat.hpp`.

use super::Number::{self, Float, Integer};
use super::decode::{Instruction, Operand};
use super::{Lowering, malformed};
use crate::alu::{self, Compute};
use crate::pixel::Axis;
use crate::program::{Slot, TextureRead, TextureReadKind};
use crate::{Result, unsupported};

/// One function for each destination, applied by component.
fn by_component(opcode: u32) -> Option<(&'static [Compute], Number)> {
    /// True is all ones.
    const fn mask(truth: u64) -> u64 {
        truth.wrapping_neg()
    }
    Some(match opcode {
        0 => (&[alu::FLOAT_ADD], Float),
        1 => (&[alu::AND], Integer),
        14 => (&[alu::FLOAT_DIVIDE], Float),
        24 => (&[|v| mask(alu::FLOAT_EQUAL(v))], Float),
        25 => (&[alu::EXP2], Float),
        26 => (&[alu::FRACTION], Float),
        27 => (&[alu::FLOAT_TO_SIGNED], Float),
        28 => (&[alu::FLOAT_TO_UNSIGNED], Float),
        29 => (&[|v| mask(alu::FLOAT_GREATER_EQUAL(v))], Float),
        30 => (&[alu::ADD], Integer),
        32 => (&[|v| mask(alu::EQUAL(v))], Integer),
        33 => (&[|v| mask(alu::SIGNED_GREATER_EQUAL(v))], Integer),
        34 => (&[|v| mask(alu::SIGNED_LESS(v))], Integer),
        35 | 82 => (&[alu::MAD], Integer),
        36 => (&[alu::SIGNED_MAX], Integer),
        37 => (&[alu::SIGNED_MIN], Integer),
        38 => (&[alu::SIGNED_HIGH_PRODUCT, alu::MULTIPLY], Integer),
        39 => (&[|v| mask(alu::NOT_EQUAL(v))], Integer),
        40 => (&[alu::NEGATE], Integer),
        41 => (&[|v| v.raw[0] << (v.raw[1] & 31)], Integer),
        42 => (&[|v| (v.signed(0) >> (v.raw[1] & 31)).cast_unsigned()], Integer),
        43 => (&[alu::SIGNED_TO_FLOAT], Integer),
        47 => (&[alu::LOG2], Float),
        49 => (&[|v| mask(alu::FLOAT_LESS(v))], Float),
        50 => (&[alu::FLOAT_MAD], Float),
        51 => (&[alu::FLOAT_MIN], Float),
        52 => (&[alu::FLOAT_MAX], Float),
        54 => (&[alu::COPY], Float),
        55 => (&[alu::SELECT], Float),
        56 => (&[alu::FLOAT_MULTIPLY], Float),
        57 => (&[|v| mask(alu::FLOAT_NOT_EQUAL(v))], Float),
        59 => (&[alu::COMPLEMENT], Integer),
        60 => (&[alu::OR], Integer),
        64 => (&[alu::ROUND_EVEN], Float),
        65 => (&[alu::FLOOR], Float),
        66 => (&[alu::CEIL], Float),
        67 => (&[alu::TRUNCATE], Float),
        68 => (&[alu::RECIPROCAL_ROOT], Float),
        75 => (&[alu::ROOT], Float),
        77 => (&[alu::SINE, alu::COSINE], Float),
        78 => (
            &[
                |v| v.unsigned(0).checked_div(v.unsigned(1)).unwrap_or(u64::MAX),
                |v| v.unsigned(0).checked_rem(v.unsigned(1)).unwrap_or(u64::MAX),
            ],
            Integer,
        ),
        79 => (&[|v| mask(alu::UNSIGNED_LESS(v))], Integer),
        80 => (&[|v| mask(alu::UNSIGNED_GREATER_EQUAL(v))], Integer),
        81 => (&[alu::UNSIGNED_HIGH_PRODUCT, alu::MULTIPLY], Integer),
        83 => (&[alu::UNSIGNED_MAX], Integer),
        84 => (&[alu::UNSIGNED_MIN], Integer),
        85 => (&[|v| v.unsigned(0) >> (v.raw[1] & 31)], Integer),
        86 => (&[alu::UNSIGNED_TO_FLOAT], Integer),
        87 => (&[alu::XOR], Integer),
        129 => (&[alu::RECIPROCAL], Float),
        130 => (&[alu::TO_HALF_BITS], Float),
        131 => (&[alu::FROM_HALF_BITS], Integer),
        134 => (&[alu::COUNT_BITS], Integer),
        135 => (&[alu::HIGHEST_BIT_FROM_TOP], Integer),
        136 => (&[alu::LOWEST_BIT], Integer),
        137 => (&[alu::HIGHEST_SIGNED_BIT_FROM_TOP], Integer),
        138 => (&[alu::D3D_UNSIGNED_FIELD], Integer),
        139 => (&[alu::D3D_SIGNED_FIELD], Integer),
        140 => (&[alu::D3D_INSERT_FIELD], Integer),
        141 => (&[alu::REVERSE_BITS], Integer),
        // swapc
        142 => (&[|v| if v.unsigned(0) != 0 { v.raw[2] } else { v.raw[1] }, alu::SELECT], Integer),
        213 => (&[alu::MASKED_DIFFERENCES], Integer),
        _ => return None,
    })
}

impl Lowering {
    pub(super) fn operation(&mut self, instruction: &Instruction<'_>, operands: &[Operand]) -> Result<()> {
        if self.memory_operation(instruction.opcode, operands)?
            || self.double_operation(instruction, operands)?
        {
            return Ok(());
        }
        // Every source is read before any destination is written: they may be one register.
        let mut results = Vec::new();
        if let Some((functions, number)) = by_component(instruction.opcode) {
            let (destinations, sources) = operands.split_at_checked(functions.len()).ok_or_else(malformed)?;
            for (destination, &function) in destinations.iter().zip(functions) {
                for component in destination.written() {
                    let values = sources
                        .iter()
                        .map(|source| self.read(source, component, number))
                        .collect::<Result<Vec<_>>>()?;
                    results.push((destination, component, self.program.compute(function, &values)));
                }
            }
        } else {
            let (destination, sources) = operands
                .split_first()
                .ok_or_else(|| unsupported(format!("DXBC's opcode {}", instruction.opcode)))?;
            let vector = self.whole_vector(instruction, sources)?;
            results
                .extend(destination.written().map(|component| (destination, component, vector[component])));
        }
        for (destination, component, value) in results {
            let value =
                if instruction.saturate { self.program.compute(alu::SATURATE, &[value]) } else { value };
            self.write(destination, component, value)?;
        }
        Ok(())
    }

    /// The first `N` that a source gives.
    pub(super) fn components<const N: usize>(
        &mut self,
        operand: &Operand,
        number: Number,
    ) -> Result<[Slot; N]> {
        let mut slots = [0; N];
        for (position, slot) in slots.iter_mut().enumerate() {
            *slot = self.read(operand, position, number)?;
        }
        Ok(slots)
    }

    /// Dot products, derivatives, and reads of textures.
    fn whole_vector(&mut self, instruction: &Instruction<'_>, sources: &[Operand]) -> Result<[Slot; 4]> {
        let mut offset = instruction.texel_offset.map(|step| self.program.constant(step.cast_unsigned()));
        let mut compared = None;
        let (coordinate, texture, kind) = match (instruction.opcode, sources) {
            (opcode @ 15..=17, [left, right]) => {
                let mut side = |operand| {
                    (0..opcode as usize - 13)
                        .map(|position| self.read(operand, position, Float))
                        .collect::<Result<Vec<_>>>()
                };
                let (left, right) = (side(left)?, side(right)?);
                return Ok([self.program.dot(32, &left, &right); 4]);
            }
            (opcode @ (11 | 12 | 122..=125), [value]) => {
                let axis = if matches!(opcode, 11 | 122 | 123) { Axis::X } else { Axis::Y };
                let [x, y, z, w] = [0, 1, 2, 3]
                    .map(|at| self.read(value, at, Float).map(|value| self.program.derivative(axis, value)));
                return Ok([x?, y?, z?, w?]);
            }
            // resinfo
            (61, [level, texture]) => {
                let (resource, level) = (self.resource(texture)?, self.read(level, 0, Integer)?);
                let function = if instruction.gives_integers { alu::COPY } else { alu::UNSIGNED_TO_FLOAT };
                let size = self.program.size(resource, level);
                return Ok(texture
                    .swizzle
                    .map(|component| self.program.compute(function, &[size[component]])));
            }
            // sampleinfo, of a texture
            (111, [texture]) if texture.file == 7 => {
                let (resource, zero) = (self.resource(texture)?, self.program.constant(0u32));
                // Here the bit for integers is the one with which a `sync` waits for threads.
                let function = if instruction.syncs_threads { alu::COPY } else { alu::UNSIGNED_TO_FLOAT };
                let [.., samples] = self.program.size(resource, zero);
                return Ok([self.program.compute(function, &[samples]); 4]);
            }
            // `lod`, `samplepos` and the three that evaluate an input. The reference interpreter has no value for these either.
            (108 | 110 | 203..=205, _) => return Ok([self.program.undefined(32); 4]),
            (69 | 70 | 74, [coordinate, texture, sampler, last @ ..]) => {
                let (coordinate, sampler) = (self.components(coordinate, Float)?, self.resource(sampler)?);
                let mut bias = last.first().map(|last| self.read(last, 0, Float)).transpose()?;
                compared = bias.take_if(|_| instruction.opcode == 70);
                (coordinate, texture, self.program.implicit_sample(sampler, coordinate, bias))
            }
            (73, [coordinate, texture, sampler, across, down]) => {
                let (sampler, [a, b], [c, d]) =
                    (self.resource(sampler)?, self.components(across, Float)?, self.components(down, Float)?);
                (
                    self.components(coordinate, Float)?,
                    texture,
                    self.program.explicit_sample(sampler, [a, b, c, d]),
                )
            }
            (45 | 46, [location, texture, sample @ ..]) => {
                let level = match sample.first() {
                    Some(sample) => self.read(sample, 0, Integer)?,
                    None => self.read(location, 3, Integer)?,
                };
                (self.components(location, Integer)?, texture, TextureReadKind::Load { level })
            }
            (71 | 72, [coordinate, texture, sampler, last]) => {
                let mut level = self.read(last, 0, Float)?;
                if instruction.opcode == 71 {
                    compared = Some(std::mem::replace(&mut level, self.program.constant(0u32)));
                }
                (
                    self.components(coordinate, Float)?,
                    texture,
                    TextureReadKind::Sample { sampler: self.resource(sampler)?, level },
                )
            }
            (109 | 126, [coordinate, texture, sampler, reference @ ..])
            | (127 | 128, [coordinate, _, texture, sampler, reference @ ..]) => {
                if instruction.opcode >= 127 {
                    // Only six bits count.
                    let six_bits = alu::Widths { operands: 6, result: 32 };
                    offset = self
                        .components(&sources[1], Integer)?
                        .map(|step| self.program.compute_in(six_bits, alu::SIGN_EXTEND, &[step]));
                }
                compared = reference.first().map(|reference| self.read(reference, 0, Float)).transpose()?;
                let kind =
                    TextureReadKind::Gather { sampler: self.resource(sampler)?, channel: sampler.swizzle[0] };
                (self.components(coordinate, Float)?, texture, kind)
            }
            (other, _) => return Err(unsupported(format!("DXBC's opcode {other}"))),
        };
        let read =
            TextureRead { texture: self.resource(texture)?, coordinate, offset, reference: compared, kind };
        let texel = self.program.texture(read);
        Ok(texture.swizzle.map(|component| texel[component]))
    }
}
