use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_hlslsmith");

/// A folder to run in.
pub struct Sandbox {
    folder: TempDir,
    /// In place of the user's toolchains.
    home: Option<PathBuf>,
}

pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}\n{}\n{}", self.stdout, self.stderr))
    }

    /// The outcome and the blamed stage of each of `run`'s results.
    #[track_caller]
    pub fn verdicts(&self) -> Vec<String> {
        let verdict = |result: &Value| {
            format!("{} {}", result["outcome"].as_str().unwrap(), result["stage"].as_str().unwrap_or(""))
                .trim()
                .to_owned()
        };
        self.json()["results"]
            .as_array()
            .unwrap_or_else(|| panic!("{}", self.stdout))
            .iter()
            .map(verdict)
            .collect()
    }
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self {
            folder: tempfile::Builder::new().prefix("hlslsmith test é ").tempdir().unwrap(),
            home: None,
        };
        std::os::unix::fs::symlink(cases(), sandbox.path("cases")).unwrap();
        std::fs::create_dir(sandbox.path("tmp")).unwrap();
        sandbox
    }

    /// With no toolchain installed.
    pub fn bare() -> Self {
        let sandbox = Self::new();
        Self { home: Some(sandbox.path("home")), ..sandbox }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn script(&self, name: &str, body: &str) {
        self.write(name, &format!("#!/bin/sh\n{body}\n"));
        std::fs::set_permissions(self.path(name), std::os::unix::fs::PermissionsExt::from_mode(0o755))
            .unwrap();
    }

    /// Under `scripts/test --windows`, it runs hlslsmith.exe.
    pub fn command(&self, line: &str) -> Command {
        self.with_line(Command::new(std::env::var_os("HLSLSMITH_UNDER_WINE").unwrap_or(PROGRAM.into())), line)
    }

    pub fn run_on_linux(&self, line: &str) -> Ran {
        finish(&mut self.with_line(Command::new(PROGRAM), line))
    }

    fn with_line(&self, mut command: Command, line: &str) -> Command {
        command.args(shlex::split(line).unwrap()).current_dir(&self.folder).stdin(Stdio::null());
        // The mark shows which processes came from here.
        command
            .env("TMPDIR", self.path("tmp"))
            .env("SANDBOX", self.folder.path())
            .envs(self.home.iter().map(|home| ("HLSLSMITH_HOME", home)));
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        finish(&mut self.command(line))
    }

    /// Waits until every process that a command here started is gone. A killed one takes a moment.
    #[track_caller]
    pub fn expect_no_processes(&self) {
        happens_in_time(|| self.processes().is_empty());
        assert_eq!(self.processes(), [""; 0]);
    }

    /// The command lines of live processes that a command here started.
    pub fn processes(&self) -> Vec<String> {
        let is_ours = |process: &procfs::process::Process| {
            process.environ().is_ok_and(|environment| {
                environment
                    .get(std::ffi::OsStr::new("SANDBOX"))
                    .is_some_and(|mark| mark == self.folder.path())
            })
        };
        procfs::process::all_processes()
            .unwrap()
            .flatten()
            .filter(is_ours)
            .filter_map(|process| Some(process.cmdline().ok()?.join(" ")))
            .collect()
    }
}

/// Polls `condition`, and gives up after a time that only a broken run needs.
pub fn happens_in_time(mut condition: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + Duration::from_secs(180);
    while Instant::now() < deadline {
        if condition() {
            return true;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    false
}

/// A campaign that met what a test needs.
pub struct LuckyCampaign {
    pub sandbox: Sandbox,
    pub seed: u64,
    pub json: Value,
}

/// Runs `campaign` on one seed after another, each in a new sandbox, until it `has_met` what the test needs. So a
/// change to the generator fails a test only if it puts the fault out of reach.
#[track_caller]
pub fn on_some_seed(
    new_sandbox: impl Fn() -> Sandbox,
    campaign: &str,
    has_met: impl Fn(&Sandbox, &Value) -> bool,
) -> LuckyCampaign {
    const SEEDS: u64 = 12;
    for seed in 1..=SEEDS {
        let sandbox = new_sandbox();
        let ran = sandbox.run(&format!("{campaign} --seed {seed} --json"));
        let json = ran.json();
        if has_met(&sandbox, &json) {
            ran.exits(1);
            return LuckyCampaign { sandbox, seed, json };
        }
    }
    panic!("none of {SEEDS} seeds met it: {campaign}");
}

pub fn finish(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ran { code: output.status.code().unwrap(), stdout, stderr }
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub fn cases() -> PathBuf {
    repository().join("corpus/cases")
}

/// A file or folder of an installed toolchain.
pub fn installed(path: &str) -> String {
    toolchains::Toolchains::load().unwrap().home().join("toolchains").join(path).display().to_string()
}

pub const LAVAPIPE: &str = "lavapipe@26.2.3";

/// For tests of the harness's own functions.
pub async fn environment() -> harness::Environment {
    harness::Environment::open(environment_settings()).await.unwrap()
}

pub fn environment_settings() -> harness::EnvironmentSettings {
    let limits = sandbox::Limits { time: Duration::from_secs(60), memory_bytes: 4 << 30 };
    harness::EnvironmentSettings {
        worker: PROGRAM.into(),
        limits,
        definitions: definitions(),
        adapters: vec!["lavapipe".into()],
        validation_layer: false,
    }
}

pub fn definitions() -> toolchains::Definitions {
    toolchains::Definitions::new(&Default::default()).unwrap()
}

/// A campaign's programs for these pipelines, without the wide ones.
pub fn programs(seed: u64, kinds: &[model::PipelineKind]) -> harness::Programs {
    let scopes: Vec<_> = kinds.iter().map(|&kind| definitions().scope(kind).unwrap()).collect();
    let strict = generators::Feature::ALL.into_iter().filter(|feature| !feature.is_wide());
    harness::Programs::new(seed, &Vec::from_iter(strict), &scopes)
}

pub fn findings(json: &Value) -> &[Value] {
    json["findings"].as_array().unwrap_or_else(|| panic!("{json:#}"))
}

pub fn has_finding(json: &Value, outcome: &str, stage: &str) -> bool {
    findings(json).iter().any(|finding| finding["outcome"] == outcome && finding["stage"] == stage)
}

/// The first finding in a command's JSON with this outcome and stage.
#[track_caller]
pub fn finding<'a>(json: &'a Value, outcome: &str, stage: &str) -> &'a Value {
    findings(json)
        .iter()
        .find(|finding| finding["outcome"] == outcome && finding["stage"] == stage)
        .unwrap_or_else(|| panic!("{json:#}"))
}

/// A pipeline `mine`, whose first stage crashes on a shader with the word `boom` or `bang` and says which.
pub fn with_crashing_stage() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "hlslsmith.toml",
        r#"on = ["mine"]
checks = ["none"]
pipelines.mine.stages = [{ name = "fragile", command = ["./fragile", "{input}", "{output}"], output = "hlsl" }, "builtin"]"#,
    );
    sandbox.script("fragile", CRASHING_STAGE);
    std::fs::create_dir(sandbox.path("mine")).unwrap();
    for name in ["boom", "bang", "calm"] {
        let shader = format!(
            "// -T cs_6_0\nRWByteAddressBuffer {name} : register(u0);\n[numthreads(1, 1, 1)] void main() {{ {name}.Store(0, 7); }}\n"
        );
        sandbox.write(&format!("mine/{name}.hlsl"), &shader);
    }
    sandbox
}

/// No package has a `dxc` executable, so this puts DXC's command line on a real library. No toolchain is installed.
pub fn with_dxc_executable() -> Sandbox {
    let sandbox = Sandbox::bare();
    let library = format!("-DLIBRARY=\"{}\"", installed("dxc@1.6.13/libdxcompiler.so"));
    sandbox.write("dxc.c", include_str!("dxc.c"));
    finish(Command::new("cc").args(["dxc.c", "-ldl", "-o", "dxc", &library]).current_dir(sandbox.path("")))
        .exits(0);
    sandbox
}

pub const CRASHING_STAGE: &str = r#"word=$(grep -Eo -m1 'boom|bang' "$1") && { echo "internal error: <script>$word</script>"; exit 1; }; cp "$1" "$2""#;

/// Those of a command's findings, in the order of their titles.
pub fn ids(json: &Value) -> Vec<String> {
    json["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["id"].as_str().unwrap().into())
        .collect()
}
