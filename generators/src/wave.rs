//! The `wave` feature.

use hlsl::Scalar::{Bool, Float, Int, Uint};
use hlsl::syntax::{BinaryOp, Expr};

use crate::expression::Want;
use crate::guard::{Guard, Limit};
use crate::state::Generator;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum WaveMode {
    /// The shader records its lane layout, for the interpreter to replay.
    Recorded,
    /// The group fits the smallest wave and no result depends on the order of its lanes.
    Independent,
}

fn wave(name: &str, arguments: impl IntoIterator<Item = Expr>) -> Expr {
    Expr::call(format!("Wave{name}"), arguments)
}

impl Generator<'_, '_> {
    pub fn wave_operation(&mut self, want: Want) -> Option<Expr> {
        let ordered = self.waves.filter(|_| self.context.waves_allowed)? == WaveMode::Recorded;
        self.used_waves = true;
        let (symmetric, by_order): (&[&str], &[&str]) = match (want.kind, want.width) {
            (Bool, 1) => {
                (&["ActiveAnyTrue", "ActiveAllTrue", "ActiveAllEqual"], &["IsFirstLane", "ReadLaneFirst"])
            }
            (Bool, _) => (&["ActiveAllEqual"], &[]),
            (Float, _) => {
                (&["ActiveSum", "ActiveMin", "ActiveMax"], &["PrefixSum", "ReadLaneFirst", "ReadLaneAt"])
            }
            (Uint, 1) if self.entropy.percent(35) => {
                (&["ActiveCountBits"], &["PrefixCountBits", "GetLaneIndex", "GetLaneCount"])
            }
            (Uint, _) if self.entropy.percent(40) => {
                (&["ActiveBitAnd", "ActiveBitOr", "ActiveBitXor", "ActiveBallot"], &[])
            }
            (Int | Uint, _) => (
                &["ActiveSum", "ActiveProduct", "ActiveMin", "ActiveMax"],
                &["PrefixSum", "PrefixProduct", "ReadLaneFirst", "ReadLaneAt"],
            ),
        };
        let name = self.entropy.choose(&[symmetric, if ordered { by_order } else { &[] }].concat())?;
        Some(match name {
            "IsFirstLane" | "GetLaneIndex" | "GetLaneCount" => wave(name, []),
            "ActiveAnyTrue" | "ActiveAllTrue" | "ActiveCountBits" | "PrefixCountBits" => {
                wave(name, [self.test(want.wide(1))])
            }
            "ActiveAllEqual" => {
                let kind = self.number_kind();
                wave(name, [self.numeric(want.of(kind))])
            }
            "ActiveBallot" => {
                let ballot = wave(name, [self.test(want.wide(1))]);
                // Small groups fill only the first word.
                let components = &"xxyx"[..want.width.into()];
                if ordered {
                    ballot.member(components)
                } else {
                    Expr::call("countbits", [ballot.member(components)])
                }
            }
            "ReadLaneAt" => self.read_lane_at(want),
            "ActiveSum" | "PrefixSum" if want.kind == Float => {
                let sum = wave(name, [self.numeric(want)]);
                self.risky(sum, Guard::Confine(vec![Limit::SmallWhole]))
            }
            _ => wave(name, [self.numeric(want)]),
        })
    }

    fn read_lane_at(&mut self, want: Want) -> Expr {
        let own = || wave("GetLaneIndex", []);
        let lane = match self.entropy.range(0..=2) {
            0 => Expr::uint(self.entropy.range(0..=3)),
            1 => own().binary(BinaryOp::Xor, Expr::uint(self.entropy.range(1..=3))),
            _ => self.varying_uint(0).binary(BinaryOp::And, Expr::uint(3)),
        };
        let active_lane = wave(self.entropy.pick(["ActiveMax", "ActiveMin", "ReadLaneFirst"]), [own()]);
        let read = wave("ReadLaneAt", [self.numeric(want), lane]);
        self.risky(read, Guard::Confine(vec![Limit::Keep, Limit::Replace(active_lane)]))
    }
}
