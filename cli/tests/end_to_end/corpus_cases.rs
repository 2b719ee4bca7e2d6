//! The faults that campaigns found, each with the stage that must get the blame.

use crate::support::{LAVAPIPE, Sandbox, cases, lacks_pinned};

#[test]
fn each_found_case_is_blamed_on_its_own_stage() {
    if lacks_pinned(LAVAPIPE) {
        return;
    }
    let (sandbox, index) =
        (Sandbox::new(), std::fs::read_to_string(cases().join("found/index.tsv")).unwrap());
    let rows: Vec<Vec<&str>> = index.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    assert_eq!(rows.len() + 1, std::fs::read_dir(cases().join("found")).unwrap().count());
    for row in rows {
        let [file, pipeline, outcome, stage] = row[..] else { panic!("{row:?}") };
        let ran = sandbox
            .run(&format!("run cases/found/{file} --on {pipeline} --adapter {LAVAPIPE} --timeout 2m --json"));
        assert_eq!(ran.exits(1).verdicts(), [format!("{outcome} {stage}")], "{file}");
    }
}
