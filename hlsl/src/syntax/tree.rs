use model::Register;

use crate::{Order, Scalar};

/// A byte range in the source. Also an expression's identity: no two share one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Module {
    pub items: Vec<Item>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    Struct(StructDecl),
    Enum(EnumDecl),
    Typedef(Declarator),
    Resource(Declarator, Register),
    /// A `cbuffer`.
    Constants {
        name: String,
        register: Register,
        members: Vec<Declarator>,
    },
    Static(Variable),
    Shared(Declarator),
    Function(Function),
    Namespace(String, Vec<Item>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StructDecl {
    /// The names of the type parameters.
    pub template: Vec<String>,
    pub attributes: Vec<Attribute>,
    pub name: String,
    pub base: Option<Path>,
    pub members: Vec<MemberDecl>,
    pub methods: Vec<Function>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct MemberDecl {
    pub declarator: Declarator,
    pub bits: Option<u32>,
    /// A ray payload's `read(...)` and `write(...)`.
    pub access: Vec<Attribute>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct EnumDecl {
    pub name: String,
    /// `enum class`
    pub scoped: bool,
    pub underlying: Option<Path>,
    pub values: Vec<(String, Option<u32>)>,
}

/// A type or a callee as written: `row_major float2x2[4]`, `shapes::Box<int>`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Path {
    pub order: Option<Order>,
    /// With its namespaces. A number, where one is a template's argument.
    pub name: String,
    pub arguments: Vec<Path>,
    pub dimensions: Vec<u32>,
}

/// `float3 name[2][4]`
#[derive(Clone, Debug, PartialEq)]
pub struct Declarator {
    pub ty: Path,
    pub name: String,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub constant: bool,
    pub declarator: Declarator,
    pub initializer: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    /// The names of the type parameters.
    pub template: Vec<String>,
    pub attributes: Vec<Attribute>,
    /// The return type and the function's name.
    pub declarator: Declarator,
    pub parameters: Vec<Parameter>,
    pub body: Block,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub direction: Direction,
    pub declarator: Declarator,
    pub semantic: Option<String>,
    pub default: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    In,
    Out,
    InOut,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attribute {
    pub name: String,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    Number(u32),
    Word(String),
    Text(String),
}

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug, PartialEq)]
pub struct Stmt {
    pub attributes: Vec<Attribute>,
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StmtKind {
    Declare(Variable),
    Expr(Expr),
    Block(Block),
    If { condition: Expr, accept: Block, reject: Block },
    For { start: Option<Box<Stmt>>, condition: Option<Expr>, step: Option<Expr>, body: Block },
    While { condition: Expr, body: Block },
    DoWhile { body: Block, condition: Expr },
    Switch { selector: Expr, cases: Vec<SwitchCase> },
    Break,
    Continue,
    Return(Option<Expr>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct SwitchCase {
    pub labels: Vec<Label>,
    pub body: Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Label {
    Value(i64),
    Default,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Literal(Literal),
    Name(String),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `=`, or a compound assignment.
    Assign(Option<BinaryOp>, Box<Expr>, Box<Expr>),
    /// `++` or `--`.
    Step {
        down: bool,
        postfix: bool,
        target: Box<Expr>,
    },
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    /// A call of a function, an intrinsic or a constructor.
    Call(Path, Vec<Expr>),
    Method {
        object: Box<Expr>,
        name: Path,
        arguments: Vec<Expr>,
    },
    /// A struct's member or a swizzle.
    Member(Box<Expr>, String),
    Index(Box<Expr>, Box<Expr>),
    Cast(Path, Box<Expr>),
    /// An initializer list.
    List(Vec<Expr>),
}

/// Never negative: a minus sign is an operator. A number's kind is that of its suffix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    Bool(bool),
    Integer(u64, Option<Scalar>),
    Float(f64, Option<Scalar>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::EnumString)]
pub enum UnaryOp {
    #[strum(serialize = "-")]
    Negate,
    #[strum(serialize = "!")]
    Not,
    #[strum(serialize = "~")]
    Complement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::EnumString)]
pub enum BinaryOp {
    #[strum(serialize = "*")]
    Multiply,
    #[strum(serialize = "/")]
    Divide,
    #[strum(serialize = "%")]
    Remainder,
    #[strum(serialize = "+")]
    Add,
    #[strum(serialize = "-")]
    Subtract,
    #[strum(serialize = "<<")]
    ShiftLeft,
    #[strum(serialize = ">>")]
    ShiftRight,
    #[strum(serialize = "<")]
    Less,
    #[strum(serialize = "<=")]
    LessEqual,
    #[strum(serialize = ">")]
    Greater,
    #[strum(serialize = ">=")]
    GreaterEqual,
    #[strum(serialize = "==")]
    Equal,
    #[strum(serialize = "!=")]
    NotEqual,
    #[strum(serialize = "&")]
    And,
    #[strum(serialize = "^")]
    Xor,
    #[strum(serialize = "|")]
    Or,
    #[strum(serialize = "&&")]
    LogicalAnd,
    #[strum(serialize = "||")]
    LogicalOr,
}

impl BinaryOp {
    /// Greater binds tighter.
    pub fn precedence(self) -> u8 {
        match self {
            Self::Multiply | Self::Divide | Self::Remainder => 12,
            Self::Add | Self::Subtract => 11,
            Self::ShiftLeft | Self::ShiftRight => 10,
            Self::Less | Self::LessEqual | Self::Greater | Self::GreaterEqual => 9,
            Self::Equal | Self::NotEqual => 8,
            Self::And => 7,
            Self::Xor => 6,
            Self::Or => 5,
            Self::LogicalAnd => 4,
            Self::LogicalOr => 3,
        }
    }

    pub fn is_comparison(self) -> bool {
        matches!(
            self,
            Self::Less | Self::LessEqual | Self::Greater | Self::GreaterEqual | Self::Equal | Self::NotEqual
        )
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::ShiftLeft | Self::ShiftRight)
    }

    pub fn is_bitwise(self) -> bool {
        matches!(self, Self::And | Self::Xor | Self::Or)
    }

    pub fn is_logical(self) -> bool {
        matches!(self, Self::LogicalAnd | Self::LogicalOr)
    }
}
