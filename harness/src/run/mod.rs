//! Runs one case through one pipeline, and records what each stage did. Nothing here decides whether that is a fault.

pub(crate) mod analysed_case;
pub(crate) mod execute;
mod interpretable;
pub(crate) mod job;
pub(crate) mod listing;
pub(crate) mod observe;
pub(crate) mod options;
pub(crate) mod stage;
pub(crate) mod test_terms;
pub(crate) mod unvalidated;
