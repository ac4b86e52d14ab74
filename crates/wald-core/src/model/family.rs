//! The exponential-family trait, and its one-parameter form.

use super::{Conjugate, ConjugateForm, Data, Likelihood, Measure, Statistic};
use crate::distribution::Law;
use crate::numeric::chart::{Chart, Point, Points};
use crate::numeric::interval::Interval;
use crate::numeric::search::rising_root_within;

/// The family p(x | θ) = e^{η(θ)·T(x) − A(θ)} h(x), with the carrier λ₀ of its conjugate priors.
///
/// `examples/rayleigh.rs` defines one.
pub trait Family: Send + Sync {
    /// θ.
    type Parameter: Clone;
    /// x.
    type Observation;
    /// T(x) and η(θ).
    type Statistic: Statistic;

    /// The name in formulas.
    fn name(&self) -> &str;
    /// T(x).
    fn statistic(&self, x: Self::Observation) -> Self::Statistic;
    /// η(θ).
    fn natural(&self, theta: Self::Parameter) -> Self::Statistic;
    /// A, as a function of θ.
    fn log_partition(&self, theta: Self::Parameter) -> f64;
    /// ln h(x).
    fn log_base(&self, x: Self::Observation) -> f64;
    /// ln λ₀, as a density in θ, up to a constant.
    fn log_carrier(&self, theta: Self::Parameter) -> f64;

    /// The conjugate prior after one more observation.
    fn observe(&self, prior: Conjugate<Self::Statistic>, x: Self::Observation) -> Conjugate<Self::Statistic> {
        prior.update(&self.statistic(x), 1.0)
    }

    /// kμ·η − k A + ln λ₀: a conjugate prior's log-density in θ, up to a constant.
    fn log_conjugate(&self, prior: &Conjugate<Self::Statistic>, theta: Self::Parameter) -> f64 {
        let partition = prior.strength * self.log_partition(theta.clone());
        prior.total.dot(&self.natural(theta.clone())) - partition + self.log_carrier(theta)
    }
}

/// The values that an observation can take.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Outcomes {
    /// The whole numbers in an interval.
    Counts(Interval),
    /// Any number in an interval.
    Continuous(Interval),
}

impl Outcomes {
    /// The interval that they lie in.
    pub fn interval(self) -> Interval {
        let (Self::Counts(interval) | Self::Continuous(interval)) = self;
        interval
    }

    /// x × `factor`, if that is one of them and x is within the limits.
    #[inline(always)]
    pub(super) fn admit(self, x: f64, factor: f64) -> Option<f64> {
        let value = if self.are_counts() { super::whole(x * factor)? } else { x * factor };
        (self.interval().contains(value) && x.abs() <= *crate::numeric::MAGNITUDES.end()).then_some(value)
    }

    /// Whether they are whole numbers.
    pub fn are_counts(self) -> bool {
        matches!(self, Self::Counts(_))
    }
}

/// How independent observations become one observation of a larger size.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Pooling {
    /// T(x) = x, and their sum is in the family.
    Sum,
    /// T(x) = x, and their mean weighted by size is in the family.
    Mean,
    /// Their statistics add. That serves for a posterior, but the law of the sum is not known.
    Statistic,
    /// The largest of them is in the family.
    Largest,
    /// Nothing short of the observations themselves is sufficient.
    Rows,
}

/// The moments of one unit in Morris's families, whose variance is a quadratic in the mean.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct QuadraticVariance {
    /// (p, q), where the mean is μ = θᵖ (1 − θ)^q.
    pub powers: (f64, f64),
    /// The variance's coefficients of 1, μ and μ².
    pub coefficients: [f64; 3],
}

/// An exponential family with one parameter, which is also a [`Likelihood`]. It gets posteriors, risk curves, minimax rules and learnt priors.
///
/// Only the two spaces are required. The other methods follow from T, η, A and h numerically, and the built-in
/// families replace them with closed forms.
pub trait OneParameter: Family<Parameter = f64, Observation = f64, Statistic = f64> {
    /// Where θ lies.
    fn parameters(&self) -> Interval;
    /// Where an observation of this size lies.
    fn outcomes(&self, size: f64) -> Outcomes;

    /// The name of the model's argument, and its default.
    fn argument(&self) -> Option<(&'static str, Option<f64>)> {
        None
    }

    /// What the argument measures.
    fn measure(&self) -> Measure {
        Measure::Amount
    }

    /// How many unit-size observations one with this argument is worth, or what is wrong with the argument.
    #[inline(always)]
    fn size(&self, argument: f64) -> Result<f64, &'static str> {
        self.measure().size(argument)
    }

    /// How observations pool.
    fn pooling(&self) -> Pooling {
        Pooling::Statistic
    }

    /// Minus the log-likelihood, up to a term that does not depend on θ.
    fn deviance(&self, data: Data, at: Point) -> f64 {
        data.size * self.log_partition(at.value) - data.x.dot(&self.natural(at.value))
    }

    /// The log-density of the observation x, plus its [`Self::deviance`].
    fn log_peak(&self, x: f64, _size: f64) -> f64 {
        self.log_base(x)
    }

    /// The mean of T for one unit: μ = A′/η′.
    fn mean(&self, theta: f64) -> f64 {
        match self.quadratic_variance() {
            Some(_) => self.moments(theta).0,
            None => by_natural(self, &|theta| self.log_partition(theta), theta),
        }
    }

    /// The mean and variance of T for one unit: μ, and μ′/η′.
    fn moments(&self, theta: f64) -> (f64, f64) {
        let mean = |theta: f64| by_natural(self, &|theta| self.log_partition(theta), theta);
        (mean(theta), by_natural(self, &mean, theta))
    }

    /// The Fisher information about θ in one unit: η′² Var T.
    fn information(&self, theta: f64) -> f64 {
        slope(self.parameters(), &|theta| self.natural(theta), theta).powi(2) * self.moments(theta).1
    }

    /// The usual estimate, which solves μ(θ) = T̄.
    fn raw(&self, data: Data) -> f64 {
        /// In the chart's coordinate, which is a logarithm far out: nearly every digit of θ.
        const PRECISION: f64 = 1e-13;
        let chart = Chart::new(self.parameters());
        let direction = (self.natural(chart.value(0.5)) - self.natural(chart.value(0.25))).signum();
        let goal = data.x / data.size;
        let unit = if goal.is_normal() { goal.abs() } else { 1.0 };
        // Means that span many decades are compared on a scale that is logarithmic far from the goal.
        let excess = |u: f64| direction * ((self.mean(chart.value(u)) / unit).asinh() - (goal / unit).asinh());
        chart.value(rising_root_within(200.0, excess, 0.1, 1.0, PRECISION))
    }

    /// Which closed form its marginal likelihood has, if any. Smooth priors are learnt only for these.
    fn conjugate_form(&self) -> Option<ConjugateForm> {
        None
    }

    /// The conjugate prior as a named law, if it is one.
    fn law(&self, _prior: Conjugate) -> Option<Law> {
        None
    }

    /// A named law as pseudo-observations, if it is conjugate.
    fn pseudo_data(&self, _prior: Law) -> Option<Conjugate> {
        None
    }

    /// The posterior from a named law, if that is conjugate.
    fn update(&self, _prior: Law, _data: Data) -> Option<Law> {
        None
    }

    /// Jeffreys's prior as a named law, if it is one.
    fn jeffreys(&self) -> Option<Law> {
        None
    }

    /// The flat prior as a conjugate law, if it is one.
    fn flat(&self) -> Option<Law> {
        None
    }

    /// Under squared error on the whole space: a prior whose Bayes rule has a constant risk, with that risk.
    fn least_favourable(&self, _size: f64) -> Option<(Law, f64)> {
        None
    }

    /// [`Self::moments`] as a formula, if they have that form.
    fn quadratic_variance(&self) -> Option<QuadraticVariance> {
        None
    }

    /// The distribution function, as the law of a random threshold: an observation of this size is above y just when
    /// θ is past the threshold, in the direction in which the mean rises. Predictions need it.
    fn threshold(&self, _y: f64, _size: f64) -> Option<Law> {
        None
    }

    /// P(Y = y + 1)/P(Y = y) at each count y, when θ has this law, if it is conjugate or a point.
    fn count_ratios(&self, _theta: Law, _size: f64, _counts: &[f64]) -> Option<Vec<f64>> {
        None
    }

    /// Each row's statistic and size, from its value and argument, of which one may stand for all. It returns
    /// false if a row is missing or at fault. Being a method, it is compiled for each family.
    #[doc(hidden)]
    fn read_all(&self, observed: &[f64], arguments: &[f64], n: f64, x: &mut [f64], size: &mut [f64]) -> bool {
        let factor = if self.pooling() == Pooling::Sum { n } else { 1.0 };
        for (out, column) in [(&mut *x, observed), (&mut *size, arguments)] {
            if let [only] = column { out.fill(*only) } else { out.copy_from_slice(column) }
        }
        vectorised!({
            let (mut all, n, factor) = (true, n, factor);
            for (x, size) in x.iter_mut().zip(size) {
                all &= super::is_in_reach(*size);
                *size = n * self.size(*size).unwrap_or(f64::NAN);
                let value = self.outcomes(*size).admit(*x, factor);
                *x = self.statistic(value.unwrap_or(f64::NAN));
                all &= value.is_some() & !size.is_nan();
            }
            all
        })
    }

    /// One deviance, compiled for this processor's fused multiply-add, which is otherwise a call each time.
    #[doc(hidden)]
    fn fused_deviance(&self, data: Data, at: Point) -> f64 {
        vectorised!(self.deviance(data, at))
    }

    /// Subtracts the deviance of one observation at each θ.
    #[doc(hidden)]
    fn add_log_likelihood(&self, data: Data, points: &Points, out: &mut [f64]) {
        points.add_to(
            out,
            #[inline(always)]
            move |at| -self.deviance(data, at),
        );
    }

    /// e^(offset − deviance), for each observation at one θ.
    #[doc(hidden)]
    fn likelihoods(&self, x: &[f64], size: &[f64], offset: &[f64], at: Point, out: &mut [f64]) {
        vectorised!({
            // A copy here cannot share memory with the output, which lets the loop be vectorised.
            let at = { at };
            for (((out, &x), &size), offset) in out.iter_mut().zip(x).zip(size).zip(offset) {
                *out = crate::numeric::vector::exp(offset - self.deviance(Data { x, size }, at));
            }
        })
    }

    /// `offset` less the deviance, for each observation at one θ. One size or offset may stand for all.
    #[doc(hidden)]
    fn log_likelihoods(&self, x: &[f64], size: &[f64], offset: &[f64], at: Point) -> Vec<f64> {
        match (size, offset) {
            (&[size], _) => each!(x, offset, move |x, offset| offset - self.deviance(Data { x, size }, at)),
            (_, &[offset]) => each!(x, size, move |x, size| offset - self.deviance(Data { x, size }, at)),
            _ => each!(&self.log_likelihoods(x, size, &[0.0], at), offset, |log, offset| log + offset),
        }
    }
}

/// ln ∫ e^−deviance dΛ for a conjugate prior: likelihood × prior / posterior, at any θ. `constant` is the prior's
/// [`Law::log_constant`].
pub fn log_evidence(family: &dyn Likelihood, data: Data, prior: Law, constant: f64, posterior: Law) -> f64 {
    let at = posterior.bump().0;
    let (before, after) = vectorised!((prior.log_kernel(at), posterior.log_kernel(at)));
    constant + before - posterior.log_constant() - after - family.deviance(data, at)
}

/// Where the likelihood peaks, and its width. A peak on the edge of the space is moved in by half an observation.
pub(crate) fn likelihood_bump(family: &dyn Likelihood, data: Data) -> (f64, f64) {
    let space = family.parameters();
    let mut tries = [0.0, 0.5, -0.5].into_iter().map(|shift| family.raw(Data { x: data.x + shift, ..data }));
    let theta = tries.find(|&theta| space.low < theta && theta < space.high).unwrap_or(f64::NAN);
    (theta, family.error_at(theta, data.size))
}

/// df/dη at θ.
fn by_natural(family: &(impl OneParameter + ?Sized), f: &dyn Fn(f64) -> f64, theta: f64) -> f64 {
    slope(family.parameters(), f, theta) / slope(family.parameters(), &|theta| family.natural(theta), theta)
}

/// f′(θ) by an eighth-order central difference, with a step that stays inside the space.
fn slope(space: Interval, f: &dyn Fn(f64) -> f64, theta: f64) -> f64 {
    let step = (theta - space.low).min(space.high - theta).min(1.0 + theta.abs()) / 128.0;
    let terms = [(1.0, 4. / 5.), (2.0, -1. / 5.), (3.0, 4. / 105.), (4.0, -1. / 280.)];
    terms.iter().map(|(k, weight)| weight * (f(theta + k * step) - f(theta - k * step))).sum::<f64>() / step
}
