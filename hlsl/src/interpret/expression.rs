//! Expressions. Each gives one value for each active thread.

use smallvec::{SmallVec, smallvec};

use super::memory::Place;
use super::value::{Value, Word};
use super::{Defined, Machine, Thread, arithmetic, intrinsic, located, texture};
use crate::error::Result;
use crate::ir::{Expr, ExprKind};
use crate::syntax::{BinaryOp, Direction};
use crate::{Scalar, Type};

impl Machine<'_> {
    pub(super) fn evaluate(&mut self, expr: &Expr, active: &[Thread]) -> Result<Vec<Value>> {
        if active.is_empty() {
            return Ok(Vec::new());
        }
        self.spend(active.len() * expr.ty.size().div_ceil(4).max(1), expr.span)?;
        let values = self.deeper(expr.span, |machine| machine.compute(expr, active))?;
        if let Some(trace) =
            self.trace.as_deref_mut().filter(|_| expr.kind != ExprKind::Construct { implicit: true })
        {
            trace.note(expr.span, &values);
        }
        Ok(values)
    }

    fn compute(&mut self, expr: &Expr, active: &[Thread]) -> Result<Vec<Value>> {
        // Only the part that is named gets read: the rest of the variable may be uninitialized.
        if expr.root().is_some() {
            let places = self.places(expr, active)?;
            return located(places.iter().map(|place| self.variables.read(place)).collect(), expr.span);
        }
        match expr.kind {
            ExprKind::Assign { op, yields_old } => return self.assign(expr, op, yields_old, active),
            ExprKind::Conditional => return self.conditional(&expr.operands, active),
            ExprKind::Call(callee) => return self.call(callee, expr, active),
            _ => {}
        }
        let operands =
            expr.operands.iter().map(|operand| self.evaluate(operand, active)).collect::<Result<Vec<_>>>()?;
        if let ExprKind::Wave(op) = expr.kind {
            return located(self.wave(op, &operands, active), expr.span);
        }
        let kinds = expr.ty.scalars();
        let values = active.iter().enumerate().map(|(position, &thread)| {
            let operands: SmallVec<[&Value; 4]> = operands.iter().map(|values| &values[position]).collect();
            self.in_one_thread(expr, &kinds, &operands, thread)
        });
        located(values.collect(), expr.span)
    }

    fn in_one_thread(
        &mut self,
        expr: &Expr,
        kinds: &[Scalar],
        operands: &[&Value],
        thread: Thread,
    ) -> Defined<Value> {
        let global_thread = self.first_thread + thread as u64;
        match expr.kind {
            // A compiler may fold the literal 0.0 into an operation that loses its sign.
            ExprKind::Constant(0) if kinds[0] == Scalar::Float => Ok(smallvec![Word::float(0.0)?]),
            ExprKind::Constant(bits) => Ok(smallvec![Word::from_bits(kinds[0], bits)?]),
            ExprKind::Member(_) | ExprKind::Index | ExprKind::Swizzle(_) => {
                part(expr, operands[0], operands.get(1).map(|index| index[0]))
            }
            ExprKind::Construct { .. } => {
                let scalars = operands.iter().flat_map(|operand| operand.iter()).cycle();
                scalars.zip(kinds).map(|(word, &kind)| word.convert(kind)).collect()
            }
            ExprKind::Unary(op) => operands[0].iter().map(|&word| arithmetic::unary(op, word)).collect(),
            ExprKind::Binary(op) => by_component(op, operands[0], operands[1]),
            ExprKind::Intrinsic(which) => intrinsic::apply(which, operands),
            ExprKind::Load(buffer) => self.resources.load(buffer, operands[0][0], kinds, global_thread),
            ExprKind::Store(buffer) => self
                .resources
                .store(buffer, operands[0][0], operands[1], global_thread)
                .map(|()| Value::new()),
            ExprKind::TextureLoad(id) => texture::load(self.resources.texture(id)?, operands, kinds),
            ExprKind::SampleLevel { texture: id, sampler } => texture::sample_level(
                self.resources.texture(id)?,
                self.resources.sampler(sampler)?,
                operands,
                kinds,
            ),
            ExprKind::Gather { texture: id, sampler, channel, .. } => texture::gather(
                self.resources.texture(id)?,
                self.resources.sampler(sampler)?,
                channel,
                operands,
                kinds[0],
            ),
            ExprKind::Variable(_)
            | ExprKind::Assign { .. }
            | ExprKind::Conditional
            | ExprKind::Call(_)
            | ExprKind::Wave(_) => Err("an operation on the group was applied to one thread"),
        }
    }

    fn places(&mut self, expr: &Expr, active: &[Thread]) -> Result<Vec<Place>> {
        if let ExprKind::Variable(id) = expr.kind {
            self.spend(active.len() * (expr.ty.size() / 64), expr.span)?;
            return Ok(active.iter().map(|&thread| self.variables.range(id, thread).collect()).collect());
        }
        let wholes = self.places(&expr.operands[0], active)?;
        let indices = expr.operands.get(1).map(|index| self.evaluate(index, active)).transpose()?;
        if let Some(trace) = self.trace.as_deref_mut() {
            trace.reach(expr.span);
        }
        let index = |position: usize| indices.as_ref().map(|indices| indices[position][0]);
        located(
            wholes.iter().enumerate().map(|(position, whole)| part(expr, whole, index(position))).collect(),
            expr.span,
        )
    }

    fn assign(
        &mut self,
        expr: &Expr,
        op: Option<BinaryOp>,
        yields_old: bool,
        active: &[Thread],
    ) -> Result<Vec<Value>> {
        let values = self.evaluate(&expr.operands[1], active)?;
        let places = self.places(&expr.operands[0], active)?;
        let results = places.iter().zip(values).map(|(place, value)| {
            let Some(op) = op else {
                self.variables.write(place, &value);
                return Ok(value);
            };
            let old = self.variables.read(place)?;
            let new = by_component(op, &old, &value)?;
            self.variables.write(place, &new);
            Ok(if yields_old { old } else { new })
        });
        located(results.collect(), expr.span)
    }

    fn conditional(&mut self, operands: &[Expr], active: &[Thread]) -> Result<Vec<Value>> {
        let (passed, failed) = self.split(&operands[0], active)?;
        let values = [self.evaluate(&operands[1], &passed)?, self.evaluate(&operands[2], &failed)?].concat();
        // Through `max`, because a compiler may turn a selection into one.
        let selected = values
            .into_iter()
            .map(|value| value.into_iter().map(|word| arithmetic::max(word, word)).collect());
        Ok(in_thread_order(passed.into_iter().chain(failed).zip(selected).collect()))
    }

    /// Arguments are copied in before the body, and out after it.
    fn call(&mut self, callee: usize, call: &Expr, active: &[Thread]) -> Result<Vec<Value>> {
        let function = &self.program.functions[callee];
        let (mut incoming, mut outgoing) = (Vec::new(), Vec::new());
        for (&(direction, parameter), argument) in function.parameters.iter().zip(&call.operands) {
            if direction == Direction::In {
                incoming.push(Some(self.evaluate(argument, active)?));
                continue;
            }
            let places = self.places(argument, active)?;
            let values = (direction == Direction::InOut)
                .then(|| places.iter().map(|place| self.variables.read(place)).collect());
            incoming.push(located(values.transpose(), argument.span)?);
            outgoing.push((parameter, places));
        }
        for (&(_, parameter), values) in function.parameters.iter().zip(&incoming) {
            for (position, &thread) in active.iter().enumerate() {
                self.variables.set(parameter, thread, values.as_ref().map(|values| &values[position]));
            }
        }
        let outer = std::mem::take(&mut self.flow.returned);
        self.block(&function.body, active.to_vec())?;
        let returned = std::mem::replace(&mut self.flow.returned, outer);
        for (position, &thread) in active.iter().enumerate() {
            let mut written = Vec::new();
            for (parameter, places) in &outgoing {
                let value = self.variables.read(&self.variables.range(*parameter, thread).collect::<Place>());
                let value = located(value.or(Err("an `out` parameter is left unwritten")), call.span)?;
                self.variables.write(&places[position], &value);
                written.push((&places[position], value));
            }
            let survives = |(place, value): &(&Place, Value)| {
                self.variables
                    .read(place)
                    .is_ok_and(|now| now.iter().zip(value).all(|(a, b)| a.number() == b.number()))
            };
            if !written.iter().all(survives) {
                return located(Err("two arguments copy different values out to one place"), call.span);
            }
        }
        Ok(if function.result == Type::Void {
            vec![Value::new(); active.len()]
        } else {
            in_thread_order(returned)
        })
    }
}

fn in_thread_order(mut values: Vec<(Thread, Value)>) -> Vec<Value> {
    values.sort_by_key(|&(thread, _)| thread);
    values.into_iter().map(|(_, value)| value).collect()
}

fn by_component(op: BinaryOp, left: &Value, right: &Value) -> Defined<Value> {
    left.iter().zip(right).map(|(&a, &b)| arithmetic::binary(op, a, b)).collect()
}

/// The scalars of `whole` that a member, an index or a swizzle picks.
fn part<T: Copy, Picked: FromIterator<T>>(expr: &Expr, whole: &[T], index: Option<Word>) -> Defined<Picked> {
    let size = expr.ty.size();
    let start = match (&expr.kind, &expr.operands[0].ty) {
        (ExprKind::Swizzle(components), _) => {
            return Ok(components.iter().map(|&at| whole[usize::from(at)]).collect());
        }
        (&ExprKind::Member(member), Type::Struct(definition)) => {
            Some(definition.members[..member].iter().map(|(_, ty)| ty.size()).sum())
        }
        _ => index.and_then(|index| usize::try_from(index.integer()).ok()).map(|index| index * size),
    };
    let picked = start.and_then(|start| whole.get(start..start + size)).ok_or("an index out of range")?;
    Ok(picked.iter().copied().collect())
}
