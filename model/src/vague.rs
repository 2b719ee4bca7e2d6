//! Titles that many different faults share.

/// Ends the title under which a failure waits to be explained.
pub const NOT_REDUCED: &str = "(not reduced yet)";

/// What a process's death looks like when it says nothing of the cause or the place. Lower case.
const BARE_DEATHS: &[&str] = &[
    "signal: n",
    "exit status: n",
    "no message",
    "without a message",
    "outside any module",
    "access violation",
    // A wrapper script's shell prints these when its child dies.
    "segmentation fault",
    "illegal instruction",
    "bus error",
    "floating point exception",
    "core dumped",
];

/// Whether unrelated faults get this same title. Knowing such a finding says nothing of a new case of it.
pub fn is_vague(title: &str) -> bool {
    if title.ends_with(NOT_REDUCED) {
        return true;
    }
    title.split_once(" crashes: ").is_some_and(|(_, message)| is_bare_death(message))
}

/// Whether the masked message of a crash says nothing of its cause or its place.
pub fn is_bare_death(message: &str) -> bool {
    let message = message.to_lowercase();
    let names_a_place = message.contains("+0x") || message.starts_with("assertion in ");
    !names_a_place && (message == "aborted" || BARE_DEATHS.iter().any(|death| message.contains(death)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_is_vague_unless_it_names_a_message_a_place_or_a_construct() {
        for (title, vague) in [
            ("dxc generates wrong code (not reduced yet)", true),
            ("dxc hangs (not reduced yet)", true),
            ("dxc crashes: signal: N (SIGSEGV)", true),
            ("the driver of lavapipe crashes: signal: N", true),
            ("dxc crashes: Segmentation fault (core dumped)", true),
            ("dxc crashes: Aborted", true),
            ("fxc crashes: no message", true),
            ("dxc crashes: Segmentation fault at +0x42132__", false),
            ("dxc crashes: exception N at dxcompiler.dll+0x7166__", false),
            ("fxc crashes: internal error: l-value expected", false),
            ("dxc generates wrong code on matrix", false),
        ] {
            assert_eq!(is_vague(title), vague, "{title}");
        }
    }
}
