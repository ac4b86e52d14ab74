//! Estimated variances, raw rows in groups, and counts that are hidden or left out.

#[path = "../support/calls.rs"]
pub mod calls;
mod counts;
mod kernels;
mod raw;
mod student;
#[path = "../support/support.rs"]
pub mod support;
mod tables;
