//! Refusals that charge the program with undefined behaviour. A compiler does not know the inputs, so any may bear it out.

use hlsl::Scalar;
use hlsl::interpret::{Interpreter, Trace};
use hlsl::syntax::{BinaryOp, Expr, ExprKind, Literal, Stmt, StmtKind, UnaryOp};
use model::{Content, Inputs};

use crate::Reference;
use crate::diagnostics::messages;

const UNSET: &[&str] = &["an uninitialized value", "left unwritten"];
const BY_ZERO: &[&str] = &["division by zero"];
const ENDLESS: &[&str] = &["may never end", "may be endless"];

/// What compilers and DXC's validator say, and what our interpreter says where that is true. With nothing listed,
/// only the case's own inputs are tried: DXC says those of its own faults too, and a generated program may stray on other inputs.
const ALLEGATIONS: &[(&str, &[&str])] = &[
    ("initialized", UNSET),
    ("undefined value", UNSET),
    ("by zero", BY_ZERO),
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
        // The reducer is quick to find code that none of those inputs reach, and to make the charge true there.
        let is_charged = |findings: &[&str]| charged.contains(&findings[0]);
        if let Some(name) = is_charged(UNSET).then(|| program.possibly_unset()).flatten() {
            return Err(format!("one way through the branches leaves `{name}` unset"));
        }
        let (mut doubt, mut trace) = (None, Trace::default());
        if let Some(mut module) =
            self.unit().map(|unit| unit.module.clone()).filter(|_| is_charged(ENDLESS) || is_charged(BY_ZERO))
        {
            Interpreter::new(program, &inputs)
                .tracing(&mut trace)
                .run_sampled_layouts()
                .map_err(|error| error.to_string())?;
            module.walk_statements(&mut |statement| {
                if is_charged(ENDLESS) && !trace.reached(statement.span) && is_loop_without_counter(statement)
                {
                    doubt = Some("a loop that has no counter, and is never entered here, may be endless");
                }
            });
            let mut guarded = Vec::new();
            module.walk_expressions(&mut |expr| guarded.extend(name_compared_with_zero(expr).cloned()));
            let takes_input = program.registers().next().is_some() || program.interpolants().is_some();
            module.walk_expressions(&mut |expr| {
                if is_charged(BY_ZERO) && may_divide_by_zero(expr, &guarded) {
                    if !trace.reached(expr.span) {
                        doubt = Some("a division that never runs here may be by zero");
                    } else if takes_input {
                        doubt = Some("a divisor without a guard may be zero on inputs that were not tried");
                    }
                }
            });
        }
        doubt.map_or(Ok(()), |doubt| Err(doubt.into()))
    }
}

fn name_compared_with_zero(expr: &Expr) -> Option<&String> {
    use BinaryOp::{Equal, Greater, NotEqual};
    let ExprKind::Binary(Equal | NotEqual | Greater, left, right) = &expr.kind else { return None };
    match (&left.kind, &right.kind) {
        (ExprKind::Name(name), ExprKind::Literal(Literal::Integer(0, _))) => Some(name),
        _ => None,
    }
}

fn may_divide_by_zero(expr: &Expr, guarded: &[String]) -> bool {
    use BinaryOp::{Divide, Remainder};
    match &expr.kind {
        ExprKind::Binary(Divide | Remainder, _, divisor)
        | ExprKind::Assign(Some(Divide | Remainder), _, divisor) => match &divisor.kind {
            ExprKind::Name(name) => !guarded.contains(name),
            ExprKind::Call(function, bounds) if function.name == "max" => {
                !bounds.iter().filter_map(number).any(|low| low > 0.0)
            }
            ExprKind::Call(function, bounds) if function.name == "min" => {
                !bounds.iter().filter_map(number).any(|high| high < 0.0)
            }
            _ => number(divisor).is_none_or(|value| value == 0.0),
        },
        _ => false,
    }
}

/// The value of a literal, perhaps negated or in a scalar's constructor.
fn number(expr: &Expr) -> Option<f64> {
    match &expr.kind {
        ExprKind::Literal(Literal::Integer(value, _)) => Some(*value as f64),
        ExprKind::Literal(Literal::Float(value, _)) => Some(*value),
        ExprKind::Unary(UnaryOp::Negate, operand) => number(operand).map(|value| -value),
        ExprKind::Call(constructor, arguments) => {
            let (kind, value) = (constructor.name.parse::<Scalar>().ok()?, number(arguments.first()?)?);
            let fits = value.fract() == 0.0 && kind.is_integer() && kind.range().contains(&(value as i128));
            fits.then_some(value)
        }
        _ => None,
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
