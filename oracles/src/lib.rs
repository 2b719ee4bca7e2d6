//! Turns observations into verdicts, titles and blame. Knows nothing of processes, the GPU or SQL.

mod allegation;
mod blame;
mod constructs;
mod diagnostics;
mod interpretation;
mod reference;
mod title;
mod twins;
mod writers;

pub use allegation::alleges_undefined_behaviour;
pub use blame::{Blame, Opinion, Upstream, UpstreamBlame, Witnesses, blame_upstream, blame_wrong_code};
pub use constructs::contains_constructs;
pub use diagnostics::{cites_rule_for_authors, classify_refusal, is_translator_limit};
pub use interpretation::Interpretation;
pub use reference::{Execution, Judgement, Reference, first_difference, missed_expectation};
pub use title::{Symptom, masked_message, title};
pub use twins::added_warning;
pub use writers::writers;
