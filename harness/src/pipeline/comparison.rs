//! Two builds, of which only the differences count.

use model::{BuildPair, PipelineKind, PipelineName};
use oracles::PeerRole;

use super::Pipeline;
use super::selection::select;
use crate::environment::Environment;
use crate::error::{Result, UsageError};

#[derive(Clone, Debug)]
pub struct Comparison {
    /// Each pair is a baseline and its candidate, and each of the two has the other as its peer.
    pub pairs: Vec<[Pipeline; 2]>,
}

/// The pipelines that `build` stands for. It is a version, `TOOL@VERSION` or the name of a pipeline.
fn pipelines_of(build: &str, kinds: &[PipelineKind], environment: &Environment) -> Result<Vec<Pipeline>> {
    let mut found = Vec::new();
    for &kind in kinds {
        let Ok(installed) = Pipeline::resolve(&kind.into(), environment) else { continue };
        for pipeline in installed.versions(environment) {
            let toolchain = pipeline.first().toolchain.as_ref();
            if toolchain.is_some_and(|toolchain| toolchain.version == build || toolchain.name() == build) {
                found.push(pipeline);
            }
        }
    }
    if !found.is_empty() {
        return Ok(found);
    }
    match build.parse::<PipelineName>() {
        Ok(name) if environment.definitions.stages(name.kind).is_ok() => {
            Ok(vec![Pipeline::resolve(&name, environment)?])
        }
        _ => Err(UsageError::UnknownBuild(build.into()).into()),
    }
}

impl Comparison {
    /// `asked` narrows the pipelines that a version stands for.
    pub fn new(
        baseline: &str,
        candidate: &str,
        asked: &[PipelineName],
        environment: &Environment,
    ) -> Result<Self> {
        let kinds = if asked.is_empty() {
            environment.definitions.usual_and_single_compilers()
        } else {
            select(asked, environment)?.pipelines.iter().map(Pipeline::kind).collect()
        };
        let baselines = pipelines_of(baseline, &kinds, environment)?;
        let candidates = pipelines_of(candidate, &kinds, environment)?;
        // Two single pipelines are compared even if they are of different kinds.
        let are_single = baselines.len() == 1 && candidates.len() == 1;
        let mut pairs = Vec::new();
        for old in &baselines {
            if let Some(new) =
                candidates.iter().find(|new| (are_single || new.kind() == old.kind()) && *new != old)
            {
                pairs.push([old.with_peer(new, PeerRole::Later), new.with_peer(old, PeerRole::Baseline)]);
            }
        }
        pairs.dedup();
        if pairs.is_empty() {
            return Err(UsageError::NothingToCompare {
                baseline: baseline.into(),
                candidate: candidate.into(),
            }
            .into());
        }
        Ok(Self { pairs })
    }

    pub fn pipelines(&self) -> Vec<Pipeline> {
        self.pairs.concat()
    }

    /// The same, without the pairs that the flags of `case` are not for, unless that would leave none.
    pub fn pipelines_for(&self, case: &model::Case) -> Vec<Pipeline> {
        let usual = case.usual_pipelines();
        let is_usual = |[baseline, _]: &&[Pipeline; 2]| usual.iter().any(|name| name.kind == baseline.kind());
        let own: Vec<Pipeline> = self.pairs.iter().filter(is_usual).flatten().cloned().collect();
        if own.is_empty() { self.pipelines() } else { own }
    }

    /// The other pipeline of the pair that has `pipeline`, on the same adapter.
    pub(crate) fn partner(&self, pipeline: &Pipeline) -> Option<Pipeline> {
        let pair = self.pairs.iter().find(|pair| pair.iter().any(|one| one.name() == pipeline.name()))?;
        let other = pair.iter().find(|one| one.name() != pipeline.name())?;
        Some(other.clone().on_adapter_of(pipeline))
    }

    pub(crate) fn is_candidate(&self, pipeline: &Pipeline) -> bool {
        self.pairs.iter().any(|[_, candidate]| candidate.name() == pipeline.name())
    }

    pub(crate) fn names(&self) -> Vec<BuildPair> {
        let mut names = Vec::new();
        for [baseline, candidate] in &self.pairs {
            names.push(BuildPair { baseline: baseline.name(), candidate: candidate.name() });
        }
        names
    }
}
