//! One entry point for each command. The command line, Python and R all call these, so they cannot disagree.

mod actions;
mod ball;
mod combine;
mod design;
mod estimate;
mod frame;
mod minimax;
mod problem;
mod risk;
mod verify;

use crate::Options;
pub use actions::*;
pub use ball::*;
pub use combine::{Alternative, Combination, Estimates, combine};
pub use design::*;
pub use estimate::*;
pub use frame::{Column, Frame, Need, Role};
pub use minimax::{Minimax, Verdict, minimax};
pub use risk::{Assessment, Comparison, risk};
pub use verify::{Verification, verify};
