use std::path::PathBuf;

use harness::Programs;
use serde_json::json;

use crate::exit::Exit;
use crate::options::Settings;
use crate::output::{self, say};

#[derive(clap::Args)]
pub struct Arguments {
    /// The same seed gives the same programs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many cases to write
    #[arg(long, value_name = "N", default_value_t = 1)]
    count: u64,
    /// The folder to write them to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Feature sets: wave, gather, builtin-structs, types, matrices, functions, memory, intrinsics, or none [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    features: Option<Vec<String>>,
}

pub async fn run(arguments: Arguments, settings: &Settings) -> anyhow::Result<Exit> {
    let kinds: Vec<_> = settings.on.iter().map(|name| name.kind).collect();
    let programs = Programs::new(arguments.seed, &settings.features(arguments.features)?, &kinds);
    fs_err::create_dir_all(&arguments.out)?;
    let mut files = Vec::new();
    for number in 0..arguments.count {
        let case = programs.generate(number)?.case;
        for extension in ["hlsl", "test"] {
            let path = arguments.out.join(format!("{}-{number:05}.{extension}", arguments.seed));
            corpus::write_case(&path, &case)?;
            files.push(path.display().to_string());
        }
        // Lets an interrupt through.
        tokio::task::yield_now().await;
    }
    if settings.json {
        output::json(&json!({ "programs": arguments.count, "files": files }));
    } else {
        say(format!("wrote {} cases to {}", arguments.count, arguments.out.display()));
    }
    Ok(Exit::Clean)
}
