//! Which function is run, and on how many threads.

use model::ShaderStage;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{ExecutionMode, ExecutionModel};

use super::{Lowering, id, literal};
use crate::{Result, unsupported};

impl Lowering<'_> {
    /// Gives the function's id, and notes the group's size. Of a library, the first ray-generation shader is run, for one ray.
    pub(super) fn entry_point(&mut self) -> Result<u32> {
        let generates_rays = |line: &&Instruction| {
            line.operands.first() == Some(&Operand::ExecutionModel(ExecutionModel::RayGenerationKHR))
        };
        if let Some(entry) = self.module.entry_points.iter().find(generates_rays) {
            self.program.group_size = Some([1; 3]);
            return id(entry, 1);
        }
        let entry = self.module.entry_points.first().ok_or_else(|| unsupported("a library"))?;
        let stage = match entry.operands.first() {
            Some(Operand::ExecutionModel(ExecutionModel::GLCompute)) => ShaderStage::Compute,
            Some(Operand::ExecutionModel(ExecutionModel::Fragment)) => ShaderStage::Pixel,
            Some(Operand::ExecutionModel(ExecutionModel::Vertex)) => ShaderStage::Vertex,
            Some(Operand::ExecutionModel(ExecutionModel::Geometry)) => ShaderStage::Geometry,
            Some(Operand::ExecutionModel(ExecutionModel::TessellationControl)) => ShaderStage::Hull,
            Some(Operand::ExecutionModel(ExecutionModel::TessellationEvaluation)) => ShaderStage::Domain,
            other => return Err(unsupported(format!("the stage {other:?}"))),
        };
        let (function, mut threads) = (id(entry, 1)?, 1);
        let count_mode = if stage == ShaderStage::Hull {
            ExecutionMode::OutputVertices
        } else {
            ExecutionMode::Invocations
        };
        for line in self.module.execution_modes.iter().filter(|line| id(line, 0) == Ok(function)) {
            let side = |axis: usize| literal(line, 2 + axis).or_else(|_| self.constant(id(line, 2 + axis)?));
            if let Some(Operand::ExecutionMode(ExecutionMode::LocalSize | ExecutionMode::LocalSizeId)) =
                line.operands.get(1)
            {
                self.program.group_size = Some([side(0)?, side(1)?, side(2)?]);
            } else if line.operands.get(1) == Some(&Operand::ExecutionMode(count_mode)) {
                threads = literal(line, 2)?;
            }
        }
        self.program.set_stage(stage, threads);
        Ok(function)
    }
}
