//! Resolves names and types.
//!
//! A compiler that refuses a program accepted here gets a `rejected` finding. So wherever the
//! compilers differ, or we are unsure, the answer is `Unsupported`.

mod call;
mod convert;
mod entry;
mod expression;
mod operator;
mod order;
mod reserved;
mod resource;
mod statement;

use std::collections::HashMap;

use model::{Flags, Language};

use crate::Type;
use crate::error::{ErrorKind, Result};
use crate::ir::{self, Program, VariableId};
use crate::syntax::{Declarator, Function, Item, Module, Span, StructDecl};

pub use entry::{LAYOUT_BUFFER, layout_record};

/// The most scalars that all of a thread's variables may hold together.
const MAX_SCALARS: usize = 1 << 14;
const MAX_TYPE_DEPTH: usize = 32;

pub fn check(module: &Module, flags: &Flags) -> Result<Program> {
    entry::check_flags(flags)?;
    let mut checker = Checker {
        program: Program {
            variables: Vec::new(),
            resources: Vec::new(),
            prologue: Vec::new(),
            functions: Vec::new(),
            entry: 0,
            system_values: Vec::new(),
            threads: [1; 3],
            uses_waves: false,
            layout_record: None,
            types: HashMap::new(),
        },
        language: flags.language(),
        shader_model_6: flags.profile.major >= 6,
        scopes: vec![HashMap::new()],
        effects: Vec::new(),
        current: order::Effects::default(),
        result: Type::Void,
        nesting: statement::Nesting::default(),
        resource_uses: HashMap::new(),
        scalars: 0,
    };
    for item in &module.items {
        match item {
            Item::Struct(definition) => checker.structure(definition)?,
            Item::Resource(resource) => checker.resource(resource)?,
            Item::Static(variable) => {
                let declaration = checker.declaration(variable)?;
                checker.program.prologue.push(declaration);
            }
            Item::Function(function) => checker.function(function)?,
        }
    }
    checker.entry_point(module, &flags.entry)?;
    Ok(checker.program)
}

#[derive(Clone)]
enum Symbol {
    /// A struct, with how deeply it nests.
    Type(Type, usize),
    Variable(VariableId),
    Resource(ir::ResourceId),
    Function(usize),
}

struct Checker {
    program: Program,
    language: Language,
    shader_model_6: bool,
    scopes: Vec<HashMap<String, Symbol>>,
    /// What each finished function touches.
    effects: Vec<order::Effects>,
    /// What the function being checked touches, and returns.
    current: order::Effects,
    result: Type,
    nesting: statement::Nesting,
    resource_uses: HashMap<ir::ResourceId, usize>,
    scalars: usize,
}

fn invalid<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(ErrorKind::Invalid.at(span, message))
}

fn unsupported<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(ErrorKind::Unsupported.at(span, message))
}

impl Checker {
    fn lookup(&self, name: &str) -> Option<&Symbol> {
        self.scopes.iter().rev().find_map(|scope| scope.get(name))
    }

    fn define(&mut self, name: &str, symbol: Symbol, span: Span) -> Result<()> {
        reserved::check_name(name, span)?;
        match self.scopes.last_mut().and_then(|scope| scope.insert(name.into(), symbol)) {
            None => Ok(()),
            Some(Symbol::Function(_)) => unsupported(span, format!("an overload of `{name}`")),
            Some(_) => invalid(span, format!("`{name}` is already declared")),
        }
    }

    fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.scopes.push(HashMap::new());
        let result = inside(self);
        self.scopes.pop();
        result
    }

    fn need_shader_model_6(&self, span: Span, what: &str) -> Result<()> {
        if self.shader_model_6 { Ok(()) } else { invalid(span, format!("{what} needs shader model 6")) }
    }

    fn named_type(&self, name: &str, span: Span) -> Result<Type> {
        match (self.lookup(name), Type::builtin(name)) {
            (Some(Symbol::Type(ty, _)), _) => Ok(ty.clone()),
            (_, Some(ty @ Type::Struct(_))) => self.need_shader_model_6(span, name).map(|()| ty),
            (_, Some(ty)) => Ok(ty),
            _ => unsupported(span, format!("the type `{name}`")),
        }
    }

    fn declared_type(&self, declarator: &Declarator) -> Result<Type> {
        let element = self.named_type(&declarator.ty, declarator.span)?;
        let ty = declarator.dimensions.iter().rev().fold(element, |ty, &length| ty.array(length));
        match ty.size() {
            0 => invalid(declarator.span, format!("`{}` would hold nothing", declarator.name)),
            1..=MAX_SCALARS => Ok(ty),
            _ => unsupported(declarator.span, format!("a type of more than {MAX_SCALARS} scalars")),
        }
    }

    fn variable(&mut self, declarator: &Declarator, ty: Type, constant: bool) -> Result<VariableId> {
        self.scalars += ty.size();
        if self.scalars > MAX_SCALARS {
            return unsupported(declarator.span, format!("more than {MAX_SCALARS} scalars in variables"));
        }
        let id = self.program.variables.len();
        self.define(&declarator.name, Symbol::Variable(id), declarator.span)?;
        let (name, global) = (declarator.name.clone(), self.scopes.len() == 1);
        self.program.variables.push(ir::Variable { name, ty, global, constant });
        Ok(id)
    }

    fn structure(&mut self, definition: &StructDecl) -> Result<()> {
        let Some(first) = definition.members.first() else {
            return unsupported(Span::default(), format!("the empty struct `{}`", definition.name));
        };
        let (mut members, mut depth) = (Vec::new(), 0);
        for member in &definition.members {
            reserved::check_name(&member.name, member.span)?;
            if members.iter().any(|(name, _)| *name == member.name) {
                return invalid(member.span, format!("`{}` is already a member", member.name));
            }
            if let Some(Symbol::Type(_, inner)) = self.lookup(&member.ty) {
                depth = depth.max(*inner);
            }
            members.push((member.name.clone(), self.declared_type(member)?));
        }
        let ty = Type::structure(definition.name.clone(), members);
        if depth >= MAX_TYPE_DEPTH || ty.size() > MAX_SCALARS {
            return unsupported(
                first.span,
                format!("a struct past {MAX_TYPE_DEPTH} levels or {MAX_SCALARS} scalars"),
            );
        }
        self.define(&definition.name, Symbol::Type(ty, depth + 1), first.span)
    }

    fn function(&mut self, function: &Function) -> Result<()> {
        let Declarator { name, span, .. } = &function.declarator;
        self.result = self.named_type(&function.declarator.ty, *span)?;
        if name.parse::<ir::Intrinsic>().is_ok() || name.starts_with("Wave") {
            return unsupported(*span, format!("an overload of the intrinsic `{name}`"));
        }
        self.current = order::Effects::default();
        let (parameters, body) = self.scoped(|checker| {
            let mut parameters = Vec::new();
            for parameter in &function.parameters {
                let ty = checker.declared_type(&parameter.declarator)?;
                parameters.push((parameter.direction, checker.variable(&parameter.declarator, ty, false)?));
            }
            Ok((parameters, checker.statements(&function.body)?))
        })?;
        if self.result != Type::Void && statement::can_complete(&body) {
            return invalid(*span, format!("`{name}` can end without returning a value"));
        }
        // Defined only now, which rules out recursion.
        self.define(name, Symbol::Function(self.program.functions.len()), *span)?;
        self.effects.push(std::mem::take(&mut self.current).visible_to_callers(&self.program));
        self.program.functions.push(ir::Function {
            name: name.clone(),
            parameters,
            result: self.result.clone(),
            body,
        });
        Ok(())
    }
}
