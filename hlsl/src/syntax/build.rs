//! Shorthands for building syntax by hand. The nodes have no span.

use super::{
    Attribute, BinaryOp, Declarator, Expr, ExprKind, Literal, Span, Stmt, StmtKind, UnaryOp, Variable,
};
use crate::Type;

impl From<ExprKind> for Expr {
    fn from(kind: ExprKind) -> Self {
        Self { kind, span: Span::default() }
    }
}

impl From<StmtKind> for Stmt {
    fn from(kind: StmtKind) -> Self {
        Self { attributes: Vec::new(), kind, span: Span::default() }
    }
}

impl From<Expr> for Stmt {
    fn from(expr: Expr) -> Self {
        StmtKind::Expr(expr).into()
    }
}

impl Expr {
    pub fn bool(value: bool) -> Self {
        ExprKind::Literal(Literal::Bool(value)).into()
    }

    pub fn uint(value: u32) -> Self {
        ExprKind::Literal(Literal::Uint(value)).into()
    }

    pub fn int(value: i32) -> Self {
        if value == i32::MIN {
            return Self::call("asint", [Self::uint(value.cast_unsigned())]);
        }
        Self::from(ExprKind::Literal(Literal::Int(value.unsigned_abs()))).negated_if(value < 0)
    }

    pub fn float(value: f32) -> Self {
        Self::from(ExprKind::Literal(Literal::Float { value: value.abs(), suffixed: true }))
            .negated_if(value < 0.0)
    }

    fn negated_if(self, negative: bool) -> Self {
        if negative { self.unary(UnaryOp::Negate) } else { self }
    }

    pub fn name(name: impl Into<String>) -> Self {
        ExprKind::Name(name.into()).into()
    }

    pub fn call(name: impl ToString, arguments: impl IntoIterator<Item = Expr>) -> Self {
        ExprKind::Call(name.to_string(), arguments.into_iter().collect()).into()
    }

    pub fn method(
        resource: &str,
        name: impl Into<String>,
        arguments: impl IntoIterator<Item = Expr>,
    ) -> Self {
        let arguments = arguments.into_iter().collect();
        ExprKind::Method { resource: resource.into(), name: name.into(), type_argument: None, arguments }
            .into()
    }

    pub fn unary(self, op: UnaryOp) -> Self {
        ExprKind::Unary(op, self.into()).into()
    }

    pub fn binary(self, op: BinaryOp, right: Expr) -> Self {
        ExprKind::Binary(op, self.into(), right.into()).into()
    }

    pub fn assign(self, op: Option<BinaryOp>, value: Expr) -> Self {
        ExprKind::Assign(op, self.into(), value.into()).into()
    }

    pub fn member(self, name: impl Into<String>) -> Self {
        ExprKind::Member(self.into(), name.into()).into()
    }

    pub fn index(self, index: Expr) -> Self {
        ExprKind::Index(self.into(), index.into()).into()
    }

    pub fn cast(self, ty: &Type) -> Self {
        ExprKind::Cast(ty.to_string(), self.into()).into()
    }

    /// Moves the expression out, leaving a placeholder.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::bool(false))
    }
}

impl Declarator {
    pub fn new(mut ty: &Type, name: impl Into<String>) -> Self {
        let mut dimensions = Vec::new();
        while let Type::Array(element, length) = ty {
            dimensions.push(*length);
            ty = element;
        }
        Self { ty: ty.to_string(), name: name.into(), dimensions, span: Span::default() }
    }
}

impl Variable {
    pub fn new(ty: &Type, name: impl Into<String>, initializer: Expr) -> Self {
        Self { constant: false, declarator: Declarator::new(ty, name), initializer: Some(initializer) }
    }
}

impl From<Variable> for Stmt {
    fn from(variable: Variable) -> Self {
        StmtKind::Declare(variable).into()
    }
}

impl Attribute {
    pub fn new(name: &str, arguments: &[u32]) -> Self {
        Self { name: name.into(), arguments: arguments.into() }
    }
}
