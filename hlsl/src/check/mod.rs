//! Resolves names and types.
//!
//! A compiler that refuses a program accepted here gets a `rejected` finding. So wherever the
//! compilers differ, or we are unsure, the answer is `Unsupported`. Where we know what DXC does, that
//! is a [doubt](Rules::doubt), past which a lenient check goes on.

mod access;
mod binding;
mod buffer;
mod call;
mod census;
mod constants;
mod convert;
mod direct3d9;
mod entry;
mod expression;
mod function;
mod intrinsic;
mod literal;
mod math;
mod operator;
mod order;
mod pixel;
mod ray;
mod reserved;
mod resource;
mod rules;
mod scope;
mod statement;
mod texels;
mod texture;
mod types;
mod wave;

use std::collections::HashMap;

use model::{Flags, Language};

use crate::error::{ErrorKind, Result};
use crate::ir::{self, Program, VariableId};
use crate::syntax::{self, Count, Declarator, Item, Module, Path, Span, with_stack};
use crate::{Construct, Declarations, Packing, Type};
use rules::{Doubts, Rules};
use scope::{Frame, Symbol};

pub use entry::{LAYOUT_BUFFER, is_layout_record, layout_record};
pub(crate) use rules::OpenPoint;

/// The most scalars in one value.
const MAX_SCALARS: usize = 1 << 14;
/// The most scalars that all of a thread's variables may hold together.
const MAX_VARIABLE_SCALARS: usize = 1 << 20;
/// Bounds the typed program's height, and with it the stack of every later pass.
const MAX_DEPTH: usize = 256;

pub fn check(module: &Module, flags: &Flags) -> Result<Program> {
    let doubts = Doubts::default();
    let checked = Checker::new(flags, &doubts).module(module);
    doubts.first.into_inner().map_or(checked, Err)
}

pub(crate) fn leniently(module: &Module, flags: &Flags) -> (Result<Program>, Vec<OpenPoint>) {
    let doubts = Doubts::default();
    let checked = Checker::new(flags, &doubts).module(module);
    (checked, doubts.open_points.into_inner())
}

pub(crate) fn declarations(module: &Module, flags: &Flags) -> Declarations {
    let doubts = Doubts::default();
    let mut checker = Checker { skims: true, ..Checker::new(flags, &doubts) };
    // Skimming stops only at the limit of nesting, and what came before that still holds.
    let _ = checker.items(&module.items);
    checker.allocate_registers(module);
    // Only the code tells which textures are compared, and what the entry point takes.
    let program = leniently(module, flags).0.unwrap_or(checker.program);
    Declarations {
        interpolants: program.pixel_inputs,
        constants: program.constants,
        resources: program.resources,
        packing: Packing::structured(flags),
        rebinds: checker.rebinds,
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
    depth: usize,
    /// The values of integer constants.
    known: HashMap<VariableId, i128>,
    unplaced: Vec<binding::Unplaced>,
    /// Whether a resource has no register, or a Vulkan binding.
    rebinds: bool,
    /// The buffer of the uniform globals, once there is one.
    uniforms: Option<constants::OpenBuffer>,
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
    fn new(flags: &'a Flags, doubts: &'a Doubts) -> Self {
        Self {
            program: Program { is_library: flags.profile.is_library(), ..Program::default() },
            flags,
            entry: flags.entry.clone(),
            rules: Rules(doubts),
            skims: false,
            depth: 0,
            known: HashMap::new(),
            unplaced: Vec::new(),
            rebinds: false,
            uniforms: None,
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
        }
    }

    fn module(mut self, module: &'a Module) -> Result<Program> {
        self.check_flags()?;
        if self.flags.profile.stage == "fx" {
            let entry = direct3d9::entry_of_effect(module);
            self.entry =
                entry.map_or_else(|| unsupported(Span::default(), "an effect without a pixel shader"), Ok)?;
        }
        self.items(&module.items)?;
        self.check_templates_are_used();
        self.allocate_registers(module);
        self.entry_point(module)?;
        if self.flags.profile.is_direct3d9() {
            self.check_constructs_for_shader_model_3();
        }
        Ok(self.program)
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
                checker.item(item).or_else(|error| if checker.skims { Ok(()) } else { Err(error) })
            })
        })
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
            Item::Function(function) => self.function_item(function)?,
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
            Item::Template(..) => {
                return unsupported(
                    nowhere,
                    "a specialization, or a template with more than plain type parameters",
                );
            }
            Item::Using(path, _) => return unsupported(nowhere, format!("`using {path}`")),
            Item::MatrixOrder(_) => return unsupported(nowhere, "`#pragma pack_matrix`"),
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
        self.program.variables.push(ir::Variable { name: name.into(), ty, global, constant });
        Ok(self.program.variables.len() - 1)
    }
}
