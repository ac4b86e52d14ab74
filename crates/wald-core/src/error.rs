//! What goes wrong, in words for the user.

use std::fmt;

/// Why a call was refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// The call or the input is wrong.
    Invalid,
    /// The problem is past a stated limit of size, precision or work.
    Limit,
    /// The caller stopped the work.
    Interrupted,
    /// Two results contradict each other, which is a fault of the library.
    Inconsistent,
}

/// A refusal: the call or the input is wrong, or the user stopped the work.
///
/// Missing a tolerance is not an error. Results carry their bracket and say whether it is tight enough.
#[derive(Debug, Clone, PartialEq)]
pub struct Error {
    /// The kind of refusal.
    pub cause: Cause,
    /// What is wrong, and its remedy.
    pub message: String,
    /// The row of the table at fault, counted from 0.
    pub row: Option<usize>,
}

/// The result of anything that can be refused.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// A refusal with this message.
    pub fn new(message: impl Into<String>) -> Self {
        Self { cause: Cause::Invalid, message: message.into(), row: None }
    }

    /// Says where it happened, as in "rule `raw`: …".
    pub fn within(self, place: impl fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }

    /// Blames a row.
    pub fn at_row(self, row: usize) -> Self {
        Self { row: Some(row), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.row {
            Some(row) => write!(f, "row {}: {}", row + 1, self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}

/// The first error met by a closure that cannot return one, such as an integrand.
#[derive(Default)]
pub struct FirstError(std::cell::OnceCell<Error>);

impl FirstError {
    /// The value, or else `stand_in`, with the error kept.
    pub fn or<T>(&self, result: Result<T>, stand_in: impl FnOnce() -> T) -> T {
        result.unwrap_or_else(|error| {
            self.0.get_or_init(|| error);
            stand_in()
        })
    }

    /// The error, if there was one.
    pub fn raise(self) -> Result<()> {
        self.0.into_inner().map_or(Ok(()), Err)
    }
}

/// Returns a formatted [`Error`]. A [`Cause`] other than `Invalid` goes first, as in `refuse!(Limit: "…")`.
#[macro_export]
macro_rules! refuse {
    ($cause:ident: $($words:tt)*) => {
        return Err($crate::Error { cause: $crate::Cause::$cause, ..$crate::Error::new(format!($($words)*)) })
    };
    ($($words:tt)*) => { return Err($crate::Error::new(format!($($words)*))) };
}

/// Returns a formatted [`Error`] unless the condition holds. A NaN fails every comparison, and so is refused.
#[macro_export]
macro_rules! require {
    ($holds:expr, $($words:tt)*) => {{
        let holds: bool = $holds;
        if !holds {
            $crate::refuse!($($words)*)
        }
    }};
}
