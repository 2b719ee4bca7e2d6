//! Definitions of functions and methods.

use std::collections::BTreeSet;

use hlsl::Type;
use hlsl::syntax::{BinaryOp, Block, Declarator, Direction, Expr, Function, Item, Modifier, Parameter, Path};

use crate::Feature;
use crate::call::{Callee, Form, Slot};
use crate::declaration::TYPE_PARAMETER;
use crate::expression::Want;
use crate::observe::CHECKSUM;
use crate::state::{Context, Generator, Home};

impl Generator<'_, '_> {
    /// A function, a template, or two overloads.
    pub fn function_item(&mut self) {
        if self.dialect.is_hlsl_2021()
            && self.likes(Feature::Functions, "templates", 45)
            && self.entropy.percent(50)
        {
            return self.function_template();
        }
        let (place, overloaded) = (self.fresh_place("f", true), self.sometimes(Feature::Functions, 20));
        let mut taken = Vec::new();
        for _ in 0..1 + u32::from(overloaded) {
            let callee = Callee {
                needs_exact_arguments: overloaded,
                ..self.signature(Form::Free(place.qualified().into()), !overloaded)
            };
            let types: Vec<Type> = callee.parameters.iter().map(|slot| slot.ty.clone()).collect();
            if types != taken {
                let function = self.definition(&place.name, callee, 9);
                self.items.push(place.wrap(Item::Function(function)));
            }
            taken = types;
        }
    }

    /// It is written for one type, and has that one instance.
    fn function_template(&mut self) {
        let (name, argument) = (self.fresh_name("f"), self.named_type().ordered(None));
        let mut callee = self.signature(Form::Free(Path::applied(&name, [argument.path()])), false);
        callee.parameters.push(Slot::new(
            if callee.pure { Direction::In } else { self.entropy.pick([Direction::In, Direction::InOut]) },
            argument.clone(),
        ));
        if self.entropy.percent(50) {
            callee.result = argument.clone();
        }
        let mut function =
            self.with_type_parameter(&argument, |generator| generator.definition(&name, callee, 6));
        function.template.push(TYPE_PARAMETER.into());
        let generic = function
            .parameters
            .iter()
            .map(|parameter| &parameter.declarator.ty)
            .filter(|ty| ty.name == TYPE_PARAMETER);
        let deducible =
            argument.numeric().is_some() && generic.map(|ty| ty.dimensions.len()).max() == Some(0);
        if deducible
            && self.entropy.percent(60)
            && let Some(callee) = self.callees.last_mut()
        {
            (callee.form, callee.needs_exact_arguments) = (Form::Free(name.into()), true);
        }
        self.items.push(Item::Function(function));
    }

    pub fn methods(&mut self, object: &Type) -> Vec<Function> {
        let mut methods = Vec::new();
        for _ in 0..self.entropy.range(1..=2) {
            let name = self.fresh_name("act");
            let callee = self.signature(Form::Method(object.clone(), name.clone()), true);
            methods.push(self.definition(&name, callee, 4));
        }
        if self.dialect.is_hlsl_2021() && self.entropy.percent(50) {
            methods.push(self.operator_definition(object));
        }
        methods
    }

    fn operator_definition(&mut self, object: &Type) -> Function {
        use BinaryOp::*;
        let op = self.entropy.pick([Add, Subtract, Multiply, Divide, And, Xor, Remainder, Less, Equal]);
        let (symbol, form) = match self.entropy.range(0..=3) {
            0 => ("()", Form::Functor(object.clone())),
            1 => ("[]", Form::Index(object.clone())),
            _ => (op.into(), Form::Operator(object.clone(), op)),
        };
        let mut callee = self.signature(form, false);
        if symbol != "()" {
            let operand = if self.types.structs.contains(object) && self.entropy.percent(50) {
                object.clone()
            } else {
                self.named_type()
            };
            callee.parameters =
                vec![Slot::new(Direction::In, if symbol == "[]" { Type::UINT } else { operand })];
        }
        self.definition(&format!("operator{symbol}"), callee, 3)
    }

    fn signature(&mut self, form: Form, may_default: bool) -> Callee {
        let pure = self.entropy.percent(45);
        let in_template = matches!(&form, Form::Free(path) if !path.arguments.is_empty())
            || form.object().is_some_and(|object| !object.path().arguments.is_empty());
        // DXC hangs on many methods that give an array, and each hang costs its time limit.
        let may_give_array = !in_template
            && self.dialect.has_model_6(0)
            && self.dialect.has(Feature::Functions)
            && (form.object().is_none() || self.habit("array methods", 20));
        let result = match self.entropy.percent(35) {
            true if !pure => Type::Void,
            true if may_give_array => self.any_type(),
            _ => self.named_type(),
        };
        // The first parameter brings in something that differs between threads.
        let mut parameters = vec![Slot::new(Direction::In, Type::UINT)];
        for _ in 0..self.entropy.range(0..=3) {
            let slot = match parameters.last() {
                // Two of a type can take the same variable.
                Some(last)
                    if last.direction == Direction::InOut && self.sometimes(Feature::Functions, 40) =>
                {
                    last.clone()
                }
                _ if self.likes(Feature::Functions, "resource variables", 40) && self.entropy.percent(35) => {
                    let name = self.readable_resource();
                    Slot {
                        resource: Some(name),
                        ..Slot::new(Direction::In, self.resources.kind(name).into())
                    }
                }
                _ if pure => Slot::new(Direction::In, self.any_type()),
                _ => Slot::new(
                    self.entropy.pick([Direction::In, Direction::InOut, Direction::InOut, Direction::Out]),
                    self.any_type(),
                ),
            };
            parameters.push(slot);
        }
        if may_default && self.sometimes(Feature::Functions, 25) {
            parameters.push(Slot { has_default: true, ..Slot::new(Direction::In, self.numeric_type()) });
        }
        Callee {
            form,
            parameters,
            result,
            pure,
            needs_exact_arguments: false,
            uses_waves: false,
            statics: BTreeSet::new(),
            cost: 0,
            is_called: false,
        }
    }

    /// Writes the function, which later code can then call.
    fn definition(&mut self, name: &str, callee: Callee, most_fuel: u32) -> Function {
        let context = Context {
            object: callee.form.object().cloned(),
            ..Context::function(callee.result.clone(), callee.pure, self.settings.divergent_waves)
        };
        self.used_statics.clear();
        let mut function = self.function(name, &callee.parameters, context, most_fuel);
        if callee.form.object().is_none() && !self.settings.has("external-linkage") {
            function.declarator.ty.modifiers.push(Modifier::Static);
        }
        let mut statics = std::mem::take(&mut self.used_statics);
        if !callee.pure {
            statics.insert(CHECKSUM.into());
        }
        self.callees.push(Callee { uses_waves: self.used_waves, statics, cost: self.cost, ..callee });
        function
    }

    pub fn function(&mut self, name: &str, slots: &[Slot], context: Context, most_fuel: u32) -> Function {
        (self.fuel, self.cost, self.used_waves) = (self.entropy.range(1..=most_fuel), 1, false);
        let declarator = Declarator::new(self.spelled(&context.result), name);
        let (parameters, body) =
            self.within(|outer| *outer = context, |generator| generator.parameters_and_body(slots));
        Function::new(declarator, parameters, body)
    }

    fn declare_object(&mut self) {
        let Some(object) = self.context.object.clone() else { return };
        for field in object.definition().map(|definition| definition.fields()).unwrap_or_default() {
            // Under its bare name a bit field could be taken for an `out` argument.
            self.declare_in(Home::Object, &field.name, &field.ty, field.bits.is_none());
        }
        if self.dialect.has_model_6(0) && self.types.structs.contains(&object) && self.entropy.percent(12) {
            self.declare_in(Home::Object, "this", &object, true);
        }
    }

    fn parameters_and_body(&mut self, slots: &[Slot]) -> (Vec<Parameter>, Block) {
        self.declare_object();
        let (mut parameters, mut body) = (Vec::new(), Vec::new());
        for Slot { direction, ty, resource, has_default } in slots {
            let name = self.fresh_name("p");
            let default = Want::like(ty, 0).filter(|_| *has_default).map(|want| self.literal(want));
            parameters.push(Parameter {
                default,
                ..Parameter::new(*direction, Declarator::new(self.spelled(ty), &name))
            });
            // An `out` parameter is written before anything can read it or return.
            if *direction == Direction::Out {
                body.push(Expr::name(&name).assign(None, self.value(ty, 1)).into());
            }
            self.declare_in(resource.map_or(Home::Local, Home::Handle), &name, ty, resource.is_none());
        }
        body.extend(self.statements(self.fuel));
        body.extend(self.checksum_update());
        if self.context.result != Type::Void {
            body.push(self.return_statement());
        }
        (parameters, body)
    }
}
