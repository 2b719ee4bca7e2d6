//! Pixel shaders: helper lanes, and a strict run's derivatives.

use model::{Content, Interpolant, Raster};
use smallvec::{SmallVec, smallvec};

use super::arithmetic::{binary, unary};
use super::rigour::Rigour;
use super::undefined::Undefined;
use super::value::{Value, Word};
use super::{Defined, Machine, Thread, texture};
use crate::Scalar;
use crate::ir::{Axis, Detail, Expr, ExprKind, WaveOp};
use crate::syntax::{BinaryOp, UnaryOp};

/// Interpolation is taken to be exact while its products fit in a float with this much to spare.
const FINEST_CORNER: f64 = 1.0 / 256.0;
const LARGEST_CORNER: f64 = 256.0;

#[derive(Default)]
pub(super) struct Pixels {
    /// A bit for each thread that has no effects: it lies outside the triangle, or was discarded.
    helpers: u32,
    /// A bit for each thread that was discarded.
    discarded: u32,
    /// Whether a wave operation has run, whose result in a helper lane is undefined.
    helpers_are_lost: bool,
    /// Whether a helper lane has read a writable resource, which gives it an undefined value.
    pub helpers_read_writable: bool,
    /// Whether a quad worked together after a `discard`, which then must not have ended its thread.
    pub needs_demotion: bool,
}

impl Pixels {
    pub fn is_helper(&self, thread: u64) -> bool {
        thread < Raster::THREADS as u64 && self.helpers >> thread & 1 == 1
    }

    pub fn was_discarded(&self, thread: Thread) -> bool {
        thread < Raster::THREADS && self.discarded >> thread & 1 == 1
    }

    pub fn is_helper_from_the_start(&self, thread: Thread) -> bool {
        self.is_helper(thread as u64) && !Raster::covers(thread)
    }

    pub fn discard(&mut self, thread: Thread) {
        self.helpers |= 1 << thread;
        self.discarded |= 1 << thread;
    }
}

pub(super) fn is_exact(interpolant: &Interpolant) -> bool {
    interpolant.components.as_flattened().iter().all(|&bits| {
        let corner = f64::from(f32::from_bits(bits));
        corner.abs() <= LARGEST_CORNER && (corner / FINEST_CORNER).fract() == 0.0
    })
}

impl Machine<'_> {
    pub(super) fn start_draw(&mut self) -> Defined<()> {
        let given = &self.inputs.raster.as_ref().ok_or(Undefined::OtherInterpolants)?.interpolants;
        let widths = given.iter().map(|one| (one.semantic.as_str(), one.components.len() as u8));
        if Some(widths.collect()) != self.program.interpolants() {
            return Err(Undefined::OtherInterpolants);
        } else if self.rigour == Rigour::Strict && !given.iter().all(is_exact) {
            return Err(Undefined::InexactInterpolant);
        }
        for thread in 0..Raster::THREADS {
            self.pixels.helpers |= u32::from(!Raster::covers(thread)) << thread;
        }
        Ok(())
    }

    /// A quad can count on its four lanes only where the whole draw is together.
    fn join_quads(&mut self, active: &[Thread]) -> Defined<()> {
        self.pixels.needs_demotion |= self.pixels.discarded != 0;
        if active.len() < Raster::THREADS || self.flow.parted_in_loop {
            Err(Undefined::DivergentQuad)
        } else if self.rigour == Rigour::Tracking {
            // Each value that a helper lane has lost is unknown by itself.
            Ok(())
        } else if self.pixels.helpers_are_lost {
            Err(Undefined::QuadAfterWaveOperation)
        } else if self.pixels.helpers_read_writable {
            Err(Undefined::QuadAfterWritableRead)
        } else {
            Ok(())
        }
    }

    /// Which pixels or vertices share a wave is not known, so a wave operation must not depend on it.
    pub(super) fn check_wave_of_pixels(
        &mut self,
        op: WaveOp,
        operands: &[Vec<Value>],
        active: &[Thread],
    ) -> Defined<()> {
        use WaveOp::*;
        if op.is_quad() {
            return self.join_quads(active);
        }
        self.pixels.helpers_are_lost = true;
        let same = |pair: &[Value]| {
            pair[0]
                .iter()
                .zip(&pair[1])
                .all(|(a, &b)| a.is_certain() && b.is_certain() && a.compare(b).is_eq())
        };
        let ignores_count = matches!(
            op,
            ActiveAnyTrue
                | ActiveAllTrue
                | ActiveAllEqual
                | ActiveMin
                | ActiveMax
                | ActiveBitAnd
                | ActiveBitOr
                | ReadLaneFirst
        );
        if ignores_count && operands[0].windows(2).all(same) { Ok(()) } else { Err(Undefined::WaveOfPixels) }
    }

    /// `None` for an operation that a thread can do alone.
    pub(super) fn among_pixels(
        &mut self,
        expr: &Expr,
        operands: &[Vec<Value>],
        active: &[Thread],
    ) -> Option<Defined<Vec<Value>>> {
        Some(match expr.kind {
            ExprKind::IsHelperLane => Ok(active
                .iter()
                .map(|&thread| smallvec![Word::bool(self.pixels.is_helper(thread as u64))])
                .collect()),
            ExprKind::Discard => {
                for (&thread, _) in
                    active.iter().zip(&operands[0]).filter(|(_, condition)| condition[0].is_true())
                {
                    self.pixels.discard(thread);
                }
                Ok(vec![Value::new(); active.len()])
            }
            ExprKind::Derivative { axis, fine } => self.join_quads(active).and_then(|()| {
                let scalars = |thread| {
                    (0..expr.ty.size())
                        .map(|at| self.derivative(&operands[0], (thread, at), axis, fine))
                        .collect()
                };
                (0..active.len()).map(scalars).collect()
            }),
            ExprKind::Sample(detail @ (Detail::Implicit | Detail::Biased)) => {
                self.join_quads(active).and_then(|()| {
                    (0..active.len())
                        .map(|thread| self.sample(operands, thread, detail, &expr.ty.scalars()))
                        .collect()
                })
            }
            _ => return None,
        })
    }

    fn derivative(
        &self,
        values: &[Value],
        (thread, component): (Thread, usize),
        axis: Axis,
        fine: bool,
    ) -> Defined<Word> {
        let (step, across) = match axis {
            Axis::X => (1, 2),
            Axis::Y => (2, 1),
            Axis::Width => {
                let [x, y] = [Axis::X, Axis::Y].map(|axis| {
                    let slope = self.derivative(values, (thread, component), axis, fine)?;
                    if slope.number() < 0.0 { unary(UnaryOp::Negate, slope) } else { Ok(slope) }
                });
                return binary(BinaryOp::Add, x?, y?);
            }
        };
        let slope = |from: Thread| {
            binary(BinaryOp::Subtract, values[from | step][component], values[from & !step][component])
        };
        let own = slope(thread)?;
        if !fine && slope(thread ^ across)?.compare(own).is_ne() {
            return Err(Undefined::CoarseDerivative);
        }
        Ok(own)
    }

    fn sample(
        &self,
        operands: &[Vec<Value>],
        thread: Thread,
        detail: Detail,
        kinds: &[Scalar],
    ) -> Defined<Value> {
        let own: SmallVec<[&Value; 5]> = operands.iter().map(|values| &values[thread]).collect();
        let (Some(Content::Texture(texture)), Some(&Content::Sampler(sampler))) =
            (self.memory.content(own[0]), self.memory.content(own[1]))
        else {
            return Err(Undefined::UnboundResource);
        };
        let first = thread & !3;
        if (0..2).any(|at| operands[at][first][0].compare(own[at][0]).is_ne()) {
            return Err(Undefined::NonUniformTexture);
        }
        let gradient = |from: Thread, step: Thread| {
            [0, 1].map(|axis| operands[2][from + step][axis].number() - operands[2][from][axis].number())
        };
        // A device may take the gradients from either row and either column.
        let choices = [(0, 0), (0, 1), (2, 0), (2, 1)]
            .map(|(row, column)| [gradient(first + row, 1), gradient(first + column, 2)]);
        let bias = if detail == Detail::Biased { own[3][0].number() } else { 0.0 };
        if detail == Detail::Biased && operands[3][first][0].number() != bias {
            return Err(Undefined::NonUniformBias);
        }
        texture::sample(
            texture,
            sampler,
            texture::level_for(texture, &choices, bias)?,
            [own[2], own[own.len() - 1]],
            kinds,
        )
    }
}
