//! Raw rows in groups: the one-way random-effects model, and with weights the Bühlmann–Straub model.
//!
//! A row of weight w is normal about its group's θ, with variance σ²/w. A group comes down to its weighted mean and its
//! own estimate of σ², which is moderated across the groups. What is left is a row under Student's t.

use super::{Membership, StudentRows, VariancePrior};
use crate::numeric::special::{LN_ROOT_TWO_PI, log_rising};
use crate::{NormalInvGamma, Result, Scatter};

/// Residuals are plainly skewed past this skewness, which is the exponential distribution's less a margin.
const PLAIN_SKEWNESS: f64 = 1.5;
/// And only if the cubes on one side outweigh the other's by this share of both, which long tails alone do not do.
const ONE_SIDED: f64 = 0.25;
/// And only on this many degrees of freedom, since on fewer one stray row would decide.
const FEWEST_FOR_SKEWNESS: f64 = 100.0;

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
    /// The skewness of the rows about their groups' means.
    pub skewness: f64,
    /// Whether that is plain. A group's variance then rises and falls with the error in its mean, and so misleads.
    pub skewed: bool,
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
        // The residuals of a pair mirror each other, whatever the shape, so only larger groups can show skewness.
        let telling = |group: &usize| rows[*group] > 2.0;
        let count: f64 = (0..members.samples).filter(telling).map(|group| rows[group]).sum();
        let squares: f64 = (0..members.samples).filter(telling).map(|group| scatters[group].squares).sum();
        let sd = (squares / count).sqrt();
        let (mut cubes, mut sizes) = (0.0, 0.0);
        for (row, group, times) in used().filter(|(_, group, _)| telling(group)) {
            let cube = times * (weight(row).sqrt() * (values[row] - scatters[group].mean) / sd).powi(3);
            cubes += cube;
            sizes += cube.abs();
        }
        let skewness = cubes / count;
        let skewed = skewness.abs() > PLAIN_SKEWNESS && cubes.abs() > ONE_SIDED * sizes && count > FEWEST_FOR_SKEWNESS;
        Self { scatters, rows, skewness, skewed, log_weights }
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

    /// How σ² varies from group to group. Skewed rows get one for all.
    pub fn variance_prior(&self) -> Result<VariancePrior> {
        let (variances, df) = self.variances();
        require!(
            variances.iter().any(|variance| *variance > 0.0),
            "no group has two values that differ, so the rows' variance cannot be learnt; give their sd, as in normal(2)"
        );
        if self.skewed {
            let squares: f64 = self.scatters.iter().map(|scatter| scatter.squares).sum();
            return Ok(VariancePrior::known(squares / df.iter().sum::<f64>()));
        }
        VariancePrior::learn(&variances, &df, None, false)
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
            let of_variance = match shape.is_finite() {
                true => log_rising(shape, half) - half * shape.ln() - (shape + half) * (misfit / shape).ln_1p(),
                false => -misfit,
            };
            let of_weights = 0.5 * (self.log_weights[group] - scatter.count.ln());
            of_variance + of_weights - half * (prior.scale.ln() + 2.0 * LN_ROOT_TWO_PI)
        };
        (0..self.rows.len()).filter(|&group| self.rows[group] > 0.0).map(of_group).sum()
    }
}
