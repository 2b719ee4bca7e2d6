//! The program's inputs and outputs. Only those that it uses are declared.

use std::collections::BTreeSet;

use hlsl::syntax::{BinaryOp, Expr, ExprKind, Item, ResourceDecl, Span, Stmt};
use hlsl::{Scalar, Type};
use model::{Address, Buffer, Comparison, Content, Filter, Inputs, Resource, Sampler, TexelFormat, Texture};

use crate::entropy::Entropy;
use crate::function::THREAD;
use crate::literal::{interesting_word, small_float};
use crate::state::Generator;
use crate::types::MAX_SIZE;

/// Loads start in the first this many words of an input buffer.
const LOAD_STARTS: u32 = 24;
/// Each thread's share of the output, in words.
const OUTPUT_WORDS: u32 = 32;

/// The position in this list is the register, so that no two resources share a Vulkan binding.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "camelCase")]
pub(crate) enum Name {
    Output,
    Words,
    Reals,
    Colors,
    Labels,
    Depths,
    Nearest,
    Shadow,
    LaneLayout,
}

pub(crate) struct Resources {
    used: BTreeSet<Name>,
    output_words: u32,
    words: Vec<u32>,
    reals: Vec<u32>,
    pub colors: Texture,
    pub labels: Texture,
    pub depths: Texture,
    addresses: [Address; 2],
    comparison: Comparison,
}

impl Resources {
    pub fn draw(entropy: &mut Entropy<'_, '_>) -> Self {
        let length = LOAD_STARTS as usize + MAX_SIZE;
        // A zero's sign would be free to change.
        let nonzero = |value: f32| if value == 0.0 { 0.75f32 } else { value };
        let label_format = entropy.pick([TexelFormat::Uint, TexelFormat::Int]);
        Self {
            used: BTreeSet::from([Name::Output]),
            output_words: 0,
            words: (0..length).map(|_| interesting_word(entropy)).collect(),
            reals: (0..length).map(|_| nonzero(small_float(entropy)).to_bits()).collect(),
            colors: draw_texture(entropy, TexelFormat::Float),
            labels: draw_texture(entropy, label_format),
            depths: draw_texture(entropy, TexelFormat::Depth),
            addresses: [(); 2].map(|()| entropy.pick([Address::Repeat, Address::Clamp, Address::Mirror])),
            comparison: entropy.pick([
                Comparison::Less,
                Comparison::LessEqual,
                Comparison::Greater,
                Comparison::GreaterEqual,
            ]),
        }
    }

    pub fn name(&mut self, name: Name) -> &'static str {
        self.used.insert(name);
        name.into()
    }

    pub fn uses_textures(&self) -> bool {
        [Name::Colors, Name::Labels, Name::Depths].iter().any(|name| self.used.contains(name))
    }

    /// The declarations and contents of what was used.
    pub fn finish(&self, threads: u32) -> (Vec<Item>, Inputs) {
        let zeros = |words: u32| Content::RwBuffer(Buffer::raw(vec![0; (words * threads) as usize]));
        let sampler =
            |address, comparison| Content::Sampler(Sampler { filter: Filter::Nearest, address, comparison });
        let label_type = if self.labels.format == TexelFormat::Int { "int4" } else { "uint4" };
        let declare = |&name: &Name| {
            let (kind, element, content) = match name {
                Name::Output => ("RWByteAddressBuffer", None, zeros(OUTPUT_WORDS)),
                Name::LaneLayout => ("RWByteAddressBuffer", None, zeros(3)),
                Name::Words => ("ByteAddressBuffer", None, Content::Buffer(Buffer::raw(self.words.clone()))),
                Name::Reals => ("ByteAddressBuffer", None, Content::Buffer(Buffer::raw(self.reals.clone()))),
                Name::Colors => ("Texture2D", Some("float4"), Content::Texture(self.colors.clone())),
                Name::Labels => ("Texture2D", Some(label_type), Content::Texture(self.labels.clone())),
                Name::Depths => ("Texture2D", Some("float"), Content::Texture(self.depths.clone())),
                Name::Nearest => ("SamplerState", None, sampler(self.addresses[0], None)),
                Name::Shadow => {
                    ("SamplerComparisonState", None, sampler(self.addresses[1], Some(self.comparison)))
                }
            };
            let resource =
                Resource { name: <&str>::from(name).into(), index: name as u32, space: 0, content };
            let (name, register) = (resource.name.clone(), resource.register());
            let declaration = ResourceDecl {
                kind: kind.into(),
                element: element.map(Into::into),
                name,
                register,
                span: Span::default(),
            };
            (Item::Resource(declaration), resource)
        };
        let (items, resources) = self.used.iter().map(declare).unzip();
        (items, Inputs { resources, groups: [1; 3] })
    }
}

/// Power-of-two sides, and a distinct value in each texel and channel.
fn draw_texture(entropy: &mut Entropy<'_, '_>, format: TexelFormat) -> Texture {
    let [width, height] = [(); 2].map(|()| entropy.pick([4, 8, 8, 16]));
    let (channels, levels) = if format == TexelFormat::Depth { (1, 1) } else { (4, entropy.range(1..=3)) };
    let mut texture = Texture { format, channels, width, height, levels, words: Vec::new() };
    let count = texture.level_start(levels) as u32;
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

fn sized(verb: &str, width: u8) -> String {
    if width == 1 { verb.into() } else { format!("{verb}{width}") }
}

impl Generator<'_, '_> {
    pub fn buffer_load(&mut self, ty: &Type, depth: u32) -> Option<Expr> {
        let kinds = ty.scalars();
        let templated = !self.shader_model_5() && (ty.numeric().is_none() || self.entropy.percent(25));
        if kinds.contains(&Scalar::Bool) || !(templated || ty.numeric().is_some()) {
            return None;
        }
        // Any word is an integer, but only some are floats that can be compared.
        let resource =
            self.resources.name(if kinds.contains(&Scalar::Float) { Name::Reals } else { Name::Words });
        let address = self.load_address(depth);
        Some(match ty.numeric().filter(|_| !templated) {
            Some((Scalar::Uint, width)) => Expr::method(resource, sized("Load", width), [address]),
            Some((kind, width)) => {
                Expr::call(format!("as{kind}"), [Expr::method(resource, sized("Load", width), [address])])
            }
            None => {
                let (resource, type_argument) = (resource.into(), Some(ty.to_string()));
                ExprKind::Method { resource, name: "Load".into(), type_argument, arguments: vec![address] }
                    .into()
            }
        })
    }

    fn load_address(&mut self, depth: u32) -> Expr {
        let word = match self.entropy.range(0..=3) {
            1 | 2 if self.context.in_main => Expr::name(THREAD)
                .binary(BinaryOp::Add, Expr::uint(self.entropy.range(0..=LOAD_STARTS - self.threads))),
            3 if depth > 0 => self.varying_uint(depth - 1).binary(BinaryOp::And, Expr::uint(15)),
            _ => return Expr::uint(self.entropy.range(0..=LOAD_STARTS) * 4),
        };
        word.binary(BinaryOp::Multiply, Expr::uint(4))
    }

    pub fn output_has_room(&self, words: u32) -> bool {
        self.resources.output_words + words <= OUTPUT_WORDS
    }

    /// Stores a scalar or a vector in unused words of the thread's output. `None` once that is full.
    pub fn store(&mut self, value: Expr, ty: &Type) -> Option<Stmt> {
        let (kind, width) = ty.numeric().filter(|&(_, width)| self.output_has_room(width.into()))?;
        let bits = match kind {
            Scalar::Uint => value,
            Scalar::Bool => Expr::call(Scalar::Uint.times(width), [value]),
            Scalar::Int | Scalar::Float => self.bits_of(value, kind, Scalar::Uint),
        };
        let base = Expr::name(THREAD).binary(BinaryOp::Multiply, Expr::uint(OUTPUT_WORDS * 4));
        let address = base.binary(BinaryOp::Add, Expr::uint(self.resources.output_words * 4));
        self.resources.output_words += u32::from(width);
        Some(Expr::method(Name::Output.into(), sized("Store", width), [address, bits]).into())
    }
}
