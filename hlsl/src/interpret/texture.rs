//! Loads, point samples and gathers, for a strict run.

use model::{Filter, Sampler, Shape, TexelFormat, Texture};

use super::Defined;
use super::undefined::Undefined;
use super::value::{Value, Word};
use crate::Scalar;

/// Hardware keeps 8 bits of a position within a texel. This is safely coarser.
const TEXEL_MARGIN: f64 = 1.0 / 64.0;
/// Depth textures keep 16 bits. This is safely coarser.
pub(super) const DEPTH_MARGIN: f64 = 1.0 / 4096.0;
/// The farthest from the origin, in texels, that fixed-point hardware is sure to reach.
pub(super) const FARTHEST_TEXEL: f64 = 16384.0;

/// Hardware keeps 4 bits of a level of detail's fraction.
pub(super) const DETAIL_MARGIN: f64 = 1.0 / 8.0;
/// The least that Vulkan lets a device clamp a bias to.
pub(super) const MAX_BIAS: f64 = 2.0;

/// The texels of a gather, from its upper left one.
pub(super) const FOOTPRINT: [[i64; 2]; 4] = [[0, 1], [1, 1], [1, 0], [0, 0]];

fn pair(value: &[Word]) -> [i64; 2] {
    [0, 1].map(|axis| value[axis].integer() as i64)
}

fn channels(texture: &Texture, texel: &[u32], kinds: &[Scalar]) -> Defined<Value> {
    if texture.format == TexelFormat::Depth {
        return Err(Undefined::DepthRead);
    }
    texel.iter().zip(kinds).map(|(&bits, &kind)| Word::from_bits(kind, bits.into())).collect()
}

pub(super) fn load(texture: &Texture, operands: &[&Value], kinds: &[Scalar]) -> Defined<Value> {
    let ([x, y], [dx, dy]) = (pair(operands[0]), pair(operands[1]));
    let unsigned =
        |at: usize| u32::try_from(operands[0][at].integer()).or(Err(Undefined::LoadOutsideTexture));
    let (layer, level) =
        if texture.shape == Shape::Array { (unsigned(2)?, unsigned(3)?) } else { (0, unsigned(2)?) };
    // An implementation may check the range before it adds the offset.
    texture.texel(layer, level, [x, y]).ok_or(Undefined::LoadOutsideTexture)?;
    channels(
        texture,
        texture.texel(layer, level, [x + dx, y + dy]).ok_or(Undefined::LoadOutsideTexture)?,
        kinds,
    )
}

#[derive(Clone, Copy)]
struct Texel {
    layer: u32,
    level: u32,
    position: [i64; 2],
}

/// The texel that holds the point `shift` texels before `coordinate`.
fn texel_at(texture: &Texture, level: u32, coordinate: &[Word], shift: f64) -> Defined<Texel> {
    let coordinate = [0, 1, 2, 3].map(|axis| coordinate.get(axis).map_or(0.0, |word| word.number()));
    let ((layer, point), size) = (texture.shape.locate(coordinate, texture.layers()), texture.size(level));
    let position = [0, 1].map(|axis| point[axis] * f64::from(size[axis]) - shift);
    let is_clear = |at: f64| (at - at.round()).abs() >= TEXEL_MARGIN && at.abs() <= FARTHEST_TEXEL;
    if !position.into_iter().all(is_clear)
        || (texture.shape == Shape::Array && !is_clear(coordinate[2] + 0.5))
    {
        return Err(Undefined::CoordinateOnTexelEdge);
    }
    Ok(Texel { layer, level, position: position.map(|at| at.floor() as i64) })
}

fn addressed<'a>(
    texture: &'a Texture,
    sampler: Sampler,
    texel: Texel,
    steps: &[[i64; 2]],
) -> Defined<&'a [u32]> {
    let size = texture.size(texel.level);
    let moved = [0, 1].map(|axis| texel.position[axis] + steps.iter().map(|step| step[axis]).sum::<i64>());
    let position = [0, 1].map(|axis| sampler.address.wrap(moved[axis], size[axis]));
    if texture.shape == Shape::Cube && position != moved {
        return Err(Undefined::AcrossCubeEdge);
    }
    texture.texel(texel.layer, texel.level, position).ok_or(Undefined::ShortTexture)
}

/// The one level that every device takes for any of these gradients.
pub(super) fn level_for(texture: &Texture, choices: &[[[f64; 2]; 2]], bias: f64) -> Defined<u32> {
    let bounds = choices.iter().map(|&gradients| texture.detail(gradients));
    let mut levels = bounds
        .flat_map(|[least, most]| [least - DETAIL_MARGIN, most + DETAIL_MARGIN])
        .map(|detail| texture.nearest_level(detail + bias));
    let first = levels.next().unwrap_or(0);
    let is_settled =
        texture.levels == 1 || (texture.shape != Shape::Cube && levels.all(|level| level == first));
    if is_settled && bias.abs() <= MAX_BIAS { Ok(first) } else { Err(Undefined::AmbiguousLevel) }
}

/// `SampleLevel` or `SampleGrad`, from the coordinate on.
pub(super) fn sample_alone(
    texture: &Texture,
    sampler: Sampler,
    operands: &[&Value],
    kinds: &[Scalar],
) -> Defined<Value> {
    let level = match *operands {
        [_, across, down, _] => level_for(
            texture,
            &[[across, down].map(|gradient| [0, 1].map(|axis| gradient[axis].number()))],
            0.0,
        )?,
        _ if operands[1][0].number().fract() != 0.0 => return Err(Undefined::FilteredSample),
        _ => texture.nearest_level(operands[1][0].number()),
    };
    sample(texture, sampler, level, [operands[0], operands[operands.len() - 1]], kinds)
}

pub(super) fn sample(
    texture: &Texture,
    sampler: Sampler,
    level: u32,
    [coordinate, offset]: [&Value; 2],
    kinds: &[Scalar],
) -> Defined<Value> {
    if sampler.filter != Filter::Nearest {
        return Err(Undefined::FilteredSample);
    }
    let position = texel_at(texture, level, coordinate, 0.0)?;
    channels(texture, addressed(texture, sampler, position, &[pair(offset)])?, kinds)
}

pub(super) fn gather(
    texture: &Texture,
    sampler: Sampler,
    channel: u8,
    operands: &[&Value],
    kind: Scalar,
) -> Defined<Value> {
    let corner = texel_at(texture, 0, operands[0], 0.5)?;
    let offsets = &operands[if sampler.comparison.is_some() { 2 } else { 1 }..];
    let component = |(within, offset): (&[i64; 2], &&Value)| {
        let offset = pair(offset);
        if offset.iter().any(|step| !(-32..=31).contains(step)) {
            return Err(Undefined::GatherOffset);
        }
        let bits = addressed(texture, sampler, corner, &[*within, offset])?[usize::from(channel)];
        let Some(comparison) = sampler.comparison else { return Ok(channels(texture, &[bits], &[kind])?[0]) };
        let (reference, depth) = (operands[1][0].number(), f32::from_bits(bits));
        if !(0.0..=1.0).contains(&reference)
            || !(0.0..=1.0).contains(&depth)
            || (reference - f64::from(depth)).abs() < DEPTH_MARGIN
        {
            return Err(Undefined::CloseDepthComparison);
        }
        Word::bool(comparison.passes(reference as f32, depth)).convert(Scalar::Float)
    };
    FOOTPRINT.iter().zip(offsets.iter().cycle()).map(component).collect()
}

/// Of a texel at level 0, in bytes.
pub(super) fn address(texture: &Texture, position: &[Word]) -> Defined<Word> {
    let [x, y, layer] = [0, 1, 2].map(|axis| position.get(axis).map_or(0, |word| word.integer() as u32));
    if x >= texture.width || y >= texture.height || layer >= texture.layers() {
        return Err(Undefined::PositionOutsideTexture);
    }
    let in_layer = (y as usize * texture.width as usize + x as usize) * texture.channels as usize;
    Word::whole(Scalar::Uint, 4 * (layer as usize * texture.level_start(texture.levels) + in_layer) as i128)
}
