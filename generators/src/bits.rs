//! Packing and reinterpreting intrinsics, and the bit idioms that optimisers look for.

use hlsl::Scalar::{Double, Float, Half, Int, Int16, Uint, Uint16};
use hlsl::Type;
use hlsl::syntax::BinaryOp::{And, Or, ShiftLeft, ShiftRight};
use hlsl::syntax::{Block, Expr};

use crate::Feature;
use crate::access::Access;
use crate::expression::Want;
use crate::guard::{Guard, Limit};
use crate::state::{Construct, Generator, Home, construct};

type Emit = fn(&mut Generator<'_, '_>, Want) -> Option<Expr>;

const OPERATIONS: &[Construct<Emit>] = &[
    construct("half bits", 2, |g, want| g.half_bits(want)),
    construct("float from bits", 2, |g, want| g.float_from_bits(want)),
    construct("bytes", 3, |g, want| g.bytes(want)),
    construct("packed dot product", 3, |g, want| g.packed_dot(want)),
    construct("sum of differences", 2, |g, want| g.sum_of_differences(want)),
    construct("idiom", 3, |g, want| g.idiom(want)),
];

fn bits(mask: u32, set: u32) -> Limit {
    Limit::Bits(Expr::uint(mask), Expr::uint(set))
}

impl Generator<'_, '_> {
    pub fn bit_operation(&mut self, want: Want) -> Option<Expr> {
        self.dialect
            .has(Feature::Intrinsics)
            .then(|| self.first_that_applies(OPERATIONS, |generator, emit| emit(generator, want)))?
    }

    fn confined_call<const N: usize>(&mut self, name: &str, operands: [(Want, Limit); N]) -> Expr {
        let (arguments, limits): (Vec<_>, Vec<_>) =
            operands.into_iter().map(|(want, limit)| (self.numeric(want), limit)).unzip();
        self.risky(Expr::call(name, arguments), Guard::Confine(limits))
    }

    fn half_bits(&mut self, want: Want) -> Option<Expr> {
        Some(match want.kind {
            Uint => self.confined_call("f32tof16", [(want.of(Float), Limit::Halfway)]),
            Float => self.confined_call("f16tof32", [(want.of(Uint), bits(0x8f00, 0x4000))]),
            Int16 | Uint16 => {
                let from = self.entropy.pick([Half, Int16, Uint16]);
                let operand = self.numeric(want.of(from));
                self.bits_of(operand, from, want.kind)
            }
            _ => return None,
        })
    }

    fn float_from_bits(&mut self, want: Want) -> Option<Expr> {
        Some(match want.kind {
            Float | Half => {
                let operand = self.numeric(want.of(want.kind.unsigned()));
                self.bits_of(operand, want.kind.unsigned(), want.kind)
            }
            Double => self.confined_call(
                "asdouble",
                [(want.of(Uint), bits(0xf000_0000, 0)), (want.of(Uint), bits(0x801f_0000, 0x4000_0000))],
            ),
            _ => return None,
        })
    }

    fn bytes(&mut self, want: Want) -> Option<Expr> {
        if !self.dialect.has_model_6(6) || !matches!(want.kind, Int | Uint | Int16 | Uint16) {
            return None;
        } else if want.ty() == Type::UINT && self.entropy.percent(70) {
            let kind = self.kind_where(|kind| matches!(kind, Int | Uint | Int16 | Uint16))?;
            let name = if kind.is_signed() {
                self.entropy.pick(["pack_s8", "pack_clamp_u8", "pack_clamp_s8"])
            } else {
                "pack_u8"
            };
            return Some(Expr::call(name, [self.numeric(want.of(kind).wide(4))]).cast(Type::UINT));
        }
        let sign = if want.kind.is_signed() { 's' } else { 'u' };
        let unpacked =
            Expr::call(format!("unpack_{sign}8{sign}{}", want.kind.bits()), [self.scalar(Uint, want.depth)]);
        Some(self.narrowed(unpacked, 4, want.width))
    }

    fn packed_dot(&mut self, want: Want) -> Option<Expr> {
        let word = || (want.of(Uint), Limit::Keep);
        let pair = || (want.of(Half).wide(2), Limit::Small(Half.times(2)));
        Some(match want.kind {
            _ if !self.dialect.has_model_6(4) || !want.is_scalar() => return None,
            Int | Uint => {
                let sum = self.entropy.pick([want.kind, want.kind, Int, Uint]);
                let name = if want.kind == Int { "dot4add_i8packed" } else { "dot4add_u8packed" };
                self.confined_call(name, [word(), word(), (want.of(sum), Limit::Mask(Expr::int(0xffff)))])
            }
            Float if self.dialect.kinds.contains(&Half) => {
                self.confined_call("dot2add", [pair(), pair(), (want, Limit::Small(Type::FLOAT))])
            }
            _ => return None,
        })
    }

    fn sum_of_differences(&mut self, want: Want) -> Option<Expr> {
        let operands = [
            (want.wide(1), Limit::Keep),
            (want.wide(2), Limit::Keep),
            (want.wide(4), Limit::Mask(Expr::uint(0x7fff))),
        ];
        let sums = (want.kind == Uint && want.width > 1).then(|| self.confined_call("msad4", operands))?;
        Some(self.narrowed(sums, 4, want.width))
    }

    /// A rotation, a byte swap or the extraction of a field.
    fn idiom(&mut self, want: Want) -> Option<Expr> {
        let value = (want.kind == want.kind.unsigned()).then(|| self.read(&want.ty(), 0))??;
        let (size, number) = (want.kind.bits(), |value: u64| Expr::integer(want.kind, value.into()));
        let moved = |left: i64| {
            value.clone().binary(if left < 0 { ShiftRight } else { ShiftLeft }, number(left.unsigned_abs()))
        };
        let count = i64::from(self.entropy.range(1..=size - 1));
        match self.entropy.range(0..=2) {
            0 => Some(moved(count).binary(Or, moved(count - i64::from(size)))),
            1 => Some(moved(-count).binary(And, number((1 << self.entropy.range(1..=size - 1)) - 1))),
            _ => {
                let byte =
                    |to: u32| moved(2 * i64::from(to) + 8 - i64::from(size)).binary(And, number(0xff << to));
                (0..size).step_by(8).map(byte).reduce(|low, high| high.binary(Or, low))
            }
        }
    }

    /// `asuint(value, low, high)`
    pub fn split_double(&mut self) -> Option<Block> {
        let want = self
            .dialect
            .kinds
            .contains(&Double)
            .then(|| Want::new(Double, self.entropy.pick([1, 2, 2, 3]), 1))?;
        let (words, mut block, mut taken) = (want.of(Uint).ty(), Vec::new(), Vec::new());
        let mut arguments = vec![self.numeric(want)];
        for _ in 0..2 {
            let variable = self.variable_holding(&words, Access::Pass, |variable| {
                variable.home == Home::Local && !taken.contains(&variable.name)
            });
            let variable = variable.unwrap_or_else(|| {
                let ty = Uint.times(self.entropy.range(want.width.into()..=4) as u8);
                self.declaration(&ty, false, &mut block)
            });
            arguments.push(self.path(&variable, &words, Access::Pass, 0));
            taken.push(variable.name);
        }
        let guard = Guard::Confine(vec![Limit::NonZero(Double, self.dialect.is_hlsl_2021())]);
        block.push(self.risky(Expr::call("asuint", arguments), guard).into());
        Some(block)
    }
}
