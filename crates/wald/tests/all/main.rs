//! The library's integration tests, as modules of one binary so that they link once.

mod recheck;
pub mod support;
mod sweep;
pub mod calls;
pub mod support;
mod extremes;
mod laws;
mod reference;
mod refusals;
mod summaries;
mod vectors;
