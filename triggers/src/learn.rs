//! Makes a trigger from a reduced case, and says how much a trigger tells.
//!
//! Each part of a reduced case is needed. Some parts set off the fault, and the others only carry a value to the output or
//! keep it from being folded. Those are the commonest constructs, since the reducer prefers them. So the node with the
//! rarest words is taken for the trigger.

use crate::outline::{NodeId, Outline};
use crate::trigger::{Relation, Term, Trigger};
use crate::word::Word::{self, *};
use crate::word::Words;

/// A node of this weight is rare enough to name a fault alone.
const TELLING: u32 = 10;
/// A reduced case that has a node of this weight has it for a reason.
const DISTINCT: u32 = 8;
/// A word of this weight is seldom left in a reduced case only to carry a value.
const RARE: u32 = 5;
/// A lighter node than this says nothing.
const NOTABLE: u32 = 3;
/// A trigger whose own node is not telling names up to this many others.
const MAX_CONTEXT: usize = 3;

/// A case's control flow is tangled from this score on. A branch scores 1, and a loop or a switch 2.
const TANGLED: usize = 4;

/// Every program needs these to get its values in and out.
const PLUMBING: &[&str] = &["Load", "Store", "asint", "asuint", "asfloat"];
/// Reduced cases often keep these only to narrow a value, to bound it, or to hide it from the optimiser.
const CARRIERS: &[&str] =
    &["mul", "dot", "any", "all", "min", "max", "clamp", "WaveGetLaneIndex", "WaveReadLaneFirst"];

/// Compilers lower the intrinsics that start with one of these in one piece of code.
const FAMILIES: &[&str] =
    &["Interlocked", "Gather", "Sample", "firstbit", "dd", "dot4add_", "pack_", "unpack_"];

/// What a node is, in the order in which one word is chosen for it.
const KINDS: &[Word] = &[
    Call,
    Cast,
    Constructor,
    List,
    Comma,
    Swizzle,
    Index,
    Member,
    Increment,
    Conditional,
    Negate,
    Not,
    Complement,
    Assign,
    This,
    Name,
    Switch,
    Do,
    Loop,
    If,
    Case,
    Break,
    Continue,
    Return,
    Discard,
    Declaration,
];
/// What else may be said of a node.
const QUALITIES: &[Word] = &[
    Templated,
    Method,
    Matrix,
    Array,
    Struct,
    Enum,
    Resource,
    Derived,
    Instance,
    BitFields,
    BuiltinStruct,
    RowMajor,
    Bool,
    Bits16,
    Bits64,
    MinPrecision,
    Cbuffer,
    Structured,
    Groupshared,
    Texture,
    Static,
    Written,
    ByReference,
    Converted,
    SameOperands,
    Dependent,
    FourOffsets,
    OnlyDefault,
    FallThrough,
    Dead,
];

fn weight_of_word(word: Word) -> u32 {
    match word {
        OnlyDefault | This | BitFields | Discard => 8,
        Enum | Derived | Instance | Bits16 | Bits64 | MinPrecision | BuiltinStruct | FallThrough | Dead
        | Dependent | FourOffsets | Comma => 5,
        Templated | Matrix | RowMajor | Groupshared | Texture | Switch | Continue | Method => 4,
        Cbuffer | Structured | Converted | Loop | Do | Conditional | Complement | Resource => 3,
        Array | Struct | Static | ByReference | SameOperands | Negate | Not | Call | Break => 2,
        Bool | Written | Increment | Cast | List | Swizzle | Index | If | Return => 1,
        _ => 0,
    }
}

fn weight_of_quoted(text: &str) -> u32 {
    if text == "Store" || text == "asuint" {
        0
    } else if PLUMBING.contains(&text) {
        1
    } else if CARRIERS.contains(&text) {
        5
    } else if text.starts_with('[') {
        6
    } else if text.starts_with(char::is_alphabetic) {
        12
    } else if ["+", "*"].contains(&text) {
        // These compute the address of each output.
        1
    } else if ["<", "=="].contains(&text) {
        2
    } else {
        3
    }
}

/// How rare the nodes are that pass `term`, whatever else their shader has.
fn weight(term: &Term) -> u32 {
    match term {
        Term::Word(word) => weight_of_word(*word),
        Term::Quoted(text) => weight_of_quoted(text),
        Term::All(terms) => terms.iter().map(weight).sum(),
        Term::Any(terms) => terms.iter().map(weight).min().unwrap_or(0),
        Term::Not(_) | Term::Related(Relation::Shader, _) => 0,
        Term::Related(_, term) => weight(term),
    }
}

/// The words of a node that may matter. The first says what it is.
fn own_terms(outline: &Outline, node: NodeId) -> Vec<Term> {
    let words = &outline.nodes[node].words;
    let is_spelled = words.has_any(&[Intrinsic, Binary, Compound]) || (words.has(Method) && !words.has(Call));
    let mut terms = Vec::new();
    // The name of a struct is quoted before that of the operation, and is the program's own.
    if is_spelled && let Some(text) = words.quoted.last() {
        terms.push(Term::Quoted(text.clone()));
    } else if let Some(&kind) = KINDS.iter().find(|&&kind| words.has(kind)) {
        terms.push(Term::Word(kind));
    } else {
        return terms;
    }
    for text in words.quoted.iter().filter(|text| text.starts_with('[') || words.qualifiers.contains(text)) {
        terms.push(Term::Quoted(text.clone()));
    }
    for &quality in QUALITIES {
        // Each use of a buffer is a name of a resource and a method, so those words say nothing there.
        let is_usual = match quality {
            Method => is_spelled,
            Resource => !words.has_any(&[Local, Parameter]),
            Texture => !words.has(Method) || !words.quoted.iter().any(|text| text == "Load"),
            // The result of a test is a `bool` whatever is tested.
            Bool => words.has_any(&[Comparison, Logical, Intrinsic, Not]),
            _ => false,
        };
        if words.has(quality) && !is_usual {
            terms.push(Term::Word(quality));
        }
    }
    terms
}

/// Tests for a node's own words, and for what its rarest operand or member adds to them.
fn term_of(outline: &Outline, id: NodeId) -> Term {
    let node = &outline.nodes[id];
    let mut terms = own_terms(outline, id);
    let Some(kind) = terms.first().cloned() else { return Term::All(terms) };
    let is_plumbing = matches!(&kind, Term::Quoted(text) if PLUMBING.contains(&text.as_str()));
    let takes_references = node.children.iter().any(|&child| outline.has(child, ByReference));
    let only_names_a_value = node.words.has_any(&[Declaration, Return])
        || (is_plumbing && !node.words.has(Templated) && !takes_references);
    let is_statement = node.words.has_any(&[If, Loop, Switch, Case]);
    if only_names_a_value || is_statement {
        return Term::All(terms);
    }

    let mut additions = Vec::new();
    for &child in &node.children {
        let mut added = own_terms(outline, child);
        // How an operand is computed is its own node's business, unless it is a part or a view of something.
        let is_a_view = outline.nodes[child].words.has_any(&[Cast, Swizzle]) && !outline.has(child, Constant);
        if !added.is_empty() && !is_a_view {
            added.remove(0);
        }
        added.retain(|term| {
            !terms.contains(term) && !matches!(term, Term::Word(Templated | Method | SameOperands | Written))
        });
        additions.push(Term::related(Relation::Of, Term::All(added)));
    }
    if node.words.has_any(&[Struct, Array]) {
        for part in [Matrix, Enum, Bits16, Bits64, Bool] {
            additions.push(Term::related(Relation::Holds, Term::Word(part)));
        }
    }
    additions.retain(|term| weight(term) > 0 && term.holds_for(outline, id));
    terms.extend(additions.into_iter().rev().max_by_key(weight));
    Term::All(terms)
}

/// A case that still has several loops or switches fails for its shape. Its expressions only keep that shape from being
/// optimised away, and differ from case to case.
fn of_control_flow(outline: &Outline) -> Option<Trigger> {
    let count = |word| outline.nodes.iter().filter(|node| node.words.has(word)).count();
    let loops_and_switches = count(Loop) + count(Switch);
    if loops_and_switches == 0 || 2 * loops_and_switches + count(If) < TANGLED {
        return None;
    }
    let mut terms = vec![Term::Word(if count(Switch) > 0 { Switch } else { Loop })];
    for word in [Loop, Wave] {
        if count(word) > 0 && terms[0] != Term::Word(word) {
            terms.push(elsewhere(Term::Word(word)));
        }
    }
    Term::All(terms).to_string().parse().ok()
}

fn elsewhere(term: Term) -> Term {
    Term::related(Relation::Shader, Term::related(Relation::Has, term))
}

/// The trigger of a fault whose reduced case has this outline. `None` if the case has nothing to tell it by.
pub fn learn(outline: &Outline) -> Option<Trigger> {
    let root = &outline.nodes[Outline::ROOT].words;
    if let Some(breach) = root.quoted.iter().find(|text| text.starts_with("breaks ")) {
        return Some(Trigger(Term::Quoted(breach.clone())));
    }
    if let Some(trigger) = of_control_flow(outline) {
        return Some(trigger);
    }
    let mut candidates = Vec::new();
    for node in 0..outline.nodes.len() {
        let term = term_of(outline, node);
        // A declaration or a plain value only gives its words to what uses it, which is the likelier place.
        let is_a_value =
            outline.nodes[node].words.has_any(&[Cast, Constructor, List]) && outline.has(node, Constant);
        // A wave operation whose result is dropped mostly serves to keep its operand from being optimised away.
        let is_a_sink = outline.has(node, Wave)
            && outline.parent(node).is_some_and(|parent| outline.nodes[parent].words == Words::default());
        let rank = if outline.has(node, Declaration) || is_a_value || is_a_sink {
            weight(&term).div_ceil(2)
        } else {
            weight(&term)
        };
        if rank > 0 {
            candidates.push((rank, term));
        }
    }
    // The text breaks ties, so that the order of the statements does not matter.
    candidates.sort_by_cached_key(|(rank, term)| (std::cmp::Reverse(*rank), term.to_string()));
    let mut candidates = candidates.into_iter().map(|(_, term)| term);
    let main = candidates.next()?;
    let mut terms = main.parts().to_vec();
    if weight(&main) < TELLING {
        let mut context = Vec::new();
        for other in candidates.filter(|other| weight(other) >= NOTABLE) {
            let kind = other.parts()[0].clone();
            if weight(&kind) >= NOTABLE && kind != terms[0] && !context.contains(&kind) {
                context.push(kind);
            }
        }
        context.truncate(MAX_CONTEXT);
        terms.extend(context.into_iter().map(elsewhere));
    }
    // The reducer has made a compute shader of each case that needs no other stage.
    if !root.has_any(&[Compute, Pixel]) {
        terms.extend(
            root.quoted.first().map(|stage| Term::related(Relation::Shader, Term::Quoted(stage.clone()))),
        );
    }
    // Reading it back gives the form that a stored trigger has.
    Term::All(terms).to_string().parse().ok()
}

/// The words in `term` that say something, wherever they stand.
fn notable_words(term: &Term) -> Vec<&Term> {
    match term {
        // Most faults of control flow need a loop or a switch, so those tell none from another.
        Term::Word(Loop | Do | Switch) | Term::Not(_) => Vec::new(),
        Term::Word(_) | Term::Quoted(_) => Vec::from_iter((weight(term) >= NOTABLE).then_some(term)),
        Term::All(terms) | Term::Any(terms) => terms.iter().flat_map(notable_words).collect(),
        Term::Related(_, term) => notable_words(term),
    }
}

/// The rare words of a shader. Intrinsics of one family count as the same word.
fn rare_words(outline: &Outline) -> Vec<Term> {
    let mut found = Vec::new();
    for term in (0..outline.nodes.len()).flat_map(|node| own_terms(outline, node)) {
        match &term {
            _ if weight(&term) < RARE => {}
            Term::Quoted(text) if CARRIERS.contains(&text.as_str()) => {}
            Term::Quoted(text)
                if let Some(family) = FAMILIES.iter().find(|start| text.starts_with(**start)) =>
            {
                found.push(Term::Quoted((*family).into()));
            }
            _ => found.push(term),
        }
    }
    found
}

/// Whether two reduced cases both need some rare construct, such as an enum or an atomic operation.
pub fn share_a_rare_construct(one: &Outline, other: &Outline) -> bool {
    let others = rare_words(other);
    rare_words(one).iter().any(|word| others.contains(word))
}

impl Trigger {
    /// As [`learn`], for a reduced case. `None` also if our front end cannot read it.
    pub fn learned_from(case: &model::Case) -> Option<Self> {
        learn(&Outline::of(case)?)
    }

    /// Whether both name some construct that is not commonplace, such as `row_major` or `^`.
    pub fn overlaps(&self, other: &Self) -> bool {
        let others = notable_words(&other.0);
        notable_words(&self.0).iter().any(|word| others.contains(word))
    }

    /// Whether it picks few nodes, and small ones. Only then does a program that passes without them say much.
    pub fn is_narrow(&self) -> bool {
        weight(&self.0) >= TELLING && !self.picks_blocks()
    }

    /// Whether it says more than a `return` or a cast does, which any shader may have.
    pub fn is_notable(&self) -> bool {
        weight(&self.0) >= NOTABLE
    }

    /// Whether two reduced cases that both have it are likely to show one fault. That is not so for an intrinsic, which may
    /// only carry a value in one of them.
    pub fn is_distinct(&self) -> bool {
        weight(&self.0) >= DISTINCT && !self.picks_blocks() && self.intrinsic().is_none()
    }

    /// Whether it picks a branch, a loop or a switch.
    pub fn picks_blocks(&self) -> bool {
        matches!(self.0.parts()[0], Term::Word(Switch | Do | Loop | If | Case))
    }

    /// The intrinsic or the method that it picks, if it names one.
    pub fn intrinsic(&self) -> Option<&str> {
        match &self.0.parts()[0] {
            Term::Quoted(text) if text.starts_with(char::is_alphabetic) => Some(text),
            _ => None,
        }
    }

    /// Whether both pick the same kind of node, such as one intrinsic.
    pub fn is_of_same_kind(&self, other: &Self) -> bool {
        self.0.parts()[0] == other.0.parts()[0]
    }

    /// A phrase for a title, such as "`^` (matrix), with a loop".
    pub fn phrase(&self) -> String {
        let mut own = Vec::new();
        let mut context = Vec::new();
        for term in self.0.parts() {
            match term {
                Term::Related(Relation::Shader, other) => context.push(phrase(other)),
                _ => own.push(phrase(term)),
            }
        }
        let mut text = if own.is_empty() { String::new() } else { own.remove(0) };
        if !own.is_empty() {
            text += &format!(" ({})", own.join(", "));
        }
        if !context.is_empty() {
            text += &format!(" with {}", context.join(", "));
        }
        text
    }
}

fn phrase(term: &Term) -> String {
    match term {
        Term::Quoted(text) => format!("`{text}`"),
        Term::All(terms) => Vec::from_iter(terms.iter().map(phrase)).join(" "),
        Term::Related(Relation::Of, term) => format!("of {}", phrase(term)),
        Term::Related(Relation::Holds, term) => format!("holding {}", phrase(term)),
        Term::Related(_, term) => phrase(term),
        Term::Word(_) | Term::Not(_) | Term::Any(_) => term.to_string(),
    }
}
