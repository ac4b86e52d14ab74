//! The library's integration tests, as modules of one binary so that they link once.

pub mod calls;
mod extremes;
mod laws;
mod long_tables;
mod npmle;
mod recheck;
mod reference;
mod refusals;
mod summaries;
pub mod support;
mod sweep;
mod vectors;
