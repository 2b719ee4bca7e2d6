//! What the generator knows at the point it is writing.

use std::collections::{BTreeSet, HashMap};

use hlsl::Type;
use hlsl::syntax::{Expr, Item};

use crate::call::Callee;
use crate::dialect::Dialect;
use crate::dispatch::Dispatch;
use crate::entropy::Entropy;
use crate::guard::{Guard, Guards};
use crate::memory::Memory;
use crate::resources::{Name, Resources};
use crate::types::Types;
use crate::wave::WaveMode;
use crate::wide::Additions;
use crate::{Feature, Settings};

pub(crate) struct Generator<'a, 'bytes> {
    pub entropy: Entropy<'a, 'bytes>,
    pub settings: &'a Settings,
    pub dialect: Dialect,
    pub dispatch: Dispatch,
    pub waves: Option<WaveMode>,
    /// The finished declarations, but for the resources that have a [`Name`].
    pub items: Vec<Item>,
    pub types: Types,
    pub callees: Vec<Callee>,
    /// Everything in scope, outermost first.
    pub variables: Vec<Variable>,
    pub resources: Resources,
    /// The widths of a pixel shader's inputs.
    pub interpolants: Vec<u8>,
    pub memory: Memory,
    pub guards: Guards,
    pub additions: Additions,
    pub context: Context,
    /// How many more statements the current function may have.
    pub fuel: u32,
    /// The most statements that one call of the current function can execute.
    pub cost: u32,
    /// Whether the current function holds a wave operation, itself or through a call.
    pub used_waves: bool,
    /// The statics that the current function names, itself or through a call.
    pub used_statics: BTreeSet<String>,
    /// This program's own factor on each construct's weight, so that programs differ in kind.
    tastes: HashMap<&'static str, u32>,
    habits: HashMap<&'static str, bool>,
    names: u32,
}

#[derive(Clone)]
pub(crate) struct Variable {
    /// For a field of a `ConstantBuffer`, both names with a dot between.
    pub name: String,
    pub ty: Type,
    pub writable: bool,
    pub home: Home,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Home {
    Local,
    /// A method's object, or a member of it.
    Object,
    Static,
    Constants,
    /// Any of so many elements of a structured buffer.
    Table(u32),
    /// The thread's own element of a structured buffer.
    Slot,
    /// The thread's own element of a `groupshared` array.
    Shared,
    /// A local or a parameter that holds this resource, or one with the same kind of contents.
    Handle(Name),
}

impl Variable {
    pub fn is_in_memory(&self) -> bool {
        matches!(self.home, Home::Constants | Home::Table(_) | Home::Slot | Home::Shared)
    }
}

/// What is allowed here.
#[derive(Clone)]
pub(crate) struct Context {
    pub result: Type,
    /// The struct of a method.
    pub object: Option<Type>,
    pub in_main: bool,
    pub pure: bool,
    pub can_break: bool,
    pub can_continue: bool,
    pub waves_allowed: bool,
    /// A function's guards are chosen for the calls that the interpreter sees, so a snippet makes none.
    pub may_call: bool,
    pub nesting: u32,
    /// The most times that the enclosing loops can run a statement.
    pub repeats: u32,
}

impl Context {
    pub fn function(result: Type, pure: bool, waves_allowed: bool) -> Self {
        Self {
            result,
            object: None,
            in_main: false,
            pure,
            can_break: false,
            can_continue: false,
            waves_allowed,
            may_call: true,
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
        let dialect = Dialect::draw(&mut entropy, settings);
        let can_record = settings.has_byte_addresses() && settings.has("WaveReadLaneFirst");
        let waves = (dialect.has(Feature::Wave) && !dialect.is_pixel()).then(|| {
            if entropy.percent(25) || !can_record { WaveMode::Independent } else { WaveMode::Recorded }
        });
        let dispatch = Dispatch::draw(&mut entropy, settings, &dialect, waves);
        Self {
            resources: Resources::draw(&mut entropy, dialect.is_pixel(), settings.has_byte_addresses()),
            interpolants: Vec::new(),
            entropy,
            settings,
            dialect,
            dispatch,
            waves,
            items: Vec::new(),
            types: Types::default(),
            callees: Vec::new(),
            variables: Vec::new(),
            memory: Memory::default(),
            guards: Guards::default(),
            additions: Additions::default(),
            context: Context::function(Type::Void, true, false),
            fuel: 0,
            cost: 0,
            used_waves: false,
            used_statics: BTreeSet::new(),
            tastes: HashMap::new(),
            habits: HashMap::new(),
            names: 0,
        }
    }

    /// Whether this program uses `habit`, as `share` percent of those with the feature do.
    pub fn likes(&mut self, feature: Feature, habit: &'static str, share: u32) -> bool {
        self.dialect.has(feature) && self.habit(habit, share)
    }

    /// Whether this program uses `habit`, as `share` percent of all do.
    pub fn habit(&mut self, habit: &'static str, share: u32) -> bool {
        *self.habits.entry(habit).or_insert_with(|| self.entropy.percent(share))
    }

    /// Decided anew each time.
    pub fn sometimes(&mut self, feature: Feature, chance: u32) -> bool {
        self.dialect.has(feature) && self.entropy.percent(chance)
    }

    pub fn fresh_name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn declare(&mut self, name: &str, ty: &Type, writable: bool) {
        self.declare_in(Home::Local, name, ty, writable);
    }

    pub fn declare_in(&mut self, home: Home, name: &str, ty: &Type, writable: bool) {
        self.variables.push(Variable { name: name.into(), ty: ty.clone(), writable, home });
    }

    /// Marks `expr` as possibly undefined, with the guard that makes it safe.
    pub fn risky(&mut self, expr: Expr, guard: Guard) -> Expr {
        self.guards.file(expr, guard)
    }

    pub fn guarded_if(&mut self, expr: Expr, guard: Option<Guard>) -> Expr {
        match guard {
            Some(guard) => self.risky(expr, guard),
            None => expr,
        }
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
