//! The list of a finding's occurrences, and the page of each.

use corpus::{Sighting, StoreError};
use maud::{Markup, html};
use model::Headline;

use crate::address::Page;
use crate::layout::{self, copyable, link, time, wide};
use crate::{Site, code};

pub(crate) fn table(finding: &Headline, occurrences: &[Sighting]) -> Markup {
    let without_case = occurrences.iter().filter(|one| !one.has_case).count();
    html! {
        @if without_case > 0 {
            p { "The finding had cases enough when " (without_case) " of these came, so they were only counted. The seed and the number give the program." }
        }
        (wide(&html! {
            table #occurrences {
                thead { tr { th { "Occurrence" } th { "Campaign" } th { "Seed" } th.number { "Program" } th { "Pipeline" } th.number { "Lines" } th { "Case" } } }
                tbody {
                    @for one in occurrences {
                        @let occurrence = &one.occurrence;
                        tr {
                            td { @if one.has_case { a href=(Page::of_occurrence(finding, one)) { code { (occurrence.key) } } } @else { code { (occurrence.key) } } }
                            td.whole { (time(&one.campaign_started)) }
                            td { (one.seed) }
                            td.number { (one.program) }
                            td.whole { (occurrence.pipeline) }
                            td.number { (occurrence.lines) }
                            td.whole { @if !one.has_case { "only counted" } @else if occurrence.reduced { "reduced" } @else { "not reduced" } }
                        }
                    }
                }
            }
        }))
    }
}

impl Site {
    pub(crate) async fn occurrence_page(
        &self,
        finding: &Headline,
        one: &Sighting,
    ) -> Result<String, StoreError> {
        let occurrence = &one.occurrence;
        let (case, result) = self.store.case_of(occurrence.id).await?;
        let database =
            reports::ReproducingOptions { database: self.options.database.clone(), ..Default::default() };
        let file = if case.inputs.is_some() { "case.test" } else { "case.hlsl" };
        let command = format!(
            "hlslsmith findings show {} --occurrence {} --out {file}{database}",
            finding.id, occurrence.key
        );
        let content = html! {
            dl {
                dt { "Finding" } dd { (link(finding)) }
                dt { "Outcome" } dd { (result.label()) " in " (result.pipeline) }
                dt { "At fault" } dd { (reports::blame(&result)) }
                dt { "Met" } dd { "in program " (one.program) " of seed " (one.seed) ", in the campaign of " (time(&one.campaign_started)) }
                @if let Some(adapter) = &result.adapter { dt { "Executed on" } dd { (adapter) } }
            }
            (code::failure(&case, &result, None))
            h2 { "Save it" }
            (copyable("command", &command))
        };
        Ok(layout::page(&format!("Occurrence {}", occurrence.key), &content))
    }
}
