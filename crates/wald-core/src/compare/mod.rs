//! Comparisons between units: which is best, by how much, and in what order. Each is a function of a table's
//! [`Posteriors`](crate::Posteriors), by quadrature, and is about θ itself.

mod best;
mod cells;
mod choice;
mod contrast;
mod edgeworth;
mod ranks;
mod sample;
mod shape;
mod sweep;

pub use choice::{Choice, Choosing, Contrasts, MOST_ARMS, Verdict, choose};
pub use contrast::chance_above;
pub use ranks::{Ranking, Ranks, Top, rank};
pub use sample::{MOST_DRAWS, sample};

/// Which θ is the best.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Best {
    /// The highest.
    #[default]
    Highest,
    /// The lowest.
    Lowest,
}

impl Best {
    /// The sign that makes the best the highest.
    pub fn sign(self) -> f64 {
        if self == Self::Highest { 1.0 } else { -1.0 }
    }
}
