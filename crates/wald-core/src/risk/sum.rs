//! E h(θ, δ(X)) as a sum over counts.

use super::{DEPTH, Nodes, RiskCurve, mean};
use crate::Result;
use crate::expression::Expr;
use crate::numeric::chart::Point;
use crate::numeric::interval::Interval;
use crate::numeric::largest;

/// How far below its peak a log-probability is followed at most.
const DEEPEST: f64 = 700.0;
/// The most counts in one sum, which bounds its memory.
const MOST_COUNTS: f64 = 1e7;
/// Where terms cancel, a last one under this share of the largest is lost in their rounding.
const NEGLIGIBLE: f64 = 1e-15;

/// Counts with the rule's estimates, shared by neighbouring values of θ.
pub(super) struct Stretch {
    nodes: Nodes,
    actions: Vec<f64>,
    /// The probabilities that were last computed, with their θ and their counts.
    last: (f64, Interval, Vec<f64>),
}

impl Stretch {
    fn holds(&self, span: Interval) -> bool {
        self.nodes.y[0] <= span.low && span.high <= self.nodes.y[self.nodes.len() - 1]
    }

    /// The probability at θ and the estimate, for each count in a span that it holds.
    fn terms(&mut self, theta: f64, span: Interval) -> (&[f64], &[f64]) {
        let start = (span.low - self.nodes.y[0]) as usize;
        let window = start..start + span.width() as usize + 1;
        if (self.last.0, self.last.1) != (theta, span) {
            self.last = (theta, span, self.nodes.probabilities(theta, window.clone()));
        }
        (&self.last.2, &self.actions[window])
    }
}

impl RiskCurve {
    /// Sums over the `likely` counts, and then deeper into the tails for as long as the terms there matter.
    pub(super) fn sum(&self, h: &Expr, theta: f64, likely: Interval, stretch: &mut Option<Stretch>) -> Result<f64> {
        let model = &self.rule.problem.model;
        if let Some(infinite) = self.infinite_at_ends(h, theta)? {
            return Ok(infinite);
        }
        let (space, mut span, mut depth) = (model.support(theta), likely, DEPTH);
        loop {
            require!(
                span.width() <= MOST_COUNTS,
                Limit: "the rule has values only at whole counts, and more than the limit of {MOST_COUNTS} of them are likely \
                 at one theta; narrow the range"
            );
            self.rule.problem.monitor.spend(3000 + 10 * span.width() as usize)?;
            let held = stretch.take().filter(|held| held.holds(span)).map_or_else(|| self.stretch(span, depth), Ok)?;
            let (p, actions) = stretch.insert(held).terms(theta, span);
            let values = h.over(&[theta], actions);
            let sum = mean(p, &values);
            if sum.is_nan() {
                let undefined = (0..p.len()).find(|&j| p[j] > 0.0 && actions[j].is_nan());
                return undefined.map_or(Ok(f64::INFINITY), |j| Err(self.undefined(span.low + j as f64)));
            }
            let edge = |j: usize, cut: bool| if cut && p[j] > 0.0 { (p[j] * values[j]).abs() } else { 0.0 };
            let edges = edge(0, span.low > space.low) + edge(p.len() - 1, span.high < space.high);
            if sum.is_infinite()
                || edges <= 0.5 * f64::EPSILON * sum.abs()
                || edges <= NEGLIGIBLE * largest(p.iter().zip(&values).map(|(p, v)| (p * v).abs()))
            {
                return Ok(sum);
            } else if depth >= DEEPEST {
                return self.integrate(h, theta);
            }
            depth = (4.0 * depth).min(DEEPEST);
            span = model.likely(theta, depth);
        }
    }

    /// A stretch that holds a span, with room above it for the next values of θ.
    fn stretch(&self, span: Interval, depth: f64) -> Result<Stretch> {
        let model = &self.rule.problem.model;
        let roomy = Interval::new(span.low, span.high + (0.5 * span.width()).round());
        let nodes = Nodes::counts(model, roomy.intersect(model.outcomes().interval()), depth);
        self.rule.problem.monitor.spend(60 * nodes.len())?;
        Ok(Stretch { actions: self.actions(&nodes.y)?, nodes, last: (f64::NAN, span, Vec::new()) })
    }

    /// An h that is infinite at the first or last count makes its expectation so, however unlikely that count is.
    fn infinite_at_ends(&self, h: &Expr, theta: f64) -> Result<Option<f64>> {
        let model = &self.rule.problem.model;
        let space = model.outcomes().interval();
        let possible = |y: &f64| y.is_finite() && model.log_densities(&[*y], Point::new(theta))[0] > f64::NEG_INFINITY;
        let estimate = |y: f64| (y, if y.is_finite() { self.actions(&[y]).map_or(0.0, |d| d[0]) } else { 0.0 });
        // Made outside the cell, whose lock must not be held while other threads are asked for help.
        let ends = self.ends.get().copied().unwrap_or_else(|| [space.low, space.high].map(estimate));
        self.ends.get_or_init(|| ends);
        match ends.iter().find(|(y, action)| !h.at(theta, *action).is_finite() && possible(y)) {
            Some(&(y, action)) if action.is_nan() => Err(self.undefined(y)),
            Some(&(_, action)) => Ok(Some(h.at(theta, action)).map(|h| if h.is_nan() { f64::INFINITY } else { h })),
            None => Ok(None),
        }
    }
}
