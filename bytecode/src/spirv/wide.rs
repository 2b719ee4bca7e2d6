//! Unsigned 64-bit scalars, as a low and a high slot. dxil-spirv divides by constants with them.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::Op as Spv;

use super::{Lowering, unknown};
use crate::Result;
use crate::alu::Compute;
use crate::program::Slot;

fn joined(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// The functions for the result's low and high words.
macro_rules! halves {
    ($operation:expr) => {
        [
            |[a, b, c, d]| $operation(joined(a, b), joined(c, d)) as u32,
            |[a, b, c, d]| ($operation(joined(a, b), joined(c, d)) >> 32) as u32,
        ]
    };
}

impl Lowering<'_> {
    fn is_wide(&self, ty: u32) -> bool {
        self.definition(ty).is_ok_and(|line| match line.class.opcode {
            Spv::TypeInt => line.operands.first() == Some(&Operand::LiteralBit32(64)),
            Spv::TypeVector => line
                .operands
                .first()
                .and_then(Operand::id_ref_any)
                .is_some_and(|component| self.is_wide(component)),
            _ => false,
        })
    }

    pub(super) fn involves_wide(&self, line: &Instruction) -> bool {
        let operand_types = line
            .operands
            .iter()
            .filter_map(Operand::id_ref_any)
            .filter_map(|operand| self.type_of(operand).ok());
        operand_types.chain(line.result_type).any(|ty| self.is_wide(ty))
    }

    pub(super) fn wide(&mut self, line: &Instruction) -> Result<Vec<Slot>> {
        if let [Operand::LiteralBit64(value)] = line.operands[..] {
            return Ok(vec![
                self.program.constant(value as u32),
                self.program.constant((value >> 32) as u32),
            ]);
        }
        let (zero, operands) = (self.program.constant(0), self.operands_from(line, 0)?);
        let functions: [Compute; 2] = match (line.class.opcode, operands.first().map(Vec::as_slice)) {
            (Spv::Bitcast, Some(same)) => return Ok(same.into()),
            (Spv::UConvert, Some(&[low])) => return Ok(vec![low, zero]),
            (Spv::UConvert, Some(&[low, _])) => return Ok(vec![low]),
            (Spv::ConvertUToF, Some(&[low, high])) => {
                return Ok(vec![
                    self.program
                        .compute(|[low, high, ..]| (joined(low, high) as f32).to_bits(), &[low, high]),
                ]);
            }
            (Spv::IAdd, _) => halves!(u64::wrapping_add),
            (Spv::IMul, _) => halves!(u64::wrapping_mul),
            (Spv::ShiftRightLogical, _) => {
                halves!(|value: u64, count: u64| value.unbounded_shr(count as u32))
            }
            _ => return Err(unknown(line)),
        };
        let words: Vec<Slot> =
            operands.iter().flat_map(|operand| operand.iter().copied().chain([zero]).take(2)).collect();
        Ok(functions.map(|half| self.program.compute(half, &words)).into())
    }
}
