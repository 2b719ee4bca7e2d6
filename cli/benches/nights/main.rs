//! Measures whether a night is loud when something changed. After a first night on a copy of DXC as `dxc@main`, each fault
//! is planted in that copy in turn. It is named if a second night fails with one new finding, reduced, that shows it.
//! Fails if under 90% are.
//!
//! Arguments pick the faults whose description has one of those texts.
#![expect(clippy::print_stdout, reason = "a benchmark's output")]

mod plant;

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use plant::Fault::{self, Crash, Rewrite, Swap};
use plant::{Build, LIBRARY};

const FAULTS: &[Fault] = &[
    Swap("WavePrefixProduct", "WaveActiveProduct"),
    Swap("WavePrefixCountBits", "WaveActiveCountBits"),
    Swap("InterlockedAnd", "InterlockedXor"),
    Swap("dot4add_i8packed", "dot4add_u8packed"),
    Swap("unpack_s8s32", "unpack_u8u32"),
    Swap("ddx_coarse", "ddy_coarse"),
    Rewrite("ceil(", "floor("),
    Rewrite("reversebits(", "countbits("),
    Rewrite("step(", "max("),
    Rewrite("GatherBlue(", "GatherRed("),
    Rewrite(" <= ", " < "),
    Rewrite(" >>= ", " <<= "),
    Rewrite(" ^= ", " |= "),
    Crash("SampleGrad("),
    Crash("InterlockedOr("),
    // These lie among known faults.
    Rewrite("row_major ", ""),
    Rewrite("column_major ", "row_major "),
    Rewrite("transpose(", "-transpose("),
    Rewrite("._m01", "._m00"),
    Rewrite("msad4(", "~msad4("),
];
const LEAST_PERCENT: usize = 90;
const FIRST_NIGHT: u32 = 500;
/// The second night is these campaigns, of 2,000 programs in all. It ends with the one after the first that fails, which
/// gives a second finding of the same fault its chance.
const ROUNDS: [u32; 6] = [50, 100, 150, 300, 600, 800];

struct Nights<'a> {
    folder: &'a Path,
    build: Build,
}

impl Nights<'_> {
    fn run(&self, line: &str) -> Result<Value> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hlslsmith"));
        command.args(line.split(' ')).arg("--json").env("HLSLSMITH_HOME", self.folder.join("home"));
        let output = command.current_dir(self.folder).stderr(Stdio::null()).output()?;
        ensure!(matches!(output.status.code(), Some(0 | 1)), "`{line}` ended with {}", output.status);
        Ok(serde_json::from_slice(&output.stdout)?)
    }

    /// Gives the ids of the findings that fail it.
    fn fuzz(&self, seed: usize, runs: u32, database: &str) -> Result<Vec<String>> {
        self.run(&format!(
            "fuzz --on dxc-dxil@main --seed {seed} --runs {runs} --timeout 5s --db {database}"
        ))?;
        let report = self.run(&format!("report --format summary --db {database}"))?;
        let lists = ["new", "regressed"].into_iter().filter_map(|key| report[key].as_array());
        Ok(lists.flatten().filter_map(Value::as_str).map(String::from).collect())
    }

    /// Gives whether the fault was named.
    fn second_night(&self, position: usize, fault: Fault) -> Result<bool> {
        // The night before must have had the clean build, and not the last planted one.
        self.build.restore()?;
        self.run("fuzz --on dxc-dxil@main --runs 1 --seed 1 --features none --no-catalogue --db scratch.db")?;
        fs_err::copy(self.folder.join("first.db"), self.folder.join("second.db"))?;
        self.build.plant(fault)?;

        let mut programs = 0;
        let mut showing = Vec::new();
        let mut others = Vec::new();
        for (round, runs) in ROUNDS.into_iter().enumerate() {
            let is_last = !showing.is_empty();
            programs += runs;
            for id in self.fuzz(100 * (position + 1) + round, runs, "second.db")? {
                let finding = self.run(&format!("findings show {id} --db second.db"))?;
                let title = finding["title"].as_str().unwrap_or_default().to_owned();
                let shows_it = fault.shows_in(finding["source"].as_str().unwrap_or_default())
                    && finding["reduced"] == true
                    && finding["catalogue"].is_null();
                // An old fault that the first night did not meet is new too, and no mistake. It fails on the clean build.
                if shows_it && !finding["result"]["passes_on"].is_null() {
                    showing.push(title);
                } else {
                    others.push(title);
                }
            }
            if is_last {
                break;
            }
        }
        let verdict = if showing.len() == 1 { "named " } else { "MISSED" };
        println!(
            "{verdict} {fault:?} in {programs} programs: {showing:?}, and {} others: {others:?}",
            others.len()
        );
        Ok(showing.len() == 1)
    }
}

fn main() -> Result<()> {
    let wanted: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    let is_wanted =
        |fault: &Fault| wanted.is_empty() || wanted.iter().any(|text| format!("{fault:?}").contains(text));
    let folder = tempfile::tempdir()?;
    let installed = toolchains::Toolchains::load()?;
    // The user's own cache gets no `dxc@main`.
    let toolchains = folder.path().join("home/toolchains");
    fs_err::create_dir_all(&toolchains)?;
    for toolchain in installed.installed().iter().filter(|toolchain| !toolchain.own) {
        let name = toolchain.name();
        fs_err::os::unix::fs::symlink(
            installed.home().join("toolchains").join(&name),
            toolchains.join(&name),
        )?;
    }
    let newest = installed.of("dxc").into_iter().find(|build| !build.own && build.path.ends_with(LIBRARY));
    let build = Build::new(&folder.path().join("main"), &newest.context("no DXC is installed")?.path)?;
    let nights = Nights { folder: folder.path(), build };
    nights.run("toolchain add dxc@main main/dxcompiler.dll")?;
    println!("the first night has {} new findings", nights.fuzz(1, FIRST_NIGHT, "first.db")?.len());

    let mut tried = 0;
    let mut named = 0;
    for (position, &fault) in FAULTS.iter().enumerate().filter(|(_, fault)| is_wanted(fault)) {
        tried += 1;
        named += usize::from(nights.second_night(position, fault)?);
    }
    println!("named {named} of {tried}");
    ensure!(100 * named >= LEAST_PERCENT * tried, "under {LEAST_PERCENT}% were named");
    Ok(())
}
