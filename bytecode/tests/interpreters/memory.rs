//! Arrays, buffers, `groupshared` variables and atomic operations.

use crate::arithmetic::words;
use crate::check::{Expect, check, model_5, model_6};
use crate::launch::{INPUT, Launch, SCRATCH, THREADS, output};

#[test]
fn local_and_static_arrays() {
    let expect = Expect::rows(|_, input| {
        let [x, y, z, w] = input;
        let mut grid = [[1, 2, 3], [4, 5, 6]];
        grid[z as usize % 2][w as usize % 3] = x;
        let mut counts = [10, 20, 30];
        counts[z as usize % 3] += w;
        let entry = [[7, 8, 9], [x, y, z]][z as usize % 2];
        let prime = [2, 3, 5, 7, 11][z as usize % 5];
        let w = w as usize;
        vec![
            [prime, counts[w % 3], grid[w % 2][w % 3], input[w % 4]],
            [entry[0], entry[1 + w % 2], counts[0], 0],
        ]
    });
    check(&model_5("arrays"), &Launch::compute(), &expect);
}

#[test]
fn constant_structured_and_byte_address_buffers() {
    let rows = output(|thread, _| {
        let thread = thread as u32;
        let item = 200 + 6 * thread;
        vec![
            // Each element of an array, and each row or column of a matrix, starts a register of four words.
            [100, 101, 102, 104 + 4 * (thread % 3)],
            [120, 121, 125, 129],
            [item, item + 2, item + 3, item + 5],
            [300 + thread, 301 + 3 * thread, 302 + 3 * thread, 303 + 3 * thread],
        ]
    });
    let mut scratch = Vec::new();
    for (thread, [_, _, z, w]) in INPUT.into_iter().enumerate() {
        scratch.extend([SCRATCH[2 * thread + 1] + z, SCRATCH[2 * thread] + w]);
    }
    let expect = Expect::Writes([("output", rows), ("scratch", scratch)].into());
    check(&model_5("buffers"), &Launch::compute(), &expect);
}

#[test]
fn groupshared_memory_after_a_barrier() {
    let expect = Expect::rows(|thread, _| {
        let opposite = INPUT[THREADS - 1 - thread];
        let next = INPUT[(thread + 1) % THREADS];
        vec![[opposite[0], opposite[1], next[0], next[1]]]
    });
    check(&model_5("groupshared"), &Launch::compute(), &expect);
}

#[test]
fn atomics() {
    let mut total = 0u32;
    let mut least = 0;
    let mut scratch = SCRATCH;
    for (thread, [x, y, _, w]) in INPUT.into_iter().enumerate() {
        total = total.wrapping_add(x);
        least = least.min(x as i32);
        scratch[0] = scratch[0].max(x);
        scratch[1] ^= x;
        scratch[2] |= w;
        scratch[3] &= !w;
        scratch[8 + thread] = y;
    }
    let rows = output(|thread, [_, _, z, w]| {
        vec![[total, least as u32, 7, if z == 7 { w } else { 7 }], [SCRATCH[8 + thread]; 4]]
    });
    let expect = Expect::Writes([("output", rows), ("scratch", scratch.into())].into());
    check(&model_5("atomics"), &Launch::compute(), &expect);
}

#[test]
fn atomics_on_sixty_four_bits() {
    let join = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    let mut sum = join(SCRATCH[1], SCRATCH[0]);
    let mut greatest = join(SCRATCH[3], SCRATCH[2]);
    for [x, y, ..] in INPUT {
        sum = sum.wrapping_add(join(x, y));
        greatest = greatest.max(join(x, y));
    }
    let rows = output(|_, [x, y, ..]| {
        let old = join(42, y);
        let exchanged = if x == 42 { join(5, 0) } else { old };
        vec![words(old, exchanged.wrapping_add(join(x, y)))]
    });
    let expect = Expect::Writes([("output", rows), ("scratch", words(sum, greatest).into())].into());
    check(&model_6("wide_atomics"), &Launch::compute(), &expect);
}

#[test]
fn a_buffer_gives_its_size() {
    check(&model_5("buffer_size"), &Launch::compute(), &Expect::rows(|_, _| vec![[8; 4]]));
}
