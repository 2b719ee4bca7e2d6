//! Avoids undefined behaviour, with guards only where the program needs them.

use std::collections::HashMap;

use hlsl::interpret::{Interpreter, Run, Trace};
use hlsl::syntax::{BinaryOp, Expr, ExprKind, Literal, Module, Span, UnaryOp};
use hlsl::{Scalar, Type};
use model::{Flags, Inputs};

/// Makes one operation defined for any values of its operands.
#[derive(Clone)]
pub(crate) enum Guard {
    /// Does signed arithmetic of this width on unsigned values, which wrap.
    Wrap(u8),
    /// Confines the operands, in order. Bare numbers are left alone: they are chosen to be safe.
    Confine(Vec<Limit>),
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
    /// An unsigned value below this.
    Below(u32),
    /// A whole float in -64..64, whose sums and products are exact.
    SmallWhole,
    /// A float that is not zero. The flag says whether `select` is there to use.
    NonZero(bool),
    Replace(Expr),
}

impl Limit {
    fn apply(self, value: Expr) -> Expr {
        match self {
            Self::Keep => value,
            Self::From(low) => Expr::call("max", [value, low]),
            Self::UpTo(high) => Expr::call("min", [value, high]),
            Self::Between(low, high) => Expr::call("clamp", [value, low, high]),
            Self::Mask(mask) => value.binary(BinaryOp::And, mask),
            Self::Below(bound) => value.binary(BinaryOp::Remainder, Expr::uint(bound)),
            Self::SmallWhole => {
                Expr::call("floor", [Self::Between(Expr::float(-64.0), Expr::float(64.0)).apply(value)])
            }
            Self::NonZero(has_select) => {
                let (is_zero, other) =
                    (value.clone().binary(BinaryOp::Equal, Expr::float(0.0)), Expr::float(0.375));
                match has_select {
                    true => Expr::call("select", [is_zero, other, value]),
                    false => ExprKind::Conditional(is_zero.into(), other.into(), value.into()).into(),
                }
            }
            Self::Replace(other) => other,
        }
    }
}

fn is_bare_number(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Literal(literal) => matches!(literal, Literal::Int(_)),
        ExprKind::Unary(UnaryOp::Negate, operand) => is_bare_number(operand),
        _ => false,
    }
}

impl Guard {
    fn apply(&self, expr: &mut Expr) {
        expr.span = Span::default();
        // `a += b` has no way to confine `a`, so it becomes `a = a + b` first.
        if let ExprKind::Assign(compound @ Some(_), target, value) = &mut expr.kind
            && !matches!(self, Self::Confine(limits) if matches!(limits[0], Limit::Keep))
            && let Some(op) = compound.take()
        {
            **value = (**target).clone().binary(op, value.take());
            return self.apply(value);
        }
        match self {
            Self::Wrap(width) => {
                for operand in expr.operands() {
                    *operand = operand.take().cast(&Scalar::Uint.times(*width));
                }
                *expr = Expr::call(Type::Numeric(Scalar::Int, *width), [expr.take()]);
            }
            Self::Confine(limits) => {
                for (operand, limit) in expr.operands().into_iter().zip(limits) {
                    if !is_bare_number(operand) {
                        *operand = limit.clone().apply(operand.take());
                    }
                }
            }
        }
    }
}

/// The guards not yet applied. Each risky expression carries a span of its own, as its key.
#[derive(Default)]
pub(crate) struct Guards {
    pending: HashMap<Span, Guard>,
}

impl Guards {
    pub fn file(&mut self, mut expr: Expr, guard: Guard) -> Expr {
        let key = self.pending.len() as u32 + 1;
        expr.span = Span { start: key, end: key };
        self.pending.insert(expr.span, guard);
        expr
    }

    fn apply(&mut self, module: &mut Module, needed: impl Fn(Span) -> bool) {
        module.walk_expressions(&mut |expr| {
            if let Some(guard) = self.pending.get(&expr.span).filter(|_| needed(expr.span)) {
                guard.apply(expr);
            }
        });
        self.pending.retain(|&key, _| !needed(key));
    }

    /// Guards what the interpreter objects to, until it runs the program under every sampled lane
    /// layout. Each round uses up a guard, so this ends.
    pub fn settle(
        mut self,
        module: &mut Module,
        flags: &Flags,
        inputs: &Inputs,
    ) -> Result<Vec<Run>, hlsl::Error> {
        loop {
            let mut trace = Trace::default();
            let runs = hlsl::check(module, flags).and_then(|program| {
                Interpreter::new(&program, inputs).tracing(&mut trace).run_sampled_layouts()
            });
            match runs {
                Err(error) if self.pending.contains_key(&error.span) => {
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
