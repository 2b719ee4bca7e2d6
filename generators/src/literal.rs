use hlsl::syntax::Expr;
use hlsl::{Scalar, Type};

use crate::entropy::Entropy;
use crate::state::Generator;

/// Mostly small, so that branches and indices vary, and otherwise at the edges.
pub(crate) fn interesting_word(entropy: &mut Entropy<'_, '_>) -> u32 {
    match entropy.range(0..=15) {
        0..=7 => entropy.range(0..=7),
        8..=10 => entropy.range(0..=70),
        11 => entropy.signed(-9..=-1).cast_unsigned(),
        12 => 1 << entropy.range(0..=31),
        13 => entropy.pick([0xff, 0xff00, 0xffff, 0x7fff_ffff, 0x8000_0000, 0xffff_0000, 31, 32, 24]),
        _ => entropy.range(0..=u32::MAX),
    }
}

/// A multiple of a quarter.
pub(crate) fn small_float(entropy: &mut Entropy<'_, '_>) -> f32 {
    entropy.signed(-12..=12) as f32 * entropy.pick([1.0, 1.0, 0.5, 0.25])
}

impl Generator<'_, '_> {
    /// A scalar as people write it. An `int` has no suffix, so it takes its type from its neighbour.
    pub fn bare_literal(&mut self, kind: Scalar) -> Expr {
        match kind {
            Scalar::Bool => Expr::bool(self.entropy.percent(50)),
            Scalar::Int => Expr::int(interesting_word(&mut self.entropy).cast_signed()),
            Scalar::Uint => Expr::uint(interesting_word(&mut self.entropy)),
            Scalar::Float => Expr::float(small_float(&mut self.entropy)),
        }
    }

    /// A constant of exactly this type.
    pub fn literal(&mut self, kind: Scalar, width: u8) -> Expr {
        if width == 1 && kind != Scalar::Int {
            return self.bare_literal(kind);
        }
        Expr::call(
            Type::Numeric(kind, width),
            (0..width).map(|_| self.bare_literal(kind)).collect::<Vec<_>>(),
        )
    }
}
