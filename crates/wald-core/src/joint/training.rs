//! The rows that a prior is learnt from, and their likelihood under a mixture.

use super::factor::{Factor, Scores};
use super::metrics::Rows;
use super::pieces::normalise;
use super::{Matrix, Metrics, Mixture, MultiNormal};
use crate::numeric::special::normal_below_inverse;
use crate::numeric::threads::Share;
use crate::numeric::vector::{add_scaled, dot};
use crate::posterior::{Lanes, Sample, WIDTH};
use crate::{Monitor, lanes};

/// Blocks that one thread takes at a time.
const STRETCH: usize = 16;

/// Where most of one metric's values lie, by measures that an outlier cannot move.
#[derive(Clone, Copy)]
pub(super) struct Bulk {
    pub centre: f64,
    /// The variance of the raw values, and at least `noise`.
    pub variance: f64,
    /// A typical squared standard error, which is never 0.
    pub noise: f64,
}

fn quantile(mut values: Vec<f64>, share: f64) -> Option<f64> {
    let place = (share * values.len().checked_sub(1)? as f64).round() as usize;
    Some(*values.select_nth_unstable_by(place, f64::total_cmp).1)
}

impl Bulk {
    fn of(column: &Sample, counts: impl Fn(usize) -> bool) -> Self {
        // Exact values are given this share of the variance as their noise.
        const EXACT: f64 = 1e-6;
        let seen = || (0..column.len()).filter(|&row| !column.x[row].is_nan() && counts(row));
        let centre = quantile(seen().map(|row| column.x[row]).collect(), 0.5).unwrap_or(0.0);
        let distances = seen().map(|row| (column.x[row] - centre).abs()).filter(|distance| *distance > 0.0);
        let sd = quantile(distances.collect(), 0.6).map(|distance| distance / normal_below_inverse(0.8));
        let noises = seen().map(|row| 1.0 / column.size[row]).filter(|noise| *noise > 0.0);
        let noise = quantile(noises.collect(), 0.5).unwrap_or(EXACT * sd.unwrap_or(1.0).powi(2));
        Self { centre, variance: sd.unwrap_or(0.0).powi(2).max(noise), noise }
    }
}

pub(super) struct Training<'a> {
    /// Blocks of rows, each row with the number of units that it counts for.
    pub blocks: Vec<(Rows, Lanes)>,
    pub pattern: &'a Matrix,
    pub bulk: Vec<Bulk>,
    /// The number of units in all.
    pub count: f64,
    pub monitor: Monitor,
}

/// The work of one row under one component.
fn row_work(size: usize) -> usize {
    10 + size * size * (size + 12) / 16
}

impl<'a> Training<'a> {
    /// The table's rows, or a sample of them if there are very many.
    pub fn new(metrics: &'a Metrics, frequency: Option<&[f64]>, monitor: Monitor) -> Self {
        // An exact value gets this share of the usual standard error, which keeps the likelihood bounded.
        const EXACT: f64 = 1e-3;
        let units = |row: usize| if metrics.has(row) { frequency.map_or(1.0, |counts| counts[row]) } else { 0.0 };
        let bulk: Vec<Bulk> =
            metrics.columns.iter().shared_map(1, |column| Bulk::of(column, |row| units(row) > 0.0)).collect();
        let sample = sample(metrics, &bulk, (0..metrics.units()).map(units).collect());
        let block = |chosen: &[(usize, f64)]| {
            let mut rows = metrics.rows(chosen.iter().map(|row| row.0));
            for (cells, bulk) in rows.metrics.iter_mut().zip(&bulk) {
                let least = EXACT * bulk.noise.sqrt();
                cells.se = lanes!(|i| if cells.se[i] == 0.0 { cells.seen[i] * least } else { cells.se[i] });
            }
            (rows, lanes!(|i| chosen.get(i).map_or(0.0, |row| row.1)))
        };
        let blocks = sample.chunks(WIDTH).map(block).collect();
        Self { blocks, pattern: &metrics.pattern, bulk, count: sample.iter().map(|row| row.1).sum(), monitor }
    }

    pub fn size(&self) -> usize {
        self.bulk.len()
    }

    /// A diagonal matrix, with something of each metric's bulk.
    pub fn diagonal(&self, of: impl Fn(&Bulk) -> f64) -> Matrix {
        Matrix::diagonal(&self.bulk.iter().map(of).collect::<Vec<_>>())
    }

    /// The errors' correlations in an average row, drawn in where rows with missing cells would leave them indefinite.
    pub fn correlation(&self) -> Matrix {
        let scale = self.blocks.iter().map(|(rows, counts)| dot(&rows.scale, counts)).sum::<f64>() / self.count;
        let scale = scale.max(-1.0 / self.size() as f64);
        Matrix::new(self.size(), |i, j| if i == j { 1.0 } else { scale * self.pattern[[i, j]] })
    }

    /// Unrelated metrics, as wide as the bulk of the rows suggests.
    pub fn typical(&self) -> MultiNormal {
        let covariance = self.diagonal(|bulk| (bulk.variance - bulk.noise).max(0.25 * bulk.variance));
        MultiNormal { mean: self.bulk.iter().map(|bulk| bulk.centre).collect(), covariance }
    }

    /// The same rows without the cells that are this many sds from the bulk, if there are any.
    pub fn within(&self, reach: f64) -> Option<Self> {
        let near = |rows: &Rows| rows.within(reach, |j| (self.bulk[j].centre, self.bulk[j].variance));
        let blocks: Vec<_> = self.blocks.iter().map(|(rows, counts)| (near(rows), *counts)).collect();
        let same = |a: &Rows, b: &Rows| a.metrics.iter().zip(&b.metrics).all(|(a, b)| a.seen == b.seen);
        let changed = !blocks.iter().zip(&self.blocks).all(|(a, b)| same(&a.0, &b.0));
        changed.then(|| Self { blocks, bulk: self.bulk.clone(), monitor: self.monitor.clone(), ..*self })
    }

    /// The log-likelihood of a mixture, and each component's scores.
    pub fn score(&self, mixture: &Mixture) -> (f64, Vec<Scores>) {
        self.monitor.afford(self.blocks.len() * WIDTH * mixture.len() * row_work(self.size()));
        let stretches: Vec<_> = self.blocks.chunks(STRETCH).collect();
        let mut stretches = stretches.into_iter().shared_map(1, |stretch| self.score_stretch(stretch, mixture));
        let (mut total, mut sums) = stretches.next().unwrap_or_default();
        for (log_likelihood, scores) in stretches {
            total += log_likelihood;
            for (sum, more) in sums.iter_mut().zip(scores) {
                sum.count += more.count;
                add_scaled(&mut sum.pull, 1.0, &more.pull);
                add_scaled(&mut sum.scatter, 1.0, &more.scatter);
                add_scaled(&mut sum.precision, 1.0, &more.precision);
            }
        }
        (total, sums)
    }

    fn score_stretch(&self, blocks: &[(Rows, Lanes)], mixture: &Mixture) -> (f64, Vec<Scores>) {
        let mut spare = Factor::blank(self.size());
        let mut factors = vec![spare.clone(); mixture.len()];
        let mut shares = vec![[0.0; WIDTH]; mixture.len()];
        let (mut total, mut scores) = (0.0, vec![Scores::zero(self.size()); mixture.len()]);
        for (rows, counts) in blocks {
            for ((factor, share), (weight, normal)) in factors.iter_mut().zip(&mut shares).zip(mixture) {
                factor.set(rows, self.pattern, normal);
                let log_weight = weight.ln();
                *share = lanes!(|i| log_weight + factor.log_density[i]);
            }
            let logs = normalise(&mut shares);
            total += vectorised!(dot(counts, &logs));
            for ((factor, share), scores) in factors.iter().zip(&shares).zip(&mut scores) {
                factor.add_scores(rows, &lanes!(|i| counts[i] * share[i]), scores, &mut spare);
            }
        }
        (total, scores)
    }
}

/// The rows to learn from, each with the units that it counts for.
///
/// Past some tens of thousands, more rows gain under 0.5% in squared error. A sample favours the rows far from the
/// bulk, which alone show the tails, and counts each for that much less.
fn sample(metrics: &Metrics, bulk: &[Bulk], units: Vec<f64>) -> Vec<(usize, f64)> {
    const GOLDEN: f64 = 0.618_033_988_749_894_9;
    let most = (4e6 / row_work(bulk.len()) as f64).clamp(20_000.0, 50_000.0);
    let present = || units.iter().copied().enumerate().filter(|row| row.1 > 0.0);
    if present().count() as f64 <= most {
        return present().collect();
    }
    let farthest = |row: usize| {
        let distance = |(column, bulk): (&Sample, &Bulk)| {
            (column.x[row] - bulk.centre).powi(2) / (bulk.variance + 1.0 / column.size[row])
        };
        crate::numeric::largest(metrics.columns.iter().zip(bulk).map(distance))
    };
    let thinning = present().map(|row| row.1).sum::<f64>() / most;
    let claims: Vec<f64> =
        present().map(|(row, units)| units * (farthest(row) / 9.0).clamp(1.0, thinning.max(1.0))).collect();
    let rate = most / claims.iter().sum::<f64>();
    let draw = |((row, units), claim): ((usize, f64), &f64)| {
        let chance = (rate * claim).min(1.0);
        ((row as f64 * GOLDEN).fract() < chance).then(|| (row, units / chance * rate.min(1.0)))
    };
    present().zip(&claims).filter_map(draw).collect()
}
