//! Tells a build that is broken outright from one that has faults and limits.
//!
//! Excuses and known faults let some failures pass, and a build that fails on everything could hide behind them.

use model::{Artifact, Case, Flags, Gap, Inputs, JobResult, Outcome, Profile, Raster};
use oracles::observation::Cause;

use crate::blame::investigation::judge_once;
use crate::environment::Environment;
use crate::pipeline::{Pipeline, Step};
use crate::pool::WorkerPool;
use crate::run::analysed_case::AnalysedCase;
use crate::run::job::Job;
use crate::run::options::RunOptions;
use crate::run::stage::{StageInput, run_step};

const EMPTY_SHADER: &str = "[numthreads(1, 1, 1)] void main() {}\n";
/// The generator knows shader models up to 6.9.
pub(crate) const NEWEST_MINOR_MODEL: u8 = 9;

#[derive(Debug, thiserror::Error)]
pub enum SelfTestFailure {
    #[error("even a trivial shader gives {label}: {message}")]
    TrivialShader { label: String, message: String },
    #[error("it fails probes that it once passed: {}", .0.join(", "))]
    LostProbes(Vec<&'static str>),
    #[error(transparent)]
    CannotProbe(toolchains::Error),
}

/// A trivial case for shader model 3.
pub(crate) fn small_pixel_case() -> Case {
    let flags = Flags { profile: Profile::new("ps", 3, 0), ..Flags::compute(3, 0) };
    let inputs = Inputs { raster: Some(Raster::default()), ..Inputs::new(Vec::new()) };
    Case {
        inputs: Some(inputs),
        ..Case::bare("float4 main() : COLOR0 { return float4(1, 2, 3, 4); }\n", flags)
    }
}

/// Whether a build that fails on everything could have given this result.
pub fn needs_self_test(result: &JobResult) -> bool {
    match result.gap() {
        Some(Gap::NotExecutable | Gap::NoAdapter | Gap::NoRightAnswer | Gap::Declined | Gap::SetupFailed) => {
            false
        }
        Some(Gap::NotExecuted | Gap::MayBeInvalid | Gap::RefusedForAnotherReason) => true,
        // This includes a refusal that a test expects.
        None => result.outcome != Outcome::Ok || !result.compared,
    }
}

/// Runs a trivial shader through `pipeline`.
pub async fn self_test(pool: &mut WorkerPool<'_>, pipeline: &Pipeline) -> Result<(), SelfTestFailure> {
    let case = match pipeline.scope().shader_model {
        3 => small_pixel_case(),
        model => Case {
            inputs: Some(Inputs::new(Vec::new())),
            ..Case::bare(EMPTY_SHADER, Flags::compute(model, 0))
        },
    };
    let options = RunOptions::usual(pool.environment);
    let result =
        judge_once(pool, Job::new(&AnalysedCase::new(&case), &pipeline.alone(), options)).await.result;
    let is_sound = result.outcome == Outcome::Ok && result.gap() != Some(Gap::NotExecuted);
    // A build that lacks the back end is never asked, and that is reported for each job.
    if is_sound || result.gap() == Some(Gap::Declined) {
        return Ok(());
    }
    Err(SelfTestFailure::TrivialShader {
        label: result.label(),
        message: result.detail.lines().next().unwrap_or_default().into(),
    })
}

/// Every refusal of an incomplete compiler is excused, so only its probes show that a user's build has lost something.
pub(crate) async fn repeat_probes(
    environment: &Environment,
    pipeline: &Pipeline,
) -> Result<(), SelfTestFailure> {
    let Step { config, toolchain, .. } = pipeline.first();
    if !config.tool.info().is_incomplete || !toolchain.as_ref().is_some_and(|build| build.own) {
        return Ok(());
    }
    let failed = toolchains::failed_probes(environment.toolchains.home(), config, toolchain.as_ref()).await;
    let mut lost: Vec<&str> = failed.map_err(SelfTestFailure::CannotProbe)?.into_keys().collect();
    lost.retain(|name| !pipeline.lacks().any(|lacking| lacking == name));
    if lost.is_empty() { Ok(()) } else { Err(SelfTestFailure::LostProbes(lost)) }
}

/// The newest shader model 6 that the first stage of `pipeline` has, by its minor number.
pub(crate) async fn newest_minor_model(pool: &mut WorkerPool<'_>, pipeline: &Pipeline) -> u8 {
    for minor in (1..=NEWEST_MINOR_MODEL).rev() {
        let case = Case::bare(EMPTY_SHADER, Flags::compute(6, minor));
        let analysed = AnalysedCase::new(&case);
        let job = Job::new(&analysed, pipeline, RunOptions::usual(pool.environment));
        let output = run_step(pool, job, pipeline.first(), StageInput::hlsl(&Artifact::source(&case))).await;
        let is_refused = output.is_err_and(|error| {
            matches!(error.cause, Cause::ErrorReturn | Cause::InvalidOutput | Cause::Declined)
        });
        if !is_refused {
            return minor;
        }
    }
    0
}
