//! Sorts the resources and the expected outputs of a case into the lists of an execution test's YAML.

use model::{
    Case, Content, FloatWidth, Inputs, Raster, Register, Resource, TexelFormat, Tolerance, Triangle,
};

use super::data::Format;
use super::draw;
use super::write_test::Dialect;
use super::yaml::{self, quoted};

/// Each field holds the items of one list, as YAML.
#[derive(Default)]
pub(super) struct Sections {
    pub buffers: String,
    pub samplers: String,
    pub geometries: String,
    pub scenes: String,
    pub results: String,
    pub push_constants: String,
    pub bindings: String,
}

impl Sections {
    pub fn of(case: &Case, inputs: &Inputs, dialect: &Dialect) -> Self {
        let mut sections = Self::default();
        for array in inputs.resources.chunk_by(continues_array) {
            sections.add_resource(array, case, dialect);
        }
        if let Some(raster) = &inputs.raster {
            sections.add_draw(raster, case);
        }
        sections
    }

    /// `array` has the elements of an array of resources, or a single resource.
    fn add_resource(&mut self, array: &[Resource], case: &Case, dialect: &Dialect) {
        let first = &array[0];
        let plain_name = if array.len() > 1 { array_name(&first.name) } else { &first.name };
        let name = quoted(plain_name);
        let tolerance = case.tolerances.get(&first.name);
        let format = number_format(&first.content, tolerance);
        let contents: Vec<&[u32]> = array.iter().filter_map(|element| element.content.words()).collect();
        let mut layout = String::new();
        match &first.content {
            Content::Constants(buffer) if first.register() == Register::PUSH_CONSTANTS => {
                let value = format!("{{ Format: UInt32, Offset: 0, Data: {:?} }}", buffer.words);
                self.push_constants = format!("  - Stage: Compute\n    Values: [{value}]\n");
                return;
            }
            Content::Constants(buffer) | Content::Buffer(buffer) | Content::RwBuffer(buffer) => {
                if let Some(stride) = buffer.stride {
                    layout = format!("    Stride: {stride}\n");
                }
                self.buffers += &yaml::buffer(&name, format, &layout, &contents);
            }
            Content::Texture(texture) | Content::RwTexture(texture) => {
                layout = yaml::texture_layout(texture);
                self.buffers += &yaml::buffer(&name, format, &layout, &contents);
            }
            Content::Sampler(sampler) => self.samplers += &yaml::sampler(&name, sampler),
            Content::Scene(triangles) => self.add_scene(plain_name, triangles),
        }
        let shift = dialect.shifts.get(&first.register().class).copied().unwrap_or(0);
        self.bindings += &yaml::binding(&name, first, first.index.saturating_add(shift));
        if let Some(expected) = expected_contents(array, case) {
            self.add_result(plain_name, format, &layout, &expected, tolerance);
        }
    }

    fn add_scene(&mut self, plain_name: &str, triangles: &[Triangle]) {
        let name = quoted(plain_name);
        let corners = quoted(&format!("{plain_name}.corners"));
        let words = triangles.as_flattened().as_flattened();
        let layout =
            format!("VertexFormat: RGB32Float, VertexStride: 12, VertexCount: {}", 3 * triangles.len());
        self.buffers += &yaml::buffer(&corners, Format::Float32, "", &[words]);
        self.geometries +=
            &format!("    - Name: {corners}\n      Triangles: [{{ VertexBuffer: {corners}, {layout} }}]\n");
        self.scenes += &format!("    - Name: {name}\n      Instances: [{{ BLAS: {corners} }}]\n");
    }

    fn add_draw(&mut self, raster: &Raster, case: &Case) {
        let vertices = raster.vertices();
        let stride = format!("    Stride: {}\n", 4 * vertices[0].len());
        self.buffers += &yaml::buffer(draw::VERTICES, Format::Float32, &stride, &[&vertices.concat()]);
        let layout = format!(
            "    Channels: 4\n    OutputProps: {{ Width: {}, Height: {}, Depth: 1 }}\n",
            Raster::WIDTH,
            Raster::HEIGHT
        );
        self.buffers += &yaml::buffer(Raster::TARGET, Format::Float32, &layout, &[&Raster::cleared_target()]);
        if let Some(expected) = &case.expected
            && let Some(words) = expected.get(Raster::TARGET)
        {
            let tolerance = case.tolerances.get(Raster::TARGET);
            self.add_result(Raster::TARGET, Format::Float32, &layout, &[words], tolerance);
        }
    }

    /// Adds a buffer with the expected `contents`, and the result that compares the buffer `plain_name` with it.
    fn add_result(
        &mut self,
        plain_name: &str,
        format: Format,
        layout: &str,
        contents: &[&[u32]],
        tolerance: Option<&Tolerance>,
    ) {
        let name = quoted(plain_name);
        let expected = quoted(&format!("{plain_name}.expected"));
        let rule = yaml::rule(tolerance);
        self.buffers += &yaml::buffer(&expected, format, layout, contents);
        self.results +=
            &format!("  - Result: {name}\n    Rule: {rule}\n    Actual: {name}\n    Expected: {expected}\n");
    }
}

/// Returns whether `next` is a later element of the array of `earlier`, as `name[1]` is after `name[0]`.
fn continues_array(earlier: &Resource, next: &Resource) -> bool {
    let array = array_name(&next.name);
    array != next.name && array_name(&earlier.name) == array && !next.name.ends_with("[0]")
}

/// Returns the name of the array that `name` is an element of, or else `name` itself.
fn array_name(name: &str) -> &str {
    if let Some(unclosed) = name.strip_suffix(']')
        && let Some((array, _)) = unclosed.rsplit_once('[')
    {
        return array;
    }
    name
}

/// A texture is written in the format of its texels. A buffer is written as floats only if it has a tolerance.
fn number_format(content: &Content, tolerance: Option<&Tolerance>) -> Format {
    if let Content::Texture(texture) | Content::RwTexture(texture) = content {
        return match texture.format {
            TexelFormat::Float => Format::Float32,
            TexelFormat::Depth => Format::Depth32,
            TexelFormat::Int => Format::Int32,
            TexelFormat::Uint => Format::UInt32,
        };
    }
    match tolerance.map(|tolerance| tolerance.width) {
        Some(FloatWidth::Half) => Format::Float16,
        Some(FloatWidth::Single) => Format::Float32,
        Some(FloatWidth::Double) => Format::Float64,
        None => Format::UInt32,
    }
}

/// Returns `None` unless the case expects something of each element.
fn expected_contents<'a>(array: &[Resource], case: &'a Case) -> Option<Vec<&'a [u32]>> {
    let expected = case.expected.as_ref()?;
    let mut contents = Vec::new();
    for element in array {
        contents.push(expected.get(&element.name)?.as_slice());
    }
    Some(contents)
}
