//! What the commands share: the layering, refusals, reference values and summaries.

#[path = "../support/calls.rs"]
pub mod calls;
mod layers;
mod reference;
mod refusals;
mod summaries;
#[path = "../support/support.rs"]
pub mod support;
