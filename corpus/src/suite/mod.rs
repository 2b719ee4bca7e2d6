//! Lists and extends a suite, which is a folder of cases with an index of what is expected of them.

mod expectation;
mod index;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use model::Case;

use crate::files::{FileError, INCLUDES_EXTENSION, write_case};

pub use expectation::Expectation;
pub use index::Row;
pub(crate) use index::parse as parse_index;

/// A case, with the rows that its folder's index has for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub path: PathBuf,
    pub rows: Vec<Row>,
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let Some(own) = path.extension() else { return false };
    extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension))
}

/// Lists the file at `path`, or all cases in and below that folder, in the order of their names.
pub fn list_suite(path: &Path) -> Result<Vec<Entry>, FileError> {
    list_files(path, &[])
}

/// The same, and files with the `further` extensions are cases too.
pub fn list_files(path: &Path, further: &[String]) -> Result<Vec<Entry>, FileError> {
    let mut extensions = vec!["hlsl", "fx", "test"];
    extensions.extend(further.iter().map(|extension| extension.trim_start_matches('.')));
    // This gives a clearer error for a missing path than the walk does.
    fs_err::metadata(path)?;
    let mut entries = Vec::new();
    let mut indexes = HashMap::new();
    let walk = walkdir::WalkDir::new(path).sort_by_file_name().into_iter();
    for found in walk.filter_entry(|found| !has_extension(found.path(), &[INCLUDES_EXTENSION])) {
        let found = found.map_err(std::io::Error::from)?;
        let file = found.path();
        if !file.is_file() {
            continue;
        }
        let folder = file.parent().unwrap_or(Path::new(""));
        if !indexes.contains_key(folder) {
            indexes.insert(folder.to_owned(), index::read(folder)?);
        }
        let rows = indexes[folder].get(&*found.file_name().to_string_lossy()).cloned().unwrap_or_default();
        if found.depth() == 0 || !rows.is_empty() || has_extension(file, &extensions) {
            entries.push(Entry { path: file.into(), rows });
        }
    }
    Ok(entries)
}

/// Writes `case` into `folder` under a free name that starts with `name`, and adds its rows to the index.
pub fn add_to_suite(folder: &Path, name: &str, case: &Case, rows: &[Row]) -> Result<PathBuf, FileError> {
    // An index with a mistake is refused before anything is written.
    index::read(folder)?;
    let name = name.replace(|c: char| c.is_control() || "/\\\"#".contains(c), "_");
    let extension = crate::extension_for(case);
    let mut file = format!("{name}.{extension}");
    let mut copy = 1;
    while folder.join(&file).exists() {
        copy += 1;
        file = format!("{name}-{copy}.{extension}");
    }
    write_case(&folder.join(&file), case)?;
    index::append(folder, &file, rows)?;
    Ok(folder.join(file))
}
