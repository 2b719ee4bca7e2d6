use serde::{Deserialize, Serialize};

/// A 2D texture. `words` holds the mip levels in order, each row by row.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Texture {
    pub format: TexelFormat,
    pub channels: u32,
    pub width: u32,
    pub height: u32,
    pub levels: u32,
    pub words: Vec<u32>,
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
    pub fn size(&self, level: u32) -> [u32; 2] {
        [self.width, self.height].map(|side| side.checked_shr(level).unwrap_or(0).max(1))
    }

    /// How many words come before `level`.
    pub fn level_start(&self, level: u32) -> usize {
        let texels = |level| self.size(level).map(|side| side as usize).iter().product::<usize>();
        (0..level).map(texels).sum::<usize>() * self.channels as usize
    }

    /// A texel's channels, or `None` outside the texture.
    pub fn texel(&self, level: u32, [x, y]: [i64; 2]) -> Option<&[u32]> {
        let [width, height] = self.size(level).map(i64::from);
        if level >= self.levels || !(0..width).contains(&x) || !(0..height).contains(&y) {
            return None;
        }
        let channels = self.channels as usize;
        let start = self.level_start(level) + (y * width + x) as usize * channels;
        self.words.get(start..start + channels)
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
        let words = (0..10).collect();
        let texture =
            Texture { format: TexelFormat::Uint, channels: 1, width: 4, height: 2, levels: 2, words };
        assert_eq!(texture.texel(0, [1, 1]), Some(&[5][..]));
        assert_eq!(texture.texel(1, [1, 0]), Some(&[9][..]));
        assert_eq!(texture.texel(1, [2, 0]), None);
        assert_eq!(texture.texel(2, [0, 0]), None);
    }
}
