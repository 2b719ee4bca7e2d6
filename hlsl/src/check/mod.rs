//! Resolves names and types.
//!
//! A compiler that refuses a program accepted here gets a `rejected` finding. So wherever the
//! compilers differ, or we are unsure, the answer is `Unsupported`. Where we know what DXC does, that
//! is a [doubt](Rules::doubt), past which the check goes on for a program that is only to be run.

mod access;
mod binding;
mod buffer;
mod call;
mod census;
mod constants;
mod convert;
mod direct3d9;
mod entry;
mod expansion;
mod expression;
mod function;
mod heap;
mod intrinsic;
mod library;
mod literal;
mod math;
mod mesh;
mod nested;
mod operator;
mod order;
mod overload;
mod pixel;
mod ray;
mod reach;
mod reserved;
mod resource;
mod resource_struct;
mod rules;
mod scope;
mod signature;
mod statement;
mod template;
mod texels;
mod texture;
mod thread_inputs;
mod types;
mod wave;

use std::collections::HashMap;

use model::{Flags, Language};

use crate::error::{ErrorKind, Result};
use crate::ir::{self, Program, VariableId};
use crate::syntax::{self, Count, Declarator, Item, Module, Path, Span, with_stack};
use crate::{Construct, Declarations, Order, Packing, Type};
use rules::{Doubts, Rules};
use scope::{Frame, Symbol};

pub use entry::{LAYOUT_BUFFER, is_layout_record, layout_record};
pub(crate) use library::entry_points;

/// The most scalars in one value.
const MAX_SCALARS: usize = 1 << 14;
/// The most scalars that all of a thread's variables may hold together.
const MAX_VARIABLE_SCALARS: usize = 1 << 20;
/// Bounds the typed program's height, and with it the stack of every later pass.
const MAX_DEPTH: usize = 256;

pub fn check(module: &Module, flags: &Flags) -> Result<Program> {
    let doubts = Doubts::default();
    let checked = Checker::new(flags, &doubts).module(module, module);
    doubts.first.into_inner().map_or(checked, Err)
}

pub(crate) fn typed(module: &Module, flags: &Flags) -> Result<Program> {
    Checker::new(flags, &Doubts::default()).module(module, module)
}

/// Goes on past each statement, parameter and declaration that it does not take, and counts those as [`Program::gaps`]. The
/// result has the types and the constructs of the rest, and cannot be run.
pub fn partly_typed(module: &Module, flags: &Flags) -> Program {
    let doubts = Doubts::default();
    let mut checker = Checker { allows_gaps: true, has_counters: true, ..Checker::new(flags, &doubts) };
    let checked = checker.whole_module(module, module);
    let _ = checker.or_gap(checked);
    checker.program
}

pub(crate) fn runnable(module: &Module, flags: &Flags) -> Result<Program> {
    // An effect has no one name from which all that runs is reached.
    if !flags.profile.has_entry() && !flags.profile.is_library() {
        return typed(module, flags);
    } else if let Ok(program) = check(module, flags) {
        return Ok(program);
    }
    let entry = entry_points(module, flags).first().copied().unwrap_or(&flags.entry);
    let (reached, doubts) = (reach::reached(module, entry), Doubts::default());
    Checker { reached: Some(&reached.names), ..Checker::new(flags, &doubts) }.module(&reached.module, module)
}

pub(crate) fn declarations(module: &Module, flags: &Flags) -> Declarations {
    // Only the code tells which textures are compared, and what the entry point takes.
    let program = runnable(module, flags).unwrap_or_else(|_| {
        let doubts = Doubts::default();
        let mut checker = Checker { skims: true, ..Checker::new(flags, &doubts) };
        // Skimming stops only at the limit of nesting, and what came before that still holds.
        let _ = checker.items(&module.items);
        checker.allocate_registers(module);
        checker.program
    });
    Declarations {
        interpolants: program.pixel_inputs,
        constants: program.constants,
        resources: program.resources,
        packing: Packing::structured(flags),
        rebinds: program.rebinds,
    }
}

struct Checker<'a> {
    program: Program,
    flags: &'a Flags,
    /// The entry point's name.
    entry: String,
    rules: Rules<'a>,
    /// Whether to skip functions, and to go on past an item that is not understood.
    skims: bool,
    /// Whether to go on past any part that is not understood.
    allows_gaps: bool,
    depth: usize,
    /// The values of integer constants.
    known: HashMap<VariableId, i128>,
    unplaced: Vec<binding::Unplaced>,
    /// The names that the entry point may reach, if all other items are only there for their registers.
    reached: Option<&'a reach::Names>,
    /// Whether each structured buffer that is writable gets a counter.
    has_counters: bool,
    /// From `#pragma pack_matrix`.
    matrix_order: Option<Order>,
    /// The declarators of each struct's own members.
    members: HashMap<Path, Vec<Declarator>>,
    /// The namespaces that `using namespace` has opened, each ending in `::`.
    opened_namespaces: Vec<String>,
    /// The buffer of the uniform globals, once there is one.
    uniforms: Option<constants::OpenBuffer>,
    /// By name with namespaces, each with how many there were before it.
    globals: HashMap<String, (usize, Symbol)>,
    frame: Frame<'a>,
    /// One for each finished function.
    signatures: Vec<function::Signature>,
    /// By struct and name.
    methods: HashMap<(Path, String), function::Methods<'a>>,
    templates: Vec<template::Template<'a>>,
    /// The parameters of each template that has been declared and not yet defined.
    template_prototypes: HashMap<String, Vec<syntax::TemplateParameter>>,
    /// How many instantiations are under way.
    instantiating: usize,
    /// The structs marked `[raypayload]`, each with the access qualifiers of its members.
    payloads: HashMap<Path, Vec<Vec<syntax::Attribute>>>,
    /// For the first element of each array of constant buffers, what each holds.
    constant_arrays: HashMap<ir::ResourceId, Type>,
    /// Where a global struct with resources is declared.
    resource_struct: Option<Span>,
    /// The quad operations, whose meaning depends on the shape of the group.
    quad_operations: Vec<Span>,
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
    fn new(flags: &'a Flags, doubts: &'a Doubts) -> Self {
        Self {
            program: Program { is_library: flags.profile.is_library(), ..Program::default() },
            flags,
            entry: flags.entry.clone(),
            rules: Rules(doubts),
            skims: false,
            allows_gaps: false,
            depth: 0,
            known: HashMap::new(),
            unplaced: Vec::new(),
            reached: None,
            has_counters: false,
            matrix_order: None,
            members: HashMap::new(),
            opened_namespaces: Vec::new(),
            uniforms: None,
            globals: HashMap::new(),
            frame: Frame::default(),
            signatures: Vec::new(),
            methods: HashMap::new(),
            templates: Vec::new(),
            template_prototypes: HashMap::new(),
            instantiating: 0,
            payloads: HashMap::new(),
            constant_arrays: HashMap::new(),
            resource_struct: None,
            quad_operations: Vec::new(),
            resource_uses: HashMap::new(),
            read_textures: Vec::new(),
            scalars: 0,
        }
    }

    /// `module` may be a part of the `whole` one.
    fn module(mut self, module: &'a Module, whole: &Module) -> Result<Program> {
        let counts = |names: &reach::Names| {
            ["IncrementCounter", "DecrementCounter", "AppendStructuredBuffer", "ConsumeStructuredBuffer"]
                .iter()
                .any(|name| names.contains(*name))
        };
        self.has_counters = self.reached.is_some_and(counts);
        self.whole_module(module, whole)?;
        let rules::Notes { open_points, for_interpreter, for_one_compiler } = self.rules.0.notes.take();
        // DXC's SPIR-V has no mark for it.
        let follows_ieee = self.flags.option("-Gis").is_some() && self.flags.option("-spirv").is_none();
        Ok(Program { open_points, for_interpreter, for_one_compiler, follows_ieee, ..self.program })
    }

    /// Passes over the error of a part, if gaps are allowed.
    fn or_gap(&mut self, checked: Result<()>) -> Result<()> {
        if checked.is_err() && self.allows_gaps {
            self.program.gaps += 1;
            return Ok(());
        }
        checked
    }

    fn whole_module(&mut self, module: &'a Module, whole: &Module) -> Result<()> {
        let flags = self.check_flags();
        self.or_gap(flags)?;
        if self.flags.profile.stage == "fx" {
            let entry = direct3d9::entry_of_effect(module);
            self.entry =
                entry.map_or_else(|| unsupported(Span::default(), "an effect without a pixel shader"), Ok)?;
        }
        if let Some(&entry) = entry_points(whole, self.flags).first() {
            self.entry = entry.into();
        }
        if self.program.is_library || self.flags.profile.is_of_mesh_pipeline() {
            self.program.launch = Some(Default::default());
        }
        self.items(&module.items)?;
        self.check_uniforms_beside_resource_struct();
        self.check_templates_are_used();
        self.allocate_registers(whole);
        self.entry_point(module)?;
        if self.flags.profile.is_direct3d9() {
            self.check_constructs_for_shader_model_3();
        }
        Ok(())
    }

    fn deeper<T>(&mut self, span: Span, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_DEPTH {
            return unsupported(span, format!("nesting deeper than {MAX_DEPTH} levels"));
        }
        self.depth += 1;
        let result = with_stack(|| inside(self));
        self.depth -= 1;
        result
    }

    fn items(&mut self, items: &'a [Item]) -> Result<()> {
        self.deeper(Span::default(), |checker| {
            items.iter().try_for_each(|item| {
                if checker.is_idle(item) {
                    checker.idle_item(item);
                    return Ok(());
                }
                let checked = checker.item(item);
                if checker.skims { Ok(()) } else { checker.or_gap(checked) }
            })
        })
    }

    /// Whether the item declares something, and the entry point reaches none of that.
    fn is_idle(&self, item: &Item) -> bool {
        let Some(reached) = self.reached.filter(|_| !matches!(item, Item::Namespace(..))) else {
            return false;
        };
        let names = reach::declared(item);
        !names.is_empty() && !names.into_iter().any(|name| reached.contains(name))
    }

    /// Nothing that we lack or doubt in it matters.
    fn idle_item(&mut self, item: &'a Item) {
        let notes = self.rules.0.notes.borrow().clone();
        let (functions, first) = (self.program.functions.len(), self.program.resources.len());
        let _ = self.item(item);
        // The methods of a template that it has used are checked only once, and other code may call them.
        if self.program.functions.len() == functions {
            self.rules.0.notes.replace(notes);
        }
        self.program.resources[first..]
            .iter_mut()
            .for_each(|resource| resource.is_reached = resource.is_in_heap);
    }

    fn item(&mut self, item: &'a Item) -> Result<()> {
        let nowhere = Span::default();
        match item {
            Item::Struct(definition) => self.struct_item(definition)?,
            Item::Enum(definition) => self.enumeration(definition)?,
            Item::Typedef(alias) | Item::Alias(alias) => {
                if matches!(item, Item::Alias(_)) {
                    self.rules.doubt(alias.span, "`using`");
                }
                self.note(Construct::Typedef);
                let ty = self.declared_type(alias)?;
                self.define(&alias.name, Symbol::Type(ty), alias.span)?;
            }
            Item::Resource(declarator, register) => self.global(declarator, Some(*register))?,
            Item::Global(variable) if let Some(id) = self.specialization_id(variable)? => {
                let declarator = Declarator { attributes: Vec::new(), ..variable.declarator.clone() };
                let declaration =
                    self.declaration(&syntax::Variable { declarator, constant: false, ..variable.clone() })?;
                if let ir::Stmt::Declare(declared, _) = declaration {
                    self.program.variables[declared].specialization = Some(id);
                }
                self.program.prologue.push(declaration);
            }
            Item::Global(variable) => {
                if variable.initializer.is_some() {
                    self.rules
                        .doubt(variable.declarator.span, "an initializer on a global that is not static");
                }
                self.global(&variable.declarator, None)?;
            }
            Item::Constants { name, register, members } => self.constants(name, *register, members)?,
            Item::Buffer(head, items) => self.buffer_block(head, items)?,
            Item::Shared(declarator) => self.shared(declarator)?,
            Item::Static(variable) => {
                self.note(Construct::StaticGlobal);
                let declaration = self.declaration(variable)?;
                self.program.prologue.push(declaration);
            }
            Item::Function(_) if self.skims => {}
            Item::Function(function) => {
                self.function_item(function, template::plain_parameters(&function.template))?
            }
            Item::Namespace(name, items) => {
                self.note(Construct::Namespace);
                let outer = self.enter_namespace(name)?;
                self.items(items)?;
                self.frame.namespace = outer;
            }
            Item::Prototype(function) => self.rules.doubt(function.declarator.span, "a prototype"),
            Item::Effect(text) => self.technique(text),
            Item::Forward(..) | Item::Assertion(_) => {
                self.rules.doubt(nowhere, "a forward declaration or an assertion")
            }
            Item::Template(parameters, item) => self.wide_template(parameters, item)?,
            Item::Using(path, true) if self.frame.namespace.is_empty() => {
                self.rules.doubt(nowhere, format!("`using {path}`"));
                self.opened_namespaces.push(format!("{}::", path.name));
            }
            Item::Using(path, _) => return unsupported(nowhere, format!("`using {path}`")),
            Item::MatrixOrder(order) => {
                self.rules.doubt(nowhere, "`#pragma pack_matrix`");
                self.matrix_order = Some(*order);
            }
        }
        Ok(())
    }

    fn constant(&mut self, value: &syntax::Expr) -> Result<i128> {
        match self.expression(value)?.folded(&self.known) {
            Some(number) => Ok(number),
            None => unsupported(value.span, "a constant that is more than integer arithmetic"),
        }
    }

    fn count(&mut self, count: &Count, span: Span) -> Result<u32> {
        match count {
            Count::Number(number) => Ok(*number),
            Count::Computed(value) => self
                .constant(&value.0)?
                .try_into()
                .or_else(|_| invalid(value.0.span, "this count is negative or too large")),
            Count::Open => unsupported(span, "an array without a length"),
        }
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
        self.program.variables[id].precise = declarator.ty.modifiers.contains(&syntax::Modifier::Precise);
        self.define(&declarator.name, Symbol::Variable(id), declarator.span).map(|()| id)
    }

    fn anonymous_variable(&mut self, name: &str, ty: Type, constant: bool, span: Span) -> Result<VariableId> {
        self.scalars += ty.size();
        if self.scalars > MAX_VARIABLE_SCALARS {
            return unsupported(span, format!("more than {MAX_VARIABLE_SCALARS} scalars in variables"));
        } else if self.scalars > MAX_SCALARS && !self.shader_model_6() {
            self.rules
                .doubt(span, format!("more than {MAX_SCALARS} scalars in variables, before shader model 6"));
        }
        let global = self.frame.scopes.is_empty();
        self.program.variables.push(ir::Variable {
            name: name.into(),
            ty,
            global,
            constant,
            precise: false,
            specialization: None,
        });
        Ok(self.program.variables.len() - 1)
    }
}
