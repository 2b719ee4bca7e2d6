//! Reads which register a compiler gave each resource of DXIL or DXBC.

use model::{Register, RegisterClass};

/// The name of each resource, with its register.
pub type ResourceTable = Vec<(String, Register)>;

/// Reads the table of resource bindings in DXC's disassembly.
pub fn of_dxil(disassembly: &str) -> ResourceTable {
    let table = disassembly.lines().skip_while(|line| !line.starts_with("; Resource Bindings:"));
    table.take_while(|line| line.starts_with(';')).filter_map(dxil_row).collect()
}

/// A row ends in an id, a register such as `cb0,space1`, and a count.
fn dxil_row(line: &str) -> Option<(String, Register)> {
    // This count is wider than its column, and touches the register.
    let line = line.strip_suffix("unbounded").map_or(line.into(), |rest| format!("{rest} unbounded"));
    let [";", name, .., bind, _] = line.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    let (slot, space) = bind.split_once(",space").unwrap_or((bind, "0"));
    let slot = slot.trim_start_matches('c');
    let class = RegisterClass::ALL.into_iter().find(|class| slot.starts_with(class.letter()))?;
    Some((name.into(), Register { class, index: slot[1..].parse().ok()?, space: space.parse().ok()? }))
}

/// Reads the container's `RDEF` chunk. The table is empty if there is none.
pub fn of_dxbc(container: &[u8]) -> ResourceTable {
    dxbc_table(container).unwrap_or_default()
}

fn word(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

fn definitions_chunk(container: &[u8]) -> Option<&[u8]> {
    for number in 0..word(container, 28)? as usize {
        let chunk = container.get(word(container, 32 + 4 * number)? as usize..)?;
        if chunk.starts_with(b"RDEF") {
            return chunk.get(8..);
        }
    }
    None
}

fn dxbc_table(container: &[u8]) -> Option<ResourceTable> {
    let chunk = definitions_chunk(container)?;
    // Shader model 5.1 added register spaces to each entry.
    let has_spaces = word(chunk, 16)? & 0xffff >= 0x0501;
    let entry_size = if has_spaces { 40 } else { 32 };
    let mut table = Vec::new();
    for number in 0..word(chunk, 8)? as usize {
        let entry = chunk.get(word(chunk, 12)? as usize + number * entry_size..)?;
        let name = std::ffi::CStr::from_bytes_until_nul(chunk.get(word(entry, 0)? as usize..)?).ok()?;
        // These are the values of `D3D_SHADER_INPUT_TYPE`.
        let class = match word(entry, 4)? {
            0 => RegisterClass::Constants,
            3 => RegisterClass::Sampler,
            1 | 2 | 5 | 7 => RegisterClass::ReadOnly,
            _ => RegisterClass::Writable,
        };
        let space = if has_spaces { word(entry, 32)? } else { 0 };
        table.push((name.to_string_lossy().into_owned(), Register { class, index: word(entry, 20)?, space }));
    }
    Some(table)
}
