use std::borrow::Cow;

use smallvec::smallvec;

use super::arithmetic;
use super::rigour::Rigour;
use super::tracked::Doubt;
use super::undefined::Undefined;
use super::value::{Value, Word};
use super::{Defined, Machine, Thread};

use crate::Scalar;
use crate::ir::WaveOp;
use crate::syntax::BinaryOp;

/// An active lane, with its operands.
#[derive(Clone, Copy)]
struct Lane<'a> {
    index: u32,
    value: &'a [Word],
    /// The lane to read, or the mask of a multi-prefix operation.
    second: &'a [Word],
}

impl Machine<'_> {
    /// A tracking run gives a lane that has no one right answer unknown values of these `kinds`.
    pub(super) fn wave(
        &mut self,
        op: WaveOp,
        operands: &[Vec<Value>],
        active: &[Thread],
        kinds: &[Scalar],
    ) -> Defined<Vec<Value>> {
        if self.program.signature.is_some() {
            self.check_wave_of_pixels(op, operands, active)?;
        }
        let seat = |position: usize| self.layout.seat(active[position]);
        let crosses_lanes = !matches!(op, WaveOp::GetLaneCount | WaveOp::GetLaneIndex);
        if op == WaveOp::Match || op.is_multi_prefix() {
            self.lane_visits += active.len() as u64 * u64::from(self.layout.wave_size());
        }
        self.lane_counts_read += u32::from(op == WaveOp::GetLaneCount);
        self.needs_reconvergence |=
            crosses_lanes && (active.len() < self.layout.threads() || self.flow.parted_in_loop);
        let mut positions: Vec<usize> = (0..active.len()).collect();
        positions.sort_by_key(|&position| seat(position));
        let mut results = vec![Value::new(); active.len()];
        for wave in positions.chunk_by(|&a, &b| seat(a).wave == seat(b).wave) {
            let mixed = |selectors: &Vec<i64>| {
                wave.iter().any(|&at| selectors[active[at]] != selectors[active[wave[0]]])
            };
            if crosses_lanes && self.flow.selectors.iter().any(mixed) {
                return Err(Undefined::WaveInMixedCase);
            }
            let lane = |&position: &usize| Lane {
                index: seat(position).lane,
                value: operands.first().map_or(&[], |values| &values[position]),
                second: operands.get(1).map_or(&[], |values| &values[position]),
            };
            let lanes: Vec<Lane<'_>> = wave.iter().map(lane).collect();
            for (own, &position) in lanes.iter().zip(wave) {
                if position != wave[0] && is_same_in_all_lanes(op) {
                    results[position] = results[wave[0]].clone();
                    continue;
                }
                let answer = partners(op, own, &lanes).and_then(|partners| {
                    check_one_answer(op, own, &partners)?;
                    result(op, own, &partners, self.layout.wave_size(), self.rigour)
                });
                results[position] = match (answer, self.rigour) {
                    (Err(why), Rigour::Tracking) => {
                        kinds.iter().map(|&kind| Word::unknown(kind, why)).collect()
                    }
                    (Ok(value), Rigour::Tracking) if let Some(doubt) = doubt_in(op, own, &lanes) => {
                        value.into_iter().map(|word| word.doubted(doubt)).collect()
                    }
                    (answer, _) => answer?,
                };
            }
        }
        Ok(results)
    }
}

/// Why the result is not known, if an operation looks at a value that is not certain. Arithmetic and copies carry a
/// value's doubt along by themselves.
fn doubt_in(op: WaveOp, own: &Lane<'_>, lanes: &[Lane<'_>]) -> Option<Doubt> {
    use WaveOp::*;
    let looks_at_values = matches!(
        op,
        ActiveAnyTrue
            | ActiveAllTrue
            | ActiveAllEqual
            | ActiveBallot
            | ActiveCountBits
            | PrefixCountBits
            | Match
            | MultiPrefixCountBits
            | QuadAny
            | QuadAll
    );
    let others = if op == ReadLaneAt { std::slice::from_ref(own) } else { lanes };
    let mut words = others
        .iter()
        .flat_map(|lane| lane.second.iter().chain(lane.value.iter().filter(|_| looks_at_values)));
    words
        .find(|word| !word.is_certain())
        .map(|word| word.doubt().unwrap_or(Undefined::DecidedByRounding.into()))
}

fn is_same_in_all_lanes(op: WaveOp) -> bool {
    use WaveOp::*;
    let is_vote = matches!(op, ActiveAnyTrue | ActiveAllTrue | ActiveCountBits | ActiveBallot);
    is_vote || matches!(op, ActiveSum | ActiveProduct | ActiveBitAnd | ActiveBitOr | ActiveBitXor)
}

fn mask<'a>(lanes: impl Iterator<Item = &'a Lane<'a>>) -> u128 {
    lanes.map(|lane| 1 << lane.index).sum()
}

fn ballot(mask: u128) -> Value {
    (0..4).map(|word| Word::uint((mask >> (32 * word)) as u32)).collect()
}

/// The lanes that `own` works with: its quad, its part of a multi-prefix operation, or all.
fn partners<'a>(op: WaveOp, own: &Lane<'_>, lanes: &'a [Lane<'a>]) -> Defined<Cow<'a, [Lane<'a>]>> {
    let among =
        |wanted: u128| lanes.iter().filter(|lane| wanted >> lane.index & 1 == 1).copied().collect::<Vec<_>>();
    if op.is_quad() {
        let quad = among(0xf << (own.index & !3));
        let uniform =
            quad.iter().all(|lane| lane.second.iter().zip(own.second).all(|(a, &b)| a.compare(b).is_eq()));
        return if quad.len() == 4 && uniform { Ok(quad.into()) } else { Err(Undefined::NonUniformQuad) };
    } else if !op.is_multi_prefix() {
        return Ok(lanes.into());
    }
    let active = mask(lanes.iter());
    let named = |lane: &Lane<'_>| {
        lane.second.iter().rev().fold(0, |mask, word| mask << 32 | word.integer() as u128) & active
    };
    let part = among(named(own));
    let partitions = named(own) >> own.index & 1 == 1 && part.iter().all(|lane| named(lane) == named(own));
    if partitions { Ok(part.into()) } else { Err(Undefined::MasksNotAPartition) }
}

/// No specification says what a wave does on signed overflow, or whether it takes the two zeros for the same.
fn check_one_answer(op: WaveOp, own: &Lane<'_>, lanes: &[Lane<'_>]) -> Defined<()> {
    use WaveOp::*;
    let is_prefix = !matches!(op, ActiveSum | ActiveProduct | ActiveAllEqual);
    for (at, word) in own.value.iter().enumerate() {
        let counted = lanes.iter().filter(|lane| !is_prefix || lane.index < own.index);
        // Only a tracking run has a value that is in doubt, and its result will be too.
        let mut terms = counted.map(|lane| lane.value[at]).filter(|term| term.doubt().is_none());
        match op {
            ActiveSum | PrefixSum | MultiPrefixSum if word.kind().is_signed() => {
                let zero = Word::whole(word.kind(), 0)?;
                arithmetic::sum(&terms.chain([zero]).collect::<Value>())?;
            }
            ActiveProduct | PrefixProduct | MultiPrefixProduct if word.kind().is_signed() => {
                // A zero may come last.
                let mut product = Word::whole(word.kind(), 1)?;
                for factor in terms.filter(|factor| factor.is_true()) {
                    product = arithmetic::binary(BinaryOp::Multiply, product, factor)?;
                }
            }
            ActiveAllEqual if lanes.len() > 1 && terms.clone().all(|term| !term.is_true()) => {
                let bits = word.to_bits()?;
                if terms.any(|term| term.to_bits() != Ok(bits)) {
                    return Err(Undefined::SignOfZero);
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// What `own` gets, among the `lanes` that are its partners.
fn result(op: WaveOp, own: &Lane<'_>, lanes: &[Lane<'_>], wave_size: u32, rigour: Rigour) -> Defined<Value> {
    use WaveOp::*;
    let earlier = &lanes[..lanes.partition_point(|lane| lane.index < own.index)];
    let votes = |lanes: &[Lane<'_>]| lanes.iter().filter(|lane| lane.value[0].is_true()).count() as u32;
    let components = 0..own.value.len();
    let fold = |lanes: &[Lane<'_>], identity: Option<i128>, combine: &dyn Fn(Word, Word) -> Defined<Word>| {
        let component = |at: usize| {
            let start = identity.map_or(Ok(own.value[at]), |identity| {
                rigour.convert(Word::truncated(Scalar::Int, identity, 32), own.value[at].kind())
            });
            lanes.iter().try_fold(start?, |total, lane| combine(total, lane.value[at]))
        };
        components.clone().map(component).collect::<Defined<Value>>()
    };
    let reduce =
        |lanes: &[Lane<'_>], identity, op| fold(lanes, Some(identity), &|a, b| rigour.combine(op, a, b));
    let read = |index: i128| {
        lanes
            .iter()
            .find(|lane| i128::from(lane.index) == index)
            .map(|lane| lane.value.into())
            .ok_or(Undefined::InactiveLane)
    };
    Ok(match op {
        GetLaneCount => smallvec![Word::uint(wave_size)],
        GetLaneIndex => smallvec![Word::uint(own.index)],
        IsFirstLane => smallvec![Word::bool(earlier.is_empty())],
        ActiveAnyTrue | QuadAny => smallvec![Word::bool(votes(lanes) > 0)],
        ActiveAllTrue | QuadAll => smallvec![Word::bool(votes(lanes) as usize == lanes.len())],
        ActiveCountBits => smallvec![Word::uint(votes(lanes))],
        PrefixCountBits | MultiPrefixCountBits => smallvec![Word::uint(votes(earlier))],
        ActiveBallot => ballot(mask(lanes.iter().filter(|lane| lane.value[0].is_true()))),
        ActiveAllEqual => components
            .map(|at| Word::bool(lanes.iter().all(|lane| lane.value[at].compare(own.value[at]).is_eq())))
            .collect(),
        Match => {
            let wanted = own.value.iter().map(|word| word.to_bits()).collect::<Defined<Vec<_>>>()?;
            let matches = |lane: &&Lane<'_>| {
                lane.value.iter().zip(&wanted).all(|(word, &bits)| word.to_bits() == Ok(bits))
            };
            ballot(mask(lanes.iter().filter(matches)))
        }
        ActiveSum => reduce(lanes, 0, BinaryOp::Add)?,
        ActiveProduct => reduce(lanes, 1, BinaryOp::Multiply)?,
        ActiveBitAnd => reduce(lanes, -1, BinaryOp::And)?,
        ActiveBitOr => reduce(lanes, 0, BinaryOp::Or)?,
        ActiveBitXor => reduce(lanes, 0, BinaryOp::Xor)?,
        PrefixSum | MultiPrefixSum => reduce(earlier, 0, BinaryOp::Add)?,
        PrefixProduct | MultiPrefixProduct => reduce(earlier, 1, BinaryOp::Multiply)?,
        MultiPrefixBitAnd => reduce(earlier, -1, BinaryOp::And)?,
        MultiPrefixBitOr => reduce(earlier, 0, BinaryOp::Or)?,
        MultiPrefixBitXor => reduce(earlier, 0, BinaryOp::Xor)?,
        ActiveMin => fold(lanes, None, &|a, b| Ok(rigour.min(a, b)))?,
        ActiveMax => fold(lanes, None, &|a, b| Ok(rigour.max(a, b)))?,
        ReadLaneFirst => lanes[0].value.into(),
        ReadLaneAt => read(own.second[0].integer())?,
        QuadReadAcrossX => read((own.index ^ 1).into())?,
        QuadReadAcrossY => read((own.index ^ 2).into())?,
        QuadReadAcrossDiagonal => read((own.index ^ 3).into())?,
        QuadReadLaneAt => read(i128::from(own.index & !3) + own.second[0].integer())?,
    })
}
