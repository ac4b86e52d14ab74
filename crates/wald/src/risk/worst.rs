//! The worst case: the supremum of a risk curve over the whole range.

use super::{RiskCurve, tail};
use crate::Result;
use crate::loss::Shape;
use crate::numeric::curve::{Curve, Goal};
use crate::numeric::interval::Interval;
use crate::numeric::{largest, smallest, sorted, spaced};
use crate::rule::Form;

/// The relative error that the search aims for.
const ACCURACY: f64 = 1e-11;
/// Standard errors in one panel of the curve.
const PANEL: f64 = 5.0;
/// The most corners of a discrete risk curve that each get a panel.
const MOST_CORNERS: f64 = 30_000.0;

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
    pub(crate) fn at(theta: f64, risk: f64, by_search: bool) -> Self {
        Self { risk, theta, attained: true, constant: false, by_search }
    }
}

impl RiskCurve {
    /// Values of θ near which the risk may have features: closed ends, and the kinks and peaks of the rule and loss.
    fn anchors(&self) -> Vec<f64> {
        let problem = &self.rule.problem;
        let (model, range) = (&problem.model, problem.range());
        let mut anchors: Vec<f64> = [range.low, range.high].into_iter().filter(|&end| !problem.is_open(end)).collect();
        let sparse = self.kinks.iter().step_by(1 + self.kinks.len() / 16).chain(self.kinks.last());
        anchors.extend(sparse.map(|&y| model.family.raw(model.data(y))).chain(problem.cost.kinks.clone()));
        match &self.rule.form {
            Form::Bayes(_, belief) => anchors.extend(belief.bumps().iter().take(64).map(|bump| bump.0)),
            Form::Atoms(atoms) => anchors.extend([atoms.support[0], atoms.support[atoms.support.len() - 1]]),
            _ => {}
        }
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
    pub(crate) fn core(&self, margin: usize) -> Interval {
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
    pub(super) fn bends(&self, within: Interval) -> Result<Vec<f64>> {
        let (model, cost) = (&self.rule.problem.model, &self.rule.problem.cost);
        let mut estimates = Vec::new();
        if cost.shape != Shape::Smooth && model.outcomes().are_counts() {
            let [a, b] = [within.low, within.high].map(|theta| model.likely(theta, 30.0));
            let (first, last) = (a.low.min(b.low), a.high.max(b.high));
            let counts: Vec<f64> = (0..=(last - first).min(MOST_CORNERS) as usize).map(|i| first + i as f64).collect();
            estimates = self.actions(&counts)?;
        } else if let Some(steps) = self.joined_values().filter(|_| cost.shape == Shape::Pinball) {
            estimates.clone_from(&steps.action);
        } else if cost.shape != Shape::Smooth {
            // A rule that is constant for a stretch gives one estimate a positive probability.
            let flat = self.actions(&self.kinks)?;
            estimates = if flat.len() < 20 { flat } else { vec![flat[0], flat[flat.len() - 1]] };
        }
        let bends = sorted(estimates).into_iter().flat_map(|d| cost.breaks(d)).chain(cost.kinks.clone());
        Ok(sorted(bends.filter(|&theta| within.low < theta && theta < within.high).collect()))
    }

    /// Panel edges over a closed stretch: a few standard errors apart, or widening away from the anchors.
    pub(crate) fn breaks(&self, within: Interval) -> Result<Vec<f64>> {
        let model = &self.rule.problem.model;
        let mut breaks = model.march(within.low, within.high, PANEL, 500).unwrap_or_else(|| {
            let anchors = self.anchors().into_iter().chain([within.low, within.high]);
            let ladder = |anchor: f64| {
                (0..700).flat_map(move |i| {
                    [-1.0, 1.0].map(|side| anchor + side * PANEL * model.resolution(anchor) * 2f64.powi(i))
                })
            };
            anchors.flat_map(|anchor| ladder(anchor).chain([anchor])).filter(|&theta| within.contains(theta)).collect()
        });
        breaks.extend(self.bends(within)?);
        Ok(sorted(breaks))
    }

    /// The stretches of a closed range that could hold its largest risk, each as its panel edges.
    ///
    /// Where corners are dense each is slight, so a few values show whether a stretch is far below the rest.
    fn contenders(&self, within: Interval) -> Result<Vec<Vec<f64>>> {
        const DENSE: usize = 16;
        let breaks = self.breaks(within)?;
        if breaks.len() < 20 * DENSE || !self.rule.problem.model.outcomes().are_counts() {
            return Ok(vec![breaks]);
        }
        let groups: Vec<&[f64]> =
            (0..breaks.len() - 1).step_by(DENSE).map(|i| &breaks[i..breaks.len().min(i + DENSE + 1)]).collect();
        let ends: Vec<f64> = groups.iter().map(|group| group[0]).chain([within.high]).collect();
        let risks = self.risks(&ends)?;
        let top = largest(risks.iter().copied());
        let mut stretches: Vec<Vec<f64>> = Vec::new();
        for (i, group) in groups.into_iter().enumerate() {
            let short = ends[i + 1] - ends[i] < self.rule.problem.model.resolution(ends[i]);
            match stretches.last_mut() {
                _ if short && risks[i].max(risks[i + 1]) < 0.5 * top => {}
                Some(stretch) if stretch.last() == group.first() => stretch.extend(&group[1..]),
                _ => stretches.push(group.to_vec()),
            }
        }
        Ok(stretches)
    }

    /// The relative rounding error of the risk at θ, which grows as a standard error nears θ's last digit.
    pub(super) fn noise(&self, theta: f64) -> f64 {
        let steps = Some(theta.abs() / self.rule.problem.model.resolution(theta))
            .filter(|steps| steps.is_finite())
            .unwrap_or(0.0);
        let floor = if self.rule.is_costly() { 2e-12 } else { 2e-13 };
        floor + if self.rule.is_costly() { 64.0 } else { 4.0 } * f64::EPSILON * steps
    }

    /// The curve between sorted breaks, or the θ at which the risk is infinite.
    fn fit(&self, breaks: &[f64]) -> Result<std::result::Result<Curve, f64>> {
        let risks = |thetas: &[f64]| {
            let risks = self.risks(thetas).map_err(Err)?;
            risks.iter().position(|risk| !risk.is_finite()).map_or(Ok(risks), |i| Err(Ok(thetas[i])))
        };
        let noise = 4.0 * self.noise(breaks[0]).max(self.noise(breaks[breaks.len() - 1])).min(1e-7);
        // Joined values under any other loss leave ripples at places that are not known, and stand for a rough answer.
        let rough = self.joined_values().is_some() && self.rule.problem.cost.shape != Shape::Pinball;
        match Curve::fit(risks, breaks, Goal::Maximum(if rough { 1e-6 } else { ACCURACY }), noise) {
            Ok(curve) => Ok(Ok(curve)),
            Err(stop) => stop.map(Err),
        }
    }

    /// Points from `start` toward an open end, each twice as far out or a quarter as far from the end as the last.
    pub(crate) fn ladder(&self, start: f64, end: f64) -> Vec<f64> {
        let problem = &self.rule.problem;
        let scale_free = !problem.model.outcomes().are_counts() && problem.model.family.parameters() != Interval::LINE;
        let ratio: f64 = if scale_free || end.is_finite() { 4.0 } else { 2.0 };
        let first = start.abs().max(problem.model.resolution(start)).copysign(end);
        let rung = |i: i32| {
            if end.is_finite() { end + (start - end) / ratio.powi(i) } else { start + first * (ratio.powi(i) - 1.0) }
        };
        let usable = |theta: &f64| {
            self.noise(*theta) < 1e-3 && (end - theta).abs() > 1e-14 * end.abs().min(1e300) && theta.abs() < 1e140
        };
        (0..50).map(rung).take_while(usable).collect()
    }

    /// The supremum of the risk over the range, between grid points and out in the tails too.
    pub fn worst(&self) -> Result<Worst> {
        let problem = &self.rule.problem;
        let (range, core) = (problem.range(), self.core(24));
        let (typed, calls_out) = self.rule.typed();
        let by_search =
            calls_out || problem.cost.calls_out() || !problem.is_closed() && (typed || problem.cost.is_typed());
        let found = |theta: f64, risk: f64, attained: bool| Worst { attained, ..Worst::at(theta, risk, by_search) };
        let over = |breaks: &[f64]| {
            Ok(match self.fit(breaks)?.map(|curve| curve.supremum()) {
                Ok((theta, risk)) => found(theta, risk * (1.0 + self.noise(theta)), true),
                Err(theta) => found(theta, f64::INFINITY, true),
            })
        };
        // A loss may have a pole inside the range.
        let poles: Vec<f64> =
            problem.cost.kinks.iter().copied().filter(|&at| range.low < at && at < range.high).collect();
        if let Some((&theta, _)) = poles.iter().zip(self.risks(&poles)?).find(|(_, risk)| *risk == f64::INFINITY) {
            return Ok(found(theta, f64::INFINITY, true));
        }
        // Tails go first, since an unbounded one settles the matter.
        let mut candidates = Vec::new();
        for (start, end) in
            [(core.low, range.low), (core.high, range.high)].into_iter().filter(|(start, end)| start != end)
        {
            let ladder = self.ladder(start, end);
            let (risks, noise) =
                (self.risks(&ladder)?, ladder.iter().map(|&theta| self.noise(theta)).collect::<Vec<_>>());
            let (limit, error) = tail::limit(&risks, &noise);
            if limit == f64::INFINITY && risks.first().is_some_and(|risk| risk.is_finite()) {
                return Ok(Worst { by_search: calls_out, ..found(end, limit, false) });
            }
            candidates.push(found(end, limit + error, false));
            let clear = |i: usize| risks[i] * (1.0 - 4.0 * noise[i]) > limit + error;
            for i in (1..ladder.len().saturating_sub(1))
                .filter(|&i| clear(i) && risks[i] >= risks[i - 1].max(risks[i + 1]))
                .take(4)
            {
                let around = sorted(ladder[i - 1..=i + 1].to_vec());
                candidates.push(over(&sorted([self.bends(Interval::new(around[0], around[2]))?, around].concat()))?);
            }
        }
        let ends: Vec<f64> = sorted(vec![core.low, core.high]);
        for (&theta, risk) in ends.iter().zip(self.risks(&ends)?) {
            candidates.push(found(
                theta,
                if risk.is_nan() { f64::INFINITY } else { risk * (1.0 + self.noise(theta)) },
                true,
            ));
        }
        if core.width() > 0.0 {
            for stretch in self.contenders(core)? {
                candidates.push(over(&stretch)?);
            }
        }
        let risk = largest(candidates.iter().map(|worst| worst.risk));
        let level = |worst: &&Worst| worst.risk >= risk * (1.0 - 1e-9);
        // A limit that the core's far edge has all but reached is still only approached, unless the risk is constant.
        let middle = smallest(self.risks(&self.anchors())?);
        let approached = candidates.iter().filter(level).find(|worst| !worst.attained && middle < risk * (1.0 - 1e-9));
        let best = approached.or(candidates.iter().rev().find(level)).copied().unwrap_or(found(core.low, risk, true));
        let flat = |least: f64| least >= risk * (1.0 - 1e-9) && risk.is_finite() && range.width() > 0.0;
        if flat(middle) && flat(smallest(self.risks(&spaced(core.low, core.high, 12))?)) {
            return Ok(Worst { constant: true, ..found(self.anchors()[0], risk, true) });
        }
        Ok(Worst { risk, ..best })
    }
}
