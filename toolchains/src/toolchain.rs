//! One installed build of one tool.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::process::Command;

use model::{Language, PipelineName, Stage};
use sandbox::{Flaw, Wine};
use serde::{Deserialize, Deserializer, Serialize};

/// A toolchain's manifest and a bundle both store this.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Toolchain {
    /// The name under which the tool is installed, such as `dxc` or `spirv-tools`.
    #[serde(deserialize_with = "checked_tool")]
    pub tool: String,
    #[serde(deserialize_with = "checked_version")]
    pub version: String,
    /// The package and its checksum, or the path of a user's own build.
    pub origin: String,
    /// Whether the user added it.
    pub own: bool,
    /// The tool's own file, or the root of a driver's conda environment. A manifest has it relative to the toolchain's
    /// folder, unless the build is the user's own.
    pub path: PathBuf,
    pub(crate) abilities: Abilities,
    /// For each way to use an incomplete compiler, the [probes](crate::probes) that this build failed when it was added.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub lacks: BTreeMap<String, BTreeSet<String>>,
}

fn checked_tool<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(Stage::deserialize(deserializer)?.to_string())
}

fn checked_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let version = String::deserialize(deserializer)?;
    PipelineName::check_version(&version).map_err(serde::de::Error::custom)?;
    Ok(version)
}

/// What differs between the builds of one tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Abilities {
    /// Whether DXC or Clang was built with its SPIR-V back end.
    pub spirv: bool,
    pub maximal_reconvergence: bool,
    pub default_language: Language,
    /// How many entries each vtable of DXC's library has between those of `IUnknown` and its own.
    pub extra_slots: u8,
    /// Whether Clang was built without its DXIL back end.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lacks_dxil: bool,
    /// Whether Clang was installed without `hlsl.h`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lacks_header: bool,
}

impl Abilities {
    pub const NONE: Self = Self {
        spirv: false,
        maximal_reconvergence: false,
        default_language: Language::Hlsl2018,
        extra_slots: 0,
        lacks_dxil: false,
        lacks_header: false,
    };
}

/// A toolchain that is installed and cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the toolchain {name} is damaged: {flaw}. To mend it, run `hlslsmith toolchain {}`", self.remedy())]
pub struct Damage {
    pub name: String,
    pub(crate) is_pinned: bool,
    pub(crate) flaw: Flaw,
}

impl Damage {
    fn remedy(&self) -> String {
        if self.is_pinned { format!("install {}", self.name) } else { format!("add {} PATH", self.name) }
    }
}

impl Toolchain {
    pub fn name(&self) -> String {
        format!("{}@{}", self.tool, self.version)
    }

    /// The probes that it failed in this `mode`, when it was added.
    pub fn lacks_in(&self, mode: Option<&str>) -> impl Iterator<Item = &String> {
        mode.and_then(|mode| self.lacks.get(mode)).into_iter().flatten()
    }

    /// The language version that it compiles when the flags name none.
    pub fn default_language(&self) -> Language {
        self.abilities.default_language
    }

    /// Checks that the compiler is there and whole. A user's own build can go or change at any time.
    pub(crate) fn check(&self) -> Result<(), Damage> {
        let checked = if self.is_library() {
            sandbox::check_binary(&self.path)
        } else {
            sandbox::check_file(&self.path)
        };
        checked.map_err(|flaw| Damage { name: self.name(), is_pinned: !self.own, flaw })
    }

    fn has_extension(&self, wanted: &str) -> bool {
        self.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
    }

    pub(crate) fn is_for_windows(&self) -> bool {
        self.has_extension("dll") || self.has_extension("exe")
    }

    /// A library stays loaded in a warm worker. Anything else is started for each job.
    pub fn is_library(&self) -> bool {
        let file = self.path.file_name().unwrap_or_default().to_string_lossy();
        self.has_extension("dll") || file.split('.').any(|part| part == "so")
    }

    /// The Wine that it runs under, if it needs one.
    pub(crate) fn wine(&self) -> Result<Option<Wine>, sandbox::Error> {
        if self.is_for_windows() { Wine::if_needed() } else { Ok(None) }
    }

    /// Lets a native compiler find its libraries, beside it or in a release's `lib`.
    pub(crate) fn expose_its_libraries(&self, command: &mut Command) {
        if !self.is_for_windows()
            && let Some(folder) = self.path.parent()
        {
            sandbox::prepend_library_folders(command, vec![folder.to_owned(), folder.with_file_name("lib")]);
        }
    }
}
