//! Declarations at file scope.

use model::{Register, RegisterClass};

use super::lexer::TokenKind;
use super::parser::Parser;
use super::*;
use crate::error::Result;

impl Parser<'_> {
    /// Up to and including `close`.
    pub(super) fn items(&mut self, close: &str) -> Result<Vec<Item>> {
        self.descend()?;
        let mut items = Vec::new();
        while !self.eat(close) {
            if !self.eat(";") {
                items.extend(self.item()?);
            }
        }
        self.depth -= 1;
        Ok(items)
    }

    fn item(&mut self) -> Result<Vec<Item>> {
        let (template, attributes) = (self.template()?, self.attributes()?);
        let plain = template.is_empty() && attributes.is_empty();
        Ok(if attributes.is_empty() && (self.eat("struct")) {
            vec![Item::Struct(self.structure(template)?)]
        } else if plain && self.eat("enum") {
            vec![Item::Enum(self.enumeration()?)]
        } else if plain && self.eat("typedef") {
            let aliases = self.plain_declarators()?;
            self.types.extend(aliases.iter().map(|alias| alias.name.clone()));
            aliases.into_iter().map(Item::Typedef).collect()
        } else if plain && self.eat("namespace") {
            let name = self.name()?;
            self.expect("{")?;
            vec![Item::Namespace(name, self.items("}")?)]
        } else if plain && self.eat("cbuffer") {
            vec![self.constants()?]
        } else if plain && self.eat("groupshared") {
            self.plain_declarators()?.into_iter().map(Item::Shared).collect()
        } else if plain && self.eat("static") {
            self.variables()?.into_iter().map(Item::Static).collect()
        } else if ["const", "static", "struct"].contains(&self.peek().text) {
            return Err(self.unsupported("a uniform global, or this kind of declaration"));
        } else {
            let ty = self.type_path()?;
            if !plain || self.at_function() {
                return Ok(vec![Item::Function(self.function(template, attributes, ty)?)]);
            }
            let resource = Item::Resource(self.declarator(&ty)?, self.register()?);
            self.expect(";")?;
            vec![resource]
        })
    }

    fn plain_declarators(&mut self) -> Result<Vec<Declarator>> {
        if ["const", "static", "struct"].contains(&self.peek().text) {
            return Err(self.unsupported(&format!("`{}` here", self.peek().text)));
        }
        let ty = self.type_path()?;
        self.declarators(&ty, |_, declarator| Ok(declarator))
    }

    fn template(&mut self) -> Result<Vec<String>> {
        if !self.eat("template") {
            return Ok(Vec::new());
        }
        self.expect("<")?;
        let names = self.list(">", |parser| {
            if !(parser.eat("typename") || parser.eat("class")) || parser.ahead(1).text == "=" {
                return Err(parser.unsupported("a template parameter that is not a plain type"));
            }
            parser.name()
        })?;
        self.types.extend(names.iter().cloned());
        if names.is_empty() { Err(self.unsupported("a specialization")) } else { Ok(names) }
    }

    pub(super) fn attributes(&mut self) -> Result<Vec<Attribute>> {
        let mut attributes = Vec::new();
        while self.eat("[") {
            if self.peek().text == "[" {
                return Err(self.unsupported("a `[[...]]` attribute"));
            }
            attributes.push(self.attribute()?);
            self.expect("]")?;
        }
        Ok(attributes)
    }

    fn attribute(&mut self) -> Result<Attribute> {
        let argument = |parser: &mut Self| match parser.peek().kind {
            TokenKind::Text => Ok(Argument::Text(parser.advance().text.trim_matches('"').into())),
            TokenKind::Word if [",", ")"].contains(&parser.ahead(1).text) => {
                parser.name().map(Argument::Word)
            }
            _ => parser.whole_number("an attribute's argument").map(Argument::Number),
        };
        let name = self.name()?;
        Ok(Attribute { name, arguments: if self.eat("(") { self.list(")", argument)? } else { Vec::new() } })
    }

    fn structure(&mut self, template: Vec<String>) -> Result<StructDecl> {
        let (attributes, name) = (self.attributes()?, self.name()?);
        self.types.insert(name.clone());
        self.templates.extend((!template.is_empty()).then(|| name.clone()));
        let base = self.eat(":").then(|| self.path(true)).transpose()?;
        if !self.eat("{") {
            return Err(self.unsupported("several bases, or a forward declaration"));
        }
        let mut definition = StructDecl { template, attributes, name, base, ..StructDecl::default() };
        while !self.eat("}") {
            if ["static", "const", "struct", "[", ";"].contains(&self.peek().text) {
                return Err(self.unsupported("a static, constant or nested member"));
            }
            let ty = self.type_path()?;
            if self.at_function() {
                definition.methods.push(self.function(Vec::new(), Vec::new(), ty)?);
            } else {
                definition.members.extend(self.declarators(&ty, Self::member)?);
            }
        }
        if self.eat(";") {
            Ok(definition)
        } else {
            Err(self.unsupported("a variable in a struct's declaration"))
        }
    }

    fn member(&mut self, declarator: Declarator) -> Result<MemberDecl> {
        let mut member = MemberDecl { declarator, bits: None, access: Vec::new() };
        if self.ahead(1).kind == TokenKind::Integer && self.eat(":") {
            member.bits = Some(self.whole_number("a bit field's width")?);
        }
        while ["read", "write"].contains(&self.ahead(1).text) && self.eat(":") {
            member.access.push(self.attribute()?);
        }
        Ok(member)
    }

    fn enumeration(&mut self) -> Result<EnumDecl> {
        let scoped = self.eat("class");
        if self.peek().text == "{" {
            return Err(self.unsupported("an enum without a name"));
        }
        let (name, underlying) = (self.name()?, self.eat(":").then(|| self.path(false)).transpose()?);
        self.types.insert(name.clone());
        self.expect("{")?;
        let values = self.list("}", |parser| {
            Ok((parser.name()?, parser.eat("=").then(|| parser.whole_number("an enum's value")).transpose()?))
        })?;
        self.expect(";")?;
        Ok(EnumDecl { name, scoped, underlying, values })
    }

    fn constants(&mut self) -> Result<Item> {
        let (name, register, mut members) = (self.name()?, self.register()?, Vec::new());
        self.expect("{")?;
        while !self.eat("}") {
            members.extend(self.plain_declarators()?);
        }
        Ok(Item::Constants { name, register, members })
    }

    /// `: register(t0, space1)`
    fn register(&mut self) -> Result<Register> {
        if !(self.eat(":") && self.eat("register") && self.eat("(")) {
            return Err(self.unsupported("a global that is not static, or a resource without a register"));
        }
        let mut read = || {
            let slot = self.advance().text;
            let class = RegisterClass::ALL.into_iter().find(|class| slot.starts_with(class.letter()))?;
            let index = slot[1..].parse::<u16>().ok()?.into();
            let space =
                if self.eat(",") { self.advance().text.strip_prefix("space")?.parse().ok()? } else { 0 };
            Some(Register { class, index, space })
        };
        let register = read().ok_or_else(|| self.unsupported("this kind of register"))?;
        self.expect(")").map(|()| register)
    }

    /// After the return type.
    fn at_function(&self) -> bool {
        self.peek().text == "operator" || self.ahead(1).text == "("
    }

    fn function(&mut self, template: Vec<String>, attributes: Vec<Attribute>, ty: Path) -> Result<Function> {
        let span = self.peek().span;
        let name = if self.eat("operator") {
            let symbol = self.advance().text;
            format!("operator{symbol}{}", if ["(", "["].contains(&symbol) { self.advance().text } else { "" })
        } else {
            self.name()?
        };
        self.templates.extend((!template.is_empty()).then(|| name.clone()));
        if !self.eat("(") {
            return Err(self.unsupported("an attribute or a template on anything but a function"));
        }
        let (parameters, mut declarator) = (self.list(")", Self::parameter)?, Declarator { ty, name, span });
        self.dimensions(&mut declarator.ty)?;
        if [":", ";", "const"].contains(&self.peek().text) {
            return Err(self.unsupported("a prototype, a constant method, or a semantic on a return value"));
        }
        Ok(Function { template, attributes, declarator, parameters, body: self.braced_block()? })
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
        let ty = self.type_path()?;
        let (declarator, semantic) = (self.declarator(&ty)?, self.eat(":").then(|| self.name()).transpose()?);
        let default = self.eat("=").then(|| self.initializer()).transpose()?;
        Ok(Parameter { direction, declarator, semantic, default })
    }
}
