use naga::{BinaryOperator, Expression, Statement, UnaryOperator};

use super::builder::{Builder, Value};
use super::internal;
use crate::error::Result;
use crate::ir::{Expr, ExprKind};
use crate::syntax::{BinaryOp, Direction, UnaryOp};
use crate::{Scalar, Type};

/// What can be assigned to. A swizzle has no pointer of its own.
enum Place<'e> {
    Whole(Value),
    Components(Value, &'e Type, &'e [u8]),
}

pub(super) fn numeric(ty: &Type) -> Result<(Scalar, u8)> {
    ty.numeric().ok_or_else(|| internal(format!("`{ty}` is not numeric")))
}

impl Builder<'_, '_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Result<Value> {
        self.effect(expr)?.ok_or_else(|| internal("a void operand"))
    }

    /// `None` for an expression of type `void`.
    pub(super) fn effect(&mut self, expr: &Expr) -> Result<Option<Value>> {
        if is_addressable(expr) {
            let pointer = self.pointer(expr)?;
            return Ok(Some(self.load(pointer)));
        }
        match expr.kind {
            ExprKind::Assign { op, yields_old } => return self.assign(expr, op, yields_old).map(Some),
            ExprKind::Conditional => return self.conditional(expr).map(Some),
            ExprKind::Call(callee) => return self.call(callee, expr),
            _ => {}
        }
        let operands = expr.operands.iter().map(|operand| self.value(operand)).collect::<Result<Vec<_>>>()?;
        let first_type = expr.operands.first().map_or(&expr.ty, |first| &first.ty);
        Ok(Some(match expr.kind {
            ExprKind::Constant(bits) => self.constant(numeric(&expr.ty)?.0, bits),
            ExprKind::Member(index) => self.part(operands[0], index),
            ExprKind::Index => self.emit(Expression::Access { base: operands[0], index: operands[1] }),
            ExprKind::Swizzle(ref components) => self.swizzle(operands[0], first_type, components),
            ExprKind::Construct { .. } => {
                let types = expr.operands.iter().map(|operand| &operand.ty);
                self.construct(&operands.into_iter().zip(types).collect::<Vec<_>>(), &expr.ty)?
            }
            ExprKind::Unary(op) => self.unary(op, operands[0], first_type)?,
            ExprKind::Binary(op) => self.binary(op, operands[0], operands[1], first_type)?,
            ExprKind::Intrinsic(which) => self.intrinsic(which, &operands, first_type, &expr.ty)?,
            ExprKind::Wave(op) => self.wave(op, &operands, first_type)?,
            ExprKind::Load(buffer) => self.buffer_load(buffer, operands[0], &expr.ty)?,
            ExprKind::Store(buffer) => {
                return self
                    .buffer_store(buffer, operands[0], operands[1], &expr.operands[1].ty)
                    .map(|()| None);
            }
            _ => self.texture_read(expr, &operands)?,
        }))
    }

    fn pointer(&mut self, expr: &Expr) -> Result<Value> {
        if let ExprKind::Variable(id) = expr.kind {
            return self.variable(id);
        }
        let base = self.pointer(&expr.operands[0])?;
        if let ExprKind::Member(index) = expr.kind {
            return Ok(self.part(base, index));
        }
        let index = self.value(&expr.operands[1])?;
        Ok(self.emit(Expression::Access { base, index }))
    }

    fn place<'e>(&mut self, expr: &'e Expr) -> Result<Place<'e>> {
        match (&expr.kind, expr.operands.first()) {
            (ExprKind::Swizzle(_), Some(base)) if base.ty.size() == 1 => self.place(base),
            (ExprKind::Swizzle(components), Some(base)) => {
                Ok(Place::Components(self.pointer(base)?, &base.ty, components))
            }
            _ => self.pointer(expr).map(Place::Whole),
        }
    }

    fn read(&mut self, place: &Place<'_>) -> Value {
        match *place {
            Place::Whole(pointer) => self.load(pointer),
            Place::Components(pointer, ty, components) => {
                let vector = self.load(pointer);
                self.swizzle(vector, ty, components)
            }
        }
    }

    fn write(&mut self, place: &Place<'_>, value: Value) {
        match *place {
            Place::Whole(pointer) => self.store(pointer, value),
            Place::Components(vector, _, components) => {
                for (from, &to) in components.iter().enumerate() {
                    let component = if components.len() == 1 { value } else { self.part(value, from) };
                    let pointer = self.part(vector, to.into());
                    self.store(pointer, component);
                }
            }
        }
    }

    fn assign(&mut self, expr: &Expr, op: Option<BinaryOp>, yields_old: bool) -> Result<Value> {
        let (place, value) = (self.place(&expr.operands[0])?, self.value(&expr.operands[1])?);
        let Some(op) = op else {
            self.write(&place, value);
            return Ok(value);
        };
        let old = self.read(&place);
        let new = self.binary(op, old, value, &expr.ty)?;
        self.write(&place, new);
        Ok(if yields_old { old } else { new })
    }

    fn conditional(&mut self, expr: &Expr) -> Result<Value> {
        let (condition, result) = (self.value(&expr.operands[0])?, self.temporary(&expr.ty)?);
        let mut arm = |index: usize| {
            self.nested(|builder| {
                builder.value(&expr.operands[index]).map(|value| builder.store(result, value))
            })
        };
        let (accept, reject) = (arm(1)?, arm(2)?);
        self.push(Statement::If { condition, accept, reject });
        Ok(self.load(result))
    }

    fn call(&mut self, callee: usize, call: &Expr) -> Result<Option<Value>> {
        let (mut arguments, mut copies) = (Vec::new(), Vec::new());
        for (&(direction, _), argument) in
            self.globals.program.functions[callee].parameters.iter().zip(&call.operands)
        {
            if direction == Direction::In {
                arguments.push(self.value(argument)?);
                continue;
            }
            let (place, copy) = (self.place(argument)?, self.temporary(&argument.ty)?);
            if direction == Direction::InOut {
                let value = self.read(&place);
                self.store(copy, value);
            }
            arguments.push(copy);
            copies.push((place, copy));
        }
        let function = self.globals.functions[callee];
        let result =
            (call.ty != Type::Void).then(|| self.result_of_statement(Expression::CallResult(function)));
        self.push(Statement::Call { function, arguments, result });
        for (place, copy) in copies {
            let value = self.load(copy);
            self.write(&place, value);
        }
        Ok(result)
    }

    fn unary(&mut self, op: UnaryOp, expr: Value, ty: &Type) -> Result<Value> {
        let op = match (op, numeric(ty)?) {
            (UnaryOp::Negate, (Scalar::Uint, width)) => {
                let zero = self.constant(Scalar::Uint, 0);
                let zero = self.splat(zero, width);
                return Ok(self.operator(BinaryOperator::Subtract, zero, expr));
            }
            (UnaryOp::Negate, _) => UnaryOperator::Negate,
            (UnaryOp::Not, _) => UnaryOperator::LogicalNot,
            (UnaryOp::Complement, _) => UnaryOperator::BitwiseNot,
        };
        Ok(self.emit(Expression::Unary { op, expr }))
    }

    fn binary(&mut self, op: BinaryOp, left: Value, mut right: Value, ty: &Type) -> Result<Value> {
        let (kind, width) = numeric(ty)?;
        if op.is_shift() {
            // SPIR-V leaves a count past 31 undefined, where HLSL masks it.
            let (count, mask) = (self.convert(right, kind, Scalar::Uint), self.constant(Scalar::Uint, 31));
            let mask = self.splat(mask, width);
            right = self.operator(BinaryOperator::And, count, mask);
        }
        let op = match op {
            BinaryOp::Multiply => BinaryOperator::Multiply,
            BinaryOp::Divide => BinaryOperator::Divide,
            BinaryOp::Remainder => BinaryOperator::Modulo,
            BinaryOp::Add => BinaryOperator::Add,
            BinaryOp::Subtract => BinaryOperator::Subtract,
            BinaryOp::ShiftLeft => BinaryOperator::ShiftLeft,
            BinaryOp::ShiftRight => BinaryOperator::ShiftRight,
            BinaryOp::Less => BinaryOperator::Less,
            BinaryOp::LessEqual => BinaryOperator::LessEqual,
            BinaryOp::Greater => BinaryOperator::Greater,
            BinaryOp::GreaterEqual => BinaryOperator::GreaterEqual,
            BinaryOp::Equal => BinaryOperator::Equal,
            BinaryOp::NotEqual => BinaryOperator::NotEqual,
            BinaryOp::Xor if kind == Scalar::Bool => BinaryOperator::NotEqual,
            BinaryOp::Xor => BinaryOperator::ExclusiveOr,
            BinaryOp::And | BinaryOp::LogicalAnd => BinaryOperator::And,
            BinaryOp::Or | BinaryOp::LogicalOr => BinaryOperator::InclusiveOr,
        };
        Ok(self.operator(op, left, right))
    }
}

fn is_addressable(expr: &Expr) -> bool {
    match expr.kind {
        ExprKind::Variable(_) => true,
        ExprKind::Member(_) | ExprKind::Index => is_addressable(&expr.operands[0]),
        _ => false,
    }
}
