//! Shows what a campaign is doing, on standard error.

use std::cell::Cell;
use std::time::Duration;

use harness::Event;
use indicatif::ProgressBar;
use model::CampaignSummary;

use crate::output::note;

/// How often a log without a terminal gets a line of progress.
const LOG_SECONDS: f64 = 60.0;

pub(super) struct Progress {
    /// It is hidden without a terminal.
    bar: ProgressBar,
    logged_at: Cell<f64>,
}

pub(super) fn totals(summary: &CampaignSummary) -> String {
    format!(
        "{} programs, {} jobs in {:.1} s",
        summary.programs,
        summary.total(|tally| tally.jobs),
        summary.seconds
    )
}

fn status(summary: &CampaignSummary) -> String {
    let mut faults = 0;
    let mut shares = Vec::new();
    for (name, tally) in &summary.pipelines {
        for (outcome, count) in &tally.outcomes {
            if outcome.is_fault() {
                faults += count;
            }
        }
        if tally.jobs > 0 {
            shares.push(format!("{name} {:.0}%", tally.completion()));
        }
    }
    format!("{}, {faults} failed; ran to the end: {}", totals(summary), shares.join(", "))
}

impl Progress {
    pub fn start() -> Self {
        let bar = ProgressBar::new_spinner().with_message("starting workers");
        bar.enable_steady_tick(Duration::from_millis(200));
        Self { bar, logged_at: Cell::new(0.0) }
    }

    pub fn finish(self) {
        self.bar.finish_and_clear();
    }

    pub fn show(&self, event: &Event<'_>) {
        match event {
            Event::Found { is_repeat: true, .. } => {}
            Event::Surveying => {
                self.print("running the catalogue's cases, to see which faults the builds have".into())
            }
            Event::Found { id, title, result, program, is_repeat: false, is_catalogued } => {
                let known = if *is_catalogued { ", known" } else { "" };
                self.print(format!(
                    "program {program}: {} in {}{known}: {id} {title}",
                    result.label(),
                    result.pipeline
                ));
            }
            Event::Changed { id, title, decision } => self.print(format!("{decision}: {id} {title}")),
            Event::Reduced { id, title, lines } => {
                self.print(format!("reduced to {lines} lines: {id} {title}"))
            }
            Event::Skipped { program, why } => self.print(format!("program {program} is skipped: {why}")),
            Event::Progress(summary) => {
                self.bar.set_message(status(summary));
                if self.bar.is_hidden() && summary.seconds >= self.logged_at.get() + LOG_SECONDS {
                    self.logged_at.set(summary.seconds);
                    self.print(status(summary));
                }
            }
        }
    }

    fn print(&self, line: String) {
        self.bar.suspend(|| note(line));
    }
}
