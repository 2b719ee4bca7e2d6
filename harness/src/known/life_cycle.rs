//! Moves findings to fixed and regressed, by what each build makes of them.

use std::cmp::Reverse;

use corpus::{BuildCheck, Catalogue, Store};
use model::{Decision, Finding, Headline, JobResult, Outcome, PipelineName, Reproduces, Stage, Status};
use oracles::Depth;
use toolchains::catalog::age;

use super::presence::confirmed_case;
use crate::blame::confirm;
use crate::blame::investigation::Investigation;
use crate::environment::Environment;
use crate::error::Result;
use crate::pipeline::Pipeline;
use crate::pool::WorkerPool;
use crate::run::analysed_case::AnalysedCase;
use crate::run::job::Job;
use crate::run::options::RunOptions;
use crate::triage::reproduces;

fn is_older(one: &PipelineName, other: &PipelineName) -> bool {
    age(one.version.as_deref()) > age(other.version.as_deref())
}

/// For a driver's fault, the driver's version is part of the build.
fn build_identity(finding: &Headline, pipeline: &Pipeline, environment: &Environment) -> String {
    let mut identity = pipeline.build_identity();
    if finding.stage == Stage::Driver
        && let Some(adapter) = pipeline.adapter(environment)
    {
        identity += &format!(", {}", adapter.facts().name());
    }
    identity
}

/// Whether `pipeline` executes on the driver that gave `result`, in any version.
pub(crate) fn is_on_driver_of(result: &JobResult, pipeline: &Pipeline, environment: &Environment) -> bool {
    let driver = pipeline.adapter(environment).map(|adapter| adapter.facts().id().driver);
    driver.as_deref() == result.driver()
}

/// Stores a check, and the change of status that follows from it. Gives that change.
async fn record_check(store: &Store, finding: &Headline, check: BuildCheck) -> Result<Option<Decision>> {
    let earlier: Vec<BuildCheck> = store.checks(Some(&finding.id)).await?.into_values().collect();
    if !earlier.contains(&check) {
        store.add_check(&finding.id, &check).await?;
    }
    let mut finding = finding.clone();
    while let Some(decision) = consequence(&finding, &check, &earlier) {
        if store.decide_if_current(&finding, &decision).await? {
            return Ok(Some(decision));
        }
        // Another slot, another campaign or a user has decided meanwhile.
        let Some(current) = store.headline(&finding.id).await? else { break };
        finding = current;
    }
    Ok(None)
}

fn consequence(finding: &Headline, check: &BuildCheck, earlier: &[BuildCheck]) -> Option<Decision> {
    let checked = &check.pipeline;
    match check.fails {
        Reproduces::Yes if finding.status == Status::Fixed => {
            // A build from before the fix is expected to fail.
            let fixed_in = finding.history.last().and_then(|change| change.decision.pipeline());
            let predates_fix = fixed_in.is_some_and(|fixed_in| is_older(checked, fixed_in));
            if predates_fix { None } else { Some(Decision::regressed_in(checked.clone())) }
        }
        Reproduces::No if !matches!(finding.status, Status::Fixed | Status::Ignored) => {
            // A build from before the fault is expected to pass.
            let predates_fault = is_older(checked, &finding.pipeline)
                || earlier
                    .iter()
                    .any(|other| other.fails == Reproduces::Yes && is_older(checked, &other.pipeline));
            if predates_fault { None } else { Some(Decision::fixed_in(checked.clone())) }
        }
        Reproduces::Yes | Reproduces::No | Reproduces::Unknown => None,
    }
}

/// Notes that a finding has just occurred in `pipeline`. Gives the change of status, if it had been fixed.
pub(crate) async fn record_failure(
    store: &Store,
    environment: &Environment,
    finding: &Headline,
    pipeline: &Pipeline,
) -> Result<Option<Decision>> {
    let build = build_identity(finding, pipeline, environment);
    let check =
        BuildCheck { pipeline: pipeline.name(), build, outcome: finding.outcome, fails: Reproduces::Yes };
    record_check(store, finding, check).await
}

/// Whether one run of the finding's case in `pipeline` can show that the fault is there or gone.
fn can_be_rechecked(finding: &Finding, pipeline: &Pipeline, environment: &Environment) -> bool {
    let needs_other_driver =
        finding.stage == Stage::Driver && !is_on_driver_of(&finding.result, pipeline, environment);
    // A provisional finding holds many faults, so one case says nothing of it.
    let is_provisional = finding.first_title.ends_with(model::NOT_REDUCED);
    !needs_other_driver && !is_provisional && finding.result.flaky.is_none()
}

async fn rerun(pool: &mut WorkerPool<'_>, finding: &Finding, pipeline: &Pipeline) -> JobResult {
    let analysed = AnalysedCase::new(&finding.case);
    let mut investigation =
        Investigation::new(Job::new(&analysed, pipeline, RunOptions::usual(pool.environment)));
    let first = investigation.judge(pool, Depth::Glance).await.result;
    // The hang was confirmed once, and confirming one is slow.
    if first.outcome == Outcome::Hang && finding.outcome == Outcome::Hang && finding.status != Status::Fixed {
        return first;
    }
    confirm(pool, investigation).await.result
}

/// Runs each finding on those of `pipelines` whose build it has not met, until `stop` says so. `report` gets each change
/// of status. Gives the number of jobs.
pub async fn recheck(
    pool: &mut WorkerPool<'_>,
    store: &Store,
    pipelines: &[Pipeline],
    stop: &dyn Fn() -> bool,
    report: &dyn Fn(&Headline, &Decision),
) -> Result<u64> {
    let environment = pool.environment;
    let checks = store.checks(None).await?;
    let mut oldest_first: Vec<&Pipeline> = pipelines.iter().collect();
    oldest_first.sort_by_key(|pipeline| Reverse(pipeline.age()));
    let mut jobs = 0;
    for headline in store.headlines().await? {
        for &pipeline in &oldest_first {
            if headline.status == Status::Ignored || pipeline.kind() != headline.pipeline.kind {
                continue;
            }
            let build = build_identity(&headline, pipeline, environment);
            if checks.get(&(headline.id.clone(), pipeline.name())).is_some_and(|check| check.build == build) {
                continue;
            }
            if stop() {
                return Ok(jobs);
            }
            // A campaign beside us may have reduced the finding away.
            let Some(finding) = store.findings_where(|other| other.id == headline.id).await?.pop() else {
                break;
            };
            if !can_be_rechecked(&finding, pipeline, environment) {
                continue;
            }
            let alone = pipeline.alone();
            let result = rerun(pool, &finding, &alone).await;
            if result.outcome == Outcome::Infrastructure {
                continue;
            }
            let mut fails = reproduces(&finding.result, &result);
            let mut outcome = result.outcome;
            // A stored program can miss a fault by chance in another build, while the catalogue's case still shows it.
            if fails == Reproduces::No
                && let Some(entry) = Catalogue::shipped()?.entry(&finding.id)
                && let Some(failure) = confirmed_case(pool, entry, &alone).await
            {
                fails = Reproduces::Yes;
                outcome = failure.result.outcome;
            }
            let check = BuildCheck { pipeline: pipeline.name(), build, outcome, fails };
            if let Some(decision) = record_check(store, &finding, check).await? {
                report(&finding, &decision);
            }
            jobs += 1;
        }
    }
    Ok(jobs)
}

#[cfg(test)]
mod tests {
    use corpus::Example;
    use model::{CampaignSummary, Case, Flags};

    use super::*;

    #[tokio::test]
    async fn a_status_that_was_read_too_early_is_neither_changed_twice_nor_overruled() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::create(&folder.path().join("findings.db")).await.unwrap();
        let campaign = store.start_campaign(&CampaignSummary::default(), &[]).await.unwrap().id;
        let pipeline: PipelineName = "fxc@10.0".parse().unwrap();
        let result = JobResult::new(pipeline.clone(), Outcome::Crash, Some(Stage::Fxc), "boom".into());
        let case = Case::bare("", Flags::compute(5, 0));
        let example = Example { name: &model::FaultName::of(&result, "boom"), case: &case, result: &result };
        let (id, _) = store.record(campaign, 0, example).await.unwrap();

        let read = async || store.headline(&id).await.unwrap().unwrap();
        let noted = async |finding: &Headline, outcome: Outcome| {
            let fails = if outcome.is_fault() { Reproduces::Yes } else { Reproduces::No };
            let check = BuildCheck { pipeline: pipeline.clone(), build: String::new(), outcome, fails };
            record_check(&store, finding, check).await.unwrap().map(|decision| decision.status())
        };
        for (outcome, status) in [(Outcome::Ok, Status::Fixed), (Outcome::Crash, Status::Regressed)] {
            let early = read().await;
            assert_eq!([noted(&early, outcome).await, noted(&early, outcome).await], [Some(status), None]);
        }

        let by_hand = async |status| {
            store.decide(&id, &Decision::by_hand(status, None, Some("by design")).unwrap()).await.unwrap()
        };
        let early = read().await;
        by_hand(Status::Confirmed).await;
        assert_eq!(noted(&early, Outcome::Ok).await, Some(Status::Fixed));
        by_hand(Status::Ignored).await;
        assert_eq!(noted(&early, Outcome::Ok).await, None);
        let history: Vec<_> = read().await.history.iter().map(|change| change.decision.status()).collect();
        use Status::*;
        assert_eq!(history, [Fixed, Regressed, Confirmed, Fixed, Ignored]);
    }
}
