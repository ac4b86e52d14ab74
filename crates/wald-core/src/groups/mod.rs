//! The two-level prior, for units that come in groups: arms in tests, or counties in states.
//!
//! A group draws a stratum, which sets how far its units spread, and a level η from that stratum's normal on the link
//! scale. Given both, each unit's θ is conjugate about the inverse link of η plus the unit's covariates.

mod doubt;
mod fit;
mod lattice;
mod likelihood;
pub(crate) mod link;
mod marginal;
mod partition;
mod posteriors;
mod prior;
mod rows;
mod rule;
mod spreads;

pub use fit::{GroupFit, learn_groups};
pub use partition::Partition;
pub use posteriors::GroupPosteriors;
pub use prior::{GroupPrior, Stratum};
pub use rows::GroupedRows;
pub use spreads::Spreads;
