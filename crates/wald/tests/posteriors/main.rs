//! Posteriors and Bayes actions.

#[path = "../support/calls.rs"]
pub mod calls;
mod jumps;
mod laws;
mod likelihoods;
mod long_tables;
#[path = "../support/support.rs"]
pub mod support;
mod typed_losses;
mod vectors;
