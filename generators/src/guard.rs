//! Avoids undefined behaviour, with guards only where the program needs them.

use std::collections::{HashMap, HashSet};

use hlsl::interpret::{Interpreter, Run, Trace};
use hlsl::syntax::{BinaryOp, Expr, ExprKind, Item, Literal, Module, Span, UnaryOp};
use hlsl::{Scalar, Type};
use model::{Flags, Inputs};

/// Makes one operation defined for any values of its operands.
#[derive(Clone)]
pub(crate) enum Guard {
    /// Does signed arithmetic of this type on unsigned values, which wrap.
    Wrap(Type),
    /// Confines the operands, in order. Bare numbers are left alone: they are chosen to be safe.
    Confine(Vec<Limit>),
    /// Confines or replaces the expression itself.
    Whole(Box<Limit>),
}

#[derive(Clone)]
pub(crate) enum Limit {
    Keep,
    /// At least this.
    From(Expr),
    /// At most this.
    UpTo(Expr),
    Between(Expr, Expr),
    Mask(Expr),
    /// Masks with the first, and sets the bits of the second.
    Bits(Expr, Expr),
    /// An unsigned value below this.
    Below(u32),
    /// A whole number so small that the sums and products of a few are exact in any kind.
    Small(Type),
    /// A float that is not zero. The flag says whether `select` is there to use.
    NonZero(Scalar, bool),
    /// A float that is not zero, and that a `half` holds.
    Halfway,
    Replace(Expr),
}

impl Limit {
    pub fn around_zero(kind: Scalar, reach: i128) -> Self {
        Self::Between(Expr::integer(kind, -reach), Expr::integer(kind, reach))
    }

    pub fn apply(self, value: Expr) -> Expr {
        match self {
            Self::Keep => value,
            Self::From(low) => Expr::call("max", [value, low]),
            Self::UpTo(high) => Expr::call("min", [value, high]),
            Self::Between(low, high) => Expr::call("clamp", [value, low, high]),
            Self::Mask(mask) => value.binary(BinaryOp::And, mask),
            Self::Bits(mask, set) => value.binary(BinaryOp::And, mask).binary(BinaryOp::Or, set),
            Self::Below(bound) => value.binary(BinaryOp::Remainder, Expr::uint(bound)),
            Self::Small(ty) => match ty.component().unwrap_or(Scalar::Bool) {
                Scalar::Bool => value,
                Scalar::Double => {
                    Self::around_zero(Scalar::Double, 12).apply(value).cast(ty.of(Scalar::Int)).cast(ty)
                }
                kind if kind.is_float() => Expr::call("floor", [Self::around_zero(kind, 12).apply(value)]),
                kind if kind.is_signed() => Self::around_zero(kind, 80).apply(value),
                kind if ty.numeric().is_none() => Self::UpTo(Expr::integer(kind, 63)).apply(value),
                kind => Self::Mask(Expr::integer(kind, 63)).apply(value),
            },
            Self::NonZero(kind, has_select) => {
                let (is_zero, other) =
                    (value.clone().binary(BinaryOp::Equal, Expr::real(kind, 0.0)), Expr::real(kind, 0.375));
                match has_select {
                    true => Expr::call("select", [is_zero, other, value]),
                    false => ExprKind::Conditional(is_zero.into(), other.into(), value.into()).into(),
                }
            }
            Self::Halfway => Self::Small(Type::FLOAT).apply(value).binary(BinaryOp::Add, Expr::float(0.5)),
            Self::Replace(other) => other,
        }
    }
}

fn is_bare_number(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Literal(literal) => matches!(literal, Literal::Integer(_, None)),
        ExprKind::Unary(UnaryOp::Negate, operand) => is_bare_number(operand),
        _ => false,
    }
}

impl Guard {
    /// For sums and products of operands of these types. `None` if they wrap.
    pub fn small(operands: &[Type]) -> Option<Self> {
        let can_fail = |kind: Scalar| kind.is_float() || kind.is_signed() || kind.is_minimum();
        operands
            .first()?
            .component()
            .is_some_and(can_fail)
            .then(|| Self::Confine(operands.iter().cloned().map(Limit::Small).collect()))
    }

    pub fn instead(other: Expr) -> Self {
        Self::Whole(Limit::Replace(other).into())
    }

    fn apply(&self, expr: &mut Expr) {
        // `a += b` has no way to confine `a`, so it becomes `a = a + b` first.
        if let ExprKind::Assign(compound @ Some(_), target, value) = &mut expr.kind
            && !matches!(self, Self::Confine(limits) if matches!(limits[0], Limit::Keep))
            && let Some(op) = compound.take()
        {
            **value = (**target).clone().binary(op, value.take());
            return self.apply(value);
        }
        match self {
            Self::Wrap(ty) => {
                let unsigned = ty.of(ty.component().map_or(Scalar::Uint, Scalar::unsigned));
                for operand in expr.operands() {
                    *operand = operand.take().cast(&unsigned);
                }
                *expr = expr.take().cast(ty);
            }
            Self::Confine(limits) => {
                for (operand, limit) in expr.operands().into_iter().zip(limits) {
                    if !is_bare_number(operand) {
                        *operand = limit.clone().apply(operand.take());
                    }
                }
            }
            Self::Whole(limit) => *expr = limit.clone().apply(expr.take()),
        }
    }
}

/// Each risky expression carries a span of its own, as the key to its guards, until they are applied.
#[derive(Default)]
pub(crate) struct Guards {
    on_file: HashMap<Span, Vec<Guard>>,
}

impl Guards {
    pub fn file(&mut self, mut expr: Expr, guard: Guard) -> Expr {
        let mut guards = self.on_file.get(&expr.span).cloned().unwrap_or_default();
        guards.push(guard);
        let key = self.on_file.len() as u32 + 1;
        expr.span = Span { start: key, end: key };
        self.on_file.insert(expr.span, guards);
        expr
    }

    fn apply_here(&self, expr: &mut Expr, needed: impl Fn(Span) -> bool) {
        // A replacement may be risky in its turn.
        while let Some(guards) = self.on_file.get(&expr.span).filter(|_| needed(expr.span)) {
            expr.span = Span::default();
            guards.iter().for_each(|guard| guard.apply(expr));
        }
    }

    pub fn apply_all(&self, expr: &mut Expr) {
        expr.walk(&mut |part| self.apply_here(part, |_| true));
    }

    fn apply(&self, module: &mut Module, needed: impl Fn(Span) -> bool) {
        module.walk_expressions(&mut |expr| self.apply_here(expr, &needed));
        drop_idle_templates(module);
    }

    /// Guards what the interpreter objects to, until it runs the program under every sampled lane
    /// layout. Each round uses up a guard, so this ends.
    pub fn settle(
        &self,
        module: &mut Module,
        flags: &Flags,
        inputs: &Inputs,
    ) -> Result<Vec<Run>, hlsl::Error> {
        drop_idle_templates(module);
        loop {
            let mut trace = Trace::default();
            let runs = hlsl::check(module, flags).and_then(|program| {
                Interpreter::new(&program, inputs).tracing(&mut trace).run_sampled_layouts()
            });
            match runs {
                Err(error) if self.on_file.contains_key(&error.span) => {
                    self.apply(module, |key| key == error.span)
                }
                Err(error) => return Err(error),
                Ok(runs) => {
                    // Nothing is known of code that never ran, and a compiler may still fold it.
                    self.apply(module, |key| !trace.reached(key));
                    return Ok(runs);
                }
            }
        }
    }
}

/// Only its instances show whether a template is valid, and a guard may replace the last.
pub(crate) fn drop_idle_templates(module: &mut Module) {
    loop {
        let (mut used, before) = (HashSet::new(), module.items.len());
        module.walk_paths(&mut |path| {
            used.insert(path.name.clone());
        });
        module.items.retain(|item| match item {
            Item::Struct(definition) => definition.template.is_empty() || used.contains(&definition.name),
            Item::Function(function) => {
                function.template.is_empty() || used.contains(&function.declarator.name)
            }
            _ => true,
        });
        if module.items.len() == before {
            return;
        }
    }
}
