use std::ops::RangeInclusive;

use crate::Type;

/// Ordered by rank: an operator converts its operands to the greater.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[strum(serialize_all = "lowercase")]
pub enum Scalar {
    Bool,
    Min16Int,
    Min16Uint,
    #[strum(serialize = "int16_t")]
    Int16,
    #[strum(serialize = "uint16_t")]
    Uint16,
    #[strum(to_string = "int", serialize = "int32_t")]
    Int,
    #[strum(to_string = "uint", serialize = "uint32_t", serialize = "dword")]
    Uint,
    #[strum(serialize = "int64_t")]
    Int64,
    #[strum(serialize = "uint64_t")]
    Uint64,
    Min16Float,
    #[strum(to_string = "half", serialize = "float16_t")]
    Half,
    #[strum(to_string = "float", serialize = "float32_t")]
    Float,
    #[strum(to_string = "double", serialize = "float64_t")]
    Double,
}

impl Scalar {
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    pub fn is_float(self) -> bool {
        self >= Self::Min16Float
    }

    pub fn is_integer(self) -> bool {
        self != Self::Bool && !self.is_float()
    }

    /// Of an integer.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::Min16Int | Self::Int16 | Self::Int | Self::Int64)
    }

    /// Whether a device may compute it in more bits than [`Self::bits`].
    pub fn is_minimum(self) -> bool {
        matches!(self, Self::Min16Int | Self::Min16Uint | Self::Min16Float)
    }

    /// A `bool` takes a word in memory.
    pub fn bits(self) -> u32 {
        match self {
            Self::Bool | Self::Int | Self::Uint | Self::Float => 32,
            Self::Int64 | Self::Uint64 | Self::Double => 64,
            _ => 16,
        }
    }

    /// The unsigned integer of the same size.
    pub fn unsigned(self) -> Self {
        match self.bits() {
            16 => Self::Uint16,
            32 => Self::Uint,
            _ => Self::Uint64,
        }
    }

    /// The 32-bit type in which a texture, a signature or, for minimum precision, a buffer holds a narrower one.
    pub fn widened(self) -> Self {
        match self {
            Self::Half | Self::Min16Float => Self::Float,
            Self::Int16 | Self::Min16Int => Self::Int,
            Self::Uint16 | Self::Min16Uint => Self::Uint,
            other => other,
        }
    }

    /// Of an integer.
    pub fn range(self) -> RangeInclusive<i128> {
        let count = 1 << self.bits();
        if self.is_signed() { -count / 2..=count / 2 - 1 } else { 0..=count - 1 }
    }

    pub fn times(self, width: u8) -> Type {
        Type::Numeric(self, width)
    }
}
