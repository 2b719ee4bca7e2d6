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
    /// Whether it is made of literals alone.
    pub is_constant: bool,
    /// The statement that writes it to a buffer, if one does.
    pub stored_at: Option<Span>,
    /// For each thread of the dispatch, the bits of each evaluation in turn.
    pub values: BTreeMap<u64, Vec<u64>>,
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

fn is_in_a_buffer(place: &Expr) -> bool {
    place.is_memory() || place.operands.first().is_some_and(is_in_a_buffer)
}

/// The expression whose value `expr` writes to a buffer.
fn stored_value(expr: &Expr) -> Option<&Expr> {
    match (&expr.kind, &expr.operands[..]) {
        (ExprKind::Assign { .. }, [place, _]) if is_in_a_buffer(place) => Some(expr),
        (ExprKind::Scatter, [value, places @ ..]) if places.iter().any(is_in_a_buffer) => Some(value),
        (ExprKind::Atomic(_), [_, .., value]) => Some(value),
        _ => None,
    }
}

/// An implicit conversion shares its span with its operand, so only the address tells them apart.
fn key(expr: &Expr, component: usize) -> (usize, usize) {
    (std::ptr::from_ref(expr).addr(), component)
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
            let position = *self.positions.entry(key(expr, component)).or_insert_with(|| {
                self.series.push(ValueSeries {
                    span: expr.span,
                    kind: word.kind(),
                    is_constant: is_constant(expr),
                    stored_at: None,
                    values: BTreeMap::new(),
                });
                self.series.len() - 1
            });
            self.series[position].values.entry(thread).or_default().push(bits);
            self.count += 1;
        }
        if let Some(stored) = stored_value(expr) {
            for &position in
                (0..stored.ty.size()).filter_map(|component| self.positions.get(&key(stored, component)))
            {
                self.series[position].stored_at = Some(expr.span);
            }
        }
    }
}
