//! Markdown in which a compiler's or a user's words stay words.

/// Words between backticks become code, in which nothing is markup.
pub(crate) fn text(words: &str) -> String {
    let words = words.replace(['\n', '\r'], " ");
    let pieces: Vec<&str> = words.split('`').collect();
    let mut markdown = String::new();
    for (position, piece) in pieces.iter().enumerate() {
        let is_quoted = position % 2 == 1;
        // A bar would end a table's cell even inside code, and two quotes side by side would run into each other.
        let is_code = is_quoted
            && position + 1 < pieces.len()
            && !piece.is_empty()
            && !piece.contains('|')
            && !markdown.ends_with('`');
        if is_code {
            markdown += &format!("`{piece}`");
        } else if is_quoted {
            markdown += &escaped(&format!("`{piece}{}", if position + 1 < pieces.len() { "`" } else { "" }));
        } else {
            markdown += &escaped(piece);
        }
    }
    markdown
}

fn escaped(words: &str) -> String {
    let escape = |c: char| match c {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '#' | '@' => format!("\\{c}"),
        _ => c.to_string(),
    };
    words.chars().map(escape).collect()
}

/// `content` stays hidden until a reader asks for it.
pub(crate) fn folded(caption: &str, content: &str) -> String {
    let caption = caption.replace('&', "&amp;").replace('<', "&lt;");
    format!("<details><summary>{caption}</summary>\n\n{content}\n</details>")
}

/// The fence is longer than any run of backticks inside.
pub(crate) fn fenced(language: &str, content: &str) -> String {
    let fence = "`".repeat(content.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", content.trim_end())
}

pub(crate) fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().map(|item| format!("- {}\n", text(&item))).collect()
}

/// Empty without rows.
pub(crate) fn table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let rows: String =
        rows.into_iter().map(|row| format!("| {} |\n", row.map(|cell| text(&cell)).join(" | "))).collect();
    if rows.is_empty() { rows } else { format!("| {} |\n{}|\n{rows}", header.join(" | "), "|---".repeat(N)) }
}

/// With an empty line between those that are not empty. Every document is put together here, so all of it is printable.
pub(crate) fn blocks(parts: impl IntoIterator<Item = String>) -> String {
    parts
        .into_iter()
        .filter(|part| !part.is_empty())
        .map(|part| format!("{}\n", model::printable(part.trim_end())))
        .collect::<Vec<_>>()
        .join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hostile_text_stays_text() {
        assert_eq!(
            table(["Title"], [["a | b <script>\n# @c".into()]]),
            "| Title |\n|---|\n| a \\| b \\<script\\> \\# \\@c |\n"
        );
        assert_eq!(text("`a_b` and `|` or ``<i>`<b>"), "`a_b` and \\`\\|\\` or \\`\\`\\<i\\>\\`\\<b\\>");
        assert_eq!(fenced("hlsl", "/*\n```\n*/\n"), "````hlsl\n/*\n```\n*/\n````\n");
    }
}
