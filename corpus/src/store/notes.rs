//! Stores what is said of findings: decisions, merges, the outcome of each build, and bisections.
//!
//! Notes are only ever added, and the newest holds. So merging two databases takes the union of their notes.

use std::collections::BTreeMap;

use model::{Bisection, Decision, FaultName, FindingId, Headline, Outcome, PipelineName, Reproduces};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Result, Store, StoreError, parsed};

/// The kind of a note decides the type of its body.
#[derive(Clone, Copy, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(super) enum NoteKind {
    /// The body is a [`Decision`].
    Decision,
    /// The body is the id of the finding that is kept, or `null` to undo a merge.
    Merge,
    /// The body is a [`BuildCheck`].
    Check,
    /// The body is a [`Bisection`].
    Bisection,
    /// The body is the [`FaultName`] that an earlier release would have given one of the finding's cases.
    Former,
}

impl NoteKind {
    fn stored_name(self) -> &'static str {
        self.into()
    }
}

pub(super) struct Note<T> {
    pub finding: FindingId,
    pub at: String,
    pub body: T,
}

/// What one build made of a finding's case.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BuildCheck {
    pub pipeline: PipelineName,
    /// This identifies the build, and changes when a user rebuilds their own compiler.
    pub build: String,
    pub outcome: Outcome,
    /// This says whether the build has the finding's fault.
    pub fails: Reproduces,
}

impl Store {
    async fn add_note(&self, kind: NoteKind, finding: &FindingId, body: &impl Serialize) -> Result<()> {
        self.add_note_after(None, kind, finding, body).await?;
        Ok(())
    }

    /// Adds a note, and returns whether it did. Given a `count`, it adds nothing unless the finding has exactly that many
    /// notes of this kind.
    async fn add_note_after(
        &self,
        count: Option<usize>,
        kind: NoteKind,
        finding: &FindingId,
        body: &impl Serialize,
    ) -> Result<bool> {
        // A note's time is later than that of the note before it, even within a millisecond or after the clock was set back.
        let insert = sqlx::query(
            "INSERT INTO notes (finding_id, kind, body, at)
             SELECT ?1, ?2, ?3, max(strftime('%Y-%m-%dT%H:%M:%fZ', 'now'), coalesce(strftime('%Y-%m-%dT%H:%M:%fZ', max(at), '+0.001 seconds'), ''))
             FROM notes WHERE kind = ?2 AND finding_id = ?1 HAVING ?4 IS NULL OR count(*) = ?4",
        );
        let insert =
            insert.bind(finding.as_str()).bind(kind.stored_name()).bind(serde_json::to_string(body)?);
        Ok(insert.bind(count.map(|count| count as i64)).execute(&self.pool).await?.rows_affected() == 1)
    }

    /// Returns the notes of one kind, oldest first, for all findings or for `only` one.
    pub(super) async fn notes<T: DeserializeOwned>(
        &self,
        kind: NoteKind,
        only: Option<&FindingId>,
    ) -> Result<Vec<Note<T>>> {
        let select = sqlx::query_as(
            "SELECT finding_id, at, body FROM notes WHERE kind = ?1 AND (?2 IS NULL OR finding_id = ?2) ORDER BY at, body",
        );
        let rows: Vec<(String, String, String)> =
            select.bind(kind.stored_name()).bind(only.map(FindingId::as_str)).fetch_all(&self.pool).await?;
        let mut notes = Vec::new();
        for (finding, at, body) in rows {
            notes.push(Note { finding: parsed(&finding)?, at, body: serde_json::from_str(&body)? });
        }
        Ok(notes)
    }

    pub async fn decide(&self, finding: &FindingId, decision: &Decision) -> Result<()> {
        self.add_note(NoteKind::Decision, finding, decision).await
    }

    /// Stores a decision that follows from the finding's status, and returns whether it did. It does not if another decision
    /// was stored since `finding` was read.
    pub async fn decide_if_current(&self, finding: &Headline, decision: &Decision) -> Result<bool> {
        self.add_note_after(Some(finding.history.len()), NoteKind::Decision, &finding.id, decision).await
    }

    /// From now on `duplicate` counts as `kept`, even if it has not occurred yet.
    pub async fn merge_findings(&self, duplicate: &FindingId, kept: &FindingId) -> Result<()> {
        if duplicate == kept {
            return Err(StoreError::SameFinding(kept.clone()));
        }
        self.add_note(NoteKind::Merge, duplicate, &Some(kept)).await
    }

    pub async fn unmerge(&self, duplicate: &FindingId) -> Result<()> {
        self.add_note(NoteKind::Merge, duplicate, &None::<FindingId>).await
    }

    /// Returns whether anyone has merged this finding into another, even if that was undone.
    pub async fn was_ever_merged(&self, duplicate: &FindingId) -> Result<bool> {
        Ok(!self.notes::<Option<FindingId>>(NoteKind::Merge, Some(duplicate)).await?.is_empty())
    }

    pub async fn add_former_name(&self, finding: &FindingId, name: Option<FaultName>) -> Result<()> {
        let Some(name) = name else { return Ok(()) };
        let earlier = self.notes::<FaultName>(NoteKind::Former, Some(finding)).await?;
        if name.id != *finding && earlier.iter().all(|note| note.body != name) {
            self.add_note(NoteKind::Former, finding, &name).await?;
        }
        Ok(())
    }

    pub async fn add_check(&self, finding: &FindingId, check: &BuildCheck) -> Result<()> {
        self.add_note(NoteKind::Check, finding, check).await
    }

    /// Returns the newest check for each finding and pipeline.
    pub async fn checks(
        &self,
        only: Option<&FindingId>,
    ) -> Result<BTreeMap<(FindingId, PipelineName), BuildCheck>> {
        let mut checks = BTreeMap::new();
        for note in self.notes::<BuildCheck>(NoteKind::Check, only).await? {
            checks.insert((note.finding, note.body.pipeline.clone()), note.body);
        }
        Ok(checks)
    }

    pub async fn add_bisection(&self, finding: &FindingId, bisection: &Bisection) -> Result<()> {
        self.add_note(NoteKind::Bisection, finding, bisection).await
    }

    /// Returns the newest bisection of each finding that has one.
    pub async fn bisections(&self) -> Result<BTreeMap<FindingId, Bisection>> {
        let notes = self.notes(NoteKind::Bisection, None).await?;
        Ok(notes.into_iter().map(|note| (note.finding, note.body)).collect())
    }

    pub async fn bisection(&self, finding: &FindingId) -> Result<Option<Bisection>> {
        let newest = self.notes(NoteKind::Bisection, Some(finding)).await?.pop();
        Ok(newest.map(|note| note.body))
    }
}
