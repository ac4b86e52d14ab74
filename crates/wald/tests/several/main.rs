//! Several metrics for each unit, many normal means, and families with two parameters.

mod ball;
#[path = "../support/calls.rs"]
pub mod calls;
mod given;
mod learnt;
mod refusals;
mod simulated;
#[path = "../support/support.rs"]
pub mod support;
mod surface;
