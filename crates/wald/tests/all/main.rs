//! The library's integration tests, as modules of one binary so that they link once.

pub mod calls;
mod claims;
mod covariates;
mod extremes;
mod guard;
mod laws;
mod layers;
mod learning;
mod learning_extremes;
mod long_tables;
mod minimax;
mod npmle;
mod recheck;
mod reference;
mod refusals;
mod risks;
mod simulated;
mod summaries;
pub mod support;
mod sweep;
mod typed_losses;
mod vectors;
