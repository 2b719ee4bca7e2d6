//! DXBC's instructions on doubles, each of which takes two components of a register.

use super::Number::{Float, Integer};
use super::decode::{Instruction, Operand};
use super::{Lowering, malformed};
use crate::Result;
use crate::alu::{self, Compute, Widths};
use crate::program::Slot;

const CONDITIONAL_MOVE: u32 = 200;

fn function(opcode: u32) -> Option<(Compute, Widths)> {
    let (narrowing, widening) = (Widths { operands: 64, result: 32 }, Widths { operands: 32, result: 64 });
    Some(match opcode {
        191 => (alu::FLOAT_ADD, 64.into()),
        192 => (alu::FLOAT_MAX, 64.into()),
        193 => (alu::FLOAT_MIN, 64.into()),
        194 => (alu::FLOAT_MULTIPLY, 64.into()),
        195 => (|o| alu::FLOAT_EQUAL(o).wrapping_neg(), narrowing),
        196 => (|o| alu::FLOAT_GREATER_EQUAL(o).wrapping_neg(), narrowing),
        197 => (|o| alu::FLOAT_LESS(o).wrapping_neg(), narrowing),
        198 => (|o| alu::FLOAT_NOT_EQUAL(o).wrapping_neg(), narrowing),
        199 => (alu::COPY, 64.into()),
        CONDITIONAL_MOVE => (alu::SELECT, 64.into()),
        201 => (alu::FLOAT_TO_FLOAT, narrowing),
        202 => (alu::FLOAT_TO_FLOAT, widening),
        211 => (alu::FLOAT_MAD, 64.into()),
        214 => (alu::FLOAT_TO_SIGNED, narrowing),
        215 => (alu::FLOAT_TO_UNSIGNED, narrowing),
        216 => (alu::SIGNED_TO_FLOAT, widening),
        217 => (alu::UNSIGNED_TO_FLOAT, widening),
        _ => return None,
    })
}

impl Lowering {
    fn read_double(&mut self, operand: &Operand, position: usize) -> Result<Slot> {
        let halves = [self.read_bits(operand, position)?, self.read_bits(operand, position + 1)?];
        let value = self.program.compute_in(64, alu::JOIN, &halves);
        Ok(self.modified(operand, value, 64, Float))
    }

    /// `false` if this instruction has no doubles.
    pub(super) fn double_operation(
        &mut self,
        instruction: &Instruction<'_>,
        operands: &[Operand],
    ) -> Result<bool> {
        let Some((function, widths)) = function(instruction.opcode) else { return Ok(false) };
        let (destination, sources) = operands.split_first().ok_or_else(malformed)?;
        let mut words = Vec::new();
        // Between words and doubles, the Nth result comes from the Nth source component.
        for (nth, component) in destination.written().step_by(widths.result as usize / 32).take(2).enumerate()
        {
            let source = |(at, source): (usize, &Operand)| match (widths.operands, widths.result) {
                _ if instruction.opcode == CONDITIONAL_MOVE && at == 0 => self.read(source, nth, Integer),
                (32, _) => self.read(source, nth, if instruction.opcode == 202 { Float } else { Integer }),
                (_, 32) => self.read_double(source, 2 * nth),
                _ => self.read_double(source, component & 2),
            };
            let values = sources.iter().enumerate().map(source).collect::<Result<Vec<_>>>()?;
            let mut result = self.program.compute_in(widths, function, &values);
            if instruction.saturate {
                result = self.program.compute_in(widths.result, alu::SATURATE, &[result]);
            }
            words.extend(self.program.regrouped(&[result], Widths { operands: widths.result, result: 32 }));
        }
        destination
            .written()
            .zip(words)
            .try_for_each(|(component, word)| self.write(destination, component, word))
            .map(|()| true)
    }
}
