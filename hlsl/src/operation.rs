//! The intrinsics, by their names in HLSL.

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Intrinsic {
    Abs,
    Sign,
    Min,
    Max,
    Clamp,
    #[strum(serialize = "mad", serialize = "fma")]
    Mad,
    Lerp,
    Floor,
    Ceil,
    Trunc,
    Round,
    Frac,
    Saturate,
    Step,
    CountBits,
    ReverseBits,
    FirstBitHigh,
    FirstBitLow,
    Any,
    All,
    Select,
    /// Keeps the bits. The result's type says as what.
    #[strum(serialize = "asint", serialize = "asuint", serialize = "asfloat")]
    #[strum(serialize = "asint16", serialize = "asuint16", serialize = "asfloat16")]
    Reinterpret,
    AsDouble,
    /// All low words, and then all high words.
    #[strum(disabled)]
    SplitDouble,
    #[strum(serialize = "f32tof16")]
    ToHalfBits,
    #[strum(serialize = "f16tof32")]
    FromHalfBits,
    #[strum(serialize = "pack_u8", serialize = "pack_s8")]
    Pack,
    #[strum(serialize = "pack_clamp_u8")]
    PackClampUnsigned,
    #[strum(serialize = "pack_clamp_s8")]
    PackClampSigned,
    /// The result's type says whether the bytes are signed.
    #[strum(serialize = "unpack_u8u32", serialize = "unpack_s8s32")]
    #[strum(serialize = "unpack_u8u16", serialize = "unpack_s8s16")]
    Unpack,
    #[strum(serialize = "dot4add_u8packed", serialize = "dot4add_i8packed")]
    Dot4Add,
    Dot2Add,
    Msad4,
    Dot,
    Cross,
    /// On two matrices. A vector has been made a row or a column.
    Mul,
    Transpose,
    Determinant,
    Rcp,
    Sqrt,
    Rsqrt,
    Exp2,
    Log2,
    Sin,
    Cos,
    #[strum(disabled)]
    Math(Math),
}

/// Functions on floats whose accuracy follows from their formulas. Only a tracking run computes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Math {
    Acos,
    Asin,
    Atan,
    Atan2,
    Cosh,
    Sinh,
    Tan,
    Tanh,
    Exp,
    Log,
    Log10,
    Pow,
    Fmod,
    Ldexp,
    Degrees,
    Radians,
    Smoothstep,
    IsNan,
    IsInf,
    IsFinite,
    Length,
    Distance,
    Normalize,
    Reflect,
    Refract,
    FaceForward,
    /// Gives an integer back, and leaves a negative one open.
    #[strum(disabled)]
    NotNegative,
}

/// Named as in HLSL, less the prefix `Wave`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
pub enum WaveOp {
    GetLaneCount,
    GetLaneIndex,
    IsFirstLane,
    ActiveAnyTrue,
    ActiveAllTrue,
    ActiveAllEqual,
    ActiveBallot,
    ActiveCountBits,
    ActiveSum,
    ActiveProduct,
    ActiveMin,
    ActiveMax,
    ActiveBitAnd,
    ActiveBitOr,
    ActiveBitXor,
    PrefixCountBits,
    PrefixSum,
    PrefixProduct,
    ReadLaneFirst,
    ReadLaneAt,
    Match,
    MultiPrefixCountBits,
    MultiPrefixSum,
    MultiPrefixProduct,
    MultiPrefixBitAnd,
    MultiPrefixBitOr,
    MultiPrefixBitXor,
    QuadReadAcrossX,
    QuadReadAcrossY,
    QuadReadAcrossDiagonal,
    QuadReadLaneAt,
    QuadAny,
    QuadAll,
}

impl WaveOp {
    pub fn named(name: &str) -> Option<Self> {
        match name.strip_prefix("Wave") {
            Some(rest) => rest.parse().ok().filter(|op: &Self| !op.is_quad()),
            None => name.parse().ok().filter(|op: &Self| op.is_quad()),
        }
    }

    pub fn is_quad(self) -> bool {
        use WaveOp::*;
        matches!(
            self,
            QuadReadAcrossX | QuadReadAcrossY | QuadReadAcrossDiagonal | QuadReadLaneAt | QuadAny | QuadAll
        )
    }

    pub fn is_multi_prefix(self) -> bool {
        use WaveOp::*;
        matches!(
            self,
            MultiPrefixCountBits
                | MultiPrefixSum
                | MultiPrefixProduct
                | MultiPrefixBitAnd
                | MultiPrefixBitOr
                | MultiPrefixBitXor
        )
    }
}

/// Named as in HLSL, less the prefix `Interlocked`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
pub enum AtomicOp {
    Add,
    And,
    Or,
    Xor,
    Min,
    Max,
    Exchange,
    #[strum(serialize = "CompareExchange", serialize = "CompareStore")]
    CompareExchange,
}
