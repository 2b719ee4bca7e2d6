//! Judges a stage that made no valid output. A crash is always a fault, and a refusal only if the shader is valid.

use model::{Format, Gap, JobResult, Outcome, Stage};

use super::context::{Context, ResultOrQuestion};
use super::severity::is_orderly_refusal;
use super::{OnRecord, PeerRole, chain};
use crate::diagnostics::cites_rule_for_authors;
use crate::excuses::{self, Refusal};
use crate::observation::{Cause, Question, StageError};
use crate::reference::Reference;

/// What other runs, other builds and the record show about a shader that a stage refuses.
#[derive(Default)]
struct KnownValidity {
    /// Some build of this pipeline compiles it, or the record says that it is valid.
    is_valid: bool,
    /// An older version of this pipeline compiles it.
    older_compiles: bool,
    /// If this build must compile the shader, so that no excuse applies, this sentence says why.
    must_compile: Option<String>,
    /// The build that shows a wide program to be valid.
    witness: Option<String>,
}

fn known_validity(context: &Context<'_>) -> Result<KnownValidity, Question> {
    let job = context.job;
    let position = context.observation().earlier.len();
    let mut known =
        KnownValidity { is_valid: job.on_record != OnRecord::Nothing, ..KnownValidity::default() };
    if job.on_record == OnRecord::Compiles {
        known.must_compile = Some("It is on record that this pipeline compiles the shader.".into());
    }
    if let Some(peer) = context.peer()?
        && peer.observation.got_past(position)
    {
        let is_same_pipeline = peer.name.kind == job.pipeline.kind;
        known.is_valid |= is_same_pipeline || peer.role == PeerRole::Baseline;
        known.older_compiles = is_same_pipeline && peer.role == PeerRole::Earlier;
        if peer.role == PeerRole::Baseline {
            known.must_compile = Some(format!("The baseline, {}, compiles the shader.", peer.name));
        }
    }
    let is_in_doubt = !known.is_valid && !context.front_end_accepts();
    if is_in_doubt && context.case().flags.is_wide() && context.observation().last.tool.stage == Stage::Dxc {
        let witness = context.evidence.witness.as_ref().ok_or(Question::Witness)?;
        if let Ok(witness) = witness
            && witness.compiled.is_ok()
        {
            known.is_valid = true;
            known.witness = Some(witness.label.clone());
        }
    }
    if context.all_runs.iter().any(|run| run.observation.got_past(position)) {
        known.is_valid = true;
        known.must_compile = Some("The same build compiles the shader in another run.".into());
    }
    Ok(known)
}

pub(super) fn judge_stage_error(context: &Context<'_>, error: &StageError) -> ResultOrQuestion {
    if !is_orderly_refusal(error) {
        let mut result = context.result_of_error(error);
        if error.with_added_flags {
            result
                .evidence
                .push("The case's own flags compile. This is with the flags that executing needs.".into());
        }
        return Ok(result);
    }
    if error.with_added_flags {
        // The user's own command line gets the verdict, and ours may contradict it.
        let detail = format!("with the flags that executing needs, it is refused: {}", error.detail);
        return Ok(context.not_checked(Gap::NotExecuted, None, detail));
    }

    let observation = context.observation();
    let known = known_validity(context)?;
    let translated = observation.translated.as_ref().map(|case| Reference::new(case, case.flags.language()));
    let mut fault = context.result_of_error(error);
    if let Some(witness) = &known.witness {
        fault.evidence.push(format!("{witness} compiles the shader."));
    }
    if let Some(reason) = &known.must_compile {
        fault.evidence.push(reason.clone());
    } else if error.cause == Cause::ErrorReturn {
        let refusal = Refusal {
            tool: &observation.last.tool,
            diagnostics: &error.detail,
            reference: translated.as_ref().unwrap_or(context.job.reference),
            is_valid: known.is_valid || context.front_end_accepts(),
            older_compiles: known.older_compiles,
        };
        // Undefined behaviour in a translator's HLSL excuses the compiler, and is then the fault of an earlier stage.
        if let Some((excuse, grounds)) = excuses::find(&refusal)
            && !(excuse.is_for_undefined_behaviour() && chain::was_rewritten(context))
        {
            let mut excused = context.excused(excuse.name, error.stage, &error.detail);
            excused.evidence.push(grounds);
            return Ok(excused);
        }
    }

    if let Some(translated) = &translated
        && chain::was_rewritten(context)
    {
        return chain::judge_refused_translation(context, translated, fault);
    }
    let reads_source = observation.earlier.iter().all(|run| run.tool.writes == Format::Hlsl);
    if reads_source {
        return judge_validity(context, &known, fault);
    }
    // The stage's input is a binary that passed our validator.
    Ok(fault)
}

/// A refusal of the user's own text is a fault only if something shows that the text is valid.
fn judge_validity(context: &Context<'_>, known: &KnownValidity, mut fault: JobResult) -> ResultOrQuestion {
    let is_twin = context.case().original().is_some();
    let mut original_compiles = false;
    if is_twin {
        let original = context.evidence.original.as_ref().ok_or(Question::Original)?;
        original_compiles = original.got_past(context.observation().earlier.len());
        if original_compiles {
            fault.evidence.push("It compiles the original, of which this is a twin.".into());
        }
    }
    if context.front_end_accepts() {
        return Ok(fault);
    }

    let is_about_undefined_behaviour = excuses::reports_undefined_behaviour(&fault.detail);
    // A twin's dead code need not be defined, so its original does not speak for it there.
    if known.is_valid || (original_compiles && !is_about_undefined_behaviour) {
        fault.uncertain = !known.is_valid;
        if is_about_undefined_behaviour && known.must_compile.is_none() {
            fault.uncertain = true;
            fault.evidence.push("The shader is beyond our front end, so the charge may be true.".into());
        }
        return Ok(fault);
    }
    // DXC leaves some mistakes to its validator. With inline SPIR-V, the shader's author answers for the output.
    let may_be_the_authors = is_twin
        || is_about_undefined_behaviour
        || cites_rule_for_authors(&fault.detail)
        || context.case().texts().any(|text| text.contains("vk::ext_"));
    if fault.outcome == Outcome::Rejected || may_be_the_authors {
        return Ok(context.not_checked(Gap::MayBeInvalid, fault.stage, fault.detail));
    }
    fault.uncertain = true;
    fault
        .evidence
        .push("The shader is beyond our front end, and may itself break the validator's rule.".into());
    Ok(fault)
}
