//! From a first result to one that can be reported: confirm it, and find the stage at fault.

use bytecode::Code;
use hlsl::interpret::Layout;
use model::{Case, Format, JobResult, Outcome, Stage};
use oracles::{Judgement, Opinion, Symptom, Witnesses};

use crate::adapter::Adapter;
use crate::bench::{Bench, Halt};
use crate::execute::{Built, Ran};
use crate::job::{Attempt, Job, Subject};
use crate::pipeline::{Pipeline, Step};
use crate::process::Limits;
use crate::spirv;
use crate::stages::{Product, homes};

/// How much longer a suspected hang gets the second time.
const HANG_PATIENCE: u32 = 3;
/// How often a job that once gave different bytes is run to see it again.
const DISCORD_TRIES: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
enum Evidence {
    /// What it takes to name the stage.
    Enough,
    /// Also what bears only on how certain that is.
    All,
}

impl Bench<'_> {
    /// Compiles one program once, and runs it on each set of inputs on which it is defined. Gives the first attempt that
    /// shows a fault, not yet confirmed, or else that of the first set. Also gives how many sets it took.
    pub(crate) async fn attempt_sets<'s, 'c>(
        &mut self,
        first: Job<'s, 'c>,
        others: &'s [Subject<'c>],
    ) -> (Job<'s, 'c>, Attempt, u64) {
        let (attempt, mut sets) = (self.attempt(first).await, 1);
        let Attempt { result, built, .. } = &attempt;
        if let (Some(built), Some(adapter), Outcome::Ok, true) =
            (built, first.adapter(self.lab), result.outcome, result.compared)
        {
            let layout = self.layout_of(&adapter, first.reference(), result.actual.as_ref()).await;
            let others = others.iter().map(|other| other.through(first.pipeline));
            for other in others.filter(|other| other.reference().is_defined_under(layout.as_ref())) {
                let shared = self.lab.machine.read().await;
                let ran = self.run(&adapter, other, built).await;
                drop(shared);
                sets += 1;
                let fails = ran.map_or_else(
                    |halt| halt.outcome.is_fault(),
                    |ran| matches!(ran.judgement, Judgement::Wrong { .. }),
                );
                // Trying every layout is slow, and only a case that is stored needs it.
                if fails && other.reference().shown_defined().is_ok() {
                    return (other, self.attempt(other).await, sets);
                }
            }
        }
        (first, attempt, sets)
    }

    /// The attempt's result, if its stage can be named in warm workers and with no second driver.
    pub(crate) async fn blamed_at_once(&mut self, job: Job<'_, '_>, attempt: Attempt) -> Option<JobResult> {
        if attempt.result.outcome != Outcome::WrongCode {
            return Symptom::of(&attempt.result).has_message().then_some(attempt.result);
        }
        let result = self.blame(job, attempt, Evidence::Enough).await;
        (!result.uncertain && result.stage != Some(Stage::Driver)).then_some(result)
    }

    /// Confirms any fault in fresh workers.
    pub(crate) async fn confirmed(&mut self, first: JobResult, job: Job<'_, '_>) -> JobResult {
        if !first.outcome.is_fault() {
            return first;
        }
        let second = Bench::new(self.lab).confirm(job, first.outcome).await;
        // Twice wrong is a fault even if the symptom shifts, as a wild pointer's does.
        if second.outcome.is_fault() {
            return second;
        }
        JobResult {
            evidence: vec![format!(
                "A first run gave {}, which a fresh worker did not confirm.",
                first.outcome
            )],
            ..second
        }
    }

    /// Runs a job that is `suspected` to fail, in this bench's workers, which must be new.
    pub(crate) async fn confirm(mut self, job: Job<'_, '_>, suspected: Outcome) -> JobResult {
        let mut attempt = if suspected == Outcome::Hang {
            let _alone = self.lab.machine.write().await;
            let patient = Limits { time: self.limits.time.saturating_mul(HANG_PATIENCE), ..self.limits };
            Bench::with_limits(self.lab, patient).attempt_now(job).await
        } else {
            self.attempt(job).await
        };
        for _ in (1..DISCORD_TRIES).filter(|_| suspected == Outcome::Nondeterministic) {
            if attempt.result.outcome == Outcome::Ok {
                attempt = self.attempt(job).await;
            }
        }
        if attempt.result.outcome == Outcome::Hang && suspected != Outcome::Hang {
            return Box::pin(self.confirm(job, Outcome::Hang)).await;
        }
        let commands = self.commands(job, &attempt);
        let mut result = self.blame(job, attempt, Evidence::All).await;
        if result.outcome.is_fault() {
            result.commands = commands;
            self.explain_chain(job, &mut result).await;
        }
        if result.stage == Some(Stage::Driver)
            && let Some((name, value)) =
                job.adapter(self.lab).and_then(|adapter| adapter.wave_size_variable())
        {
            result.evidence.push(format!("The driver ran with {name}={value}."));
        }
        if result.stage.is_some_and(Stage::is_compiler)
            && matches!(
                result.outcome,
                Outcome::Hang | Outcome::Crash | Outcome::WrongCode | Outcome::InvalidOutput
            )
        {
            self.try_user_structs(job, &mut result).await;
        }
        result
    }

    /// Whether a candidate fails as `symptom` says, with the same stage to blame.
    pub(crate) async fn fails_like(
        &mut self,
        symptom: &Symptom,
        case: &Case,
        pipeline: &Pipeline,
    ) -> Option<JobResult> {
        let subject = Subject::new(case);
        let attempt = self.attempt(subject.through(pipeline)).await;
        // Blaming a dispatch that never ends is slow, and cannot make it the symptom sought.
        if attempt.result.outcome == Outcome::Hang && !symptom.is_timeout() {
            return None;
        }
        let result = self.blame(subject.through(pipeline), attempt, Evidence::Enough).await;
        (Symptom::of(&result) == *symptom).then_some(result)
    }

    /// Settles who is at fault for a wrong result, or for a dispatch that crashes or never ends.
    async fn blame(
        &mut self,
        job: Job<'_, '_>,
        Attempt { mut result, trail, built }: Attempt,
        evidence: Evidence,
    ) -> JobResult {
        let endless = result.stage == Some(Stage::Driver) && result.outcome == Outcome::Hang;
        let adapter = job.adapter(self.lab);
        let crashed = result.stage == Some(Stage::Driver) && result.outcome == Outcome::Crash;
        let is_open =
            endless || result.outcome == Outcome::WrongCode || (crashed && evidence == Evidence::All);
        let (Some(built), Some(adapter), true) = (built, &adapter, is_open) else {
            return result;
        };
        let _shared = self.lab.machine.read().await;
        let layout = self.layout_of(adapter, job.reference(), result.actual.as_ref()).await;
        if crashed {
            // spirv-val misses some rules, and a driver may do anything with a module that breaks one.
            let reading = job.reference().judge_bytecode(&Code::Spirv(built.spirv), &[], layout.as_ref());
            if !matches!(reading, Judgement::Right) {
                result.uncertain = true;
                result.evidence.push("Our interpreter cannot vouch for the SPIR-V that it was given.".into());
            }
            return result;
        }
        if endless && let Err(why) = promises_enough(job, &built, layout.as_ref()) {
            let detail = format!("the dispatch did not end, and the shader itself may not: {why}");
            return JobResult::new(job.pipeline.name(), Outcome::Unsupported, None, detail);
        }
        if let (Ok(program), Ok(inputs), Some(layout), Evidence::All) =
            (job.reference().program(), job.inputs(), &layout, evidence)
        {
            result.writers = oracles::writers(program, inputs, layout, &result);
        }
        let mut witnesses =
            self.witnesses(job, adapter, (&trail, &built, &result), layout.as_ref(), evidence).await;
        // Code that we ran to its end is not endless, however many drivers are slow to compile it.
        if endless && witnesses.spirv == Opinion::Right && witnesses.second_driver.1 == Opinion::Wrong {
            witnesses.second_driver.1 = Opinion::Unavailable("it fails on this module too".into());
        }
        let blame = oracles::blame_wrong_code(&witnesses);
        if endless && blame.stage != Stage::Driver {
            (result.outcome, result.detail) = (Outcome::WrongCode, "the compiled shader never ends".into());
        }
        (result.stage, result.uncertain) =
            (Some(blame.stage), blame.uncertain || !result.evidence.is_empty());
        result.evidence.extend(blame.evidence);
        result.steps.last_mut().into_iter().for_each(|last| last.blamed = blame.stage.is_compiler());
        if blame.stage.is_compiler() && trail.len() > 1 {
            self.look_upstream(job, &trail, layout.as_ref(), &mut result).await;
        }
        result
    }

    /// Runs a stage's binary output on our own interpreters.
    pub(crate) async fn interpret(
        &mut self,
        job: Job<'_, '_>,
        step: &Step,
        product: &Product,
        layout: Option<&Layout>,
    ) -> Opinion {
        let code = match product.format {
            Format::Spirv => Ok(Code::Spirv(spirv::words(&product.bytes))),
            Format::Dxil => {
                self.disassemble(step, &product.bytes).await.map(Code::Dxil).map_err(|halt| halt.detail)
            }
            Format::Dxbc if product.flags.profile.is_direct3d9() => {
                homes(job, &product.bytes).map(|homes| Code::Direct3d9(product.bytes.clone(), homes))
            }
            Format::Dxbc => Ok(Code::Dxbc(product.bytes.clone())),
            Format::Hlsl | Format::Glsl => Err("it is text".into()),
        };
        code.map_or_else(Opinion::Unavailable, |code| {
            job.reference().judge_bytecode(&code, &product.semantics, layout).into()
        })
    }

    /// On the last of `trail`.
    async fn witnesses(
        &mut self,
        job: Job<'_, '_>,
        adapter: &Adapter,
        (trail, built, result): (&[Product], &Built, &JobResult),
        layout: Option<&Layout>,
        evidence: Evidence,
    ) -> Witnesses {
        let (step, product) = (&job.pipeline.steps()[trail.len() - 1], &trail[trail.len() - 1]);
        let bytecode = match product.format {
            Format::Dxil | Format::Dxbc if built.rebound => {
                Some(Opinion::Unavailable("the compiler chose other registers than the inputs have".into()))
            }
            Format::Dxil | Format::Dxbc => Some(self.interpret(job, step, product, layout).await),
            _ => None,
        };
        let spirv = job.reference().judge_bytecode(&Code::Spirv(built.spirv.clone()), &[], layout).into();
        let (compiler, lacking) = (step.plan.stage, |why: &str| Opinion::Unavailable(why.into()));
        if evidence == Evidence::Enough && !matches!(spirv, Opinion::Unavailable(_)) {
            return Witnesses {
                compiler,
                bytecode,
                spirv,
                second_driver: ("a second driver".into(), lacking("not asked")),
                builtin: lacking("not asked"),
            };
        }
        let second_driver = match self.lab.second_adapter(adapter) {
            Some(second) => {
                let heard = |ran: Ran| Opinion::of_second_driver(ran.judgement, &ran.outputs, result);
                (second.name(), self.run(second, job, built).await.map_or_else(opinion_of_halt, heard))
            }
            None => ("a second driver".into(), lacking("none is installed")),
        };
        let builtin =
            self.opinion_of_builtin(adapter, job.subject).await.unwrap_or_else(|halt| lacking(&halt.detail));
        Witnesses { compiler, bytecode, spirv, second_driver, builtin }
    }

    async fn opinion_of_builtin(
        &mut self,
        adapter: &Adapter,
        subject: &Subject<'_>,
    ) -> Result<Opinion, Halt> {
        let pipeline = Pipeline::builtin();
        let job = subject.through(&pipeline);
        let product = self.step(job, pipeline.first(), &Product::source(subject.case)).await?;
        let built = self.prepare(job, &[product]).await?;
        Ok(self.run(adapter, job, &built).await.map_or_else(opinion_of_halt, |ran| ran.judgement.into()))
    }
}

fn opinion_of_halt(halt: Halt) -> Opinion {
    if halt.outcome == Outcome::Hang { Opinion::Wrong } else { Opinion::Unavailable(halt.detail) }
}

/// `Err` says why `built` is not held to the interpreter's run.
fn promises_enough(job: Job<'_, '_>, built: &Built, layout: Option<&Layout>) -> Result<(), String> {
    match job.reference().ends(layout)? {
        run if (run.needs_reconvergence && !built.reconverges) || (run.needs_demotion && !built.demotes) => {
            Err("it needs lanes that this pipeline does not promise".to_owned())
        }
        _ => Ok(()),
    }
}

/// What our interpreters say of a job's bytecode and of its SPIR-V, whatever its result.
/// `None` if it does not compile, if it may give another answer, or if there is no adapter.
pub async fn witnesses(
    bench: &mut Bench<'_>,
    case: &Case,
    pipeline: &Pipeline,
) -> Option<(JobResult, Vec<Opinion>)> {
    let (subject, adapter) = (Subject::new(case), &pipeline.adapter(bench.lab)?.suiting(case));
    let job = subject.through(pipeline);
    let Attempt { result, trail, built } = bench.attempt(job).await;
    let (layout, mut opinions) =
        (bench.layout_of(adapter, job.reference(), result.actual.as_ref()).await, Vec::new());
    let built = built.filter(|built| promises_enough(job, built, layout.as_ref()).is_ok())?;
    for (step, product) in pipeline
        .steps()
        .iter()
        .zip(&trail)
        .filter(|(_, product)| matches!(product.format, Format::Dxil | Format::Dxbc))
    {
        opinions.push(bench.interpret(job, step, product, layout.as_ref()).await);
    }
    opinions.push(job.reference().judge_bytecode(&Code::Spirv(built.spirv), &[], layout.as_ref()).into());
    Some((result, opinions))
}
