//! The `wald` command: arguments in, tables and words out.

#[macro_use]
mod failure;

mod arguments;
mod console;
mod delivery;
mod estimate;
mod invocation;
mod options;
mod progress;

pub use delivery::table_of;
pub use estimate::{headings, wants};

use arguments::Command;
use clap::FromArgMatches;
use delivery::Delivery;
use failure::{Failure, Outcome};
use invocation::Invocation;
use std::ffi::OsString;
use std::io::Write;
use wald::Request;

/// Runs the command line, and returns its exit status.
pub fn run(words: &[OsString]) -> u8 {
    run_sheltered(words, |work| work())
}

/// The same, with `shelter` running the short step in which finished files appear.
pub fn run_sheltered(words: &[OsString], shelter: fn(&mut dyn FnMut())) -> u8 {
    let parsed = options::grammar().try_get_matches_from(words);
    let (command, matches) = match parsed.and_then(|matches| Ok((Command::from_arg_matches(&matches)?, matches))) {
        Ok(parsed) => parsed,
        Err(error) => {
            let _ = error.print();
            return error.exit_code() as u8;
        }
    };
    let invocation = Invocation::new(words, shelter);
    match options::read(&matches).and_then(|options| answer(&invocation, &command, invocation.watch(options))) {
        Ok(true) | Err(Failure::ClosedPipe) => 0,
        Ok(false) => 3,
        Err(Failure::Refused(message)) => {
            let _ = writeln!(std::io::stderr(), "error: {message}");
            2
        }
    }
}

/// Whether the tolerance was reached.
fn answer(invocation: &Invocation, command: &Command, options: wald::Options) -> Outcome<bool> {
    let (request, outputs, save) = match command {
        Command::Estimate(given) => {
            return estimate::run(invocation, given, Request::Estimate { formula: given.formula.clone(), options });
        }
        Command::Choose(given) => {
            return estimate::run(invocation, given, Request::Choose { formula: given.formula.clone(), options });
        }
        Command::Risk(given) => (Request::Risk { model: given.model.clone(), options }, &given.outputs, None),
        Command::Minimax(given) => {
            (Request::Minimax { model: given.model.clone(), options }, &given.outputs, given.save.as_deref())
        }
        Command::Design(given) => (Request::Design { model: given.model.clone(), options }, &given.outputs, None),
        Command::Verify(given) => (Request::Verify { file: given.file.clone(), options }, &given.outputs, None),
        Command::Combine(given) => (Request::Combine { estimates: given.estimates(), options }, &given.outputs, None),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut options::grammar(), "wald", &mut script);
            return console::print(&script).map(|()| true);
        }
    };
    Delivery::new(invocation, outputs, save, None)?.answer(request)
}
