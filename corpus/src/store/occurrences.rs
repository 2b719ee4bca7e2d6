//! Reads occurrences. An occurrence is one time that a fault was met.

use model::{Case, FaultName, FindingId, Headline, JobResult, PipelineName};
use sqlx::Row;

use super::rank::{Rank, best_first, failure_hash};
use super::{Result, Store, StoreError, cases, parsed};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OccurrenceId(pub(super) i64);

/// A failing case, and the name of the finding that it belongs to.
#[derive(Clone, Copy)]
pub struct Example<'a> {
    pub name: &'a FaultName,
    pub case: &'a Case,
    pub result: &'a JobResult,
}

/// An occurrence whose case is stored.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Occurrence {
    #[serde(skip)]
    pub id: OccurrenceId,
    /// The key is the same in every database that the occurrence is merged into.
    pub key: String,
    pub pipeline: PipelineName,
    pub lines: usize,
    pub reduced: bool,
}

/// An occurrence, with or without a stored case, and where it was met.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sighting {
    pub occurrence: Occurrence,
    pub has_case: bool,
    pub campaign_started: String,
    pub seed: u64,
    pub program: u64,
}

impl Store {
    /// Returns all occurrences of a finding and of those that were merged into it, the best cases first.
    pub async fn sightings(&self, finding: &Headline) -> Result<Vec<Sighting>> {
        let select = sqlx::query(concat!(
            "SELECT occurrences.id, occurrences.key, pipeline, lines, reduced, counted_only, program, started, summary -> 'seed' AS seed
             FROM occurrences JOIN campaigns ON campaigns.id = campaign_id
             WHERE finding_id IN (SELECT value FROM json_each(?)) ORDER BY ",
            best_first!(),
            ", started, program"
        ));
        let ids = serde_json::to_string(&finding.ids().collect::<Vec<_>>())?;
        let mut found = Vec::new();
        for row in select.bind(ids).fetch_all(&self.pool).await? {
            let occurrence = Occurrence {
                id: OccurrenceId(row.try_get("id")?),
                key: row.try_get("key")?,
                pipeline: parsed(row.try_get("pipeline")?)?,
                lines: row.try_get::<u32, _>("lines")? as usize,
                reduced: row.try_get("reduced")?,
            };
            found.push(Sighting {
                occurrence,
                has_case: !row.try_get::<bool, _>("counted_only")?,
                campaign_started: row.try_get("started")?,
                seed: serde_json::from_str(row.try_get("seed")?)?,
                program: row.try_get::<i64, _>("program")?.cast_unsigned(),
            });
        }
        Ok(found)
    }

    /// Returns the smallest case that an occurrence has so far.
    pub async fn case_of(&self, occurrence: OccurrenceId) -> Result<(Case, JobResult)> {
        // Both reads are in one transaction, since a reduction may be replacing the case.
        let mut transaction = self.pool.begin().await?;
        let select = sqlx::query_scalar("SELECT smallest_case FROM occurrences WHERE id = ?");
        let case = select.bind(occurrence.0).fetch_one(&mut *transaction).await?;
        cases::read(&mut transaction, case).await
    }

    /// Returns up to `most` occurrences with a case for each of `findings`, with the best of each finding first.
    pub async fn occurrences(
        &self,
        findings: impl IntoIterator<Item = &FindingId>,
        most: u32,
    ) -> Result<Vec<Occurrence>, StoreError> {
        let mut found = Vec::new();
        for finding in findings {
            let select = sqlx::query_as(concat!(
                "SELECT id, key, pipeline, lines, reduced FROM occurrences
                 WHERE finding_id = ? AND counted_only = 0 ORDER BY ",
                best_first!(),
                ", key LIMIT ?"
            ));
            let rows: Vec<(i64, String, String, u32, bool)> =
                select.bind(finding.as_str()).bind(most).fetch_all(&self.pool).await?;
            for (id, key, pipeline, lines, reduced) in rows {
                found.push(Occurrence {
                    id: OccurrenceId(id),
                    key,
                    pipeline: parsed(&pipeline)?,
                    lines: lines as usize,
                    reduced,
                });
            }
        }
        Ok(found)
    }

    /// Returns whether the example's finding has a case with certain blame that is reduced or shorter. If so, the example
    /// would not be shown even if its own blame were made certain.
    pub async fn has_better_than(&self, example: Example<'_>) -> Result<bool> {
        let mut rank = Rank::of(example.case, example.result);
        rank.doubtful = example.result.flaky.is_some();
        // Each of the two searches is one range of the index.
        let query = sqlx::query_scalar(
            "SELECT EXISTS (
                 SELECT 1 FROM occurrences WHERE finding_id = ?1 AND counted_only = 0 AND reduced = 1 AND NOT uncertain
             ) OR EXISTS (
                 SELECT 1 FROM occurrences WHERE finding_id = ?1 AND counted_only = 0 AND reduced = 0 AND NOT uncertain
                 AND (doubtful, source_bytes, smallest_hash) < (?2, ?3, ?4)
             )",
        );
        Ok(query
            .bind(example.name.id.as_str())
            .bind(rank.doubtful)
            .bind(rank.source_bytes)
            .bind(rank.smallest_hash)
            .fetch_one(&self.pool)
            .await?)
    }

    /// If this very case has failed in the same way before and was reduced, returns the finding that it ended under.
    pub async fn finding_once_reduced(&self, case: &Case, result: &JobResult) -> Result<Option<FindingId>> {
        let query = sqlx::query_scalar("SELECT finding_id FROM occurrences WHERE original = ? AND reduced");
        let id: Option<String> = query.bind(failure_hash(case, result)).fetch_optional(&self.pool).await?;
        id.as_deref().map(parsed).transpose()
    }

    /// Returns the name of the finding that an occurrence is stored under.
    pub async fn name_of(&self, occurrence: OccurrenceId) -> Result<FaultName> {
        let select = sqlx::query_as(
            "SELECT finding_id, title FROM occurrences JOIN findings ON findings.id = finding_id WHERE occurrences.id = ?",
        );
        let (id, title): (String, String) = select.bind(occurrence.0).fetch_one(&self.pool).await?;
        Ok(FaultName { id: parsed(&id)?, title })
    }
}
