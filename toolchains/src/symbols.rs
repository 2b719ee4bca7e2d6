//! Gives names to the places in a compiler's library at which it crashed.

use addr2line::Loader;
use cpp_demangle::{DemangleOptions, Symbol};
use model::Frame;

use crate::toolchain::Toolchain;

/// `offsets` are into the library of `compiler`. A Windows library keeps its symbols in a PDB, which is not read.
pub fn name_frames(compiler: &Toolchain, offsets: &[u64]) -> Vec<Frame> {
    let file = compiler.path.file_name().unwrap_or_default().to_string_lossy();
    let is_native = compiler.path.extension().is_none_or(|extension| extension != "dll");
    let symbols = if is_native && !offsets.is_empty() { Loader::new(&compiler.path).ok() } else { None };
    let mut frames = Vec::new();
    for (depth, &offset) in offsets.iter().enumerate() {
        // A caller's address is that of the instruction after the call, which may be in the next function.
        let inside = if depth == 0 { offset } else { offset.saturating_sub(1) };
        frames.push(Frame {
            address: format!("{file}+{offset:#x}"),
            function: symbols.as_ref().and_then(|symbols| function_at(symbols, inside)),
            place: symbols.as_ref().and_then(|symbols| place_at(symbols, inside)),
        });
    }
    frames
}

fn function_at(symbols: &Loader, offset: u64) -> Option<String> {
    let mangled = symbols.find_symbol(offset)?;
    let options = DemangleOptions::new().no_params().no_return_type();
    let demangled = Symbol::new(mangled).ok().and_then(|symbol| symbol.demangle_with_options(&options).ok());
    Some(demangled.unwrap_or_else(|| mangled.into()).replace("(anonymous namespace)::", ""))
}

fn place_at(symbols: &Loader, offset: u64) -> Option<String> {
    let location = symbols.find_location(offset).ok()??;
    Some(format!("{}:{}", location.file?.rsplit('/').next()?, location.line?))
}
