//! The worst case of a rule for many means, over the whole range of lengths.

use super::risk::ACCURACY;
use super::{BallRisk, BallRule};
use crate::numeric::curve::{Curve, Goal};
use crate::numeric::{largest, smallest, sorted, spaced};
use crate::risk::limit;
use crate::{Interval, Result, Worst};

/// A kink or a shell shapes the risk only where the length of x can come this near it.
const REACH: f64 = 12.0;
/// The width of a panel near one, as a change in the length of x.
const PANEL: f64 = 4.0;
/// Doublings of the length by which a limit is found.
const RUNGS: i32 = 12;
/// Risks within this share of the largest are level with it.
const LEVEL: f64 = 1e-9;

impl BallRisk {
    /// The range, in standard errors.
    fn span(&self) -> Interval {
        let (range, unit) = (self.ball.range, self.ball.standard_error());
        Interval::new(range.low / unit, range.high / unit)
    }

    /// The lengths of x around which the rule changes, with that about the origin first.
    fn landmarks(&self) -> Vec<f64> {
        let radii = if let BallRule::Shells(shells) = &self.rule { &shells.measure.atoms[..] } else { &[] };
        let centres = [0.0, self.span().low].into_iter().chain(radii.iter().copied()).map(|t| self.ball.centre(t));
        // Past a million standard errors, rounding hides a kink's effect.
        centres.chain(self.kinks.iter().copied().filter(|kink| *kink < 1e6)).collect()
    }

    /// Sorted radii, a panel apart wherever a landmark is in reach.
    pub(super) fn features(&self) -> Vec<f64> {
        let around = |centre: f64| ((centre - REACH) / PANEL).floor() as i64..=((centre + REACH) / PANEL).ceil() as i64;
        sorted(
            self.landmarks().into_iter().flat_map(around).map(|step| self.ball.radius(step as f64 * PANEL)).collect(),
        )
    }

    /// Edges of panels from the start of the range to its end, or else to where only a smooth tail is left.
    fn breaks(&self) -> Vec<f64> {
        let (span, features) = (self.span(), self.features());
        let far = (4.0 * self.ball.centre(0.0)).max(features[features.len() - 1]);
        let end = if span.is_bounded() { span.high } else { far };
        let doublings = (3..64).map(|power| 2f64.powi(power) * self.ball.centre(0.0));
        let inner = features.into_iter().chain(doublings).filter(|t| span.low < *t && *t < end);
        sorted(inner.chain([span.low, end]).collect())
    }

    /// The lengths that follow the last break out to infinity, if the range has no end.
    fn ladder(&self, start: f64) -> Vec<f64> {
        (0..=RUNGS).filter(|_| !self.span().is_bounded()).map(|rung| start * 2f64.powi(rung)).collect()
    }

    /// Lengths of θ that show every feature of the risk, and its tail.
    pub(super) fn thetas(&self) -> Vec<f64> {
        let breaks = self.breaks();
        let per_panel = (300 / breaks.len()).clamp(4, 100);
        let inner = breaks.windows(2).flat_map(|ends| spaced(ends[0], ends[1], per_panel));
        let radii = inner.chain([breaks[0]]).chain(self.ladder(breaks[breaks.len() - 1]));
        sorted(radii.map(|t| self.ball.range.clip(t * self.ball.standard_error())).collect())
    }

    /// A bounded stretch of lengths that shows the risk's features.
    pub fn view(&self) -> Interval {
        let (ball, range) = (&self.ball, self.ball.range);
        let end = (3.0 * ball.centre(0.0)).max(largest(self.landmarks()) + 5.0) * ball.standard_error();
        if range.is_bounded() { range } else { Interval::new(range.low, end) }
    }

    /// The supremum of the risk over the range, between grid points and out in the tail too.
    pub fn worst(&self) -> Result<Worst> {
        let (unit, range) = (self.ball.standard_error(), self.ball.range);
        let found = match self.rule {
            _ if self.singular => Worst { constant: true, ..Worst::at(self.span().low, f64::INFINITY, false) },
            BallRule::Linear(share) => {
                let end = if share == 1.0 { self.span().low } else { self.span().high };
                let worst = Worst::at(end, self.standardised(&[end])?[0], false);
                Worst { constant: share == 1.0, attained: end.is_finite(), ..worst }
            }
            _ => self.search()?,
        };
        let typed = matches!(&self.rule, BallRule::Typed(rule) if rule.expr.calls_out() || !range.is_bounded());
        let by_search = found.by_search || typed && found.risk.is_finite();
        Ok(Worst { risk: found.risk * unit * unit, theta: range.clip(found.theta * unit), by_search, ..found })
    }

    fn search(&self) -> Result<Worst> {
        let breaks = self.breaks();
        let ladder = self.ladder(breaks[breaks.len() - 1]);
        let (risks, noise) = (self.standardised(&ladder)?, each!(&ladder, |t| ACCURACY + self.ball.noise(t)));
        let (tail, error) = if ladder.is_empty() { (0.0, 0.0) } else { limit(&risks, &noise) };
        let approached = Worst { attained: false, ..Worst::at(f64::INFINITY, tail + error, error > 1e-3 * tail) };
        if tail == f64::INFINITY {
            return Ok(approached);
        }
        // The curve follows the ladder for as long as that stands above its limit.
        let above = (0..ladder.len()).rfind(|&i| risks[i] * (1.0 - 4.0 * noise[i]) > tail + error);
        let breaks = sorted([&breaks[..], &ladder[..above.map_or(0, |i| ladder.len().min(i + 2))]].concat());
        let (at_breaks, noise) = (self.standardised(&breaks)?, ACCURACY + self.ball.noise(breaks[breaks.len() - 1]));
        let (theta, top) = match breaks[..] {
            [only] => (only, at_breaks[0]),
            _ => {
                Curve::fit(|radii| self.standardised(radii), &breaks, Goal::Maximum(10.0 * ACCURACY), noise)?.supremum()
            }
        };
        let reached = Worst::at(theta, top * (1.0 + noise), false);
        let risk = reached.risk.max(approached.risk);
        let is_level = |other: f64| other >= risk * (1.0 - LEVEL);
        let constant = breaks.len() > 2 && is_level(smallest(at_breaks.into_iter().chain(risks)));
        Ok(Worst { risk, constant, ..if is_level(approached.risk) && !constant { approached } else { reached } })
    }
}
