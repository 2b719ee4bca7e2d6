//! Expressions. Each gives one value for each active thread.

use model::Content;
use smallvec::{SmallVec, smallvec};

use super::float::Exact;
use super::place::{Place, part};
use super::rigour::Rigour;
use super::undefined::Undefined;
use super::value::{Value, Word, all_of, value_of};
use super::{Defined, Machine, Thread, arithmetic, intrinsic, located, ray, texture};
use crate::error::Result;
use crate::ir::{AtomicOp, Expr, ExprKind, Intrinsic};
use crate::syntax::BinaryOp;
use crate::{Scalar, Type};

impl Machine<'_> {
    pub(super) fn evaluate(&mut self, expr: &Expr, active: &[Thread]) -> Result<Vec<Value>> {
        if active.is_empty() {
            return Ok(Vec::new());
        }
        self.spend(active.len() * expr.ty.size().div_ceil(4).max(1), expr.span)?;
        let mut values = self.deeper(expr.span, |machine| machine.compute(expr, active))?;
        if self.rigour == Rigour::Tracking {
            self.finish_values(expr, active, &mut values);
        }
        if let Some(history) = self.trace.as_deref_mut().and_then(|trace| trace.history.as_mut()) {
            for (&thread, value) in active.iter().zip(&values) {
                history.note(expr, self.first_thread + thread as u64, value);
            }
        }
        match (self.trace.as_deref_mut(), &expr.kind) {
            // These borrow the span of an expression with another value.
            (Some(trace), ExprKind::Construct { implicit: true } | ExprKind::Below(_)) => {
                trace.reach(expr.span)
            }
            (Some(trace), _) => trace.note(expr.span, &values),
            (None, _) => {}
        }
        Ok(values)
    }

    /// For an operand that is more than copied.
    pub(super) fn exact(&mut self, expr: &Expr, active: &[Thread]) -> Result<Vec<Value>> {
        let values = self.evaluate(expr, active)?;
        if values.iter().flatten().any(|word| word.is_loose()) {
            located(Err(Undefined::InexactOperand), expr.span)
        } else {
            Ok(values)
        }
    }

    fn compute(&mut self, expr: &Expr, active: &[Thread]) -> Result<Vec<Value>> {
        // Only the part that is named gets read: the rest of the variable may be uninitialized.
        if expr.root().is_some() || expr.is_memory() {
            let places = self.places(expr, active)?;
            return located(all_of(places.iter().map(|place| self.read(place))), expr.span);
        }
        let only_copies = match expr.kind {
            ExprKind::Assign { op, yields_old, bits } => {
                return self.assign(expr, op, (yields_old, bits), active);
            }
            ExprKind::Scatter => return self.scatter(expr, active),
            ExprKind::Atomic(op) => return self.atomic(op, expr, active),
            ExprKind::Conditional if self.rigour == Rigour::Tracking => {
                return self.tracked_conditional(expr, active);
            }
            ExprKind::Conditional => return self.conditional(&expr.operands, active),
            ExprKind::Call(callee) => return self.call(callee, expr, active),
            ExprKind::Barrier(_) if active.len() < self.layout.threads() => {
                return located(Err(Undefined::DivergentBarrier), expr.span);
            }
            ExprKind::Barrier(fence) => {
                self.memory.barrier(fence);
                false
            }
            ExprKind::Construct { .. }
            | ExprKind::Member(_)
            | ExprKind::Swizzle(_)
            | ExprKind::Index
            | ExprKind::PipelineCall(_)
            | ExprKind::Sequence => true,
            _ => expr.kind == ExprKind::Intrinsic(Intrinsic::Reinterpret),
        };
        let operand =
            |operand| if only_copies { self.evaluate(operand, active) } else { self.exact(operand, active) };
        let operands = all_of(expr.operands.iter().map(operand))?;
        if let Some(values) = self.among_threads(expr, &operands, active) {
            return located(values, expr.span);
        }
        let kinds = expr.ty.scalars();
        let values = match &operands[..] {
            [] => self.in_one_thread(expr, &kinds, &[]).map(|value| vec![value; active.len()]),
            [only] => all_of(only.iter().map(|only| self.in_one_thread(expr, &kinds, &[only]))),
            [left, right] => all_of(
                left.iter().zip(right).map(|(left, right)| self.in_one_thread(expr, &kinds, &[left, right])),
            ),
            _ => all_of((0..active.len()).map(|position| {
                let operands: SmallVec<[&Value; 4]> =
                    operands.iter().map(|values| &values[position]).collect();
                self.in_one_thread(expr, &kinds, &operands)
            })),
        };
        located(values, expr.span)
    }

    /// `None` for an operation that a thread can do alone.
    fn among_threads(
        &mut self,
        expr: &Expr,
        operands: &[Vec<Value>],
        active: &[Thread],
    ) -> Option<Defined<Vec<Value>>> {
        match (&expr.kind, self.rigour) {
            (&ExprKind::Wave(op), Rigour::Strict) => Some(self.wave(op, operands, active, &[])),
            (&ExprKind::Wave(op), Rigour::Tracking) => {
                Some(Ok(self.tracked_wave(op, expr, operands, active)))
            }
            (&ExprKind::PipelineCall(which), _) => {
                Some(Ok(self.pipeline_call(which, expr, operands, active)))
            }
            (ExprKind::Emit, _) => {
                for (position, &thread) in active.iter().enumerate() {
                    self.stream.emit(thread, operands.first().map(|vertices| &vertices[position]));
                }
                Some(Ok(vec![Value::new(); active.len()]))
            }
            (_, Rigour::Strict) => self.among_pixels(expr, operands, active),
            (_, Rigour::Tracking) => self.tracked_among_pixels(expr, operands, active).map(Ok),
        }
    }

    fn in_one_thread(&self, expr: &Expr, kinds: &[Scalar], operands: &[&Value]) -> Defined<Value> {
        if self.rigour == Rigour::Tracking {
            return Ok(self.tracked_step(expr, kinds, operands));
        }
        let content = |position: usize| self.memory.content(operands[position]);
        match expr.kind {
            ExprKind::Constant(value) => Ok(smallvec![Word::whole(kinds[0], value)?]),
            ExprKind::Real(value) if kinds[0] == Scalar::Float => {
                Ok(smallvec![Word::Float(Exact::literal(value)?)])
            }
            ExprKind::Real(value) => Ok(smallvec![Word::float(kinds[0], value)?]),
            ExprKind::Member(_) | ExprKind::Index | ExprKind::Swizzle(_) => {
                part(expr, operands[0], operands.get(1).map(|index| index[0]))
            }
            ExprKind::Below(length) if !(0..length.into()).contains(&operands[0][0].integer()) => {
                Err(Undefined::IndexOutOfRange)
            }
            ExprKind::Below(_) | ExprKind::Construct { .. } => {
                self.rigour.converted(operands.iter().flat_map(|operand| operand.iter()), kinds)
            }
            ExprKind::Unary(op) => value_of(operands[0].iter().map(|&word| arithmetic::unary(op, word))),
            ExprKind::Binary(op) => by_component(self.rigour, op, operands[0], operands[1]),
            ExprKind::Intrinsic(which) => intrinsic::apply(which, expr, operands, kinds[0]),
            ExprKind::Barrier(_) => Ok(Value::new()),
            ExprKind::Sequence => Ok(operands.last().map(|&last| last.clone()).unwrap_or_default()),
            ExprKind::TexelAddress
                if let Some(Content::Texture(texture) | Content::RwTexture(texture)) = content(0) =>
            {
                Ok(smallvec![texture::address(texture, operands[1])?])
            }
            ExprKind::Trace if let Some(Content::Scene(scene)) = content(0) => {
                ray::trace_strictly(scene, &operands[1..])
            }
            ExprKind::TextureLoad if let Some(Content::Texture(texture)) = content(0) => {
                texture::load(texture, &operands[1..], kinds)
            }
            ExprKind::Sample(_) | ExprKind::Gather { .. }
                if let (Some(Content::Texture(texture)), Some(&Content::Sampler(sampler))) =
                    (content(0), content(1)) =>
            {
                match expr.kind {
                    ExprKind::Gather { channel, .. } => {
                        texture::gather(texture, sampler, channel, &operands[2..], kinds[0])
                    }
                    _ => texture::sample_alone(texture, sampler, &operands[2..], kinds),
                }
            }
            ExprKind::TexelAddress
            | ExprKind::Trace
            | ExprKind::TextureLoad
            | ExprKind::Sample(_)
            | ExprKind::Gather { .. } => Err(Undefined::UnboundResource),
            // The strict check declines these.
            ExprKind::Dimensions
            | ExprKind::SampleCompare(_)
            | ExprKind::Counter
            | ExprKind::Input(_)
            | ExprKind::Unknown => Err(Undefined::Mistyped),
            // These need a place or other threads, so `compute` evaluates them.
            ExprKind::Variable(_)
            | ExprKind::Memory(_)
            | ExprKind::Assign { .. }
            | ExprKind::Scatter
            | ExprKind::Conditional
            | ExprKind::Call(_)
            | ExprKind::Wave(_)
            | ExprKind::Atomic(_)
            | ExprKind::Derivative { .. }
            | ExprKind::Discard
            | ExprKind::Emit
            | ExprKind::PipelineCall(_)
            | ExprKind::IsHelperLane => Err(Undefined::Mistyped),
        }
    }

    fn assign(
        &mut self,
        expr: &Expr,
        op: Option<BinaryOp>,
        (yields_old, bits): (bool, Option<u32>),
        active: &[Thread],
    ) -> Result<Vec<Value>> {
        let values = self.evaluate(&expr.operands[1], active)?;
        let places = self.places(&expr.operands[0], active)?;
        let is_precise = expr.operands[0].root().is_some_and(|root| self.program.variables[root].precise);
        let results = places.iter().zip(values).map(|(place, value)| {
            let old = op.map(|_| self.read(place)).transpose()?;
            let mut new = op
                .zip(old.as_ref())
                .map_or_else(|| Ok(value.clone()), |(op, old)| by_component(self.rigour, op, old, &value))?;
            if is_precise || self.program.follows_ieee {
                new.iter_mut().for_each(|word| *word = word.settled());
            }
            if let Some(bits) = bits {
                let cut = Word::truncated(new[0].kind(), new[0].integer(), bits);
                new[0] = match new[0].doubt() {
                    Some(doubt) => cut.doubted(doubt),
                    None => new[0].to_bits().map(|_| cut)?,
                };
            }
            self.write(place, &new)?;
            Ok(old.filter(|_| yields_old).unwrap_or(new))
        });
        located(all_of(results), expr.span)
    }

    fn scatter(&mut self, expr: &Expr, active: &[Thread]) -> Result<Vec<Value>> {
        let (values, targets) = (self.evaluate(&expr.operands[0], active)?, &expr.operands[1..]);
        let places = targets.iter().map(|target| self.places(target, active)).collect::<Result<Vec<_>>>()?;
        for (position, value) in values.into_iter().enumerate() {
            let mut scalars = value.into_iter();
            let share =
                |(target, places): (&Expr, _)| (places, scalars.by_ref().take(target.ty.size()).collect());
            let writes: Vec<_> =
                targets.iter().zip(places.iter().map(|places| &places[position])).map(share).collect();
            located(self.write_all(&writes), expr.span)?;
        }
        Ok(vec![Value::new(); active.len()])
    }

    fn atomic(&mut self, op: AtomicOp, expr: &Expr, active: &[Thread]) -> Result<Vec<Value>> {
        let operands = expr.operands[1..]
            .iter()
            .map(|operand| self.exact(operand, active))
            .collect::<Result<Vec<_>>>()?;
        let (places, fetches) = (self.places(&expr.operands[0], active)?, expr.ty != Type::Void);
        let old = |(position, place): (usize, &Place<'_>)| {
            let operands: Value = operands.iter().map(|values| values[position][0]).collect();
            let old = self.atomic_at(place, op, &operands, fetches)?;
            Ok(fetches.then_some(old).into_iter().collect())
        };
        located(places.iter().enumerate().map(old).collect(), expr.span)
    }

    /// Gives the old value.
    fn atomic_at(
        &mut self,
        place: &Place<'_>,
        op: AtomicOp,
        operands: &[Word],
        fetches: bool,
    ) -> Defined<Word> {
        let kind = operands[0].kind();
        match *place {
            Place::Scalars(_) => Err(Undefined::AtomicOnVariable),
            Place::Memory(address, ..) if self.pixels.is_helper(address.thread) => {
                Ok(Word::unknown(kind, Undefined::QuadAfterWritableRead))
            }
            Place::Memory(address, cells, _) => {
                self.doubt_store_of(address);
                match self.memory.atomic(address, cells[0], op, operands, fetches) {
                    Err(why) if self.survives(why) => {
                        self.store_anywhere(&[address.buffer], why.into());
                        Ok(Word::unknown(kind, why))
                    }
                    old => old,
                }
            }
            Place::Somewhere(.., doubt) => self.write(place, &[]).map(|()| Word::unknown(kind, doubt)),
        }
    }

    fn conditional(&mut self, operands: &[Expr], active: &[Thread]) -> Result<Vec<Value>> {
        let (passed, failed) = self.split(&operands[0], active)?;
        let values = [self.evaluate(&operands[1], &passed)?, self.evaluate(&operands[2], &failed)?].concat();
        let selected = values.into_iter().map(|value| value.into_iter().map(Word::computed).collect());
        Ok(in_thread_order(passed.into_iter().chain(failed).zip(selected).collect()))
    }
}

pub(super) fn in_thread_order(mut values: Vec<(Thread, Value)>) -> Vec<Value> {
    values.sort_by_key(|&(thread, _)| thread);
    values.into_iter().map(|(_, value)| value).collect()
}

fn by_component(rigour: Rigour, op: BinaryOp, left: &Value, right: &Value) -> Defined<Value> {
    value_of(left.iter().zip(right).map(|(&a, &b)| rigour.binary(op, a, b)))
}
