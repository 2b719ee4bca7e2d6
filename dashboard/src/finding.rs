//! A finding's own page.

use corpus::StoreError;
use maud::{Markup, html};
use model::{Bisection, Finding, Reproduces};
use reports::Draft;

use crate::forms::{self, Forms};
use crate::layout::{self, copyable, prose, report_link, status, time};
use crate::{Site, code, occurrence};

impl Site {
    /// A page without `forms` needs no server.
    pub(crate) async fn finding_page(
        &self,
        finding: &Finding,
        forms: Option<&Forms>,
    ) -> Result<String, StoreError> {
        let bisection = self.store.bisection(&finding.id).await?;
        let occurrences = self.store.sightings(finding).await?;
        let draft = Draft::new(finding, bisection.as_ref(), &self.host, (self.tracker)(finding));
        let content = html! {
            (facts(finding, self.known.has(finding)))
            @for sentence in reports::background(finding) { p { (prose(&sentence)) } }
            @if let Some(forms) = forms { (forms::triage(finding, forms)) }
            (code::failure(&finding.case, &finding.result, bisection.as_ref()))
            h2 { "Bisection" }
            @match &bisection {
                Some(bisection) => (bisected(bisection)),
                None => p { "None yet. " code { "hlslsmith bisect " (finding.id) (self.options) } " makes one." },
            }
            h2 { "Occurrences" }
            (occurrence::table(finding, &occurrences))
            h2 { "History" }
            table #history {
                tr { td.whole { (time(&finding.first_seen)) } td { "first seen" } }
                @for (at, event) in finding.events() { tr { td.whole { (time(at)) } td.title { (event) } } }
            }
            h2 { "Reproduce it" }
            (copyable("command", &reports::reproduce_command(finding, &self.options)))
            h2 { "Issue draft" }
            p {
                @if let Some(tracker) = draft.tracker { a href=(tracker) rel="noreferrer" { "The project's tracker" } " " }
                @if let Some(explorer) = &draft.explorer { a href=(explorer) rel="noreferrer" { "Compiler Explorer" } }
            }
            (copyable("draft", &draft.text()))
        };
        Ok(layout::page(&finding.title, &content))
    }
}

fn facts(finding: &Finding, is_listed: bool) -> Markup {
    html! {
        dl #facts {
            dt { "Id" } dd { code { (finding.id) } @for id in &finding.merged { ", with " code { (id) } } }
            dt { "Status" } dd {
                (status(finding.status)) " "
                @if let Some(link) = &finding.link { (report_link(link)) }
                @if is_listed { " " small { "listed as known" } }
            }
            dt { "Outcome" } dd { (finding.outcome) " in " (finding.pipeline) }
            dt { "At fault" } dd { (reports::blame(&finding.result)) }
            dt { "Count" } dd { a href="#occurrences" { (finding.count) } }
            dt { "Case" } dd { (reports::case_size(finding)) }
            @if let Some(adapter) = &finding.result.adapter { dt { "Executed on" } dd { (adapter) } }
        }
    }
}

fn bisected(bisection: &Bisection) -> Markup {
    html! {
        ul { @for line in reports::conclusions(bisection) { li { (line) } } }
        (layout::wide(&html! {
            table.values {
                @for probe in &bisection.tried {
                    tr { td { (probe.name) } td.fails[probe.fails == Reproduces::Yes].passes[probe.fails == Reproduces::No] { (probe.detail) } }
                }
            }
        }))
    }
}
