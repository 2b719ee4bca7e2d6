//! The files that `run --keep` writes.

use std::path::PathBuf;

use model::{Artifact, Format, Listing};

use super::CaseVerdict;
use crate::pool::WorkerPool;
use crate::run::listing::listing;
use crate::run::observe::JobRun;

pub(super) struct KeptOutputs {
    pub of_stages: Vec<Artifact>,
    /// The SPIR-V that a driver got, if no stage of the pipeline made it.
    translated: Option<Artifact>,
}

impl KeptOutputs {
    pub fn of(run: JobRun) -> Self {
        let ends_in_spirv = run.artifacts.last().is_some_and(|last| last.format == Format::Spirv);
        let executed = run.executables.for_adapter.map(|executable| executable.code);
        let translated = executed.filter(|code| code.format == Format::Spirv && !ends_in_spirv);
        Self { of_stages: run.artifacts, translated }
    }
}

/// Each output as a binary and as text, under a folder for each pipeline.
pub async fn kept_files(pool: &mut WorkerPool<'_>, verdict: &CaseVerdict) -> Vec<(PathBuf, Vec<u8>)> {
    let limits = pool.environment.limits;
    let mut files = Vec::new();
    for (pipeline, outputs) in verdict.pipelines.iter().zip(&verdict.outputs) {
        let folder = PathBuf::from(pipeline.name().to_string());
        for (position, (step, output)) in pipeline.steps().iter().zip(&outputs.of_stages).enumerate() {
            files.push((folder.join(step.output_file(position)), output.bytes.clone()));
            if !output.format.is_text()
                && let Ok(text) = listing(pool, step, output, limits).await
            {
                let listing = Listing { position, stage: step.config.stage, format: output.format, text };
                files.push((folder.join(listing.file_name()), listing.text.into()));
            }
        }
        if let Some(spirv) = &outputs.translated {
            files.push((folder.join("executed.spv"), spirv.bytes.clone()));
            if let Ok(text) = toolchains::disassemble_spirv(&mut pool.tools, &spirv.bytes, limits).await {
                files.push((folder.join("executed.spv.txt"), text.into()));
            }
        }
    }
    files
}
