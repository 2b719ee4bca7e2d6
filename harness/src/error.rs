#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The user asked for something that cannot be.
    #[error("{0}")]
    Usage(String),
    /// This machine lacks something, or something on it is broken.
    #[error("{0}")]
    Setup(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Store(#[from] corpus::StoreError),
    #[error(transparent)]
    Generator(#[from] generators::GeneratorFault),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
