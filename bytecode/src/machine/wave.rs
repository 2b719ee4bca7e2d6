//! The operations that read other lanes.

use super::{Thread, apply_under};
use crate::alu::fold::Fold;
use crate::alu::{Choices, JUNK};
use crate::program::{Lanes, Slot, WaveOp};

/// The active lanes of one wave in ascending order, each with its operand.
struct Active(Vec<(u32, u64)>);

impl Active {
    fn position_of(&self, lane: u64) -> Option<usize> {
        self.0.binary_search_by_key(&lane, |&(own, _)| own.into()).ok()
    }

    fn mask(&self, word: u32, test: impl Fn(u64) -> bool) -> u64 {
        let lanes = self.0.iter().filter(|&&(lane, value)| lane / 32 == word && test(value));
        lanes.map(|(lane, _)| 1 << (lane % 32)).sum()
    }
}

fn has_whole_quad(lane: u32, threads: &[&mut Thread]) -> bool {
    threads.iter().filter(|other| other.lane / 4 == lane / 4).count() == 4
}

pub(super) fn is_divergent_derivative(op: WaveOp, threads: &[&mut Thread]) -> bool {
    matches!(op, WaveOp::InWholeQuad(_)) && !threads.iter().all(|thread| has_whole_quad(thread.lane, threads))
}

/// `threads` are the active lanes of one wave.
pub(super) fn run(
    choices: Choices,
    op: WaveOp,
    bits: u32,
    to: Slot,
    from: Slot,
    threads: &mut [&mut Thread],
) {
    let mut active = Active(threads.iter().map(|thread| (thread.lane, thread.slots[from])).collect());
    active.0.sort_unstable();
    let undefined = choices.settle(JUNK);
    let read = |lane: u64| active.position_of(lane).map_or(undefined, |position| active.0[position].1);
    let each = |result: &dyn Fn(&Thread) -> u64| Vec::from_iter(threads.iter().map(|thread| result(thread)));
    let results = match op {
        WaveOp::Fold(fold, lanes) => folded(choices, fold, bits, lanes, &active, threads),
        WaveOp::Ballot(word) => vec![active.mask(word, |vote| vote != 0); threads.len()],
        WaveOp::Match(word) => each(&|thread| active.mask(word, |value| value == thread.slots[from])),
        WaveOp::First => vec![active.0.first().map_or(undefined, |&(_, value)| value); threads.len()],
        WaveOp::At(lane) => each(&|thread| read(thread.slots[lane])),
        WaveOp::InWholeQuad(lane) => each(&|thread| {
            // Junk that differs between lanes does not cancel out in a difference.
            let junk = undefined.rotate_right(8 * thread.slots[lane] as u32);
            if has_whole_quad(thread.lane, threads) { read(thread.slots[lane]) } else { junk }
        }),
    };
    for (thread, result) in threads.iter_mut().zip(results) {
        thread.slots[to] = result;
    }
}

fn folded(
    choices: Choices,
    (function, identity): Fold,
    bits: u32,
    lanes: Lanes,
    active: &Active,
    threads: &[&mut Thread],
) -> Vec<u64> {
    let identity = apply_under(choices, identity, bits.into(), [0; 4]);
    let combine = |total, value| apply_under(choices, function, bits.into(), [total, value, 0, 0]);
    let among = |is_counted: &dyn Fn(u32) -> bool| {
        let counted = active.0.iter().filter(|(lane, _)| is_counted(*lane));
        counted.fold(identity, |total, &(_, value)| combine(total, value))
    };
    // The total of the first N active lanes is at position N.
    let mut totals = vec![identity];
    for (position, &(_, value)) in active.0.iter().enumerate() {
        totals.push(combine(totals[position], value));
    }
    let mut results = Vec::new();
    for thread in threads {
        let earlier = active.position_of(thread.lane.into()).unwrap_or(0);
        results.push(match lanes {
            Lanes::All => totals[active.0.len()],
            Lanes::Before => totals[earlier],
            Lanes::UpToOwn => totals[earlier + 1],
            Lanes::BeforeAmong(words) => among(&|lane| {
                lane < thread.lane && thread.slots[words[lane as usize / 32 % 4]] >> (lane % 32) & 1 == 1
            }),
            Lanes::Quad => among(&|lane| lane / 4 == thread.lane / 4),
        });
    }
    results
}
