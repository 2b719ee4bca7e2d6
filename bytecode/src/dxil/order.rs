//! Orders an unstructured flow graph so that threads meet again as early as they can.
//!
//! DXIL does not mark its loops, so a loop is its cycle: blocks that cannot reach the header again
//! come after it. DXC keeps a wave operation inside a loop by a branch on `dx.break` for this reason.

use std::collections::BTreeSet;

use crate::{Result, unsupported};

const MAX_BLOCKS: usize = 2000;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Step {
    Block(usize),
    /// Where all back edges to this header wait for each other.
    Latch(usize),
}

/// Block 0 is the entry.
pub(super) fn order(successors: &[Vec<usize>]) -> Result<Vec<Step>> {
    if successors.len() > MAX_BLOCKS {
        return Err(unsupported("so many blocks"));
    }
    let mut steps = Vec::new();
    region(successors, 0, &(0..successors.len()).collect(), &mut steps)?;
    Ok(steps)
}

/// What `from` reaches by at least one edge, inside `blocks`.
fn reached(successors: &[Vec<usize>], from: usize, blocks: &BTreeSet<usize>) -> BTreeSet<usize> {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![from]);
    while let Some(block) = pending.pop() {
        pending.extend(successors[block].iter().filter(|&next| blocks.contains(next) && seen.insert(*next)));
    }
    seen
}

/// `header`, then the rest of `blocks`, ignoring edges back to `header`.
fn region(
    successors: &[Vec<usize>],
    header: usize,
    blocks: &BTreeSet<usize>,
    steps: &mut Vec<Step>,
) -> Result<()> {
    steps.push(Step::Block(header));
    let rest = reached(successors, header, &(blocks - &BTreeSet::from([header])));
    let mut reach: Vec<(usize, BTreeSet<usize>)> =
        rest.iter().map(|&block| (block, reached(successors, block, &rest))).collect();
    // A block reaches more than any that comes after it, counting itself.
    reach.sort_by_key(|(block, beyond)| {
        std::cmp::Reverse(beyond.len() + usize::from(!beyond.contains(block)))
    });
    let mut placed = BTreeSet::new();
    for (block, beyond) in &reach {
        if !beyond.contains(block) {
            steps.push(Step::Block(*block));
        } else if !placed.contains(block) {
            let cycle: BTreeSet<usize> = reach
                .iter()
                .filter(|(other, back)| beyond.contains(other) && back.contains(block))
                .map(|(other, _)| *other)
                .collect();
            let outside = rest.iter().chain([&header]).filter(|other| !cycle.contains(other));
            let entries: BTreeSet<usize> = outside
                .flat_map(|&other| &successors[other])
                .filter(|next| cycle.contains(next))
                .copied()
                .collect();
            let (Some(&inner), 1) = (entries.first(), entries.len()) else {
                return Err(unsupported("a loop with two entries"));
            };
            region(successors, inner, &cycle, steps)?;
            steps.push(Step::Latch(inner));
            placed.extend(cycle);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::Step::{Block, Latch};
    use super::*;

    #[test]
    fn exits_come_after_the_latch_and_inner_loops_stay_together() {
        let successors = [vec![2], vec![], vec![1, 4], vec![2, 1], vec![4, 3]];
        assert_eq!(
            order(&successors).unwrap(),
            [Block(0), Block(2), Block(4), Latch(4), Block(3), Latch(2), Block(1)]
        );
    }
}
