//! The title that people read. Unlike the name in `title.rs`, no id depends on it, so it is free to improve.

use generators::Rule;
use model::{JobResult, Outcome, Stage};

use crate::assertion::Assertion;
use crate::symptom::{Symptom, plain_message};

const MAX_MESSAGE: usize = 100;
/// Any part of a compiler can crash in one of these, so the title names the first caller outside them.
const SHARED_CODE: [&str; 14] = [
    "std::",
    "__",
    "llvm_assert",
    "llvm::cast",
    "llvm::dyn_cast",
    "llvm::isa",
    "llvm::SmallVector",
    "llvm::DenseMap",
    "llvm::llvm_unreachable",
    "llvm::report_fatal",
    "llvm::Value::",
    "llvm::Type::",
    "clang::Type::",
    "clang::QualType::",
];

/// `subject` says what sets off the fault, and `setting` what else the case needs. That is empty, or starts with a space.
pub fn headline(result: &JobResult, subject: &str, setting: &str) -> String {
    let format = result.blamed_format().map_or("code", model::Format::proper_name);
    let message = shortened(&plain_message(&result.detail));
    let title = match (result.outcome, result.stage) {
        (Outcome::WrongCode, Some(Stage::Driver)) => {
            format!(
                "{} computes a wrong result for {subject}{setting}",
                result.driver().unwrap_or("the driver")
            )
        }
        (Outcome::WrongCode, _) if Symptom::of(result).is_timeout() && result.compared => {
            format!("{subject} never ends in {format}{setting}")
        }
        (Outcome::WrongCode, _) => format!("{subject} gives a wrong result in {format}{setting}"),
        (Outcome::Differs, _) => format!("{subject} gives other outputs{setting}"),
        (Outcome::Crash, _) => crash(result, subject, setting, &message),
        (Outcome::Hang, _) => format!("hang on {subject}{setting}"),
        (Outcome::OutOfMemory, _) => format!("out of memory on {subject}{setting}"),
        (Outcome::Rejected, _) => format!("false error for {subject}{setting}: {message}"),
        (Outcome::InvalidOutput, _) => format!("invalid {format} for {subject}{setting}: {message}"),
        (Outcome::AcceptsInvalid, _) => match result.detail.split(':').next().and_then(Rule::named) {
            Some(rule) => format!("no error for breaking the rule that {}", rule.statement),
            None => format!("no error for {subject}{setting}"),
        },
        (Outcome::Nondeterministic, _) => {
            format!("the {format} for {subject} changes from run to run{setting}")
        }
        (Outcome::Ok | Outcome::Unsupported | Outcome::Infrastructure, _) => "no fault".into(),
    };
    let starts_with_a_name = result.driver().is_some_and(|driver| title.starts_with(driver));
    match title.split_at_checked(1) {
        Some((first, rest)) if !starts_with_a_name => first.to_uppercase() + rest,
        _ => title,
    }
}

fn crash(result: &JobResult, subject: &str, setting: &str, message: &str) -> String {
    if let Some(Assertion { function, text, .. }) = Assertion::find(&result.detail) {
        return format!("assertion in `{function}` on {subject}{setting}: `{}`", shortened(&text));
    }
    let mut names = result.inspection.stack.iter().filter_map(|frame| frame.function.as_deref());
    if let Some(function) = names.find(|name| !SHARED_CODE.iter().any(|shared| name.starts_with(shared))) {
        let without_arguments = function.split('<').next().unwrap_or(function);
        let name = without_arguments.rsplit("::").next().unwrap_or(without_arguments);
        return format!("crash in `{name}` on {subject}{setting}");
    }
    // An address or a signal's number says nothing to a reader.
    let symptom = Symptom::of(result);
    if symptom.has_place() || symptom.telling_message().is_none() {
        format!("crash on {subject}{setting}")
    } else {
        format!("crash on {subject}{setting}: {message}")
    }
}

fn shortened(message: &str) -> String {
    let Some((end, _)) = message.char_indices().nth(MAX_MESSAGE) else { return message.into() };
    let start = &message[..end];
    format!("{}…", start.rsplit_once(' ').map_or(start, |(whole_words, _)| whole_words))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn title(outcome: Outcome, detail: &str, functions: &[&str]) -> String {
        let mut result =
            JobResult::new("dxc-spirv".parse().unwrap(), outcome, Some(Stage::Dxc), detail.into());
        for function in functions {
            result.inspection.stack.push(model::Frame {
                address: String::new(),
                function: Some((*function).into()),
                place: None,
            });
        }
        headline(&result, "`msad4`", "")
    }

    #[test]
    fn a_title_says_what_is_wrong_and_has_no_address() {
        assert_eq!(title(Outcome::WrongCode, "", &[]), "`msad4` gives a wrong result in SPIR-V");
        assert_eq!(
            title(Outcome::Crash, "exception 0xc0000005 at dxcompiler.dll+0x94381f", &[]),
            "Crash on `msad4`"
        );
        assert_eq!(
            title(
                Outcome::Crash,
                "Segmentation fault at +0x4213210",
                &["llvm::cast<A::B>", "clang::spirv::SpirvEmitter::doExpr"]
            ),
            "Crash in `doExpr` on `msad4`"
        );
        assert_eq!(
            title(
                Outcome::Crash,
                "too wideError: assert(false && \"too wide\")\nFile:\n/a/B.cpp(1)\nFunc:\tlower\n",
                &[]
            ),
            "Assertion in `lower` on `msad4`: `\"too wide\"`"
        );
        assert_eq!(
            title(
                Outcome::InvalidOutput,
                "fatal error: generated SPIR-V is invalid: [VUID-a-1] Expected 2 operands.",
                &[]
            ),
            "Invalid SPIR-V for `msad4`: Expected 2 operands"
        );
    }
}
