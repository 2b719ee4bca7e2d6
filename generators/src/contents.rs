//! The data in buffers, textures and scenes.

use hlsl::{Packing, Scalar, Type};
use model::{Buffer, Content, Shape, TexelFormat, Texture, Triangle};

use crate::entropy::Entropy;
use crate::literal::{interesting_integer, small_float};

/// Where a buffer holds values of which types. All else in it is zero.
#[derive(Clone, Default)]
pub(crate) struct Plan {
    pub bytes: u32,
    /// Each with its first byte.
    values: Vec<(u32, Type, Packing)>,
}

impl Plan {
    pub fn zeros(bytes: u32) -> Self {
        Self { bytes, values: Vec::new() }
    }

    pub fn of(ty: Type, packing: Packing) -> Self {
        let mut plan = Self::default();
        plan.append(ty, packing);
        plan
    }

    /// Gives the value's first byte.
    pub fn append(&mut self, ty: Type, packing: Packing) -> u32 {
        let first = self.bytes.next_multiple_of(8);
        self.bytes = first + packing.pack(&ty).size;
        self.values.push((first, ty, packing));
        first
    }

    pub fn start_of(&self, ty: &Type) -> Option<u32> {
        self.values.iter().find(|(_, other, _)| other == ty).map(|&(first, ..)| first)
    }

    fn fill(&self, entropy: &mut Entropy<'_, '_>) -> Vec<u32> {
        let mut words = vec![0; self.bytes.div_ceil(4) as usize];
        for (first, ty, packing) in &self.values {
            for (cell, bits) in packing.pack(ty).cells.into_iter().zip(draw_bits(entropy, ty)) {
                let start = first * 8 + cell.offset;
                let placed = (bits & u64::MAX >> (64 - cell.width)) << (start % 32);
                for (word, part) in
                    words[start as usize / 32..].iter_mut().zip([placed as u32, (placed >> 32) as u32])
                {
                    *word |= part;
                }
            }
        }
        words
    }
}

/// How to draw a resource's content, once for each set of inputs.
#[derive(Clone)]
pub(crate) enum Recipe {
    Fixed(Content),
    Buffer { class: fn(Buffer) -> Content, plan: Plan, stride: Option<u32> },
}

impl Recipe {
    pub fn draw(&self, entropy: &mut Entropy<'_, '_>) -> Content {
        match self {
            Self::Fixed(content) => content.clone(),
            Self::Buffer { class, plan, stride } => {
                class(Buffer { words: plan.fill(entropy), stride: *stride })
            }
        }
    }
}

/// The bits of each scalar.
fn draw_bits(entropy: &mut Entropy<'_, '_>, ty: &Type) -> Vec<u64> {
    if *ty == Type::ray_desc() {
        let [x, y] = [0.25, 0.125].map(|within| entropy.signed(-1..=4) as f32 + within);
        return [x, y, -0.5, 0.25, 0.0, 0.0, entropy.pick([1.0, 0.5, -1.0]), entropy.pick([8.25, 2.25])]
            .map(|value| value.to_bits().into())
            .into();
    } else if matches!(ty, Type::Array(..) | Type::Struct(_)) {
        return ty.parts().iter().flat_map(|part| draw_bits(entropy, part)).collect();
    }
    let scalar = |kind: Scalar| {
        if !kind.is_float() {
            return interesting_integer(entropy, kind) as u64;
        }
        // A zero's sign would be free to change.
        let value = Some(small_float(entropy)).filter(|&value| value != 0.0).unwrap_or(0.75);
        match kind.bits() {
            16 => half::f16::from_f64(value).to_bits().into(),
            32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    };
    ty.scalars().into_iter().map(scalar).collect()
}

/// Power-of-two sides, and a distinct value in each texel and channel.
pub(crate) fn draw_texture(entropy: &mut Entropy<'_, '_>, format: TexelFormat) -> Texture {
    let shape = entropy.pick([Shape::Flat, Shape::Flat, Shape::Flat, Shape::Array, Shape::Cube]);
    let ([width, height], layers) = match shape {
        Shape::Array => ([(); 2].map(|()| entropy.pick([4, 8])), entropy.range(2..=3)),
        Shape::Cube => ([4, 4], 6),
        _ => ([(); 2].map(|()| entropy.pick([4, 8, 8, 16])), 1),
    };
    let (channels, levels) = if format == TexelFormat::Depth { (1, 1) } else { (4, entropy.range(1..=3)) };
    let mut texture = Texture { format, channels, width, height, levels, words: Vec::new(), shape };
    let count = texture.level_start(levels) as u32 * layers;
    // An odd factor permutes the numbers below a power of two.
    let (factor, range) = (entropy.range(0..=255) * 2 + 1, count.next_power_of_two());
    let word = |position: u32| {
        let number = position * factor % range;
        match format {
            TexelFormat::Float => ((number + 1) as f32 / 4.0).to_bits(),
            // Odd multiples of half a step, so that no reference value ties with one.
            TexelFormat::Depth => ((2 * number + 1) as f32 / (2 * range) as f32).to_bits(),
            TexelFormat::Uint => number,
            TexelFormat::Int => number.wrapping_sub(range / 2),
        }
    };
    texture.words = (0..count).map(word).collect();
    texture
}

/// Right triangles across the z axis, with whole coordinates. Rays pass between those.
pub(crate) fn draw_scene(entropy: &mut Entropy<'_, '_>) -> Vec<Triangle> {
    let triangle = |z: i32| {
        let (x, y, side) = (entropy.signed(-1..=1), entropy.signed(-1..=1), z + entropy.signed(1..=2));
        [[x, y, z], [x + side, y, z], [x, y + side, z]].map(|corner| corner.map(|at| (at as f32).to_bits()))
    };
    (1..=3).map(triangle).collect()
}
