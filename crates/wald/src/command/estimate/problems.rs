//! Rows that differ in trials, exposure or standard error pose different problems. Each is solved once.

pub(super) use crate::rule::{Memo, Problems, poses_problem};
