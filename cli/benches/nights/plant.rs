//! Makes copies of a real DXC that have one more fault. The end-to-end tests use this too.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

pub const LIBRARY: &str = "dxcompiler.dll";

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// The names of two intrinsics, of equal length, change places in the library.
    Swap(&'static str, &'static str),
    /// A wrapper replaces this text of each shader by that.
    Rewrite(&'static str, &'static str),
    /// A wrapper crashes on each shader that has this text.
    Crash(&'static str),
}

impl Fault {
    /// Whether a shader has what sets it off.
    pub fn shows_in(self, source: &str) -> bool {
        match self {
            Self::Swap(one, other) => source.contains(one) || source.contains(other),
            Self::Rewrite(text, _) | Self::Crash(text) => source.contains(text),
        }
    }
}

/// A folder that holds the build under test, beside an untouched copy of the real compiler.
pub struct Build {
    folder: PathBuf,
}

impl Build {
    /// It starts as a copy of the library at `real`.
    pub fn new(folder: &Path, real: &Path) -> Result<Self> {
        let build = Self { folder: folder.into() };
        fs_err::create_dir_all(folder)?;
        fs_err::copy(real, build.real())?;
        build.restore()?;
        Ok(build)
    }

    pub fn library(&self) -> PathBuf {
        self.folder.join(LIBRARY)
    }

    fn real(&self) -> PathBuf {
        self.folder.join("real.dll")
    }

    pub fn restore(&self) -> Result<()> {
        fs_err::copy(self.real(), self.library())?;
        Ok(())
    }

    pub fn plant(&self, fault: Fault) -> Result<()> {
        match fault {
            Fault::Swap(one, other) => self.swap(one, other),
            Fault::Rewrite(old, new) => self.wrap(&[format!("-DOLD={old:?}"), format!("-DNEW={new:?}")]),
            Fault::Crash(text) => self.wrap(&[format!("-DOLD={text:?}")]),
        }
    }

    fn swap(&self, one: &str, other: &str) -> Result<()> {
        ensure!(one.len() == other.len(), "{one} and {other} differ in length");
        let mut bytes = fs_err::read(self.real())?;
        let places = |name: &str| -> Result<Vec<usize>> {
            let whole_string = regex::bytes::Regex::new(&format!(r"\x00{name}\x00"))?;
            Ok(whole_string.find_iter(&bytes).map(|found| found.start() + 1).collect())
        };
        for (places, new) in [(places(one)?, other), (places(other)?, one)] {
            ensure!(!places.is_empty(), "the library lacks {one} or {other}");
            for start in places {
                bytes[start..start + new.len()].copy_from_slice(new.as_bytes());
            }
        }
        Ok(fs_err::write(self.library(), bytes)?)
    }

    fn wrap(&self, definitions: &[String]) -> Result<()> {
        let source = self.folder.join("rewriting_dxc.c");
        fs_err::write(&source, include_str!("rewriting_dxc.c"))?;
        // hlslsmith keeps a copy of the wrapper elsewhere, so the path must be whole. Wine has the root as its drive Z.
        let real = format!("-DREAL=L{:?}", format!("Z:{}", self.real().display()));
        let mut compiler = Command::new("x86_64-w64-mingw32-gcc");
        compiler
            .args(["-shared", "-Wall", "-Werror", &real])
            .args(definitions)
            .arg(source)
            .arg("-o")
            .arg(self.library());
        ensure!(compiler.status()?.success(), "the wrapper did not compile");
        Ok(())
    }
}
