use model::{Content, Inputs, Outputs, Register};

use crate::alu::JUNK;
use crate::program::{Label, Lanes, Op, Program, Slot, SystemValue, WaveOp};
use crate::{Group, Result, Stop, texture, unsupported};

const MAX_CALL_DEPTH: usize = 256;

struct Thread {
    index: u32,
    wave: u32,
    lane: u32,
    /// The positions of the open calls, and last its own. Empty once it has ended.
    stack: Vec<usize>,
    slots: Vec<u32>,
    memory: Vec<u32>,
}

struct Machine<'a> {
    program: &'a Program,
    inputs: &'a Inputs,
    group: &'a Group,
    group_id: [u32; 3],
    outputs: Outputs,
}

pub(crate) fn run(program: &Program, inputs: &Inputs, group: &Group, mut steps_left: u64) -> Result<Outputs> {
    let mut machine =
        Machine { program, inputs, group, group_id: [0; 3], outputs: inputs.untouched_outputs() };
    let [columns, rows, layers] = inputs.groups;
    for group_id in
        (0..layers).flat_map(|z| (0..rows).flat_map(move |y| (0..columns).map(move |x| [x, y, z])))
    {
        machine.group_id = group_id;
        let thread = |(index, &(wave, lane))| Thread {
            index,
            wave,
            lane,
            stack: vec![0],
            slots: program.slots.clone(),
            memory: program.memory.clone(),
        };
        let mut threads: Vec<Thread> = (0..).zip(&group.seats).map(thread).collect();
        while let Some(lowest) = threads.iter().map(|thread| &thread.stack).min().cloned() {
            let mut together: Vec<&mut Thread> =
                threads.iter_mut().filter(|thread| thread.stack == lowest).collect();
            // They stay together, and ahead of nobody, up to the next change of course.
            let mut position = lowest[lowest.len() - 1];
            loop {
                steps_left = steps_left.checked_sub(together.len() as u64).ok_or(Stop::TooLong)?;
                let op = program.ops.get(position).ok_or_else(|| unsupported("code without an end"))?;
                if let Op::Wave(wave_op, to, from) = *op {
                    wave(wave_op, to, from, &mut together);
                }
                together.iter_mut().try_for_each(|thread| machine.step(op, thread))?;
                position += 1;
                if matches!(op, Op::Jump(_) | Op::JumpIf(..) | Op::Call(_) | Op::Return)
                    || program.is_target(position)
                {
                    break;
                }
            }
            threads.retain(|thread| !thread.stack.is_empty());
        }
    }
    Ok(machine.outputs)
}

fn wave(op: WaveOp, to: Slot, from: Slot, threads: &mut [&mut Thread]) {
    let mut active: Vec<(u32, u32, u32)> =
        threads.iter().map(|thread| (thread.wave, thread.lane, thread.slots[from])).collect();
    active.sort_unstable();
    for thread in threads {
        let mut peers =
            active.iter().filter(|(wave, ..)| *wave == thread.wave).map(|&(_, lane, value)| (lane, value));
        thread.slots[to] = match op {
            WaveOp::Fold { combine, identity, lanes } => {
                let counted = peers.filter(|&(lane, _)| {
                    lanes == Lanes::All
                        || lane < thread.lane
                        || (lanes == Lanes::UpToOwn && lane == thread.lane)
                });
                counted.fold(identity, |total, (_, value)| combine([total, value, 0, 0]))
            }
            WaveOp::Ballot(word) => peers
                .filter(|&(lane, vote)| lane / 32 == word && vote != 0)
                .map(|(lane, _)| 1 << (lane % 32))
                .sum(),
            WaveOp::First => peers.next().map_or(JUNK, |(_, value)| value),
            WaveOp::At(wanted) => {
                peers.find(|&(lane, _)| lane == thread.slots[wanted]).map_or(JUNK, |(_, value)| value)
            }
        };
    }
}

impl Machine<'_> {
    fn position(&self, label: Label) -> Result<usize> {
        self.program.labels[label].ok_or_else(|| unsupported("a jump to nowhere"))
    }

    fn step(&mut self, op: &Op, thread: &mut Thread) -> Result<()> {
        let slots = &mut thread.slots;
        let mut jump = None;
        match *op {
            Op::Compute(function, to, operands) => slots[to] = function(operands.map(|slot| slots[slot])),
            Op::System(value, to) => slots[to] = self.system(value, thread.index, thread.lane),
            Op::Load { to, address } => {
                slots[to] = thread.memory.get(slots[address] as usize).copied().unwrap_or(JUNK)
            }
            Op::Store { address, from } => thread
                .memory
                .get_mut(slots[address] as usize)
                .into_iter()
                .for_each(|word| *word = slots[from]),
            Op::BufferLoad { to, buffer, address } => {
                slots[to] = self.words(buffer)?.get(slots[address] as usize / 4).copied().unwrap_or(0)
            }
            Op::BufferStore { buffer, address, from } => {
                let words = self.inputs.at(buffer).and_then(|resource| self.outputs.get_mut(&resource.name));
                let words = words.ok_or_else(|| unsupported(format!("a store to `{buffer}`")))?;
                words.get_mut(slots[address] as usize / 4).into_iter().for_each(|word| *word = slots[from]);
            }
            Op::Texture(ref read, results) => {
                let values = texture::read(read, self.inputs, slots)?;
                results.into_iter().zip(values).for_each(|(to, value)| slots[to] = value);
            }
            Op::Wave(..) => {}
            Op::Jump(label) => jump = Some(label),
            Op::JumpIf(condition, label) => jump = (slots[condition] != 0).then_some(label),
            Op::Call(_) if thread.stack.len() >= MAX_CALL_DEPTH => return Err(unsupported("recursion")),
            Op::Call(label) => {
                thread.stack.push(0);
                jump = Some(label);
            }
            Op::Return => drop(thread.stack.pop()),
        }
        if let Some(position) = thread.stack.last_mut() {
            *position = jump.map_or(Ok(*position + 1), |label| self.position(label))?;
        }
        Ok(())
    }

    fn system(&self, value: SystemValue, index: u32, lane: u32) -> u32 {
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
            _ => JUNK,
        }
    }

    fn words(&self, register: Register) -> Result<&[u32]> {
        match self.inputs.at(register).map(|resource| (&resource.content, self.outputs.get(&resource.name))) {
            Some((Content::RwBuffer(_), Some(words))) => Ok(words),
            Some((Content::Buffer(buffer), _)) => Ok(&buffer.words),
            _ => Err(unsupported(format!("a load from `{register}`"))),
        }
    }
}
