//! Finds the memory that several threads use with no barrier between them.
//!
//! A race is not wrong by itself, since a compiler may load a value that it then throws away. So one run finds the races,
//! and a second gives junk to each access that takes part in one. A race matters if that changes the outputs.

use foldhash::HashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Shared(usize),
    Word { resource: usize, word: usize },
}

#[derive(Clone, Copy)]
pub(super) enum Access {
    Read,
    Write,
    Atomic,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Threads {
    #[default]
    None,
    One(u64),
    Several,
}

impl Threads {
    fn add(&mut self, thread: u64) {
        *self = if self.has_other_than(thread) { Self::Several } else { Self::One(thread) };
    }

    fn has_other_than(self, thread: u64) -> bool {
        self != Self::None && self != Self::One(thread)
    }
}

/// Who has used a place between two barriers.
#[derive(Clone, Copy, Default)]
struct Users {
    readers: Threads,
    writers: Threads,
    combiners: Threads,
}

impl Users {
    fn race_with(&self, access: Access, thread: u64) -> bool {
        let other_reads = self.readers.has_other_than(thread);
        let other_combines = self.combiners.has_other_than(thread);
        self.writers.has_other_than(thread)
            || match access {
                Access::Read => other_combines,
                Access::Write => other_reads || other_combines,
                Access::Atomic => other_reads,
            }
    }

    /// Whether another thread decides what this access gets, or what it leaves behind.
    fn spoil(&self, access: Access, thread: u64) -> bool {
        self.writers.has_other_than(thread)
            || match access {
                Access::Read | Access::Write => self.combiners.has_other_than(thread),
                Access::Atomic => false,
            }
    }
}

/// Each place that had a race, with the number of barriers before it.
#[derive(Default)]
pub(crate) struct Races(HashMap<(Place, u32), Users>);

impl Races {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_shared_cell(&self) -> bool {
        self.0.keys().any(|(place, _)| matches!(place, Place::Shared(_)))
    }
}

pub(super) struct RaceWatch<'a> {
    lost: Option<&'a Races>,
    barriers: u32,
    shared: Vec<Users>,
    /// By resource and word.
    words: Vec<Vec<Users>>,
    races: Races,
}

fn grown_to<T: Default>(items: &mut Vec<T>, position: usize) -> &mut T {
    if position >= items.len() {
        items.resize_with(position + 1, T::default);
    }
    &mut items[position]
}

impl<'a> RaceWatch<'a> {
    pub fn new(lost: Option<&'a Races>) -> Self {
        Self { lost, barriers: 0, shared: Vec::new(), words: Vec::new(), races: Races::default() }
    }

    /// Orders the uses of shared cells. Buffers stay open to other groups, as in the reference interpreter.
    pub fn pass_barrier(&mut self) {
        self.barriers += 1;
        self.shared.clear();
    }

    /// Gives whether the access is spoiled by one of the races that this run is to lose.
    pub fn note(&mut self, place: Place, access: Access, thread: u64) -> bool {
        let (users, key) = match place {
            Place::Shared(cell) => (grown_to(&mut self.shared, cell), (place, self.barriers)),
            Place::Word { resource, word } => {
                (grown_to(grown_to(&mut self.words, resource), word), (place, 0))
            }
        };
        if let Some(lost) = self.lost {
            return lost.0.get(&key).is_some_and(|users| users.spoil(access, thread));
        }
        let is_race = users.race_with(access, thread);
        match access {
            Access::Read => users.readers.add(thread),
            Access::Write => users.writers.add(thread),
            Access::Atomic => users.combiners.add(thread),
        }
        if is_race {
            self.races.0.insert(key, *users);
        }
        false
    }

    pub fn into_races(self) -> Races {
        self.races
    }
}
