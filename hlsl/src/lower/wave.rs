//! Wave operations. Those that naga lacks are built from those that it has.

use naga::CollectiveOperation::{self, ExclusiveScan, Reduce};
use naga::{BinaryOperator, Expression, GatherMode, Statement, SubgroupOperation};

use super::builder::{Builder, Value};
use super::expression::numeric;
use crate::error::Result;
use crate::ir::WaveOp;
use crate::{Scalar, Type};

impl Builder<'_, '_> {
    /// `ty` is the type of the first operand.
    pub(super) fn wave(&mut self, op: WaveOp, operands: &[Value], ty: &Type) -> Result<Value> {
        let (operation, scope) = match op {
            WaveOp::GetLaneCount => return Ok(self.lane_value(self.globals.lane_count)),
            WaveOp::GetLaneIndex => return Ok(self.lane_value(self.globals.lane_index)),
            WaveOp::IsFirstLane => {
                let lane = self.lane_value(self.globals.lane_index);
                return self.equals_first_lane(lane, &Type::UINT);
            }
            WaveOp::ActiveAllEqual => {
                let (equal, result) =
                    (self.equals_first_lane(operands[0], ty)?, Scalar::Bool.times(numeric(ty)?.1));
                let mut components = self.flatten(equal, &result).into_iter();
                return self.assemble(&result, &mut |builder, _| {
                    let component = components.next().map_or(equal, |(component, _)| component);
                    builder.collective(SubgroupOperation::All, Reduce, component, &Type::BOOL)
                });
            }
            WaveOp::ActiveBallot => {
                let result = self.result_of_statement(Expression::SubgroupBallotResult);
                self.push(Statement::SubgroupBallot { result, predicate: Some(operands[0]) });
                return Ok(result);
            }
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
