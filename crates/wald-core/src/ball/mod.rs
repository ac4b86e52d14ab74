//! Many normal means under summed squared error, for rules that treat every direction alike.
//!
//! Such a rule points along the observation, and its length g is a function of s = |x|. Its risk depends only on
//! t = |θ|: with A(st) the mean cosine of the angle between x and θ, it is E[(g − tA)² + t²(1 − A²)]. So the problem has
//! one dimension, and a prior is a distribution of radii.

mod angle;
mod game;
mod minimax;
mod problem;
mod risk;
mod rule;
mod shells;
mod worst;

pub use minimax::BallSaddle;
pub use problem::{Ball, MOST_MEANS};
pub use risk::BallRisk;
pub use rule::{BallPrior, BallRule};
pub use shells::Shells;
