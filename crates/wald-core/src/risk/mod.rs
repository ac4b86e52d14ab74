//! The risk of a rule, R(θ, δ) = E_θ L(θ, δ(X)), by exact sums or error-controlled quadrature.

mod average;
mod cells;
mod corners;
mod dominance;
mod grid;
mod integral;
mod marginal;
mod nodes;
mod pointwise;
mod steps;
mod sum;
mod tabulation;
mod tail;
mod thinning;
mod tilted;
mod worst;

pub use dominance::{RiskFunction, Standing, standings};
pub use marginal::least_bayes_risk;
pub use nodes::{Nodes, mean};
pub use tail::limit;
pub use tilted::TiltedNodes;
pub use worst::Worst;

use crate::numeric::threads::Share;
use crate::numeric::work::SECOND;
use crate::rule::Estimator;
use crate::words::short;
use crate::{Belief, Result};
use std::sync::OnceLock;
use tabulation::Tabulation;

/// How far below its peak a log-probability is followed at first.
const DEPTH: f64 = 45.0;
/// The most work that a command spends on the risk of one rule, or on the Bayes risks of the user's priors.
pub const MOST_WORK: usize = 10 * SECOND;
/// Two risks that are computed by different methods contradict each other if they cross by more than this share.
const CONTRADICTION: f64 = 2e-6;
/// The relative rounding error of a risk, where θ itself has digits to spare.
pub(crate) const ROUNDING: f64 = 2e-13;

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
    ends: OnceLock<[(f64, f64); 2]>,
    anchors: OnceLock<Vec<f64>>,
    /// The values of θ, if they are finitely many.
    states: Option<Vec<f64>>,
    /// Whether the rule has values only at whole counts.
    whole_counts: bool,
}

impl Estimator {
    /// The rule's risk function.
    pub fn risk(&self) -> RiskCurve {
        RiskCurve {
            kinks: self.kinks(),
            rule: self.clone(),
            tabulation: Tabulation::default(),
            ends: OnceLock::new(),
            anchors: OnceLock::new(),
            states: self.problem.states(),
            whole_counts: self.needs_whole_counts(),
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
        Ok(y.chunks(MANY).shared_map(1, |y| curve.actions(y)).collect::<Result<Vec<_>>>()?.concat())
    }
}

impl RiskCurve {
    /// The same curve, with work on it reported to this monitor from now on.
    pub fn watched(self, monitor: &crate::Monitor) -> Self {
        Self { rule: self.rule.watched(monitor), ..self }
    }

    /// The worst case, which must be no lower than the risk at these points and the Bayes risk under a prior. Returns it
    /// with that Bayes risk.
    pub fn worst_and_average(&self, points: &[RiskPoint], prior: Option<&Belief>) -> Result<(Worst, Option<f64>)> {
        let mut worst = self.worst()?;
        let average = prior.map(|prior| self.bayes_risk(prior)).transpose()?;
        let check = |worst: Worst, risk: f64, slack: f64| {
            require!(
                worst.by_search || risk <= worst.risk * (1.0 + CONTRADICTION + slack),
                Inconsistent: "a risk of {} came out above the worst case of {}, which is impossible; narrow the range, or \
                 use less extreme numbers",
                short(risk),
                short(worst.risk)
            );
            Ok(())
        };
        for point in points {
            check(worst, point.risk, self.noise(point.theta))?;
            if worst.by_search && point.risk > worst.risk * (1.0 + worst::LEVEL) {
                worst = Worst::at(point.theta, point.risk, true);
            }
        }
        check(worst, average.unwrap_or(0.0), 0.0)?;
        Ok((worst, average))
    }

    /// The rule.
    pub fn rule(&self) -> &Estimator {
        &self.rule
    }
}
