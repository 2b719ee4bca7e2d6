use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use corpus::Store;
use harness::{Campaign, Source};
use tokio_util::sync::CancellationToken;

use crate::campaign::Ready;
use crate::exit::Exit;
use crate::settings::Settings;

/// The stages that the libFuzzer targets run in process.
const PIPELINES: [&str; 3] = ["builtin-naga-dxc", "dxc-dxil", "dxc-spirv"];
const MAX_INPUT_BYTES: u64 = 1 << 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// Inputs that libFuzzer saved for the target builtin, naga or dxc
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Store failing cases as they are
    #[arg(long)]
    no_reduce: bool,
}

fn read_input(path: &Path) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let length = fs_err::File::open(path)?.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes)? as u64;
    ensure!(
        length <= MAX_INPUT_BYTES,
        "{} is larger than 1 MiB, so it is no input of libFuzzer",
        path.display()
    );
    Ok(bytes)
}

pub async fn run(
    arguments: Arguments,
    settings: &Settings,
    interrupt: &CancellationToken,
) -> anyhow::Result<Exit> {
    let mut inputs = Vec::new();
    for path in &arguments.files {
        inputs.push(read_input(path)?);
    }
    let environment = settings.environment().await?;
    let usual = PIPELINES.iter().map(|name| name.parse()).collect::<Result<Vec<_>, _>>()?;
    let pipelines = settings.pipelines(&environment, &usual)?;
    let campaign = Campaign {
        runs: Some(inputs.len() as u64),
        reduce: !arguments.no_reduce,
        uses_catalogue: settings.uses_catalogue,
        ..Campaign::plain(Source::FuzzerInputs(inputs), pipelines, settings.slots(None))
    };
    let store = Store::create(&settings.database).await?;
    let ready = Ready { campaign, environment, store, known: settings.known_faults()? };
    crate::campaign::run(ready, settings, interrupt, false).await
}
