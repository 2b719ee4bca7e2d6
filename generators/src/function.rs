//! The program as a whole, its functions, and calls to them.

use hlsl::Type;
use hlsl::syntax::{self, Attribute, Block, Declarator, Direction, Expr, Function, Item, Module, Parameter};
use model::Inputs;

use crate::access::{Access, leaves};
use crate::expression::Want;
use crate::resources::Name;
use crate::state::{Callee, Context, Generator, Variable};
use crate::wave::WaveMode;

/// The entry point's `SV_GroupIndex`.
pub(crate) const THREAD: &str = "id";
/// A static that blocks fold their variables into, so that no computation is dead.
pub(crate) const CHECKSUM: &str = "checksum";

/// The most statements that one call of a function may execute through its own calls.
const MAX_COST: u32 = 400;

impl Generator<'_, '_> {
    pub fn program(&mut self) -> (Module, Inputs) {
        let mut items = self.struct_declarations();
        items.push(self.static_variable(CHECKSUM.into(), Type::UINT, Expr::uint(1)));
        if self.entropy.percent(25) {
            let (name, kind, width) = (self.fresh_name("g"), self.number_kind(), self.width());
            let first = self.literal(kind, width);
            items.push(self.static_variable(name, kind.times(width), first));
        }
        for _ in 0..self.entropy.range(0..=3) {
            items.push(Item::Function(self.function()));
        }
        items.push(Item::Function(self.main()));
        let (resources, inputs) = self.resources.finish(self.threads);
        (Module { items: [resources, items].concat() }, inputs)
    }

    fn static_variable(&mut self, name: String, ty: Type, first: Expr) -> Item {
        let item = Item::Static(syntax::Variable::new(&ty, &name, first));
        self.variables.push(Variable { name, ty, writable: true, global: true });
        item
    }

    fn function(&mut self) -> Function {
        let (name, pure) = (self.fresh_name("f"), self.entropy.percent(40));
        let result = if !pure && self.entropy.percent(35) { Type::Void } else { self.named_type() };
        // The first parameter brings in something that differs between threads.
        let mut signature = vec![(Direction::In, Type::UINT)];
        for _ in 0..self.entropy.range(0..=3) {
            signature.push(match pure {
                true => (Direction::In, self.named_type()),
                false => (
                    self.entropy.pick([Direction::In, Direction::InOut, Direction::InOut, Direction::Out]),
                    self.any_type(),
                ),
            });
        }
        (self.fuel, self.cost, self.used_waves) = (self.entropy.range(1..=9), 1, false);
        let context = Context::function(result.clone(), pure, self.settings.divergent_waves);
        let (parameters, body) =
            self.within(|outer| *outer = context, |generator| generator.parameters_and_body(&signature));
        let declarator = Declarator::new(&result, &name);
        self.callees.push(Callee {
            name,
            parameters: signature,
            result,
            pure,
            uses_waves: self.used_waves,
            cost: self.cost,
        });
        Function { attributes: Vec::new(), declarator, parameters, body }
    }

    fn parameters_and_body(&mut self, signature: &[(Direction, Type)]) -> (Vec<Parameter>, Block) {
        let (mut parameters, mut body) = (Vec::new(), Vec::new());
        for (direction, ty) in signature {
            let name = self.fresh_name("p");
            parameters.push(Parameter {
                direction: *direction,
                declarator: Declarator::new(ty, &name),
                semantic: None,
            });
            // An `out` parameter is written before anything can read it or return.
            if *direction == Direction::Out {
                let first = self.value(ty, 1).unwrap_or_else(|| {
                    let (local, declaration) = self.declaration(ty, false);
                    body.push(declaration);
                    Expr::name(local)
                });
                body.push(Expr::name(&name).assign(None, first).into());
            }
            self.declare(&name, ty, true);
        }
        body.extend(self.statements(self.fuel));
        body.extend(self.checksum_update());
        if self.context.result != Type::Void {
            body.push(self.return_statement());
        }
        (parameters, body)
    }

    fn main(&mut self) -> Function {
        (self.fuel, self.cost, self.used_waves) = (self.entropy.range(3..=20), 1, false);
        self.context = Context { in_main: true, ..Context::function(Type::Void, false, true) };
        self.declare(THREAD, &Type::UINT, false);
        let mut body = Vec::new();
        if self.waves == Some(WaveMode::Recorded) {
            self.resources.name(Name::LaneLayout);
            body.push(hlsl::layout_record(THREAD));
        }
        for ty in [Type::UINT, self.numeric_type(), self.any_type()] {
            body.push(self.declaration(&ty, false).1);
        }
        body.extend(self.statements(self.fuel / 2));
        // A function that nothing calls would test only the parser.
        for callee in self.callees.clone().iter().rev() {
            if !self.called.contains(&callee.name) {
                body.extend(self.call_of(callee));
            }
        }
        body.extend(self.statements(self.fuel));
        body.extend(self.uses_of_idle_features());
        // The checksum, and then the newest: they depend on the most.
        let (statics, locals): (Vec<Variable>, Vec<Variable>) =
            self.variables.iter().cloned().partition(|variable| variable.global);
        for variable in statics.iter().chain(locals.iter().rev()).filter(|variable| variable.name != THREAD) {
            // A large variable would crowd out the others.
            for (leaf, ty) in leaves(Expr::name(&variable.name), &variable.ty).into_iter().rev().take(3) {
                body.extend(self.store(leaf, &ty));
            }
        }
        entry_point(self.threads, body)
    }

    /// A declaration for each of the program's feature sets that chance has not brought in.
    fn uses_of_idle_features(&mut self) -> Block {
        let want = Want { kind: self.number_kind(), width: self.width(), depth: 1 };
        let wave = (!self.used_waves).then(|| self.wave_operation(want)).flatten();
        let texel = (!self.resources.uses_textures()).then(|| self.texture_read(want)).flatten();
        let mut block: Block =
            wave.into_iter().chain(texel).map(|value| self.declaration_of(&want.ty(), value)).collect();
        if self.builtin_structs && self.variables.iter().all(|variable| variable.ty != Type::ray_desc()) {
            block.push(self.declaration(&Type::ray_desc(), false).1);
        }
        block
    }

    fn callee(&mut self, eligible: impl Fn(&Callee) -> bool) -> Option<Callee> {
        let fits = |callee: &&Callee| {
            eligible(callee)
                && (callee.pure || !self.context.pure)
                && (self.context.waves_allowed || !callee.uses_waves)
                && self.cost + callee.cost * self.context.repeats <= MAX_COST
        };
        let callees: Vec<Callee> = self.callees.iter().filter(fits).cloned().collect();
        self.entropy.choose(&callees)
    }

    fn note_call(&mut self, callee: &Callee) {
        self.cost += callee.cost * self.context.repeats;
        self.used_waves |= callee.uses_waves;
        self.called.insert(callee.name.clone());
    }

    pub fn pure_call(&mut self, result: &Type, depth: u32) -> Option<Expr> {
        let callee = self.callee(|callee| callee.pure && callee.result == *result)?;
        self.note_call(&callee);
        let arguments = callee
            .parameters
            .iter()
            .map(|(_, ty)| self.value(ty, depth.min(1)))
            .collect::<Option<Vec<_>>>()?;
        Some(Expr::call(callee.name, arguments))
    }

    pub fn call_statement(&mut self) -> Option<Block> {
        let callee = self.callee(|_| true)?;
        Some(self.call_of(&callee))
    }

    /// A call on its own, after declaring any arguments that no variable in scope can supply.
    fn call_of(&mut self, callee: &Callee) -> Block {
        self.note_call(callee);
        let (mut block, mut arguments, mut written) = (Vec::new(), Vec::new(), Vec::new());
        for (direction, ty) in &callee.parameters {
            let argument = match direction {
                Direction::In if arguments.is_empty() => Some(self.varying_uint(1)),
                Direction::In => self.value(ty, 1),
                // Distinct locals: the order of copying out is open.
                Direction::Out | Direction::InOut => {
                    let variable = self.variable_holding(ty, Access::Write, |variable| {
                        !variable.global && !written.contains(&variable.name)
                    });
                    written.extend(variable.iter().map(|variable| variable.name.clone()));
                    variable.map(|variable| self.path(&variable, ty, Access::Write, 1))
                }
            };
            arguments.push(argument.unwrap_or_else(|| {
                let (name, declaration) = self.declaration(ty, false);
                block.push(declaration);
                written.push(name.clone());
                Expr::name(name)
            }));
        }
        let call = Expr::call(&callee.name, arguments);
        block.push(if callee.result == Type::Void {
            call.into()
        } else {
            self.declaration_of(&callee.result, call)
        });
        block
    }
}

fn entry_point(threads: u32, body: Block) -> Function {
    let declarator = Declarator::new(&Type::UINT, THREAD);
    Function {
        attributes: vec![Attribute::new("numthreads", &[threads, 1, 1])],
        declarator: Declarator::new(&Type::Void, "main"),
        parameters: vec![Parameter {
            direction: Direction::In,
            declarator,
            semantic: Some("SV_GroupIndex".into()),
        }],
        body,
    }
}
