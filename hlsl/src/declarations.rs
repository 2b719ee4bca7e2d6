//! What a shader expects to be bound, and made-up inputs that fit it.

use model::{
    Address, Buffer, Comparison, Content, Filter, Inputs, Interpolant, Raster, Register, Sampler, Shape,
    TexelFormat, Texture,
};

use crate::ir::{PixelInput, Resource, ResourceId};
use crate::{Cell, Packing, ResourceKind, Scalar};

const MOST_BUFFER_BYTES: usize = 1 << 20;
/// An array has many resources and a volume many slices, so each side of those is shorter by this factor.
const CROWDING: u32 = 2;

/// How large made-up resources are.
#[derive(Clone, Copy)]
pub struct Extent {
    /// Of a texture.
    pub side: u32,
    /// Of a structured or typed buffer. A byte-address buffer has 16 words for each.
    pub elements: u32,
}

impl Extent {
    /// It gives each thread of the largest group its own element and its own texel.
    const OF_LARGEST_GROUP: Self = Self { side: 32, elements: 1024 };

    /// Where a counter starts, so that there are elements to consume and room to append more.
    fn first_count(self) -> u32 {
        self.elements / 4
    }
}

type Cells = Vec<(Cell, Scalar)>;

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
        let (cells, period) = self.cells(register)?;
        let bit = u32::try_from(word).ok()?.checked_mul(32)?;
        let bit = period.map_or(Some(bit), |period| bit.checked_rem(period))?;
        let (cell, kind) =
            cells.into_iter().find(|(cell, _)| (cell.offset..cell.offset + cell.width).contains(&bit))?;
        Some((kind, bit - cell.offset >= 32))
    }

    /// The same for each of the first `count` words of one element, or of a constant buffer.
    pub fn words_at(&self, register: Register, count: usize) -> Vec<Option<(Scalar, bool)>> {
        let mut words = vec![None; count];
        for (cell, kind) in self.cells(register).into_iter().flat_map(|(cells, _)| cells) {
            let own = words.iter_mut().skip(cell.offset as usize / 32).take(cell.width.div_ceil(32) as usize);
            own.zip([false, true]).for_each(|(word, is_upper)| *word = Some((kind, is_upper)));
        }
        words
    }

    /// Each scalar's place and kind. A structured buffer repeats them after so many bits.
    fn cells(&self, register: Register) -> Option<(Cells, Option<u32>)> {
        let resource = self.resources.iter().find(|resource| resource.register() == Some(register))?;
        Some(match &resource.kind {
            ResourceKind::Buffer { element: Some(element), .. } => {
                let packed = self.packing.pack(element);
                (packed.cells.into_iter().zip(element.scalars()).collect(), Some(8 * packed.size))
            }
            _ => (resource.constants.clone(), None),
        })
    }

    /// The buffer that holds a constant, and its first byte there.
    pub fn constant(&self, name: &str) -> Option<(Register, u32)> {
        let &(_, buffer, byte) = self.constants.iter().find(|(known, ..)| known == name)?;
        Some((self.resources[buffer].register()?, byte))
    }

    /// Each resource's name and register, if a compiler may bind one elsewhere: it has no register, or a
    /// Vulkan binding. The elements of an array are called `name[0]` and so on.
    pub fn registers_by_name(&self) -> Option<Vec<(&str, Register)>> {
        // A counter goes with its buffer, and push constants have no register.
        let is_bound = |register: &Register| {
            register.space != Register::COUNTER_SPACE && *register != Register::PUSH_CONSTANTS
        };
        let named = self
            .resources
            .iter()
            .filter(|resource| !resource.is_in_heap)
            .filter_map(|resource| Some((resource.name.as_str(), resource.register().filter(is_bound)?)));
        self.rebinds.then(|| named.collect())
    }

    /// Inputs for one group, for the resources that the entry point may use. Each scalar is the `next` number as its own type, a texture counts up from one, and an
    /// interpolant has so many sixteenths at each corner.
    pub fn inputs(&self, next: &mut dyn FnMut() -> u8) -> Inputs {
        self.inputs_within(Extent::OF_LARGEST_GROUP, next)
    }

    pub fn inputs_within(&self, extent: Extent, next: &mut dyn FnMut() -> u8) -> Inputs {
        let filled = |resource: &Resource| {
            let Register { index, space, .. } = resource.register().filter(|_| resource.is_reached)?;
            Some(model::Resource {
                name: resource.name.clone(),
                index,
                space,
                content: self.content(resource, extent, next),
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

    fn content(&self, resource: &Resource, extent: Extent, next: &mut dyn FnMut() -> u8) -> Content {
        match resource.kind {
            ResourceKind::Buffer { writable, ref element } => {
                let buffer = match element {
                    None if resource
                        .register()
                        .is_some_and(|register| register.space == Register::COUNTER_SPACE) =>
                    {
                        Buffer::raw(vec![extent.first_count()])
                    }
                    None => Buffer::raw((0..16 * extent.elements).map(|_| next().into()).collect()),
                    Some(element) => {
                        let packed = self.packing.pack(element);
                        let count = ((MOST_BUFFER_BYTES >> (4 * u32::from(resource.is_element)))
                            / packed.size as usize)
                            .clamp(1, extent.elements as usize) as u32;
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
                Content::Texture(texture(resource, scalar, shape, 4, extent, next))
            }
            ResourceKind::Texels { writable, shape, scalar, width } => {
                let texels =
                    texture(resource, scalar, shape, u32::from(width).next_power_of_two(), extent, next);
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
            (Scalar::Float | Scalar::Min16Float, number) => f32::from(number).to_bits().into(),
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

fn texture(
    resource: &Resource,
    scalar: Scalar,
    shape: Shape,
    channels: u32,
    extent: Extent,
    next: &mut dyn FnMut() -> u8,
) -> Texture {
    let format = resource.texel_format(scalar);
    let side =
        if resource.is_element || shape == Shape::Volume { extent.side / CROWDING } else { extent.side };
    let channels = if format == TexelFormat::Depth { 1 } else { channels };
    let (width, height, layers) = match shape {
        Shape::Row => (extent.elements, 1, 1),
        Shape::Line => (side * side, 1, 1),
        Shape::LineArray => (side * side, 1, 6),
        Shape::Flat => (side, side, 1),
        Shape::Array | Shape::Cube => (side, side, 6),
        Shape::Volume => (side, side, side),
        Shape::CubeArray => (side, side, 12),
        Shape::Multisampled => (side, side, Texture::SAMPLES),
        Shape::MultisampledArray => (side, side, 2 * Texture::SAMPLES),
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
