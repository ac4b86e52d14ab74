//! Priors learnt from a table.

mod calibration;
#[path = "../support/calls.rs"]
pub mod calls;
mod covariates;
mod learning;
mod learning_extremes;
mod npmle;
mod simulated;
#[path = "../support/support.rs"]
pub mod support;
