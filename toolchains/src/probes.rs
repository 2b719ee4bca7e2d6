//! Finds out what a compiler lacks, with one small shader for each construct, intrinsic and flag that is generated.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use model::{Artifact, Case, Flags};
use oracles::observation::{Cause, StageError};
use sandbox::{Limits, Stopwatch};

use crate::config::StageConfig;
use crate::error::{Error, Result};
use crate::stage::run_stage;
use crate::tool::{Invocation, Manner};
use crate::toolchain::Toolchain;
use crate::workers::ToolWorkers;

/// The file's head describes its columns.
const TABLE: &str = include_str!("probes.txt");

/// Each probe's name, with its shader.
pub(crate) fn probes() -> Vec<(&'static str, Case)> {
    let mut probes = Vec::new();
    for row in TABLE.lines().filter(|row| !row.is_empty() && !row.starts_with('#')) {
        let mut columns = row.split(" ¦").map(str::trim);
        let [names, flags, globals, body] = [(); 4].map(|()| columns.next().unwrap_or_default());
        for name in names.split(' ') {
            let line = format!("-T cs_6_6 -HV 2021 {flags}").replace('$', name);
            let Ok(flags) = Flags::parse(line.split_whitespace()) else { continue };
            let entry = if body.is_empty() {
                String::new()
            } else if flags.profile.is_pixel() {
                format!(
                    "float4 main(float4 at : SV_Position) : SV_Target {{ float f = at.x; {body} return f; }}"
                )
            } else {
                format!(
                    "[numthreads(4, 1, 1)] void main(uint i : SV_GroupIndex) {{ uint n = o[i]; float f = n; {body} o[i] = n + uint(f); }}"
                )
            };
            let source = format!("RWStructuredBuffer<uint> o : register(u1);\n{globals}\n{entry}\n");
            probes.push((name, Case::bare(source.replace('$', name), flags)));
        }
    }
    probes
}

pub(crate) fn is_name_of_probe(name: &str) -> bool {
    probes().iter().any(|(known, _)| *known == name)
}

/// Compiles small shaders outside any job.
pub(crate) struct Prober(ToolWorkers);

impl Prober {
    pub fn new(home: &Path) -> Self {
        Self(ToolWorkers::new(home, &sandbox::own_executable(), Stopwatch::default()))
    }

    pub async fn compile(
        &mut self,
        config: &StageConfig,
        toolchain: Option<&Toolchain>,
        case: &Case,
        reconverge: bool,
    ) -> Result<Artifact, StageError> {
        let invocation = Invocation {
            stage: config.stage,
            toolchain,
            input: &Artifact::source(case),
            earlier: &[],
            output: config.output,
            arguments: &config.arguments,
            passes: &config.passes,
            case,
            declarations: None,
            will_execute: true,
            reconverge,
            manner: Manner::Usual,
            threads: 1,
            limits: Limits::START_UP,
        };
        run_stage(config.tool, &mut self.0, &invocation).await
    }
}

/// The probes of which this stage makes no valid output, each with what happens instead. `home` is the cache folder.
pub async fn failed_probes(
    home: &Path,
    config: &StageConfig,
    toolchain: Option<&Toolchain>,
) -> Result<BTreeMap<&'static str, StageError>> {
    let mut prober = Prober::new(home);
    let mut failed = BTreeMap::new();
    for (name, case) in probes() {
        match prober.compile(config, toolchain, &case, false).await {
            Ok(_) => {}
            Err(error) if error.cause == Cause::SetupFailed => return Err(Error::CannotProbe(error.detail)),
            // Every other probe needs what this one has, and so does every program.
            Err(error) if name == "structured-store" => {
                let origin = toolchain.map_or(config.stage.to_string(), |toolchain| toolchain.origin.clone());
                return Err(Error::FailsProbe { origin, diagnostics: error.detail });
            }
            Err(error) => drop(failed.insert(name, error)),
        }
    }
    Ok(failed)
}

/// For [`Toolchain::lacks`]. It is empty unless the tool is an incomplete compiler.
pub(crate) async fn lacks_by_mode(
    home: &Path,
    toolchain: &Toolchain,
) -> Result<BTreeMap<String, BTreeSet<String>>> {
    let mut lacks = BTreeMap::new();
    for config in StageConfig::all() {
        let info = config.tool.info();
        let is_probed = info.is_incomplete && info.toolchain_name() == Some(&toolchain.tool);
        if let Some(mode) =
            config.mode.filter(|_| is_probed && config.tool.can_write(toolchain, config.output))
        {
            let failed = failed_probes(home, &config, Some(toolchain)).await?;
            lacks.insert(mode.into(), failed.into_keys().map(String::from).collect());
        }
    }
    Ok(lacks)
}

#[cfg(test)]
mod tests {
    use hlsl::Construct;

    use super::*;

    #[test]
    fn each_probe_is_valid_and_has_what_it_is_named_after() {
        for (name, case) in probes() {
            let program =
                hlsl::analyse(&case.source, &case.flags).unwrap_or_else(|error| panic!("{name}: {error}"));
            match name.parse::<Construct>() {
                Ok(construct) => assert!(program.constructs().contains(&construct), "{name}"),
                Err(_) if name.starts_with('-') => assert!(case.flags.option(name).is_some(), "{name}"),
                Err(_) => assert!(case.source.contains(name) || name.contains('-'), "{name}"),
            }
        }
    }

    #[test]
    fn each_construct_has_a_probe() {
        let probes = probes();
        for construct in Construct::ALL {
            assert!(probes.iter().any(|(name, _)| *name == construct.to_string()), "{construct}");
        }
    }
}
