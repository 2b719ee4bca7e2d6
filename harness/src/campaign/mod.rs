//! The campaign loop: generate, judge, store, reduce.
//!
//! A campaign has several job slots, which are tasks on one thread. Each has a [`WorkerPool`] of its own, and all share one
//! [`CampaignState`]. A slot takes turns between trying the next program and reducing a fault from the backlog.
//! `steering` keeps most programs clear of known faults, and `findings` explains or stores what fails all the same.

mod backlog;
mod census;
mod findings;
mod generated;
mod own_shaders;
mod reduction;
mod regressions;
mod settings;
mod slots;
mod state;
mod steering;
mod tally;

use std::collections::BTreeMap;

use corpus::{CampaignRecord, Store};
use model::{CampaignSummary, Decision, Finding, FindingId, Headline, PipelineName, Position};
use sandbox::CpuSeconds;
use tokio_util::sync::CancellationToken;

use crate::calibration::{Adapters, calibrate_chosen};
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::known::{Knowledge, add_titles, adopt_findings, survey};
use crate::pipeline::{Comparison, Pipeline};
use crate::programs::Programs;
pub use census::Census;
pub use settings::{Campaign, Event, Source};

use state::CampaignState;
use steering::Steering;

pub struct CampaignEnd {
    pub record: CampaignRecord,
    /// Each finding that occurred, was reduced or changed its status.
    pub findings: Vec<Finding>,
    pub census: Census,
    /// For each finding that occurred, after how many seconds it first did.
    pub met_after: BTreeMap<FindingId, f64>,
    /// The seconds on the clock in each tool.
    pub stages: BTreeMap<String, f64>,
    pub cpu: CpuSeconds,
}

/// Runs until the runs or the time are used up, or until `interrupt`. All that was confirmed by then is stored.
pub async fn run_campaign(
    campaign: &Campaign,
    environment: &Environment,
    store: &Store,
    interrupt: &CancellationToken,
    report: &dyn Fn(Event<'_>),
) -> Result<CampaignEnd> {
    // The record comes first, so that a report never takes an earlier campaign for this one.
    let mut record = open_record(campaign, environment, store).await?;
    let mut readiness = Err(Error::NoAdapter);
    if environment.adapter().is_some() {
        readiness = interrupt
            .run_until_cancelled(calibrate_chosen(environment, Adapters::All))
            .await
            .unwrap_or(Ok(()));
    }
    let mut programs = Programs::new(campaign.seed, &[], &[]);
    if readiness.is_ok()
        && let Source::Generated(aim) = &campaign.source
    {
        let fitting = Programs::fitted_to(campaign.seed, aim, &campaign.pipelines, environment);
        if let Some(fitted) = interrupt.run_until_cancelled(fitting).await {
            readiness = fitted.map(|fitted| programs = fitted);
        }
    }
    if let Err(error) = readiness {
        record.summary.error = Some(error.to_string());
        store.update_campaign(record.id, &record.summary).await?;
        return Err(error);
    }

    add_titles(store).await?;
    // A bundle has no compiler to try a stored case on.
    if campaign.uses_catalogue && !matches!(campaign.source, Source::Bundle(_)) {
        let adopting = adopt_findings(store, &campaign.pipelines, environment);
        interrupt.run_until_cancelled(adopting).await.transpose()?;
    }
    let knowledge = Knowledge::load(store, campaign.uses_catalogue).await?.with_references(
        &campaign.pipelines,
        campaign.comparison.as_ref(),
        environment,
    );
    // A campaign that is resumed goes on with the programs that it began with.
    if campaign.uses_catalogue
        && record.summary.programs == 0
        && matches!(campaign.source, Source::Generated(_))
    {
        let announce = || report(Event::Surveying);
        let surveying = survey(&knowledge, &campaign.pipelines, environment, campaign.slots, &announce);
        let mut surveys = interrupt.run_until_cancelled(surveying).await.unwrap_or_default();
        if campaign.avoids {
            steering::choose_avoided(&mut surveys, &record.summary.builds)?;
        }
        record.summary.catalogue = surveys;
    }
    let steering = Steering::new(&record.summary.catalogue)?;
    let context = state::Context { campaign, environment, store, report, knowledge, steering };
    let state = CampaignState::new(context, record, programs);

    // An interrupt drops the slots, which ends their workers.
    let ended = interrupt.run_until_cancelled(slots::run_slots(&state)).await;
    let mut summary = state.snapshot();
    match &ended {
        Some(Ok(())) => summary.position = None,
        Some(Err(error)) => summary.error = Some(error.to_string()),
        None => {}
    }
    let saved = store.update_campaign(state.record.id, &summary).await;
    if let Some(Err(error)) = ended {
        return Err(error);
    }
    saved?;
    finish(state, summary).await
}

async fn open_record(
    campaign: &Campaign,
    environment: &Environment,
    store: &Store,
) -> Result<CampaignRecord> {
    if let Some(record) = &campaign.resumes {
        let mut record = record.clone();
        record.summary.resumed = Some(store.now().await?);
        record.summary.error = None;
        return Ok(record);
    }
    let summary = CampaignSummary {
        seed: campaign.seed,
        shard: campaign.shard,
        of_own_shaders: matches!(campaign.source, Source::Shaders(_)),
        adapter: Some(environment.describe_adapters().join(", ")),
        pipelines: campaign.pipelines.iter().map(|pipeline| (pipeline.name(), Default::default())).collect(),
        constructs: hlsl::Construct::ALL.iter().map(|construct| (construct.to_string(), 0)).collect(),
        position: Some(Position::default()),
        builds: campaign.comparison.as_ref().map(Comparison::names).unwrap_or_default(),
        ..Default::default()
    };
    let mut used: Vec<_> = campaign.pipelines.iter().flat_map(Pipeline::toolchains).collect();
    for driver in environment.toolchains.installed() {
        if environment.chosen_adapters().any(|adapter| adapter.facts().name() == driver.name()) {
            used.push(driver);
        }
    }
    let origins: Vec<_> = used.iter().map(|toolchain| (toolchain.name(), toolchain.origin.clone())).collect();
    Ok(store.start_campaign(&summary, &origins).await?)
}

async fn finish(state: CampaignState<'_>, summary: CampaignSummary) -> Result<CampaignEnd> {
    let store = state.store;
    let started = &state.record.started;
    let met = store.cases_met(&[state.record.id], started).await?;
    // In a check of two builds, a new fault that only the baseline has is fixed in the candidate.
    for finding in store.headlines().await? {
        let cases = met.iter().filter(|case| case.is_of(&finding));
        let pipelines: Vec<&PipelineName> = cases.map(|case| &case.pipeline).collect();
        if let Some(candidate) = summary.candidate_without_fault_of(&pipelines)
            && finding.reduced
            && finding.is_news(started)
        {
            store.decide_if_current(&finding, &Decision::fixed_in(candidate.clone())).await?;
        }
    }
    let reported = state.reported.take();
    let is_comparison = state.campaign.comparison.is_some();
    let is_relevant = |finding: &Headline| {
        met.iter().any(|case| case.is_of(finding))
            || (!is_comparison && finding.ids().any(|id| reported.contains(id)))
    };
    Ok(CampaignEnd {
        findings: store.findings_where(is_relevant).await?,
        census: state.census.take(),
        met_after: state.met_after.take(),
        stages: state.environment.stopwatch.totals(),
        cpu: CpuSeconds::so_far(),
        record: CampaignRecord { summary, ..state.record },
    })
}
