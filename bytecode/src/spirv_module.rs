//! Reads the outline of a SPIR-V module: its words, its decorations and the types of its resources.

use std::collections::HashMap;

use model::RegisterClass;
use rspirv::binary::ParseState;
use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{Capability, Decoration, Op, StorageClass};

const HEADER_WORDS: usize = 5;

pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

pub fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The position of each instruction that has this opcode. It also works on a module that cannot be parsed.
pub fn positions_of(words: &[u32], opcode: Op) -> Vec<usize> {
    let mut positions = Vec::new();
    let mut position = HEADER_WORDS;
    while let Some(&word) = words.get(position) {
        if word & 0xffff == opcode as u32 {
            positions.push(position);
        }
        position += (word >> 16).max(1) as usize;
    }
    positions
}

pub fn has_capability(words: &[u32], capability: Capability) -> bool {
    positions_of(words, Op::Capability).iter().any(|at| words.get(at + 1) == Some(&(capability as u32)))
}

/// Whether a `discard` in the module ends the thread, where HLSL leaves a helper lane.
pub fn ends_threads(words: &[u32]) -> bool {
    [Op::Kill, Op::TerminateInvocation].iter().any(|&opcode| !positions_of(words, opcode).is_empty())
}

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("an instruction runs past the end of the module")]
    Truncated,
    #[error(transparent)]
    Malformed(Box<ParseState>),
}

/// Parses a module without its debug information, which has no effect and may stand where rspirv takes no instruction.
pub fn parse(words: &[u32]) -> Result<Module, Unreadable> {
    let mut kept = words[..HEADER_WORDS.min(words.len())].to_vec();
    let mut debug_sets = Vec::new();
    let mut position = HEADER_WORDS;
    while let Some(&first) = words.get(position) {
        let end = position + (first >> 16).max(1) as usize;
        // rspirv alone panics on a string that runs past the end, and a bundle may hold anything.
        let instruction = words.get(position..end).ok_or(Unreadable::Truncated)?;
        position = end;
        match (Op::from_u32(first & 0xffff), instruction) {
            (Some(Op::ExtInstImport), [_, id, name @ ..]) if is_debug_set(name) => debug_sets.push(id),
            (Some(Op::ExtInst | Op::ExtInstWithForwardRefsKHR), [_, _, _, set, ..])
                if debug_sets.contains(&set) => {}
            _ => kept.extend(instruction),
        }
    }
    rspirv::dr::load_words(kept).map_err(|error| Unreadable::Malformed(error.into()))
}

fn is_debug_set(name: &[u32]) -> bool {
    let name = bytes(name);
    name.starts_with(b"NonSemantic.Shader.DebugInfo.") || name.starts_with(b"OpenCL.DebugInfo.")
}

/// The target and the value of `instruction`, if it is a decoration of the `wanted` kind.
pub fn decoration(instruction: &Instruction, wanted: Decoration) -> Option<(u32, u32)> {
    match instruction.operands[..] {
        [Operand::IdRef(target), Operand::Decoration(found), Operand::LiteralBit32(value)]
            if found == wanted =>
        {
            Some((target, value))
        }
        _ => None,
    }
}

/// The value of the `wanted` decoration, for each id that has it.
pub fn decorated(module: &Module, wanted: Decoration) -> HashMap<u32, u32> {
    module.annotations.iter().filter_map(|line| decoration(line, wanted)).collect()
}

/// The type, constant or global variable that has this id.
pub fn definition(module: &Module, id: u32) -> Option<&Instruction> {
    module.types_global_values.iter().find(|line| line.result_id == Some(id))
}

/// The definition of the id that is operand number `index` of `line`.
pub fn operand<'m>(module: &'m Module, line: &Instruction, index: usize) -> Option<&'m Instruction> {
    definition(module, line.operands.get(index)?.id_ref_any()?)
}

/// The types of a global variable that stands for one resource or for an array of them.
pub struct ResourceType<'m> {
    pub pointer: &'m Instruction,
    pub array: Option<&'m Instruction>,
    pub element: &'m Instruction,
}

impl<'m> ResourceType<'m> {
    pub fn of(module: &'m Module, variable: u32) -> Option<Self> {
        let pointer = definition(module, definition(module, variable)?.result_type?)?;
        let pointee = operand(module, pointer, 1)?;
        if matches!(pointee.class.opcode, Op::TypeArray | Op::TypeRuntimeArray) {
            Some(Self { pointer, array: Some(pointee), element: operand(module, pointee, 0)? })
        } else {
            Some(Self { pointer, array: None, element: pointee })
        }
    }

    pub fn is_constant_buffer(&self, module: &Module) -> bool {
        let marks_block = |line: &Instruction| {
            line.operands[0].id_ref_any() == self.element.result_id
                && line.operands[1] == Operand::Decoration(Decoration::Block)
        };
        self.pointer.operands[0] == Operand::StorageClass(StorageClass::Uniform)
            && module.annotations.iter().any(marks_block)
    }
}

/// The register classes that a variable's type fits, the likelier first.
pub fn register_classes(module: &Module, variable: u32) -> Option<&'static [RegisterClass]> {
    use RegisterClass::{Constants, ReadOnly, Sampler, Writable};
    let ty = ResourceType::of(module, variable)?;
    let marks_read_only = |line: &Instruction| {
        [Some(variable), ty.element.result_id].contains(&line.operands[0].id_ref_any())
            && line.operands.contains(&Operand::Decoration(Decoration::NonWritable))
    };
    Some(match ty.element.class.opcode {
        Op::TypeSampler => &[Sampler],
        // An image whose `Sampled` operand is 2 is a storage image.
        Op::TypeImage if ty.element.operands[5] == Operand::LiteralBit32(2) => &[Writable],
        Op::TypeStruct if ty.is_constant_buffer(module) => &[Constants],
        Op::TypeStruct if module.annotations.iter().any(marks_read_only) => &[ReadOnly, Writable],
        Op::TypeStruct => &[Writable, ReadOnly],
        _ => &[ReadOnly],
    })
}
