//! The mixture grows by splitting a component, for as long as that predicts the rows better.

use super::factor::start;
use super::fit::Fitted;
use super::training::Training;
use super::{Matrix, Mixture, MultiNormal};
use crate::numeric::order::SortOn;
use crate::numeric::vector::dot;

const MOST_COMPONENTS: usize = 24;
/// Splits that may fail in a row.
const PATIENCE: usize = 3;

/// How a component becomes two.
#[derive(Clone, Copy, PartialEq)]
enum Split {
    /// Side by side, along its longest axis.
    Beside,
    /// A narrow one inside a wide one.
    Within,
}

/// The unknowns of one component.
fn unknowns(size: usize) -> f64 {
    start(size + 1) as f64
}

/// The mixture with any component that has hardly more rows than dimensions made as wide as the bulk. Such a one can
/// pass exactly through its rows, and its likelihood then says nothing about others.
pub(super) fn guarded(training: &Training, fitted: &Fitted) -> Mixture {
    let (bulk, few) = (training.typical().covariance, training.size() as f64 + 1.0);
    let parts = fitted.mixture.iter().zip(&fitted.scores);
    parts
        .map(|((weight, part), scores)| (*weight, part.widened((few / scores.count).min(1.0).powi(6), &bulk)))
        .collect()
}

/// Akaike's estimate of the log-likelihood on new rows, with a charge for the search that found each component.
fn merit(training: &Training, fitted: &Fitted) -> f64 {
    let charge = unknowns(training.size()) + 0.5 * training.count.ln() + 1.0;
    training.score(&guarded(training, fitted)).0 - charge * fitted.mixture.len() as f64
}

/// The axis v along which Σ is largest against T̄, scaled so that Σ − v vᵀ is singular, and Σ's share of T̄ there.
fn longest_axis(covariance: &Matrix, total: &Matrix) -> (Vec<f64>, f64) {
    let root = covariance.root();
    // The share in a direction is λ/(1 + λ) for a ratio λ of signal to noise, so a high power tells them apart.
    let shares = total.root().lower_inverse().times(&root).transposed().squared();
    let (mut direction, mut share) = ((0..root.size()).map(|i| 1.0 / (1 + i) as f64).collect::<Vec<_>>(), 0.0);
    for _ in 0..50 {
        direction = shares.apply(&direction);
        share = dot(&direction, &direction).sqrt();
        direction.iter_mut().for_each(|entry| *entry /= share);
    }
    (root.apply(&direction), share)
}

fn split(training: &Training, fitted: &Fitted, k: usize, how: Split) -> Mixture {
    let mut mixture = fitted.mixture.clone();
    let (weight, part) = mixture.remove(k);
    let scaled = |factor: f64| MultiNormal { covariance: part.covariance.scaled(factor), ..part.clone() };
    mixture.extend(match how {
        Split::Beside => {
            const SHIFT: f64 = 0.75;
            let (axis, _) = longest_axis(&part.covariance, &fitted.total(training, k));
            let narrow = part.widened(-SHIFT * SHIFT, &Matrix::new(axis.len(), |i, j| axis[i] * axis[j]));
            let moved = |side: f64| part.mean.iter().zip(&axis).map(|(mean, axis)| mean + side * axis).collect();
            [-SHIFT, SHIFT].map(|side| (0.5 * weight, MultiNormal { mean: moved(side), ..narrow.clone() }))
        }
        Split::Within => [(0.7 * weight, scaled(0.3)), (0.3 * weight, scaled(2.6))],
    });
    mixture
}

/// Every split, with those of the components that hold the most signal first.
fn splits(training: &Training, fitted: &Fitted) -> Vec<(usize, Split)> {
    let promise = |k: usize| {
        let (_, share) = longest_axis(&fitted.mixture[k].1.covariance, &fitted.total(training, k));
        fitted.scores[k].count * share.powi(4)
    };
    let mut order: Vec<(f64, usize)> = (0..fitted.mixture.len()).map(|k| (promise(k), k)).collect();
    order.sort_on(|(promise, _)| -promise);
    let both = |pair: &[(f64, usize)]| {
        [Split::Beside, Split::Within].map(|how| pair.iter().map(|of| (of.1, how)).collect::<Vec<_>>())
    };
    order.chunks(2).flat_map(both).flatten().collect()
}

/// The best mixture that grows from one normal. `core` is the normal that fits the rows without their outliers, if
/// they have any.
pub(super) fn grow(training: &Training, single: Fitted, core: Option<&MultiNormal>) -> Fitted {
    let tolerance = 0.02 * unknowns(training.size());
    let mut best = (merit(training, &single), single);
    let attempt = |start: Mixture, best: &mut (f64, Fitted)| {
        let trial = Fitted::at(training, start).improved(training, 2, tolerance);
        let worth = merit(training, &trial);
        let better = worth > best.0;
        if better {
            *best = (worth, trial);
        }
        better
    };
    if let Some(core) = core {
        let wide = best.1.mixture[0].1.widened(4.0, &core.covariance);
        attempt(vec![(0.95, core.clone()), (0.05, wide)], &mut best);
    }
    while best.1.mixture.len() < MOST_COMPONENTS {
        let from = best.1.clone();
        let affordable = |_: &_| training.monitor.afford(0) && !training.monitor.is_stopped();
        let mut tries = splits(training, &from).into_iter().take(PATIENCE).take_while(affordable);
        if !tries.any(|(k, how)| attempt(split(training, &from, k, how), &mut best)) {
            break;
        }
    }
    if best.1.mixture.len() == 1 { best.1 } else { best.1.finished(training, 0.3 * tolerance) }
}
