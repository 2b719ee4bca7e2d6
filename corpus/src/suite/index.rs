//! Reads and extends a folder's `index.tsv`, which says what each version of a pipeline makes of each case.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;

use super::Expectation;
use crate::files::{FileError, Malformed, Problem, read_text_file};

const INDEX: &str = "index.tsv";
const HEADER: &str = "file\tpipeline\toutcome by version\tpublic report";
/// This stands for the version of `builtin`, or for every version.
const ANY_VERSION: &str = "*";

/// What one pipeline is expected to make of a case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// The pipeline is kept as text, since an index may name one that this release lacks.
    pub pipeline: String,
    /// The version `None` stands for every version.
    pub versions: Vec<(Option<String>, Expectation)>,
    pub report: String,
}

/// Returns the rows of the folder's index, by the name of their file. A folder without an index has none.
pub(super) fn read(folder: &Path) -> Result<HashMap<String, Vec<Row>>, FileError> {
    let path = folder.join(INDEX);
    if !path.exists() {
        return Ok(HashMap::new());
    }
    let text = read_text_file(&path)?;
    parse(&text, &|file| folder.join(file).is_file())
        .map_err(|mistake| Problem::Malformed(mistake).in_file(&path))
}

pub(crate) fn parse(
    text: &str,
    exists: &dyn Fn(&str) -> bool,
) -> Result<HashMap<String, Vec<Row>>, Malformed> {
    let mut rows = HashMap::<String, Vec<Row>>::new();
    for (number, line) in (1..).zip(text.lines()) {
        let cells: Vec<&str> = line.split('\t').map(|cell| cell.trim().trim_matches('"')).collect();
        let is_header = cells.first().is_some_and(|cell| cell.eq_ignore_ascii_case("file"));
        if line.trim().is_empty() || line.starts_with('#') || is_header {
            continue;
        }
        let [file, pipeline, pairs, ref rest @ ..] = cells[..] else {
            return Err(Malformed::IndexRow { line: number });
        };
        let mut versions = Vec::new();
        for pair in pairs.split_whitespace() {
            let Some(version) = parse_pair(pair) else {
                return Err(Malformed::IndexOutcome { line: number, pair: pair.into() });
            };
            versions.push(version);
        }
        if versions.is_empty() || !exists(file) {
            return Err(Malformed::IndexFile { line: number, file: file.into() });
        }
        let report = rest.first().copied().unwrap_or("-").into();
        rows.entry(file.into()).or_default().push(Row { pipeline: pipeline.into(), versions, report });
    }
    Ok(rows)
}

/// Parses `VERSION=OUTCOME`.
fn parse_pair(pair: &str) -> Option<(Option<String>, Expectation)> {
    let (version, outcome) = pair.split_once('=')?;
    let version = if version == ANY_VERSION { None } else { Some(version.into()) };
    Some((version, Expectation::parse(outcome)?))
}

/// Adds the rows for `file` to the folder's index. The index is replaced in one step, and gets the permissions of `file`.
pub(super) fn append(folder: &Path, file: &str, rows: &[Row]) -> Result<(), FileError> {
    let path = folder.join(INDEX);
    let mut text = if path.exists() { read_text_file(&path)? } else { format!("{HEADER}\n") };
    for Row { pipeline, versions, report } in rows {
        let mut pairs = Vec::new();
        for (version, expectation) in versions {
            pairs.push(format!("{}={expectation}", version.as_deref().unwrap_or(ANY_VERSION)));
        }
        let report = report.replace(char::is_control, " ");
        text += &format!("{file}\t{pipeline}\t{}\t{report}\n", pairs.join(" "));
    }
    let mut unfinished = tempfile::NamedTempFile::new_in(folder)?;
    unfinished.write_all(text.as_bytes())?;
    unfinished.as_file().set_permissions(fs_err::metadata(folder.join(file))?.permissions())?;
    unfinished.persist(&path).map_err(std::io::Error::from)?;
    Ok(())
}
