//! The ways in which a job can end without a result.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The caller asked for something impossible. The message is written for the user.
    #[error("{0}")]
    Input(String),
    /// [`crate::Control::cancel`] was called.
    #[error("cancelled")]
    Cancelled,
    /// From the caller's own code, such as a rule or a mean function.
    #[error(transparent)]
    Caller(Box<dyn std::error::Error + Send + Sync>),
}

pub type Result<T> = std::result::Result<T, Error>;

/// Returns an [`Error::Input`] with the formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        match $condition {
            true => {}
            false => return Err($crate::Error::Input(format!($($message)+))),
        }
    };
}
pub(crate) use require;
