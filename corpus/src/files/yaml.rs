//! Spells single items of an execution test's YAML.

use std::fmt::Write;

use model::{Buffer, Closeness, Content, Resource, Sampler, Shape, Texture, Tolerance};

use super::data::Format;

const NUMBERS_PER_LINE: usize = 16;

pub(super) fn section(name: &str, items: &str) -> String {
    if items.is_empty() { format!("{name}: []\n") } else { format!("{name}:\n{items}") }
}

/// A section without items is left out.
pub(super) fn optional_section(name: &str, items: &str) -> String {
    if items.is_empty() { String::new() } else { section(name, items) }
}

/// Quotes a name so that it stays text whatever it holds, for YAML and for lit, which finds `RUN:` even in a string.
pub(super) fn quoted(name: &str) -> String {
    let is_plain = name.starts_with(char::is_alphabetic)
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
    if is_plain {
        return name.into();
    }
    let mut escaped = String::new();
    for c in name.chars() {
        if c.is_alphanumeric() || " _.-$[]".contains(c) {
            escaped.push(c);
        } else {
            escaped += &format!("\\U{:08x}", u32::from(c));
        }
    }
    format!("\"{escaped}\"")
}

/// Returns the value of a result's `Rule`, with the keys that the rule needs.
pub(super) fn rule(tolerance: Option<&Tolerance>) -> String {
    let Some(tolerance) = tolerance else { return "BufferExact".into() };
    let mut rule = match tolerance.closeness {
        Closeness::Epsilon(bits) => format!("BufferFloatEpsilon\n    Epsilon: {:?}", f64::from_bits(bits)),
        Closeness::Ulps { most, near_zero: 0 } => format!("BufferFloatULP\n    ULPT: {most}"),
        Closeness::Ulps { most, near_zero } => {
            format!("BufferFloatULP\n    ULPT: {most}\n    ZeroTolerance: {:?}", f64::from_bits(near_zero))
        }
    };
    if !tolerance.may_flush {
        rule += "\n    DenormMode: Preserve";
    }
    rule
}

fn list(words: &[u32], format: Format) -> String {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let mut list = String::from("[");
    for (index, number) in bytes.chunks(format.size()).enumerate() {
        if index > 0 {
            list += if index % NUMBERS_PER_LINE == 0 { ",\n           " } else { ", " };
        }
        let mut padded = [0; 8];
        padded[..number.len()].copy_from_slice(number);
        // Writing to a string cannot fail.
        let _ = write_number(&mut list, u64::from_le_bytes(padded), format);
    }
    list + "]"
}

fn write_number(text: &mut String, bits: u64, format: Format) -> std::fmt::Result {
    if format == Format::Float16 {
        return write!(text, "{bits:#06x}");
    }
    if format == Format::Int32 {
        return write!(text, "{}", bits as i32);
    }
    let Some(width) = format.float_width() else { return write!(text, "{bits}") };
    let value = width.value(bits);
    if value.is_nan() {
        return text.write_str(if value.is_sign_negative() { "-nan" } else { "nan" });
    }
    write!(text, "{value:?}")
}

/// Returns an item of `Buffers`. `layout` has the lines for its stride or its sizes, and `contents` has each element's words.
pub(super) fn buffer(name: &str, format: Format, layout: &str, contents: &[&[u32]]) -> String {
    let mut item = format!("  - Name: {name}\n    Format: {format:?}\n{layout}");
    if contents.len() > 1 {
        item += &format!("    ArraySize: {}\n", contents.len());
    }
    let is_all_zero = contents.iter().all(|words| words.iter().all(|&word| word == 0));
    match contents {
        [first, ..] if is_all_zero => item += &format!("    FillSize: {}\n", 4 * first.len()),
        [only] => item += &format!("    Data: {}\n", list(only, format)),
        _ => {
            item += "    Data:\n";
            for words in contents {
                item += &format!("      - {}\n", list(words, format));
            }
        }
    }
    item
}

pub(super) fn texture_layout(texture: &Texture) -> String {
    let Texture { channels, width, height, levels, .. } = texture;
    let mut layout = format!("    Channels: {channels}\n");
    if texture.shape != Shape::Row {
        let layers = texture.layers();
        layout += &format!(
            "    OutputProps: {{ Width: {width}, Height: {height}, Depth: {layers}, MipLevels: {levels} }}\n"
        );
    }
    layout
}

/// Returns an item of `Samplers`.
pub(super) fn sampler(name: &str, sampler: &Sampler) -> String {
    let Sampler { filter, address, comparison } = sampler;
    let mut item = format!("  - Name: {name}\n");
    if let Some(comparison) = comparison {
        item += &format!("    Kind: SamplerComparison\n    ComparisonOp: {comparison:?}\n");
    }
    item + &format!("    MinFilter: {filter:?}\n    MagFilter: {filter:?}\n    Address: {address:?}\n")
}

/// Returns an item of a descriptor set's `Resources`.
pub(super) fn binding(name: &str, resource: &Resource, vulkan_binding: u32) -> String {
    let Resource { index, space, content, .. } = resource;
    let writable = if matches!(content, Content::RwBuffer(_) | Content::RwTexture(_)) { "RW" } else { "" };
    let kind = match content {
        Content::Constants(_) => "ConstantBuffer",
        Content::Buffer(Buffer { stride: None, .. }) | Content::RwBuffer(Buffer { stride: None, .. }) => {
            "ByteAddressBuffer"
        }
        Content::Buffer(_) | Content::RwBuffer(_) => "StructuredBuffer",
        Content::Texture(texture) | Content::RwTexture(texture) => texture.shape.type_name(),
        Content::Scene(_) => "AccelerationStructure",
        Content::Sampler(_) => "Sampler",
    };
    format!(
        "    - Name: {name}\n      Kind: {writable}{kind}\n      DirectXBinding: {{ Register: {index}, Space: {space} }}\n      VulkanBinding: {{ Binding: {vulkan_binding} }}\n"
    )
}
