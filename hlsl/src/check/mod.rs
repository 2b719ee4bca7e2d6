//! Resolves names and types.
//!
//! A compiler that refuses a program accepted here gets a `rejected` finding. So wherever the
//! compilers differ, or we are unsure, the answer is `Unsupported`.

mod access;
mod buffer;
mod call;
mod census;
mod convert;
mod entry;
mod expression;
mod function;
mod intrinsic;
mod operator;
mod order;
mod ray;
mod reserved;
mod resource;
mod scope;
mod statement;
mod texture;
mod types;
mod wave;

use std::collections::HashMap;

use model::{Flags, Language};

use crate::error::{ErrorKind, Result};
use crate::ir::{self, Program, VariableId};
use crate::syntax::{Declarator, Item, Module, Path, Span};
use crate::{Construct, Type};
use scope::{Frame, Symbol};

pub use entry::{LAYOUT_BUFFER, layout_record};

/// The most scalars that all of a thread's variables may hold together.
const MAX_SCALARS: usize = 1 << 14;

pub fn check(module: &Module, flags: &Flags) -> Result<Program> {
    entry::check_flags(flags)?;
    let mut checker = Checker {
        program: Program { is_library: flags.profile.is_library(), ..Program::default() },
        flags,
        globals: HashMap::new(),
        frame: Frame::default(),
        signatures: Vec::new(),
        methods: HashMap::new(),
        templates: Vec::new(),
        instantiating: 0,
        payloads: Vec::new(),
        resource_uses: HashMap::new(),
        read_textures: Vec::new(),
        scalars: 0,
    };
    checker.items(&module.items)?;
    checker.check_templates_are_used()?;
    checker.entry_point(module)?;
    Ok(checker.program)
}

struct Checker<'a> {
    program: Program,
    flags: &'a Flags,
    /// By name with namespaces, each with how many there were before it.
    globals: HashMap<String, (usize, Symbol)>,
    frame: Frame<'a>,
    /// One for each finished function.
    signatures: Vec<function::Signature>,
    /// By struct and name.
    methods: HashMap<(Path, String), Vec<usize>>,
    templates: Vec<function::Template<'a>>,
    /// How many instantiations are under way.
    instantiating: usize,
    /// The structs marked `[raypayload]`.
    payloads: Vec<Type>,
    resource_uses: HashMap<ir::ResourceId, usize>,
    read_textures: Vec<ir::ResourceId>,
    scalars: usize,
}

fn invalid<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(ErrorKind::Invalid.at(span, message))
}

fn unsupported<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(ErrorKind::Unsupported.at(span, message))
}

impl<'a> Checker<'a> {
    fn items(&mut self, items: &'a [Item]) -> Result<()> {
        for item in items {
            match item {
                Item::Struct(definition) => self.struct_item(definition)?,
                Item::Enum(definition) => self.enumeration(definition)?,
                Item::Typedef(alias) => {
                    self.note(Construct::Typedef);
                    let ty = self.declared_type(alias)?;
                    self.define(&alias.name, Symbol::Type(ty), alias.span)?;
                }
                Item::Resource(declarator, register) => self.resource(declarator, *register)?,
                Item::Constants { name, register, members } => self.constants(name, *register, members)?,
                Item::Shared(declarator) => self.shared(declarator)?,
                Item::Static(variable) => {
                    self.note(Construct::StaticGlobal);
                    let declaration = self.declaration(variable)?;
                    self.program.prologue.push(declaration);
                }
                Item::Function(function) => self.function_item(function)?,
                Item::Namespace(name, items) => {
                    self.note(Construct::Namespace);
                    let outer = self.enter_namespace(name)?;
                    self.items(items)?;
                    self.frame.namespace = outer;
                }
            }
        }
        Ok(())
    }

    fn note(&mut self, construct: Construct) {
        self.program.constructs.insert(construct);
    }

    fn hlsl_2021(&self) -> bool {
        self.flags.language() == Language::Hlsl2021
    }

    fn need_hlsl_2021(&self, span: Span, what: &str) -> Result<()> {
        if self.hlsl_2021() { Ok(()) } else { invalid(span, format!("{what} needs HLSL 2021")) }
    }

    fn shader_model_6(&self) -> bool {
        self.flags.profile.major >= 6
    }

    fn need_shader_model_6(&self, minor: u8, span: Span, what: &str) -> Result<()> {
        if self.flags.profile.at_least(6, minor) {
            return Ok(());
        }
        invalid(span, format!("{what} needs shader model 6.{minor}"))
    }

    fn variable(&mut self, declarator: &Declarator, ty: Type, constant: bool) -> Result<VariableId> {
        let id = self.anonymous_variable(&declarator.name, ty, constant, declarator.span)?;
        self.define(&declarator.name, Symbol::Variable(id), declarator.span).map(|()| id)
    }

    fn anonymous_variable(&mut self, name: &str, ty: Type, constant: bool, span: Span) -> Result<VariableId> {
        self.scalars += ty.size();
        if self.scalars > MAX_SCALARS {
            return unsupported(span, format!("more than {MAX_SCALARS} scalars in variables"));
        }
        let global = self.frame.scopes.is_empty();
        self.program.variables.push(ir::Variable { name: name.into(), ty, global, constant });
        Ok(self.program.variables.len() - 1)
    }
}
