//! Runs one stage of a job.

use bytecode::reflection;
use model::{Artifact, Format, Register, fingerprint};
use oracles::observation::{Cause, StageError};
use toolchains::bindings::{self, Naming};
use toolchains::{Invocation, Manner};

use super::job::{Job, not_executable};
use super::listing::listing;
use crate::environment::Environment;
use crate::pipeline::Step;
use crate::pool::WorkerPool;

/// What a stage reads.
#[derive(Clone, Copy)]
pub(crate) struct StageInput<'a> {
    pub artifact: &'a Artifact,
    /// The outputs of the stages before the one that made `artifact`.
    earlier: &'a [Artifact],
}

impl<'a> StageInput<'a> {
    /// For HLSL, whose history does not matter to a compiler.
    pub fn hlsl(artifact: &'a Artifact) -> Self {
        Self { artifact, earlier: &[] }
    }

    /// The last of the `outputs` of a job's stages so far, or its `source` if there is none.
    pub fn after(source: &'a Artifact, outputs: &'a [Artifact]) -> Self {
        match outputs.split_last() {
            Some((artifact, earlier)) => Self { artifact, earlier },
            None => Self::hlsl(source),
        }
    }
}

/// Everything that the tool of `step` is told, for one run on one thread.
pub(crate) fn invocation<'a>(
    environment: &Environment,
    job: Job<'a, '_>,
    step: &'a Step,
    input: StageInput<'a>,
) -> Invocation<'a> {
    Invocation {
        stage: step.config.stage,
        toolchain: step.toolchain.as_ref(),
        input: input.artifact,
        earlier: input.earlier,
        output: step.config.output,
        arguments: &step.config.arguments,
        passes: &step.config.passes,
        case: job.case(),
        declarations: job.declarations(),
        will_execute: job.inputs().is_ok(),
        reconverge: job.reconverges(environment),
        manner: Manner::Usual,
        threads: 1,
        limits: job.options.limits,
    }
}

/// Gives the stage's valid output, from the job's cache if that has it.
pub(crate) async fn run_step(
    pool: &mut WorkerPool<'_>,
    job: Job<'_, '_>,
    step: &Step,
    input: StageInput<'_>,
) -> Result<Artifact, StageError> {
    let Some(cache) = job.options.cache else { return run_step_on_threads(pool, job, step, input, 1).await };
    let passes: Vec<&str> = job.case().flags.passes().collect();
    // Only SPIR-V needs flags of ours to be executed.
    let has_our_flags = job.inputs().is_ok() && !matches!(step.config.output, Format::Dxil | Format::Dxbc);
    let key = fingerprint((step, input.artifact, job.reconverges(pool.environment), passes, has_our_flags));
    if let Some(known) = cache.stages.get(key) {
        return known;
    }
    let output = run_step_on_threads(pool, job, step, input, 1).await;
    cache.stages.insert(key, &output);
    output
}

/// Runs the tool, whatever the cache has. A compiler's library does the work on so many `threads` at once.
pub(crate) async fn run_step_on_threads(
    pool: &mut WorkerPool<'_>,
    job: Job<'_, '_>,
    step: &Step,
    input: StageInput<'_>,
    threads: u32,
) -> Result<Artifact, StageError> {
    let stage = step.config.stage;
    if let Some(precompiled) = &step.precompiled {
        if precompiled.input != input.artifact.bytes {
            return Err(StageError::at(stage, Cause::Declined, "a bundle cannot compile another program"));
        }
        // A bundle keeps no hash, and one is needed to tell this output from another.
        return Ok(Artifact { digest: fingerprint(&precompiled.output.bytes), ..precompiled.output.clone() });
    }
    if let Some(construct) = job.reference().first_construct_among(&step.config.scope.declines) {
        let why = format!("{stage} is not given the construct `{construct}`");
        return Err(StageError::at(stage, Cause::Declined, why));
    }
    let invocation = Invocation { threads, ..invocation(pool.environment, job, step, input) };
    let mut output = toolchains::run_stage(step.config.tool, &mut pool.tools, &invocation).await?;
    if output.format == Format::Spirv
        && let Some(moved) = move_to_registers_of_inputs(pool, job, input, &output).await?
    {
        output.bytes = moved;
        output.is_rebound = true;
    }
    Ok(output)
}

/// A compiler of DXIL or DXBC picks the registers that the source leaves open. If `input` is such bytecode, this gives the
/// register that the inputs have for each name.
pub(super) fn registers_left_open<'j>(
    job: Job<'j, '_>,
    input: StageInput<'_>,
) -> Result<Option<Vec<(&'j str, Register)>>, StageError> {
    let bytecode = input.artifact;
    // HLSL that came from SPIR-V has its registers spelled out.
    let came_through_spirv = input.earlier.iter().any(|earlier| earlier.format == Format::Spirv);
    if !matches!(bytecode.format, Format::Dxil | Format::Dxbc) || came_through_spirv {
        return Ok(None);
    }
    let wanted = job.declarations().and_then(hlsl::Declarations::registers_by_name);
    let is_stripped =
        ["-Qstrip_reflect", "-Qstrip_debug"].iter().any(|flag| bytecode.flags.option(flag).is_some());
    if wanted.is_some() && is_stripped {
        return Err(not_executable(
            "the flags strip the names by which resources without a register are found",
        ));
    }
    Ok(wanted)
}

/// If `spirv` was translated from such bytecode, this moves its resources to where the inputs have them. `None` if none has
/// to move.
async fn move_to_registers_of_inputs(
    pool: &mut WorkerPool<'_>,
    job: Job<'_, '_>,
    input: StageInput<'_>,
    spirv: &Artifact,
) -> Result<Option<Vec<u8>>, StageError> {
    let Some(wanted) = registers_left_open(job, input)? else { return Ok(None) };
    let bytecode = input.artifact;
    let table = if bytecode.format == Format::Dxil {
        let compiler = &job.pipeline.steps()[input.earlier.len()];
        reflection::of_dxil(&listing(pool, compiler, bytecode, job.options.limits).await?)
    } else {
        reflection::of_dxbc(&bytecode.bytes)
    };
    Ok(bindings::move_to_registers(&spirv.bytes, &Naming::Reflected(table), &wanted))
}
