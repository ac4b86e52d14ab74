//! The risk of a rule, R(θ, δ) = E_θ L(θ, δ(X)), by exact sums or error-controlled quadrature.

mod average;
mod nodes;
mod pointwise;
mod stations;
mod tabulation;
mod tail;
mod thinning;
mod worst;

pub(crate) use average::least_bayes_risk;
pub(crate) use nodes::{Nodes, mean};
pub(crate) use stations::Stations;
pub(crate) use tail::limit;
pub use worst::Worst;

use crate::rule::Estimator;
use tabulation::Tabulation;

/// A rule's risk, bias and variance at one θ.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RiskPoint {
    /// θ.
    pub theta: f64,
    /// E L(θ, δ(X)).
    pub risk: f64,
    /// E δ(X) − g(θ).
    pub bias: f64,
    /// Var δ(X).
    pub variance: f64,
}

/// The risk function of a rule.
///
/// ```
/// use wald::{Estimator, Interval, Problem};
/// let problem = Problem::squared("binomial(20)".parse()?, Interval::LINE)?;
/// let worst = Estimator::raw(&problem).risk().worst()?;
/// assert!((worst.risk - 1.0 / 80.0).abs() < 1e-12 && (worst.theta - 0.5).abs() < 1e-6);
/// # Ok::<(), wald::Error>(())
/// ```
pub struct RiskCurve {
    rule: Estimator,
    /// The pooled observations at which the rule is not smooth.
    kinks: Vec<f64>,
    tabulation: Tabulation,
    /// The first and last counts, with their estimates.
    ends: std::sync::OnceLock<[(f64, f64); 2]>,
}

impl Estimator {
    /// The rule's risk function.
    pub fn risk(&self) -> RiskCurve {
        RiskCurve {
            kinks: self.kinks(),
            rule: self.clone(),
            tabulation: Tabulation::default(),
            ends: Default::default(),
        }
    }
}

impl RiskCurve {
    /// The rule.
    pub fn rule(&self) -> &Estimator {
        &self.rule
    }
}
