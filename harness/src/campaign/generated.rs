//! One generated program's turn in a campaign.

use std::collections::BTreeSet;

use generators::Generated;
use hlsl::Construct;
use model::{Case, Check, Gap, Inputs, JobResult, Outcome, PipelineKind, Stage, Verdict};
use oracles::Depth;

use super::findings::Examined;
use super::state::CampaignState;
use super::{findings, tally};
use crate::blame::investigation::{Investigation, JudgedRun, judge_once};
use crate::error::Result;
use crate::known::Failure;
use crate::pipeline::{Pipeline, Step};
use crate::pool::WorkerPool;
use crate::run::analysed_case::AnalysedCase;
use crate::run::execute::{dispatch, lane_layout};
use crate::run::job::Job;
use crate::run::options::{Cache, Route, RunOptions};

/// Where `builtin` is only a check of ourselves, it gets one program in so many. A prime meets every shader model and stage.
const BUILTIN_SHARE: u64 = 7;

/// Generates program `number` and tries it.
pub(super) async fn generate_and_try(
    state: &CampaignState<'_>,
    pool: &mut WorkerPool<'_>,
    number: u64,
) -> Result<()> {
    let program = match state.programs.generate(number) {
        Ok(program) => program,
        Err(error) => {
            tally::skip_for_own_fault(state, number, &error);
            return Ok(());
        }
    };
    let mut pipelines = state.pipelines.clone();
    if state.campaign.samples_builtin && !number.is_multiple_of(BUILTIN_SHARE) {
        // It still gets a program that no other pipeline takes.
        let is_builtin = |pipeline: &Pipeline| pipeline.kind() == PipelineKind::Builtin;
        let takes = |pipeline: &Pipeline| pipeline.scope().takes(&program.case, &BTreeSet::new());
        if pipelines.iter().any(|pipeline| !is_builtin(pipeline) && takes(pipeline)) {
            pipelines.retain(|pipeline| !is_builtin(pipeline));
        }
    }
    try_program(state, pool, number, program, &pipelines).await
}

/// Runs a program through each of `pipelines` that is meant for it, and then applies its checks to those that pass.
pub(super) async fn try_program(
    state: &CampaignState<'_>,
    pool: &mut WorkerPool<'_>,
    number: u64,
    program: Generated,
    pipelines: &[Pipeline],
) -> Result<()> {
    let Generated { case, other_inputs } = program;
    let variants = if state.programs.is_steered(number) {
        let takes = |pipeline: &&Pipeline| pipeline.scope().takes(&case, &Default::default());
        state.steering.variants(&case, &Vec::from_iter(pipelines.iter().filter(takes).cloned()))
    } else {
        vec![(case, pipelines.to_vec())]
    };
    state.summary.borrow_mut().programs += 1;
    // What was taken out for every pipeline does not count as tested.
    let mut constructs = BTreeSet::new();
    let mut most_input_sets = 1;
    for (case, pipelines) in &variants {
        let variant = Variant { number, case, other_inputs: &other_inputs };
        let tried = try_variant(state, pool, variant, pipelines).await?;
        constructs.extend(tried.constructs);
        most_input_sets = most_input_sets.max(tried.most_input_sets);
    }
    state.census.borrow_mut().count(&constructs);
    for construct in &constructs {
        *state.summary.borrow_mut().constructs.entry(construct.to_string()).or_default() += 1;
    }
    state.summary.borrow_mut().input_sets += most_input_sets;
    Ok(())
}

/// A program as some of the pipelines get it.
struct Variant<'a> {
    number: u64,
    case: &'a Case,
    other_inputs: &'a [Inputs],
}

struct TriedVariant {
    constructs: BTreeSet<Construct>,
    /// The most sets of inputs that one of the pipelines executed.
    most_input_sets: u64,
}

async fn try_variant(
    state: &CampaignState<'_>,
    pool: &mut WorkerPool<'_>,
    Variant { number, case, other_inputs }: Variant<'_>,
    pipelines: &[Pipeline],
) -> Result<TriedVariant> {
    let other_cases: Vec<Case> = other_inputs
        .iter()
        .map(|inputs| Case { inputs: Some(inputs.clone()), expected: None, ..case.clone() })
        .collect();
    let analysed = &AnalysedCase::new(case);
    let on_other_inputs: Vec<_> = other_cases.iter().map(|other| analysed.with_inputs_of(other)).collect();
    let constructs = analysed.constructs();

    let cache = Cache::default();
    let options = RunOptions { cache: Some(&cache), route: state.route(number), ..state.options() };
    let mut passing = Vec::new();
    // Each fault so far, with the stages that led to it.
    let mut faults: Vec<(&[Step], JobResult)> = Vec::new();
    let mut most_input_sets = 1;
    for pipeline in pipelines {
        if !pipeline.scope().takes(case, &constructs) {
            continue;
        }
        // Chains that start alike fail alike, and that is one occurrence.
        if let Some((_, result)) = faults.iter().find(|(start, _)| pipeline.steps().starts_with(start)) {
            tally::count_job(state, pipeline, &JobResult { pipeline: pipeline.name(), ..result.clone() })?;
            continue;
        }

        let tried = try_input_sets(pool, Job::new(analysed, pipeline, options), &on_other_inputs).await;
        most_input_sets = most_input_sets.max(tried.input_sets);
        let result = judge_and_record(state, pool, number, tried.investigation).await?;
        tally::count_job(state, pipeline, &result)?;
        // A driver's fault says nothing of the next adapter.
        if result.outcome.is_fault() && result.stage != Some(Stage::Driver) && result.flaky.is_none() {
            faults.push((&pipeline.steps()[..result.steps.len().max(1)], result));
        } else if result.outcome == Outcome::Ok {
            passing.push(pipeline);
        }
    }
    apply_checks(state, pool, number, case, &passing, options).await?;
    Ok(TriedVariant { constructs, most_input_sets })
}

/// The set of inputs that stands for a job: the first on which it looks wrong, or else its own.
struct TriedInputs<'j, 'c> {
    investigation: Investigation<'j, 'c>,
    /// How many sets were executed.
    input_sets: u64,
}

/// Compiles the program once, and executes it on each of its sets of inputs on which it is defined.
async fn try_input_sets<'j, 'c>(
    pool: &mut WorkerPool<'_>,
    job: Job<'j, 'c>,
    on_other_inputs: &'j [AnalysedCase<'c>],
) -> TriedInputs<'j, 'c> {
    let mut investigation = Investigation::new(job);
    let first_run = investigation.judge(pool, Depth::Glance).await;
    let mut input_sets = 1;
    let result = &first_run.result;
    if result.outcome == Outcome::Ok && result.compared && result.executed {
        for analysed in on_other_inputs {
            let other = job.with_case(analysed);
            let Some(looks_wrong) = looks_wrong_on(pool, other, &first_run).await else { continue };
            input_sets += 1;
            // Trying every lane layout is slow, and only a case that will be stored needs it.
            if looks_wrong && other.reference().shown_defined().is_ok() {
                return TriedInputs { investigation: Investigation::new(other), input_sets };
            }
        }
    }
    TriedInputs { investigation, input_sets }
}

/// Gives what `first_run` executed the inputs of `other`. `None` if the program is undefined on them.
async fn looks_wrong_on(
    pool: &mut WorkerPool<'_>,
    other: Job<'_, '_>,
    first_run: &JudgedRun,
) -> Option<bool> {
    let environment = pool.environment;
    let mut looks_wrong = None;
    for (adapter, executable) in first_run.run.executables.with_adapters(other, environment) {
        // An adapter that declined the first inputs declines these too.
        let name = adapter.facts().id().driver;
        if !first_run.result.executed_by.iter().any(|run| run.adapter == name) {
            continue;
        }
        let layout = lane_layout(pool, other, &adapter, first_run.run.observation.outputs()).await;
        if !other.reference().is_defined_under(layout.as_ref()) {
            continue;
        }
        let _shared = environment.machine.read().await;
        let Ok(dispatched) = dispatch(pool, other, &adapter, executable).await else { continue };
        if dispatched.outputs.is_err() || other.reference().shows_wrong(&dispatched) {
            return Some(true);
        }
        looks_wrong = Some(false);
    }
    looks_wrong
}

async fn apply_checks(
    state: &CampaignState<'_>,
    pool: &mut WorkerPool<'_>,
    number: u64,
    case: &Case,
    passing: &[&Pipeline],
    options: RunOptions<'_>,
) -> Result<()> {
    for check in state.programs.checks(number, &state.campaign.checks) {
        let Some(derived) = state.programs.derive(number, check, case) else { continue };
        let analysed = AnalysedCase::new(&derived);
        for (position, pipeline) in passing.iter().enumerate() {
            // A rule breaker goes no further than the first stage, which chains may share.
            if check == Check::Rules
                && passing[..position].iter().any(|earlier| earlier.first() == pipeline.first())
            {
                continue;
            }
            if check == Check::Twins
                && state.programs.is_steered(number)
                && state.steering.would_trip(&derived, pipeline)
            {
                continue;
            }
            let investigation = Investigation::new(Job::new(&analysed, pipeline, options));
            let result = judge_and_record(state, pool, number, investigation).await?;
            tally::count_check(state, pipeline, check, &result);
        }
    }
    Ok(())
}

/// Gives a job its verdict, and stores a fault.
async fn judge_and_record(
    state: &CampaignState<'_>,
    pool: &mut WorkerPool<'_>,
    number: u64,
    mut investigation: Investigation<'_, '_>,
) -> Result<JobResult> {
    let mut first = investigation.judge(pool, Depth::Glance).await.result;
    let mut job = investigation.job;
    // The driver is the proof, so it gets each job that the interpreter has not passed. The cache spares the compiler.
    if first.verdict != Verdict::Passed && job.options.route == Route::InterpreterFirst {
        job.options.route = Route::Both;
        if !first.executed_by.is_empty() {
            investigation = Investigation::new(job);
            first = investigation.judge(pool, Depth::Glance).await.result;
        }
    }
    if first.verdict == Verdict::Passed || is_shared_with_partner(state, pool, job, &first).await {
        return Ok(first);
    }
    let Examined { result, explanation } = findings::examine(state, pool, investigation, &first).await?;
    if let Some(explanation) = explanation
        && !is_shared_with_partner(state, pool, job, &result).await
    {
        let failure = Failure { case: job.case().clone(), result: result.clone() };
        findings::record(state, pool, number, job.pipeline, failure, explanation).await?;
    }
    Ok(result)
}

/// In a check of two builds, whether `result` is a fault that the other build has too, or cannot be cleared of.
async fn is_shared_with_partner(
    state: &CampaignState<'_>,
    pool: &mut WorkerPool<'_>,
    job: Job<'_, '_>,
    result: &JobResult,
) -> bool {
    let Some(partner) = state.campaign.partner(job.pipeline) else { return false };
    let other = judge_once(pool, job.with_pipeline(&partner)).await.result;
    if result.gap() == Some(Gap::NotExecuted) && other.executed {
        tally::note_shortfall(state, result);
    }
    result.outcome.is_fault() && !oracles::is_spared(result, &other)
}
