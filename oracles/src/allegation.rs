//! Refusals that charge the program with undefined behaviour. A compiler does not know the inputs, so any may bear it out.

use hlsl::Program;
use hlsl::interpret::{Interpreter, Trace};
use hlsl::syntax::{ExprKind, Stmt, StmtKind};
use model::{Content, Inputs};

use crate::Reference;
use crate::diagnostics::messages;

const ENDLESS: &[&str] = &["may never end", "may be endless"];

/// What compilers and DXC's validator say, and what our interpreter says where that is true. With nothing listed,
/// only the case's own inputs are tried: DXC says those of its own faults too, and a generated program may stray on other inputs.
const ALLEGATIONS: &[(&str, &[&str])] = &[
    ("initialized", &["an uninitialized value", "left unwritten"]),
    ("undefined value", &[]),
    ("by zero", &["division by zero"]),
    ("out of bounds", &[]),
    ("out-of-bounds", &["an index out of range"]),
    ("infinite loop", ENDLESS),
    ("loop must have break", ENDLESS),
    ("race condition", &[]),
];

/// The other inputs: the even and the odd words of every buffer.
const FILLS: [[u32; 2]; 7] = [[0; 2], [1; 2], [2; 2], [3; 2], [u32::MAX; 2], [0, 1], [1, 0]];

fn allegations(diagnostics: &str) -> impl Iterator<Item = &'static [&'static str]> {
    messages(diagnostics).map(str::to_lowercase).flat_map(|message| {
        ALLEGATIONS.iter().filter(move |(phrase, _)| message.contains(phrase)).map(|&(_, findings)| findings)
    })
}

/// Such a refusal is a fault only if it is untrue.
pub fn alleges_undefined_behaviour(diagnostics: &str) -> bool {
    allegations(diagnostics).next().is_some()
}

impl Reference<'_> {
    /// `Err` says why the compiler's charge may be true.
    pub fn refutes(&self, diagnostics: &str) -> Result<(), String> {
        self.shown_defined()?;
        let charged: Vec<&str> = allegations(diagnostics).flatten().copied().collect();
        let (Ok(program), Some(inputs), false) =
            (self.program(), self.inputs_or_stand_ins(), charged.is_empty())
        else {
            return Ok(());
        };
        FILLS
            .into_iter()
            .filter_map(|pair| Interpreter::new(program, &filled(&inputs, pair)).run_sampled_layouts().err())
            .find(|error| charged.iter().any(|finding| error.message.contains(finding)))
            .map_or(Ok(()), |error| Err(format!("on other inputs, {error}")))?;
        match charged.contains(&ENDLESS[0]) && self.has_doubtful_loop(program, &inputs) {
            true => Err("a loop that has no counter, and is never entered here, may be endless".into()),
            false => Ok(()),
        }
    }

    fn has_doubtful_loop(&self, program: &Program, inputs: &Inputs) -> bool {
        let mut trace = Trace::default();
        let mut any = Interpreter::new(program, inputs).tracing(&mut trace).run_sampled_layouts().is_err();
        if let Some(mut module) = self.unit().map(|unit| unit.module.clone()) {
            module.walk_statements(&mut |statement| {
                any |= !trace.reached(statement.span) && is_loop_without_counter(statement);
            });
        }
        any
    }
}

/// A counter is a variable that the loop steps, and tests in its head or in the `if` that starts its body.
fn is_loop_without_counter(statement: &mut Stmt) -> bool {
    let (head, body) = match &statement.kind {
        StmtKind::For { condition, body, .. } => (condition.as_ref(), body),
        StmtKind::While { condition, body } | StmtKind::DoWhile { body, condition } => {
            (Some(condition), body)
        }
        _ => return false,
    };
    let test = head.or(match body.first().map(|first| &first.kind) {
        Some(StmtKind::If { condition, .. }) => Some(condition),
        _ => None,
    });
    let (mut tested, mut has_counter) = (Vec::new(), false);
    if let Some(mut test) = test.cloned() {
        test.walk(&mut |part| {
            if let ExprKind::Name(name) = &part.kind {
                tested.push(name.clone());
            }
        });
    }
    statement.walk_expressions(&mut |expr| {
        if let ExprKind::Step { target, .. } = &expr.kind {
            has_counter |= matches!(&target.kind, ExprKind::Name(name) if tested.contains(name));
        }
    });
    !has_counter
}

fn filled(inputs: &Inputs, pair: [u32; 2]) -> Inputs {
    let mut inputs = inputs.clone();
    for resource in &mut inputs.resources {
        if let Content::Constants(buffer) | Content::Buffer(buffer) | Content::RwBuffer(buffer) =
            &mut resource.content
        {
            buffer.words.iter_mut().zip(pair.iter().cycle()).for_each(|(word, fill)| *word = *fill);
        }
    }
    inputs
}
