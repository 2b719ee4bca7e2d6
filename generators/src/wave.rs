//! The `wave` feature.

use hlsl::Scalar::{self, Bool, Uint, Uint64};
use hlsl::Type;
use hlsl::syntax::{BinaryOp, Block, Declarator, Expr, Item, StmtKind, Variable};

use crate::Feature;
use crate::expression::Want;
use crate::guard::{Guard, Limit};
use crate::memory::barrier;
use crate::program::THREAD;
use crate::state::Generator;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum WaveMode {
    /// The shader records its lane layout, for the interpreter to replay.
    Recorded,
    /// The group fits the smallest wave and no result depends on the order of its lanes.
    Independent,
}

fn wave(name: &str, arguments: impl IntoIterator<Item = Expr>) -> Expr {
    Expr::call(if name.starts_with("Quad") { name.into() } else { format!("Wave{name}") }, arguments)
}

impl Generator<'_, '_> {
    fn wave_names(&mut self, want: Want, ordered: bool) -> Vec<&'static str> {
        let (kind, scalar, flat) = (want.kind, want.is_scalar(), want.rows.is_none());
        // Few drivers have what DXC's SPIR-V needs for these, so few programs use them.
        let parts = ordered && self.dialect.has_model_6(5) && self.likes(Feature::Wave, "partitions", 20);
        let quads = ordered
            && self.dialect.has_model_6(6)
            && self.dispatch.has_quads()
            && self.likes(Feature::Wave, "quads", 50);
        let groups: [(bool, &[&str]); 16] = [
            (kind == Bool, &["ActiveAllEqual"]),
            (kind == Bool && scalar, &["ActiveAnyTrue", "ActiveAllTrue"]),
            (kind == Bool && scalar && ordered, &["IsFirstLane"]),
            (kind == Bool && scalar && quads && self.dialect.has_model_6(7), &["QuadAny", "QuadAll"]),
            (ordered, &["ReadLaneFirst", "ReadLaneAt"]),
            (kind != Bool, &["ActiveSum", "ActiveProduct", "ActiveMin", "ActiveMax"]),
            (kind != Bool && ordered, &["PrefixSum", "PrefixProduct"]),
            (
                kind != Bool && quads,
                &["QuadReadAcrossX", "QuadReadAcrossY", "QuadReadAcrossDiagonal", "QuadReadLaneAt"],
            ),
            (kind != Bool && parts, &["MultiPrefixSum", "MultiPrefixProduct"]),
            (kind.is_integer() && parts, &["MultiPrefixBitAnd", "MultiPrefixBitOr", "MultiPrefixBitXor"]),
            (matches!(kind, Uint | Uint64), &["ActiveBitAnd", "ActiveBitOr", "ActiveBitXor"]),
            (kind == Uint && flat, &["ActiveBallot"]),
            (kind == Uint && flat && parts, &["Match", "Match"]),
            (kind == Uint && scalar, &["ActiveCountBits"]),
            (kind == Uint && scalar && ordered, &["PrefixCountBits", "GetLaneIndex", "GetLaneCount"]),
            (kind == Uint && scalar && parts, &["MultiPrefixCountBits"]),
        ];
        groups.into_iter().filter(|(applies, _)| *applies).flat_map(|(_, names)| names).copied().collect()
    }

    pub fn wave_operation(&mut self, want: Want) -> Option<Expr> {
        let ordered = self.waves.filter(|_| self.context.waves_allowed && !want.kind.is_minimum())?
            == WaveMode::Recorded;
        if !self.has_all_operators(want) {
            return None;
        }
        let names = self.wave_names(want, ordered);
        let name = self.entropy.choose(&names)?;
        self.used_waves = true;
        let mut arguments = match name {
            "IsFirstLane" | "GetLaneIndex" | "GetLaneCount" => return Some(wave(name, [])),
            "ReadLaneAt" => return Some(self.read_lane_at(want)),
            "ActiveBallot" | "Match" => {
                let operand =
                    if name == "Match" { self.match_key(want.depth) } else { self.test(want.wide(1)) };
                let mask = wave(name, [operand]).member(self.ballot_words(want.width));
                return Some(if ordered { mask } else { Expr::call("countbits", [mask]) });
            }
            "ActiveAllEqual" => {
                let kind = self.kind_where(|kind| !kind.is_minimum())?;
                let compared = wave(name, [self.numeric(want.of(kind))]);
                // Zeros may or may not be the same as each other.
                let guard = kind.is_float().then(|| Guard::Confine(vec![Limit::From(Expr::real(kind, 0.5))]));
                return Some(self.guarded_if(compared, guard));
            }
            _ if name.ends_with("CountBits") || name.ends_with("True") || want.kind == Bool => {
                vec![self.test(want)]
            }
            _ => vec![self.numeric(want)],
        };
        let guard = match name {
            // A quad's lanes must all be active.
            _ if name.starts_with("Quad") || (name.ends_with("Product") && want.kind.is_float()) => {
                Some(Guard::instead(arguments[0].clone()))
            }
            _ if name.ends_with("Product") && want.kind.is_signed() => {
                // Every thread of the group may bring a factor.
                let reach = if self.dispatch.group_size() + 1 < want.kind.bits() { 2 } else { 1 };
                Some(Guard::Confine(vec![Limit::around_zero(want.kind, reach)]))
            }
            _ if name.ends_with("Sum") => Guard::small(&[want.ty()]),
            _ => None,
        };
        if name == "QuadReadLaneAt" {
            arguments.push(Expr::uint(self.entropy.range(0..=3)));
        } else if name.starts_with("MultiPrefix") {
            arguments.push(wave("Match", [self.match_key(0)]));
        }
        Some(self.guarded_if(wave(name, arguments), guard))
    }

    /// A swizzle of a ballot, mostly of the words that the group can fill.
    fn ballot_words(&mut self, width: u8) -> String {
        let lanes = self.dispatch.group_size().min(self.dispatch.wave_size.unwrap_or(128));
        let word = |_| {
            let words = if self.entropy.percent(10) { 4 } else { lanes.div_ceil(32) };
            ['x', 'y', 'z', 'w'][self.entropy.range(0..=words - 1) as usize]
        };
        (0..width).map(word).collect()
    }

    /// One lane of each wave adds the wave's result to that of the group, as real shaders do it.
    pub fn reduction_across_waves(&mut self) -> Block {
        let total = self.fresh_name("groupTotal");
        self.items.push(Item::Shared(Declarator::new(Type::UINT, &total)));
        let (of_wave, atomic) = self.entropy.pick([
            ("ActiveSum", "Add"),
            ("ActiveSum", "Add"),
            ("ActiveMax", "Max"),
            ("ActiveBitXor", "Xor"),
        ]);
        let only_if = |condition, then: Expr| {
            StmtKind::If { condition, accept: vec![then.into()], reject: Vec::new() }.into()
        };
        let is_first_thread = Expr::name(THREAD).binary(BinaryOp::Equal, Expr::uint(0));
        let partial = self.fresh_name("v");
        let value = wave(of_wave, [self.varying_uint(2)]);
        self.declare(&partial, &Type::UINT, true);
        self.used_waves = true;
        let combine = Expr::call(format!("Interlocked{atomic}"), [Expr::name(&total), Expr::name(&partial)]);
        let mut block = vec![
            only_if(is_first_thread, Expr::name(&total).assign(None, Expr::uint(0))),
            barrier(),
            Variable::new(Type::UINT, &partial, value).into(),
            only_if(wave("IsFirstLane", []), combine),
            barrier(),
            self.declaration_of(&Type::UINT, Expr::name(&total)),
        ];
        block.extend(self.checksum_update());
        block
    }

    /// With few distinct values, so that lanes match.
    fn match_key(&mut self, depth: u32) -> Expr {
        let kind = self.kind_where(|kind: Scalar| kind.is_integer() && !kind.is_minimum()).unwrap_or(Uint);
        let want = Want::new(kind, self.entropy.pick([1, 1, 1, 2]), depth);
        self.numeric(want).binary(BinaryOp::And, Expr::integer(kind, self.entropy.pick([1, 3])))
    }

    fn read_lane_at(&mut self, want: Want) -> Expr {
        let own = || wave("GetLaneIndex", []);
        let active_lanes = || wave("ActiveCountBits", [Expr::bool(true)]);
        let fixed_lanes = self.dispatch.wave_size.filter(|_| self.dispatch.requires_wave_size).unwrap_or(4);
        let lane = match self.entropy.range(0..=5) {
            0 => Expr::uint(self.entropy.range(0..=fixed_lanes - 1)),
            // These reach every lane at every wave size, as long as the first lanes are the active ones.
            3 => self.varying_uint(0).binary(BinaryOp::Remainder, active_lanes()),
            4 => active_lanes().binary(BinaryOp::Subtract, Expr::uint(1)),
            5 => own()
                .binary(BinaryOp::Add, Expr::uint(self.entropy.range(1..=70)))
                .binary(BinaryOp::Remainder, active_lanes()),
            1 => own().binary(BinaryOp::Xor, Expr::uint(self.entropy.range(1..=3))),
            _ => self.varying_uint(0).binary(BinaryOp::And, Expr::uint(3)),
        };
        let active_lane = wave(self.entropy.pick(["ActiveMax", "ActiveMin", "ReadLaneFirst"]), [own()]);
        let read = wave("ReadLaneAt", [self.numeric(want), lane]);
        self.risky(read, Guard::Confine(vec![Limit::Keep, Limit::Replace(active_lane)]))
    }
}
