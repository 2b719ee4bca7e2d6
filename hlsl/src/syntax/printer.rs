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
            Item::Struct(StructDecl { name, members }) => {
                let members: String = members.iter().map(|member| format!("{member}; ")).collect();
                self.line(format!("struct {name} {{ {members}}};"));
            }
            Item::Resource(ResourceDecl { kind, element, name, register, .. }) => {
                let element = element.as_ref().map(|element| format!("<{element}>")).unwrap_or_default();
                self.line(format!("{kind}{element} {name} : register({register});"));
            }
            Item::Static(variable) => self.line(format!("static {variable};")),
            Item::Function(Function { attributes, declarator, parameters, body }) => {
                if !self.text.is_empty() {
                    self.line("");
                }
                attributes.iter().for_each(|attribute| self.line(attribute));
                self.line(format!("{declarator}({}) {{", Commas(parameters)));
                self.indented(body);
                self.line("}");
            }
        }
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
            statement.attributes.iter().map(|attribute| format!("{attribute} ")).collect();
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

fn spaced(expr: &Option<Expr>) -> String {
    expr.as_ref().map(|expr| format!(" {expr}")).unwrap_or_default()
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

struct Commas<'a, T>(&'a [T]);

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
            [] => write!(f, "[{}]", self.name),
            arguments => write!(f, "[{}({})]", self.name, Commas(arguments)),
        }
    }
}

impl Display for Declarator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)?;
        self.dimensions.iter().try_for_each(|length| write!(f, "[{length}]"))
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
        write!(f, "{direction}{}", self.declarator)?;
        self.semantic.iter().try_for_each(|semantic| write!(f, " : {semantic}"))
    }
}

impl Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::Int(value) => write!(f, "{value}"),
            Self::Uint(value) if value >= 0xffff => write!(f, "{value:#x}u"),
            Self::Uint(value) => write!(f, "{value}u"),
            Self::Float { value, suffixed } => {
                // Through f64, so that a dyadic fraction shows all its digits.
                write!(f, "{:?}{}", f64::from(value), if suffixed { "f" } else { "" })
            }
        }
    }
}

const ASSIGNMENT: u8 = 1;
const CONDITIONAL: u8 = 2;
const PREFIX: u8 = 13;
const POSTFIX: u8 = 14;

fn precedence(expr: &Expr) -> u8 {
    match &expr.kind {
        ExprKind::Assign(..) => ASSIGNMENT,
        ExprKind::Conditional(..) => CONDITIONAL,
        ExprKind::Binary(op, ..) => op.precedence(),
        // A number needs parentheses before `.x`.
        ExprKind::Unary(..)
        | ExprKind::Cast(..)
        | ExprKind::Step { postfix: false, .. }
        | ExprKind::Literal(_) => PREFIX,
        _ => POSTFIX,
    }
}

/// An expression, in parentheses if it binds less tightly than the given level.
struct Operand<'a>(&'a Expr, u8);

impl Display for Operand<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if precedence(self.0) < self.1 { write!(f, "({})", self.0) } else { self.0.fmt(f) }
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            ExprKind::Literal(literal) => literal.fmt(f),
            ExprKind::Name(name) => f.write_str(name),
            ExprKind::Unary(op, operand) => {
                // Keeps `-(-a)` from turning into `--a`.
                let signed = matches!(operand.kind, ExprKind::Unary(..) | ExprKind::Step { .. });
                write!(f, "{}{}", <&str>::from(op), Operand(operand, if signed { POSTFIX } else { PREFIX }))
            }
            ExprKind::Binary(op, left, right) => {
                // Only arithmetic relies on precedence: compilers warn about the rest, and readers misread it.
                let arithmetic = BinaryOp::Add.precedence();
                let (left_level, right_level) = match op.precedence() {
                    level if level >= arithmetic => (level, level + 1),
                    _ if op.is_comparison() => (arithmetic, arithmetic),
                    _ if op.is_logical() => (BinaryOp::Equal.precedence(), BinaryOp::Equal.precedence()),
                    _ => (PREFIX, PREFIX),
                };
                write!(
                    f,
                    "{} {} {}",
                    Operand(left, left_level),
                    <&str>::from(op),
                    Operand(right, right_level)
                )
            }
            ExprKind::Assign(op, target, value) => {
                write!(f, "{} {}= {value}", Operand(target, PREFIX), op.map_or("", <&str>::from))
            }
            ExprKind::Step { down, postfix, target } => {
                let (sign, target) = (if *down { "--" } else { "++" }, Operand(target, POSTFIX));
                if *postfix { write!(f, "{target}{sign}") } else { write!(f, "{sign}{target}") }
            }
            ExprKind::Conditional(condition, accept, reject) => {
                let condition = Operand(condition, BinaryOp::Equal.precedence());
                write!(
                    f,
                    "{condition} ? {} : {}",
                    Operand(accept, CONDITIONAL + 1),
                    Operand(reject, CONDITIONAL + 1)
                )
            }
            ExprKind::Call(name, arguments) => write!(f, "{name}({})", Commas(arguments)),
            ExprKind::Method { resource, name, type_argument, arguments } => {
                let type_argument = type_argument.as_ref().map(|ty| format!("<{ty}>")).unwrap_or_default();
                write!(f, "{resource}.{name}{type_argument}({})", Commas(arguments))
            }
            ExprKind::Member(base, name) => write!(f, "{}.{name}", Operand(base, POSTFIX)),
            ExprKind::Index(base, index) => write!(f, "{}[{index}]", Operand(base, POSTFIX)),
            ExprKind::Cast(ty, operand) => write!(f, "({ty}){}", Operand(operand, PREFIX)),
            ExprKind::List(elements) => write!(f, "{{ {} }}", Commas(elements)),
        }
    }
}
