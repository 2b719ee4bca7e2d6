use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use corpus::{CampaignRecord, Store};
use harness::{Campaign, Pipeline, Programs, Source};
use model::Shard;
use tokio_util::sync::CancellationToken;

use super::sources::{Listed, Sources};
use crate::campaign::{Ready, record_failed_start};
use crate::exit::Exit;
use crate::options::{Builds, duration};
use crate::output::note;
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Arguments {
    /// Your own shaders, or folders of them, to make twins of [default: generate programs]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Stop after this long, reduction included [default: run until interrupted]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    time: Option<Duration>,
    /// Stop after this many programs, counted over all shards
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    runs: Option<u64>,
    /// The same seed gives the same programs [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How many jobs run at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Feature sets: wave, gather, builtin-structs, types, matrices, functions, memory, intrinsics, pixel, stages, floats, resources, language, idioms, vulkan, direct3d, or none. Or any construct or intrinsic [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    features: Option<Vec<String>>,
    /// Make programs like this shader: with its rarer constructs and intrinsics. Repeatable
    #[arg(long, value_name = "FILE", conflicts_with_all = ["paths", "commands"])]
    like: Vec<PathBuf>,
    /// What else to do with programs that pass: twins, rules, determinism, or none. One alone applies to each [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    checks: Option<Vec<String>>,
    /// Run only part I of N, counted from 1. All parts need the same seed
    #[arg(long, value_name = "I/N", default_value = "1/1")]
    shard: Shard,
    /// Store failing cases as they are
    #[arg(long)]
    no_reduce: bool,
    /// Leave the triggers of known faults in every program
    #[arg(long)]
    no_avoid: bool,
    /// Also show how many programs had each construct, and each pair of them
    #[arg(long)]
    constructs: bool,
    /// Go on with the last campaign of this shard and these pipelines, if it was cut short
    #[arg(long)]
    resume: bool,
    #[command(flatten)]
    builds: Builds,
    #[command(flatten)]
    sources: Sources,
}

pub async fn run(
    arguments: Arguments,
    settings: &Settings,
    interrupt: &CancellationToken,
) -> anyhow::Result<Exit> {
    match prepare(&arguments, settings).await {
        Ok(ready) => crate::campaign::run(ready, settings, interrupt, arguments.constructs).await,
        Err(error) => {
            record_failed_start(settings, arguments.seed.unwrap_or_default(), arguments.shard, &error).await;
            Err(error)
        }
    }
}

async fn prepare(arguments: &Arguments, settings: &Settings) -> anyhow::Result<Ready> {
    let known = settings.known_faults()?;
    let environment = settings.environment().await?;
    let comparison = arguments.builds.comparison(&settings.on, &environment)?;
    let checks = settings.checks(arguments.checks.as_deref())?;
    let mut pipelines = match &comparison {
        Some(comparison) => comparison.pipelines(),
        None => settings.pipelines(&environment, &[])?,
    };
    let source = if arguments.sources.are_none(&arguments.paths) {
        let aim = super::aim::chosen(
            settings,
            arguments.features.as_deref(),
            &arguments.like,
            &arguments.sources.flags,
        )?;
        let programs = Programs::for_pipelines(0, &aim, &pipelines).aimed(&aim)?;
        super::aim::note_likeness(&programs);
        for pipeline in pipelines.iter().filter(|pipeline| pipeline.lacks().next().is_some()) {
            let (name, count) = (pipeline.name(), pipeline.lacks().count());
            note(format!(
                "note: {name} is not tested on the {count} things that it lacked when it was added"
            ));
        }
        if settings.on.is_empty() && comparison.is_none() {
            for idle in pipelines.extract_if(.., |pipeline| !programs.serves(pipeline)) {
                note(format!("note: leaving out {}, since it takes none of these programs", idle.name()));
            }
        }
        Source::Generated(aim)
    } else {
        Source::Shaders(own_shaders(arguments.sources.list(&arguments.paths)?, &arguments.sources)?)
    };
    let store = Store::create(&settings.database).await?;
    let resumes = if arguments.resume { cut_short(&store, arguments, &pipelines).await? } else { None };
    let seed = resumes.as_ref().map(|record| record.summary.seed).or(arguments.seed);
    let campaign = Campaign {
        samples_builtin: settings.on.is_empty() && pipelines.len() > 1,
        pipelines,
        comparison,
        source,
        checks,
        seed: seed.unwrap_or_else(random_seed),
        runs: arguments.runs,
        time: arguments.time,
        slots: settings.slots(arguments.jobs),
        shard: arguments.shard,
        reduce: !arguments.no_reduce,
        uses_catalogue: settings.uses_catalogue,
        avoids: settings.avoids && !arguments.no_avoid,
        resumes,
    };
    Ok(Ready { campaign, environment, store, known })
}

/// The seed is small enough to type, and for any JSON reader to keep whole.
pub fn random_seed() -> u64 {
    RandomState::new().hash_one(()) >> 32
}

/// The last campaign like this one, unless it reached its end.
async fn cut_short(
    store: &Store,
    arguments: &Arguments,
    pipelines: &[Pipeline],
) -> anyhow::Result<Option<CampaignRecord>> {
    let is_alike = |CampaignRecord { summary, .. }: &CampaignRecord| {
        summary.shard == arguments.shard
            && arguments.seed.is_none_or(|seed| seed == summary.seed)
            && summary.pipelines.len() == pipelines.len()
            && pipelines.iter().all(|pipeline| summary.pipelines.contains_key(&pipeline.name()))
    };
    let Some(last) = store.campaigns().await?.into_iter().rfind(is_alike) else { return Ok(None) };
    if last.summary.position.is_none() {
        return Ok(None);
    }
    note(format!("resuming the campaign of {}, after {} programs", last.started, last.summary.programs));
    Ok(Some(last))
}

/// A file that cannot be read is left out, with a note: a folder of shaders has headers too.
fn own_shaders(listed: Vec<Listed>, sources: &Sources) -> anyhow::Result<Vec<model::Case>> {
    let mut shaders = Vec::new();
    for one in listed {
        match sources.read(one) {
            Ok((cases, _)) => shaders.extend(cases.into_iter().map(|named| named.case)),
            Err(error) => note(format!("note: left out {error}")),
        }
    }
    anyhow::ensure!(!shaders.is_empty(), "there is no shader with its flags in a comment, to make twins of");
    Ok(shaders)
}
