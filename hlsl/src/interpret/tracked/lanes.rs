//! The operations in which the threads of a wave or of a quad work together.

use model::Raster;
use smallvec::{SmallVec, smallvec};

use super::intrinsic::absolute;
use super::operator::binary;
use super::{Doubt, Order};
use crate::Scalar;
use crate::interpret::undefined::Undefined;
use crate::interpret::value::{Value, Word};
use crate::interpret::{Machine, Thread};
use crate::ir::{Axis, Detail, Expr, ExprKind, WaveOp};
use crate::syntax::BinaryOp;

fn unknown(kinds: &[Scalar], doubt: Doubt) -> Value {
    kinds.iter().map(|&kind| Word::unknown(kind, doubt)).collect()
}

impl Machine<'_> {
    pub(in crate::interpret) fn tracked_wave(
        &mut self,
        op: WaveOp,
        expr: &Expr,
        operands: &[Vec<Value>],
        active: &[Thread],
    ) -> Vec<Value> {
        let kinds = expr.ty.scalars();
        let reads_others = !matches!(op, WaveOp::GetLaneCount | WaveOp::GetLaneIndex);
        let doubt = self.strays.among(|_| reads_others);
        let mut values = self
            .wave(op, operands, active, &kinds)
            .unwrap_or_else(|why| vec![unknown(&kinds, why.into()); active.len()]);
        for (value, &thread) in values.iter_mut().zip(active) {
            // A helper lane sits out all but the quad operations.
            let sits_out = !op.is_quad() && self.pixels.is_helper(thread as u64);
            if let Some(doubt) = doubt.or(sits_out.then_some(Undefined::QuadAfterWaveOperation.into())) {
                value.iter_mut().for_each(|word| *word = word.doubted(doubt));
            }
        }
        values
    }

    /// Why the quad of `thread` cannot count on its four lanes, if it cannot.
    fn doubt_of_quad(&self, thread: Thread, active: &[Thread]) -> Option<Doubt> {
        let is_in_quad = |other: Thread| other / 4 == thread / 4;
        if active.len() < Raster::THREADS || self.flow.parted_in_loop {
            Some(Undefined::DivergentQuad.into())
        } else if (0..Raster::THREADS).any(|other| is_in_quad(other) && self.pixels.was_discarded(other)) {
            Some(Undefined::NeedsDemotion.into())
        } else {
            let unsure = (0..4).find_map(|lane| self.strays.unsure.get(&(thread / 4 * 4 + lane)).copied());
            unsure.or(self.strays.among(is_in_quad))
        }
    }

    /// `values` are those of the `active` threads, and `position` is among those.
    fn slopes(&self, values: &[Value], position: usize, active: &[Thread], axis: Axis, fine: bool) -> Value {
        if let Some(doubt) = self.doubt_of_quad(active[position], active) {
            return values[position].iter().map(|word| Word::unknown(word.kind(), doubt)).collect();
        }
        let (step, across) = match axis {
            Axis::X => (1, 2),
            Axis::Y => (2, 1),
            Axis::Width => {
                let [x, y] = [Axis::X, Axis::Y].map(|axis| self.slopes(values, position, active, axis, fine));
                return x
                    .into_iter()
                    .zip(y)
                    .map(|(x, y)| binary(BinaryOp::Add, absolute(x), absolute(y)))
                    .collect();
            }
        };
        let component = |at: usize| {
            let slope =
                |from: Thread| binary(BinaryOp::Subtract, values[from | step][at], values[from & !step][at]);
            let own = slope(position).with_order(Order::Any);
            if fine { own } else { own.or(slope(position ^ across)) }
        };
        (0..values[position].len()).map(component).collect()
    }

    /// `None` for an operation that a thread can do alone.
    pub(in crate::interpret) fn tracked_among_pixels(
        &mut self,
        expr: &Expr,
        operands: &[Vec<Value>],
        active: &[Thread],
    ) -> Option<Vec<Value>> {
        let positions = 0..active.len();
        Some(match expr.kind {
            ExprKind::IsHelperLane => {
                let ask = |&thread: &Thread| {
                    let nominal = Word::bool(self.pixels.is_helper(thread as u64));
                    smallvec![
                        self.strays.unsure.get(&thread).map_or(nominal, |&doubt| nominal.doubted(doubt))
                    ]
                };
                active.iter().map(ask).collect()
            }
            ExprKind::Discard => {
                for (&thread, condition) in active.iter().zip(&operands[0]) {
                    if let Some(doubt) = condition[0].doubt() {
                        self.strays.unsure.insert(thread, doubt);
                    } else if condition[0].is_true() {
                        self.pixels.discard(thread);
                    }
                }
                vec![Value::new(); active.len()]
            }
            ExprKind::Derivative { axis, fine } => {
                positions.map(|position| self.slopes(&operands[0], position, active, axis, fine)).collect()
            }
            ExprKind::Sample(Detail::Implicit | Detail::Biased)
            | ExprKind::SampleCompare(Detail::Implicit) => {
                let kinds = expr.ty.scalars();
                let sample = |position: usize| {
                    let own: SmallVec<[&Value; 5]> =
                        operands.iter().map(|values| &values[position]).collect();
                    let [x, y] = [Axis::X, Axis::Y]
                        .map(|axis| self.slopes(&operands[2], position, active, axis, false));
                    self.with_sampler(expr, &kinds, &own, Some([&x, &y]))
                        .unwrap_or_else(|doubt| unknown(&kinds, doubt))
                };
                positions.map(sample).collect()
            }
            _ => return None,
        })
    }
}
