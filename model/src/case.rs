use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Flags, Sampler, Texture};

/// Everything needed to compile, execute and judge one shader.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Case {
    pub source: String,
    pub flags: Flags,
    /// `None` for a bare shader, which is compiled and validated only.
    pub inputs: Option<Inputs>,
    /// `None` when the right outputs are unknown or depend on the lane layout.
    pub expected: Option<Outputs>,
}

/// The words of each writable buffer after a dispatch, by resource name.
pub type Outputs = BTreeMap<String, Vec<u32>>;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Inputs {
    pub resources: Vec<Resource>,
    pub groups: [u32; 3],
    /// The wave size to execute at, where the adapter offers a choice.
    #[serde(default)]
    pub wave_size: Option<u32>,
}

impl Inputs {
    pub fn has_scene(&self) -> bool {
        self.resources.iter().any(|resource| matches!(resource.content, Content::Scene(_)))
    }

    /// For one group, at the adapter's own wave size.
    pub fn new(resources: Vec<Resource>) -> Self {
        Self { resources, groups: [1; 3], wave_size: None }
    }

    pub fn at(&self, register: Register) -> Option<&Resource> {
        self.resources.iter().find(|resource| resource.register() == register)
    }

    /// The outputs of a shader that writes nothing.
    pub fn untouched_outputs(&self) -> Outputs {
        let writable = |resource: &Resource| match &resource.content {
            Content::RwBuffer(buffer) => Some((resource.name.clone(), buffer.words.clone())),
            _ => None,
        };
        self.resources.iter().filter_map(writable).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Resource {
    pub name: String,
    pub index: u32,
    pub space: u32,
    pub content: Content,
}

impl Resource {
    pub fn register(&self) -> Register {
        let class = match self.content {
            Content::Constants(_) => RegisterClass::Constants,
            Content::Buffer(_) | Content::Texture(_) | Content::Scene(_) => RegisterClass::ReadOnly,
            Content::Sampler(_) => RegisterClass::Sampler,
            Content::RwBuffer(_) => RegisterClass::Writable,
        };
        Register { class, index: self.index, space: self.space }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Content {
    Constants(Buffer),
    Buffer(Buffer),
    RwBuffer(Buffer),
    Texture(Texture),
    Sampler(Sampler),
    /// An acceleration structure with one instance of these opaque triangles.
    Scene(Vec<Triangle>),
}

/// Three corners, each as the bits of three floats.
pub type Triangle = [[u32; 3]; 3];

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Buffer {
    pub words: Vec<u32>,
    /// The element size in bytes of a structured buffer.
    pub stride: Option<u32>,
}

impl Buffer {
    pub fn raw(words: Vec<u32>) -> Self {
        Self { words, stride: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum RegisterClass {
    Constants,
    ReadOnly,
    Sampler,
    Writable,
}

impl RegisterClass {
    pub const ALL: [Self; 4] = [Self::Constants, Self::ReadOnly, Self::Sampler, Self::Writable];

    /// Room for each class's registers among a descriptor set's bindings.
    const SPAN: u32 = 1 << 16;

    pub fn letter(self) -> char {
        match self {
            Self::Constants => 'b',
            Self::ReadOnly => 't',
            Self::Sampler => 's',
            Self::Writable => 'u',
        }
    }

    /// The Vulkan binding of this class's register 0. Every pipeline shifts by it, so that `t0`
    /// and `u0` do not collide.
    pub fn first_binding(self) -> u32 {
        self as u32 * Self::SPAN
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Register {
    pub class: RegisterClass,
    pub index: u32,
    pub space: u32,
}

impl Register {
    /// The inputs hold entry N of the descriptor heap as register N of this space.
    pub const HEAP_SPACE: u32 = 3;

    /// The binding within the descriptor set numbered `space`.
    pub fn binding(self) -> u32 {
        self.class.first_binding().saturating_add(self.index)
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.class.letter(), self.index)?;
        if self.space != 0 {
            write!(f, ", space{}", self.space)?;
        }
        Ok(())
    }
}
