use smallvec::SmallVec;

use super::Defined;
use super::float::Exact;
use crate::Scalar;

/// One scalar.
#[derive(Clone, Copy, Debug)]
pub(super) enum Word {
    Bool(bool),
    Int(i32),
    Uint(u32),
    Float(Exact),
}

/// A value of any type, as its scalars in declaration order.
pub(super) type Value = SmallVec<[Word; 4]>;

impl Word {
    pub fn from_bits(kind: Scalar, bits: u32) -> Defined<Self> {
        Ok(match kind {
            Scalar::Bool => Self::Bool(bits != 0),
            Scalar::Int => Self::Int(bits.cast_signed()),
            Scalar::Uint => Self::Uint(bits),
            Scalar::Float => Self::Float(Exact::from_bits(bits)?),
        })
    }

    pub fn to_bits(self) -> Defined<u32> {
        match self {
            Self::Float(value) => value.to_bits(),
            _ => Ok(self.number() as i64 as u32),
        }
    }

    pub fn float(value: f64) -> Defined<Self> {
        Exact::new(value).map(Self::Float)
    }

    pub fn kind(self) -> Scalar {
        match self {
            Self::Bool(_) => Scalar::Bool,
            Self::Int(_) => Scalar::Int,
            Self::Uint(_) => Scalar::Uint,
            Self::Float(_) => Scalar::Float,
        }
    }

    /// The value itself: an `f64` holds any 32-bit number exactly.
    pub fn number(self) -> f64 {
        match self {
            Self::Bool(value) => u8::from(value).into(),
            Self::Int(value) => value.into(),
            Self::Uint(value) => value.into(),
            Self::Float(value) => value.value(),
        }
    }

    pub fn integer(self) -> i64 {
        self.number() as i64
    }

    pub fn is_true(self) -> bool {
        self.number() != 0.0
    }

    pub fn convert(self, to: Scalar) -> Defined<Self> {
        match (self, to) {
            _ if self.kind() == to => Ok(self),
            (_, Scalar::Bool) => Ok(Self::Bool(self.is_true())),
            (_, Scalar::Float) => Self::float(self.number()),
            (Self::Float(_), Scalar::Int) if i32::try_from(self.integer()).is_err() => {
                Err("a float outside the range of `int`")
            }
            (Self::Float(_), Scalar::Uint) if self.number() < 0.0 || self.integer() > u32::MAX.into() => {
                Err("a float outside the range of `uint`")
            }
            _ => Self::from_bits(to, self.integer() as u32),
        }
    }
}
