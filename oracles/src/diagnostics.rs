//! What a compiler's error return means. The status cannot say: DXC gives a failed cast the same
//! one as a syntax error.

use model::Outcome;

/// Lower case, and tried in this order.
const MEANINGS: &[(Outcome, &[&str])] = &[
    // FXC writes debug information with a library that Wine lacks.
    (Outcome::Infrastructure, &["pdb append failed"]),
    // The second is DXIL's rule against minimum precision under `-Gis`.
    (
        Outcome::Unsupported,
        &["use --help for a list of valid flags", "marked precise may not refer to minprecision"],
    ),
    (Outcome::OutOfMemory, &["out of memory", "bad_alloc", "0x8007000e"]),
    (
        Outcome::Crash,
        &[
            "internal compiler error",
            "llvm::cast",
            "cast<x>()",
            "llvm_unreachable",
            "unreachable executed",
            "assertion",
            "aborted unexpectedly",
            "internal error",
            "failed to legalize",
            "failed to optimize",
        ],
    ),
    (
        Outcome::InvalidOutput,
        &["validation errors", "x8000: validation error", "generated spir-v is invalid"],
    ),
    (Outcome::Unsupported, DOCUMENTED_LIMITS),
];

/// DXC leaves these mistakes in a shader to its validator.
const RULES_FOR_AUTHORS: &[&str] = &[
    "not valid in shader model",
    "exceeding maximum",
    "root signature in dxil container is not compatible",
    "not all elements of",
    "semantic '",
    "semantic index",
    "error: sv_",
    "interpolation mode for",
    "are only allowed in",
    "does not support pull-model",
    "increment or decrement their counters",
];

const DOCUMENTED_LIMITS: &[&str] = &[
    // FXC: a store through a run-time index, and the unrolling that it forces.
    "error x3500",
    "error x3511",
    "error x3531",
    // FXC: an index that it folds to one out of range, even in code that never runs.
    "error x3504",
    // FXC: a run-time index among doubles, and minimum precision under `-Gis`.
    "error x3512",
    "error x4028",
    // FXC: `continue` inside `switch`.
    "error x3708",
    // FXC: `[flatten]` on side effects or on a loop.
    "error x3705",
    // FXC: too many temporaries, or a register past the last.
    "error x4505",
    "error x4509",
    "error x4510",
    // FXC: a profile that it lacks, and the templated loads and stores that a translator may write.
    "error x3506",
    "invalid subscript 'load'",
    "invalid subscript 'store'",
    // FXC 9.29: a loop on a UAV without `[allow_uav_condition]`, and methods, intrinsics and types that came later.
    "error x3671",
    "error x3088",
    "identifier 'fma'",
    "identifier 'msad4'",
    "identifier 'min16",
    "token 'min16",
    // DXC: a version that predates the profile or the flag, or was built without SPIR-V.
    "invalid profile",
    "unknown argument",
    "unknown hlsl version",
    "unknown shader module",
    "is not supported with -spirv",
    "unknown spir-v target environment",
    "spir-v codegen not available",
    // DXC: what it says itself that it lacks.
    "unimplemented",
    "not supported yet",
    "is currently limited to",
    // SPIRV-Cross throws on purpose, at what HLSL cannot say.
    "spirv-cross threw an exception",
    // spirv-opt: a pass that asks for another before it.
    "run dead branch elimination before",
    // DXC before 1.9: an enum in a templated load or store.
    "must be a single numeric type",
];

/// Whether the validator names a rule that a shader's author can break. That is a fault only if the shader is valid.
pub fn cites_rule_for_authors(diagnostics: &str) -> bool {
    messages(diagnostics)
        .map(str::to_lowercase)
        .any(|message| RULES_FOR_AUTHORS.iter().any(|phrase| message.contains(phrase)))
}

/// Whether dxil-spirv gave up on shader model 6.9's vectors of more than four, which it says it lacks.
pub fn is_translator_limit(log: &str) -> bool {
    log.contains("Long vector is not supported")
}

/// The outcome of a compile that returned an error. `Rejected` holds only if the program is valid.
pub fn classify_refusal(diagnostics: &str) -> Outcome {
    let messages: Vec<String> = messages(diagnostics).map(str::to_lowercase).collect();
    if messages.is_empty() {
        // No compiler means to fail without a word.
        return Outcome::Crash;
    }
    let said = |phrase: &&str| messages.iter().any(|message| message.contains(phrase));
    MEANINGS
        .iter()
        .find(|(_, phrases)| phrases.iter().any(said))
        .map_or(Outcome::Rejected, |&(outcome, _)| outcome)
}

/// The compiler's own lines, without warnings and the source lines that it quotes above a caret.
pub(crate) fn messages(diagnostics: &str) -> impl Iterator<Item = &str> {
    let is_caret = |line: &str| line.contains('^') && line.chars().all(|c| " \t^~".contains(c));
    // Slang sets its excerpts off with a gutter.
    let is_excerpt = |line: &str| {
        line.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit()).starts_with(['|', '-'])
    };
    let following = diagnostics.lines().skip(1).chain([""]);
    let own = diagnostics
        .lines()
        .zip(following)
        .filter(move |&(line, next)| !is_caret(line) && !is_caret(next) && !is_excerpt(line));
    own.map(|(line, _)| line.trim()).filter(|line| {
        !line.is_empty()
            && !line.contains("warning:")
            && !line.contains(": warning ")
            && !line.starts_with("WARNING:")
            && !line.starts_with("warning[")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refusals_are_told_apart_by_their_text() {
        for (diagnostics, outcome) in [
            ("error: llvm::cast<X>() argument of incompatible type!", Outcome::Crash),
            ("Internal compiler error: access violation.", Outcome::Crash),
            ("internal error: compilation aborted unexpectedly", Outcome::Crash),
            ("", Outcome::Crash),
            (
                "error: validation errors\n\nhlsl.hlsl:5:3: error: Instructions must be of an allowed type.",
                Outcome::InvalidOutput,
            ),
            ("fatal error: generated SPIR-V is invalid: Expected Constituents", Outcome::InvalidOutput),
            ("a.hlsl(7,3-9): error X3708: continue cannot be used in a switch", Outcome::Unsupported),
            ("error: invalid profile cs_6_9", Outcome::Unsupported),
            ("a.hlsl(6,18-29): error X3018: invalid subscript 'Load'", Outcome::Unsupported),
            ("a.hlsl(6,18-29): error X3018: invalid subscript 'xz'", Outcome::Rejected),
            ("a.hlsl(3,3): error X3004: undeclared identifier 'fma'", Outcome::Unsupported),
            ("a.hlsl(9,14-27): error X4010: Unsigned integer divide by zero", Outcome::Rejected),
            (
                "error X8000: Validation Error: source component 3 in temp r1 not initialized",
                Outcome::InvalidOutput,
            ),
            ("LLVM ERROR: out of memory", Outcome::OutOfMemory),
        ] {
            assert_eq!(classify_refusal(diagnostics), outcome, "{diagnostics}");
        }
    }

    #[test]
    fn quoted_source_and_warnings_are_not_the_compiler_speaking() {
        let diagnostics = "a.hlsl:3:1: warning: internal error handling is slow\n\
                           a.hlsl:4:9: error: expected ';'\n  int x // internal compiler error here\n        ^\n";
        assert_eq!(classify_refusal(diagnostics), Outcome::Rejected);
    }
}
