//! The parts of the language, as the checker counts them.

use Construct::*;

use crate::Scalar;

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
#[strum(serialize_all = "kebab-case")]
pub enum Construct {
    // Types.
    Bool,
    #[strum(to_string = "16-bit-integer")]
    Integer16,
    #[strum(to_string = "64-bit-integer")]
    Integer64,
    Half,
    Double,
    MinimumPrecision,
    Vector,
    Matrix,
    RowMajor,
    ColumnMajor,
    Array,
    NestedArray,
    Struct,
    NestedStruct,
    BitField,
    Enum,
    Typedef,
    // Conversions and access.
    Splat,
    SplatToArray,
    /// To an array or a struct, of anything but a literal 0.
    NonzeroSplat,
    Truncation,
    FlatCast,
    InitializerList,
    Swizzle,
    SwizzleStore,
    MatrixSwizzle,
    RunTimeIndex,
    RunTimeIndexStore,
    // Functions.
    OutParameter,
    InoutParameter,
    ConvertedArgument,
    AliasedArguments,
    Overload,
    DefaultArgument,
    ArrayResult,
    Method,
    Inheritance,
    FunctionTemplate,
    StructTemplate,
    OperatorOverload,
    Namespace,
    StaticGlobal,
    ResourceParameter,
    ResourceLocal,
    // Control flow.
    Branch,
    Loop,
    Switch,
    FallThrough,
    Break,
    Continue,
    BranchAttribute,
    LoopAttribute,
    // Memory.
    ConstantBuffer,
    StructuredLoad,
    StructuredStore,
    TemplatedLoad,
    TemplatedStore,
    Groupshared,
    Barrier,
    Atomic,
    ResourceArray,
    DescriptorHeap,
    // Waves.
    WaveQuery,
    WaveVote,
    WaveReduction,
    WavePrefix,
    WaveReadLane,
    WaveMatch,
    WaveMultiPrefix,
    Quad,
    // Textures.
    TextureLoad,
    SampleLevel,
    SampleGrad,
    Sample,
    Gather,
    GatherImmediateOffset,
    GatherProgrammableOffset,
    GatherFourOffsets,
    GatherCompare,
    TextureArray,
    TextureCube,
    // Pixels.
    Interpolant,
    Derivative,
    Discard,
    HelperLane,
    // Rays.
    RayDesc,
    TriangleAttributes,
    RayQuery,
    TraceRay,
    PayloadQualifiers,
    // Intrinsics.
    ArithmeticIntrinsic,
    RoundingIntrinsic,
    /// `round` of a value that may lie halfway between two integers.
    RoundHalfway,
    BitIntrinsic,
    PackingIntrinsic,
    Reinterpretation,
    Dot,
    MatrixIntrinsic,
    /// A matrix for an intrinsic that works on each component.
    MatrixArgument,
    Selection,
    InexactIntrinsic,
}

impl Construct {
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// `None` for the kinds that every program has.
    pub fn of_scalar(scalar: Scalar) -> Option<Self> {
        Some(match scalar {
            Scalar::Bool => Bool,
            Scalar::Int16 | Scalar::Uint16 => Integer16,
            Scalar::Int64 | Scalar::Uint64 => Integer64,
            Scalar::Half => Half,
            Scalar::Double => Double,
            Scalar::Min16Int | Scalar::Min16Uint | Scalar::Min16Float => MinimumPrecision,
            Scalar::Int | Scalar::Uint | Scalar::Float => return None,
        })
    }

    /// Whether a shader's outputs can change with the rules by which the members of its buffers are laid out.
    pub fn depends_on_layout(self) -> bool {
        matches!(self, ConstantBuffer | StructuredLoad | StructuredStore | TemplatedLoad | TemplatedStore)
    }

    /// Whether few programs need it, so that its survival in a reduced program says something of the fault.
    pub fn is_telling(self) -> bool {
        matches!(
            self,
            Integer16
                | Integer64
                | Half
                | Double
                | MinimumPrecision
                | Matrix
                | BitField
                | Enum
                | FlatCast
                | ConvertedArgument
                | AliasedArguments
                | ArrayResult
                | Method
                | Inheritance
                | OperatorOverload
                | ConstantBuffer
                | StructuredLoad
                | StructuredStore
                | Groupshared
                | ResourceArray
                | DescriptorHeap
                | TextureArray
                | TextureCube
                | Discard
        )
    }
}
