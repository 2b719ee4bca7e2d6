//! What a shader expects to be bound, and made-up inputs that fit it.

use model::{
    Address, Buffer, Comparison, Content, Filter, Inputs, Interpolant, Raster, Register, Sampler, Shape,
    TexelFormat, Texture,
};

use crate::ir::{PixelInput, Resource, ResourceId};
use crate::{Cell, Packing, ResourceKind, Scalar};

/// Of a structured or typed buffer. It gives each thread of the largest group its own.
const ELEMENTS: usize = 1024;
const MOST_BUFFER_BYTES: usize = 1 << 20;
const RAW_WORDS: usize = 16 * ELEMENTS;
const TEXTURE_SIDE: u32 = 32;

/// The resources whose types we know.
pub struct Declarations {
    pub(crate) resources: Vec<Resource>,
    pub(crate) packing: Packing,
    pub(crate) rebinds: bool,
    pub(crate) constants: Vec<(String, ResourceId, u32)>,
    /// `None` unless this is a pixel shader whose signature we understand.
    pub(crate) interpolants: Option<Vec<PixelInput>>,
}

impl Declarations {
    /// After the name of a `sampler2D`, it names that one's texture.
    pub const TEXTURE_SUFFIX: &str = ".texture";

    pub fn register(&self, name: &str) -> Option<Register> {
        self.resources.iter().find(|resource| resource.name == name)?.register()
    }

    /// How many channels the shader's type gives the typed buffer or the writable texture at `register`.
    pub fn texel_width(&self, register: Register) -> Option<u8> {
        match self.resources.iter().find(|resource| resource.register() == Some(register))?.kind {
            ResourceKind::Texels { width, .. } => Some(width),
            _ => None,
        }
    }

    /// The declared type of the scalar that has this word of a structured or a constant buffer, and whether the word is that
    /// scalar's second.
    pub fn scalar_at(&self, register: Register, word: usize) -> Option<(Scalar, bool)> {
        let resource = self.resources.iter().find(|resource| resource.register() == Some(register))?;
        let mut bit = u32::try_from(word).ok()?.checked_mul(32)?;
        let cells: Vec<(Cell, Scalar)> = match &resource.kind {
            ResourceKind::Buffer { element: Some(element), .. } => {
                let packed = self.packing.pack(element);
                bit = bit.checked_rem(8 * packed.size)?;
                packed.cells.into_iter().zip(element.scalars()).collect()
            }
            _ => resource.constants.clone(),
        };
        let (cell, kind) =
            cells.into_iter().find(|(cell, _)| (cell.offset..cell.offset + cell.width).contains(&bit))?;
        Some((kind, bit - cell.offset >= 32))
    }

    /// The buffer that holds a constant, and its first byte there.
    pub fn constant(&self, name: &str) -> Option<(Register, u32)> {
        let &(_, buffer, byte) = self.constants.iter().find(|(known, ..)| known == name)?;
        Some((self.resources[buffer].register()?, byte))
    }

    /// Each resource's name and register, if a compiler may bind one elsewhere: it has no register, or a
    /// Vulkan binding. The elements of an array are called `name[0]` and so on.
    pub fn registers_by_name(&self) -> Option<Vec<(&str, Register)>> {
        let named =
            self.resources.iter().filter_map(|resource| Some((resource.name.as_str(), resource.register()?)));
        self.rebinds.then(|| named.collect())
    }

    /// Inputs for one group. Each scalar is the `next` number as its own type, a texture counts up from one, and an
    /// interpolant has so many sixteenths at each corner.
    pub fn inputs(&self, next: &mut dyn FnMut() -> u8) -> Inputs {
        let filled = |resource: &Resource| {
            let Register { index, space, .. } = resource.register()?;
            Some(model::Resource {
                name: resource.name.clone(),
                index,
                space,
                content: self.content(resource, next),
            })
        };
        let resources = self.resources.iter().filter_map(filled).collect();
        let mut interpolant = |input: &PixelInput| {
            let semantic = input.semantic.clone()?;
            let components = (0..input.width).map(|_| [(); 3].map(|()| (f32::from(next()) / 16.0).to_bits()));
            Some(Interpolant { semantic, components: components.collect() })
        };
        let raster = self
            .interpolants
            .as_ref()
            .map(|all| Raster { interpolants: all.iter().filter_map(&mut interpolant).collect() });
        Inputs { raster, ..Inputs::new(resources) }
    }

    fn content(&self, resource: &Resource, next: &mut dyn FnMut() -> u8) -> Content {
        match resource.kind {
            ResourceKind::Buffer { writable, ref element } => {
                let buffer = match element {
                    None => Buffer::raw((0..RAW_WORDS).map(|_| next().into()).collect()),
                    Some(element) => {
                        let packed = self.packing.pack(element);
                        let count = (MOST_BUFFER_BYTES / packed.size as usize).clamp(1, ELEMENTS) as u32;
                        let cells: Vec<_> = packed.cells.into_iter().zip(element.scalars()).collect();
                        let shifted = (0..count).flat_map(|at| {
                            cells.iter().map(move |&(cell, kind)| {
                                (Cell { offset: cell.offset + 8 * at * packed.size, ..cell }, kind)
                            })
                        });
                        Buffer { words: words(count * packed.size, shifted, next), stride: Some(packed.size) }
                    }
                };
                if writable { Content::RwBuffer(buffer) } else { Content::Buffer(buffer) }
            }
            ResourceKind::Constants { bytes } => Content::Constants(Buffer::raw(words(
                bytes.max(1).next_multiple_of(16),
                resource.constants.iter().copied(),
                next,
            ))),
            ResourceKind::Texture { shape, scalar, .. } => {
                Content::Texture(texture(resource.texel_format(scalar), shape, 4, next))
            }
            ResourceKind::Texels { writable, shape, scalar, width } => {
                let texels =
                    texture(resource.texel_format(scalar), shape, u32::from(width).next_power_of_two(), next);
                if writable { Content::RwTexture(texels) } else { Content::Texture(texels) }
            }
            ResourceKind::Sampler { comparison } => Content::Sampler(Sampler {
                filter: Filter::Nearest,
                address: Address::Clamp,
                comparison: comparison.then_some(Comparison::Less),
            }),
            ResourceKind::Scene => {
                let corners = [[-8f32, -8.0, 4.0], [24.0, -8.0, 4.0], [-8.0, 24.0, 4.0]];
                Content::Scene(vec![corners.map(|corner| corner.map(f32::to_bits))])
            }
        }
    }
}

fn words(bytes: u32, cells: impl Iterator<Item = (Cell, Scalar)>, next: &mut dyn FnMut() -> u8) -> Vec<u32> {
    let mut words = vec![0; bytes.div_ceil(4) as usize];
    for (cell, kind) in cells {
        let bits = match (kind, next()) {
            (Scalar::Bool, number) => u64::from(number & 1),
            (Scalar::Half, number) => half::f16::from(number).to_bits().into(),
            (Scalar::Float, number) => f32::from(number).to_bits().into(),
            (Scalar::Double, number) => f64::from(number).to_bits(),
            (_, number) => u64::from(number) & u64::MAX >> (64 - cell.width),
        };
        let shifted = u128::from(bits) << (cell.offset % 32);
        for (word, shift) in words.iter_mut().skip(cell.offset as usize / 32).zip([0, 32, 64]) {
            *word |= (shifted >> shift) as u32;
        }
    }
    words
}

fn texture(format: TexelFormat, shape: Shape, channels: u32, next: &mut dyn FnMut() -> u8) -> Texture {
    let channels = if format == TexelFormat::Depth { 1 } else { channels };
    let (width, height, layers) = match shape {
        Shape::Row => (ELEMENTS as u32, 1, 1),
        Shape::Flat => (TEXTURE_SIDE, TEXTURE_SIDE, 1),
        Shape::Array | Shape::Cube => (TEXTURE_SIDE, TEXTURE_SIDE, 6),
    };
    let first = u32::from(next());
    let texel = |at: u32| {
        let number = if shape == Shape::Row { next().into() } else { (first + at) % 251 };
        match format {
            TexelFormat::Float => (number as f32).to_bits(),
            TexelFormat::Depth => (number as f32 / 256.0).to_bits(),
            TexelFormat::Int | TexelFormat::Uint => number,
        }
    };
    Texture {
        format,
        channels,
        width,
        height,
        levels: 1,
        words: (0..width * height * layers * channels).map(texel).collect(),
        shape,
    }
}
