//! DXIL: LLVM's own instructions, on `i1`, `i32` and `float`.

mod intrinsic;
mod order;
mod text;

use std::collections::HashMap;

use model::Register;

use crate::alu::{self, Compute};
use crate::program::{Label, Op, Program, Slot};
use crate::{Result, unsupported};
use order::Step;
use text::{Block, Instruction, fields, inside};

#[derive(Default)]
struct Lowering<'a> {
    program: Program,
    blocks: &'a [Block],
    scalars: HashMap<String, Slot>,
    /// What a phi is about to become. All of a block's phis change at once.
    incoming: HashMap<&'a str, Slot>,
    aggregates: HashMap<&'a str, Vec<Slot>>,
    handles: HashMap<&'a str, Register>,
    /// Where a branch to each block goes: its start until that is placed, and then its latch.
    targets: HashMap<&'a str, Label>,
}

pub(crate) fn lower(disassembly: &str) -> Result<Program> {
    let listing = text::parse(disassembly)?;
    let blocks = listing.blocks.as_slice();
    let mut lowering = Lowering { blocks, ..Lowering::default() };
    for (name, definition) in &listing.globals {
        let address = lowering.global(definition)?;
        lowering.scalars.insert(name.clone(), address);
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

/// The number of scalars in `[4 x i32]` or in `i32`.
fn length(ty: &str) -> Result<usize> {
    let (count, element) =
        inside(ty, '[', ']').ok().and_then(|array| array.split_once(" x ")).unwrap_or(("1", ty));
    count
        .parse()
        .ok()
        .filter(|_| ["i32", "float", "i1"].contains(&element))
        .ok_or_else(|| unsupported(format!("the type `{ty}`")))
}

fn constant(field: &str) -> Option<u32> {
    let (ty, value) = field.rsplit_once(' ')?;
    match value {
        "undef" => Some(alu::JUNK),
        "true" | "false" => Some((value == "true").into()),
        _ if ty.ends_with("float") => {
            let double = value.strip_prefix("0x").map_or_else(
                || value.parse().ok(),
                |bits| u64::from_str_radix(bits, 16).ok().map(f64::from_bits),
            );
            double.map(|double| (double as f32).to_bits())
        }
        _ => value.parse::<i32>().ok().map(i32::cast_unsigned),
    }
}

fn last_word(field: &str) -> &str {
    field.rsplit(' ').next().unwrap_or(field)
}

fn arithmetic(opcode: &str, predicate: &str) -> Option<Compute> {
    Some(match (opcode, predicate) {
        ("add", _) => alu::ADD,
        ("sub", _) => alu::SUBTRACT,
        ("mul", _) => alu::MULTIPLY,
        ("udiv", _) => alu::UNSIGNED_DIVIDE,
        ("sdiv", _) => alu::SIGNED_DIVIDE,
        ("urem", _) => alu::UNSIGNED_REMAINDER,
        ("srem", _) => alu::SIGNED_REMAINDER,
        ("shl", _) => alu::SHIFT_LEFT,
        ("lshr", _) => alu::UNSIGNED_SHIFT_RIGHT,
        ("ashr", _) => alu::SIGNED_SHIFT_RIGHT,
        ("and", _) => alu::AND,
        ("or", _) => alu::OR,
        ("xor", _) => alu::XOR,
        ("fadd", _) => alu::FLOAT_ADD,
        ("fsub", _) => alu::FLOAT_SUBTRACT,
        ("fmul", _) => alu::FLOAT_MULTIPLY,
        ("fdiv", _) => alu::FLOAT_DIVIDE,
        ("icmp", "eq") => alu::EQUAL,
        ("icmp", "ne") => alu::NOT_EQUAL,
        ("icmp", "ult") => alu::UNSIGNED_LESS,
        ("icmp", "ule") => alu::UNSIGNED_LESS_EQUAL,
        ("icmp", "ugt") => alu::UNSIGNED_GREATER,
        ("icmp", "uge") => alu::UNSIGNED_GREATER_EQUAL,
        ("icmp", "slt") => alu::SIGNED_LESS,
        ("icmp", "sle") => alu::SIGNED_LESS_EQUAL,
        ("icmp", "sgt") => alu::SIGNED_GREATER,
        ("icmp", "sge") => alu::SIGNED_GREATER_EQUAL,
        ("fcmp", "oeq" | "ueq") => alu::FLOAT_EQUAL,
        ("fcmp", "one" | "une") => alu::FLOAT_NOT_EQUAL,
        ("fcmp", "olt" | "ult") => alu::FLOAT_LESS,
        ("fcmp", "ole" | "ule") => alu::FLOAT_LESS_EQUAL,
        ("fcmp", "ogt" | "ugt") => alu::FLOAT_GREATER,
        ("fcmp", "oge" | "uge") => alu::FLOAT_GREATER_EQUAL,
        ("fcmp", "ord") => |_| 1,
        ("fcmp", "uno") => |_| 0,
        _ => return None,
    })
}

impl<'a> Lowering<'a> {
    /// `internal constant [2 x i32] [i32 1, i32 2], align 4`
    fn global(&mut self, definition: &str) -> Result<Slot> {
        let typed = ["constant ", "global "]
            .iter()
            .find_map(|keyword| fields(definition)[0].split_once(keyword))
            .map(|(_, typed)| typed);
        let typed = typed
            .filter(|_| !definition.contains("addrspace"))
            .ok_or_else(|| unsupported(format!("the global `{definition}`")))?;
        let (ty, initializer) = typed
            .split_at(typed.find(if typed.starts_with('[') { "] " } else { " " }).map_or(0, |at| at + 1));
        let length = length(ty.trim())?;
        let values = match initializer.trim() {
            "zeroinitializer" => vec![0; length.min(1 << 16)],
            list if list.starts_with('[') => {
                fields(inside(list, '[', ']')?).into_iter().filter_map(constant).collect()
            }
            _ => constant(typed).into_iter().collect(),
        };
        self.program.allocate(length, &values)
    }

    fn target(&self, field: &str) -> Result<Label> {
        self.targets
            .get(last_word(field))
            .copied()
            .ok_or_else(|| unsupported(format!("the target `{field}`")))
    }

    fn named(&mut self, name: &str) -> Slot {
        *self.scalars.entry(name.into()).or_insert_with(|| self.program.slot())
    }

    /// The slot for a type and a value, such as `i32 %3` or `float 1.0`.
    fn operand(&mut self, field: &str) -> Result<Slot> {
        match (last_word(field), constant(field)) {
            _ if field.contains("getelementptr") => self.element(&fields(inside(field, '(', ')')?)),
            (name, _) if name.starts_with(['%', '@']) => Ok(self.named(name)),
            (_, Some(bits)) => Ok(self.program.constant(bits)),
            _ => Err(unsupported(format!("the operand `{field}`"))),
        }
    }

    /// DXIL's arrays have one dimension, so the indices simply add up.
    fn element(&mut self, fields: &[&str]) -> Result<Slot> {
        let [ty, pointer, indices @ ..] = fields else { return Err(unsupported("this `getelementptr`")) };
        length(ty.trim_start_matches("inbounds "))?;
        let start = self.operand(pointer)?;
        indices.iter().try_fold(start, |address, index| {
            self.operand(index).map(|index| self.program.compute(alu::ADD, &[address, index]))
        })
    }

    fn incoming(&mut self, phi: &'a str) -> Slot {
        *self.incoming.entry(phi).or_insert_with(|| self.program.slot())
    }

    fn block(&mut self, block: &'a Block, successors: &[usize]) -> Result<()> {
        let Some((last, body)) = block.instructions.split_last() else {
            return Err(unsupported("an empty block"));
        };
        for instruction in body {
            if let Some((name, value)) = instruction.result.as_deref().zip(self.instruction(instruction)?) {
                let to = self.named(name);
                self.program.copy(to, value);
            }
        }
        for phi in successors
            .iter()
            .flat_map(|&next| &self.blocks[next].instructions)
            .filter(|instruction| instruction.opcode == "phi")
        {
            let (ty, edges) = phi.rest.split_once(' ').unwrap_or_default();
            let value = fields(edges)
                .into_iter()
                .filter_map(|edge| inside(edge, '[', ']').ok()?.trim().split_once(", "))
                .find(|(_, from)| *from == block.name);
            let (value, _) = value.ok_or_else(|| unsupported(format!("the phi `{}`", phi.rest)))?;
            length(ty)?;
            let (to, from) = (
                self.incoming(phi.result.as_deref().unwrap_or_default()),
                self.operand(&format!("{ty} {value}"))?,
            );
            self.program.copy(to, from);
        }
        self.terminator(last)
    }

    fn terminator(&mut self, instruction: &Instruction) -> Result<()> {
        let flattened = instruction.rest.replace('[', ",").replace(']', "");
        let op = match (instruction.opcode.as_str(), fields(&flattened).as_slice()) {
            ("ret" | "unreachable", _) => Op::Return,
            ("br", [only]) => Op::Jump(self.target(only)?),
            ("br", [condition, accept, reject]) => {
                let taken = Op::JumpIf(self.operand(condition)?, self.target(accept)?);
                self.program.ops.push(taken);
                Op::Jump(self.target(reject)?)
            }
            ("switch", [selector, default, cases @ ..])
                if selector.starts_with("i32 ") || selector.starts_with("i1 ") =>
            {
                let selector = self.operand(selector)?;
                for [value, target] in cases.as_chunks().0.iter().filter(|[value, _]| !value.is_empty()) {
                    let value = constant(value).ok_or_else(|| unsupported(format!("the case `{value}`")))?;
                    self.program.jump_if_equal(selector, value, self.target(target)?);
                }
                Op::Jump(self.target(default)?)
            }
            (other, _) => return Err(unsupported(format!("this `{other}`"))),
        };
        self.program.ops.push(op);
        Ok(())
    }

    /// Gives the result, if it is a scalar.
    fn instruction(&mut self, instruction: &'a Instruction) -> Result<Option<Slot>> {
        let (opcode, fields) = (instruction.opcode.as_str(), fields(&instruction.rest));
        let unknown = || unsupported(format!("`{opcode} {}`", instruction.rest));
        Ok(Some(match (opcode, fields.as_slice()) {
            ("call", _) => return self.call(instruction),
            ("phi", _) => self.incoming(instruction.result.as_deref().unwrap_or_default()),
            ("alloca", [ty, ..]) => self.program.allocate(length(ty)?, &[])?,
            ("getelementptr", _) => self.element(&fields)?,
            ("load", [_, pointer, ..]) => {
                self.operand(pointer).map(|address| self.program.produce(|to| Op::Load { to, address }))?
            }
            ("store", [value, pointer, ..]) => {
                let store = Op::Store { from: self.operand(value)?, address: self.operand(pointer)? };
                self.program.ops.push(store);
                return Ok(None);
            }
            ("extractvalue", [aggregate, index]) => *self
                .aggregates
                .get(last_word(aggregate))
                .zip(index.parse::<usize>().ok())
                .and_then(|(parts, index)| parts.get(index))
                .ok_or_else(unknown)?,
            ("select", [_, accept, _]) => {
                length(accept.split(' ').next().unwrap_or_default())?;
                let operands = fields.iter().map(|field| self.operand(field)).collect::<Result<Vec<_>>>()?;
                self.program.compute(alu::SELECT, &operands)
            }
            (_, [conversion]) => {
                let (value, to) = conversion.split_once(" to ").ok_or_else(unknown)?;
                let function: Compute = match (opcode, value.split(' ').next().unwrap_or_default(), to) {
                    ("bitcast", ..) | ("zext", "i1", "i32") => alu::COPY,
                    ("sext", "i1", "i32") => alu::NEGATE,
                    ("trunc", "i32", "i1") => |[a, ..]| a & 1,
                    ("fptosi", "float", "i32") => alu::FLOAT_TO_SIGNED,
                    ("fptoui", "float", "i32") => alu::FLOAT_TO_UNSIGNED,
                    ("sitofp", "i32", "float") => alu::SIGNED_TO_FLOAT,
                    ("uitofp", "i32" | "i1", "float") => alu::UNSIGNED_TO_FLOAT,
                    _ => return Err(unknown()),
                };
                self.operand(value).map(|value| self.program.compute(function, &[value]))?
            }
            (_, [left, right]) => {
                // Flags such as `nsw`, then a comparison's predicate, the type and the value.
                let mut words = left.rsplit(' ').skip(1);
                let (ty, predicate) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
                let on_bits = ["and", "or", "xor"].contains(&opcode) || ["eq", "ne"].contains(&predicate);
                let function = arithmetic(opcode, predicate)
                    .filter(|_| ty == "i32" || ty == "float" || (ty == "i1" && on_bits))
                    .ok_or_else(unknown)?;
                let operands = [self.operand(left)?, self.operand(&format!("{ty} {right}"))?];
                self.program.compute(function, &operands)
            }
            _ => return Err(unknown()),
        }))
    }
}
