//! What a likelihood does not declare, found numerically from its density.

use super::{Likelihood, Space};
use crate::numeric::chart::{Chart, Point, Points};
use crate::numeric::interval::Interval;
use crate::numeric::modes::modes;
use crate::numeric::quadrature::{Integrand, integrate_to};
use crate::numeric::search::minimum_between;
use crate::numeric::special::log_sum_exp;
use crate::numeric::vector::exp;

/// The relative error of an integral over the observations, which a finite difference's noise allows.
const ACCURACY: f64 = 1e-10;
/// A peak past this coordinate, which is about the limit of 1e100 on data, lies on the edge of the space.
const FURTHEST_PEAK: f64 = 240.0;
/// The share of a peak's width to which its top is found. A smooth top is flat to rounding over more than that.
const TOP: f64 = 1e-9;

/// The highest mode in a chart's coordinate, as [`modes`] gives it.
fn highest_mode(f: Integrand, chart: &Chart, hints: &[f64]) -> Option<(f64, f64, f64)> {
    let hints: Vec<f64> = hints.iter().map(|&at| chart.coordinate(at)).chain([-1.0, 1.0]).collect();
    modes(f, chart, Interval::new(-FURTHEST_PEAK, FURTHEST_PEAK), &hints).first().copied()
}

/// The θ at which the likelihood of x is highest.
pub(super) fn likeliest(model: &(impl Likelihood + ?Sized), x: f64, argument: f64) -> f64 {
    let logs = |points: &Points| {
        let mut logs = vec![0.0; points.len()];
        model.add_log_densities(x, points, argument, &mut logs);
        logs
    };
    let space = model.parameter_space();
    if let Some(values) = space.values_in(Interval::LINE) {
        let best = logs(&Points::new(values.clone())).into_iter().zip(values).max_by(|a, b| a.0.total_cmp(&b.0));
        return best.map_or(f64::NAN, |best| best.1);
    }
    let chart = Chart { space: space.hull(), centre: x, scale: 1.0 };
    // The peak is that of the likelihood itself, without the chart's Jacobian.
    let height: Integrand = &|points, weight| {
        weight.copy_from_slice(&logs(points));
        Vec::new()
    };
    let hints = [model.kinks_in_theta(x, argument), vec![x]].concat();
    let Some((u, width, top)) = highest_mode(height, &chart, &hints) else { return f64::NAN };
    let depth = |u: f64| Some(-logs(&chart.points(&[u]).0)[0]).filter(|depth| !depth.is_nan()).unwrap_or(f64::INFINITY);
    let u = minimum_between(depth, (u - 4.0 * width, u + 4.0 * width), (u, -top), TOP * width).0;
    chart.value(if u.abs() < FURTHEST_PEAK { u } else { f64::INFINITY.copysign(u) })
}

/// Where most of the observations lie at θ, and their spread.
fn bulk(model: &(impl Likelihood + ?Sized), theta: Point, argument: f64) -> (f64, f64) {
    let chart = Chart { space: model.sample_space(argument).interval(), centre: theta.value, scale: 1.0 };
    let density: Integrand = &|x, weight| {
        let logs = model.log_densities_at(&x.value, theta, &[argument]);
        weight.iter_mut().zip(logs).for_each(|(weight, log)| *weight += log);
        Vec::new()
    };
    let mode = || {
        let (u, width, _) =
            highest_mode(density, &chart, &[model.kinks_in_x(theta.value, argument), vec![theta.value]].concat())?;
        Some((chart.value(u), width * chart.slope(u)))
    };
    model.mean_and_sd(theta.value, argument).or_else(mode).unwrap_or((0.0, 1.0))
}

/// ln E[e^f(X); X within an interval] at θ.
pub(super) fn log_expectation(
    model: &(impl Likelihood + ?Sized),
    (theta, argument): (Point, f64),
    within: Interval,
    f: impl Fn(&[f64]) -> Vec<f64>,
) -> f64 {
    /// Up to this many counts are summed. More vary slowly enough to be integrated.
    const MOST_TERMS: f64 = 2e4;
    /// A sum ends where its terms are below e to the minus this, against its total.
    const NEGLIGIBLE: f64 = 45.0;
    let outcomes = model.sample_space(argument);
    let mut within = within.intersect(model.support(theta.value, argument));
    let log_density = |x: &[f64]| model.log_densities_at(x, theta, &[argument]);
    let terms =
        |x: &[f64]| each!(&log_density(x), &f(x), |log, f| if log == f64::NEG_INFINITY { log } else { log + f });
    if outcomes.are_counts() {
        within = Interval::new(within.low.ceil(), within.high.floor());
        let (centre, spread) =
            if within.width() > MOST_TERMS { bulk(model, theta, argument) } else { (0.0, MOST_TERMS) };
        let (centre, mut reach) = (within.clip(centre.round()), (100.0 + 10.0 * spread).ceil());
        loop {
            let near = within.intersect(Interval::new(centre - reach, centre + reach));
            if near.width() > MOST_TERMS {
                break;
            }
            let logs = terms(&Space::Whole(near).values_in(near).unwrap_or_default());
            let total = log_sum_exp(&logs);
            let is_done = |log: Option<&f64>, at_end: bool| {
                at_end || log.is_none_or(|log| log.is_nan() || *log <= total - NEGLIGIBLE)
            };
            if is_done(logs.first(), near.low == within.low) && is_done(logs.last(), near.high == within.high) {
                return total;
            }
            reach *= 4.0;
        }
        within = Interval::new(within.low - 0.5, within.high + 0.5);
    }
    let (centre, spread) = bulk(model, theta, argument);
    let kinks = model.kinks_in_x(theta.value, argument);
    let chart = Chart { space: outcomes.interval(), centre, scale: 8.0 * spread };
    let hints = [chart.around(centre, spread), kinks.iter().map(|&kink| chart.coordinate(kink)).collect()].concat();
    let integrand: Integrand = &|x, weight| {
        weight.iter_mut().zip(terms(&x.value)).for_each(|(weight, term)| *weight += term);
        Vec::new()
    };
    integrate_to(ACCURACY, integrand, &chart, chart.domain(within), &hints).map_or(f64::NAN, |integral| integral.log())
}

/// The Fisher information, as 4 E (√(p₊/p) − √(p₋/p))² / (θ₊ − θ₋)² for two values close about θ.
pub(super) fn fisher_information(model: &(impl Likelihood + ?Sized), theta: f64, argument: f64) -> f64 {
    /// The two values lie this many standard errors from θ, which leaves an error of about its square.
    const NEARNESS: f64 = 1e-4;
    let space = model.parameter_space();
    let between = |step: f64| {
        let ends = [theta - step, theta + step].map(|end| space.hull().clip(end));
        let log_square = |x: &[f64]| {
            let [low, own, high] =
                [ends[0], theta, ends[1]].map(|at| model.log_densities_at(x, Point::new(at), &[argument]));
            let [low, high] = [low, high].map(|logs| each!(&logs, &own, |log, own| exp(0.5 * (log - own))));
            each!(&low, &high, |low, high| 2.0 * (high - low).abs().ln())
        };
        4.0 * log_expectation(model, (Point::new(theta), argument), Interval::LINE, log_square).exp()
            / (ends[1] - ends[0]).powi(2)
    };
    let Space::Real(Interval { low, high }) = space else { return between(1.0) };
    let room = (theta - low).min(high - theta).min(1.0 + theta.abs());
    let error = between(NEARNESS * room).powf(-0.5);
    between(NEARNESS * error.min((theta - low).min(high - theta))).max(f64::MIN_POSITIVE)
}
