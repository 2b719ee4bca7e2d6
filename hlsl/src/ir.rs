//! The typed program: names are resolved and every conversion is explicit.

use std::collections::HashMap;

use model::{Inputs, Register};

pub use crate::resource::{Resource, ResourceKind};
use crate::syntax::{BinaryOp, Direction, Label, Span, UnaryOp};
use crate::{Scalar, Type};

/// A checked compute shader.
#[derive(Debug)]
pub struct Program {
    pub(crate) variables: Vec<Variable>,
    pub(crate) resources: Vec<Resource>,
    /// Initializes the static globals, before the entry point runs.
    pub(crate) prologue: Block,
    /// Callees come before their callers.
    pub(crate) functions: Vec<Function>,
    pub(crate) entry: usize,
    /// One for each parameter of the entry point.
    pub(crate) system_values: Vec<SystemValue>,
    pub(crate) threads: [u32; 3],
    pub(crate) uses_waves: bool,
    pub(crate) layout_record: Option<Register>,
    pub(crate) types: HashMap<Span, Type>,
}

impl Program {
    pub fn threads(&self) -> [u32; 3] {
        self.threads
    }

    pub fn group_size(&self) -> usize {
        self.threads.iter().product::<u32>() as usize
    }

    pub fn uses_waves(&self) -> bool {
        self.uses_waves
    }

    /// The buffer in which the shader records its lane layout, if it does.
    pub fn layout_record(&self) -> Option<Register> {
        self.layout_record
    }

    /// Inputs that fit the declared resources and hold ones, for a shader that came without any.
    pub fn stand_in_inputs(&self) -> Inputs {
        Inputs { resources: self.resources.iter().map(Resource::stand_in).collect(), groups: [1; 3] }
    }

    /// The type of the expression that stands at `span`.
    pub fn type_at(&self, span: Span) -> Option<&Type> {
        self.types.get(&span)
    }
}

pub type VariableId = usize;
pub type ResourceId = usize;
pub type Block = Vec<Stmt>;

#[derive(Debug)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub global: bool,
    pub constant: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum SystemValue {
    #[strum(serialize = "SV_GroupIndex")]
    GroupIndex,
    #[strum(serialize = "SV_GroupThreadID")]
    GroupThreadId,
    #[strum(serialize = "SV_GroupID")]
    GroupId,
    #[strum(serialize = "SV_DispatchThreadID")]
    DispatchThreadId,
}

#[derive(Debug)]
pub struct Function {
    pub name: String,
    pub parameters: Vec<(Direction, VariableId)>,
    pub result: Type,
    pub body: Block,
}

#[derive(Debug)]
pub enum Stmt {
    Declare(VariableId, Option<Expr>),
    Expr(Expr),
    If(Expr, Block, Block),
    /// Runs `before`, the body, `step` and `after` until a test fails. `continue` goes to `step`.
    Loop {
        before: Option<Expr>,
        body: Block,
        step: Option<Expr>,
        after: Option<Expr>,
    },
    Switch(Expr, Vec<(Vec<Label>, Block)>),
    Break,
    Continue,
    Return(Option<Expr>),
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub operands: Vec<Expr>,
    pub ty: Type,
    pub span: Span,
    /// Made of unsuffixed integers alone. DXC computes those in 64 bits and FXC in 32.
    pub literal: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    /// A scalar, by its bits.
    Constant(u32),
    Variable(VariableId),
    Member(usize),
    /// `[base, index]`
    Index,
    Swizzle(Vec<u8>),
    /// Lays the operands' scalars end to end, repeats a lone one or drops the surplus, and converts
    /// each to the result's kind. Covers casts, constructors and initializer lists.
    Construct {
        implicit: bool,
    },
    Unary(UnaryOp),
    /// On operands of one type. Never a logical operator.
    Binary(BinaryOp),
    /// `[target, value]`, of one type.
    Assign {
        op: Option<BinaryOp>,
        yields_old: bool,
    },
    /// `[condition, accept, reject]`, of which one arm is evaluated.
    Conditional,
    Call(usize),
    Intrinsic(Intrinsic),
    Wave(WaveOp),
    /// `[address]`
    Load(ResourceId),
    /// `[address, value]`
    Store(ResourceId),
    /// `[int3 location, offset]`
    TextureLoad(ResourceId),
    /// `[coordinate, level, offset]`
    SampleLevel {
        texture: ResourceId,
        sampler: ResourceId,
    },
    /// `[coordinate, reference if comparing, one offset or four]`
    Gather {
        texture: ResourceId,
        sampler: ResourceId,
        channel: u8,
        compare: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Intrinsic {
    Abs,
    Sign,
    Min,
    Max,
    Clamp,
    Mad,
    Dot,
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
    AsInt,
    AsUint,
    AsFloat,
    Select,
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
}

impl Expr {
    pub fn new(kind: ExprKind, operands: Vec<Expr>, ty: Type, span: Span) -> Self {
        Self { kind, operands, ty, span, literal: false }
    }

    /// The variable that this expression is a part of.
    pub fn root(&self) -> Option<VariableId> {
        match self.kind {
            ExprKind::Variable(id) => Some(id),
            ExprKind::Member(_) | ExprKind::Index | ExprKind::Swizzle(_) => self.operands[0].root(),
            _ => None,
        }
    }

    /// The components of an integer expression that is spelled out in numbers.
    pub fn spelled_integers(&self) -> Option<Vec<i64>> {
        let (scalar, width) = self.ty.numeric().filter(|(scalar, _)| scalar.is_integer())?;
        let parts = || {
            self.operands
                .iter()
                .map(Self::spelled_integers)
                .collect::<Option<Vec<_>>>()
                .map(|all| all.concat())
        };
        let values = match self.kind {
            ExprKind::Constant(bits) => vec![i64::from(bits)],
            ExprKind::Unary(UnaryOp::Negate) => parts()?.into_iter().map(|value| -value).collect(),
            ExprKind::Construct { .. } => parts()?.into_iter().cycle().take(width.into()).collect(),
            _ => return None,
        };
        let wrap = |value: i64| {
            if scalar == Scalar::Int { i64::from(value as i32) } else { i64::from(value as u32) }
        };
        Some(values.into_iter().map(wrap).collect())
    }

    /// Whether this is an offset that fits in an instruction.
    pub fn is_immediate_offset(&self) -> bool {
        self.spelled_integers().is_some_and(|offset| offset.iter().all(|value| (-8..=7).contains(value)))
    }
}
