//! Integrals over any stretch of a [`Chart`], of integrands that may be narrow, far away or beyond an f64's range.

use super::chart::{Chart, Points};
use super::chebyshev::Panel;
use super::curve::{Curve, Goal};
use super::interval::Interval;
use super::vector::{exp, ln};
use super::{largest, sorted};

/// An integral whose error, beyond rounding, stays above this share has failed.
const MOST_ERROR: f64 = 1e-6;
/// The estimate of an error may be this many times the rounding that causes it.
const ROUNDINGS: f64 = 100.0;
/// An integrand this many times its own average is at a pole.
const SOARING: f64 = 1e6;
/// The share of ∫ |f| beside which the rest does not change what kind of integral it is.
const NEARLY_ALL: f64 = 0.999;
/// The relative error that an integral aims for.
pub(crate) const ACCURACY: f64 = 2e-13;
/// A stretch whose share of the integral is below e to the minus this is left out.
const NEGLIGIBLE: f64 = 40.0;
/// How far the tails are probed in u. A tail that still matters there is taken to diverge.
const HORIZON: f64 = 1e13;
/// The least relative rounding error of an integrand.
const ROUNDING: f64 = 1e-14;

/// Given points and a log-weight at each, adds to the log-weights and returns the factors that multiply e^weight.
/// One factor stands for all.
pub type Integrand<'a> = &'a dyn Fn(&Points, &mut [f64]) -> Vec<f64>;

/// Why an integral has no value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Failure {
    /// It is this infinity, or NaN if it diverges both ways.
    Diverges(f64),
    /// The integrand is not a number here.
    Undefined(f64),
    /// The integrand is bounded, but too ragged `near` a place for the absolute error to be brought down.
    Ragged { near: f64, value: f64, error: f64 },
}

/// The integrand as e^`log_scale` × `curve`(u).
#[derive(Debug, Clone)]
pub struct Integral {
    pub log_scale: f64,
    pub curve: Curve,
    /// The estimated error, as a share of ∫ |f|.
    pub error: f64,
    /// The relative rounding error of the integrand's values.
    pub noise: f64,
    /// The probes at and past the curve's open ends, each with ln(|f| × the width that it stands for).
    pub beyond: Vec<(f64, f64)>,
}

impl Integral {
    pub fn value(&self) -> f64 {
        let area = self.curve.integral();
        if self.log_scale.abs() < 600.0 { area * self.log_scale.exp() } else { self.log().exp().copysign(area) }
    }

    /// ln |∫ f|.
    pub fn log(&self) -> f64 {
        self.log_scale + self.curve.integral().abs().ln()
    }
}

/// The (place, weight) pairs of the four-point Gauss–Legendre rule, for a cell that is short against the integrand.
pub(crate) fn gauss(low: f64, high: f64) -> [(f64, f64); 4] {
    const INNER: (f64, f64) = (0.339_981_043_584_856_3, 0.652_145_154_862_546_1);
    const OUTER: (f64, f64) = (0.861_136_311_594_052_6, 0.347_854_845_137_453_9);
    let (middle, half) = (0.5 * (low + high), 0.5 * (high - low));
    [(-1.0, OUTER), (-1.0, INNER), (1.0, INNER), (1.0, OUTER)]
        .map(|(side, (place, weight))| (middle + side * half * place, half * weight))
}

/// The log-weight (with the Jacobian) and the factor at each coordinate.
pub fn sample(f: Integrand, chart: &Chart, u: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let (points, mut weight) = chart.points(u);
    let mut factor = f(&points, &mut weight);
    factor.resize(u.len(), factor.first().copied().unwrap_or(1.0));
    (weight, factor)
}

/// The hints that lie in the domain, its finite ends, and growing steps from the outermost to its ends or the horizon.
pub fn probes(domain: Interval, hints: &[f64]) -> Vec<f64> {
    let inside = hints.iter().map(|&u| domain.clip(u)).filter(|u| u.is_finite());
    let mut probes = sorted(inside.collect());
    if probes.is_empty() {
        probes.push(domain.clip(0.0));
    }
    let (first, last) = (probes[0], probes[probes.len() - 1]);
    let first_step = if last > first { 0.25 * (last - first) } else { 0.25 };
    for (start, end) in [(first, domain.low), (last, domain.high)] {
        let (mut step, mut growth) = (first_step, 3.0);
        while step < (end - start).abs().min(HORIZON) {
            probes.push(start + step.copysign(end - start));
            (step, growth) = (step * growth, if step < 500.0 { growth } else { 40.0 });
        }
        probes.push(end.clamp(-2.0 * HORIZON, 2.0 * HORIZON));
    }
    sorted(probes)
}

/// ∫ f dθ over the `domain` in u. The `hints` are coordinates at and around the integrand's peaks, kinks and jumps.
pub(crate) fn integrate(f: Integrand, chart: &Chart, domain: Interval, hints: &[f64]) -> Result<Integral, Failure> {
    integrate_to(ACCURACY, f, chart, domain, hints)
}

/// The same to a given relative error, for an integrand that is itself computed to fewer digits.
pub(crate) fn integrate_to(
    accuracy: f64,
    f: Integrand,
    chart: &Chart,
    domain: Interval,
    hints: &[f64],
) -> Result<Integral, Failure> {
    let nothing =
        Integral { log_scale: f64::NEG_INFINITY, curve: Curve::default(), error: 0.0, noise: 0.0, beyond: Vec::new() };
    let mut hints = hints.to_vec();
    for _ in 0..if domain.low < domain.high { 40 } else { 0 } {
        let Some(survey) = survey(f, chart, domain, &hints)? else { break };
        // A peak far above every probe ends the fit. It becomes a hint, and the survey starts again.
        let mut summit = (f64::NAN, survey.log_scale);
        let scaled = |u: &[f64]| {
            let (weight, factor) = sample(f, chart, u);
            let shift = survey.log_scale;
            let mut values = each!(&weight, &factor, |w, v| if v == 0.0 { 0.0 } else { v * exp(w - shift) });
            for (i, value) in values.iter_mut().enumerate().filter(|(_, value)| value.is_nan() || value.abs() > 1e60) {
                let height = weight[i] + factor[i].abs().ln();
                // A node may round onto a break, where the integrand can be 0/0 and yet have a limit.
                let is_break = |at: &f64| (at - u[i]).abs() <= ROUNDINGS * chart.resolution(u[i]);
                if weight[i] == f64::NEG_INFINITY || height.is_nan() && survey.breaks.iter().any(is_break) {
                    *value = 0.0;
                } else if height.is_nan() {
                    return Err(Some(Failure::Undefined(chart.value(u[i]))));
                } else if height == f64::INFINITY {
                    return Err(Some(Failure::Diverges(height.copysign(factor[i]))));
                } else if height > summit.1 + 100.0 {
                    summit = (u[i], height);
                } else {
                    *value = (height - shift).exp().copysign(factor[i]);
                }
            }
            if summit.0.is_nan() { Ok(values) } else { Err(None) }
        };
        match Curve::fit(scaled, &survey.breaks, Goal::Area(accuracy), survey.noise) {
            Ok(curve) => return checked(curve, survey, chart),
            Err(Some(failure)) => return Err(failure),
            Err(None) => hints.push(summit.0),
        }
    }
    Ok(nothing)
}

/// An error that halving could not remove, beyond rounding, comes from a pole that is not integrable if the integrand
/// soars there.
fn checked(curve: Curve, survey: Survey, chart: &Chart) -> Result<Integral, Failure> {
    let area = curve.absolute_integral().max(f64::MIN_POSITIVE);
    let error_of = |panel: &Panel| panel.error * panel.width();
    let error = curve.panels.iter().map(error_of).sum::<f64>() / area;
    if error > MOST_ERROR + ROUNDINGS * survey.noise
        && let Some(roughest) = curve.panels.iter().max_by(|a, b| error_of(a).total_cmp(&error_of(b)))
    {
        // Two breaks may hold all the area in a sliver, which is known no better than its ends are.
        let breaks = &survey.breaks;
        let next = breaks.partition_point(|&u| u <= roughest.low).min(breaks.len() - 1);
        let [before, within] = [next - 1, next].map(|i| curve.split_integral(breaks[i]).0);
        let holds_all = (within - before).abs() > NEARLY_ALL * area;
        let length = if holds_all { breaks[next] - breaks[next - 1] } else { breaks[breaks.len() - 1] - breaks[0] };
        if !holds_all || error * length > ROUNDINGS * chart.resolution(roughest.low) {
            if roughest.height * length < SOARING * area {
                let [value, error] = [curve.integral(), error * area].map(|scaled| scaled * survey.log_scale.exp());
                return Err(Failure::Ragged { near: chart.value(roughest.low), value, error });
            }
            let one_sign = curve.integral().abs() > NEARLY_ALL * area;
            return Err(Failure::Diverges(if one_sign { f64::INFINITY.copysign(curve.integral()) } else { f64::NAN }));
        }
    }
    Ok(Integral { log_scale: survey.log_scale, curve, error, noise: survey.noise, beyond: survey.beyond })
}

struct Survey {
    beyond: Vec<(f64, f64)>,
    breaks: Vec<f64>,
    log_scale: f64,
    /// The relative rounding error of the integrand's values.
    noise: f64,
}

/// Probes the whole domain for where the integrand matters. `None` means nowhere.
fn survey(f: Integrand, chart: &Chart, domain: Interval, hints: &[f64]) -> Result<Option<Survey>, Failure> {
    let u = probes(domain, hints);
    let (weight, factor) = sample(f, chart, &u);
    let height = each!(&weight, &factor, |w, v| w + ln(v.abs()));
    // Overflow in the far tails leaves no number. The last probe that has one is then the horizon.
    let known: Vec<usize> = (0..u.len()).filter(|&i| height[i] < f64::INFINITY).collect();
    let (Some(&first), Some(&last)) = (known.first(), known.last()) else {
        let infinite = (0..u.len()).find(|&i| height[i] == f64::INFINITY);
        let undefined = Failure::Undefined(chart.value(u[u.len() / 2]));
        return Err(infinite.map_or(undefined, |i| Failure::Diverges(f64::INFINITY.copysign(factor[i]))));
    };
    let reach = |i: usize| 0.5 * (u[(i + 1).min(u.len() - 1)] - u[i.saturating_sub(1)]);
    let log_reach = each!(&(0..u.len()).map(reach).collect::<Vec<_>>(), |width| ln(width));
    let bulk = |heights: &[f64]| {
        let floor = largest(known.iter().map(|&i| heights[i] + log_reach[i].min(0.0))) - NEGLIGIBLE;
        let mut matter = known.iter().copied().filter(|&i| heights[i] + log_reach[i] >= floor && floor > -f64::MAX);
        matter.next().map(|from| (from, matter.next_back().unwrap_or(from)))
    };
    let (of_integrand, of_weight) = (bulk(&height), bulk(&weight));
    let mut infinity = None;
    for (i, inner, outer, end) in
        [(first, first + 1, 0, domain.low), (last, last.wrapping_sub(1), u.len() - 1, domain.high)]
    {
        let matters = of_integrand.is_some_and(|(from, to)| i == from || i == to);
        let rising = height.get(inner).is_some_and(|&inner| inner.is_finite() && height[i] > inner);
        if end.is_infinite() && (matters || rising) {
            let beyond = if i < outer { i + 1 } else { i.saturating_sub(1) };
            if factor[beyond].is_nan() && u[beyond].abs() < 30.0 {
                return Err(Failure::Undefined(chart.value(u[beyond])));
            }
            infinity = Some(infinity.unwrap_or(0.0) + f64::INFINITY.copysign(factor[i]));
        }
    }
    if let Some(infinity) = infinity {
        return Err(Failure::Diverges(infinity));
    }
    // The factor may vanish on the probes and not between them, so the weight's own bulk is kept too.
    let of_weight = of_weight.filter(|&(from, to)| u[from] > -HORIZON && u[to] < HORIZON);
    let Some((from, to)) = [of_integrand, of_weight].into_iter().flatten().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    else {
        return Ok(None);
    };
    let (from, to) = (from.saturating_sub(1), (to + 1).min(u.len() - 1));
    let heights = if of_integrand.is_some() { &height } else { &weight };
    let top = known.iter().copied().max_by(|&a, &b| heights[a].total_cmp(&heights[b])).unwrap_or(first);
    let noise = ROUNDING + 8.0 * f64::EPSILON * weight[top].abs() + blur(chart, &u, heights, [from, top, to]);
    let outside = (0..u.len()).filter(|&i| i <= from && u[from] > domain.low || i >= to && u[to] < domain.high);
    let beyond = outside.map(|i| (u[i], height[i] + log_reach[i])).collect();
    Ok(Some(Survey { beyond, breaks: u[from..=to].to_vec(), log_scale: heights[top], noise }))
}

/// Rounding θ blurs the integrand in proportion to its slope, which the width of its bulk shows. The three probes are
/// the bulk's first, highest and last.
fn blur(chart: &Chart, u: &[f64], heights: &[f64], [from, top, to]: [usize; 3]) -> f64 {
    let (resolution, near_top) = (chart.resolution(u[top]), heights[top] - 30.0);
    let low =
        (from..top).rfind(|&i| heights[i] < near_top).filter(|_| (from..top).all(|i| heights[i] <= heights[i + 1]));
    let high = (top..=to).find(|&i| heights[i] < near_top).filter(|_| (top..to).all(|i| heights[i] >= heights[i + 1]));
    resolution * 200.0 / (u[high.unwrap_or(to)] - u[low.unwrap_or(from)])
}

/// The least [`pole_order`] at which an integral diverges, less a margin for rounding.
pub(crate) const SIMPLE_POLE: f64 = 0.998;

/// The p with which |f| grows as |θ − at|^−p, on whichever side within the range it grows faster.
/// It is 0 where f is regular, and negative where f vanishes.
pub fn pole_order(f: Integrand, at: f64, range: Interval) -> f64 {
    const RATIO: f64 = 1e3;
    let near = if at == 0.0 { 1e-200 } else { 1e-12 * at.abs() };
    let places = [near, RATIO * near, -near, -RATIO * near].map(|step| at + step);
    let mut logs = [0.0; 4];
    let factor = f(&Points::new(places.to_vec()), &mut logs);
    let log = |i: usize| logs[i] + factor.get(i).or(factor.first()).map_or(0.0, |factor| factor.abs().ln());
    let sides = [0, 2].into_iter().filter(|&i| range.contains(places[i + 1]));
    largest(sides.map(|i| (log(i) - log(i + 1)) / RATIO.ln()))
}
