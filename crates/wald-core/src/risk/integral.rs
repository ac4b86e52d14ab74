//! E h(θ, δ(X)) as an integral: for a continuous model, or for counts too many to sum.

use super::RiskCurve;
use crate::Result;
use crate::error::FirstError;
use crate::expression::Expr;
use crate::loss::Shape;
use crate::numeric::chart::{Chart, Point, Points};
use crate::numeric::interval::Interval;
use crate::numeric::quadrature::{ACCURACY, Failure, Integrand, sample};
use crate::numeric::search::root_between;
use crate::numeric::spaced;
use crate::rule::{FEW_KINKS, Problem};
use crate::words::short;

/// A costly rule is not followed past where its probability has underflowed, or nearly so.
const COSTLY_DEPTH: f64 = 200.0;
/// The largest size of an observation's log.
const LARGEST_LOG: f64 = 700.0;
/// An integrand that falls more slowly than this power of the observation cannot be told from one that diverges.
const LEAST_POWER: f64 = 1e-9;
/// A tail is a power if its log bends by less than this share of its slope.
const STRAIGHT: f64 = 1e-6;
/// An error under this share of the loss at half a standard error does not matter.
const NEGLIGIBLE: f64 = 1e-10;

impl RiskCurve {
    /// h times the density, at the observations that `follows` accepts, given each one and its log-weight.
    fn integrand(
        &self,
        h: &Expr,
        theta: f64,
        follows: impl Fn(f64, f64) -> bool,
        failure: &FirstError,
    ) -> impl Fn(&Points, &mut [f64]) -> Vec<f64> {
        let Problem { model, monitor, .. } = &self.rule.problem;
        let at = Point::new(theta);
        let (support, theta) = (model.support(theta), Points::from(at));
        // Where 0 can be observed it is a term like any other. Elsewhere it is an observation that has underflowed.
        let has_zero = model.outcomes().are_counts() || model.outcomes().interval().low < 0.0;
        move |points, weight| {
            // Rounding may put the end of a support just outside it.
            let observed = each!(&points.value, |y| y.max(support.low).min(support.high));
            let logs = model.log_densities(&observed, at);
            let held = |&i: &usize| points.log[i] < LARGEST_LOG && (has_zero || points.log[i] > -LARGEST_LOG);
            let followed = |&i: &usize| follows(observed[i], weight[i] + logs[i]);
            let live: Vec<usize> = (0..logs.len()).filter(held).filter(followed).collect();
            let y: Vec<f64> = live.iter().map(|&i| observed[i]).collect();
            let mut live_weight: Vec<f64> = live.iter().map(|&i| weight[i] + logs[i]).collect();
            let actions = monitor.spend(1000 + 100 * logs.len()).and_then(|()| self.actions(&y));
            let actions = failure.or(actions, || vec![f64::NAN; y.len()]);
            let values = if y.is_empty() { Vec::new() } else { h.evaluate_scaled(&theta, &actions, &mut live_weight) };
            let mut factor = vec![if self.rule.is_costly() { 0.0 } else { f64::NAN }; logs.len()];
            weight.fill(f64::NEG_INFINITY);
            for (k, &i) in live.iter().enumerate() {
                weight[i] = live_weight[k];
                factor[i] = if values[k].is_nan() && actions[k].is_finite() { f64::INFINITY } else { values[k] };
            }
            factor
        }
    }

    /// An integrand that falls as a slight power of the observation still matters past what an f64 holds. Returns the
    /// observation from which it is such a power on one side, and its integral from there on.
    fn power_tail(&self, h: &Expr, theta: f64, chart: &Chart, middle: f64, side: f64) -> Option<(f64, f64)> {
        let model = &self.rule.problem.model;
        let (far, jacobian) = chart.points(&[100.0, 200.0].map(|distance| middle + side * distance));
        let logs = model.log_densities(&far.value, Point::new(theta));
        let decay = (logs[0] + jacobian[0] - logs[1] - jacobian[1]) / 100.0;
        // No loss makes up for a steeper density.
        if model.outcomes().are_counts() || !(0.0..60.0).contains(&decay) {
            return None;
        }
        // On the line, a posterior can be computed only while a standard error is not lost in the observation's rounding.
        let near = self.rule.is_costly() && chart.space == Interval::LINE;
        let (distance, step) = if near { (15.0, 1.5) } else { ((COSTLY_DEPTH / decay).clamp(30.0, 230.0), 10.0) };
        let u = [0.0, step, 2.0 * step].map(|more| middle + side * (distance + more));
        let (weight, factor) = sample(&self.integrand(h, theta, |_, _| true, &FirstError::default()), chart, &u);
        let [a, b, c] = [0, 1, 2].map(|i| weight[i] + factor[i].abs().ln());
        let power = (a - c) / (2.0 * step);
        let straight = (a - 2.0 * b + c).abs() < STRAIGHT * power.abs() + LEAST_POWER;
        let beyond = if power > LEAST_POWER { a.exp() / power } else { f64::INFINITY };
        (straight && (near || power * distance < 0.5 * COSTLY_DEPTH))
            .then(|| (chart.value(u[0]), beyond.copysign(factor[0])))
    }

    pub(super) fn integrate(&self, h: &Expr, theta: f64) -> Result<f64> {
        let model = &self.rule.problem.model;
        let (chart, around) = model.outcome_chart(theta);
        let tails = [-1.0, 1.0].map(|side| self.power_tail(h, theta, &chart, around[2], side));
        let beyond: f64 = tails.iter().flatten().map(|tail| tail.1).sum();
        if !beyond.is_finite() {
            return Ok(beyond);
        }
        let up_to_tails = |other: Interval| {
            Interval::new(tails[0].map_or(other.low, |tail| tail.0), tails[1].map_or(other.high, |tail| tail.0))
        };
        let slow = up_to_tails(Interval::new(chart.centre, chart.centre));
        let depth = if self.rule.is_costly() { COSTLY_DEPTH } else { f64::INFINITY };
        let failure = FirstError::default();
        let integrand = self.integrand(h, theta, |y, weight| weight > -depth || slow.contains(y), &failure);
        let f: Integrand = &integrand;
        let reach = Interval::new(around[0] - 3.0 * (around[2] - around[0]), around[4] + 3.0 * (around[4] - around[2]));
        let kinks = self
            .kinks
            .iter()
            .map(|&y| chart.coordinate(y))
            .filter(|u| self.kinks.len() <= FEW_KINKS || reach.contains(*u));
        let mut hints: Vec<f64> = kinks.chain(self.crossings(theta, &chart, &around)?).collect();
        let rough: Vec<f64> =
            hints.iter().filter(|u| reach.contains(**u)).take(FEW_KINKS).map(|&u| chart.value(u)).collect();
        hints.extend(model.kinks(theta).into_iter().map(|y| chart.coordinate(y)).chain(around));
        let accuracy = ACCURACY.max(0.5 * self.noise(theta).min(1e-6));
        let outcome = model.over_outcomes(f, &chart, &hints, up_to_tails(model.support(theta)), accuracy);
        let outcome = outcome.map(|(value, error)| (value + beyond + model.roughness(f, &rough), error));
        drop(integrand);
        failure.raise()?;
        let beside = |side: f64| self.rule.problem.cost.target.at(theta + 0.5 * side * model.resolution(theta));
        let usual = || h.at(theta, beside(-1.0)).abs().min(h.at(theta, beside(1.0)).abs());
        match outcome {
            Ok((value, _)) | Err(Failure::Diverges(value)) => Ok(value),
            Err(Failure::Undefined(y)) => Err(self.undefined(y)),
            // A rule that is all but exact at θ has errors that are mostly rounding, and too small to matter.
            Err(Failure::Ragged { value, error, .. }) if error < NEGLIGIBLE * usual() => Ok(value),
            Err(Failure::Ragged { near: y, .. }) => refuse!(
                Limit: "the risk at theta = {} cannot be computed: near x = {} the rule or the loss is too ragged, or has \
                 lost its digits to rounding",
                short(theta),
                short(y / model.pooling_factor())
            ),
        }
    }

    /// The coordinates at which the estimate passes a corner of the loss, or has a kink or a jump on account of one.
    fn crossings(&self, theta: f64, chart: &Chart, around: &[f64]) -> Result<Vec<f64>> {
        let cost = &self.rule.problem.cost;
        let corners = cost.corners(cost.target.at(theta));
        if corners.is_empty() && !(self.rule.problem.model.outcomes().are_counts() && self.rule.is_costly()) {
            return Ok(corners);
        }
        let u = spaced(around[0], around[4], 24);
        let y = chart.points(&u).0.value;
        let actions = self.actions(&y)?;
        let rough = self.tabulation.found_kinks(&self.rule, &self.kinks, Interval::new(y[0], y[y.len() - 1]))?;
        let mut found: Vec<f64> = rough.into_iter().take(40).map(|y| chart.coordinate(y)).collect();
        for level in corners {
            for i in (1..u.len()).filter(|&i| (actions[i - 1] > level) != (actions[i] > level)) {
                let excess = |u: f64| self.actions(&[chart.value(u)]).map_or(0.0, |d| d[0] - level);
                let root = root_between(excess, (u[i - 1], actions[i - 1] - level), (u[i], actions[i] - level), 1e-15);
                // Rounding leaves a jump a little to one side, so it gets a sliver of its own, too thin to matter.
                let sliver = 1e-13 * (u[i] - u[i - 1]) + 16.0 * chart.resolution(root);
                found.extend(if cost.shape == Shape::NotConvex {
                    vec![root - sliver, root + sliver]
                } else {
                    vec![root]
                });
            }
        }
        Ok(found)
    }
}
