//! Runs a tool that is a program, with its input and its output in files.

use std::io;
use std::path::Path;
use std::process::Command;

use model::{Format, Includes, Stage};
use oracles::observation::{Cause, StageError};
use sandbox::{Death, Failure, Limits, Wine};

use crate::bindings;
use crate::error::{setup_failed, stage_error};
use crate::tool::{Invocation, ToolOutput};
use crate::workers::ToolWorkers;

/// Among a program's arguments, these stand for the paths of its two files.
pub(crate) const INPUT: &str = "{input}";
pub(crate) const OUTPUT: &str = "{output}";

pub(crate) fn words(line: &str) -> Vec<String> {
    line.split(' ').map(String::from).collect()
}

/// Writes a main file called `name`, and the files that it includes.
pub fn write_inputs(folder: &Path, name: &str, contents: &[u8], includes: &Includes) -> io::Result<()> {
    for (name, text) in includes {
        fs_err::write(folder.join(name), text)?;
    }
    fs_err::write(folder.join(name), contents)
}

/// Runs the invocation's own toolchain.
pub(crate) async fn run_toolchain(
    workers: &mut ToolWorkers,
    invocation: &Invocation<'_>,
    arguments: &[String],
) -> Result<ToolOutput, StageError> {
    run(workers, invocation, &invocation.installed_toolchain()?.path, arguments).await
}

/// Runs `program` on the invocation's input. The working folder stays the user's.
pub(crate) async fn run(
    workers: &mut ToolWorkers,
    invocation: &Invocation<'_>,
    program: &Path,
    arguments: &[String],
) -> Result<ToolOutput, StageError> {
    let _lap = match invocation.toolchain {
        Some(toolchain) => workers.stopwatch.lap(toolchain.name()),
        None => workers.stopwatch.lap(invocation.stage),
    };
    let input = invocation.input;
    let contents = match input.format {
        Format::Spirv => bindings::remove_classes(&input.bytes),
        Format::Hlsl | Format::Dxil | Format::Dxbc | Format::Glsl => input.bytes.clone(),
    };
    let folder = workers.empty_folder().map_err(setup_failed)?;
    let input_name = format!("shader.{}", input.format.extension());
    write_inputs(&folder, &input_name, &contents, &invocation.case.includes).map_err(setup_failed)?;

    let input_path = folder.join(input_name).display().to_string();
    let output_path = folder.join(format!("output.{}", invocation.output.extension()));
    let mut command = Command::new(program);
    for word in arguments {
        command.arg(word.replace(INPUT, &input_path).replace(OUTPUT, &output_path.display().to_string()));
    }

    // The folder differs from run to run, so it is taken out of the tool's messages.
    let prefix = folder.join("").display().to_string();
    match run_command(invocation.stage, command, None, &output_path, invocation.limits).await {
        Ok(output) => Ok(ToolOutput { warnings: output.warnings.replace(&prefix, ""), ..output }),
        Err(error) if error.cause == Cause::ErrorReturn => {
            // A line that only names the input is no message.
            let lines: Vec<&str> = error.detail.split('\n').filter(|line| *line != input_path).collect();
            let detail = lines.join("\n").replace(&prefix, "").trim().into();
            Err(StageError { detail, ..error })
        }
        Err(error) => Err(error),
    }
}

/// Runs a command that should write the file `output`.
pub(crate) async fn run_command(
    stage: Stage,
    command: Command,
    wine: Option<&Wine>,
    output: &Path,
    limits: Limits,
) -> Result<ToolOutput, StageError> {
    let exit = match sandbox::run(command, wine, limits).await.map_err(setup_failed)? {
        Ok(exit) => exit,
        Err(failure) => return Err(stage_error(stage, &failure)),
    };
    if exit.never_started() {
        return Err(setup_failed(exit.output));
    }
    if let Some(signal) = exit.reported_signal() {
        let failure = Failure::Died { death: Death::ReportedSignal(signal), log: exit.output };
        return Err(stage_error(stage, &failure));
    }
    match fs_err::read(output) {
        Ok(binary) if exit.code == 0 => Ok(ToolOutput { binary, warnings: exit.output }),
        _ => Err(StageError::at(stage, Cause::ErrorReturn, exit.output.trim())),
    }
}

/// The text that a tool gave as its output. A library ends it with a NUL.
pub(crate) fn text_of(output: &ToolOutput) -> String {
    String::from_utf8_lossy(&output.binary).replace(['\0', '\r'], "")
}
