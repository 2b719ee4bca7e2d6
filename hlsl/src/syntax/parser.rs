//! The parser's cursor, and declarations at file scope.

use std::collections::HashSet;

use model::{Register, RegisterClass};

use super::lexer::{Token, TokenKind, tokenize};
use super::*;
use crate::Type;
use crate::error::{Error, ErrorKind, Result};

/// Bounds the tree's height, and with it the stack of every later pass.
const MAX_DEPTH: usize = 256;

/// Words of HLSL beyond our subset. Meeting one says nothing against the program.
const UNSUPPORTED_WORDS: &[&str] = &[
    "cbuffer",
    "class",
    "column_major",
    "discard",
    "enum",
    "export",
    "extern",
    "globallycoherent",
    "groupshared",
    "inline",
    "interface",
    "matrix",
    "namespace",
    "operator",
    "precise",
    "row_major",
    "sizeof",
    "tbuffer",
    "technique",
    "template",
    "this",
    "typedef",
    "uniform",
    "unsigned",
    "using",
    "vector",
    "volatile",
    "::",
];

const KEYWORDS: &[&str] = &[
    "break", "case", "const", "continue", "default", "do", "else", "false", "for", "if", "in", "inout",
    "out", "return", "static", "struct", "switch", "true", "while",
];

pub fn parse(source: &str) -> Result<Module> {
    let (tokens, end) = (tokenize(source)?, Token::end_of(source));
    let mut parser = Parser { tokens, end, position: 0, depth: 0, deepest: 0, structs: HashSet::new() };
    let mut items = Vec::new();
    while parser.peek().kind != TokenKind::End {
        if !parser.eat(";") {
            parser.item(&mut items)?;
        }
    }
    Ok(Module { items })
}

pub(super) struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    end: Token<'a>,
    position: usize,
    pub depth: usize,
    /// The depth of the deepest leaf in the operand being built.
    deepest: usize,
    structs: HashSet<String>,
}

impl<'a> Parser<'a> {
    pub fn ahead(&self, distance: usize) -> Token<'a> {
        self.tokens.get(self.position + distance).copied().unwrap_or(self.end)
    }

    pub fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    pub fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.position += 1;
        token
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        self.position += usize::from(found);
        found
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    pub fn unexpected(&self, wanted: &str) -> Error {
        let Token { text, span, kind } = self.peek();
        match kind {
            TokenKind::End => ErrorKind::Invalid.at(span, format!("expected {wanted}, found {text}")),
            _ if UNSUPPORTED_WORDS.contains(&text) => self.unsupported(&format!("`{text}`")),
            _ => ErrorKind::Invalid.at(span, format!("expected {wanted}, found `{text}`")),
        }
    }

    pub fn unsupported(&self, what: &str) -> Error {
        ErrorKind::Unsupported.at(self.peek().span, what)
    }

    /// From `start` to the end of the last token taken.
    pub fn span_from(&self, start: Span) -> Span {
        let last = self.tokens.get(self.position.saturating_sub(1)).unwrap_or(&self.end);
        Span { start: start.start, end: last.span.end }
    }

    /// Counts one more level of nesting. The caller restores `depth`.
    pub fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        self.reach(self.depth)
    }

    /// Counts an operator that takes all of the operand so far as its left side.
    pub fn wrap(&mut self) -> Result<()> {
        self.reach(self.deepest + 1)
    }

    fn reach(&mut self, depth: usize) -> Result<()> {
        self.deepest = self.deepest.max(depth);
        if self.deepest > MAX_DEPTH {
            return Err(self.unsupported(&format!("nesting deeper than {MAX_DEPTH} levels")));
        }
        Ok(())
    }

    /// Parses a chain such as `a + b + c`, which grows deeper without any recursion.
    pub fn chain(&mut self, parse: impl FnOnce(&mut Self) -> Result<Expr>) -> Result<Expr> {
        let outer = std::mem::replace(&mut self.deepest, self.depth);
        let chain = parse(self);
        self.deepest = self.deepest.max(outer);
        chain
    }

    pub fn is_type(&self, name: &str) -> bool {
        self.structs.contains(name) || Type::builtin(name).is_some()
    }

    pub fn is_name(token: Token<'_>) -> bool {
        token.kind == TokenKind::Word
            && !KEYWORDS.contains(&token.text)
            && !UNSUPPORTED_WORDS.contains(&token.text)
    }

    pub fn name(&mut self) -> Result<String> {
        if Self::is_name(self.peek()) {
            Ok(self.advance().text.into())
        } else {
            Err(self.unexpected("a name"))
        }
    }

    pub fn type_name(&mut self) -> Result<String> {
        let name = self.name()?;
        if self.peek().text == "<" {
            return Err(self.unsupported(&format!("the template `{name}`")));
        }
        Ok(name)
    }

    /// Items separated by commas, up to and including `close`.
    pub fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
                if close == "}" && self.eat(close) {
                    break;
                }
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn whole_number(&mut self, what: &str) -> Result<u32> {
        if self.peek().kind != TokenKind::Integer || ![",", ")", "]", ":"].contains(&self.ahead(1).text) {
            return Err(self.unsupported(&format!("{what} that is not a plain number")));
        }
        self.integer().map(|(value, _)| value)
    }

    pub fn attributes(&mut self) -> Result<Vec<Attribute>> {
        let mut attributes = Vec::new();
        while self.eat("[") {
            if self.peek().text == "[" {
                return Err(self.unsupported("a `[[...]]` attribute"));
            }
            let name = self.name()?;
            let argument = |parser: &mut Self| parser.whole_number("an attribute's argument");
            let arguments = if self.eat("(") { self.list(")", argument)? } else { Vec::new() };
            self.expect("]")?;
            attributes.push(Attribute { name, arguments });
        }
        Ok(attributes)
    }

    fn declarator(&mut self, ty: &str) -> Result<Declarator> {
        let span = self.peek().span;
        let name = self.name()?;
        let mut dimensions = Vec::new();
        while self.eat("[") {
            dimensions.push(self.whole_number("an array length")?);
            self.expect("]")?;
            if dimensions.len() > 8 {
                return Err(self.unsupported("an array of more than 8 dimensions"));
            }
        }
        Ok(Declarator { ty: ty.into(), name, dimensions, span })
    }

    /// `const int a = 1, b;` up to and including the semicolon.
    pub fn variables(&mut self) -> Result<Vec<Variable>> {
        let constant = self.eat("const");
        let ty = self.type_name()?;
        let variables = self.list(";", |parser| {
            let declarator = parser.declarator(&ty)?;
            match parser.peek().text {
                "(" => Err(parser.unsupported("a method or a static function")),
                ":" => Err(parser.unsupported("a semantic or a bit field on a variable")),
                _ => {
                    let initializer = parser.eat("=").then(|| parser.initializer()).transpose()?;
                    Ok(Variable { constant, declarator, initializer })
                }
            }
        })?;
        if variables.is_empty() { Err(self.unexpected("a name before `;`")) } else { Ok(variables) }
    }

    fn item(&mut self, items: &mut Vec<Item>) -> Result<()> {
        let attributes = self.attributes()?;
        if !attributes.is_empty() && self.ahead(2).text != "(" {
            return Err(self.unsupported("an attribute on anything but a function"));
        } else if self.eat("struct") {
            items.push(Item::Struct(self.structure()?));
        } else if self.eat("static") {
            items.extend(self.variables()?.into_iter().map(Item::Static));
        } else if self.ahead(2).text == "(" {
            items.push(Item::Function(self.function(attributes)?));
        } else if self.peek().text == "const" {
            return Err(self.unsupported("a uniform global"));
        } else {
            items.push(Item::Resource(self.resource()?));
        }
        Ok(())
    }

    fn structure(&mut self) -> Result<StructDecl> {
        let name = self.name()?;
        if self.peek().text != "{" {
            return Err(self.unsupported("inheritance or a forward declaration"));
        }
        self.advance();
        let mut members = Vec::new();
        while !self.eat("}") {
            if self.peek().text == "static" {
                return Err(self.unsupported("a static member"));
            }
            for member in self.variables()? {
                if member.constant || member.initializer.is_some() {
                    return Err(
                        ErrorKind::Unsupported.at(member.declarator.span, "a constant or initialized member")
                    );
                }
                members.push(member.declarator);
            }
        }
        self.expect(";")?;
        self.structs.insert(name.clone());
        Ok(StructDecl { name, members })
    }

    fn resource(&mut self) -> Result<ResourceDecl> {
        let span = self.peek().span;
        let kind = self.name()?;
        let mut element = None;
        if self.eat("<") {
            element = Some(self.type_name()?);
            if !self.eat(">") {
                return Err(self.unsupported("several template arguments"));
            }
        }
        let name = self.name()?;
        if !(self.eat(":") && self.eat("register") && self.eat("(")) {
            return Err(self.unsupported("a global that is not static, or a single resource with a register"));
        }
        let register = self.register().ok_or_else(|| self.unsupported("this kind of register"))?;
        self.expect(")")?;
        self.expect(";")?;
        Ok(ResourceDecl { kind, element, name, register, span })
    }

    fn register(&mut self) -> Option<Register> {
        let slot = self.advance().text;
        let class = RegisterClass::ALL.into_iter().find(|class| slot.starts_with(class.letter()))?;
        let index = slot[1..].parse::<u16>().ok()?.into();
        let space = if self.eat(",") { self.advance().text.strip_prefix("space")?.parse().ok()? } else { 0 };
        Some(Register { class, index, space })
    }

    fn function(&mut self, attributes: Vec<Attribute>) -> Result<Function> {
        let result = self.type_name()?;
        let declarator = self.declarator(&result)?;
        self.expect("(")?;
        let parameters = self.list(")", Self::parameter)?;
        if [":", ";", "["].contains(&self.peek().text) {
            return Err(self.unsupported("a prototype, or a semantic or an array on a return value"));
        }
        Ok(Function { attributes, declarator, parameters, body: self.braced_block()? })
    }

    fn parameter(&mut self) -> Result<Parameter> {
        let direction = match (self.eat("inout"), self.eat("in"), self.eat("out")) {
            (true, _, _) | (_, true, true) => Direction::InOut,
            (_, _, true) => Direction::Out,
            _ => Direction::In,
        };
        if ["const", "void"].contains(&self.peek().text) {
            return Err(self.unsupported("`const` or `void` in a parameter list"));
        }
        let ty = self.type_name()?;
        let declarator = self.declarator(&ty)?;
        let semantic = self.eat(":").then(|| self.name()).transpose()?;
        if self.peek().text == "=" {
            return Err(self.unsupported("a default argument"));
        }
        Ok(Parameter { direction, declarator, semantic })
    }
}
