//! Starts `measure.py`, and is two of the baseline's tools. They share no code with the harness.

mod execute;
mod translate;

use std::process::Command;

use anyhow::{Result, ensure};

fn words(path: &str) -> Result<Vec<u32>> {
    Ok(fs_err::read(path)?.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [verb, input, output] if verb == "translate" => {
            let spirv = translate::to_spirv(&fs_err::read(input)?)?;
            Ok(fs_err::write(output, spirv.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())?)
        }
        [verb, shader, buffers @ ..] if verb == "execute" => execute::run(words(shader)?, buffers).await,
        _ => {
            let mut script = Command::new("python3");
            script.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/speed/measure.py"));
            let status =
                script.arg(env!("CARGO_BIN_EXE_hlslsmith")).arg(std::env::current_exe()?).status()?;
            ensure!(status.success(), "the measurement failed");
            Ok(())
        }
    }
}
