//! Runs a [`Program`] on the threads of each group.

// A new operation must not fall into an arm that was written for others.
#![deny(clippy::wildcard_enum_match_arm)]

use std::collections::BTreeMap;

use model::{Content, Inputs, Outputs, Raster, Resource};

use crate::alu::{Compute, JUNK, Operands, Widths, low_bits};
use crate::program::{
    FIRST_SHARED_CELL, Label, Lanes, Location, Op, Program, QueryOp, Slot, SystemValue, WaveOp,
};
use crate::ray::{Query, Ray};
use crate::{Result, Stop, ThreadGroup, texture, unsupported};

const MAX_CALL_DEPTH: usize = 256;
/// In each thread. A loop makes a new one each time round.
const MAX_QUERIES: usize = 1 << 16;

struct Thread<'a> {
    index: u32,
    wave: u32,
    lane: u32,
    is_helper: bool,
    is_at_barrier: bool,
    /// The positions of the open calls, and last its own. Empty once it has ended.
    stack: Vec<usize>,
    slots: Vec<u64>,
    cells: Vec<u64>,
    queries: Vec<Query<'a>>,
}

impl<'a> Thread<'a> {
    fn query(&mut self, handle: Slot) -> Result<&mut Query<'a>> {
        let position = self.slots[handle] as usize;
        self.queries.get_mut(position).ok_or_else(|| unsupported("an undefined ray query"))
    }
}

/// Sees each operation that a thread has run, and may change its result.
pub(crate) trait Watcher {
    /// Threads are numbered through the whole dispatch.
    fn after(&mut self, position: usize, thread: u64, slots: &mut [u64]);
}

pub(crate) struct Unwatched;

impl Watcher for Unwatched {
    fn after(&mut self, _position: usize, _thread: u64, _slots: &mut [u64]) {}
}

struct Machine<'a, W> {
    watcher: &'a mut W,
    /// How many threads the earlier groups had.
    first_thread: u64,
    program: &'a Program,
    inputs: &'a Inputs,
    group: &'a ThreadGroup,
    group_id: [u32; 3],
    outputs: Outputs,
    shared: Vec<u64>,
    steps_left: u64,
}

pub(crate) fn run(
    program: &Program,
    inputs: &Inputs,
    group: &ThreadGroup,
    steps_left: u64,
    watcher: &mut impl Watcher,
) -> Result<Outputs> {
    let mut machine = Machine {
        watcher,
        first_thread: 0,
        program,
        inputs,
        group,
        group_id: [0; 3],
        outputs: inputs.untouched_outputs(),
        shared: Vec::new(),
        steps_left,
    };
    let [columns, rows, layers] = inputs.groups;
    for group_id in
        (0..layers).flat_map(|z| (0..rows).flat_map(move |y| (0..columns).map(move |x| [x, y, z])))
    {
        (machine.group_id, machine.shared) = (group_id, vec![JUNK; program.shared_cells]);
        let thread = |(index, &(wave, lane))| Thread {
            index,
            wave,
            lane,
            is_helper: inputs.raster.is_some() && !Raster::covers(index as usize),
            is_at_barrier: false,
            stack: vec![0],
            slots: program.slots.clone(),
            cells: program.cells.clone(),
            queries: Vec::new(),
        };
        machine.run_group((0..).zip(&group.seats).map(thread).collect())?;
        machine.first_thread += group.seats.len() as u64;
    }
    Ok(machine.outputs)
}

pub(crate) fn apply(function: Compute, widths: Widths, raw: [u64; 4]) -> u64 {
    function(Operands { raw, widths }) & low_bits(widths.result.into())
}

/// `threads` are the active lanes of one wave.
fn wave(op: WaveOp, bits: u32, to: Slot, from: Slot, threads: &mut [&mut Thread]) {
    let mut active: Vec<(u32, u64)> =
        threads.iter().map(|thread| (thread.lane, thread.slots[from])).collect();
    active.sort_unstable();
    for thread in threads {
        let mut peers = active.iter().copied();
        let mask = |word: u32, test: &dyn Fn(u64) -> bool| {
            peers
                .clone()
                .filter(|&(lane, value)| lane / 32 == word && test(value))
                .map(|(lane, _)| 1 << (lane % 32))
                .sum()
        };
        thread.slots[to] = match op {
            WaveOp::Fold((combine, identity), lanes) => {
                let counted = peers.filter(|&(lane, _)| match lanes {
                    Lanes::All => true,
                    Lanes::Before => lane < thread.lane,
                    Lanes::UpToOwn => lane <= thread.lane,
                    Lanes::BeforeAmong(words) => {
                        lane < thread.lane
                            && thread.slots[words[lane as usize / 32 % 4]] >> (lane % 32) & 1 == 1
                    }
                    Lanes::Quad => lane / 4 == thread.lane / 4,
                });
                counted.fold(apply(identity, bits.into(), [0; 4]), |total, (_, value)| {
                    apply(combine, bits.into(), [total, value, 0, 0])
                })
            }
            WaveOp::Ballot(word) => mask(word, &|vote| vote != 0),
            WaveOp::Match(word) => mask(word, &|value| value == thread.slots[from]),
            WaveOp::First => peers.next().map_or(JUNK, |(_, value)| value),
            WaveOp::At(wanted) => peers
                .find(|&(lane, _)| u64::from(lane) == thread.slots[wanted])
                .map_or(JUNK, |(_, value)| value),
        };
    }
}

impl<'a, W: Watcher> Machine<'a, W> {
    fn run_group(&mut self, threads: Vec<Thread<'a>>) -> Result<()> {
        // Without wave operations nothing ties a thread to its wave, so each runs as a wave of its own.
        let uses_waves = self.program.ops.iter().any(Op::reads_other_lanes);
        let mut waves: BTreeMap<u32, Vec<Thread>> = BTreeMap::new();
        for thread in threads {
            waves.entry(if uses_waves { thread.wave } else { thread.index }).or_default().push(thread);
        }
        while !waves.is_empty() {
            for threads in waves.values_mut() {
                self.run_to_barrier(threads)?;
            }
            waves.retain(|_, threads| !threads.is_empty());
        }
        Ok(())
    }

    /// Runs one wave until each of its threads has reached a barrier or has ended, and removes those that ended.
    fn run_to_barrier(&mut self, threads: &mut Vec<Thread<'a>>) -> Result<()> {
        for thread in threads.iter_mut() {
            thread.is_at_barrier = false;
        }
        loop {
            let running = threads.iter().filter(|thread| !thread.is_at_barrier);
            let Some(lowest) = running.map(|thread| &thread.stack).min().cloned() else { return Ok(()) };
            let mut together: Vec<&mut Thread> =
                threads.iter_mut().filter(|thread| !thread.is_at_barrier && thread.stack == lowest).collect();
            self.run_together(&mut together, lowest[lowest.len() - 1])?;
            for mut ended in threads.extract_if(.., |thread| thread.stack.is_empty()) {
                self.paint(&mut ended);
            }
        }
    }

    /// Threads at one position stay together, and ahead of nobody, up to the next change of course.
    fn run_together(&mut self, threads: &mut [&mut Thread<'a>], mut position: usize) -> Result<()> {
        loop {
            self.steps_left = self.steps_left.checked_sub(threads.len() as u64).ok_or(Stop::TooLong)?;
            let op = self.program.ops.get(position).ok_or_else(|| unsupported("code without an end"))?;
            if let Op::Wave(wave_op, bits, to, from) = *op {
                wave(wave_op, bits, to, from, threads);
            }
            for thread in threads.iter_mut() {
                self.step(op, thread)?;
                self.watcher.after(position, self.first_thread + u64::from(thread.index), &mut thread.slots);
            }
            position += 1;
            if op.changes_course() || self.program.is_target(position) {
                return Ok(());
            }
        }
    }

    fn position(&self, label: Label) -> Result<usize> {
        self.program.labels[label].ok_or_else(|| unsupported("a jump to nowhere"))
    }

    fn step(&mut self, op: &Op, thread: &mut Thread<'a>) -> Result<()> {
        let mut jump = None;
        match *op {
            Op::Compute(function, widths, to, operands) => {
                thread.slots[to] = apply(function, widths, operands.map(|slot| thread.slots[slot]))
            }
            Op::System(value, to) => thread.slots[to] = self.system(value, thread).into(),
            Op::Load(to, location) => thread.slots[to] = self.load(location, thread)?,
            Op::Store(location, from) => self.store(location, thread.slots[from], thread)?,
            Op::Atomic(function, bits, to, location, [value, compared]) => {
                thread.slots[to] = self.load(location, thread)?;
                self.store(
                    location,
                    apply(function, bits.into(), [to, value, compared, to].map(|slot| thread.slots[slot])),
                    thread,
                )?;
            }
            Op::Texture(ref read, results) => {
                let values = texture::read(read, &thread.slots, |slot| {
                    self.resource(thread.slots[slot]).map(|resource| &resource.content)
                })?;
                results.into_iter().zip(values).for_each(|(to, value)| thread.slots[to] = value.into());
            }
            Op::Query(ref op) => self.query_step(op, thread)?,
            // `run_together` has done it for all the threads at once.
            Op::Wave(..) => {}
            Op::Discard(condition) => thread.is_helper |= thread.slots[condition] != 0,
            Op::Barrier => thread.is_at_barrier = true,
            Op::Jump(label) => jump = Some(label),
            Op::JumpIf(condition, label) => jump = (thread.slots[condition] != 0).then_some(label),
            Op::Call(_) if thread.stack.len() >= MAX_CALL_DEPTH => return Err(unsupported("recursion")),
            Op::Call(label) => {
                thread.stack.push(0);
                jump = Some(label);
            }
            Op::Return => drop(thread.stack.pop()),
            Op::End => (thread.stack, thread.is_helper) = (Vec::new(), true),
        }
        if let Some(position) = thread.stack.last_mut() {
            *position = jump.map_or(Ok(*position + 1), |label| self.position(label))?;
        }
        Ok(())
    }

    fn query_step(&self, op: &QueryOp, thread: &mut Thread<'a>) -> Result<()> {
        match *op {
            QueryOp::New { to, api } => {
                if thread.queries.len() >= MAX_QUERIES {
                    return Err(unsupported("so many ray queries"));
                }
                thread.slots[to] = thread.queries.len() as u64;
                thread.queries.push(Query::new(api));
            }
            QueryOp::Start { query, scene, flags, mask, ray } => {
                let Content::Scene(triangles) = &self.resource(thread.slots[scene])?.content else {
                    return Err(unsupported("a ray through something else than a scene"));
                };
                let float = |slot: Slot| f32::from_bits(thread.slots[slot] as u32);
                let ray = Ray {
                    origin: ray.origin.map(float),
                    t_min: float(ray.t_min),
                    direction: ray.direction.map(float),
                    t_max: float(ray.t_max),
                };
                let flags = thread.slots[flags] as u32;
                let mask = thread.slots[mask] as u32;
                thread.query(query)?.start(triangles, flags, mask, ray)?;
            }
            QueryOp::Proceed { query } => thread.query(query)?.proceed()?,
            QueryOp::Read { to, query, property } => {
                thread.slots[to] = thread.query(query)?.read(property)?.into()
            }
        }
        Ok(())
    }

    fn paint(&mut self, thread: &mut Thread) {
        let (Some(first), Some(target), false) =
            (self.program.color, self.outputs.get_mut(Raster::TARGET), thread.is_helper)
        else {
            return;
        };
        let color = thread.cells.iter().skip(thread.slots[first] as usize).take(4);
        target
            .iter_mut()
            .skip(Raster::first_word(thread.index as usize))
            .zip(color)
            .for_each(|(word, &cell)| *word = cell as u32);
    }

    fn system(&self, value: SystemValue, &Thread { index, lane, is_helper, .. }: &Thread) -> u32 {
        let size = self.group.size.map(|side| side.max(1));
        let local = [index % size[0], index / size[0] % size[1], index / size[0] / size[1]];
        match value {
            SystemValue::GroupIndex => index,
            SystemValue::GroupThread(axis @ 0..3) => local[axis],
            SystemValue::Group(axis @ 0..3) => self.group_id[axis],
            SystemValue::DispatchThread(axis @ 0..3) => {
                self.group_id[axis].wrapping_mul(size[axis]).wrapping_add(local[axis])
            }
            SystemValue::Lane => lane,
            SystemValue::WaveSize => self.group.wave_size,
            SystemValue::IsHelper => is_helper.into(),
            SystemValue::Position(axis @ 0..4) => (Raster::position(index as usize)[axis] as f32).to_bits(),
            SystemValue::Interpolant { index: which, component, flat } => {
                let corners = self
                    .inputs
                    .raster
                    .as_ref()
                    .and_then(|raster| raster.interpolants.get(which)?.components.get(component));
                corners.map_or(JUNK as u32, |&corners| {
                    (Raster::interpolate(corners, index as usize, flat) as f32).to_bits()
                })
            }
            // The code asks for a component that the value lacks.
            SystemValue::GroupThread(_)
            | SystemValue::Group(_)
            | SystemValue::DispatchThread(_)
            | SystemValue::Position(_) => JUNK as u32,
        }
    }

    fn resource(&self, handle: u64) -> Result<&'a Resource> {
        let register = self.program.register(handle).ok_or_else(|| unsupported("an undefined resource"))?;
        self.inputs.at(register).ok_or_else(|| unsupported(format!("the resource `{register}`")))
    }

    fn cell<'t>(&'t mut self, address: Slot, thread: &'t mut Thread) -> Option<&'t mut u64> {
        let address = thread.slots[address] as u32 as usize;
        address
            .checked_sub(FIRST_SHARED_CELL)
            .map_or_else(|| thread.cells.get_mut(address), |address| self.shared.get_mut(address))
    }

    fn load(&mut self, location: Location, thread: &mut Thread) -> Result<u64> {
        let (resource, first, bits) = match location {
            Location::Cell(address) => return Ok(self.cell(address, thread).map_or(JUNK, |cell| *cell)),
            Location::Buffer { resource, address, bits } => {
                (self.resource(thread.slots[resource])?, thread.slots[address] as u32 as usize, bits)
            }
        };
        let Some(words) = self.outputs.get(&resource.name).map(Vec::as_slice).or(resource.content.words())
        else {
            return Err(unsupported(format!("a load from `{}`", resource.name)));
        };
        let byte = |at: usize| words.get(at / 4).map_or(0, |word| word.to_le_bytes()[at % 4]);
        Ok((first..first + bits as usize / 8).rev().fold(0, |value, at| value << 8 | u64::from(byte(at))))
    }

    fn store(&mut self, location: Location, value: u64, thread: &mut Thread) -> Result<()> {
        let (resource, first, bits) = match location {
            Location::Cell(address) => {
                self.cell(address, thread).into_iter().for_each(|cell| *cell = value);
                return Ok(());
            }
            Location::Buffer { .. } if thread.is_helper => return Ok(()),
            Location::Buffer { resource, address, bits } => {
                (self.resource(thread.slots[resource])?, thread.slots[address] as u32 as usize, bits)
            }
        };
        let words = self
            .outputs
            .get_mut(&resource.name)
            .ok_or_else(|| unsupported(format!("a store to `{}`", resource.name)))?;
        for (at, byte) in (first..first + bits as usize / 8).zip(value.to_le_bytes()) {
            let shift = at % 4 * 8;
            words
                .get_mut(at / 4)
                .into_iter()
                .for_each(|word| *word = *word & !(0xff << shift) | u32::from(byte) << shift);
        }
        Ok(())
    }
}
