//! Reads findings as users see them: with merges applied, a status, and a best case.

use std::collections::{BTreeMap, HashMap};

use model::{Change, Decision, FaultName, Finding, FindingId, Headline, MergeChange, Status};
use sqlx::Row;
use sqlx::sqlite::SqliteRow;

use super::notes::{Note, NoteKind};
use super::rank::best_first;
use super::{OccurrenceId, Result, Store, StoreError, listing_order, parsed};
use crate::Catalogue;

/// Selects all findings, or those whose ids are in the JSON list `?1`.
const SELECT_FINDINGS: &str = concat!(
    "SELECT findings.id, outcome, stage, title, first_seen, best.id AS occurrence, pipeline, reduced, lines, uncertain,
            (SELECT json_extract(result, '$.flaky', '$.title', '$.passes_on') FROM cases WHERE id = best.smallest_case AND json_valid(result))
                AS of_result,
            (SELECT count(*) FROM occurrences WHERE finding_id = findings.id) AS count
     FROM findings
     JOIN occurrences AS best ON best.id = (
         SELECT id FROM occurrences WHERE finding_id = findings.id ORDER BY ",
    best_first!(),
    ", id LIMIT 1
     )
     WHERE ?1 IS NULL OR findings.id IN (SELECT value FROM json_each(?1))"
);

/// Maps each finding that a user has merged to the finding that it was merged into.
type Merges = HashMap<FindingId, FindingId>;

/// A finding whose case has not been read yet.
struct Listed {
    headline: Headline,
    /// This occurrence has the finding's best case.
    best: OccurrenceId,
}

impl Listed {
    /// Reads a row of [`SELECT_FINDINGS`]. Merges and decisions are not applied yet.
    fn from_row(row: &SqliteRow) -> Result<Self> {
        let (flaky, better_title, passes_on): (_, Option<FaultName>, _) =
            match row.try_get::<Option<&str>, _>("of_result")? {
                Some(json) => serde_json::from_str(json)?,
                None => (None, None, None),
            };
        let id = parsed(row.try_get("id")?)?;
        let first_title: String = row.try_get("title")?;
        let headline = Headline {
            title: better_title.filter(|name| name.id == id).map_or(first_title.clone(), |name| name.title),
            first_title,
            id,
            outcome: parsed(row.try_get("outcome")?)?,
            pipeline: parsed(row.try_get("pipeline")?)?,
            stage: parsed(row.try_get("stage")?)?,
            count: row.try_get::<i64, _>("count")?.unsigned_abs(),
            status: Status::New,
            reduced: row.try_get("reduced")?,
            lines: row.try_get::<u32, _>("lines")? as usize,
            uncertain: row.try_get("uncertain")?,
            flaky,
            passes_on,
            first_seen: row.try_get("first_seen")?,
            link: None,
            catalogue: None,
            former_names: Vec::new(),
            merged: Vec::new(),
            history: Vec::new(),
            merges: Vec::new(),
        };
        Ok(Self { headline, best: OccurrenceId(row.try_get("occurrence")?) })
    }
}

fn current_merges(notes: &[Note<Option<FindingId>>]) -> Merges {
    let mut merges = Merges::new();
    for note in notes {
        match &note.body {
            Some(kept) => merges.insert(note.finding.clone(), kept.clone()),
            None => merges.remove(&note.finding),
        };
    }
    merges
}

/// Gives each merge and each split to the finding that took the duplicate in.
fn add_merge_history(
    findings: &mut BTreeMap<FindingId, Listed>,
    notes: &[Note<Option<FindingId>>],
    merges: &Merges,
) {
    let mut last_kept = HashMap::new();
    for note in notes {
        let taker = match &note.body {
            Some(kept) => {
                last_kept.insert(&note.finding, kept);
                Some(kept)
            }
            None => last_kept.remove(&note.finding),
        };
        if let Some(Listed { headline, .. }) =
            taker.and_then(|taker| findings.get_mut(kept_id(taker, merges)))
        {
            let (at, duplicate) = (note.at.clone(), note.finding.clone());
            headline.merges.push(MergeChange { at, duplicate, is_split: note.body.is_none() });
        }
    }
}

/// Follows the chain of merges from `id` to its end. Databases that merged two findings in opposite ways make a ring, of
/// which the least id is kept.
fn kept_id<'a>(id: &'a FindingId, merges: &'a Merges) -> &'a FindingId {
    let mut chain = vec![id];
    let mut last = id;
    while let Some(next) = merges.get(last) {
        if let Some(start) = chain.iter().position(|&earlier| earlier == next) {
            return chain[start..].iter().min().unwrap_or(&next);
        }
        chain.push(next);
        last = next;
    }
    last
}

/// Returns the ids of all findings that count as the same one as `id`, with `id` among them.
fn merged_with<'a>(id: &'a FindingId, merges: &'a Merges) -> Vec<&'a FindingId> {
    let kept = kept_id(id, merges);
    let mut ids = vec![kept];
    for other in merges.keys() {
        if kept_id(other, merges) == kept {
            ids.push(other);
        }
    }
    ids
}

/// Folds each merged finding into the one that is kept, unless that one has not occurred.
fn apply_merges(findings: &mut BTreeMap<FindingId, Listed>, merges: &Merges) {
    for id in merges.keys() {
        let kept = kept_id(id, merges);
        if kept == id || !findings.contains_key(kept) {
            continue;
        }
        let duplicate = findings.remove(id);
        let Some(Listed { headline, .. }) = findings.get_mut(kept) else { continue };
        headline.merged.push(id.clone());
        headline.merged.sort();
        if let Some(Listed { headline: duplicate, .. }) = duplicate {
            headline.count += duplicate.count;
            if duplicate.first_seen < headline.first_seen {
                headline.first_seen = duplicate.first_seen;
            }
        }
    }
}

/// Marks the findings that are faults of the catalogue. Their titles are the catalogue's, which may have improved.
fn apply_catalogue(findings: &mut BTreeMap<FindingId, Listed>) {
    let Ok(catalogue) = Catalogue::shipped() else { return };
    for Listed { headline, .. } in findings.values_mut() {
        let Some(entry) = headline.ids().find_map(|id| catalogue.entry(id)) else { continue };
        if catalogue.entry(&headline.id).is_some() {
            headline.title = entry.fault_name().title;
            headline.first_title.clone_from(&headline.title);
        }
        headline.status = Status::Known;
        headline.link = entry.link();
        headline.catalogue = Some(entry.note());
    }
}

impl Store {
    /// Lists all findings, or only those that count as the same one as `only`.
    async fn listed(&self, only: Option<&FindingId>) -> Result<Vec<Listed>> {
        let merge_notes = self.notes::<Option<FindingId>>(NoteKind::Merge, None).await?;
        let merges = current_merges(&merge_notes);
        let wanted_ids = match only {
            Some(id) => Some(serde_json::to_string(&merged_with(id, &merges))?),
            None => None,
        };
        let mut findings = BTreeMap::new();
        for row in sqlx::query(SELECT_FINDINGS).bind(wanted_ids).fetch_all(&self.pool).await? {
            let listed = Listed::from_row(&row)?;
            findings.insert(listed.headline.id.clone(), listed);
        }
        apply_merges(&mut findings, &merges);
        add_merge_history(&mut findings, &merge_notes, &merges);
        apply_catalogue(&mut findings);
        for note in self.notes::<FaultName>(NoteKind::Former, None).await? {
            if let Some(Listed { headline, .. }) = findings.get_mut(kept_id(&note.finding, &merges)) {
                headline.former_names.push(note.body);
            }
        }
        let mut links_of_duplicates = HashMap::new();
        for note in self.notes::<Decision>(NoteKind::Decision, None).await? {
            let Some(Listed { headline, .. }) = findings.get_mut(&note.finding) else {
                if let Some(link) = note.body.link() {
                    links_of_duplicates.insert(kept_id(&note.finding, &merges).clone(), link.to_owned());
                }
                continue;
            };
            let decision = note.body;
            headline.status = decision.status();
            if let Some(link) = decision.link() {
                headline.link = Some(link.into());
            }
            headline.history.push(Change { at: note.at, decision });
        }
        let mut findings: Vec<Listed> = findings.into_values().collect();
        // A duplicate's report is about the finding that was kept too.
        for Listed { headline, .. } in findings.iter_mut().filter(|listed| listed.headline.link.is_none()) {
            headline.link = links_of_duplicates.remove(&headline.id);
        }
        findings.sort_by_cached_key(|listed| listing_order::sort_key(&listed.headline));
        Ok(findings)
    }

    pub async fn headlines(&self) -> Result<Vec<Headline>> {
        Ok(self.listed(None).await?.into_iter().map(|listed| listed.headline).collect())
    }

    /// Returns the finding that has this id, or the one that it was merged into.
    pub async fn headline(&self, id: &FindingId) -> Result<Option<Headline>> {
        for Listed { headline, .. } in self.listed(Some(id)).await? {
            if headline.ids().any(|own| own == id) {
                return Ok(Some(headline));
            }
        }
        Ok(None)
    }

    async fn with_case(&self, listed: Listed) -> Result<Finding> {
        let (case, result) = self.case_of(listed.best).await?;
        Ok(Finding { headline: listed.headline, case, result })
    }

    pub async fn findings_where(&self, wanted: impl Fn(&Headline) -> bool) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for listed in self.listed(None).await? {
            if wanted(&listed.headline) {
                findings.push(self.with_case(listed).await?);
            }
        }
        Ok(findings)
    }

    pub async fn findings(&self) -> Result<Vec<Finding>> {
        self.findings_where(|_| true).await
    }

    /// Returns the one finding whose id, or else whose id in an earlier release, starts with `id`, and the occurrence that its case comes from.
    pub async fn finding(&self, id: &str) -> Result<(Finding, OccurrenceId)> {
        let is_meant = |own: &FindingId| !id.is_empty() && own.as_str().starts_with(id);
        let (mut found, others): (Vec<Listed>, Vec<Listed>) =
            self.listed(None).await?.into_iter().partition(|listed| listed.headline.ids().any(is_meant));
        if found.is_empty() {
            found = others;
            found.retain(|listed| listed.headline.former_names.iter().any(|name| is_meant(&name.id)));
        }
        if found.len() > 1 {
            return Err(StoreError::AmbiguousId(id.into()));
        }
        let Some(listed) = found.pop() else { return Err(StoreError::NoSuchFinding(id.into())) };
        let best = listed.best;
        Ok((self.with_case(listed).await?, best))
    }
}
