use std::path::PathBuf;

use harness::Programs;
use model::{Case, Check};
use serde_json::json;
use toolchains::Toolchains;

use crate::exit::Exit;
use crate::output::{self, say};
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Arguments {
    /// The same seed gives the same programs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many cases to write
    #[arg(long, value_name = "N", default_value_t = 1)]
    count: u64,
    /// The folder to write them to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Feature sets: wave, gather, builtin-structs, types, matrices, functions, memory, intrinsics, pixel, stages, floats, resources, language, idioms, vulkan, direct3d, or none. Or any construct or intrinsic [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    features: Option<Vec<String>>,
    /// Break one rule in each, so that it must be refused. These have no .test file
    #[arg(long)]
    invalid: bool,
    /// Write each together with a twin
    #[arg(long, conflicts_with = "invalid")]
    twins: bool,
    /// Make programs like this shader: with its rarer constructs and intrinsics. Repeatable
    #[arg(long, value_name = "FILE")]
    like: Vec<PathBuf>,
    /// Flags that every program has
    #[arg(last = true, value_name = "COMPILER FLAGS")]
    flags: Vec<String>,
}

pub async fn run(arguments: Arguments, settings: &Settings) -> anyhow::Result<Exit> {
    let toolchains = Toolchains::load()?;
    let mut scopes = Vec::new();
    for name in &settings.on {
        let mut scope = settings.definitions.scope(name.kind)?;
        // No compiler is needed to generate, but one that is there may have been found to lack something.
        let first = &settings.definitions.stages(name.kind)?[0];
        if let Ok(Some(build)) = toolchains.choose(first, name.version.as_deref()) {
            build.lacks_in(first.mode).for_each(|lacking| scope.rule_out(lacking));
        }
        scopes.push(scope);
    }
    let aim = super::aim::chosen(settings, arguments.features.as_deref(), &arguments.like, &arguments.flags)?;
    let programs = Programs::new(arguments.seed, &aim.features, &scopes).aimed(&aim)?;
    super::aim::note_likeness(&programs);
    fs_err::create_dir_all(&arguments.out)?;
    let mut files = Vec::new();
    for number in 0..arguments.count {
        let case = if arguments.invalid {
            derived(&programs, number, Check::Rules)?
        } else if arguments.twins {
            derived(&programs, number, Check::Twins)?
        } else {
            programs.generate(number)?.case
        };
        let extensions: &[&str] = if case.inputs.is_some() { &["hlsl", "test"] } else { &["hlsl"] };
        for extension in extensions {
            let path = arguments.out.join(format!("{}-{number:05}.{extension}", arguments.seed));
            corpus::write_case(&path, &case)?;
            files.push(path.display().to_string());
        }
        // Nothing else in this loop waits, so an interrupt would not be noticed.
        tokio::task::yield_now().await;
    }
    if settings.json {
        output::json(&json!({ "programs": arguments.count, "files": files }));
    } else {
        say(format!("wrote {} cases to {}", arguments.count, arguments.out.display()));
    }
    Ok(Exit::Clean)
}

/// A check does not apply to every program, so each case has a stretch of programs of its own, and takes the first that suits.
fn derived(programs: &Programs, number: u64, check: Check) -> anyhow::Result<Case> {
    const STRETCH: u64 = 16;
    for number in (0..STRETCH).map(|step| number.wrapping_mul(STRETCH).wrapping_add(step)) {
        if let Some(case) = programs.derive(number, check, &programs.generate(number)?.case) {
            return Ok(case);
        }
    }
    anyhow::bail!(
        "these features and pipelines give no program for `{check}`: rules are broken in compute shaders"
    )
}
