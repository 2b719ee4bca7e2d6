//! Reads and writes what an expression names.

use naga::Expression;

use super::builder::{Builder, Value};
use super::memory::Address;
use crate::Type;
use crate::error::Result;
use crate::ir::{Expr, ExprKind};

pub(super) enum Place<'e> {
    Whole(Value),
    /// A swizzle has no pointer of its own, only its base's.
    Picked(Value, &'e Expr, &'e [u8]),
    Memory(Address<'e>),
}

pub(super) fn is_addressable(expr: &Expr) -> bool {
    match expr.kind {
        ExprKind::Variable(_) => true,
        ExprKind::Member(_) | ExprKind::Index => is_addressable(&expr.operands[0]),
        _ => false,
    }
}

impl Builder<'_, '_> {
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

    pub(super) fn place<'e>(&mut self, expr: &'e Expr) -> Result<Place<'e>> {
        Ok(match &expr.kind {
            ExprKind::Swizzle(picks) => Place::Picked(self.pointer(&expr.operands[0])?, expr, picks),
            ExprKind::Memory(cells) => {
                let (buffer, byte) = (self.handle(&expr.operands[0])?, self.value(&expr.operands[1])?);
                Place::Memory(Address { buffer, byte, cells, ty: &expr.ty })
            }
            _ => Place::Whole(self.pointer(expr)?),
        })
    }

    pub(super) fn read(&mut self, place: &Place<'_>) -> Result<Value> {
        match *place {
            Place::Whole(pointer) => Ok(self.load(pointer)),
            Place::Picked(pointer, swizzle, picks) => {
                let whole = self.load(pointer);
                self.swizzle(whole, &swizzle.operands[0].ty, picks, &swizzle.ty)
            }
            Place::Memory(ref address) => self.memory_load(address),
        }
    }

    pub(super) fn write(&mut self, place: &Place<'_>, value: Value) -> Result<()> {
        match *place {
            Place::Whole(pointer) => self.store(pointer, value),
            Place::Picked(whole, swizzle, picks) => {
                for (scalar, &at) in self.scalars(value, &swizzle.ty).into_iter().zip(picks) {
                    let (row, column, width) = match swizzle.operands[0].ty {
                        Type::Matrix(matrix) => (
                            self.part(whole, (at / matrix.columns).into()),
                            at % matrix.columns,
                            matrix.columns.into(),
                        ),
                        ref vector => (whole, at, vector.size()),
                    };
                    let pointer = if width == 1 { row } else { self.part(row, column.into()) };
                    self.store(pointer, scalar);
                }
            }
            Place::Memory(ref address) => self.memory_store(address, value)?,
        }
        Ok(())
    }
}
