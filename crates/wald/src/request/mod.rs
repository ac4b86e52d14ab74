//! What a front end asks for. The command line, Python and R all fill these types, so they cannot disagree.

mod dialect;
mod options;
mod setting;
mod workers;

pub use dialect::Dialect;
pub use options::Options;
pub use setting::{Arity, Description};
pub use workers::supervise;

/// The commands that take [`Options`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the command of that name")]
pub enum Command {
    Estimate,
    Choose,
    Risk,
    Minimax,
    Design,
    Combine,
    Verify,
}

impl Command {
    /// Every one.
    pub const ALL: [Self; 7] =
        [Self::Estimate, Self::Choose, Self::Risk, Self::Minimax, Self::Design, Self::Combine, Self::Verify];

    /// Its name on the command line.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// The options that it takes, each with what it means here.
    pub fn options(self) -> Vec<(&'static Description, &'static str)> {
        let mut taken: Vec<_> = Options::ALL.iter().filter_map(|option| Some((option, option.help(self)?))).collect();
        taken.dedup_by_key(|(option, _)| option.name);
        taken
    }
}

/// One call of a command. It deserialises from a map whose `command` is the command's name.
///
/// ```
/// let request = serde_json::json!({"command": "minimax", "model": "normal(1)", "options": {"range": [-3, 3]}});
/// assert!(matches!(serde_json::from_value(request), Ok(wald::Request::Minimax { .. })));
/// ```
#[derive(Clone, serde::Deserialize)]
#[serde(tag = "command", rename_all = "lowercase")]
#[allow(missing_docs, reason = "each is the command of that name, with its positional argument and its options")]
pub enum Request {
    Estimate { formula: String, options: Options },
    Choose { formula: String, options: Options },
    Risk { model: String, options: Options },
    Minimax { model: String, options: Options },
    Design { model: String, options: Options },
    Combine { estimates: crate::Estimates, options: Options },
    Verify { file: String, options: Options },
}

impl Request {
    /// The options, which hold the caller's scope and monitor too.
    pub fn options_mut(&mut self) -> &mut Options {
        let (Self::Estimate { options, .. }
        | Self::Choose { options, .. }
        | Self::Risk { options, .. }
        | Self::Minimax { options, .. }
        | Self::Design { options, .. }
        | Self::Combine { options, .. }
        | Self::Verify { options, .. }) = self;
        options
    }

    /// The checked plan of a command that reads a table.
    pub fn plan(&self) -> crate::Result<crate::Estimate> {
        match self {
            Self::Estimate { formula, options } => crate::Estimate::of(Command::Estimate, formula, options),
            Self::Choose { formula, options } => crate::Estimate::of(Command::Choose, formula, options),
            _ => refuse!("this command reads no table"),
        }
    }
}
