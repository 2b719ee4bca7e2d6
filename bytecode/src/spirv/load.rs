//! Parses a module, and refuses the kinds of damage on which the parser or the lowering would panic or never end.
//!
//! This is no validator. The caller runs spirv-val first, and other invalid code may give any outputs.

use std::collections::{HashMap, HashSet};

use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::Op as Spv;

use super::{literal, unknown};
use crate::spirv_module;
use crate::{Result, unsupported};

/// The lowering recurses through types. spirv-val allows 255 levels of structs.
const MAX_TYPE_DEPTH: usize = 256;

pub(super) fn load(words: &[u32]) -> Result<Module> {
    // rspirv panics on some opcodes inside this instruction.
    if !spirv_module::positions_of(words, Spv::SpecConstantOp).is_empty() {
        return Err(unsupported("this form of OpSpecConstantOp"));
    }
    let module = spirv_module::parse(words).map_err(unsupported)?;
    let mut defined = HashSet::new();
    for result in module.all_inst_iter().filter_map(|line| line.result_id) {
        if !defined.insert(result) {
            return Err(unsupported("an id with two definitions"));
        }
    }
    check_types(&module)?;
    Ok(module)
}

/// Each type must be made of earlier ones, which rules out a type that contains itself.
fn check_types(module: &Module) -> Result<()> {
    let mut depths: HashMap<u32, usize> = HashMap::new();
    for line in &module.types_global_values {
        check_width(line)?;
        let mut depth = 0;
        for part in parts(line).iter().filter_map(Operand::id_ref_any) {
            let Some(&inner) = depths.get(&part) else {
                return Err(unsupported("a type that is used before it is declared"));
            };
            depth = depth.max(inner + 1);
        }
        if depth > MAX_TYPE_DEPTH {
            return Err(unsupported("so deep a type"));
        }
        if let Some(result) = line.result_id {
            depths.insert(result, depth);
        }
    }
    Ok(())
}

/// The operands that name what a composite type is made of.
fn parts(line: &Instruction) -> &[Operand] {
    match line.class.opcode {
        Spv::TypeVector | Spv::TypeMatrix | Spv::TypeArray | Spv::TypeStruct => &line.operands,
        _ => &[],
    }
}

/// The machine's arithmetic is for 1 to 64 bits, and its buffers hold whole bytes.
fn check_width(line: &Instruction) -> Result<()> {
    let is_number = matches!(line.class.opcode, Spv::TypeInt | Spv::TypeFloat);
    if is_number && !matches!(literal(line, 0)?, 8 | 16 | 32 | 64) {
        return Err(unknown(line));
    }
    Ok(())
}
