//! `risk` and `minimax` under `--dim`.

mod minimax;
mod problem;
mod risk;
mod summary;

pub use minimax::{BallMinimax, ball_minimax};
pub use risk::{BallComparison, ball_risk};
