//! Errors, worded for the person who has the file open.

use std::{fmt, io};

/// Why a table could not be read or written. It displays as a whole message, with the place and the remedy.
#[derive(Debug)]
pub struct Error {
    message: String,
    closed_pipe: bool,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// Whether the program reading the output has stopped, as `head` does. That calls for a quiet exit.
    pub fn is_closed_pipe(&self) -> bool {
        self.closed_pipe
    }

    pub(crate) fn new(message: impl Into<String>) -> Error {
        Error { message: message.into(), closed_pipe: false }
    }

    pub(crate) fn reading(name: &str, cause: impl fmt::Display) -> Error {
        Error::new(format!("cannot read {name}: {cause}"))
    }

    pub(crate) fn writing(name: &str, cause: io::Error) -> Error {
        Error {
            message: format!("cannot write {name}: {cause}"),
            closed_pipe: cause.kind() == io::ErrorKind::BrokenPipe,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// A problem inside a chunk, which does not know where in the file it lies.
#[derive(Debug)]
pub(crate) struct Fault {
    /// Counted from the start of the chunk.
    pub row: usize,
    pub column: Option<usize>,
    pub problem: String,
}

impl Fault {
    pub fn in_row(row: usize, problem: impl fmt::Display) -> Fault {
        Fault { row, column: None, problem: problem.to_string() }
    }

    pub fn in_cell(row: usize, column: usize, problem: impl fmt::Display) -> Fault {
        Fault { column: Some(column), ..Fault::in_row(row, problem) }
    }
}

/// A user's text as a message shows it: in backticks, short, and with control characters spelt out.
pub(crate) fn show(text: impl AsRef<[u8]>) -> String {
    let mut shown = String::from('`');
    for (count, letter) in crate::text::cell::escaped(text.as_ref()).chars().take(61).enumerate() {
        match letter {
            _ if count == 60 => shown.push('…'),
            _ if letter.is_control() => shown.extend(letter.escape_debug()),
            _ => shown.push(letter),
        }
    }
    shown + "`"
}

/// The first few dozen of some names, for a message.
pub(crate) fn list<T: AsRef<[u8]>>(names: &[T]) -> String {
    const MOST: usize = 40;
    let shown = names.iter().take(MOST).map(show).collect::<Vec<_>>().join(", ");
    if names.len() > MOST { format!("{shown} and {} more", names.len() - MOST) } else { shown }
}

/// The message for a format that was left out of the build.
#[cfg(not(all(feature = "parquet", feature = "xlsx")))]
pub(crate) fn left_out(name: &str, feature: &str) -> Error {
    Error::new(format!("{name}: this build has no {feature} support. Use CSV, or build with the feature `{feature}`."))
}
