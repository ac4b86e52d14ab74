//! A normal sample whose mean and variance are both unknown.

use super::{Conjugate, Family};
use crate::distribution::Law;
use crate::numeric::special::{LN_ROOT_TWO_PI, log_rising};

/// A normal observation with θ = [mean, variance]. Its conjugate prior is [`NormalInvGamma`].
#[derive(Debug, Clone, Copy)]
pub struct MeanAndVariance;

impl Family for MeanAndVariance {
    type Parameter = [f64; 2];
    type Observation = f64;
    type Statistic = [f64; 2];

    fn name(&self) -> &str {
        "normal with unknown variance"
    }
    fn statistic(&self, x: f64) -> [f64; 2] {
        [x, x * x]
    }
    fn natural(&self, [mean, variance]: [f64; 2]) -> [f64; 2] {
        [mean / variance, -0.5 / variance]
    }
    fn log_partition(&self, [mean, variance]: [f64; 2]) -> f64 {
        0.5 * (mean * mean / variance + variance.ln())
    }
    fn log_base(&self, _x: f64) -> f64 {
        -LN_ROOT_TWO_PI
    }
    fn log_carrier(&self, [_, variance]: [f64; 2]) -> f64 {
        -variance.ln()
    }
}

/// What a sample says about its mean and variance.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Scatter {
    /// The number of observations.
    pub count: f64,
    /// Their mean.
    pub mean: f64,
    /// The sum of their squared deviations from it.
    pub squares: f64,
}

impl Scatter {
    /// Takes in a value that was seen this many times (Welford's update).
    pub fn add(&mut self, x: f64, times: f64) {
        if times > 0.0 {
            let (deviation, share) = (x - self.mean, times / (self.count + times));
            self.squares += self.count * share * deviation * deviation;
            self.mean += share * deviation;
            self.count += times;
        }
    }

    /// The total of T(x − origin), and the count.
    fn about(self, origin: f64) -> Conjugate<[f64; 2]> {
        let mut totals = Conjugate::new(MeanAndVariance.statistic(self.mean - origin), self.count);
        totals.total[1] += self.squares;
        totals
    }
}

/// The variance is invgamma(shape, scale), and given that, the mean is normal(mean, √(variance/k)).
///
/// ```
/// let prior = wald::NormalInvGamma { mean: 0.0, k: 1.0, shape: 2.0, scale: 3.0 };
/// let posterior = prior.update(wald::Scatter { count: 4.0, mean: 3.0, squares: 14.0 });
/// assert_eq!((posterior.mean, posterior.k, posterior.shape), (2.4, 5.0, 4.0));
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs, reason = "the fields are the textbook parameters")]
pub struct NormalInvGamma {
    pub mean: f64,
    pub k: f64,
    pub shape: f64,
    pub scale: f64,
}

impl NormalInvGamma {
    /// The density 1/variance, Jeffreys's choice for a location and a scale. It gives Student's t interval.
    pub const JEFFREYS: Self = Self { mean: 0.0, k: 0.0, shape: -0.5, scale: 0.0 };
    /// Constant density in the mean and the variance.
    pub const FLAT: Self = Self { shape: -1.5, ..Self::JEFFREYS };

    /// Whether it integrates to 1.
    pub fn is_proper(&self) -> bool {
        self.k > 0.0 && self.shape > 0.0 && self.scale > 0.0
    }

    /// The posterior. The prior is k pseudo-observations, and 2 shape − k is a power of the carrier, so it stays.
    pub fn update(self, sample: Scatter) -> Self {
        if sample.count == 0.0 {
            return self;
        }
        // T is measured from the posterior mean, where Σ x² loses no digits to the mean's square.
        let origin = (self.k * self.mean + sample.count * sample.mean) / (self.k + sample.count);
        let pseudo_sample = Scatter { count: self.k, mean: self.mean, squares: 2.0 * self.scale };
        let posterior = pseudo_sample.about(origin).update(&sample.about(origin).total, sample.count);
        let offset = posterior.mean()[0];
        let squares = posterior.total[1] - posterior.total[0] * offset;
        let shape = self.shape + 0.5 * sample.count;
        Self { mean: origin + offset, k: posterior.strength, shape, scale: 0.5 * squares }
    }

    /// The law of the average of this many new observations. With infinitely many, that is the law of the mean.
    pub fn average_of(&self, count: f64) -> Law {
        let scale = (self.scale / self.shape).sqrt() * (1.0 / self.k + 1.0 / count).sqrt();
        Law::Student { centre: self.mean, scale, df: 2.0 * self.shape }
    }

    /// The joint log-density of a sample's values, under a proper prior.
    pub fn log_marginal(&self, sample: Scatter) -> f64 {
        let (n, half) = (sample.count, 0.5 * sample.count);
        let added = 0.5 * (sample.squares + (sample.mean - self.mean).powi(2) * n * self.k / (self.k + n));
        let of_variance =
            log_rising(self.shape, half) - self.shape * (added / self.scale).ln_1p() - half * (self.scale + added).ln();
        of_variance - 0.5 * (n / self.k).ln_1p() - n * LN_ROOT_TWO_PI
    }
}
