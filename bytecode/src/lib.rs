//! Interprets Direct3D 9's tokens, DXBC, DXIL and SPIR-V, to see which stage's output is the first that is wrong.
//! Knows nothing of HLSL, of translators or of drivers.
//!
//! Each format is lowered to one small scalar machine. What a format leaves undefined becomes a
//! fixed junk value, so that code which relies on it gives a wrong result.

mod alu;
mod container;
mod diff;
mod direct3d9;
mod dxbc;
mod dxil;
pub mod locate;
mod machine;
mod operands;
mod pixel;
mod program;
mod ray;
pub mod reflection;
mod spirv;
pub mod spirv_module;
mod texture;

use std::collections::{BTreeMap, HashMap};

use model::{Content, Inputs, Outputs, Register, Shape};

pub use container::{ContainerError, check_container};
pub use diff::diff;
pub use direct3d9::{Symbol, SymbolsError, symbols};

pub enum Code {
    /// A pixel shader for shader model 3, or an effect that holds one, and where the inputs have its symbols.
    Direct3d9(Vec<u8>, Homes),
    /// A container from FXC.
    Dxbc(Vec<u8>),
    /// DXC's disassembly.
    Dxil(String),
    /// A valid module, with each resource at its [`model::Register::binding`].
    Spirv(Vec<u32>),
}

/// Where the inputs have what a Direct3D 9 shader names.
#[derive(Clone, Debug, Default)]
pub struct Homes {
    /// For each `c` register, a constant buffer and a byte in it.
    pub constants: BTreeMap<u32, (Register, u32)>,
    /// For each `s` register, a texture and a sampler.
    pub samplers: BTreeMap<u32, [Register; 2]>,
}

/// The threads of one group, or of the draw.
pub struct ThreadGroup {
    pub size: [u32; 3],
    pub wave_size: u32,
    /// Each thread's wave and lane.
    pub seats: Vec<(u32, u32)>,
    /// What the code calls each of the inputs' interpolants.
    pub semantics: Vec<String>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    #[error("{0} is not interpreted")]
    Unsupported(String),
    #[error("the code runs too long")]
    TooLong,
}

type Result<T> = std::result::Result<T, Stop>;

fn unsupported(what: impl std::fmt::Display) -> Stop {
    Stop::Unsupported(what.to_string())
}

/// Runs a compute or a pixel shader, for at most `max_steps` instructions summed over its threads.
pub fn run(code: &Code, inputs: &Inputs, group: &ThreadGroup, max_steps: u64) -> Result<Outputs> {
    machine::run(&lower(code, inputs, group)?, inputs, group, max_steps, &mut machine::Unwatched)
}

fn lower(code: &Code, inputs: &Inputs, group: &ThreadGroup) -> Result<program::Program> {
    let typed = |resource: &model::Resource| match &resource.content {
        Content::Texture(texture) | Content::RwTexture(texture) if texture.shape == Shape::Row => {
            Some((resource.register(), texture.channels))
        }
        _ => None,
    };
    let channels: HashMap<Register, u32> = inputs.resources.iter().filter_map(typed).collect();
    let is_beyond = |resource: &model::Resource| match typed(resource) {
        Some(_) => !matches!(code, Code::Dxil(_)),
        None => matches!(resource.content, Content::RwTexture(_)),
    };
    if inputs.resources.iter().any(is_beyond) {
        return Err(unsupported("a typed buffer or a writable texture"));
    }
    match code {
        Code::Direct3d9(tokens, homes) => direct3d9::lower(tokens, homes, &group.semantics),
        Code::Dxbc(container) => dxbc::lower(container, &group.semantics),
        Code::Dxil(text) => dxil::lower(text, channels, &group.semantics),
        Code::Spirv(words) => spirv::lower(words),
    }
}
