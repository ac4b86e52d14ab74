//! Statistical decision theory: Bayes, minimax and empirical Bayes estimators, and how wrong each can be.
//!
//! Each command of `wald` is a function here, and takes the same words: [`estimate`], [`choose`], [`risk()`],
//! [`minimax()`], [`design()`], [`combine()`] and [`verify`].
//!
//! ```
//! let options = wald::Options { prior: Some("beta(2, 3)".into()), ..Default::default() };
//! let (_, rows) = wald::estimate("7 ~ binomial(20)", &[], &options)?;
//! assert_eq!(rows.column("estimate"), Some(vec![0.36]));
//! # Ok::<(), wald::Error>(())
//! ```
//!
//! Under them are the types of the theory. A [`Model`] and a [`Cost`] make a [`Problem`]; a [`Prior`] gives a
//! [`Posterior`] and an [`Estimator`]; and an estimator has a [`RiskCurve`]. A table has [`Posteriors`]. A new model is
//! a [`Likelihood`], or a [`Family`] if it is an exponential family.
#![warn(missing_docs)]

#[macro_use]
extern crate wald_core;

mod command;
mod json;
mod request;
mod spec;
pub mod words;

pub use command::*;
pub use json::{ToJson, saved_rule};
pub use request::*;
pub use spec::{FromText, Scope, number, parse};
pub use wald_core::*;
