//! The library's options as words of the command line.

use crate::arguments;
use crate::failure::Outcome;
use clap::{Arg, ArgAction, ArgMatches, CommandFactory};
use serde_json::Value;
use wald::{Arity, Command, Description, Options};

/// The options that a subcommand takes, each with its help.
fn taken(subcommand: &str) -> Vec<(&'static Description, &'static str)> {
    Command::ALL.into_iter().filter(|command| command.name() == subcommand).flat_map(Command::options).collect()
}

fn argument((option, help): (&Description, &'static str)) -> Arg {
    let argument = Arg::new(option.name).long(option.name).help(help).help_heading(option.heading);
    match option.arity {
        Arity::Switch => argument.action(ArgAction::SetTrue),
        Arity::One => argument.value_name(option.placeholder).allow_hyphen_values(true),
        Arity::Many => argument.value_name(option.placeholder).allow_hyphen_values(true).action(ArgAction::Append),
    }
}

/// Every subcommand, with the library's options ahead of its own.
pub fn grammar() -> clap::Command {
    let with_options = |own: clap::Command| {
        let (subjects, rest): (Vec<_>, Vec<_>) = own.get_arguments().cloned().partition(Arg::is_positional);
        let options = taken(own.get_name()).into_iter().map(argument);
        clap::Command::new(own.get_name().to_string())
            .about(own.get_about().cloned().unwrap_or_default())
            .after_help(own.get_after_help().cloned().unwrap_or_default())
            .args(subjects.into_iter().chain(options).chain(rest))
    };
    arguments::Command::command().mut_subcommands(with_options)
}

/// The library's options, as they were given.
pub fn read(matches: &ArgMatches) -> Outcome<Options> {
    let mut options = Options { scope: wald::Scope::with_files(), ..Options::default() };
    let Some((subcommand, matches)) = matches.subcommand() else { return Ok(options) };
    for (option, _) in taken(subcommand) {
        let value = match option.arity {
            Arity::Switch => matches.get_flag(option.name).into(),
            Arity::One => matches.get_one::<String>(option.name).cloned().into(),
            Arity::Many => matches.get_many::<String>(option.name).map_or(Value::Null, |all| all.cloned().collect()),
        };
        options.set(option.name, &value)?;
    }
    Ok(options)
}
