//! A second model, for metrics that each have a shape of their own.
//!
//! Unrelated metrics with k components each would take a mixture of kᵖ. Here each metric has the prior that its column
//! alone gives, and the other metrics bear on it as they would under one normal distribution of them all. With no
//! correlation in that normal or in the errors, this is just a column at a time.

use super::factor::Factor;
use super::metrics::Rows;
use super::pieces::{Piece, Pieces, normalise};
use super::prior::check_weights;
use super::{Matrix, MultiNormal};
use crate::numeric::order::SortOn;
use crate::numeric::vector::ln;
use crate::posterior::{Lanes, WIDTH};
use crate::{Result, lanes};

/// A cell this many sds out is not normal, so it and the other metrics say nothing about each other.
const OUTLYING: f64 = 4.5;
/// The most components of a linear combination's posterior. Metrics that would pass it enter as normals.
const MOST_PIECES: usize = 100;

/// A prior for each metric alone, tied together by a normal distribution.
#[derive(Debug, Clone, PartialEq)]
pub struct Hedge {
    /// The share of each metric's posterior that comes from this model.
    pub shares: Vec<f64>,
    /// Each metric's own prior, as the probability, mean and sd of each normal component.
    pub marginals: Vec<Vec<[f64; 3]>>,
    /// How the metrics bear on each other.
    pub dependence: MultiNormal,
}

impl Hedge {
    pub(super) fn check(&self, metrics: usize) -> Result<()> {
        let complete = self.shares.len() == metrics && self.marginals.len() == metrics;
        require!(complete, "the prior needs a share and a marginal for each of its {metrics} metrics");
        require!(self.shares.iter().all(|share| (0.0..=1.0).contains(share)), "the prior's shares must be from 0 to 1");
        for marginal in &self.marginals {
            check_weights(marginal.iter().map(|part| part[0]))?;
            let sound = marginal.iter().all(|[_, mean, sd]| (mean + sd).is_finite() && *sd >= 0.0);
            require!(sound, "the prior's means and sds must be finite, and no sd may be negative");
        }
        self.dependence.check(metrics)
    }

    /// The posterior of metric j from its own cells alone.
    pub(super) fn alone(&self, rows: &Rows, j: usize) -> Pieces {
        let cells = &rows.metrics[j];
        self.update(j, &cells.x, &lanes!(|i| cells.seen[i] / (cells.se[i] * cells.se[i] + (1.0 - cells.seen[i]))))
    }

    /// Metric j's posterior from a normal observation of this precision, which may be 0 or infinite.
    fn update(&self, j: usize, x: &Lanes, precision: &Lanes) -> Pieces {
        let (mut logs, mut pieces) = (Vec::new(), Vec::new());
        vectorised!(for &[weight, centre, sd] in &self.marginals[j] {
            let (log_weight, variance) = (weight.ln(), sd * sd);
            // The shares of the prior's centre and of the observation.
            let pull = lanes!(|i| 1.0 / (1.0 + variance * precision[i]));
            let trust = lanes!(|i| variance * precision[i] * pull[i]);
            let exact = |i: usize| precision[i] == f64::INFINITY;
            let log = lanes!(|i| 0.5 * (ln(pull[i]) - (x[i] - centre) * (precision[i] * pull[i]) * (x[i] - centre)));
            logs.push(lanes!(|i| log_weight + if exact(i) { 0.0 } else { log[i] }));
            pieces.push(Piece {
                weight: [0.0; WIDTH],
                mean: lanes!(|i| if exact(i) { x[i] } else { pull[i] * centre + trust[i] * x[i] }),
                variance: lanes!(|i| if exact(i) { 0.0 } else { variance * pull[i] }),
            });
        });
        normalise(&mut logs);
        Pieces(pieces.into_iter().zip(logs).map(|(piece, weight)| Piece { weight, ..piece }).collect())
    }
}

/// A block of rows under a [`Hedge`].
pub(super) struct Hedged<'a> {
    pub hedge: &'a Hedge,
    pattern: &'a Matrix,
    rows: &'a Rows,
    /// The rows without their outlying cells.
    inliers: Rows,
    factor: Factor,
}

impl<'a> Hedged<'a> {
    pub fn new(hedge: &'a Hedge, rows: &'a Rows, pattern: &'a Matrix) -> Self {
        let normal = &hedge.dependence;
        let inliers = rows.within(OUTLYING, |j| (normal.mean[j], normal.covariance[[j, j]]));
        Self { hedge, pattern, rows, factor: Factor::new(&inliers, pattern, normal), inliers }
    }

    fn under_normal(&self, a: &[f64]) -> Piece {
        self.factor.posterior(&self.inliers, self.pattern, &self.hedge.dependence, a)
    }

    /// The posterior of metric j. Its posterior under the normal, divided by its prior there, is the likelihood of
    /// one observation that stands for the whole row.
    pub fn metric(&self, j: usize) -> Pieces {
        // What is left of 1/V − 1/Σⱼⱼ below this share of either is rounding.
        const ROUNDING: f64 = 1e-13;
        let (normal, cells) = (&self.hedge.dependence, &self.rows.metrics[j]);
        let Piece { mean, variance, .. } = self.under_normal(&unit(self.rows.metrics.len(), j));
        let (centre, spread) = (normal.mean[j], normal.covariance[[j, j]]);
        let learnt = lanes!(|i| 1.0 - variance[i] / spread);
        let observation = |i: usize| match learnt[i] > ROUNDING {
            _ if cells.seen[i] > self.inliers.metrics[j].seen[i] => (cells.x[i], cells.se[i].powi(-2)),
            true => (mean[i] + (mean[i] - centre) * (variance[i] / spread / learnt[i]), learnt[i] / variance[i]),
            false => (centre, 0.0),
        };
        self.hedge.update(j, &lanes!(|i| observation(i).0), &lanes!(|i| observation(i).1))
    }

    /// The posterior of a·θ. It has the shape of a sum of independent metrics, stretched to the variance that their
    /// correlations under the normal give it.
    pub fn combination(&self, a: &[f64]) -> Pieces {
        let mut used: Vec<usize> = (0..a.len()).filter(|&j| a[j] != 0.0).collect();
        let size = |j: usize| a[j] * a[j] * self.hedge.dependence.covariance[[j, j]];
        used.sort_on(|&j| -size(j));
        let mut sum = Pieces(vec![Piece::whole([0.0; WIDTH], [0.0; WIDTH])]);
        let mut independent = [0.0; WIDTH];
        for j in used {
            let own = self.metric(j);
            let own = if sum.0.len() * own.0.len() > MOST_PIECES { Pieces(vec![own.moments()]) } else { own };
            sum = sum.plus(a[j], &own);
            let variance = self.under_normal(&unit(a.len(), j)).variance;
            independent = lanes!(|i| independent[i] + a[j] * a[j] * variance[i]);
        }
        let (own, related) = (sum.moments(), self.under_normal(a).variance);
        let stretch = lanes!(|i| if independent[i] > 0.0 { related[i] / independent[i] } else { 1.0 });
        sum.matched(&own.mean, &lanes!(|i| own.variance[i] * stretch[i]))
    }
}

/// The coefficients that pick out one metric.
pub(super) fn unit(size: usize, j: usize) -> Vec<f64> {
    (0..size).map(|k| f64::from(k == j)).collect()
}
