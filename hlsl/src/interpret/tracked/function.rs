//! Functions of single floats, each with the wider of Direct3D's and Vulkan's tolerance.

use std::f64::consts::{LN_2, LOG2_E, LOG10_2, PI};

use super::bounded::{Bounded, epsilon, extremes};
use super::{Unknown, operator};
use crate::Scalar;
use crate::interpret::inexact::{QUOTIENT_ULPS, SINE_ERROR};
use crate::interpret::undefined::Undefined;
use crate::interpret::value::Word;
use crate::syntax::BinaryOp;

/// Direct3D bounds the error of `sin` and `cos` this far from zero.
const SINE_REACH: f64 = 100.0 * PI;
/// Vulkan's absolute error for `sin` and `cos` of a 16-bit float.
const HALF_SINE_ERROR: f64 = 1.0 / 128.0;
/// Compilers and drivers expand the inverse functions to short polynomials. Vulkan allows those 4,096 units in the last place.
const ARC_ERROR: f64 = 1.0 / 1024.0;
/// Beyond this, the formulas for the hyperbolic functions overflow on the way.
const HYPERBOLIC_REACH: f64 = 40.0;

/// A compiler may compute a function of a `double` as that of a `float`.
fn unit(kind: Scalar) -> f64 {
    epsilon(kind).max(f32::EPSILON.into())
}

fn undefined(x: Bounded, nominal: f64) -> Word {
    Unknown::float(x.kind, nominal, Undefined::NoPromisedAccuracy)
}

/// For a function that only rises or only falls where `x` lies. `error` gets an argument and its result.
fn monotonic(x: Bounded, function: fn(f64) -> f64, error: impl Fn(f64, f64) -> f64) -> Word {
    let ends = x.range().map(|end| (function(end), error(end, function(end))));
    if ends.iter().any(|(result, _)| result.is_nan()) {
        return undefined(x, function(x.value));
    }
    let range = extremes(ends.into_iter().flat_map(|(result, error)| [result - error, result + error]));
    Bounded::between(x.kind, function(x.value), range)
}

/// For an exact function that never falls, such as `floor`.
pub(super) fn stepwise(x: Bounded, function: fn(f64) -> f64) -> Word {
    monotonic(x, function, |_, _| 0.0)
}

pub(super) fn absolute(x: Bounded) -> Word {
    let [low, high] = x.range();
    let least = if low <= 0.0 && high >= 0.0 { 0.0 } else { low.abs().min(high.abs()) };
    Bounded::between(x.kind, x.value.abs(), [least, x.greatest()])
}

pub(super) fn fraction(x: Bounded) -> Word {
    let [low, high] = x.range();
    if low.floor() == high.floor() {
        // A compiler may expand it to a subtraction, and regroup that.
        return x.add(Bounded::point(x.kind, -low.floor()));
    }
    Bounded::between(x.kind, x.value - x.value.floor(), [0.0, 1.0])
}

/// Compilers get a remainder from the quotient, which is inexact. It has the dividend's sign.
pub(super) fn remainder(dividend: Bounded, divisor: Bounded) -> Word {
    let nominal = dividend.value % divisor.value;
    let Word::Bounded(quotient) = dividend.divide(divisor) else {
        return Unknown::float(dividend.kind, nominal, Undefined::DivisionByZero);
    };
    let [times, most] = quotient.range().map(f64::trunc);
    if times != most {
        return Unknown::float(dividend.kind, nominal, Undefined::RemainderAtStep);
    }
    let ([a, b], [c, d]) = (dividend.range(), divisor.range());
    let [low, high] = extremes([a - times * c, a - times * d, b - times * c, b - times * d]);
    let error = if quotient.is_point() {
        0.0
    } else {
        (QUOTIENT_ULPS + 2.0) * epsilon(dividend.kind) * dividend.size()
    };
    Bounded::between(dividend.kind, nominal, [low - error, high + error])
}

pub(super) fn root(x: Bounded) -> Word {
    monotonic(x, f64::sqrt, |_, result| 5.0 * unit(x.kind) * result)
}

pub(super) fn reciprocal_root(x: Bounded) -> Word {
    monotonic(x, |x| x.sqrt().recip(), |_, result| 4.0 * unit(x.kind) * result)
}

pub(super) fn exp2(x: Bounded) -> Word {
    // A result that is far too small for its type is still only flushed to zero.
    let share = |x: f64| ((4.0 + 2.0 * x.abs()) * unit(Scalar::Float)).min(0.5);
    let own = if x.kind.bits() == 16 { unit(x.kind) / unit(Scalar::Float) } else { 1.0 };
    monotonic(x, f64::exp2, |x, result| (own * share(x)).min(1.0) * result)
}

pub(super) fn log2(x: Bounded) -> Word {
    // Vulkan's absolute error near 1 is 2^-21 for a `float`, and 2^-7 for 16 bits.
    let units = if x.kind.bits() == 16 { 8.0 } else { 4.0 };
    monotonic(x, f64::log2, |_, result| units * unit(x.kind) * result.abs().max(1.0))
}

/// `x` times a constant, as the compilers expand several functions.
pub(super) fn scaled(x: Word, factor: f64) -> Word {
    operator::binary(BinaryOp::Multiply, x, Bounded::number(x.kind(), factor))
}

/// Applies `function` if the operand is bounded. Otherwise the result is unknown, with the `nominal` function's value.
pub(super) fn of(operand: Word, function: impl FnOnce(Bounded) -> Word, nominal: fn(f64) -> f64) -> Word {
    match operand {
        Word::Bounded(x) => function(x),
        other => Unknown::float(
            other.kind(),
            nominal(other.number()),
            other.doubt().unwrap_or(Undefined::Mistyped.into()),
        ),
    }
}

pub(super) fn exp(x: Word) -> Word {
    of(scaled(x, LOG2_E), exp2, f64::exp2)
}

pub(super) fn log(x: Word) -> Word {
    scaled(of(x, log2, f64::log2), LN_2)
}

pub(super) fn log10(x: Word) -> Word {
    scaled(of(x, log2, f64::log2), LOG10_2)
}

/// HLSL defines it as `exp2(y * log2(x))`, so a negative base gives a NaN unless the compiler multiplies instead.
pub(super) fn power(base: Word, exponent: Word) -> Word {
    if let (Word::Bounded(x), Word::Bounded(y)) = (base, exponent)
        && let [0.0, high] = x.range()
        && y.range()[0] > 0.0
    {
        let greatest =
            if high == 0.0 { base } else { power(Word::Bounded(Bounded::point(x.kind, high)), exponent) };
        return match greatest {
            Word::Bounded(greatest) => {
                Bounded::between(x.kind, x.value.powf(y.value), [0.0, greatest.range()[1]])
            }
            other => other,
        };
    }
    of(operator::binary(BinaryOp::Multiply, exponent, of(base, log2, f64::log2)), exp2, f64::exp2)
}

/// For `sin` and `cos`, whose slope is at most 1.
pub(super) fn wave(x: Bounded, function: fn(f64) -> f64) -> Word {
    let (value, [low, high]) = (function(x.value), x.range());
    if x.greatest() > SINE_REACH {
        return undefined(x, value);
    }
    let own = if x.kind.bits() == 16 { HALF_SINE_ERROR } else { SINE_ERROR };
    let error = own + (x.value - low).max(high - x.value) + 4.0 * unit(x.kind) * x.greatest();
    Bounded::between(x.kind, value, [(value - error).max(-1.0 - own), (value + error).min(1.0 + own)])
}

pub(super) fn tangent(x: Bounded) -> Word {
    operator::binary(BinaryOp::Divide, wave(x, f64::sin), wave(x, f64::cos))
}

/// For `asin`, `acos` and `atan`.
pub(super) fn arc(x: Bounded, function: fn(f64) -> f64) -> Word {
    monotonic(x, function, |_, result| ARC_ERROR + 8.0 * unit(x.kind) * result.abs().max(1.0))
}

pub(super) fn angle(y: Bounded, x: Bounded) -> Word {
    let (value, [a, b], [c, d]) = (y.value.atan2(x.value), y.range(), x.range());
    // The angle jumps along the negative axis, where the sign of a zero decides it.
    if a <= 0.0 && b >= 0.0 && c <= 0.0 {
        return Unknown::float(y.kind, value, Undefined::Atan2AtStep);
    }
    let [low, high] = extremes([a.atan2(c), a.atan2(d), b.atan2(c), b.atan2(d)]);
    let error = 2.0 * ARC_ERROR + 8.0 * unit(y.kind) * PI;
    Bounded::between(y.kind, value, [low - error, high + error])
}

/// For `sinh`, `tanh`, and `cosh` of an absolute value. Compilers expand them to sums of `exp`.
pub(super) fn hyperbolic(x: Bounded, function: fn(f64) -> f64) -> Word {
    if x.greatest() > if x.kind.bits() == 16 { 5.0 } else { HYPERBOLIC_REACH } {
        return undefined(x, function(x.value));
    }
    let unit = unit(x.kind);
    monotonic(x, function, |x, result| (16.0 + 8.0 * x.abs()) * unit * result.abs().max(1.0))
}

/// Compilers expand it to `a + t * (b - a)` or to `a * (1 - t) + b * t`.
pub(super) fn lerp(a: Bounded, b: Bounded, t: Bounded) -> Word {
    let mix = |a: f64, b: f64, t: f64| a + t * (b - a);
    if a.is_point() && b.is_point() && t.is_point() {
        let [a, b, t, one] = [a, b, t, Bounded::point(a.kind, 1.0)].map(Word::Bounded);
        let (add, subtract, multiply) = (BinaryOp::Add, BinaryOp::Subtract, BinaryOp::Multiply);
        let apply = operator::binary;
        let first = apply(add, a, apply(multiply, t, apply(subtract, b, a)));
        let second = apply(add, apply(multiply, a, apply(subtract, one, t)), apply(multiply, b, t));
        if first.is_certain() && second.is_certain() {
            return first;
        }
    }
    let corner = |at: usize| mix(a.range()[at & 1], b.range()[at >> 1 & 1], t.range()[at >> 2]);
    let size = a.size() + t.size() * (a.size() + b.size());
    let range = extremes((0..8).map(corner));
    a.of_terms(mix(a.value, b.value, t.value), range, 3.0 * epsilon(a.kind) * size, size, 3)
}
