//! The arithmetic intrinsics, with exact results.

use hlsl::Scalar::{self, Bool, Double, Int, Uint};
use hlsl::syntax::Expr;

use crate::Feature;
use crate::expression::Want;
use crate::guard::{Guard, Limit};
use crate::state::Generator;

impl Generator<'_, '_> {
    fn intrinsic_names(&self, want: Want) -> Vec<&'static str> {
        let (kind, more) = (want.kind, self.dialect.has(Feature::Intrinsics));
        let rounds = kind.is_float() && kind != Double;
        let groups: [(bool, &[&str]); 11] = [
            (kind == Bool && want.is_scalar(), &["any", "all"]),
            (kind != Bool, &["min", "max", "clamp", "abs", "mad"]),
            (kind != Bool && kind != Double && want.is_scalar(), &["dot"]),
            (kind == Int, &["sign", "sign"]),
            (kind == Uint && want.rows.is_none(), &["countbits", "firstbithigh", "firstbitlow"]),
            (self.counts_bits_of(kind) && want.rows.is_none(), &["reversebits"]),
            (kind.is_float(), &["saturate"]),
            (kind == Double, &["fma"]),
            (rounds, &["floor", "ceil", "trunc", "round", "frac", "step"]),
            (rounds && more, &["lerp"]),
            (rounds && more && want.ty() == kind.times(3), &["cross", "cross"]),
        ];
        groups.into_iter().filter(|(applies, _)| *applies).flat_map(|(_, names)| names).copied().collect()
    }

    fn counts_bits_of(&self, kind: Scalar) -> bool {
        kind == Uint
            || (kind.is_integer()
                && !kind.is_minimum()
                && self.dialect.has_model_6(0)
                && self.dialect.has(Feature::Intrinsics))
    }

    pub fn intrinsic(&mut self, want: Want) -> Option<Expr> {
        let name = self.entropy.choose(&self.intrinsic_names(want))?;
        let counted: Vec<Scalar> =
            self.dialect.kinds.iter().copied().filter(|&kind| self.counts_bits_of(kind)).collect();
        let operand = match name {
            "any" | "all" => want.of(self.scalar_kind()).wide(self.entropy.range(2..=4) as u8),
            "dot" => want.wide(self.entropy.range(2..=4) as u8),
            "sign" => want.of(self.kind_where(|kind| kind != Bool && kind != Double)?),
            "countbits" | "firstbithigh" | "firstbitlow" => want.of(self.entropy.choose(&counted)?),
            _ => want,
        };
        let count = match name {
            "mad" | "fma" | "clamp" | "lerp" => 3,
            "min" | "max" | "dot" | "step" | "cross" => 2,
            _ => 1,
        };
        if count > 1 && operand.ty().is_thin_matrix() {
            return None;
        }
        let call = Expr::call(name, (0..count).map(|_| self.numeric(operand)).collect::<Vec<_>>());
        let guard = match name {
            "clamp" => {
                let middle = self.bare_literal(want.kind);
                Some(Guard::Confine(vec![Limit::Keep, Limit::UpTo(middle.clone()), Limit::From(middle)]))
            }
            "abs" if want.kind.is_signed() => {
                Some(Guard::Confine(vec![Limit::From(Expr::integer(want.kind, -want.kind.range().end()))]))
            }
            "mad" | "fma" | "dot" | "frac" | "lerp" | "cross" => Guard::small(&vec![operand.ty(); count]),
            // Versions of DXC give these the operand's type, or `uint`.
            "countbits" | "firstbithigh" | "firstbitlow" if operand.kind != Uint => {
                return Some(call.cast(want.ty()));
            }
            _ => None,
        };
        Some(self.guarded_if(call, guard))
    }
}
