//! The faults that hlslsmith knows of. They are compiled in, from `catalogue/` and the cases that it names.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use include_dir::{Dir, include_dir};
use model::{Case, CatalogueNote, FaultName, FindingId, Outcome, PipelineKind, PipelineName, Stage};
use serde::Deserialize;
use triggers::Trigger;

use crate::files::read_stream;
use crate::suite::{Row, parse_index};

static SECTIONS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/catalogue");
static CASES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/cases");
static CATALOGUE: LazyLock<Result<Catalogue, BadCatalogue>> = LazyLock::new(Catalogue::read);

/// The folder of the cases that campaigns found. The others come from public reports.
const FOUND: &str = "found";

/// A mistake in the files that this binary was built from. A test rules it out.
#[derive(Clone, Debug, thiserror::Error)]
#[error("this hlslsmith was built with a faulty catalogue: {0}")]
pub struct BadCatalogue(String);

pub struct Catalogue {
    pub sections: Vec<Section>,
    /// For each id, the index of its section and of its entry there.
    positions: HashMap<FindingId, (usize, usize)>,
}

/// The faults of one tool, or of one of its back ends.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Section {
    stage: Stage,
    pub heading: String,
    pub remark: Option<String>,
    #[serde(rename = "fault")]
    pub entries: Vec<CatalogueEntry>,
}

/// docs/catalogue.md describes the keys.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct CatalogueEntry {
    pub name: String,
    #[serde(default)]
    more_cases: Vec<String>,
    pub what: String,
    pub rule: Option<String>,
    pub near: Option<String>,
    pub workaround: String,
    mend: Mend,
    #[serde(default)]
    pub triggers: Vec<Trigger>,
    #[serde(default)]
    pub signs: Vec<Trigger>,
    #[serde(default)]
    pub says: Vec<String>,
    #[serde(default)]
    also: Vec<Outcome>,
    pub assertion: Option<String>,
    #[serde(default)]
    pub damages_memory: bool,
    /// This is never empty, and the first has the entry's name.
    #[serde(skip)]
    pub cases: Vec<CatalogueCase>,
    #[serde(skip, default = "nobody")]
    pub stage: Stage,
}

fn nobody() -> Stage {
    Stage::Nobody
}

/// The workaround, as an edit of the entry's first case.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Mend {
    /// This takes the place of any optimisation level.
    Flag(String),
    /// Each pair is some text of the source or of the flags, and what replaces it. White space matches any other.
    Replace(Vec<(String, String)>),
}

#[derive(Debug)]
pub struct CatalogueCase {
    pub name: String,
    /// Whether a campaign found it.
    pub is_found: bool,
    pub rows: Vec<Row>,
    file: &'static include_dir::File<'static>,
}

impl CatalogueCase {
    pub fn read(&self) -> Result<Case, BadCatalogue> {
        match read_stream(self.file.contents(), self.file.path(), &[]) {
            Ok(reading) => Ok(reading.case),
            Err(error) => Err(BadCatalogue(error.to_string())),
        }
    }

    pub fn row(&self, kind: PipelineKind) -> Option<&Row> {
        self.rows.iter().find(|row| row.pipeline == kind.to_string())
    }
}

impl Catalogue {
    pub fn shipped() -> Result<&'static Self, BadCatalogue> {
        CATALOGUE.as_ref().map_err(BadCatalogue::clone)
    }

    pub fn entries(&self) -> impl Iterator<Item = &CatalogueEntry> {
        self.sections.iter().flat_map(|section| &section.entries)
    }

    /// The entry whose findings have this id.
    pub fn entry(&self, id: &FindingId) -> Option<&CatalogueEntry> {
        let &(section, position) = self.positions.get(id)?;
        Some(&self.sections[section].entries[position])
    }

    fn read() -> Result<Self, BadCatalogue> {
        let mut cases = read_indexes()?;
        let mut sections = Vec::new();
        let mut positions = HashMap::new();
        for file in SECTIONS.files() {
            let in_file = |mistake: String| BadCatalogue(format!("{}: {mistake}", file.path().display()));
            let mut section: Section =
                toml::from_slice(file.contents()).map_err(|error| in_file(error.to_string()))?;
            for (position, entry) in section.entries.iter_mut().enumerate() {
                positions.insert(entry.id(), (sections.len(), position));
                entry.stage = section.stage;
                for name in [&entry.name].into_iter().chain(&entry.more_cases) {
                    let case = cases.remove(name).ok_or_else(|| in_file(format!("no index has `{name}`")))?;
                    entry.cases.push(case);
                }
            }
            sections.push(section);
        }
        Ok(Self { sections, positions })
    }
}

fn read_indexes() -> Result<HashMap<String, CatalogueCase>, BadCatalogue> {
    let mut cases = HashMap::new();
    for folder in CASES.dirs() {
        let find = |name: &str| folder.get_file(folder.path().join(name));
        let Some(index) = find("index.tsv").and_then(|file| file.contents_utf8()) else { continue };
        let rows = parse_index(index, &|name| find(name).is_some());
        for (name, rows) in rows.map_err(|mistake| BadCatalogue(mistake.to_string()))? {
            let (Some(file), Some((stem, _))) = (find(&name), name.rsplit_once('.')) else { continue };
            let is_found = folder.path() == Path::new(FOUND);
            cases.insert(stem.into(), CatalogueCase { name: stem.into(), is_found, rows, file });
        }
    }
    Ok(cases)
}

impl CatalogueEntry {
    pub fn id(&self) -> FindingId {
        FindingId::of_catalogued(&self.name)
    }

    pub fn fault_name(&self) -> FaultName {
        FaultName { id: self.id(), title: format!("{}: {}", self.name, self.what) }
    }

    pub fn note(&self) -> CatalogueNote {
        CatalogueNote {
            name: self.name.clone(),
            what: self.what.clone(),
            workaround: self.workaround.clone(),
            link: self.link(),
        }
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.cases.iter().flat_map(|case| &case.rows)
    }

    /// Its upstream report, such as `microsoft/DirectXShaderCompiler#5104`.
    pub fn report(&self) -> Option<&str> {
        self.rows().map(|row| row.report.as_str()).find(|report| report.contains('#'))
    }

    /// GitHub sends the address of an issue on to a pull request of that number.
    pub fn link(&self) -> Option<String> {
        let (repository, number) = self.report()?.split_once('#')?;
        Some(format!("https://github.com/{repository}/issues/{number}"))
    }

    /// Whether the fault is known to show in this way, in a build without assertions.
    pub fn shows_as(&self, outcome: Outcome) -> bool {
        let mut on_record = self.rows().flat_map(|row| &row.versions);
        outcome.is_fault()
            && (self.also.contains(&outcome) || on_record.any(|(_, expected)| expected.outcome == outcome))
    }

    /// Whether some release is on record as having it. Otherwise it shows only in a build with assertions.
    pub fn shows_in_a_release(&self) -> bool {
        self.rows().flat_map(|row| &row.versions).any(|(_, expected)| expected.outcome.is_fault())
    }

    /// A row lists its versions from the oldest to the newest.
    pub fn is_in_newest_release(&self, kind: PipelineKind) -> bool {
        let mut newest = self.cases.iter().filter_map(|case| case.row(kind)?.versions.last());
        newest.any(|(_, expected)| expected.outcome.is_fault())
    }

    pub fn is_fixed_in_newest_release(&self, kind: PipelineKind) -> bool {
        let mut listed = self.cases.iter().filter_map(|case| case.row(kind)).flat_map(|row| &row.versions);
        listed.any(|(_, expected)| expected.outcome.is_fault()) && !self.is_in_newest_release(kind)
    }

    /// Whether the index says that this very version passes all the entry's cases.
    pub fn is_absent_from(&self, pipeline: &PipelineName) -> bool {
        let listed =
            self.cases.iter().filter_map(|case| case.row(pipeline.kind)).flat_map(|row| &row.versions);
        let mut outcomes = listed.filter(|(version, _)| *version == pipeline.version).peekable();
        outcomes.peek().is_some() && outcomes.all(|(_, expected)| !expected.outcome.is_fault())
    }

    /// Its first case with the workaround applied.
    pub fn mended_case(&self) -> Result<Case, BadCatalogue> {
        let mut case = self.cases[0].read()?;
        let mistake = |what: String| BadCatalogue(format!("the workaround of {}: {what}", self.name));
        match &self.mend {
            Mend::Flag(flag) => {
                case.flags = case.flags.without(model::Flags::is_optimisation_level);
                case.flags.push(&[flag]);
            }
            Mend::Replace(pairs) => {
                let mut flags = case.flags.words().join(" ");
                for (old, new) in pairs {
                    let words: Vec<String> = old.split_whitespace().map(regex::escape).collect();
                    let pattern =
                        regex::Regex::new(&words.join(r"\s+")).map_err(|error| mistake(error.to_string()))?;
                    let text = if pattern.is_match(&case.source) { &mut case.source } else { &mut flags };
                    if !pattern.is_match(text) {
                        return Err(mistake(format!("its case has no `{old}`")));
                    }
                    *text = pattern.replace(text, regex::NoExpand(new)).into_owned();
                }
                case.flags = model::Flags::parse(flags.split_whitespace())
                    .map_err(|error| mistake(error.to_string()))?;
            }
        }
        // The edit may have changed what is computed.
        case.expected = None;
        Ok(case)
    }
}
