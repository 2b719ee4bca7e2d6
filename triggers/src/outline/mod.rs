//! A shader as a tree of described nodes.

mod declarations;
mod expressions;
mod statements;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use hlsl::syntax::{Module, Path, Span, TemplateArgument};
use hlsl::{Program, Type, Unit};
use model::{Case, Flags};

use crate::word::{Word, Words};

/// A node's position in its outline. A parent comes before its children.
pub type NodeId = usize;

/// What a node stands for in the syntax tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    Expression(Span),
    Statement(Span),
    /// A global, a member or a parameter, by its declarator.
    Declaration(Span),
    /// The shader, a function, a struct, a `cbuffer` or a case of a switch.
    Container,
}

pub(crate) struct Node {
    pub site: Site,
    pub words: Words,
    pub ty: Option<Type>,
    /// For an argument, the type of its parameter.
    pub parameter_type: Option<Type>,
    pub parent: Option<NodeId>,
    pub children: Vec<NodeId>,
    /// The first node after its descendants.
    end: NodeId,
    /// For a name or a call, what it refers to. A constant also refers to its `cbuffer`.
    pub declarations: Vec<NodeId>,
}

pub struct Outline {
    pub(crate) nodes: Vec<Node>,
}

impl Outline {
    pub(crate) const ROOT: NodeId = 0;

    /// `None` if our parser does not take the shader. The parts that the checker does not take have no types.
    pub fn of(case: &Case) -> Option<Self> {
        let unit = Unit::of(case).ok()?;
        let mut outline = Self::of_module(&unit.module, Some(&unit.partly_typed()), &case.flags);
        if let Some(rule) = case.broken_rule() {
            outline.nodes[Self::ROOT].words.quote(format!("breaks {rule}"));
        }
        Some(outline)
    }

    /// `module` must have been parsed from text, so that its spans tell its parts apart.
    pub fn of_module(module: &Module, program: Option<&Program>, flags: &Flags) -> Self {
        let mut builder = Builder {
            program,
            entry: &flags.entry,
            nodes: Vec::new(),
            open: None,
            names: HashMap::new(),
            aliases: HashSet::new(),
            type_parameters: Vec::new(),
        };
        builder.node(Site::Container, words_of_shader(flags), |builder, _| {
            for item in &module.items {
                builder.item(item, false);
            }
        });
        Self { nodes: builder.nodes }
    }

    pub fn site(&self, node: NodeId) -> Site {
        self.nodes[node].site
    }

    pub fn parent(&self, node: NodeId) -> Option<NodeId> {
        self.nodes[node].parent
    }

    pub fn type_of(&self, node: NodeId) -> Option<&Type> {
        self.nodes[node].ty.as_ref()
    }

    pub fn children(&self, node: NodeId) -> &[NodeId] {
        &self.nodes[node].children
    }

    pub fn has(&self, node: NodeId, word: Word) -> bool {
        self.nodes[node].words.has(word)
    }

    /// Whether it is a declaration with a modifier, an attribute or a semantic that few have.
    pub fn is_qualified(&self, node: NodeId) -> bool {
        !self.nodes[node].words.qualifiers.is_empty()
    }

    /// The whole access that `node` starts. For `a` in `a.b[i].x + 1`, that is `a.b[i].x`.
    pub fn whole_access(&self, mut node: NodeId) -> NodeId {
        while let Some(parent) = self.parent(node)
            && self.nodes[parent].words.has_any(&[Word::Member, Word::Swizzle, Word::Index])
            && self.nodes[parent].children.first() == Some(&node)
        {
            node = parent;
        }
        node
    }

    pub(crate) fn descendants(&self, node: NodeId) -> Range<NodeId> {
        node + 1..self.nodes[node].end
    }
}

fn words_of_shader(flags: &Flags) -> Words {
    let mut words = Words::default();
    let profile = &flags.profile;
    words.add_if(Word::Compute, profile.is_compute());
    words.add_if(Word::Pixel, profile.is_pixel());
    words.add_if(Word::Library, profile.is_library());
    words.quote(&profile.stage);
    words.quote(format!("{}.{}", profile.major, profile.minor));
    for option in &flags.options {
        let option = option.join(" ");
        words.add_if(Word::Unoptimised, option == "-Od" || option == "-O0");
        words.quote(option);
    }
    words
}

struct Builder<'a> {
    program: Option<&'a Program>,
    entry: &'a str,
    nodes: Vec<Node>,
    /// The node whose children are being added.
    open: Option<NodeId>,
    /// What each name was last declared as, without its namespaces. Scopes are ignored: a wrong link only makes a trigger
    /// match where it should not, and the experiment that follows then fails.
    names: HashMap<String, Vec<NodeId>>,
    /// The names of typedefs, which can be called as constructors.
    aliases: HashSet<String>,
    /// The type parameters of the templates that are open.
    type_parameters: Vec<String>,
}

impl Builder<'_> {
    /// Adds a node under the open one. `fill` adds its children.
    fn node(&mut self, site: Site, words: Words, fill: impl FnOnce(&mut Self, NodeId)) -> NodeId {
        let id = self.nodes.len();
        let parent = self.open.replace(id);
        self.nodes.push(Node {
            site,
            words,
            ty: None,
            parameter_type: None,
            parent,
            children: Vec::new(),
            end: id,
            declarations: Vec::new(),
        });
        if let Some(parent) = parent {
            self.nodes[parent].children.push(id);
        }
        hlsl::syntax::with_stack(|| fill(self, id));
        self.nodes[id].end = self.nodes.len();
        self.open = parent;
        id
    }

    fn words(&mut self, node: NodeId) -> &mut Words {
        &mut self.nodes[node].words
    }

    fn give_type(&mut self, node: NodeId, span: Span) {
        let Some(ty) = self.program.and_then(|program| program.type_at(span)) else { return };
        self.words(node).add_type(ty);
        self.nodes[node].ty = Some(ty.clone());
    }

    fn note_dependence(&mut self, node: NodeId, ty: &Path) {
        let is_parameter = |path: &Path| self.type_parameters.contains(&path.name);
        let mut arguments = ty.arguments.iter().filter_map(TemplateArgument::path);
        if is_parameter(ty) || arguments.any(is_parameter) {
            self.words(node).add(Word::Dependent);
        }
    }

    fn declarations_of(&self, name: &str) -> Vec<NodeId> {
        let plain = name.rsplit("::").next().unwrap_or(name);
        self.names.get(plain).cloned().unwrap_or_default()
    }
}
