//! Outputs for which the interpreter has no answer. They can still differ from another build's. That is a result, though
//! nobody can be blamed for it.

use model::{Gap, JobResult, Outcome, Outputs};

use super::PeerRole;
use super::context::{Context, PeerRun, ResultOrQuestion};
use crate::noise::Noise;
use crate::observation::{Dispatch, Question};
use crate::outputs::first_difference;
use crate::reference::NoAnswer;

/// Makes a result for outputs that are not the `expected` ones, with no stage to blame.
pub(super) fn differs(context: &Context<'_>, expected: Outputs, difference: &str, note: &str) -> JobResult {
    let mut result = context.fault(Outcome::Differs, None, difference);
    result.compared = true;
    result.expected = Some(expected);
    result.evidence.push(note.into());
    result
}

/// The peer's run, if the job must give the same outputs as it.
fn leading_peer<'a>(context: &Context<'a>) -> Result<Option<PeerRun<'a>>, Question> {
    let Some(peer) = context.peer()? else { return Ok(None) };
    match peer.role {
        PeerRole::Baseline | PeerRole::Earlier => Ok(Some(peer)),
        PeerRole::Later => Ok(None),
    }
}

fn compared_with(peer: &PeerRun<'_>, result: JobResult) -> JobResult {
    JobResult { compared: true, peer: Some(peer.name.clone()), ..result }
}

/// Judges `outputs` by the peer. `why` says why the interpreter has no answer.
pub(super) fn judge_without_answer(
    context: &Context<'_>,
    dispatch: &Dispatch,
    outputs: &Outputs,
    why: &str,
) -> ResultOrQuestion {
    let reference = context.job.reference;
    if reference.answer_for(dispatch, outputs).is_err_and(|why| why.is_undefined()) {
        return Ok(context.not_checked(
            Gap::NoRightAnswer,
            None,
            format!("it has no one right answer: {why}"),
        ));
    }
    let Some(result) = against_peer(context, outputs, &Noise::of(reference))? else {
        return Ok(context.not_checked(Gap::NoRightAnswer, None, why));
    };
    if result.outcome == Outcome::Differs && !context.evidence.steady.ok_or(Question::Steady)? {
        let detail = "the outputs vary between runs of one binary";
        return Ok(context.not_checked(Gap::NoRightAnswer, None, detail));
    }
    Ok(result)
}

/// Compares `outputs` with the peer's. It gives `None` if there are no outputs of a peer to compare with.
fn against_peer(
    context: &Context<'_>,
    outputs: &Outputs,
    noise: &Noise,
) -> Result<Option<JobResult>, Question> {
    let Some(peer) = leading_peer(context)? else { return Ok(None) };
    let Some(theirs) = peer.observation.outputs() else { return Ok(None) };
    let expected = noise.nearest(theirs, outputs);
    let result = match first_difference(&expected, outputs) {
        None => context.passed(""),
        Some(difference) => {
            let note = format!("The expected outputs are those of {}. Nobody is blamed.", peer.name);
            differs(context, expected, &difference, &note)
        }
    };
    Ok(Some(compared_with(&peer, result)))
}

/// Judges a dispatch that did not end. `why` says why the interpreter cannot show that it should.
pub(super) fn judge_endless_without_answer(context: &Context<'_>, why: &NoAnswer) -> ResultOrQuestion {
    let peer = leading_peer(context)?;
    let mut endless = context.fault(Outcome::Differs, None, "the compiled shader does not end");
    if context.case().expected.is_some() {
        endless.evidence.push("The file expects it to end. Nobody is blamed.".into());
    } else if let Some(peer) = peer
        && peer.observation.outputs().is_some()
    {
        endless.evidence.push(format!("That of {} ends. Nobody is blamed.", peer.name));
        endless.peer = Some(peer.name.clone());
    } else {
        let detail = format!("the dispatch did not end, and the shader itself may not: {why}");
        return Ok(context.not_checked(Gap::NotExecuted, None, detail));
    }
    Ok(endless)
}

/// A candidate whose binary is the baseline's, byte for byte, cannot behave differently. It needs no run.
pub(super) fn pass_if_identical(context: &Context<'_>, result: JobResult) -> ResultOrQuestion {
    if result.outcome != Outcome::Ok || result.compared {
        return Ok(result);
    }
    if let Some(peer) = context.peer()?
        && peer.role == PeerRole::Baseline
        && peer.observation.has_binary_of(context.observation())
    {
        return Ok(compared_with(&peer, context.passed("its binary is the baseline's")));
    }
    Ok(result)
}
