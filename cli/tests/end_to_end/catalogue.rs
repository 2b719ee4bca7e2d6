//! The catalogue's entries, held to the real compilers. `UPDATE_DOCS=1` writes docs/bugs.md from them.

use corpus::{Catalogue, CatalogueEntry, Row};
use harness::{Pipeline, WorkerPool};
use model::{Case, Outcome, PipelineName};

use crate::support::{environment, environment_settings, repository};

fn entries() -> impl Iterator<Item = &'static CatalogueEntry> {
    Catalogue::shipped().unwrap().entries()
}

/// The newest release on which the entry's first case fails. For an assertion, the newest of all.
fn affected_build(entry: &CatalogueEntry) -> PipelineName {
    let row = &entry.cases[0].rows[0];
    let failing = row.versions.iter().rfind(|(_, expected)| expected.outcome.is_fault());
    PipelineName {
        kind: row.pipeline.parse().unwrap(),
        version: failing.or(row.versions.last()).unwrap().0.clone(),
    }
}

#[tokio::test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
async fn each_workaround_works_on_a_build_that_has_the_fault() {
    let environment = environment().await;
    let mut pool = WorkerPool::new(&environment);
    let settings =
        harness::EnvironmentSettings { adapters: vec!["interpreter".into()], ..environment_settings() };
    let interpreting = harness::Environment::open(settings).await.unwrap();
    let mut interpreter_pool = WorkerPool::new(&interpreting);
    let mut useless = Vec::new();
    for entry in entries() {
        let pipeline = [Pipeline::resolve(&affected_build(entry), &environment).unwrap()];
        let mended = entry.mended_case().unwrap_or_else(|error| {
            useless.push(error.to_string());
            entry.cases[0].read().unwrap()
        });
        // No driver executes these stages for us.
        let is_for_interpreter = ["hs", "ds", "gs", "ms"].contains(&mended.flags.profile.stage.as_str());
        let pool = if is_for_interpreter { &mut interpreter_pool } else { &mut pool };
        let mut result = harness::judge_case(pool, &mended, &pipeline, 0).await.results.remove(0);
        // A workaround may lay a buffer out anew, and then needs other inputs.
        if !result.compared && !result.outcome.is_fault() {
            let bare = Case { inputs: None, ..mended };
            result = harness::judge_case(pool, &bare, &pipeline, 0).await.results.remove(0);
        }
        let writes_nothing = result.reach.is_some_and(|reach| reach.words_written == 0);
        let is_unchecked = entry.shows_as(Outcome::WrongCode) && !result.compared && !writes_nothing;
        if result.outcome != Outcome::Ok || is_unchecked {
            useless.push(format!("{}: {} {}", entry.name, result.label(), result.detail));
        }
    }
    assert!(useless.is_empty(), "{}", useless.join("\n"));
}

const HEAD: &str = "<!-- The rest of this page is made from corpus/catalogue. -->\n";

/// Such as "1.8.2407, 1.9.2602", or "fixed in 1.9.5517".
fn versions(rows: &[&Row]) -> String {
    let listed = || rows.iter().flat_map(|row| &row.versions);
    let mut failing = Vec::new();
    for (version, expected) in listed() {
        if let Some(version) = version
            && expected.outcome.is_fault()
            && !failing.contains(version)
        {
            failing.push(version.clone());
        }
    }
    let mut text = failing.join(", ");
    let after_the_last =
        rows[0].versions.iter().rev().take_while(|(_, expected)| expected.outcome == Outcome::Ok);
    if let Some((Some(fixed), _)) = after_the_last.last()
        && !failing.is_empty()
        && !failing.contains(fixed)
    {
        text += &format!(". Fixed in {fixed}");
    }
    text
}

fn row(entry: &CatalogueEntry) -> String {
    let names: Vec<String> = entry.cases.iter().map(|case| format!("`{}`", case.name)).collect();
    let mut what = entry.what.clone();
    if let Some(rule) = &entry.rule {
        what += &format!(". Rule: {rule}");
    }
    // The index has the version of a pipeline's first stage, which may be another tool.
    let rows: Vec<&Row> = entry.rows().collect();
    let is_first_stage = rows[0].versions.iter().all(|(_, expected)| expected.stage.is_none());
    let mut seen_in = if is_first_stage { versions(&rows) } else { format!("`{}`", rows[0].pipeline) };
    if !entry.shows_in_a_release() {
        seen_in = "A build with assertions".into();
    }
    let mut report = match (entry.report(), entry.link()) {
        (Some(report), Some(link)) => format!("[{}]({link})", report.rsplit('/').next().unwrap()),
        _ => "None on record".into(),
    };
    if let Some(near) = &entry.near {
        report += &format!(". Near: {near}");
    }
    let cells = [
        names.join(", "),
        what,
        seen_in,
        entry.workaround.clone(),
        report.replace("DirectXShaderCompiler#", "DXC#"),
    ];
    format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
}

#[test]
fn the_list_of_faults_is_made_from_the_catalogue() {
    let is_found = |entry: &&CatalogueEntry| entry.cases[0].is_found;
    let found = entries().filter(is_found).count();
    let in_dxc = entries().filter(is_found).filter(|entry| entry.stage == model::Stage::Dxc).count();
    let mut tables = format!(
        "\nThe catalogue has {} faults. Campaigns found {found} of them, {in_dxc} of those in DXC. The others come from public reports.\n",
        entries().count()
    );
    for section in &Catalogue::shipped().unwrap().sections {
        tables += &format!("\n## {}\n\n", section.heading);
        if let Some(remark) = &section.remark {
            tables += &format!("{remark}\n\n");
        }
        tables += "| Case | What goes wrong | Seen in | Workaround | Report |\n|---|---|---|---|---|\n";
        tables.extend(section.entries.iter().map(row));
    }
    let path = repository().join("docs/bugs.md");
    let page = std::fs::read_to_string(&path).unwrap();
    let (introduction, written) = page.split_once(HEAD).unwrap();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, [introduction, HEAD, &tables].concat()).unwrap();
    } else {
        assert!(written == tables, "docs/bugs.md is out of date: run this test with UPDATE_DOCS=1");
        let readme = std::fs::read_to_string(repository().join("README.md")).unwrap();
        assert!(readme.contains(&format!("[{found} faults](docs/bugs.md)")), "the README has another count");
    }
}
