//! Measures what a default campaign costs, against compiling each of its programs once for each pipeline that gets it.
//! Fails if that is more than four times as much. `SEED` picks the programs.
#![expect(clippy::print_stdout, reason = "a benchmark's output")]

use std::path::Path;
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

const PROGRAMS: u32 = 2000;
/// So many of them give each compiler's mean time.
const TIMED_PROGRAMS: u32 = 400;
const GREATEST_RATIO: f64 = 4.0;

fn hlslsmith(folder: &Path, line: &str) -> Result<Output> {
    Ok(Command::new(env!("CARGO_BIN_EXE_hlslsmith")).args(line.split(' ')).current_dir(folder).output()?)
}

/// The mean seconds of a compile in `pipeline`, in a warm worker. A bundle is made by compiling one program after another.
fn compile_seconds(folder: &Path, seed: &str, pipeline: &str) -> Result<f64> {
    let line = format!("bundle create --seed {seed} --runs {TIMED_PROGRAMS} --on {pipeline} -v");
    let log = String::from_utf8(hlslsmith(folder, &line)?.stderr)?;
    let mut times = Vec::new();
    for line in log.lines().filter(|line| line.contains(" Compile ") || line.contains(" builtin: ")) {
        let Some((_, time)) = line.split_once(": answered in ") else { continue };
        let (number, unit) = time.split_at(time.find(char::is_alphabetic).context("a time has no unit")?);
        let per_second = match unit {
            "s" => 1.0,
            "ms" => 1e3,
            _ => 1e6,
        };
        times.push(number.parse::<f64>()? / per_second);
    }
    ensure!(!times.is_empty(), "{pipeline} compiled nothing:\n{log}");
    Ok(times.iter().sum::<f64>() / times.len() as f64)
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let seed = std::env::var("SEED").unwrap_or_else(|_| "1".into());
    let campaign = hlslsmith(folder.path(), &format!("fuzz --seed {seed} --runs {PROGRAMS} --json"))?;
    let campaign: Value = serde_json::from_slice(&campaign.stdout)?;
    let cpu = campaign["cpu_seconds"].as_object().with_context(|| campaign.to_string())?;
    let spent: f64 = cpu.values().filter_map(Value::as_f64).sum();
    println!(
        "the campaign: {spent:.0} CPU seconds, {} new findings, {}",
        campaign["new"], campaign["stages"]
    );

    let mut compiling = 0.0;
    for (pipeline, tally) in campaign["pipelines"].as_object().context("no pipelines")? {
        let jobs = tally["jobs"].as_f64().context("no jobs")?;
        let each = compile_seconds(folder.path(), &seed, pipeline)?;
        println!(
            "{pipeline}: {jobs} jobs, {} compared, {:.1} ms for a compile",
            tally["compared"],
            each * 1e3
        );
        compiling += jobs * each;
    }
    println!("compiling: {compiling:.0} s. The campaign takes {:.1} times that", spent / compiling);
    ensure!(spent <= GREATEST_RATIO * compiling, "it takes more than {GREATEST_RATIO} times");
    Ok(())
}
