//! HLSL does not say in which order operands are evaluated. This refuses expressions where it could matter.

use std::collections::BTreeSet;

use super::{Checker, unsupported};
use crate::error::Result;
use crate::ir::{Expr, ExprKind, Program, ResourceId, VariableId};
use crate::syntax::Direction;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Location {
    Variable(VariableId),
    Buffer(ResourceId),
}

#[derive(Clone, Default)]
pub(super) struct Effects {
    /// Read or written.
    touched: BTreeSet<Location>,
    written: BTreeSet<Location>,
}

impl Effects {
    pub fn visible_to_callers(mut self, program: &Program) -> Self {
        let outlives_call = |location: &Location| !matches!(*location, Location::Variable(id) if !program.variables[id].global);
        self.touched.retain(outlives_call);
        self.written.retain(outlives_call);
        self
    }

    fn conflicts_with(&self, other: &Self) -> bool {
        !self.written.is_disjoint(&other.touched) || !other.written.is_disjoint(&self.touched)
    }

    fn add(&mut self, other: &Self) {
        self.touched.extend(&other.touched);
        self.written.extend(&other.written);
    }

    fn write(&mut self, location: Option<Location>) {
        self.touched.extend(location);
        self.written.extend(location);
    }
}

impl Checker {
    pub(super) fn settle_order(&mut self, expr: Expr) -> Result<Expr> {
        let effects = self.effects_of(&expr)?;
        self.current.add(&effects);
        Ok(expr)
    }

    fn effects_of(&self, expr: &Expr) -> Result<Effects> {
        let mut effects = Effects::default();
        for operand in &expr.operands {
            let inner = self.effects_of(operand)?;
            if expr.kind != ExprKind::Conditional && effects.conflicts_with(&inner) {
                return unsupported(
                    expr.span,
                    "an expression whose value may depend on the order of evaluation",
                );
            }
            effects.add(&inner);
        }
        match expr.kind {
            ExprKind::Variable(id) => effects.touched.extend([Location::Variable(id)]),
            ExprKind::Load(buffer) => effects.touched.extend([Location::Buffer(buffer)]),
            ExprKind::Store(buffer) => effects.write(Some(Location::Buffer(buffer))),
            ExprKind::Assign { .. } => effects.write(expr.operands[0].root().map(Location::Variable)),
            ExprKind::Call(callee) => {
                effects.add(&self.effects[callee]);
                for ((direction, _), argument) in
                    self.program.functions[callee].parameters.iter().zip(&expr.operands)
                {
                    if *direction != Direction::In {
                        effects.write(argument.root().map(Location::Variable));
                    }
                }
            }
            _ => {}
        }
        Ok(effects)
    }
}
