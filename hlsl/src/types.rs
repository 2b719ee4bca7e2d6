use std::fmt;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
/// Ordered by rank: an operator converts its operands to the greater.
pub enum Scalar {
    Bool,
    Int,
    Uint,
    Float,
}

impl Scalar {
    pub const ALL: [Self; 4] = [Self::Bool, Self::Int, Self::Uint, Self::Float];

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Int | Self::Uint)
    }

    pub fn times(self, width: u8) -> Type {
        Type::Numeric(self, width)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    /// A scalar at width 1, a vector at widths 2 to 4.
    Numeric(Scalar, u8),
    Array(Arc<Type>, u32),
    Struct(Arc<Struct>),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Struct {
    pub name: String,
    pub members: Vec<(String, Type)>,
    size: usize,
}

impl Type {
    pub const BOOL: Self = Self::Numeric(Scalar::Bool, 1);
    pub const INT: Self = Self::Numeric(Scalar::Int, 1);
    pub const UINT: Self = Self::Numeric(Scalar::Uint, 1);
    pub const FLOAT: Self = Self::Numeric(Scalar::Float, 1);

    pub fn structure(name: String, members: Vec<(String, Type)>) -> Self {
        let size = members.iter().fold(0, |size: usize, (_, ty)| size.saturating_add(ty.size()));
        Self::Struct(Arc::new(Struct { name, members, size }))
    }

    pub fn array(self, length: u32) -> Self {
        Self::Array(Arc::new(self), length)
    }

    pub fn ray_desc() -> Self {
        let members = [("Origin", 3), ("TMin", 1), ("Direction", 3), ("TMax", 1)];
        Self::structure(
            "RayDesc".into(),
            members.map(|(name, width)| (name.into(), Scalar::Float.times(width))).into(),
        )
    }

    /// The type that the language itself gives this name.
    pub fn builtin(name: &str) -> Option<Self> {
        let (scalar, width) = name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len()));
        let scalar = match scalar {
            "void" if width.is_empty() => return Some(Self::Void),
            "RayDesc" if width.is_empty() => return Some(Self::ray_desc()),
            "bool" => Scalar::Bool,
            "int" => Scalar::Int,
            "uint" => Scalar::Uint,
            "float" => Scalar::Float,
            _ => return None,
        };
        let width = ["", "-", "2", "3", "4"].iter().position(|&digit| digit == width)?;
        Some(scalar.times(width.max(1) as u8))
    }

    pub fn numeric(&self) -> Option<(Scalar, u8)> {
        match *self {
            Self::Numeric(scalar, width) => Some((scalar, width)),
            _ => None,
        }
    }

    /// How many scalars a value holds.
    pub fn size(&self) -> usize {
        match self {
            Self::Void => 0,
            Self::Numeric(_, width) => usize::from(*width),
            Self::Array(element, length) => element.size().saturating_mul(*length as usize),
            Self::Struct(definition) => definition.size,
        }
    }

    /// The types of a value's members, elements or components.
    pub fn parts(&self) -> Vec<Type> {
        match self {
            Self::Void | Self::Numeric(_, 1) => Vec::new(),
            Self::Numeric(scalar, width) => vec![scalar.times(1); usize::from(*width)],
            Self::Array(element, length) => vec![(**element).clone(); *length as usize],
            Self::Struct(definition) => definition.members.iter().map(|(_, ty)| ty.clone()).collect(),
        }
    }

    /// The kind of each scalar, in declaration order.
    pub fn scalars(&self) -> Vec<Scalar> {
        match self {
            Self::Numeric(scalar, width) => vec![*scalar; usize::from(*width)],
            _ => self.parts().iter().flat_map(Self::scalars).collect(),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Numeric(scalar, 1) => write!(f, "{scalar}"),
            Self::Numeric(scalar, width) => write!(f, "{scalar}{width}"),
            Self::Array(element, length) => write!(f, "{element}[{length}]"),
            Self::Struct(definition) => f.write_str(&definition.name),
        }
    }
}
