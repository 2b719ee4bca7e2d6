//! Finds the pass of an optimiser that makes a fault.

use std::convert::Infallible;

use model::{Artifact, CodeDiff, Outcome, PassCode, Reproduces, Stage};
use toolchains::{NoPassList, Optimiser, Passes};

use super::reproduce::Experiment;
use crate::pool::WorkerPool;
use crate::run::analysed_case::AnalysedCase;
use crate::run::job::Job;
use crate::run::stage::{StageInput, invocation};
use crate::run::unvalidated::listing_of_stage;

/// Why no pass is named.
#[derive(Debug, thiserror::Error)]
pub enum NoPass {
    #[error("it is no fault of an optimiser")]
    NotAnOptimisersFault,
    #[error("the fault comes after the compiler")]
    AfterTheCompiler,
    #[error("{0} does not run its passes one by one here")]
    NoSinglePasses(Stage),
    #[error(transparent)]
    NoList(#[from] NoPassList),
    #[error("it is one of {first} to {last}")]
    OneOfSeveral { first: String, last: String },
    #[error("the fault does not depend on how many of the optimiser's passes run")]
    IndependentOfPasses,
    #[error("the fault does not show when the passes run apart from the front end")]
    NeedsFrontEnd,
    #[error("leaving out any one pass does not mend it")]
    NoSinglePassMends,
}

/// The name of `-simplifycfg,Threshold=1` is `simplifycfg`.
fn name(pass: &str) -> &str {
    pass.trim_start_matches('-').split([',', '=']).next().unwrap_or(pass)
}

pub(super) struct FaultyPass {
    pub name: String,
    pub code: Option<PassCode>,
}

/// Tries the blamed stage with other passes.
struct PassSearch<'a> {
    experiment: Experiment<'a>,
    /// The position of that stage in the pipeline.
    position: usize,
    passes: Vec<String>,
}

pub(super) async fn find_pass(
    pool: &mut WorkerPool<'_>,
    experiment: Experiment<'_>,
) -> Result<FaultyPass, NoPass> {
    let position = experiment.fault.blamed_step().ok_or(NoPass::AfterTheCompiler)?;
    let step = &experiment.pipeline.steps()[position];
    let tool = step.config.tool;
    let optimiser = match tool.optimiser(step.config.output) {
        // Such a list depends on the stage's input, and only the first stage's is at hand.
        Some(Optimiser::WholePipeline) if position > 0 => None,
        optimiser => optimiser,
    };
    let optimiser = optimiser.ok_or(NoPass::NoSinglePasses(step.config.stage))?;

    let analysed = AnalysedCase::new(experiment.case);
    let source = Artifact::source(experiment.case);
    let job = Job::new(&analysed, experiment.pipeline, experiment.options);
    let invocation = invocation(pool.environment, job, step, StageInput::hlsl(&source));
    let search =
        PassSearch { experiment, position, passes: tool.list_passes(&mut pool.tools, &invocation).await? };

    let shows_without_output =
        matches!(experiment.fault.outcome, Outcome::Crash | Outcome::Hang | Outcome::OutOfMemory);
    let faulty = match optimiser {
        Optimiser::AnyPrefix => search.last_of_shortest_prefix(pool, Passes::Chosen).await?,
        Optimiser::WholePipeline if shows_without_output => {
            search.last_of_shortest_prefix(pool, Passes::Unfinished).await?
        }
        Optimiser::WholePipeline => search.leave_out_each(pool).await?,
    };

    let mut code_after = async |count: usize| {
        let passes = &search.passes[..count];
        if optimiser == Optimiser::WholePipeline {
            return tool.code_after(&mut pool.tools, &invocation, passes).await;
        }
        let pipeline = experiment
            .pipeline
            .with_step(position, |step| step.config.passes = Passes::Chosen(passes.into()));
        listing_of_stage(pool, job.with_pipeline(&pipeline), position).await
    };
    let name = name(&search.passes[faulty]).to_owned();
    let code = match code_after(faulty).await {
        Some(before) if shows_without_output => Some(PassCode::Input(before)),
        Some(before) => code_after(faulty + 1).await.map(|after| {
            let hunks = bytecode::diff(&before, &after);
            PassCode::Diff(CodeDiff {
                before: format!("before {name}"),
                after: format!("after {name}"),
                hunks,
            })
        }),
        None => None,
    };
    Ok(FaultyPass { name, code })
}

impl PassSearch<'_> {
    async fn reproduces_with(&self, pool: &mut WorkerPool<'_>, passes: Passes) -> Reproduces {
        let pipeline = self.experiment.pipeline.with_step(self.position, |step| step.config.passes = passes);
        self.experiment.with_pipeline(&pipeline).reproduces(pool).await
    }

    /// Bisects for the shortest start of the list that has the fault, and gives the position of its last pass.
    async fn last_of_shortest_prefix(
        &self,
        pool: &mut WorkerPool<'_>,
        run_only: fn(Vec<String>) -> Passes,
    ) -> Result<usize, NoPass> {
        let ask = async |last: usize| {
            Ok::<_, Infallible>(self.reproduces_with(pool, run_only(self.passes[..=last].to_vec())).await)
        };
        let Ok(boundary) = reducer::find_boundary(self.passes.len(), ask).await;
        match boundary {
            Some(boundary) if boundary.turns_to == Reproduces::Yes => {
                let first = name(&self.passes[boundary.before + 1]).to_owned();
                let last = name(&self.passes[boundary.after]).to_owned();
                if boundary.after == boundary.before + 1 {
                    Ok(boundary.after)
                } else {
                    Err(NoPass::OneOfSeveral { first, last })
                }
            }
            _ => Err(NoPass::IndependentOfPasses),
        }
    }

    /// Starts from the end of the list, since an earlier pass may only prepare the ground for the fault.
    async fn leave_out_each(&self, pool: &mut WorkerPool<'_>) -> Result<usize, NoPass> {
        if self.passes.is_empty()
            || self.reproduces_with(pool, Passes::Chosen(self.passes.clone())).await != Reproduces::Yes
        {
            return Err(NoPass::NeedsFrontEnd);
        }
        let mut tried = Vec::new();
        for suspect in self.passes.iter().rev().map(|pass| name(pass)) {
            if tried.contains(&suspect) {
                continue;
            }
            if self.is_mended_without(pool, suspect, 0).await {
                return Ok(self.faulty_run_of(pool, suspect).await);
            }
            tried.push(suspect);
        }
        Err(NoPass::NoSinglePassMends)
    }

    /// Whether the fault goes once each run of `suspect` is left out, from position `first` on.
    async fn is_mended_without(&self, pool: &mut WorkerPool<'_>, suspect: &str, first: usize) -> bool {
        let mut others = self.passes[..first].to_vec();
        others.extend(self.passes[first..].iter().filter(|pass| name(pass) != suspect).cloned());
        self.reproduces_with(pool, Passes::Chosen(others)).await == Reproduces::No
    }

    /// A pass may run several times. The run that does the harm is the last one from which on leaving it out still helps.
    async fn faulty_run_of(&self, pool: &mut WorkerPool<'_>, suspect: &str) -> usize {
        let runs: Vec<usize> =
            (0..self.passes.len()).filter(|&position| name(&self.passes[position]) == suspect).collect();
        for &position in runs.iter().skip(1).rev() {
            if self.is_mended_without(pool, suspect, position).await {
                return position;
            }
        }
        runs.first().copied().unwrap_or_default()
    }
}
