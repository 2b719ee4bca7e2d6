use std::ops::RangeInclusive;

use crate::error::{Error, Place};
use crate::syntax::Span;
use crate::syntax::lexer::tokenize;

/// Preprocessed text, which knows where each of its tokens came from.
#[derive(Debug, Default)]
pub struct Source {
    text: String,
    files: Vec<File>,
    /// For each token, its offset in `text` and its origin. Empty if `text` is the main file itself.
    origins: Vec<(u32, u32)>,
    /// Why a compiler may see another text.
    pub(crate) doubt: Option<Error>,
    /// Why that text may mean something else, whichever compiler reads it.
    pub(crate) left_open: Option<String>,
    /// A macro that has our value only in the back end of DXC that the flags name.
    pub(crate) for_one_compiler: Option<String>,
}

#[derive(Debug)]
struct File {
    name: String,
    text: String,
    /// The origin of its first byte. Origins count through all files.
    base: u32,
    line_starts: Vec<u32>,
}

impl Source {
    pub(super) fn verbatim(text: &str) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Gives the origin of the file's first byte.
    pub(super) fn add_file(&mut self, name: &str, text: &str) -> u32 {
        let base = self.files.last().map_or(0, |last| last.base + last.text.len() as u32 + 1);
        let line_starts = text.match_indices('\n').map(|(at, _)| base + at as u32 + 1).collect();
        self.files.push(File { name: name.into(), text: text.into(), base, line_starts });
        base
    }

    pub(super) fn push(&mut self, token: &str, origin: u32) {
        self.origins.push((self.text.len() as u32, origin));
        self.text.extend([token, " "]);
    }

    fn file(&self, origin: u32) -> Option<&File> {
        self.files[..self.files.partition_point(|file| file.base <= origin)].last()
    }

    pub(super) fn line(&self, origin: u32) -> usize {
        self.file(origin).map_or(0, |file| 1 + file.line_starts.partition_point(|&start| start <= origin))
    }

    /// From the first to the last token that was written in these columns of a line. `file` is empty for the main file.
    fn span_at(&self, file: &str, line: usize, columns: RangeInclusive<usize>) -> Option<Span> {
        let (text, base) = match self.files.iter().find(|known| known.name == file) {
            Some(known) => (&known.text, known.base as usize),
            None => (&self.text, 0),
        };
        let mut lines = text.split_inclusive('\n');
        let line_start = base + lines.by_ref().take(line.checked_sub(1)?).map(str::len).sum::<usize>();
        let line_length = lines.next()?.len();
        let first = line_start + columns.start().saturating_sub(1).min(line_length);
        let wanted = first..line_start + line_length.min(*columns.end());

        let mut span: Option<Span> = None;
        for token in tokenize(&self.text) {
            let origin = match self.origins.binary_search_by_key(&token.span.start, |&(offset, _)| offset) {
                Ok(at) => self.origins[at].1,
                Err(_) if self.origins.is_empty() => token.span.start,
                Err(_) => continue,
            };
            if wanted.contains(&(origin as usize)) {
                span.get_or_insert(token.span).end = token.span.end;
            }
        }
        span
    }

    /// For an error whose span holds origins.
    pub(super) fn place_at_origin(&self, error: Error) -> Error {
        let origin = error.span.start;
        let place = self
            .file(origin)
            .and_then(|file| Place::new(&file.name, &file.text, (origin - file.base) as usize));
        Error { place: place.map(Box::new), span: Span::default(), ..error }
    }

    /// Gives `error` its file, line and column.
    pub(crate) fn place(&self, error: Error) -> Error {
        let span = error.span;
        if span == Span::default() || error.place.is_some() || self.text.is_empty() {
            return error;
        }
        match self.origins[..self.origins.partition_point(|&(offset, _)| offset <= span.start)].last() {
            Some(&(_, start)) => {
                Error { span, ..self.place_at_origin(Error { span: Span { start, ..span }, ..error }) }
            }
            None => Error { place: Place::new("", &self.text, span.start as usize).map(Box::new), ..error },
        }
    }
}

/// For finding what another compiler's diagnostic points at.
impl crate::Program {
    /// The span of the tokens that start in these columns of a line, or that a macro there expands to. Lines and
    /// columns count from 1, and `file` is empty for the main file.
    pub fn span_at(&self, file: &str, line: usize, columns: RangeInclusive<usize>) -> Option<Span> {
        self.source.span_at(file, line, columns)
    }

    /// The line on which `span` starts, as the user wrote it.
    pub fn line_of(&self, span: Span) -> Option<model::SourceLine> {
        self.source.place(crate::ErrorKind::Internal.at(span, "")).place.map(|place| place.into_line())
    }

    pub fn text_at(&self, span: Span) -> Option<&str> {
        self.source.text.get(span.start as usize..span.end as usize)
    }
}
