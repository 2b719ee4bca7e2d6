//! Calls of the program's own functions, methods and operators.

use std::collections::BTreeSet;

use hlsl::syntax::{BinaryOp, Block, Direction, Expr, Path};
use hlsl::{Scalar, Type};

use crate::Feature;
use crate::access::Access;
use crate::resources::Name;
use crate::state::{Generator, Home, Variable};

/// The most statements that one call of a function may execute through its own calls.
const MAX_COST: u32 = 400;

#[derive(Clone)]
pub(crate) struct Callee {
    pub form: Form,
    pub parameters: Vec<Slot>,
    pub result: Type,
    /// Writes nothing outside itself, so it can stand anywhere in an expression.
    pub pure: bool,
    /// The arguments' types pick an overload, or a template's instance.
    pub needs_exact_arguments: bool,
    pub uses_waves: bool,
    /// The statics that it names, itself or through a call.
    pub statics: BTreeSet<String>,
    pub cost: u32,
    pub is_called: bool,
}

/// How a call is written. All but the first have an object of some struct.
#[derive(Clone)]
pub(crate) enum Form {
    Free(Path),
    Method(Type, String),
    Operator(Type, BinaryOp),
    Index(Type),
    Functor(Type),
}

/// A parameter.
#[derive(Clone)]
pub(crate) struct Slot {
    pub direction: Direction,
    pub ty: Type,
    pub resource: Option<Name>,
    pub has_default: bool,
}

impl Slot {
    pub fn new(direction: Direction, ty: Type) -> Self {
        Self { direction, ty, resource: None, has_default: false }
    }
}

impl Form {
    pub fn object(&self) -> Option<&Type> {
        match self {
            Self::Free(_) => None,
            Self::Method(ty, _) | Self::Operator(ty, _) | Self::Index(ty) | Self::Functor(ty) => Some(ty),
        }
    }

    /// A method without an object is called on that of the caller.
    fn invoke(&self, object: Option<Expr>, mut arguments: Vec<Expr>) -> Option<Expr> {
        Some(match (self, object) {
            (Self::Free(path), _) => Expr::call(path.clone(), arguments),
            (Self::Method(_, name), None) => Expr::call(name.as_str(), arguments),
            (Self::Method(_, name), Some(object)) => object.method(name.as_str(), arguments),
            (Self::Operator(_, op), object) => object?.binary(*op, arguments.pop()?),
            (Self::Index(_), object) => object?.index(arguments.pop()?),
            (Self::Functor(_), object) => match object?.kind {
                hlsl::syntax::ExprKind::Name(variable) => Expr::call(variable, arguments),
                _ => return None,
            },
        })
    }
}

/// Two places with the same root may overlap, as far as the front end can tell.
fn root_name(variable: &Variable) -> &str {
    match variable.home {
        Home::Object => "this",
        Home::Slot | Home::Shared => "groupshared",
        _ => &variable.name,
    }
}

impl Generator<'_, '_> {
    fn callee(&mut self, eligible: impl Fn(&Callee) -> bool) -> Option<usize> {
        let fits = |callee: &Callee| {
            eligible(callee)
                && self.context.may_call
                && (callee.pure || !self.context.pure)
                && (self.context.waves_allowed || !callee.uses_waves)
                && self.cost + callee.cost * self.context.repeats <= MAX_COST
                // A template's instance has no name inside the template.
                && callee.form.object().is_none_or(|object| self.types.structs.contains(object) || self.is_own_method(callee))
        };
        let positions: Vec<usize> = (0..self.callees.len()).filter(|&at| fits(&self.callees[at])).collect();
        self.entropy.choose(&positions)
    }

    fn is_own_method(&self, callee: &Callee) -> bool {
        let mut own = std::iter::successors(self.context.object.as_ref(), |ty| ty.definition()?.base());
        matches!(&callee.form, Form::Method(object, _) if own.any(|ty| ty == object))
    }

    fn note_call(&mut self, position: usize) -> Callee {
        let callee = &mut self.callees[position];
        callee.is_called = true;
        self.cost += callee.cost * self.context.repeats;
        self.used_waves |= callee.uses_waves;
        self.used_statics.extend(callee.statics.iter().cloned());
        callee.clone()
    }

    /// Those that this call gives an argument.
    fn given_slots(&mut self, callee: &Callee) -> Vec<Slot> {
        callee
            .parameters
            .iter()
            .filter(|slot| !slot.has_default || self.entropy.percent(40))
            .cloned()
            .collect()
    }

    fn in_argument(&mut self, callee: &Callee, slot: &Slot, depth: u32) -> Expr {
        match slot.resource {
            Some(name) => self.resource(name),
            None if slot.ty == Type::UINT => self.varying_uint(depth),
            None if callee.needs_exact_arguments => self.exact_value(&slot.ty, depth),
            None => self.value(&slot.ty, depth),
        }
    }

    fn local_of(&mut self, ty: &Type) -> Option<Variable> {
        self.variable_holding(ty, Access::Write, |variable| {
            variable.home == Home::Local && variable.ty == *ty
        })
    }

    pub fn pure_call(&mut self, result: &Type, depth: u32) -> Option<Expr> {
        let position = self.callee(|callee| callee.pure && callee.result == *result)?;
        let (callee, depth) = (self.note_call(position), depth.min(1));
        let object = match &callee.form {
            Form::Free(_) => None,
            _ if self.is_own_method(&callee) => None,
            Form::Functor(ty) => Some(Expr::name(self.local_of(ty)?.name)),
            Form::Method(ty, _)
                if self.entropy.percent(50)
                    && let Some(derived) = self.derived_value(ty, depth) =>
            {
                Some(derived)
            }
            Form::Method(ty, _) | Form::Operator(ty, _) | Form::Index(ty) => {
                Some(self.exact_value(ty, depth))
            }
        };
        let arguments =
            self.given_slots(&callee).iter().map(|slot| self.in_argument(&callee, slot, depth)).collect();
        callee.form.invoke(object, arguments)
    }

    pub fn call_statement(&mut self) -> Option<Block> {
        let position = self.callee(|_| true)?;
        Some(self.call_of(position))
    }

    /// A call on its own, after declaring any arguments that no variable in scope can supply.
    pub fn call_of(&mut self, position: usize) -> Block {
        let callee = self.note_call(position);
        let mut block = Vec::new();
        // Compilers may pass a static by address, which shows if the callee uses it too.
        let mut taken: Vec<String> = callee.statics.iter().cloned().collect();
        let object = match &callee.form {
            Form::Free(_) => None,
            _ if self.is_own_method(&callee) => {
                taken.push("this".into());
                None
            }
            Form::Functor(ty) => {
                let variable = self.local_of(ty).unwrap_or_else(|| self.declaration(ty, false, &mut block));
                taken.push(variable.name.clone());
                Some(Expr::name(variable.name))
            }
            Form::Method(ty, _) | Form::Operator(ty, _) | Form::Index(ty) => {
                Some(self.place_to_pass(ty, false, &mut taken, &mut block))
            }
        };
        let (slots, mut arguments) = (self.given_slots(&callee), Vec::<Expr>::new());
        let is_twin = |at: usize| {
            slots.get(at..at + 2).is_some_and(|pair| {
                pair.iter().all(|slot| slot.direction == Direction::InOut && slot.ty == pair[0].ty)
            })
        };
        while let Some(slot) = slots.get(arguments.len()) {
            if slot.direction == Direction::In {
                arguments.push(self.in_argument(&callee, slot, 1));
            } else if is_twin(arguments.len()) && self.sometimes(Feature::Functions, 50) {
                // The order of copying out is open, so nothing reads this one again.
                let twice = self.declaration(&slot.ty, false, &mut block).name;
                self.variables.retain(|variable| variable.name != twice);
                arguments.extend([Expr::name(&twice), Expr::name(&twice)]);
            } else {
                let ty =
                    if callee.needs_exact_arguments { slot.ty.clone() } else { self.passable_type(slot) };
                let beyond_locals = self.dialect.has(Feature::Functions);
                arguments.push(self.place_to_pass(&ty, beyond_locals, &mut taken, &mut block));
            }
        }
        if let Some(call) = callee.form.invoke(object, arguments) {
            block.push(if callee.result == Type::Void {
                call.into()
            } else {
                self.declaration_of(&callee.result, call)
            });
        }
        block
    }

    /// The parameter's own type, or one that converts to it and back whatever its value.
    fn passable_type(&mut self, slot: &Slot) -> Type {
        let wraps = |kind: Scalar| kind.is_integer() && !kind.is_minimum();
        match slot.ty {
            _ if !self.sometimes(Feature::Functions, 30) => None,
            Type::Numeric(kind, 2..) if self.dialect.has_model_6(0) && self.entropy.percent(40) => {
                Some(kind.times(1))
            }
            _ => slot
                .ty
                .component()
                .filter(|&kind| wraps(kind))
                .and_then(|_| self.kind_where(wraps))
                .map(|kind| slot.ty.of(kind)),
        }
        .unwrap_or_else(|| slot.ty.clone())
    }

    /// A place that overlaps none of those `taken`.
    fn place_to_pass(
        &mut self,
        ty: &Type,
        beyond_locals: bool,
        taken: &mut Vec<String>,
        block: &mut Block,
    ) -> Expr {
        // Compilers may pass memory by reference, which shows if the callee uses it too.
        let memory = beyond_locals && !self.memory.in_functions;
        let eligible = |variable: &Variable| {
            let allowed = match variable.home {
                Home::Static => beyond_locals,
                Home::Slot | Home::Shared => memory,
                _ => true,
            };
            allowed && !taken.iter().any(|root| root == root_name(variable))
        };
        let variable = self
            .variable_holding(ty, Access::Pass, eligible)
            .unwrap_or_else(|| self.declaration(ty, false, block));
        taken.push(root_name(&variable).into());
        self.path(&variable, ty, Access::Pass, 1)
    }
}
