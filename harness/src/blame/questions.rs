//! Answers the judge's questions about one run, by running more tools.

use model::{Artifact, Format};
use oracles::observation::{Evidence, NoneInstalled, OtherCompiler, Question, Recompiled, StageError};
use toolchains::Toolchain;

use super::second_opinions::{
    dispatch_again, interpret_last_output, look_upstream, try_other_compiler, try_other_drivers,
};
use crate::pipeline::Pipeline;
use crate::pool::WorkerPool;
use crate::run::analysed_case::AnalysedCase;
use crate::run::execute::dispatch;
use crate::run::job::Job;
use crate::run::listing::listing;
use crate::run::observe::{JobRun, observe};
use crate::run::stage::{StageInput, run_step, run_step_on_threads};

/// A check of determinism compiles once more for each of these, in a fresh worker and on that many threads.
const RECOMPILE_THREADS: [u32; 3] = [1, 1, 4];
/// How many more executions of a binary must agree before its outputs count as steady.
const STEADY_RUNS: usize = 3;

/// Always fills in the field of `evidence` that `question` names. Otherwise the judge would ask for ever.
pub(super) async fn answer(
    pool: &mut WorkerPool<'_>,
    job: Job<'_, '_>,
    run: &JobRun,
    question: Question,
    evidence: &mut Evidence,
) {
    match question {
        Question::Peer => evidence.peer = Some(run_peer(pool, job).await.observation),
        Question::Original => {
            let original = job.case().original().unwrap_or_else(|| job.case().clone());
            evidence.original =
                Some(observe(pool, job.with_case(&AnalysedCase::new(&original))).await.observation);
        }
        Question::Mended => evidence.mended = Some(compiles_once_mended(pool, job).await),
        Question::Recompiled => evidence.recompiled = Some(recompile(pool, job, &run.artifacts).await),
        Question::Readable => evidence.readable = Some(check_readable(pool, job, run).await),
        Question::OtherCompiler => evidence.other_compiler = Some(try_other_compiler(pool, job, run).await),
        Question::Witness => evidence.witness = Some(ask_witness(pool, job).await),
        Question::Interpreted => evidence.interpreted = Some(interpret_last_output(pool, job, run).await),
        Question::OtherDrivers => evidence.other_drivers = Some(try_other_drivers(pool, job, run).await),
        Question::Upstream => evidence.upstream = Some(look_upstream(pool, job, run).await),
        Question::AtUsualWaveSize => {
            let adapter = job.adapter(pool.environment);
            let adapter = adapter.and_then(|adapter| adapter.at_wave_size(adapter.proven_wave_size()?));
            evidence.at_usual_wave_size = Some(dispatch_again(pool, job, run, adapter.as_ref()).await);
        }
        Question::Steady => {
            let mut is_steady = gives_same_outputs_again(pool, job, run).await;
            if is_steady && job.pipeline.peer().is_some() {
                let peer_run = run_peer(pool, job).await;
                is_steady = gives_same_outputs_again(pool, job, &peer_run).await;
            }
            evidence.steady = Some(is_steady);
        }
    }
}

async fn run_peer(pool: &mut WorkerPool<'_>, job: Job<'_, '_>) -> JobRun {
    match job.pipeline.peer() {
        Some((peer, _)) => observe(pool, job.with_pipeline(&peer)).await,
        None => observe(pool, job).await,
    }
}

/// The generator vouches for no wide program. But it writes only what both of DXC's back ends claim, or else says which one
/// the program is for, so one build that takes the program speaks for the others.
pub(crate) async fn ask_witness(
    pool: &mut WorkerPool<'_>,
    job: Job<'_, '_>,
) -> Result<OtherCompiler, NoneInstalled> {
    let format = if job.case().flags.option("-spirv").is_some() { Format::Spirv } else { Format::Dxil };
    let mut witness = Pipeline::trusted(format, pool.environment).ok_or(NoneInstalled)?;
    // A build cannot speak for itself. Where it is the only one, what it was before it last changed does.
    if witness.name() == job.pipeline.name() {
        let build = witness.first().toolchain.as_ref().ok_or(NoneInstalled)?;
        let previous = pool.environment.toolchains.previous_build(build).ok_or(NoneInstalled)?;
        witness = witness.with_first_toolchain(previous);
    }
    let source = Artifact::source(job.case());
    let output =
        run_step(pool, job.with_pipeline(&witness), witness.first(), StageInput::hlsl(&source)).await;
    Ok(OtherCompiler { label: witness.name().to_string(), compiled: output.map(drop) })
}

async fn compiles_once_mended(pool: &mut WorkerPool<'_>, job: Job<'_, '_>) -> bool {
    let rule = job.case().broken_rule().and_then(generators::Rule::named);
    let Some(mended) = rule.and_then(|rule| rule.mend(job.case())) else { return false };
    let analysed = AnalysedCase::new(&mended);
    let source = Artifact::source(&mended);
    run_step(pool, job.with_case(&analysed), job.pipeline.first(), StageInput::hlsl(&source)).await.is_ok()
}

/// Runs each stage that made one of `artifacts` again, on the same input.
async fn recompile(pool: &mut WorkerPool<'_>, job: Job<'_, '_>, artifacts: &[Artifact]) -> Vec<Recompiled> {
    let source = Artifact::source(job.case());
    let mut results = Vec::new();
    for (position, step) in job.pipeline.steps().iter().enumerate().take(artifacts.len()) {
        let input = StageInput::after(&source, &artifacts[..position]);
        let can_use_threads = step.toolchain.as_ref().is_some_and(Toolchain::is_library);
        for threads in RECOMPILE_THREADS {
            if threads > 1 && !can_use_threads {
                continue;
            }
            pool.tools.end_worker(step.toolchain.as_ref());
            let output = run_step_on_threads(pool, job, step, input, threads).await;
            results.push(Recompiled { position, threads, digest: output.map(|artifact| artifact.digest) });
        }
    }
    results
}

async fn check_readable(pool: &mut WorkerPool<'_>, job: Job<'_, '_>, run: &JobRun) -> Result<(), StageError> {
    if let Some((step, artifact)) = job.pipeline.steps().iter().zip(&run.artifacts).next_back() {
        listing(pool, step, artifact, job.options.limits).await?;
    }
    Ok(())
}

/// A run that had no outputs has none that could vary.
async fn gives_same_outputs_again(pool: &mut WorkerPool<'_>, job: Job<'_, '_>, run: &JobRun) -> bool {
    if let Some(first) = run.observation.outputs()
        && let Some((adapter, executable)) = run.executables.with_adapters(job, pool.environment).first()
    {
        for _ in 0..STEADY_RUNS {
            let again = dispatch(pool, job.without_cache(), adapter, executable).await;
            if again.and_then(|again| again.outputs).is_ok_and(|again| again != *first) {
                return false;
            }
        }
    }
    true
}
