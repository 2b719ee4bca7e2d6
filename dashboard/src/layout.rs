//! What the pages share. maud escapes every text that goes into them, and [`page`] makes it printable.

use maud::{DOCTYPE, Markup, html};
use model::{FindingId, Headline, Status};

use crate::address::Page;

pub(crate) const TITLE_END: &str = " · hlslsmith";

pub(crate) fn page(heading: &str, content: &Markup) -> String {
    page_with(heading, &html! {}, content)
}

fn page_with(heading: &str, head: &Markup, content: &Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                (head)
                title { (heading) (TITLE_END) }
                link rel="icon" href="data:,";
                link rel="stylesheet" href="style.css";
                script defer src="site.js" {}
            }
            body {
                nav {
                    strong { "hlslsmith" }
                    @for page in Page::IN_MENU {
                        @let label = page.heading().unwrap_or_default();
                        a href=(page) aria-current=[(label == heading).then_some("page")] { (label) }
                    }
                }
                main { h1 { (prose(heading)) } (content) }
            }
        }
    };
    model::printable(&page.into_string())
}

/// The page of an id that now stands for another finding. It leads on by itself.
pub(crate) fn moved(id: &FindingId, finding: &Headline) -> String {
    let head = html! { meta http-equiv="refresh" content={ "0; url=" (Page::of_finding(&finding.id)) }; };
    page_with(id.as_str(), &head, &html! { p { "This id now stands for " (link(finding)) "." } })
}

/// A sentence, with what it has between backticks as code.
pub(crate) fn prose(text: &str) -> Markup {
    let is_balanced = text.matches('`').count().is_multiple_of(2);
    html! {
        @if is_balanced {
            @for (position, piece) in text.split('`').enumerate() { @if position % 2 == 1 { code { (piece) } } @else { (piece) } }
        } @else {
            (text)
        }
    }
}

pub(crate) fn status(status: Status) -> Markup {
    html! { span class={ "status " (status) } { (status) } }
}

/// To the minute.
pub(crate) fn time(utc: &str) -> String {
    utc.get(..16).unwrap_or(utc).replace('T', " ")
}

pub(crate) fn link(finding: &Headline) -> Markup {
    html! { a href=(Page::of_finding(&finding.id)) { (prose(&finding.title)) } }
}

/// A database of an earlier release may hold any text in place of a link.
pub(crate) fn report_link(link: &str) -> Markup {
    html! { @if model::is_link(link) { a href=(link) rel="noreferrer" { (link) } } @else { (link) } }
}

/// A table that scrolls by itself where the window is too narrow for it.
pub(crate) fn wide(table: &Markup) -> Markup {
    html! { div.wide { (table) } }
}

/// All that a search should find a finding by.
fn searched_text(finding: &Headline) -> String {
    let ids = finding.ids().chain(finding.former_names.iter().map(|name| &name.id));
    let ids: Vec<&str> = ids.map(FindingId::as_str).collect();
    let Headline { status, outcome, stage, pipeline, title, link, .. } = finding;
    format!(
        "{} {status} {outcome} {stage} {pipeline} {title} {}",
        ids.join(" "),
        link.as_deref().unwrap_or_default()
    )
}

pub(crate) fn findings_table<'a>(findings: impl IntoIterator<Item = &'a Headline>) -> Markup {
    html! {
        table.findings {
            thead { tr {
                th data-column="id" { "Id" } th data-column="status" { "Status" } th data-column="title" { "Title" }
                th data-column="stage" { "At fault" } th data-column="pipeline" { "Pipeline" }
                th.number data-column="count" { "Count" } th.number data-column="lines" { "Lines" }
            } }
            tbody {
                @for finding in findings {
                    tr data-status=(finding.status) data-stage=(finding.stage) data-outcome=(finding.outcome) data-text=(searched_text(finding)) {
                        td { code { (finding.id) } }
                        td { (status(finding.status)) }
                        td.title { (link(finding)) @if let Some(build) = &finding.passes_on { " " small { "passes on " (build) } } }
                        td.whole { (finding.stage) @if finding.uncertain { " " small { "(uncertain)" } } }
                        td.whole { (finding.pipeline) }
                        td.number data-label="count" { (finding.count) }
                        td.number data-label="lines" { (finding.lines) }
                    }
                }
            }
        }
    }
}

pub(crate) fn copyable(label: &str, text: &str) -> Markup {
    html! { div.copyable { button type="button" data-copy { "Copy " (label) } pre { (text) } } }
}
