//! The processes that one job slot keeps for its tools.

use std::path::{Path, PathBuf};

use sandbox::{Stopwatch, WarmWorkers};
use tempfile::TempDir;

use crate::toolchain::Toolchain;

/// The argument with which the embedding program must call [`serve`](crate::serve).
pub const WORKER_ARGUMENT: &str = "internal-worker";
/// Workers leak, so each is replaced after this many requests.
pub(crate) const WORKER_LIFETIME: u32 = 500;
/// The name of the one worker that runs all tools that are linked into hlslsmith.
pub(crate) const LINKED_TOOLS: &str = "linked tools";

/// A warm worker for each compiler's library, and one for the linked tools. Dropping this ends them.
pub struct ToolWorkers {
    /// The cache folder, where the small C programs that we need are built.
    pub(crate) home: PathBuf,
    /// The program that answers to [`WORKER_ARGUMENT`].
    pub(crate) program: PathBuf,
    pub(crate) stopwatch: Stopwatch,
    pub(crate) warm: WarmWorkers,
    scratch: Option<TempDir>,
}

impl ToolWorkers {
    pub fn new(home: &Path, program: &Path, stopwatch: Stopwatch) -> Self {
        Self {
            home: home.into(),
            program: program.into(),
            stopwatch,
            warm: WarmWorkers::default(),
            scratch: None,
        }
    }

    /// Ends the worker that runs `toolchain` or, without one, the worker of the linked tools.
    pub fn end_worker(&mut self, toolchain: Option<&Toolchain>) {
        match toolchain {
            Some(toolchain) => self.warm.end(&toolchain.name()),
            None => self.warm.end(LINKED_TOOLS),
        }
    }

    fn scratch(&mut self) -> Result<&Path, sandbox::Error> {
        let scratch = match self.scratch.take() {
            Some(scratch) => scratch,
            None => sandbox::temporary_folder()?,
        };
        Ok(self.scratch.insert(scratch).path())
    }

    /// A folder that has a file of ours, and lasts as long as the workers.
    pub(crate) fn folder_with(&mut self, name: &str, text: &str) -> Result<PathBuf, sandbox::Error> {
        let folder = self.scratch()?.join("ours");
        fs_err::create_dir_all(&folder)?;
        fs_err::write(folder.join(name), text)?;
        Ok(folder)
    }

    /// An empty folder for a program's files. Its path stays the same, since a tool may write it into its output.
    pub(crate) fn empty_folder(&mut self) -> Result<PathBuf, sandbox::Error> {
        let folder = self.scratch()?.join("job");
        if folder.exists() {
            fs_err::remove_dir_all(&folder)?;
        }
        fs_err::create_dir(&folder)?;
        Ok(folder)
    }
}
