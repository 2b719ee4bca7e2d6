//! Folds another database into this one.

use std::path::Path;

use sqlx::{Connection, SqliteConnection};

use super::occurrences::prune_findings;
use super::{Result, Store, StoreError};

/// Each keeps the better of two rows by an order that both databases agree on, so the order of merging does not matter.
const STATEMENTS: [&str; 13] = [
    "INSERT INTO campaigns (key, started, summary) SELECT key, started, summary FROM other.campaigns WHERE true
     ON CONFLICT (key) DO UPDATE SET summary = excluded.summary
     WHERE (excluded.summary ->> 'seconds', excluded.summary) > (summary ->> 'seconds', summary)",
    "INSERT OR IGNORE INTO campaign_toolchains
     SELECT ours.id, name, origin FROM other.campaign_toolchains
     JOIN other.campaigns AS theirs ON theirs.id = campaign_id JOIN main.campaigns AS ours USING (key)",
    "INSERT INTO findings SELECT * FROM other.findings WHERE true
     ON CONFLICT (id) DO UPDATE SET first_seen = min(first_seen, excluded.first_seen)",
    "INSERT OR IGNORE INTO notes SELECT * FROM other.notes",
    "INSERT INTO specimens SELECT * FROM other.specimens WHERE true
     ON CONFLICT (key) DO UPDATE SET traits = max(traits, excluded.traits), kept_at = max(kept_at, excluded.kept_at)",
    "CREATE TEMP TABLE taken AS
     SELECT theirs.*, (SELECT coalesce(max(id), 0) FROM main.cases) AS shift
     FROM other.occurrences AS theirs LEFT JOIN main.occurrences AS ours USING (key)
     WHERE ours.id IS NULL
        OR (-theirs.split_off, theirs.rank, theirs.finding_id) < (-ours.split_off, ours.rank, ours.finding_id)",
    "INSERT INTO cases
     SELECT id + (SELECT shift FROM taken), source, flags, inputs, expected, details, result FROM other.cases
     WHERE id IN (SELECT original_case FROM taken UNION SELECT smallest_case FROM taken)",
    "CREATE TEMP TABLE replaced AS SELECT original_case, smallest_case FROM main.occurrences WHERE key IN (SELECT key FROM taken)",
    "DELETE FROM main.occurrences WHERE key IN (SELECT key FROM taken)",
    "DELETE FROM main.cases WHERE id IN (SELECT original_case FROM replaced UNION SELECT smallest_case FROM replaced)",
    "INSERT INTO main.occurrences
        (key, finding_id, campaign_id, program, pipeline, original, original_case, smallest_case, rank, lines, uncertain, reduced, split_off)
     SELECT taken.key, finding_id, ours.id, program, pipeline, original, original_case + shift, smallest_case + shift, rank, lines, uncertain, reduced, split_off
     FROM taken JOIN other.campaigns AS theirs ON theirs.id = campaign_id JOIN main.campaigns AS ours ON ours.key = theirs.key",
    "DROP TABLE taken",
    "DROP TABLE replaced",
];

async fn fold(connection: &mut SqliteConnection) -> Result<()> {
    let mut transaction = connection.begin_with("BEGIN IMMEDIATE").await?;
    for statement in STATEMENTS {
        sqlx::query(statement).execute(&mut *transaction).await?;
    }
    prune_findings(&mut transaction).await?;
    Ok(transaction.commit().await?)
}

impl Store {
    /// All or nothing. The other database stays as it is.
    pub async fn merge(&self, other: &Path) -> Result<()> {
        // A snapshot, so that an older format can be migrated, and a campaign can go on writing.
        let folder = tempfile::tempdir().map_err(|error| StoreError::unusable(other, &error))?;
        let copy = folder.path().join("other.db");
        let source = Self::connect(Self::existing(other)?).await?;
        let snapshot = sqlx::query("VACUUM INTO ?").bind(copy.display().to_string());
        snapshot.execute(&source.pool).await.map_err(|error| StoreError::unusable(other, &error))?;
        let snapshot = Self::connect(&copy).await?;
        snapshot.bring_up_to_date(other).await?;
        snapshot.pool.close().await;

        let mut connection = self.pool.acquire().await?;
        sqlx::query("ATTACH ? AS other").bind(copy.display().to_string()).execute(&mut *connection).await?;
        let folded = fold(&mut connection).await;
        sqlx::query("DETACH other").execute(&mut *connection).await?;
        folded
    }
}
