//! DXIL: globals, values and control flow.

mod binding;
mod entry;
mod instruction;
mod intrinsic;
mod order;
mod pixel;
mod ray;
mod resource;
mod text;
mod types;
mod wave;

use std::collections::HashMap;

use model::Register;

use crate::locate::Position;
use crate::program::{Label, Op, Program, Slot};
use crate::{Result, unsupported};
use binding::{Handle, Range};
use order::Step;
use text::{Block, Instruction, Metadata, fields, inside};
use types::{Type, Types};

#[derive(Default)]
struct Lowering<'a> {
    program: Program,
    blocks: &'a [Block],
    types: Types<'a>,
    /// Each value's scalars.
    values: HashMap<String, Vec<Slot>>,
    /// What a phi is about to become. All of a block's phis change at once.
    incoming: HashMap<&'a str, Vec<Slot>>,
    handles: HashMap<&'a str, Handle<'a>>,
    ranges: Vec<Range<'a>>,
    /// Of each typed buffer, which only the inputs know.
    channels: HashMap<Register, u32>,
    pixel_inputs: HashMap<u32, (String, bool)>,
    semantics: &'a [String],
    /// Where a branch to each block goes: its start until that is placed, and then its latch.
    targets: HashMap<&'a str, Label>,
}

/// A typed operand.
struct Value {
    ty: Type,
    slots: Vec<Slot>,
}

pub(crate) fn lower(
    disassembly: &str,
    channels: HashMap<Register, u32>,
    semantics: &[String],
) -> Result<Program> {
    let defined = |mark| text::definitions(disassembly, mark);
    let types = Types(defined('%').collect());
    let metadata = Metadata(defined('!').collect());
    let entry = entry::entry(&metadata);
    let blocks = &text::blocks(disassembly, entry.function)?;
    let ranges = binding::ranges(&metadata);
    let pixel_inputs = pixel::inputs(&metadata);
    let mut lowering =
        Lowering { blocks, types, ranges, channels, pixel_inputs, semantics, ..Lowering::default() };
    lowering.program.group_size = entry.group_size;
    for (name, definition) in defined('@') {
        if lowering.ranges.iter().any(|range| range.symbol == Some(name)) {
            continue;
        }
        let address = lowering.global(definition)?;
        lowering.values.insert(name.into(), vec![address]);
    }
    let starts: Vec<Label> = blocks.iter().map(|_| lowering.program.label()).collect();
    lowering.targets = blocks.iter().map(|block| block.name.as_str()).zip(starts.iter().copied()).collect();
    let successors = |block: &Block| {
        let names = block.instructions.last().into_iter().flat_map(Instruction::successors);
        names.filter_map(|name| blocks.iter().position(|other| other.name == name)).collect()
    };
    let successors: Vec<Vec<usize>> = blocks.iter().map(successors).collect();
    if blocks.is_empty() {
        return Err(unsupported("DXIL without code"));
    }
    for step in order::order(&successors)? {
        match step {
            Step::Block(index) => {
                lowering.program.place(starts[index]);
                lowering.targets.insert(&blocks[index].name, lowering.program.label());
                lowering.block(&blocks[index], &successors[index])?;
            }
            Step::Latch(header) => {
                lowering.program.place(lowering.target(&blocks[header].name)?);
                lowering.program.ops.push(Op::Jump(starts[header]));
            }
        }
    }
    Ok(lowering.program)
}

fn last_word(field: &str) -> &str {
    field.rsplit(' ').next().unwrap_or(field)
}

impl<'a> Lowering<'a> {
    /// `internal constant [2 x i32] [i32 1, i32 2], align 4`
    fn global(&mut self, definition: &str) -> Result<Slot> {
        let typed =
            ["constant ", "global "].iter().find_map(|keyword| fields(definition)[0].split_once(keyword));
        let (qualifiers, typed) = typed.ok_or_else(|| unsupported(format!("the global `{definition}`")))?;
        let (ty, initializer) = self.types.split(typed)?;
        if qualifiers.contains("addrspace(3)") {
            return self.program.allocate_shared(ty.size());
        }
        if initializer == "undef" {
            return self.program.allocate(ty.size(), &[]);
        }
        self.program.allocate(ty.size(), &self.types.constant(&ty, initializer)?)
    }

    fn target(&self, field: &str) -> Result<Label> {
        self.targets
            .get(last_word(field))
            .copied()
            .ok_or_else(|| unsupported(format!("the target `{field}`")))
    }

    fn named(&mut self, name: &str, size: usize) -> Vec<Slot> {
        self.values
            .entry(name.into())
            .or_insert_with(|| (0..size).map(|_| self.program.slot()).collect())
            .clone()
    }

    /// A type and a value, such as `i32 %3` or `float 1.0`.
    fn operand(&mut self, field: &str) -> Result<Value> {
        let (ty, text) = self.types.split(field)?;
        Ok(Value { slots: self.value(&ty, text)?, ty })
    }

    fn scalar(&mut self, field: &str) -> Result<Slot> {
        self.operand(field)?
            .slots
            .first()
            .copied()
            .ok_or_else(|| unsupported(format!("the operand `{field}`")))
    }

    fn value(&mut self, ty: &Type, text: &str) -> Result<Vec<Slot>> {
        match text.split(' ').next().unwrap_or_default() {
            name if name.starts_with(['%', '@']) => Ok(self.named(name, ty.size())),
            opcode @ ("getelementptr" | "bitcast" | "addrspacecast") => {
                self.operation(opcode, inside(text, '(', ')')?)
            }
            "undef" => Ok(vec![self.program.undefined(ty.bits()); ty.size()]),
            // LLVM folds any other constant expression, unless its value depends on `undef`.
            _ if text.ends_with(')') && text.contains("undef") => self.value(ty, "undef"),
            _ => Ok(self
                .types
                .constant(ty, text)?
                .into_iter()
                .map(|bits| self.program.constant(bits))
                .collect()),
        }
    }

    fn incoming(&mut self, phi: &'a Instruction) -> Result<Vec<Slot>> {
        let size = self.types.split(&phi.rest)?.0.size();
        let slots = self.incoming.entry(phi.result.as_deref().unwrap_or_default());
        Ok(slots.or_insert_with(|| (0..size).map(|_| self.program.slot()).collect()).clone())
    }

    fn block(&mut self, block: &'a Block, successors: &[usize]) -> Result<()> {
        let Some((last, body)) = block.instructions.split_last() else {
            return Err(unsupported("an empty block"));
        };
        for instruction in body {
            self.program.start_instruction(Position::DxilLine(instruction.line));
            if self.load_resource(instruction) {
                continue;
            }
            let value = match instruction.opcode.as_str() {
                "call" => self.call(instruction)?,
                "phi" => self.incoming(instruction)?,
                opcode => self.operation(opcode, &instruction.rest)?,
            };
            if let Some(name) = &instruction.result {
                let to = self.named(name, value.len());
                if instruction.gives_an_address() {
                    self.program.copy_all(&to, &value);
                } else {
                    self.program.define(&to, &value);
                }
            }
        }
        self.program.start_instruction(Position::DxilLine(last.line));
        for phi in successors
            .iter()
            .flat_map(|&next| &self.blocks[next].instructions)
            .filter(|instruction| instruction.opcode == "phi")
        {
            let (ty, edges) = self.types.split(&phi.rest)?;
            let edge = fields(edges)
                .into_iter()
                .filter_map(|edge| inside(edge, '[', ']').ok()?.trim().rsplit_once(", "))
                .find(|(_, from)| *from == block.name);
            let (value, _) = edge.ok_or_else(|| unsupported(format!("the phi `{}`", phi.rest)))?;
            let (to, from) = (self.incoming(phi)?, self.value(&ty, value)?);
            self.program.copy_all(&to, &from);
        }
        self.terminator(last)
    }

    fn terminator(&mut self, instruction: &Instruction) -> Result<()> {
        let flattened = instruction.rest.replace('[', ",").replace(']', "");
        let op = match (instruction.opcode.as_str(), fields(&flattened).as_slice()) {
            ("ret" | "unreachable", _) => Op::Return,
            ("br", [only]) => Op::Jump(self.target(only)?),
            ("br", [condition, accept, reject]) => {
                let taken = Op::JumpIf(self.scalar(condition)?, self.target(accept)?);
                self.program.ops.push(taken);
                Op::Jump(self.target(reject)?)
            }
            ("switch", [selector, default, cases @ ..]) => {
                let (bits, selector) = (self.types.split(selector)?.0.bits(), self.scalar(selector)?);
                for [value, target] in cases.as_chunks().0.iter().filter(|[value, _]| !value.is_empty()) {
                    let (value, target) = (self.scalar(value)?, self.target(target)?);
                    self.program.jump_if_equal(bits, selector, value, target);
                }
                Op::Jump(self.target(default)?)
            }
            (other, _) => return Err(unsupported(format!("this `{other}`"))),
        };
        self.program.ops.push(op);
        Ok(())
    }
}
