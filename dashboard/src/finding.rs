//! A finding's own page.

use corpus::StoreError;
use maud::{Markup, html};
use model::{Bisection, Finding, Reproduces, Status};
use reports::Draft;

use crate::layout::{self, copyable, status, time};
use crate::{Medium, Site, page_of, source, values};

impl Site {
    pub(crate) async fn finding_page(&self, finding: &Finding, medium: Medium) -> Result<String, StoreError> {
        let (Finding { case, result, .. }, bisection) = (finding, self.store.bisection(&finding.id).await?);
        let draft = Draft::new(finding, bisection.as_ref(), &self.host, (self.tracker)(finding));
        let content = html! {
            (facts(finding, self.known.has(finding)))
            @for sentence in reports::background(finding) { p { (sentence) } }
            @if medium == Medium::Served { (triage(finding)) }
            h2 { "Shader" }
            p { code { (case.flags) } }
            (source::highlighted(&case.source))
            @for (name, text) in &case.includes { details { summary { (name) } (source::highlighted(text)) } }
            h2 { "What happens" }
            pre { (result.detail) }
            ul { @for line in &result.evidence { li { (line) } } }
            (values::compared(result))
            @if !result.steps.is_empty() { h2 { "Stages" } }
            @for step in &result.steps {
                details open[step.blamed && !step.text.is_empty()] { summary { (step.tool) " to " (step.format) ": " (step.verdict) } pre { (step.text) } }
            }
            h2 { "Bisection" }
            @match &bisection {
                Some(bisection) => (bisected(bisection)),
                None => p { "None yet. " code { "hlslsmith bisect " (finding.id) (self.options) } " makes one." },
            }
            h2 { "History" }
            table {
                tr { td.whole { (time(&finding.first_seen)) } td { "first seen" } }
                @for change in &finding.history { tr { td.whole { (time(&change.at)) } td { (change.decision) } } }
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
        dl {
            dt { "Id" } dd { code { (finding.id) } @for id in &finding.merged { ", with " code { (id) } } }
            dt { "Status" } dd {
                (status(finding.status)) " "
                @match &finding.link {
                    Some(link) if link.starts_with("https://") || link.starts_with("http://") => a href=(link) rel="noreferrer" { (link) },
                    Some(other) => (other),
                    None => {},
                }
                @if is_listed { " " small { "listed as known" } }
            }
            dt { "Outcome" } dd { (finding.outcome) " in " (finding.pipeline) }
            dt { "At fault" } dd { (reports::blame(&finding.result)) }
            dt { "Count" } dd { (finding.count) }
            dt { "Case" } dd { (reports::case_size(finding)) }
            @if let Some(adapter) = &finding.result.adapter { dt { "Executed on" } dd { (adapter) } }
        }
    }
}

fn triage(finding: &Finding) -> Markup {
    html! {
        form method="post" action=(page_of(&finding.id)) {
            select name="status" aria-label="Status" { @for &status in Status::ALL { option selected[status == finding.status] { (status) } } }
            input name="link" placeholder="Link, if reported" aria-label="Link";
            input name="reason" placeholder="Reason, if ignored" aria-label="Reason";
            button { "Set status" }
        }
        form method="post" action=(page_of(&finding.id)) {
            input name="into" placeholder="Another finding's id" aria-label="The finding to merge into" required;
            button { "Merge into it" }
        }
        @for id in &finding.merged {
            form method="post" action=(page_of(&finding.id)) { button name="split" value=(id) { "Split off " (id) } }
        }
    }
}

fn bisected(bisection: &Bisection) -> Markup {
    html! {
        ul { @for line in reports::conclusions(bisection) { li { (line) } } }
        table.values {
            @for probe in &bisection.tried { tr { td { (probe.name) } td.fails[probe.fails == Reproduces::Yes].passes[probe.fails == Reproduces::No] { (probe.detail) } } }
        }
    }
}
