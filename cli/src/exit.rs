use corpus::StoreError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Clean = 0,
    Finding = 1,
    BadInput = 2,
    BrokenSetup = 3,
    Interrupted = 130,
}

impl Exit {
    pub fn of(error: &anyhow::Error) -> Self {
        match (error.downcast_ref(), error.downcast_ref()) {
            (Some(harness::Error::Usage(_)), _) => Self::BadInput,
            (Some(_), _) | (_, Some(StoreError::Sql(_))) => Self::BrokenSetup,
            _ => Self::BadInput,
        }
    }
}
