//! The code that a compiler sees and a run did not execute.

use hlsl::interpret::Trace;
use hlsl::syntax::{ExprKind, Module, Span};

/// A compiler inlines every call. So a function that ran still has a dead copy if one of its calls did not.
pub(super) struct DeadCode {
    trace: Trace,
    /// The statements of the functions that have such a copy.
    copied: Vec<Span>,
}

impl DeadCode {
    pub fn of(module: &mut Module, trace: Trace) -> Self {
        let mut dead = Self { trace, copied: Vec::new() };
        // The calls in a dead copy are dead too, so this goes on until no function is added.
        loop {
            let mut callees = Vec::new();
            module.walk_expressions(&mut |expr| {
                if let ExprKind::Call(callee, _) | ExprKind::Method { name: callee, .. } = &expr.kind
                    && dead.has(expr.span)
                {
                    callees.push(callee.name.clone());
                }
            });
            let mut copied = Vec::new();
            for function in module.functions() {
                if callees.contains(&function.declarator.name) {
                    copied.extend(function.body.iter().map(|statement| statement.span));
                }
            }
            if copied == dead.copied {
                return dead;
            }
            dead.copied = copied;
        }
    }

    /// Whether some copy of the expression, or of the body of the loop, at `span` never ran.
    pub fn has(&self, span: Span) -> bool {
        !self.trace.reached(span)
            || self.copied.iter().any(|outer| outer.start <= span.start && span.end <= outer.end)
    }
}
