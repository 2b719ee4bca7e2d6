//! The expressions that one thread evaluates alone, once their operands are known.

use model::{Content, Shape};
use smallvec::smallvec;

use super::bounded::Bounded;
use super::sample::{self, Access, Known};
use super::{Order, integer, intrinsic, operator};
use crate::Scalar;
use crate::interpret::place::part;
use crate::interpret::undefined::Undefined;
use crate::interpret::value::{Value, Word};
use crate::interpret::{Machine, ray};
use crate::ir::{Detail, Expr, ExprKind};
use crate::syntax::BinaryOp;

fn is_unsuffixed(expr: &Expr) -> bool {
    expr.literal || (expr.kind == ExprKind::Construct { implicit: true } && expr.operands[0].literal)
}

/// Compilers give an unsuffixed number 32 or 64 bits, with a sign or without. Some shifts come out the same in all.
fn shifts_alike(op: BinaryOp, number: Word, count: Word) -> bool {
    let fits_any_type = |number: i128| (0..=i32::MAX.into()).contains(&number);
    (0..32).contains(&count.integer())
        && fits_any_type(number.integer())
        && (op == BinaryOp::ShiftRight || fits_any_type(number.integer() << count.integer()))
}

fn binary(op: BinaryOp, expr: &Expr, left: Word, right: Word) -> Word {
    let result = operator::binary(op, left, right);
    if op.is_shift() && is_unsuffixed(&expr.operands[0]) && !shifts_alike(op, left, right) {
        result.doubted(Undefined::UnsuffixedShift)
    } else if expr.literal {
        // DXC computes unsuffixed numbers as `double`s.
        result.with_order(Order::Any)
    } else {
        result
    }
}

impl<'a> Machine<'a> {
    pub(in crate::interpret) fn tracked_step(
        &self,
        expr: &Expr,
        kinds: &[Scalar],
        operands: &[&Value],
    ) -> Value {
        self.try_step(expr, kinds, operands)
            .unwrap_or_else(|doubt| kinds.iter().map(|&kind| Word::unknown(kind, doubt)).collect())
    }

    fn known_content(&self, resource: &Value) -> Known<&'a Content> {
        resource[0].doubt().map_or(Ok(()), Err)?;
        Ok(self.memory.content(resource).ok_or(Undefined::UnboundResource)?)
    }

    fn try_step(&self, expr: &Expr, kinds: &[Scalar], operands: &[&Value]) -> Known<Value> {
        Ok(match expr.kind {
            ExprKind::Constant(value) if kinds[0].is_float() => {
                smallvec![Bounded::number(kinds[0], value as f64)]
            }
            ExprKind::Constant(value) => smallvec![Word::whole(kinds[0], value)?],
            ExprKind::Real(value) if kinds[0] == Scalar::Float => {
                smallvec![Bounded::literal(value)]
            }
            ExprKind::Real(value) => smallvec![Bounded::number(kinds[0], value)],
            ExprKind::Member(_) | ExprKind::Index | ExprKind::Swizzle(_) => {
                let index = operands.get(1).map(|index| index[0]);
                index.and_then(Word::doubt).map_or(Ok(()), Err)?;
                part(expr, operands[0], index)?
            }
            ExprKind::Below(length) => match integer::range(operands[0][0]) {
                Some([low, high]) if low >= 0 && high < length.into() => {
                    smallvec![operator::convert(operands[0][0], kinds[0])]
                }
                _ => return Err(operands[0][0].doubt().unwrap_or(Undefined::IndexOutOfRange.into())),
            },
            ExprKind::Construct { .. } => {
                let scalars = operands.iter().flat_map(|operand| operand.iter()).cycle();
                scalars.zip(kinds).map(|(&word, &kind)| operator::convert(word, kind)).collect()
            }
            ExprKind::Unary(op) => operands[0].iter().map(|&word| operator::unary(op, word)).collect(),
            ExprKind::Binary(op) => {
                operands[0].iter().zip(operands[1]).map(|(&a, &b)| binary(op, expr, a, b)).collect()
            }
            ExprKind::Intrinsic(which) => intrinsic::apply(which, expr, operands, kinds[0]),
            ExprKind::Input(semantic) => self.system_value(semantic, &expr.ty)?,
            ExprKind::Unknown => return Err(Undefined::UnmodelledValue.into()),
            ExprKind::Barrier(_) => Value::new(),
            ExprKind::Sequence => operands.last().map(|&last| last.clone()).unwrap_or_default(),
            ExprKind::Counter => {
                operands[0][0].doubt().map_or(Ok(()), Err)?;
                let counter = self.program.resources[operands[0][0].integer() as usize].counter;
                smallvec![Word::uint(counter.ok_or(Undefined::UnboundResource)? as u32)]
            }
            ExprKind::Trace => self.trace_ray(operands)?.into_iter().take(kinds.len()).collect(),
            ExprKind::TexelAddress | ExprKind::Dimensions | ExprKind::TextureLoad => {
                self.without_sampler(expr, kinds, operands)?
            }
            ExprKind::Sample(_) | ExprKind::SampleCompare(_) | ExprKind::Gather { .. } => {
                self.with_sampler(expr, kinds, operands, None)?
            }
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
            | ExprKind::IsHelperLane => return Err(Undefined::Mistyped.into()),
        })
    }

    /// The margins of a strict trace are far wider than a ray's rounding, unless that has grown large.
    fn trace_ray(&self, operands: &[&Value]) -> Known<Value> {
        let Content::Scene(scene) = self.known_content(operands[0])? else {
            return Err(Undefined::UnboundResource.into());
        };
        for &word in operands[1..].iter().flat_map(|operand| operand.iter()) {
            word.doubt().map_or(Ok(()), Err)?;
            if matches!(word, Word::Bounded(float) if float.range()[1] - float.range()[0] > ray::FINEST_STEP)
            {
                return Err(Undefined::GrazingRay.into());
            }
        }
        Ok(ray::trace(scene, &operands[1..])?.into_iter().map(Word::tracked).collect())
    }

    fn without_sampler(&self, expr: &Expr, kinds: &[Scalar], operands: &[&Value]) -> Known<Value> {
        let texture = match self.known_content(operands[0])? {
            Content::Texture(texture) | Content::RwTexture(texture) => texture,
            // A buffer in a view of the heap serves every type of element.
            Content::Buffer(buffer) | Content::RwBuffer(buffer)
                if kinds.len() == 2 && buffer.stride.is_none() =>
            {
                return Err(Undefined::UnmodelledValue.into());
            }
            Content::Buffer(buffer) | Content::RwBuffer(buffer) => {
                let stride = buffer.stride.unwrap_or(1).max(1);
                return Ok([4 * buffer.words.len() as u32 / stride, stride][..kinds.len()]
                    .iter()
                    .copied()
                    .map(Word::uint)
                    .collect());
            }
            _ => return Err(Undefined::UnboundResource.into()),
        };
        match expr.kind {
            ExprKind::TextureLoad => sample::load(texture, operands[1], operands[2], kinds),
            ExprKind::TexelAddress => match texture.first_word(sample::integers(operands[1])?, 0) {
                Some(first) => Ok(smallvec![Word::uint(4 * first as u32)]),
                None if texture.shape == Shape::Row => Err(Undefined::OutsideBuffer.into()),
                None => Err(Undefined::PositionOutsideTexture.into()),
            },
            _ => {
                let [level, ..] = sample::integers(operands.get(1).map_or(&[][..], |level| level))?;
                let level = u32::try_from(level).ok().filter(|&level| level < texture.levels);
                let numbers = texture.dimensions(level.ok_or(Undefined::LoadOutsideTexture)?);
                Ok(numbers.into_iter().take(kinds.len()).map(Word::uint).collect())
            }
        }
    }

    /// `gradients` are those of the coordinate in the quad, for a sample that has none of its own.
    pub(super) fn with_sampler(
        &self,
        expr: &Expr,
        kinds: &[Scalar],
        operands: &[&Value],
        gradients: Option<[&[Word]; 2]>,
    ) -> Known<Value> {
        let (Content::Texture(texture), &Content::Sampler(sampler)) =
            (self.known_content(operands[0])?, self.known_content(operands[1])?)
        else {
            return Err(Undefined::UnboundResource.into());
        };
        let compares =
            matches!(expr.kind, ExprKind::SampleCompare(_) | ExprKind::Gather { compare: true, .. });
        let sampler = model::Sampler { comparison: sampler.comparison.filter(|_| compares), ..sampler };
        let access =
            Access { texture, sampler, coordinate: operands[2], reference: compares.then(|| operands[3][0]) };
        let rest = &operands[3 + usize::from(compares)..];
        let levels = match expr.kind {
            ExprKind::Gather { channel, .. } => return access.gather(channel.into(), rest, kinds[0]),
            ExprKind::Sample(Detail::Level) | ExprKind::SampleCompare(Detail::Level) => {
                sample::levels_at(texture, rest[0][0])
            }
            ExprKind::Sample(Detail::Gradients) => sample::levels_for(texture, [rest[0], rest[1]], None),
            _ => {
                let bias = (expr.kind == ExprKind::Sample(Detail::Biased)).then(|| rest[0][0]);
                sample::levels_for(texture, gradients.ok_or(Undefined::Mistyped)?, bias)
            }
        };
        access.sample(levels?, rest[rest.len() - 1], kinds)
    }
}
