//! A finding as an issue for its tool's tracker, in the words and under the headings of that tracker.

mod description;
mod environment;
mod lit;
mod observed;
mod reproducer;

use model::{Bisection, Case, Finding, Format, IssuePart, IssueTemplate, Stage, Tracker};

use crate::markdown::{blocks, text};
pub use lit::{NoLitTest, lit_test};
use reproducer::Reproducer;

const EXECUTION_TEST: &str = "shader.test";
const CASE_FILE: &str = "case.test";

pub struct Draft {
    pub title: String,
    pub body: String,
    /// Where to send it, if the tool has a public tracker.
    pub tracker: Option<&'static str>,
    pub explorer: Option<String>,
    pub commands: Vec<String>,
    /// The names and the texts of what the commands need, of the tests and of the code. The sources and the tests are
    /// exact, since they must reproduce the fault.
    pub files: Vec<(String, String)>,
    /// Why the files have no test for llvm/offload-test-suite, if the fault needs one.
    pub no_execution_test: Option<corpus::NotForUpstream>,
}

/// The parts of a report, which each tracker's template names and orders in its own way.
struct Sections {
    description: String,
    versions: String,
    reproducer: String,
    expected: String,
    actual: String,
    workaround: String,
    environment: String,
}

impl Sections {
    fn part(&self, part: IssuePart) -> &str {
        match part {
            IssuePart::Description => &self.description,
            IssuePart::Versions => &self.versions,
            IssuePart::Reproducer => &self.reproducer,
            IssuePart::Expected => &self.expected,
            IssuePart::Actual => &self.actual,
            IssuePart::Workaround => &self.workaround,
            IssuePart::Environment => &self.environment,
        }
    }

    fn under_headings_of(&self, template: IssueTemplate) -> String {
        let mut filled = Vec::new();
        for (heading, parts) in template {
            let content = blocks(parts.iter().map(|&part| self.part(part).to_owned()));
            if !content.is_empty() {
                filled.extend([format!("**{heading}**"), content]);
            }
        }
        blocks(filled)
    }
}

impl Draft {
    /// `host` is the operating system that the compilers ran on.  `tracker` is the blamed tool's.
    pub fn new(
        finding: &Finding,
        bisection: Option<&Bisection>,
        host: &str,
        tracker: Option<Tracker>,
    ) -> Self {
        let Finding { case, result, .. } = finding;
        let summary = finding.catalogue.as_ref().map_or(&finding.title, |note| &note.what);
        // DXC's tracker marks the issues of this back end.
        let is_marked = finding.stage == Stage::Dxc && result.blamed_format() == Some(Format::Spirv);
        let title = model::printable(&format!("{}{summary}", if is_marked { "[SPIR-V] " } else { "" }));

        let reproducer = Reproducer::of(finding);
        let mut files = reproducer.sources.clone();
        let mut execution_test = None;
        let mut no_execution_test = None;
        if result.needs_execution() {
            files.extend(corpus::to_test(case).map(|test| (CASE_FILE.into(), test)));
            match corpus::to_upstream_test(case, result.expected.as_ref()) {
                Ok(test) => execution_test = Some(test),
                Err(why) => no_execution_test = Some(why),
            }
        }
        let sections = Sections {
            description: description::description(finding, summary),
            versions: description::versions(finding, bisection),
            // That suite does not run FXC.
            reproducer: reproducer
                .section(finding, execution_test.as_deref().filter(|_| finding.stage != Stage::Fxc)),
            expected: description::expectation(finding),
            actual: observed::actual_behaviour(finding, bisection),
            workaround: description::workarounds(finding, bisection),
            environment: environment::environment(finding, host),
        };
        files.extend(execution_test.map(|test| (EXECUTION_TEST.into(), test)));
        for (name, code) in crate::code_files(result, bisection) {
            files.push((name, model::printable(&code)));
        }
        let Reproducer { explorer, commands, .. } = reproducer;
        Self {
            title,
            body: sections
                .under_headings_of(tracker.map_or(Tracker::USUAL_TEMPLATE, |tracker| tracker.template)),
            tracker: tracker.map(|tracker| tracker.address),
            explorer,
            commands,
            files,
            no_execution_test,
        }
    }

    /// With the title as its heading.
    pub fn text(&self) -> String {
        format!("# {}\n\n{}", text(&self.title), self.body)
    }
}

/// A text about `case`, without the names that only we use.
fn in_plain_names(case: &Case, text: &str) -> String {
    // FXC's library is installed under another name, so that Wine loads it.
    let text = text.replace("fxc-library.dll", "d3dcompiler.dll");
    if case.broken_rule().is_some() { text.replace("breach", "my") } else { text }
}
