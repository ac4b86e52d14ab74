//! What the commands share: the layering, refusals, reference values, selection and summaries.

#[path = "../support/calls.rs"]
pub mod calls;
mod combinations;
mod layers;
mod reference;
mod refusals;
mod selecting;
mod summaries;
#[path = "../support/support.rs"]
pub mod support;
