//! The validator and the disassembler of SPIRV-Tools, which the commands `spirv-val` and `spirv-dis` run. `build.rs` says why
//! we compile them ourselves.

use std::ffi::CStr;
use std::ptr;

use spirv_tools_sys::assembler::{self, DisassembleOptions};
use spirv_tools_sys::shared::{self, SpirvResult};
use spirv_tools_sys::{diagnostics, val};

pub use spirv_tools_sys::shared::TargetEnv;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Invalid {
    /// The message has the offending instruction on its later lines.
    #[error("error:{line}:{column} - {message}")]
    Explained { line: usize, column: usize, message: String },
    #[error("an unknown error occurred")]
    Unexplained,
}

/// Validates a module. Buffers may have the scalar layout, which Direct3D's packing rules need.
#[expect(unsafe_code)]
pub fn validate(words: &[u32], environment: TargetEnv) -> Result<(), Invalid> {
    let binary = shared::Binary { code: words.as_ptr(), size: words.len() };
    let mut diagnostic = ptr::null_mut();
    // SAFETY: `binary` borrows `words` for the call. The context and the options are destroyed once, after their last use.
    let result = unsafe {
        let context = shared::context_create(environment);
        let options = val::validator_options_create();
        val::validator_options_set_scalar_block_layout(options, true);
        let result = val::validate_with_options(context, options, &binary, &mut diagnostic);
        val::validator_options_destroy(options);
        shared::context_destroy(context);
        result
    };
    // SAFETY: the library has just given us this diagnostic, or has left the pointer null.
    let invalid = unsafe { take_diagnostic(diagnostic) };
    match result {
        SpirvResult::Success => Ok(()),
        _ => Err(invalid),
    }
}

/// Lists a module as DXC does, with names in place of numbers where it has them.
#[expect(unsafe_code)]
pub fn disassemble(words: &[u32]) -> Result<String, Invalid> {
    let options = DisassembleOptions::FriendlyNames as u32 | DisassembleOptions::Indent as u32;
    let mut text = ptr::null_mut();
    let mut diagnostic = ptr::null_mut();
    // SAFETY: `words` is borrowed for the call. The text is null or has `length` bytes, and it is copied before it is
    // destroyed. The diagnostic is null or ours.
    unsafe {
        let context = shared::context_create(TargetEnv::Universal_1_6);
        assembler::disassemble(context, words.as_ptr(), words.len(), options, &mut text, &mut diagnostic);
        shared::context_destroy(context);
        let bytes = text.as_ref().map(|text| std::slice::from_raw_parts(text.data.cast::<u8>(), text.length));
        let listing = bytes.map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        assembler::text_destroy(text);
        listing.ok_or(take_diagnostic(diagnostic))
    }
}

/// # Safety
///
/// The pointer must be null, or to a diagnostic that the caller owns. That is destroyed.
#[expect(unsafe_code)]
unsafe fn take_diagnostic(diagnostic: *mut diagnostics::Diagnostic) -> Invalid {
    // SAFETY: the caller vouches for the pointer, and a diagnostic's text ends in a NUL.
    unsafe {
        let Some(found) = diagnostic.as_ref() else { return Invalid::Unexplained };
        let text = CStr::from_ptr(found.error).to_string_lossy();
        let message = match text.split_once('\n') {
            Some((only_line, "")) => only_line.into(),
            _ => text.into_owned(),
        };
        let invalid =
            Invalid::Explained { line: found.position.line, column: found.position.column, message };
        diagnostics::diagnostic_destroy(diagnostic);
        invalid
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: [u32; 5] = [0x0723_0203, 0x0001_0000, 0, 1, 0];
    /// `OpCapability Shader` and `OpCapability Linkage`.
    const CAPABILITIES: [u32; 4] = [2 << 16 | 17, 1, 2 << 16 | 17, 5];
    /// `OpMemoryModel Logical GLSL450`
    const MEMORY_MODEL: [u32; 3] = [3 << 16 | 14, 0, 1];

    #[test]
    fn a_module_needs_its_memory_model_and_its_environment() {
        let library = [&HEADER[..], &CAPABILITIES, &MEMORY_MODEL].concat();
        assert_eq!(validate(&library, TargetEnv::Universal_1_6), Ok(()));
        assert!(validate(&library, TargetEnv::Vulkan_1_1).unwrap_err().to_string().contains("Linkage"));
        let error = validate(&library[..9], TargetEnv::Universal_1_6).unwrap_err();
        assert_eq!(error.to_string(), "error:0:0 - Missing required OpMemoryModel instruction.");
        assert!(validate(&[], TargetEnv::Universal_1_6).is_err());
        assert!(disassemble(&library[..9]).unwrap().contains("OpCapability Linkage"));
        assert!(disassemble(&library[..8]).is_err());
    }
}
