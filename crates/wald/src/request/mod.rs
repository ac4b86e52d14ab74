//! What a front end asks for. The command line, Python and R all fill these types, so they cannot disagree.

mod dialect;
mod options;
mod setting;

pub use dialect::Dialect;
pub use options::Options;
pub use setting::{Arity, Description};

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
}

impl Command {
    /// Every one.
    pub const ALL: [Self; 6] = [Self::Estimate, Self::Choose, Self::Risk, Self::Minimax, Self::Design, Self::Combine];

    /// Its name on the command line.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}
