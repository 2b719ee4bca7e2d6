//! Reads the textures of an execution test, and the samplers for them.

use model::{Address, Comparison, Filter, Sampler, Shape, TexelFormat, Texture};

use super::data::Format;
use super::pipeline::{AddressMode, Buffer, Extent, PipelineDescription, SamplerKind};
use super::{Malformed, Problem, Unsupported};

pub(super) const MAX_TEXTURE_SIDE: u32 = 16384;
pub(super) const MAX_LAYERS: u32 = 256;

pub(super) fn sampler(pipeline: &PipelineDescription, name: &str) -> Result<Sampler, Problem> {
    let Some(given) = pipeline.samplers.iter().find(|sampler| sampler.name == name) else {
        return Err(Malformed::NoSuchSampler { name: name.into() }.into());
    };
    let filter = given.min_filter.unwrap_or(Filter::Linear);
    let has_two_filters = given.mag_filter.unwrap_or(Filter::Linear) != filter;
    let has_levels = given.min_level.is_some() || given.max_level.is_some() || given.level_bias.is_some();
    if has_two_filters || has_levels {
        return Err(Unsupported::Filtering { sampler: name.into() }.into());
    }
    let address = match given.address {
        None | Some(AddressMode::Clamp) => Address::Clamp,
        Some(AddressMode::Repeat) => Address::Repeat,
        Some(AddressMode::Mirror) => Address::Mirror,
        Some(other @ (AddressMode::Border | AddressMode::MirrorOnce)) => {
            return Err(Unsupported::AddressMode(other).into());
        }
    };
    let comparison = match given.kind {
        Some(SamplerKind::SamplerComparison) => Some(given.comparison_op.unwrap_or(Comparison::Never)),
        Some(SamplerKind::Sampler) | None => None,
    };
    Ok(Sampler { filter, address, comparison })
}

/// Makes a texture of `words`, with the format and the sizes that `buffer` states.
pub(super) fn texture(buffer: &Buffer, words: Vec<u32>, shape: Shape) -> Result<Texture, Problem> {
    let name = buffer.name.clone();
    let channels = buffer.channels.unwrap_or(1);
    let format = match (buffer.format, channels) {
        (Format::Float32, 1 | 2 | 4) => TexelFormat::Float,
        (Format::Int32, 1 | 2 | 4) => TexelFormat::Int,
        (Format::UInt32 | Format::Hex32, 1 | 2 | 4) => TexelFormat::Uint,
        (Format::Depth32, 1) => TexelFormat::Depth,
        (format, _) => return Err(Unsupported::Texels { texture: name, channels, format }.into()),
    };
    if shape == Shape::Row && words.len().is_multiple_of(channels as usize) {
        let width = words.len() as u32 / channels;
        return Ok(Texture { format, channels, width, height: 1, levels: 1, words, shape });
    }
    let Some(Extent { width, height, depth, mip_levels }) = buffer.output_props else {
        return Err(Malformed::NoExtent { texture: name }.into());
    };
    let levels = mip_levels.unwrap_or(1);
    let sides = 1..=MAX_TEXTURE_SIDE;
    if !sides.contains(&width)
        || !sides.contains(&height)
        || levels == 0
        || levels > width.max(height).ilog2() + 1
    {
        return Err(Malformed::TextureSides { texture: name }.into());
    }
    let layers = match (shape, depth.unwrap_or(1)) {
        (Shape::Flat | Shape::Line, _) => 1,
        (Shape::Cube, 6) if width == height => 6,
        (Shape::Array, layers @ 1..=MAX_LAYERS) => layers,
        (
            Shape::LineArray
            | Shape::Volume
            | Shape::CubeArray
            | Shape::Multisampled
            | Shape::MultisampledArray,
            layers,
        ) => {
            let per_element = if shape.is_cube() {
                6
            } else if shape.is_multisampled() {
                Texture::SAMPLES
            } else {
                1
            };
            // Upstream's own tests count the layers of these in fields that we do not read.
            let texels = u64::from(width) * u64::from(height) * u64::from(layers);
            if levels > 1
                || !layers.is_multiple_of(per_element)
                || texels * u64::from(channels) != words.len() as u64
            {
                return Err(Unsupported::Layers { texture: name }.into());
            }
            layers
        }
        _ => return Err(Malformed::TextureLayers { texture: name }.into()),
    };
    let texture = Texture { format, channels, width, height, levels, words, shape };
    let needed = texture.level_start(levels) * layers as usize;
    if needed != texture.words.len() {
        return Err(Malformed::TexelCount { texture: name, needed, given: texture.words.len() }.into());
    }
    Ok(texture)
}
