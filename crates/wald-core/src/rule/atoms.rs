//! The Bayes rule for point masses under a smooth convex loss, in vector form. The solver calls it at every step.

use super::curvature::{Curvature, Search};
use crate::loss::{BayesAction, Cost};
use crate::model::Data;
use crate::numeric::chart::{Point, Points};
use crate::numeric::vector::{dot, exp, ln, sum};
use crate::numeric::{largest, work};
use crate::prior::Prior;

/// An atom whose posterior weight is below e to the minus this, against the largest, is left out.
const NEGLIGIBLE: f64 = 48.0;
/// Atoms whose likelihood is computed together.
const BLOCK: usize = 32;

/// What one observation's posterior gives.
#[derive(Debug, Clone, Copy)]
pub struct Choice {
    pub action: f64,
    /// ln Σ wₖ e^−devianceₖ.
    pub log_evidence: f64,
    /// The posterior mean of ∂²L/∂d² at the action.
    pub curvature: f64,
}

/// Sorted point masses. The weights need not sum to 1.
pub struct Atoms {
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
    /// The number of observations that are best decided together.
    pub(crate) const BATCH: usize = 32;

    pub fn new(support: Vec<f64>, weights: Vec<f64>, cost: &Cost) -> Self {
        let loss_weights = cost.weight.as_ref().map_or(vec![1.0], |weight| weight.over(&support, &[0.0]));
        let log_weights = each!(&weights, &loss_weights, |w, v| ln(w * v.min(1e300)));
        let values = match cost.bayes_action {
            BayesAction::MatchedMean => support.iter().map(|&theta| cost.family.moments(theta).0).collect(),
            _ => cost.target.expr().over(&support, &[0.0]),
        };
        let blocks = support.chunks(BLOCK).map(|block| Points::new(block.to_vec())).collect();
        let mut heaviest =
            [0, 1].map(|_| log_weights.chunks(BLOCK).map(|block| largest(block.iter().copied())).collect::<Vec<_>>());
        let [before, after] = &mut heaviest;
        (1..before.len()).for_each(|i| before[i] = before[i].max(before[i - 1]));
        (1..after.len()).rev().for_each(|i| after[i - 1] = after[i - 1].max(after[i]));
        let searched = matches!(cost.bayes_action, BayesAction::Search | BayesAction::Quantile { .. });
        let curvature = searched.then(|| Curvature::of(cost));
        Self { heaviest, support, weights, blocks, log_weights, values, curvature }
    }

    pub fn prior(&self) -> Prior {
        let total: f64 = self.weights.iter().sum();
        let total = if (total - 1.0).abs() < 1e-13 { 1.0 } else { total };
        Prior::Discrete { support: self.support.clone(), weights: self.weights.iter().map(|w| w / total).collect() }
    }

    /// The first atom that matters, and the log-weights of those that do. An exponential family's likelihood has one
    /// peak, so blocks are added outward from it until even the heaviest atom would be negligible.
    fn log_posterior(&self, cost: &Cost, data: Data, margin: f64) -> (usize, Vec<f64>) {
        let block = |i: usize, out: &mut Vec<f64>| {
            let start = out.len();
            out.extend(&self.log_weights[i * BLOCK..][..self.blocks[i].len()]);
            cost.family.add_log_likelihood(data, &self.blocks[i], &mut out[start..]);
        };
        let mut logs = Vec::with_capacity(3 * BLOCK);
        if cost.family.exponential().is_none() {
            (0..self.blocks.len()).for_each(|i| block(i, &mut logs));
            return (0, logs);
        }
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

    /// The Bayes action for each observation. `guesses` shorten the search under a typed loss.
    pub fn decide(&self, cost: &Cost, data: &[Data], guesses: Option<&[f64]>) -> Vec<Choice> {
        let Some(derivatives) = &self.curvature else {
            return data.iter().map(|&data| self.by_formula(cost, data).0).collect();
        };
        let (mut choices, mut searches) = (Vec::new(), Vec::new());
        for (j, &data) in data.iter().enumerate() {
            let (choice, first, p) = self.by_formula(cost, data);
            if choice.log_evidence > f64::NEG_INFINITY {
                let (near, guess) = (first..first + p.len(), guesses.map_or(choice.action, |guesses| guesses[j]));
                searches.push(Search::new(cost, &self.support[near.clone()], p, &self.values[near], guess));
            }
            choices.push(choice);
        }
        derivatives.run(&mut searches);
        for (choice, search) in
            choices.iter_mut().filter(|choice| choice.log_evidence > f64::NEG_INFINITY).zip(searches)
        {
            (choice.action, choice.curvature) = (search.action, search.curvature);
        }
        choices
    }

    /// The choice under a named loss, or else the posterior mean, with the posterior from its first atom on.
    fn by_formula(&self, cost: &Cost, data: Data) -> (Choice, usize, Vec<f64>) {
        // A loss that grows exponentially can make a far atom matter.
        let margin = if cost.weight.is_some() { NEGLIGIBLE } else { 10.0 * NEGLIGIBLE };
        let (first, mut p) = self.log_posterior(cost, data, margin);
        work::count(200 + 5 * p.len());
        let values = &self.values[first..first + p.len()];
        let tilted = if let BayesAction::ExponentialMean(a) = cost.bayes_action {
            each!(&p, values, |log, g| log - a * g)
        } else {
            Vec::new()
        };
        let (log_evidence, mean) = normalise(&mut p, values);
        if log_evidence == f64::NEG_INFINITY {
            // No atom can give this observation. The nearest is the limit of the Bayes rule.
            let raw = cost.family.raw(data);
            let above = self.support.partition_point(|&atom| atom < raw).min(self.support.len() - 1);
            let [below, above] = [above.saturating_sub(1), above].map(|k| self.support[k]);
            let nearest = if raw - below < above - raw { below } else { above };
            return (Choice { action: cost.target.at(nearest), log_evidence, curvature: 0.0 }, first, p);
        }
        let (action, curvature) = match cost.bayes_action {
            BayesAction::ExponentialMean(a) => {
                let excess = vectorised!(dot(
                    &p,
                    &each!(values, |g| crate::numeric::vector::exp_remainder((a * (mean - g)).min(700.0)))
                ));
                let far = || (log_evidence - normalise(&mut tilted.clone(), values).0) / a;
                (if excess < 1.0 { mean - excess.ln_1p() / a } else { far() }, a * a)
            }
            BayesAction::MatchedMean => {
                let action = cost.family.raw(Data { x: mean, size: 1.0 });
                (action, 1.0 / cost.family.moments(action).1.max(1e-300))
            }
            // The loss's weight is in the evidence already.
            _ => (mean, 2.0),
        };
        (Choice { action, log_evidence, curvature }, first, p)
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
