//! What the generator knows at the point it is writing.

use std::collections::{HashMap, HashSet};

use hlsl::Type;
use hlsl::syntax::{Direction, Expr};
use model::{Flags, Language};

use crate::entropy::Entropy;
use crate::guard::{Guard, Guards};
use crate::resources::Resources;
use crate::wave::WaveMode;
use crate::{Feature, Settings, ShaderModel};

pub(crate) struct Generator<'a, 'bytes> {
    pub entropy: Entropy<'a, 'bytes>,
    pub settings: &'a Settings,
    pub flags: Flags,
    pub threads: u32,
    pub waves: Option<WaveMode>,
    pub textures: bool,
    pub builtin_structs: bool,
    pub structs: Vec<Type>,
    pub callees: Vec<Callee>,
    pub called: HashSet<String>,
    /// Everything in scope, outermost first.
    pub variables: Vec<Variable>,
    pub resources: Resources,
    pub guards: Guards,
    pub context: Context,
    /// How many more statements the current function may have.
    pub fuel: u32,
    /// The most statements that one call of the current function can execute.
    pub cost: u32,
    /// Whether the current function holds a wave operation, itself or through a call.
    pub used_waves: bool,
    /// This program's own factor on each construct's weight, so that programs differ in kind.
    tastes: HashMap<&'static str, u32>,
    names: u32,
}

#[derive(Clone)]
pub(crate) struct Variable {
    pub name: String,
    pub ty: Type,
    pub writable: bool,
    pub global: bool,
}

#[derive(Clone)]
pub(crate) struct Callee {
    pub name: String,
    pub parameters: Vec<(Direction, Type)>,
    pub result: Type,
    /// Writes nothing outside itself, so it can stand anywhere in an expression.
    pub pure: bool,
    pub uses_waves: bool,
    pub cost: u32,
}

/// What is allowed here.
#[derive(Clone)]
pub(crate) struct Context {
    pub result: Type,
    pub in_main: bool,
    pub pure: bool,
    pub can_break: bool,
    pub can_continue: bool,
    pub waves_allowed: bool,
    pub nesting: u32,
    /// The most times that the enclosing loops can run a statement.
    pub repeats: u32,
}

impl Context {
    pub fn function(result: Type, pure: bool, waves_allowed: bool) -> Self {
        Self {
            result,
            in_main: false,
            pure,
            can_break: false,
            can_continue: false,
            waves_allowed,
            nesting: 0,
            repeats: 1,
        }
    }
}

/// One way to write something. `emit` returns `None` where it does not apply.
pub(crate) struct Construct<Emit> {
    pub name: &'static str,
    pub weight: u32,
    pub emit: Emit,
}

pub(crate) const fn construct<Emit>(name: &'static str, weight: u32, emit: Emit) -> Construct<Emit> {
    Construct { name, weight, emit }
}

impl<'a, 'bytes> Generator<'a, 'bytes> {
    pub fn new(mut entropy: Entropy<'a, 'bytes>, settings: &'a Settings) -> Self {
        let offered: Vec<Feature> = settings
            .features
            .iter()
            .copied()
            .filter(|feature| feature.exists_in(settings.shader_model))
            .collect();
        // A feature that was asked for alone is always wanted.
        let mut wants =
            |feature| offered.contains(&feature) && (settings.features.len() == 1 || entropy.percent(65));
        let [wave, textures, builtin_structs] = Feature::ALL.map(&mut wants);
        let waves =
            wave.then(|| if entropy.percent(25) { WaveMode::Independent } else { WaveMode::Recorded });
        let threads = match waves {
            Some(WaveMode::Recorded) => entropy.pick([8, 8, 16, 4, 12, 7]),
            Some(WaveMode::Independent) => entropy.pick([4, 4, 3]),
            None => entropy.pick([1, 2, 4, 4, 8]),
        };
        Self {
            flags: draw_flags(&mut entropy, settings.shader_model),
            resources: Resources::draw(&mut entropy),
            entropy,
            settings,
            threads,
            waves,
            textures,
            builtin_structs,
            structs: Vec::new(),
            callees: Vec::new(),
            called: HashSet::new(),
            variables: Vec::new(),
            guards: Guards::default(),
            context: Context::function(Type::Void, true, false),
            fuel: 0,
            cost: 0,
            used_waves: false,
            tastes: HashMap::new(),
            names: 0,
        }
    }

    pub fn shader_model_5(&self) -> bool {
        self.settings.shader_model == ShaderModel::Five
    }

    pub fn hlsl_2021(&self) -> bool {
        self.flags.language() == Language::Hlsl2021
    }

    pub fn fresh_name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn declare(&mut self, name: &str, ty: &Type, writable: bool) {
        self.variables.push(Variable { name: name.into(), ty: ty.clone(), writable, global: false });
    }

    /// Marks `expr` as possibly undefined, with the guard that makes it safe.
    pub fn risky(&mut self, expr: Expr, guard: Guard) -> Expr {
        self.guards.file(expr, guard)
    }

    /// Runs `inside` in a changed context. Variables that it declares go out of scope after it.
    pub fn within<T>(&mut self, change: impl FnOnce(&mut Context), inside: impl FnOnce(&mut Self) -> T) -> T {
        let (outer, scope) = (self.context.clone(), self.variables.len());
        change(&mut self.context);
        let result = inside(self);
        self.context = outer;
        self.variables.truncate(scope);
        result
    }

    /// Runs `inside` where only some threads may be active.
    pub fn diverging<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let divergent_waves = self.settings.divergent_waves;
        self.within(|context| context.waves_allowed &= divergent_waves, inside)
    }

    /// Tries constructs in a weighted random order until one applies.
    pub fn first_that_applies<Emit, T>(
        &mut self,
        table: &[Construct<Emit>],
        mut attempt: impl FnMut(&mut Self, &Emit) -> Option<T>,
    ) -> Option<T> {
        let mut weights = Vec::new();
        for construct in table {
            let taste =
                *self.tastes.entry(construct.name).or_insert_with(|| self.entropy.pick([3, 3, 3, 1, 1, 9]));
            weights.push(construct.weight * taste);
        }
        loop {
            let chosen = self.entropy.weighted(&weights)?;
            weights[chosen] = 0;
            if let Some(written) = attempt(self, &table[chosen].emit) {
                return Some(written);
            }
        }
    }
}

fn draw_flags(entropy: &mut Entropy<'_, '_>, shader_model: ShaderModel) -> Flags {
    let mut flags = Flags::compute(5, 0);
    if shader_model == ShaderModel::Six {
        flags = Flags::compute(6, entropy.pick([0, 2, 5, 5, 6]));
        flags.push(&["-HV", entropy.pick(["2021", "2021", "2021", "2018"])]);
    }
    if entropy.percent(30) {
        flags.push(&[entropy.pick(["-Od", "-Od", "-O1", "-O3"])]);
    }
    flags
}
