//! The names of pipelines and of their stages, and what passes between those.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

pub use crate::case::names::BadName;
use crate::case::names::{MAX_TOOL_BYTES, NameKind};

/// The name of a pipeline or a stage that the code does not treat in a way of its own. It is padded with zeros, which
/// makes it `Copy` and lets a constant hold one.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name([u8; MAX_TOOL_BYTES]);

impl Name {
    /// `text` must have passed [`NameKind::Tool`], or be a constant.
    const fn new(text: &str) -> Self {
        let mut padded = [0; MAX_TOOL_BYTES];
        padded.split_at_mut(text.len()).0.copy_from_slice(text.as_bytes());
        Self(padded)
    }

    fn as_str(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default().trim_end_matches('\0')
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

/// An enum of the names that the code treats in their own way, and `Other` for the rest.
macro_rules! names {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal),* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(into = "String", try_from = "String")]
        pub enum $name { $($variant,)* Other(Name) }

        impl FromStr for $name {
            type Err = BadName;

            fn from_str(text: &str) -> Result<Self, BadName> {
                NameKind::Tool.check(text)?;
                match text {
                    $($text => Ok(Self::$variant),)*
                    _ => Ok(Self::Other(Name::new(text))),
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $(Self::$variant => $text,)* Self::Other(name) => name.as_str() })
            }
        }

        as_string!($name);
    };
}

macro_rules! as_string {
    ($name:ident) => {
        impl TryFrom<String> for $name {
            type Error = <Self as FromStr>::Err;

            fn try_from(text: String) -> Result<Self, Self::Error> {
                text.parse()
            }
        }

        impl From<$name> for String {
            fn from(name: $name) -> Self {
                name.to_string()
            }
        }
    };
}

names! {
    /// A tool that can be blamed. A finding whose outputs only differ from others has `Nobody`.
    Stage {
        Builtin = "builtin", Dxc = "dxc", Fxc = "fxc", DxilSpirv = "dxil-spirv", Driver = "driver", Nobody = "nobody"
    }
}

impl Stage {
    /// The stage of a built-in tool that has no variant of its own.
    pub const fn other(name: &'static str) -> Self {
        Self::Other(Name::new(name))
    }

    /// Whether it is part of a pipeline, and not of what executes the pipeline's output.
    pub fn is_compiler(self) -> bool {
        !matches!(self, Self::DxilSpirv | Self::Driver | Self::Nobody)
    }
}

names! {
    /// A pipeline, without a version.
    PipelineKind { Builtin = "builtin", DxcDxil = "dxc-dxil", DxcSpirv = "dxc-spirv", Fxc = "fxc", FxcMojoShader = "fxc-mojoshader" }
}

impl PipelineKind {
    /// Those that run when none is named.
    pub const USUAL: &[Self] = &[Self::Builtin, Self::DxcDxil, Self::DxcSpirv, Self::Fxc];
}

/// What a stage reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, Serialize, Deserialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Hlsl,
    Spirv,
    Dxil,
    /// Any of FXC's output, also Direct3D 9's tokens and effects.
    Dxbc,
    /// MojoShader's.
    Glsl,
}

impl Format {
    pub fn is_text(self) -> bool {
        matches!(self, Self::Hlsl | Self::Glsl)
    }

    /// What its specification calls it.
    pub fn proper_name(self) -> &'static str {
        match self {
            Self::Hlsl => "HLSL",
            Self::Spirv => "SPIR-V",
            Self::Dxil => "DXIL",
            Self::Dxbc => "DXBC",
            Self::Glsl => "GLSL",
        }
    }

    /// The name that `--keep` gives the output of `stage`, when that is at this `position` in its pipeline.
    pub fn file_name(self, position: usize, stage: Stage) -> String {
        format!("{}-{stage}.{}", position + 1, self.extension())
    }

    pub fn extension(self) -> String {
        if self == Self::Spirv { "spv".into() } else { self.to_string() }
    }
}

/// `dxc-dxil` or `dxc-dxil@1.8.2407`. The version is that of the first stage.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct PipelineName {
    pub kind: PipelineKind,
    pub version: Option<String>,
}

as_string!(PipelineName);

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a pipeline: use one such as builtin, dxc-dxil, dxc-spirv@1.8.2407 or fxc@all")]
pub struct UnknownPipeline(String);

impl PipelineName {
    /// In place of a version.
    pub const ALL_VERSIONS: &str = "all";

    /// Checks a toolchain's version, which becomes part of the names of folders.
    pub fn check_version(version: &str) -> Result<(), BadName> {
        NameKind::Version.check(version)
    }
}

impl From<PipelineKind> for PipelineName {
    fn from(kind: PipelineKind) -> Self {
        Self { kind, version: None }
    }
}

impl FromStr for PipelineName {
    type Err = UnknownPipeline;

    fn from_str(text: &str) -> Result<Self, UnknownPipeline> {
        let (kind, version) =
            text.split_once('@').map_or((text, None), |(kind, version)| (kind, Some(version)));
        if version.is_some_and(|version| Self::check_version(version).is_err()) {
            return Err(UnknownPipeline(text.into()));
        }
        match (kind.parse(), version) {
            (Ok(PipelineKind::Builtin), Some(Self::ALL_VERSIONS)) => Ok(PipelineKind::Builtin.into()),
            (Err(_), _) | (Ok(PipelineKind::Builtin), Some(_)) => Err(UnknownPipeline(text.into())),
            (Ok(kind), version) => Ok(Self { kind, version: version.map(Into::into) }),
        }
    }
}

impl fmt::Display for PipelineName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.version {
            Some(version) => f.pad(&format!("{}@{version}", self.kind)),
            None => f.pad(&self.kind.to_string()),
        }
    }
}
