//! The risk of a rule, R(θ, δ) = E_θ L(θ, δ(X)), by exact sums or error-controlled quadrature.

mod average;
mod corners;
mod grid;
mod integral;
mod marginal;
mod nodes;
mod pointwise;
mod sum;
mod tabulation;
mod tail;
mod thinning;
mod tilted;
mod worst;

pub use marginal::least_bayes_risk;
pub use nodes::{Nodes, mean};
pub use tail::limit;
pub use tilted::TiltedNodes;
pub use worst::Worst;

use crate::Result;
use crate::numeric::work::SECOND;
use crate::rule::Estimator;
use rayon::prelude::*;
use tabulation::Tabulation;

/// How far below its peak a log-probability is followed at first.
const DEPTH: f64 = 45.0;
/// The most work that a command spends on the risk of one rule, or on the Bayes risks of the user's priors.
pub const MOST_WORK: usize = 10 * SECOND;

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
/// let problem = Problem::squared(wald::parse("binomial(20)")?, Interval::LINE)?;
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

    /// The same, with a limit on the work that is done through it.
    pub fn risk_within(&self, work: usize) -> RiskCurve {
        self.watched(&self.problem.monitor.allowing(work)).risk()
    }

    /// The estimates for pooled observations. Those of very many come from a table of the rule, to 12 digits.
    pub fn actions_of_many(&self, y: &[f64]) -> Result<Vec<f64>> {
        const MANY: usize = 4096;
        if y.len() < MANY || !self.is_costly() {
            return self.actions(y);
        }
        let curve = self.risk();
        Ok(y.par_chunks(MANY).map(|y| curve.actions(y)).collect::<Result<Vec<_>>>()?.concat())
    }
}

impl RiskCurve {
    /// The same curve, with work on it reported to this monitor from now on.
    pub fn watched(self, monitor: &crate::Monitor) -> Self {
        Self { rule: self.rule.watched(monitor), ..self }
    }

    /// The rule.
    pub fn rule(&self) -> &Estimator {
        &self.rule
    }
}
