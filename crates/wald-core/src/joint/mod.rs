//! Several parameters at once: correlated normal metrics for each unit, and a posterior in two dimensions.
//!
//! A unit's metrics are x ~ N(θ, S), with S known. Under a [`JointPrior`], each metric and each linear combination of
//! them has a mixture of normals as its posterior, which [`Marginals`] gives for a whole table.

mod factor;
mod fit;
mod hedge;
mod learn;
mod matrix;
mod metrics;
mod pieces;
mod posterior;
mod prior;
mod quasi_newton;
mod search;
mod shares;
mod slices;
mod surface;
mod training;

pub use hedge::Hedge;
pub use learn::{LearntJointly, learn};
pub use matrix::Matrix;
pub use metrics::{Correlation, MOST_METRICS, Metrics};
pub use posterior::{JointPosteriors, Marginals};
pub use prior::{JointPrior, Mixture, MultiNormal};
pub use shares::SquaredErrors;
pub use surface::{LogDensity, Surface};
