//! Which program has which number, and what else is tried with it.

use std::collections::BTreeSet;

use arbitrary::Unstructured;
use executors::Adapter;
use generators::{Feature, Generated, Rewrite, Settings, ShaderModel};
use model::{Case, Check, Flags, Format, SPIRV_OPT_PASSES};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};
use toolchains::Scope;

use crate::aim::{Aim, Reach, Target, bytes_within, random_bytes};
use crate::environment::Environment;
use crate::error::{Result, UsageError};
use crate::pipeline::Pipeline;
use crate::pool::WorkerPool;
use crate::readings::Probe;
use crate::self_test::{NEWEST_MINOR_MODEL, newest_minor_model};

/// A program that no pipeline takes is drawn anew, up to this many times in all.
const MAX_DRAWS: u32 = 40;
/// The shader models and the stages take their turns in this many programs.
const CYCLE: u64 = 60;
const MAX_PASSES: u32 = 8;
/// One program in so many gets each check, unless that check is the only one asked for.
const CHECK_SHARES: [(Check, u32); 3] = [(Check::Twins, 5), (Check::Rules, 6), (Check::Determinism, 40)];

/// One program in so many keeps the triggers of known faults, to find the other faults that they may have.
const UNSTEERED_SHARE: u32 = 25;

/// Each use of random numbers has a stream of its own, so that one does not shift another.
#[derive(Clone, Copy)]
enum Purpose {
    Generating,
    Deriving(Check),
    ChoosingChecks,
    Steering,
    Aiming,
}

/// An endless, numbered sequence of programs. Each depends on the seed and its number alone.
pub struct Programs {
    seed: u64,
    settings: Settings,
    /// The scopes of the pipelines that have a say in what is generated.
    scopes: Vec<Scope>,
    /// Whether the stages and the wide programs take turns with plain compute shaders. Otherwise each program is what is asked for.
    takes_turns: bool,
    /// Each program has one of these.
    targets: Vec<Target>,
    /// With an aim, the kinds of program that can serve it.
    reaches: Vec<Reach>,
}

fn is_same_kind(one: &Settings, other: &Settings) -> bool {
    one.shader_model == other.shader_model && one.features == other.features && one.lacks == other.lacks
}

impl Programs {
    pub fn new(seed: u64, features: &[Feature], scopes: &[Scope]) -> Self {
        let mut settings = Settings::new(features.iter().copied(), ShaderModel::Six);
        settings.back_ends = match scopes {
            [] => vec![Format::Dxil, Format::Spirv],
            _ => scopes.iter().filter_map(|scope| scope.wide_back_end).collect(),
        };
        Self {
            seed,
            settings,
            scopes: scopes.iter().filter(|scope| !scope.is_universal).cloned().collect(),
            takes_turns: Feature::ALL.iter().all(|feature| feature.is_wide() || features.contains(feature)),
            targets: Vec::new(),
            reaches: Vec::new(),
        }
    }

    /// Makes the programs follow `aim`, whose features they were made with. It fails if none can.
    pub fn aimed(mut self, aim: &Aim) -> Result<Self> {
        let asked = Feature::WIDE.into_iter().filter(|set| !self.takes_turns && aim.features.contains(set));
        for set in asked {
            if !(0..CYCLE).any(|number| self.usual_settings(number).wide_sets().contains(&set)) {
                return Err(UsageError::NoPipelineForFeature(set).into());
            }
        }
        if aim.is_free() && aim.flags.profile.is_none() && aim.flags.options.is_empty() {
            return Ok(self);
        }
        self.settings.fixed_flags = aim.flags.clone();
        let mut kinds: Vec<Settings> = Vec::new();
        for mut settings in (0..CYCLE).map(|number| self.usual_settings(number)) {
            // A profile decides the stage, whatever the feature sets say.
            let mut is_allowed = aim.flags.allow(settings.shader_model);
            if let Some(profile) = &aim.flags.profile {
                settings.features.retain(|&feature| feature != Feature::Pixel && feature != Feature::Stages);
                if profile.is_pixel() {
                    settings.features.insert(Feature::Pixel);
                } else if !profile.is_compute() {
                    settings.features.insert(Feature::Stages);
                    is_allowed &= settings.wide_sets().contains(&Feature::Stages);
                }
            }
            if is_allowed && !kinds.iter().any(|known| is_same_kind(known, &settings)) {
                kinds.push(settings);
            }
        }
        if kinds.is_empty() {
            return Err(UsageError::NoProgramForFlags.into());
        }
        self.reaches = kinds.into_iter().map(|settings| Reach::survey(aim, settings)).collect();
        if let Some(lacking) = aim
            .targets
            .iter()
            .find(|&target| !self.reaches.iter().any(|reach| reach.targets.contains(target)))
        {
            return Err(UsageError::NeverGenerated(lacking.to_string()).into());
        }
        self.reaches.retain(|reach| aim.targets.is_empty() || !reach.targets.is_empty());
        self.targets.clone_from(&aim.targets);
        Ok(self)
    }

    /// Whether some programs are for this pipeline. An aim may leave it none.
    pub fn serves(&self, pipeline: &Pipeline) -> bool {
        let is_wide = |number| !self.settings_for(number).wide_sets().is_empty();
        if pipeline.scope().wide_back_end.is_none() && (0..CYCLE).all(is_wide) {
            return false;
        }
        let needs_model_6 = |reach: &Reach| reach.settings.shader_model == ShaderModel::Six;
        self.reaches.is_empty()
            || pipeline.scope().shader_model == 6
            || !self.reaches.iter().all(needs_model_6)
    }

    /// The constructs and calls of the aim's model that programs can have, the rarest first.
    pub fn likeness(&self) -> Vec<String> {
        let mut parts: Vec<_> = self.reaches.iter().flat_map(|reach| &reach.weights).collect();
        parts.sort_by(|one, other| other.1.total_cmp(one.1));
        let mut seen = BTreeSet::new();
        parts.into_iter().filter(|&(part, _)| seen.insert(part)).map(|(part, _)| part.to_string()).collect()
    }

    /// Under an aim, the target of program `number`, and the next kind of program in the usual order that can have it.
    fn aim_for(&self, number: u64) -> Option<(Option<&Target>, &Reach)> {
        let choice = self.random(number, Purpose::Aiming).next_u32() as usize;
        let target = choice.checked_rem(self.targets.len()).map(|position| &self.targets[position]);
        let able: Vec<_> = self
            .reaches
            .iter()
            .filter(|reach| target.is_none_or(|target| reach.targets.contains(target)))
            .collect();
        let first = able.first().copied()?;
        let mut usual = (0..CYCLE).map(|step| self.usual_settings(number.wrapping_add(step)));
        let next = usual
            .find_map(|settings| able.iter().copied().find(|reach| is_same_kind(&reach.settings, &settings)));
        Some((target, next.unwrap_or(first)))
    }

    fn settings_for(&self, number: u64) -> Settings {
        self.aim_for(number).map_or_else(|| self.usual_settings(number), |(_, reach)| reach.settings.clone())
    }

    pub fn for_pipelines(seed: u64, aim: &Aim, pipelines: &[Pipeline]) -> Self {
        Self::new(seed, &aim.features, &pipelines.iter().map(Pipeline::scope).collect::<Vec<_>>())
    }

    /// Leaves out what the pipelines could not compile, and what the first adapter could not execute or judge.
    pub(crate) async fn fitted_to(
        seed: u64,
        aim: &Aim,
        pipelines: &[Pipeline],
        environment: &Environment,
    ) -> Result<Self> {
        let mut programs = Self::for_pipelines(seed, aim, pipelines);
        let mut newest = None;
        for pipeline in pipelines {
            if pipeline.first().config.tool.info().shader_model_varies && newest != Some(NEWEST_MINOR_MODEL) {
                newest =
                    newest.max(Some(newest_minor_model(&mut WorkerPool::new(environment), pipeline).await));
            }
        }
        programs.settings.newest_minor_model = newest.unwrap_or(NEWEST_MINOR_MODEL);
        if let Some(adapter) = environment.adapter() {
            programs.fit_to_adapter(environment, adapter, pipelines);
        }
        // Direct3D may get the DXIL in place of that adapter.
        for (_, adapter) in environment.executing_adapters() {
            programs.fit_shader_model(adapter);
        }
        if let Some(interpreter) = &environment.interpreter {
            programs.settings.wave_sizes = interpreter.wave_size_choices().to_vec();
            // Otherwise the adapter runs every job, and must be able to.
            if environment.interprets_first() {
                programs.settings.required_wave_sizes = programs.settings.wave_sizes.clone();
            }
        }
        programs.aimed(aim)
    }

    pub(crate) fn fit_shader_model(&mut self, adapter: &Adapter) {
        if let Some(newest) = adapter.newest_minor_model() {
            self.settings.newest_minor_model = self.settings.newest_minor_model.min(newest);
        }
    }

    pub(crate) fn fit_to_adapter(
        &mut self,
        environment: &Environment,
        adapter: &Adapter,
        pipelines: &[Pipeline],
    ) {
        let has = |probe| environment.calibrations.has(adapter, probe);
        let reconverges =
            pipelines.iter().any(|pipeline| pipeline.scope().shader_model == 6 && pipeline.can_reconverge());
        let settings = &mut self.settings;
        settings.divergent_waves = has(Probe::Reconvergence) && reconverges;
        settings.extended_gathers = adapter.facts().extended_gathers;
        settings.interpolation = has(Probe::Interpolation);
        settings.types_16 = has(Probe::Types16);
        settings.integers_64 = has(Probe::Integers64);
        settings.doubles = has(Probe::Doubles);
        settings.ray_queries = has(Probe::RayQueries);
        settings.wave_sizes = adapter.wave_size_choices().to_vec();
        settings.required_wave_sizes = settings.wave_sizes.clone();
        if settings.required_wave_sizes.is_empty() {
            settings.required_wave_sizes.extend(adapter.facts().fixed_wave_size());
        }
        if !has(Probe::WaveSize) {
            settings.features.remove(&Feature::Wave);
        }
        if !has(Probe::TexelRounding) {
            settings.features.remove(&Feature::Gather);
        }
    }

    /// Whether a program is for `shader_model`. It is if some pipeline wants that model, and it is that model's turn or no
    /// pipeline wants a later one.
    fn is_for(&self, shader_model: u8, is_its_turn: bool) -> bool {
        self.scopes.iter().any(|scope| scope.shader_model == shader_model)
            && (is_its_turn || self.scopes.iter().all(|scope| scope.shader_model <= shader_model))
    }

    /// A compiler that lacks some words of HLSL would get almost no program by chance. So every third is written for one
    /// such, or every one if there is no other pipeline.
    fn narrow_scope(&self, number: u64) -> Option<&Scope> {
        let narrow: Vec<&Scope> = self.scopes.iter().filter(|scope| !scope.lacks.is_empty()).collect();
        let is_their_turn = number % 3 == 1 || narrow.len() == self.scopes.len();
        (number as usize / 3)
            .checked_rem(narrow.len())
            .filter(|_| is_their_turn)
            .map(|position| narrow[position])
    }

    /// Shader model 3 gets every fourth program, and model 5 every third. With all features, every fifth is a pixel
    /// shader and every fifth is of another stage. Those of another stage are wide, and so is every fourth of the rest.
    fn usual_settings(&self, number: u64) -> Settings {
        let mut settings = self.settings.clone();
        settings.shader_model = if self.is_for(3, number % 4 == 3) {
            ShaderModel::Three
        } else if self.is_for(5, number.is_multiple_of(3)) {
            ShaderModel::Five
        } else {
            ShaderModel::Six
        };
        if let Some(narrow) = self.narrow_scope(number).filter(|_| settings.shader_model == ShaderModel::Six)
        {
            settings.lacks = narrow.lacks.clone();
            settings.lacks.extend(narrow.declines.iter().map(ToString::to_string));
            settings.language = narrow.language;
            settings.back_ends.clear();
        }
        if self.takes_turns {
            let (is_pixel, is_of_other_stage) = (number % 5 == 4, number % 5 == 2);
            let is_wide = is_of_other_stage || number % 4 == 1;
            settings.features.retain(|&feature| match feature {
                Feature::Pixel => is_pixel && !settings.lacks.contains("SV_Target"),
                Feature::Stages => is_of_other_stage || (is_pixel && is_wide),
                _ => is_wide || !feature.is_wide(),
            });
        }
        settings
    }

    fn random(&self, number: u64, purpose: Purpose) -> ChaCha8Rng {
        let purpose = match purpose {
            Purpose::Generating => 0,
            Purpose::Deriving(check) => 1 + check as u64,
            Purpose::ChoosingChecks => 8,
            Purpose::Steering => 9,
            Purpose::Aiming => 10,
        };
        let mut random = ChaCha8Rng::seed_from_u64(self.seed ^ (purpose << 56));
        random.set_stream(number);
        random
    }

    pub fn generate(&self, number: u64) -> Result<Generated> {
        let settings = self.settings_for(number);
        let mut random = self.random(number, Purpose::Generating);
        let aim =
            self.aim_for(number).filter(|(target, reach)| target.is_some() || !reach.weights.is_empty());
        let mut draw = || match aim {
            Some((target, reach)) => reach.search(target, &mut random),
            None => bytes_within(&settings, &mut random),
        };
        let mut generated = generators::generate(&mut Unstructured::new(&draw()), &settings)?;
        for _ in 1..MAX_DRAWS {
            if self.is_taken(&generated.case) {
                break;
            }
            generated = generators::generate(&mut Unstructured::new(&draw()), &settings)?;
        }
        if self.scopes.iter().any(|scope| scope.wants_passes) {
            for _ in 0..random.next_u32() % (MAX_PASSES + 1) {
                let pass = SPIRV_OPT_PASSES[random.next_u32() as usize % SPIRV_OPT_PASSES.len()];
                generated.case.flags.push(&[&format!("{}{pass}", Flags::PASS)]);
            }
        }
        Ok(generated)
    }

    /// Whether any pipeline is meant for the case.
    fn is_taken(&self, case: &Case) -> bool {
        // Most pipelines decline no construct, and then the program need not be analysed.
        let takes_any_constructs =
            |scope: &Scope| scope.declines.is_empty() && scope.takes(case, &BTreeSet::new());
        if self.scopes.is_empty() || self.scopes.iter().any(takes_any_constructs) {
            return true;
        }
        let Ok(program) = hlsl::Unit::of(case).map(|unit| unit.partly_typed()) else { return false };
        self.scopes.iter().any(|scope| scope.takes(case, program.constructs()))
    }

    /// The case that `check` makes of program `number`, if it can make one.
    pub fn derive(&self, number: u64, check: Check, case: &Case) -> Option<Case> {
        let bytes = random_bytes(&mut self.random(number, Purpose::Deriving(check)), 256);
        match check {
            Check::Twins => {
                generators::twin(case, Rewrite::ALL, &mut Unstructured::new(&bytes)).map(|(twin, _)| twin)
            }
            Check::Rules => generators::break_a_rule(case, &mut Unstructured::new(&bytes)),
            Check::Determinism => {
                let mut case = case.clone();
                case.flags.push(&[Flags::REPEAT]);
                Some(case)
            }
        }
    }

    /// Whether program `number` is kept clear of known faults.
    pub(crate) fn is_steered(&self, number: u64) -> bool {
        !self.random(number, Purpose::Steering).next_u32().is_multiple_of(UNSTEERED_SHARE)
    }

    /// Those of the `asked` checks that program `number` gets.
    pub(crate) fn checks(&self, number: u64, asked: &[Check]) -> Vec<Check> {
        let mut random = self.random(number, Purpose::ChoosingChecks);
        let mut checks = Vec::new();
        for (check, share) in CHECK_SHARES {
            let is_drawn = random.next_u32().is_multiple_of(share);
            if asked.contains(&check) && (is_drawn || asked.len() == 1) {
                checks.push(check);
            }
        }
        checks
    }
}
