//! The scalar machine's code.
//!
//! Threads that stand at the lowest position run first, together. So a front end gets maximal
//! reconvergence by placing each merge after what it merges, and one back edge last in each loop.

use std::collections::{BTreeSet, HashMap};

use model::Register;

use crate::alu::{self, Compute};
use crate::{Result, unsupported};

/// One 32-bit value in each thread.
pub(crate) type Slot = usize;
pub(crate) type Label = usize;

const MAX_MEMORY_WORDS: usize = 1 << 16;

pub(crate) enum Op {
    Compute(Compute, Slot, [Slot; 4]),
    System(SystemValue, Slot),
    /// A word of the thread's own memory.
    Load {
        to: Slot,
        address: Slot,
    },
    Store {
        address: Slot,
        from: Slot,
    },
    /// By byte address.
    BufferLoad {
        to: Slot,
        buffer: Register,
        address: Slot,
    },
    BufferStore {
        buffer: Register,
        address: Slot,
        from: Slot,
    },
    Texture(Box<TextureRead>, [Slot; 4]),
    Wave(WaveOp, Slot, Slot),
    Jump(Label),
    /// Jumps if the slot is not zero.
    JumpIf(Slot, Label),
    Call(Label),
    Return,
}

#[derive(Clone, Copy)]
pub(crate) enum SystemValue {
    GroupIndex,
    GroupThread(usize),
    Group(usize),
    DispatchThread(usize),
    Lane,
    WaveSize,
}

#[derive(Clone, Copy)]
pub(crate) enum WaveOp {
    Fold {
        combine: Compute,
        identity: u32,
        lanes: Lanes,
    },
    /// One word of the ballot.
    Ballot(u32),
    First,
    At(Slot),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Lanes {
    All,
    Before,
    UpToOwn,
}

pub(crate) struct TextureRead {
    pub texture: Register,
    pub coordinate: [Slot; 2],
    pub offset: [Slot; 2],
    pub kind: TextureReadKind,
}

#[derive(Clone, Copy)]
pub(crate) enum TextureReadKind {
    Load {
        level: Slot,
    },
    Sample {
        sampler: Register,
        level: Slot,
    },
    Gather {
        sampler: Register,
        channel: usize,
        reference: Option<Slot>,
    },
    /// Width and height.
    Size {
        level: Slot,
    },
}

#[derive(Default)]
pub(crate) struct Program {
    pub ops: Vec<Op>,
    /// What each slot, and each word of memory, holds at the start.
    pub slots: Vec<u32>,
    pub memory: Vec<u32>,
    /// Each label's position, once placed.
    pub labels: Vec<Option<usize>>,
    targets: BTreeSet<usize>,
    constants: HashMap<u32, Slot>,
}

impl Program {
    pub fn slot(&mut self) -> Slot {
        self.slots.push(alu::JUNK);
        self.slots.len() - 1
    }

    pub fn constant(&mut self, value: u32) -> Slot {
        *self.constants.entry(value).or_insert_with(|| {
            self.slots.push(value);
            self.slots.len() - 1
        })
    }

    /// Memory for `length` words that starts with `values`. Gives a slot with its address.
    pub fn allocate(&mut self, length: usize, values: &[u32]) -> Result<Slot> {
        let address = self.memory.len();
        if address.saturating_add(length) > MAX_MEMORY_WORDS {
            return Err(unsupported("so much memory"));
        }
        self.memory.extend(values.iter().copied().chain(std::iter::repeat(alu::JUNK)).take(length));
        Ok(self.constant(address as u32))
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        self.labels.len() - 1
    }

    pub fn place(&mut self, label: Label) {
        self.labels[label] = Some(self.ops.len());
        self.targets.insert(self.ops.len());
    }

    /// Whether other threads may be waiting at this position.
    pub fn is_target(&self, position: usize) -> bool {
        self.targets.contains(&position)
    }

    /// Appends an operation that writes a new slot.
    pub fn produce(&mut self, op: impl FnOnce(Slot) -> Op) -> Slot {
        let to = self.slot();
        self.ops.push(op(to));
        to
    }

    pub fn compute(&mut self, function: Compute, operands: &[Slot]) -> Slot {
        self.produce(|to| {
            Op::Compute(function, to, std::array::from_fn(|at| operands.get(at).copied().unwrap_or(to)))
        })
    }

    pub fn compute_with(&mut self, function: Compute, operand: Slot, constant: u32) -> Slot {
        let constant = self.constant(constant);
        self.compute(function, &[operand, constant])
    }

    pub fn copy(&mut self, to: Slot, from: Slot) {
        self.ops.push(Op::Compute(alu::COPY, to, [from; 4]));
    }

    pub fn system(&mut self, value: SystemValue) -> Slot {
        self.produce(|to| Op::System(value, to))
    }

    pub fn wave(&mut self, op: WaveOp, operand: Slot) -> Slot {
        self.produce(|to| Op::Wave(op, to, operand))
    }

    pub fn fold(&mut self, (combine, identity): (Compute, u32), lanes: Lanes, operand: Slot) -> Slot {
        self.wave(WaveOp::Fold { combine, identity, lanes }, operand)
    }

    pub fn is_first_lane(&mut self) -> Slot {
        let lane = self.system(SystemValue::Lane);
        let first = self.wave(WaveOp::First, lane);
        self.compute(alu::EQUAL, &[lane, first])
    }

    pub fn all_equal(&mut self, equal: Compute, operand: Slot) -> Slot {
        let first = self.wave(WaveOp::First, operand);
        let same = self.compute(equal, &[operand, first]);
        self.fold((alu::AND, 1), Lanes::All, same)
    }

    pub fn dot(&mut self, left: &[Slot], right: &[Slot]) -> Slot {
        let zero = self.constant(0);
        left.iter().zip(right).fold(zero, |sum, (&a, &b)| self.compute(alu::FLOAT_MAD, &[a, b, sum]))
    }

    /// The `word`th word from a byte address.
    pub fn buffer_load(&mut self, buffer: Register, address: Slot, word: usize) -> Slot {
        let address = self.compute_with(alu::ADD, address, 4 * word as u32);
        self.produce(|to| Op::BufferLoad { to, buffer, address })
    }

    pub fn buffer_store(&mut self, buffer: Register, address: Slot, word: usize, from: Slot) {
        let address = self.compute_with(alu::ADD, address, 4 * word as u32);
        self.ops.push(Op::BufferStore { buffer, address, from });
    }

    pub fn texture(&mut self, read: TextureRead) -> [Slot; 4] {
        let results = [(); 4].map(|()| self.slot());
        self.ops.push(Op::Texture(read.into(), results));
        results
    }

    pub fn jump_if_equal(&mut self, selector: Slot, value: u32, target: Label) {
        let matches = self.compute_with(alu::EQUAL, selector, value);
        self.ops.push(Op::JumpIf(matches, target));
    }
}
