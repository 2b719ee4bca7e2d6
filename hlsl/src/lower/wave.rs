//! Wave operations. Those that naga lacks are built from those that it has.

use naga::CollectiveOperation::{self, ExclusiveScan, Reduce};
use naga::{BinaryOperator, Direction, Expression, GatherMode, Statement, SubgroupOperation};

use super::builder::{Builder, Value};
use super::internal;
use crate::error::Result;
use crate::ir::WaveOp;
use crate::{Scalar, Type};

const MASK: Type = Type::Numeric(Scalar::Uint, 4);

impl Builder<'_, '_> {
    /// `given` is the type of the first operand.
    pub(super) fn wave(
        &mut self,
        op: WaveOp,
        operands: &[Value],
        given: &Type,
        result: &Type,
    ) -> Result<Value> {
        match (op, given) {
            (WaveOp::Match, _) => self.matching_lanes(operands[0], given),
            (_, Type::Matrix(_)) => {
                self.by_row(&operands[..1], given, result, |builder, row, (kind, width)| {
                    builder.on_vector(op, &[row, &operands[1..]].concat(), &kind.times(width))
                })
            }
            _ => self.on_vector(op, operands, given),
        }
    }

    fn on_vector(&mut self, op: WaveOp, operands: &[Value], ty: &Type) -> Result<Value> {
        let (operation, scope) = match op {
            WaveOp::GetLaneCount => return Ok(self.lane_value(self.globals.lane_count)),
            WaveOp::GetLaneIndex => return Ok(self.lane_value(self.globals.lane_index)),
            WaveOp::IsFirstLane => {
                let lane = self.lane_value(self.globals.lane_index);
                return self.equals_first_lane(lane, &Type::UINT);
            }
            WaveOp::ActiveAllEqual => {
                let (equal, result) = (self.equals_first_lane(operands[0], ty)?, ty.of(Scalar::Bool));
                return self.by_scalar(&[equal], &result, &result, |builder, vote| {
                    builder.collective(SubgroupOperation::All, Reduce, vote[0], &Type::BOOL)
                });
            }
            WaveOp::ActiveBallot => return Ok(self.ballot(Some(operands[0]))),
            WaveOp::QuadReadAcrossX => {
                return self.read_lane(GatherMode::QuadSwap(Direction::X), operands[0], ty);
            }
            WaveOp::QuadReadAcrossY => {
                return self.read_lane(GatherMode::QuadSwap(Direction::Y), operands[0], ty);
            }
            WaveOp::QuadReadAcrossDiagonal => {
                return self.read_lane(GatherMode::QuadSwap(Direction::Diagonal), operands[0], ty);
            }
            // SPIR-V 1.3 wants a constant lane for a quad's broadcast.
            WaveOp::QuadReadLaneAt => {
                let lane = self.lane_value(self.globals.lane_index);
                let first = self.with(lane, BinaryOperator::And, !3);
                let lane = self.operator(BinaryOperator::Add, first, operands[1]);
                return self.read_lane(GatherMode::Shuffle(lane), operands[0], ty);
            }
            WaveOp::QuadAny | WaveOp::QuadAll => {
                let combine =
                    if op == WaveOp::QuadAny { BinaryOperator::InclusiveOr } else { BinaryOperator::And };
                return [Direction::X, Direction::Y].into_iter().try_fold(operands[0], |vote, direction| {
                    self.read_lane(GatherMode::QuadSwap(direction), vote, ty)
                        .map(|other| self.operator(combine, vote, other))
                });
            }
            WaveOp::MultiPrefixCountBits => {
                let vote = self.convert(operands[0], Scalar::Bool, Scalar::Uint);
                return self.multi_prefix((BinaryOperator::Add, 0), &[vote, operands[1]], &Type::UINT);
            }
            WaveOp::MultiPrefixSum => return self.multi_prefix((BinaryOperator::Add, 0), operands, ty),
            WaveOp::MultiPrefixProduct => {
                return self.multi_prefix((BinaryOperator::Multiply, 1), operands, ty);
            }
            WaveOp::MultiPrefixBitAnd => return self.multi_prefix((BinaryOperator::And, -1), operands, ty),
            WaveOp::MultiPrefixBitOr => {
                return self.multi_prefix((BinaryOperator::InclusiveOr, 0), operands, ty);
            }
            WaveOp::MultiPrefixBitXor => {
                return self.multi_prefix((BinaryOperator::ExclusiveOr, 0), operands, ty);
            }
            WaveOp::Match => return Err(internal("`WaveMatch` by row")),
            WaveOp::ActiveCountBits | WaveOp::PrefixCountBits => {
                let vote = self.convert(operands[0], Scalar::Bool, Scalar::Uint);
                let scope = if op == WaveOp::ActiveCountBits { Reduce } else { ExclusiveScan };
                return self.collective(SubgroupOperation::Add, scope, vote, &Type::UINT);
            }
            WaveOp::ReadLaneFirst => return self.read_lane(GatherMode::BroadcastFirst, operands[0], ty),
            WaveOp::ReadLaneAt => return self.read_lane(GatherMode::Shuffle(operands[1]), operands[0], ty),
            WaveOp::ActiveAnyTrue => (SubgroupOperation::Any, Reduce),
            WaveOp::ActiveAllTrue => (SubgroupOperation::All, Reduce),
            WaveOp::ActiveSum => (SubgroupOperation::Add, Reduce),
            WaveOp::ActiveProduct => (SubgroupOperation::Mul, Reduce),
            WaveOp::ActiveMin => (SubgroupOperation::Min, Reduce),
            WaveOp::ActiveMax => (SubgroupOperation::Max, Reduce),
            WaveOp::ActiveBitAnd => (SubgroupOperation::And, Reduce),
            WaveOp::ActiveBitOr => (SubgroupOperation::Or, Reduce),
            WaveOp::ActiveBitXor => (SubgroupOperation::Xor, Reduce),
            WaveOp::PrefixSum => (SubgroupOperation::Add, ExclusiveScan),
            WaveOp::PrefixProduct => (SubgroupOperation::Mul, ExclusiveScan),
        };
        self.collective(operation, scope, operands[0], ty)
    }

    fn ballot(&mut self, predicate: Option<Value>) -> Value {
        let result = self.result_of_statement(Expression::SubgroupBallotResult);
        self.push(Statement::SubgroupBallot { result, predicate });
        result
    }

    fn has_lane(&mut self, mask: Value, lane: Value) -> Value {
        let (index, bit) =
            (self.with(lane, BinaryOperator::ShiftRight, 5), self.with(lane, BinaryOperator::And, 31));
        let word = self.emit(Expression::Access { base: mask, index });
        let shifted = self.operator(BinaryOperator::ShiftRight, word, bit);
        let bit = self.with(shifted, BinaryOperator::And, 1);
        self.convert(bit, Scalar::Uint, Scalar::Bool)
    }

    /// Lets all lanes together `update` a total with each active lane's number and `value`.
    fn fold_lanes(
        &mut self,
        (value, ty): (Value, &Type),
        (first, total_type): (Value, &Type),
        update: impl FnOnce(&mut Self, Value, Value, Value) -> Result<Value>,
    ) -> Result<Value> {
        let (counter, total) = (self.temporary(&Type::UINT)?, self.temporary(total_type)?);
        let (active, zero, mut break_if) = (self.ballot(None), self.uint(0), None);
        self.store(counter, zero);
        self.store(total, first);
        let body = self.nested(|builder| {
            let lane = builder.load(counter);
            let is_active = builder.has_lane(active, lane);
            builder.when(is_active, |builder| {
                let theirs = builder.by_row(&[value], ty, ty, |builder, row, (kind, width)| {
                    builder.read_lane(GatherMode::Shuffle(lane), row[0], &kind.times(width))
                })?;
                let so_far = builder.load(total);
                update(builder, so_far, lane, theirs).map(|new| builder.store(total, new))
            })
        })?;
        let continuing = self.nested(|builder| {
            let (lane, count) = (builder.load(counter), builder.lane_value(builder.globals.lane_count));
            let next = builder.with(lane, BinaryOperator::Add, 1);
            builder.store(counter, next);
            break_if = Some(builder.operator(BinaryOperator::Equal, next, count));
            Ok(())
        })?;
        self.push(Statement::Loop { body, continuing, break_if });
        Ok(self.load(total))
    }

    fn matching_lanes(&mut self, value: Value, ty: &Type) -> Result<Value> {
        let none = self.filled((Scalar::Uint, 4), 0);
        self.fold_lanes((value, ty), (none, &MASK), |builder, so_far, _, theirs| {
            let pairs: Vec<_> =
                builder.scalars(value, ty).into_iter().zip(builder.scalars(theirs, ty)).collect();
            let always = builder.constant(Scalar::Bool, 1);
            let same = pairs.into_iter().fold(always, |same, (a, b)| {
                let equal = builder.operator(BinaryOperator::Equal, a, b);
                builder.operator(BinaryOperator::And, same, equal)
            });
            let alike = builder.ballot(Some(same));
            Ok(builder.select(same, alike, so_far))
        })
    }

    fn multi_prefix(
        &mut self,
        (op, identity): (BinaryOperator, i128),
        operands: &[Value],
        ty: &Type,
    ) -> Result<Value> {
        let first = self.filled((ty.scalars()[0], ty.size() as u8), identity);
        self.fold_lanes((operands[0], ty), (first, ty), |builder, so_far, lane, theirs| {
            let (own, named) =
                (builder.lane_value(builder.globals.lane_index), builder.has_lane(operands[1], lane));
            let earlier = builder.operator(BinaryOperator::Less, lane, own);
            let (counts, combined) =
                (builder.operator(BinaryOperator::And, earlier, named), builder.operator(op, so_far, theirs));
            Ok(builder.select(counts, combined, so_far))
        })
    }

    fn lane_value(&mut self, copy: naga::Handle<naga::GlobalVariable>) -> Value {
        let pointer = self.emit(Expression::GlobalVariable(copy));
        self.load(pointer)
    }

    fn equals_first_lane(&mut self, value: Value, ty: &Type) -> Result<Value> {
        let first = self.read_lane(GatherMode::BroadcastFirst, value, ty)?;
        Ok(self.operator(BinaryOperator::Equal, value, first))
    }

    fn collective(
        &mut self,
        op: SubgroupOperation,
        scope: CollectiveOperation,
        argument: Value,
        ty: &Type,
    ) -> Result<Value> {
        let ty = self.globals.ty(ty)?;
        let result = self.result_of_statement(Expression::SubgroupOperationResult { ty });
        self.push(Statement::SubgroupCollectiveOperation { op, collective_op: scope, argument, result });
        Ok(result)
    }

    fn read_lane(&mut self, mode: GatherMode, argument: Value, ty: &Type) -> Result<Value> {
        // naga moves only numbers between lanes.
        if let Type::Numeric(Scalar::Bool, width) = *ty {
            let number = self.convert(argument, Scalar::Bool, Scalar::Uint);
            let moved = self.read_lane(mode, number, &Scalar::Uint.times(width))?;
            return Ok(self.convert(moved, Scalar::Uint, Scalar::Bool));
        }
        let ty = self.globals.ty(ty)?;
        let result = self.result_of_statement(Expression::SubgroupOperationResult { ty });
        self.push(Statement::SubgroupGather { mode, argument, result });
        Ok(result)
    }
}
