use std::collections::{BTreeMap, BTreeSet};

const WAVE_SIZES: [u32; 6] = [4, 8, 16, 32, 64, 128];

/// Which wave and lane each thread of a group runs in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    wave_size: u32,
    /// By thread.
    seats: Vec<Seat>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Seat {
    pub wave: u32,
    pub lane: u32,
}

impl Layout {
    /// Threads fill the waves in order.
    pub fn linear(wave_size: u32, threads: usize) -> Self {
        Self::filled(wave_size, (0..threads).collect())
    }

    /// `positions` gives each thread its place in the order in which waves fill.
    fn filled(wave_size: u32, positions: Vec<usize>) -> Self {
        let wave_size = wave_size.max(1);
        let seat =
            |position: usize| Seat { wave: position as u32 / wave_size, lane: position as u32 % wave_size };
        Self { wave_size, seats: positions.into_iter().map(seat).collect() }
    }

    /// The layouts that stand for all: every wave size in thread order, and the smallest two also
    /// reversed and with even threads before odd ones. All fill a wave before starting the next.
    pub fn sample(threads: usize) -> Vec<Self> {
        let mut layouts: Vec<Self> = WAVE_SIZES.iter().map(|&size| Self::linear(size, threads)).collect();
        for size in [4, 8].into_iter().filter(|_| threads > 1) {
            let [_, reversed, interleaved] = Self::sample_of_size(size, threads);
            layouts.extend([reversed, interleaved]);
        }
        layouts
    }

    /// In thread order, reversed, and with even threads before odd ones.
    pub(super) fn sample_of_size(wave_size: u32, threads: usize) -> [Self; 3] {
        let interleaved = (0..threads).map(|thread| thread / 2 + thread % 2 * threads.div_ceil(2));
        [
            Self::linear(wave_size, threads),
            Self::filled(wave_size, (0..threads).rev().collect()),
            Self::filled(wave_size, interleaved.collect()),
        ]
    }

    /// Reads what [`layout_record`](crate::layout_record) wrote. `None` if no layout could give it.
    pub fn from_record(words: &[u32], threads: usize) -> Option<Self> {
        let records = words.get(..threads * 3)?.chunks_exact(3);
        let wave_size = *words.first().filter(|size| WAVE_SIZES.contains(size))?;
        let seats: Vec<Seat> =
            records.clone().map(|record| Seat { wave: record[2], lane: record[1] }).collect();
        let mut first_lanes = BTreeMap::new();
        for (thread, seat) in seats.iter().enumerate() {
            let first = first_lanes.entry(seat.wave).or_insert((seat.lane, thread));
            *first = (*first).min((seat.lane, thread));
        }
        let consistent = records.clone().all(|record| record[0] == wave_size && record[1] < wave_size)
            && seats.iter().collect::<BTreeSet<_>>().len() == threads
            && first_lanes.iter().all(|(&wave, &(_, thread))| wave as usize == thread);
        // The record names a wave by its first thread. Numbered in order, the waves of a linear layout compare equal to it.
        let number = |wave: u32| first_lanes.range(..wave).count() as u32;
        let seats = seats.iter().map(|seat| Seat { wave: number(seat.wave), lane: seat.lane }).collect();
        consistent.then_some(Self { wave_size, seats })
    }

    pub fn wave_size(&self) -> u32 {
        self.wave_size
    }

    pub fn threads(&self) -> usize {
        self.seats.len()
    }

    /// The wave and the lane of `thread`.
    pub fn place(&self, thread: usize) -> Option<(u32, u32)> {
        self.seats.get(thread).map(|seat| (seat.wave, seat.lane))
    }

    /// Whether the two differ only in their idle lanes. A lone thread's record would then pass for the same at every size.
    pub(super) fn has_seats_of(&self, other: &Self) -> bool {
        self.threads() > 1 && self.seats == other.seats
    }

    pub(super) fn seat(&self, thread: usize) -> Seat {
        self.seats[thread]
    }
}
