//! What users stored with a release opens whole.

use std::path::Path;

use serde_json::Value;

use crate::support::Sandbox;

pub fn with_release(commit: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpus/tests/released").join(commit);
    for file in std::fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = file.file_name().into_string().unwrap();
        std::fs::write(sandbox.path(&name), std::fs::read(file.path()).unwrap()).unwrap();
    }
    sandbox
}

/// Keys may have been added since.
#[track_caller]
fn assert_has_all_of(findings: &Value, released: &Value) {
    let (findings, released) =
        (findings["findings"].as_array().unwrap(), released["findings"].as_array().unwrap());
    assert_eq!(findings.len(), released.len());
    for (finding, old) in findings.iter().zip(released) {
        for (key, value) in old.as_object().unwrap() {
            assert_eq!(finding[key], *value, "{key} of {}", old["id"]);
        }
    }
}

#[test]
fn the_database_of_16d1395_is_listed_shown_reported_and_merged() {
    let sandbox = with_release("16d1395");
    let released: Value = serde_json::from_str(&sandbox.read("findings.json")).unwrap();
    assert_has_all_of(&sandbox.run("findings list --json").exits(0).json(), &released);
    assert_has_all_of(&sandbox.run("merge hlslsmith.db --db merged.db --json").exits(0).json(), &released);

    let mut bisections = 0;
    for finding in released["findings"].as_array().unwrap() {
        let id = finding["id"].as_str().unwrap();
        let shown = sandbox.run(&format!("findings show {id} --out case.hlsl --json")).exits(0).json();
        assert_eq!(
            (&shown["result"]["outcome"], &shown["result"]["verdict"]),
            (&finding["outcome"], &"fault".into())
        );
        assert!(sandbox.read("case.hlsl").contains(shown["source"].as_str().unwrap().trim()));
        bisections += usize::from(shown["bisection"].is_object());
    }
    assert!(bisections > 0);
    for database in ["hlslsmith.db", "merged.db"] {
        let kept = sandbox.run(&format!("corpus --db {database} --out kept --json")).exits(0).json();
        let files: Vec<&str> =
            kept["files"].as_array().unwrap().iter().filter_map(|file| file.as_str()).collect();
        assert_eq!((kept["specimens"].as_u64(), files.len()), (Some(45), 90));
        sandbox.run(&format!("import {} --on builtin --db imported.db", files[0])).exits(0);
        assert_eq!(sandbox.run(&format!("run {} --on builtin --json", files[1])).json()["compared"], 1);
    }
    for format in ["markdown", "summary", "junit", "json", "html"] {
        sandbox.run(&format!("report --format {format} --out report.{format}")).exits(0);
    }
}

#[test]
fn the_known_faults_of_16d1395_still_cover_its_findings() {
    let sandbox = with_release("16d1395");
    let ids = |list: &str| list.lines().map(|line| line[..10].to_owned()).collect::<Vec<_>>();
    let renewed = sandbox.run("findings known").exits(0).stdout;
    assert!(ids(&sandbox.read("known-faults.txt")).iter().all(|id| ids(&renewed).contains(id)), "{renewed}");
    // A coarse id is followed by the one that its fault gets in an empty database.
    assert!(renewed.contains("fxc generates wrong code for switch"), "{renewed}");
    sandbox.run("report --check").exits(0);
}

#[test]
fn the_bundle_of_16d1395_runs() {
    let json = with_release("16d1395").run("bundle run bundle.zip --db gpu.db --json").json();
    assert_eq!((&json["jobs"], &json["compared"]), (&18.into(), &18.into()), "{json:#}");
}
