//! SPIR-V: functions and structured control flow.

mod arithmetic;
mod composite;
mod entry;
mod geometry;
mod image;
mod launch;
mod load;
mod memory;
mod ray;
mod stage;
mod wave;

use foldhash::{HashMap, HashSet};
use rspirv::dr::{Block, Function, Instruction, Module, Operand};
use rspirv::spirv::{Decoration, ExecutionModel, MemorySemantics, Op as Spv, Scope};

use crate::locate::Position;
use crate::pixel::Axis;
use crate::program::{Label, Location, Op, Program, Slot, SystemValue};
use crate::{Result, Stop, alu, unsupported};

const MAX_SCALARS: usize = 1 << 14;

struct Lowering<'a> {
    module: &'a Module,
    /// The `OpEntryPoint` of what is run.
    entry: &'a Instruction,
    model: ExecutionModel,
    program: Program,
    definitions: HashMap<u32, &'a Instruction>,
    /// Each value's scalars. A pointer has two: a resource if it points into one, and an address.
    values: HashMap<u32, Vec<Slot>>,
    /// What a phi is about to become, and what a function returns.
    incoming: HashMap<u32, Vec<Slot>>,
    /// For each pointer into a buffer, how the matrices behind it lie.
    matrix_layouts: HashMap<u32, memory::MatrixLayout>,
    labels: HashMap<u32, Label>,
    /// The ids that have `RelaxedPrecision`.
    relaxed: HashSet<u32>,
    /// The ids that have `NoContraction`.
    precise: HashSet<u32>,
    texel_pointers: HashMap<u32, Location>,
    semantics: &'a [String],
}

pub(crate) fn lower(words: &[u32], semantics: &[String], entry_name: &str) -> Result<Program> {
    let module = load::load(words)?;
    let (entry, model) = entry::choose(&module, entry_name)?;
    let definitions = module.all_inst_iter().filter_map(|line| Some((line.result_id?, line))).collect();
    let (values, incoming, matrix_layouts, labels) = Default::default();
    let mut lowering = Lowering {
        module: &module,
        entry,
        model,
        program: Program::default(),
        definitions,
        values,
        incoming,
        matrix_layouts,
        labels,
        relaxed: marked(&module, Decoration::RelaxedPrecision),
        precise: marked(&module, Decoration::NoContraction),
        texel_pointers: HashMap::default(),
        semantics,
    };
    let entry = lowering.entry_point()?;
    module
        .types_global_values
        .iter()
        .filter(|line| line.result_type.is_some())
        .try_for_each(|line| lowering.instruction(line))?;
    let reached = called_from(&module, entry);
    let entry = lowering.label(entry);
    lowering.program.ops.push(Op::Call(entry));
    lowering.record_payload()?;
    lowering.program.ops.push(Op::Return);
    let mut before = 0;
    for function in &module.functions {
        if function.def_id().is_some_and(|id| reached.contains(&id)) {
            lowering.function(function, before)?;
        }
        before += function.all_inst_iter().filter(|line| is_counted(line)).count();
    }
    Ok(lowering.program)
}

/// The function `entry`, and all that it calls. A library's other shaders may use what this stage lacks.
fn called_from(module: &Module, entry: u32) -> HashSet<u32> {
    let (mut reached, mut waiting) = (HashSet::default(), vec![entry]);
    while let Some(next) = waiting.pop() {
        if reached.insert(next)
            && let Some(function) = module.functions.iter().find(|function| function.def_id() == Some(next))
        {
            let calls = function.all_inst_iter().filter(|line| line.class.opcode == Spv::FunctionCall);
            waiting.extend(calls.filter_map(|call| id(call, 0).ok()));
        }
    }
    reached
}

fn marked(module: &Module, wanted: Decoration) -> HashSet<u32> {
    let target = |line: &Instruction| match line.operands[..] {
        [Operand::IdRef(target), Operand::Decoration(mark)] if mark == wanted => Some(target),
        _ => None,
    };
    module.annotations.iter().filter_map(target).collect()
}

/// The parser moves the marks of source lines that stand outside a block, so none of them counts for a [`Position`].
fn is_counted(line: &Instruction) -> bool {
    !matches!(line.class.opcode, Spv::Line | Spv::NoLine)
}

fn unknown(line: &Instruction) -> Stop {
    unsupported(format!("this form of Op{}", line.class.opname))
}

fn id(line: &Instruction, index: usize) -> Result<u32> {
    line.operands.get(index).and_then(Operand::id_ref_any).ok_or_else(|| unknown(line))
}

fn literal(line: &Instruction, index: usize) -> Result<u32> {
    match line.operands.get(index) {
        Some(&Operand::LiteralBit32(value)) => Ok(value),
        _ => Err(unknown(line)),
    }
}

/// The blocks that a branch can go to.
fn successors(block: &Block) -> Vec<u32> {
    let Some(last) = block.instructions.last() else { return Vec::new() };
    let skipped = match last.class.opcode {
        Spv::Branch => 0,
        Spv::BranchConditional | Spv::Switch => 1,
        _ => usize::MAX,
    };
    last.operands.iter().skip(skipped).filter_map(Operand::id_ref_any).collect()
}

/// Each construct's blocks, then its continue target, then its merge.
fn structured_order(function: &Function) -> Vec<&Block> {
    let blocks: HashMap<u32, &Block> =
        function.blocks.iter().filter_map(|block| Some((block.label_id()?, block))).collect();
    let (mut seen, mut finished) = (HashSet::default(), Vec::new());
    let mut pending: Vec<(&Block, bool)> =
        function.blocks.first().map(|entry| (entry, false)).into_iter().collect();
    while let Some((block, expanded)) = pending.pop() {
        if expanded {
            finished.push(block);
        } else if seen.insert(block.label_id()) {
            pending.push((block, true));
            let merges = block
                .instructions
                .iter()
                .filter(|line| matches!(line.class.opcode, Spv::LoopMerge | Spv::SelectionMerge));
            let next: Vec<u32> = merges
                .flat_map(|line| &line.operands)
                .filter_map(Operand::id_ref_any)
                .chain(successors(block))
                .collect();
            pending
                .extend(next.iter().rev().filter_map(|label| blocks.get(label)).map(|&block| (block, false)));
        }
    }
    finished.reverse();
    finished
}

impl<'a> Lowering<'a> {
    fn definition(&self, id: u32) -> Result<&'a Instruction> {
        self.definitions.get(&id).copied().ok_or_else(|| unsupported("an undefined id"))
    }

    fn type_of(&self, value: u32) -> Result<u32> {
        self.definition(value).and_then(|line| line.result_type.ok_or_else(|| unknown(line)))
    }

    fn constant(&self, value: u32) -> Result<u32> {
        let line = self.definition(value)?;
        if line.class.opcode == Spv::ConstantNull { Ok(0) } else { literal(line, 0) }
    }

    /// How many slots a value of this type takes.
    fn size(&self, ty: u32) -> Result<usize> {
        let line = self.definition(ty)?;
        let size = match line.class.opcode {
            Spv::TypeVoid => 0,
            Spv::TypeBool | Spv::TypeInt | Spv::TypeFloat | Spv::TypeImage | Spv::TypeSampler => 1,
            Spv::TypeAccelerationStructureKHR | Spv::TypeRayQueryKHR => 1,
            Spv::TypePointer | Spv::TypeSampledImage => 2,
            Spv::TypeVector | Spv::TypeMatrix => self.size(id(line, 0)?)? * literal(line, 1)? as usize,
            Spv::TypeArray => self.size(id(line, 0)?)? * self.constant(id(line, 1)?)? as usize,
            Spv::TypeStruct => line
                .operands
                .iter()
                .filter_map(Operand::id_ref_any)
                .map(|member| self.size(member))
                .sum::<Result<_>>()?,
            _ => return Err(unknown(line)),
        };
        if size <= MAX_SCALARS { Ok(size) } else { Err(unsupported("so large a type")) }
    }

    /// The type of a value's first scalar, or of the empty struct that it starts with.
    fn scalar_type(&self, ty: u32) -> Result<&'a Instruction> {
        let line = self.definition(ty)?;
        match line.class.opcode {
            Spv::TypeStruct if line.operands.is_empty() => Ok(line),
            Spv::TypeVector | Spv::TypeMatrix | Spv::TypeArray | Spv::TypeStruct => {
                self.scalar_type(id(line, 0)?)
            }
            _ => Ok(line),
        }
    }

    /// The width of a value's first scalar.
    fn bits(&self, value: u32) -> Result<u32> {
        self.width(self.type_of(value)?)
    }

    /// The width of a type's first scalar.
    fn width(&self, ty: u32) -> Result<u32> {
        let scalar = self.scalar_type(ty)?;
        if matches!(scalar.class.opcode, Spv::TypeInt | Spv::TypeFloat) { literal(scalar, 0) } else { Ok(32) }
    }

    /// The type of a composite's `index`th part, and how many scalars come before it.
    fn part(&self, ty: u32, index: usize) -> Result<(u32, usize)> {
        let line = self.definition(ty)?;
        if line.class.opcode != Spv::TypeStruct {
            return Ok((id(line, 0)?, index * self.size(id(line, 0)?)?));
        }
        Ok((id(line, index)?, (0..index).map(|earlier| self.size(id(line, earlier)?)).sum::<Result<_>>()?))
    }

    fn fresh(&mut self, value: u32) -> Result<Vec<Slot>> {
        Ok((0..self.size(self.type_of(value)?)?).map(|_| self.program.slot()).collect())
    }

    fn value(&mut self, value: u32) -> Result<Vec<Slot>> {
        if !self.values.contains_key(&value) {
            let slots = self.fresh(value)?;
            self.values.insert(value, slots);
        }
        Ok(self.values[&value].clone())
    }

    fn incoming(&mut self, value: u32) -> Result<Vec<Slot>> {
        if !self.incoming.contains_key(&value) {
            let slots = self.fresh(value)?;
            self.incoming.insert(value, slots);
        }
        Ok(self.incoming[&value].clone())
    }

    fn operand(&mut self, line: &Instruction, index: usize) -> Result<Vec<Slot>> {
        self.value(id(line, index)?)
    }

    fn scalar(&mut self, line: &Instruction, index: usize) -> Result<Slot> {
        self.operand(line, index)?.first().copied().ok_or_else(|| unknown(line))
    }

    fn operands_from(&mut self, line: &Instruction, first: usize) -> Result<Vec<Vec<Slot>>> {
        (first..line.operands.len()).map(|index| self.operand(line, index)).collect()
    }

    fn label(&mut self, id: u32) -> Label {
        *self.labels.entry(id).or_insert_with(|| self.program.label())
    }

    /// The earlier functions have so many instructions as `before` says.
    fn function(&mut self, function: &'a Function, before: usize) -> Result<()> {
        // Blocks are lowered in another order than the module has them in.
        let mut positions = HashMap::default();
        for (position, line) in (before..).zip(function.all_inst_iter().filter(|line| is_counted(line))) {
            if line.class.opcode == Spv::Label {
                positions.insert(line.result_id, position + 1);
            }
        }
        let function_id = function.def_id().unwrap_or(0);
        let start = self.label(function_id);
        self.program.place(start);
        let phis: Vec<&Instruction> =
            function.all_inst_iter().filter(|line| line.class.opcode == Spv::Phi).collect();
        for block in structured_order(function) {
            let Some((own, (last, body))) = block.label_id().zip(block.instructions.split_last()) else {
                continue;
            };
            let label = self.label(own);
            self.program.place(label);
            let mut position = positions.get(&Some(own)).copied().unwrap_or(before);
            for line in body.iter().filter(|line| is_counted(line)) {
                self.program.start_instruction(Position::Spirv(position));
                self.instruction(line)?;
                position += 1;
            }
            self.program.start_instruction(Position::Spirv(position));
            for phi in &phis {
                if let Some(edge) =
                    (0..phi.operands.len()).step_by(2).find(|&edge| id(phi, edge + 1) == Ok(own))
                {
                    let (to, from) = (self.incoming(phi.result_id.unwrap_or(0))?, self.operand(phi, edge)?);
                    self.program.copy_all(&to, &from);
                }
            }
            self.terminator(last, function_id)?;
        }
        Ok(())
    }

    fn terminator(&mut self, line: &Instruction, function: u32) -> Result<()> {
        let op = match line.class.opcode {
            Spv::Branch => Op::Jump(self.label(id(line, 0)?)),
            Spv::BranchConditional => {
                let taken = Op::JumpIf(self.scalar(line, 0)?, self.label(id(line, 1)?));
                self.program.ops.push(taken);
                Op::Jump(self.label(id(line, 2)?))
            }
            Spv::Switch => {
                let selector = self.scalar(line, 0)?;
                for case in (2..line.operands.len()).step_by(2) {
                    let (value, target) =
                        (self.program.constant(literal(line, case)?), self.label(id(line, case + 1)?));
                    self.program.jump_if_equal(self.bits(id(line, 0)?)?, selector, value, target);
                }
                Op::Jump(self.label(id(line, 1)?))
            }
            Spv::ReturnValue => {
                let (to, from) = (self.incoming(function)?, self.operand(line, 0)?);
                self.program.copy_all(&to, &from);
                Op::Return
            }
            Spv::Return | Spv::Unreachable => Op::Return,
            Spv::IgnoreIntersectionKHR | Spv::TerminateRayKHR | Spv::EmitMeshTasksEXT => {
                self.pipeline_call(line)?;
                Op::Unwind
            }
            Spv::Kill | Spv::TerminateInvocation => Op::End,
            _ => return Err(unknown(line)),
        };
        self.program.ops.push(op);
        Ok(())
    }

    fn instruction(&mut self, line: &'a Instruction) -> Result<()> {
        let result = line.result_id.unwrap_or(0);
        let slots = match line.class.opcode {
            Spv::SelectionMerge | Spv::LoopMerge | Spv::Line | Spv::NoLine | Spv::Nop | Spv::Undef => {
                return Ok(());
            }
            Spv::ControlBarrier | Spv::MemoryBarrier => return self.barrier(line),
            Spv::TraceRayKHR
            | Spv::ExecuteCallableKHR
            | Spv::ReportIntersectionKHR
            | Spv::SetMeshOutputsEXT => {
                self.pipeline_call(line)?;
                // No hit is accepted.
                vec![self.program.constant(0u32)]
            }
            // The threads of a draw take turns anyway.
            Spv::BeginInvocationInterlockEXT | Spv::EndInvocationInterlockEXT => return Ok(()),
            // Debug information.
            Spv::ExtInst if self.size(self.type_of(result)?)? == 0 => return Ok(()),
            Spv::Constant | Spv::SpecConstant if let [Operand::LiteralBit64(value)] = line.operands[..] => {
                vec![self.program.constant(value)]
            }
            Spv::Constant | Spv::SpecConstant => vec![
                self.program
                    .constant(u64::from(literal(line, 0)?) & crate::alu::low_bits(self.bits(result)?.into())),
            ],
            Spv::ConstantTrue | Spv::SpecConstantTrue => vec![self.program.constant(1u32)],
            Spv::ConstantFalse | Spv::SpecConstantFalse | Spv::ConstantNull => {
                vec![self.program.constant(0u32); self.size(self.type_of(result)?)?]
            }
            Spv::DemoteToHelperInvocation => {
                let always = self.program.constant(1u32);
                self.program.ops.push(Op::Discard(always));
                return Ok(());
            }
            Spv::EmitVertex | Spv::EndPrimitive => {
                self.program.ops.push(if line.class.opcode == Spv::EmitVertex {
                    Op::Emit
                } else {
                    Op::EndStrip
                });
                return Ok(());
            }
            Spv::ArrayLength => vec![self.array_length(line)?],
            Spv::IsHelperInvocationEXT => vec![self.program.system(SystemValue::IsHelper)],
            Spv::DPdx | Spv::DPdxFine | Spv::DPdxCoarse => self.derivative(line, Axis::X)?,
            Spv::DPdy | Spv::DPdyFine | Spv::DPdyCoarse => self.derivative(line, Axis::Y)?,
            Spv::Fwidth | Spv::FwidthFine | Spv::FwidthCoarse => self.filter_width(line)?,
            Spv::Phi => self.incoming(result)?,
            Spv::FunctionCall => self.call(line)?,
            Spv::Variable | Spv::Load | Spv::Store | Spv::AccessChain | Spv::InBoundsAccessChain => {
                self.memory(line)?
            }
            _ if line.class.opname.starts_with("Atomic") => self.atomic(line)?,
            _ if line.class.opname.starts_with("GroupNonUniform") => self.wave(line)?,
            _ if line.class.opname.starts_with("RayQuery") => self.ray_query(line)?,
            _ if line.class.opname.contains("Image") => self.image(line)?,
            _ => self.arithmetic(line)?,
        };
        if line.result_id.is_some() {
            let to = self.value(result)?;
            if to.len() != slots.len() {
                return Err(unknown(line));
            }
            let ty = self.definition(self.type_of(result)?)?.class.opcode;
            if line.class.opcode == Spv::CopyObject
                && let Some(&layout) = self.matrix_layouts.get(&id(line, 0)?)
            {
                self.matrix_layouts.insert(result, layout);
            }
            if matches!(ty, Spv::TypePointer | Spv::TypeImage | Spv::TypeSampler | Spv::TypeSampledImage) {
                self.program.copy_all(&to, &slots);
            } else {
                let slots = self.with_its_precision(result, slots)?;
                self.program.define(&to, &slots);
            }
        }
        Ok(())
    }

    /// A wave's threads run in step, and every store is visible at once. So only a group has to wait.
    fn barrier(&mut self, line: &Instruction) -> Result<()> {
        let semantics = self.constant(id(line, line.operands.len().saturating_sub(1))?)?;
        let of_buffers = MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY;
        self.program.fences_buffers |= semantics & of_buffers.bits() != 0;
        if line.class.opcode == Spv::ControlBarrier && self.constant(id(line, 0)?)? == Scope::Workgroup as u32
        {
            self.program.ops.push(Op::Barrier);
        }
        Ok(())
    }

    /// `RelaxedPrecision` lets a driver compute a 32-bit `result` in 16 bits.
    fn with_its_precision(&mut self, result: u32, slots: Vec<Slot>) -> Result<Vec<Slot>> {
        let ty = self.type_of(result)?;
        if !self.relaxed.contains(&result) || self.definition(ty)?.class.opcode == Spv::TypeStruct {
            return Ok(slots);
        }
        let scalar = self.scalar_type(ty)?;
        let narrow = match (scalar.class.opcode, self.width(ty)?) {
            (Spv::TypeFloat, 32) => alu::RELAXED_FLOAT,
            (Spv::TypeInt, 32) if literal(scalar, 1)? == 1 => alu::RELAXED_SIGNED,
            (Spv::TypeInt, 32) => alu::RELAXED_UNSIGNED,
            _ => return Ok(slots),
        };
        self.program.has_relaxed_precision = true;
        Ok(self.program.by_component(32, narrow, &[slots]))
    }

    fn derivative(&mut self, line: &Instruction, axis: Axis) -> Result<Vec<Slot>> {
        let value = self.operand(line, 0)?;
        Ok(value.into_iter().map(|scalar| self.program.derivative(axis, scalar)).collect())
    }

    fn filter_width(&mut self, line: &Instruction) -> Result<Vec<Slot>> {
        let mut sizes = Vec::new();
        for axis in [Axis::X, Axis::Y] {
            let slopes = self.derivative(line, axis)?;
            sizes.push(self.program.by_component(32, alu::FLOAT_ABS, &[slopes]));
        }
        Ok(self.program.by_component(32, alu::FLOAT_ADD, &sizes))
    }

    fn call(&mut self, line: &Instruction) -> Result<Vec<Slot>> {
        let callee = id(line, 0)?;
        let function = self
            .module
            .functions
            .iter()
            .find(|function| function.def_id() == Some(callee))
            .ok_or_else(|| unknown(line))?;
        for (index, parameter) in (1..).zip(&function.parameters) {
            let (to, from) = (self.value(parameter.result_id.unwrap_or(0))?, self.operand(line, index)?);
            self.program.copy_all(&to, &from);
        }
        let start = self.label(callee);
        self.program.ops.push(Op::Call(start));
        // Threads that return early wait here for the others.
        let after = self.program.label();
        self.program.place(after);
        self.incoming(callee)
    }
}
