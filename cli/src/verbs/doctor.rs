use std::path::PathBuf;

use harness::{AdapterTest, Health, HealthReport};
use serde_json::json;

use crate::exit::Exit;
use crate::output::{self, note};
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Arguments {
    /// Test the adapter in depth, with no compiler and no network, and write a report to attach to a bug
    #[arg(long)]
    self_test: bool,
    /// Where the report goes
    #[arg(long, value_name = "FILE", requires = "self_test", default_value = "hlslsmith-self-test.json")]
    out: PathBuf,
}

pub async fn run(arguments: Arguments, settings: &Settings) -> anyhow::Result<Exit> {
    let environment = settings.unchecked_environment().await?;
    let reports = if arguments.self_test {
        let test = harness::test_adapters(&environment).await?;
        output::write_file(&arguments.out, &serde_json::to_vec_pretty(&report_of(&test))?)?;
        note(format!("The report is in {}.", arguments.out.display()));
        test.reports
    } else {
        harness::diagnose(&environment).await
    };
    if settings.json {
        output::json(&json!({ "checks": reports }));
    } else {
        let row =
            |report: &HealthReport| [report.name.clone(), report.health.to_string(), report.detail.clone()];
        output::table(["check", "state", ""], reports.iter().map(row));
    }
    Ok(if reports.iter().any(|report| report.health == Health::Broken) {
        Exit::BrokenSetup
    } else {
        Exit::Clean
    })
}

fn report_of(test: &AdapterTest) -> serde_json::Value {
    let faults = test.faults.iter().map(|(case, result)| json!({ "case": case, "result": result }));
    json!({
        "hlslsmith": env!("CARGO_PKG_VERSION"),
        "host": sandbox::host_system(),
        "checks": test.reports,
        "faults": Vec::from_iter(faults),
    })
}
