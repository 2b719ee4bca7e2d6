//! Makes the table of docs/constructs.md by running programs. `UPDATE_DOCS=1` writes it.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use harness::{Environment, EnvironmentSettings, Pipeline};
use hlsl::interpret::Interpreter;
use hlsl::{Construct, Program};
use model::{Case, Outcome, PipelineKind};

use crate::support::{environment_settings, programs};

/// How many programs with a construct a pipeline is given to show that it executes one.
const TRIES: u32 = 6;
const HEAD: &str = "| Construct | Generated | Interpreted | Compiled by `builtin` | Executed from |\n|---|---|---|---|---|\n";

/// Shortest first: those have the fewest other reasons to fail.
fn sample() -> Vec<(Case, Program)> {
    let programs = programs(1, PipelineKind::USUAL);
    let mut cases: Vec<Case> = (0..1200).map(|number| programs.generate(number).unwrap().case).collect();
    cases.sort_by_key(|case| case.source.len());
    cases.into_iter().map(|case| (case.clone(), hlsl::analyse(&case.source, &case.flags).unwrap())).collect()
}

fn constructs_where(
    sample: &[(Case, Program)],
    test: impl Fn(&Case, &Program) -> bool,
) -> BTreeSet<Construct> {
    let mut found = BTreeSet::new();
    for (case, program) in sample {
        if !program.constructs().is_subset(&found) && test(case, program) {
            found.extend(program.constructs());
        }
    }
    found
}

async fn executed(
    environment: &Environment,
    kind: PipelineKind,
    sample: &[(Case, Program)],
) -> BTreeSet<Construct> {
    let pipeline = [Pipeline::resolve(&kind.into(), environment).unwrap()];
    let (mut found, mut tries) = (BTreeSet::new(), HashMap::<Construct, u32>::new());
    let suits = |case: &Case| kind != PipelineKind::Fxc || case.flags.profile.major == 5;
    for (case, program) in sample.iter().filter(|(case, _)| suits(case)) {
        let open: Vec<Construct> = program.constructs().difference(&found).copied().collect();
        if open.iter().any(|construct| tries.get(construct) < Some(&TRIES)) {
            open.iter().for_each(|&construct| *tries.entry(construct).or_default() += 1);
            let result = harness::judge_case(&mut harness::WorkerPool::new(environment), case, &pipeline, 0)
                .await
                .results
                .remove(0);
            if result.outcome == Outcome::Ok && result.compared {
                found.extend(open);
            }
        }
    }
    found
}

#[tokio::test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
async fn the_table_of_constructs_is_what_the_code_does() {
    let adapters = vec!["lavapipe".into(), "interpreter".into()];
    let environment =
        Environment::open(EnvironmentSettings { adapters, ..environment_settings() }).await.unwrap();
    let sample = sample();
    let columns = [
        constructs_where(&sample, |_, _| true),
        constructs_where(&sample, |case, program| {
            Interpreter::new(program, case.inputs.as_ref().unwrap()).run_sampled_layouts().is_ok()
        }),
        constructs_where(&sample, |_, program| hlsl::lower(program, hlsl::Reconvergence::Maximal).is_ok()),
    ];
    let mut by_pipeline = Vec::new();
    for &kind in PipelineKind::USUAL {
        by_pipeline.push((kind.to_string(), executed(&environment, kind, &sample).await));
    }
    let row = |construct: &Construct| {
        let marks = columns.each_ref().map(|column| if column.contains(construct) { "yes" } else { "no" });
        let names: Vec<&str> = by_pipeline
            .iter()
            .filter(|(_, found)| found.contains(construct))
            .map(|(name, _)| name.as_str())
            .collect();
        let names = match names.len() {
            0 => "none".into(),
            count if count == by_pipeline.len() => "all".into(),
            _ => names.join(", "),
        };
        format!("| `{construct}` | {} | {names} |\n", marks.join(" | "))
    };
    let table: String = Construct::ALL.iter().map(row).collect();

    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/constructs.md");
    let page = std::fs::read_to_string(&path).unwrap();
    let (introduction, written) = page.split_once(HEAD).unwrap();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, [introduction, HEAD, &table].concat()).unwrap();
    } else {
        assert!(
            written == table,
            "docs/constructs.md is out of date: run this test with UPDATE_DOCS=1\n{table}"
        );
    }
}
