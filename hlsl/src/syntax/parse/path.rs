//! Names with namespaces and template arguments, and the modifiers before a type.

use super::Parser;
use crate::Type;
use crate::error::Result;
use crate::syntax::lexer::TokenKind;
use crate::syntax::{Constant, Count, ExprKind, Literal, Modifier, Path, TemplateArgument};

const MAX_DIMENSIONS: usize = 32;

/// Built-in types that the checker has no [`Type`] for, each also with a size.
const OTHER_SCALARS: [&str; 6] =
    ["min10float", "min12int", "int8_t4_packed", "uint8_t4_packed", "long", "string"];

fn is_builtin_template(name: &str) -> bool {
    ["vector", "matrix", "RayQuery", "static_cast"].contains(&name)
        || ["Texture", "RWTexture", "RasterizerOrdered"].iter().any(|family| name.starts_with(family))
            && name.ends_with(['D', 'S', 'y', 'e'])
        || ["", "RW", "Structured", "RWStructured", "Constant", "AppendStructured", "ConsumeStructured"]
            .iter()
            .any(|kind| name.strip_prefix(kind) == Some("Buffer"))
}

impl Parser<'_> {
    pub(super) fn is_type(&self, name: &str) -> bool {
        let name = name.rsplit("::").next().unwrap_or(name);
        let no_size = name.trim_end_matches(['1', '2', '3', '4', 'x']);
        self.types.contains(name)
            || ["vector", "matrix", "SamplerState", "ByteAddressBuffer", "RWByteAddressBuffer"]
                .contains(&name)
            || Type::builtin(name).or_else(|| Type::builtin(name.strip_suffix('1')?)).is_some()
            || OTHER_SCALARS.contains(&no_size)
            || (is_builtin_template(name) && name != "static_cast")
    }

    fn is_template(&self, name: &str) -> bool {
        self.templates.contains(name) || is_builtin_template(name)
    }

    /// Whether `ty` is rather the start of `a < b && c > d`, or of `a < b ? c : d > e`.
    pub(super) fn is_two_comparisons(&self, ty: &Path) -> bool {
        let [TemplateArgument::Computed(Constant(between))] = ty.arguments.as_slice() else { return false };
        let joins = match between.kind {
            ExprKind::Binary(op, ..) => op.is_logical(),
            ExprKind::Conditional(..) => true,
            _ => false,
        };
        joins && !self.is_template(ty.name.rsplit("::").next().unwrap_or_default())
    }

    pub(super) fn at_modifier(&self) -> bool {
        match self.peek().text.parse::<Modifier>() {
            // `sample float a`, but not `sample a`, which declares a variable of that type.
            Ok(modifier) if modifier.is_contextual() => {
                self.ahead(1).kind == TokenKind::Word
                    && (self.ahead(2).kind == TokenKind::Word
                        || ["<", "::", ")"].contains(&self.ahead(2).text))
            }
            Ok(_) => true,
            Err(_) => ["row_major", "column_major", "struct"].contains(&self.peek().text),
        }
    }

    /// Adds those that stand here to `ty`.
    pub(super) fn modifiers(&mut self, ty: &mut Path) {
        while self.at_modifier() && self.peek().text != "struct" {
            let word = self.advance().text;
            ty.order = word.parse().ok().or(ty.order);
            ty.modifiers.extend(word.parse::<Modifier>());
        }
    }

    pub(super) fn type_path(&mut self) -> Result<Path> {
        self.type_after(Path::default())
    }

    /// The rest of a type, of which `modified` has the modifiers so far.
    pub(super) fn type_after(&mut self, mut modified: Path) -> Result<Path> {
        self.modifiers(&mut modified);
        let _ = self.eat("struct") || self.eat("class") || self.eat("enum");
        let is_int = modified.modifiers.contains(&Modifier::Unsigned) && !self.is_type(self.peek().text);
        let named = if is_int { "int".into() } else { self.path(true)? };
        self.modifiers(&mut modified);
        Ok(Path { modifiers: modified.modifiers, order: modified.order, ..named })
    }

    /// Where `<` may be less.
    pub(super) fn path_in_expression(&mut self) -> Result<Path> {
        self.path(false)
    }

    /// If `templated`, each `<` starts arguments.
    pub(super) fn path(&mut self, templated: bool) -> Result<Path> {
        let (mut path, mut owners) = (Path::from(if self.eat("::") { "::" } else { "" }), 0);
        loop {
            let is_marked = self.eat("template");
            let last = if self.peek().text == "operator" { self.operator_name()? } else { self.name()? };
            path.name += &last;
            if self.peek().text == "<" {
                let is_known = self.is_template(&last) || ["Load", "Store"].contains(&last.as_str());
                let takes_type =
                    self.is_type(self.ahead(1).text) && !["(", "::"].contains(&self.ahead(2).text);
                path.arguments = match templated || is_marked {
                    true => self.template_arguments()?,
                    // A variable may have the name of a template elsewhere.
                    false if is_known || takes_type || path.name.starts_with("vk::") => {
                        self.attempt(|parser| parser.arguments_unless_compared(is_known))?.unwrap_or_default()
                    }
                    false => Vec::new(),
                };
            }
            if !self.eat("::") {
                return Ok(path);
            } else if path.arguments.is_empty() {
                path.name += "::";
            } else {
                owners += 1;
                self.reach(self.at.depth + owners)?;
                path = Path { owner: Some(path.into()), ..Path::default() };
            }
        }
    }

    fn operator_name(&mut self) -> Result<String> {
        self.advance();
        if self.peek().kind == TokenKind::Word {
            return Ok(format!("operator {}", self.nested(Self::type_path)?));
        }
        let symbol = self.advance().text;
        Ok(format!("operator{symbol}{}", if ["(", "["].contains(&symbol) { self.advance().text } else { "" }))
    }

    /// An operand after the `>` shows that both angles compare, as in `f(a < b, c > d)`.
    fn arguments_unless_compared(&mut self, is_known: bool) -> Result<Option<Vec<TemplateArgument>>> {
        let (arguments, next) = (self.template_arguments()?, self.peek());
        let starts_operand = next.kind != TokenKind::Symbol
            || ["!", "~"].contains(&next.text)
            || !is_known && ["+", "-", "++", "--"].contains(&next.text);
        Ok((!starts_operand).then_some(arguments))
    }

    fn template_arguments(&mut self) -> Result<Vec<TemplateArgument>> {
        self.expect("<")?;
        let mut arguments = Vec::from_iter(self.at_closing_angle().then_some(TemplateArgument::Defaults));
        while arguments.is_empty() || self.eat(",") {
            arguments.push(self.nested(|parser| parser.enclosed(true, Self::template_argument))?);
        }
        self.close_angle().map(|()| arguments)
    }

    fn template_argument(&mut self) -> Result<TemplateArgument> {
        let whole_type = |parser: &mut Self| {
            let mut ty = parser.type_path()?;
            parser.dimensions(&mut ty)?;
            Ok((parser.at_closing_angle() || parser.peek().text == ",").then_some(ty))
        };
        if let Some(ty) = self.attempt(whole_type)? {
            return Ok(TemplateArgument::Path(ty));
        }
        let value = self.expression()?;
        Ok(match value.kind {
            ExprKind::Literal(Literal::Integer(number, _)) => {
                TemplateArgument::Path(number.to_string().into())
            }
            _ => TemplateArgument::Computed(Constant(value.into())),
        })
    }

    pub(super) fn dimensions(&mut self, ty: &mut Path) -> Result<()> {
        while self.peek().text == "[" && self.ahead(1).text != "[" {
            self.advance();
            ty.dimensions.push(if self.peek().text == "]" {
                Count::Open
            } else {
                self.enclosed(false, Self::count)?
            });
            self.expect("]")?;
            if ty.dimensions.len() > MAX_DIMENSIONS {
                return Err(self.unsupported(&format!("an array of more than {MAX_DIMENSIONS} dimensions")));
            }
        }
        Ok(())
    }
}
