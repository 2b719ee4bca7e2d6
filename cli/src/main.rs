//! The `hlslsmith` command: a file for each verb, progress, and exit codes.

mod campaign;
mod exit;
mod logging;
mod options;
mod output;
mod settings;
mod verbs;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use tokio_util::sync::CancellationToken;

use exit::Exit;
use options::Options;
use output::note;
use settings::Settings;

// The front end and the interpreter allocate all the time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A differential fuzzer and regression harness for HLSL compilers.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit codes: 0 nothing new, 1 a finding, 2 bad usage or input, 3 broken set-up or not checked, 130 interrupted."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    options: Options,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Verb(Box<Verb>),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    #[command(name = toolchains::WORKER_ARGUMENT, hide = true)]
    ToolWorker,
    #[command(name = executors::WORKER_ARGUMENT, hide = true)]
    ExecutorWorker { adapter_index: Option<usize> },
    #[command(name = executors::INTERPRETER_ARGUMENT, hide = true)]
    InterpreterWorker,
    #[command(name = executors::DIRECT3D_ARGUMENT, hide = true)]
    Direct3dWorker,
    #[command(name = toolchains::HOST_ARGUMENT, hide = true)]
    LibraryHost { tool: String, library: std::path::PathBuf, extra_slots: u8 },
}

#[derive(Subcommand)]
enum Verb {
    /// Run a campaign
    Fuzz(verbs::fuzz::Arguments),
    /// Write generated cases, each as a .hlsl and a .test file
    Generate(verbs::generate::Arguments),
    /// Judge one case, and show which pipelines agree
    Run(verbs::run::Arguments),
    /// Shrink a failing case
    Reduce(verbs::reduce::Arguments),
    /// Find the version, the commit or the pass at fault
    Bisect(verbs::bisect::Arguments),
    /// Rerun the corpus and the stored findings against what is expected
    Regress(verbs::regress::Arguments),
    /// Read, triage and export the stored findings
    #[command(subcommand)]
    Findings(verbs::findings::Arguments),
    /// Write a report of the stored findings
    Report(verbs::report::Arguments),
    /// Serve the dashboard on loopback
    Serve(verbs::serve::Arguments),
    /// Fold other databases into this one
    Merge(verbs::merge::Arguments),
    /// Compile here, and execute on a machine that has a GPU
    #[command(subcommand)]
    Bundle(verbs::bundle::Arguments),
    /// Judge the programs that a libFuzzer target failed on, and store their findings
    Import(verbs::import::Arguments),
    /// Count or write out the programs that an earlier release's feedback kept
    Corpus(verbs::corpus_entries::Arguments),
    /// Manage compilers and drivers
    #[command(subcommand)]
    Toolchain(verbs::toolchain::Arguments),
    /// Say what works on this machine, and how to mend what does not
    Doctor(verbs::doctor::Arguments),
}

// There is one thread. The work is in child processes, and those are tied to the thread that starts them.
#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let Cli { command, options } = Cli::parse();
    let json = options.json;
    let mut exit = match run_command(command, options).await {
        Ok(exit) => exit,
        Err(error) => {
            note(format!("error: {error:#}"));
            if json {
                output::json(&serde_json::json!({ "error": format!("{error:#}") }));
            }
            Exit::of(&error)
        }
    };
    if let Some(error) = output::write_error() {
        note(format!("error: cannot write to standard output: {error}"));
        exit = Exit::BrokenSetup;
    }
    ExitCode::from(exit as u8)
}

async fn run_command(command: Command, options: Options) -> anyhow::Result<Exit> {
    match command {
        Command::Verb(verb) => {
            logging::start(options.verbose);
            return run_until_interrupted(*verb, &Settings::resolve(options)?).await;
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "hlslsmith", &mut script);
            output::say(String::from_utf8_lossy(&script));
        }
        Command::ToolWorker => toolchains::serve()?,
        Command::InterpreterWorker => executors::serve_interpreter()?,
        Command::Direct3dWorker => executors::serve_direct3d()?,
        Command::LibraryHost { tool, library, extra_slots } => {
            toolchains::serve_library(&tool, &library, extra_slots)?
        }
        Command::ExecutorWorker { adapter_index } => {
            logging::start_in_worker();
            executors::serve(adapter_index).await?;
        }
    }
    Ok(Exit::Clean)
}

async fn run_until_interrupted(verb: Verb, settings: &Settings) -> anyhow::Result<Exit> {
    let interrupt = sandbox::on_interrupt()?;
    let saves_its_work = matches!(
        verb,
        Verb::Fuzz(_)
            | Verb::Import(_)
            | Verb::Reduce(_)
            | Verb::Bundle(verbs::bundle::Arguments::Run { .. })
    );
    let work = run_verb(verb, settings, &interrupt);
    let exit = if saves_its_work {
        work.await?
    } else {
        // Such a verb is simply dropped, which ends its workers.
        interrupt.run_until_cancelled(work).await.unwrap_or(Ok(Exit::Interrupted))?
    };
    Ok(if interrupt.is_cancelled() { Exit::Interrupted } else { exit })
}

async fn run_verb(verb: Verb, settings: &Settings, interrupt: &CancellationToken) -> anyhow::Result<Exit> {
    match verb {
        Verb::Fuzz(arguments) => verbs::fuzz::run(arguments, settings, interrupt).await,
        Verb::Generate(arguments) => verbs::generate::run(arguments, settings).await,
        Verb::Run(arguments) => verbs::run::run(arguments, settings).await,
        Verb::Reduce(arguments) => verbs::reduce::run(arguments, settings, interrupt).await,
        Verb::Bisect(arguments) => verbs::bisect::run(arguments, settings).await,
        Verb::Regress(arguments) => verbs::regress::run(arguments, settings).await,
        Verb::Findings(arguments) => verbs::findings::run(arguments, settings).await,
        Verb::Report(arguments) => verbs::report::run(arguments, settings).await,
        Verb::Serve(arguments) => verbs::serve::run(arguments, settings).await,
        Verb::Merge(arguments) => verbs::merge::run(arguments, settings).await,
        Verb::Bundle(arguments) => verbs::bundle::run(arguments, settings, interrupt).await,
        Verb::Import(arguments) => verbs::import::run(arguments, settings, interrupt).await,
        Verb::Corpus(arguments) => verbs::corpus_entries::run(arguments, settings).await,
        Verb::Toolchain(arguments) => verbs::toolchain::run(arguments, settings).await,
        Verb::Doctor(arguments) => verbs::doctor::run(arguments, settings).await,
    }
}
