//! Declared resources, and the inputs that fit them.

use model::{
    Address, Buffer, Comparison, Content, Filter, Register, RegisterClass, Sampler, Shape, TexelFormat,
    Texture,
};

use crate::syntax::Path;
use crate::{Scalar, Type};

#[derive(Debug)]
pub struct Resource {
    pub name: String,
    pub kind: ResourceKind,
    pub home: Home,
    /// Whether a texture is compared, which only a depth texture can be.
    pub compared: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Bound(Register),
    /// A `groupshared` variable, which is addressed like a buffer.
    Shared {
        bytes: u32,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ResourceKind {
    /// Structured if it has an element, and otherwise by byte address.
    Buffer {
        writable: bool,
        element: Option<Type>,
    },
    Constants {
        bytes: u32,
    },
    Texture {
        shape: Shape,
        scalar: Scalar,
        width: u8,
    },
    Sampler {
        comparison: bool,
    },
    Scene,
}

impl From<ResourceKind> for Type {
    fn from(kind: ResourceKind) -> Self {
        Self::Resource(kind.into())
    }
}

impl ResourceKind {
    pub fn class(&self) -> RegisterClass {
        match self {
            Self::Buffer { writable: true, .. } => RegisterClass::Writable,
            Self::Constants { .. } => RegisterClass::Constants,
            Self::Sampler { .. } => RegisterClass::Sampler,
            _ => RegisterClass::ReadOnly,
        }
    }

    pub fn path(&self) -> Path {
        match self {
            Self::Buffer { writable, element } => {
                let kind = if element.is_some() { "Structured" } else { "ByteAddress" };
                let name = format!("{}{kind}Buffer", if *writable { "RW" } else { "" });
                Path::applied(name, element.as_ref().map(Type::qualified_path))
            }
            Self::Constants { .. } => "cbuffer".into(),
            Self::Texture { shape, scalar, width } => {
                Path::applied(shape.type_name(), [scalar.times(*width).path()])
            }
            Self::Sampler { comparison: true } => "SamplerComparisonState".into(),
            Self::Sampler { comparison: false } => "SamplerState".into(),
            Self::Scene => "RaytracingAccelerationStructure".into(),
        }
    }
}

impl Resource {
    pub fn register(&self) -> Option<Register> {
        if let Home::Bound(register) = self.home { Some(register) } else { None }
    }

    fn texel_format(&self, scalar: Scalar) -> TexelFormat {
        match scalar {
            Scalar::Float if self.compared => TexelFormat::Depth,
            Scalar::Float => TexelFormat::Float,
            Scalar::Int => TexelFormat::Int,
            _ => TexelFormat::Uint,
        }
    }

    pub fn accepts(&self, content: &Content) -> bool {
        match (&self.kind, content) {
            (ResourceKind::Buffer { element, .. }, Content::Buffer(buffer) | Content::RwBuffer(buffer)) => {
                element.is_some() == buffer.stride.is_some()
            }
            (ResourceKind::Constants { bytes }, Content::Constants(buffer)) => {
                4 * buffer.words.len() >= *bytes as usize
            }
            (ResourceKind::Sampler { comparison }, Content::Sampler(sampler)) => {
                *comparison == sampler.comparison.is_some()
            }
            (&ResourceKind::Texture { shape, scalar, width }, Content::Texture(texture)) => {
                // A depth texture that nothing compares is not read at all, or the interpreter objects.
                let format = if self.compared || texture.format != TexelFormat::Depth {
                    texture.format
                } else {
                    TexelFormat::Float
                };
                texture.shape == shape
                    && format == self.texel_format(scalar)
                    && u32::from(width) <= texture.channels
            }
            (ResourceKind::Scene, Content::Scene(_)) => true,
            _ => false,
        }
    }

    pub fn stand_in(&self) -> Option<model::Resource> {
        let words = |word: u32| vec![word; 6 * 4096];
        let content = match self.kind {
            ResourceKind::Buffer { writable, ref element } => {
                let buffer = Buffer { words: words(1), stride: element.as_ref().map(|_| 4) };
                if writable { Content::RwBuffer(buffer) } else { Content::Buffer(buffer) }
            }
            ResourceKind::Constants { .. } => Content::Constants(Buffer::raw(words(1))),
            ResourceKind::Texture { shape, scalar, .. } => {
                let one = if scalar == Scalar::Float { 1f32.to_bits() } else { 1 };
                let format = self.texel_format(scalar);
                Content::Texture(Texture {
                    format,
                    channels: 4,
                    width: 32,
                    height: 32,
                    levels: 1,
                    words: words(one),
                    shape,
                })
            }
            ResourceKind::Sampler { comparison } => {
                let comparison = comparison.then_some(Comparison::Less);
                Content::Sampler(Sampler { filter: Filter::Nearest, address: Address::Clamp, comparison })
            }
            ResourceKind::Scene => Content::Scene(Vec::new()),
        };
        let Register { index, space, .. } = self.register()?;
        Some(model::Resource { name: self.name.clone(), index, space, content })
    }
}
