//! Generates and compiles the programs of a bundle.

use std::io::{self, Write};
use std::path::Path;

use generators::Generated;
use model::{Artifact, Case, Format};
use oracles::observation::Cause;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::format::{FORMAT, MANIFEST, Manifest, StoredProgram, StoredStage, binary_member, program_member};
use crate::aim::Aim;
use crate::environment::Environment;
use crate::error::{BundleError, Error, Result};
use crate::pipeline::{Pipeline, Precompiled, Step};
use crate::pool::WorkerPool;
use crate::programs::Programs;
use crate::run::analysed_case::AnalysedCase;
use crate::run::job::Job;
use crate::run::options::{Cache, RunOptions};
use crate::run::stage::{StageInput, run_step};

#[derive(Default)]
pub struct BundleSize {
    pub packed_jobs: u64,
    /// The jobs that were left out because they did not compile.
    pub failed_jobs: u64,
}

/// Compiles the first `runs` programs of `seed`, and calls `progress` after each.
pub async fn create_bundle(
    path: &Path,
    environment: &Environment,
    pipelines: &[Pipeline],
    aim: &Aim,
    seed: u64,
    runs: u64,
    progress: &dyn Fn(),
) -> Result<BundleSize> {
    let mut manifest = Manifest { format: FORMAT, seed, programs: runs, pipelines: Vec::new() };
    for pipeline in pipelines {
        check_needs_no_toolchain_to_execute(pipeline, environment)?;
        manifest.pipelines.push((pipeline.kind(), pipeline.steps().iter().map(StoredStage::of).collect()));
    }

    // The file gets its name only when it is whole.
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    fs_err::create_dir_all(folder)?;
    let scratch = tempfile::tempdir_in(folder)?;
    let unfinished = scratch.path().join("bundle.zip");
    let mut zip = ZipWriter::new(fs_err::File::create(&unfinished)?);
    add_member(&mut zip, MANIFEST, &serde_json::to_vec_pretty(&manifest).map_err(io::Error::from)?)?;

    let programs = Programs::fitted_to(seed, aim, pipelines, environment).await?;
    let mut pool = WorkerPool::new(environment);
    let mut size = BundleSize::default();
    for number in 0..runs {
        let program = compile_program(&mut pool, programs.generate(number)?, pipelines, &mut size).await?;
        for (pipeline, stages) in program.jobs.iter().enumerate() {
            for (stage, Precompiled { output, .. }) in stages.iter().enumerate() {
                add_member(&mut zip, &binary_member(number, pipeline, stage, output.format), &output.bytes)?;
            }
        }
        add_member(
            &mut zip,
            &program_member(number),
            &serde_json::to_vec(&program).map_err(io::Error::from)?,
        )?;
        progress();
    }
    zip.finish().map_err(io::Error::from)?;
    fs_err::rename(unfinished, path)?;
    Ok(size)
}

fn check_needs_no_toolchain_to_execute(pipeline: &Pipeline, environment: &Environment) -> Result<()> {
    for step in pipeline.steps() {
        if let Some(translator) = Step::translator_for(step.config.output, environment)?
            && translator.toolchain.is_some()
        {
            let translator = translator.config.stage;
            return Err(BundleError::NeedsTranslator { pipeline: pipeline.name(), translator }.into());
        }
    }
    Ok(())
}

fn add_member(zip: &mut ZipWriter<fs_err::File>, name: &str, bytes: &[u8]) -> io::Result<()> {
    zip.start_file(name, SimpleFileOptions::default())?;
    zip.write_all(bytes)
}

async fn compile_program(
    pool: &mut WorkerPool<'_>,
    program: Generated,
    pipelines: &[Pipeline],
    size: &mut BundleSize,
) -> Result<StoredProgram> {
    let Generated { case, mut other_inputs, .. } = program;
    let analysed = AnalysedCase::new(&case);
    let reference = analysed.own_reference();
    other_inputs.retain(|inputs| {
        let other = Case { inputs: Some(inputs.clone()), ..case.clone() };
        reference.with_inputs_of(&other).shown_defined().is_ok()
    });
    let constructs = analysed.constructs();
    let cache = Cache::default();
    let options = RunOptions { cache: Some(&cache), ..RunOptions::usual(pool.environment) };
    let mut jobs = Vec::new();
    for pipeline in pipelines {
        let job = Job::new(&analysed, pipeline, options);
        let mut stages = Vec::new();
        if pipeline.scope().takes(&case, &constructs) && job.inputs_on(None).is_ok() {
            match compile_job(pool, job).await? {
                Some(compiled) => {
                    size.packed_jobs += 1;
                    stages = compiled;
                }
                None => size.failed_jobs += 1,
            }
        }
        jobs.push(stages);
    }
    Ok(StoredProgram { case: case.clone(), other_inputs, jobs })
}

/// `None` unless each stage makes a valid output.
async fn compile_job(pool: &mut WorkerPool<'_>, job: Job<'_, '_>) -> Result<Option<Vec<Precompiled>>> {
    let source = Artifact::source(job.case());
    let mut artifacts = Vec::new();
    let mut stages = Vec::new();
    for step in job.pipeline.steps() {
        let output = match run_step(pool, job, step, StageInput::after(&source, &artifacts)).await {
            Ok(output) => output,
            Err(error) if error.cause == Cause::SetupFailed => {
                return Err(Error::NotChecked { pipeline: job.pipeline.name(), detail: error.detail });
            }
            Err(_) => return Ok(None),
        };
        let mut listing = String::new();
        if output.format == Format::Dxil {
            listing = crate::run::listing::listing(pool, step, &output, job.options.limits)
                .await
                .unwrap_or_default();
        }
        let reconverges = job.reconverges(pool.environment);
        stages.push(Precompiled { input: Vec::new(), output: output.clone(), listing, reconverges });
        artifacts.push(output);
    }
    Ok(Some(stages))
}
