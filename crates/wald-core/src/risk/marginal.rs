//! Averages over the marginal law q of the observation, of something that its posterior gives.

use crate::distribution::{Distribution, Tails};
use crate::error::FirstError;
use crate::numeric::chart::Chart;
use crate::numeric::interval::Interval;
use crate::numeric::quadrature::{Failure, Integrand};
use crate::numeric::sorted;
use crate::numeric::threads::Share;
use crate::prior::Belief;
use crate::rule::Problem;
use crate::{Cost, Result};
use rayon::prelude::*;

/// The largest observation, and the inverse of the smallest, at which a posterior is computed.
const REACH: f64 = 1e100;
/// The relative error that an average aims for. Each of its terms is itself an integral.
const ACCURACY: f64 = 1e-11;
/// The share that is taken off a Bayes risk for rounding, so that it stays a lower bound.
const ROUNDING: f64 = 1e-12;

/// A function of an observation's posterior, and of the observation.
type OfPosterior<'a> = &'a (dyn Fn(&Distribution, f64) -> Result<f64> + Sync);

/// h at one observation, with ln q there added to its log-weight.
fn term(problem: &Problem, belief: &Belief, h: OfPosterior, y: f64, weight: &mut f64) -> Result<f64> {
    let model = &problem.model;
    if y > 2.0 * REACH {
        return Ok(f64::NAN);
    }
    problem.monitor.metered(1, || {
        let update = belief.update(model.data(y), true).ok();
        *weight += update.as_ref().map_or(f64::NEG_INFINITY, |(_, log)| log + model.family.log_peak(y, model.size()));
        update.filter(|_| *weight > -600.0).map_or(Ok(0.0), |(posterior, _)| h(&posterior, y))
    })
}

/// ∫ h q `within` some observations, with its relative error. h is smooth but for its `kinks`.
pub(super) fn over_marginal(
    problem: &Problem,
    belief: &Belief,
    h: OfPosterior,
    within: Interval,
    kinks: &[f64],
) -> Result<(f64, f64)> {
    let ((chart, mut hints), failure) = (marginal_chart(problem, belief)?, FirstError::default());
    hints.extend(kinks.iter().map(|&y| chart.coordinate(y)));
    let f: Integrand = &|points, weight| {
        let each = points.value.par_iter().zip(weight).with_min_len(32);
        failure.or(each.map(|(&y, weight)| term(problem, belief, h, y, weight)).collect(), || vec![0.0])
    };
    let outcome = problem.model.over_outcomes(f, &chart, &hints, within, ACCURACY);
    let outcome = outcome.map(|(value, error)| (value + problem.model.roughness(f, kinks), error));
    failure.raise()?;
    match outcome {
        Ok(integral) => Ok(integral),
        Err(Failure::Diverges(_)) => Ok((f64::INFINITY, 0.0)),
        Err(Failure::Undefined(_) | Failure::Ragged { .. }) => {
            refuse!(Limit: "the Bayes risk of this prior could not be computed; use a less extreme one")
        }
    }
}

/// Σ h q over these counts, one by one, for an h that may jump anywhere.
pub(super) fn sum_over_marginal(problem: &Problem, belief: &Belief, h: OfPosterior, counts: Interval) -> Result<f64> {
    let weighed = |i: usize| {
        let mut weight = 0.0;
        term(problem, belief, h, counts.low + i as f64, &mut weight).map(|value| value * weight.exp())
    };
    Ok((0..=counts.width() as usize).shared_map(1, weighed).collect::<Result<Vec<f64>>>()?.iter().sum())
}

/// A chart of the observation's marginal law, and breakpoints through its bulk.
fn marginal_chart(problem: &Problem, belief: &Belief) -> Result<(Chart, Vec<f64>)> {
    let (model, prior) = (&problem.model, belief.distribution()?);
    let places: Vec<f64> =
        [1e-9, 1e-3, 0.1, 0.5, 0.9, 0.999, 1.0 - 1e-9].map(|p| prior.quantile(Tails::below(p))).to_vec();
    let ends = [belief.range().low, belief.range().high].into_iter().filter(|&end| !problem.is_open(end));
    let charts: Vec<_> = places.iter().copied().chain(ends).map(|theta| model.outcome_chart(theta)).collect();
    let spread = (charts[4].0.centre - charts[2].0.centre).abs();
    let chart = Chart { scale: charts[3].0.scale.max(spread), ..charts[3].0 };
    let hint = |(i, (own, around)): (usize, &(Chart, Vec<f64>))| {
        let points = if [0, 6].contains(&i) || i >= places.len() { &around[..] } else { &around[2..3] };
        points.iter().map(|&u| chart.coordinate(own.value(u))).collect::<Vec<_>>()
    };
    let mut hints: Vec<f64> = charts.iter().enumerate().flat_map(hint).collect();
    // Quantiles step over a light atom or a narrow peak, whose observations make a bump of their own.
    if belief.conjugate().is_none() {
        let bulk = Interval::new(places[0], places[places.len() - 1]);
        let peaks = belief.bumps().into_iter().map(|bump| bump.0).filter(|&theta| bulk.contains(theta));
        let edges = model.graded(&model.spread_out(sorted(peaks.collect())), bulk);
        hints.extend(edges.into_iter().map(|theta| chart.coordinate(model.centre(theta))));
    }
    hints.extend(belief.bumps().into_iter().flat_map(|bump| model.kinks(bump.0)).map(|y| chart.coordinate(y)));
    hints.retain(|u| u.is_finite());
    Ok((chart, hints))
}

/// A lower bound on ρ, the least posterior expected loss. A posterior with no Bayes action may have none because every
/// loss is infinite, or because the infimum is only approached. In the second case all that is known is ρ ≥ 0.
fn least_loss(cost: &Cost, posterior: &Distribution) -> f64 {
    // A loss with a pole may be finite at that one action alone.
    let thetas = || cost.kinks.iter().copied().chain([posterior.quantile(Tails::below(0.5))]);
    let infinite = |theta: f64| cost.expected_loss(posterior, cost.target.at(theta)) == Ok(f64::INFINITY);
    match cost.decide(posterior) {
        Ok(decision) => decision.expected_loss,
        Err(_) if thetas().all(infinite) => f64::INFINITY,
        Err(_) => 0.0,
    }
}

/// r_Λ = ∫ ρ(x) q(x) dx. The estimated numerical error is taken off, so that it is a lower bound on the minimax risk.
pub fn least_bayes_risk(problem: &Problem, belief: &Belief) -> Result<f64> {
    let outcomes = problem.model.outcomes();
    let (space, least): (_, OfPosterior) =
        (outcomes.interval(), &|posterior, _| Ok(least_loss(&problem.cost, posterior)));
    let scale_free = space.low == 0.0 && !outcomes.are_counts();
    let reach = space.intersect(Interval::new(if scale_free { 1.0 / REACH } else { -REACH }, REACH));
    let (mut risk, error) = over_marginal(problem, belief, least, reach, &[])?;
    risk *= 1.0 - error;
    // A very vague prior puts most observations past what an f64 holds. They count at the loss that the last
    // observations within reach have settled on, or else at 0.
    let mut settled = f64::INFINITY;
    for edge in [reach.low, reach.high].into_iter().filter(|edge| ![space.low, space.high].contains(edge)) {
        let (mut weight, nearer) = (edge.abs().ln(), edge.abs().powf(0.7).copysign(edge));
        let last = term(problem, belief, least, edge, &mut weight)?;
        let before = term(problem, belief, least, nearer, &mut nearer.abs().ln())?;
        if weight > -60.0 {
            settled = settled.min(if last >= before * (1.0 - ACCURACY) { last.min(before) } else { 0.0 });
        }
    }
    if settled.is_finite() {
        let (inside, error) = over_marginal(problem, belief, &|_, _| Ok(1.0), reach, &[])?;
        risk += settled * (1.0 - inside * (1.0 + error)).max(0.0);
    }
    Ok(risk * (1.0 - ROUNDING))
}
