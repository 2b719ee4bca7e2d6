//! Prints the tree as a person would write it. Parsing the text gives the same tree.

use std::fmt::{self, Display};

use super::*;

pub fn print(module: &Module) -> String {
    let mut printer = Printer::default();
    for item in &module.items {
        printer.item(item);
    }
    printer.text
}

#[derive(Default)]
struct Printer {
    text: String,
    indent: usize,
}

impl Printer {
    fn line(&mut self, line: impl Display) {
        self.text += &format!("{}{line}\n", "  ".repeat(self.indent));
    }

    fn item(&mut self, item: &Item) {
        match item {
            Item::Struct(definition) => self.structure(definition),
            Item::Enum(EnumDecl { name, scoped, underlying, values }) => {
                let value = |(name, value): &(String, Option<u32>)| format!("{name}{}", after(" = ", value));
                let values: Vec<String> = values.iter().map(value).collect();
                let class = if *scoped { " class" } else { "" };
                self.line(format!(
                    "enum{class} {name}{} {{ {} }};",
                    after(" : ", underlying),
                    Commas(&values)
                ));
            }
            Item::Typedef(alias) => self.line(format!("typedef {alias};")),
            Item::Resource(declarator, register) => {
                self.line(format!("{declarator} : register({register});"))
            }
            Item::Constants { name, register, members } => {
                self.line(format!("cbuffer {name} : register({register}) {{ {}}};", fields(members)));
            }
            Item::Static(variable) => self.line(format!("static {variable};")),
            Item::Shared(declarator) => self.line(format!("groupshared {declarator};")),
            Item::Function(function) => {
                if !self.text.is_empty() && !self.text.ends_with("{\n") {
                    self.text += "\n";
                }
                self.function(function);
            }
            Item::Namespace(name, items) => {
                self.line(format!("namespace {name} {{"));
                items.iter().for_each(|item| self.item(item));
                self.line("}");
            }
        }
    }

    fn template(&mut self, parameters: &[String]) {
        if !parameters.is_empty() {
            self.line(format!("template <typename {}>", parameters.join(", typename ")));
        }
    }

    fn structure(&mut self, definition: &StructDecl) {
        let StructDecl { template, attributes, name, base, members, methods } = definition;
        self.template(template);
        let attributes: String = attributes.iter().map(|attribute| format!("[{attribute}] ")).collect();
        let head = format!("struct {attributes}{name}{} {{", after(" : ", base));
        if methods.is_empty() {
            return self.line(format!("{head} {}}};", fields(members)));
        }
        self.line(head);
        self.indent += 1;
        members.iter().for_each(|member| self.line(format!("{member};")));
        methods.iter().for_each(|method| self.function(method));
        self.indent -= 1;
        self.line("};");
    }

    fn function(&mut self, Function { template, attributes, declarator, parameters, body }: &Function) {
        self.template(template);
        attributes.iter().for_each(|attribute| self.line(format!("[{attribute}]")));
        let Declarator { ty, name, .. } = declarator;
        self.line(format!("{} {name}({}){} {{", element(ty), Commas(parameters), dimensions(ty)));
        self.indented(body);
        self.line("}");
    }

    fn indented(&mut self, block: &[Stmt]) {
        self.indent += 1;
        block.iter().for_each(|statement| self.statement(statement));
        self.indent -= 1;
    }

    /// `head` and its body, on one line if that is a single short statement.
    fn headed(&mut self, head: &str, body: &[Stmt]) {
        match body {
            [] => return self.line(format!("{head} {{}}")),
            [only] if !matches!(only.kind, StmtKind::Declare(_)) => {
                if let Some(line) = one_line(only).filter(|line| head.len() + line.len() < 80) {
                    return self.line(format!("{head} {line}"));
                }
            }
            _ => {}
        }
        self.line(format!("{head} {{"));
        self.indented(body);
        self.line("}");
    }

    fn statement(&mut self, statement: &Stmt) {
        let attributes: String =
            statement.attributes.iter().map(|attribute| format!("[{attribute}] ")).collect();
        match &statement.kind {
            StmtKind::Block(body) => {
                self.line("{");
                self.indented(body);
                self.line("}");
            }
            StmtKind::If { condition, accept, reject } if reject.is_empty() => {
                self.headed(&format!("{attributes}if ({condition})"), accept);
            }
            StmtKind::If { condition, accept, reject } => {
                self.line(format!("{attributes}if ({condition}) {{"));
                self.indented(accept);
                self.line("} else {");
                self.indented(reject);
                self.line("}");
            }
            StmtKind::For { start, condition, step, body } => {
                let start = start.as_deref().and_then(one_line).unwrap_or_else(|| ";".into());
                self.headed(
                    &format!("{attributes}for ({start}{};{})", spaced(condition), spaced(step)),
                    body,
                );
            }
            StmtKind::While { condition, body } => {
                self.headed(&format!("{attributes}while ({condition})"), body)
            }
            StmtKind::DoWhile { body, condition } => {
                self.line(format!("{attributes}do {{"));
                self.indented(body);
                self.line(format!("}} while ({condition});"));
            }
            StmtKind::Switch { selector, cases } => {
                self.line(format!("{attributes}switch ({selector}) {{"));
                cases.iter().for_each(|case| self.case(case));
                self.line("}");
            }
            _ => self.line(one_line(statement).unwrap_or_default()),
        }
    }

    fn case(&mut self, case: &SwitchCase) {
        let label = |label: &Label| match label {
            Label::Value(value) => format!("case {value}:"),
            Label::Default => "default:".into(),
        };
        let labels = case.labels.iter().map(label).collect::<Vec<_>>().join(" ");
        let lines = case.body.iter().map(one_line).collect::<Option<Vec<_>>>().map(|lines| lines.join(" "));
        match (lines, case.body.as_slice()) {
            (Some(line), _) if line.len() < 60 => self.line(format!("{labels} {line}").trim_end()),
            (_, [Stmt { kind: StmtKind::Block(body), .. }]) => {
                self.line(format!("{labels} {{"));
                self.indented(body);
                self.line("}");
            }
            _ => {
                self.line(labels);
                self.indented(&case.body);
            }
        }
    }
}

fn after(lead: &str, part: &Option<impl Display>) -> String {
    part.as_ref().map(|part| format!("{lead}{part}")).unwrap_or_default()
}

fn spaced(expr: &Option<Expr>) -> String {
    after(" ", expr)
}

fn fields(members: &[impl Display]) -> String {
    members.iter().map(|member| format!("{member}; ")).collect()
}

/// The part of a type that stands before a name.
fn element(ty: &Path) -> String {
    let order = ty.order.map(|order| format!("{order} ")).unwrap_or_default();
    match Commas(&ty.arguments).to_string() {
        none if none.is_empty() => format!("{order}{}", ty.name),
        // HLSL reads `>>` as a shift.
        nested if nested.ends_with('>') => format!("{order}{}<{nested} >", ty.name),
        arguments => format!("{order}{}<{arguments}>", ty.name),
    }
}

fn dimensions(ty: &Path) -> String {
    ty.dimensions.iter().map(|length| format!("[{length}]")).collect()
}

/// The text of a statement that holds no other.
fn one_line(statement: &Stmt) -> Option<String> {
    Some(match &statement.kind {
        StmtKind::Declare(variable) => format!("{variable};"),
        StmtKind::Expr(expr) => format!("{expr};"),
        StmtKind::Break => "break;".into(),
        StmtKind::Continue => "continue;".into(),
        StmtKind::Return(value) => format!("return{};", spaced(value)),
        _ => return None,
    })
}

pub(super) struct Commas<'a, T>(pub &'a [T]);

impl<T: Display> Display for Commas<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .enumerate()
            .try_for_each(|(at, item)| write!(f, "{}{item}", if at > 0 { ", " } else { "" }))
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
        }
    }
}

impl Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", element(self), dimensions(self))
    }
}

impl Display for Declarator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}{}", element(&self.ty), self.name, dimensions(&self.ty))
    }
}

impl Display for MemberDecl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.declarator, after(" : ", &self.bits))?;
        self.access.iter().try_for_each(|access| write!(f, " : {access}"))
    }
}

impl Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.constant { "const " } else { "" }, self.declarator)?;
        self.initializer.iter().try_for_each(|value| write!(f, " = {value}"))
    }
}

impl Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let direction = match self.direction {
            Direction::In => "",
            Direction::Out => "out ",
            Direction::InOut => "inout ",
        };
        write!(
            f,
            "{direction}{}{}{}",
            self.declarator,
            after(" : ", &self.semantic),
            after(" = ", &self.default)
        )
    }
}
