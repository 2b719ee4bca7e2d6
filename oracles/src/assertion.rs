//! Reads a failed assertion out of what a compiler printed.

use std::sync::LazyLock;

use regex::Regex;

/// DXC's own form, on Windows and elsewhere, and then the C library's.
static FORMS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let forms = [
        r"Error: \s*(?:assert|!)\((?<text>.*)\)\r?\nFile:\r?\n(?<file>.*)\(\d+\)\r?\nFunc:\s*(?<function>.*)",
        r"(?<file>[^\s:]+):\d+: (?<function>.*): Assertion `(?<text>.*)' failed",
    ];
    forms.into_iter().filter_map(|form| Regex::new(form).ok()).collect()
});

/// The line's number is left out, since it changes from build to build.
pub(crate) struct Assertion {
    /// Such as "assertion in lower (Matrix.cpp): rows <= columns".
    pub message: String,
    pub function: String,
    pub text: String,
    /// Whether it guards one piece of the compiler. One in a container or in the IR's own classes fires for any caller.
    pub is_specific: bool,
}

impl Assertion {
    pub fn find(detail: &str) -> Option<Self> {
        let found = FORMS.iter().find_map(|form| form.captures(detail))?;
        let path = found["file"].replace('\\', "/");
        let file = path.rsplit('/').next().unwrap_or_default();
        // Compilers give the bare name, the qualified one, or the whole signature.
        let qualified = found["function"].split(['(', '<']).next().unwrap_or_default();
        let function =
            qualified.rsplit([':', ' ', '*', '&']).next().unwrap_or_default().trim_end_matches(['.', '\r']);
        let text = found["text"].trim_start_matches("false && ").trim_start_matches("0 && ");
        let is_shared = file.ends_with(".h") || path.contains("/IR/") || path.contains("/Support/");
        let message = format!("assertion in {function} ({file}): {text}");
        Some(Self { message, function: function.into(), text: text.into(), is_specific: !is_shared })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_assertion_reads_the_same_in_each_form_and_on_each_line() {
        for detail in [
            "Error: assert(rows <= columns)\nFile:\n/src/lib/HLSL/Matrix.cpp(12)\nFunc:\tlower\nIllegal instruction at +0x12",
            "too wideError: assert(false && rows <= columns)\nFile:\n/b/lib/HLSL/Matrix.cpp(99)\nFunc:\tlower\n",
            "Error: \t!(rows <= columns)\r\nFile:\r\nC:\\dxc\\lib\\HLSL\\Matrix.cpp(14)\r\nFunc:\thlsl::Pass::lower.\r\n\ttoo wide",
            "host: /src/Matrix.cpp:7: llvm::Value *hlsl::Pass::lower(int): Assertion `rows <= columns' failed.",
        ] {
            let assertion = Assertion::find(detail).unwrap();
            assert_eq!(assertion.message, "assertion in lower (Matrix.cpp): rows <= columns", "{detail}");
            assert!(assertion.is_specific);
        }
        let shared =
            "Error: assert(i < size())\nFile:\n/src/include/llvm/ADT/SmallVector.h(1)\nFunc:\toperator[]\n";
        assert!(!Assertion::find(shared).unwrap().is_specific);
        assert!(Assertion::find("error: static assertion failed").is_none());
    }
}
