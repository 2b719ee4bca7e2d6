//! Candidates, their cost, and the gate that they must pass.

use hlsl::Program;
use hlsl::interpret::{Interpreter, Run, Trace};
use hlsl::syntax::{self, ExprKind, Item, Literal, Module, StmtKind};
use model::{Case, Content, Flags, Inputs};

/// A case being edited.
#[derive(Clone)]
pub(crate) struct Draft {
    pub module: Module,
    pub flags: Flags,
    pub inputs: Option<Inputs>,
}

/// Compared in order: the program's weight, the numbers in it, and the inputs' bulk. Every step
/// lowers it, so reduction ends.
pub(crate) type Cost = (usize, u64, usize);

impl Draft {
    pub fn cost(&mut self) -> Cost {
        let (mut weight, mut numbers) = (self.flags.options.len(), u64::from(self.flags.profile.minor));
        for item in &self.module.items {
            weight += match item {
                Item::Function(function) => {
                    numbers += function
                        .attributes
                        .iter()
                        .flat_map(|attribute| &attribute.arguments)
                        .map(|&size| u64::from(size))
                        .sum::<u64>();
                    40 + function
                        .parameters
                        .iter()
                        .map(|parameter| 16 + usize::from(parameter.direction != syntax::Direction::In))
                        .sum::<usize>()
                }
                _ => 16,
            };
        }
        self.module.walk_declarators(&mut |declarator| {
            let size = hlsl::Type::builtin(&declarator.ty).map_or(12, |ty| ty.size());
            weight +=
                2 + size + declarator.dimensions.iter().map(|&length| 8 + length as usize).sum::<usize>();
        });
        self.module.walk_statements(&mut |statement| {
            weight += statement.attributes.len() + 6;
            match &statement.kind {
                StmtKind::Switch { cases, .. } => {
                    weight += cases.iter().map(|case| 4 + case.labels.len()).sum::<usize>()
                }
                StmtKind::For { .. } | StmtKind::While { .. } | StmtKind::DoWhile { .. } => weight += 8,
                StmtKind::Declare(variable) => weight += usize::from(variable.constant),
                _ => {}
            }
        });
        self.module.walk_expressions(&mut |expr| {
            weight += match &expr.kind {
                ExprKind::Literal(Literal::Int(value) | Literal::Uint(value)) => {
                    numbers += u64::from(*value);
                    1
                }
                ExprKind::Literal(Literal::Float { value, .. }) => {
                    numbers += u64::from(*value != 0.0 && *value != 1.0);
                    1
                }
                ExprKind::Literal(_) | ExprKind::Unary(..) | ExprKind::Cast(..) => 1,
                ExprKind::Call(name, _) if hlsl::Type::builtin(name).is_some() => 1,
                // More than a vector of negative constants.
                ExprKind::Name(_) | ExprKind::Call(..) => 10,
                // A narrower store needs a swizzle, and must still come out lighter.
                ExprKind::Method { name, .. } if name.ends_with(char::is_numeric) => 13,
                ExprKind::Method { .. } => 10,
                ExprKind::Assign(Some(_), ..) => 4,
                _ => 2,
            };
        });
        let bulk =
            self.inputs.iter().flat_map(|inputs| &inputs.resources).map(|resource| match &resource.content {
                Content::Constants(buffer) | Content::Buffer(buffer) | Content::RwBuffer(buffer) => {
                    buffer.words.iter().map(|&word| 1 + usize::from(word != 0)).sum()
                }
                Content::Texture(texture) => texture.words.len(),
                Content::Sampler(_) => 1,
            });
        (weight, numbers, bulk.sum())
    }

    pub fn into_case(self) -> Case {
        Case { source: syntax::print(&self.module), flags: self.flags, inputs: self.inputs, expected: None }
    }
}

/// A candidate that passed the gate, with what was learned on the way.
pub(crate) struct Admitted {
    pub case: Case,
    pub draft: Draft,
    pub cost: Cost,
    pub program: Program,
    pub trace: Trace,
}

impl Admitted {
    pub fn edited(&self, edit: impl FnOnce(&mut Draft)) -> Draft {
        let mut draft = self.draft.clone();
        edit(&mut draft);
        draft
    }
}

pub(crate) struct Gate {
    /// `None` if the first case had no inputs or was not well defined itself: a crash needs neither.
    max_steps: Option<u64>,
}

impl Gate {
    pub fn open(case: &Case) -> Result<(Self, Admitted), hlsl::Error> {
        let (first, steps) = examine(case.clone(), u64::MAX)?;
        // An edit may remove a loop's exit. This keeps finding that out cheap.
        Ok((Self { max_steps: steps.map(|steps| 4 * steps + 1000) }, first))
    }

    pub fn admit(&self, case: Case) -> Option<Admitted> {
        let (candidate, steps) = examine(case, self.max_steps.unwrap_or(0)).ok()?;
        (steps.is_some() || self.max_steps.is_none()).then_some(candidate)
    }
}

/// Also gives the longest run's steps, if the case is well defined under every sampled layout.
fn examine(mut case: Case, max_steps: u64) -> Result<(Admitted, Option<u64>), hlsl::Error> {
    let module = syntax::parse(&case.source)?;
    let program = hlsl::check(&module, &case.flags)?;
    let mut trace = Trace::default();
    let run = |inputs| {
        Interpreter::new(&program, inputs).max_steps(max_steps).tracing(&mut trace).run_sampled_layouts().ok()
    };
    let runs = case.inputs.as_ref().and_then(run).unwrap_or_default();
    case.expected = Run::common_outputs(&runs).cloned();
    let mut draft = Draft { module, flags: case.flags.clone(), inputs: case.inputs.clone() };
    Ok((Admitted { cost: draft.cost(), case, draft, program, trace }, runs.iter().map(|run| run.steps).max()))
}
