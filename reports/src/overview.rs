//! What a run found, and whether it passes. The exit codes of `fuzz` and `report --check` and every report come from here,
//! and this comes from the database alone.

use std::fmt::Write;
use std::time::Duration;

use corpus::{CampaignRecord, KnownFaults, MetCase, Store, StoreError};
use model::{Coverage, Headline, Status};

use crate::shortfalls;

/// A database, without its cases, and one run in it.
pub struct Overview {
    pub findings: Vec<Headline>,
    /// Oldest first.
    pub campaigns: Vec<CampaignRecord>,
    pub known: KnownFaults,
    /// A campaign, or the shards of one.
    run: Vec<CampaignRecord>,
    met: Vec<MetCase>,
    /// Why the run did not reach its end, if it did not.
    unfinished: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conclusion {
    Passed,
    /// It has a finding that is new, has regressed, or was broken by the candidate.
    Failed,
    /// It did not check what it was asked to.
    Incomplete,
}

impl Overview {
    /// Of the last run, which is incomplete unless all its shards are there.
    pub async fn of(store: &Store, known: KnownFaults) -> Result<Self, StoreError> {
        let campaigns = store.campaigns().await?;
        let last_active =
            |record: &CampaignRecord| record.summary.resumed.clone().unwrap_or(record.started.clone());
        let last = runs(&campaigns).into_iter().max_by_key(|run| run.iter().map(last_active).max());
        let run = last.unwrap_or_default().to_vec();
        let mut overview = Self::of_run(store, known, campaigns, run).await?;
        overview.unfinished.extend(shortfalls::missing_shards(&overview.run));
        Ok(overview)
    }

    /// Of one campaign, whether or not it is a shard.
    pub async fn of_campaign(
        store: &Store,
        known: KnownFaults,
        campaign: CampaignRecord,
    ) -> Result<Self, StoreError> {
        Self::of_run(store, known, store.campaigns().await?, vec![campaign]).await
    }

    async fn of_run(
        store: &Store,
        known: KnownFaults,
        campaigns: Vec<CampaignRecord>,
        run: Vec<CampaignRecord>,
    ) -> Result<Self, StoreError> {
        Self::with_findings(store, known, campaigns, run, store.headlines().await?).await
    }

    async fn with_findings(
        store: &Store,
        known: KnownFaults,
        campaigns: Vec<CampaignRecord>,
        run: Vec<CampaignRecord>,
        findings: Vec<Headline>,
    ) -> Result<Self, StoreError> {
        let ids: Vec<_> = run.iter().map(|record| record.id).collect();
        let met = store.cases_met(&ids, run.first().map_or("", |first| &first.started)).await?;
        let unfinished = shortfalls::unfinished(&run);
        Ok(Self { findings, campaigns, known, run, met, unfinished })
    }

    /// The overview of one of the [`runs`](Self::runs), with the findings as they were before the next run that started after it
    /// had ended.
    pub async fn as_after(&self, store: &Store, run: &[CampaignRecord]) -> Result<Self, StoreError> {
        let mut findings = self.findings.clone();
        let end = run.iter().filter_map(end_of).max().unwrap_or_default();
        if let Some(next) = self.campaigns.iter().find(|record| record.started > end && !run.contains(record))
        {
            findings.retain(|finding| finding.first_seen < next.started);
            for finding in &mut findings {
                finding.history.retain(|change| change.at < next.started);
                let undecided = if finding.catalogue.is_some() { Status::Known } else { Status::New };
                finding.status = finding.history.last().map_or(undecided, |change| change.decision.status());
            }
        }
        let mut overview =
            Self::with_findings(store, self.known.clone(), self.campaigns.clone(), run.to_vec(), findings)
                .await?;
        overview.unfinished.extend(shortfalls::missing_shards(run));
        Ok(overview)
    }

    pub fn runs(&self) -> Vec<&[CampaignRecord]> {
        runs(&self.campaigns)
    }

    pub fn last_run(&self) -> &[CampaignRecord] {
        &self.run
    }

    /// When the run started.
    pub fn since(&self) -> &str {
        self.run.first().map_or("", |first| &first.started)
    }

    pub fn coverage(&self) -> Coverage {
        self.run.iter().map(|record| record.summary.coverage()).sum()
    }

    /// A sentence for each way in which the run did not check what it was asked to.
    pub fn shortfalls(&self) -> Vec<String> {
        [self.unfinished.clone(), shortfalls::unchecked(&self.run)].concat()
    }

    pub fn conclusion(&self) -> Conclusion {
        if !self.unfinished.is_empty() {
            Conclusion::Incomplete
        } else if !self.news().is_empty() {
            Conclusion::Failed
        } else if !shortfalls::unchecked(&self.run).is_empty() {
            Conclusion::Incomplete
        } else {
            Conclusion::Passed
        }
    }

    /// Whether the run held a candidate against a baseline.
    pub fn is_comparison(&self) -> bool {
        self.run.iter().any(|record| !record.summary.builds.is_empty())
    }

    fn is_in_baseline(&self, case: &MetCase) -> bool {
        self.run.iter().flat_map(|record| &record.summary.builds).any(|pair| pair.baseline == case.pipeline)
    }

    /// Whether the run met `finding`, and only in a baseline.
    pub fn is_fixed_by_candidate(&self, finding: &Headline) -> bool {
        let mut cases = self.met.iter().filter(|case| case.is_of(finding)).peekable();
        cases.peek().is_some() && cases.all(|case| self.is_in_baseline(case))
    }

    /// Those that fail the run.
    pub fn news(&self) -> Vec<&Headline> {
        self.findings.iter().filter(|finding| self.is_news(finding)).collect()
    }

    fn is_news(&self, finding: &Headline) -> bool {
        if self.new_cases(finding) > 0 {
            return true;
        }
        if self.is_comparison() {
            // What a candidate breaks fails each run of the check, and not only the first.
            let is_broken = self
                .met
                .iter()
                .any(|case| case.is_of(finding) && !case.is_vague && !self.is_in_baseline(case));
            return is_broken && finding.status != Status::Ignored && !self.known.has(finding);
        }
        if finding.is_vague() {
            return finding.status == Status::Regressed && finding.is_news(self.since());
        }
        finding.is_news(self.since()) && !self.known.has(finding)
    }

    /// How many cases under a vague title nobody has seen before. Each may be a fault of its own.
    pub fn new_cases(&self, finding: &Headline) -> usize {
        let is_ignored = finding.status == Status::Ignored;
        // Whoever ignores a finding has seen its cases so far, and no later ones.
        if is_ignored && finding.has_changed(self.since()) {
            return 0;
        }
        let is_new = |case: &&MetCase| {
            let is_familiar = case.was_met_before && (is_ignored || !self.is_comparison());
            case.is_vague
                && case.is_of(finding)
                && !self.is_in_baseline(case)
                && !is_familiar
                && !self.known.has_case(case)
        };
        self.met.iter().filter(is_new).count()
    }

    /// How many of the run's failures are still waiting under a vague title.
    pub fn unexplained(&self) -> usize {
        self.met.iter().filter(|case| case.is_vague).count()
    }

    /// The findings that those failures wait under.
    pub fn unexplained_findings(&self) -> Vec<&Headline> {
        let has_one = |finding: &&Headline| self.met.iter().any(|case| case.is_vague && case.is_of(finding));
        self.findings.iter().filter(has_one).collect()
    }

    /// The faults of the catalogue that the run met, and that do not fail it.
    pub fn catalogued(&self) -> Vec<&Headline> {
        let is_met = |finding: &Headline| self.met.iter().any(|case| case.is_of(finding));
        let is_wanted =
            |finding: &&Headline| finding.catalogue.is_some() && is_met(finding) && !self.is_news(finding);
        self.findings.iter().filter(is_wanted).collect()
    }

    /// The new, the regressed and the fixed.
    pub fn changes(&self) -> [(&'static str, Vec<&Headline>); 3] {
        let (regressed, new) =
            self.news().into_iter().partition(|finding| finding.status == Status::Regressed);
        let is_fixed = |finding: &&Headline| {
            (finding.status == Status::Fixed && finding.has_changed(self.since()))
                || self.is_fixed_by_candidate(finding)
        };
        [("New", new), ("Regressed", regressed), ("Fixed", self.findings.iter().filter(is_fixed).collect())]
    }
}

/// A time by which the campaign had stopped.
fn end_of(record: &CampaignRecord) -> Option<String> {
    let start = humantime::parse_rfc3339(record.summary.resumed.as_ref().unwrap_or(&record.started)).ok()?;
    let end = start.checked_add(Duration::try_from_secs_f64(record.summary.seconds).ok()?)?;
    let mut text = String::new();
    write!(text, "{}", humantime::format_rfc3339_millis(end)).ok()?;
    Some(text)
}

/// The campaigns, with neighbours that are shards of one seed together.
fn runs(campaigns: &[CampaignRecord]) -> Vec<&[CampaignRecord]> {
    let mut runs = Vec::new();
    let mut start = 0;
    for end in 1..=campaigns.len() {
        if campaigns.get(end).is_none_or(|next| !belongs_to(next, &campaigns[start..end])) {
            runs.push(&campaigns[start..end]);
            start = end;
        }
    }
    runs
}

/// A shard that ran to its end belongs to a run once. One that did not may be tried again.
fn belongs_to(next: &CampaignRecord, run: &[CampaignRecord]) -> bool {
    let next = &next.summary;
    let fits = |earlier: &CampaignRecord| {
        let earlier = &earlier.summary;
        let is_free = earlier.shard != next.shard || !earlier.is_finished();
        earlier.seed == next.seed && earlier.shard.count() == next.shard.count() && is_free
    };
    next.shard.count() > 1 && run.iter().all(fits)
}
