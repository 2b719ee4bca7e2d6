//! What an engine relies on in compiled code without executing it: where each resource is bound, and where each member of a
//! buffer lies. Two builds of a compiler are compared by these, and by their code without its stamps.

use std::collections::{BTreeMap, HashMap};

use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, Op};

use crate::reflection::ResourceTable;
use crate::spirv_module;

/// For each thing, such as "the register of `albedo`", its place.
pub type Interface = BTreeMap<String, String>;

/// Of DXIL or DXBC. Both compilers list each member of a buffer in a comment, with its offset.
pub fn of_listing(listing: &str, table: &ResourceTable) -> Interface {
    let mut interface: Interface = table
        .iter()
        .map(|(name, register)| (format!("the register of `{name}`"), register.to_string()))
        .collect();
    let (mut buffer, mut seen) = ("", HashMap::<String, usize>::new());
    for line in listing.lines().map(|line| line.trim_start_matches([';', '/', ' '])) {
        if let Some(name) = line.strip_prefix("cbuffer ").or(line.strip_prefix("Resource bind info for ")) {
            buffer = name.trim();
        } else if let Some((declaration, place)) = line.split_once("Offset:")
            && let Some(member) =
                declaration.split(';').next().and_then(|declared| declared.split_whitespace().next_back())
            && let Some(offset) = place.split_whitespace().next()
        {
            // Nested structs may have members of one name.
            let key = format!("the offset of `{member}` in `{buffer}`");
            let earlier = seen.entry(key.clone()).or_default();
            *earlier += 1;
            interface
                .insert(if *earlier == 1 { key } else { format!("{key}, number {earlier}") }, offset.into());
        }
    }
    interface
}

/// Only what has a name can be followed from one build to the next.
pub fn of_spirv(words: &[u32]) -> Interface {
    let Ok(module) = spirv_module::parse(words) else { return Interface::new() };
    let mut names = HashMap::new();
    for line in &module.debug_names {
        match &line.operands[..] {
            [Operand::IdRef(id), Operand::LiteralString(name)] => names.insert((*id, None), name),
            [Operand::IdRef(id), Operand::LiteralBit32(member), Operand::LiteralString(name)] => {
                names.insert((*id, Some(*member)), name)
            }
            _ => None,
        };
    }
    let mut places: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for line in &module.annotations {
        let (id, member, rest) = match (line.class.opcode, &line.operands[..]) {
            (Op::Decorate, [Operand::IdRef(id), rest @ ..]) => (*id, None, rest),
            (Op::MemberDecorate, [Operand::IdRef(id), Operand::LiteralBit32(member), rest @ ..]) => {
                (*id, Some(*member), rest)
            }
            _ => continue,
        };
        let (what, value) = match rest {
            [Operand::Decoration(order @ (Decoration::RowMajor | Decoration::ColMajor))] => {
                ("order", format!("{order:?}"))
            }
            [Operand::Decoration(decoration), Operand::LiteralBit32(number)] => match decoration {
                Decoration::Binding => ("binding", number.to_string()),
                Decoration::DescriptorSet => ("descriptor set", number.to_string()),
                Decoration::Location => ("location", number.to_string()),
                Decoration::Offset => ("offset", number.to_string()),
                Decoration::MatrixStride => ("matrix stride", number.to_string()),
                _ => continue,
            },
            _ => continue,
        };
        let key = match (names.get(&(id, None)), member.map(|_| names.get(&(id, member)))) {
            (Some(whole), None) => format!("the {what} of `{whole}`"),
            (Some(whole), Some(Some(member))) => format!("the {what} of `{member}` in `{whole}`"),
            _ => continue,
        };
        places.entry(key).or_default().push(value);
    }
    // A struct that several kinds of buffer hold has a layout for each, and nothing tells those apart.
    places.retain(|_, values| values.iter().all(|value| *value == values[0]));
    places.into_iter().map(|(key, mut values)| (key, values.swap_remove(0))).collect()
}

/// The lines of a listing that say what the code does. The comments have its hash, one node names the compiler, and
/// another has the validator's version.
pub fn code_lines(listing: &str) -> impl Iterator<Item = &str> {
    let stamps = ["!llvm.ident = !{", "!dx.valver = !{"]
        .map(|start| listing.lines().find_map(|line| line.strip_prefix(start)?.strip_suffix('}')));
    let is_stamp = move |line: &str| {
        stamps.iter().flatten().any(|node| line.strip_prefix(node).is_some_and(|rest| rest.starts_with(' ')))
    };
    // In DXBC's listing the signatures are comments too, so only its first comment is left out.
    listing
        .lines()
        .filter(move |line| !line.starts_with(';') && !line.starts_with("// Generated by") && !is_stamp(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_compilers_listings_give_each_members_offset() {
        let dxil = "; cbuffer View\n; {\n;   struct View\n;   {\n;       float3 eye;      ; Offset:   16\n;   } View;  ; Offset:    0 Size:    28\n";
        let dxbc = "// cbuffer View\n// {\n//   float3 eye;      // Offset:   16 Size:    12\n";
        for listing in [dxil, dxbc] {
            assert_eq!(of_listing(listing, &Vec::new())["the offset of `eye` in `View`"], "16", "{listing}");
        }
    }

    #[test]
    fn the_hash_and_the_compilers_name_are_no_part_of_the_code() {
        let listing = |build: &str, value: u32| {
            format!(
                "; shader hash: {build}\n  ret i32 {value}\n!llvm.ident = !{{!1}}\n!1 = !{{!\"dxc {build}\"}}\n!10 = !{{i32 1}}\n"
            )
        };
        assert!(code_lines(&listing("old", 1)).eq(code_lines(&listing("new", 1))));
        let validated_by = |minor: u32| format!("!dx.valver = !{{!2}}\n!2 = !{{i32 1, i32 {minor}}}\n");
        assert!(code_lines(&validated_by(9)).eq(code_lines(&validated_by(10))));
        assert!(!code_lines(&listing("old", 1)).eq(code_lines(&listing("old", 2))));
        assert_eq!(code_lines(&listing("old", 1)).last(), Some("!10 = !{i32 1}"));
    }
}
