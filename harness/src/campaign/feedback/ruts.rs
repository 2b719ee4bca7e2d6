//! Learns which programs only meet a fault that the campaign has met often.

use std::collections::{BTreeSet, HashMap};

use model::{PipelineName, Trait};

/// Fewer repeats say too little of what a fault needs.
const LEAST_HITS: u32 = 4;
/// A job is in a rut if at least one in so many like it ends in the same fault.
const ODDS: u32 = 3;

struct Rut {
    /// The marks of every program that had the fault.
    common: BTreeSet<Trait>,
    /// Since `common` last changed: the jobs that had all of them, and those that also had the fault.
    tries: u32,
    hits: u32,
}

#[derive(Default)]
pub(super) struct Ruts(HashMap<PipelineName, HashMap<String, Rut>>);

impl Ruts {
    /// `fault` is the title of what the job ran into.
    pub fn learn(&mut self, pipeline: &PipelineName, marks: &BTreeSet<Trait>, fault: Option<String>) {
        let ruts = self.0.entry(pipeline.clone()).or_default();
        for (title, rut) in ruts.iter_mut().filter(|(_, rut)| rut.common.is_subset(marks)) {
            rut.tries += 1;
            rut.hits += u32::from(fault.as_ref() == Some(title));
        }
        let Some(title) = fault else { return };
        let rut = ruts.entry(title).or_insert_with(|| Rut { common: marks.clone(), tries: 0, hits: 0 });
        if !rut.common.is_subset(marks) {
            *rut = Rut { common: &rut.common & marks, tries: 0, hits: 0 };
        }
    }

    pub fn lies_ahead(&self, pipeline: &PipelineName, marks: &BTreeSet<Trait>) -> bool {
        let mut ruts = self.0.get(pipeline).into_iter().flat_map(HashMap::values);
        ruts.any(|rut| rut.hits >= LEAST_HITS && ODDS * rut.hits >= rut.tries && rut.common.is_subset(marks))
    }
}

#[cfg(test)]
mod tests {
    use model::PipelineKind;

    use super::*;

    #[test]
    fn only_the_likely_repeats_of_one_pipeline_are_foreseen() {
        let (mut ruts, [fxc, dxc]) =
            (Ruts::default(), [PipelineKind::Fxc, PipelineKind::DxcDxil].map(Into::into));
        for other in 10..20 {
            ruts.learn(&fxc, &[1, 2, other].into(), Some("crash".into()));
        }
        assert!(ruts.lies_ahead(&fxc, &[1, 2, 99].into()));
        assert!(!ruts.lies_ahead(&fxc, &[1, 10].into()) && !ruts.lies_ahead(&dxc, &[1, 2].into()));
        (0..30).for_each(|_| ruts.learn(&fxc, &[1, 2].into(), None));
        assert!(!ruts.lies_ahead(&fxc, &[1, 2, 99].into()));
    }
}
