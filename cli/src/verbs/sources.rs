//! The user's own shaders, as `regress` and `fuzz` take them: files, folders, and the command lines of a build.

use std::path::PathBuf;

use corpus::{BuildCommand, Entry, FileError, Row};
use model::Case;

#[derive(clap::Args)]
pub struct Sources {
    /// A compile_commands.json, or a build's compiler command lines, one to a line. Each is a case. Repeatable
    #[arg(long, value_name = "FILE")]
    commands: Vec<PathBuf>,
    /// In folders, also take the files with this extension. Repeatable
    #[arg(long, value_name = "EXT", value_delimiter = ',')]
    extension: Vec<String>,
    /// Flags for every case, which follow its own
    #[arg(last = true, value_name = "COMPILER FLAGS")]
    pub flags: Vec<String>,
}

/// A case that has been found, and not yet read.
pub enum Listed {
    File(Entry),
    Command(BuildCommand),
}

impl Listed {
    pub fn name(&self) -> String {
        match self {
            Self::File(entry) => entry.path.display().to_string(),
            Self::Command(command) => command.name(),
        }
    }
}

impl Sources {
    /// Whether the user named no shaders, either here or as `paths`.
    pub fn are_none(&self, paths: &[PathBuf]) -> bool {
        paths.is_empty() && self.commands.is_empty()
    }

    pub fn list(&self, paths: &[PathBuf]) -> anyhow::Result<Vec<Listed>> {
        anyhow::ensure!(
            !self.are_none(paths) || self.flags.is_empty(),
            "the flags after `--` are for your own shaders: name some, or give `--commands`"
        );
        let mut listed = Vec::new();
        for path in paths {
            listed.extend(corpus::list_files(path, &self.extension)?.into_iter().map(Listed::File));
        }
        for path in &self.commands {
            listed.extend(corpus::list_commands(path)?.into_iter().map(Listed::Command));
        }
        Ok(listed)
    }

    /// It also gives what an index expects of the case.
    pub fn read(&self, listed: Listed) -> Result<(Case, Vec<Row>), FileError> {
        Ok(match listed {
            Listed::File(entry) => (corpus::read_case(&entry.path, &self.flags)?.case, entry.rows),
            Listed::Command(command) => (command.read(&self.flags)?.case, Vec::new()),
        })
    }
}
