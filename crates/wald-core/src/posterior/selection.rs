//! The chance that a claim about a unit is false, and the false discovery rate of naming the surest.

use super::{Answer, Posteriors, Question};
use crate::{Cost, Loss, Monitor, Result};
use rayon::prelude::*;

/// Each unit's local false discovery rate, P(θ = v), and its local false sign rate, min(P(θ ≤ v), P(θ ≥ v)).
pub fn null_probabilities(
    posteriors: &dyn Posteriors,
    cost: &Cost,
    v: f64,
    monitor: &Monitor,
) -> Result<[Vec<f64>; 2]> {
    /// Two tails that agree this closely differ by the error of interpolating them, and not by an atom.
    const NOISE: f64 = 1e-9;
    let cost = &Cost::new(Loss::Squared, None, &cost.family, cost.range)?;
    let answers = &[Answer::Below(v), Answer::Below(v.next_up()), Answer::Above(v), Answer::Above(v.next_down())];
    let tails = posteriors.answer(&Question { cost, answers, monitor })?;
    // The atom is taken from the smaller tail, where the difference loses the fewest digits.
    let of_unit = |unit: usize| {
        let side = if tails[1][unit] < tails[3][unit] { 0 } else { 2 };
        let (open, closed) = (tails[side][unit], tails[side + 1][unit]);
        (if closed - open < NOISE * closed { 0.0 } else { closed - open }, closed)
    };
    let (at, wrong_sign) = (0..posteriors.units()).map(of_unit).unzip();
    Ok([at, wrong_sign])
}

/// For each claim, the mean chance of error among it and all that are at least as sure. Each stands for `times` units.
/// Naming those whose value is at most q keeps the expected share of false ones at most q. NaN stays NaN.
pub fn false_rates(errors: &[f64], times: &[f64]) -> Vec<f64> {
    let mut order: Vec<(f64, usize)> = errors.iter().copied().zip(0..).filter(|claim| !claim.0.is_nan()).collect();
    order.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let (mut rates, mut expected, mut count) = (vec![f64::NAN; errors.len()], 0.0, 0.0);
    for tied in order.chunk_by(|a, b| a.0 == b.0) {
        let (error, units) = (tied[0].0, tied.iter().map(|claim| times[claim.1]).sum::<f64>());
        expected += error * units;
        count += units;
        tied.iter().for_each(|claim| rates[claim.1] = if count > 0.0 { expected / count } else { error });
    }
    rates
}
