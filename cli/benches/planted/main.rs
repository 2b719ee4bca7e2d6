//! Measures what campaigns miss. Each pipeline is `dxc-spirv` and then this program, which plants one kind of fault.
//! A kind is caught when a campaign blames that stage for wrong code. Fails if under 95% are.
//! `KINDS` may name some of them, with commas between.
#![expect(clippy::print_stdout, reason = "a benchmark's output")]

mod edit;
mod faults;

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use rspirv::binary::Assemble;
use serde_json::{Value, json};

use faults::FAULTS;

/// The programs of each campaign, 1,000 in all. A kind that is caught takes no part in the later ones.
const ROUNDS: [u32; 7] = [10, 15, 25, 50, 100, 300, 500];
const LEAST_PERCENT: usize = 95;

fn plant(kind: &str, input: &str, output: &str) -> Result<()> {
    let (_, damage) = FAULTS.iter().find(|(name, _)| *name == kind).context("no such kind")?;
    let mut module = rspirv::dr::load_bytes(fs_err::read(input)?)?;
    damage(&mut module);
    Ok(fs_err::write(
        output,
        module.assemble().iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>(),
    )?)
}

fn campaign(folder: &Path, kinds: &[&str], seed: usize, runs: u32) -> Result<Value> {
    let stage = std::env::current_exe()?;
    let pipeline = |kind: &&str| {
        let command = json!([stage, "plant", kind, "{input}", "{output}"]);
        (
            (*kind).to_owned(),
            json!({ "stages": ["dxc-spirv", { "command": command, "output": "spirv", "reconverges": true }] }),
        )
    };
    let settings = json!({ "on": kinds, "pipelines": Value::from_iter(kinds.iter().map(pipeline)) });
    fs_err::write(folder.join("hlslsmith.toml"), toml::to_string(&settings)?)?;
    let options = format!("fuzz --seed {seed} --runs {runs} --checks none --no-reduce --timeout 5s --json");
    let mut fuzz = Command::new(env!("CARGO_BIN_EXE_hlslsmith"));
    Ok(serde_json::from_slice(
        &fuzz.args(options.split(' ')).current_dir(folder).stderr(Stdio::null()).output()?.stdout,
    )?)
}

fn measure() -> Result<()> {
    let (folder, mut programs) = (tempfile::tempdir()?, 0);
    let wanted = std::env::var("KINDS").unwrap_or_default();
    let is_wanted = |name: &&str| wanted.is_empty() || wanted.split(',').any(|kind| kind == *name);
    let mut missed: Vec<&str> = FAULTS.iter().map(|(name, _)| *name).filter(is_wanted).collect();
    let planted = missed.len();
    for (seed, runs) in ROUNDS.into_iter().enumerate() {
        if missed.is_empty() {
            break;
        }
        let result = campaign(folder.path(), &missed, seed, runs)?;
        let findings = result["findings"].as_array().with_context(|| result.to_string())?;
        let is_caught = |kind: &mut &str| {
            findings.iter().any(|finding| finding["stage"] == *kind && finding["outcome"] == "wrong-code")
        };
        programs += runs;
        println!(
            "within {programs:4} programs: {}",
            missed.extract_if(.., is_caught).collect::<Vec<_>>().join(", ")
        );
    }
    let caught = planted - missed.len();
    println!("caught {caught} of {}; missed: {}", planted, missed.join(", "));
    ensure!(100 * caught >= LEAST_PERCENT * planted, "under {LEAST_PERCENT}% were caught");
    Ok(())
}

fn main() -> Result<()> {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [verb, kind, input, output] if verb == "plant" => plant(kind, input, output),
        _ => measure(),
    }
}
