//! The library's integration tests, as modules of one binary so that they link once.

mod recheck;
pub mod support;
mod sweep;
