use std::collections::BTreeMap;
use std::path::PathBuf;

use model::PipelineName;
use serde_json::json;
use toolchains::{Package, Toolchains, catalog};

use crate::exit::Exit;
use crate::output::{self, note, say};
use crate::settings::Settings;

#[derive(clap::Subcommand)]
pub enum Arguments {
    /// List what is installed and what can be
    List,
    /// Download pinned toolchains into the cache folder, or mend damaged ones
    Install {
        /// Such as dxc@1.8.2407, or fxc [default: the current compilers and lavapipe]
        #[arg(conflicts_with = "all")]
        names: Vec<String>,
        /// Every pinned toolchain, the old builds from third parties too
        #[arg(long)]
        all: bool,
    },
    /// Add your own build of DXC, FXC, Clang or another tool, which then comes before the pinned ones
    #[command(allow_missing_positional = true)]
    Add {
        /// Such as dxc@nightly [default: dxc@local or fxc@local]
        name: Option<String>,
        /// The executable, the library, or a folder that holds one
        path: PathBuf,
    },
    /// Compile one small shader for each construct, intrinsic and flag, and list those that a pipeline's first stage fails on
    Probe {
        /// Such as clang-spirv, or a pipeline of your own
        pipeline: PipelineName,
    },
    /// Print the Debian packages that would add more tools. The set-up script installs them
    #[command(hide = true)]
    MissingPackages,
}

pub async fn run(arguments: Arguments, settings: &Settings) -> anyhow::Result<Exit> {
    let mut toolchains = Toolchains::load()?;
    toolchains::adopt_sdk_builds(&mut toolchains).await;
    let asked_to_list = matches!(arguments, Arguments::List);
    let before = toolchains.installed().to_vec();
    match arguments {
        Arguments::List => {}
        Arguments::Install { names, all } => install(&mut toolchains, &names, all).await?,
        Arguments::Add { name, path } => {
            let added = toolchains::add(&mut toolchains, name.as_deref(), &path).await?;
            note(format!("added {} from {}", added.name(), added.origin));
            for (pipeline, lacks) in &added.lacks {
                note(format!(
                    "{pipeline} is not tested on {} probes that it fails: see `hlslsmith toolchain probe {pipeline}`",
                    lacks.len()
                ));
            }
        }
        Arguments::Probe { pipeline } => return probe(&toolchains, &pipeline, settings).await,
        Arguments::MissingPackages => {
            say(toolchains.missing_debian_packages().join("\n"));
            return Ok(Exit::Clean);
        }
    }
    for damage in toolchains.damaged() {
        note(format!("warning: {damage}"));
    }
    if toolchains.installed() != before && toolchains.damaged().is_empty() && settings.database.exists() {
        super::findings::recheck(&corpus::Store::open(&settings.database).await?, settings).await?;
    }
    if asked_to_list || settings.json {
        list(&toolchains, settings.json);
    }
    Ok(Exit::Clean)
}

async fn probe(
    toolchains: &Toolchains,
    pipeline: &PipelineName,
    settings: &Settings,
) -> anyhow::Result<Exit> {
    let stage = &settings.definitions.stages(pipeline.kind)?[0];
    let toolchain = toolchains.choose(stage, pipeline.version.as_deref().or(stage.version.as_deref()))?;
    let failed = toolchains::failed_probes(toolchains.home(), stage, toolchain).await?;
    let messages =
        failed.iter().map(|(name, error)| (*name, oracles::first_error(&error.detail).unwrap_or_default()));
    if settings.json {
        output::json(&json!({ "failed": messages.collect::<BTreeMap<_, _>>() }));
    } else {
        output::table(["probe", "failure"], messages.map(|(name, message)| [name.into(), message.into()]));
        say(format!("\ndeclines = {}", json!(failed.keys().collect::<Vec<_>>())));
    }
    Ok(Exit::Clean)
}

fn packages_to_install(
    toolchains: &Toolchains,
    names: &[String],
    all: bool,
) -> anyhow::Result<Vec<&'static Package>> {
    if names.is_empty() {
        let is_wanted =
            |package: &&Package| all || package.default || is_damaged(toolchains, &package.name());
        return Ok(catalog::packages().filter(|package| package.runs_here()).filter(is_wanted).collect());
    }
    let mut packages = Vec::new();
    for name in names {
        packages.extend(catalog::named(name)?);
    }
    Ok(packages)
}

async fn install(toolchains: &mut Toolchains, names: &[String], all: bool) -> anyhow::Result<()> {
    let are_named = !names.is_empty();
    let mut last_failure = None;
    for package in packages_to_install(toolchains, names, all)? {
        let name = package.name();
        if toolchains.has(package) {
            if are_named {
                note(format!("{name} is installed already"));
            }
            continue;
        }
        if !are_named && package.lacks_micromamba() {
            note(format!(
                "leaving out {name}, which needs micromamba: `hlslsmith doctor` says what that rules out"
            ));
            continue;
        }
        let caution = if package.third_party { ", an old build in a third party's package" } else { "" };
        note(format!(
            "installing {name} from {}{caution}, into {}",
            package.source(),
            toolchains.home().display()
        ));
        // One package that fails does not keep the others out. The last failure becomes the command's error.
        if let Err(error) = toolchains::install(toolchains, package).await
            && let Some(earlier) = last_failure.replace(anyhow::Error::from(error).context(name))
        {
            note(format!("error: {earlier:#}"));
        }
    }
    match last_failure {
        Some(error) => Err(error),
        None => Ok(()),
    }
}

fn is_damaged(toolchains: &Toolchains, name: &str) -> bool {
    toolchains.damaged().iter().any(|damage| damage.name == name)
}

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum State {
    Installed,
    Damaged,
    Available,
}

struct Row {
    name: String,
    state: State,
    source: String,
}

/// The user's own builds and the system's come first, and then the pinned ones.
fn rows(toolchains: &Toolchains) -> Vec<Row> {
    let mut rows = Vec::new();
    for toolchain in toolchains.installed() {
        rows.push(Row { name: toolchain.name(), state: State::Installed, source: toolchain.origin.clone() });
    }
    for damage in toolchains.damaged() {
        rows.push(Row { name: damage.name.clone(), state: State::Damaged, source: "your own build".into() });
    }
    rows.retain(|row| catalog::pinned(&row.name).is_none());
    for package in catalog::packages().filter(|package| package.runs_here()) {
        let state = if toolchains.has(package) {
            State::Installed
        } else if is_damaged(toolchains, &package.name()) {
            State::Damaged
        } else {
            State::Available
        };
        let caution = if package.third_party { ", a third party's package" } else { "" };
        rows.push(Row { name: package.name(), state, source: package.source() + caution });
    }
    rows
}

fn list(toolchains: &Toolchains, as_json: bool) {
    let rows = rows(toolchains);
    if as_json {
        let object = |row: &Row| {
            json!({
                "name": row.name,
                "installed": row.state == State::Installed,
                "damaged": row.state == State::Damaged,
                "source": row.source,
            })
        };
        output::json(&json!({ "toolchains": rows.iter().map(object).collect::<Vec<_>>() }));
    } else {
        let cells = rows.into_iter().map(|row| [row.name, row.state.to_string(), row.source]);
        output::table(["toolchain", "state", "source"], cells);
    }
}
