//! Keeps generated programs clear of the faults that a build is known to have.

use std::collections::{BTreeMap, HashMap};

use corpus::Catalogue;
use model::{BuildPair, Case, PipelineName, Survey};
use reducer::NotTakenOut;
use triggers::Trigger;

use crate::error::Result;
use crate::pipeline::Pipeline;

/// The triggers that each pipeline is spared.
#[derive(Default)]
pub(super) struct Steering(HashMap<PipelineName, Vec<&'static Trigger>>);

/// Chooses the faults to avoid, and notes them in the surveys. Two builds that are compared avoid those that both have.
pub(super) fn choose_avoided(
    surveys: &mut BTreeMap<PipelineName, Survey>,
    pairs: &[BuildPair],
) -> Result<()> {
    let catalogue = Catalogue::shipped()?;
    let found = surveys.clone();
    for (pipeline, survey) in surveys {
        let pair = pairs.iter().find(|pair| pair.baseline == *pipeline || pair.candidate == *pipeline);
        for entry in catalogue.entries().filter(|entry| !entry.triggers.is_empty()) {
            // Where a case gave no clear answer, the newest release decides. So a slow job does not change the programs.
            let has_it = |name: &PipelineName| {
                found.get(name).is_some_and(|survey| {
                    survey.present.contains(&entry.name)
                        || (!survey.absent.contains(&entry.name) && entry.is_in_newest_release(name.kind))
                })
            };
            if has_it(pipeline) && pair.is_none_or(|pair| has_it(&pair.baseline) && has_it(&pair.candidate)) {
                survey.avoided.insert(entry.name.clone());
            }
        }
    }
    Ok(())
}

impl Steering {
    pub fn new(surveys: &BTreeMap<PipelineName, Survey>) -> Result<Self> {
        let mut steering = Self::default();
        for entry in Catalogue::shipped()?.entries() {
            for (pipeline, survey) in surveys {
                if survey.avoided.contains(&entry.name) {
                    steering.0.entry(pipeline.clone()).or_default().extend(&entry.triggers);
                }
            }
        }
        Ok(steering)
    }

    /// Whether `case` has a trigger that `pipeline` is to be spared. A twin may have gained one.
    pub fn would_trip(&self, case: &Case, pipeline: &Pipeline) -> bool {
        let Some(triggers) = self.0.get(&pipeline.name()) else { return false };
        triggers::any_occurs_in(triggers.iter().copied(), case)
    }

    /// Each form of `case` that some of `pipelines` get, with those pipelines. A pipeline gets all that it can take, so
    /// one build's faults cost the others nothing.
    pub fn variants(&self, case: &Case, pipelines: &[Pipeline]) -> Vec<(Case, Vec<Pipeline>)> {
        // Pipelines of one build avoid the same triggers, and the edit is made once for them.
        let mut edited: Vec<(&[&Trigger], Case)> = Vec::new();
        let mut variants: Vec<(Case, Vec<Pipeline>)> = Vec::new();
        for pipeline in pipelines {
            let triggers = self.0.get(&pipeline.name()).map_or(&[][..], Vec::as_slice);
            let steered = match edited.iter().find(|(others, _)| *others == triggers) {
                Some((_, steered)) => steered,
                None => &edited.push_mut((triggers, steer(case, triggers))).1,
            };
            match variants.iter_mut().find(|(other, _)| other.source == steered.source) {
                Some((_, takers)) => takers.push(pipeline.clone()),
                None => variants.push((steered.clone(), vec![pipeline.clone()])),
            }
        }
        variants
    }
}

fn steer(case: &Case, triggers: &[&Trigger]) -> Case {
    if triggers.is_empty() {
        return case.clone();
    }
    match reducer::take_out(case, triggers) {
        Ok(steered) => steered,
        Err(NotTakenOut::Stuck(Some(partly))) => *partly,
        Err(NotTakenOut::Stuck(None) | NotTakenOut::Absent) => case.clone(),
    }
}
