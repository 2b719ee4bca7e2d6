//! The words that describe a part of a shader.

use hlsl::{Member, Order, Scalar, Type};

/// A word other than a name or an operator from the source. Those are written in quotes, and need no list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Word {
    // What an expression is.
    Literal,
    Name,
    This,
    Negate,
    Not,
    Complement,
    Binary,
    Bitwise,
    Shift,
    Comparison,
    /// `&&` or `||`.
    Logical,
    Assign,
    Compound,
    /// `++` or `--`.
    Increment,
    Conditional,
    Intrinsic,
    /// A wave or a quad operation.
    Wave,
    Constructor,
    /// A call of a function or a method that the shader defines.
    Call,
    Method,
    /// A method of a resource that has a type argument, as `Load<T>` does.
    Templated,
    Member,
    Swizzle,
    Index,
    Cast,
    List,
    Comma,

    // What is known of an expression, or how it is used.
    /// It is an integer literal that needs more than 16 bits.
    Large,
    /// It is made of literals alone.
    Constant,
    /// It is made of literals, and of variables that start as such.
    Foldable,
    /// It is assigned, or it is an `out` or `inout` argument.
    Written,
    /// It is an `out` or `inout` argument.
    ByReference,
    Condition,
    /// It is an argument whose parameter has another type.
    Converted,
    /// It is a matrix, or an array of them, whose parameter has another order.
    Reordered,
    /// It is a cast, a constructor or a declaration that drops some of its operand.
    Truncating,
    /// Two of its operands read the same.
    SameOperands,
    /// Its type depends on a template's parameter.
    Dependent,
    /// It is a gather with an offset for each texel.
    FourOffsets,

    // Statements.
    If,
    Else,
    Loop,
    For,
    While,
    Do,
    /// A loop whose condition is missing or `true`.
    Endless,
    Switch,
    OnlyDefault,
    Case,
    Default,
    /// A case that runs on into the next.
    FallThrough,
    Break,
    Continue,
    Return,
    Discard,
    /// A statement that follows a `return`, a `break` or a `continue` in its block.
    Dead,

    // Declarations, and where a name's value lives.
    Declaration,
    Uninitialized,
    Const,
    /// Its type is written as a typedef's name.
    Aliased,
    /// It has a semantic.
    Semantic,
    Function,
    Entry,
    Operator,
    Template,
    Namespaced,
    Parameter,
    Out,
    Inout,
    Local,
    Static,
    Groupshared,
    Cbuffer,
    Structured,
    Raw,
    Texture,
    Field,

    // Types.
    Scalar,
    Vector,
    Matrix,
    /// A matrix with one row or one column.
    Thin,
    #[strum(to_string = "row_major")]
    RowMajor,
    #[strum(to_string = "column_major")]
    ColumnMajor,
    Array,
    /// An array of arrays, or a struct that has a struct as a member.
    Nested,
    Struct,
    Derived,
    /// An instance of a struct template.
    Instance,
    BitFields,
    BuiltinStruct,
    Enum,
    Resource,
    Bool,
    Integer,
    Signed,
    Unsigned,
    Floating,
    #[strum(to_string = "16-bit")]
    Bits16,
    #[strum(to_string = "64-bit")]
    Bits64,
    MinPrecision,

    // The shader as a whole.
    Compute,
    Pixel,
    Library,
    /// It is compiled with `-Od` or `-O0`.
    Unoptimised,
}

impl Word {
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// The words that say where a value lives. A part of the value has them too.
    pub(crate) const HOMES: &[Self] = &[
        Self::Parameter,
        Self::Out,
        Self::Inout,
        Self::Local,
        Self::Static,
        Self::Groupshared,
        Self::Cbuffer,
        Self::Structured,
        Self::Raw,
        Self::Texture,
        Self::Field,
    ];
}

/// All that describes one node.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Words {
    /// One bit for each [`Word`].
    bits: u128,
    /// Names, operators, attributes and flags, as the source has them.
    pub quoted: Vec<String>,
    /// Those of them that set a declaration apart, such as `precise` and `SV_ClipDistance`.
    pub qualifiers: Vec<String>,
}

const _: () = assert!(Word::ALL.len() <= u128::BITS as usize);

impl Words {
    pub fn of(words: &[Word]) -> Self {
        let mut all = Self::default();
        for &word in words {
            all.add(word);
        }
        all
    }

    pub fn has(&self, word: Word) -> bool {
        self.bits & 1 << word as u32 != 0
    }

    pub fn has_any(&self, words: &[Word]) -> bool {
        words.iter().any(|&word| self.has(word))
    }

    pub fn add(&mut self, word: Word) {
        self.bits |= 1 << word as u32;
    }

    pub fn add_if(&mut self, word: Word, applies: bool) {
        if applies {
            self.add(word);
        }
    }

    pub fn quote(&mut self, text: impl Into<String>) {
        self.quoted.push(text.into());
    }

    pub fn qualify(&mut self, text: String) {
        self.quote(&text);
        self.qualifiers.push(text);
    }

    /// Adds those of `wanted` that `other` has.
    pub fn inherit(&mut self, other: &Self, wanted: &[Word]) {
        self.bits |= other.bits & Self::of(wanted).bits;
    }

    pub fn add_type(&mut self, ty: &Type) {
        match ty {
            Type::Void => {}
            Type::Numeric(scalar, width) => {
                self.add(if *width == 1 { Word::Scalar } else { Word::Vector });
                self.add_component(*scalar);
            }
            Type::Matrix(matrix) => {
                self.add(Word::Matrix);
                self.add_if(Word::Thin, ty.is_thin_matrix());
                self.add_if(Word::RowMajor, matrix.order == Some(Order::RowMajor));
                self.add_if(Word::ColumnMajor, matrix.order == Some(Order::ColumnMajor));
                self.add_component(matrix.scalar);
            }
            Type::Array(element, _) => {
                self.add(Word::Array);
                self.add_if(Word::Nested, matches!(**element, Type::Array(..)));
            }
            Type::Struct(definition) => {
                self.add(Word::Struct);
                let has_struct = |member: &Member| member.ty.holds(&|part| part.definition().is_some());
                self.add_if(Word::Nested, definition.members.iter().any(has_struct));
                self.add_if(Word::Derived, definition.base().is_some());
                self.add_if(Word::Instance, !definition.name.arguments.is_empty());
                self.add_if(Word::BitFields, definition.members.iter().any(|member| member.bits.is_some()));
                self.add_if(Word::BuiltinStruct, Type::builtin(&definition.name.name).is_some());
                if let Some((_, name)) = definition.name.name.rsplit_once("::") {
                    self.add(Word::Namespaced);
                    self.quote(name);
                }
            }
            Type::Enum(definition) => {
                self.add(Word::Enum);
                self.add_component(definition.scalar);
            }
            Type::Resource(_) => self.add(Word::Resource),
        }
    }

    fn add_component(&mut self, scalar: Scalar) {
        self.add_if(Word::Bool, scalar == Scalar::Bool);
        self.add_if(Word::Integer, scalar.is_integer());
        self.add_if(Word::Signed, scalar.is_signed());
        self.add_if(Word::Unsigned, scalar.is_integer() && !scalar.is_signed());
        self.add_if(Word::Floating, scalar.is_float());
        self.add_if(Word::MinPrecision, scalar.is_minimum());
        self.add_if(Word::Bits16, scalar.bits() == 16 && !scalar.is_minimum());
        self.add_if(Word::Bits64, scalar.bits() == 64);
    }
}
