//! Risks, worst cases and brackets.

#[path = "../support/calls.rs"]
pub mod calls;
mod claims;
mod edges;
mod extremes;
mod guard;
mod likelihoods;
mod minimax;
mod recheck;
mod risks;
#[path = "../support/support.rs"]
pub mod support;
mod sweep;
