//! What this machine has: a folder for each toolchain in the user's cache, and the system's own tools.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::config::StageConfig;
use crate::error::{Error, Result};
use crate::package::{Distribution, Package};
use crate::toolchain::{Abilities, Damage, Toolchain};
use crate::{catalog, manifest};

pub struct Toolchains {
    home: PathBuf,
    /// Each tool's builds are in order of preference: the user's own, then by release, then an SDK's, and last the system's.
    installed: Vec<Toolchain>,
    /// These are not among `installed`.
    damaged: Vec<Damage>,
}

fn part_of_windows(distribution: &Distribution) -> Option<PathBuf> {
    let windows = PathBuf::from(std::env::var_os("SystemRoot").filter(|_| cfg!(windows))?);
    Some(windows.join("System32").join(distribution.windows_file?)).filter(|file| file.is_file())
}

impl Toolchains {
    /// Reads `HLSLSMITH_HOME` or, by default, the user's cache folder.
    pub fn load() -> Result<Self> {
        let home = match std::env::var_os("HLSLSMITH_HOME") {
            Some(named) if !named.is_empty() => PathBuf::from(named),
            _ => dirs::cache_dir().ok_or(Error::NoCacheFolder)?.join("hlslsmith"),
        };
        let mut toolchains =
            Self { home: std::path::absolute(home)?, installed: Vec::new(), damaged: Vec::new() };
        toolchains.refresh();
        Ok(toolchains)
    }

    pub(crate) fn refresh(&mut self) {
        self.installed.clear();
        self.damaged.clear();
        // A new machine has no such folder yet.
        if let Ok(entries) = fs_err::read_dir(self.home.join("toolchains")) {
            for entry in entries.flatten() {
                self.read_folder(&entry.path());
            }
        }
        self.damaged.sort_by(|one, other| one.name.cmp(&other.name));
        self.installed.sort_by_key(|toolchain| {
            let tool = catalog::distributions().position(|distribution| distribution.name == toolchain.tool);
            let release = catalog::packages().position(|package| package.name() == toolchain.name());
            let is_from_sdk = !toolchain.own && release.is_none();
            (tool, is_from_sdk, release, Reverse(toolchain.version.clone()))
        });
        self.add_system_tools();
    }

    fn read_folder(&mut self, folder: &Path) {
        if !manifest::exists_in(folder) {
            return;
        }
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let package = catalog::pinned(&name);
        match manifest::read(folder, package) {
            // The SDK that it came with has been removed.
            Ok(toolchain) if !toolchain.own && !toolchain.path.exists() => {}
            Ok(toolchain) => self.installed.push(toolchain),
            Err(flaw) => self.damaged.push(Damage { name, is_pinned: package.is_some(), flaw }),
        }
    }

    fn add_system_tools(&mut self) {
        let roots = [PathBuf::from("/usr/local"), self.unpacked_packages(), PathBuf::from("/usr")];
        for distribution in catalog::distributions() {
            let in_a_root = |file| roots.iter().map(|root| root.join(file)).find(|path| path.is_file());
            let packaged = distribution
                .system
                .as_ref()
                .and_then(|system| which::which(system.file).ok().or_else(|| in_a_root(system.file)));
            let Some(path) = packaged.or_else(|| part_of_windows(distribution)) else { continue };
            self.installed.push(Toolchain {
                tool: distribution.name.into(),
                version: "system".into(),
                origin: path.display().to_string(),
                own: false,
                path,
                abilities: Abilities::NONE,
                lacks: BTreeMap::new(),
            });
        }
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    /// The folder that stands for `/usr`, where set-up unpacks Debian's packages for a user without root.
    pub fn unpacked_packages(&self) -> PathBuf {
        self.home.join("debian/usr")
    }

    pub fn installed(&self) -> &[Toolchain] {
        &self.installed
    }

    pub fn damaged(&self) -> &[Damage] {
        &self.damaged
    }

    /// The builds that are installed under the name `tool`, best first.
    pub fn of<'a>(&'a self, tool: &str) -> Vec<&'a Toolchain> {
        self.installed.iter().filter(|toolchain| toolchain.tool == tool).collect()
    }

    /// The builds that can run a stage, best first. There is none for a linked tool or for a user's command.
    pub fn able_to_run(&self, config: &StageConfig) -> Vec<&Toolchain> {
        let Some(tool) = config.tool.info().toolchain_name() else { return Vec::new() };
        let mut builds = self.of(tool);
        builds.retain(|toolchain| config.tool.can_write(toolchain, config.output));
        builds
    }

    /// The build that runs a stage: the given `version`, or else the best. `None` if the stage needs no toolchain.
    pub fn choose(&self, config: &StageConfig, version: Option<&str>) -> Result<Option<&Toolchain>> {
        let Some(tool) = config.tool.info().toolchain_name() else { return Ok(None) };
        let chosen = match version {
            Some(version) => self.of(tool).into_iter().find(|toolchain| toolchain.version == version),
            None => self.able_to_run(config).first().copied(),
        };
        if chosen.is_none() && version.is_none() && !self.of(tool).is_empty() {
            return Err(Error::NotInstalled {
                name: format!("a {tool} that writes {}", config.output),
                remedies: vec![format!("run `hlslsmith toolchain add {tool} PATH` on such a build")],
            });
        }
        chosen.map(Some).ok_or_else(|| catalog::not_installed(tool, version))
    }

    pub fn has(&self, package: &Package) -> bool {
        self.of(package.tool).iter().any(|toolchain| toolchain.version == package.version)
    }

    /// The Debian packages of the tools that this machine lacks, and that `toolchain install` would not bring.
    pub fn missing_debian_packages(&self) -> Vec<&'static str> {
        let mut missing = Vec::new();
        for distribution in catalog::distributions() {
            let can_be_installed = distribution.packages.iter().any(|package| !package.lacks_micromamba());
            if let Some(system) = &distribution.system
                && !can_be_installed
                && self.of(distribution.name).is_empty()
            {
                missing.push(system.debian_name);
            }
        }
        missing
    }

    pub(crate) fn folder(&self, name: &str) -> PathBuf {
        self.home.join("toolchains").join(name)
    }

    pub(crate) fn register(&mut self, toolchain: &Toolchain) -> Result<()> {
        manifest::write(&self.folder(&toolchain.name()), toolchain)?;
        self.refresh();
        Ok(())
    }
}
