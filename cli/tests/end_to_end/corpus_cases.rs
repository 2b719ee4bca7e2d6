//! The checked-in cases: each must end as its index says, on every version that it lists.

use crate::support::{LAVAPIPE, Sandbox, cases};

fn check(folder: &str, timeout: &str) {
    let index = std::fs::read_to_string(cases().join(folder).join("index.tsv")).unwrap();
    let rows: Vec<Vec<&str>> = index.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    let files: std::collections::BTreeSet<&str> = rows.iter().map(|row| row[0]).collect();
    assert_eq!(files.len() + 1, std::fs::read_dir(cases().join(folder)).unwrap().count());
    let report = Sandbox::new()
        .run(&format!(
            "regress cases/{folder} --adapter {LAVAPIPE} --adapter interpreter --timeout {timeout} --json"
        ))
        .exits(0)
        .json();
    // SPIRV-Cross is the system's, and its listed faults are those of Debian 12's.
    let is_debian_12 =
        std::fs::read_to_string("/etc/debian_version").is_ok_and(|text| text.starts_with("12."));
    for row in rows.iter().filter(|row| is_debian_12 || !row[2].ends_with("/spirv-cross")) {
        for (version, outcome) in row[2].split(' ').map(|pair| pair.split_once('=').unwrap()) {
            let pipeline = format!("{}@{version}", row[1]).replace("@*", "");
            let is_it = |result: &&serde_json::Value| {
                result["case"] == format!("cases/{folder}/{}", row[0]) && result["pipeline"] == pipeline
            };
            let result = report["results"].as_array().unwrap().iter().find(is_it).unwrap();
            match outcome {
                "ok" => assert_eq!(result["status"], "pass", "{result}"),
                "unsupported" => assert_eq!(result["outcome"], "unsupported", "{result}"),
                _ => assert_eq!(result["status"], "known-failure", "{result}"),
            }
        }
    }
}

#[test]
#[cfg_attr(feature = "without-micromamba", ignore = "needs a toolchain from conda-forge")]
fn each_known_bug_shows_on_the_versions_that_have_it() {
    check("known", "5s");
}

#[test]
#[cfg_attr(
    any(feature = "without-micromamba", feature = "without-swiftshader"),
    ignore = "needs conda-forge and SwiftShader"
)]
fn each_found_case_is_blamed_on_its_own_stage() {
    check("found", "2s");
}
