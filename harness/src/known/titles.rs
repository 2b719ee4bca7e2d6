//! Gives findings the titles that people read.

use corpus::{Example, Store};
use model::{Case, FaultName, Finding, JobResult};
use triggers::Description;

use crate::error::Result;

/// The title of a fault whose case is `reduced`.
fn title_of(reduced: &Case, result: &JobResult) -> String {
    let plain = || Description { subject: "a small shader".into(), setting: String::new() };
    let Description { subject, setting } = triggers::describe(reduced).unwrap_or_else(plain);
    oracles::headline(result, &subject, &setting)
}

/// `result`, with the title for the finding `name`. A title that a user gave stays, and so does one of the catalogue.
pub(crate) fn titled(result: &JobResult, name: &FaultName, reduced: Option<&Case>) -> JobResult {
    let mut result = result.clone();
    if oracles::is_own_name(name, &result) && !model::is_vague(&name.title) {
        let title = match reduced {
            Some(case) => title_of(case, &result),
            None => oracles::headline(&result, "a shader", ""),
        };
        result.inspection.title = Some(FaultName { id: name.id.clone(), title });
    }
    result
}

/// The title that a reduced finding would get now, unless it is not ours to change.
pub fn better_title(finding: &Finding) -> Option<String> {
    if !finding.reduced || !oracles::is_own_name(&finding.name(), &finding.result) {
        return None;
    }
    Some(title_of(&finding.case, &finding.result))
}

/// Gives a title to each reduced finding that an earlier release stored.
pub(crate) async fn add_titles(store: &Store) -> Result<()> {
    for finding in
        store.findings_where(|finding| finding.reduced && finding.title == finding.first_title).await?
    {
        let name = finding.name();
        let result = titled(&finding.result, &name, Some(&finding.case));
        if result != finding.result {
            let (_, occurrence) = store.finding(name.id.as_str()).await?;
            store
                .improve(occurrence, Example { name: &name, case: &finding.case, result: &result }, true)
                .await?;
        }
    }
    Ok(())
}
