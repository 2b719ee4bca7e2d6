//! Edits of SPIR-V that several planted faults share. Each applies wherever it can, as a compiler's mistake would.

use std::collections::HashMap;

use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{GlslStd450Op, ImageOperands, Op, Word};

pub fn each(module: &mut Module, opcodes: &[Op], edit: impl FnMut(&mut Instruction)) {
    module.all_inst_iter_mut().filter(|line| opcodes.contains(&line.class.opcode)).for_each(edit);
}

pub fn set_opcode(line: &mut Instruction, opcode: Op) {
    line.class = rspirv::grammar::INSTRUCTION_TABLE.get(opcode);
}

pub fn confuse(module: &mut Module, pairs: &[(Op, Op)]) {
    for line in module.all_inst_iter_mut() {
        if let Some(&(_, wrong)) = pairs.iter().find(|(right, _)| *right == line.class.opcode) {
            set_opcode(line, wrong);
        }
    }
}

pub fn confuse_function(module: &mut Module, right: GlslStd450Op, wrong: GlslStd450Op) {
    let glsl = module.ext_inst_imports.iter().find(|line| line.operands[0] == "GLSL.std.450".into());
    let Some(glsl) = glsl.and_then(|line| line.result_id) else { return };
    each(module, &[Op::ExtInst], |line| {
        if line.operands[..2] == [Operand::IdRef(glsl), Operand::LiteralExtInstInteger(right as u32)] {
            line.operands[1] = Operand::LiteralExtInstInteger(wrong as u32);
        }
    });
}

pub fn replace_operand(module: &mut Module, right: Operand, wrong: Operand) {
    let operands = module.all_inst_iter_mut().flat_map(|line| &mut line.operands);
    operands.filter(|operand| **operand == right).for_each(|operand| *operand = wrong.clone());
}

pub fn remove(module: &mut Module, opcode: Op) {
    for block in module.functions.iter_mut().flat_map(|function| &mut function.blocks) {
        block.instructions.retain(|line| line.class.opcode != opcode);
    }
}

/// `which` must be the image operand that comes last.
pub fn drop_image_operand(module: &mut Module, opcodes: &[Op], which: ImageOperands) {
    each(module, opcodes, |line| {
        let mask = line.operands.iter_mut().find_map(|operand| match operand {
            Operand::ImageOperands(mask) if mask.contains(which) && mask.bits() < which.bits() << 1 => {
                Some(mask)
            }
            _ => None,
        });
        if let Some(mask) = mask {
            mask.remove(which);
            line.operands.pop();
        }
    });
}

pub fn definitions(module: &Module) -> HashMap<Word, Instruction> {
    module.all_inst_iter().filter_map(|line| Some((line.result_id?, line.clone()))).collect()
}

/// Flips the lowest bit of the constant at position `at`.
pub fn flip_constant(module: &mut Module, opcodes: &[Op], at: usize) {
    let known = definitions(module);
    expand(module, opcodes, |mut line, fresh| {
        let constant = line.operands[at].id_ref_any().and_then(|id| known.get(&id));
        if let Some(constant) = constant.filter(|constant| constant.class.opcode == Op::Constant)
            && let [Operand::LiteralBit32(value)] = constant.operands[..]
        {
            line.operands[at] = fresh.constant(Op::Constant, constant.result_type, vec![(value ^ 1).into()]);
        }
        vec![line]
    });
}

/// Hands out ids that a module does not use yet.
pub struct Fresh {
    bound: Word,
    constants: Vec<Instruction>,
}

impl Fresh {
    pub fn id(&mut self) -> Word {
        self.bound += 1;
        self.bound - 1
    }

    pub fn constant(&mut self, opcode: Op, ty: Option<Word>, operands: Vec<Operand>) -> Operand {
        let id = self.id();
        self.constants.push(Instruction::new(opcode, ty, Some(id), operands));
        Operand::IdRef(id)
    }
}

/// Replaces each instruction that has one of `opcodes` by several.
pub fn expand(
    module: &mut Module,
    opcodes: &[Op],
    mut replace: impl FnMut(Instruction, &mut Fresh) -> Vec<Instruction>,
) {
    let Some(header) = &mut module.header else { return };
    let mut fresh = Fresh { bound: header.bound, constants: Vec::new() };
    for block in module.functions.iter_mut().flat_map(|function| &mut function.blocks) {
        for line in std::mem::take(&mut block.instructions) {
            if opcodes.contains(&line.class.opcode) {
                block.instructions.extend(replace(line, &mut fresh));
            } else {
                block.instructions.push(line);
            }
        }
    }
    header.bound = fresh.bound;
    module.types_global_values.extend(fresh.constants);
}
