//! The inputs and the outputs of a graphics stage's entry point.

use model::ShaderStage;

use crate::Scalar;
use crate::ir::VariableId;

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
