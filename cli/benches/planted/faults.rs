//! The ways in which the test stage damages correct SPIR-V.

use std::collections::HashSet;

use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::Op::{self, *};
use rspirv::spirv::{Decoration, ExecutionMode, GlslStd450Op as Glsl, GroupOperation, ImageOperands};

use crate::edit::*;

const GATHERS: &[Op] = &[ImageGather, ImageDrefGather];

type Damage = fn(&mut Module);

pub const FAULTS: &[(&str, Damage)] = &[
    // Arithmetic.
    ("signed-compare", |m| confuse(m, &[(ULessThan, SLessThan), (UGreaterThan, SGreaterThan)])),
    ("unsigned-compare", |m| {
        confuse(m, &[(SLessThanEqual, ULessThanEqual), (SGreaterThanEqual, UGreaterThanEqual)])
    }),
    ("strict-float-compare", |m| confuse(m, &[(FOrdGreaterThanEqual, FOrdGreaterThan)])),
    ("logical-shift", |m| confuse(m, &[(ShiftRightArithmetic, ShiftRightLogical)])),
    ("signed-division", |m| confuse(m, &[(UDiv, SDiv)])),
    ("sign-extension", |m| confuse(m, &[(UConvert, SConvert)])),
    ("unsigned-to-float", |m| confuse(m, &[(ConvertSToF, ConvertUToF)])),
    ("unsigned-bit-field", |m| confuse(m, &[(BitFieldSExtract, BitFieldUExtract)])),
    ("any-for-all", |m| confuse(m, &[(All, Any)])),
    ("signed-min", |m| confuse_function(m, Glsl::UMin, Glsl::SMin)),
    ("unsigned-clamp", |m| confuse_function(m, Glsl::SClamp, Glsl::UClamp)),
    ("unsigned-high-bit", |m| confuse_function(m, Glsl::FindSMsb, Glsl::FindUMsb)),
    ("truncating-floor", |m| confuse_function(m, Glsl::Floor, Glsl::Trunc)),
    ("swapped-cross", |m| each(m, &[ExtInst], swap_cross_operands)),
    ("reversed-swizzle", |m| each(m, &[VectorShuffle], |line| line.operands[2..].reverse())),
    // Matrices and memory.
    ("transposed-matrix", |m| replace_operand(m, Decoration::RowMajor.into(), Decoration::ColMajor.into())),
    ("dropped-transpose", |m| on_square_matrices(m, Transpose, |line| set_opcode(line, CopyObject))),
    ("swapped-mul", |m| on_square_matrices(m, MatrixTimesMatrix, |line| line.operands.swap(0, 1))),
    ("wrong-stride", widen_strides),
    ("lost-inout-write", lose_copies_back),
    ("signed-atomic-max", |m| confuse(m, &[(AtomicUMax, AtomicSMax)])),
    ("atomic-or-for-xor", |m| confuse(m, &[(AtomicXor, AtomicOr)])),
    ("dropped-barrier", |m| remove(m, ControlBarrier)),
    // Control flow.
    ("dropped-case", |m| each(m, &[Switch], |line| line.operands.truncate(line.operands.len().max(4) - 2))),
    ("swapped-select", |m| each(m, &[Select], |line| line.operands.swap(1, 2))),
    // Waves.
    ("inclusive-prefix", |m| {
        replace_operand(m, GroupOperation::ExclusiveScan.into(), GroupOperation::InclusiveScan.into())
    }),
    ("wave-out-of-branch", hoist_wave_operations),
    ("wave-any-for-all", |m| confuse(m, &[(GroupNonUniformAll, GroupNonUniformAny)])),
    ("wave-signed-min", |m| confuse(m, &[(GroupNonUniformUMin, GroupNonUniformSMin)])),
    ("wave-or-for-xor", |m| confuse(m, &[(GroupNonUniformBitwiseXor, GroupNonUniformBitwiseOr)])),
    ("own-lane-for-first", |m| each(m, &[GroupNonUniformBroadcastFirst], read_own_lane)),
    ("wrong-quad-direction", |m| flip_constant(m, &[GroupNonUniformQuadSwap], 2)),
    // Only a wide wave, or several waves, show these.
    ("ballot-of-one-word", |m| mask_results(m, GroupNonUniformBallot, &[!0, 0, 0, 0])),
    ("ballot-of-two-words", |m| mask_results(m, GroupNonUniformBallot, &[!0, !0, 0, 0])),
    ("lane-of-4-bits", |m| mask_lanes(m, 15)),
    ("lane-of-5-bits", |m| mask_lanes(m, 31)),
    ("no-barrier-between-waves", drop_barriers_of_large_groups),
    // Textures.
    ("wrong-gather-channel", |m| flip_constant(m, &[ImageGather], 2)),
    ("dropped-gather-offset", |m| drop_image_operand(m, GATHERS, ImageOperands::CONST_OFFSET)),
    ("dropped-run-time-offset", |m| drop_image_operand(m, GATHERS, ImageOperands::OFFSET)),
    ("dropped-load-offset", |m| drop_image_operand(m, &[ImageFetch], ImageOperands::CONST_OFFSET)),
    ("dropped-sample-offset", |m| {
        drop_image_operand(m, &[ImageSampleExplicitLod], ImageOperands::CONST_OFFSET)
    }),
    ("dropped-mip-level", |m| drop_image_operand(m, &[ImageFetch], ImageOperands::LOD)),
    // Pixels and rays.
    ("dropped-bias", |m| drop_image_operand(m, &[ImageSampleImplicitLod], ImageOperands::BIAS)),
    ("ddy-for-ddx", |m| confuse(m, &[(DPdx, DPdy), (DPdxCoarse, DPdyCoarse)])),
    ("coarse-for-fine", |m| confuse(m, &[(DPdxFine, DPdxCoarse), (DPdyFine, DPdyCoarse)])),
    ("dropped-discard", |m| remove(m, DemoteToHelperInvocation)),
    ("dropped-nointerpolation", |m| {
        m.annotations.retain(|line| line.operands.get(1) != Some(&Decoration::Flat.into()))
    }),
    ("ray-origin-for-direction", |m| each(m, &[RayQueryInitializeKHR], |line| line.operands.swap(4, 6))),
];

/// Keeps only the bits of `mask` in each result of `opcode`, which is a vector of as many words.
fn mask_results(module: &mut Module, opcode: Op, mask: &[u32]) {
    let known = definitions(module);
    expand(module, &[opcode], |mut line, fresh| {
        let (ty, result) = (line.result_type, line.result_id);
        let word = ty.and_then(|ty| known.get(&ty)?.operands[0].id_ref_any());
        let words = mask.iter().map(|&bits| fresh.constant(Constant, word, vec![bits.into()])).collect();
        let mask = fresh.constant(ConstantComposite, ty, words);
        let whole = fresh.id();
        line.result_id = Some(whole);
        vec![line, Instruction::new(BitwiseAnd, ty, result, vec![Operand::IdRef(whole), mask])]
    });
}

/// Of the lane that `WaveReadLaneAt` reads.
fn mask_lanes(module: &mut Module, mask: u32) {
    let known = definitions(module);
    expand(module, &[GroupNonUniformShuffle], |mut line, fresh| {
        let lane = line.operands[2].clone();
        let ty = lane.id_ref_any().and_then(|lane| known.get(&lane)?.result_type);
        let operands = vec![lane, fresh.constant(Constant, ty, vec![mask.into()])];
        let masked = fresh.id();
        line.operands[2] = Operand::IdRef(masked);
        vec![Instruction::new(BitwiseAnd, ty, Some(masked), operands), line]
    });
}

/// As a compiler would that takes a group of up to 256 threads for one wave of 32.
fn drop_barriers_of_large_groups(module: &mut Module) {
    let size = module.execution_modes.iter().find(|line| line.operands[1] == ExecutionMode::LocalSize.into());
    if size.is_some_and(|size| {
        size.operands[2..].iter().map(Operand::unwrap_literal_bit32).product::<u32>() > 32
    }) {
        remove(module, ControlBarrier);
    }
}

fn swap_cross_operands(line: &mut Instruction) {
    if line.operands[1] == Operand::LiteralExtInstInteger(Glsl::Cross as u32) {
        line.operands.swap(2, 3);
    }
}

fn read_own_lane(line: &mut Instruction) {
    set_opcode(line, CopyObject);
    line.operands.remove(0);
}

/// On others, the edit would not be valid.
fn on_square_matrices(module: &mut Module, opcode: Op, edit: fn(&mut Instruction)) {
    let known = definitions(module);
    let type_of = |operand: &Operand| known.get(&operand.id_ref_any()?)?.result_type;
    each(module, &[opcode], |line| {
        if line.operands.iter().all(|operand| type_of(operand) == line.result_type) {
            edit(line);
        }
    });
}

/// Of structured buffers. Byte-address buffers, whose stride is 4, would fail on every program.
fn widen_strides(module: &mut Module) {
    let known = definitions(module);
    each(module, &[Decorate], |line| {
        if let [
            Operand::IdRef(ty),
            Operand::Decoration(Decoration::ArrayStride),
            Operand::LiteralBit32(stride @ 8..),
        ] = &mut line.operands[..]
            && known.get(ty).is_some_and(|ty| ty.class.opcode == TypeRuntimeArray)
        {
            *stride += 16;
        }
    });
}

/// Drops each store of what was loaded from a call's argument after the call.
fn lose_copies_back(module: &mut Module) {
    for block in module.functions.iter_mut().flat_map(|function| &mut function.blocks) {
        let (mut arguments, mut results) = (Vec::new(), Vec::new());
        block.instructions.retain(|line| {
            match line.class.opcode {
                FunctionCall => arguments = line.operands[1..].to_vec(),
                Load if arguments.contains(&line.operands[0]) => {
                    results.extend(line.result_id.map(Operand::IdRef))
                }
                Store => return !results.contains(&line.operands[1]),
                _ => {}
            }
            true
        });
    }
}

/// Moves a wave operation from the start of an `if` to before it, where its operands are ready.
fn hoist_wave_operations(module: &mut Module) {
    for blocks in module.functions.iter_mut().map(|function| &mut function.blocks) {
        for header in 0..blocks.len() {
            let [.., merge, branch] = &blocks[header].instructions[..] else { continue };
            if (merge.class.opcode, branch.class.opcode) != (SelectionMerge, BranchConditional)
                || branch.operands[1] == merge.operands[0]
            {
                continue;
            }
            let target = branch.operands[1].id_ref_any();
            let Some(inner) = blocks.iter_mut().find(|block| block.label_id() == target) else { continue };
            let local: HashSet<_> = inner.instructions.iter().filter_map(|line| line.result_id).collect();
            let can_move = |line: &mut Instruction| {
                line.class.opname.starts_with("GroupNonUniform")
                    && line.operands.iter().filter_map(Operand::id_ref_any).all(|id| !local.contains(&id))
            };
            let moved: Vec<_> = inner.instructions.extract_if(.., can_move).collect();
            let end = blocks[header].instructions.len() - 2;
            blocks[header].instructions.splice(end..end, moved);
        }
    }
}
