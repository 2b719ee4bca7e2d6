//! The forms with which a person triages a finding, and the preview of a merge.

use maud::{Markup, html};
use model::{Finding, Headline, Status};

use crate::address::Page;
use crate::layout::{link, report_link, status};
use crate::source;

/// What the forms hold. After a refusal, that is what was typed.
#[derive(Clone, Default, serde::Deserialize)]
#[serde(default)]
pub(crate) struct Forms {
    pub status: Option<String>,
    pub link: String,
    pub reason: String,
    pub into: Option<String>,
    pub split: Option<String>,
    /// Why they were refused.
    #[serde(skip)]
    pub refusal: Option<String>,
}

pub(crate) fn triage(finding: &Headline, forms: &Forms) -> Markup {
    let own_page = Page::of_finding(&finding.id);
    let chosen = forms.status.clone().unwrap_or(finding.status.to_string());
    html! {
        @if let Some(refusal) = &forms.refusal { p.warning role="alert" { (refusal) } }
        form #decide method="post" action=(own_page) {
            select name="status" aria-label="Status" { @for status in Status::ALL { option selected[status.to_string() == chosen] { (status) } } }
            input name="link" value=(forms.link) placeholder="Link, if reported" aria-label="Link";
            input name="reason" value=(forms.reason) placeholder="Reason, if ignored" aria-label="Reason";
            button { "Set status" }
        }
        form #merge action=(Page::Merge(finding.id.to_string())) {
            input name="into" value=[&forms.into] placeholder="Another finding's id" aria-label="The finding to merge into" required;
            button { "Preview a merge into it" }
        }
        @for id in &finding.merged {
            form method="post" action=(own_page) { button name="split" value=(id) { "Split off " (id) } }
        }
    }
}

pub(crate) fn merge_preview(duplicate: &Finding, kept: &Finding) -> Markup {
    let side = |role: &str, finding: &Finding| {
        html! {
            section {
                h2 { (role) ": " code { (finding.id) } }
                p { (link(finding)) }
                p { (status(finding.status)) " " (finding.outcome) " in " (finding.pipeline) ", " (finding.count) " times" }
                @if let Some(link) = &finding.link { p { (report_link(link)) } }
                (source::highlighted(&finding.case.source, None))
            }
        }
    };
    html! {
        p {
            "The occurrences of " code { (duplicate.id) } ", also future ones, will count as " code { (kept.id) }
            ". That keeps its title and its status, and will have " (duplicate.count + kept.count) " occurrences."
        }
        @if let Some(link) = kept.link.as_ref().or(duplicate.link.as_ref()) { p { "Its report will be " (report_link(link)) "." } }
        @if (duplicate.outcome, duplicate.stage) != (kept.outcome, kept.stage) {
            p.warning { "They differ in the outcome or in the stage at fault." }
        }
        form #confirm method="post" action=(Page::of_finding(&duplicate.id)) {
            button name="into" value=(kept.id) { "Merge" }
            a href=(Page::of_finding(&duplicate.id)) { "Cancel" }
        }
        div.sides { (side("The duplicate", duplicate)) (side("The one that is kept", kept)) }
    }
}
