//! Priors for a vector of means.

use super::{Hedge, Matrix};
use crate::Result;

/// A normal distribution of a vector.
#[derive(Debug, Clone, PartialEq)]
pub struct MultiNormal {
    /// μ.
    pub mean: Vec<f64>,
    /// Σ.
    pub covariance: Matrix,
}

/// Normal components, each with its probability.
pub type Mixture = Vec<(f64, MultiNormal)>;

/// What is believed about a unit's true values.
#[derive(Debug, Clone, PartialEq)]
pub struct JointPrior {
    /// A mixture of normals. With no component, the prior is flat.
    pub mixture: Mixture,
    /// A second model, whose posteriors are mixed in.
    pub hedge: Option<Hedge>,
}

impl MultiNormal {
    /// The distribution with these means, sds and correlations.
    pub fn new(mean: Vec<f64>, sd: &[f64], correlation: &Matrix) -> Self {
        Self { mean, covariance: Matrix::new(sd.len(), |i, j| sd[i] * sd[j] * correlation[[i, j]]) }
    }

    /// The normal with a mixture's mean and covariance.
    pub fn matching(mixture: &Mixture) -> Self {
        let average = |of: &dyn Fn(&Self) -> f64| mixture.iter().map(|(weight, part)| weight * of(part)).sum::<f64>();
        let size = mixture[0].1.mean.len();
        let mean: Vec<f64> = (0..size).map(|i| average(&|part| part.mean[i])).collect();
        let second = |i: usize, j: usize| {
            average(&|part| part.covariance[[i, j]] + (part.mean[i] - mean[i]) * (part.mean[j] - mean[j]))
        };
        Self { covariance: Matrix::new(size, second), mean }
    }

    /// The distribution of the metrics at these places.
    pub fn select(&self, places: &[usize]) -> Self {
        Self { mean: places.iter().map(|&j| self.mean[j]).collect(), covariance: self.covariance.select(places) }
    }

    /// The same, with `factor` times a matrix added to its covariance.
    pub(super) fn widened(&self, factor: f64, extra: &Matrix) -> Self {
        Self { mean: self.mean.clone(), covariance: self.covariance.plus(factor, extra) }
    }

    /// Refuses anything but a distribution of this many metrics.
    pub(super) fn check(&self, metrics: usize) -> Result<()> {
        let Self { mean, covariance } = self;
        require!(
            mean.len() == metrics && covariance.size() == metrics,
            "the prior is for {} metrics, and there are {metrics}",
            if mean.len() == metrics { covariance.size() } else { mean.len() }
        );
        let finite = mean.iter().chain(covariance.rows().flatten()).all(|value| value.is_finite());
        require!(finite, "the prior's means and covariances must be finite");
        // A learnt covariance may be singular to within rounding.
        const SLACK: f64 = 1e-10;
        let padded = Matrix::new(metrics, |i, j| covariance[[i, j]] * if i == j { 1.0 + SLACK } else { 1.0 });
        require!(
            *covariance == covariance.transposed() && padded.definite_size() == metrics,
            "the prior's covariance matrix is not symmetric and positive definite"
        );
        Ok(())
    }
}

impl From<MultiNormal> for JointPrior {
    fn from(normal: MultiNormal) -> Self {
        Self { mixture: vec![(1.0, normal)], hedge: None }
    }
}

impl JointPrior {
    /// Constant density, under which each estimate is its raw value.
    pub const FLAT: Self = Self { mixture: Vec::new(), hedge: None };

    /// The prior of the metrics at these places.
    pub fn select(&self, places: &[usize]) -> Self {
        let hedge = |hedge: &Hedge| Hedge {
            shares: places.iter().map(|&j| hedge.shares[j]).collect(),
            marginals: places.iter().map(|&j| hedge.marginals[j].clone()).collect(),
            dependence: hedge.dependence.select(places),
        };
        let mixture = self.mixture.iter().map(|(weight, part)| (*weight, part.select(places))).collect();
        Self { mixture, hedge: self.hedge.as_ref().map(hedge) }
    }

    /// Refuses anything but a prior for this many metrics.
    pub fn check(&self, metrics: usize) -> Result<()> {
        if !self.mixture.is_empty() {
            check_weights(self.mixture.iter().map(|part| part.0))?;
        }
        self.mixture.iter().try_for_each(|part| part.1.check(metrics))?;
        self.hedge.as_ref().map_or(Ok(()), |hedge| hedge.check(metrics))
    }
}

pub(super) fn check_weights(weights: impl Iterator<Item = f64> + Clone) -> Result<()> {
    /// A file's weights may have been rounded.
    const SLACK: f64 = 1e-9;
    let whole = (weights.clone().sum::<f64>() - 1.0).abs() < SLACK;
    require!(whole && weights.clone().all(|weight| weight > 0.0), "a mixture's weights must be positive, and sum to 1");
    Ok(())
}
