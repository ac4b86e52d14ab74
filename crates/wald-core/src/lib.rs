//! The statistics behind `wald`, on typed values. It has no text language, no options and no files: the `wald` crate
//! adds those, and re-exports this one.
//!
//! A [`Model`] and a [`Cost`] make a [`Problem`]; a [`Prior`] gives a [`Posterior`] and an [`Estimator`]; and an
//! estimator has a [`RiskCurve`]. A module imports only from those declared before it.

#[macro_use]
pub mod error;

pub mod words;

#[macro_use]
pub mod numeric;

pub mod monitor;

pub mod expression;

pub mod distribution;

#[warn(missing_docs)]
pub mod model;

#[warn(missing_docs)]
pub mod prior;

pub mod loss;

pub mod posterior;

pub mod rule;

pub mod risk;

pub mod solver;

pub mod minimax;

pub mod learn;

#[warn(missing_docs)]
pub mod incomplete;

pub mod groups;

pub mod compare;

#[warn(missing_docs)]
pub mod joint;

pub mod ball;

pub mod actions;

pub mod design;

pub use distribution::{Distribution, Law, Tails};
pub use error::{Cause, Error, Result};
pub use expression::{Callback, Function};
pub use learn::Digest;
pub use loss::{Cost, Loss};
pub use minimax::{Bracket, Proof, Term};
pub use model::{
    Argument, Arguments, Binomial, Conjugate, Data, Family, Gamma, Hypergeometric, Laplace, Likelihood,
    MeanAndVariance, Measure, Model, Multinomial, NegBinomial, Normal, NormalInvGamma, OneParameter, Outcomes, Poisson,
    Pooling, QuadraticVariance, Scatter, SharedFamily, Space, Statistic, Student, Uniform, Variance,
};
pub use monitor::Monitor;
pub use numeric::chart::Point;
pub use numeric::interval::Interval;
pub use posterior::{Decision, Posterior, Posteriors, Predictive};
pub use prior::{Belief, Prior};
pub use risk::{RiskCurve, RiskPoint, Worst};
pub use rule::{Estimator, Problem};
