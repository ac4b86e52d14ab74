//! Where a rule's risk peaks, and its supremum over the whole range.

use super::{Choice, Steps};
use crate::numeric::curve::{Curve, Goal};
use crate::numeric::{smallest, sorted};
use crate::risk::limit;
use crate::rule::Sampled;
use crate::words::short;
use crate::{Interval, Result, Worst};

/// The relative error that the search aims for.
const ACCURACY: f64 = 1e-12;
/// Standard errors in a panel beside an anchor, and the number of such panels before they start to widen.
const PANEL: f64 = 4.0;
const EVEN_PANELS: usize = 3;
/// The panels toward an open end. Each widens fourfold, so they reach about 1e10 standard errors.
const TAIL_PANELS: usize = 17;
/// The last of those, which are near enough to a geometric ladder to show a limit.
const LADDER: usize = 10;
/// A risk must pass another by this share to move the place of the worst case.
const CLEARLY: f64 = 1e-10;
/// Risks within this share of each other are level.
const LEVEL: f64 = 1e-9;

/// A risk curve's highest places.
pub(super) struct Survey {
    pub worst: Worst,
    /// Each local maximum, as θ and the risk.
    pub peaks: Vec<(f64, f64)>,
}

impl Choice {
    /// The anchors, with the θ for which each of these rules' cuts is a typical observation.
    fn anchors_of(&self, rules: &[&Steps]) -> Vec<f64> {
        let model = &self.model;
        let features = |&cut: &f64| [vec![model.family.raw(model.data(cut))], model.likelihood_kinks(cut)].concat();
        let cuts = rules.iter().flat_map(|rule| &rule.cuts).flat_map(features);
        let is_usable = |theta: &f64| self.range.low < *theta && *theta < self.range.high;
        let anchors = self.anchors();
        sorted(
            cuts.filter(is_usable).map(|theta| self.snapped(theta, &anchors)).chain(anchors.iter().copied()).collect(),
        )
    }

    /// Up to `most` panel edges from an anchor toward an end, which they never reach if it is open.
    fn walk(&self, anchor: f64, end: f64, is_open: bool, most: usize) -> Vec<f64> {
        let (mut edges, mut theta) = (Vec::new(), anchor);
        while theta != end && edges.len() < most {
            let room = (end - theta).abs();
            let widened = if edges.len() < EVEN_PANELS { 0.0 } else { 3.0 * (theta - anchor).abs() };
            let step = widened.max(PANEL * self.model.resolution(theta)).min(if is_open { 0.75 * room } else { room });
            let next = if step == room { end } else { theta + step.copysign(end - theta) };
            if next == theta || is_open && (end - next).abs() < 1e-13 * end.abs().min(f64::MAX) && end.is_finite() {
                break;
            }
            theta = next;
            edges.push(theta);
        }
        edges
    }

    /// The panel edges toward each open end, with that end.
    fn tails(&self, anchors: &[f64], panels: usize) -> Vec<(f64, Vec<f64>)> {
        let outermost = [anchors[0], anchors[anchors.len() - 1]];
        let open = self.ends().zip(outermost).filter(|((_, is_open), _)| *is_open);
        open.map(|((end, _), anchor)| (end, self.walk(anchor, end, true, panels))).collect()
    }

    /// Panel edges on which these rules' risks are smooth, with so many panels toward each open end.
    pub(super) fn breaks(&self, rules: &[&Steps], tail_panels: usize) -> Vec<f64> {
        let anchors = self.anchors_of(rules);
        let mut breaks = anchors.clone();
        for &[low, high] in anchors.array_windows() {
            if high - low > 2.0 * PANEL * self.model.resolution(low).min(self.model.resolution(high)) {
                breaks.extend([low, high].into_iter().flat_map(|from| self.walk(from, 0.5 * (low + high), false, 200)));
            }
        }
        breaks.extend(self.tails(&anchors, tail_panels).into_iter().flat_map(|tail| tail.1));
        sorted(breaks)
    }

    /// Values of θ, in rising order, that are close enough together to show where these rules' risks cross.
    pub fn grid(&self, rules: &[&Steps]) -> Vec<f64> {
        self.states.clone().unwrap_or_else(|| {
            let breaks = self.breaks(rules, TAIL_PANELS);
            let inside = breaks.array_windows().flat_map(|&[low, high]| crate::numeric::spaced(low, high, 25));
            sorted(inside.chain(self.landmarks.iter().flat_map(|&at| self.sides(at))).collect())
        })
    }

    /// A bounded stretch of θ that shows these rules' features.
    pub fn view(&self, rules: &[&Steps]) -> Interval {
        if let Some(states) = &self.states {
            return Interval::new(states[0], states[states.len() - 1]);
        }
        let mut inner = self.anchors_of(rules);
        inner.retain(|theta| self.ends().all(|(end, _)| end != *theta));
        let outermost = [inner.first(), inner.last()].map(|theta| theta.copied().unwrap_or(self.pivots[0]));
        let mut edges = self.ends().zip(outermost).map(|((end, is_open), anchor)| {
            let edges = self.walk(anchor, end, is_open, EVEN_PANELS);
            // A closed end that is near is shown.
            if edges.last() == Some(&end) { end } else { edges.first().copied().unwrap_or(anchor) }
        });
        Interval::new(edges.next().unwrap_or(f64::NAN), edges.next().unwrap_or(f64::NAN))
    }

    /// Whether even the best action's loss grows without bound, so that every rule's risk does.
    pub(super) fn is_hopeless(&self) -> bool {
        let grows = |(_, edges): &(f64, Vec<f64>)| {
            let losses = self.losses(&edges[edges.len().saturating_sub(LADDER)..]);
            let least: Vec<f64> = (0..losses[0].len()).map(|k| smallest(losses.iter().map(|loss| loss[k]))).collect();
            limit(&least, &[ACCURACY; LADDER]).0 == f64::INFINITY
        };
        self.states.is_none() && self.tails(&self.anchors(), TAIL_PANELS).iter().any(grows)
    }

    /// The supremum of a rule's risk, between grid points and out in the tails too.
    pub fn worst(&self, rule: &Steps) -> Result<Worst> {
        Ok(self.survey(rule)?.worst)
    }

    /// The relative rounding error of a risk, which grows as a standard error nears θ's last digit.
    pub(super) fn noise(&self) -> f64 {
        let digits = self.pivots.iter().map(|&theta| theta.abs() / self.model.resolution(theta));
        crate::risk::ROUNDING
            + Sampled::new(&self.model, self.pivots[0]).error()
            + 16.0 * f64::EPSILON * digits.fold(0.0, f64::max)
    }

    /// The risks, if each could be computed.
    fn known_risks(&self, rule: &Steps, thetas: &[f64]) -> Result<Vec<f64>> {
        let risks = self.risks(rule, thetas);
        if let Some(k) = risks.iter().position(|risk| risk.is_nan()) {
            refuse!(Limit: "the risk at theta = {} cannot be computed; narrow the range", short(thetas[k]));
        }
        self.monitor.check().map(|()| risks)
    }

    pub(super) fn survey(&self, rule: &Steps) -> Result<Survey> {
        let sides = || self.anchors().into_iter().flat_map(|anchor| self.sides(anchor)).collect();
        let thetas: Vec<f64> = self.states.clone().unwrap_or_else(sides);
        let exact: Vec<(f64, f64)> = thetas.iter().copied().zip(self.known_risks(rule, &thetas)?).collect();
        let (theta, risk) = exact.iter().copied().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        let calls_out = self.actions.iter().any(|action| action.loss.expr.calls_out());
        let mut survey = Survey { worst: Worst::at(theta, risk, false), peaks: exact };
        if self.states.is_none() {
            self.search_between(rule, &mut survey)?;
            self.search_tails(rule, &mut survey);
            survey.worst.by_search = calls_out || self.ends().any(|(_, is_open)| is_open);
        } else {
            let risk = |k: usize| survey.peaks.get(k).map_or(0.0, |peak| peak.1);
            let is_peak = |&k: &usize| risk(k) >= risk(k.wrapping_sub(1)).max(risk(k + 1));
            survey.peaks = (0..survey.peaks.len()).filter(is_peak).map(|k| survey.peaks[k]).collect();
        }
        survey.worst.risk *= 1.0 + self.noise();
        Ok(survey)
    }

    fn search_between(&self, rule: &Steps, survey: &mut Survey) -> Result<()> {
        /// An infinite risk is fitted as this, so that it shows as a peak.
        const VAST: f64 = 1e200;
        let risks = |thetas: &[f64]| self.known_risks(rule, thetas).map(|risks| each!(&risks, |risk| risk.min(VAST)));
        let curve = Curve::fit(risks, &self.breaks(&[rule], TAIL_PANELS), Goal::Maximum(ACCURACY), self.noise())?;
        let (theta, risk) = curve.supremum();
        let risk = if risk >= VAST { f64::INFINITY } else { risk };
        let theta = if risk > survey.worst.risk * (1.0 + CLEARLY) { theta } else { survey.worst.theta };
        survey.worst = Worst::at(theta, risk.max(survey.worst.risk), false);
        survey.peaks = curve.peaks();
        Ok(())
    }

    fn search_tails(&self, rule: &Steps, survey: &mut Survey) {
        let level = |risk: f64, other: f64| other >= risk * (1.0 - LEVEL);
        let is_level_inside = level(survey.worst.risk, self.largest_risk(rule, &self.anchors()));
        for (end, edges) in self.tails(&self.anchors_of(&[rule]), TAIL_PANELS) {
            let risks = self.risks(rule, &edges[edges.len().saturating_sub(LADDER)..]);
            let (limit, error) = limit(&risks, &[self.noise(); LADDER]);
            let risk = survey.worst.risk.max(limit + error);
            let is_approached = level(risk, limit + error) && !(is_level_inside && level(risk, survey.worst.risk));
            survey.worst =
                if is_approached { Worst::approached(end, risk, false) } else { Worst { risk, ..survey.worst } };
        }
    }
}
