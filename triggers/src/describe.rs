//! Says in English what sets off a fault, for its title.

use model::Case;

use crate::outline::{NodeId, Outline};
use crate::trigger::{Relation, Term};
use crate::word::Word::{self, *};

/// What is special about a reduced case, in two parts that a sentence can keep apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Description {
    /// Such as "`^` of a matrix and a scalar".
    pub subject: String,
    /// Such as " with a loop under `-Zpr`". It is empty, or starts with a space.
    pub setting: String,
}

/// An operand of one of these types is worth a word.
const UNUSUAL: &[Word] =
    &[Matrix, Array, Struct, Enum, Bits16, Bits64, MinPrecision, Groupshared, Cbuffer, Structured];

/// `None` if our front end cannot read the case, or if it has nothing to tell it by.
pub fn describe(case: &Case) -> Option<Description> {
    let outline = Outline::of(case)?;
    let trigger = crate::learn(&outline)?;
    let site = *trigger.sites(&outline).first()?;
    let terms = trigger.0.parts();

    let mut subject = match &terms[0] {
        Term::Quoted(name) if site != Outline::ROOT => operation(&outline, site, name),
        Term::Word(kind) => construct(&outline, site, *kind),
        _ => return None,
    };
    let mut others = Vec::new();
    for term in &terms[1..] {
        match term {
            Term::Quoted(attribute) => subject += &format!(" with `{attribute}`"),
            Term::Word(word) => subject = qualified(subject, *word, outline.has(site, ByReference)),
            Term::Related(Relation::Shader, stage) if matches!(**stage, Term::Quoted(_)) => {
                others.push(format!("the profile `{}`", case.flags.profile));
            }
            Term::Related(Relation::Shader, other) => others.extend(neighbour(other)),
            _ => {}
        }
    }

    let mut setting = String::new();
    if !others.is_empty() {
        setting += &format!(" with {}", listed(&others));
    }
    for option in &case.flags.options {
        // The case needs those to be valid, whatever the fault.
        if !["-HV", "-D", "-spirv", "-enable-16bit-types"].contains(&option[0].as_str())
            && !model::Flags::is_own(option)
        {
            setting += &format!(" under `{}`", option.join(" "));
        }
    }
    Some(Description { subject, setting })
}

fn listed(items: &[String]) -> String {
    match items.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

/// An operator, an intrinsic or a method of a resource.
fn operation(outline: &Outline, node: NodeId, name: &str) -> String {
    let operands = &outline.nodes[node].children;
    let is_unusual = |node: NodeId| outline.nodes[node].words.has_any(UNUSUAL);
    if outline.has(node, Templated) {
        let carried = if outline.has(node, Scalar) || is_unusual(node) || outline.has(node, Vector) {
            Some(&node)
        } else {
            operands.last()
        };
        return format!("`{name}<T>` of {}", carried.map_or("a value".into(), |&node| value(outline, node)));
    }
    if outline.has(node, Method) {
        return format!("`{name}`");
    }
    if operands.iter().any(|&operand| outline.has(operand, ByReference) && outline.has(operand, Swizzle)) {
        return format!("`{name}` into a swizzle");
    }
    if !operands.iter().any(|&operand| is_unusual(operand)) {
        return format!("`{name}`");
    }
    let mut kinds: Vec<String> = operands.iter().map(|&operand| value(outline, operand)).collect();
    kinds.dedup();
    format!("`{name}` of {}", listed(&kinds))
}

fn construct(outline: &Outline, node: NodeId, kind: Word) -> String {
    let own = value(outline, node);
    let children = &outline.nodes[node].children;
    let operand = children.first().map_or("a value".into(), |&first| value(outline, first));
    match kind {
        Call => {
            let call = if outline.has(node, Method) { "a call of a method" } else { "a call" };
            let is_special = |child: &&NodeId| {
                outline.has(**child, ByReference) || outline.nodes[**child].words.has_any(UNUSUAL)
            };
            match children.iter().rfind(is_special) {
                Some(&argument) if outline.has(argument, ByReference) => {
                    format!("{call} with {} as an `out` or `inout` argument", value(outline, argument))
                }
                Some(&argument) => format!("{call} with {}", value(outline, argument)),
                None => call.into(),
            }
        }
        Cast => format!("a cast of {operand} to {own}"),
        Constructor => format!("a constructor of {own}"),
        List => format!("an initializer list for {own}"),
        Comma => format!("a comma after {operand}"),
        Swizzle => format!("a swizzle of {operand}"),
        Index => format!("an index into {operand}"),
        Member => format!("a member of {operand}"),
        Increment => format!("`++` or `--` on {operand}"),
        Conditional => format!("`?:` of {own}"),
        Negate => format!("the negation of {operand}"),
        Not => format!("`!` of {operand}"),
        Complement => format!("`~` of {operand}"),
        Assign => format!("an assignment to {operand}"),
        Declaration => format!("the declaration of {own}"),
        Name => own,
        other => statement(other).unwrap_or_else(|| format!("`{other}`")),
    }
}

fn statement(kind: Word) -> Option<String> {
    Some(match kind {
        Loop => "a loop".into(),
        Do => "a `do` loop".into(),
        If => "an `if`".into(),
        Wave => "a wave operation".into(),
        Switch | Case | Break | Continue | Return | Discard => format!("a `{kind}`"),
        _ => return None,
    })
}

/// Another construct that the case needs. Operators only carry values, so they go unsaid.
fn neighbour(term: &Term) -> Option<String> {
    match term {
        Term::Related(_, term) => neighbour(term),
        Term::Word(word) => statement(*word),
        Term::Quoted(name) if name.starts_with(char::is_alphabetic) => Some(format!("`{name}`")),
        _ => None,
    }
}

/// Adds a word of the trigger that says nothing of a type.
fn qualified(subject: String, word: Word, is_by_reference: bool) -> String {
    match word {
        Written if !is_by_reference => {
            format!("a store to {}", subject.replacen("an index into", "an element of", 1))
        }
        ByReference => format!("{subject} as an `out` or `inout` argument"),
        Converted if is_by_reference => format!("{subject} of another type"),
        SameOperands => format!("{subject} with equal operands"),
        Dependent => format!("{subject} in a template"),
        FourOffsets => format!("{subject} with four offsets"),
        OnlyDefault => format!("{subject} with only a `default`"),
        FallThrough => format!("{subject} that falls through"),
        Dead => format!("{subject} in dead code"),
        _ => subject,
    }
}

/// The type of a node's value and where it lives, such as "a static `row_major` matrix".
fn value(outline: &Outline, node: NodeId) -> String {
    let has = |word| outline.has(node, word);
    let adjectives = [
        (Static, "static "),
        (Groupshared, "`groupshared` "),
        (RowMajor, "`row_major` "),
        (Bool, "`bool` "),
        (Bits16, "16-bit "),
        (Bits64, "64-bit "),
        (MinPrecision, "minimum-precision "),
        (Derived, "derived "),
        (BuiltinStruct, "predefined "),
    ];
    let nouns = [
        (Enum, "enum"),
        (Matrix, "matrix"),
        (Vector, "vector"),
        (Scalar, "scalar"),
        (Array, "array"),
        (Instance, "struct template"),
        (BitFields, "struct with bit fields"),
        (Struct, "struct"),
        (Resource, "resource"),
    ];
    let mut text: String = adjectives.iter().filter(|(word, _)| has(*word)).map(|(_, text)| *text).collect();
    text += nouns.iter().find(|(word, _)| has(*word)).map_or("value", |(_, noun)| noun);
    if has(Struct) || has(Array) {
        let parts = [
            (Matrix, "a matrix"),
            (Enum, "an enum"),
            (Bits16, "a 16-bit type"),
            (Bits64, "a 64-bit type"),
            (Bool, "a `bool`"),
        ];
        let is_held = |word: Word| Term::related(Relation::Holds, Term::Word(word)).holds_for(outline, node);
        if let Some((_, part)) = parts.iter().find(|(word, _)| is_held(*word)) {
            text += &format!(" that holds {part}");
        }
    }
    if has(Cbuffer) {
        text += " in a constant buffer";
    } else if has(Structured) && !has(Resource) {
        text += " in a structured buffer";
    }
    let article = if text.starts_with(['a', 'e']) { "an" } else { "a" };
    format!("{article} {text}")
}
