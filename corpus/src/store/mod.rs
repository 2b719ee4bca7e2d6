//! The SQLite store. Each module adds the methods of [`Store`] for one table or one task.

mod campaigns;
mod cases;
mod corpus_entries;
mod error;
mod findings;
mod listing_order;
mod merge;
mod met;
mod migrations;
mod notes;
mod occurrences;
mod open;
mod rank;
mod recording;
mod verify;

use std::str::FromStr;
use std::sync::Arc;

use sqlx::{Sqlite, SqlitePool, Transaction};
use tempfile::TempDir;

pub use campaigns::{CampaignId, CampaignRecord};
pub use corpus_entries::CorpusEntry;
pub use error::{Damage, Inconsistency, OpenFailure, StoreError};
pub use met::MetCase;
pub use notes::BuildCheck;
pub use occurrences::{Example, Occurrence, OccurrenceId, Sighting};

type Result<T, E = StoreError> = std::result::Result<T, E>;

/// An open database. Clones share its one connection.
#[derive(Clone)]
pub struct Store {
    pool: SqlitePool,
    /// A read-only database of an older schema is read through a migrated copy, which this folder holds.
    _copy_folder: Option<Arc<TempDir>>,
}

impl Store {
    /// Returns the current time in the form that the store writes.
    pub async fn now(&self) -> Result<String> {
        Ok(sqlx::query_scalar("SELECT strftime('%Y-%m-%dT%H:%M:%fZ', 'now')").fetch_one(&self.pool).await?)
    }

    /// Starts a transaction that holds the write lock from its start.
    async fn writing(&self) -> Result<Transaction<'static, Sqlite>, sqlx::Error> {
        self.pool.begin_with("BEGIN IMMEDIATE").await
    }
}

/// Parses a stored name, such as that of a pipeline, an outcome or a finding.
fn parsed<T: FromStr>(text: &str) -> Result<T> {
    text.parse().map_err(|_| StoreError::Damaged(Damage::BadName(text.into())))
}
