use model::{Buffer, Case, Content, Resource, Sampler, TexelFormat, Texture};

use super::WAVE_SIZE_MARK;

/// An execution test for `case`, if it has inputs. Laid out by hand, as upstream's tests are.
pub fn to_test(case: &Case) -> Option<String> {
    let inputs = case.inputs.as_ref()?;
    let (mut buffers, mut samplers, mut results, mut bindings) =
        (String::new(), String::new(), String::new(), String::new());
    let (mut geometries, mut scenes) = (String::new(), String::new());
    for resource in &inputs.resources {
        let entry = format!("  - Name: {}\n", quoted(&resource.name));
        match &resource.content {
            Content::Constants(data) | Content::Buffer(data) | Content::RwBuffer(data) => {
                buffers += &(entry + &buffer(data))
            }
            Content::Texture(data) => buffers += &(entry + &texture(data)),
            Content::Sampler(data) => samplers += &(entry + &sampler(data)),
            Content::Scene(triangles) => {
                let (name, corners) = (quoted(&resource.name), quoted(&format!("{}.corners", resource.name)));
                buffers += &format!(
                    "  - Name: {corners}\n    Format: Float32\n{}",
                    data(triangles.as_flattened().as_flattened(), float)
                );
                let layout = format!(
                    "VertexFormat: RGB32Float, VertexStride: 12, VertexCount: {}",
                    3 * triangles.len()
                );
                geometries += &format!(
                    "    - Name: {corners}\n      Triangles: [{{ VertexBuffer: {corners}, {layout} }}]\n"
                );
                scenes += &format!("    - Name: {name}\n      Instances: [{{ BLAS: {corners} }}]\n");
            }
        }
        bindings += &binding(resource);
    }
    for (name, words) in case.expected.iter().flatten() {
        let (actual, expected) = (quoted(name), quoted(&format!("{name}.expected")));
        buffers += &format!("  - Name: {expected}\n{}", buffer(&Buffer::raw(words.clone())));
        results += &format!(
            "  - Result: {actual}\n    Rule: BufferExact\n    Actual: {actual}\n    Expected: {expected}\n"
        );
    }
    let section = |name: &str, body: &str| {
        if body.is_empty() { format!("{name}: []\n") } else { format!("{name}:\n{body}") }
    };
    let optional = |name: &str, body: &str| if body.is_empty() { String::new() } else { section(name, body) };
    let parts = [
        format!("#--- source.hlsl\n{}", case.source),
        format!(
            "//--- pipeline.yaml\n---\nShaders:\n  - Stage: Compute\n    Entry: {}\n",
            quoted(&case.flags.entry)
        ),
        format!("DispatchParameters:\n  DispatchGroupCount: {:?}\n", inputs.groups),
        section("Buffers", &buffers),
        optional("Samplers", &samplers),
        optional("AccelerationStructures", &(optional("  BLAS", &geometries) + &optional("  TLAS", &scenes))),
        optional("Results", &results),
        format!("DescriptorSets:\n{}...\n#--- end\n\n", section("  - Resources", &bindings)),
        inputs.wave_size.map(|size| format!("{WAVE_SIZE_MARK} {size}\n")).unwrap_or_default(),
        format!("# RUN: split-file %s %t\n# RUN: %dxc_target {} -Fo %t.o %t/source.hlsl\n", case.flags),
        "# RUN: %offloader %t/pipeline.yaml %t.o\n".into(),
    ];
    Some(parts.concat())
}

/// A name stays text whatever it holds: a JSON string is also a YAML one.
fn quoted(name: &str) -> String {
    let plain = name.starts_with(char::is_alphabetic)
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
    if plain { name.into() } else { serde_json::Value::from(name).to_string() }
}

fn data(words: &[u32], show: impl Fn(u32) -> String) -> String {
    let rows: Vec<String> = words
        .chunks(16)
        .map(|row| row.iter().map(|&word| show(word)).collect::<Vec<_>>().join(", "))
        .collect();
    format!("    Data: [{}]\n", rows.join(",\n           "))
}

fn buffer(buffer: &Buffer) -> String {
    let stride = buffer.stride.map(|stride| format!("    Stride: {stride}\n")).unwrap_or_default();
    let content = match buffer.words.iter().all(|&word| word == 0) {
        true => format!("    FillSize: {}\n", 4 * buffer.words.len()),
        false => data(&buffer.words, |word| word.to_string()),
    };
    format!("    Format: UInt32\n{stride}{content}")
}

fn float(word: u32) -> String {
    format!("{:?}", f64::from(f32::from_bits(word)))
}

fn texture(texture: &Texture) -> String {
    let Texture { channels, width, height, levels, .. } = texture;
    let layers = texture.layers();
    let (format, content) = match texture.format {
        TexelFormat::Float => ("Float32", data(&texture.words, float)),
        TexelFormat::Depth => ("Depth32", data(&texture.words, float)),
        TexelFormat::Int => ("Int32", data(&texture.words, |word| word.cast_signed().to_string())),
        TexelFormat::Uint => ("UInt32", data(&texture.words, |word| word.to_string())),
    };
    let extent = format!("{{ Width: {width}, Height: {height}, Depth: {layers}, MipLevels: {levels} }}");
    format!("    Format: {format}\n    Channels: {channels}\n    OutputProps: {extent}\n{content}")
}

fn sampler(Sampler { filter, address, comparison }: &Sampler) -> String {
    let comparison = comparison
        .map(|op| format!("    Kind: SamplerComparison\n    ComparisonOp: {op:?}\n"))
        .unwrap_or_default();
    format!("{comparison}    MinFilter: {filter:?}\n    MagFilter: {filter:?}\n    Address: {address:?}\n")
}

fn binding(resource: &Resource) -> String {
    let kind = match &resource.content {
        Content::Constants(_) => "ConstantBuffer",
        Content::Buffer(Buffer { stride: None, .. }) => "ByteAddressBuffer",
        Content::Buffer(_) => "StructuredBuffer",
        Content::RwBuffer(Buffer { stride: None, .. }) => "RWByteAddressBuffer",
        Content::RwBuffer(_) => "RWStructuredBuffer",
        Content::Texture(texture) => texture.shape.type_name(),
        Content::Scene(_) => "AccelerationStructure",
        Content::Sampler(_) => "Sampler",
    };
    let (name, index, space) = (quoted(&resource.name), resource.index, resource.space);
    format!(
        "    - Name: {name}\n      Kind: {kind}\n      DirectXBinding: {{ Register: {index}, Space: {space} }}\n      VulkanBinding: {{ Binding: {index} }}\n"
    )
}
