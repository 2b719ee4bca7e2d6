//! Names with namespaces and template arguments, and the declarations that start with one.

use super::lexer::TokenKind;
use super::parser::Parser;
use super::{Declarator, Path, Variable};
use crate::Type;
use crate::error::Result;

const MAX_DIMENSIONS: usize = 8;

impl Parser<'_> {
    pub(super) fn is_type(&self, name: &str) -> bool {
        self.types.contains(name) || ["vector", "matrix"].contains(&name) || Type::builtin(name).is_some()
    }

    fn is_template(&self, name: &str) -> bool {
        self.templates.contains(name)
            || ["vector", "matrix", "RayQuery"].contains(&name)
            || (name.starts_with(char::is_uppercase)
                && (name.ends_with("Buffer") || name.contains("Texture")))
    }

    /// How far ahead the last part is, of a name such as `a::b::c` that starts at `distance`.
    pub(super) fn last_segment(&self, mut distance: usize) -> Option<usize> {
        while Self::is_name(self.ahead(distance)) && self.ahead(distance + 1).text == "::" {
            distance += 2;
        }
        Self::is_name(self.ahead(distance)).then_some(distance)
    }

    /// In an expression, where `<` may be less.
    pub(super) fn callee(&mut self) -> Result<Path> {
        let templated = self.last_segment(0).is_some_and(|last| self.is_template(self.ahead(last).text));
        self.path(templated)
    }

    pub(super) fn type_path(&mut self) -> Result<Path> {
        let order = self.peek().text.parse().ok();
        if order.is_some() {
            self.advance();
        }
        Ok(Path { order, ..self.path(true)? })
    }

    pub(super) fn path(&mut self, templated: bool) -> Result<Path> {
        let mut path = Path::from(self.name()?);
        while self.eat("::") {
            path.name += &format!("::{}", self.name()?);
        }
        if templated && self.eat("<") {
            self.descend()?;
            while path.arguments.is_empty() || self.eat(",") {
                let is_number = self.peek().kind == TokenKind::Integer;
                path.arguments.push(if is_number {
                    self.integer()?.0.to_string().into()
                } else {
                    self.type_path()?
                });
            }
            self.depth -= 1;
            if !self.eat_closing_angle() {
                return Err(self.unsupported("a template argument that is not a type, a name or a number"));
            }
        }
        Ok(path)
    }

    pub(super) fn dimensions(&mut self, ty: &mut Path) -> Result<()> {
        while self.eat("[") {
            ty.dimensions.push(self.whole_number("an array length")?);
            self.expect("]")?;
            if ty.dimensions.len() > MAX_DIMENSIONS {
                return Err(self.unsupported(&format!("an array of more than {MAX_DIMENSIONS} dimensions")));
            }
        }
        Ok(())
    }

    pub(super) fn declarator(&mut self, ty: &Path) -> Result<Declarator> {
        let mut declarator = Declarator { span: self.peek().span, name: self.name()?, ty: ty.clone() };
        self.dimensions(&mut declarator.ty)?;
        Ok(declarator)
    }

    /// What `declared` makes of each name in `int a, b;`, up to and including the semicolon.
    pub(super) fn declarators<T>(
        &mut self,
        ty: &Path,
        mut declared: impl FnMut(&mut Self, Declarator) -> Result<T>,
    ) -> Result<Vec<T>> {
        let list = self.list(";", |parser| {
            let declarator = parser.declarator(ty)?;
            let whole = declared(parser, declarator)?;
            match parser.peek().text {
                "(" => Err(parser.unsupported("a static function")),
                ":" | "=" | "<" => {
                    Err(parser.unsupported("a semantic, an annotation or an initializer here"))
                }
                _ => Ok(whole),
            }
        })?;
        if list.is_empty() { Err(self.unexpected("a name before `;`")) } else { Ok(list) }
    }

    /// `const int a = 1, b;`
    pub(super) fn variables(&mut self) -> Result<Vec<Variable>> {
        let (constant, ty) = (self.eat("const"), self.type_path()?);
        self.declarators(&ty, |parser, declarator| {
            let initializer = parser.eat("=").then(|| parser.initializer()).transpose()?;
            Ok(Variable { constant, declarator, initializer })
        })
    }
}
