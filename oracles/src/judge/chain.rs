//! Blame among the stages of a chain, which is a pipeline of more than one stage.

use model::{Format, Gap, JobResult, Outcome, Stage};

use super::context::{Context, ResultOrQuestion, blame_step};
use super::severity::{Severity, is_orderly_refusal, severity};
use crate::blame::{Opinion, blame_upstream};
use crate::diagnostics::cites_rule_for_authors;
use crate::excuses::{is_undefined_behaviour_plausible, reports_undefined_behaviour};
use crate::observation::{Execution, NoneInstalled, OtherCompiler, Question, StageRun};
use crate::reference::{Judgement, Reference};

/// Whether the later stages of a chain need not run, since this one has already gone wrong.
pub fn ends_chain(reference: &Reference<'_>, run: &StageRun) -> bool {
    let Ok(output) = &run.output else { return true };
    if output.interpreted.as_ref().is_some_and(|ours| reference.shows_wrong(ours)) {
        return true;
    }
    let error = match &output.execution {
        Execution::NotTried => return false,
        Execution::Stopped(error) => error,
        Execution::Dispatched(dispatch) => match &dispatch.outputs {
            Ok(outputs) => return matches!(reference.judge(dispatch, outputs), Judgement::Wrong { .. }),
            Err(error) => error,
        },
    };
    match severity(error) {
        Severity::Failure(_) => reference.program().is_ok(),
        Severity::NoFailure(gap) => gap == Gap::SetupFailed,
    }
}

/// Whether the last stage was given HLSL that is not the case's own.
pub(super) fn was_rewritten(context: &Context<'_>) -> bool {
    context.observation().translated.as_ref().is_some_and(|case| case.source != context.case().source)
}

/// Decides whether a compiler that refused an earlier stage's HLSL is at fault, or that stage is. `fault` blames the
/// compiler.
pub(super) fn judge_refused_translation(
    context: &Context<'_>,
    translated: &Reference<'_>,
    mut fault: JobResult,
) -> ResultOrQuestion {
    let observation = context.observation();
    let is_about_undefined_behaviour = reports_undefined_behaviour(&fault.detail);
    if fault.outcome == Outcome::InvalidOutput
        && !is_about_undefined_behaviour
        && !cites_rule_for_authors(&fault.detail)
    {
        return Ok(fault);
    }
    if translated.program().is_ok()
        && !is_undefined_behaviour_plausible(&observation.last.tool, &fault.detail, translated)
    {
        fault.evidence.push("Our front end accepts the HLSL that it was given.".into());
        return Ok(fault);
    }
    match context.evidence.other_compiler.as_ref().ok_or(Question::OtherCompiler)? {
        Ok(OtherCompiler { label, compiled: Err(error) }) if is_orderly_refusal(error) => {
            let refuser = &observation.last.tool.label;
            fault.evidence.push(format!("{refuser} and {label} both refuse this stage's HLSL."));
            fault.outcome = Outcome::InvalidOutput;
            blame_step(&mut fault, observation.earlier.len() - 1);
            if is_about_undefined_behaviour {
                trace_undefined_behaviour(context, &mut fault)?;
            }
        }
        Ok(OtherCompiler { label, compiled: Ok(()) }) => {
            fault.uncertain = true;
            fault
                .evidence
                .push(format!("The HLSL that it was given is beyond our front end, and {label} accepts it."));
        }
        Ok(_) | Err(NoneInstalled) => {
            fault.uncertain = true;
            fault.evidence.push(
                "The HLSL that it was given is beyond our front end, and no other compiler has an answer."
                    .into(),
            );
        }
    }
    Ok(fault)
}

/// A faithful translator may have been handed the undefined behaviour that is in its HLSL. A driver can give an
/// undefined value the right bits by luck, and our interpreter does not.
fn trace_undefined_behaviour(context: &Context<'_>, fault: &mut JobResult) -> Result<(), Question> {
    let earlier = &context.observation().earlier;
    let Some(last_binary) = earlier.iter().rposition(|run| run.tool.writes != Format::Hlsl) else {
        return Ok(());
    };
    let upstream = context.evidence.upstream.as_ref().ok_or(Question::Upstream)?;
    for (position, checks) in upstream.iter().enumerate().take(last_binary + 1) {
        let is_binary = earlier[position].tool.writes != Format::Hlsl;
        if is_binary && checks.has(&Opinion::Wrong) {
            fault.evidence.push(format!("The output of {}, interpreted: wrong.", checks.stage));
            blame_step(fault, position);
            return Ok(());
        }
    }
    // Undefined behaviour that reaches no output leaves no trace.
    if last_binary + 2 == earlier.len() {
        fault.uncertain = true;
        fault.evidence.push("The undefined behaviour may have been in its input already.".into());
    }
    Ok(())
}

/// If `fault` blames the last compiler for wrong code, moves the blame to the first earlier output that is wrong too.
pub(super) fn blame_earlier_stages(context: &Context<'_>, mut fault: JobResult) -> ResultOrQuestion {
    let earlier = &context.observation().earlier;
    if earlier.is_empty() || !fault.stage.is_some_and(Stage::is_compiler) {
        return Ok(fault);
    }
    let upstream = context.evidence.upstream.as_ref().ok_or(Question::Upstream)?;
    let executed_right: Vec<bool> = earlier.iter().map(|run| context.executed_right(run)).collect();
    let blame = blame_upstream(upstream, &executed_right);
    if let Some(position) = blame.culprit {
        blame_step(&mut fault, position);
    }
    fault.uncertain |= blame.uncertain;
    fault.evidence.extend(blame.evidence);
    Ok(fault)
}
