//! Finds which faults of the catalogue a campaign's builds have, and which of those have come back.

use std::collections::BTreeMap;

use corpus::{CampaignRecord, CatalogueEntry};
use model::{CampaignSummary, PipelineName, Reproduces, Survey};
use toolchains::catalog::age;

use super::Knowledge;
use super::presence::{Presence, cases_for};
use crate::environment::Environment;
use crate::pipeline::Pipeline;
use crate::pool::WorkerPool;
use crate::self_test::self_test;

/// What the index says of this very build. It says nothing of one that a user brought.
pub(super) fn on_record(entry: &'static CatalogueEntry, pipeline: &Pipeline) -> Reproduces {
    let mut answer = Reproduces::Unknown;
    for (case, base) in cases_for(entry, pipeline) {
        let is_pinned = !base.has_own_build();
        let mut listed = case.row(base.kind()).into_iter().flat_map(|row| &row.versions);
        match listed.find(|(version, _)| is_pinned && version.as_deref() == base.version()) {
            Some((_, expected)) if expected.outcome.is_fault() => return Reproduces::Yes,
            Some(_) => answer = Reproduces::No,
            None => {}
        }
    }
    answer
}

/// Runs the cases of the entries that are not on record for a build, `slots` at a time. `announce` is called if there are any.
pub(crate) async fn survey(
    knowledge: &Knowledge,
    pipelines: &[Pipeline],
    environment: &Environment,
    slots: usize,
    announce: &dyn Fn(),
) -> BTreeMap<PipelineName, Survey> {
    let mut questions = Vec::new();
    for pipeline in pipelines {
        // The campaign will find out at once what is wrong with a build that fails on a trivial shader.
        if pipeline.has_own_build() && self_test(&mut WorkerPool::new(environment), pipeline).await.is_err() {
            continue;
        }
        for fault in knowledge.faults() {
            if let Some(entry) = fault.entry()
                && !cases_for(entry, pipeline).is_empty()
            {
                questions.push((pipeline, entry, fault));
            }
        }
    }
    if questions.iter().any(|(pipeline, entry, _)| on_record(entry, pipeline) == Reproduces::Unknown) {
        announce();
    }
    let ask = async |slot: usize| {
        let mut pool = WorkerPool::new(environment);
        let mut answers = Vec::new();
        for (pipeline, entry, fault) in questions.iter().skip(slot).step_by(slots) {
            let answer = match on_record(entry, pipeline) {
                Reproduces::Unknown => knowledge.presence(&mut pool, fault, pipeline).await,
                answer => Presence { answer, symptom: None },
            };
            answers.push((pipeline.name(), entry.name.clone(), answer));
        }
        answers
    };
    let mut surveys = BTreeMap::<PipelineName, Survey>::new();
    for (pipeline, name, Presence { answer, symptom }) in
        futures_util::future::join_all((0..slots).map(ask)).await.into_iter().flatten()
    {
        let survey = surveys.entry(pipeline).or_default();
        survey.has_assertions |= symptom.is_some_and(|symptom| symptom.is_assertion());
        match answer {
            Reproduces::Yes => survey.present.insert(name),
            Reproduces::No => survey.absent.insert(name),
            Reproduces::Unknown => false,
        };
    }
    surveys
}

/// The survey of the build that `pipeline` follows: its baseline, or else the one that was tested last.
fn survey_before<'a>(
    pipeline: &PipelineName,
    tonight: &'a CampaignSummary,
    earlier: &'a [CampaignRecord],
) -> Option<&'a Survey> {
    if !tonight.builds.is_empty() {
        return tonight
            .catalogue
            .get(&tonight.builds.iter().find(|pair| pair.candidate == *pipeline)?.baseline);
    }
    let surveys = || earlier.iter().rev().flat_map(|record| &record.summary.catalogue);
    // Going back to an older release is no regression of the compiler.
    let is_forerunner = |name: &PipelineName| {
        name.kind == pipeline.kind
            && age(name.version.as_deref()) >= age(pipeline.version.as_deref())
            && !tonight.pipelines.contains_key(name)
    };
    let same = surveys().find(|(name, _)| *name == pipeline);
    same.or_else(|| surveys().find(|(name, _)| is_forerunner(name))).map(|(_, survey)| survey)
}

/// Whether `pipeline` has the fault of `entry`, although the build before it or the newest release does not.
pub(crate) fn came_back(
    entry: &CatalogueEntry,
    pipeline: &Pipeline,
    tonight: &CampaignSummary,
    earlier: &[CampaignRecord],
) -> bool {
    let name = pipeline.name();
    if !tonight.catalogue.get(&name).is_some_and(|survey| survey.present.contains(&entry.name)) {
        return false;
    }
    match survey_before(&name, tonight, earlier) {
        Some(before) if before.present.contains(&entry.name) => false,
        // A release has no assertions, so a fault that only shows by one has not been fixed there.
        Some(before) if before.absent.contains(&entry.name) => {
            before.has_assertions || entry.shows_in_a_release()
        }
        _ => {
            let kind = pipeline.first_stage_alone().map_or(name.kind, |first| first.kind());
            pipeline.has_own_build() && tonight.builds.is_empty() && entry.is_fixed_in_newest_release(kind)
        }
    }
}
