//! Reads every record of a database, to find one that is damaged before it spreads.

use model::{Bisection, CampaignSummary, Case, Content, Decision, FindingId, Outcome, PipelineName, Stage};
use serde_json::from_str;
use sqlx::Row;
use sqlx::sqlite::SqliteRow;

use super::notes::NoteKind;
use super::{BuildCheck, Damage, Inconsistency, Result, Store, StoreError, cases, corpus_entries, parsed};

/// Each query names the records that have the inconsistency beside it.
const RULES: [(&str, Inconsistency); 10] = [
    (
        "SELECT 'occurrence ' || key FROM occurrences WHERE finding_id NOT IN (SELECT id FROM findings)",
        Inconsistency::MissingFinding,
    ),
    (
        "SELECT 'occurrence ' || key FROM occurrences WHERE campaign_id NOT IN (SELECT id FROM campaigns)",
        Inconsistency::MissingCampaign,
    ),
    (
        "SELECT 'toolchain ' || name FROM campaign_toolchains WHERE campaign_id NOT IN (SELECT id FROM campaigns)",
        Inconsistency::MissingCampaign,
    ),
    (
        "SELECT 'occurrence ' || key FROM occurrences
         WHERE (counted_only = 0 OR coalesce(original_case, smallest_case) IS NOT NULL)
           AND NOT (EXISTS (SELECT 1 FROM cases WHERE id = original_case) AND EXISTS (SELECT 1 FROM cases WHERE id = smallest_case))",
        Inconsistency::MissingCase,
    ),
    (
        "SELECT 'finding ' || id FROM findings
         WHERE NOT EXISTS (SELECT 1 FROM occurrences WHERE finding_id = findings.id AND counted_only = 0)",
        Inconsistency::FindingWithoutCase,
    ),
    (
        "SELECT 'case ' || used FROM (SELECT original_case AS used, id FROM occurrences UNION SELECT smallest_case, id FROM occurrences)
         WHERE used IS NOT NULL GROUP BY used HAVING count(*) > 1",
        Inconsistency::SharedCase,
    ),
    ("SELECT 'case ' || id FROM cases WHERE id NOT BETWEEN 1 AND 1 << 48", Inconsistency::NumberOutOfRange),
    // Times are compared as text, so one in another form would stay the newest for ever.
    (
        "SELECT record FROM (
             SELECT 'campaign ' || key AS record, started AS at FROM campaigns
             UNION ALL SELECT 'finding ' || id, first_seen FROM findings
             UNION ALL SELECT kind || ' note of ' || finding_id, at FROM notes
             UNION ALL SELECT 'corpus entry ' || key, kept_at FROM specimens
         ) WHERE strftime('%Y-%m-%dT%H:%M:%fZ', at) IS NOT at",
        Inconsistency::MalformedTime,
    ),
    (
        "SELECT 'corpus entry ' || key FROM specimens WHERE length(cuts) % 4 != 0 OR length(traits) % 4 != 0",
        Inconsistency::TruncatedList,
    ),
    ("SELECT 'occurrence ' || key FROM occurrences WHERE lines NOT BETWEEN 0 AND 1 << 31", Inconsistency::SizeOutOfRange),
];

type Reader = fn(&SqliteRow) -> Result<()>;

/// Each table has a query whose first column names the record, and a function that reads the other columns.
const TABLES: [(&str, Reader); 6] = [
    ("SELECT 'campaign ' || key, summary FROM campaigns", read_campaign),
    ("SELECT 'toolchain ' || name, origin FROM campaign_toolchains", read_toolchain),
    ("SELECT 'finding ' || id, id, outcome, stage, title FROM findings", read_finding),
    ("SELECT 'occurrence ' || key, pipeline FROM occurrences", read_occurrence),
    ("SELECT kind || ' note of ' || finding_id, finding_id, kind, body FROM notes", read_note),
    ("SELECT 'corpus entry ' || key, key, grammar, bytes FROM specimens", read_corpus_entry),
];

impl Store {
    /// Fails on the first record that could not be listed, reported or run, and names it.
    pub(super) async fn verify(&self) -> Result<()> {
        for (query, read) in TABLES {
            for row in sqlx::query(query).fetch_all(&self.pool).await? {
                let record: String = row.try_get(0)?;
                read(&row).map_err(|error| error.in_record(&record))?;
            }
        }
        for (query, inconsistency) in RULES {
            let record: Option<String> = sqlx::query_scalar(query).fetch_optional(&self.pool).await?;
            if let Some(record) = record {
                return Err(StoreError::Damaged(Damage::Inconsistent(inconsistency)).in_record(&record));
            }
        }
        // Cases can be large, so they are read one at a time.
        let mut connection = self.pool.acquire().await?;
        let select = sqlx::query_as(
            "SELECT id, 'case ' || id || coalesce(
                 (SELECT ' of finding ' || finding_id FROM occurrences WHERE original_case = cases.id OR smallest_case = cases.id), '')
             FROM cases",
        );
        let records: Vec<(i64, String)> = select.fetch_all(&mut *connection).await?;
        for (id, record) in records {
            let (case, _) =
                cases::read(&mut connection, id).await.map_err(|error| error.in_record(&record))?;
            check_textures(&case).map_err(|error| error.in_record(&record))?;
        }
        Ok(())
    }
}

fn read_campaign(row: &SqliteRow) -> Result<()> {
    from_str::<CampaignSummary>(row.try_get("summary")?)?;
    Ok(())
}

fn read_toolchain(row: &SqliteRow) -> Result<()> {
    row.try_get::<&str, _>("origin")?;
    Ok(())
}

fn read_finding(row: &SqliteRow) -> Result<()> {
    parsed::<FindingId>(row.try_get("id")?)?;
    parsed::<Outcome>(row.try_get("outcome")?)?;
    parsed::<Stage>(row.try_get("stage")?)?;
    row.try_get::<&str, _>("title")?;
    Ok(())
}

fn read_occurrence(row: &SqliteRow) -> Result<()> {
    parsed::<PipelineName>(row.try_get("pipeline")?)?;
    Ok(())
}

/// A note's finding need not be in the database: it may have been pruned, or not have occurred yet.
fn read_note(row: &SqliteRow) -> Result<()> {
    parsed::<FindingId>(row.try_get("finding_id")?)?;
    let body = row.try_get("body")?;
    let Ok(kind) = row.try_get::<&str, _>("kind")?.parse() else {
        return Err(StoreError::Damaged(Damage::UnknownNoteKind));
    };
    match kind {
        NoteKind::Decision => drop(from_str::<Decision>(body)?),
        NoteKind::Merge => drop(from_str::<Option<FindingId>>(body)?),
        NoteKind::Check => drop(from_str::<BuildCheck>(body)?),
        NoteKind::Bisection => drop(from_str::<Bisection>(body)?),
        NoteKind::Former => drop(from_str::<model::FaultName>(body)?),
    }
    Ok(())
}

fn read_corpus_entry(row: &SqliteRow) -> Result<()> {
    let key: &str = row.try_get("key")?;
    if key != corpus_entries::key_of(row.try_get("grammar")?, row.try_get("bytes")?) {
        return Err(StoreError::Damaged(Damage::WrongHash));
    }
    Ok(())
}

/// Refuses a texture whose sizes would overflow when the case is written as a test.
fn check_textures(case: &Case) -> Result<()> {
    let Some(inputs) = &case.inputs else { return Ok(()) };
    for resource in &inputs.resources {
        let (Content::Texture(texture) | Content::RwTexture(texture)) = &resource.content else { continue };
        let texels = u64::from(texture.width) * u64::from(texture.height);
        if texture.levels > u32::BITS || texture.channels > 4 || texels > texture.words.len() as u64 {
            return Err(StoreError::Damaged(Damage::ImpossibleTexture(resource.name.clone())));
        }
    }
    Ok(())
}
