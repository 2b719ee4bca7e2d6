use hlsl::Scalar;
use hlsl::syntax::Expr;

use crate::entropy::Entropy;
use crate::expression::Want;
use crate::state::Generator;

/// Mostly small, so that branches and indices vary, and otherwise at the edges.
pub(crate) fn interesting_integer(entropy: &mut Entropy<'_, '_>, kind: Scalar) -> i128 {
    let (bits, range) = (kind.bits(), kind.range());
    let value: i128 = match entropy.range(0..=15) {
        _ if kind == Scalar::Bool => entropy.range(0..=1).into(),
        0..=7 => entropy.range(0..=7).into(),
        8..=10 => entropy.range(0..=70).into(),
        11 => entropy.signed(-9..=-1).into(),
        12 => 1 << entropy.range(0..=bits - 1),
        13 => entropy.pick([
            0xff,
            0xff00,
            0xffff,
            (1 << (bits - 1)) - 1,
            1 << (bits - 1),
            -1 << (bits / 2),
            31,
            32,
            24,
        ]),
        _ => (0..bits / 16).fold(0, |high, _| high << 16 | i128::from(entropy.range(0..=0xffff))),
    };
    (value - range.start()).rem_euclid(1 << bits) + range.start()
}

/// A multiple of a quarter.
pub(crate) fn small_float(entropy: &mut Entropy<'_, '_>) -> f64 {
    f64::from(entropy.signed(-12..=12)) * entropy.pick([1.0, 1.0, 0.5, 0.25])
}

impl Generator<'_, '_> {
    /// A scalar as people write it. An `int` has no suffix, so it takes its type from its neighbour.
    pub fn bare_literal(&mut self, kind: Scalar) -> Expr {
        match kind.is_float() {
            true => Expr::real(kind, small_float(&mut self.entropy)),
            false => Expr::integer(kind, interesting_integer(&mut self.entropy, kind)),
        }
    }

    /// A constant of exactly this type.
    pub fn literal(&mut self, want: Want) -> Expr {
        let ty = want.ty();
        if want.is_scalar() && want.kind != Scalar::Int {
            return self.bare_literal(want.kind);
        }
        Expr::call(&ty, (0..ty.size()).map(|_| self.bare_literal(want.kind)).collect::<Vec<_>>())
    }
}
