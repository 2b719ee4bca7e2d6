use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{GroupOperation, Op as Spv};

use super::{Lowering, id, unknown};
use crate::Result;
use crate::alu::{self, Compute, fold};
use crate::program::{Lanes, Slot, SystemValue, WaveOp};

fn combination(opcode: Spv) -> Option<(Compute, u32)> {
    Some(match opcode {
        Spv::GroupNonUniformIAdd => fold::SUM,
        Spv::GroupNonUniformIMul => fold::PRODUCT,
        Spv::GroupNonUniformFAdd => fold::FLOAT_SUM,
        Spv::GroupNonUniformFMul => fold::FLOAT_PRODUCT,
        Spv::GroupNonUniformSMin => fold::LEAST_SIGNED,
        Spv::GroupNonUniformSMax => fold::GREATEST_SIGNED,
        Spv::GroupNonUniformUMin => fold::LEAST_UNSIGNED,
        Spv::GroupNonUniformUMax => fold::GREATEST_UNSIGNED,
        Spv::GroupNonUniformFMin => fold::LEAST_FLOAT,
        Spv::GroupNonUniformFMax => fold::GREATEST_FLOAT,
        Spv::GroupNonUniformBitwiseAnd | Spv::GroupNonUniformAll => fold::ALL,
        Spv::GroupNonUniformBitwiseOr | Spv::GroupNonUniformAny => fold::ANY,
        Spv::GroupNonUniformBitwiseXor => fold::PARITY,
        _ => return None,
    })
}

impl Lowering<'_> {
    /// The first operand is always the scope.
    pub(super) fn wave(&mut self, line: &Instruction) -> Result<Vec<Slot>> {
        let opcode = line.class.opcode;
        let (lanes, at) = match line.operands.get(1) {
            None if opcode == Spv::GroupNonUniformElect => return Ok(vec![self.program.is_first_lane()]),
            Some(Operand::GroupOperation(GroupOperation::Reduce)) => (Lanes::All, 2),
            Some(Operand::GroupOperation(GroupOperation::ExclusiveScan)) => (Lanes::Before, 2),
            Some(Operand::GroupOperation(GroupOperation::InclusiveScan)) => (Lanes::UpToOwn, 2),
            _ => (Lanes::All, 1),
        };
        let (value, first) = (self.operand(line, at)?, self.scalar(line, at)?);
        let op = match (opcode, combination(opcode)) {
            (_, Some((combine, identity))) => WaveOp::Fold { combine, identity, lanes },
            (Spv::GroupNonUniformBroadcastFirst, _) => WaveOp::First,
            (Spv::GroupNonUniformBroadcast | Spv::GroupNonUniformShuffle, _) => {
                WaveOp::At(self.scalar(line, 2)?)
            }
            // A quad swap's direction, from 0 to 2, is one less than its mask.
            (Spv::GroupNonUniformShuffleXor | Spv::GroupNonUniformQuadSwap, _) => {
                let (lane, mask) = (self.program.system(SystemValue::Lane), self.scalar(line, 2)?);
                let mask = self.program.compute_with(
                    alu::ADD,
                    mask,
                    (opcode == Spv::GroupNonUniformQuadSwap).into(),
                );
                WaveOp::At(self.program.compute(alu::XOR, &[lane, mask]))
            }
            (Spv::GroupNonUniformBallot, _) => {
                return Ok((0..4).map(|word| self.program.wave(WaveOp::Ballot(word), first)).collect());
            }
            (Spv::GroupNonUniformBallotBitCount, _) => return Ok(vec![self.count_ballot(&value, lanes)]),
            (Spv::GroupNonUniformAllEqual, _) if value.len() == 1 => {
                let is_float = self.definition(self.type_of(id(line, 1)?)?)?.class.opcode == Spv::TypeFloat;
                return Ok(vec![
                    self.program.all_equal(if is_float { alu::FLOAT_EQUAL } else { alu::EQUAL }, first),
                ]);
            }
            _ => return Err(unknown(line)),
        };
        Ok(value.into_iter().map(|component| self.program.wave(op, component)).collect())
    }

    fn count_ballot(&mut self, ballot: &[Slot], lanes: Lanes) -> Slot {
        let end =
            self.program.system(if lanes == Lanes::All { SystemValue::WaveSize } else { SystemValue::Lane });
        let end = self.program.compute_with(alu::ADD, end, (lanes == Lanes::UpToOwn).into());
        let add_word: Compute = |[total, word, end, start]| {
            total + alu::UNSIGNED_FIELD([word, 0, end.saturating_sub(start).min(32), 0]).count_ones()
        };
        (0..).step_by(32).zip(ballot).fold(self.program.constant(0), |total, (start, &word)| {
            let start = self.program.constant(start);
            self.program.compute(add_word, &[total, word, end, start])
        })
    }
}
