//! Every value that a run computed, by thread. Compiled code is held against this, to find where it first goes wrong.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::value::Value;
use crate::ir::{Expr, ExprKind};
use crate::syntax::Span;
use crate::{Scalar, Type};

/// A long run keeps only its first values.
const MAX_VALUES: usize = 1 << 21;

/// The values of one scalar of one expression.
#[derive(Clone, Debug)]
pub struct ValueSeries {
    pub span: Span,
    pub kind: Scalar,
    pub role: ExpressionRole,
    /// For each thread of the dispatch, the bits of each evaluation in turn.
    pub values: BTreeMap<u64, Vec<u64>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExpressionRole {
    /// It is made of literals alone.
    Constant,
    /// It writes to a buffer.
    Store,
    Other,
}

#[derive(Default)]
pub struct History {
    /// In the order of their first evaluation.
    series: Vec<ValueSeries>,
    /// For an expression's address and a scalar's position in it, the position of its series.
    positions: HashMap<(usize, usize), usize>,
    count: usize,
}

fn is_constant(expr: &Expr) -> bool {
    match expr.kind {
        ExprKind::Constant(_) | ExprKind::Real(_) => true,
        ExprKind::Construct { .. } => expr.operands.iter().all(is_constant),
        _ => false,
    }
}

fn role(expr: &Expr) -> ExpressionRole {
    if is_constant(expr) {
        ExpressionRole::Constant
    } else if matches!(expr.kind, ExprKind::Assign { .. })
        && expr.operands.first().is_some_and(Expr::is_memory)
    {
        ExpressionRole::Store
    } else {
        ExpressionRole::Other
    }
}

impl History {
    pub fn into_series(self) -> Vec<ValueSeries> {
        self.series
    }

    pub(super) fn note(&mut self, expr: &Expr, thread: u64, value: &Value) {
        if matches!(expr.ty, Type::Resource(_)) || self.count >= MAX_VALUES {
            return;
        }
        for (component, word) in value.iter().enumerate() {
            // Such a word is a zero of either sign, or an inexact result.
            let bits = word.to_bits().unwrap_or(0);
            // An implicit conversion shares its span with its operand, so only the address tells them apart.
            let key = (std::ptr::from_ref(expr).addr(), component);
            let position = *self.positions.entry(key).or_insert_with(|| {
                let values = BTreeMap::new();
                self.series.push(ValueSeries {
                    span: expr.span,
                    kind: word.kind(),
                    role: role(expr),
                    values,
                });
                self.series.len() - 1
            });
            self.series[position].values.entry(thread).or_default().push(bits);
            self.count += 1;
        }
    }
}
