//! One pass of one case through one pipeline. Each stage's output is checked as far as it can be, and the first
//! fault ends the job.

use std::cell::OnceCell;

use hlsl::{Construct, Declarations};
use model::{Case, Flags, Format, Inputs, JobResult, Language, Outcome, Stage, StepReport};
use oracles::{Judgement, Reference};

use crate::bench::{Bench, Halt};
use crate::execute::{Built, Ran};
use crate::pipeline::{Known, Pipeline};
use crate::stages::Product;

/// A case, with its right answers worked out once for all pipelines.
pub(crate) struct Subject<'a> {
    pub case: &'a Case,
    references: [OnceCell<Reference<'a>>; 2],
    declarations: OnceCell<Option<Declarations>>,
    /// One with the same program, whose front end's work this one shares.
    sibling: Option<&'a Subject<'a>>,
}

impl<'a> Subject<'a> {
    pub fn new(case: &'a Case) -> Self {
        Self { case, references: Default::default(), declarations: OnceCell::new(), sibling: None }
    }

    /// `case` must differ from this one's only in its inputs and expected outputs.
    pub fn with_inputs_of(&'a self, case: &'a Case) -> Self {
        Self { sibling: Some(self), ..Self::new(case) }
    }

    fn reference(&self, language: Language) -> &Reference<'a> {
        self.references[usize::from(language == Language::Hlsl2021)].get_or_init(|| match self.sibling {
            Some(sibling) => sibling.reference(language).with_inputs_of(self.case),
            None => Reference::new(self.case, language),
        })
    }

    /// In the language version that the flags give.
    pub fn own_reference(&self) -> &Reference<'a> {
        self.reference(self.case.flags.language())
    }

    pub fn through<'s>(&'s self, pipeline: &'s Pipeline) -> Job<'s, 'a> {
        Job { subject: self, pipeline }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Job<'s, 'a> {
    pub subject: &'s Subject<'a>,
    pub pipeline: &'s Pipeline,
}

impl<'s, 'a> Job<'s, 'a> {
    pub fn case(self) -> &'a Case {
        self.subject.case
    }

    pub fn reference(self) -> &'s Reference<'a> {
        self.subject.reference(self.pipeline.language(&self.case().flags))
    }

    /// `None` for a case that is not executed.
    pub fn declarations(self) -> Option<&'s Declarations> {
        let declared =
            || self.case().inputs.as_ref().and(self.reference().unit()).map(hlsl::Unit::declarations);
        self.subject.declarations.get_or_init(declared).as_ref()
    }

    /// `Err` says why the job is not executed.
    pub fn inputs(self) -> Result<&'a Inputs, Halt> {
        // The interpreter does not check that threads which pick different descriptors say so.
        let picks_freely = |program: &hlsl::Program| {
            let has = |construct| program.constructs().contains(&construct);
            has(Construct::DescriptorHeap)
                || (has(Construct::ResourceArray) && has(Construct::RunTimeIndex) && program.group_size() > 1)
        };
        let (case, is_own) = (self.case(), self.pipeline.first().plan.is(Known::Builtin));
        let why: String = match (&case.inputs, &case.terms.compile_only) {
            _ if !case.flags.profile.can_execute() => "only compute and pixel shaders are executed".into(),
            (_, Some(what)) => format!("the executor does not take {what}"),
            _ if !is_own && self.reference().program().is_ok_and(picks_freely) => {
                "the executor has no descriptor heap, and no choice of descriptor by thread".into()
            }
            (Some(inputs), _) if inputs.raster.is_some() == case.flags.profile.is_pixel() => {
                return Ok(inputs);
            }
            (Some(_), _) => {
                "the inputs are for another stage, or the shader's signature is beyond our front end".into()
            }
            (None, _) => "the case has no inputs, which a .test file would give it".into(),
        };
        Err(Halt::not_executed(why))
    }

    /// As it is set for this case.
    pub fn adapter(self, lab: &crate::Lab) -> Option<crate::Adapter> {
        self.pipeline.adapter(lab).map(|adapter| adapter.suiting(self.case()))
    }

    pub fn halted(self, halt: Halt) -> JobResult {
        JobResult::new(self.pipeline.name(), halt.outcome, halt.stage, halt.detail)
    }
}

/// A first result. Wrong code is charged to the last stage that ran, until it has been investigated.
pub(crate) struct Attempt {
    pub result: JobResult,
    /// The output of each stage that made one.
    pub trail: Vec<Product>,
    /// Of the last of those.
    pub built: Option<Built>,
}

impl Bench<'_> {
    /// Runs the job beside whatever else is running.
    pub(crate) async fn attempt(&mut self, job: Job<'_, '_>) -> Attempt {
        let _shared = self.lab.machine.read().await;
        self.attempt_now(job).await
    }

    pub(crate) async fn attempt_now(&mut self, job: Job<'_, '_>) -> Attempt {
        if let Some(result) = self.try_rule_breaker(job).await {
            return Attempt { result, trail: Vec::new(), built: None };
        }
        let mut attempt = self.attempt_alone(job).await;
        self.hold_against_original(job, &mut attempt).await;
        if job.case().flags.option(Flags::REPEAT).is_some() && attempt.result.outcome == Outcome::Ok {
            self.repeat(job, &mut attempt).await;
        }
        attempt
    }

    /// With no regard to twins, rules or repeats.
    pub(crate) async fn attempt_alone(&mut self, job: Job<'_, '_>) -> Attempt {
        let (source, steps) = (Product::source(job.case()), job.pipeline.steps());
        let (mut attempt, mut reports) = (
            Attempt { result: job.halted(Halt::not_executed("")), trail: Vec::new(), built: None },
            Vec::new(),
        );
        for (at, step) in steps.iter().enumerate() {
            let made = self.step(job, step, attempt.trail.last().unwrap_or(&source)).await;
            let (output, stops) =
                (made.as_ref().map(|product| product.bytes.clone()).unwrap_or_default(), made.is_err());
            attempt.trail.extend(made.as_ref().ok().cloned());
            (attempt.result, attempt.built) = match made {
                Err(halt) => (job.halted(halt), None),
                Ok(product) if product.format == Format::Hlsl => (job.halted(Halt::not_executed("")), None),
                Ok(_) => self.try_out(job, &attempt.trail).await,
            };
            let JobResult { outcome, stage, compared, .. } = attempt.result;
            let verdict = match (outcome, stage) {
                (Outcome::Ok, _) => if compared { crate::chain::RIGHT } else { "not judged" }.into(),
                (_, Some(other)) if other != step.plan.stage => format!("{outcome} in {other}"),
                _ => outcome.to_string(),
            };
            let (format, blamed) = (step.plan.output, outcome.is_fault() && stage == Some(step.plan.stage));
            reports.push(StepReport {
                stage: step.plan.stage,
                tool: step.label(),
                format,
                blamed,
                verdict,
                text: String::new(),
                output,
            });
            if stops || outcome != Outcome::Ok || at + 1 == steps.len() {
                attempt.result.steps = if steps.len() > 1 { reports } else { Vec::new() };
                match (stops, at) {
                    (true, 0) => attempt.result = excused(attempt.result, job.reference()),
                    (true, _) => self.settle_refusal(job, &mut attempt).await,
                    (false, _) => {}
                }
                break;
            }
        }
        attempt
    }

    /// Executes the last of `trail`.
    async fn try_out(&mut self, job: Job<'_, '_>, trail: &[Product]) -> (JobResult, Option<Built>) {
        let built = match self.prepare(job, trail).await {
            Ok(built) => built,
            Err(halt) => return (job.halted(halt), None),
        };
        let Some(adapter) = &job.adapter(self.lab) else {
            return (job.halted(Halt::not_executed("this machine has no Vulkan adapter")), Some(built));
        };
        let result = match self.run(adapter, job, &built).await {
            Err(halt) => job.halted(halt),
            Ok(Ran { outputs, judgement }) => {
                let right = JobResult {
                    executed: true,
                    compared: true,
                    actual: Some(outputs),
                    ..job.halted(Halt::not_executed(""))
                };
                match judgement {
                    Judgement::Right => right,
                    Judgement::Unjudged(detail) => JobResult { compared: false, detail, ..right },
                    Judgement::Wrong { expected, difference: detail, on_trust } => {
                        let trust = on_trust.then(|| {
                            "The expected outputs are the file's: our interpreter could not check them."
                                .to_owned()
                        });
                        let (outcome, stage) =
                            (Outcome::WrongCode, Some(job.pipeline.steps()[trail.len() - 1].plan.stage));
                        JobResult {
                            outcome,
                            stage,
                            detail,
                            expected: Some(expected),
                            evidence: trust.into_iter().collect(),
                            ..right
                        }
                    }
                }
            }
        };
        (JobResult { adapter: Some(adapter.to_string()), ..result }, Some(built))
    }

    /// The newest shader model 6 that `pipeline`'s first stage has, by its minor number.
    pub(crate) async fn newest_minor_model(&mut self, pipeline: &Pipeline) -> u8 {
        for minor in (1..=9).rev() {
            let case = Case::bare("[numthreads(1, 1, 1)] void main() {}", Flags::compute(6, minor));
            let made = self
                .step(Subject::new(&case).through(pipeline), pipeline.first(), &Product::source(&case))
                .await;
            if !made.is_err_and(|halt| {
                matches!(halt.outcome, Outcome::Unsupported | Outcome::Rejected | Outcome::InvalidOutput)
            }) {
                return minor;
            }
        }
        0
    }
}

/// A compiler is within its rights to refuse a program with undefined behaviour.
fn excused(result: JobResult, reference: &Reference<'_>) -> JobResult {
    let refused = matches!(result.outcome, Outcome::Rejected | Outcome::InvalidOutput)
        && result.stage != Some(Stage::Builtin);
    let Some(Err(doubt)) = (refused && oracles::alleges_undefined_behaviour(&result.detail))
        .then(|| reference.refutes(&result.detail))
    else {
        return result;
    };
    let evidence = vec![format!("The program may be at fault itself. Our interpreter says: {doubt}")];
    match reference.program() {
        Ok(_) => JobResult { outcome: Outcome::Unsupported, evidence, ..result },
        Err(_) => JobResult { uncertain: true, evidence, ..result },
    }
}
