//! Names, literals and access to parts of values.

use std::collections::HashSet;

use super::{Checker, Symbol, convert, invalid, unsupported};
use crate::error::Result;
use crate::ir::{Expr, ExprKind};
use crate::syntax::{self, ExprKind as Syntax, Literal, Span};
use crate::{Scalar, Type};

impl Checker {
    pub(super) fn expression(&mut self, expr: &syntax::Expr) -> Result<Expr> {
        let span = expr.span;
        let checked = match &expr.kind {
            Syntax::Literal(literal) => constant(*literal, span),
            Syntax::Name(name) => match self.lookup(name) {
                Some(&Symbol::Variable(id)) => {
                    Expr::new(ExprKind::Variable(id), Vec::new(), self.program.variables[id].ty.clone(), span)
                }
                Some(_) => return unsupported(span, format!("`{name}` as a value")),
                None if name.starts_with(char::is_uppercase) => {
                    return unsupported(span, format!("the name `{name}`"));
                }
                None => return invalid(span, format!("`{name}` is not declared")),
            },
            Syntax::Unary(op, operand) => self.unary(*op, operand, span)?,
            Syntax::Binary(op, left, right) => self.binary(*op, left, right, span)?,
            Syntax::Assign(op, target, value) => {
                let (target, value) = (self.place(target)?, self.expression(value)?);
                Self::assign(*op, target, value, false, span)?
            }
            Syntax::Step { down, postfix, target } => {
                let op = if *down { syntax::BinaryOp::Subtract } else { syntax::BinaryOp::Add };
                Self::assign(
                    Some(op),
                    self.place(target)?,
                    constant(Literal::Int(1), Span::default()),
                    *postfix,
                    span,
                )?
            }
            Syntax::Conditional(condition, accept, reject) => {
                self.conditional(condition, accept, reject, span)?
            }
            Syntax::Call(name, arguments) => self.call(name, arguments, span)?,
            Syntax::Method { resource, name, type_argument, arguments } => {
                self.method(resource, name, type_argument.as_deref(), arguments, span)?
            }
            Syntax::Member(base, name) => member(self.expression(base)?, name, span)?,
            Syntax::Index(base, index) => element(self.expression(base)?, self.expression(index)?, span)?,
            Syntax::Cast(ty, operand) => {
                convert::explicit(self.expression(operand)?, &self.named_type(ty, span)?, span)?
            }
            Syntax::List(_) => return invalid(span, "a list can only initialize a variable"),
        };
        self.program.types.insert(span, checked.ty.clone());
        Ok(checked)
    }

    pub(super) fn expressions(&mut self, list: &[syntax::Expr]) -> Result<Vec<Expr>> {
        list.iter().map(|expr| self.expression(expr)).collect()
    }

    pub(super) fn initializer(&mut self, value: &syntax::Expr, ty: &Type) -> Result<Expr> {
        if !matches!(value.kind, Syntax::List(_)) {
            return convert::implicit(self.expression(value)?, ty);
        }
        let mut parts = Vec::new();
        self.flatten_list(value, &mut parts)?;
        self.program.types.insert(value.span, ty.clone());
        convert::construct(parts, ty, value.span)
    }

    /// HLSL ignores an initializer's inner braces.
    fn flatten_list(&mut self, value: &syntax::Expr, parts: &mut Vec<Expr>) -> Result<()> {
        match &value.kind {
            Syntax::List(elements) if elements.is_empty() => unsupported(value.span, "an empty list"),
            Syntax::List(elements) => {
                elements.iter().try_for_each(|element| self.flatten_list(element, parts))
            }
            _ => self.expression(value).map(|part| parts.push(part)),
        }
    }

    /// An expression that can be assigned to.
    pub(super) fn place(&mut self, expr: &syntax::Expr) -> Result<Expr> {
        let place = self.expression(expr)?;
        let Some(root) = place.root() else { return invalid(expr.span, "this cannot be assigned to") };
        if self.program.variables[root].constant {
            return invalid(expr.span, format!("`{}` is constant", self.program.variables[root].name));
        }
        let mut part = &place;
        while let Some(base) = part.operands.first() {
            if let ExprKind::Swizzle(components) = &part.kind
                && components.iter().collect::<HashSet<_>>().len() < components.len()
            {
                return invalid(part.span, "a swizzle that repeats a component cannot be assigned to");
            } else if matches!(base.kind, ExprKind::Swizzle(_)) {
                return unsupported(part.span, "assigning to a part of a swizzle");
            }
            part = base;
        }
        Ok(place)
    }
}

fn constant(literal: Literal, span: Span) -> Expr {
    let (bits, ty) = match literal {
        Literal::Bool(value) => (value.into(), Type::BOOL),
        Literal::Int(value) if i32::try_from(value).is_ok() => (value, Type::INT),
        Literal::Int(value) | Literal::Uint(value) => (value, Type::UINT),
        Literal::Float { value, .. } => (value.to_bits(), Type::FLOAT),
    };
    Expr {
        literal: matches!(literal, Literal::Int(_)),
        ..Expr::new(ExprKind::Constant(bits), Vec::new(), ty, span)
    }
}

fn member(base: Expr, name: &str, span: Span) -> Result<Expr> {
    let found = match &base.ty {
        Type::Struct(definition) => {
            let position = definition.members.iter().position(|(member, _)| member == name);
            position.map(|index| (ExprKind::Member(index), definition.members[index].1.clone()))
        }
        Type::Numeric(..) if base.literal => return unsupported(span, "a swizzle of an unsuffixed number"),
        &Type::Numeric(scalar, width) if name.len() <= 4 => ["xyzw", "rgba"].iter().find_map(|letters| {
            let position = |letter| letters[..width.into()].find(letter).map(|at| at as u8);
            let components = name.chars().map(position).collect::<Option<Vec<u8>>>()?;
            Some((ExprKind::Swizzle(components), scalar.times(name.len() as u8)))
        }),
        _ => None,
    };
    match found {
        Some((kind, ty)) => Ok(Expr::new(kind, vec![base], ty, span)),
        None => invalid(span, format!("`{}` has no member `{name}`", base.ty)),
    }
}

fn element(base: Expr, index: Expr, span: Span) -> Result<Expr> {
    let (ty, length) = match &base.ty {
        Type::Array(element, length) => ((**element).clone(), *length),
        &Type::Numeric(scalar, width @ 2..) => (scalar.times(1), width.into()),
        other => return invalid(span, format!("`{other}` cannot be indexed")),
    };
    if !matches!(index.ty, Type::Numeric(Scalar::Int | Scalar::Uint, 1)) {
        return unsupported(index.span, format!("an index of type `{}`", index.ty));
    }
    if index.spelled_integers().is_some_and(|at| !(0..i64::from(length)).contains(&at[0])) {
        return invalid(span, format!("the index is outside `{}`", base.ty));
    }
    Ok(Expr::new(ExprKind::Index, vec![base, index], ty, span))
}
