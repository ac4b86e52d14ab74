//! Counts in several categories, with probabilities θ.

use super::{Binomial, Conjugate, Family, SharedFamily, whole};
use crate::Result;
use crate::distribution::Law;
use crate::numeric::MAGNITUDES;
use crate::numeric::special::{count_peak, deviance, gamma_peak, ln_gamma};
use crate::words::exact;

/// Counts in several categories, with probabilities θ. Its conjugate prior is the Dirichlet, with α = kμ.
///
/// ```
/// use wald::{Conjugate, Family, Multinomial};
/// let prior = Conjugate { total: vec![1.0, 1.0, 2.0], strength: 4.0 };
/// assert_eq!(Multinomial.observe(prior, vec![3.0, 0.0, 9.0]).mean(), [0.25, 0.0625, 0.6875]);
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Multinomial;

impl Family for Multinomial {
    type Parameter = Vec<f64>;
    type Observation = Vec<f64>;
    type Statistic = Vec<f64>;

    fn name(&self) -> &str {
        "multinomial"
    }
    fn statistic(&self, counts: Vec<f64>) -> Vec<f64> {
        counts
    }
    fn natural(&self, theta: Vec<f64>) -> Vec<f64> {
        theta.into_iter().map(f64::ln).collect()
    }
    fn log_partition(&self, theta: Vec<f64>) -> f64 {
        theta.iter().sum::<f64>().ln()
    }
    fn log_base(&self, counts: Vec<f64>) -> f64 {
        ln_gamma(counts.iter().sum::<f64>() + 1.0) - counts.iter().map(|x| ln_gamma(x + 1.0)).sum::<f64>()
    }
    fn log_carrier(&self, theta: Vec<f64>) -> f64 {
        -theta.into_iter().map(f64::ln).sum::<f64>()
    }

    /// Each trial is one observation.
    fn observe(&self, prior: Dirichlet, counts: Vec<f64>) -> Dirichlet {
        prior.update(&counts, counts.iter().sum())
    }
}

impl Multinomial {
    /// The count that a value is, up to rounding.
    #[inline]
    pub fn count(value: f64) -> Result<f64> {
        require!(value >= 0.0, "the value {} is below 0, the least that `multinomial` can give", exact(value));
        require!(value <= *MAGNITUDES.end(), "the value {} is past the limit of 1e100; correct it", exact(value));
        match whole(value) {
            Some(count) => Ok(count),
            None => refuse!("the value {} is not a whole number; `multinomial` needs the count itself", exact(value)),
        }
    }

    /// The model of one category's count among so many trials, in which losses and predictions are stated.
    pub fn category() -> SharedFamily {
        std::sync::Arc::new(Binomial)
    }
}

/// A Dirichlet distribution, whose `total` is α.
pub type Dirichlet = Conjugate<Vec<f64>>;

impl Dirichlet {
    /// The law with these pseudo-counts, one for each category.
    pub fn from_alpha(alpha: Vec<f64>) -> Self {
        Self { strength: alpha.iter().sum(), total: alpha }
    }

    /// Whether it integrates to 1.
    pub fn is_proper(&self) -> bool {
        self.total.iter().all(|alpha| *alpha > 0.0)
    }

    /// The law of one category's probability.
    pub fn marginal(&self, category: usize) -> Law {
        Law::Beta { alpha: self.total[category], beta: others(&self.total, category) }
    }

    /// The log-probability of these counts: likelihood × prior / posterior, taken at the posterior mean.
    pub fn log_marginal(&self, counts: &[f64]) -> f64 {
        let posterior = Multinomial.observe(self.clone(), counts.to_vec());
        let trials: f64 = counts.iter().sum();
        let category = |((&x, &alpha), theta): ((&f64, &f64), f64)| {
            let misfit = |count: f64, total: f64| deviance(count, total * theta, (total * theta).ln());
            count_peak(x) - misfit(x, trials) + gamma_peak(alpha) - misfit(alpha, self.strength) - gamma_peak(alpha + x)
        };
        let categories: f64 = counts.iter().zip(&self.total).zip(posterior.mean()).map(category).sum();
        categories - count_peak(trials) - gamma_peak(self.strength) + gamma_peak(posterior.strength)
    }
}

/// The sum of all values but one. Subtracting it from the total would lose the small beside the huge.
pub fn others(values: &[f64], but: usize) -> f64 {
    values[..but].iter().chain(&values[but + 1..]).sum()
}
