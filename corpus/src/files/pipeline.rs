//! The YAML part of an execution test, as far as we read it.

use model::{Address, Comparison, Filter};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Pipeline {
    pub shaders: Vec<Shader>,
    pub buffers: Vec<Buffer>,
    #[serde(default)]
    pub samplers: Vec<Sampler>,
    #[serde(default)]
    pub results: Vec<Check>,
    pub descriptor_sets: Vec<DescriptorSet>,
    pub dispatch_parameters: Option<DispatchParameters>,
    #[serde(default)]
    pub acceleration_structures: AccelerationStructures,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) struct AccelerationStructures {
    pub blas: Vec<Geometry>,
    pub tlas: Vec<Scene>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub(super) struct Geometry {
    pub name: String,
    pub triangles: [Triangles; 1],
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub(super) struct Triangles {
    pub vertex_buffer: String,
    pub vertex_format: String,
    pub vertex_stride: u32,
    pub vertex_count: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub(super) struct Scene {
    pub name: String,
    pub instances: [Instance; 1],
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE", deny_unknown_fields)]
pub(super) struct Instance {
    pub blas: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub(super) struct Shader {
    pub stage: String,
    pub entry: String,
    pub dispatch_size: Option<[u32; 3]>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct DispatchParameters {
    pub dispatch_group_count: Option<[u32; 3]>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub(super) struct Buffer {
    pub name: String,
    pub format: Format,
    pub channels: Option<u32>,
    pub stride: Option<u32>,
    /// As text, since what a number means depends on the format.
    #[serde(default)]
    pub data: Vec<String>,
    pub fill_size: Option<u64>,
    pub fill_value: Option<String>,
    pub output_props: Option<Extent>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub(super) enum Format {
    Hex16,
    UInt16,
    Int16,
    /// Given as bit patterns.
    Float16,
    Hex32,
    UInt32,
    Int32,
    Float32,
    Depth32,
    Bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Extent {
    pub width: u32,
    pub height: u32,
    /// An array's or a cube's layers.
    pub depth: Option<u32>,
    pub mip_levels: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields)]
pub(super) struct Sampler {
    pub name: String,
    pub kind: Option<String>,
    pub min_filter: Option<Filter>,
    pub mag_filter: Option<Filter>,
    pub address: Option<Address>,
    pub comparison_op: Option<Comparison>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Check {
    pub rule: String,
    pub actual: String,
    pub expected: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct DescriptorSet {
    pub resources: Vec<Resource>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Resource {
    pub name: String,
    pub kind: String,
    #[serde(rename = "DirectXBinding")]
    pub binding: Binding,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Binding {
    pub register: u16,
    pub space: u32,
}
