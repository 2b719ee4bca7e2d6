//! Blame among the stages of a chain.

use hlsl::interpret::Layout;
use model::{Case, Content, Format, JobResult, Outcome, PipelineKind};
use oracles::{Opinion, Reference, Symptom};

use crate::bench::Bench;
use crate::job::{Attempt, Job};
use crate::pipeline::{Known, Pipeline, Plan, Step};
use crate::spirv;
use crate::stages::Product;

/// HLSL from the middle of a chain, as a case of its own.
fn as_case(job: Job<'_, '_>, hlsl: &Product) -> Case {
    let mut inputs = job.case().inputs.clone();
    if let Some(inputs) = &mut inputs {
        let interpolants = inputs.raster.iter_mut().flat_map(|raster| &mut raster.interpolants);
        interpolants
            .zip(&hlsl.semantics)
            .for_each(|(interpolant, name)| interpolant.semantic.clone_from(name));
        // Translators address every buffer by bytes.
        for resource in inputs.resources.iter_mut().filter(|_| !hlsl.text().contains("StructuredBuffer")) {
            if let Content::Buffer(buffer) | Content::RwBuffer(buffer) = &mut resource.content {
                buffer.stride = None;
            }
        }
    }
    Case { inputs, includes: job.case().includes.clone(), ..Case::bare(hlsl.text(), hlsl.flags.clone()) }
}

/// Moves the blame to the stage at position `at`.
fn blame_step(result: &mut JobResult, at: usize) {
    result.steps.iter_mut().enumerate().for_each(|(position, step)| step.blamed = position == at);
    result.stage = Some(result.steps[at].stage);
    result.steps[at].verdict = result.outcome.to_string();
}

impl Bench<'_> {
    /// A compiler of HLSL that shares no code with `suspect`'s, or at least no back end.
    fn other_compiler(&self, suspect: &Step, hlsl: &Product, kind: PipelineKind) -> Option<Pipeline> {
        let known = match suspect.plan.is(Known::DxcDxil) {
            true if hlsl.flags.profile.major < 6 => Known::Fxc,
            true => Known::DxcSpirv,
            false => Known::DxcDxil,
        };
        Some(Pipeline::of_one(kind, Step::resolve(&Plan::of(known), None, self.lab).ok()?))
    }

    /// A compiler has refused an earlier stage's HLSL. One of the two is at fault.
    pub(crate) async fn settle_refusal(
        &mut self,
        job: Job<'_, '_>,
        Attempt { result, trail, .. }: &mut Attempt,
    ) {
        let Some(hlsl) = trail.last().filter(|last| last.format == Format::Hlsl) else { return };
        let is_charge = oracles::alleges_undefined_behaviour(&result.detail);
        if result.outcome != Outcome::Rejected
            && !(result.outcome == Outcome::InvalidOutput
                && (is_charge || oracles::cites_rule_for_authors(&result.detail)))
        {
            return;
        }
        let (case, refuser) = (as_case(job, hlsl), &job.pipeline.steps()[trail.len()]);
        let reference = Reference::new(&case, case.flags.language());
        if job.reference().program().is_err() && *hlsl.text() == job.case().source {
            return result.outcome = Outcome::Unsupported;
        } else if reference.program().is_ok() && (!is_charge || reference.refutes(&result.detail).is_ok()) {
            return result.evidence.push("Our front end accepts the HLSL that it was given.".into());
        }
        let second = match self.other_compiler(refuser, hlsl, job.pipeline.kind()) {
            Some(other) => Some((
                other.first().label(),
                self.step(job.subject.through(&other), other.first(), hlsl).await.map(drop),
            )),
            None => None,
        };
        result.uncertain = true;
        match second {
            Some((name, Ok(()))) => result
                .evidence
                .push(format!("The HLSL that it was given is beyond our front end, and {name} accepts it.")),
            Some((name, Err(halt))) if matches!(halt.outcome, Outcome::Rejected | Outcome::InvalidOutput) => {
                result
                    .evidence
                    .push(format!("{} and {name} both refuse this stage's HLSL.", refuser.label()));
                (result.outcome, result.uncertain) = (Outcome::InvalidOutput, false);
                blame_step(result, trail.len() - 1);
                if is_charge {
                    self.trace_undefined(job, trail, result).await;
                }
            }
            _ => result.evidence.push(
                "The HLSL that it was given is beyond our front end, and no other compiler has an answer."
                    .into(),
            ),
        }
    }

    /// The last of `trail` has undefined behaviour, which a faithful translator may have been handed. A driver can
    /// give an undefined value the right bits by luck, and our interpreter does not.
    async fn trace_undefined(&mut self, job: Job<'_, '_>, trail: &[Product], result: &mut JobResult) {
        let Some(input) = trail.iter().rposition(|product| product.format != Format::Hlsl) else { return };
        let layout = match job.adapter(self.lab) {
            Some(adapter) => self.layout_of(&adapter, job.reference(), None).await,
            None => None,
        };
        for (at, (product, step)) in trail.iter().zip(job.pipeline.steps()).enumerate().take(input + 1) {
            if self.interpret(job, step, product, layout.as_ref()).await == Opinion::Wrong {
                result.evidence.push(format!("The output of {}, interpreted: wrong.", step.plan.stage));
                return blame_step(result, at);
            }
        }
        // Undefined behaviour that reaches no output leaves no trace.
        if input + 2 == trail.len() {
            result.uncertain = true;
            result.evidence.push("The undefined behaviour may have been in its input already.".into());
        }
    }

    /// The last of `trail` is wrong. This looks at each earlier output again, with no driver involved.
    pub(crate) async fn look_upstream(
        &mut self,
        job: Job<'_, '_>,
        trail: &[Product],
        layout: Option<&Layout>,
        result: &mut JobResult,
    ) {
        let mut looks = Vec::new();
        for (at, product) in trail.iter().enumerate().take(trail.len() - 1) {
            let mut opinions = Vec::new();
            if product.format == Format::Hlsl {
                opinions.push((
                    "interpreted".into(),
                    job.reference().judge_translation(&as_case(job, product), layout).into(),
                ));
                if let Some(other) =
                    self.other_compiler(&job.pipeline.steps()[at + 1], product, job.pipeline.kind())
                {
                    let opinion = match self.step(job.subject.through(&other), other.first(), product).await {
                        Ok(compiled) => self.interpret(job, other.first(), &compiled, layout).await,
                        Err(halt) => Opinion::Unavailable(halt.detail),
                    };
                    opinions
                        .push((format!("compiled by {} and interpreted", other.first().label()), opinion));
                }
            } else {
                opinions.push((
                    "interpreted".into(),
                    self.interpret(job, &job.pipeline.steps()[at], product, layout).await,
                ));
            }
            let report = &result.steps[at];
            looks.push(oracles::Upstream {
                stage: report.stage,
                executed_right: report.verdict == RIGHT,
                opinions,
            });
        }
        let blame = oracles::blame_upstream(&looks);
        blame.culprit.into_iter().for_each(|at| blame_step(result, at));
        result.uncertain |= blame.uncertain;
        result.evidence.extend(blame.evidence);
    }

    /// Sets the stage without which a later one's fault does not show, and gives each output its text.
    pub(crate) async fn explain_chain(&mut self, job: Job<'_, '_>, result: &mut JobResult) {
        let blamed =
            result.steps.iter().position(|step| step.blamed).filter(|_| result.outcome != Outcome::Hang);
        for at in (0..blamed.unwrap_or(0)).rev() {
            if let Some(shorter) = job.pipeline.without_step(at)
                && let other = self.attempt(job.subject.through(&shorter)).await.result
                && (other.outcome == Outcome::Ok
                    || (other.outcome.is_fault()
                        && result.outcome != Outcome::WrongCode
                        && Symptom::of(&other) != Symptom::of(result)))
            {
                result.trigger = Some(result.steps[at].stage);
                result
                    .evidence
                    .push(format!("Without the stage {} the fault does not show.", result.steps[at].stage));
                break;
            }
        }
        for (report, step) in
            result.steps.iter_mut().zip(job.pipeline.steps()).filter(|(report, _)| !report.output.is_empty())
        {
            report.text = match report.format {
                Format::Hlsl | Format::Glsl => String::from_utf8_lossy(&report.output).into_owned(),
                Format::Spirv => spirv::listing(&report.output),
                Format::Dxil => self.disassemble(step, &report.output).await.unwrap_or_default(),
                Format::Dxbc => String::new(),
            };
        }
    }
}

/// The verdict on an output that gave the right result on the driver.
pub(crate) const RIGHT: &str = "executed, right";
