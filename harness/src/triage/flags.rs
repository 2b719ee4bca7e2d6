//! Finds which flags of a pipeline's first command the fault needs. Most of those that we add only serve to execute.

use std::time::Duration;

use hlsl::{Construct, Unit};
use model::{Artifact, Case, Flags, Format, Outcome};
use oracles::observation::{Cause, StageError};
use toolchains::{Invocation, Manner};

use super::reproduce::Experiment;
use crate::pool::WorkerPool;
use crate::run::analysed_case::AnalysedCase;
use crate::run::job::Job;
use crate::run::stage::{StageInput, invocation};

/// Each try that hangs costs this much.
const HANG_LIMIT: Duration = Duration::from_secs(2);
/// The header has the version of SPIR-V, which follows the target environment.
const SPIRV_HEADER_BYTES: usize = 20;

/// What a compiler makes of the case, as far as it must stay the same.
#[derive(PartialEq)]
enum Answer {
    Code(Vec<u8>),
    Failure(Cause, String),
}

impl Answer {
    fn of(output: Result<Artifact, StageError>) -> Self {
        match output {
            Ok(code) if code.format == Format::Spirv => {
                Self::Code(code.bytes.get(SPIRV_HEADER_BYTES..).unwrap_or_default().into())
            }
            Ok(code) => Self::Code(code.bytes),
            Err(error) => Self::Failure(error.cause, oracles::masked_message(&error.detail)),
        }
    }
}

/// `None` unless the first stage is a compiler whose command line has the flags of a case.
pub(super) async fn needed_flags(
    pool: &mut WorkerPool<'_>,
    mut experiment: Experiment<'_>,
) -> Option<Vec<String>> {
    let Experiment { fault, case, pipeline, .. } = experiment;
    let step = pipeline.first();
    // A later stage's fault may need anything in this stage's output.
    let is_only_compiler = pipeline.steps().len() == 1 || fault.blamed_step() == Some(0);
    if !step.config.tool.takes_flags_of_case()
        || !is_only_compiler
        || fault.outcome == Outcome::Nondeterministic
    {
        return None;
    }
    if fault.outcome == Outcome::Hang {
        experiment.options.limits.time = experiment.options.limits.time.min(HANG_LIMIT);
    }
    let mut flags = Flags::parse(shlex::split(fault.commands.first()?)?.iter().map(String::as_str)).ok()?;
    let has_output = fault.needs_execution() || fault.outcome == Outcome::AcceptsInvalid;
    if has_output {
        flags = flags.without(|option| option[0].starts_with("-fvk-") && option[0].ends_with("-shift"));
    }
    let answer = compile(pool, experiment, &flags).await;
    if matches!(answer, Answer::Code(_)) != has_output {
        return None;
    }

    let constructs = constructs(case, &flags);
    let has_layout = constructs.iter().flatten().any(|construct| construct.depends_on_layout());
    let may_go = |option: &[String]| match option[0].as_str() {
        "-spirv" => false,
        "-HV" => fault.outcome != Outcome::AcceptsInvalid || !is_rule_of_one_language(case),
        "-fvk-use-dx-layout" => !(has_output && has_layout),
        // Where a compiler ignores a flag of the case, that may be the very fault.
        _ => !has_output || !case.flags.options.iter().any(|own| own == option),
    };
    let mut cuts = vec![flags.options.iter().filter(|option| may_go(option)).cloned().collect::<Vec<_>>()];
    cuts.extend(cuts[0].clone().into_iter().map(|option| vec![option]));
    for cut in cuts {
        let fewer = flags.without(|option| cut.iter().any(|unwanted| unwanted == option));
        let stays_valid = constructs.is_none() || self::constructs(case, &fewer).is_some();
        if fewer != flags && stays_valid && compile(pool, experiment, &fewer).await == answer {
            flags = fewer;
        }
    }
    Some(flags.words())
}

fn is_rule_of_one_language(case: &Case) -> bool {
    case.broken_rule().and_then(generators::Rule::named).is_none_or(|rule| rule.language.is_some())
}

/// `None` if our front end does not take the shader with these flags.
fn constructs(case: &Case, flags: &Flags) -> Option<Vec<Construct>> {
    let program = Unit::read(&case.source, &case.includes, flags).ok()?.check().ok()?;
    Some(program.constructs().iter().copied().collect())
}

async fn compile(pool: &mut WorkerPool<'_>, experiment: Experiment<'_>, flags: &Flags) -> Answer {
    let case = Case {
        includes: experiment.case.includes.clone(),
        ..Case::bare(&experiment.case.source, flags.clone())
    };
    let analysed = AnalysedCase::new(&case);
    let source = Artifact::source(&case);
    let step = experiment.pipeline.first();
    let job = Job::new(&analysed, experiment.pipeline, experiment.options);
    let usual = invocation(pool.environment, job, step, StageInput::hlsl(&source));
    // The command has the stage's own arguments already.
    let invocation = Invocation { manner: Manner::Verbatim, arguments: &[], ..usual };
    Answer::of(toolchains::run_stage(step.config.tool, &mut pool.tools, &invocation).await)
}
