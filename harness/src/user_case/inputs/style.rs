//! The kinds of numbers that real shaders expect in their resources.

use hlsl::{Declarations, Scalar};
use model::{Address, Content, Filter, FloatWidth, Resource, TexelFormat};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::RngCore;

pub(super) fn pick<T: Copy>(random: &mut ChaCha8Rng, choices: &[T]) -> T {
    choices[random.next_u32() as usize % choices.len()]
}

/// All are short binary fractions, so that as much arithmetic as possible is exact.
#[derive(Clone, Copy)]
pub(super) enum Floats {
    /// Colours, weights and texture coordinates.
    Unit,
    /// Directions, and the elements of matrices.
    Signed,
    /// Steps from one texel to the next.
    Small,
    /// Distances and counts.
    Large,
}

#[derive(Clone, Copy)]
pub(super) enum Integers {
    /// Indices and kinds.
    Tiny,
    /// Offsets in bytes, which must be aligned.
    Aligned,
    Sizes,
    /// Flags, masks and packed colours.
    Bits,
    /// What a shader reads with `asfloat`.
    Floats,
    /// What a shader reads with `f16tof32`.
    Halves,
}

#[derive(Clone, Copy)]
pub(super) struct Style {
    pub floats: Floats,
    pub integers: Integers,
    pub filter: Filter,
}

impl Style {
    pub fn any(random: &mut ChaCha8Rng) -> Self {
        use {Floats as F, Integers as I};
        Self {
            floats: pick(random, &[F::Unit, F::Unit, F::Signed, F::Small, F::Large]),
            integers: pick(random, &[I::Tiny, I::Tiny, I::Aligned, I::Sizes, I::Bits, I::Floats, I::Halves]),
            filter: pick(random, &[Filter::Nearest, Filter::Linear]),
        }
    }

    fn float(self, random: &mut ChaCha8Rng) -> f64 {
        let number = f64::from(1 + random.next_u32() % 63);
        match self.floats {
            Floats::Unit => number / 64.0,
            Floats::Signed => (number - 31.5) / 32.0,
            Floats::Small => number / 1024.0,
            Floats::Large => number / 2.0,
        }
    }

    fn halves(self, random: &mut ChaCha8Rng) -> u32 {
        let [low, high] = [(); 2].map(|()| FloatWidth::Half.encode(self.float(random)) as u32);
        high << 16 | low
    }

    /// A word that holds this `kind` of scalar, or the upper half of one.
    fn word(self, (kind, is_upper): (Scalar, bool), random: &mut ChaCha8Rng) -> u32 {
        match (kind, self.integers) {
            (Scalar::Bool, _) => random.next_u32() & 1,
            (Scalar::Half, _) => self.halves(random),
            (Scalar::Double, _) if is_upper => (self.float(random).to_bits() >> 32) as u32,
            _ if kind == Scalar::Double || is_upper => 0,
            (Scalar::Float | Scalar::Min16Float, _) | (Scalar::Uint, Integers::Floats) => {
                (self.float(random) as f32).to_bits()
            }
            (Scalar::Uint, Integers::Halves) => self.halves(random),
            (Scalar::Uint, Integers::Bits) => random.next_u32(),
            (_, Integers::Aligned) => 4 * (random.next_u32() % 4),
            (_, Integers::Sizes) => pick(random, &[8, 16, 32]),
            _ => random.next_u32() % 4,
        }
    }

    /// Gives all of a resource new contents.
    pub fn fill(self, resource: &mut Resource, declarations: &Declarations, random: &mut ChaCha8Rng) {
        let kinds = kinds(resource, declarations);
        if let Content::Sampler(sampler) = &mut resource.content {
            (sampler.filter, sampler.address) =
                (self.filter, pick(random, &[Address::Repeat, Address::Mirror]));
        }
        let is_depth =
            matches!(&resource.content, Content::Texture(texture) if texture.format == TexelFormat::Depth);
        let style = if is_depth { Self { floats: Floats::Unit, ..self } } else { self };
        for (word, &kind) in words(resource).iter_mut().zip(kinds.iter().cycle()) {
            *word = style.word(kind, random);
        }
    }
}

fn words(resource: &mut Resource) -> &mut [u32] {
    match &mut resource.content {
        _ if resource.space == model::Register::COUNTER_SPACE => &mut [],
        Content::Constants(buffer) | Content::Buffer(buffer) | Content::RwBuffer(buffer) => &mut buffer.words,
        Content::Texture(texture) | Content::RwTexture(texture) => &mut texture.words,
        Content::Sampler(_) | Content::Scene(_) => &mut [],
    }
}

/// The type of each word of one element, and whether it is a scalar's upper word.
fn kinds(resource: &Resource, declarations: &Declarations) -> Vec<(Scalar, bool)> {
    let count = match &resource.content {
        Content::Texture(texture) | Content::RwTexture(texture) => {
            let kind = match texture.format {
                TexelFormat::Float | TexelFormat::Depth => Scalar::Float,
                TexelFormat::Int => Scalar::Int,
                TexelFormat::Uint => Scalar::Uint,
            };
            return vec![(kind, false)];
        }
        Content::Constants(buffer) => buffer.words.len(),
        Content::Buffer(buffer) | Content::RwBuffer(buffer) => {
            buffer.stride.map_or(1, |stride| stride.div_ceil(4) as usize)
        }
        Content::Sampler(_) | Content::Scene(_) => 0,
    };
    declarations
        .words_at(resource.register(), count)
        .into_iter()
        .map(|kind| kind.unwrap_or((Scalar::Uint, false)))
        .collect()
}

/// Gives one word of a buffer a value at which a shader's behaviour often changes. In a structured buffer, that is the same
/// word of each element.
pub(super) fn change_word(
    resource: &mut Resource,
    position: usize,
    declarations: &Declarations,
    random: &mut ChaCha8Rng,
) {
    let kinds = kinds(resource, declarations);
    let Some(&kind) = kinds.get(position % kinds.len().max(1)) else { return };
    let is_structured = matches!(&resource.content, Content::Buffer(buffer) | Content::RwBuffer(buffer) if buffer.stride.is_some());
    let value = match kind.0 {
        Scalar::Float | Scalar::Min16Float => {
            pick(random, &[0.0f32, 1.0, -1.0, 0.5, 2.0, 32.0, 1.0 / 32.0, 0.125, 256.0]).to_bits()
        }
        Scalar::Int | Scalar::Uint if random.next_u32().is_multiple_of(2) => {
            pick(random, &[0, 1, 2, 4, 8, 32, 255, 1024, u32::MAX])
        }
        _ => Style::any(random).word(kind, random),
    };
    let words = words(resource);
    if is_structured {
        words.iter_mut().skip(position % kinds.len()).step_by(kinds.len()).for_each(|word| *word = value);
    } else if let Some(word) = words.get_mut(position) {
        *word = value;
    }
}
