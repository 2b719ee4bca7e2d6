//! The child's side, which alone loads a driver.

use sandbox::Connection;

use super::device::{self, Gpu};
use super::dispatch;
use super::failure::{DispatchError, DriverFailure};
use super::protocol::{AdapterList, Dispatch, Reply};
use crate::error::Error;

/// Answers requests until standard input ends. With an `adapter`'s index it executes on that, and without one it lists them.
pub async fn serve(adapter: Option<usize>) -> Result<(), Error> {
    let mut connection = Connection::open()?;
    let Some(index) = adapter else {
        connection.announce_ready()?;
        while let Some(()) = connection.receive()? {
            let adapters: AdapterList = device::describe_all().await;
            connection.reply(&adapters)?;
        }
        return Ok(());
    };

    let gpu = Gpu::open(index).await?;
    connection.announce_ready()?;
    let mut last_pipeline = None;
    while let Some(request) = connection.receive::<Dispatch>()? {
        let reply = match dispatch::execute(&gpu, &mut last_pipeline, &request).await {
            Ok(outputs) => Reply::Outputs(outputs),
            Err(DispatchError::Unsupported(why)) => Reply::Unsupported(why.to_string()),
            Err(DispatchError::OutOfMemory(why)) => Reply::OutOfMemory(why.to_string()),
            Err(DispatchError::Failed(DriverFailure::Reset)) => Reply::Reset,
            Err(DispatchError::Failed(why)) => Reply::Failed(why.to_string()),
        };
        connection.reply(&reply)?;
    }
    Ok(())
}
