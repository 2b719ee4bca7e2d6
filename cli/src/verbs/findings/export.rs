use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::bail;
use harness::{Environment, Pipeline, WorkerPool};
use model::Finding;
use reports::Draft;
use serde_json::json;

use crate::output::{self, note, say};
use crate::settings::Settings;
use crate::verbs::bisect;
use crate::verbs::target::of_finding;

const ISSUE: &str = "issue.md";
const LIT_TEST: &str = "lit-test.hlsl";

#[derive(clap::Args)]
pub struct Arguments {
    /// The finding's id, or the start of it
    id: String,
    /// Write issue.md, the shader, its code and tests for upstream's suites into this folder [default: print the draft]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub async fn run(Arguments { id, out }: Arguments, settings: &Settings) -> anyhow::Result<()> {
    let target = of_finding(&id, &[], settings).await?;
    let Some(stored) = &target.stored else { return Ok(()) };
    let environment = settings.environment().await?;
    let finding = run_again(&stored.finding, &environment).await;
    let mut bisection = stored.store.bisection(&finding.id).await?;
    let mut passing_listing = None;
    // The lit test needs the output of a version that passes, which is not stored.
    if bisection.is_none() || out.is_some() {
        note("trying the installed versions, passes and flags");
        match bisect::over_versions(&target, &environment, settings).await {
            Ok(found) => {
                if let Some(passing) = &found.passing {
                    let mut pool = WorkerPool::new(&environment);
                    passing_listing =
                        harness::passing_listing(&mut pool, &finding.case, passing, &finding.result).await;
                }
                if bisection.is_none() {
                    stored.store.add_bisection(&finding.id, &found.bisection).await?;
                    bisection = Some(found.bisection);
                }
            }
            Err(error) => note(format!("warning: {error:#}")),
        }
    }
    if !finding.reduced || finding.uncertain {
        note("warning: the case is not fully reduced, or the blame is uncertain");
    }

    let tracker = harness::tracker(&finding);
    let mut draft = Draft::new(&finding, bisection.as_ref(), &sandbox::host_system(), tracker);
    let mut missing = Vec::from_iter(
        draft.no_execution_test.iter().map(|why| format!("no test for llvm/offload-test-suite: {why}")),
    );
    if let Some(folder) = &out {
        match reports::lit_test(&finding, passing_listing.as_deref()) {
            Ok(test) => draft.files.push((LIT_TEST.into(), test)),
            Err(why) => missing.push(format!("no lit test for DXC's suite: {why}")),
        }
        write_files(folder, &draft)?;
        let names: Vec<&str> = draft.files.iter().map(|(name, _)| name.as_str()).collect();
        note(format!("wrote {}, with {}", folder.join(ISSUE).display(), names.join(", ")));
    }
    for line in &missing {
        note(line);
    }
    if let Some(tracker) = draft.tracker {
        note(format!("search {tracker} before you send it"));
    }
    if settings.json {
        output::json(&json!({
            "title": draft.title,
            "body": draft.body,
            "tracker": draft.tracker,
            "explorer": draft.explorer,
            "commands": draft.commands,
            "missing": missing,
        }));
    } else if out.is_none() {
        say(draft.text().trim_end());
    }
    Ok(())
}

/// The finding with all that a report needs, which a stored result may lack. If its build is gone, or no longer has the
/// fault, it stays as it is.
async fn run_again(stored: &Finding, environment: &Environment) -> Finding {
    let mut finding = stored.clone();
    if let Ok(pipeline) = Pipeline::resolve(&stored.pipeline, environment) {
        let mut pool = WorkerPool::new(environment);
        let mut verdict =
            harness::judge_case(&mut pool, &stored.case, std::slice::from_ref(&pipeline), 0).await;
        if let Some(mut result) = verdict.results.pop()
            && (result.outcome, result.stage) == (stored.result.outcome, stored.result.stage)
        {
            harness::inspect(&mut pool, &verdict.case, &pipeline, &mut result).await;
            result.diagnosis = finding.result.diagnosis;
            result.inspection.build_diff = finding.result.inspection.build_diff;
            (finding.case, finding.result) = (verdict.case, result);
        }
    }
    if let Some(name) = harness::better_title(&finding) {
        finding.headline.title = name;
    }
    finding
}

fn write_files(folder: &Path, draft: &Draft) -> anyhow::Result<()> {
    let mut files = BTreeMap::from([(ISSUE, draft.text())]);
    for (name, text) in &draft.files {
        if files.insert(name, text.clone()).is_some() {
            bail!(
                "the case includes a file `{name}`, and the draft has one of that name: print it without `--out`"
            );
        }
    }
    fs_err::create_dir_all(folder)?;
    for (name, text) in files {
        fs_err::write(folder.join(name), text)?;
    }
    Ok(())
}
