//! Types, and the parts of a declaration around its name.

use std::fmt::{self, Display};

use super::{Commas, after};
use crate::syntax::*;

pub(super) fn bracketed(attributes: &[Attribute]) -> String {
    let one = |attribute: &Attribute| {
        if attribute.doubled { format!("[[{attribute}]] ") } else { format!("[{attribute}] ") }
    };
    attributes.iter().map(one).collect()
}

pub(super) fn before_name(ty: &Path) -> String {
    let modifiers: String = ty.modifiers.iter().map(|modifier| format!("{modifier} ")).collect();
    let order = ty.order.map(|order| format!("{order} ")).unwrap_or_default();
    let owner = ty.owner.as_ref().map(|owner| format!("{owner}::")).unwrap_or_default();
    let arguments = match with_stack(|| Commas(&ty.arguments).to_string()) {
        _ if ty.arguments.is_empty() => String::new(),
        // HLSL reads `>>` as a shift.
        nested if nested.ends_with('>') => format!("<{nested} >"),
        arguments => format!("<{arguments}>"),
    };
    format!("{modifiers}{order}{owner}{}{arguments}", ty.name)
}

fn dimensions(ty: &Path) -> String {
    ty.dimensions.iter().map(|length| format!("[{length}]")).collect()
}

pub(super) fn after_name(declarator: &Declarator) -> String {
    let suffixes: String = declarator.suffixes.iter().map(|suffix| format!(" : {suffix}")).collect();
    let effects = Some(&declarator.effects).filter(|effects| !effects.is_empty());
    format!("{}{suffixes}{}", dimensions(&declarator.ty), after(" ", &effects))
}

impl Declarator {
    /// With `words` between the attributes and the type.
    pub(super) fn modified(&self, words: &str) -> String {
        format!(
            "{}{words}{} {}{}",
            bracketed(&self.attributes),
            before_name(&self.ty),
            self.name,
            after_name(self)
        )
    }
}

impl Variable {
    pub(super) fn modified(&self, words: &str) -> String {
        let declarator =
            self.declarator.modified(&format!("{words}{}", if self.constant { "const " } else { "" }));
        format!("{declarator}{}", after(" = ", &self.initializer))
    }
}

impl Display for Attribute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.arguments.as_slice() {
            [] => f.write_str(&self.name),
            arguments => write!(f, "{}({})", self.name, Commas(arguments)),
        }
    }
}

impl Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Word(word) => f.write_str(word),
            Self::Text(text) => write!(f, "\"{text}\""),
            Self::Computed(value) => value.fmt(f),
        }
    }
}

impl Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Computed(value) => value.fmt(f),
            Self::Open => Ok(()),
        }
    }
}

impl Display for TemplateArgument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path) => path.fmt(f),
            Self::Computed(value) => write!(f, "({value})"),
            Self::Defaults => Ok(()),
        }
    }
}

impl Display for TemplateParameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Type(name, default) => write!(f, "typename {name}{}", after(" = ", default)),
            Self::Value(variable) if let Some(default) = &variable.initializer => {
                write!(f, "{} = ({default})", variable.declarator)
            }
            Self::Value(variable) => variable.fmt(f),
        }
    }
}

impl Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", with_stack(|| before_name(self)), dimensions(self))
    }
}

impl Display for Declarator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.modified(""))
    }
}

impl Display for MemberDecl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(bits) = &self.bits else {
            self.declarator.fmt(f)?;
            return self.access.iter().try_for_each(|access| write!(f, " : {access}"));
        };
        // The width comes before all else that follows the name.
        let mut bare = self.declarator.clone();
        let mut rest = Declarator::new(Path::default(), "");
        (rest.suffixes, rest.effects) =
            (std::mem::take(&mut bare.suffixes), std::mem::take(&mut bare.effects));
        rest.suffixes.extend(self.access.iter().cloned());
        write!(f, "{bare} : {bits}{}", after_name(&rest))
    }
}

impl Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.modified(""))
    }
}

impl Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let direction = match self.direction {
            Direction::In => "",
            Direction::Out => "out ",
            Direction::InOut => "inout ",
        };
        let declarator = self.declarator.modified(direction);
        write!(f, "{declarator}{}{}", after(" : ", &self.semantic), after(" = ", &self.default))
    }
}
