//! Floats that stay exact however a compiler regroups the arithmetic.
//!
//! Multiplied out, a value is a sum of terms. If every term is a multiple of `2^exponent` and their
//! absolute values add up to at most `2^(exponent + 24)`, each partial sum and product fits in an
//! `f32`, so reassociation, distribution and fusing all give the same result.

use super::Defined;

/// Far from overflow and from denormals, also for a product of two such values.
const EXPONENTS: std::ops::RangeInclusive<i32> = -48..=36;

#[derive(Clone, Copy, Debug)]
pub(super) struct Exact {
    value: f32,
    /// The sum of the terms' absolute values.
    bound: f32,
    exponent: i8,
    /// Arithmetic may give a zero of either sign. One that was only loaded and copied keeps its own.
    loaded: bool,
}

impl Exact {
    /// A value that is a single term.
    pub fn new(value: f64) -> Defined<Self> {
        if !value.is_finite() {
            return Err("an infinity or a NaN");
        }
        let bits = value.to_bits();
        let lowest_bit = (bits | 1 << 52).trailing_zeros() as i32;
        let exponent = if value == 0.0 { 0 } else { (bits >> 52 & 0x7ff) as i32 - 1075 + lowest_bit };
        Self::from_terms(value, value.abs(), exponent)
    }

    pub fn from_bits(bits: u32) -> Defined<Self> {
        Ok(Self { loaded: bits == 0, ..Self::new(f32::from_bits(bits).into())? })
    }

    fn from_terms(value: f64, bound: f64, exponent: i32) -> Defined<Self> {
        if !EXPONENTS.contains(&exponent) {
            Err("a float too small or too large to compare")
        } else if bound > 2f64.powi(exponent + 24) {
            Err("a float result that depends on rounding")
        } else {
            Ok(Self { value: value as f32, bound: bound as f32, exponent: exponent as i8, loaded: false })
        }
    }

    pub fn value(self) -> f64 {
        self.value.into()
    }

    pub fn to_bits(self) -> Defined<u32> {
        if self.value == 0.0 && !self.loaded {
            Err("the bits of a zero that may have either sign")
        } else {
            Ok(self.value.to_bits())
        }
    }

    pub fn negate(self) -> Self {
        Self { value: -self.value, loaded: false, ..self }
    }

    /// The same number after passing through an operation such as `max`.
    pub fn computed(self) -> Self {
        Self { loaded: false, ..self }
    }

    pub fn add(self, other: Self) -> Defined<Self> {
        let exponent = [self, other].iter().filter(|term| term.bound != 0.0).map(|term| term.exponent).min();
        let bound = f64::from(self.bound) + f64::from(other.bound);
        Self::from_terms(self.value() + other.value(), bound, exponent.unwrap_or(0).into())
    }

    pub fn multiply(self, other: Self) -> Defined<Self> {
        let bound = f64::from(self.bound) * f64::from(other.bound);
        let exponent = if bound == 0.0 { 0 } else { i32::from(self.exponent) + i32::from(other.exponent) };
        Self::from_terms(self.value() * other.value(), bound, exponent)
    }
}
