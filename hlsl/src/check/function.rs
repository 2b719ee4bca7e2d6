//! Declarations of functions and methods.

use super::template::Definition;
use super::types::is_data;
use super::{Checker, Symbol, invalid, order, ray, statement, unsupported};
use crate::error::Result;
use crate::ir::{self, Expr, Intrinsic, WaveOp};
use crate::syntax::{
    BinaryOp, Declarator, Direction, Function, Modifier, Parameter, Span, StructDecl, TemplateParameter,
};
use crate::{Construct, Type};

pub(super) struct Signature {
    /// One for each parameter as written.
    pub defaults: Vec<Option<Expr>>,
    /// A method's first parameter is its object.
    pub is_method: bool,
    pub is_shader: bool,
    pub effects: order::Effects,
}

/// A struct's methods of one name.
#[derive(Clone, Default)]
pub(super) struct Methods<'a> {
    pub functions: Vec<usize>,
    pub templates: Vec<usize>,
    /// Those that do not check with a template's arguments, each with why.
    pub unusable: Vec<(&'a Function, crate::Error)>,
}

/// Whether a call with `count` arguments could mean `function`.
pub(super) fn takes_arguments(function: &Function, count: usize) -> bool {
    function
        .parameters
        .get(count..)
        .is_some_and(|rest| rest.iter().all(|parameter| parameter.default.is_some()))
}

pub(super) fn is_intrinsic(name: &str) -> bool {
    name.parse::<Intrinsic>().is_ok()
        || name.parse::<ir::Math>().is_ok()
        || WaveOp::named(name).is_some()
        || name.starts_with("Interlocked")
        || ["TraceRay", "ReportHit", "CallShader"].contains(&name)
}

impl<'a> Checker<'a> {
    /// It is a template if it has `parameters`.
    pub(super) fn function_item(
        &mut self,
        function: &'a Function,
        parameters: Vec<TemplateParameter>,
    ) -> Result<()> {
        let Declarator { name, span, .. } = &function.declarator;
        let what = || format!("an overload of `{name}` outside a struct");
        if name.starts_with("operator") {
            return unsupported(*span, what());
        } else if is_intrinsic(name) {
            self.rules.doubt(*span, what());
        }
        if self.method_outside(function, !parameters.is_empty())? {
            return Ok(());
        }
        let qualified = self.qualified(name);
        let (mut functions, mut templates) = match self.globals.get(&qualified).map(|(_, earlier)| earlier) {
            Some(Symbol::Functions(functions)) => (functions.clone(), Vec::new()),
            Some(Symbol::Overloads { functions, templates }) => (functions.clone(), templates.clone()),
            Some(&Symbol::Template(template)) => (Vec::new(), vec![template]),
            _ if !parameters.is_empty() => {
                return self.template_item(name, Definition::Function(function), parameters, *span);
            }
            // Defined only after its body, which rules out recursion.
            _ => {
                let index = self.function(function, None)?;
                return self.define(name, Symbol::Functions(vec![index]), *span);
            }
        };
        if parameters.is_empty() {
            let index = self.function(function, None)?;
            self.add_overload(&mut functions, index, *span)?;
        } else {
            templates.push(self.add_template(name, Definition::Function(function), parameters, *span)?);
        }
        if templates.is_empty() {
            // As the newest name, which earlier templates do not see.
            self.globals.insert(qualified, (self.globals.len() - 1, Symbol::Functions(functions)));
        } else if let Some((_, symbol)) = self.globals.get_mut(&qualified) {
            self.rules.doubt(*span, format!("a template among the overloads of `{name}`"));
            *symbol = Symbol::Overloads { functions, templates };
        }
        Ok(())
    }

    pub(super) fn parameter_types(&self, function: usize) -> Vec<&Type> {
        let written = self.program.functions[function]
            .parameters
            .iter()
            .skip(self.signatures[function].is_method.into());
        written.map(|&(_, id)| &self.program.variables[id].ty).collect()
    }

    fn add_overload(&mut self, overloads: &mut Vec<usize>, index: usize, span: Span) -> Result<()> {
        if overloads.iter().any(|&other| self.parameter_types(other) == self.parameter_types(index)) {
            return unsupported(span, "two overloads with the same parameters");
        } else if !overloads.is_empty() {
            self.note(Construct::Overload);
        }
        overloads.push(index);
        Ok(())
    }

    pub(super) fn method_bodies(&mut self, definition: &'a StructDecl, ty: &Type) -> Result<()> {
        let is_instance = !ty.path().arguments.is_empty();
        self.method_templates(definition, ty)?;
        for (position, method) in definition.methods.iter().enumerate() {
            let Declarator { name, span, .. } = &method.declarator;
            match name.strip_prefix("operator") {
                Some(symbol) => {
                    self.need_hlsl_2021(*span, "an operator")?;
                    let unary = symbol == "[]"
                        || symbol.parse::<BinaryOp>().is_ok_and(|op| !op.is_logical() && !op.is_shift());
                    let plain = method.parameters.iter().all(|parameter| parameter.default.is_none());
                    if !(plain && (symbol == "()" || (unary && method.parameters.len() == 1))) {
                        return unsupported(*span, format!("this `{name}`"));
                    }
                }
                None if ty
                    .definition()
                    .is_some_and(|own| own.fields().iter().any(|field| field.name == *name)) =>
                {
                    return invalid(*span, format!("`{name}` is already a member"));
                }
                None => self.rules.check_name(name, *span),
            }
            self.frame.later_methods = &definition.methods[position..];
            if !method.template.is_empty() {
                self.rules.doubt(*span, "a template as a method");
            } else if super::nested::is_static(method) && !is_instance {
                self.rules.doubt(*span, "a static method");
                self.function_item(method, Vec::new())?;
            } else if let Err(error) = self.add_method(method, name, ty) {
                // A compiler looks at a method of a template only if it is called.
                if !is_instance || self.reached.is_none() {
                    return Err(error);
                }
                self.methods.entry((ty.path(), name.clone())).or_default().unusable.push((method, error));
            }
        }
        self.frame.later_methods = &[];
        Ok(())
    }

    pub(super) fn add_method(&mut self, method: &Function, name: &str, ty: &Type) -> Result<()> {
        let (index, key) = (self.function(method, Some(ty))?, (ty.path(), name.to_owned()));
        let mut overloads = self.methods.remove(&key).unwrap_or_default();
        let added = self.add_overload(&mut overloads.functions, index, method.declarator.span);
        self.methods.insert(key, overloads);
        added
    }

    pub(super) fn function(&mut self, function: &Function, object: Option<&Type>) -> Result<usize> {
        let Declarator { name, span, suffixes, effects, ty, .. } =
            &self.without_signature(&function.declarator);
        let mut ty = ty.clone();
        let is_static = ty.take(Modifier::Static);
        if is_static && object.is_some() {
            return unsupported(*span, "a static method");
        }
        let is_local = ty.take(Modifier::Inline) || is_static;
        if function.constant
            || !suffixes.is_empty()
            || !effects.is_empty()
            || (is_local && (object.is_some() || !function.attributes.is_empty()))
        {
            self.rules.doubt(*span, "a qualifier or a semantic on this function");
        }
        let result = self.named_type(&ty, *span)?;
        if matches!(result, Type::Array(..)) {
            self.note(Construct::ArrayResult);
            self.need_shader_model_6(0, *span, "an array as a result")?;
            if self.instantiating > 0 {
                self.rules.doubt(*span, "an array as a template's result");
            }
        }
        if result != Type::Void {
            self.check_value(&result, *span, "as a result")?;
        }
        let defaults = self.defaults(&function.parameters)?;
        self.frame.result = Some(result.clone()).filter(|result| *result != Type::Void);
        self.frame.effects = order::Effects::default();
        self.frame.is_entry = object.is_none() && *name == self.entry && self.frame.namespace.is_empty();
        let (mut parameters, body) = self.scoped(|checker| {
            checker.frame.this =
                object.map(|ty| checker.anonymous_variable("this", ty.clone(), false, *span)).transpose()?;
            let mut parameters = Vec::new();
            for parameter in &function.parameters {
                let checked = if checker.frame.is_entry && super::mesh::is_mesh_parameter(parameter) {
                    checker.mesh_parameter(parameter)
                } else {
                    checker.parameter(parameter).map(|checked| parameters.push(checked))
                };
                checker.or_gap(checked)?;
            }
            Ok((parameters, checker.statements(&function.body)?))
        })?;
        if result != Type::Void && statement::can_complete(&body) {
            let what = format!("`{name}` can end without returning a value");
            // A compiler may see that the end is never reached.
            if self.reached.is_none() {
                return invalid(*span, what);
            }
            self.rules.doubt(*span, what);
        }
        let effects = std::mem::take(&mut self.frame.effects);
        if let Some(this) = self.frame.this.take() {
            parameters.insert(0, (if effects.writes(this) { Direction::InOut } else { Direction::In }, this));
        }
        let is_shader = self.shader_attributes(function, &parameters)?;
        let effects = effects.visible_to_callers(&self.program);
        self.signatures.push(Signature { defaults, is_method: object.is_some(), is_shader, effects });
        self.program.functions.push(ir::Function { name: name.clone(), parameters, result, body });
        Ok(self.program.functions.len() - 1)
    }

    fn parameter(
        &mut self,
        Parameter { direction, declarator, .. }: &Parameter,
    ) -> Result<(Direction, ir::VariableId)> {
        let mut declarator = self.without_signature(declarator);
        let constant = declarator.ty.take(Modifier::Const);
        let ty = self.declared_type(&declarator)?;
        if constant && (*direction != Direction::In || !is_data(&ty)) {
            self.rules.doubt(declarator.span, "`const` here");
        }
        match (direction, &ty) {
            (Direction::In, Type::Resource(_)) => self.note(Construct::ResourceParameter),
            (Direction::InOut, _) if is_data(&ty) || ray::is_query(&ty) => {
                self.note(Construct::InoutParameter)
            }
            _ if !is_data(&ty) => self.check_value(&ty, declarator.span, "as a parameter")?,
            (Direction::Out, _) => self.note(Construct::OutParameter),
            _ => {}
        }
        Ok((*direction, self.variable(&declarator, ty, constant)?))
    }

    fn defaults(&mut self, parameters: &[Parameter]) -> Result<Vec<Option<Expr>>> {
        fn is_constant(expr: &Expr) -> bool {
            use ir::ExprKind::*;
            matches!(
                expr.kind,
                Constant(_) | Real(_) | Construct { .. } | Unary(_) | Intrinsic(ir::Intrinsic::Reinterpret)
            ) && expr.operands.iter().all(is_constant)
        }
        let mut defaults: Vec<Option<Expr>> = Vec::new();
        for Parameter { direction, declarator, default, .. } in parameters {
            defaults.push(match default {
                None if defaults.last().is_some_and(Option::is_some) => {
                    return invalid(declarator.span, format!("`{}` needs a default too", declarator.name));
                }
                None => None,
                Some(value) => {
                    let (ty, value) = (self.declared_type(declarator)?, self.expression(value)?);
                    if *direction != Direction::In || !self.is_pure(&value) {
                        return unsupported(value.span, "this default argument");
                    } else if ty.component().is_none() || !is_constant(&value) {
                        self.rules.doubt(value.span, "this default argument");
                    }
                    Some(self.rules.implicit(value, &ty)?)
                }
            });
        }
        Ok(defaults)
    }
}
