//! Declared resources, and the inputs that fit them.

use model::{Address, Buffer, Comparison, Content, Filter, Register, Sampler, TexelFormat, Texture};

use crate::Scalar;

#[derive(Debug)]
pub struct Resource {
    pub name: String,
    pub kind: ResourceKind,
    pub register: Register,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceKind {
    Buffer {
        writable: bool,
    },
    /// `compared` says whether comparisons or plain reads use it, and is `None` if nothing does.
    Texture {
        scalar: Scalar,
        width: u8,
        compared: Option<bool>,
    },
    Sampler {
        comparison: bool,
    },
}

fn texel_format(scalar: Scalar, compared: bool) -> TexelFormat {
    match scalar {
        Scalar::Float if compared => TexelFormat::Depth,
        Scalar::Float => TexelFormat::Float,
        Scalar::Int => TexelFormat::Int,
        Scalar::Uint | Scalar::Bool => TexelFormat::Uint,
    }
}

impl ResourceKind {
    pub fn accepts(self, content: &Content) -> bool {
        match (self, content) {
            (Self::Buffer { .. }, Content::Buffer(buffer) | Content::RwBuffer(buffer)) => {
                buffer.stride.is_none()
            }
            (Self::Sampler { comparison }, Content::Sampler(sampler)) => {
                comparison == sampler.comparison.is_some()
            }
            (Self::Texture { compared: None, .. }, Content::Texture(_)) => true,
            (Self::Texture { scalar, width, compared: Some(compared) }, Content::Texture(texture)) => {
                texture.format == texel_format(scalar, compared) && u32::from(width) <= texture.channels
            }
            _ => false,
        }
    }
}

impl Resource {
    pub fn stand_in(&self) -> model::Resource {
        let words = |word: u32| vec![word; 4096];
        let content = match self.kind {
            ResourceKind::Buffer { writable: true } => Content::RwBuffer(Buffer::raw(words(1))),
            ResourceKind::Buffer { writable: false } => Content::Buffer(Buffer::raw(words(1))),
            ResourceKind::Texture { scalar, compared, .. } => {
                let (format, one) = (
                    texel_format(scalar, compared == Some(true)),
                    if scalar == Scalar::Float { 1f32.to_bits() } else { 1 },
                );
                Content::Texture(Texture {
                    format,
                    channels: 4,
                    width: 32,
                    height: 32,
                    levels: 1,
                    words: words(one),
                })
            }
            ResourceKind::Sampler { comparison } => {
                let comparison = comparison.then_some(Comparison::Less);
                Content::Sampler(Sampler { filter: Filter::Nearest, address: Address::Clamp, comparison })
            }
        };
        model::Resource {
            name: self.name.clone(),
            index: self.register.index,
            space: self.register.space,
            content,
        }
    }
}
