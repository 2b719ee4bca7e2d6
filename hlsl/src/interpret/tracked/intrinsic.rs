//! Intrinsics that involve one thread only. One that HLSL defines by a formula gets that formula's error.

use smallvec::smallvec;

use super::bounded::Bounded;
use super::operator::{binary, convert, reinterpret, unary, with_open_bits};
use super::{Order, Unknown, function, integer};
use crate::interpret::undefined::Undefined;
use crate::interpret::value::{Value, Word};
use crate::ir::{Expr, Intrinsic, Math};
use crate::syntax::BinaryOp::{self, Add, Divide, Less, Multiply, Subtract};
use crate::syntax::UnaryOp;
use crate::{Scalar, Type};

fn constant(kind: Scalar, value: i8) -> Word {
    convert(Word::truncated(Scalar::Int, value.into(), 32), kind)
}

pub(super) fn select(condition: Word, accept: Word, reject: Word) -> Word {
    let (chosen, other) = if condition.is_true() { (accept, reject) } else { (reject, accept) };
    match condition.doubt() {
        None => chosen.computed(),
        Some(doubt) if condition.is_anything() => chosen.doubted(doubt),
        Some(_) => chosen.or(other),
    }
}

/// The lesser of two, or with `is_max` the greater.
pub(in crate::interpret) fn extreme(a: Word, b: Word, is_max: bool) -> Word {
    let pick = if is_max { f64::max } else { f64::min };
    let order = a.order().max(b.order());
    let doubt = a.doubt().or(b.doubt());
    match (a, b) {
        _ if !a.kind().is_float() => {
            let nominal = integer::nominal(if (a.integer() < b.integer()) == is_max { b } else { a });
            let pick = if is_max { i128::max } else { i128::min };
            match (doubt, integer::range(a).zip(integer::range(b))) {
                (None, _) => nominal,
                (Some(doubt), Some(([a, b], [c, d]))) => {
                    integer::within(nominal, [pick(a, c), pick(b, d)], doubt)
                }
                (Some(doubt), None) => nominal.doubted(doubt),
            }
        }
        (Word::Bounded(one), Word::Bounded(other)) => {
            let ([a, b], [c, d]) = (one.range(), other.range());
            Bounded::between(one.kind, pick(one.value, other.value), [pick(a, c), pick(b, d)])
                .with_order(order)
        }
        _ => Unknown::float(
            a.kind(),
            pick(a.number(), b.number()),
            doubt.unwrap_or(Undefined::Mistyped.into()),
        )
        .with_order(order),
    }
}

fn saturate(x: Word) -> Word {
    extreme(extreme(x, constant(x.kind(), 0), true), constant(x.kind(), 1), false)
}

pub(super) fn absolute(x: Word) -> Word {
    if x.kind().is_float() {
        return function::of(x, function::absolute, f64::abs).with_order(x.order());
    }
    select(binary(Less, x, constant(x.kind(), 0)), unary(UnaryOp::Negate, x), x)
}

/// A device may compute a sum of products in any way, even where `precise` fixes the order of the rest.
fn sum(terms: impl Iterator<Item = Word>) -> Word {
    let terms: Value = terms.collect();
    let kind = terms[0].kind();
    let total = |negative: bool| {
        let part = terms.iter().filter(|term| (kind.is_signed() && term.integer() < 0) == negative);
        part.fold(constant(kind, 0), |total, &term| binary(Add, total, term))
    };
    // Integers must not overflow in any order, so those of one sign are added first.
    binary(Add, total(false), total(true)).with_order(Order::Any)
}

fn dot<'a>(left: impl IntoIterator<Item = &'a Word>, right: impl IntoIterator<Item = &'a Word>) -> Word {
    sum(left.into_iter().zip(right).map(|(&a, &b)| binary(Multiply, a, b)))
}

/// Unlike the dot product of two vectors that only happen to be alike, this is never negative.
fn squared_length(vector: &[Word]) -> Word {
    sum(vector.iter().map(|&one| binary(Multiply, absolute(one), absolute(one))))
}

fn length(vector: &[Word]) -> Word {
    function::of(squared_length(vector), function::root, f64::sqrt)
}

fn column(matrix: &[Word], at: usize, columns: usize) -> impl Iterator<Item = &Word> {
    matrix.iter().skip(at).step_by(columns)
}

fn determinant(matrix: &[Word], side: usize) -> Word {
    sum((0..side).map(|at| {
        let minor: Value =
            (side..matrix.len()).filter(|cell| cell % side != at).map(|cell| matrix[cell]).collect();
        let product =
            if side == 1 { matrix[0] } else { binary(Multiply, matrix[at], determinant(&minor, side - 1)) };
        if at % 2 == 1 { unary(UnaryOp::Negate, product) } else { product }
    }))
}

/// For an intrinsic that only counts or moves the bits of integers, which a strict run knows all about.
fn on_integers(which: Intrinsic, call: &Expr, operands: &[&Value], kind: Scalar) -> Value {
    let nominal: Vec<Value> =
        operands.iter().map(|value| value.iter().map(|&word| integer::nominal(word)).collect()).collect();
    let doubt = operands.iter().flat_map(|value| value.iter()).find_map(|word| word.doubt());
    match crate::interpret::intrinsic::apply(which, call, &nominal.iter().collect::<Vec<_>>(), kind) {
        Ok(value) => value.into_iter().map(|word| doubt.map_or(word, |doubt| word.doubted(doubt))).collect(),
        Err(why) => smallvec![Word::unknown(kind, doubt.unwrap_or(why.into())); call.ty.size()],
    }
}

/// `kind` is that of the result.
pub(super) fn apply(which: Intrinsic, call: &Expr, operands: &[&Value], kind: Scalar) -> Value {
    use Intrinsic::*;
    let first = operands[0];
    let columns = |operand: usize| {
        if let Type::Matrix(matrix) = call.operands[operand].ty { usize::from(matrix.columns) } else { 1 }
    };
    let fold = |op: BinaryOp| first[1..].iter().fold(first[0], |total, &word| binary(op, total, word));
    match which {
        Any => smallvec![fold(BinaryOp::Or)],
        All => smallvec![fold(BinaryOp::And)],
        Dot => smallvec![dot(first, operands[1])],
        Dot2Add => {
            // The sum is a `float`'s. Nothing says how wide the products are.
            let products =
                first.iter().zip(operands[1]).map(|(&a, &b)| convert(binary(Multiply, a, b), kind));
            smallvec![sum(products.chain([operands[2][0]]))]
        }
        Determinant => smallvec![determinant(first, columns(0))],
        Cross => {
            let term = |one: usize, other: usize| binary(Multiply, first[one % 3], operands[1][other % 3]);
            (1..4)
                .map(|at| binary(Subtract, term(at, at + 1), term(at + 1, at)).with_order(Order::Any))
                .collect()
        }
        Transpose => (0..columns(0)).flat_map(|at| column(first, at, columns(0))).copied().collect(),
        Mul => {
            let cells = first.chunks(columns(0)).flat_map(|row| (0..columns(1)).map(move |at| (row, at)));
            cells.map(|(row, at)| dot(row, column(operands[1], at, columns(1)))).collect()
        }
        SplitDouble => {
            let halves = [0, 32].into_iter().flat_map(|shift| first.iter().map(move |&word| (word, shift)));
            halves.map(|(word, shift)| bits_of(word, shift, Scalar::Uint)).collect()
        }
        Math(which) => math(which, operands),
        CountBits | ReverseBits | FirstBitHigh | FirstBitLow | Pack | PackClampUnsigned | PackClampSigned
        | Unpack | Dot4Add | Msad4 => on_integers(which, call, operands, kind),
        _ => by_component(operands, |words| component(which, words, kind)),
    }
}

fn by_component(operands: &[&Value], function: impl Fn([Word; 3]) -> Word) -> Value {
    let operand = |index: usize, at: usize| operands.get(index).unwrap_or(&operands[0])[at];
    (0..operands[0].len()).map(|at| function([0, 1, 2].map(|index| operand(index, at)))).collect()
}

/// The bits of `word` from `shift` on, as a narrower type.
fn bits_of(word: Word, shift: u32, kind: Scalar) -> Word {
    let mask = u64::MAX >> (64 - kind.bits());
    let open = if word.is_anything() { Unknown::ANYTHING } else { word.open_bits() >> shift & mask };
    let doubt = word.doubt().unwrap_or(Undefined::DependsOnRounding.into());
    with_open_bits(kind, word.nominal_bits() >> shift & mask, open, doubt)
}

fn component(which: Intrinsic, [a, b, c]: [Word; 3], kind: Scalar) -> Word {
    use Intrinsic::*;
    let stepwise = |step: fn(f64) -> f64| function::of(a, |x| function::stepwise(x, step), step);
    let zero = || constant(a.kind(), 0);
    match which {
        Abs => absolute(a),
        Sign => {
            let unless_positive = select(binary(Less, a, zero()), constant(kind, -1), constant(kind, 0));
            select(binary(Less, zero(), a), constant(kind, 1), unless_positive)
        }
        Min => extreme(a, b, false),
        Max => extreme(a, b, true),
        Clamp => {
            let (clamped, is_reversed) = (extreme(extreme(a, b, true), c, false), binary(Less, c, b));
            if is_reversed.is_true() { clamped.doubted(Undefined::ReversedClamp) } else { clamped }
        }
        Mad => binary(Add, binary(Multiply, a, b), c).with_order(Order::Any),
        Lerp => match (a, b, c) {
            (Word::Bounded(a), Word::Bounded(b), Word::Bounded(t)) => function::lerp(a, b, t),
            _ => binary(Add, a, binary(Multiply, c, binary(Subtract, b, a))).with_order(Order::Any),
        },
        Floor => stepwise(f64::floor),
        Ceil => stepwise(f64::ceil),
        Trunc => stepwise(f64::trunc),
        Round => stepwise(f64::round_ties_even),
        Frac => function::of(a, function::fraction, |x| x - x.floor()),
        Saturate => saturate(a),
        Step => select(binary(Less, b, a), zero(), constant(kind, 1)),
        Select => select(a, b, c),
        Reinterpret => reinterpret(a, kind),
        AsDouble => {
            let [low, high] = [a, b].map(|half| convert(half, Scalar::Uint64));
            let shifted = binary(BinaryOp::ShiftLeft, high, Word::Integer(Scalar::Uint64, 32));
            reinterpret(binary(BinaryOp::Or, shifted, low), kind)
        }
        // Direct3D rounds it toward zero, and Vulkan in any way.
        ToHalfBits => {
            let narrow = |x: Bounded| match Bounded::between(x.kind, x.value, x.range()) {
                Word::Bounded(_) if x.has_fixed_bits() && x.value == 0.0 => {
                    Bounded::given(Scalar::Half, x.bits() >> 16)
                }
                whole => convert(whole, Scalar::Half),
            };
            let half = if let Word::Bounded(x) = a { narrow(x) } else { convert(a, Scalar::Half) };
            convert(bits_of(half, 0, Scalar::Uint16), kind)
        }
        FromHalfBits => match bits_of(a, 0, Scalar::Half) {
            Word::Unknown(tiny) if tiny.doubt.why == Undefined::Denormal && a.is_certain() => {
                let value = Word::Unknown(tiny).number();
                Bounded::between(kind, value, [value.min(0.0), value.max(0.0)])
            }
            half => convert(half, kind),
        },
        Rcp => binary(Divide, constant(kind, 1), a),
        Sqrt => function::of(a, function::root, f64::sqrt),
        Rsqrt => function::of(a, function::reciprocal_root, |x| x.sqrt().recip()),
        Exp2 => function::of(a, function::exp2, f64::exp2),
        Log2 => function::of(a, function::log2, f64::log2),
        Sin => function::of(a, |x| function::wave(x, f64::sin), f64::sin),
        Cos => function::of(a, |x| function::wave(x, f64::cos), f64::cos),
        // These mix components or take only integers, so `apply` computes them.
        CountBits | ReverseBits | FirstBitHigh | FirstBitLow | Any | All | Dot | Dot2Add | Dot4Add
        | Determinant | Pack | PackClampUnsigned | PackClampSigned | Unpack | Msad4 | Cross | Transpose
        | Mul | SplitDouble | Math(_) => Word::unknown(kind, Undefined::Mistyped),
    }
}

fn math(which: Math, operands: &[&Value]) -> Value {
    let (first, kind) = (operands[0], operands[0][0].kind());
    let each = |function: &dyn Fn([Word; 3]) -> Word| -> Value {
        by_component(operands, |words| function(words).with_order(Order::Any))
    };
    let [zero, one, two, three] = [0, 1, 2, 3].map(|number| constant(kind, number));
    let arc =
        |inverse: fn(f64) -> f64| each(&|[x, ..]| function::of(x, |x| function::arc(x, inverse), inverse));
    let hyperbolic =
        |x: Word, curve: fn(f64) -> f64| function::of(x, |x| function::hyperbolic(x, curve), curve);
    let of_two = |function: fn(Bounded, Bounded) -> Word, nominal: fn(f64, f64) -> f64| {
        each(&|[a, b, _]| match (a, b, a.doubt().or(b.doubt())) {
            (Word::Bounded(a), Word::Bounded(b), _) => function(a, b),
            (.., doubt) => Unknown::float(
                kind,
                nominal(a.number(), b.number()),
                doubt.unwrap_or(Undefined::Mistyped.into()),
            ),
        })
    };
    let test = |holds: fn(f64) -> bool| {
        by_component(operands, |[x, ..]| {
            let nominal = Word::bool(holds(x.number()));
            x.doubt().map_or(nominal, |doubt| nominal.doubted(doubt).with_order(x.order()))
        })
    };
    match which {
        Math::Acos => arc(f64::acos),
        Math::Asin => arc(f64::asin),
        Math::Atan => arc(f64::atan),
        Math::Atan2 => of_two(function::angle, f64::atan2),
        Math::Cosh => each(&|[x, ..]| hyperbolic(absolute(x), f64::cosh)),
        Math::Sinh => each(&|[x, ..]| hyperbolic(x, f64::sinh)),
        Math::Tanh => each(&|[x, ..]| hyperbolic(x, f64::tanh)),
        Math::Tan => each(&|[x, ..]| function::of(x, function::tangent, f64::tan)),
        Math::Exp => each(&|[x, ..]| function::exp(x)),
        Math::Log => each(&|[x, ..]| function::log(x)),
        Math::Log10 => each(&|[x, ..]| function::log10(x)),
        Math::Pow => each(&|[x, y, _]| function::power(x, y)),
        Math::Fmod => of_two(function::remainder, |a, b| a % b),
        Math::Ldexp => each(&|[x, y, _]| binary(Multiply, x, function::of(y, function::exp2, f64::exp2))),
        Math::Degrees => each(&|[x, ..]| function::scaled(x, 1f64.to_degrees())),
        Math::Radians => each(&|[x, ..]| function::scaled(x, 1f64.to_radians())),
        Math::Smoothstep => each(&|[from, to, x]| {
            let share = saturate(binary(Divide, binary(Subtract, x, from), binary(Subtract, to, from)));
            binary(
                Multiply,
                binary(Multiply, share, share),
                binary(Subtract, three, binary(Multiply, two, share)),
            )
        }),
        Math::NotNegative => each(&|[x, ..]| match integer::range(x) {
            Some([low, _]) if low >= 0 => x,
            _ => x.doubted(x.doubt().unwrap_or(Undefined::MixedSigns.into())),
        }),
        Math::IsNan => test(f64::is_nan),
        Math::IsInf => test(f64::is_infinite),
        Math::IsFinite => test(f64::is_finite),
        Math::Length => smallvec![length(first)],
        Math::Distance => smallvec![length(&each(&|[a, b, _]| binary(Subtract, a, b)))],
        Math::Normalize => {
            let length = length(first);
            each(&|[x, ..]| binary(Divide, x, length))
        }
        Math::Reflect => {
            let twice = binary(Multiply, two, dot(first, operands[1]));
            each(&|[incident, normal, _]| binary(Subtract, incident, binary(Multiply, twice, normal)))
        }
        Math::Refract => {
            let (cosine, ratio) = (dot(first, operands[1]), operands[2][0]);
            let sine_squared = binary(Subtract, one, squared_length(&[cosine]));
            let square = binary(Subtract, one, binary(Multiply, squared_length(&[ratio]), sine_squared));
            let root = function::of(extreme(square, zero, true), function::root, f64::sqrt);
            let along = binary(Add, binary(Multiply, ratio, cosine), root);
            each(&|[incident, normal, _]| {
                let bent =
                    binary(Subtract, binary(Multiply, ratio, incident), binary(Multiply, along, normal));
                select(binary(Less, square, zero), zero, bent)
            })
        }
        Math::FaceForward => {
            let faces = binary(Less, dot(operands[1], operands[2]), zero);
            each(&|[normal, ..]| select(faces, normal, unary(UnaryOp::Negate, normal)))
        }
    }
}
