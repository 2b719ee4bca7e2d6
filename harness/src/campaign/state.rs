//! What the slots of a running campaign share. They are on one thread, and no borrow of a cell lasts across an `await`.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use corpus::{CampaignRecord, Store};
use executors::Effort;
use model::{CampaignSummary, FindingId, PipelineName, Position};

use super::backlog::Backlog;
use super::census::Census;
use super::settings::{Campaign, Event, Source};
use super::steering::Steering;
use crate::environment::Environment;
use crate::error::Result;
use crate::known::Knowledge;
use crate::pipeline::Pipeline;
use crate::programs::Programs;
use crate::run::options::{Route, RunOptions};

/// How often the summary is stored, and so the most work that a campaign repeats when it resumes.
const SAVE_EVERY: Duration = Duration::from_secs(2);
/// Without a GPU, one program in so many also goes to the driver. It is a prime, so that every shader model and stage does.
const DRIVER_SHARE: u64 = 11;

/// What the caller gave.
pub(super) struct Context<'a> {
    pub campaign: &'a Campaign,
    pub environment: &'a Environment,
    pub store: &'a Store,
    pub report: &'a dyn Fn(Event<'_>),
    pub knowledge: Knowledge,
    pub steering: Steering,
}

pub(super) struct CampaignState<'a> {
    pub campaign: &'a Campaign,
    pub environment: &'a Environment,
    pub store: &'a Store,
    pub report: &'a dyn Fn(Event<'_>),
    pub knowledge: Knowledge,
    pub steering: Steering,
    /// The campaign's pipelines, once for each adapter.
    pub pipelines: Vec<Pipeline>,
    /// The stored record, as it was when this part of the campaign started.
    pub record: CampaignRecord,
    pub programs: Programs,
    pub summary: RefCell<CampaignSummary>,
    pub backlog: Backlog,
    pub census: RefCell<Census>,
    /// For each finding that occurred, after how many seconds it first did.
    pub met_after: RefCell<BTreeMap<FindingId, f64>>,
    /// The findings of which the caller has been told.
    pub reported: RefCell<BTreeSet<FindingId>>,
    /// A hash of each user's shader that has failed, together with how it did.
    pub failures_of_own_shaders: RefCell<BTreeSet<u64>>,
    /// For each pipeline, for how many of its latest jobs in a row the set-up failed.
    pub setup_failures: RefCell<BTreeMap<PipelineName, u32>>,
    /// The pipelines that get a self-test at the end.
    pub suspects: RefCell<BTreeMap<PipelineName, Pipeline>>,
    /// The numbers of the programs that are yet to start.
    numbers: RefCell<Box<dyn Iterator<Item = u64>>>,
    position: RefCell<Position>,
    started: Instant,
    last_saved: Cell<Instant>,
}

impl<'a> CampaignState<'a> {
    pub fn new(context: Context<'a>, record: CampaignRecord, programs: Programs) -> Self {
        let Context { campaign, environment, store, report, knowledge, steering } = context;
        let started = Instant::now();
        let position = record.summary.position.clone().unwrap_or_default();
        let unfinished = position.under_way.clone();
        let next = position.next;
        let unstarted = campaign.shard.numbers(campaign.runs).skip_while(move |&number| number < next);
        // The programs that were under way are counted when they start again.
        let programs_done = record.summary.programs.saturating_sub(unfinished.len() as u64);
        Self {
            campaign,
            environment,
            store,
            report,
            knowledge,
            steering,
            pipelines: campaign.pipelines.iter().flat_map(|one| one.on_each_adapter(environment)).collect(),
            summary: CampaignSummary { programs: programs_done, ..record.summary.clone() }.into(),
            record,
            programs,
            backlog: Backlog::default(),
            census: RefCell::default(),
            met_after: RefCell::default(),
            reported: RefCell::default(),
            failures_of_own_shaders: RefCell::default(),
            setup_failures: RefCell::default(),
            suspects: RefCell::default(),
            numbers: RefCell::new(Box::new(unfinished.into_iter().chain(unstarted))),
            position: position.into(),
            started,
            last_saved: Cell::new(started),
        }
    }

    /// How a job is first run. A failure is confirmed with the usual options.
    pub fn options(&self) -> RunOptions<'static> {
        // With several adapters or a bundle, it is the drivers that are under test, with their optimisers.
        let tests_only_compilers = self.environment.chosen_adapter_count == 1
            && matches!(self.campaign.source, Source::Generated(_));
        let effort = if tests_only_compilers { Effort::Least } else { Effort::Usual };
        RunOptions { effort, ..RunOptions::usual(self.environment) }
    }

    /// What first executes the jobs of generated program `number`.
    pub fn route(&self, number: u64) -> Route {
        let is_generated = matches!(self.campaign.source, Source::Generated(_));
        let may_skip_driver = is_generated && self.environment.interprets_first();
        if may_skip_driver && !number.is_multiple_of(DRIVER_SHARE) {
            Route::InterpreterFirst
        } else {
            Route::Both
        }
    }

    /// This includes the time before the campaign was resumed.
    pub fn seconds(&self) -> f64 {
        self.record.summary.seconds + self.started.elapsed().as_secs_f64()
    }

    pub fn is_out_of_time(&self) -> bool {
        self.campaign.time.is_some_and(|time| self.seconds() >= time.as_secs_f64())
    }

    /// The summary as it stands, with the position at which the campaign could be resumed.
    pub fn snapshot(&self) -> CampaignSummary {
        let position = Some(self.position.borrow().clone());
        CampaignSummary { seconds: self.seconds(), position, ..self.summary.borrow().clone() }
    }

    pub async fn save_now_and_then(&self) -> Result<()> {
        if self.last_saved.get().elapsed() >= SAVE_EVERY {
            self.last_saved.set(Instant::now());
            self.store.update_campaign(self.record.id, &self.snapshot()).await?;
        }
        Ok(())
    }

    /// Gives the number of the next program, and marks it as under way. `None` once the runs or the time are used up.
    pub fn start_next_program(&self) -> Option<u64> {
        if self.is_out_of_time() {
            return None;
        }
        let number = self.numbers.borrow_mut().next()?;
        let mut position = self.position.borrow_mut();
        // A smaller number was under way before the campaign was resumed, and is marked already.
        if number >= position.next {
            position.next = number + 1;
            position.under_way.push(number);
        }
        Some(number)
    }

    pub fn finish_program(&self, number: u64) {
        self.position.borrow_mut().under_way.retain(|&other| other != number);
    }

    /// Notes that a finding has occurred. Gives whether the caller had been told of it before.
    pub fn note_occurrence(&self, id: &FindingId) -> bool {
        self.met_after.borrow_mut().entry(id.clone()).or_insert_with(|| self.seconds());
        !self.reported.borrow_mut().insert(id.clone())
    }
}
