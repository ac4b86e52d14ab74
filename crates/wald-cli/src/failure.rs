//! Why a run ends early.

pub enum Failure {
    /// The call or the input is wrong.
    Refused(String),
    /// The program that reads the output has stopped.
    ClosedPipe,
}

pub type Outcome<T> = Result<T, Failure>;

/// Returns a formatted refusal.
macro_rules! refuse {
    ($($words:tt)*) => { return Err($crate::failure::Failure::Refused(format!($($words)*))) };
}

impl From<wald::Error> for Failure {
    fn from(error: wald::Error) -> Self {
        Self::Refused(error.to_string())
    }
}

impl From<wald_table::Error> for Failure {
    fn from(error: wald_table::Error) -> Self {
        if error.is_closed_pipe() { Self::ClosedPipe } else { Self::Refused(error.to_string()) }
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Refused(format!("cannot write standard output: {error}")),
        }
    }
}
