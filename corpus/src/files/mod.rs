//! Cases as files: a `.hlsl` shader with its flags in a comment, or a `.test` execution test in the
//! format of llvm/offload-test-suite.

mod command_line;
mod pipeline;
mod read_test;
mod write_test;

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use model::{Case, FlagsError};

pub use write_test::to_test;

const MAX_FILE_BYTES: u64 = 16 << 20;

/// Starts a comment in a test. The format has no field for it.
const WAVE_SIZE_MARK: &str = "# WAVE-SIZE:";

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{}: {problem}", path.display())]
    Content { path: PathBuf, problem: Problem },
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("the file is larger than {} MiB", MAX_FILE_BYTES >> 20)]
    TooLarge,
    #[error("{0}; put them in a comment at the top, or after `--`")]
    Flags(#[from] FlagsError),
    #[error("the pipeline's YAML is malformed: {0}")]
    Yaml(#[from] serde_yaml_ng::Error),
    #[error("{0}")]
    Test(String),
    #[error("the extension must be .hlsl or .test")]
    Extension,
    #[error("a case without inputs can only be written as .hlsl")]
    NoInputs,
}

/// Reads a case. `extra_flags` follow those in the file, and so override them.
pub fn read_case(path: &Path, extra_flags: &[String]) -> Result<Case, FileError> {
    let mut bytes = Vec::new();
    fs_err::File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    parse_case(&bytes, extra_flags).map_err(|problem| FileError::Content { path: path.into(), problem })
}

fn parse_case(bytes: &[u8], extra_flags: &[String]) -> Result<Case, Problem> {
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(Problem::TooLarge);
    }
    let text = encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n");
    let source: String = text.lines().flat_map(|line| [line, "\n"]).collect();
    if read_test::is_execution_test(&source) {
        return read_test::parse(&source, extra_flags);
    }
    Ok(Case { flags: command_line::flags(&source, extra_flags)?, source, inputs: None, expected: None })
}

/// The source, under a first line that holds its flags.
pub fn to_hlsl(case: &Case) -> String {
    match command_line::flags(&case.source, &[]) {
        Ok(stated) if stated == case.flags => case.source.clone(),
        _ => format!("// {}\n{}", case.flags, case.source),
    }
}

/// Writes a case in the format that the extension names.
pub fn write_case(path: &Path, case: &Case) -> Result<(), FileError> {
    let text = render(path, case)?;
    path.parent().map(fs_err::create_dir_all).transpose()?;
    Ok(fs_err::write(path, text)?)
}

/// Fails early where [`write_case`] would refuse the format.
pub fn check_writable(path: &Path, case: &Case) -> Result<(), FileError> {
    render(path, case).map(drop)
}

fn render(path: &Path, case: &Case) -> Result<String, FileError> {
    let text = match path.extension().and_then(|extension| extension.to_str()) {
        Some("hlsl") => Ok(to_hlsl(case)),
        Some("test") => to_test(case).ok_or(Problem::NoInputs),
        _ => Err(Problem::Extension),
    };
    text.map_err(|problem| FileError::Content { path: path.into(), problem })
}
