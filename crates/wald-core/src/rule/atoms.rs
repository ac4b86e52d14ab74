//! The Bayes rule for point masses under a smooth convex loss, in vector form. The solver calls it at every step.

use super::curvature::{Curvature, Search};
use crate::loss::{BayesAction, Cost};
use crate::model::Data;
use crate::numeric::chart::Points;
use crate::numeric::vector::{LANES, dot, exp, ln, sum};
use crate::numeric::{largest, work};
use crate::prior::Prior;

/// An atom whose posterior weight is below e to the minus this, against the largest, is left out.
const NEGLIGIBLE: f64 = 48.0;
/// The same under a loss that may grow exponentially, which can make a far atom matter.
const DEEPEST: f64 = 480.0;
/// Atoms whose likelihood is computed together.
const BLOCK: usize = 32;
/// Weights that sum to 1 within this are left as they are, so that a saved prior reads back the same.
const ROUNDING: f64 = 1e-13;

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
    /// How far below the largest a log-weight still counts.
    margin: f64,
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
        let margin = match &curvature {
            _ if cost.weight.is_some() => NEGLIGIBLE,
            Some(curvature)
                if support.len() > BLOCK
                    && let depth @ ..DEEPEST = curvature.depth(&support, &values) =>
            {
                depth.max(NEGLIGIBLE)
            }
            _ => DEEPEST,
        };
        Self { heaviest, support, weights, blocks, log_weights, values, curvature, margin }
    }

    pub fn prior(&self) -> Prior {
        let total: f64 = self.weights.iter().sum();
        let total = if (total - 1.0).abs() < ROUNDING { 1.0 } else { total };
        Prior::Discrete { support: self.support.clone(), weights: self.weights.iter().map(|w| w / total).collect() }
    }

    /// The first atom that matters, and the log-weights of those that do. An exponential family's likelihood has one
    /// peak, so blocks are added outward from it until even the heaviest atom would be negligible.
    fn log_posterior(&self, cost: &Cost, data: Data) -> (usize, Vec<f64>) {
        let (mut first, mut last) = (0, self.blocks.len() - 1);
        if last > 0 && cost.family.exponential().is_some() {
            let deviance = |k: usize| cost.family.deviance(data, self.blocks[k / BLOCK].at(k % BLOCK));
            let raw = cost.family.raw(data);
            let above = self.support.partition_point(|&atom| atom < raw).min(self.support.len() - 1);
            let mut top = largest([above.saturating_sub(1), above].map(|k| self.log_weights[k] - deviance(k)));
            let mut matters = |k: usize, side: usize| {
                let deviance = deviance(k);
                top = top.max(self.log_weights[k] - deviance);
                self.heaviest[side][k / BLOCK] - deviance >= top - self.margin
            };
            (first, last) = (above / BLOCK, above / BLOCK);
            while last + 1 < self.blocks.len() && matters((last + 1) * BLOCK, 1) {
                last += 1;
            }
            while first > 0 && matters(first * BLOCK - 1, 0) {
                first -= 1;
            }
        }
        let mut logs = self.log_weights[first * BLOCK..self.support.len().min((last + 1) * BLOCK)].to_vec();
        for (block, logs) in self.blocks[first..].iter().zip(logs.chunks_mut(BLOCK)) {
            cost.family.add_log_likelihood(data, block, logs);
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
            (choice.action, choice.curvature) = (search.newton.place, search.curvature);
        }
        choices
    }

    /// The choice under a named loss, or else the posterior mean, with the posterior from its first atom on.
    fn by_formula(&self, cost: &Cost, data: Data) -> (Choice, usize, Vec<f64>) {
        let (first, mut p) = self.log_posterior(cost, data);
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
        // Whole vectors only: a short tail taken one number at a time would cost more than all the rest.
        let (whole, rest) = p.as_chunks_mut::<LANES>();
        let mut last = [f64::NEG_INFINITY; LANES];
        last[..rest.len()].copy_from_slice(rest);
        let higher = |a: f64, b: f64| if b > a { b } else { a };
        let tops = whole.iter().fold(last, |tops, logs| block!(LANES, |i| higher(tops[i], logs[i])));
        let top = tops.into_iter().fold(f64::NEG_INFINITY, higher);
        if top == f64::NEG_INFINITY {
            return (top, f64::NAN);
        }
        for logs in whole {
            *logs = block!(LANES, |i| exp(logs[i] - top));
        }
        let last = block!(LANES, |i| exp(if i < rest.len() { last[i] - top } else { 0.0 }));
        rest.copy_from_slice(&last[..rest.len()]);
        let total = sum(p);
        let share = 1.0 / total;
        for p in p.iter_mut() {
            *p *= share;
        }
        (top + total.ln(), dot(p, values))
    })
}
