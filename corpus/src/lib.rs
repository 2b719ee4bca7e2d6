//! Case files, the catalogue of known faults, and the SQLite store. This crate knows nothing of judging or rendering.

mod catalogue;
mod commands;
mod files;
mod known;
mod store;
mod suite;

pub use catalogue::{BadCatalogue, Catalogue, CatalogueCase, CatalogueEntry, Section};
pub use commands::{BuildCommand, list_commands};
pub use files::{
    FileError, Malformed, NotForUpstream, Problem, Reading, Unsupported, check_writable, extension_for,
    read_case, read_stream, split_words, to_hlsl, to_test, to_upstream_test, write_case,
};
pub use known::KnownFaults;
pub use store::{
    BuildCheck, CampaignId, CampaignRecord, CorpusEntry, Damage, Example, Inconsistency, MetCase, Occurrence,
    OccurrenceId, OpenFailure, Sighting, Store, StoreError,
};
pub use suite::{Entry, Expectation, Row, add_to_suite, list_files, list_suite};
