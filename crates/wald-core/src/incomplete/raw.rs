//! Raw rows in groups: the one-way random-effects model, and with weights the Bühlmann–Straub model.
//!
//! A row of weight w is normal about its group's θ, with variance σ²/w. A group comes down to its weighted mean and its
//! own estimate of σ², which is moderated across the groups. What is left is a row under Student's t.

use super::{Membership, StudentRows, VariancePrior};
use crate::numeric::special::{LN_ROOT_TWO_PI, log_rising};
use crate::{NormalInvGamma, Result, Scatter};

/// Rows are skewed if their skewness is this many standard errors from 0. A false alarm costs little, since the
/// skewness is then small.
const SURE: f64 = 2.0;
/// By Cochran's rule, a sample's own variance suits its mean only once it has 25 rows for each unit of skewness squared.
/// A short sample shows only part of its skewness γ, and the less the greater that is, so this is twice as many, and
/// is multiplied by 1 + γ².
const DF_PER_SKEWNESS: f64 = 50.0;
/// Past this skewness, the means' long tail and their uneven noise would be taken for clusters of groups.
const STRONG_SKEWNESS: f64 = 0.4;

/// What groups of raw rows say about their means and variances.
///
/// ```
/// use wald::incomplete::{Membership, RawGroups};
/// let members = Membership { of_row: &[0, 0, 1, 1, 2], samples: 3, frequency: None };
/// let groups = RawGroups::new(&[1.0, 3.0, 4.0, 8.0, 5.0], None, members);
/// let rows = groups.moderated(&groups.variance_prior()?);
/// // The group of one borrows its variance from the others.
/// assert!(rows.sample.x[2] == 5.0 && rows.df[2] > 0.0);
/// # Ok::<(), wald::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct RawGroups {
    /// Each group's total weight, weighted mean, and weighted sum of squares about it.
    pub scatters: Vec<Scatter>,
    /// The rows in each that have some weight.
    pub rows: Vec<f64>,
    /// The skewness of the rows within their groups, if it is clearly not 0. A group's variance then rises and falls with
    /// the error in its mean, and so misleads.
    pub skewness: Option<f64>,
    /// Σ ln w over each group's rows.
    log_weights: Vec<f64>,
}

impl RawGroups {
    /// Summarises the rows. A row of weight 0 says nothing.
    pub fn new(values: &[f64], weights: Option<&[f64]>, members: Membership) -> Self {
        let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
        let used = || members.rows().filter(|(row, ..)| weight(*row) > 0.0);
        let mut scatters = vec![Scatter::default(); members.samples];
        let mut rows = vec![0.0; members.samples];
        let mut log_weights = vec![0.0; members.samples];
        for (row, group, times) in used() {
            scatters[group].add(values[row], times * weight(row));
            rows[group] += times;
            log_weights[group] += weights.map_or(0.0, |weights| times * weights[row].ln());
        }
        let mut cubes = vec![0.0; members.samples];
        for (row, group, times) in used() {
            let Scatter { mean, squares, .. } = scatters[group];
            cubes[group] += times * ((values[row] - mean) * (weight(row) * rows[group] / squares).sqrt()).powi(3);
        }
        Self { skewness: clear_skewness(&cubes, &rows), scatters, rows, log_weights }
    }

    /// Whether the means are too far from normal to show the shape of their prior.
    pub fn are_strongly_skewed(&self) -> bool {
        self.skewness.is_some_and(|skewness| skewness.abs() > STRONG_SKEWNESS)
    }

    /// Each group's estimate of σ², and its degrees of freedom.
    fn variances(&self) -> (Vec<f64>, Vec<f64>) {
        let df = self.rows.iter().map(|rows| (rows - 1.0).max(0.0));
        self.scatters
            .iter()
            .zip(df)
            .map(|(scatter, df)| (if df > 0.0 { scatter.squares / df } else { 0.0 }, df))
            .unzip()
    }

    /// How σ² varies from group to group. The more skewed the rows, the more all lean on their pooled variance.
    pub fn variance_prior(&self) -> Result<VariancePrior> {
        let (variances, df) = self.variances();
        require!(
            variances.iter().any(|variance| *variance > 0.0),
            "no group has two values that differ, so the rows' variance cannot be learnt; give their sd, as in normal(2)"
        );
        let learnt = VariancePrior::learn(&variances, &df, None, false)?;
        let Some(skewness) = self.skewness else { return Ok(learnt) };
        let total_df: f64 = df.iter().sum();
        let pooled = self.scatters.iter().map(|scatter| scatter.squares).sum::<f64>() / total_df;
        let needed = (DF_PER_SKEWNESS * skewness.powi(2) * (1.0 + skewness.powi(2))).min(total_df);
        Ok(if needed > learnt.df { VariancePrior { df: needed, scale: pooled, power: 0.0 } } else { learnt })
    }

    /// Each group's mean, with its moderated standard error. A group with no weight says nothing.
    pub fn moderated(&self, prior: &VariancePrior) -> StudentRows {
        let (variances, df) = self.variances();
        let mut rows = StudentRows::default();
        for ((scatter, variance), df) in self.scatters.iter().zip(variances).zip(df) {
            let (variance, df) = prior.moderate(variance, df);
            rows.push(scatter.mean, scatter.count / variance, df);
        }
        rows
    }

    /// One group's posterior under a prior of its own for both its mean and its variance. The weights count towards the
    /// mean, and only the number of rows towards the variance.
    pub fn posterior(&self, group: usize, prior: &NormalInvGamma) -> NormalInvGamma {
        NormalInvGamma { shape: prior.shape + 0.5 * self.rows[group], ..prior.update(self.scatters[group]) }
    }

    /// The joint log-density of one group's rows under such a prior, if it is proper.
    pub fn log_marginal(&self, group: usize, prior: &NormalInvGamma) -> f64 {
        let (sample, rows) = (self.scatters[group], self.rows[group]);
        if rows == 0.0 {
            return 0.0;
        }
        // Weights scaled to a mean of 1 leave the mean's posterior as it was, if the variance and k are scaled with them.
        let factor = rows / sample.count;
        let scaled = NormalInvGamma { k: prior.k * factor, scale: prior.scale * factor, ..*prior };
        let of_weights = 0.5 * (self.log_weights[group] + rows * factor.ln());
        scaled.log_marginal(Scatter { count: rows, squares: sample.squares * factor, ..sample }) + of_weights
    }

    /// The log-density of the rows about their groups' means. With that of the means, it is the rows' own.
    pub fn log_density_within(&self, prior: &VariancePrior) -> f64 {
        let of_group = |group: usize| {
            let (scatter, half) = (self.scatters[group], 0.5 * (self.rows[group] - 1.0).max(0.0));
            let shape = 0.5 * prior.df;
            let misfit = 0.5 * scatter.squares / prior.scale;
            let of_variance = log_rising(shape, half) - half * shape.ln() - (shape + half) * (misfit / shape).ln_1p();
            let of_weights = 0.5 * (self.log_weights[group] - scatter.count.ln());
            of_variance + of_weights - half * (prior.scale.ln() + 2.0 * LN_ROOT_TWO_PI)
        };
        (0..self.rows.len()).filter(|&group| self.rows[group] > 0.0).map(of_group).sum()
    }
}

/// The groups' mean skewness, if it is clearly not 0, from each one's sum of cubed standardised residuals.
///
/// Each group is measured in its own sd, so neither unequal variances nor one wild row can pass for skewness.
fn clear_skewness(cubes: &[f64], rows: &[f64]) -> Option<f64> {
    // The residuals of a pair mirror each other, whatever the shape.
    let groups = cubes.iter().zip(rows).filter(|(cubes, rows)| **rows > 2.0 && cubes.is_finite());
    // A group's weight, its adjusted skewness G₁, and the variance of that among normal rows.
    let adjusted = |(cubes, &n): (&f64, &f64)| {
        let variance = 6.0 * n * (n - 1.0) / ((n - 2.0) * (n + 1.0) * (n + 3.0));
        (n - 2.0, cubes / n * (n * (n - 1.0)).sqrt() / (n - 2.0), variance)
    };
    let total = |of: &dyn Fn((f64, f64, f64)) -> f64| groups.clone().map(adjusted).map(of).sum::<f64>();
    let weight = total(&|(weight, ..)| weight);
    let mean = total(&|(weight, skewness, _)| weight * skewness) / weight;
    let if_normal = total(&|(weight, _, variance)| weight * weight * variance);
    let as_seen = total(&|(weight, skewness, _)| (weight * (skewness - mean)).powi(2));
    (mean.abs() * weight > SURE * if_normal.max(as_seen).sqrt()).then_some(mean)
}
