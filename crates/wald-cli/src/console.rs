//! Standard output and standard error.

use crate::failure::Outcome;
use serde::Serialize;
use std::io::{self, IsTerminal, Write};

/// A stream's width in columns, if it is a terminal or `WALD_TERMINAL` says to treat it as one.
pub fn width(stream: &impl IsTerminal) -> Option<usize> {
    let forced = std::env::var("WALD_TERMINAL").ok().and_then(|columns| columns.parse().ok());
    let own = || terminal_size::terminal_size().map_or(100, |(columns, _)| usize::from(columns.0));
    forced.or_else(|| stream.is_terminal().then(own))
}

/// Sentences go to standard error, folded if it is a terminal.
pub fn say(sentences: &[String]) {
    let text = wald_view::terminal::folded(sentences, width(&io::stderr()).map_or(usize::MAX, |width| width.min(120)));
    let _ = io::stderr().write_all(text.as_bytes());
}

pub fn print(bytes: &[u8]) -> Outcome<()> {
    let mut out = io::stdout().lock();
    Ok(out.write_all(bytes).and_then(|()| out.flush())?)
}

pub fn print_json(value: &impl Serialize) -> Outcome<()> {
    let mut out = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
    serde_json::to_writer(&mut out, value).map_err(io::Error::from)?;
    writeln!(out)?;
    Ok(out.flush()?)
}
