//! Adds occurrences, gives them smaller cases, and moves them between findings.

use model::{FaultName, FindingId, JobResult, Stage};
use sqlx::SqliteConnection;

use super::rank::{Rank, failure_hash, short_hash};
use super::{CampaignId, Example, OccurrenceId, Result, Store, cases, parsed};

/// Once a finding has a reduced case, it keeps this many others. Later occurrences are only counted.
const SPARE_CASES: i64 = 20;
/// A finding without a reduced case keeps this many cases. Later occurrences are only counted.
const WAITING_CASES: i64 = 1000;

/// Adds the finding for a name and a result, unless it is there already.
async fn insert_finding(
    connection: &mut SqliteConnection,
    name: &FaultName,
    result: &JobResult,
) -> Result<FindingId> {
    let FaultName { id, title } = name;
    sqlx::query("INSERT OR IGNORE INTO findings (id, outcome, stage, title) VALUES (?, ?, ?, ?)")
        .bind(id.as_str())
        .bind(result.outcome.to_string())
        .bind(result.stage.unwrap_or(Stage::Nobody).to_string())
        .bind(title)
        .execute(connection)
        .await?;
    Ok(id.clone())
}

/// If a finding's last case has moved to `finding`, the occurrences that are only counted go with it.
async fn move_caseless_occurrences(connection: &mut SqliteConnection, finding: &FindingId) -> Result<()> {
    let follow = sqlx::query(
        "UPDATE occurrences SET finding_id = ?
         WHERE finding_id IN (SELECT finding_id FROM occurrences GROUP BY finding_id HAVING min(counted_only) = 1)",
    );
    follow.bind(finding.as_str()).execute(connection).await?;
    Ok(())
}

/// Deletes the findings that have no occurrence left.
pub(super) async fn prune_findings(connection: &mut SqliteConnection) -> Result<()> {
    let prune =
        "DELETE FROM findings WHERE NOT EXISTS (SELECT 1 FROM occurrences WHERE finding_id = findings.id)";
    sqlx::query(prune).execute(connection).await?;
    Ok(())
}

impl Store {
    /// Records that program number `program` of a campaign failed. The occurrence is returned if it is new and its case
    /// was kept.
    pub async fn record(
        &self,
        campaign: CampaignId,
        program: u64,
        example: Example<'_>,
    ) -> Result<(FindingId, Option<OccurrenceId>)> {
        let Example { name, case, result } = example;
        let mut transaction = self.writing().await?;
        let finding = insert_finding(&mut transaction, name, result).await?;
        let campaign_key: String = sqlx::query_scalar("SELECT key FROM campaigns WHERE id = ?")
            .bind(campaign.0)
            .fetch_one(&mut *transaction)
            .await?;
        let original = failure_hash(case, result);
        let key = short_hash(&format!("{campaign_key} {program} {finding} {original}"));
        let (kept_cases, has_reduced_case, is_repeat): (i64, bool, bool) = sqlx::query_as(
            "SELECT count(*), coalesce(max(reduced), 0), EXISTS (SELECT 1 FROM occurrences WHERE key = ?2)
             FROM occurrences WHERE finding_id = ?1 AND counted_only = 0",
        )
        .bind(finding.as_str())
        .bind(&key)
        .fetch_one(&mut *transaction)
        .await?;
        if is_repeat {
            return Ok((finding, None));
        }
        // Unrelated faults share a vague title, so under one a reduced case does not stand for the others.
        let counted_only = if has_reduced_case && !model::is_vague(&name.title) {
            kept_cases > SPARE_CASES
        } else {
            kept_cases >= WAITING_CASES
        };
        let mut case_id = None;
        let mut rank = Rank::default();
        if !counted_only {
            case_id = Some(cases::insert(&mut transaction, case, result).await?);
            rank = Rank::of(case, result);
        }
        let occurrence = sqlx::query_scalar(
            "INSERT INTO occurrences (
                 key, finding_id, campaign_id, program, pipeline, original, original_case, smallest_case, lines, uncertain,
                 counted_only, doubtful, source_bytes, smallest_hash
             ) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7, ?8, ?9, ?10, ?11, ?12, ?13) RETURNING id",
        )
        .bind(key)
        .bind(finding.as_str())
        .bind(campaign.0)
        .bind(program.cast_signed())
        .bind(result.pipeline.to_string())
        .bind(original)
        .bind(case_id)
        .bind(case.source.lines().count() as i64)
        .bind(result.uncertain)
        .bind(counted_only)
        .bind(rank.doubtful)
        .bind(rank.source_bytes)
        .bind(rank.smallest_hash)
        .fetch_one(&mut *transaction)
        .await?;
        transaction.commit().await?;
        if counted_only {
            return Ok((finding, None));
        }
        Ok((finding, Some(OccurrenceId(occurrence))))
    }

    /// Gives an occurrence a smaller case, and moves it to the finding with the example's name unless a user has
    /// split it off. The case that was first found stays. A finding that is left without occurrences is deleted.
    pub async fn improve(
        &self,
        occurrence: OccurrenceId,
        example: Example<'_>,
        reduced: bool,
    ) -> Result<FindingId> {
        let Example { name, case, result } = example;
        let mut transaction = self.writing().await?;
        let (old_case, old_finding): (i64, String) =
            sqlx::query_as("SELECT smallest_case, finding_id FROM occurrences WHERE id = ?")
                .bind(occurrence.0)
                .fetch_one(&mut *transaction)
                .await?;
        let titled_finding = insert_finding(&mut transaction, name, result).await?;
        let new_case = cases::insert(&mut transaction, case, result).await?;
        let rank = Rank::of(case, result);
        let (finding, original_case): (String, i64) = sqlx::query_as(
            "UPDATE occurrences
             SET finding_id = iif(split_off, finding_id, ?), smallest_case = ?, lines = ?, uncertain = ?,
                 counted_only = 0, reduced = ?, doubtful = ?, source_bytes = ?, smallest_hash = ?
             WHERE id = ? RETURNING finding_id, original_case",
        )
        .bind(titled_finding.as_str())
        .bind(new_case)
        .bind(case.source.lines().count() as i64)
        .bind(result.uncertain)
        .bind(reduced)
        .bind(rank.doubtful)
        .bind(rank.source_bytes)
        .bind(rank.smallest_hash)
        .bind(occurrence.0)
        .fetch_one(&mut *transaction)
        .await?;
        if old_case != original_case {
            sqlx::query("DELETE FROM cases WHERE id = ?").bind(old_case).execute(&mut *transaction).await?;
        }
        let finding: FindingId = parsed(&finding)?;
        if old_finding != finding.as_str() {
            move_caseless_occurrences(&mut transaction, &finding).await?;
        }
        prune_findings(&mut transaction).await?;
        transaction.commit().await?;
        Ok(finding)
    }

    /// Makes an occurrence a finding of its own.
    pub async fn split_off(&self, occurrence: OccurrenceId, title: &str) -> Result<FindingId> {
        let (_, result) = self.case_of(occurrence).await?;
        let mut transaction = self.writing().await?;
        let id = insert_finding(&mut transaction, &FaultName::of(&result, title), &result).await?;
        let update = sqlx::query("UPDATE occurrences SET finding_id = ?, split_off = 1 WHERE id = ?");
        update.bind(id.as_str()).bind(occurrence.0).execute(&mut *transaction).await?;
        move_caseless_occurrences(&mut transaction, &id).await?;
        prune_findings(&mut transaction).await?;
        transaction.commit().await?;
        Ok(id)
    }
}
