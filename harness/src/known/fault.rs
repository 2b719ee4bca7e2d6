//! One known fault, and what it would take for a failure to be that fault.

use std::cell::{OnceCell, RefCell};

use corpus::CatalogueEntry;
use model::{Case, FaultName, JobResult, Outcome, Stage};
use oracles::Symptom;
use triggers::{Outline, Trigger};

/// A reduced case, each part of which is needed for its failure.
pub(super) struct ReducedCase {
    pub failure: Failure,
    pub outline: Outline,
    /// `None` if the case has nothing to tell it by.
    pub trigger: Option<Trigger>,
}

impl ReducedCase {
    pub fn of(failure: Failure) -> Option<Self> {
        let outline = Outline::of(&failure.case)?;
        Some(Self { trigger: triggers::learn(&outline), outline, failure })
    }
}

#[derive(Clone)]
pub(crate) struct Failure {
    pub case: Case,
    pub result: JobResult,
}

pub(crate) struct KnownFault {
    pub name: FaultName,
    pub(super) origin: Origin,
    /// What its reduced cases have shown. For a fault of the catalogue, these are forms that the entry lacks.
    pub(super) forms: RefCell<Vec<Form>>,
    /// Its stored case, which is parsed when it is first compared with another.
    reduced_case: OnceCell<Option<ReducedCase>>,
}

pub(super) enum Origin {
    Catalogue(&'static CatalogueEntry),
    Stored { case: Box<Case>, result: Box<JobResult> },
}

/// A trigger that was learned from a reduced case, and how that case failed.
#[derive(Clone, PartialEq)]
pub(super) struct Form {
    pub trigger: Trigger,
    pub outcome: Outcome,
    pub message: Option<String>,
}

impl Form {
    pub fn new(trigger: Trigger, result: &JobResult) -> Self {
        Self { trigger, outcome: result.outcome, message: Symptom::of(result).portable_message() }
    }
}

/// How much a failure has in common with a fault whose trigger it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    /// It fails in another way.
    Trigger,
    /// It has the outcome, but the trigger is common. Taking that out of a whole program would cure many a fault.
    Outcome,
    /// It has the outcome, and a narrow trigger or the message.
    Close,
}

impl KnownFault {
    pub(super) fn catalogued(entry: &'static CatalogueEntry) -> Self {
        Self {
            name: entry.fault_name(),
            origin: Origin::Catalogue(entry),
            forms: RefCell::default(),
            reduced_case: OnceCell::new(),
        }
    }

    pub(super) fn stored(name: FaultName, case: Case, result: JobResult) -> Self {
        Self {
            name,
            origin: Origin::Stored { case: case.into(), result: result.into() },
            forms: RefCell::default(),
            reduced_case: OnceCell::new(),
        }
    }

    pub fn entry(&self) -> Option<&'static CatalogueEntry> {
        match self.origin {
            Origin::Catalogue(entry) => Some(entry),
            Origin::Stored { .. } => None,
        }
    }

    /// `None` for a fault of the catalogue, and for a case that our front end cannot read.
    pub(super) fn reduced_case(&self) -> Option<&ReducedCase> {
        let Origin::Stored { case, result } = &self.origin else { return None };
        let parse = || ReducedCase::of(Failure { case: (**case).clone(), result: (**result).clone() });
        self.reduced_case.get_or_init(parse).as_ref()
    }

    pub(super) fn add_form(&self, form: Form) {
        let mut forms = self.forms.borrow_mut();
        if !forms.contains(&form) {
            forms.push(form);
        }
    }

    /// Whether the tool that `result` blames is the one with this fault.
    pub(super) fn is_of_culprit(&self, result: &JobResult) -> bool {
        match &self.origin {
            Origin::Catalogue(entry) => {
                let has_back_end = || entry.rows().any(|row| row.pipeline == result.culprit());
                let has_driver = || result.driver() == Some(toolchains::catalog::LAVAPIPE);
                result.stage == Some(entry.stage)
                    && (entry.stage != Stage::Dxc || has_back_end())
                    && (entry.stage != Stage::Driver || has_driver())
            }
            Origin::Stored { result: own, .. } => {
                // What stops before any output may be in the front end, which the back ends share.
                let may_be_shared = matches!(own.outcome, Outcome::Crash | Outcome::Rejected | Outcome::Hang);
                own.stage == result.stage
                    && (may_be_shared || own.culprit() == result.culprit())
                    && (own.stage != Some(Stage::Driver) || own.driver() == result.driver())
            }
        }
    }

    /// Its triggers that occur in `outline`. `message_here` is what its own case makes the same build say.
    pub(super) fn triggers_in(
        &self,
        outline: &Outline,
        result: &JobResult,
        message_here: Option<&str>,
    ) -> Vec<(Trigger, Likeness)> {
        let symptom = Symptom::of(result);
        let says_the_same = message_here.is_some() && symptom.telling_message() == message_here;
        let mut found = Vec::new();
        if let Origin::Catalogue(entry) = self.origin {
            let is_listed = entry.says.iter().any(|phrase| result.detail.contains(phrase));
            let has_outcome = entry.shows_as(result.outcome) && (entry.says.is_empty() || is_listed);
            let narrow = entry.triggers.iter().map(|trigger| (trigger, true));
            let all = narrow.chain(entry.signs.iter().map(|sign| (sign, false)));
            for (trigger, is_narrow) in all.filter(|(trigger, _)| trigger.occurs_in(outline)) {
                // Where a release goes on to do harm, a build with assertions may stop at any of several.
                let is_early_warning = is_narrow && symptom.is_assertion() && entry.shows_in_a_release();
                let likeness =
                    if says_the_same || is_early_warning || (has_outcome && (is_narrow || is_listed)) {
                        Likeness::Close
                    } else if has_outcome && (symptom.telling_message().is_none() || message_here.is_none()) {
                        Likeness::Outcome
                    } else {
                        Likeness::Trigger
                    };
                found.push((trigger.clone(), likeness));
            }
        }
        for form in self.forms.borrow().iter().filter(|form| form.trigger.occurs_in(outline)) {
            let has_message = form.message == symptom.portable_message();
            // An offset into a module is left out of a form's message, and without it one crash is like another.
            let is_telling =
                has_message && form.message.is_some() && form.message.as_deref() == symptom.telling_message();
            let likeness = if form.outcome != result.outcome {
                Likeness::Trigger
            } else if form.trigger.is_narrow() || says_the_same || is_telling {
                Likeness::Close
            } else if has_message || form.trigger.is_distinct() {
                Likeness::Outcome
            } else {
                Likeness::Trigger
            };
            found.push((form.trigger.clone(), likeness));
        }

        found
    }

    /// Whether the failure has one of its triggers, and the outcome that goes with that.
    pub(super) fn may_fit(&self, outline: &Outline, result: &JobResult) -> bool {
        self.triggers_in(outline, result, None).iter().any(|(_, likeness)| *likeness > Likeness::Trigger)
    }

    /// Whether it is known to fail in this way. A build keeps its name when it changes, and may then fail on an old case for
    /// a new reason.
    pub fn has_shown_as(&self, result: &JobResult) -> bool {
        match &self.origin {
            Origin::Catalogue(entry) => entry.shows_as(result.outcome),
            Origin::Stored { result: own, .. } => {
                Symptom::of(own).portable_message() == Symptom::of(result).portable_message()
            }
        }
    }

    /// Whether it is chance which programs show it, so that two builds which both have it can differ on one program.
    pub(super) fn is_erratic(&self) -> bool {
        match &self.origin {
            Origin::Catalogue(entry) => entry.damages_memory,
            Origin::Stored { result, .. } => result.flaky.is_some(),
        }
    }

    pub(super) fn may_crash(&self) -> bool {
        match &self.origin {
            Origin::Catalogue(entry) => entry.shows_as(Outcome::Crash),
            Origin::Stored { result, .. } => result.outcome == Outcome::Crash,
        }
    }

    /// Whether the message of `result` names this fault, whatever the program.
    pub(super) fn is_named_by(&self, result: &JobResult) -> bool {
        let symptom = Symptom::of(result);
        if !symptom.names_its_cause() {
            // A crash whose case has no trigger needs none, so there is nothing to take out.
            let is_same_crash =
                |own: &JobResult| result.outcome == Outcome::Crash && Symptom::of(own) == symptom;
            return matches!(&self.origin, Origin::Stored { result: own, .. } if is_same_crash(own))
                && symptom.telling_message().is_some()
                && self.forms.borrow().is_empty();
        }
        match &self.origin {
            Origin::Catalogue(entry) => asserts(entry, &symptom),
            Origin::Stored { result: own, .. } => {
                oracles::name_by_message(own) == oracles::name_by_message(result)
            }
        }
    }
}

/// Whether the symptom is the assertion that `entry` lists.
pub(super) fn asserts(entry: &CatalogueEntry, symptom: &Symptom) -> bool {
    match (&entry.assertion, symptom.message()) {
        (Some(assertion), Some(message)) => symptom.is_assertion() && message.contains(assertion),
        _ => false,
    }
}
