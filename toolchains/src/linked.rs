//! The parent's side of the worker that runs the tools which are linked into hlslsmith, and the validator of SPIR-V.

use std::process::Command;

use model::Stage;
use oracles::observation::{Cause, StageError};
use sandbox::{Limits, Worker};
use serde::{Deserialize, Serialize};

use crate::error::{setup_failed, stage_error};
use crate::tool::{Invocation, LinkedError, LinkedInput, ToolOutput};
use crate::workers::{LINKED_TOOLS, ToolWorkers, WORKER_ARGUMENT, WORKER_LIFETIME};

#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    Run { tool: Stage, input: Box<LinkedInput> },
    Validate(Vec<u32>),
    Disassemble(Vec<u32>),
}

/// The validator's output is empty.
pub(crate) type Reply = Result<Vec<u8>, LinkedError>;

/// Has the worker call [`Tool::run_linked`](crate::Tool::run_linked).
pub(crate) async fn run(
    workers: &mut ToolWorkers,
    invocation: &Invocation<'_>,
) -> Result<ToolOutput, StageError> {
    let input = LinkedInput {
        bytes: invocation.input.bytes.clone(),
        includes: invocation.case.includes.clone(),
        flags: invocation.input.flags.clone(),
        semantics: invocation.input.semantics.clone(),
        reconverge: invocation.reconverge,
    };
    let stage = invocation.stage;
    let request = Request::Run { tool: stage, input: Box::new(input) };
    let binary = ask(workers, &stage.to_string(), stage, &request, invocation.limits).await?;
    Ok(ToolOutput { binary, warnings: String::new() })
}

/// Checks the SPIR-V that `stage` wrote, before any driver sees it.
pub(crate) async fn validate(
    workers: &mut ToolWorkers,
    stage: Stage,
    module: &[u8],
    limits: Limits,
) -> Result<(), StageError> {
    let request = Request::Validate(bytecode::spirv_module::words(module));
    let Err(error) = ask(workers, "spirv-val", stage, &request, limits).await else { return Ok(()) };
    Err(match error.cause {
        Cause::ErrorReturn => StageError { cause: Cause::InvalidOutput, ..error },
        Cause::SetupFailed => error,
        Cause::TimedOut | Cause::OutOfMemory => {
            let why = format!("the module is too large for spirv-val: {}", error.detail);
            StageError::new(Cause::NotExecutable, why)
        }
        _ => setup_failed(format!("spirv-val failed: {}", error.detail)),
    })
}

/// Lists a module as `spirv-dis` does. It need not be valid.
pub async fn disassemble_spirv(
    workers: &mut ToolWorkers,
    module: &[u8],
    limits: Limits,
) -> Result<String, StageError> {
    let request = Request::Disassemble(bytecode::spirv_module::words(module));
    let text = ask(workers, "spirv-dis", Stage::Nobody, &request, limits).await?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

/// `name` is what the log and the stopwatch call the work, and `stage` is blamed if it fails.
async fn ask(
    workers: &mut ToolWorkers,
    name: &str,
    stage: Stage,
    request: &Request,
    limits: Limits,
) -> Result<Vec<u8>, StageError> {
    let _lap = workers.stopwatch.lap(name);
    let mut worker = match workers.warm.take(LINKED_TOOLS, WORKER_LIFETIME) {
        Some(worker) => worker,
        None => {
            let mut command = Command::new(&workers.program);
            command.arg(WORKER_ARGUMENT);
            Worker::start(command, None, "the worker").await.map_err(setup_failed)?
        }
    };
    let reply: Reply = match worker.call(&name, request, limits).await.map_err(setup_failed)? {
        Ok(reply) => reply,
        Err(failure) => return Err(stage_error(stage, &failure)),
    };
    let log = worker.take_output();
    workers.warm.put_back(LINKED_TOOLS.into(), worker);
    reply.map_err(|error| match error {
        LinkedError::Declined(why) => StageError::at(stage, Cause::Declined, why),
        LinkedError::Refused(why) => StageError::at(stage, Cause::ErrorReturn, format!("{log}{why}")),
        LinkedError::Crashed(why) => StageError::at(stage, Cause::Died, format!("{log}{why}")),
    })
}
