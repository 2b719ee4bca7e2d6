use std::cmp::Ordering;

use smallvec::SmallVec;

use super::Defined;
use super::float::Exact;
use super::tracked::{Bounded, Unknown, width_of};
use super::undefined::Undefined;
use crate::Scalar;

/// One scalar.
#[derive(Clone, Copy, Debug)]
pub(super) enum Word {
    /// Also a `bool`, as 0 or 1. A signed one is sign-extended.
    Integer(Scalar, u64),
    /// A float of a strict run.
    Float(Exact),
    /// In a strict run, a `float` within `error` of `value`, or its bits as an integer. It can only be copied and stored.
    Loose { kind: Scalar, value: f64, error: f64 },
    /// A float of a tracking run.
    Bounded(Bounded),
    /// Only a tracking run has these.
    Unknown(Unknown),
}

/// A value of any type, as its scalars in declaration order.
pub(super) type Value = SmallVec<[Word; 4]>;

// These two are several times as fast as `collect`, which moves each item through its adapters.
#[inline(always)]
pub(super) fn value_of(words: impl Iterator<Item = Defined<Word>>) -> Defined<Value> {
    let mut value = Value::new();
    for word in words {
        value.push(word?);
    }
    Ok(value)
}

#[inline(always)]
pub(super) fn all_of<T, E>(items: impl ExactSizeIterator<Item = Result<T, E>>) -> Result<Vec<T>, E> {
    let mut all = Vec::with_capacity(items.len());
    for item in items {
        all.push(item?);
    }
    Ok(all)
}

impl Word {
    pub fn bool(value: bool) -> Self {
        Self::Integer(Scalar::Bool, value.into())
    }

    pub fn uint(value: u32) -> Self {
        Self::Integer(Scalar::Uint, value.into())
    }

    pub fn float(kind: Scalar, value: f64) -> Defined<Self> {
        Exact::new(kind, value).map(Self::Float)
    }

    /// `value` cut to the low `bits`, as a bit field keeps it.
    pub fn truncated(kind: Scalar, value: i128, bits: u32) -> Self {
        let high = value << (128 - bits);
        let cut = if kind.is_signed() {
            high >> (128 - bits)
        } else {
            (high.cast_unsigned() >> (128 - bits)).cast_signed()
        };
        Self::Integer(kind, cut as u64)
    }

    /// `value` as any kind. An integer wraps, unless it is not known at which width.
    #[inline]
    pub fn whole(kind: Scalar, value: i128) -> Defined<Self> {
        match kind {
            Scalar::Bool => Ok(Self::bool(value != 0)),
            _ if kind.is_float() && value as f64 as i128 != value => Err(Undefined::DependsOnRounding),
            _ if kind.is_float() => Self::float(kind, value as f64),
            _ if kind.is_minimum() && !kind.range().contains(&value) => {
                Err(Undefined::MinimumPrecisionOverflow)
            }
            _ => Ok(Self::truncated(kind, value, kind.bits())),
        }
    }

    pub fn from_bits(kind: Scalar, bits: u64) -> Defined<Self> {
        match kind {
            Scalar::Bool => Ok(Self::bool(bits != 0)),
            _ if kind.is_float() => Exact::from_bits(kind, bits).map(Self::Float),
            _ => Ok(Self::truncated(kind, bits.into(), kind.bits())),
        }
    }

    pub fn to_bits(self) -> Defined<u64> {
        match self {
            Self::Integer(kind, bits) => Ok(bits & u64::MAX >> (64 - kind.bits())),
            Self::Float(value) if value.is_computed_zero() => Err(Undefined::SignOfZero),
            Self::Float(value) => Ok(value.bits()),
            Self::Bounded(float) if float.has_fixed_bits() => Ok(float.bits()),
            Self::Loose { .. } | Self::Bounded(_) | Self::Unknown(_) => Err(Undefined::InexactOperand),
        }
    }

    pub fn kind(self) -> Scalar {
        match self {
            Self::Integer(kind, _)
            | Self::Unknown(Unknown { kind, .. })
            | Self::Float(Exact { kind, .. })
            | Self::Loose { kind, .. } => kind,
            Self::Bounded(float) => float.held_as.unwrap_or(float.kind),
        }
    }

    /// A float loses its fraction.
    pub fn integer(self) -> i128 {
        match self {
            Self::Integer(kind, bits) if kind.is_signed() => bits.cast_signed().into(),
            Self::Integer(_, bits) => bits.into(),
            Self::Bounded(_) | Self::Unknown(_) if !self.kind().is_float() => {
                Self::Integer(self.kind(), self.nominal_bits()).integer()
            }
            _ => self.number() as i128,
        }
    }

    /// Exact, but for a large 64-bit integer.
    pub fn number(self) -> f64 {
        match self {
            Self::Integer(..) => self.integer() as f64,
            Self::Float(value) => value.value(),
            Self::Loose { value, .. } => value,
            Self::Bounded(_) | Self::Unknown(_) if !self.kind().is_float() => self.integer() as f64,
            Self::Bounded(float) => float.value,
            Self::Unknown(unknown) => width_of(unknown.kind).value(unknown.bits),
        }
    }

    pub fn is_true(self) -> bool {
        self.number() != 0.0
    }

    pub fn is_loose(self) -> bool {
        matches!(self, Self::Loose { .. })
    }

    /// With another of its kind.
    pub fn compare(self, other: Self) -> Ordering {
        match self {
            Self::Integer(..) => self.integer().cmp(&other.integer()),
            _ => (self.number() + 0.0).total_cmp(&(other.number() + 0.0)),
        }
    }

    /// The same number after an operation such as `max`, into which a compiler may also turn a selection.
    pub fn computed(self) -> Self {
        match self {
            Self::Float(value) => Self::Float(value.computed()),
            Self::Bounded(float) if float.held_as.is_none() => Self::Bounded(float.computed()),
            other => other,
        }
    }

    pub fn convert(self, to: Scalar) -> Defined<Self> {
        match self {
            _ if self.kind() == to => Ok(self),
            Self::Loose { .. } => Err(Undefined::InexactOperand),
            _ if to == Scalar::Bool => Ok(Self::bool(self.is_true())),
            Self::Float(value) if to.is_float() => value.convert(to).map(Self::Float),
            Self::Float(_)
                if !to.range().contains(&self.integer()) || (self.number() < 0.0 && !to.is_signed()) =>
            {
                Err(Undefined::FloatToIntegerOverflow)
            }
            _ => Self::whole(to, self.integer()),
        }
    }
}
