use std::path::PathBuf;

use corpus::Store;
use serde_json::json;

use crate::exit::Exit;
use crate::output::{self, say};
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Arguments {
    /// Write each into this folder, as a case and as an input for libFuzzer and `import`
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub async fn run(Arguments { out }: Arguments, settings: &Settings) -> anyhow::Result<Exit> {
    let entries = Store::open(&settings.database).await?.corpus_entries().await?;
    let mut files = Vec::new();
    if let Some(folder) = &out {
        fs_err::create_dir_all(folder)?;
        for entry in &entries {
            // The first byte asks for a plain compute shader of model 6.
            let input = [&[0], &entry.bytes[..]].concat();
            let input_path = folder.join(format!("{}.bin", entry.key));
            fs_err::write(&input_path, &input)?;
            let case = generators::from_fuzzer_input(&input)?.case;
            let case_path = input_path.with_extension(corpus::extension_for(&case));
            corpus::write_case(&case_path, &case)?;
            files.extend([input_path, case_path].map(|path| path.display().to_string()));
        }
    }
    if settings.json {
        output::json(&json!({ "specimens": entries.len(), "files": files }));
    } else if let Some(folder) = &out {
        say(format!("wrote {} programs to {}", entries.len(), folder.display()));
    } else {
        say(format!("{} programs", entries.len()));
    }
    Ok(Exit::Clean)
}
