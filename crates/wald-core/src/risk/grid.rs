//! The values of θ at which a risk curve must be looked at.

use super::{DEPTH, RiskCurve};
use crate::Result;
use crate::loss::Shape;
use crate::numeric::interval::Interval;
use crate::numeric::sorted;

/// The most corners of a discrete risk curve that each get a panel.
pub(super) const MOST_CORNERS: f64 = 200_000.0;
/// The most equal panels. A wider stretch gets panels that widen away from the anchors.
const MOST_PANELS: usize = 500;
/// The most anchors that get such panels, and the most kinks of a rule that become anchors.
const MOST_ANCHORS: usize = 500;
const MOST_KINKS: usize = 128;
/// Past this relative rounding error a risk says nothing.
pub(super) const MOST_NOISE: f64 = 1e-3;
/// The rungs that show a risk's limit: 15 powers of ten at least.
const RUNGS: usize = 50;
/// A ladder keeps θ² and 1/θ² within an f64.
pub(super) const FURTHEST: f64 = 1e140;

impl RiskCurve {
    /// Values of θ near which the risk may have features: closed ends, and the kinks and peaks of the rule and loss.
    pub(super) fn anchors(&self) -> &[f64] {
        self.anchors.get_or_init(|| self.find_anchors())
    }

    fn find_anchors(&self) -> Vec<f64> {
        let problem = &self.rule.problem;
        let (model, range) = (&problem.model, problem.range());
        let mut anchors: Vec<f64> = [range.low, range.high].into_iter().filter(|&end| !problem.is_open(end)).collect();
        let sparse = self.kinks.iter().step_by(1 + self.kinks.len() / MOST_KINKS).chain(self.kinks.last());
        anchors.extend(sparse.map(|&y| model.family.raw(model.data(y))).chain(problem.cost.kinks.clone()));
        let features = self.rule.form.features().into_iter().filter(|&theta| range.contains(theta));
        anchors.extend(model.spread_out(sorted(features.collect())));
        // The place where one event is expected, or the origin.
        let unit = if model.outcomes().are_counts() {
            model.family.raw(crate::Data { x: 1.0, size: model.size().max(2.0) })
        } else {
            1.0
        };
        let natural = if range.low < 0.0 { 0.0 } else { unit };
        anchors.push(if range.is_bounded() { 0.5 * (range.low + range.high) } else { natural });
        anchors.push(natural);
        anchors.retain(|&theta| {
            range.contains(theta)
                && theta.is_finite()
                && !([range.low, range.high].contains(&theta) && problem.is_open(theta))
        });
        if anchors.is_empty() {
            anchors.push(if range.low.is_finite() {
                range.low + model.resolution(range.low).max(1e-3)
            } else {
                range.high - 1.0
            });
        }
        sorted(anchors)
    }

    /// The closed stretch of the range that holds every feature, out to `margin` standard errors beyond the last.
    pub fn core(&self, margin: usize) -> Interval {
        let (problem, anchors) = (&self.rule.problem, self.anchors());
        let reach = |start: f64, end: f64| match problem.is_open(end) {
            false => end,
            true => (0..margin).fold(start, |theta, _| {
                theta + problem.model.resolution(theta).min(0.3 * (end - theta).abs()).copysign(end - theta)
            }),
        };
        Interval::new(reach(anchors[0], problem.range().low), reach(anchors[anchors.len() - 1], problem.range().high))
    }

    /// Where the curve is not smooth: for counts, wherever an estimate meets a corner of the loss.
    pub(super) fn corners_in_theta(&self, within: Interval) -> Result<Vec<f64>> {
        if let Some(steps) = self.steps() {
            return Ok(self.corners_of_steps(steps, within));
        }
        let (model, cost) = (&self.rule.problem.model, &self.rule.problem.cost);
        let (mut estimates, mut corners) = (Vec::new(), cost.kinks.clone());
        if model.has_kinks() {
            // The density's own kink passes each of the rule's.
            let passed = self.kinks.iter().flat_map(|&y| model.likelihood_kinks(y));
            corners.extend(passed);
        }
        if cost.shape != Shape::Smooth && model.outcomes().are_counts() {
            let Interval { low: first, high: last } = model.likely_over(within, 30.0);
            let counts: Vec<f64> = (0..=(last - first).min(MOST_CORNERS) as usize).map(|i| first + i as f64).collect();
            estimates = self.actions(&counts)?;
        } else if let Some(line) = self.joined_values().filter(|_| cost.shape == Shape::Pinball) {
            estimates.clone_from(&line.action);
        } else if cost.shape != Shape::Smooth {
            // A rule that is constant for a stretch gives one estimate a positive probability.
            let found = self.tabulation.found_kinks(&self.rule, &self.kinks, model.likely_over(within, DEPTH))?;
            let flat = sorted(self.actions(&[found, self.kinks.clone()].concat())?);
            estimates = if flat.len() < 40 { flat } else { vec![flat[0], flat[flat.len() - 1]] };
        }
        let corners = sorted(estimates).into_iter().flat_map(|d| cost.kinks_at(d)).chain(corners);
        Ok(sorted(corners.filter(|&theta| within.low < theta && theta < within.high).collect()))
    }

    /// Panel edges over a closed stretch: a few standard errors apart, or widening away from the anchors.
    pub(super) fn panels(&self, within: Interval) -> Vec<f64> {
        self.rule.problem.model.even_panels(within, MOST_PANELS).unwrap_or_else(|| self.graded_panels(within))
    }

    /// Panel edges that widen away from the anchors.
    pub(super) fn graded_panels(&self, within: Interval) -> Vec<f64> {
        let some = self.anchors().iter().copied().step_by(1 + self.anchors().len() / MOST_ANCHORS);
        self.rule.problem.model.graded(&sorted(some.chain([within.low, within.high]).collect()), within)
    }

    /// Whether some anchors get no panels of their own.
    pub(super) fn skips_anchors(&self, within: Interval) -> bool {
        self.anchors().len() >= MOST_ANCHORS && !self.is_searched_evenly(within)
    }

    /// Those edges and the corners, in order.
    pub fn breaks(&self, within: Interval) -> Result<Vec<f64>> {
        Ok(sorted([self.panels(within), self.corners_in_theta(within)?].concat()))
    }

    /// Whether a closed stretch is short enough to be searched at every standard error.
    pub(super) fn is_searched_evenly(&self, within: Interval) -> bool {
        self.rule.problem.model.even_panels(within, MOST_PANELS).is_some()
    }

    /// The relative rounding error of the risk at θ, which grows as a standard error nears θ's last digit.
    pub(super) fn noise(&self, theta: f64) -> f64 {
        let steps = Some(theta.abs() / self.rule.problem.model.resolution(theta))
            .filter(|steps| steps.is_finite())
            .unwrap_or(0.0);
        let floor = if self.rule.is_costly() { super::tabulation::ACCURACY } else { super::ROUNDING };
        floor + if self.rule.is_costly() { 64.0 } else { 4.0 } * f64::EPSILON * steps
    }

    /// The edges of the core that are not ends of the range, each with the open end beyond it.
    pub fn tails(&self, core: Interval) -> impl Iterator<Item = (f64, f64)> + use<> {
        let range = self.rule.problem.range();
        [(core.low, range.low), (core.high, range.high)].into_iter().filter(|(edge, end)| edge != end)
    }

    /// Points from `start` toward an open end, each twice as far out or a quarter as far from the end as the last.
    pub(crate) fn ladder(&self, start: f64, end: f64) -> Vec<f64> {
        self.rungs(start, end).take(RUNGS).collect()
    }

    /// The same, for as far as a risk can be computed.
    pub(super) fn rungs(&self, start: f64, end: f64) -> impl Iterator<Item = f64> {
        let problem = &self.rule.problem;
        let scale_free = !problem.model.outcomes().are_counts() && problem.model.family.parameters() != Interval::LINE;
        let ratio: f64 = if scale_free || end.is_finite() { 4.0 } else { 2.0 };
        let first = start.abs().max(problem.model.resolution(start)).copysign(end);
        let rung = move |i: i32| {
            if end.is_finite() { end + (start - end) / ratio.powi(i) } else { start + first * (ratio.powi(i) - 1.0) }
        };
        let usable = move |&theta: &f64| {
            let distinct = (end - theta).abs() > (1e-14 * end.abs().min(FURTHEST)).max(1.0 / FURTHEST);
            let computable = || self.noise(theta) < MOST_NOISE && (!self.whole_counts || self.is_summed(theta));
            distinct && theta.abs() < FURTHEST && computable()
        };
        (0..).map(rung).take_while(usable)
    }
}
