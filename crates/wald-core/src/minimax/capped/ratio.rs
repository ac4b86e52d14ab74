//! Risks on one set of nodes, against the raw estimate's.

use crate::minimax::game::Game;
use crate::minimax::taper::Taper;
use crate::rule::{Estimator, Problem};
use crate::{Prior, Result};

pub(super) struct RiskRatio<'a> {
    problem: &'a Problem,
    game: Game<'a>,
    raw: Vec<f64>,
}

impl<'a> RiskRatio<'a> {
    pub fn new(problem: &'a Problem, taper: &Taper<'a>, fineness: i32) -> Result<Self> {
        let game = taper.judge(fineness)?;
        Ok(Self { problem, raw: Estimator::raw(problem).actions(&game.nodes().y)?, game })
    }

    /// ρ(θ).
    pub fn raw_risk(&self, theta: f64) -> f64 {
        self.problem.unbiased_risk(theta).unwrap_or_else(|| self.game.risk(&self.raw, theta))
    }

    /// A bound on a rule's risk over ρ.
    pub fn worst(&self, rule: &Estimator) -> Result<f64> {
        Ok(self.game.worst(rule, |theta, risk| risk / self.raw_risk(theta))?.1)
    }

    /// How much less Bayes risk a rule has than the raw estimate, under these point masses.
    pub fn saving(&self, rule: &Estimator, prior: &[(f64, f64)]) -> Result<f64> {
        let actions = rule.actions(&self.game.nodes().y)?;
        Ok(prior.iter().map(|&(theta, mass)| mass * (self.raw_risk(theta) - self.game.risk(&actions, theta))).sum())
    }

    /// What their own Bayes rule saves.
    pub fn greatest_saving(&self, prior: &[(f64, f64)]) -> f64 {
        let (support, weights) = prior.iter().copied().unzip();
        let uncapped = Estimator::bayes(self.problem, &Prior::Discrete { support, weights });
        uncapped.and_then(|rule| self.saving(&rule, prior)).unwrap_or(0.0)
    }
}
