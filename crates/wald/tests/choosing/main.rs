//! Two-level priors, the choice among arms, and ranks.

mod arms;
#[path = "../support/calls.rs"]
pub mod calls;
mod groups;
mod ranks;
mod refusals;
mod simulated;
#[path = "../support/support.rs"]
pub mod support;
