mod add;
mod changes;
mod tally;

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use corpus::Store;
use harness::{Comparison, Environment, RegressionTest, WorkerPool};
use model::{Finding, Status};

use super::sources::{Listed, Sources};
use super::target::TargetArguments;
use crate::exit::Exit;
use crate::options::Builds;
use crate::settings::Settings;
use tally::Tally;

const CORPUS: &str = "corpus";

#[derive(clap::Args)]
pub struct Arguments {
    /// Cases, or folders of them [default: corpus/ and the stored findings]
    #[arg(value_name = "PATH", conflicts_with = "add")]
    paths: Vec<PathBuf>,
    /// How many cases to run at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    adding: add::Arguments,
    #[command(flatten)]
    builds: Builds,
    #[command(flatten)]
    sources: Sources,
}

/// Where a case to run comes from.
enum Origin {
    Listed(Listed),
    Stored(Box<Finding>),
}

impl Origin {
    fn name(&self) -> String {
        match self {
            Self::Listed(listed) => listed.name(),
            Self::Stored(finding) => finding.id.to_string(),
        }
    }

    fn into_test(
        self,
        sources: &Sources,
        comparison: Option<&Comparison>,
        environment: &Environment,
        settings: &Settings,
    ) -> anyhow::Result<RegressionTest> {
        let (case, rows) = match self {
            Self::Listed(listed) => sources.read(listed)?,
            Self::Stored(finding) => (finding.case.clone(), vec![RegressionTest::row_of(&finding)]),
        };
        Ok(match comparison {
            Some(comparison) => RegressionTest::comparing(case, &rows, comparison, environment)?,
            None => RegressionTest::new(case, &rows, &settings.on, environment)?,
        })
    }
}

pub async fn run(mut arguments: Arguments, settings: &Settings) -> anyhow::Result<Exit> {
    if let Some(target) = arguments.adding.add.take() {
        return add::run(
            TargetArguments { target, flags: arguments.sources.flags },
            arguments.adding,
            settings,
        )
        .await;
    }
    let origins = list_cases(&arguments.paths, &arguments.sources, settings).await?;
    let environment = settings.environment().await?;
    // A mistake in `--on` is reported once, and not for each case.
    harness::select(&settings.on, &environment)?;
    let comparison = arguments.builds.comparison(&settings.on, &environment)?;

    let tally = RefCell::new(Tally::new(origins.len()));
    let queue = RefCell::new(origins.into_iter());
    let next_origin = || queue.borrow_mut().next();
    let run_slot = async || {
        let mut pool = WorkerPool::new(&environment);
        while let Some(origin) = next_origin() {
            let name = origin.name();
            match origin.into_test(&arguments.sources, comparison.as_ref(), &environment, settings) {
                Ok(test) => {
                    let absent = test.absent.clone();
                    let (verdict, results) = test.run(&mut pool).await;
                    tally.borrow_mut().add(name, &verdict, results, absent);
                }
                Err(error) => tally.borrow_mut().add_unusable(name, format!("{error:#}")),
            }
        }
        pool
    };
    let mut pools =
        futures_util::future::join_all((0..settings.slots(arguments.jobs)).map(|_| run_slot())).await;

    let mut tally = tally.into_inner();
    for (name, pipeline) in std::mem::take(&mut tally.suspects) {
        if let Err(why) = harness::self_test(&mut pools[0], &pipeline).await {
            tally.shortfalls.push(format!("{name}: {why}"));
        }
    }
    Ok(if comparison.is_some() { changes::report(tally, settings.json) } else { tally.report(settings.json) })
}

/// Where the user names none, the cases are those of `corpus/` and the stored findings.
async fn list_cases(
    paths: &[PathBuf],
    sources: &Sources,
    settings: &Settings,
) -> anyhow::Result<Vec<Origin>> {
    let mut origins: Vec<Origin> = sources.list(paths)?.into_iter().map(Origin::Listed).collect();
    if sources.are_none(paths) {
        if Path::new(CORPUS).is_dir() {
            origins.extend(sources.list(&[CORPUS.into()])?.into_iter().map(Origin::Listed));
        }
        if settings.database.exists() || settings.database_is_named {
            let store = Store::open(&settings.database).await?;
            for finding in store.findings_where(|finding| finding.status != Status::Ignored).await? {
                origins.push(Origin::Stored(finding.into()));
            }
            return Ok(origins);
        }
    }
    ensure!(
        !origins.is_empty(),
        "there are no cases to run: name a .hlsl, .fx or .test file, or a folder that has some"
    );
    Ok(origins)
}
