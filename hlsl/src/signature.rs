//! The inputs and the outputs of any entry point but a compute shader's.

use model::ShaderStage;

use crate::ir::{ResourceId, VariableId};
use crate::{Cell, Scalar, Type};

#[derive(Debug)]
pub struct Signature {
    pub stage: ShaderStage,
    pub inputs: Vec<Leaf>,
    pub outputs: Vec<Leaf>,
    /// Of a hull shader.
    pub patch: Option<PatchFunction>,
    /// How many vertices each instance of a geometry shader may emit.
    pub most_vertices: u32,
}

/// The function that a hull shader runs once for each patch.
#[derive(Debug)]
pub struct PatchFunction {
    pub function: usize,
    pub inputs: Vec<Leaf>,
    pub outputs: Vec<Leaf>,
    /// The parameter that gets what the entry point returned.
    pub control_points: Option<VariableId>,
    /// Whether the shader has `[maxtessfactor]`, which is at least 1.
    pub limits_factors: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    Parameter(VariableId),
    /// Of a geometry shader, each vertex that it emits.
    Result,
}

/// One scalar or vector of a signature.
#[derive(Clone, Debug)]
pub struct Leaf {
    pub holder: Holder,
    /// Its first scalar, among those of its holder.
    pub first: usize,
    pub kind: Scalar,
    pub width: u8,
    /// As [`model::semantic`] spells it. `None` where we do not know what the compiled code makes of it.
    pub semantic: Option<String>,
    /// Whether a pixel shader gets it without interpolation.
    pub flat: bool,
    /// The vertex of a primitive, or the control point of a patch, that it belongs to.
    pub vertex: Option<u32>,
}

/// What a mesh or amplification shader, a ray-tracing shader or an exported function gets and gives, beside its calls into
/// the pipeline. It runs as a compute shader does.
#[derive(Debug, Default)]
pub struct Launch {
    pub parameters: Vec<Passed>,
    pub mesh_outputs: Vec<MeshOutput>,
}

/// A parameter without semantics, such as a payload.
#[derive(Debug)]
pub struct Passed {
    pub variable: VariableId,
    /// As [`model::signature::parameter_semantic`] counts it.
    pub position: usize,
    /// For each scalar, whether it gets a made-up value. It is `None` for an `out` parameter.
    pub given: Option<Vec<bool>>,
    /// For each scalar, whether it is an output. It is `None` for an `in` parameter.
    pub taken: Option<Vec<bool>>,
}

/// A mesh shader's vertices, indices or primitives. The group shares them, as it does a `groupshared` array.
#[derive(Debug)]
pub struct MeshOutput {
    pub resource: ResourceId,
    pub is_for_vertices: bool,
    /// For each element, the cells of its scalars.
    pub rows: Vec<Vec<Cell>>,
    /// Of one element.
    pub leaves: Vec<Leaf>,
}

/// For each scalar of `ty`, whether all compiled code has it in the same place among the others, and in the same form.
/// Back ends differ in the order of a matrix, in how they hold a `bool`, and in how many words bit fields take.
pub fn portable_scalars(ty: &Type) -> Vec<bool> {
    match ty {
        _ if ty.has_bit_fields() => vec![false; ty.size()],
        Type::Array(element, length) => portable_scalars(element).repeat(*length as usize),
        Type::Struct(_) => ty.parts().iter().flat_map(portable_scalars).collect(),
        Type::Numeric(..) | Type::Enum(_) => {
            let is_portable = |kind: Scalar| {
                matches!(kind, Scalar::Int | Scalar::Uint | Scalar::Float | Scalar::Half | Scalar::Min16Float)
            };
            ty.scalars().into_iter().map(is_portable).collect()
        }
        Type::Void | Type::Matrix(_) | Type::Resource(_) => vec![false; ty.size()],
    }
}
