//! The Bayes rule for point masses under a smooth convex loss, in vector form. The solver calls it at every step.

use crate::expression::{ACTION, Expr};
use crate::loss::{Cost, Loss};
use crate::model::Data;
use crate::numeric::chart::{Point, Points};
use crate::numeric::vector::{dot, exp, ln, sum};
use crate::numeric::{largest, smallest, work};
use crate::prior::Prior;

/// An atom whose posterior weight is below e to the minus this, against the largest, is left out.
const NEGLIGIBLE: f64 = 48.0;
/// Atoms whose likelihood is computed together.
const BLOCK: usize = 32;

/// The first two derivatives of a loss in the action.
#[derive(Clone)]
pub(crate) struct Curvature {
    pub slope: Expr,
    pub bend: Expr,
    /// The size of the two.
    nodes: usize,
}

impl Curvature {
    pub fn of(cost: &Cost) -> Self {
        if let Loss::KullbackLeibler = cost.loss {
            // As a function of the mean m = μ(d), the slope is (m − μ(θ))/V(m), and E bend = 1/V(m) at the minimum.
            let moment = |pick: fn((f64, f64)) -> f64, variable: usize| {
                let family = cost.family.clone();
                let column =
                    move |columns: &[&[f64]]| columns[0].iter().map(|&theta| pick(family.moments(theta))).collect();
                Expr::call(std::sync::Arc::new(column), vec![Expr::variable(variable)])
            };
            let variance = moment(|m| m.1.max(1e-300), ACTION);
            let slope = (moment(|m| m.0, ACTION) - moment(|m| m.0, crate::expression::THETA)) / &variance;
            return Self::new(slope, Expr::from(1.0) / variance);
        }
        let slope = cost.expr.derivative(ACTION);
        Self::new(slope.clone(), slope.derivative(ACTION))
    }

    fn new(slope: Expr, bend: Expr) -> Self {
        Self { nodes: slope.nodes() + bend.nodes(), slope, bend }
    }
}

/// What one observation's posterior gives.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Choice {
    pub action: f64,
    /// ln Σ wₖ e^−devianceₖ.
    pub log_evidence: f64,
    /// The posterior mean of ∂²L/∂d² at the action.
    pub bend: f64,
}

/// Sorted point masses. The weights need not sum to 1.
pub(crate) struct Atoms {
    pub support: Vec<f64>,
    pub weights: Vec<f64>,
    blocks: Vec<Points>,
    /// ln wₖ, plus the log of the loss's own weight where it has one.
    log_weights: Vec<f64>,
    /// The largest of those up to the end of each block, and from the start of each on.
    heaviest: [Vec<f64>; 2],
    /// What the closed forms average: g(θ), or μ(θ) under `kl`.
    values: Vec<f64>,
    curvature: Option<Curvature>,
}

impl Atoms {
    pub fn new(support: Vec<f64>, weights: Vec<f64>, cost: &Cost) -> Self {
        let loss_weights = cost.weight.as_ref().map_or(vec![1.0], |weight| weight.over(&support, &[0.0]));
        let log_weights = each!(&weights, &loss_weights, |w, v| ln(w * v.min(1e300)));
        let values = match cost.loss {
            Loss::KullbackLeibler => support.iter().map(|&theta| cost.family.moments(theta).0).collect(),
            _ => cost.target.expr().over(&support, &[0.0]),
        };
        let blocks = support.chunks(BLOCK).map(|block| Points::new(block.to_vec())).collect();
        let mut heaviest =
            [0, 1].map(|_| log_weights.chunks(BLOCK).map(|block| largest(block.iter().copied())).collect::<Vec<_>>());
        let [before, after] = &mut heaviest;
        (1..before.len()).for_each(|i| before[i] = before[i].max(before[i - 1]));
        (1..after.len()).rev().for_each(|i| after[i - 1] = after[i - 1].max(after[i]));
        let curvature = matches!(cost.loss, Loss::Typed(_)).then(|| Curvature::of(cost));
        Self { heaviest, support, weights, blocks, log_weights, values, curvature }
    }

    pub fn prior(&self) -> Prior {
        let total: f64 = self.weights.iter().sum();
        let total = if (total - 1.0).abs() < 1e-13 { 1.0 } else { total };
        Prior::Discrete { support: self.support.clone(), weights: self.weights.iter().map(|w| w / total).collect() }
    }

    /// The first atom that matters, and the log-weights of those that do. The likelihood has one peak, so blocks are
    /// added outward from it until even the heaviest atom would be negligible.
    fn log_posterior(&self, cost: &Cost, data: Data, margin: f64) -> (usize, Vec<f64>) {
        let block = |i: usize, out: &mut Vec<f64>| {
            let start = out.len();
            out.extend(&self.log_weights[i * BLOCK..][..self.blocks[i].len()]);
            cost.family.add_log_likelihood(data, &self.blocks[i], &mut out[start..]);
        };
        let mut logs = Vec::with_capacity(3 * BLOCK);
        let peak =
            if self.blocks.len() == 1 { 0 } else { self.support.partition_point(|&atom| atom < cost.family.raw(data)) };
        let mut first = (peak / BLOCK).min(self.blocks.len() - 1);
        let mut last = first;
        block(first, &mut logs);
        let matters = |logs: &[f64], k: usize, side: usize| {
            let at: Point = self.blocks[k / BLOCK].at(k % BLOCK);
            self.heaviest[side][k / BLOCK] - cost.family.deviance(data, at) >= largest(logs.iter().copied()) - margin
        };
        while last + 1 < self.blocks.len() && matters(&logs, (last + 1) * BLOCK, 1) {
            last += 1;
            block(last, &mut logs);
        }
        while first > 0 && matters(&logs, first * BLOCK - 1, 0) {
            first -= 1;
            let mut before = Vec::with_capacity(logs.len() + BLOCK);
            block(first, &mut before);
            before.append(&mut logs);
            logs = before;
        }
        (first * BLOCK, logs)
    }

    /// The Bayes action for one observation. `guess` shortens the search under a typed loss.
    pub fn decide(&self, cost: &Cost, data: Data, guess: Option<f64>) -> Choice {
        // A loss that grows exponentially can make a far atom matter.
        let margin = if cost.weight.is_some() { NEGLIGIBLE } else { 10.0 * NEGLIGIBLE };
        let (first, mut p) = self.log_posterior(cost, data, margin);
        work::count(200 + 5 * p.len());
        let values = &self.values[first..first + p.len()];
        let tilted = if let Loss::Linex(a) = cost.loss { each!(&p, values, |log, g| log - a * g) } else { Vec::new() };
        let (log_evidence, mean) = normalise(&mut p, values);
        if log_evidence == f64::NEG_INFINITY {
            // No atom can give this observation. The nearest is the limit of the Bayes rule.
            let nearest = if cost.family.raw(data) <= self.support[0] {
                self.support[0]
            } else {
                self.support[self.support.len() - 1]
            };
            return Choice { action: cost.target.at(nearest), log_evidence, bend: 0.0 };
        }
        let (action, bend) = match (&cost.loss, &self.curvature) {
            (Loss::Linex(a), _) => {
                let excess = vectorised!(dot(
                    &p,
                    &each!(values, |g| crate::numeric::vector::exp_remainder((a * (mean - g)).min(700.0)))
                ));
                let far = || (log_evidence - normalise(&mut tilted.clone(), values).0) / a;
                (if excess < 1.0 { mean - excess.ln_1p() / a } else { far() }, a * a)
            }
            (Loss::KullbackLeibler, _) => {
                let action = cost.family.raw(Data { x: mean, size: 1.0 });
                (action, 1.0 / cost.family.moments(action).1.max(1e-300))
            }
            (_, Some(curvature)) => {
                newton(curvature, cost, &self.support[first..first + p.len()], &p, values, guess.unwrap_or(mean))
            }
            // The loss's weight is in the evidence already.
            _ => (mean, 2.0),
        };
        Choice { action, log_evidence, bend }
    }
}

/// Turns log-weights into probabilities, and returns the log of their total and the mean of `values`.
fn normalise(p: &mut [f64], values: &[f64]) -> (f64, f64) {
    vectorised!({
        let top = p.iter().fold(f64::NEG_INFINITY, |top, &log| if log > top { log } else { top });
        if top == f64::NEG_INFINITY {
            return (top, f64::NAN);
        }
        for p in p.iter_mut() {
            *p = exp(*p - top);
        }
        let total = sum(p);
        let share = 1.0 / total;
        for p in p.iter_mut() {
            *p *= share;
        }
        (top + total.ln(), dot(p, values))
    })
}

/// The root of Σ pₖ ∂L/∂d by Newton steps kept inside a bracket, with Σ pₖ ∂²L/∂d² there.
fn newton(curvature: &Curvature, cost: &Cost, theta: &[f64], p: &[f64], values: &[f64], guess: f64) -> (f64, f64) {
    let rest = each!(theta, |theta| 1.0 - theta);
    let average = |expr: &Expr, d: f64| {
        let terms = expr.evaluate(&[theta, &rest, &[d]]);
        terms.iter().zip(p).filter(|(term, p)| **p > 0.0 && !term.is_nan()).map(|(term, p)| term * p).sum::<f64>()
    };
    let spread =
        (largest(values.iter().copied()) - smallest(values.iter().copied())).max(1e-3 * guess.abs()).max(1e-300);
    let (mut low, mut high, mut reach) = (cost.actions.low, cost.actions.high, spread);
    let mut d = if low < guess && guess < high { guess } else { cost.actions.clip(0.5) };
    let mut last_step = f64::INFINITY;
    for _ in 0..200 {
        work::count(curvature.nodes * (40 + theta.len()));
        let (slope, bend) = (average(&curvature.slope, d), average(&curvature.bend, d));
        *(if slope > 0.0 { &mut high } else { &mut low }) = d;
        let step = -slope / bend;
        let settled = f64::EPSILON * (d.abs() + 1e-3 * spread);
        if slope == 0.0 || high - low <= settled || bend.is_finite() && step.abs() <= 4.0 * settled {
            return (d, bend);
        }
        let useful = low < d + step && d + step < high && step.abs() < reach && step.abs() < 0.6 * last_step;
        let next = match (useful, (high - low).is_finite()) {
            (true, _) => d + step,
            (false, true) => 0.5 * (low + high),
            (false, false) => d - reach.copysign(slope),
        };
        (last_step, reach, d) =
            (if useful { step.abs() } else { f64::INFINITY }, if useful { reach } else { 2.0 * reach }, next);
    }
    (d, average(&curvature.bend, d))
}
