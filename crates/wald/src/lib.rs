//! Statistical decision theory: Bayes, minimax and empirical Bayes estimators, and how wrong each can be.
//!
//! Each command of `wald` is a function here, and takes the same words: [`estimate`], [`risk()`], [`minimax()`] and
//! [`combine()`].
//!
//! ```
//! let options = wald::Options { prior: Some("beta(2, 3)".into()), ..Default::default() };
//! let (_, rows) = wald::estimate("7 ~ binomial(20)", &[], &options)?;
//! assert_eq!(rows.column("estimate"), Some(vec![0.36]));
//! # Ok::<(), wald::Error>(())
//! ```
//!
//! Under them are the types of the theory. A [`Model`] and a [`Cost`] make a [`Problem`]; a [`Prior`] gives a
//! [`Posterior`] and an [`Estimator`]; and an estimator has a [`RiskCurve`]. A new model is a [`Family`].
#![warn(missing_docs)]

#[macro_use]
mod error;
#[macro_use]
mod numeric;

mod bayes;
mod command;
mod distribution;
mod expression;
mod learn;
mod loss;
mod minimax;
mod model;
mod monitor;
mod prior;
mod risk;
mod rule;
mod solver;
mod spec;
pub mod words;

pub use bayes::{Decision, Posterior, Predictive};
pub use command::{
    Alternative, Assessment, Column, Combination, Comparison, Detail, Estimate, Estimates, Fit, Frame, Minimax, Need,
    Options, Role, Rows, Tally, Verdict, combine, estimate, minimax, risk,
};
pub use distribution::{Distribution, Law, Tails};
pub use error::{Error, Result};
pub use expression::{Callback, Function};
pub use learn::Digest;
pub use loss::{Cost, Loss};
pub use minimax::{Bracket, Proof, Term};
pub use model::{
    Binomial, Conjugate, Data, Family, Gamma, MeanAndVariance, Model, Multinomial, NegBinomial, Normal, NormalInvGamma,
    OneParameter, Outcomes, Poisson, Pooling, QuadraticVariance, Scatter, SharedFamily, Statistic, Variance,
};
pub use monitor::Monitor;
pub use numeric::chart::Point;
pub use numeric::interval::Interval;
pub use prior::{Belief, Prior};
pub use risk::{RiskCurve, RiskPoint, Worst};
pub use rule::{Estimator, Problem};
pub use spec::{Scope, number};
