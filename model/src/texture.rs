use serde::{Deserialize, Serialize};

/// `words` holds the layers in order, each with its mip levels in order, each row by row.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Texture {
    pub format: TexelFormat,
    pub channels: u32,
    pub width: u32,
    pub height: u32,
    pub levels: u32,
    pub words: Vec<u32>,
    #[serde(default)]
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, strum::VariantArray)]
pub enum Shape {
    #[default]
    Flat,
    /// With as many layers as there is data for.
    Array,
    /// Six layers: +x, -x, +y, -y, +z, -z.
    Cube,
    /// A typed buffer: one row, which is never sampled.
    Row,
    /// One row.
    Line,
    LineArray,
    /// Each slice is a layer. It has one level.
    Volume,
    /// Six layers for each cube.
    CubeArray,
    /// Each sample is a layer.
    Multisampled,
    /// [`Texture::SAMPLES`] layers for each element.
    MultisampledArray,
}

impl Shape {
    /// Of a type such as `RWTexture2D`, with whether that is writable.
    pub fn of_type(name: &str) -> Option<(Self, bool)> {
        let plain = name.strip_prefix("RW").unwrap_or(name);
        let shape =
            *<Self as strum::VariantArray>::VARIANTS.iter().find(|shape| shape.type_name() == plain)?;
        let is_writable = plain != name;
        (!is_writable || !(shape.is_cube() || shape.is_multisampled())).then_some((shape, is_writable))
    }

    /// How many components name a point in one element of an array. A cube takes a direction.
    pub fn axes(self) -> u8 {
        match self {
            Self::Row | Self::Line | Self::LineArray => 1,
            Self::Flat | Self::Array | Self::Multisampled | Self::MultisampledArray => 2,
            Self::Volume | Self::Cube | Self::CubeArray => 3,
        }
    }

    pub fn is_array(self) -> bool {
        matches!(self, Self::Array | Self::LineArray | Self::CubeArray | Self::MultisampledArray)
    }

    pub fn is_cube(self) -> bool {
        matches!(self, Self::Cube | Self::CubeArray)
    }

    pub fn is_multisampled(self) -> bool {
        matches!(self, Self::Multisampled | Self::MultisampledArray)
    }

    /// The axes, and then the element of an array.
    pub fn coordinates(self) -> u8 {
        self.axes() + u8::from(self.is_array())
    }

    /// How many axes a filter works along.
    pub fn filtered_axes(self) -> usize {
        if self.is_cube() { 2 } else { self.axes().into() }
    }

    pub fn type_name(self) -> &'static str {
        match self {
            Self::Flat => "Texture2D",
            Self::Array => "Texture2DArray",
            Self::Cube => "TextureCube",
            Self::Row => "Buffer",
            Self::Line => "Texture1D",
            Self::LineArray => "Texture1DArray",
            Self::Volume => "Texture3D",
            Self::CubeArray => "TextureCubeArray",
            Self::Multisampled => "Texture2DMS",
            Self::MultisampledArray => "Texture2DMSArray",
        }
    }

    /// The layer that a sampler's coordinate names among `layers`, and the point in it. A volume's point has a depth instead.
    pub fn locate(self, coordinate: [f64; 4], layers: u32) -> (u32, [f64; 3]) {
        let [x, y, z, _] = coordinate;
        let per_element = if self.is_cube() { 6 } else { 1 };
        let mut layer = 0;
        if self.is_array() {
            let element = coordinate[usize::from(self.axes())].round_ties_even() as u32;
            layer = element.min((layers / per_element).saturating_sub(1)) * per_element;
        }
        if !self.is_cube() {
            let axes = usize::from(self.axes());
            return (layer, [0, 1, 2].map(|axis| if axis < axes { coordinate[axis] } else { 0.0 }));
        }
        let (face, major, [s, t]) = if z.abs() >= x.abs().max(y.abs()) {
            (4, z, [x * z.signum(), -y])
        } else if y.abs() >= x.abs() {
            (2, y, [x, z * y.signum()])
        } else {
            (0, x, [-z * x.signum(), -y])
        };
        let [u, v] = [s, t].map(|minor| (minor / major.abs() + 1.0) / 2.0);
        (layer + face + u32::from(major < 0.0), [u, v, 0.0])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TexelFormat {
    Float,
    Int,
    Uint,
    /// One float channel in 0..=1, for comparison. Executors keep 16 bits of it.
    Depth,
}

impl Texture {
    /// Of each texel of a multisampled texture.
    pub const SAMPLES: u32 = 4;

    /// The number of texels along each axis that a filter works along.
    pub fn extent(&self, level: u32) -> [u32; 3] {
        let [width, height] = self.size(level);
        [width, height, if self.shape == Shape::Volume { self.layers() } else { 1 }]
    }

    /// What `GetDimensions` gives: each side, an array's length, and the number of levels or of samples.
    pub fn dimensions(&self, level: u32) -> Vec<u32> {
        let mut numbers = self.extent(level)[..self.shape.filtered_axes()].to_vec();
        match self.shape {
            Shape::CubeArray => numbers.push(self.layers() / 6),
            Shape::MultisampledArray => numbers.push(self.layers() / Self::SAMPLES),
            Shape::Array | Shape::LineArray => numbers.push(self.layers()),
            _ => {}
        }
        numbers.push(if self.shape.is_multisampled() { Self::SAMPLES } else { self.levels });
        numbers
    }

    /// The first word of the texel that a load or a store names, or `None` outside the texture. In a multisampled texture,
    /// `level` is the sample.
    pub fn first_word(&self, [x, y, z]: [i64; 3], level: u32) -> Option<usize> {
        let (layer, level, y) = match self.shape {
            Shape::Row | Shape::Line => (0, level, 0),
            Shape::LineArray => (y, level, 0),
            Shape::Flat => (0, level, y),
            Shape::Array | Shape::Volume | Shape::Cube | Shape::CubeArray => (z, level, y),
            Shape::Multisampled | Shape::MultisampledArray if level >= Self::SAMPLES => return None,
            Shape::Multisampled => (level.into(), 0, y),
            Shape::MultisampledArray => (z * i64::from(Self::SAMPLES) + i64::from(level), 0, y),
        };
        self.word_of(u32::try_from(layer).ok()?, level, [x, y])
    }

    pub fn size(&self, level: u32) -> [u32; 2] {
        [self.width, self.height].map(|side| side.checked_shr(level).unwrap_or(0).max(1))
    }

    pub fn layers(&self) -> u32 {
        (self.words.len() / self.level_start(self.levels).max(1)) as u32
    }

    /// The least and the greatest level of detail that Vulkan allows for these gradients: along x, then along y.
    pub fn detail(&self, gradients: [[f64; 2]; 2]) -> [f64; 2] {
        let size = self.size(0).map(f64::from);
        let texels = gradients.map(|gradient| [0, 1].map(|axis| (gradient[axis] * size[axis]).abs()));
        let least = texels.as_flattened().iter().fold(0.0, |most: f64, &step| most.max(step));
        let sums = texels.map(|[across, down]| across + down);
        [least.log2(), (std::f64::consts::SQRT_2 * sums[0].max(sums[1])).log2()]
    }

    /// The level that a sampler without filtering takes for a level of detail.
    pub fn nearest_level(&self, detail: f64) -> u32 {
        (detail.round() as u32).min(self.levels.saturating_sub(1))
    }

    /// How many of a layer's words come before `level`.
    pub fn level_start(&self, level: u32) -> usize {
        let texels = |level| self.size(level).map(|side| side as usize).iter().product::<usize>();
        (0..level).map(texels).sum::<usize>() * self.channels as usize
    }

    fn word_of(&self, layer: u32, level: u32, [x, y]: [i64; 2]) -> Option<usize> {
        let [width, height] = self.size(level).map(i64::from);
        if level >= self.levels || !(0..width).contains(&x) || !(0..height).contains(&y) {
            return None;
        }
        let start = layer as usize * self.level_start(self.levels)
            + self.level_start(level)
            + (y * width + x) as usize * self.channels as usize;
        (start + self.channels as usize <= self.words.len()).then_some(start)
    }

    /// A texel's channels, or `None` outside the texture.
    pub fn texel(&self, layer: u32, level: u32, position: [i64; 2]) -> Option<&[u32]> {
        Some(&self.words[self.word_of(layer, level, position)?..][..self.channels as usize])
    }

    /// The same for a sampler, which brings each position into the texture.
    pub fn addressed(&self, address: Address, layer: u32, level: u32, position: [i64; 3]) -> Option<&[u32]> {
        let extent = self.extent(level);
        let [x, y, z] = [0, 1, 2].map(|axis| address.wrap(position[axis], extent[axis]));
        self.texel(layer + z as u32, level, [x, y])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sampler {
    pub filter: Filter,
    pub address: Address,
    pub comparison: Option<Comparison>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Filter {
    Nearest,
    Linear,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Address {
    Clamp,
    Repeat,
    Mirror,
}

impl Address {
    /// Brings a texel coordinate into `0..side`.
    pub fn wrap(self, coordinate: i64, side: u32) -> i64 {
        let side = i64::from(side.max(1));
        match self {
            Self::Clamp => coordinate.clamp(0, side - 1),
            Self::Repeat => coordinate.rem_euclid(side),
            Self::Mirror => {
                let folded = coordinate.rem_euclid(2 * side);
                folded.min(2 * side - 1 - folded)
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Comparison {
    Never,
    Less,
    Equal,
    LessEqual,
    Greater,
    NotEqual,
    GreaterEqual,
    Always,
}

impl Comparison {
    pub fn passes(self, reference: f32, texel: f32) -> bool {
        match self {
            Self::Never => false,
            Self::Less => reference < texel,
            Self::Equal => reference == texel,
            Self::LessEqual => reference <= texel,
            Self::Greater => reference > texel,
            Self::NotEqual => reference != texel,
            Self::GreaterEqual => reference >= texel,
            Self::Always => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn address_modes_fold_coordinates() {
        let row = |mode: Address| (-3..7).map(|x| mode.wrap(x, 4)).collect::<Vec<_>>();
        assert_eq!(row(Address::Clamp), [0, 0, 0, 0, 1, 2, 3, 3, 3, 3]);
        assert_eq!(row(Address::Repeat), [1, 2, 3, 0, 1, 2, 3, 0, 1, 2]);
        assert_eq!(row(Address::Mirror), [2, 1, 0, 0, 1, 2, 3, 3, 2, 1]);
    }

    #[test]
    fn texels_are_found_across_levels() {
        let words = (0..20).collect();
        let texture = Texture {
            format: TexelFormat::Uint,
            channels: 1,
            width: 4,
            height: 2,
            levels: 2,
            words,
            shape: Shape::Array,
        };
        assert_eq!(texture.texel(0, 0, [1, 1]), Some(&[5][..]));
        assert_eq!(texture.texel(0, 1, [1, 0]), Some(&[9][..]));
        assert_eq!(texture.texel(0, 1, [2, 0]), None);
        assert_eq!(texture.texel(0, 2, [0, 0]), None);
        assert_eq!(texture.texel(1, 1, [1, 0]), Some(&[19][..]));
        assert_eq!(texture.texel(2, 0, [0, 0]), None);
    }

    #[test]
    fn a_direction_picks_a_face_and_a_point_on_it() {
        assert_eq!(Shape::Cube.locate([2.0, 1.0, 0.5, 0.0], 6), (0, [0.375, 0.25, 0.0]));
        assert_eq!(Shape::Cube.locate([0.5, -1.0, 0.25, 0.0], 6), (3, [0.75, 0.375, 0.0]));
        assert_eq!(Shape::CubeArray.locate([0.5, 0.25, -1.0, 7.0], 12), (11, [0.25, 0.375, 0.0]));
    }
}
