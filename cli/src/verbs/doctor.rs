use harness::Health;
use serde_json::json;

use crate::exit::Exit;
use crate::options::Settings;
use crate::output;

pub async fn run(settings: &Settings) -> anyhow::Result<Exit> {
    let checks = harness::diagnose(&settings.lab().await?).await;
    if settings.json {
        output::json(&json!({ "checks": checks }));
    } else {
        output::table(
            ["check", "state", ""],
            checks.iter().map(|check| [check.name.clone(), check.health.to_string(), check.detail.clone()]),
        );
    }
    Ok(if checks.iter().any(|check| check.health == Health::Broken) {
        Exit::BrokenSetup
    } else {
        Exit::Clean
    })
}
