//! A shader with colours and line numbers.

use hlsl::syntax::{PieceKind, pieces};
use maud::{Markup, html};

const KEYWORDS: &str = "break case cbuffer column_major const continue default discard do else enum false for groupshared if in inout \
    namespace operator out register return row_major static struct switch template this true typedef typename uniform void while";

fn class(kind: PieceKind, piece: &str) -> Option<&'static str> {
    match kind {
        PieceKind::Word if KEYWORDS.split(' ').any(|keyword| keyword == piece) => Some("keyword"),
        PieceKind::Word
            if hlsl::Type::builtin(piece).is_some()
                || piece.ends_with("Buffer")
                || piece.contains("Texture") =>
        {
            Some("type")
        }
        PieceKind::Number | PieceKind::Quoted => Some("literal"),
        PieceKind::Gap if !piece.trim().is_empty() => Some("comment"),
        _ => None,
    }
}

pub(crate) fn highlighted(source: &str, marked_line: Option<usize>) -> Markup {
    let coloured = html! {
        @for (kind, piece) in pieces(source) {
            @match class(kind, piece) { Some(class) => span class=(class) { (piece) }, None => (piece) }
        }
    };
    numbered(source, &coloured, marked_line)
}

/// `content` is `text`, perhaps with colours. Lines count from 1.
pub(crate) fn numbered(text: &str, content: &Markup, marked_line: Option<usize>) -> Markup {
    html! {
        div.source {
            pre.lines aria-hidden="true" {
                @for number in 1..=text.lines().count() { @if marked_line == Some(number) { mark { (number) } } @else { (number) } "\n" }
            }
            // A browser drops a line end at the start of `pre`, which `code` protects.
            pre { code { (content) } }
        }
    }
}
