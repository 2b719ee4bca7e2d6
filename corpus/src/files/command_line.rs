//! Finds the compiler's command line among a file's comments. It is parsed, and never given to a shell.

use model::{Flags, FlagsError};

/// The flags of the first comment that names a target profile, followed by `extra`.
pub(super) fn flags(text: &str, extra: &[String]) -> Result<Flags, FlagsError> {
    let comments = text
        .lines()
        .filter_map(|line| ["//", "#"].iter().find_map(|mark| line.trim_start().strip_prefix(mark)));
    let commands = comments.flat_map(|comment| comment.split('|')).map(words);
    let parse = |words: &[String]| Flags::parse(words.iter().map(String::as_str));
    let stated = commands.into_iter().find(|words| parse(words).is_ok()).unwrap_or_default();
    parse(&[stated.as_slice(), extra].concat())
}

fn words(command: &str) -> Vec<String> {
    // A backslash here is a Windows path, never an escape.
    shlex::split(&command.replace('\\', "\\\\")).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_command_line_counts() {
        let text = "// It's a /Test of things\n// RUN: %dxilver 1.8 | %dxc -T cs_6_0 %s -spirv | FileCheck %s -check-prefix=A\n// -T ps_6_0\n";
        assert_eq!(flags(text, &[]).unwrap().to_string(), "-T cs_6_0 -E main -spirv");
        assert_eq!(
            flags(text, &["-Tcs_6_6".into(), "-Od".into()]).unwrap().to_string(),
            "-T cs_6_6 -E main -spirv -Od"
        );
        assert_eq!(flags("void main() {}", &[]), Err(FlagsError::NoProfile));
    }
}
