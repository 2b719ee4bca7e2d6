//! Compiles each program with the `libdxcompiler.so` that `DXC_LIBRARY` names, in this process.
#![no_main]

use std::ffi::{CString, c_char};

#[link(name = "in_process", kind = "static")]
#[expect(unsafe_code)]
unsafe extern "C" {
    /// `arguments` are separated by spaces, and are overwritten.
    fn compile_in_process(source: *const c_char, arguments: *mut c_char);
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Some((source, arguments)) = hlslsmith_fuzz::dxc_job(input)
        && let Ok(source) = CString::new(source)
    {
        let mut arguments = [arguments.as_bytes(), &[0]].concat();
        // SAFETY: both texts end in NUL and outlive the call. That DXC may crash is the point.
        #[expect(unsafe_code)]
        unsafe {
            compile_in_process(source.as_ptr(), arguments.as_mut_ptr().cast());
        }
    }
});
