//! The `FILE|ID` that `run` and `reduce` take.

use std::path::PathBuf;

use corpus::{OccurrenceId, Store};
use model::{Case, Finding, Flags, PipelineKind, PipelineName};

use crate::options::Settings;

#[derive(clap::Args)]
pub struct TargetArguments {
    /// A .hlsl or .test file, or a finding's id
    #[arg(value_name = "FILE|ID")]
    target: PathBuf,
    /// Compiler flags, added to the case's own
    #[arg(last = true, value_name = "COMPILER FLAGS")]
    flags: Vec<String>,
}

pub struct Target {
    pub case: Case,
    pub stored: Option<Stored>,
}

pub struct Stored {
    pub store: Store,
    pub finding: Finding,
    pub occurrence: OccurrenceId,
}

impl TargetArguments {
    pub async fn load(&self, settings: &Settings) -> anyhow::Result<Target> {
        let looks_like_id =
            |name: &&str| name.chars().all(|c| c.is_ascii_hexdigit()) && !self.target.exists();
        let Some(id) = self.target.to_str().filter(looks_like_id) else {
            return Ok(Target { case: corpus::read_case(&self.target, &self.flags)?, stored: None });
        };
        let store = Store::open(&settings.database).await?;
        let (finding, occurrence) = store.finding(id).await?;
        let flags = Flags::parse(finding.case.flags.words().iter().chain(&self.flags).map(String::as_str))?;
        Ok(Target {
            case: Case { flags, ..finding.case.clone() },
            stored: Some(Stored { store, finding, occurrence }),
        })
    }
}

impl Target {
    /// The pipelines to use when none is asked for. Empty means all.
    pub fn default_pipelines(&self) -> Vec<PipelineName> {
        match &self.stored {
            Some(stored) => vec![stored.finding.pipeline.clone()],
            None if self.case.flags.option("-spirv").is_some() => {
                vec![PipelineKind::Builtin.into(), PipelineKind::DxcSpirv.into()]
            }
            None => Vec::new(),
        }
    }
}
