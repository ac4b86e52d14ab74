//! The risk at one θ.

use super::cells::Cells;
use super::sum::Stretch;
use super::tabulation::SMOOTH_COUNT;
use super::{DEPTH, RiskCurve, RiskPoint};
use crate::expression::{ACTION, Expr};
use crate::loss::{BayesAction, Shape};
use crate::numeric::interval::Interval;
use crate::numeric::threads::Share;
use crate::rule::{Form, Polyline, Problem};
use crate::words::short;
use crate::{Error, Result};
use std::cell::RefCell;

/// Counts are summed one by one up to this sd, or the second if the rule's every kink is known. Past that the sum is
/// an integral with a correction at each kink.
const WIDEST_SUM: f64 = 3000.0;
const WIDEST_SMOOTH_SUM: f64 = 300.0;
/// A rare count may have a small sd and yet a tail of millions.
const LONGEST_SUM: f64 = 40.0 * WIDEST_SUM;
/// The rounding error of a bias, in sds of the estimate.
const BIAS_ROUNDING: f64 = 1e-13;

/// E h(θ, δ(X)) at one θ, for any h.
type Expectation<'a> = &'a dyn Fn(&Expr) -> Result<f64>;

impl RiskCurve {
    /// The rule's estimates at pooled observations, from a table of it if it is costly.
    pub fn actions(&self, y: &[f64]) -> Result<Vec<f64>> {
        self.tabulation.actions(&self.rule, &self.kinks, y)
    }

    /// The risk at each θ.
    pub fn risks(&self, thetas: &[f64]) -> Result<Vec<f64>> {
        let unbiased =
            |&theta: &f64| matches!(self.rule.form, Form::Raw).then(|| self.rule.problem.unbiased_risk(theta))?;
        if let Some(risks) = thetas.iter().map(unbiased).collect() {
            return Ok(risks);
        }
        self.each(thetas, &|expect| expect(&self.rule.problem.cost.expr))
    }

    /// The risk, bias and variance at each θ. One that does not exist is infinite or NaN.
    pub fn points(&self, thetas: &[f64]) -> Result<Vec<RiskPoint>> {
        let cost = &self.rule.problem.cost;
        let error = Expr::variable(ACTION) - cost.target.expr();
        let values = self.each(thetas, &|expect| {
            let bias = expect(&error)?;
            let variance = if bias.is_finite() { expect(&(error.clone() - bias).power(2.0))? } else { f64::INFINITY };
            Ok((expect(&cost.expr)?, bias, variance))
        })?;
        // An unbiased rule's bias comes out as a rounding error.
        let point = |(&theta, (risk, bias, variance)): (&f64, (f64, f64, f64))| {
            let rounding = BIAS_ROUNDING * variance.sqrt() + 4.0 * f64::EPSILON * cost.target.at(theta).abs();
            RiskPoint {
                theta,
                // A loss is never negative, so it can diverge only upward.
                risk: if risk.is_nan() { f64::INFINITY } else { risk },
                bias: if bias.abs() < rounding && variance.is_finite() { 0.0 } else { bias },
                variance,
            }
        };
        Ok(thetas.iter().zip(values).map(point).collect())
    }

    /// θ, or the nearest value that it can take.
    pub fn nearest_state(&self, theta: f64) -> f64 {
        let Some(states) = &self.states else { return theta };
        let above = states.partition_point(|&state| state < theta).min(states.len() - 1);
        let [below, above] = [above.saturating_sub(1), above].map(|i| states[i]);
        if theta - below < above - theta { below } else { above }
    }

    /// Calls `f` at each θ with the expectation there.
    fn each<T: Send>(&self, thetas: &[f64], f: &(dyn Fn(Expectation) -> Result<T> + Sync)) -> Result<Vec<T>> {
        let block = |thetas: &[f64]| -> Result<Vec<T>> {
            self.rule.problem.monitor.check()?;
            let held = RefCell::default();
            thetas
                .iter()
                .map(|&theta| {
                    let theta = self.nearest_state(theta);
                    let likely = std::cell::OnceCell::new();
                    f(&|h| self.expect(h, theta, &likely, &mut held.borrow_mut()))
                })
                .collect()
        };
        if thetas.len() <= 64 && !self.rule.is_costly() {
            return block(thetas);
        }
        let blocks: Vec<Vec<T>> = thetas.chunks(32).shared_map(1, block).collect::<Result<_>>()?;
        Ok(blocks.into_iter().flatten().collect())
    }

    fn expect(
        &self,
        h: &Expr,
        theta: f64,
        likely: &std::cell::OnceCell<Interval>,
        (stretch, cells): &mut (Option<Stretch>, Option<Cells>),
    ) -> Result<f64> {
        if let Some(steps) = self.steps() {
            return self.over_steps(h, theta, steps);
        }
        let model = &self.rule.problem.model;
        let likely = || *likely.get_or_init(|| model.likely(theta, DEPTH));
        let listed = self.states.is_some() && model.outcomes().are_counts();
        if self.whole_counts
            || listed
            || self.is_narrow(theta) && likely().width() <= LONGEST_SUM && !self.is_gentle(theta, likely())?
        {
            return self.sum(h, theta, likely(), stretch);
        }
        match self.joined_values() {
            Some(line) => self.over_cells(h, theta, line, cells),
            None => self.integrate(h, theta),
        }
    }

    /// Whether the observation at θ is a count with a small enough sd to sum over.
    fn is_narrow(&self, theta: f64) -> bool {
        let model = &self.rule.problem.model;
        let narrow = |sd: f64| sd <= WIDEST_SMOOTH_SUM || sd <= WIDEST_SUM && !self.is_piecewise_smooth();
        model.outcomes().are_counts() && model.moments(theta).is_none_or(|(_, sd)| narrow(sd))
    }

    /// Whether the counts are many, and the rule's table shows it to be smooth across them.
    fn is_gentle(&self, theta: f64, likely: Interval) -> Result<bool> {
        let Problem { model, cost, .. } = &self.rule.problem;
        let many = model.moments(theta).is_some_and(|(_, sd)| sd > WIDEST_SMOOTH_SUM);
        let fitted = likely.low.min(model.outcomes().interval().high - likely.high) >= SMOOTH_COUNT;
        let tabulated = many && fitted && self.rule.is_costly() && cost.shape == Shape::Smooth;
        Ok(tabulated && self.tabulation.found_kinks(&self.rule, &self.kinks, likely)?.is_empty())
    }

    /// Whether the counts at θ are few enough to take one by one at no great cost.
    pub(super) fn is_summed(&self, theta: f64) -> bool {
        self.is_narrow(theta) && self.rule.problem.model.likely(theta, DEPTH).width() <= LONGEST_SUM
    }

    /// The rule's values, if it joins them by straight lines and the loss or the density has corners that can be found.
    pub(super) fn joined_values(&self) -> Option<&Polyline> {
        let Problem { model, cost, .. } = &self.rule.problem;
        let cornered = cost.shape == Shape::Pinball || cost.shape != Shape::Smooth && !cost.calls_out();
        match &self.rule.form {
            Form::Polyline(line) if (cornered || model.has_kinks()) && !model.outcomes().are_counts() => Some(line),
            _ => None,
        }
    }

    /// Whether the loss of the rule's estimate is smooth in the observation, but for the known kinks and corners.
    pub(super) fn is_piecewise_smooth(&self) -> bool {
        let cost = &self.rule.problem.cost;
        let known_corners = cost.shape == Shape::Smooth || cost.has_known_corners();
        known_corners
            && match &self.rule.form {
                Form::Raw | Form::Mle => true,
                Form::Typed(rule) => !rule.expr.calls_out() && !self.whole_counts,
                Form::Bayes(_, belief) => belief.conjugate().is_some() && cost.bayes_action != BayesAction::Search,
                _ => false,
            }
    }

    pub(super) fn undefined(&self, y: f64) -> Error {
        Error::new(format!(
            "the rule is not a number at x = {}, which can be observed",
            short(y / self.rule.problem.model.pooling_factor())
        ))
    }
}
