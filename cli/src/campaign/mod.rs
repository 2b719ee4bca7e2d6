//! Runs a campaign, with its progress, its result and its exit code.

mod progress;
mod summary;

use corpus::{KnownFaults, Store};
use harness::{Campaign, Environment};
use model::{CampaignSummary, Shard};
use reports::Overview;
use tokio_util::sync::CancellationToken;

use crate::exit::Exit;
use crate::output::{self, note};
use crate::settings::Settings;
use progress::Progress;

/// A campaign, with all that it needs to start.
pub struct Ready {
    pub campaign: Campaign,
    pub environment: Environment,
    pub store: Store,
    pub known: KnownFaults,
}

/// Stores that a campaign could not start. Otherwise a report would take the one before it for tonight's.
pub async fn record_failed_start(settings: &Settings, seed: u64, shard: Shard, error: &anyhow::Error) {
    // A mistake in the command is no reason to make a database.
    if Exit::of(error) != Exit::BrokenSetup && !settings.database.exists() {
        return;
    }
    let summary = CampaignSummary { seed, shard, error: Some(format!("{error:#}")), ..Default::default() };
    // If the database is what failed, the caller's own error says so.
    if let Ok(store) = Store::create(&settings.database).await {
        let _ = store.start_campaign(&summary, &[]).await;
    }
}

pub async fn run(
    Ready { campaign, environment, store, known }: Ready,
    settings: &Settings,
    interrupt: &CancellationToken,
    shows_census: bool,
) -> anyhow::Result<Exit> {
    let names: Vec<String> = campaign.pipelines.iter().map(|pipeline| pipeline.name().to_string()).collect();
    let adapters = environment.describe_adapters();
    note(format!("seed {}: {} on {}", campaign.seed, names.join(", "), adapters.join(", ")));
    if campaign.runs.is_none() && campaign.time.is_none() {
        note("running until Ctrl-C; --time and --runs set an end");
    }
    let progress = Progress::start();
    let end =
        harness::run_campaign(&campaign, &environment, &store, interrupt, &|event| progress.show(&event))
            .await;
    progress.finish();
    let end = end?;

    let overview = Overview::of_campaign(&store, known, end.record.clone()).await?;
    if settings.json {
        output::json(&summary::as_json(&end, &overview, shows_census));
    } else {
        summary::show(&end, &overview, shows_census, settings);
    }
    note_vague_findings(&overview);
    if !interrupt.is_cancelled() {
        output::note_shortfalls(&overview.shortfalls());
    }
    Ok(overview.conclusion().into())
}

/// Says why a finding fails the run although it is in the list or was in the database.
pub fn note_vague_findings(overview: &Overview) {
    for (id, title) in overview.known.too_coarse(&overview.findings, &overview.news()) {
        note(format!(
            "note: the known fault {id} ({title}) is too coarse to name one fault, so it silences nothing. To renew the list, run a campaign and then `hlslsmith findings known > known-faults.txt`."
        ));
    }
    for finding in overview.news() {
        let cases = overview.new_cases(finding);
        let is_listed = overview.known.has(finding);
        if cases > 0 && (is_listed || *finding.first_seen < *overview.since()) {
            let advice =
                if is_listed { " `hlslsmith findings known` lists its cases one by one." } else { "" };
            note(format!(
                "note: unrelated faults share the title of {}, so a new case of it is not taken as known, and this run has {cases}.{advice}",
                finding.id
            ));
        }
    }
}
