//! Reads the compiler's command lines of a build: a `compile_commands.json`, or a text with one to a line.

use std::path::{Path, PathBuf};

use model::CommandLine;
use serde::Deserialize;

use crate::files::{FileError, Problem, Reading, names_compiler, read_case, read_text_file, split_words};

/// One run of a compiler, which is one case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuildCommand {
    /// The file that lists it, and its line or its number there.
    listed_in: PathBuf,
    number: usize,
    /// Relative paths start here.
    folder: PathBuf,
    /// `None` if a quote is not closed.
    words: Option<Vec<String>>,
}

/// An entry of `compile_commands.json`.
#[derive(Deserialize)]
struct Compilation {
    #[serde(default)]
    directory: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// A build on Windows writes its paths with backslashes.
fn resolve(folder: &Path, path: &str) -> PathBuf {
    folder.join(path.replace('\\', "/"))
}

/// Lists the commands that compile HLSL. A build also runs other programs, and those are left out.
pub fn list_commands(path: &Path) -> Result<Vec<BuildCommand>, FileError> {
    let (text, own_folder) = (read_text_file(path)?, path.parent().unwrap_or(Path::new("")));
    let mut listed = Vec::new();
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
        let compilations: Vec<Compilation> = serde_json::from_str(&text)
            .map_err(|error| Problem::Commands(error.to_string()).in_file(path))?;
        for Compilation { directory, arguments, command } in compilations {
            let words = arguments.or_else(|| split_words(&command.unwrap_or_default()));
            listed.push((resolve(own_folder, &directory.to_string_lossy()), words));
        }
    } else {
        let words = |line: &str| {
            if line.trim_start().starts_with('#') { Some(Vec::new()) } else { split_words(line) }
        };
        listed.extend(text.lines().map(|line| (own_folder.to_owned(), words(line))));
    }
    let mut commands = Vec::new();
    for (number, (folder, words)) in (1..).zip(listed) {
        // A line that cannot be split may be a compiler's, and is reported when it is read.
        let compiles = |words: &Vec<String>| {
            let program = CommandLine::parse(words.iter().take(1).map(String::as_str));
            program.is_ok_and(|line| names_compiler(&line))
                || CommandLine::parse(words.iter().map(String::as_str)).is_ok_and(|line| line.flags().is_ok())
        };
        if words.as_ref().is_none_or(compiles) {
            commands.push(BuildCommand { listed_in: path.into(), number, folder, words });
        }
    }
    if commands.is_empty() {
        return Err(Problem::Commands("it has no command line of a compiler of HLSL".into()).in_file(path));
    }
    Ok(commands)
}

impl BuildCommand {
    /// The words, with those of each response file in its place.
    fn expanded(&self) -> Result<Vec<String>, FileError> {
        let unclosed = |file: &Path| Problem::Commands("a quote is not closed".into()).in_file(file);
        let mut expanded = Vec::new();
        for word in self.words.as_ref().ok_or_else(|| unclosed(&self.listed_in))? {
            match word.strip_prefix('@').map(|file| resolve(&self.folder, file)) {
                Some(file) => {
                    expanded.extend(split_words(&read_text_file(&file)?).ok_or_else(|| unclosed(&file))?)
                }
                None => expanded.push(word.clone()),
            }
        }
        Ok(expanded)
    }

    fn parsed(&self) -> Result<(CommandLine, String), FileError> {
        let problem = |problem: Problem| problem.in_file(&self.listed_in);
        let line = CommandLine::parse(self.expanded()?.iter().map(String::as_str))
            .map_err(|error| problem(error.into()))?;
        let mut files = line
            .files
            .iter()
            .filter(|file| !CommandLine::parse([file.as_str()]).is_ok_and(|one| names_compiler(&one)));
        let shader =
            files.clone().rfind(|file| resolve(&self.folder, file).is_file()).or(files.next_back()).cloned();
        Ok((line, shader.ok_or_else(|| problem(Problem::Commands("the command names no shader".into())))?))
    }

    /// Its place in the list, its shader, and what sets it apart from that shader's other cases.
    pub fn name(&self) -> String {
        let mut name =
            format!("{}:{}", self.listed_in.file_name().unwrap_or_default().display(), self.number);
        if let Ok((line, shader)) = self.parsed() {
            name += &format!(" {shader}");
            if let Ok(flags) = line.flags() {
                name += &format!(" {} {}", flags.profile, flags.entry);
            }
        }
        name
    }

    /// The `given` flags follow the command's own.
    pub fn read(&self, given: &[String]) -> Result<Reading, FileError> {
        let (line, shader) = self.parsed()?;
        let flags = line.flags().map_err(|error| Problem::from(error).in_file(&self.listed_in))?;
        let mut words = vec!["dxc".to_owned()];
        words.extend(flags.words());
        for folder in &line.include_folders {
            let absolute = std::path::absolute(resolve(&self.folder, folder))?;
            words.extend(["-I".into(), absolute.to_string_lossy().into()]);
        }
        words.extend_from_slice(given);
        read_case(&resolve(&self.folder, &shader), &words)
    }
}
