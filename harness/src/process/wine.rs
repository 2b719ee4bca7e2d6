//! Runs Windows compilers. Each process gets an empty prefix and a `wineserver` of its own, which
//! end with it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;

use super::platform::Group;
use crate::error::{Error, Result};

/// Debian's `wine64` package puts nothing on the search path.
const DEBIAN_LOADER: &str = "/usr/lib/wine/wine64";

pub(crate) struct Wine {
    loader: PathBuf,
    server: PathBuf,
}

pub(super) struct Server {
    _process: Group,
    _prefix: TempDir,
}

impl Wine {
    pub fn find() -> Result<Self> {
        let loader = ["wine64", DEBIAN_LOADER, "wine"].into_iter().find_map(|name| which::which(name).ok());
        let beside = |loader: &Path| {
            ["wineserver64", "wineserver"]
                .map(|name| loader.with_file_name(name))
                .into_iter()
                .find(|path| path.exists())
        };
        match (loader.as_deref().and_then(beside), loader) {
            (Some(server), Some(loader)) => Ok(Self { loader, server }),
            _ => Err(Error::Setup(
                "Wine is not installed, and Windows compilers need it (Debian: wine64)".into(),
            )),
        }
    }

    pub fn loader(&self) -> &Path {
        &self.loader
    }

    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(&self.loader);
        command.arg(program);
        command
    }

    /// How a Windows program names an absolute path.
    pub fn path(path: &Path) -> String {
        format!("Z:{}", path.display()).replace('/', "\\")
    }

    /// Starts a server and points `client` at it.
    pub(super) async fn serve(&self, client: &mut Command) -> Result<Server> {
        let prefix = tempfile::Builder::new().prefix("hlslsmith-wine-").tempdir()?;
        let mut server = Command::new(&self.server);
        server
            .args(["--foreground", "--persistent"])
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        for command in [&mut server, client] {
            command
                .env("WINEPREFIX", prefix.path())
                .env("TMPDIR", prefix.path())
                .env_remove("XDG_RUNTIME_DIR")
                .env("WINEDEBUG", "-all");
            // A compiler needs no registry and no services. Without `wineboot`, which would spend
            // seconds and 700 MB on them, bootstrap mode loads Wine's libraries from where they lie.
            command
                .env("WINEDLLOVERRIDES", "winedbg.exe,wineboot.exe,conhost.exe=d")
                .env("WINEBOOTSTRAPMODE", "1");
        }
        let process = Group::start(&mut server)?;
        // A client that finds no server starts its own, which would be out of our reach.
        for _ in 0..10_000 {
            if process.leader_has_socket() {
                return Ok(Server { _process: process, _prefix: prefix });
            } else if process.exited().is_some() {
                break;
            }
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
        Err(Error::Setup(format!("{} does not start", self.server.display())))
    }
}
