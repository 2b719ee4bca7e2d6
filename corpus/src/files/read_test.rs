use std::collections::HashSet;

use model::{
    Address, Buffer, Case, Comparison, Content, Filter, Inputs, Outputs, Resource, Sampler, Shape,
    TexelFormat, Texture, Triangle,
};

use super::pipeline::{self, Format, Pipeline};
use super::{Problem, WAVE_SIZE_MARK, command_line};

const MAX_BUFFER_BYTES: u64 = 16 << 20;
const MAX_RESOURCES: usize = 64;
const MAX_GROUPS: u64 = 65535;
const MAX_TEXTURE_SIDE: u32 = 8192;
const MAX_LAYERS: u32 = 256;

fn problem<T>(message: String) -> Result<T, Problem> {
    Err(Problem::Test(message))
}

/// The name of the part that `line` starts.
fn part_name(line: &str) -> Option<&str> {
    line.strip_prefix("#--- ").or_else(|| line.strip_prefix("//--- ")).map(str::trim)
}

pub(super) fn is_execution_test(text: &str) -> bool {
    text.lines()
        .any(|line| part_name(line).is_some_and(|name| name.ends_with(".yaml") || name.ends_with(".hlsl")))
}

/// The one part whose name has this ending, and how many lines come before it.
fn part(text: &str, ending: &str) -> Result<(usize, String), Problem> {
    let starts: Vec<usize> = text
        .lines()
        .enumerate()
        .filter(|(_, line)| part_name(line).is_some_and(|name| name.ends_with(ending)))
        .map(|(at, _)| at + 1)
        .collect();
    let [start] = starts[..] else {
        return problem(format!("the test needs one `#--- NAME{ending}` part, and has {}", starts.len()));
    };
    Ok((
        start,
        text.lines()
            .skip(start)
            .take_while(|line| part_name(line).is_none())
            .flat_map(|line| [line, "\n"])
            .collect(),
    ))
}

pub(super) fn parse(text: &str, extra_flags: &[String]) -> Result<Case, Problem> {
    let ((_, source), (lines_before, yaml)) = (part(text, ".hlsl")?, part(text, ".yaml")?);
    // Padded, so that an error gives the line in the file.
    let pipeline: Pipeline = serde_yaml_ng::from_str(&("\n".repeat(lines_before) + &yaml))?;
    let shader = match pipeline.shaders.as_slice() {
        [only] if only.stage == "Compute" => only,
        _ => return problem("only a test with one compute shader can run".into()),
    };
    let run_lines: String =
        text.lines().filter(|line| line.contains("RUN:")).flat_map(|line| [line, "\n"]).collect();
    let flags =
        command_line::flags(&run_lines, &[&["-E".into(), shader.entry.clone()], extra_flags].concat())?;
    let stated_groups =
        pipeline.dispatch_parameters.as_ref().and_then(|parameters| parameters.dispatch_group_count);
    let groups = stated_groups.or(shader.dispatch_size).unwrap_or([1; 3]);
    if !(1..=MAX_GROUPS)
        .contains(&groups.iter().fold(1, |total: u64, &count| total.saturating_mul(count.into())))
    {
        return problem(format!("a dispatch has 1 to {MAX_GROUPS} groups, not {groups:?}"));
    }
    let bound: Vec<_> = pipeline.descriptor_sets.iter().flat_map(|set| &set.resources).collect();
    if bound.len() > MAX_RESOURCES {
        return problem(format!("the test binds more than {MAX_RESOURCES} resources"));
    }
    let resources =
        bound.into_iter().map(|bound| resource(&pipeline, bound)).collect::<Result<Vec<_>, _>>()?;
    let (mut names, mut registers) = (HashSet::new(), HashSet::new());
    if let Some(twice) = resources
        .iter()
        .find(|resource| !names.insert(&resource.name) || !registers.insert(resource.register()))
    {
        return problem(format!("`{}` or its register `{}` is bound twice", twice.name, twice.register()));
    }
    let wave_size =
        match text.lines().find_map(|line| line.strip_prefix(WAVE_SIZE_MARK)).map(|size| size.trim().parse())
        {
            None => None,
            Some(Ok(size @ (4 | 8 | 16 | 32 | 64 | 128))) => Some(size),
            Some(_) => return problem("a wave size is a power of two from 4 to 128".into()),
        };
    let inputs = Inputs { resources, groups, wave_size };
    let expected = Some(expected_outputs(&pipeline, &inputs)?).filter(|outputs| !outputs.is_empty());
    Ok(Case { source, flags, inputs: Some(inputs), expected })
}

fn expected_outputs(pipeline: &Pipeline, inputs: &Inputs) -> Result<Outputs, Problem> {
    let writable = inputs.untouched_outputs();
    let check = |check: &pipeline::Check| {
        let words = words(buffer(pipeline, &check.expected)?)?;
        match writable.get(&check.actual) {
            _ if check.rule != "BufferExact" => {
                problem(format!("the rule `{}` is not supported", check.rule))
            }
            Some(actual) if actual.len() == words.len() => Ok((check.actual.clone(), words)),
            Some(_) => problem(format!("`{}` and `{}` differ in size", check.actual, check.expected)),
            None => problem(format!("the result `{}` is not a writable buffer", check.actual)),
        }
    };
    pipeline.results.iter().map(check).collect()
}

fn buffer<'a>(pipeline: &'a Pipeline, name: &str) -> Result<&'a pipeline::Buffer, Problem> {
    pipeline
        .buffers
        .iter()
        .find(|buffer| buffer.name == name)
        .map_or_else(|| problem(format!("no buffer is named `{name}`")), Ok)
}

fn resource(pipeline: &Pipeline, bound: &pipeline::Resource) -> Result<Resource, Problem> {
    let name = &bound.name;
    let data = || {
        let buffer = buffer(pipeline, name)?;
        let stride = bound
            .kind
            .ends_with("StructuredBuffer")
            .then(|| buffer.stride.unwrap_or(4 * buffer.channels.unwrap_or(1).min(4)));
        Ok::<_, Problem>(Buffer { words: words(buffer)?, stride })
    };
    let content = match bound.kind.as_str() {
        "ByteAddressBuffer" | "StructuredBuffer" => Content::Buffer(data()?),
        "RWByteAddressBuffer" | "RWStructuredBuffer" => Content::RwBuffer(data()?),
        "ConstantBuffer" => Content::Constants(data()?),
        kind if let Some(shape) = Shape::ALL.into_iter().find(|shape| shape.type_name() == kind) => {
            Content::Texture(texture(buffer(pipeline, name)?, shape)?)
        }
        "AccelerationStructure" => Content::Scene(scene(pipeline, name)?),
        "Sampler" => Content::Sampler(sampler(pipeline, name)?),
        other => return problem(format!("the resource kind `{other}` of `{name}` is not supported")),
    };
    Ok(Resource {
        name: name.clone(),
        index: bound.binding.register.into(),
        space: bound.binding.space,
        content,
    })
}

fn sampler(pipeline: &Pipeline, name: &str) -> Result<Sampler, Problem> {
    let Some(given) = pipeline.samplers.iter().find(|sampler| sampler.name == name) else {
        return problem(format!("no sampler is named `{name}`"));
    };
    let [filter, other] = [given.min_filter, given.mag_filter].map(|filter| filter.unwrap_or(Filter::Linear));
    if filter != other {
        return problem(format!("the sampler `{name}` has two different filters, which is not supported"));
    }
    let comparison = (given.kind.as_deref() == Some("SamplerComparison"))
        .then(|| given.comparison_op.unwrap_or(Comparison::Never));
    Ok(Sampler { filter, address: given.address.unwrap_or(Address::Clamp), comparison })
}

fn scene(pipeline: &Pipeline, name: &str) -> Result<Vec<Triangle>, Problem> {
    let pipeline::AccelerationStructures { blas, tlas } = &pipeline.acceleration_structures;
    let instance = tlas.iter().find(|scene| scene.name == name).map(|scene| &scene.instances[0]);
    let Some([given]) = instance
        .and_then(|instance| blas.iter().find(|geometry| geometry.name == instance.blas))
        .map(|geometry| &geometry.triangles)
    else {
        return problem(format!("no TLAS is named `{name}`, or its BLAS is missing"));
    };
    let words = words(buffer(pipeline, &given.vertex_buffer)?)?;
    match words.as_chunks().0.get(..given.vertex_count).map(<[[u32; 3]]>::as_chunks) {
        Some((triangles @ [_, ..], []))
            if given.vertex_format == "RGB32Float" && given.vertex_stride == 12 =>
        {
            Ok(triangles.into())
        }
        _ => problem(format!("`{name}` needs whole triangles of packed `RGB32Float` vertices")),
    }
}

fn texture(buffer: &pipeline::Buffer, shape: Shape) -> Result<Texture, Problem> {
    let name = &buffer.name;
    let (format, channels) = match (buffer.format, buffer.channels.unwrap_or(1)) {
        (Format::Float32, channels @ (1 | 2 | 4)) => (TexelFormat::Float, channels),
        (Format::Int32, channels @ (1 | 2 | 4)) => (TexelFormat::Int, channels),
        (Format::UInt32, channels @ (1 | 2 | 4)) => (TexelFormat::Uint, channels),
        (Format::Depth32, 1) => (TexelFormat::Depth, 1),
        (format, channels) => {
            return problem(format!(
                "the texture `{name}` has {channels} channels of {format:?}, which is not supported"
            ));
        }
    };
    let Some(pipeline::Extent { width, height, depth, mip_levels }) = buffer.output_props else {
        return problem(format!("the texture `{name}` lacks `OutputProps`"));
    };
    let levels = mip_levels.unwrap_or(1);
    if [width, height].iter().any(|side| !(1..=MAX_TEXTURE_SIDE).contains(side))
        || !(1..=width.max(height).ilog2() + 1).contains(&levels)
    {
        return problem(format!(
            "the texture `{name}` needs sides of 1 to {MAX_TEXTURE_SIDE}, and no more levels than they allow"
        ));
    }
    let layers = match (shape, depth.unwrap_or(1)) {
        (Shape::Flat, _) => 1,
        (Shape::Cube, 6) if width == height => 6,
        (Shape::Array, layers @ 1..=MAX_LAYERS) => layers,
        _ => {
            return problem(format!(
                "the texture `{name}` needs a `Depth` of 1 to {MAX_LAYERS} layers, or as a cube six square ones"
            ));
        }
    };
    let texture = Texture { format, channels, width, height, levels, words: words(buffer)?, shape };
    match texture.level_start(levels) * layers as usize {
        needed if needed == texture.words.len() => Ok(texture),
        needed => {
            problem(format!("the texture `{name}` needs {needed} values, and has {}", texture.words.len()))
        }
    }
}

fn words(buffer: &pipeline::Buffer) -> Result<Vec<u32>, Problem> {
    let name = &buffer.name;
    let size = if matches!(buffer.format, Format::Hex16 | Format::UInt16 | Format::Int16 | Format::Float16) {
        2
    } else {
        4
    };
    let element = |text: &str| match bits(text, buffer.format, size) {
        Some(bits) => Ok(bits.to_le_bytes()[..size].to_vec()),
        None => problem(format!("`{text}` in `{name}` is not a {:?}", buffer.format)),
    };
    let bytes = match buffer.fill_size {
        Some(bytes) if bytes > MAX_BUFFER_BYTES => {
            return problem(format!("`{name}` is larger than {} MiB", MAX_BUFFER_BYTES >> 20));
        }
        Some(bytes) => element(buffer.fill_value.as_deref().unwrap_or("0"))?
            .into_iter()
            .cycle()
            .take(bytes as usize)
            .collect(),
        None => buffer.data.iter().map(|text| element(text)).collect::<Result<Vec<_>, _>>()?.concat(),
    };
    if bytes.is_empty() {
        return problem(format!("`{name}` has neither `Data` nor a `FillSize`"));
    }
    Ok(bytes
        .chunks(4)
        .map(|word| word.iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte)))
        .collect())
}

fn bits(text: &str, format: Format, size: usize) -> Option<u32> {
    if matches!(format, Format::Float32 | Format::Depth32) {
        return text.parse::<f32>().ok().map(f32::to_bits);
    }
    let value = text
        .strip_prefix("0x")
        .map_or_else(|| text.parse::<i64>(), |hex| i64::from_str_radix(hex, 16))
        .ok()?;
    let half = 1 << (8 * size - 1);
    let range = if matches!(format, Format::Int16 | Format::Int32) { -half..half } else { 0..2 * half };
    range.contains(&value).then_some(value as u32)
}
