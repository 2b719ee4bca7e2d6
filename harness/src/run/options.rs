//! How a job is run.

use std::cell::RefCell;
use std::collections::HashMap;

use executors::Effort;
use model::{Artifact, JobResult, Outputs, Stage};
use oracles::observation::StageError;
use sandbox::Limits;

use crate::environment::Environment;

#[derive(Clone, Copy)]
pub(crate) struct RunOptions<'a> {
    pub limits: Limits,
    pub effort: Effort,
    /// Set while several pipelines work on one program, and may repeat each other's work.
    pub cache: Option<&'a Cache>,
}

impl RunOptions<'_> {
    /// The user's limits, the driver as applications run it, and no cache.
    pub fn usual(environment: &Environment) -> Self {
        Self { limits: environment.limits, effort: Effort::Usual, cache: None }
    }

    /// For variants of a job that had this fault. The driver's fast mode serves, unless the driver is at fault.
    pub fn to_repeat(fault: &JobResult, environment: &Environment) -> Self {
        let effort = if fault.stage == Some(Stage::Driver) { Effort::Usual } else { Effort::Least };
        Self { effort, ..Self::usual(environment) }
    }
}

/// The results of stages and of executions. Each is kept under a hash of all that went into it.
#[derive(Default)]
pub(crate) struct Cache {
    pub stages: Results<Artifact>,
    pub executions: Results<Outputs>,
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
