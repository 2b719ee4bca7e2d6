//! Findings as a web page that needs no network and no script. Knows nothing of processes or wgpu.

use maud::{DOCTYPE, PreEscaped, html};
use reports::{Block, Report};

/// Everything but the style sheet is escaped.
pub fn page(report: &Report) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width";
                title { "hlslsmith report" }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                h1 { "hlslsmith report" }
                @for part in &report.overview { (block(part)) }
                @for section in &report.sections {
                    section id=(section.heading) {
                        h2 { (section.heading) }
                        @for part in &section.blocks { (block(part)) }
                    }
                }
            }
        }
    };
    page.into_string()
}

fn block(block: &Block) -> maud::Markup {
    html! {
        @match block {
            Block::Paragraph(text) => p { (text) },
            Block::List(items) => ul { @for item in items { li { (item) } } },
            Block::Code { text, .. } => pre { code { (text) } },
            Block::Table { header, rows, linked } => table {
                tr { @for name in *header { th { (name) } } }
                @for row in rows {
                    tr {
                        @for (column, cell) in row.iter().enumerate() {
                            td { @if *linked && column == 0 { a href={ "#" (cell) } { (cell) } } @else { (cell) } }
                        }
                    }
                }
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shader_text_stays_text() {
        let overview =
            vec![Block::Code { language: "hlsl", text: "// </code><script>alert(1)</script>".into() }];
        let page = page(&Report { overview, sections: Vec::new() });
        assert!(
            page.contains("<code>// &lt;/code&gt;&lt;script&gt;alert(1)&lt;/script&gt;</code>"),
            "{page}"
        );
    }
}
