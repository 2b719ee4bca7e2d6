use std::collections::HashSet;

use corpus::Store;
use serde_json::json;

use crate::exit::Exit;
use crate::options::Settings;
use crate::output::{self, say};

#[derive(clap::Args)]
pub struct Arguments {
    /// Drop those that reach nothing beyond the others
    #[arg(long)]
    minimize: bool,
}

pub async fn run(Arguments { minimize }: Arguments, settings: &Settings) -> anyhow::Result<Exit> {
    let store = Store::open(&settings.database).await?;
    let before = store.specimens().await?.len();
    if minimize {
        store.minimize_specimens().await?;
    }
    let specimens = store.specimens().await?;
    let traits = specimens.iter().flat_map(|specimen| &specimen.traits).collect::<HashSet<_>>().len();
    let (count, dropped) = (specimens.len(), before.saturating_sub(specimens.len()));
    match settings.json {
        true => output::json(&json!({ "specimens": count, "traits": traits, "dropped": dropped })),
        false if minimize => say(format!("{count} programs reach {traits} traits; dropped {dropped}")),
        false => say(format!("{count} programs reach {traits} traits")),
    }
    Ok(Exit::Clean)
}
