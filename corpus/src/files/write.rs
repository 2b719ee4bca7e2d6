//! Writes a case to a file, as a shader or as an execution test.

use std::ffi::OsStr;
use std::path::Path;

use model::{Case, Flags};

use super::{FileError, INCLUDES_EXTENSION, Problem, command_line, quoting, to_test};

/// Returns the source, under a first line with its flags unless it states them already.
pub fn to_hlsl(case: &Case) -> String {
    if let Ok(stated) = command_line::choose(&case.source, &[], &mut Vec::new())
        && stated.line.flags().as_ref() == Ok(&case.flags)
        && stated.line.include_folders.is_empty()
        && stated.must_refuse == case.terms.must_refuse
    {
        return case.source.clone();
    }
    with_flags(case, &case.flags)
}

fn with_flags(case: &Case, flags: &Flags) -> String {
    let refusal = if case.terms.must_refuse { "RUN: not %dxc " } else { "" };
    format!("// {refusal}{}\n{}", quoting::spelled(flags), case.source)
}

/// The extension of the format that keeps all of `case`.
pub fn extension_for(case: &Case) -> &'static str {
    if case.inputs.is_some() { "test" } else { "hlsl" }
}

/// Writes a case in the format that the extension names. A test holds its included files, and a
/// shader's go into a folder beside it.
pub fn write_case(path: &Path, case: &Case) -> Result<(), FileError> {
    let mut text = render(path, case).map_err(|problem| problem.in_file(path))?;
    if let Some(folder) = path.parent() {
        fs_err::create_dir_all(folder)?;
    }
    if !case.includes.is_empty() && path.extension().is_some_and(|extension| extension == "hlsl") {
        let folder = path.with_extension(INCLUDES_EXTENSION);
        fs_err::create_dir_all(&folder)?;
        for (name, included) in &case.includes {
            fs_err::write(folder.join(name), included)?;
        }
        let mut flags = case.flags.clone();
        flags.push(&["-I", &folder.file_name().unwrap_or_default().to_string_lossy()]);
        text = with_flags(case, &flags);
    }
    Ok(fs_err::write(path, text)?)
}

/// Fails early where [`write_case`] would refuse the format.
pub fn check_writable(path: &Path, case: &Case) -> Result<(), FileError> {
    render(path, case).map_err(|problem| problem.in_file(path))?;
    Ok(())
}

fn render(path: &Path, case: &Case) -> Result<String, Problem> {
    if !command_line::survives_a_comment(&case.flags) {
        return Err(Problem::UnwritableFlags(case.flags.to_string()));
    }
    match path.extension().and_then(OsStr::to_str) {
        Some("hlsl") => Ok(to_hlsl(case)),
        Some("test") => to_test(case).ok_or(Problem::NoInputs),
        _ => Err(Problem::Extension),
    }
}
