//! Floats that stay exact however a compiler regroups the arithmetic.
//!
//! Multiplied out, a value is a sum of terms. If every term is a multiple of `2^exponent` and their
//! absolute values add up to at most `2^(exponent + 24)`, each partial sum and product fits in a
//! `float`, so reassociation, distribution and fusing all give the same result. A `half` and a
//! `double` differ only in the 24.

use super::Defined;
use super::undefined::Undefined;
use crate::Scalar;

#[derive(Clone, Copy, Debug)]
pub(super) struct Exact {
    pub kind: Scalar,
    value: f64,
    /// The sum of the terms' absolute values.
    bound: f64,
    exponent: i8,
    /// Arithmetic may give a zero of either sign. One that was only loaded and copied keeps its own.
    loaded: bool,
    /// It is a literal with more digits than its type holds, and FXC folds arithmetic with all of them.
    is_rounded: bool,
}

impl Exact {
    /// A value that is a single term.
    pub fn new(kind: Scalar, value: f64) -> Defined<Self> {
        if !value.is_finite() {
            return Err(Undefined::NotFinite);
        }
        let bits = value.to_bits();
        let lowest_bit = (bits | 1 << 52).trailing_zeros() as i32;
        let exponent = if value == 0.0 { 0 } else { (bits >> 52 & 0x7ff) as i32 - 1075 + lowest_bit };
        Self::from_terms(kind, value, value.abs(), exponent)
    }

    pub fn literal(written: f64) -> Defined<Self> {
        let value = f64::from(written as f32);
        Ok(Self { is_rounded: value != written, ..Self::new(Scalar::Float, value)? })
    }

    pub fn from_bits(kind: Scalar, bits: u64) -> Defined<Self> {
        let value = match kind.bits() {
            16 => half::f16::from_bits(bits as u16).into(),
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        };
        Ok(Self { loaded: bits == 0, ..Self::new(kind, value)? })
    }

    fn from_terms(kind: Scalar, value: f64, bound: f64, exponent: i32) -> Defined<Self> {
        // Clear of overflow and of denormals. For a `float` that also holds for the product of two.
        let (precision, exponents, greatest) = match kind.bits() {
            16 => (11, -14..=15, 32768.0),
            32 => (24, -48..=36, f64::MAX),
            _ => (52, -100..=100, f64::MAX),
        };
        if !exponents.contains(&exponent) || bound > greatest {
            Err(Undefined::ExtremeFloat)
        } else if bound > 2f64.powi(exponent + precision) {
            Err(Undefined::DependsOnRounding)
        } else {
            Ok(Self { kind, value, bound, exponent: exponent as i8, loaded: false, is_rounded: false })
        }
    }

    pub fn value(self) -> f64 {
        self.value
    }

    pub fn bound(self) -> f64 {
        self.bound
    }

    /// Whether its sign bit could be either.
    pub fn is_computed_zero(self) -> bool {
        self.value == 0.0 && !self.loaded
    }

    /// A zero counts as positive.
    pub fn bits(self) -> u64 {
        let value = self.value + 0.0;
        match self.kind.bits() {
            16 => half::f16::from_f64(value).to_bits().into(),
            32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    /// A compiler may move a conversion across arithmetic, so the terms must fit the new kind too.
    pub fn convert(self, kind: Scalar) -> Defined<Self> {
        Self::from_terms(kind, self.value, self.bound, self.exponent.into())
    }

    pub fn negate(self) -> Self {
        Self { value: -self.value, loaded: false, ..self }
    }

    /// The same number after passing through an operation such as `max`.
    pub fn computed(self) -> Self {
        Self { loaded: false, ..self }
    }

    pub fn add(self, other: Self) -> Defined<Self> {
        if self.is_rounded || other.is_rounded {
            return Err(Undefined::DependsOnRounding);
        }
        let exponent = [self, other].iter().filter(|term| term.bound != 0.0).map(|term| term.exponent).min();
        Self::from_terms(
            self.kind,
            self.value + other.value,
            self.bound + other.bound,
            exponent.unwrap_or(0).into(),
        )
    }

    pub fn multiply(self, other: Self) -> Defined<Self> {
        // A power of two scales all the digits of a literal alike.
        let is_rounded = self.is_rounded || other.is_rounded;
        let scales = |factor: Self| !factor.is_rounded && factor.bound == 2f64.powi(factor.exponent.into());
        if is_rounded && !scales(self) && !scales(other) {
            return Err(Undefined::DependsOnRounding);
        }
        // Regrouped, either factor may meet another such one first.
        if self.kind.bits() == 16
            && [self, other].iter().any(|factor| factor.bound > 128.0 || factor.exponent < -7)
        {
            return Err(Undefined::ExtremeFloat);
        }
        let bound = self.bound * other.bound;
        let exponent = if bound == 0.0 { 0 } else { i32::from(self.exponent) + i32::from(other.exponent) };
        Ok(Self { is_rounded, ..Self::from_terms(self.kind, self.value * other.value, bound, exponent)? })
    }
}
