//! Faults that are stored, and wait to be reduced.

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;

use corpus::OccurrenceId;
use model::{Case, JobResult, Outcome};
use oracles::Symptom;

use crate::pipeline::Pipeline;

pub(super) struct Unreduced {
    pub pipeline: Pipeline,
    pub occurrence: OccurrenceId,
    pub case: Case,
    pub result: JobResult,
}

impl Unreduced {
    /// Whether reducing one may spare reducing the other. Wrong code has to be reduced to be told apart.
    fn may_repeat(&self, other: &Self) -> bool {
        let alike =
            self.pipeline == other.pipeline && Symptom::of(&self.result) == Symptom::of(&other.result);
        alike && self.result.outcome != Outcome::WrongCode
    }
}

#[derive(Default)]
pub(super) struct Backlog {
    waiting: RefCell<Vec<Unreduced>>,
    claimed: RefCell<Vec<Rc<Unreduced>>>,
}

/// A fault that one slot is reducing.
pub(super) struct Claim<'a> {
    backlog: &'a Backlog,
    fault: Rc<Unreduced>,
}

impl Backlog {
    pub fn push(&self, fault: Unreduced) {
        self.waiting.borrow_mut().push(fault);
    }

    /// The oldest fault that is unlike those in hand, unless `most` are in hand already.
    pub fn claim(&self, most: usize) -> Option<Claim<'_>> {
        let (mut waiting, mut claimed) = (self.waiting.borrow_mut(), self.claimed.borrow_mut());
        let is_free =
            |fault: &Unreduced| claimed.len() < most && !claimed.iter().any(|other| other.may_repeat(fault));
        let position = waiting.iter().position(is_free)?;
        let fault = Rc::new(waiting.remove(position));
        claimed.push(fault.clone());
        Some(Claim { backlog: self, fault })
    }
}

impl Deref for Claim<'_> {
    type Target = Unreduced;

    fn deref(&self) -> &Unreduced {
        &self.fault
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.backlog.claimed.borrow_mut().retain(|fault| !Rc::ptr_eq(fault, &self.fault));
    }
}
