//! The risk at one θ.

use super::{Nodes, RiskCurve, RiskPoint, mean};
use crate::expression::{ACTION, Expr};
use crate::loss::{Loss, Shape};
use crate::numeric::chart::{Point, Points};
use crate::numeric::interval::Interval;
use crate::numeric::quadrature::{ACCURACY, Failure, Integrand};
use crate::numeric::search::root_between;
use crate::numeric::{largest, sorted, spaced};
use crate::rule::{Form, Problem, Steps};
use crate::words::short;
use crate::{Error, Result};
use rayon::prelude::*;
use std::cell::RefCell;

/// Counts are summed one by one up to this sd, or the second if the rule's every kink is known. Past that the sum is
/// an integral with a correction at each kink.
const WIDEST_SUM: f64 = 3000.0;
const WIDEST_SMOOTH_SUM: f64 = 300.0;
/// How far below its peak a log-probability is followed at first, and at most.
const DEPTH: f64 = 45.0;
const DEEPEST: f64 = 700.0;

/// Counts with the rule's estimates, shared by neighbouring values of θ.
struct Stretch {
    nodes: Nodes,
    actions: Vec<f64>,
    /// The probabilities that were last computed, with their θ and their counts.
    last: (f64, Interval, Vec<f64>),
}

impl RiskCurve {
    pub(super) fn actions(&self, y: &[f64]) -> Result<Vec<f64>> {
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
            let rounding = 1e-13 * variance.sqrt() + 4.0 * f64::EPSILON * cost.target.at(theta).abs();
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

    /// Calls `f` at each θ with the means of taking E h(θ, δ(X)) there.
    #[allow(clippy::type_complexity)]
    fn each<T: Send>(
        &self,
        thetas: &[f64],
        f: &(dyn Fn(&dyn Fn(&Expr) -> Result<f64>) -> Result<T> + Sync),
    ) -> Result<Vec<T>> {
        let block = |thetas: &[f64]| -> Result<Vec<T>> {
            self.rule.problem.monitor.check()?;
            let stretch = RefCell::new(None);
            thetas
                .iter()
                .map(|&theta| {
                    let likely = std::cell::OnceCell::new();
                    f(&|h| self.expect(h, theta, &likely, &mut stretch.borrow_mut()))
                })
                .collect()
        };
        if thetas.len() <= 64 && !self.rule.is_costly() {
            return block(thetas);
        }
        let blocks: Vec<Vec<T>> = thetas.par_chunks(32).map(block).collect::<Result<_>>()?;
        Ok(blocks.into_iter().flatten().collect())
    }

    fn expect(
        &self,
        h: &Expr,
        theta: f64,
        likely: &std::cell::OnceCell<Interval>,
        stretch: &mut Option<Stretch>,
    ) -> Result<f64> {
        let model = &self.rule.problem.model;
        let narrow = |sd: f64| sd <= WIDEST_SMOOTH_SUM || sd <= WIDEST_SUM && !self.is_piecewise_smooth();
        let summable = model.outcomes().are_counts() && model.moments(theta).is_none_or(|(_, sd)| narrow(sd));
        // A rare count may have a small sd and yet a tail of millions.
        if !summable || likely.get_or_init(|| model.likely(theta, DEPTH)).width() > 40.0 * WIDEST_SUM {
            return match self.joined_values() {
                Some(steps) => Ok(self.integrate_by_cell(h, theta, steps)),
                None => self.integrate(h, theta),
            };
        }
        // An estimate that is infinite at the first or last count makes the risk so, however unlikely that count is.
        let space = model.outcomes().interval();
        let possible = |y: &f64| y.is_finite() && model.log_densities(&[*y], Point::new(theta))[0] > f64::NEG_INFINITY;
        let estimate = |y: f64| (y, if y.is_finite() { self.actions(&[y]).map_or(0.0, |d| d[0]) } else { 0.0 });
        // Made outside the cell, whose lock must not be held while other threads are asked for help.
        let ends = self.ends.get().copied().unwrap_or_else(|| [space.low, space.high].map(estimate));
        self.ends.get_or_init(|| ends);
        if let Some(&(y, action)) = ends.iter().find(|(y, action)| !h.at(theta, *action).is_finite() && possible(y)) {
            return if action.is_nan() {
                Err(self.undefined(y))
            } else {
                Ok(Some(h.at(theta, action)).filter(|h| !h.is_nan()).unwrap_or(f64::INFINITY))
            };
        }
        let mut depth = DEPTH;
        loop {
            let span = if depth == DEPTH {
                *likely.get_or_init(|| model.likely(theta, depth))
            } else {
                model.likely(theta, depth)
            };
            let holds = |stretch: &Stretch| {
                stretch.nodes.y[0] <= span.low && span.high <= stretch.nodes.y[stretch.nodes.len() - 1]
            };
            let stretch = match stretch.take().filter(holds) {
                Some(held) => stretch.insert(held),
                None => {
                    let nodes = Nodes::counts(
                        model,
                        Interval::new(span.low, span.high + (0.5 * span.width()).round()).intersect(space),
                        depth,
                    );
                    stretch.insert(Stretch {
                        actions: self.actions(&nodes.y)?,
                        nodes,
                        last: (f64::NAN, span, Vec::new()),
                    })
                }
            };
            let start = (span.low - stretch.nodes.y[0]) as usize;
            let window = start..start + span.width() as usize + 1;
            if (stretch.last.0, stretch.last.1) != (theta, span) {
                stretch.last = (theta, span, stretch.nodes.probabilities(theta, window.clone()));
            }
            let (p, actions) = (&stretch.last.2, &stretch.actions[window]);
            let values = h.over(&[theta], actions);
            let sum = mean(p, &values);
            if let Some(j) = sum.is_nan().then(|| (0..p.len()).find(|&j| p[j] > 0.0 && actions[j].is_nan())).flatten() {
                return Err(self.undefined(span.low + j as f64));
            }
            let edge = |j: usize, cut: bool| if cut && p[j] > 0.0 { (p[j] * values[j]).abs() } else { 0.0 };
            let edges = edge(0, span.low > space.low) + edge(p.len() - 1, span.high < space.high);
            if !sum.is_finite() {
                return Ok(if sum.is_nan() { f64::INFINITY } else { sum });
            } else if edges <= 1e-16 * sum.abs()
                || edges <= 1e-15 * largest(p.iter().zip(&values).map(|(p, v)| (p * v).abs()))
            {
                return Ok(sum);
            } else if depth >= DEEPEST {
                return self.integrate(h, theta);
            }
            depth = (4.0 * depth).min(DEEPEST);
        }
    }

    /// The rule's values, if it joins them by straight lines and the loss has corners that can be found.
    pub(super) fn joined_values(&self) -> Option<&Steps> {
        let Problem { model, cost, .. } = &self.rule.problem;
        let cornered = cost.shape == Shape::Pinball || cost.shape != Shape::Smooth && !cost.calls_out();
        match &self.rule.form {
            Form::Steps(steps) if cornered && !model.outcomes().are_counts() => Some(steps),
            _ => None,
        }
    }

    /// Such a rule has too many kinks for adaptive quadrature, but is so plain between them that Gauss's rule is exact.
    fn integrate_by_cell(&self, h: &Expr, theta: f64, steps: &Steps) -> f64 {
        let Problem { model, cost, .. } = &self.rule.problem;
        let (span, (chart, around)) = (model.likely(theta, DEPTH), model.outcome_chart(theta));
        let mut edges = vec![span.low, span.high];
        if chart.space == Interval::LINE {
            edges = spaced(span.low, span.high, 100);
        } else {
            let (domain, sd) = (chart.domain(span), ((around[3] - around[2]) / 3.5).min(0.6));
            edges.extend(chart.points(&spaced(domain.low, domain.high, (5.0 * domain.width() / sd) as usize)).0.value);
        }
        let mut corners: Vec<f64> = cost.corners().iter().map(|corner| cost.target.at(theta) + corner).collect();
        if matches!(cost.loss, Loss::Typed(_)) && cost.shape != Shape::Pinball {
            corners.extend(cost.expr.landmarks(&sorted(steps.action.clone()), |expr, d| expr.over(&[theta], d)));
        }
        let crossings = corners.into_iter().flat_map(|corner| steps.crossings(corner));
        edges.extend(steps.x.iter().copied().chain(crossings).filter(|y| span.contains(*y)));
        let nodes = Nodes::between(model, &sorted(edges), DEPTH);
        let actions: Vec<f64> = nodes.y.iter().map(|&y| steps.at(y)).collect();
        mean(&nodes.probabilities(theta, 0..nodes.len()), &h.over(&[theta], &actions))
    }

    /// Whether the loss of the rule's estimate is smooth in the observation, but for the known kinks and corners.
    pub(super) fn is_piecewise_smooth(&self) -> bool {
        let cost = &self.rule.problem.cost;
        let known_corners = cost.shape == Shape::Smooth || !matches!(cost.loss, Loss::Typed(_));
        known_corners
            && match &self.rule.form {
                Form::Raw | Form::Mle => true,
                Form::Typed(rule) => !rule.expr.calls_out(),
                Form::Bayes(_, belief) => belief.conjugate().is_some() && !matches!(cost.loss, Loss::Typed(_)),
                _ => false,
            }
    }

    fn undefined(&self, y: f64) -> Error {
        Error::new(format!(
            "the rule is not a number at x = {}, which can be observed",
            short(y / self.rule.problem.model.pooling_factor())
        ))
    }

    fn integrate(&self, h: &Expr, theta: f64) -> Result<f64> {
        let (model, at) = (&self.rule.problem.model, Point::new(theta));
        let (chart, around) = model.outcome_chart(theta);
        // A costly rule is not followed past where its probability has underflowed, or nearly so.
        let depth = if self.rule.is_costly() { 200.0 } else { f64::INFINITY };
        let (failure, theta_point) = (RefCell::new(None), Points::from(at));
        let f: Integrand = &|points, weight| {
            let logs = model.log_densities(&points.value, at);
            let reachable = |i: &usize| {
                weight[*i] + logs[*i] > -depth
                    && points.log[*i] < 700.0
                    && (points.log[*i] > -700.0 || chart.space.low < 0.0)
            };
            let live: Vec<usize> = (0..logs.len()).filter(reachable).collect();
            let y: Vec<f64> = live.iter().map(|&i| points.value[i]).collect();
            let mut live_weight: Vec<f64> = live.iter().map(|&i| weight[i] + logs[i]).collect();
            let actions = self.actions(&y).unwrap_or_else(|error| {
                failure.replace(Some(error));
                vec![f64::NAN; y.len()]
            });
            let mut factor = vec![if depth.is_finite() { 0.0 } else { f64::NAN }; logs.len()];
            let values =
                if y.is_empty() { Vec::new() } else { h.evaluate_scaled(&theta_point, &actions, &mut live_weight) };
            weight.fill(f64::NEG_INFINITY);
            for (k, &i) in live.iter().enumerate() {
                (weight[i], factor[i]) = (
                    live_weight[k],
                    if values[k].is_nan() && !actions[k].is_nan() && actions[k].is_finite() {
                        f64::INFINITY
                    } else {
                        values[k]
                    },
                );
            }
            factor
        };
        let reach = Interval::new(around[0] - 3.0 * (around[2] - around[0]), around[4] + 3.0 * (around[4] - around[2]));
        let kinks =
            self.kinks.iter().map(|&y| chart.coordinate(y)).filter(|u| self.kinks.len() < 20 || reach.contains(*u));
        let mut hints: Vec<f64> = kinks.chain(self.corners(theta, &chart, &around)?).collect();
        let rough: Vec<f64> = hints.iter().filter(|u| reach.contains(**u)).take(20).map(|&u| chart.value(u)).collect();
        hints.extend(around);
        let outcome = model.over_outcomes(f, &chart, &hints, chart.space, ACCURACY);
        let outcome = outcome.map(|(value, error)| (value + model.roughness(f, &rough), error));
        match (failure.take(), outcome) {
            (Some(error), _) => Err(error),
            (_, Ok((value, _)) | Err(Failure::Diverges(value))) => Ok(value),
            (_, Err(Failure::Undefined(y))) => Err(self.undefined(y)),
        }
    }

    /// The coordinates at which the estimate passes a corner of the loss.
    fn corners(&self, theta: f64, chart: &crate::numeric::chart::Chart, around: &[f64]) -> Result<Vec<f64>> {
        let cost = &self.rule.problem.cost;
        let corners = cost.corners();
        if corners.is_empty() {
            return Ok(corners);
        }
        let (g, u) = (cost.target.at(theta), spaced(around[0], around[4], 24));
        let actions = self.actions(&chart.points(&u).0.value)?;
        let mut found = Vec::new();
        for level in corners.iter().map(|corner| g + corner) {
            for i in (1..u.len()).filter(|&i| (actions[i - 1] > level) != (actions[i] > level)) {
                let excess = |u: f64| self.actions(&[chart.value(u)]).map_or(0.0, |d| d[0] - level);
                found.push(root_between(excess, (u[i - 1], actions[i - 1] - level), (u[i], actions[i] - level), 1e-15));
            }
        }
        Ok(found)
    }
}
