//! The instructions that compute.

use super::{Lowering, Operand, malformed};
use crate::alu::{self, Compute};
use crate::pixel::Axis;
use crate::program::{Slot, TextureRead, TextureReadKind};
use crate::{Result, unsupported};

fn by_component(opcode: u32) -> Option<Compute> {
    Some(match opcode {
        1 => alu::COPY,
        2 => alu::FLOAT_ADD,
        3 => alu::FLOAT_SUBTRACT,
        4 => alu::FLOAT_MAD,
        5 => alu::FLOAT_MULTIPLY,
        6 => alu::RECIPROCAL,
        7 => |o| o.rounded(1.0 / o.float(0).abs().sqrt()),
        10 => alu::FLOAT_MIN,
        11 => alu::FLOAT_MAX,
        14 => alu::EXP2,
        15 => |o| o.rounded(o.float(0).abs().log2()),
        // lrp
        18 => |o| o.rounded(o.float(0) * (o.float(1) - o.float(2)) + o.float(2)),
        19 => alu::FRACTION,
        35 => alu::FLOAT_ABS,
        // cmp
        88 => |o| if o.float(0) >= 0.0 { o.raw[1] } else { o.raw[2] },
        _ => return None,
    })
}

impl Lowering<'_> {
    pub(super) fn operation(
        &mut self,
        opcode: u32,
        control: u32,
        destination: Operand,
        sources: &[Operand],
    ) -> Result<()> {
        // Every source is read before the destination is written: they may be one register.
        let mut results = Vec::new();
        let texel =
            matches!(opcode, 66 | 93 | 95).then(|| self.sample(opcode, control, sources)).transpose()?;
        for component in destination.written() {
            results.push((
                component,
                texel.map_or_else(
                    || self.computed(opcode, component, sources),
                    |texel| Ok(texel[component]),
                )?,
            ));
        }
        results.into_iter().try_for_each(|(component, value)| self.write(destination, component, value))
    }

    fn vector(&mut self, source: Operand) -> Result<[Slot; 4]> {
        Ok([self.read(source, 0)?, self.read(source, 1)?, self.read(source, 2)?, self.read(source, 3)?])
    }

    fn computed(&mut self, opcode: u32, component: usize, sources: &[Operand]) -> Result<Slot> {
        let values =
            sources.iter().map(|&source| self.read(source, component)).collect::<Result<Vec<_>>>()?;
        Ok(match (opcode, sources) {
            _ if let Some(function) = by_component(opcode) => {
                // A copy of its own, which a write to the source leaves alone.
                self.program.compute(function, &values)
            }
            // dp3, dp4 and dp2add
            (8 | 9 | 90, &[left, right, ..]) => {
                let (left, right, width) = (
                    self.vector(left)?,
                    self.vector(right)?,
                    if opcode == 90 { 2 } else { opcode as usize - 5 },
                );
                let product = self.program.dot(32, &left[..width], &right[..width]);
                values.get(2).map_or(product, |&more| self.program.compute(alu::FLOAT_ADD, &[product, more]))
            }
            // crs
            (33, &[left, right]) => {
                let (left, right, [next, last]) =
                    (self.vector(left)?, self.vector(right)?, [1, 2].map(|step| (component + step) % 3));
                self.program.compute(
                    |o| o.rounded(o.float(0) * o.float(1) - o.float(2) * o.float(3)),
                    &[left[next], right[last], left[last], right[next]],
                )
            }
            (91, [_]) => self.program.derivative(Axis::X, values[0]),
            (92, [_]) => self.program.derivative(Axis::Y, values[0]),
            _ => return Err(unsupported(format!("Direct3D 9's opcode {opcode}"))),
        })
    }

    fn sample(&mut self, opcode: u32, control: u32, sources: &[Operand]) -> Result<[Slot; 4]> {
        let &[place, combined, ref gradients @ ..] = sources else { return Err(malformed()) };
        let registers = self.homes.samplers.get(&combined.register().1).ok_or_else(malformed)?;
        let [texture, sampler] =
            registers.map(|register| self.program.resource(register.class, register.index, register.space));
        let ([u, v, _, detail], zero) = (self.vector(place)?, self.program.constant(0u32));
        let coordinate = [u, v, zero, zero];
        let kind = match (opcode, control, gradients) {
            (66, 0 | 2, []) => {
                self.program.implicit_sample(sampler, coordinate, (control == 2).then_some(detail))
            }
            (93, _, &[across, down]) => {
                let ([a, b, ..], [c, d, ..]) = (self.vector(across)?, self.vector(down)?);
                self.program.explicit_sample(sampler, [a, b, c, d])
            }
            (95, _, []) => TextureReadKind::Sample { sampler, level: detail },
            _ => return Err(unsupported("a projected sample")),
        };
        let texel = self.program.texture(TextureRead {
            texture,
            coordinate,
            offset: [zero; 3],
            reference: None,
            kind,
        });
        Ok([0, 1, 2, 3].map(|position| texel[(combined.0 >> (16 + 2 * position) & 3) as usize]))
    }
}
