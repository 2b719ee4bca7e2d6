//! How long each page takes over HTTP, with 1,000 findings and 100,000 occurrences. Fails if any takes over 200 ms.
#![expect(clippy::print_stdout, reason = "a benchmark's output")]

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use corpus::{BuildCheck, Example, Store};
use model::{
    CampaignSummary, Case, Decision, FindingId, Flags, JobResult, Outcome, PipelineName, Reproduces, Stage,
};
use sqlx::Connection;

const FINDINGS: u64 = 1000;
const OCCURRENCES_EACH: u64 = 100;
const NIGHTS: u64 = 100;
const VERSIONS: [&str; 3] = ["dxc-dxil@1.8.2407", "dxc-dxil@1.9.2602", "dxc-dxil@1.9.5517"];
const REQUESTS: usize = 20;
const BUDGET: Duration = Duration::from_millis(200);

/// Gives the last finding.
async fn fill(store: &Store) -> Result<FindingId> {
    let pipelines: Vec<PipelineName> = VERSIONS.iter().map(|name| name.parse()).collect::<Result<_, _>>()?;
    let case = Case::bare(
        "[numthreads(1, 1, 1)] void main() { output.Store(0, 7u); }\n".repeat(60),
        Flags::compute(6, 0),
    );
    let mut last = "0000000000".parse()?;
    for seed in 0..NIGHTS {
        let summary = CampaignSummary {
            seed,
            pipelines: pipelines.iter().map(|name| (name.clone(), Default::default())).collect(),
            constructs: hlsl::Construct::ALL.iter().map(|construct| (construct.to_string(), seed)).collect(),
            ..Default::default()
        };
        let campaign = store.start_campaign(&summary, &[]).await?.id;
        for program in 0..FINDINGS / NIGHTS {
            let title = format!("dxc crashes: fault {program} of night {seed}");
            let result =
                JobResult::new(pipelines[0].clone(), Outcome::Crash, Some(Stage::Dxc), title.clone());
            last = store
                .record(
                    campaign,
                    program,
                    Example { name: &model::FaultName::of(&result, &title), case: &case, result: &result },
                )
                .await?
                .0;
            store.decide(&last, &Decision::regressed_in(pipelines[0].clone())).await?;
            for pipeline in pipelines.iter().cloned() {
                let check = BuildCheck {
                    build: pipeline.to_string(),
                    pipeline,
                    outcome: Outcome::Crash,
                    fails: Reproduces::Yes,
                };
                store.add_check(&last, &check).await?;
            }
        }
    }
    Ok(last)
}

/// In one statement, since the store would commit each one.
async fn repeat_occurrences(database: &Path) -> Result<()> {
    let options = sqlx::sqlite::SqliteConnectOptions::new().filename(database);
    sqlx::query(
        "WITH RECURSIVE repeats (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM repeats WHERE n < ?)
         INSERT INTO occurrences (key, finding_id, campaign_id, program, pipeline, original, counted_only, lines, uncertain)
         SELECT key || n, finding_id, campaign_id, n, pipeline, original, 1, lines, 0 FROM repeats, occurrences",
    )
    .bind(OCCURRENCES_EACH.cast_signed())
    .execute(&mut sqlx::SqliteConnection::connect_with(&options).await?)
    .await?;
    Ok(())
}

fn time(server: SocketAddr, page: &str) -> Result<Duration> {
    let (started, mut stream, mut response) = (Instant::now(), TcpStream::connect(server)?, String::new());
    stream.write_all(
        format!("GET /{page} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n").as_bytes(),
    )?;
    stream.read_to_string(&mut response)?;
    ensure!(response.starts_with("HTTP/1.1 200"), "{page}: {response}");
    Ok(started.elapsed())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let database = folder.path().join("large.db");
    let store = Store::create(&database).await?;
    let finding = format!("finding-{}.html", fill(&store).await?);
    repeat_occurrences(&database).await?;
    let counts: Vec<u64> = store.headlines().await?.iter().map(|finding| finding.count).collect();
    println!("{} findings, {} occurrences", counts.len(), counts.iter().sum::<u64>());

    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let server = listener.local_addr()?;
    let site = hlslsmith_dashboard::Site {
        store,
        known: Default::default(),
        options: Default::default(),
        host: String::new(),
        tracker: |_| None,
    };
    tokio::spawn(hlslsmith_dashboard::serve(site, listener));
    tokio::task::spawn_blocking(move || {
        let mut slowest = Duration::ZERO;
        for page in ["index.html", "findings.html", "versions.html", "constructs.html", &finding] {
            let mut times = (0..REQUESTS).map(|_| time(server, page)).collect::<Result<Vec<_>>>()?;
            times.sort();
            println!("{page:24} median {:.0?}, slowest {:.0?}", times[REQUESTS / 2], times[REQUESTS - 1]);
            slowest = slowest.max(times[REQUESTS - 1]);
        }
        ensure!(slowest <= BUDGET, "a page took more than {BUDGET:?}");
        Ok(())
    })
    .await?
}
