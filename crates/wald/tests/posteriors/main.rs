//! Posteriors and Bayes actions.

#[path = "../support/calls.rs"]
pub mod calls;
mod laws;
mod long_tables;
#[path = "../support/support.rs"]
pub mod support;
mod typed_losses;
mod vectors;
