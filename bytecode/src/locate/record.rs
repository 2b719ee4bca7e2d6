//! Records a run: the values of each instruction, and which operation each one took its operands from.

use std::collections::{BTreeSet, HashMap};

use model::signature::ROW_WORDS;
use model::{Content, Inputs, Raster, ShaderStage};

use super::{ValuesByThread, WrongWord};
use crate::machine::Watcher;
use crate::program::{FIRST_SHARED_CELL, Location, Op, Program, Slot};
use crate::stage::StageOutput;

/// Operations are named by their positions in the program.
#[derive(Default)]
pub(super) struct Record {
    /// The operations that give a scalar of an instruction's result, in the order in which they first ran.
    pub results: Vec<usize>,
    pub values: HashMap<usize, ValuesByThread>,
    /// For each operation, those whose values it has read.
    pub sources: HashMap<usize, BTreeSet<usize>>,
    pub branches: BTreeSet<usize>,
    /// Each operation that has written to the outputs.
    pub output_stores: BTreeSet<usize>,
    pub steps: u64,
    /// The last store to each word of the outputs.
    stores: HashMap<(String, usize), Store>,
}

#[derive(Clone, Copy)]
pub(super) struct Store {
    pub op: usize,
    pub thread: u64,
    /// How many steps came before it.
    pub time: u64,
    /// Whether no instruction computed its value.
    pub is_of_constant: bool,
}

impl Record {
    pub fn store_of(&self, word: &WrongWord) -> Option<Store> {
        self.stores.get(&(word.buffer.clone(), word.word)).copied()
    }

    /// The stores that decide some word of the outputs, and none of the `wrong` ones.
    pub fn right_stores(&self, wrong: &[WrongWord]) -> BTreeSet<usize> {
        let mut stores: BTreeSet<usize> = self.stores.values().map(|store| store.op).collect();
        for store in wrong.iter().filter_map(|word| self.store_of(word)) {
            stores.remove(&store.op);
        }
        stores
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Place {
    Slot { thread: u64, slot: Slot },
    Cell { thread: u64, address: usize },
    SharedCell(usize),
    Word { buffer: String, word: usize },
}

pub(super) struct Recorder<'a> {
    program: &'a Program,
    inputs: &'a Inputs,
    record: Record,
    last_writers: HashMap<Place, usize>,
}

impl<'a> Recorder<'a> {
    pub fn new(program: &'a Program, inputs: &'a Inputs) -> Self {
        Self { program, inputs, record: Record::default(), last_writers: HashMap::new() }
    }

    pub fn into_record(self) -> Record {
        self.record
    }

    fn places(&self, location: Location, thread: u64, slots: &[u64]) -> Vec<Place> {
        match location {
            Location::Cell(address) => match slots[address] as u32 as usize {
                address @ FIRST_SHARED_CELL.. => vec![Place::SharedCell(address)],
                address => vec![Place::Cell { thread, address }],
            },
            Location::Buffer { resource, address, bits } => {
                let register = self.program.register(slots[resource]);
                let Some(resource) = register.and_then(|register| self.inputs.at(register)) else {
                    return Vec::new();
                };
                let first = slots[address] as u32 as usize;
                let words = first / 4..(first + bits as usize / 8).div_ceil(4);
                words.map(|word| Place::Word { buffer: resource.name.clone(), word }).collect()
            }
            Location::Texel { resource, position, channel } => {
                let resource =
                    self.program.register(slots[resource]).and_then(|register| self.inputs.at(register));
                let Some(model::Resource { name, content: Content::RwTexture(texture), .. }) = resource
                else {
                    return Vec::new();
                };
                let first = texture.first_word(position.map(|slot| i64::from(slots[slot] as i32)), 0);
                let word = first.filter(|_| channel < texture.channels).map(|first| first + channel as usize);
                word.map(|word| Place::Word { buffer: name.clone(), word }).into_iter().collect()
            }
        }
    }

    /// The word of the outputs that a store to `place` decides, if there is one.
    fn output_word(&self, place: &Place) -> Option<(String, usize)> {
        match *place {
            Place::Word { ref buffer, word } => Some((buffer.clone(), word)),
            Place::Cell { thread, address } => {
                let holds = |output: &&StageOutput| {
                    (output.first_cell..output.first_cell + output.width).contains(&address)
                };
                let output = self.program.outputs.iter().find(holds)?;
                let first = match self.program.stage {
                    Some(ShaderStage::Pixel) | None if Raster::covers(thread as usize) => {
                        Raster::first_word(thread as usize)
                    }
                    Some(ShaderStage::Vertex | ShaderStage::Domain) => ROW_WORDS * thread as usize,
                    _ => return None,
                };
                Some((output.name.clone(), first + address - output.first_cell))
            }
            Place::Slot { .. } | Place::SharedCell(_) => None,
        }
    }
}

impl Watcher for Recorder<'_> {
    fn after(&mut self, position: usize, thread: u64, slots: &mut [u64]) {
        let op = &self.program.ops[position];
        let mut read: Vec<Place> = op.reads().into_iter().map(|slot| Place::Slot { thread, slot }).collect();
        let mut written: Vec<Place> =
            op.writes().into_iter().map(|slot| Place::Slot { thread, slot }).collect();
        if let Op::Load(_, location) | Op::Atomic(_, _, _, location, _) = *op {
            read.extend(self.places(location, thread, slots));
        }
        if let Op::Store(location, _) | Op::Atomic(_, _, _, location, _) = *op {
            written.extend(self.places(location, thread, slots));
        }

        let writers = read.iter().filter_map(|place| self.last_writers.get(place));
        self.record.sources.entry(position).or_default().extend(writers);
        let is_computed = |slot: Slot| {
            self.last_writers
                .get(&Place::Slot { thread, slot })
                .is_some_and(|&writer| self.program.position_of(writer).is_some())
        };
        let is_of_constant = matches!(*op, Op::Store(_, from) if !is_computed(from));
        for place in written {
            if let Some(word) = self.output_word(&place) {
                self.record.output_stores.insert(position);
                self.record
                    .stores
                    .insert(word, Store { op: position, thread, time: self.record.steps, is_of_constant });
            }
            self.last_writers.insert(place, position);
        }
        if matches!(op, Op::JumpIf(..) | Op::Discard(_)) {
            self.record.branches.insert(position);
        }
        if let Some(slot) = self.program.result_of(position) {
            let values = self.record.values.entry(position).or_insert_with(|| {
                self.record.results.push(position);
                ValuesByThread::new()
            });
            values.entry(thread).or_default().push(slots[slot]);
        }
        self.record.steps += 1;
    }
}
