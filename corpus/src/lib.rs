//! Case files and the SQLite store. Knows nothing of judging or rendering.

mod files;
mod store;

pub use files::{FileError, check_writable, read_case, to_hlsl, to_test, write_case};
pub use store::{CampaignId, CampaignRecord, Example, OccurrenceId, Store, StoreError};
