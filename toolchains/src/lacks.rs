//! Finds out what a compiler lacks, by giving it each probe.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use oracles::observation::{Cause, StageError};

use crate::config::StageConfig;
use crate::error::{Error, Result};
use crate::probes::{Prober, Subject, probes};
use crate::toolchain::Toolchain;

/// The probes of which this stage makes no valid output, each with what happens instead. `home` is the cache folder.
pub async fn failed_probes(
    home: &Path,
    config: &StageConfig,
    toolchain: Option<&Toolchain>,
) -> Result<BTreeMap<&'static str, StageError>> {
    let mut prober = Prober::new(home);
    let mut failed = BTreeMap::new();
    let subject = Subject {
        tool: config.tool,
        stage: config.stage,
        toolchain,
        output: config.output,
        arguments: &config.arguments,
    };
    for (name, case) in probes() {
        match prober.compile(subject, &case, false).await {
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
