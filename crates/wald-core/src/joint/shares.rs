//! How much of each metric's posterior comes from the hedge, and the errors that are then left.

use super::JointPrior;
use super::hedge::{Hedged, unit};
use super::metrics::Rows;
use super::posterior::Update;
use super::training::Training;
use crate::numeric::threads::Share;
use crate::posterior::{Lanes, WIDTH};

/// A blend that lowers the risk by less than this share is not worth its complication.
const NEGLIGIBLE: f64 = 0.002;
/// The mixture must show its worth by this many standard errors, since the hedge is the safer.
const BURDEN: f64 = 0.5;

/// Posterior means of the squared errors of three estimates, summed over cells.
#[derive(Debug, Clone, Copy)]
pub struct SquaredErrors {
    /// Of the raw values.
    pub raw: f64,
    /// Of estimates from the metric's own column.
    pub alone: f64,
    /// Of estimates from all the metrics.
    pub joint: f64,
}

/// One observed cell, with its posterior mean and variance under each model.
struct Cell {
    metric: usize,
    x: f64,
    se: f64,
    mixture: [f64; 2],
    hedge: [f64; 2],
    alone: [f64; 2],
    /// How much more the cell moved the mixture's fit than it would move one normal's.
    leverage: f64,
}

/// How far a row moves its own estimate through the fit of a component with this many rows. With few rows each metric
/// is in effect regressed on all the others. With many, shared covariances and thin directions leave about a third.
fn leverage(metrics: usize, count: f64) -> f64 {
    const MANY: f64 = 300.0;
    const LEFT: f64 = 0.35;
    ((metrics + 1) as f64 / count).min(1.0) * (LEFT + (1.0 - LEFT) / (1.0 + (count / MANY).powi(2)))
}

/// Each metric's sums over its observed cells.
fn sums<const N: usize>(
    training: &Training,
    prior: &JointPrior,
    terms: impl Fn(Cell) -> [f64; N] + Sync,
) -> Vec<[f64; N]> {
    let add = |sum: [f64; N], more: [f64; N], times: f64| std::array::from_fn(|k| sum[k] + times * more[k]);
    let of_share = |weight: f64| leverage(training.size(), weight * training.count);
    // The last component is the broad one, which was not fitted.
    let fitted = &prior.mixture[..prior.mixture.len() - 1];
    let leverages: Vec<f64> = fitted.iter().map(|part| of_share(part.0) - of_share(1.0)).collect();
    let of_block = |(rows, counts): &(Rows, Lanes)| {
        let update = Update::new(prior, rows, training.pattern);
        let leverage = update.average(&leverages);
        let of_metric = |hedged: &Hedged, metric: usize| {
            let (cells, a) = (&rows.metrics[metric], unit(training.size(), metric));
            let models = [update.under_mixture(&a), hedged.metric(metric), hedged.hedge.alone(rows, metric)];
            let moments = models.map(|pieces| pieces.moments());
            let cell = |i: usize| {
                let [mixture, hedge, alone] = moments.each_ref().map(|of| [of.mean[i], of.variance[i]]);
                Cell { metric, x: cells.x[i], se: cells.se[i], mixture, hedge, alone, leverage: leverage[i] }
            };
            (0..WIDTH).filter(|&i| cells.seen[i] > 0.0).fold([0.0; N], |sum, i| add(sum, terms(cell(i)), counts[i]))
        };
        update.hedged.iter().flat_map(|hedged| (0..training.size()).map(move |j| of_metric(hedged, j))).collect()
    };
    let blocks: Vec<Vec<[f64; N]>> = training.blocks.iter().shared_map(1, of_block).collect();
    (0..training.size()).map(|j| blocks.iter().fold([0.0; N], |sum, block| add(sum, block[j], 1.0))).collect()
}

/// The hedge's share of each metric that minimises Stein's estimate of the risk, (δ − x)² + 2 Var − se². That is a
/// quadratic in the share.
fn best_shares(training: &Training, prior: &JointPrior) -> Vec<f64> {
    let risks = sums(training, prior, |Cell { metric, x, se, mixture: [mean, variance], hedge, leverage, .. }| {
        let step = hedge[0] - mean;
        // The mixture was fitted to this cell, so its estimate follows the cell more closely than its variance says.
        let flattery = leverage * (se * se - variance).max(0.0);
        // Noisy rows would drown the rest, so each is weighed by the variance of its raw value.
        let weight = 1.0 / (training.bulk[metric].variance + se * se);
        let slope = weight * (step * (mean - x) + hedge[1] - variance - flattery);
        [slope, slope * slope, weight * step * step, weight * variance]
    });
    let best = |[slope, scatter, bend, risk]: [f64; 4]| {
        let slope = slope - BURDEN * scatter.sqrt();
        let share = if bend > 0.0 { (-slope / bend).clamp(0.0, 1.0) } else { 0.0 };
        let change = |share: f64| share * (2.0 * slope + share * bend);
        [0.0, 1.0].into_iter().find(|&end| change(end) - change(share) <= NEGLIGIBLE * risk).unwrap_or(share)
    };
    risks.into_iter().map(best).collect()
}

/// Gives the prior's hedge its shares, or drops it if it has none, and returns the errors that are left.
pub(super) fn share_out(training: &Training, prior: &mut JointPrior) -> Vec<SquaredErrors> {
    let shares = best_shares(training, prior);
    let errors = sums(training, prior, |Cell { metric, x, mixture, hedge, alone, .. }| {
        let (share, step) = (shares[metric], hedge[0] - mixture[0]);
        let variance = (1.0 - share) * mixture[1] + share * (hedge[1] + (1.0 - share) * step * step);
        let estimate = mixture[0] + share * step;
        [x, alone[0], estimate].map(|other| variance + (other - estimate).powi(2))
    });
    let needed = shares.iter().any(|share| *share > 0.0);
    prior.hedge = prior.hedge.take().filter(|_| needed).map(|hedge| super::Hedge { shares, ..hedge });
    errors.into_iter().map(|[raw, alone, joint]| SquaredErrors { raw, alone, joint }).collect()
}
