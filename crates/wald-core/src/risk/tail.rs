//! What a risk does toward an open end of the range.

use super::grid::{FURTHEST, MOST_NOISE};
use super::{RiskCurve, Worst};
use crate::Result;
use crate::numeric::chart::Points;
use crate::numeric::interval::Interval;
use crate::numeric::order::SortOn;
use crate::numeric::sorted;
use crate::rule::Form;
use crate::words::short;

/// The least relative error that is more than rounding.
const ROUNDING: f64 = 4.0 * f64::EPSILON;
/// A relative bias that stands for any slighter one. It is large enough for its loss to keep some digits.
const SLIGHT_BIAS: f64 = 1e-9;

impl RiskCurve {
    /// The risk's limit toward an open end, and its peaks on the way there. `None` means that it grows without bound.
    pub(super) fn in_tail(&self, start: f64, end: f64) -> Result<Option<Vec<Worst>>> {
        let hidden = self.loss_at_certain_count(end)?.max(self.loss_of_drift(end));
        let mut ladder = self.ladder(start, end);
        let mut found = if hidden.is_finite() { self.along(&ladder, start, end)? } else { None };
        let rest: Vec<f64> = self.rungs(start, end).skip(ladder.len()).collect();
        if found.is_some() && self.rule.problem.pin(end).is_none() && self.worsens(ladder.last(), &rest) {
            ladder.extend(rest);
            found = self.along(&ladder, start, end)?;
        }
        Ok(found.map(|found| [found, vec![Worst::approached(end, hidden, false)]].concat()))
    }

    /// Whether the risk falls away from this level toward an open end.
    pub(crate) fn ends_below(&self, level: f64, start: f64, end: f64) -> Result<bool> {
        Ok(self.in_tail(start, end)?.is_some_and(|found| found.iter().all(|top| top.attained || top.risk < level)))
    }

    /// What the risks on a ladder show.
    fn along(&self, ladder: &[f64], start: f64, end: f64) -> Result<Option<Vec<Worst>>> {
        let risks = self.risks(ladder)?;
        let noise: Vec<f64> = ladder.iter().map(|&theta| self.noise(theta)).collect();
        require!(
            ladder.len() > 4 || end.is_finite() || matches!(risks[..], [first, .., last] if last <= 1.01 * first),
            Limit: "the risk cannot be followed past theta = {}, where a standard error is lost in rounding; give a bounded \
             range, or shift the units",
            short(start)
        );
        let (limit, error) = limit(&risks, &noise);
        if limit == f64::INFINITY && risks.first().is_some_and(|risk| risk.is_finite()) {
            return Ok(None);
        }
        // A risk that is still climbing, more slowly than any power, may have no limit.
        let climbs = matches!(risks[..], [.., a, b] if b - a > (1e-6 + 4.0 * noise[noise.len() - 1]) * b);
        let mut found = vec![Worst::approached(end, limit + error, climbs && error > 1e-3 * limit)];
        let is_peak = |&i: &usize| {
            risks[i] * (1.0 - 4.0 * noise[i]) > limit + error && risks[i] >= risks[i - 1].max(risks[i + 1])
        };
        let mut peaks: Vec<usize> = (1..ladder.len().saturating_sub(1)).filter(is_peak).collect();
        peaks.sort_on(|&at| -risks[at]);
        for i in peaks.into_iter().take(4) {
            let around = sorted(ladder[i - 1..=i + 1].to_vec());
            let corners = self.corners_in_theta(Interval::new(around[0], around[2]))?;
            found.push(self.highest_between(&sorted([corners, around].concat()), 0.0)?);
        }
        Ok(Some(found))
    }

    /// Whether the loss of a typical observation is higher on some later rung than on the last. A very vague prior
    /// begins to pull only there.
    fn worsens(&self, last: Option<&f64>, later: &[f64]) -> bool {
        let problem = &self.rule.problem;
        let loss = |&theta: &f64| {
            let (chart, around) = problem.model.outcome_chart(theta);
            self.rule.actions(&[chart.value(around[3])]).map_or(0.0, |d| problem.cost.at(theta, d[0]))
        };
        let scale_free = |&theta: &f64| self.noise(theta) < 1e-9 && !self.whole_counts;
        last.filter(|_| later.last().is_some_and(scale_free)).map(loss).is_some_and(|level| {
            later.iter().rev().step_by(32).map(loss).any(|loss| loss.is_finite() && loss > 1.01 * level)
        })
    }

    /// The loss at an end where one count is certain, if its estimate misses the target by however little.
    fn loss_at_certain_count(&self, end: f64) -> Result<f64> {
        let Some((count, target)) = self.rule.problem.pin(end) else { return Ok(0.0) };
        let action = self.actions(&[count])?[0];
        let misses = (action - target).abs() > ROUNDING * target.abs();
        Ok(if misses && self.rule.problem.cost.at(end, action) == f64::INFINITY { f64::INFINITY } else { 0.0 })
    }

    /// The limit of the loss from a bias in proportion to θ, which may show only after a standard error is lost in
    /// θ's rounding. A vague proper prior has such a bias.
    fn loss_of_drift(&self, end: f64) -> f64 {
        let places = [1e-30, 1e-15, 0.5].map(|share| (share * FURTHEST).copysign(end));
        if end.is_finite() || self.noise(places[0]) < MOST_NOISE {
            return 0.0;
        }
        let [near, between, far] = places.map(|theta| self.relative_bias(theta));
        let persists = |further: f64| further.is_infinite() || further / near > 0.5 && near != 0.0;
        if !(persists(between) && persists(far)) {
            return 0.0;
        }
        let cost = &self.rule.problem.cost;
        let loss = |power: i32, bias: f64| {
            let theta = 10f64.powi(power).copysign(end);
            cost.at(theta, cost.target.at(theta * (1.0 + bias.copysign(far))))
        };
        let losses: Vec<f64> = (2..=10).map(|i| loss(10 * i, SLIGHT_BIAS)).collect();
        let last = losses[losses.len() - 1];
        match limit(&losses, &[MOST_NOISE; 9]).0 {
            f64::INFINITY => f64::INFINITY,
            // A bounded loss has reached its ceiling.
            _ if last == loss(100, 1e3 * SLIGHT_BIAS) => last,
            _ => 0.0,
        }
    }

    /// δ/θ − 1 at a θ so far out that the observation is as good as exact.
    fn relative_bias(&self, theta: f64) -> f64 {
        let problem = &self.rule.problem;
        match &self.rule.form {
            // By Tweedie's formula the bias is se² (ln π)′, which keeps its digits however slight it is.
            Form::Bayes(_, belief) => match belief.measure(&Points::new(vec![theta, 2.0 * theta])).1[..] {
                [f64::NEG_INFINITY, _] if !self.rule.typed().0 => f64::NEG_INFINITY,
                [here, further] if further.is_finite() => {
                    (further - here) / theta / theta * problem.model.resolution(theta).powi(2)
                }
                _ => 0.0,
            },
            Form::Typed(_) if problem.cost.target.is_identity() => {
                let bias = self.rule.actions(&[problem.model.centre(theta)]).map_or(0.0, |d| d[0] / theta - 1.0);
                if bias.abs() > ROUNDING && bias.is_finite() { bias } else { 0.0 }
            }
            _ => 0.0,
        }
    }
}

/// The limit of `values` with a bound on its error, or infinity if they grow without bound.
/// `noise` is each value's relative rounding error.
pub fn limit(values: &[f64], noise: &[f64]) -> (f64, f64) {
    let n = values.len();
    let error = |i: usize| noise[i] * values[i].abs();
    let rise = |i: usize| values[i] - values[i - 1];
    // Steps that stand clear of the noise and do not shrink add up to infinity.
    let grows =
        n > 4 && (n - 3..n).all(|i| rise(i) > 4.0 * error(i) && rise(i) + 2.0 * error(i) >= 0.9999 * rise(i - 1));
    if grows || values.contains(&f64::INFINITY) {
        return (f64::INFINITY, 0.0);
    }
    // Aitken's Δ² is exact for a power of θ.
    let aitken = |i: usize| match rise(i) / rise(i - 1) {
        ratio if ratio > 0.0 && ratio < 0.98 && rise(i).abs() > 4.0 * error(i) => {
            values[i] + rise(i) * ratio / (1.0 - ratio)
        }
        _ => values[i],
    };
    let judged = (3..n).map(|i| {
        let estimate = aitken(i);
        let expected = Interval::new(values[i].min(estimate), values[i].max(estimate));
        let strays = (i + 1..n).map(|j| (values[j] - expected.clip(values[j])).abs() - 4.0 * error(j));
        let short_of = (estimate - values[n - 1]).abs() - 4.0 * error(n - 1) - 60.0 * rise(n - 1).abs();
        (estimate, strays.fold((estimate - aitken(i - 1)).abs() + error(i), f64::max).max(short_of))
    });
    judged.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((values.last().copied().unwrap_or(0.0), 0.0))
}
