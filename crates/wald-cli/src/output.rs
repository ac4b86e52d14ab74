//! Standard output, standard error and saved files.

use serde::Serialize;
use std::io::Write;
use std::path::Path;

/// Why a run ends early.
pub enum Failure {
    Refused(String),
    ClosedPipe,
}

pub type Outcome<T> = Result<T, Failure>;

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
            _ => Self::Refused(format!("the output could not be written: {error}")),
        }
    }
}

/// Sentences go to standard error.
pub fn say(lines: &[String]) {
    let _ = writeln!(std::io::stderr(), "{}", lines.join("\n"));
}

pub fn json(value: &impl Serialize) -> Outcome<()> {
    let mut out = std::io::BufWriter::with_capacity(1 << 16, std::io::stdout().lock());
    serde_json::to_writer(&mut out, value).map_err(std::io::Error::from)?;
    writeln!(out)?;
    Ok(out.flush()?)
}

pub fn save(path: &Path, saved: &serde_json::Value) -> Outcome<()> {
    Ok(wald_table::replace_file(path, format!("{saved:#}\n").as_bytes())?)
}
