//! Prints the tree as a person would write it. Parsing the text gives the same tree.

mod angles;
mod declarator;
mod expression;
mod item;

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

    fn indented(&mut self, block: &[Stmt]) {
        self.indent += 1;
        with_stack(|| block.iter().for_each(|statement| self.statement(statement)));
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
        let attributes = declarator::bracketed(&statement.attributes);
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
            StmtKind::Item(item) => self.item(item),
            _ => self.line(one_line(statement).unwrap_or_default()),
        }
    }

    fn case(&mut self, case: &SwitchCase) {
        let label = |label: &Label| match label {
            Label::Value(value) => format!("case {value}:"),
            Label::Computed(value) => format!("case {value}:"),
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

/// The text of a statement that holds no other.
fn one_line(statement: &Stmt) -> Option<String> {
    Some(match &statement.kind {
        StmtKind::Declare(variable) => format!("{}{variable};", declarator::bracketed(&statement.attributes)),
        StmtKind::Expr(expr) => format!("{expr};"),
        StmtKind::Break => "break;".into(),
        StmtKind::Discard => "discard;".into(),
        StmtKind::Continue => "continue;".into(),
        StmtKind::Return(value) => format!("return{};", spaced(value)),
        _ => return None,
    })
}

struct Commas<'a, T>(pub &'a [T]);

impl<T: Display> Display for Commas<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .enumerate()
            .try_for_each(|(at, item)| write!(f, "{}{item}", if at > 0 { ", " } else { "" }))
    }
}
