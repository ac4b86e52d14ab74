//! The `wald` command: arguments in, tables and words out.

mod arguments;
mod estimate;
mod output;

use arguments::{Arguments, Command};
use clap::Parser;
use output::{Failure, Outcome};
use std::ffi::OsString;

/// Runs the command line, and returns its exit status.
pub fn run(words: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments = match Arguments::try_parse_from(words) {
        Ok(arguments) => arguments,
        Err(error) => {
            let _ = error.print();
            return error.exit_code() as u8;
        }
    };
    match answer(&arguments) {
        Ok(true) | Err(Failure::ClosedPipe) => 0,
        Ok(false) => 3,
        Err(Failure::Refused(message)) => {
            output::say(&[format!("error: {message}")]);
            2
        }
    }
}

/// Whether the tolerance was reached.
fn answer(arguments: &Arguments) -> Outcome<bool> {
    let options = arguments.options();
    match &arguments.command {
        Command::Estimate { formula, file } => estimate::run(formula, file.as_deref(), &options, arguments),
        Command::Risk { model } => {
            let comparison = wald::risk(model, &options)?;
            if arguments.json {
                output::json(&comparison.to_json())?
            } else {
                output::say(&comparison.summary())
            }
            Ok(comparison.converged)
        }
    }
}
