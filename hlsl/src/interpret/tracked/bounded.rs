//! Floats with an error bound, and their arithmetic.
//!
//! A compiler may regroup a sum, distribute a factor over one, and fuse operations. So an operation's error is not a share
//! of its result, but of the absolute values of all terms that could take part in it. Vulkan does not fix the direction of
//! rounding, so each step may be off by a whole unit in the last place.

use model::FloatWidth;

use super::{Order, Unknown};
use crate::Scalar;
use crate::interpret::inexact::QUOTIENT_ULPS;
use crate::interpret::undefined::Undefined;
use crate::interpret::value::Word;

/// A compiler regroups only what it sees at once, so a longer sum gets no wider a bound for each further term.
const MOST_TERMS: u8 = 32;

#[derive(Clone, Copy, Debug)]
pub(in crate::interpret) struct Bounded {
    pub kind: Scalar,
    /// The integer type that holds this float's bits, after `asuint` or the like.
    pub held_as: Option<Scalar>,
    /// The nominal value, which is finite.
    pub value: f64,
    /// How far the right values reach from the nominal one.
    below: f32,
    above: f32,
    /// The sum of the absolute values of its terms.
    size: f32,
    terms: u8,
    /// Of a point: each term is a multiple of this power of two.
    exponent: i16,
    pub order: Order,
}

pub(in crate::interpret) fn width_of(kind: Scalar) -> FloatWidth {
    match kind.bits() {
        16 => FloatWidth::Half,
        32 => FloatWidth::Single,
        _ => FloatWidth::Double,
    }
}

/// The bits of precision, the exponent of the least normal number, and the greatest number.
fn limits(kind: Scalar) -> (i32, i32, f64) {
    match width_of(kind) {
        FloatWidth::Half => (11, -14, half::f16::MAX.into()),
        FloatWidth::Single => (24, -126, f32::MAX.into()),
        // One bit is kept in hand, since the bounds are computed in the same precision.
        FloatWidth::Double => (52, -1022, f64::MAX),
    }
}

/// A unit in the last place is at most this share of a number.
pub(super) fn epsilon(kind: Scalar) -> f64 {
    2f64.powi(1 - limits(kind).0)
}

pub(super) fn least_normal(kind: Scalar) -> f64 {
    2f64.powi(limits(kind).1)
}

pub(super) fn rounded(kind: Scalar, value: f64) -> f64 {
    width_of(kind).value(width_of(kind).encode(value))
}

fn rounded_up(distance: f64) -> f32 {
    let narrow = distance as f32;
    if f64::from(narrow) < distance { narrow.next_up() } else { narrow }
}

fn lowest_bit(value: f64) -> i16 {
    let bits = value.to_bits();
    if value == 0.0 {
        0
    } else {
        (bits >> 52 & 0x7ff) as i16 - 1075 + (bits | 1 << 52).trailing_zeros() as i16
    }
}

pub(super) fn extremes(numbers: impl IntoIterator<Item = f64>) -> [f64; 2] {
    numbers
        .into_iter()
        .fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], one| [low.min(one), high.max(one)])
}

impl Bounded {
    /// A float that no operation has touched, and that `kind` holds exactly.
    pub fn given(kind: Scalar, bits: u64) -> Word {
        let value = width_of(kind).value(bits);
        let doubted = |why, order| Word::Unknown(Unknown { bits, order, ..Unknown::new(kind, why) });
        if !value.is_finite() {
            return doubted(Undefined::NotFinite, Order::OfSource);
        } else if value != 0.0 && value.abs() < least_normal(kind) {
            return doubted(Undefined::Denormal, Order::Any);
        }
        Word::Bounded(Self { order: Order::Untouched, ..Self::point(kind, value) })
    }

    /// A number that `kind` holds exactly.
    pub fn point(kind: Scalar, value: f64) -> Self {
        let (size, exponent) = (rounded_up(value.abs()), lowest_bit(value));
        Self {
            kind,
            held_as: None,
            value,
            below: 0.0,
            above: 0.0,
            size,
            terms: 1,
            exponent,
            order: Order::OfSource,
        }
    }

    /// Any number, as a `kind`.
    pub fn number(kind: Scalar, value: f64) -> Word {
        let error = if rounded(kind, value) == value { 0.0 } else { epsilon(kind) * value.abs() };
        Self::between(kind, value, [value - error, value + error])
    }

    /// A `float` literal. FXC folds it with all the digits that are written, so no operation on one that rounds is exact.
    pub fn literal(written: f64) -> Word {
        match Self::number(Scalar::Float, rounded(Scalar::Float, written)) {
            Word::Bounded(number) => {
                Word::Bounded(Self { exponent: number.exponent.min(lowest_bit(written)), ..number })
            }
            other => other,
        }
    }

    /// The result of an operation that no compiler regroups across.
    pub fn between(kind: Scalar, nominal: f64, [low, high]: [f64; 2]) -> Word {
        let (value, least) = (rounded(kind, nominal), least_normal(kind));
        if ![value, low, high].iter().all(|number| number.abs() <= limits(kind).2) {
            return Unknown::float(kind, value, Undefined::NotFinite);
        }
        // A device may flush a denormal to zero, and need not round it as finely as a normal number.
        let is_denormal = |number: f64| number != 0.0 && number.abs() < least;
        let (low, high) = (low.min(value), high.max(value));
        let low = if !is_denormal(low) {
            low
        } else if low > 0.0 {
            0.0
        } else {
            -least
        };
        let high = if !is_denormal(high) {
            high
        } else if high < 0.0 {
            0.0
        } else {
            least
        };
        Word::Bounded(Self {
            below: rounded_up(value - low),
            above: rounded_up(high - value),
            size: rounded_up(low.abs().max(high.abs())),
            order: if low == high { Order::OfSource } else { Order::Any },
            ..Self::point(kind, value)
        })
    }

    /// Rounding the distances must not carry a bound across zero.
    pub fn range(self) -> [f64; 2] {
        let (low, high) = (self.value - f64::from(self.below), self.value + f64::from(self.above));
        let is_rounding = |bound: f64| bound.abs() <= f64::from(f32::EPSILON) * self.value.abs();
        [
            if low < 0.0 && is_rounding(low) { 0.0 } else { low },
            if high > 0.0 && is_rounding(high) { 0.0 } else { high },
        ]
    }

    pub fn is_point(self) -> bool {
        self.below == 0.0 && self.above == 0.0
    }

    pub fn is_exactly(self, number: f64) -> bool {
        self.is_point() && self.value == number
    }

    /// Whether its bits are fixed. A zero that was computed may have either sign.
    pub fn has_fixed_bits(self) -> bool {
        self.is_point() && (self.value != 0.0 || self.order == Order::Untouched)
    }

    pub fn bits(self) -> u64 {
        width_of(self.kind).encode(if self.order == Order::Untouched { self.value } else { self.value + 0.0 })
    }

    /// The greatest absolute value that it may have.
    pub fn greatest(self) -> f64 {
        let [low, high] = self.range();
        low.abs().max(high.abs())
    }

    pub fn size(self) -> f64 {
        self.size.into()
    }

    /// The same float, with its bits in a type of the same size.
    pub fn held_in(self, kind: Scalar) -> Self {
        Self { held_as: (!kind.is_float()).then_some(kind), ..self }
    }

    pub fn computed(self) -> Self {
        Self { order: self.order.max(Order::OfSource), ..self }
    }

    pub fn negate(self) -> Self {
        Self { value: -self.value, below: self.above, above: self.below, ..self.computed() }
    }

    /// A sum of terms whose absolute values add up to `size`. `range` has the errors of the operands, and `error` is the
    /// operation's own.
    pub fn of_terms(self, nominal: f64, range: [f64; 2], error: f64, size: f64, terms: u8) -> Word {
        if size > limits(self.kind).2 {
            return Unknown::float(self.kind, nominal, Undefined::NotFinite);
        }
        // Rounding never changes the sign of a product, or of a sum whose terms all have that sign.
        let low = if range[0] >= 0.0 && size <= 2.0 * range[1] {
            (range[0] - error).max(0.0)
        } else {
            range[0] - error
        };
        let high = if range[1] <= 0.0 && size <= -2.0 * range[0] {
            (range[1] + error).min(0.0)
        } else {
            range[1] + error
        };
        match Self::between(self.kind, nominal, [low, high]) {
            Word::Bounded(result) => {
                let size = result.size.max(rounded_up(size));
                Word::Bounded(Self { size, terms: terms.min(MOST_TERMS), ..result })
            }
            other => other,
        }
    }

    /// The point, if every way to group its terms is exact.
    fn exactly(self, value: f64, size: f64, exponent: i32, terms: u8) -> Option<Word> {
        let (precision, least_exponent, greatest) = limits(self.kind);
        let fits = exponent >= least_exponent && size <= 2f64.powi(exponent + precision).min(greatest);
        let (size, terms) = (rounded_up(size), terms.min(MOST_TERMS));
        fits.then(|| {
            Word::Bounded(Self { size, terms, exponent: exponent as i16, ..Self::point(self.kind, value) })
        })
    }

    pub fn add(self, other: Self) -> Word {
        for (zero, rest) in [(self, other), (other, self)] {
            if zero.size == 0.0 {
                return Word::Bounded(rest.computed());
            }
        }
        let (value, size, terms) =
            (self.value + other.value, self.size() + other.size(), self.terms + other.terms);
        if self.is_point()
            && other.is_point()
            && let Some(exact) = self.exactly(value, size, self.exponent.min(other.exponent).into(), terms)
        {
            return exact;
        }
        // Each term may now take part in each addition of the other operand. A point has no error for its own ones yet.
        let share = |own: Self, rest: Self| {
            f64::from(rest.terms + if own.is_point() { own.terms - 1 } else { 0 }) * own.size()
        };
        let error = epsilon(self.kind) * (share(self, other) + share(other, self));
        let ([a, b], [c, d]) = (self.range(), other.range());
        self.of_terms(value, [a + c, b + d], error, size, terms)
    }

    fn is_power_of_two(self) -> bool {
        self.is_point() && self.size() == 2f64.powi(self.exponent.into()) && self.size() == self.value.abs()
    }

    pub fn multiply(self, other: Self) -> Word {
        let (value, terms) = (self.value * other.value, self.terms.max(other.terms));
        if self.is_exactly(0.0) || other.is_exactly(0.0) {
            return Word::Bounded(Self::point(self.kind, 0.0));
        }
        let exponent = i32::from(self.exponent) + i32::from(other.exponent);
        if self.is_point()
            && other.is_point()
            && let Some(exact) = self.exactly(value, self.size() * other.size(), exponent, terms)
        {
            return exact;
        }
        // A compiler may distribute one factor over the other. To multiply out both would only make more work.
        let size = (self.size() * other.greatest()).max(self.greatest() * other.size());
        let is_scaling = self.is_power_of_two() || other.is_power_of_two();
        let steps = if is_scaling {
            0.0
        } else if terms > 1 {
            2.0
        } else {
            1.0
        };
        let ([a, b], [c, d]) = (self.range(), other.range());
        self.of_terms(
            value,
            extremes([a * c, a * d, b * c, b * d]),
            steps * epsilon(self.kind) * size,
            size,
            terms,
        )
    }

    pub fn divide(self, divisor: Self) -> Word {
        let (value, [c, d]) = (self.value / divisor.value, divisor.range());
        if c <= 0.0 && d >= 0.0 {
            return Unknown::float(self.kind, value, Undefined::DivisionByZero);
        } else if divisor.greatest() * least_normal(self.kind) > 1.0 {
            return Unknown::float(self.kind, value, Undefined::NoPromisedAccuracy);
        } else if divisor.is_power_of_two() || self.is_exactly(0.0) {
            return self.multiply(Self::point(self.kind, divisor.value.recip()));
        }
        let (size, [a, b]) = (self.size() / c.abs().min(d.abs()), self.range());
        let error = QUOTIENT_ULPS * epsilon(self.kind) * size;
        self.of_terms(value, extremes([a / c, a / d, b / c, b / d]), error, size, self.terms)
    }

    /// A compiler may move a conversion across arithmetic, or leave out one that narrows.
    pub fn convert(self, kind: Scalar) -> Word {
        let converted = Self { kind, ..self.computed() };
        if self.is_point()
            && let Some(exact) = converted.exactly(self.value, self.size(), self.exponent.into(), self.terms)
        {
            return exact;
        } else if self.is_point() && self.terms == 1 {
            return Self::number(kind, self.value);
        }
        let error = if kind.bits() < self.kind.bits() { epsilon(kind) * self.size() } else { 0.0 };
        converted.of_terms(self.value, self.range(), error, self.size(), self.terms)
    }
}
