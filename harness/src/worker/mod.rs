//! The child's side: `builtin`, the translator, the validator and the drivers. The program that
//! embeds the harness calls [`serve`] when it is started with [`WORKER_ARGUMENT`].

mod device;
mod dispatch;
mod draw;
pub(crate) mod protocol;
mod readback;
mod rebind;
mod resources;
mod spirv;
mod translate;

use std::io::{self, Read, Write};

use protocol::{Reply, Request};
pub(crate) use rebind::{classes_of, decoration};

use crate::spirv::bytes;

pub const WORKER_ARGUMENT: &str = "internal-worker";

/// Answers requests until standard input ends. With `adapter`, it first opens that device.
pub async fn serve(adapter: Option<usize>) -> io::Result<()> {
    let mut replies = crate::process::take_standard_output()?;
    let gpu = match adapter {
        Some(index) => Some(device::Gpu::open(index).await.map_err(io::Error::other)?),
        None => None,
    };
    let mut send =
        |message: &[u8]| replies.write_all(&[&(message.len() as u32).to_le_bytes(), message].concat());
    send(&[])?;
    let (mut length, mut last_pipeline) = ([0; 4], None);
    while io::stdin().read_exact(&mut length).is_ok() {
        let mut request = vec![0; u32::from_le_bytes(length) as usize];
        io::stdin().read_exact(&mut request)?;
        let reply = match (postcard::from_bytes(&request).map_err(io::Error::other)?, &gpu) {
            (Request::ListAdapters, _) => Reply::Adapters(device::describe_all().await),
            (Request::Builtin { source, includes, flags, reconverge }, _) => {
                builtin(hlsl::Unit::read(&source, &includes, &flags), reconverge)
            }
            (Request::Translate { bytecode, reconverge, semantics }, _) => {
                translate::to_spirv(&bytecode, reconverge, semantics)
                    .map_or_else(Reply::Failed, |words| Reply::Made(bytes(&words)))
            }
            (Request::Naga(words, profile), _) => {
                naga_hlsl::write(&words, &profile).map_or_else(Reply::Cannot, |text| Reply::Made(text.into()))
            }
            (Request::Validate(words), _) => {
                spirv::validate(&words).map_or_else(Reply::Failed, |()| Reply::Made(Vec::new()))
            }
            (Request::Execute { spirv, inputs }, Some(gpu)) => {
                dispatch::execute(gpu, &mut last_pipeline, &spirv, &inputs).await
            }
            (Request::Execute { .. }, None) => Reply::Cannot("this worker has no device".into()),
        };
        send(&postcard::to_stdvec(&reply).map_err(io::Error::other)?)?;
    }
    Ok(())
}

fn builtin(unit: Result<hlsl::Unit, hlsl::Error>, reconverge: bool) -> Reply {
    let reconvergence =
        if reconverge { hlsl::Reconvergence::Maximal } else { hlsl::Reconvergence::Unspecified };
    match unit.and_then(|unit| unit.check()).and_then(|program| hlsl::lower(&program, reconvergence)) {
        Ok(words) => Reply::Made(bytes(&words)),
        Err(error) if error.kind == hlsl::ErrorKind::Internal => Reply::Failed(error.message),
        Err(error) => Reply::Cannot(error.to_string()),
    }
}
