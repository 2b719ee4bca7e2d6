use smallvec::smallvec;

use super::arithmetic::{binary, max, min};
use super::value::{Value, Word};
use super::{Defined, Machine, Thread};
use crate::Scalar;
use crate::ir::WaveOp;
use crate::syntax::BinaryOp;

/// An active lane, with its operands.
struct Lane<'a> {
    index: u32,
    value: &'a [Word],
    source: Option<Word>,
}

impl Machine<'_> {
    pub(super) fn wave(
        &mut self,
        op: WaveOp,
        operands: &[Vec<Value>],
        active: &[Thread],
    ) -> Defined<Vec<Value>> {
        let seat = |position: usize| self.layout.seat(active[position]);
        let crosses_lanes = !matches!(op, WaveOp::GetLaneCount | WaveOp::GetLaneIndex);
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
                return Err("a wave operation in a switch case that lanes entered with different selectors");
            }
            let lane = |&position: &usize| Lane {
                index: seat(position).lane,
                value: operands.first().map_or(&[], |values| &values[position]),
                source: operands.get(1).map(|values| values[position][0]),
            };
            let lanes: Vec<Lane<'_>> = wave.iter().map(lane).collect();
            for (rank, &position) in wave.iter().enumerate() {
                results[position] = result(op, &lanes, rank, self.layout.wave_size())?;
            }
        }
        Ok(results)
    }
}

/// What the `rank`th of the active `lanes` gets.
fn result(op: WaveOp, lanes: &[Lane<'_>], rank: usize, wave_size: u32) -> Defined<Value> {
    let (own, earlier) = (&lanes[rank], &lanes[..rank]);
    let votes = |lanes: &[Lane<'_>]| lanes.iter().filter(|lane| lane.value[0].is_true()).count() as u32;
    let components = 0..own.value.len();
    let fold = |lanes: &[Lane<'_>], identity: Option<u32>, combine: &dyn Fn(Word, Word) -> Defined<Word>| {
        let component = |at: usize| {
            let start = identity
                .map_or(Ok(own.value[at]), |identity| Word::Uint(identity).convert(own.value[at].kind()));
            lanes.iter().try_fold(start?, |total, lane| combine(total, lane.value[at]))
        };
        components.clone().map(component).collect::<Defined<Value>>()
    };
    let operator = |op: BinaryOp| move |a: Word, b: Word| wrapping(op, a, b);
    Ok(match op {
        WaveOp::GetLaneCount => smallvec![Word::Uint(wave_size)],
        WaveOp::GetLaneIndex => smallvec![Word::Uint(own.index)],
        WaveOp::IsFirstLane => smallvec![Word::Bool(rank == 0)],
        WaveOp::ActiveAnyTrue => smallvec![Word::Bool(votes(lanes) > 0)],
        WaveOp::ActiveAllTrue => smallvec![Word::Bool(votes(lanes) as usize == lanes.len())],
        WaveOp::ActiveCountBits => smallvec![Word::Uint(votes(lanes))],
        WaveOp::PrefixCountBits => smallvec![Word::Uint(votes(earlier))],
        WaveOp::ActiveBallot => {
            let ballot: u128 =
                lanes.iter().filter(|lane| lane.value[0].is_true()).map(|lane| 1 << lane.index).sum();
            (0..4).map(|word| Word::Uint((ballot >> (32 * word)) as u32)).collect()
        }
        WaveOp::ActiveAllEqual => {
            let equal =
                |at: usize| lanes.iter().all(|lane| lane.value[at].number() == own.value[at].number());
            components.map(|at| Word::Bool(equal(at))).collect()
        }
        WaveOp::ActiveSum => fold(lanes, Some(0), &operator(BinaryOp::Add))?,
        WaveOp::PrefixSum => fold(earlier, Some(0), &operator(BinaryOp::Add))?,
        WaveOp::ActiveProduct => fold(lanes, Some(1), &operator(BinaryOp::Multiply))?,
        WaveOp::PrefixProduct => fold(earlier, Some(1), &operator(BinaryOp::Multiply))?,
        WaveOp::ActiveBitAnd => fold(lanes, None, &operator(BinaryOp::And))?,
        WaveOp::ActiveBitOr => fold(lanes, None, &operator(BinaryOp::Or))?,
        WaveOp::ActiveBitXor => fold(lanes, Some(0), &operator(BinaryOp::Xor))?,
        WaveOp::ActiveMin => fold(lanes, None, &|a, b| Ok(min(a, b)))?,
        WaveOp::ActiveMax => fold(lanes, None, &|a, b| Ok(max(a, b)))?,
        WaveOp::ReadLaneFirst => lanes[0].value.into(),
        WaveOp::ReadLaneAt => {
            let wanted = own.source.map(Word::integer);
            lanes
                .iter()
                .find(|lane| Some(lane.index.into()) == wanted)
                .ok_or("a read of an inactive lane")?
                .value
                .into()
        }
    })
}

/// Wave instructions wrap on signed overflow, where the operators promise nothing.
fn wrapping(op: BinaryOp, a: Word, b: Word) -> Defined<Word> {
    match a {
        Word::Int(_) => binary(op, a.convert(Scalar::Uint)?, b.convert(Scalar::Uint)?)?.convert(Scalar::Int),
        _ => binary(op, a, b),
    }
}
