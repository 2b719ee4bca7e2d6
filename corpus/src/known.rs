//! Reads and writes the checked-in list of faults that should not fail a job.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use hlsl::Construct;
use model::{FaultName, FindingId, Headline};

use crate::MetCase;
use crate::files::{FileError, Malformed, Problem, read_text_file};

/// Release 16d1395 named a fault without a message for the constructs of its case, after one of these.
const FORMER_VERBS: &[&str] = &[
    " generates wrong code on ",
    " computes a wrong result on ",
    " gives other outputs on ",
    " hangs on ",
    " runs out of memory on ",
    " gives different outputs for one input on ",
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KnownFaults {
    ids: BTreeSet<FindingId>,
    /// These lines hold only for the stored finding of that very id, which only an experiment adds to. Each has its title.
    too_coarse: BTreeMap<FindingId, String>,
}

impl KnownFaults {
    /// Returns whether this is a title of release 16d1395 that unrelated faults share, such as "wrong code on matrix". One that names
    /// an intrinsic is not.
    pub fn is_too_coarse(title: &str) -> bool {
        let Some((subject, constructs)) = FORMER_VERBS.iter().find_map(|verb| title.split_once(verb)) else {
            return false;
        };
        let constructs = constructs.split(" (before ").next().unwrap_or_default();
        let is_intrinsic = |name: &str| {
            name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
                && name.parse::<Construct>().is_err()
                && name != "continue"
                && hlsl::Type::builtin(name).is_none()
        };
        !subject.contains(':') && !constructs.split(", ").any(is_intrinsic)
    }

    /// Each line starts with the id of a finding or of one case, and the rest of it is for people. `#` starts a comment.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let text = read_text_file(path)?;
        let mut known = Self::default();
        for (number, line) in (1..).zip(text.lines()) {
            let before_comment = line.split('#').next().unwrap_or_default().trim();
            let Some(word) = before_comment.split_whitespace().next() else { continue };
            let Ok(id) = word.to_lowercase().parse() else {
                let mistake = Malformed::KnownFaultId { line: number, word: word.into() };
                return Err(Problem::Malformed(mistake).in_file(path));
            };
            let title = before_comment[word.len()..].trim();
            if Self::is_too_coarse(title) {
                known.too_coarse.insert(id, title.into());
            } else {
                known.ids.insert(id);
            }
        }
        Ok(known)
    }

    pub fn has(&self, finding: &Headline) -> bool {
        let mut former = finding.former_names.iter().filter(|name| !model::is_vague(&name.title));
        finding.ids().any(|id| self.ids.contains(id) || self.too_coarse.contains_key(id))
            || former.any(|name| self.ids.contains(&name.id) && !Self::is_too_coarse(&name.title))
    }

    pub fn has_case(&self, case: &MetCase) -> bool {
        self.ids.contains(&case.id)
    }

    /// Returns the listed ids that silence nothing because they cannot name one fault, each with its title. A line without a
    /// title is known by what `news` would have been called.
    pub fn too_coarse<'a>(
        &'a self,
        stored: &[Headline],
        news: &[&'a Headline],
    ) -> BTreeMap<&'a FindingId, &'a str> {
        let mut found: BTreeMap<_, _> =
            self.too_coarse.iter().map(|(id, title)| (id, title.as_str())).collect();
        for name in news.iter().flat_map(|finding| &finding.former_names) {
            if self.ids.contains(&name.id) && Self::is_too_coarse(&name.title) {
                found.insert(&name.id, &name.title);
            }
        }
        found.retain(|id, _| !stored.iter().flat_map(Headline::ids).any(|own| own == *id));
        found
    }

    pub fn line(name: &FaultName) -> String {
        // After `#`, a coarse title draws no note in a run with another database.
        let separator = if Self::is_too_coarse(&name.title) { " # " } else { " " };
        format!("{}{separator}{}\n", name.id, model::printable(&name.title).replace('\n', " "))
    }

    /// Returns the lines that list `finding`. Under a vague title each of its `cases` is listed, since the title names no one fault.
    pub fn lines(finding: &Headline, cases: &[MetCase]) -> String {
        let title = model::printable(&finding.title).replace('\n', " ");
        let mut lines = String::new();
        if !finding.is_vague() {
            // A coarse title must stay on the line, since it keeps the id from silencing other faults.
            let listed_title =
                if Self::is_too_coarse(&finding.first_title) { &finding.first_title } else { &finding.title };
            for id in finding.ids() {
                lines += &Self::line(&FaultName { id: id.clone(), title: listed_title.clone() });
            }
        }
        for case in cases {
            if case.is_vague && case.is_of(finding) {
                lines += &format!("{} one case of: {title}\n", case.id);
            }
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_former_title_is_too_coarse_unless_it_names_a_message_or_an_intrinsic() {
        for (title, coarse) in [
            ("dxc generates wrong code on matrix", true),
            ("dxc generates wrong code on matrix, method, in the pass gvn (before 1.9.2602)", true),
            ("fxc generates wrong code on unary `-`", true),
            ("dxc hangs on a wave operation, continue", true),
            ("dxc generates wrong code on matrix, msad4", false),
            ("dxc generates wrong code on GatherBlue (before 1.9.2602)", false),
            ("dxc generates wrong code for `^` (matrix)", false),
            ("dxc crashes: exception N at dxcompiler.dll+0x7166__", false),
            ("dxil-struct-cast-argument: It hangs on an argument", false),
        ] {
            assert_eq!(KnownFaults::is_too_coarse(title), coarse, "{title}");
        }
    }
}
