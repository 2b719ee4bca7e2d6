//! How a job is run.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use executors::{Effort, Executed};
use model::{Artifact, JobResult, Stage};
use oracles::observation::StageError;
use sandbox::Limits;

use crate::environment::Environment;

#[derive(Clone, Copy)]
pub(crate) struct RunOptions<'a> {
    pub limits: Limits,
    pub effort: Effort,
    pub route: Route,
    /// Set while several pipelines work on one program, and may repeat each other's work.
    pub cache: Option<&'a Cache>,
}

/// What executes a job, if the interpreter runs beside the pipeline's adapter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Route {
    Both,
    /// The adapter gets only what the interpreter cannot run.
    InterpreterFirst,
}

impl Route {
    /// The quickest that shows `fault` again.
    pub fn to_repeat(fault: &JobResult) -> Self {
        if fault.shows_without_driver() { Self::InterpreterFirst } else { Self::Both }
    }
}

impl RunOptions<'_> {
    /// The user's limits, the driver as applications run it, and no cache.
    pub fn usual(environment: &Environment) -> Self {
        Self { limits: environment.limits, effort: Effort::Usual, route: Route::Both, cache: None }
    }

    /// A user's short time limit is for compilers, and must not fail an adapter's calibration.
    pub fn for_probe(environment: &Environment) -> Self {
        Self { limits: Limits::START_UP, effort: Effort::Least, ..Self::usual(environment) }
    }

    /// For variants of a job that had this fault. The driver's fast mode serves, unless the driver is at fault.
    pub fn to_repeat(fault: &JobResult, environment: &Environment) -> Self {
        let effort = if fault.stage == Some(Stage::Driver) { Effort::Usual } else { Effort::Least };
        Self { effort, route: Route::to_repeat(fault), ..Self::usual(environment) }
    }
}

/// The results of stages, of executions and of listing DXIL. Each is kept under a hash of all that went into it.
#[derive(Default)]
pub(crate) struct Cache {
    pub stages: Results<Artifact>,
    pub executions: Results<Executed>,
    pub listings: Results<Rc<str>>,
}

pub(crate) struct Results<T>(RefCell<HashMap<u64, Result<T, StageError>>>);

impl<T> Default for Results<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T: Clone> Results<T> {
    pub fn get(&self, key: u64) -> Option<Result<T, StageError>> {
        self.0.borrow().get(&key).cloned()
    }

    pub fn insert(&self, key: u64, result: &Result<T, StageError>) {
        self.0.borrow_mut().insert(key, result.clone());
    }
}
