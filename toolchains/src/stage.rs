//! Runs one stage of a pipeline, and validates what it made.

use bytecode::spirv_module;
use model::{Artifact, Format, Profile, fingerprint};
use oracles::observation::{Cause, StageError};
use rspirv::spirv::Capability;

use crate::bindings::{self, Naming};
use crate::linked;
use crate::program::{INPUT, OUTPUT};
use crate::tool::{Bindings, Invocation, Manner, Tool, ToolOutput};
use crate::workers::ToolWorkers;

/// The options that still mean the same for HLSL that was translated from SPIR-V.
const LASTING_OPTIONS: [&str; 8] = ["-Od", "-O0", "-O1", "-O2", "-O3", "-Gis", "-Gfp", "-enable-16bit-types"];

pub async fn run_stage(
    tool: &dyn Tool,
    workers: &mut ToolWorkers,
    invocation: &Invocation<'_>,
) -> Result<Artifact, StageError> {
    let input = with_flags_of_output(tool, invocation);
    let invocation = &Invocation { input: &input, ..*invocation };
    if translates_to_hlsl(invocation)
        && input.flags.profile.major < 6
        && spirv_module::has_capability(&spirv_module::words(&input.bytes), Capability::Int64)
    {
        return Err(invocation.declined("shader model 5 has no 64-bit integers"));
    }

    let ToolOutput { mut binary, warnings } = tool.run(workers, invocation).await?;
    let digest = fingerprint(&binary);
    let format = invocation.output;
    match format {
        _ if invocation.manner == Manner::Unvalidated => {}
        Format::Spirv => {
            linked::validate(workers, invocation.stage, &binary, invocation.limits).await?;
            binary = place_resources(tool, invocation, binary);
        }
        Format::Dxil | Format::Dxbc => {
            if comes_in_a_container(&input.flags.profile)
                && let Err(error) = bytecode::check_container(&binary)
            {
                let detail = format!("its output is not {format}: {error}");
                return Err(StageError::at(invocation.stage, Cause::InvalidOutput, detail));
            }
        }
        Format::Hlsl | Format::Glsl => {}
    }
    Ok(Artifact { format, bytes: binary, warnings, digest, is_rebound: false, ..input })
}

/// The words of the plain command that does what [`run_stage`] does. `None` if the tool is only a library.
pub fn command_line(
    tool: &dyn Tool,
    invocation: &Invocation<'_>,
    input_file: &str,
    output_file: &str,
) -> Option<Vec<String>> {
    let input = with_flags_of_output(tool, invocation);
    let words = tool.command_line(&Invocation { input: &input, ..*invocation })?;
    Some(words.iter().map(|word| word.replace(INPUT, input_file).replace(OUTPUT, output_file)).collect())
}

fn translates_to_hlsl(invocation: &Invocation<'_>) -> bool {
    invocation.input.format == Format::Spirv && invocation.output == Format::Hlsl
}

/// The input, with the flags and the semantics that the output will have. They change only in a translator to HLSL.
fn with_flags_of_output(tool: &dyn Tool, invocation: &Invocation<'_>) -> Artifact {
    let mut artifact = invocation.input.clone();
    if translates_to_hlsl(invocation) {
        artifact.flags =
            artifact.flags.without(|option| !LASTING_OPTIONS.contains(&option.join(" ").as_str()));
        artifact.flags.entry = "main".into();
        // Translators use `?:` and `&&` on vectors.
        artifact.flags.push(&["-HV", "2018"]);
        for (location, semantic) in artifact.semantics.iter_mut().enumerate() {
            *semantic = format!("TEXCOORD{location}");
        }
        tool.describe_its_hlsl(&mut artifact);
    }
    artifact
}

/// Direct3D 9's tokens and effects have formats of their own.
fn comes_in_a_container(profile: &Profile) -> bool {
    !profile.is_direct3d9() && profile.stage != "fx"
}

/// Moves each resource to where the inputs have it. A module that cannot be read is left for the executor to refuse.
fn place_resources(tool: &dyn Tool, invocation: &Invocation<'_>, binary: Vec<u8>) -> Vec<u8> {
    let binary = match tool.info().bindings {
        Bindings::AsInputs => return binary,
        Bindings::RegisterClasses => binary,
        Bindings::RegisterNumbers => {
            bindings::add_classes(&binary, invocation.case.inputs.as_ref()).unwrap_or(binary)
        }
    };
    if invocation.input.format == Format::Hlsl
        && let Some(wanted) = invocation.declarations.and_then(hlsl::Declarations::registers_by_name)
        && let Some(moved) = bindings::move_to_registers(&binary, &Naming::DebugNames, &wanted)
    {
        return moved;
    }
    binary
}
