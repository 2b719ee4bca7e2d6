//! How the job slots share their time between new programs and the backlog.

use std::cell::RefCell;
use std::time::Instant;

use futures_util::future::LocalBoxFuture;
use tokio::sync::Mutex;

use super::backlog::Claim;
use super::settings::Source;
use super::state::CampaignState;
use super::{findings, generated, own_shaders, reduction, regressions, tally};
use crate::error::{Error, Result};
use crate::pool::WorkerPool;
use crate::triage::OtherWork;

/// A campaign's only slot reduces for this long beyond its share before it tries programs again.
const LONGEST_STRETCH_SECONDS: f64 = 10.0;
/// At most this part of the time, at its end, goes to the backlog alone.
const CLOSING_PART: f64 = 0.2;
/// No program starts in this last part of the time, up to so many seconds, so that what the last ones find can be explained.
const RESERVED_PART: f64 = 0.01;
const MAX_RESERVED_SECONDS: f64 = 120.0;

pub(super) async fn run_slots(state: &CampaignState<'_>) -> Result<()> {
    let slots = (0..state.campaign.slots).map(|slot| run_slot(state, slot == 0));
    let mut pools = futures_util::future::try_join_all(slots).await?;
    if let Some(pool) = pools.first_mut() {
        tally::self_test_suspects(state, pool).await;
    }
    Ok(())
}

/// Gives the slot's workers, which are still warm.
async fn run_slot<'a>(state: &CampaignState<'a>, is_first: bool) -> Result<WorkerPool<'a>> {
    let slots = state.campaign.slots;
    let mut pool = WorkerPool::new(state.environment);
    if is_first && !matches!(state.campaign.source, Source::Bundle(_)) {
        regressions::record_returned_faults(state, &mut pool).await?;
        reduction::queue_earlier_findings(state).await?;
        findings::recheck_earlier_findings(state, &mut pool).await?;
    }
    let spare_pool = Mutex::new(WorkerPool::new(state.environment));
    loop {
        // While there are programs to try, reduction gets at most half of the slots and of their time.
        let mut claim = None;
        if is_closing(state) && !state.is_out_of_time() {
            claim = state.backlog.claim(slots);
        } else if seconds_past_share(state) <= 0.0 && !state.is_out_of_time() {
            claim = state.backlog.claim(slots.div_ceil(2));
        }
        if let Some(claim) = claim {
            reduce_in_turns(state, &mut pool, &spare_pool, &claim).await?;
        } else if !try_next_program(state, &mut pool).await? {
            match state.backlog.claim(slots) {
                Some(claim) if !state.is_out_of_time() => {
                    reduce_in_turns(state, &mut pool, &spare_pool, &claim).await?
                }
                _ => return Ok(pool),
            }
        }
        state.save_now_and_then().await?;
    }
}

fn seconds_past_share(state: &CampaignState<'_>) -> f64 {
    state.backlog.seconds_spent() - state.seconds() * state.campaign.slots as f64 / 2.0
}

/// Whether the backlog needs all the time that is left.
fn is_closing(state: &CampaignState<'_>) -> bool {
    let Some(time) = state.campaign.time else { return false };
    let needed = state.backlog.seconds_needed() / state.campaign.slots as f64;
    time.as_secs_f64() - state.seconds() <= needed.min(CLOSING_PART * time.as_secs_f64())
}

fn is_too_late_to_start(state: &CampaignState<'_>) -> bool {
    let Some(time) = state.campaign.time else { return false };
    time.as_secs_f64() - state.seconds() <= (RESERVED_PART * time.as_secs_f64()).min(MAX_RESERVED_SECONDS)
}

/// With several slots, others go on with programs. A lone one takes turns, so that one long reduction does not hold them up.
async fn reduce_in_turns<'a>(
    state: &CampaignState<'a>,
    pool: &mut WorkerPool<'a>,
    spare_pool: &Mutex<WorkerPool<'a>>,
    claim: &Claim<'_>,
) -> Result<()> {
    let programs = ProgramsMeanwhile { state, pool: spare_pool, claim, failure: RefCell::new(None) };
    let other_work: Option<&dyn OtherWork> = if state.campaign.slots == 1 { Some(&programs) } else { None };
    reduction::reduce_fault(state, pool, claim, other_work).await?;
    programs.failure.take().map_or(Ok(()), Err)
}

struct ProgramsMeanwhile<'s, 'a> {
    state: &'s CampaignState<'a>,
    /// The reducer holds the slot's own workers.
    pool: &'s Mutex<WorkerPool<'a>>,
    claim: &'s Claim<'s>,
    failure: RefCell<Option<Error>>,
}

impl ProgramsMeanwhile<'_, '_> {
    async fn catch_up(&self) {
        let excess = || seconds_past_share(self.state) + self.claim.seconds();
        if excess() < LONGEST_STRETCH_SECONDS {
            return;
        }
        let mut pool = self.pool.lock().await;
        while excess() > 0.0 && !is_closing(self.state) && self.failure.borrow().is_none() {
            let started = Instant::now();
            let tried = try_next_program(self.state, &mut pool).await;
            self.claim.add_pause(started.elapsed());
            match tried {
                Ok(true) => {}
                Ok(false) => break,
                Err(error) => *self.failure.borrow_mut() = Some(error),
            }
        }
    }
}

impl OtherWork for ProgramsMeanwhile<'_, '_> {
    fn take_turn(&self) -> LocalBoxFuture<'_, ()> {
        Box::pin(self.catch_up())
    }
}

/// Gives whether there was one.
async fn try_next_program(state: &CampaignState<'_>, pool: &mut WorkerPool<'_>) -> Result<bool> {
    if is_too_late_to_start(state) {
        return Ok(false);
    }
    let Some(number) = state.start_next_program() else { return Ok(false) };
    try_program(state, pool, number).await?;
    state.finish_program(number);
    state.save_now_and_then().await?;
    Ok(true)
}

async fn try_program(state: &CampaignState<'_>, pool: &mut WorkerPool<'_>, number: u64) -> Result<()> {
    match &state.campaign.source {
        Source::Generated(_) => generated::generate_and_try(state, pool, number).await,
        Source::Shaders(shaders) => own_shaders::try_shader(state, pool, number, shaders).await,
        Source::Bundle(bundle) => {
            let (program, packed) = bundle.unpack(number)?;
            let pipelines: Vec<_> =
                packed.iter().flat_map(|one| one.on_each_adapter(state.environment)).collect();
            generated::try_program(state, pool, number, program, &pipelines).await
        }
        Source::FuzzerInputs(inputs) => match generators::from_fuzzer_input(&inputs[number as usize]) {
            Ok(program) => generated::try_program(state, pool, number, program, &state.pipelines).await,
            Err(error) => {
                tally::skip_for_own_fault(state, number, &error);
                Ok(())
            }
        },
    }
}
