//! One entry point for each command. The command line, Python and R all call these, so they cannot disagree.

mod actions;
mod answer;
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
pub use answer::Answer;
pub use ball::*;
pub use combine::{Alternative, Combination, Estimates, combine};
pub use design::*;
pub use estimate::*;
pub use frame::{Column, Frame, Need, Role};
pub use minimax::{Minimax, ShownRule, Verdict, minimax};
pub use risk::{Assessment, Comparison, DRAWN_GAP, risk};
pub use verify::{Verification, verify};
