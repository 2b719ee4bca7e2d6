//! The campaign loop: generate, judge, store, reduce.

mod programs;

use std::cell::RefCell;
use std::time::{Duration, Instant};

use corpus::{CampaignId, Example, Store};
use generators::Feature;
use model::{CampaignSummary, Case, Finding, FindingId, JobResult, Outcome};
use oracles::Symptom;
use tokio_util::sync::CancellationToken;

use crate::bench::Bench;
use crate::error::{Error, Result};
use crate::job::Subject;
use crate::lab::Lab;
use crate::pipeline::Pipeline;
use crate::shrink::shrink;

pub use programs::{Programs, Shard};

/// A pipeline that fails this often without ever working is broken, and ends the campaign.
const MAX_FRUITLESS_JOBS: u64 = 5;
const MAX_REASONS: usize = 20;

pub struct Campaign {
    pub pipelines: Vec<Pipeline>,
    pub features: Vec<Feature>,
    pub seed: u64,
    /// Over all shards.
    pub runs: Option<u64>,
    /// Includes reduction. Jobs under way at the end still finish.
    pub time: Option<Duration>,
    pub slots: usize,
    pub shard: Shard,
    pub reduce: bool,
}

pub enum Event<'a> {
    Progress(&'a CampaignSummary),
    Found { id: &'a FindingId, title: &'a str, result: &'a JobResult, program: u64 },
    Reduced { id: &'a FindingId, title: &'a str, lines: usize },
}

pub struct CampaignEnd {
    pub summary: CampaignSummary,
    /// Each finding that occurred, and whether it is new to the database.
    pub findings: Vec<(Finding, bool)>,
}

struct Running<'a> {
    campaign: &'a Campaign,
    lab: &'a Lab,
    store: &'a Store,
    id: CampaignId,
    programs: Programs,
    numbers: RefCell<Box<dyn Iterator<Item = u64>>>,
    summary: RefCell<CampaignSummary>,
    started: Instant,
    report: &'a dyn Fn(Event<'_>),
}

impl Campaign {
    /// Runs until the runs or the time are used up, or until `interrupt`. All that was confirmed by then is stored.
    pub async fn run(
        &self,
        lab: &Lab,
        store: &Store,
        interrupt: &CancellationToken,
        report: &dyn Fn(Event<'_>),
    ) -> Result<CampaignEnd> {
        let adapter = lab.adapter().ok_or_else(|| {
            Error::Setup("this machine has no Vulkan adapter: see `hlslsmith doctor`".into())
        })?;
        let tallies = self.pipelines.iter().map(|pipeline| (pipeline.name(), Default::default())).collect();
        let summary = CampaignSummary {
            seed: self.seed,
            adapter: Some(adapter.to_string()),
            pipelines: tallies,
            ..Default::default()
        };
        let used = self
            .pipelines
            .iter()
            .filter_map(Pipeline::toolchain)
            .chain(lab.toolchains.installed().iter().filter(|driver| driver.name() == adapter.name()));
        let toolchains: Vec<_> = used.map(|toolchain| (toolchain.name(), toolchain.origin.clone())).collect();
        let kinds: Vec<_> = self.pipelines.iter().map(Pipeline::kind).collect();
        let running = Running {
            campaign: self,
            lab,
            store,
            id: store.start_campaign(&summary, &toolchains).await?,
            programs: Programs::new(self.seed, &self.features, &kinds).narrowed(adapter, &self.pipelines),
            numbers: RefCell::new(Box::new(self.shard.numbers(self.runs))),
            summary: RefCell::new(summary),
            started: Instant::now(),
            report,
        };
        // Dropping a slot ends its workers.
        let slots = futures_util::future::try_join_all((0..self.slots).map(|_| running.slot()));
        let ended = interrupt.run_until_cancelled(slots).await.transpose();
        let summary = running.snapshot();
        store.update_campaign(running.id, &summary).await?;
        ended?;
        Ok(CampaignEnd { summary, findings: store.findings_of(running.id).await? })
    }
}

impl Running<'_> {
    fn out_of_time(&self) -> bool {
        self.campaign.time.is_some_and(|time| self.started.elapsed() >= time)
    }

    fn snapshot(&self) -> CampaignSummary {
        CampaignSummary { seconds: self.started.elapsed().as_secs_f64(), ..self.summary.borrow().clone() }
    }

    fn next_number(&self) -> Option<u64> {
        self.numbers.borrow_mut().next().filter(|_| !self.out_of_time())
    }

    async fn slot(&self) -> Result<()> {
        let mut bench = Bench::new(self.lab);
        while let Some(number) = self.next_number() {
            let case = self.programs.generate(number)?;
            let (subject, mut to_reduce) = (Subject::new(&case), Vec::new());
            self.summary.borrow_mut().programs += 1;
            for pipeline in self.campaign.pipelines.iter().filter(|pipeline| pipeline.takes(&case.flags)) {
                let result = bench.judge(&subject, pipeline).await;
                self.count(&result)?;
                if result.outcome.is_fault() {
                    let (title, known) = self.recognise(&case, &result).await?;
                    let (id, occurrence) = self
                        .store
                        .record(self.id, number, Example { title: &title, case: &case, result: &result })
                        .await?;
                    (self.report)(Event::Found { id: &id, title: &title, result: &result, program: number });
                    to_reduce.extend(
                        (self.campaign.reduce && !known).then_some((pipeline, occurrence, title, result)),
                    );
                }
            }
            for (pipeline, occurrence, title, result) in to_reduce {
                let example = Example { title: &title, case: &case, result: &result };
                let shrunk = shrink(
                    &mut bench,
                    pipeline,
                    example,
                    Some((self.store, occurrence)),
                    || self.out_of_time(),
                    |_, _| (),
                )
                .await?;
                if let Some(id) = shrunk.id.filter(|_| shrunk.finished) {
                    let title = oracles::title(&shrunk.result, Some(&shrunk.case));
                    (self.report)(Event::Reduced {
                        id: &id,
                        title: &title,
                        lines: shrunk.case.source.lines().count(),
                    });
                }
            }
        }
        Ok(())
    }

    fn count(&self, result: &JobResult) -> Result<()> {
        let mut summary = self.summary.borrow_mut();
        let tally = summary.pipelines.entry(result.pipeline.clone()).or_default();
        tally.count(result);
        if !result.compared && !result.outcome.is_fault() {
            let reason = oracles::masked_message(&result.detail);
            let listed = tally.stopped.len() < MAX_REASONS || tally.stopped.contains_key(&reason);
            *tally.stopped.entry(if listed { reason } else { "other reasons".into() }).or_default() += 1;
        }
        if tally.jobs >= MAX_FRUITLESS_JOBS
            && tally.outcomes.get(&Outcome::Infrastructure) == Some(&tally.jobs)
        {
            return Err(Error::Setup(format!("{} does not work: {}", result.pipeline, result.detail)));
        }
        drop(summary);
        (self.report)(Event::Progress(&self.snapshot()));
        Ok(())
    }

    /// The title to store a fault under, and whether a reduced case of it exists already.
    async fn recognise(&self, case: &Case, result: &JobResult) -> Result<(String, bool)> {
        if let Some((title, true)) = self.store.earlier_occurrence(case, result).await? {
            return Ok((title, true));
        }
        let title = oracles::title(result, None);
        let mut reduced = self.store.findings().await?;
        reduced.retain(|finding| {
            finding.reduced
                && finding.pipeline == result.pipeline
                && Symptom::of(&finding.result) == Symptom::of(result)
        });
        let same_fault = reduced.into_iter().find(|finding| match result.outcome {
            _ if Symptom::of(result).has_message() => true,
            // Reducing a hang takes a minute, so one that holds all of a known hang's constructs counts as that.
            Outcome::Hang | Outcome::OutOfMemory => oracles::contains_constructs(case, &finding.case),
            _ => false,
        });
        Ok(same_fault.map_or((title, false), |finding| (finding.title, true)))
    }
}
