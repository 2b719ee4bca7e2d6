//! A trigger, and where in a shader it occurs.

use std::fmt;

use hlsl::{ResourceKind, Type};

use crate::outline::{NodeId, Outline};
use crate::word::{Word, Words};

/// A pattern for the places in a shader that set off a fault.
#[derive(Clone, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Trigger(pub(crate) Term);

/// A test of one node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Term {
    Word(Word),
    Quoted(String),
    Not(Box<Term>),
    All(Vec<Term>),
    Any(Vec<Term>),
    /// Some node in this relation to it passes the test.
    Related(Relation, Box<Term>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Relation {
    /// Any child: an operand, or a statement of its body.
    Of,
    First,
    Second,
    Third,
    /// Any descendant.
    Has,
    /// The parent.
    Under,
    /// Any ancestor.
    In,
    /// Any earlier sibling.
    After,
    /// What a name or a call refers to.
    Declared,
    /// Its type, or a member or an element of that at any depth.
    Holds,
    /// The same, of the parameter that takes it.
    Becomes,
    /// The root, which has the profile and the flags.
    Shader,
}

impl Trigger {
    /// The nodes that it picks, outermost first.
    pub fn sites(&self, outline: &Outline) -> Vec<NodeId> {
        (0..outline.nodes.len()).filter(|&node| self.0.holds_for(outline, node)).collect()
    }

    /// Whether it is about the shader as a whole, as the trigger of a broken rule is.
    pub fn picks_whole_shader(&self, outline: &Outline) -> bool {
        self.0.holds_for(outline, Outline::ROOT)
    }

    pub fn occurs_in(&self, outline: &Outline) -> bool {
        (0..outline.nodes.len()).any(|node| self.0.holds_for(outline, node))
    }
}

/// Whether `case` has one of `triggers`. A case that our front end cannot read has none.
pub fn any_occurs_in<'a>(triggers: impl IntoIterator<Item = &'a Trigger>, case: &model::Case) -> bool {
    let mut triggers = triggers.into_iter().peekable();
    triggers.peek().is_some()
        && Outline::of(case).is_some_and(|outline| triggers.any(|trigger| trigger.occurs_in(&outline)))
}

impl Term {
    pub fn related(relation: Relation, term: Term) -> Self {
        Self::Related(relation, term.into())
    }

    /// The terms that must all hold.
    pub fn parts(&self) -> &[Term] {
        match self {
            Self::All(terms) => terms,
            single => std::slice::from_ref(single),
        }
    }

    pub fn holds_for(&self, outline: &Outline, node: NodeId) -> bool {
        let related = |relation, term: &Term| term.holds_for_relative(outline, node, relation);
        self.holds_for_words(&outline.nodes[node].words, &related)
    }

    fn holds_for_words(&self, words: &Words, related: &dyn Fn(Relation, &Term) -> bool) -> bool {
        match self {
            Self::Word(word) => words.has(*word),
            Self::Quoted(text) => words.quoted.contains(text),
            Self::Not(term) => !term.holds_for_words(words, related),
            Self::All(terms) => terms.iter().all(|term| term.holds_for_words(words, related)),
            Self::Any(terms) => terms.iter().any(|term| term.holds_for_words(words, related)),
            Self::Related(relation, term) => related(*relation, term),
        }
    }

    fn holds_for_relative(&self, outline: &Outline, id: NodeId, relation: Relation) -> bool {
        let node = &outline.nodes[id];
        let holds = |other: NodeId| self.holds_for(outline, other);
        let child = |position: usize| node.children.get(position).copied().is_some_and(holds);
        match relation {
            Relation::Of => node.children.iter().copied().any(holds),
            Relation::First => child(0),
            Relation::Second => child(1),
            Relation::Third => child(2),
            Relation::Has => outline.descendants(id).any(holds),
            Relation::Under => node.parent.is_some_and(holds),
            Relation::In => std::iter::successors(node.parent, |&inner| outline.parent(inner)).any(holds),
            Relation::After => node.parent.is_some_and(|parent| {
                outline.nodes[parent].children.iter().copied().take_while(|&sibling| sibling != id).any(holds)
            }),
            Relation::Declared => node.declarations.iter().copied().any(holds),
            Relation::Holds => match &node.ty {
                Some(ty) => self.holds_in(ty),
                // A `cbuffer` holds what its members do.
                None if node.words.has(Word::Cbuffer) => {
                    node.children.iter().any(|&member| self.holds_for_relative(outline, member, relation))
                }
                None => false,
            },
            Relation::Becomes => node.parameter_type.as_ref().is_some_and(|ty| self.holds_in(ty)),
            Relation::Shader => holds(Outline::ROOT),
        }
    }

    fn holds_in(&self, ty: &Type) -> bool {
        ty.holds(&|part| {
            if let Type::Resource(kind) = part
                && let ResourceKind::Buffer { element: Some(element), .. } = &**kind
            {
                return self.holds_in(element);
            }
            let mut words = Words::default();
            words.add_type(part);
            // A type has no relatives but its own parts.
            self.holds_for_words(&words, &|relation, term| relation == Relation::Holds && term.holds_in(part))
        })
    }
}

impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let inner = |term: &Term| match term {
            Self::All(_) | Self::Any(_) => format!("({term})"),
            _ => term.to_string(),
        };
        match self {
            Self::Word(word) => word.fmt(f),
            Self::Quoted(text) => write!(f, "'{text}'"),
            Self::Not(term) => write!(f, "!{}", inner(term)),
            Self::All(terms) => f.write_str(&Vec::from_iter(terms.iter().map(Term::to_string)).join(" ")),
            Self::Any(terms) => f.write_str(&Vec::from_iter(terms.iter().map(inner)).join("|")),
            Self::Related(relation, term) => write!(f, "{relation}({term})"),
        }
    }
}
