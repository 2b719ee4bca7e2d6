//! Fits a module to the inputs at hand, and to what wgpu can bind.

use std::collections::{BTreeMap, BTreeSet};

use bytecode::spirv_module::{ResourceType, decorated, decoration, definition, operand};
use model::{Content, Inputs, Register, Shape, TexelFormat, Texture};
use rspirv::binary::Assemble;
use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{
    Capability, Decoration, Dim, ExecutionMode, ExecutionModel, ImageFormat, Op, StorageClass,
};

use super::failure::Unsupported;

/// A compute or pixel shader with its resources at dense bindings.
pub(super) struct Rebound {
    pub words: Vec<u32>,
    pub entry: String,
    /// In the order of their sets, and of their numbers in those. wgpu numbers each set from 0 without gaps.
    pub bindings: Vec<Binding>,
    pub capabilities: Vec<Capability>,
    pub needs_maximal_reconvergence: bool,
    pub threads: [u32; 3],
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Binding {
    /// Arrays go into set 1, as wgpu keeps them apart from constant buffers. They sort last.
    pub is_array: bool,
    /// The positions of its resources among the inputs.
    pub resources: Vec<usize>,
}

/// Checks each binding against the inputs, since a driver that is given a wrong one may crash.
pub(super) fn rebind(words: &[u32], inputs: &Inputs) -> Result<Rebound, Unsupported> {
    let mut module = bytecode::spirv_module::parse(words).map_err(Unsupported::Unreadable)?;
    let stage = if inputs.raster.is_some() { ExecutionModel::Fragment } else { ExecutionModel::GLCompute };
    let entry = match module.entry_points.as_slice() {
        [only] if only.operands[0] == Operand::ExecutionModel(stage) => {
            only.operands[2].unwrap_literal_string().to_owned()
        }
        _ => return Err(Unsupported::WrongStage),
    };
    if let Some(raster) = &inputs.raster {
        check_signature(&module, raster)?;
    }
    use_standard_derivatives(&mut module);
    specialize(&mut module, inputs);

    bind_push_constants(&mut module);
    let code = module.functions.iter().flat_map(|function| function.all_inst_iter());
    let used: BTreeSet<u32> = code.flat_map(|line| &line.operands).filter_map(Operand::id_ref_any).collect();
    let sets = decorated(&module, Decoration::DescriptorSet);
    let mut binding_of = BTreeMap::new();
    for (variable, number) in decorated(&module, Decoration::Binding) {
        if used.contains(&variable) {
            let set = sets.get(&variable).copied().unwrap_or(0);
            binding_of.insert(variable, binding(&module, variable, set, number, inputs)?);
        }
    }
    // Bindings are counted by resource and not by variable, since DXBC can put two variables on one.
    let bindings: Vec<Binding> = binding_of.values().cloned().collect::<BTreeSet<_>>().into_iter().collect();
    for line in &mut module.annotations {
        // A variable that nothing uses may stand anywhere.
        if let Some((variable, _)) = decoration(line, Decoration::DescriptorSet) {
            line.operands[2] = Operand::LiteralBit32(
                binding_of.get(&variable).is_some_and(|binding| binding.is_array).into(),
            );
        } else if let Some((variable, _)) = decoration(line, Decoration::Binding) {
            let dense = binding_of.get(&variable).map(|own| {
                bindings.iter().filter(|other| other.is_array == own.is_array && *other < own).count()
            });
            line.operands[2] = Operand::LiteralBit32(dense.unwrap_or(0) as u32);
        }
    }
    typed_buffers_as_textures(&mut module)?;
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

/// dxil-spirv names NVIDIA's extension, and the device has only Khronos's. The two define the same capabilities and modes.
fn use_standard_derivatives(module: &mut Module) {
    for operand in module.extensions.iter_mut().flat_map(|line| &mut line.operands) {
        if *operand == Operand::from("SPV_NV_compute_shader_derivatives") {
            *operand = Operand::from("SPV_KHR_compute_shader_derivatives");
        }
    }
}

/// The draw gives floats in the locations of its interpolants, and has one target of floats.
fn check_signature(module: &Module, raster: &model::Raster) -> Result<(), Unsupported> {
    let fits = |(variable, location): (u32, u32)| {
        let pointer = definition(module, definition(module, variable)?.result_type?)?;
        let (scalar, width) = match operand(module, pointer, 1)? {
            vector if vector.class.opcode == Op::TypeVector => {
                (operand(module, vector, 0)?, vector.operands[1].unwrap_literal_bit32() as usize)
            }
            scalar => (scalar, 1),
        };
        let has_room = match pointer.operands[0] {
            Operand::StorageClass(StorageClass::Input) => {
                width <= raster.interpolants.get(location as usize)?.components.len()
            }
            _ => location == 0 && width == 4,
        };
        Some(has_room && scalar.class.opcode == Op::TypeFloat)
    };
    for entry in decorated(module, Decoration::Location) {
        if !fits(entry).unwrap_or(false) {
            return Err(Unsupported::WrongSignature);
        }
    }
    Ok(())
}

/// Finds the inputs for `variable`, whose first resource is at the binding `first` of `set`.
fn binding(
    module: &Module,
    variable: u32,
    set: u32,
    first: u32,
    inputs: &Inputs,
) -> Result<Binding, Unsupported> {
    let ty = ResourceType::of(module, variable).ok_or(Unsupported::MissingResource)?;
    // An array without a constant length takes all the resources that follow in the inputs.
    let length = match ty.array {
        None => Some(1),
        Some(array) => match operand(module, array, 1).and_then(|length| length.operands.first()) {
            Some(&Operand::LiteralBit32(length)) => Some(length as usize),
            _ => None,
        },
    };
    let position_of = |number| {
        inputs
            .resources
            .iter()
            .position(|resource| resource.space == set && resource.register().binding() == number)
    };
    let resources: Vec<usize> =
        (first..u32::MAX).map_while(position_of).take(length.unwrap_or(usize::MAX)).collect();
    if resources.len() < length.unwrap_or(1) {
        return Err(Unsupported::MissingResource);
    }
    for &position in &resources {
        let resource = &inputs.resources[position];
        if !fits(module, &ty, &resource.content) {
            return Err(Unsupported::WrongKindOfResource(resource.name.clone()));
        }
    }
    Ok(Binding { resources, is_array: ty.array.is_some() })
}

/// Whether `content` can be bound to a variable of this type. wgpu has no arrays of constant buffers or of scenes.
fn fits(module: &Module, ty: &ResourceType<'_>, content: &Content) -> bool {
    let opcode = ty.element.class.opcode;
    match content {
        Content::Constants(_) => {
            opcode == Op::TypeStruct && ty.is_constant_buffer(module) && ty.array.is_none()
        }
        Content::Buffer(_) | Content::RwBuffer(_) => {
            opcode == Op::TypeStruct && !ty.is_constant_buffer(module)
        }
        Content::Sampler(_) => opcode == Op::TypeSampler,
        Content::Scene(_) => opcode == Op::TypeAccelerationStructureKHR && ty.array.is_none(),
        Content::Texture(texture) => {
            opcode == Op::TypeImage && fits_image(module, ty.element, texture, false)
        }
        Content::RwTexture(texture) => {
            opcode == Op::TypeImage && fits_image(module, ty.element, texture, true)
        }
    }
}

fn fits_image(module: &Module, image: &Instruction, texture: &Texture, is_writable: bool) -> bool {
    let Some(texel) = operand(module, image, 0) else { return false };
    let holds_floats = matches!(texture.format, TexelFormat::Float | TexelFormat::Depth);
    let dimension = match texture.shape {
        Shape::Cube => Dim::DimCube,
        Shape::Row => Dim::DimBuffer,
        Shape::Flat | Shape::Array => Dim::Dim2D,
        Shape::Line
        | Shape::LineArray
        | Shape::Volume
        | Shape::CubeArray
        | Shape::Multisampled
        | Shape::MultisampledArray => {
            return false;
        }
    };
    let arrayed = u32::from(texture.shape == Shape::Array);
    let multisampled = 0;
    let sampled_or_stored = if is_writable { 2 } else { 1 };
    let formats = [ImageFormat::Unknown, image_format(texture)].map(Operand::ImageFormat);
    texel.operands.first() == Some(&Operand::LiteralBit32(32))
        && (texel.class.opcode == Op::TypeFloat) == holds_floats
        && image.operands[1] == Operand::Dim(dimension)
        && image.operands[3..6] == [arrayed, multisampled, sampled_or_stored].map(Operand::LiteralBit32)
        && (!is_writable || formats.contains(&image.operands[6]))
}

fn image_format(texture: &Texture) -> ImageFormat {
    use ImageFormat::*;
    let formats = match texture.format {
        TexelFormat::Float | TexelFormat::Depth => [R32f, Rg32f, Rgba32f],
        TexelFormat::Int => [R32i, Rg32i, Rgba32i],
        TexelFormat::Uint => [R32ui, Rg32ui, Rgba32ui],
    };
    formats[(texture.channels as usize / 2).min(2)]
}

/// wgpu passes no values to a module that it does not read, so they become the defaults.
fn specialize(module: &mut Module, inputs: &Inputs) {
    let ids = decorated(module, Decoration::SpecId);
    for line in &mut module.types_global_values {
        let Some(&bits) = line.result_id.and_then(|id| inputs.specialization.get(ids.get(&id)?)) else {
            continue;
        };
        match line.operands.first_mut() {
            Some(Operand::LiteralBit32(default)) => *default = bits as u32,
            Some(Operand::LiteralBit64(default)) => *default = bits,
            _ => {
                let opcode = if bits == 0 { Op::SpecConstantFalse } else { Op::SpecConstantTrue };
                *line = Instruction::new(opcode, line.result_type, line.result_id, Vec::new());
            }
        }
    }
}

/// Turns push constants into a constant buffer.
fn bind_push_constants(module: &mut Module) {
    let pushed = Operand::StorageClass(StorageClass::PushConstant);
    for line in module.types_global_values.iter_mut().filter(|line| line.operands.first() == Some(&pushed)) {
        line.operands[0] = Operand::StorageClass(StorageClass::Uniform);
        let (Op::Variable, Some(variable)) = (line.class.opcode, line.result_id) else { continue };
        let register = Register::PUSH_CONSTANTS;
        for (which, value) in
            [(Decoration::DescriptorSet, register.space), (Decoration::Binding, register.binding())]
        {
            let operands =
                vec![Operand::IdRef(variable), Operand::Decoration(which), Operand::LiteralBit32(value)];
            module.annotations.push(Instruction::new(Op::Decorate, None, None, operands));
        }
    }
}

/// wgpu has no texel buffers. A one-dimensional image takes the same instructions.
fn typed_buffers_as_textures(module: &mut Module) -> Result<(), Unsupported> {
    let is_buffer = |line: &Instruction| line.operands.get(1) == Some(&Operand::Dim(Dim::DimBuffer));
    let is_read_only = |line: &&Instruction| is_buffer(line) && line.operands[5] == Operand::LiteralBit32(1);
    let read_only: Vec<_> =
        module.types_global_values.iter().filter(is_read_only).map(|line| line.result_id).collect();
    let images: Vec<_> = module
        .all_inst_iter()
        .filter(|line| read_only.contains(&line.result_type))
        .map(|line| line.result_id)
        .collect();
    if module.all_inst_iter().any(|line| {
        line.class.opcode == Op::ImageQuerySize && images.contains(&line.operands[0].id_ref_any())
    }) {
        return Err(Unsupported::SizeOfTypedBuffer);
    }
    for line in module.types_global_values.iter_mut().filter(|line| is_buffer(line)) {
        line.operands[1] = Operand::Dim(Dim::Dim1D);
    }
    for capability in module.capabilities.iter_mut().flat_map(|line| &mut line.operands) {
        *capability = Operand::Capability(match capability.unwrap_capability() {
            Capability::SampledBuffer => Capability::Sampled1D,
            Capability::ImageBuffer => Capability::Image1D,
            Capability::UniformTexelBufferArrayNonUniformIndexing => {
                Capability::SampledImageArrayNonUniformIndexing
            }
            Capability::StorageTexelBufferArrayNonUniformIndexing => {
                Capability::StorageImageArrayNonUniformIndexing
            }
            Capability::UniformTexelBufferArrayDynamicIndexing => {
                Capability::SampledImageArrayDynamicIndexing
            }
            Capability::StorageTexelBufferArrayDynamicIndexing => {
                Capability::StorageImageArrayDynamicIndexing
            }
            other => other,
        });
    }
    Ok(())
}
