//! Judges what the interpreter made of a stage's output, and settles that with what a driver made of it.

use model::{Gap, JobResult, Outcome, Stage, Verdict};

use super::context::{Context, ResultOrQuestion};
use super::{Depth, chain, execution};
use crate::observation::{Cause, Dispatch, Question, Runner};
use crate::reference::Judgement;

/// Only the stage that made the code took part, so a wrong result is that stage's, or an earlier one's in a chain.
pub(super) fn judge(context: &Context<'_>, ours: &Dispatch) -> ResultOrQuestion {
    let result = match &ours.outputs {
        Ok(outputs) => execution::judge_outputs(context, ours, outputs)?,
        Err(error) if error.cause == Cause::TimedOut => never_ends(context),
        Err(error) => context.result_of_error(error),
    };
    if result.outcome == Outcome::WrongCode { blame(context, ours, result) } else { Ok(result) }
}

fn never_ends(context: &Context<'_>) -> JobResult {
    let compiler = context.observation().last.tool.stage;
    context.fault(Outcome::WrongCode, Some(compiler), "the compiled shader never ends")
}

fn blame(context: &Context<'_>, ours: &Dispatch, mut fault: JobResult) -> ResultOrQuestion {
    fault.evidence.extend(hazard_sentence(ours));
    if context.depth == Depth::Glance { Ok(fault) } else { chain::blame_earlier_stages(context, fault) }
}

fn hazard_sentence(ours: &Dispatch) -> Option<String> {
    let Runner::Interpreter(Some(hazard)) = ours.runner else { return None };
    Some(format!("The compiled code relies on {hazard}, and the source does not."))
}

/// Gives the result of a job that `driver` has judged, and that the interpreter ran too. The interpreter counts only where
/// the right answers are known: elsewhere, each of the two may have picked its own.
pub(super) fn settle(context: &Context<'_>, mut driver: JobResult, ours: &Dispatch) -> ResultOrQuestion {
    let reference = context.job.reference;
    let is_unchecked =
        matches!(driver.gap(), Some(Gap::NotExecutable | Gap::NotExecuted | Gap::NoRightAnswer));
    let mut fault = match &ours.outputs {
        Ok(outputs) => match reference.judge(ours, outputs) {
            Judgement::Right if is_unchecked => {
                let mut passed = execution::right(context, ours, outputs);
                if !passed.compared && driver.executed {
                    return Ok(driver);
                }
                let why = driver.detail.lines().next().unwrap_or_default();
                passed.evidence.push(format!("Only the interpreter checked it. With the driver, {why}."));
                return Ok(as_interpreted(passed, ours));
            }
            Judgement::Wrong { on_trust: false, .. } => execution::judge_outputs(context, ours, outputs)?,
            _ => return Ok(driver),
        },
        Err(error) if error.cause == Cause::TimedOut => never_ends(context),
        Err(_) => return Ok(driver),
    };

    let driver_ran_it = context.observation().dispatch().is_some();
    if driver_ran_it && driver.outcome == Outcome::WrongCode && driver.stage.is_some_and(Stage::is_compiler) {
        if let Some(hazard) = hazard_sentence(ours) {
            driver.evidence.push(hazard);
            driver.uncertain &= context.job.is_chain;
        }
        return Ok(driver);
    }
    if driver.gap() == Some(Gap::SetupFailed) {
        return Ok(driver);
    }
    weigh_driver(context, &driver, ours, &mut fault)?;
    blame(context, ours, as_interpreted(fault, ours))
}

fn as_interpreted(result: JobResult, ours: &Dispatch) -> JobResult {
    let actual = ours.outputs.as_ref().ok().cloned();
    JobResult { adapter: Some(ours.adapter.clone()), executed: actual.is_some(), actual, ..result }
}

/// Adds to a `fault` that only the interpreter shows why the driver does not.
fn weigh_driver(
    context: &Context<'_>,
    driver: &JobResult,
    ours: &Dispatch,
    fault: &mut JobResult,
) -> Result<(), Question> {
    let reference = context.job.reference;
    let Some(theirs) = context.observation().dispatch().filter(|_| driver.verdict == Verdict::Passed) else {
        let why = driver.detail.lines().next().unwrap_or_default();
        fault.evidence.push(format!("No driver confirms it. There the job gives {}: {why}", driver.label()));
        return Ok(());
    };
    let name = &theirs.adapter;
    if hazard_sentence(ours).is_some() {
        fault.evidence.push(format!("{name} happens to give the right values."));
    } else if theirs.wave_size != ours.wave_size && reference.runnable().is_ok_and(hlsl::Program::uses_waves)
    {
        fault.evidence.push(format!("It needs a wave size of {}, and is right on {name}.", ours.wave_size));
    } else {
        // Nothing explains why they differ, so our reading of the code may be what is wrong.
        fault.uncertain = true;
        fault.evidence.push(format!("{name} gives the right values."));
        if context.depth >= Depth::AllWitnesses
            && let Ok(second) =
                &context.evidence.other_drivers.as_ref().ok_or(Question::OtherDrivers)?.second_driver
        {
            if reference.shows_wrong(second) {
                fault.uncertain = false;
                fault.evidence.push(format!("{} does not.", second.adapter));
            } else if second.outputs.is_ok() {
                fault.evidence.push(format!("So does {}. hlslsmith may misread the code.", second.adapter));
            }
        }
    }
    Ok(())
}
