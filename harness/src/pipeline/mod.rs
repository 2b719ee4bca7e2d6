//! Pipelines, each with the toolchains that it runs on.

mod comparison;
mod selection;
mod step;

use std::collections::HashSet;
use std::path::Path;
use std::rc::Rc;
use std::time::UNIX_EPOCH;

use executors::Adapter;
use model::{Flags, Format, Language, PipelineKind, PipelineName};
use oracles::{OnRecord, PeerRole};
use toolchains::{Scope, Toolchain, catalog};

use crate::environment::Environment;
use crate::error::{Error, Result};
pub use comparison::Comparison;
pub use selection::{Selection, select, select_installed};
pub(crate) use step::{Precompiled, Step};

/// A way from HLSL to something that can be executed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pipeline {
    kind: PipelineKind,
    /// This is never empty.
    steps: Vec<Step>,
    /// The position of the adapter that executes, among those of the environment.
    adapter: usize,
    /// The build that its jobs are compared with.
    peer: Option<(Rc<Pipeline>, PeerRole)>,
    /// What is on record about the one case that it is about to run.
    on_record: OnRecord,
}

impl Pipeline {
    pub(crate) fn new(kind: PipelineKind, first: Step, rest: Vec<Step>) -> Self {
        let steps = [vec![first], rest].concat();
        Self { kind, steps, adapter: 0, peer: None, on_record: OnRecord::Nothing }
    }

    /// Our own compiler, which needs no toolchain.
    pub(crate) fn builtin() -> Self {
        Self::new(PipelineKind::Builtin, Step::without_toolchain(toolchains::roles::builtin()), Vec::new())
    }

    /// A compiler to DXIL, DXBC or SPIR-V that we rely on. A user's build is under test, so it is the last choice.
    pub(crate) fn trusted(format: Format, environment: &Environment) -> Option<Self> {
        let config = toolchains::roles::compiler_to(format);
        let builds = environment.toolchains.able_to_run(&config);
        let toolchain =
            builds.iter().find(|build| !build.own).or(builds.first()).map(|&build| build.clone())?;
        let kind = config.mode?.parse().ok()?;
        Some(Self::new(kind, Step { config, toolchain: Some(toolchain), precompiled: None }, Vec::new()))
    }

    /// The compiler with which to test `adapter` itself. `None` if Direct3D needs one that is not installed.
    pub(crate) fn for_testing(adapter: &Adapter, environment: &Environment) -> Option<Self> {
        if !adapter.is_direct3d() {
            return Some(Self::builtin());
        }
        let formats = [Format::Dxil, Format::Dxbc].into_iter().filter(|&format| adapter.runs(format));
        formats.filter_map(|format| Self::trusted(format, environment)).next()
    }

    /// The version in `name` is that of the first stage.
    pub fn resolve(name: &PipelineName, environment: &Environment) -> Result<Self> {
        let in_pipeline = |error| match error {
            Error::Toolchain(lack @ toolchains::Error::NotInstalled { .. }) => {
                Error::MissingTool { pipeline: name.clone(), lack: Box::new(lack) }
            }
            other => other,
        };
        let first = &environment.definitions.stages(name.kind)?[0];
        let first = Step::resolve(first, name.version.as_deref(), environment).map_err(in_pipeline)?;
        Ok(Self::new(name.kind, first, later_steps(name.kind, environment).map_err(in_pipeline)?))
    }

    /// A pipeline without a toolchain for its first stage, which is yet to be built.
    pub fn awaiting_build(kind: PipelineKind, environment: &Environment) -> Result<Self> {
        let first = Step::without_toolchain(environment.definitions.stages(kind)?[0].clone());
        Ok(Self::new(kind, first, later_steps(kind, environment)?))
    }

    pub fn kind(&self) -> PipelineKind {
        self.kind
    }

    pub fn name(&self) -> PipelineName {
        PipelineName { kind: self.kind, version: self.version().map(String::from) }
    }

    /// The version of its first stage.
    pub(crate) fn version(&self) -> Option<&str> {
        self.first().toolchain.as_ref().map(|toolchain| toolchain.version.as_str())
    }

    /// See [`catalog::age`].
    pub(crate) fn age(&self) -> Option<usize> {
        catalog::age(self.version())
    }

    pub(crate) fn steps(&self) -> &[Step] {
        &self.steps
    }

    pub(crate) fn first(&self) -> &Step {
        &self.steps[0]
    }

    pub(crate) fn toolchains(&self) -> impl Iterator<Item = &Toolchain> {
        self.steps.iter().flat_map(|step| &step.toolchain)
    }

    /// Whether one of its tools is the user's, and so may be another build tomorrow.
    pub(crate) fn can_change(&self) -> bool {
        self.has_own_build() || self.steps.iter().any(|step| step.config.user_command().is_some())
    }

    /// Whether one of its tools is a build that a user registered, and not a pinned release.
    pub(crate) fn has_own_build(&self) -> bool {
        self.toolchains().any(|toolchain| toolchain.own)
    }

    pub(crate) fn scope(&self) -> Scope {
        let mut scope = Scope::common(self.steps.iter().map(|step| &step.config.scope));
        for name in self.lacks() {
            scope.rule_out(name);
        }
        scope
    }

    /// The probes that its first stage failed when that build was added.
    pub fn lacks(&self) -> impl Iterator<Item = &String> {
        let Step { config, toolchain, .. } = self.first();
        toolchain.iter().flat_map(|build| build.lacks_in(config.mode))
    }

    /// Whether it can pass on HLSL's promise about the active lanes in divergent flow.
    pub(crate) fn can_reconverge(&self) -> bool {
        self.steps.iter().all(|step| step.config.keeps_reconvergence(step.toolchain.as_ref()))
    }

    /// The language version in which it reads a shader that has these flags.
    pub(crate) fn language(&self, flags: &Flags) -> Language {
        // A stage that writes HLSL gives the text no meaning.
        let compiler =
            self.steps.iter().find(|step| step.config.output != Format::Hlsl).unwrap_or(self.first());
        let default = compiler.toolchain.as_ref().map_or(Language::Hlsl2021, Toolchain::default_language);
        compiler.config.scope.language.or(flags.stated_language()).unwrap_or(default)
    }

    /// A text that changes whenever one of its tools does. The database keeps it with each recheck.
    pub(crate) fn build_identity(&self) -> String {
        let mut parts = Vec::new();
        for step in &self.steps {
            if let Some(toolchain) = &step.toolchain
                && toolchain.own
            {
                parts.push(format!("{} of {}", toolchain.name(), modified_millis(&toolchain.path)));
            } else if let Some(words @ [program, ..]) = step.config.user_command() {
                let path = which::which(program).unwrap_or_default();
                parts.push(format!("{} of {}", words.join(" "), modified_millis(&path)));
            } else {
                parts.push(step.label());
            }
        }
        parts.join(", ")
    }

    /// Itself with each installed build of its first stage, oldest first.
    pub fn versions(&self, environment: &Environment) -> Vec<Self> {
        let builds = environment.toolchains.able_to_run(&self.first().config);
        if builds.is_empty() {
            return vec![self.clone()];
        }
        builds.into_iter().rev().map(|build| self.with_first_toolchain(build.clone())).collect()
    }

    pub(crate) fn with_first_toolchain(&self, toolchain: Toolchain) -> Self {
        self.with_step(0, |step| step.toolchain = Some(toolchain))
    }

    pub(crate) fn with_step(&self, position: usize, edit: impl FnOnce(&mut Step)) -> Self {
        let mut edited = self.clone();
        edit(&mut edited.steps[position]);
        edited
    }

    /// For a chain that starts with a built-in tool, the pipeline that is that stage alone.
    pub(crate) fn first_stage_alone(&self) -> Option<Self> {
        let first = self.first();
        if self.steps.len() == 1 || !first.config.arguments.is_empty() {
            return None;
        }
        let kind = first.config.mode?.parse().ok()?;
        Some(Self { kind, steps: vec![first.clone()], ..self.alone() })
    }

    /// `None` unless the stage at `position` writes the format that it reads.
    pub(crate) fn without_step(&self, position: usize) -> Option<Self> {
        let mut steps = self.steps.clone();
        let removed = steps.remove(position).config;
        if removed.input != removed.output {
            return None;
        }
        Some(Self { steps, peer: None, ..*self })
    }

    fn output(&self) -> Format {
        self.steps.last().unwrap_or(self.first()).config.output
    }

    /// The adapter that executes its last stage's output.
    pub(crate) fn adapter<'e>(&self, environment: &'e Environment) -> Option<&'e Adapter> {
        self.adapter_for(self.output(), environment)
    }

    pub(crate) fn adapter_for<'e>(
        &self,
        format: Format,
        environment: &'e Environment,
    ) -> Option<&'e Adapter> {
        environment.adapters.get(environment.position_for(self.adapter, format)?)
    }

    /// Itself once for each adapter that the user's choice leads to.
    pub(crate) fn on_each_adapter(&self, environment: &Environment) -> impl Iterator<Item = Self> {
        let mut seen = HashSet::new();
        let chosen = (0..environment.chosen_adapter_count)
            .filter(move |&position| seen.insert(environment.position_for(position, self.output())));
        chosen.map(|adapter| Self { adapter, ..self.clone() })
    }

    pub(crate) fn on_adapter(self, position: usize) -> Self {
        Self { adapter: position, ..self }
    }

    pub(crate) fn on_adapter_of(self, other: &Self) -> Self {
        Self { adapter: other.adapter, ..self }
    }

    /// Its peer, on the same adapter as itself.
    pub(crate) fn peer(&self) -> Option<(Self, PeerRole)> {
        let (peer, role) = self.peer.as_ref()?;
        Some((Self::clone(peer).on_adapter_of(self), *role))
    }

    pub(crate) fn with_peer(&self, peer: &Self, role: PeerRole) -> Self {
        Self { peer: Some((Rc::new(peer.alone()), role)), ..self.clone() }
    }

    pub(crate) fn on_record(&self) -> OnRecord {
        self.on_record
    }

    pub(crate) fn with_record(&self, on_record: OnRecord) -> Self {
        Self { on_record, ..self.clone() }
    }

    /// Itself without a peer or a record, which hold only for the case that they were set for.
    pub(crate) fn alone(&self) -> Self {
        Self { peer: None, on_record: OnRecord::Nothing, ..self.clone() }
    }
}

fn later_steps(kind: PipelineKind, environment: &Environment) -> Result<Vec<Step>> {
    let configs = &environment.definitions.stages(kind)?[1..];
    configs.iter().map(|config| Step::resolve(config, None, environment)).collect()
}

/// It is 0 for a file that is not there.
fn modified_millis(path: &Path) -> u128 {
    let modified = fs_err::metadata(path).and_then(|file| file.modified()).unwrap_or(UNIX_EPOCH);
    modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis()
}
