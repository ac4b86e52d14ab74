//! The worst case: the supremum of a risk curve over the whole range.

use super::RiskCurve;
use super::corners::Contender;
use crate::Result;
use crate::loss::Shape;
use crate::numeric::curve::{Curve, Goal};
use crate::numeric::interval::Interval;
use crate::numeric::{largest, smallest, sorted, spaced};

/// The relative error that the search aims for.
const ACCURACY: f64 = 1e-11;
/// The same for a rule that is itself only a rough answer.
const ROUGH_ACCURACY: f64 = 1e-6;
/// The most rounding error that excuses a panel from being halved. The noisiest θ is seldom the worst one.
const MOST_FITTED_NOISE: f64 = 1e-7;
/// Risks within this share of each other are level.
pub(super) const LEVEL: f64 = 1e-9;

/// The largest risk of a rule.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Worst {
    /// A bound on the risk over the whole range, numerical errors included. It is infinite if the risk is unbounded.
    pub risk: f64,
    /// Where the risk is largest, or the end of the range toward which it climbs.
    pub theta: f64,
    /// Whether the risk reaches that value, and does not only approach it.
    pub attained: bool,
    /// Whether the risk is the same at every θ.
    pub constant: bool,
    /// Whether the figure rests on a search, because a typed tail or a caller's function cannot be bounded.
    pub by_search: bool,
}

impl Worst {
    /// A risk that is reached at one θ.
    pub fn at(theta: f64, risk: f64, by_search: bool) -> Self {
        Self { risk, theta, attained: true, constant: false, by_search }
    }

    /// A risk that is approached toward an end of the range.
    pub fn approached(end: f64, risk: f64, by_search: bool) -> Self {
        Self { attained: false, ..Self::at(end, risk, by_search) }
    }
}

impl RiskCurve {
    /// The curve between sorted breaks, or the θ at which the risk is infinite.
    fn fit(&self, breaks: &[f64], accuracy: f64) -> Result<std::result::Result<Curve, f64>> {
        let risks = |thetas: &[f64]| {
            let risks = self.risks(thetas).map_err(Err)?;
            risks.iter().position(|risk| !risk.is_finite()).map_or(Ok(risks), |i| Err(Ok(thetas[i])))
        };
        let noises = spaced(breaks[0], breaks[breaks.len() - 1], 3).into_iter().map(|theta| self.noise(theta));
        let noise = 4.0 * largest(noises).min(MOST_FITTED_NOISE);
        // Joined values under any other loss leave ripples at places that are not known, and stand for a rough answer.
        let rough = self.joined_values().is_some() && self.rule.problem.cost.shape != Shape::Pinball;
        match Curve::fit(risks, breaks, Goal::Maximum(if rough { ROUGH_ACCURACY } else { accuracy }), noise) {
            Ok(curve) => Ok(Ok(curve)),
            Err(stop) => stop.map(Err),
        }
    }

    /// The supremum of the risk over the range, between grid points and out in the tails too.
    pub fn worst(&self) -> Result<Worst> {
        let problem = &self.rule.problem;
        let (range, core) = (problem.range(), self.core(24));
        let (typed, calls_out) = self.rule.typed();
        if let Some(states) = &self.states {
            let risks = self.risks(states)?;
            let each = states.iter().zip(&risks).map(|(&theta, &risk)| self.reached(theta, risk));
            let worst = each.reduce(|worst, next| if next.risk > worst.risk { next } else { worst });
            let constant = |worst: Worst| worst.risk.is_finite() && smallest(risks) >= worst.risk * (1.0 - LEVEL);
            return Ok(
                worst.map_or(Worst::at(range.low, 0.0, false), |worst| Worst { constant: constant(worst), ..worst })
            );
        }
        let unseen = || !problem.is_closed() || !self.is_searched_evenly(core);
        let by_search = calls_out || problem.cost.calls_out() || (typed || problem.cost.is_typed()) && unseen();
        // A loss may have a pole inside the range.
        let poles: Vec<f64> =
            problem.cost.kinks.iter().copied().filter(|&at| range.low < at && at < range.high).collect();
        if let Some((&theta, _)) = poles.iter().zip(self.risks(&poles)?).find(|(_, risk)| *risk == f64::INFINITY) {
            return Ok(Worst::at(theta, f64::INFINITY, by_search));
        }
        // Tails go first, since an unbounded one settles the matter.
        let mut candidates = Vec::new();
        for (start, end) in self.tails(core) {
            match self.in_tail(start, end)? {
                Some(found) => candidates.extend(found),
                None => return Ok(Worst::approached(end, f64::INFINITY, calls_out)),
            }
        }
        let ends: Vec<f64> = sorted(vec![core.low, core.high]);
        candidates.extend(ends.iter().zip(self.risks(&ends)?).map(|(&theta, risk)| self.reached(theta, risk)));
        if core.width() > 0.0 {
            for Contender { breaks, slack } in self.contenders(core)? {
                let found = self.highest_between(&breaks, slack)?;
                candidates.push(Worst { risk: found.risk * (1.0 + slack), ..found });
            }
        }
        let by_search = by_search || self.skips_anchors(core) || candidates.iter().any(|found| found.by_search);
        Ok(Worst { by_search, ..self.highest_of(&candidates, core)? })
    }

    /// A risk that was computed at θ, as a bound.
    fn reached(&self, theta: f64, risk: f64) -> Worst {
        Worst::at(theta, if risk.is_nan() { f64::INFINITY } else { risk * (1.0 + self.noise(theta)) }, false)
    }

    pub(super) fn highest_between(&self, breaks: &[f64], slack: f64) -> Result<Worst> {
        let (theta, risk) = self
            .fit(breaks, ACCURACY.max(slack))?
            .map_or_else(|theta| (theta, f64::INFINITY), |curve| curve.supremum());
        Ok(self.reached(theta, risk))
    }

    /// The highest candidate, and whether it is reached, approached or constant.
    fn highest_of(&self, candidates: &[Worst], core: Interval) -> Result<Worst> {
        let (risk, anchors) = (largest(candidates.iter().map(|worst| worst.risk)), self.anchors());
        let is_level = |other: f64| other >= risk * (1.0 - LEVEL);
        let level_at = |thetas: &[f64]| self.risks(thetas).map(|risks| is_level(smallest(risks)));
        let level_inside = level_at(anchors)?;
        if level_inside && risk.is_finite() && core.width() > 0.0 && level_at(&spaced(core.low, core.high, 12))? {
            return Ok(Worst { constant: true, ..Worst::at(anchors[0], risk, false) });
        }
        // A limit that the core's far edge has all but reached is still only approached.
        let highest = || candidates.iter().filter(|worst| is_level(worst.risk));
        let best = highest().find(|worst| !worst.attained && !level_inside).or(highest().next_back());
        Ok(best.map_or(Worst::at(core.low, risk, false), |best| Worst { risk, ..*best }))
    }
}
