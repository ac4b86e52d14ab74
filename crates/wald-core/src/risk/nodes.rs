//! A fixed set of observations with weights, over which an expectation at any θ is one short vector sum.

use super::thinning::thinned;
use crate::Result;
use crate::model::Model;
use crate::numeric::chart::{Chart, Point};
use crate::numeric::interval::Interval;
use crate::numeric::quadrature::gauss;
use crate::numeric::vector::{exp, ln};
use std::ops::Range;

/// The most nodes that one problem may have.
const MOST: f64 = 4e6;

/// Counts, or the trapezoid rule on the link scale, which converges geometrically for a smooth rule.
pub struct Nodes {
    pub(super) model: Model,
    /// The pooled observations.
    pub y: Vec<f64>,
    statistic: Vec<f64>,
    /// ln(weight × density) + deviance.
    pub offset: Vec<f64>,
    /// The same without any weights that jump from node to node, so that it has one peak.
    outline: Vec<f64>,
    /// How far below its peak a log-probability still counts.
    depth: f64,
}

impl Nodes {
    /// Nodes for every θ in a bounded range, at least `per_sd` to a standard deviation, or else every count.
    pub fn covering(model: &Model, range: Interval, per_sd: f64, depth: f64) -> Result<Self> {
        let span = model.likely_over(range, depth);
        let too_many = |count: f64| {
            require!(
                count <= MOST,
                Limit: "{model} on {range} needs more than {MOST} sample points, which is the limit; narrow the range"
            );
            Ok(count as usize)
        };
        if model.outcomes().are_counts() {
            let (y, weight): (Vec<f64>, Vec<f64>) =
                thinned(model, span, if model.family.exponential().is_some() { per_sd } else { f64::INFINITY })
                    .take(MOST as usize + 1)
                    .unzip();
            too_many(y.len() as f64)?;
            return Ok(Self::new(model, y, &[0.0], depth).weighted(&weight));
        }
        if model.family.exponential().is_none() {
            // Gauss's four nodes in each cell do about as well as the trapezoid rule's one.
            too_many(8.0 * per_sd * range.width() / model.resolution(range.high))?;
            return Ok(Self::between(model, &model.cells(range, 0.5 * per_sd, depth), depth));
        }
        let charts = [range.low, range.high].map(|theta| model.outcome_chart(theta));
        let (y, log_weight): (Vec<f64>, Vec<f64>) = if charts[0].0.space == Interval::LINE {
            let step = charts[0].0.scale.min(charts[1].0.scale) / 8.0 / per_sd;
            // The nodes are symmetric about the middle of the range.
            let centre = 0.5 * (charts[0].0.centre + charts[1].0.centre);
            let each_side = too_many((2.0 * (span.high - centre).max(centre - span.low) / step).ceil())? as i32 / 2 + 1;
            (-each_side..=each_side).map(|i| (centre + step * f64::from(i), step.ln())).unzip()
        } else {
            let chart = Chart::new(charts[0].0.space);
            let [a, b] = charts.map(|(_, around)| (around[3] - around[2]) / 3.5);
            let (domain, step) = (chart.domain(span), a.min(b).min(0.6) / per_sd);
            let u: Vec<f64> =
                (0..=too_many((domain.width() / step).ceil())?).map(|i| domain.low + step * i as f64).collect();
            let (points, jacobian) = chart.points(&u);
            (points.value, each!(&jacobian, |log| log + step.ln()))
        };
        Ok(Self::new(model, y, &log_weight, depth))
    }

    /// Every count in an interval.
    pub fn counts(model: &Model, span: Interval, depth: f64) -> Self {
        Self::new(model, (0..=span.width() as usize).map(|i| span.low + i as f64).collect(), &[0.0], depth)
    }

    /// Gauss's rule on each cell between sorted edges.
    pub fn between(model: &Model, edges: &[f64], depth: f64) -> Self {
        let (y, weight): (Vec<f64>, Vec<f64>) = edges.windows(2).flat_map(|cell| gauss(cell[0], cell[1])).unzip();
        Self::new(model, y, &[0.0], depth).weighted(&weight)
    }

    fn new(model: &Model, y: Vec<f64>, log_spacing: &[f64], depth: f64) -> Self {
        let (statistic, peak) = model.prepare(&y);
        let offset = each!(&peak, log_spacing, |a, b| a + b);
        Self { model: model.clone(), outline: offset.clone(), offset, y, statistic, depth }
    }

    fn weighted(self, weights: &[f64]) -> Self {
        Self { offset: each!(&self.offset, weights, |offset, weight| offset + ln(weight)), ..self }
    }

    pub fn len(&self) -> usize {
        self.y.len()
    }

    pub fn is_empty(&self) -> bool {
        self.y.is_empty()
    }

    /// Whether sums over the nodes are exact.
    pub fn are_every_count(&self) -> bool {
        self.model.outcomes().are_counts() && self.y[self.len() - 1] - self.y[0] < self.len() as f64
    }

    pub fn data(&self, j: usize) -> crate::Data {
        crate::Data { x: self.statistic[j], size: self.model.size() }
    }

    /// The nodes that matter at θ. An exponential family has one peak, so bisection finds it and both edges.
    pub fn window(&self, theta: f64) -> Range<usize> {
        if self.len() <= 48 || self.model.family.exponential().is_none() {
            return 0..self.len();
        }
        let at = Point::new(theta);
        let log = |j: usize| self.outline[j] - self.model.family.deviance(self.data(j), at);
        let first = |mut within: Range<usize>, holds: &dyn Fn(usize) -> bool| {
            while within.start < within.end {
                let middle = within.start + (within.end - within.start) / 2;
                if holds(middle) { within.end = middle } else { within.start = middle + 1 }
            }
            within.start
        };
        let peak = match self.model.moments(theta) {
            Some((mean, _)) => self.y.partition_point(|&y| y < mean).min(self.len() - 1),
            None => first(0..self.len() - 1, &|j| log(j + 1) < log(j)),
        };
        let floor = log(peak).max(-1e3) - self.depth;
        let (start, end) = (first(0..peak, &|j| log(j) >= floor), first(peak..self.len(), &|j| log(j) < floor));
        start.saturating_sub(3)..(end + 3).min(self.len())
    }

    pub(super) fn log_probabilities(&self, theta: f64, window: Range<usize>) -> Vec<f64> {
        let (statistic, offset) = (&self.statistic[window.clone()], &self.offset[window]);
        self.model.family.log_likelihoods(statistic, &[self.model.size()], offset, Point::new(theta))
    }

    /// Each node's probability at θ.
    pub fn probabilities(&self, theta: f64, window: Range<usize>) -> Vec<f64> {
        let mut p = self.log_probabilities(theta, window);
        vectorised!(for p in &mut p {
            *p = exp(*p);
        });
        p
    }
}

/// Σ pⱼ vⱼ, in which an impossible outcome adds nothing whatever its value.
pub fn mean(p: &[f64], values: &[f64]) -> f64 {
    match vectorised!(crate::numeric::vector::dot(p, values)) {
        sum if sum.is_nan() => p.iter().zip(values).filter(|(p, _)| **p > 0.0).map(|(p, value)| p * value).sum(),
        sum => sum,
    }
}
