//! The posterior predictive distribution: that of a future observation Y, which is more uncertain than θ.

use crate::Result;
use crate::distribution::{Distribution, Law, Tails};
use crate::expression::Expr;
use crate::model::{Data, Likelihood, Pooling, QuadraticVariance, log_evidence};
use crate::numeric::chart::{Chart, FURTHEST, Point, Points};
use crate::numeric::interval::Interval;
use crate::numeric::search::rising_root_within;

/// A part of θ's distribution with less probability is lost in the rounding of the rest.
const NEGLIGIBLE: f64 = 1e-18;
/// A running sum of probabilities resolves no smaller tail.
const LEAST_LISTED_TAIL: f64 = 1e-6;
/// The most counts whose probabilities are listed one by one.
const LONGEST_LIST: f64 = 20_000.0;
/// A probability reaches a goal that it misses only by rounding.
const ROUNDING: f64 = 1e-12;
/// A quantile is found to this error in its tail, or else to this share of the spread.
const TAIL_ERROR: f64 = 1e-13;
const ROOT_TOLERANCE: f64 = 1e-12;

/// The law of a future observation of some size, when θ has a given distribution.
///
/// ```
/// let model: wald::Model = wald::parse("poisson(2)")?;
/// let posterior = wald::Posterior::new(&model, &wald::parse("gamma(2, 3)")?, 7.0)?;
/// let future: wald::Model = wald::parse("poisson(4)")?;
/// assert_eq!(posterior.predictive(&future)?.interval(0.95)?, wald::Interval::new(1.0, 15.0));
/// # Ok::<(), wald::Error>(())
/// ```
pub struct Predictive<'a> {
    family: &'a dyn Likelihood,
    theta: &'a Distribution,
    size: f64,
    form: QuadraticVariance,
}

impl<'a> Predictive<'a> {
    pub fn new(family: &'a dyn Likelihood, theta: &'a Distribution, size: f64) -> Result<Self> {
        let Some(form) = family.threshold(1.0, 2.0).and(family.quadratic_variance()) else {
            refuse!("predictions need the distribution function of `{}`, which it does not give", family.name())
        };
        Ok(Self { family, theta, size, form })
    }

    /// The mean and the sd. One that does not exist is infinite.
    pub fn moments(&self) -> (f64, f64) {
        // Var Y = Var E(Y | θ) + E Var(Y | θ). For one unit the latter is E V(μ), and V is a quadratic.
        let (mean, sd) = self.form.moments_of_mean(self.theta);
        let [constant, linear, square] = self.form.coefficients;
        let unit_variance = constant + mean * (linear + square * mean) + square * sd * sd;
        let times = if self.family.pooling() == Pooling::Sum { self.size } else { 1.0 };
        let variance = if sd.is_finite() { sd * sd + unit_variance.max(0.0) / self.size } else { f64::INFINITY };
        if times == 0.0 { (0.0, 0.0) } else { (times * mean, times * variance.sqrt()) }
    }

    /// The equal-tailed interval. For counts its ends are the least counts with enough probability at or below them.
    pub fn interval(&self, level: f64) -> Result<Interval> {
        let (tail, (mean, sd)) = (Tails::below(0.5 * (1.0 - level)), self.moments());
        // By Cantelli's inequality, the upper end is no further out than this.
        let reach = self.family.outcomes(self.size).interval().clip(mean + sd / tail.below.sqrt()).ceil();
        let listed = (reach <= LONGEST_LIST && tail.below > LEAST_LISTED_TAIL)
            .then(|| self.probabilities(reach as usize))
            .flatten();
        let quantile = |at: Tails| match &listed {
            _ if sd == 0.0 => Ok(mean),
            Some(probabilities) => Ok(listed_quantile(probabilities, at.below)),
            None => self.quantile(at, mean, sd),
        };
        Ok(Interval::new(quantile(tail)?, quantile(tail.flipped())?))
    }

    /// P(Y ≤ y) and P(Y > y).
    pub fn tails(&self, y: f64) -> Result<Tails> {
        let outcomes = self.family.outcomes(self.size);
        let (space, y) = (outcomes.interval(), if outcomes.are_counts() { y.floor() } else { y });
        let threshold = self.family.threshold(y, self.size).filter(|_| space.low <= y && y < space.high);
        let Some(threshold) = threshold else { return Ok(Tails::below(f64::from(y >= space.high))) };
        let mut sum = Tails { below: 0.0, above: 0.0 };
        for (weight, part) in self.theta.parts.iter().filter(|part| part.0 > NEGLIGIBLE) {
            let passed = exceeds(&self.theta.only(part), threshold)?;
            sum = Tails { below: sum.below + weight * passed.below, above: sum.above + weight * passed.above };
        }
        // Y passes y when θ passes the threshold, in the direction in which the mean rises.
        Ok(if self.form.powers.0 > 0.0 { sum } else { sum.flipped() })
    }

    fn quantile(&self, at: Tails, mean: f64, sd: f64) -> Result<f64> {
        let (outcomes, mut failure) = (self.family.outcomes(self.size), None);
        let mut past =
            |y: f64| self.tails(y).map_err(|error| failure = Some(error)).map_or(0.0, |tails| tails.past(at));
        let (centre, spread) = if sd.is_finite() { (mean, sd) } else { self.typical() };
        let z = at.score();
        let found = if outcomes.are_counts() {
            let guess = outcomes.interval().clip((centre + z * spread).round());
            least_count(|y| past(y) >= -ROUNDING, guess, (0.05 * spread).ceil())
        } else {
            let chart = Chart { space: outcomes.interval(), centre, scale: 8.0 * spread };
            let (start, width) = chart.bump(centre, spread);
            let excess = |u: f64| Some(past(chart.value(u))).filter(|excess| excess.abs() > TAIL_ERROR).unwrap_or(0.0);
            chart.value(rising_root_within(FURTHEST, excess, start + z * width, 0.1 * width, ROOT_TOLERANCE * width))
        };
        failure.map_or(Ok(found), Err)
    }

    /// A central value and a spread, for a distribution whose moments do not exist.
    fn typical(&self) -> (f64, f64) {
        let median = Law::Point(self.theta.quantile(Tails::below(0.5))).into();
        let (centre, spread) = Predictive { theta: &median, ..*self }.moments();
        if spread.is_finite() { (centre, spread.max(centre.abs()).max(1e-300)) } else { (1.0, 1.0) }
    }

    /// P(Y = 0) to P(Y = last), if Y is a count and each part of θ's distribution gives their ratios.
    fn probabilities(&self, last: usize) -> Option<Vec<f64>> {
        let laws = self.family.outcomes(self.size).are_counts().then(|| self.theta.laws()).flatten()?;
        let (counts, mut total) = ((0..last).map(|y| y as f64).collect::<Vec<_>>(), vec![0.0; last + 1]);
        for (weight, law) in laws.into_iter().filter(|part| part.0 > NEGLIGIBLE) {
            let ratios = self.family.count_ratios(law, self.size, &counts)?;
            let none = Data { x: 0.0, size: self.size };
            let log_first = self.family.log_peak(0.0, self.size)
                + match law {
                    Law::Point(atom) => -self.family.deviance(none, Point::new(atom)),
                    _ => log_evidence(self.family, none, law, law.log_constant(), self.family.update(law, none)?),
                };
            // The running product is kept near 1, and the rest of its size in a logarithm.
            let mut log_scale = log_first + weight.ln();
            let (mut product, mut scale) = (1.0, log_scale.exp());
            total[0] += scale;
            for (total, ratio) in total[1..].iter_mut().zip(ratios) {
                product *= ratio;
                if product > 1e100 {
                    log_scale += product.ln();
                    (product, scale) = (1.0, log_scale.exp());
                }
                *total += product * scale;
            }
        }
        total.iter().all(|p| p.is_finite()).then_some(total)
    }
}

impl QuadraticVariance {
    /// The mean and sd of μ(θ). One that does not exist is infinite or NaN.
    pub(super) fn moments_of_mean(&self, theta: &Distribution) -> (f64, f64) {
        match self.powers {
            (1.0, 0.0) => theta.moments(),
            (p, q) => super::closed::power_moments(theta, p, q)
                .or_else(|| theta.moments_of(&Expr::powers(p, q), &[]).ok())
                .unwrap_or((f64::INFINITY, f64::INFINITY)),
        }
    }
}

/// P(θ ≤ T) and P(θ > T), for an independent threshold T and a distribution of θ that has one part.
fn exceeds(theta: &Distribution, threshold: Law) -> Result<Tails> {
    Ok(match (theta.law(), threshold) {
        (Some(Law::Point(atom)), _) => threshold.tails(atom).flipped(),
        (_, Law::Normal { mean: value, sd: 0.0 }) => theta.tails(value),
        (_, Law::Gamma { rate: 0.0, .. }) => Tails::below(1.0),
        (_, Law::InvGamma { scale: 0.0, .. }) => Tails::below(0.0),
        (Some(Law::Normal { mean, sd }), Law::Normal { mean: value, sd: noise }) => {
            Law::Normal { mean, sd: sd.hypot(noise) }.tails(value)
        }
        // G₁/(G₁ + G₂) is a beta variable.
        (Some(Law::Gamma { shape, rate }), Law::Gamma { shape: other, rate: its_rate }) => {
            Law::share_tails(shape, other, rate, its_rate)
        }
        (Some(Law::InvGamma { shape, scale }), Law::InvGamma { shape: other, scale: its_scale }) => {
            Law::share_tails(shape, other, scale, its_scale).flipped()
        }
        _ => {
            let (chart, around) = threshold.chart();
            let hints: Vec<f64> = around.iter().map(|&u| chart.value(u)).collect();
            let side = |pick: fn(Tails) -> f64| {
                let chance = |at: &Points, _: &mut [f64]| at.value.iter().map(|&v| pick(threshold.tails(v))).collect();
                theta.integrate(&chance, &hints)
            };
            match side(|tails| tails.above)? {
                below if below < 0.999 => Tails::below(below),
                _ => Tails::below(side(|tails| tails.below)?).flipped(),
            }
        }
    })
}

fn listed_quantile(probabilities: &[f64], goal: f64) -> f64 {
    let mut sum = 0.0;
    let reaches = |p: &f64| {
        sum += p;
        sum >= goal * (1.0 - ROUNDING)
    };
    probabilities.iter().position(reaches).unwrap_or(probabilities.len() - 1) as f64
}

/// The least count that passes a test which fails below some count and holds from there on.
fn least_count(mut passes: impl FnMut(f64) -> bool, guess: f64, mut step: f64) -> f64 {
    let (mut fails, mut holds) = if passes(guess) { (guess - step, guess) } else { (guess, guess + step) };
    while holds == guess && fails >= 0.0 && passes(fails) {
        step *= 3.0;
        fails = guess - step;
    }
    while fails == guess && holds.is_finite() && !passes(holds) {
        step *= 3.0;
        holds = guess + step;
    }
    fails = fails.max(-1.0);
    loop {
        let middle = (0.5 * fails + 0.5 * holds).floor();
        if middle <= fails || middle >= holds {
            return holds;
        }
        *(if passes(middle) { &mut holds } else { &mut fails }) = middle;
    }
}
