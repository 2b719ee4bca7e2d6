//! One case that a user brought, through several pipelines.

use std::path::PathBuf;

use hlsl::{ErrorKind, Unit};
use model::{Case, Format, JobResult, Outcome, PipelineName, Stage, Terms};
use oracles::{Interpretation, Reference};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use crate::bench::Bench;
use crate::features;
use crate::job::{Attempt, Subject};
use crate::pipeline::Pipeline;

/// Made-up inputs are whole numbers from the first of these ranges on which the program is well defined.
const INPUT_RANGES: [(u8, u8); 4] = [(1, 15), (1, 3), (0, 1), (1, 1)];
/// How far the interpreter follows a program to see whether a range suits it.
const TRIAL_STEPS: u64 = 1_000_000;
/// For the interpreter, on a machine without an adapter.
const USUAL_WAVE_SIZE: u32 = 32;

pub struct CaseVerdict {
    /// As it ran, with any inputs that were made up for it.
    pub case: Case,
    pub inputs_are_seeded: bool,
    /// Whether our front end takes it.
    pub is_vouched_for: bool,
    pub interpretation: Interpretation,
    /// Empty if the case is past a limit.
    pub results: Vec<JobResult>,
    /// What each stage made, and the SPIR-V that a driver got, under a folder for each pipeline.
    pub files: Vec<(PathBuf, Vec<u8>)>,
    /// Those that refused a program which is not known to be valid. Their outcome is `unsupported`.
    pub refusing: Vec<PipelineName>,
    /// Why the case itself is at fault, if it is.
    pub bad_input: Option<String>,
}

impl Bench<'_> {
    /// A compute or pixel shader without inputs gets some from `seed`.
    pub async fn judge_case(&mut self, given: &Case, pipelines: &[Pipeline], seed: u64) -> CaseVerdict {
        let unit = match Unit::of(given) {
            Err(error) if error.kind == ErrorKind::Limit => {
                return CaseVerdict::refused(given, error.to_string());
            }
            unit => unit.ok(),
        };
        let is_bare =
            given.inputs.is_none() && given.terms.compile_only.is_none() && given.flags.profile.can_execute();
        let mut case =
            unit.as_ref().filter(|_| is_bare).map_or_else(|| given.clone(), |unit| seeded(given, unit, seed));
        let wave_size = self.settle_wave_size(&mut case, unit.as_ref());
        drop(unit);
        let unexecuted = std::cell::OnceCell::new();
        let mut subject = Subject::new(&case);
        let interpretation = subject.own_reference().interpretation(wave_size);
        if matches!(
            (&interpretation, is_bare),
            (Interpretation::PastLimit(_), _) | (Interpretation::TooLong(_), true)
        ) {
            let terms =
                Terms { compile_only: Some("a shader that may never end".into()), ..case.terms.clone() };
            subject = Subject::new(unexecuted.get_or_init(|| Case { terms, ..case.clone() }));
        }
        let (inputs_are_seeded, mut results, mut files) =
            (is_bare && case.inputs.is_some(), Vec::new(), Vec::new());
        for pipeline in pipelines {
            let adapter = subject.through(pipeline).adapter(self.lab);
            let has = |feature: &str| features::has(feature, pipeline, adapter.as_ref());
            results.push(match features::unmet(&case.terms, &has) {
                Some(why) => JobResult::new(pipeline.name(), Outcome::Unsupported, None, why),
                None => {
                    let job = subject.through(pipeline);
                    let attempt = self.attempt(job).await;
                    files.extend(files_of(&attempt, pipeline));
                    let mut first = attempt.result;
                    if inputs_are_seeded {
                        first = without_blame_for_our_inputs(first, job.reference());
                    }
                    self.confirmed(first, job).await
                }
            });
        }
        let refusing = excuse_refusals(&mut results, &subject, pipelines);
        let bad_input = bad_input(&subject, &interpretation, &results, &refusing);
        let is_vouched_for = subject.own_reference().program().is_ok();
        drop(subject);
        CaseVerdict {
            case,
            inputs_are_seeded,
            is_vouched_for,
            interpretation,
            results,
            files,
            refusing,
            bad_input,
        }
    }

    /// SPIR-V has no `[WaveSize]`, so a shader that has one runs only where the adapter can be set to it.
    fn settle_wave_size(&self, case: &mut Case, unit: Option<&Unit>) -> u32 {
        let is_mentioned = case.texts().any(|text| text.contains("[WaveSize"));
        let demanded = is_mentioned
            .then(|| unit?.guess().map_or(Some(None), |guess| guess.wave_size().map(Some)))
            .flatten();
        if let Some((inputs, size)) = case.inputs.as_mut().zip(demanded) {
            inputs.wave_size = size;
        }
        let sizes = self.lab.adapter().and_then(|adapter| adapter.suiting(case).facts.wave_sizes);
        if demanded.is_some_and(|size| size.zip(size) != sizes) {
            case.terms
                .compile_only
                .get_or_insert_with(|| "a `[WaveSize]` that the adapter cannot be set to".into());
        }
        sizes.map_or(USUAL_WAVE_SIZE, |(_, most)| most)
    }
}

impl CaseVerdict {
    fn refused(case: &Case, why: String) -> Self {
        let (results, files, refusing) = Default::default();
        let interpretation = Interpretation::PastLimit(why.clone());
        Self {
            case: case.clone(),
            inputs_are_seeded: false,
            is_vouched_for: false,
            interpretation,
            results,
            files,
            refusing,
            bad_input: Some(why),
        }
    }
}

fn files_of(attempt: &Attempt, pipeline: &Pipeline) -> impl Iterator<Item = (PathBuf, Vec<u8>)> {
    let made = (1..)
        .zip(pipeline.steps())
        .zip(&attempt.trail)
        .map(|((number, step), product)| (step.output_file(number), product.bytes.clone()));
    let is_translated = attempt.trail.last().is_some_and(|last| last.format != Format::Spirv);
    let translated = attempt
        .built
        .iter()
        .filter(move |_| is_translated)
        .map(|built| ("executed.spv".into(), crate::spirv::bytes(&built.spirv)));
    let folder = PathBuf::from(pipeline.name().to_string());
    made.chain(translated).map(move |(name, bytes)| (folder.join(name), bytes))
}

fn seeded(bare: &Case, unit: &Unit, seed: u64) -> Case {
    let declarations = unit.declarations();
    let choices = INPUT_RANGES.map(|(least, most)| {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        declarations.inputs(&mut || least + (random.next_u32() % u32::from(most - least + 1)) as u8)
    });
    let is_final = |ran: Result<(), hlsl::Error>| {
        !ran.is_err_and(|error| matches!(error.kind, ErrorKind::Undefined | ErrorKind::Limit))
    };
    let strictly = unit.check().ok().and_then(|program| {
        choices.iter().find(|inputs| {
            is_final(
                hlsl::interpret::Interpreter::new(&program, inputs)
                    .max_steps(TRIAL_STEPS)
                    .run_sampled_layouts()
                    .map(drop),
            )
        })
    });
    let leniently = || {
        unit.guess().ok().and_then(|guess| {
            choices.iter().find(|inputs| is_final(guess.run(inputs, USUAL_WAVE_SIZE, TRIAL_STEPS).map(drop)))
        })
    };
    Case { inputs: strictly.or_else(leniently).or(choices.first()).cloned(), ..bare.clone() }
}

/// Executing a bare shader was our idea. What goes wrong after the compiler counts only if the program is well
/// defined, and is no matter of time or memory.
fn without_blame_for_our_inputs(result: JobResult, reference: &Reference<'_>) -> JobResult {
    let is_cost = matches!(result.outcome, Outcome::Hang | Outcome::OutOfMemory);
    match result.stage {
        Some(stage @ (Stage::Driver | Stage::DxilSpirv)) if is_cost || reference.shown_defined().is_err() => {
            let detail = format!(
                "it cannot be executed on made-up inputs, for which {stage} gives {}: {}",
                result.outcome, result.detail
            );
            JobResult::new(result.pipeline, Outcome::Ok, None, detail)
        }
        _ => result,
    }
}

/// A refusal is a fault only if our front end, or another version of the compiler, takes the program.
fn excuse_refusals(
    results: &mut [JobResult],
    subject: &Subject<'_>,
    pipelines: &[Pipeline],
) -> Vec<PipelineName> {
    let compiled = JobResult::got_past_first_stage;
    // A twin is held against its original instead.
    if subject.case.original().is_some() {
        return Vec::new();
    }
    let accepting: Vec<_> =
        results.iter().filter(|result| compiled(result)).map(|result| result.pipeline.kind).collect();
    let mut refusing = Vec::new();
    for (result, pipeline) in results.iter_mut().zip(pipelines).filter(|(result, _)| !compiled(result)) {
        if subject.through(pipeline).reference().program().is_err() && !accepting.contains(&pipeline.kind()) {
            // With inline SPIR-V, the shader's author answers for the output.
            let is_authored = oracles::cites_rule_for_authors(&result.detail)
                || subject.case.texts().any(|text| text.contains("vk::ext_"));
            if result.outcome == Outcome::Rejected
                || (result.outcome == Outcome::InvalidOutput && is_authored)
            {
                result.outcome = Outcome::Unsupported;
                refusing.push(pipeline.name());
            } else if result.outcome == Outcome::InvalidOutput && !result.uncertain {
                result.uncertain = true;
                result.evidence.push(
                    "The shader is beyond our front end, and may itself break the validator's rule.".into(),
                );
            }
        }
    }
    refusing
}

fn bad_input(
    subject: &Subject<'_>,
    interpretation: &Interpretation,
    results: &[JobResult],
    refusing: &[PipelineName],
) -> Option<String> {
    let (case, nothing_ran) =
        (subject.case, results.iter().all(|result| result.outcome == Outcome::Unsupported));
    let misses_expectation = |result: &JobResult| {
        result.outcome == Outcome::Ok
            && result
                .actual
                .as_ref()
                .is_some_and(|actual| oracles::missed_expectation(case, actual).is_some())
    };
    let only_builtin = results.iter().all(|result| result.pipeline.kind == model::PipelineKind::Builtin);
    match (subject.own_reference().program(), interpretation) {
        (_, Interpretation::PastLimit(why)) => Some(why.clone()),
        (Err(error), _)
            if nothing_ran
                && !case.terms.must_refuse
                && case.broken_rule().is_none()
                && (!refusing.is_empty() || (error.kind == ErrorKind::Invalid && only_builtin)) =>
        {
            let refusals = results.iter().filter(|result| refusing.contains(&result.pipeline));
            let refusals: String =
                refusals.map(|result| format!("\n{}: {}", result.pipeline, result.detail)).collect();
            Some(format!("nothing accepts this shader\nbuiltin: {error}{refusals}"))
        }
        (_, Interpretation::Answer { doubt: None, difference: Some(difference), .. })
            if results.iter().any(misses_expectation) =>
        {
            Some(format!(
                "the file's expected outputs are not the program's: by the interpreter, {difference}"
            ))
        }
        _ => None,
    }
}
