//! Loads, samples and gathers. Where a device may pick among texels or weights, the result covers all that it may pick.

use std::ops::RangeInclusive;

use model::{Comparison, Filter, Sampler, Shape, TexelFormat, Texture};

use super::Doubt;
use super::bounded::{Bounded, extremes};
use super::intrinsic::select;
use super::operator::{binary, convert, decode};
use crate::Scalar;
use crate::interpret::texture::{DEPTH_MARGIN, DETAIL_MARGIN, FARTHEST_TEXEL, FOOTPRINT, MAX_BIAS};
use crate::interpret::undefined::Undefined;
use crate::interpret::value::{Value, Word};
use crate::syntax::BinaryOp;

/// Hardware keeps 8 bits of a position within a texel, and may cut off the rest.
const POSITION_ERROR: f64 = 1.0 / 192.0;
/// The share of the greatest texel by which a filter's own arithmetic may be off.
const FILTER_ERROR: f64 = 1.0 / 16384.0;
/// A position that is less sure than this many texels gives an unknown value.
const WIDEST_POSITION: f64 = 2.0;

pub(super) type Known<T> = Result<T, Doubt>;

fn bounded(word: Word) -> Known<Bounded> {
    match word {
        Word::Bounded(float) => Ok(float),
        other => Err(other.doubt().unwrap_or(Undefined::Mistyped.into())),
    }
}

/// Up to three integers, filled up with zeros.
pub(super) fn integers(words: &[Word]) -> Known<[i64; 3]> {
    let mut numbers = [0; 3];
    for (number, word) in numbers.iter_mut().zip(words) {
        *number = word.doubt().map_or(Ok(word.integer() as i64), Err)?;
    }
    Ok(numbers)
}

fn channel(texture: &Texture, texel: &[u32], at: usize) -> Word {
    let kind = match texture.format {
        TexelFormat::Float | TexelFormat::Depth => Scalar::Float,
        TexelFormat::Int => Scalar::Int,
        TexelFormat::Uint => Scalar::Uint,
    };
    let Some(&bits) = texel.get(at) else { return Word::unknown(kind, Undefined::MissingChannel) };
    if texture.format != TexelFormat::Depth {
        return decode(kind, bits.into());
    }
    let depth = f64::from(f32::from_bits(bits)).clamp(0.0, 1.0);
    Bounded::between(kind, depth, [depth - DEPTH_MARGIN, depth + DEPTH_MARGIN])
}

/// `location` ends with the level or the sample.
pub(super) fn load(texture: &Texture, location: &[Word], offset: &[Word], kinds: &[Scalar]) -> Known<Value> {
    let (position, level) = location.split_at(location.len() - 1);
    let (position, [level, ..], offset) = (integers(position)?, integers(level)?, integers(offset)?);
    let level = u32::try_from(level).or(Err(Undefined::LoadOutsideTexture))?;
    let moved = [0, 1, 2].map(|axis| position[axis] + offset[axis]);
    // An implementation may check the range before it adds the offset, and need not check the level at all.
    let texel = match [[0; 3], position, moved].map(|at| texture.first_word(at, level)) {
        [_, Some(_), Some(first)] => &texture.words[first..][..texture.channels as usize],
        // Direct3D gives zeros here. Vulkan's robust access does too, except that the fourth may be 1.
        [Some(_), None, None] if texture.format != TexelFormat::Depth => &[0; 3][..],
        _ => return Err(Undefined::LoadOutsideTexture.into()),
    };
    Ok(kinds.iter().enumerate().map(|(at, &kind)| convert(channel(texture, texel, at), kind)).collect())
}

/// One sample or gather.
pub(super) struct Access<'a> {
    pub texture: &'a Texture,
    pub sampler: Sampler,
    pub coordinate: &'a [Word],
    pub reference: Option<Word>,
}

/// Where in a level a coordinate lies, in texels.
struct Spot {
    layer: u32,
    level: u32,
    nominal: [f64; 3],
    range: [[f64; 2]; 3],
}

/// The levels that a device may take for a level of detail.
pub(super) fn levels_at(texture: &Texture, detail: Word) -> Known<RangeInclusive<u32>> {
    if texture.levels == 1 {
        return Ok(0..=0);
    }
    let [low, high] = bounded(detail)?.range();
    Ok(texture.nearest_level(low - DETAIL_MARGIN)..=texture.nearest_level(high + DETAIL_MARGIN))
}

/// The same for the gradients along x and along y.
pub(super) fn levels_for(
    texture: &Texture,
    gradients: [&[Word]; 2],
    bias: Option<Word>,
) -> Known<RangeInclusive<u32>> {
    if texture.levels == 1 {
        return Ok(0..=0);
    }
    let bias = bias.map_or(Ok([0.0; 2]), |bias| bounded(bias).map(Bounded::range))?;
    if !matches!(texture.shape, Shape::Flat | Shape::Array) || bias.iter().any(|end| end.abs() > MAX_BIAS) {
        return Err(Undefined::AmbiguousLevel.into());
    }
    let mut ends = [[[0.0; 2]; 2]; 2];
    for (direction, gradient) in gradients.into_iter().enumerate() {
        for (axis, &word) in gradient.iter().enumerate().take(2) {
            [ends[0][direction][axis], ends[1][direction][axis]] =
                bounded(super::intrinsic::absolute(word))?.range();
        }
    }
    let (least, most) = (texture.detail(ends[0])[0] + bias[0], texture.detail(ends[1])[1] + bias[1]);
    Ok(texture.nearest_level(least - DETAIL_MARGIN)..=texture.nearest_level(most + DETAIL_MARGIN))
}

fn compare(comparison: Comparison, reference: Word, texel: Word) -> Word {
    let op = match comparison {
        Comparison::Never => return Word::bool(false),
        Comparison::Always => return Word::bool(true),
        Comparison::Less => BinaryOp::Less,
        Comparison::Equal => BinaryOp::Equal,
        Comparison::LessEqual => BinaryOp::LessEqual,
        Comparison::Greater => BinaryOp::Greater,
        Comparison::NotEqual => BinaryOp::NotEqual,
        Comparison::GreaterEqual => BinaryOp::GreaterEqual,
    };
    // A device clamps the reference only for some formats.
    let [zero, one] = [0.0, 1.0].map(|end| Word::Bounded(Bounded::point(Scalar::Float, end)));
    let clamped = super::intrinsic::extreme(super::intrinsic::extreme(reference, zero, true), one, false);
    binary(op, reference, texel).or(binary(op, clamped, texel))
}

/// Each way to pick one number for each of three axes.
fn combinations<T: Copy>([xs, ys, zs]: &[Vec<T>; 3]) -> impl Iterator<Item = [T; 3]> {
    zs.iter().flat_map(move |&z| ys.iter().flat_map(move |&y| xs.iter().map(move |&x| [x, y, z])))
}

impl Access<'_> {
    /// The position is that of the point `shift` texels before the coordinate.
    fn spot(&self, level: u32, shift: f64) -> Known<Spot> {
        let (shape, extent) = (self.texture.shape, self.texture.extent(level));
        let (mut nominal, mut ranges) = ([0.0; 4], [[0.0; 2]; 4]);
        for (axis, &word) in self.coordinate.iter().enumerate() {
            let float = bounded(word)?;
            (nominal[axis], ranges[axis]) = (float.value, float.range());
        }
        if shape.is_array() {
            // Devices round an element that lies halfway in either direction.
            let [low, high] = &mut ranges[usize::from(shape.axes())];
            (*low, *high) = (*low - POSITION_ERROR, *high + POSITION_ERROR);
        }
        let in_texels = |coordinate| {
            let (layer, point) = shape.locate(coordinate, self.texture.layers());
            let scaled = |axis: usize| {
                if axis < shape.filtered_axes() { point[axis] * f64::from(extent[axis]) - shift } else { 0.0 }
            };
            (layer, [0, 1, 2].map(scaled))
        };
        let (layer, nominal) = in_texels(nominal);
        let mut range = nominal.map(|at| [at; 2]);
        for corner in 0..1 << self.coordinate.len() {
            let (other_layer, point) = in_texels([0, 1, 2, 3].map(|axis| ranges[axis][corner >> axis & 1]));
            if other_layer != layer || point.iter().any(|at| at.is_nan() || at.abs() > FARTHEST_TEXEL) {
                return Err(Undefined::CoordinateOnTexelEdge.into());
            }
            range = [0, 1, 2].map(|axis| [range[axis][0].min(point[axis]), range[axis][1].max(point[axis])]);
        }
        for [low, high] in &mut range[..shape.filtered_axes()] {
            let error = POSITION_ERROR + 4.0 * f64::from(f32::EPSILON) * low.abs();
            (*low, *high) = (*low - error, *high + error);
            if *high - *low > WIDEST_POSITION {
                return Err(Undefined::CoordinateOnTexelEdge.into());
            }
        }
        Ok(Spot { layer, level, nominal, range })
    }

    /// A channel of the texel at `position`, or whether it passes the comparison.
    fn texel(&self, spot: &Spot, position: [i64; 3], at: usize) -> Known<Word> {
        let Self { texture, sampler, .. } = self;
        if texture.shape.is_cube()
            && texture.texel(spot.layer, spot.level, [position[0], position[1]]).is_none()
        {
            return Err(Undefined::AcrossCubeEdge.into());
        }
        let texel = texture.addressed(sampler.address, spot.layer, spot.level, position);
        let value = channel(texture, texel.ok_or(Undefined::ShortTexture)?, at);
        let Some((comparison, reference)) = sampler.comparison.zip(self.reference) else { return Ok(value) };
        let [zero, one] = [0.0, 1.0].map(|number| Word::Bounded(Bounded::point(Scalar::Float, number)));
        Ok(select(compare(comparison, reference, value), one, zero))
    }

    /// Covers each texel that may hold the spot, moved by `offset`.
    fn nearest(&self, spot: &Spot, offset: [i64; 3], at: usize) -> Known<Word> {
        let moved = |position: [i64; 3]| [0, 1, 2].map(|axis| position[axis] + offset[axis]);
        let nominal = spot.nominal.map(|position| position.floor() as i64);
        let mut value = self.texel(spot, moved(nominal), at)?;
        let choices = spot.range.map(|[low, high]| (low.floor() as i64..=high.floor() as i64).collect());
        for position in combinations(&choices).filter(|&position| position != nominal) {
            value = value.or(self.texel(spot, moved(position), at)?);
        }
        Ok(value)
    }

    /// The nominal, the least and the greatest mix of the texels around one point.
    fn mix(&self, spot: &Spot, point: [f64; 3], offset: [i64; 3], at: usize) -> Known<[f64; 3]> {
        let (mut sums, mut greatest) = ([0.0; 3], 0f64);
        for corner in 0..1 << self.texture.shape.filtered_axes() {
            let steps = [0, 1, 2].map(|axis| corner >> axis & 1);
            let share = |axis: usize| 1.0 - (point[axis].floor() + steps[axis] as f64 - point[axis]).abs();
            let position = [0, 1, 2].map(|axis| point[axis].floor() as i64 + steps[axis] + offset[axis]);
            let texel = bounded(self.texel(spot, position, at)?)?;
            let [low, high] = texel.range();
            for (sum, number) in sums.iter_mut().zip([texel.value, low, high]) {
                *sum += share(0) * share(1) * share(2) * number;
            }
            greatest = greatest.max(texel.greatest());
        }
        let error = FILTER_ERROR * greatest;
        Ok([
            sums[0],
            if sums[1] >= 0.0 { (sums[1] - error).max(0.0) } else { sums[1] - error },
            sums[2] + error,
        ])
    }

    /// A mix is linear between the centres of texels, so it has its extremes at those or at the ends of the range.
    fn linear(&self, spot: &Spot, offset: [i64; 3], at: usize) -> Known<Word> {
        let choices = spot.range.map(|[low, high]| {
            let centres = (low.ceil() as i64..=high.floor() as i64).map(|centre| centre as f64);
            let mut points: Vec<f64> = [low].into_iter().chain(centres).chain([high]).collect();
            points.dedup();
            points
        });
        let mut ends = Vec::new();
        for point in combinations(&choices) {
            ends.extend(&self.mix(spot, point, offset, at)?[1..]);
        }
        Ok(Bounded::between(Scalar::Float, self.mix(spot, spot.nominal, offset, at)?[0], extremes(ends)))
    }

    pub fn sample(&self, levels: RangeInclusive<u32>, offset: &[Word], kinds: &[Scalar]) -> Known<Value> {
        let (offset, is_linear) = (integers(offset)?, self.sampler.filter == Filter::Linear);
        if offset.iter().any(|step| !(-8..=7).contains(step)) {
            return Err(Undefined::GatherOffset.into());
        }
        let mut value = Value::new();
        for level in levels {
            let spot = self.spot(level, if is_linear { 0.5 } else { 0.0 })?;
            for (at, &kind) in kinds.iter().enumerate() {
                let read =
                    if is_linear { self.linear(&spot, offset, at) } else { self.nearest(&spot, offset, at) };
                let word = read.map_or_else(|doubt| Word::unknown(kind, doubt), |word| convert(word, kind));
                match value.get_mut(at) {
                    Some(earlier) => *earlier = earlier.or(word),
                    None => value.push(word),
                }
            }
        }
        Ok(value)
    }

    /// There is one offset, or one for each texel.
    pub fn gather(&self, at: usize, offsets: &[&Value], kind: Scalar) -> Known<Value> {
        let spot = self.spot(0, 0.5)?;
        let mut value = Value::new();
        for (within, offset) in FOOTPRINT.iter().zip(offsets.iter().cycle()) {
            let [x, y, _] = integers(offset)?;
            if [x, y].iter().any(|step| !(-32..=31).contains(step)) {
                return Err(Undefined::GatherOffset.into());
            }
            let texel = self.nearest(&spot, [x + within[0], y + within[1], 0], at);
            value.push(texel.map_or_else(|doubt| Word::unknown(kind, doubt), |word| convert(word, kind)));
        }
        Ok(value)
    }
}
