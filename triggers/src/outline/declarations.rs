//! The nodes of globals, structs and functions.

use hlsl::syntax::{Declarator, Direction, Expr, Function, Item, Modifier, StructDecl};
use hlsl::{ResourceKind, Type};

use super::{Builder, NodeId, Site};
use crate::word::{Word, Words};

/// The name of each type of resource or stream has one of these.
const RESOURCE_NOUNS: &[&str] =
    &["Buffer", "Texture", "SamplerComparison", "Stream", "SubpassInput", "NodeOutput", "NodeInput"];
/// Most shaders have some of these, so they set none apart.
const USUAL_RESOURCES: &[&str] = &[
    "ByteAddressBuffer",
    "RWByteAddressBuffer",
    "StructuredBuffer",
    "RWStructuredBuffer",
    "ConstantBuffer",
    "Texture2D",
    "Texture2DArray",
    "TextureCube",
];
/// Their stages cannot do without these.
const USUAL_SYSTEM_VALUES: &[&str] = &[
    "SV_DISPATCHTHREADID",
    "SV_GROUPID",
    "SV_GROUPINDEX",
    "SV_GROUPTHREADID",
    "SV_POSITION",
    "SV_TARGET",
    "SV_VERTEXID",
    "SV_TESSFACTOR",
    "SV_INSIDETESSFACTOR",
    "SV_OUTPUTCONTROLPOINTID",
    "SV_DOMAINLOCATION",
];

impl Builder<'_> {
    pub(super) fn item(&mut self, item: &Item, is_namespaced: bool) {
        match item {
            Item::Struct(definition) => self.structure(definition, is_namespaced),
            Item::Resource(declarator, _) => self.resource(declarator),
            Item::Global(variable) => self.resource(&variable.declarator),
            Item::Constants { members, .. } => self.cbuffer(members),
            Item::Buffer(_, items) => {
                let mut members = Vec::new();
                for item in items {
                    if let Item::Global(variable) = item {
                        members.push(variable.declarator.clone());
                    }
                }
                self.cbuffer(&members);
            }
            Item::Static(variable) => {
                let node =
                    self.declaration(&variable.declarator, &[Word::Static], variable.initializer.as_ref());
                self.words(node).add_if(Word::Const, variable.constant);
            }
            Item::Shared(declarator) => {
                self.declaration(declarator, &[Word::Groupshared], None);
            }
            Item::Function(function) => self.function(function, false),
            Item::Namespace(_, items) => {
                for item in items {
                    self.item(item, true);
                }
            }
            Item::Template(_, item) => self.item(item, is_namespaced),
            Item::Typedef(alias) | Item::Alias(alias) => {
                self.aliases.insert(alias.name.clone());
            }
            Item::Enum(_)
            | Item::Prototype(_)
            | Item::Forward(..)
            | Item::Using(..)
            | Item::Assertion(_)
            | Item::MatrixOrder(_)
            | Item::Effect(_) => {}
        }
    }

    fn declaration(&mut self, declarator: &Declarator, home: &[Word], initializer: Option<&Expr>) -> NodeId {
        self.node(Site::Declaration(declarator.span), Words::of(home), |builder, node| {
            builder.declare(node, declarator, initializer);
        })
    }

    /// Makes the open `node` the declaration of a variable.
    pub(super) fn declare(&mut self, node: NodeId, declarator: &Declarator, initializer: Option<&Expr>) {
        self.words(node).add(Word::Declaration);
        self.give_type(node, declarator.span);
        self.note_dependence(node, &declarator.ty);
        self.note_qualifiers(node, declarator);
        let is_aliased = self.aliases.contains(&declarator.ty.name);
        self.words(node).add_if(Word::Aliased, is_aliased);
        if let Some(initializer) = initializer {
            let value = self.expression(initializer);
            let is_foldable = self.words(value).has(Word::Foldable);
            self.words(node).add_if(Word::Foldable, is_foldable);
            self.note_truncation(node);
        }
        self.names.insert(declarator.name.clone(), vec![node]);
    }

    fn note_qualifiers(&mut self, node: NodeId, declarator: &Declarator) {
        let words = self.words(node);
        for &modifier in &declarator.ty.modifiers {
            if ![Modifier::Const, Modifier::In].contains(&modifier) {
                words.qualify(modifier.to_string());
            }
        }
        for attribute in &declarator.attributes {
            words.qualify(format!("[{}]", attribute.name));
        }
        let kind = &declarator.ty.name;
        if USUAL_RESOURCES.contains(&kind.as_str()) {
            words.quote(kind);
        } else if RESOURCE_NOUNS.iter().any(|noun| kind.contains(noun)) && !self.aliases.contains(kind) {
            self.words(node).qualify(kind.clone());
        }
        for suffix in declarator.suffixes.iter().filter(|suffix| suffix.name != "register") {
            self.note_suffix(node, &suffix.name);
        }
    }

    /// `suffix` is a semantic or `packoffset`.
    fn note_suffix(&mut self, node: NodeId, suffix: &str) {
        let words = self.words(node);
        if suffix == "packoffset" {
            return words.qualify(suffix.into());
        }
        words.add(Word::Semantic);
        let name = suffix.trim_end_matches(char::is_numeric).to_uppercase();
        if USUAL_SYSTEM_VALUES.contains(&name.as_str()) {
            words.quote(name);
        } else if name.starts_with("SV_") {
            words.qualify(name);
        }
    }

    fn resource(&mut self, declarator: &Declarator) {
        let node = self.declaration(declarator, &[], None);
        let mut ty = self.nodes[node].ty.as_ref();
        if let Some(Type::Array(element, _)) = ty {
            ty = Some(element);
        }
        let home = match ty {
            Some(Type::Resource(kind)) => match **kind {
                ResourceKind::Buffer { element: Some(_), .. } => Word::Structured,
                ResourceKind::Buffer { element: None, .. } => Word::Raw,
                ResourceKind::Texture { .. } | ResourceKind::Texels { .. } => Word::Texture,
                ResourceKind::Constants { .. } => Word::Cbuffer,
                ResourceKind::Sampler { .. } | ResourceKind::Scene => return,
            },
            // This is a `ConstantBuffer`, or a uniform.
            Some(_) => Word::Cbuffer,
            None => return,
        };
        self.words(node).add(home);
    }

    fn cbuffer(&mut self, members: &[Declarator]) {
        self.node(Site::Container, Words::of(&[Word::Cbuffer]), |builder, buffer| {
            for member in members {
                let node = builder.declaration(member, &[Word::Cbuffer], None);
                builder.names.insert(member.name.clone(), vec![node, buffer]);
            }
        });
    }

    fn structure(&mut self, definition: &StructDecl, is_namespaced: bool) {
        let mut words = Words::default();
        words.add_if(Word::Template, !definition.template.is_empty());
        words.add_if(Word::Namespaced, is_namespaced);
        self.type_parameters.clone_from(&definition.template);
        self.node(Site::Container, words, |builder, _| {
            for member in &definition.members {
                let node = builder.declaration(&member.declarator, &[Word::Field], None);
                // A method reaches a member through `this`, whose type is the template's.
                builder.words(node).add_if(Word::Dependent, !definition.template.is_empty());
            }
            for method in &definition.methods {
                builder.function(method, true);
            }
        });
        self.type_parameters.clear();
    }

    fn function(&mut self, function: &Function, is_method: bool) {
        let name = &function.declarator.name;
        let mut words = Words::of(&[Word::Function]);
        words.add_if(Word::Entry, name == self.entry);
        words.add_if(Word::Method, is_method);
        words.add_if(Word::Operator, name.starts_with("operator"));
        words.add_if(Word::Template, !function.template.is_empty());
        let outer_parameters = self.type_parameters.len();
        self.type_parameters.extend(function.template.iter().cloned());
        for attribute in &function.attributes {
            words.quote(format!("[{}]", attribute.name.to_lowercase()));
        }
        let node = self.node(Site::Container, words, |builder, node| {
            builder.note_qualifiers(node, &function.declarator);
            for parameter in &function.parameters {
                let home: &[Word] = match parameter.direction {
                    Direction::In => &[Word::Parameter],
                    Direction::Out => &[Word::Parameter, Word::Out],
                    Direction::InOut => &[Word::Parameter, Word::Inout],
                };
                let node = builder.declaration(&parameter.declarator, home, parameter.default.as_ref());
                if let Some(semantic) = &parameter.semantic {
                    builder.note_suffix(node, semantic);
                }
            }
            // The record of the lane layout is ours, and no part of what is tested.
            let records_layout =
                function.body.first().is_some_and(|first| hlsl::is_layout_record(first, function));
            builder.block(&function.body[usize::from(records_layout)..]);
        });
        self.type_parameters.truncate(outer_parameters);
        // A call refers to every overload.
        self.names.entry(name.clone()).or_default().push(node);
    }
}
