//! The sample that an estimate needs for its risk to be small enough.

use super::size::{Fall, least_size};
use crate::minimax::{default_tolerance, solve};
use crate::words::{exact, short};
use crate::{Bracket, Prior, Problem, Proof, Result};

/// The gap to which a minimax risk is solved first. That mostly shows which side of the goal it is on.
const GLANCE: f64 = 1e-3;
/// The largest sample that is tried.
const MOST: f64 = 1e12;

/// An estimate whose sample size is still to be chosen.
#[derive(Clone)]
pub struct Sample {
    /// The problem of estimating from one unit.
    pub problem: Problem,
    /// The prior whose Bayes risk counts. Without one, the minimax risk does.
    pub prior: Option<Prior>,
}

/// A sample size and its risk.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SampleRisk {
    /// The number of units.
    pub n: f64,
    /// The risk lies between these.
    pub risk: Bracket,
    /// Whether one unit fewer is known to be too few. A minimax bracket may be too wide to say.
    pub is_least: bool,
}

impl Sample {
    /// The risk with n units, to about this relative gap.
    pub fn risk(&self, n: f64, gap: f64) -> Result<Bracket> {
        let problem = Problem::new(self.problem.model.repeated(n)?, self.problem.cost.clone())?;
        let problem = problem.watched(&self.problem.monitor);
        match &self.prior {
            Some(prior) => {
                Proof::of(&problem, prior.clone()).map(|proof| Bracket { lower: proof.bound(), upper: proof.bound() })
            }
            None => Ok(solve(&problem, gap.max(default_tolerance(&problem)), None)?.bracket()),
        }
    }

    /// The least sample whose risk is at most `goal`.
    pub fn size_for(&self, goal: f64) -> Result<SampleRisk> {
        require!(
            goal > 0.0,
            "no sample reaches a risk of {}, since an estimate can always err; give one above 0",
            exact(goal)
        );
        let mut tried: Vec<(f64, Bracket)> = Vec::new();
        // Where a glance is as close as the problem is ever solved, a second look would only repeat it.
        let can_refine = self.prior.is_none() && default_tolerance(&self.problem) < GLANCE;
        let upper = |n: f64| {
            let mut risk = self.risk(n, GLANCE)?;
            if can_refine && risk.lower <= goal && goal < risk.upper && risk.gap() > default_tolerance(&self.problem) {
                risk = self.risk(n, 0.0)?;
            }
            // A risk that is infinite for a few units, as under a scale model, may be finite for more.
            require!(
                risk.lower.is_finite() || n < 200.0,
                "no sample reaches a risk of {}, since every rule's is infinite; give a bounded range, or a loss that \
                 scales with the noise",
                exact(goal)
            );
            tried.push((n, risk));
            Ok(risk.upper)
        };
        let Some(n) = least_size(upper, goal, Fall::RISK, 1.0, MOST)? else {
            let least = tried.last().map_or(f64::NAN, |last| last.1.upper);
            refuse!(Limit: "no sample up to the limit of {MOST:e} reaches a risk of {}; that many give {}", exact(goal), short(least))
        };
        let is_least = tried.iter().all(|(size, risk)| *size != n - 1.0 || risk.lower > goal);
        let known = tried
            .into_iter()
            .find(|(size, risk)| *size == n && (!can_refine || risk.gap() <= default_tolerance(&self.problem)));
        Ok(SampleRisk { n, risk: known.map_or_else(|| self.risk(n, 0.0), |(_, risk)| Ok(risk))?, is_least })
    }
}
