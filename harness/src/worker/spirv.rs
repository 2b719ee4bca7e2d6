//! Validates SPIR-V, and renumbers its bindings for the inputs at hand.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use model::{Content, Inputs, Shape, TexelFormat};
use rspirv::binary::Assemble;
use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{Capability, Decoration, Dim, ExecutionMode, ExecutionModel, Op, StorageClass};
use spirv_tools::TargetEnv;
use spirv_tools::val::{Validator, ValidatorOptions};

/// Against the oldest Vulkan that takes the module's version, since later ones add rules.
pub(super) fn validate(words: &[u32]) -> Result<(), String> {
    let environment = match words.get(1).map(|version| version >> 8 & 0xff) {
        Some(6..) => TargetEnv::Vulkan_1_3,
        Some(4..) => TargetEnv::Vulkan_1_2,
        _ => TargetEnv::Vulkan_1_1,
    };
    let options = ValidatorOptions { scalar_block_layout: true, ..ValidatorOptions::default() };
    spirv_tools::val::create(Some(environment))
        .validate(words, Some(options))
        .map_err(|error| error.to_string())?;
    rspirv::dr::load_words(words).map_or(Ok(()), |module| check_matrix_decorations(&module))
}

/// A rule of SPIR-V that spirv-val leaves out. A driver may refuse a module that breaks it.
fn check_matrix_decorations(module: &Module) -> Result<(), String> {
    let definition = |id: u32| module.types_global_values.iter().find(|line| line.result_id == Some(id));
    let operand = |line: &Instruction, index: usize| definition(line.operands.get(index)?.id_ref_any()?);
    for line in &module.annotations {
        let [
            Operand::IdRef(whole),
            Operand::LiteralBit32(member),
            Operand::Decoration(
                found @ (Decoration::RowMajor | Decoration::ColMajor | Decoration::MatrixStride),
            ),
            ..,
        ] = line.operands[..]
        else {
            continue;
        };
        let ty = definition(whole).and_then(|whole| operand(whole, member as usize));
        let mut elements = std::iter::successors(ty, |ty| {
            operand(ty, 0).filter(|_| matches!(ty.class.opcode, Op::TypeArray | Op::TypeRuntimeArray))
        });
        if !elements.any(|ty| ty.class.opcode == Op::TypeMatrix) {
            return Err(format!("the decoration {found:?} is on a member that holds no matrix"));
        }
    }
    Ok(())
}

/// A compute shader with all its resources in set 0, at dense bindings.
pub(super) struct Rebound {
    pub words: Vec<u32>,
    pub entry: String,
    /// For each binding, the index of its resource among the inputs.
    pub bindings: Vec<usize>,
    pub capabilities: Vec<Capability>,
    pub needs_maximal_reconvergence: bool,
    pub threads: [u32; 3],
}

fn decoration(instruction: &Instruction, wanted: Decoration) -> Option<(u32, u32)> {
    match instruction.operands[..] {
        [Operand::IdRef(target), Operand::Decoration(found), Operand::LiteralBit32(value)]
            if found == wanted =>
        {
            Some((target, value))
        }
        _ => None,
    }
}

/// `Err` says why the module cannot run on these inputs. A driver given a wrong binding may crash.
pub(super) fn rebind(words: &[u32], inputs: &Inputs) -> Result<Rebound, String> {
    let mut module =
        rspirv::dr::load_words(words).map_err(|error| format!("the SPIR-V cannot be read: {error}"))?;
    let entry = match module.entry_points.as_slice() {
        [only] if only.operands[0] == Operand::ExecutionModel(ExecutionModel::GLCompute) => {
            only.operands[2].unwrap_literal_string().to_owned()
        }
        _ => return Err("only a single compute shader can be executed".into()),
    };
    let sets: HashMap<u32, u32> =
        module.annotations.iter().filter_map(|line| decoration(line, Decoration::DescriptorSet)).collect();
    let used: BTreeSet<u32> = module
        .functions
        .iter()
        .flat_map(|function| function.all_inst_iter())
        .flat_map(|line| &line.operands)
        .filter_map(Operand::id_ref_any)
        .collect();
    let mut resource_of = BTreeMap::new();
    for (variable, binding) in module
        .annotations
        .iter()
        .filter_map(|line| decoration(line, Decoration::Binding))
        .filter(|(variable, _)| used.contains(variable))
    {
        let set = sets.get(&variable).copied().unwrap_or(0);
        let position = inputs
            .resources
            .iter()
            .position(|resource| resource.space == set && resource.register().binding() == binding);
        let position = position.ok_or("the shader uses a resource that the inputs lack")?;
        let resource = &inputs.resources[position];
        if !fits(&module, variable, &resource.content) {
            return Err(format!(
                "the shader uses `{}` as a kind of resource that the inputs or wgpu lack",
                resource.name
            ));
        }
        resource_of.insert(variable, position);
    }
    // By resource and not by variable: DXBC can put two variables on one binding.
    let bindings: Vec<usize> = resource_of.values().copied().collect::<BTreeSet<_>>().into_iter().collect();
    for line in &mut module.annotations {
        if decoration(line, Decoration::DescriptorSet).is_some() {
            line.operands[2] = Operand::LiteralBit32(0);
        } else if let Some((variable, _)) = decoration(line, Decoration::Binding) {
            // A variable that nothing uses may stand anywhere.
            let dense = resource_of.get(&variable).and_then(|resource| bindings.binary_search(resource).ok());
            line.operands[2] = Operand::LiteralBit32(dense.unwrap_or(0) as u32);
        }
    }
    let mode = |wanted| {
        module.execution_modes.iter().find(|line| line.operands[1] == Operand::ExecutionMode(wanted))
    };
    Ok(Rebound {
        words: module.assemble(),
        entry,
        bindings,
        capabilities: module.capabilities.iter().map(|line| line.operands[0].unwrap_capability()).collect(),
        needs_maximal_reconvergence: mode(ExecutionMode::MaximallyReconvergesKHR).is_some(),
        threads: mode(ExecutionMode::LocalSize)
            .map_or([1; 3], |size| [2, 3, 4].map(|axis| size.operands[axis].unwrap_literal_bit32())),
    })
}

/// Whether `variable`'s type is what `content` gets bound as.
fn fits(module: &Module, variable: u32, content: &Content) -> bool {
    let definition = |id: u32| module.types_global_values.iter().find(|line| line.result_id == Some(id));
    let operand = |line: &Instruction, index: usize| definition(line.operands.get(index)?.id_ref_any()?);
    let pointer = definition(variable).and_then(|line| definition(line.result_type?));
    let Some((pointer, ty)) = pointer.and_then(|pointer| Some((pointer, operand(pointer, 1)?))) else {
        return false;
    };
    let is_block = |line: &Instruction| {
        line.operands[0].id_ref_any() == ty.result_id
            && line.operands[1] == Operand::Decoration(Decoration::Block)
    };
    let uniform = pointer.operands[0] == Operand::StorageClass(StorageClass::Uniform)
        && module.annotations.iter().any(is_block);
    match (content, ty.class.opcode) {
        (Content::Constants(_), Op::TypeStruct) => uniform,
        (Content::Buffer(_) | Content::RwBuffer(_), Op::TypeStruct) => !uniform,
        (Content::Sampler(_), Op::TypeSampler) | (Content::Scene(_), Op::TypeAccelerationStructureKHR) => {
            true
        }
        (Content::Texture(texture), Op::TypeImage) => {
            let is_float = operand(ty, 0).is_some_and(|texel| texel.class.opcode == Op::TypeFloat);
            let dimension =
                Operand::Dim(if texture.shape == Shape::Cube { Dim::DimCube } else { Dim::Dim2D });
            let arrayed_and_multisampled =
                [u32::from(texture.shape == Shape::Array), 0].map(Operand::LiteralBit32);
            ty.operands[1] == dimension
                && ty.operands[3..5] == arrayed_and_multisampled
                && is_float == matches!(texture.format, TexelFormat::Float | TexelFormat::Depth)
        }
        _ => false,
    }
}
