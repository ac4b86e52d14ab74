//! A whole table's posteriors for each metric, and for linear combinations of them.

use super::factor::Factor;
use super::hedge::{Hedged, unit};
use super::metrics::Rows;
use super::pieces::{Piece, Pieces, normalise};
use super::{JointPrior, Matrix, Metrics};
use crate::numeric::threads::Share;
use crate::posterior::{Block, Lanes, Question, WIDTH, over_stretches};
use crate::{Distribution, Posteriors, Result, lanes};
use std::ops::Range;

/// Rows that one thread takes at a time.
const STRETCH: usize = 16 * WIDTH;

/// A block of rows under a prior.
pub(super) struct Update<'a> {
    prior: &'a JointPrior,
    rows: &'a Rows,
    pattern: &'a Matrix,
    factors: Vec<Factor>,
    /// Each component's posterior probability.
    weights: Vec<Lanes>,
    log_density: Lanes,
    pub hedged: Option<Hedged<'a>>,
}

impl<'a> Update<'a> {
    pub fn new(prior: &'a JointPrior, rows: &'a Rows, pattern: &'a Matrix) -> Self {
        let factors: Vec<Factor> = prior.mixture.iter().map(|part| Factor::new(rows, pattern, &part.1)).collect();
        let log = |(factor, log_weight): (&Factor, f64)| lanes!(|i| log_weight + factor.log_density[i]);
        let mut weights: Vec<Lanes> =
            factors.iter().zip(prior.mixture.iter().map(|part| part.0.ln())).map(log).collect();
        let log_density = normalise(&mut weights);
        let hedged = prior.hedge.as_ref().map(|hedge| Hedged::new(hedge, rows, pattern));
        Self { prior, rows, pattern, factors, weights, log_density, hedged }
    }

    /// The posterior of a·θ under the mixture alone.
    pub fn under_mixture(&self, a: &[f64]) -> Pieces {
        let parts = self.prior.mixture.iter().zip(&self.factors).zip(&self.weights);
        let piece = |(((_, normal), factor), weight): ((&(f64, _), &Factor), &Lanes)| Piece {
            weight: *weight,
            ..factor.posterior(self.rows, self.pattern, normal, a)
        };
        Pieces(parts.map(piece).collect())
    }

    /// Each row's posterior mean of something that each component has.
    pub fn average(&self, values: &[f64]) -> Lanes {
        let terms = self.weights.iter().zip(values);
        terms.fold([0.0; WIDTH], |sum, (weight, value)| lanes!(|i| sum[i] + weight[i] * value))
    }

    /// N(a·x, aᵀS a), for a row that has every metric in a.
    fn under_flat(&self, a: &[f64]) -> Pieces {
        let used = || (0..a.len()).filter(|&j| a[j] != 0.0);
        let (mut mean, mut variance) = ([0.0; WIDTH], [0.0; WIDTH]);
        for j in used() {
            let cells = &self.rows.metrics[j];
            mean = lanes!(|i| if cells.seen[i] > 0.0 { mean[i] + a[j] * cells.x[i] } else { f64::NAN });
            for k in used() {
                let noise = self.rows.noise(self.pattern, j, k);
                variance = lanes!(|i| variance[i] + a[j] * a[k] * noise[i]);
            }
        }
        Pieces(vec![Piece::whole(mean, variance.map(|variance| variance.max(0.0)))])
    }

    pub fn metric(&self, hedged: &Hedged, j: usize) -> Pieces {
        let a = unit(self.rows.metrics.len(), j);
        Pieces::mixed(hedged.hedge.shares[j], || self.under_mixture(&a), || hedged.metric(j))
    }

    /// The posterior of a·θ. The hedge's share is its metrics' average, and the mean is a times their means.
    fn combination(&self, hedged: &Hedged, a: &[f64]) -> Pieces {
        let used: Vec<usize> = (0..a.len()).filter(|&j| a[j] != 0.0).collect();
        if let [j] = used[..]
            && a[j] == 1.0
        {
            return self.metric(hedged, j);
        }
        let (shares, spread) = (&hedged.hedge.shares, &hedged.hedge.dependence.covariance);
        let sizes = || used.iter().map(|&j| (a[j] * a[j] * spread[[j, j]], shares[j]));
        let share = sizes().map(|(size, share)| size * share).sum::<f64>() / sizes().map(|part| part.0).sum::<f64>();
        let mixed = Pieces::mixed(share, || self.under_mixture(a), || hedged.combination(a));
        if used.iter().all(|&j| shares[j] == share) {
            return mixed;
        }
        let mean = used.iter().fold([0.0; WIDTH], |sum, &j| {
            let own = self.metric(hedged, j).moments().mean;
            lanes!(|i| sum[i] + a[j] * own[i])
        });
        let variance = mixed.moments().variance;
        mixed.matched(&mean, &variance)
    }

    fn of(&self, marginals: &Marginals) -> Pieces {
        let a = &marginals.coefficients;
        let mut pieces = match &self.hedged {
            _ if self.factors.is_empty() => self.under_flat(a),
            Some(hedged) => self.combination(hedged, a),
            None => self.under_mixture(a),
        };
        let seen = self.rows.metrics.iter().fold([0.0; WIDTH], |count, cells| lanes!(|i| count[i] + cells.seen[i]));
        for piece in &mut pieces.0 {
            piece.mean = lanes!(|i| if seen[i] > 0.0 { piece.mean[i] + marginals.constant } else { f64::NAN });
        }
        pieces
    }
}

/// The posteriors of a table's units for all their metrics.
///
/// ```
/// use wald::joint::{Correlation, JointPosteriors, Matrix, Metrics, MultiNormal};
/// use wald::{Posteriors, posterior::Sample};
/// let columns = [2.0, f64::NAN].map(|x| Sample { x: vec![x], size: vec![1.0] });
/// let metrics = Metrics::new(&["a".into(), "b".into()], columns.into(), Correlation::Equal(0.0))?;
/// let prior = MultiNormal::new(vec![0.0; 2], &[1.0; 2], &Matrix::equicorrelated(2, 0.5)).into();
/// // The missing metric is estimated from the other.
/// let missing = JointPosteriors { prior: &prior, metrics: &metrics }.metric(1).of(0)?;
/// assert!((missing.unwrap().moments().0 - 0.5).abs() < 1e-12);
/// # Ok::<(), wald::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct JointPosteriors<'a> {
    /// The prior.
    pub prior: &'a JointPrior,
    /// Each unit's data.
    pub metrics: &'a Metrics,
}

/// Each unit's posterior for one metric, or for one linear combination of its metrics.
#[derive(Clone)]
pub struct Marginals<'a> {
    table: JointPosteriors<'a>,
    coefficients: Vec<f64>,
    constant: f64,
}

impl<'a> JointPosteriors<'a> {
    /// The posteriors of one metric.
    pub fn metric(self, index: usize) -> Marginals<'a> {
        self.combination(unit(self.metrics.columns.len(), index), 0.0)
    }

    /// The posteriors of `constant` + Σ `coefficients`ⱼ θⱼ. There is a coefficient for each metric, and one is not 0.
    pub fn combination(self, coefficients: Vec<f64>, constant: f64) -> Marginals<'a> {
        Marginals { table: self, coefficients, constant }
    }

    /// The log-density of all the observed cells under the prior's mixture, with each row counted this many times.
    pub fn log_likelihood(self, frequency: Option<&[f64]>) -> f64 {
        let units = self.metrics.units();
        let of_block = |first: usize| {
            let (rows, block) = (self.metrics.rows(first..units), first..units.min(first + WIDTH));
            let logs = Update::new(self.prior, &rows, &self.metrics.pattern).log_density;
            block.zip(logs).map(|(unit, log)| log * frequency.map_or(1.0, |counts| counts[unit].max(0.0))).sum::<f64>()
        };
        (0..units).step_by(WIDTH).shared_map::<f64>(1, of_block).sum()
    }

    /// The columns of [`Posteriors::answer`] for each of several marginals, which share the work on each row.
    pub fn answer_each(self, marginals: &[Marginals], question: &Question) -> Result<Vec<Vec<Vec<f64>>>> {
        let (units, width) = (self.metrics.units(), question.answers.len());
        let kernel = |first: usize, out: &mut [&mut [f64]]| {
            for start in (0..out[0].len()).step_by(WIDTH) {
                let (rows, count) = (self.metrics.rows(first + start..units), WIDTH.min(out[0].len() - start));
                let update = Update::new(self.prior, &rows, &self.metrics.pattern);
                for (marginals, out) in marginals.iter().zip(out.chunks_mut(width)) {
                    let answers =
                        marginals.answers(&update.of(marginals), first + start..first + start + count, question)?;
                    for (column, lanes) in out.iter_mut().zip(answers) {
                        column[start..start + count].copy_from_slice(&lanes[..count]);
                    }
                }
            }
            question.monitor.check()
        };
        // What the kernel leaves without a value is a missing row, or a metric that a flat prior cannot estimate.
        let general = |unit: usize, out: &mut [f64]| {
            out.fill(f64::NAN);
            for (marginals, out) in marginals.iter().zip(out.chunks_mut(width)).filter(|_| self.metrics.has(unit)) {
                let answers = marginals.answers(&marginals.pieces(unit), unit..unit + 1, question)?;
                out.iter_mut().zip(answers).for_each(|(value, lanes)| *value = lanes[0]);
            }
            Ok(())
        };
        let mut columns = over_stretches((units, width * marginals.len()), STRETCH, kernel, general)?.into_iter();
        Ok(marginals.iter().map(|_| columns.by_ref().take(width).collect()).collect())
    }
}

impl Marginals<'_> {
    /// Each answer for a block of these units. A row that the vector kernel cannot answer takes the general path.
    fn answers(&self, pieces: &Pieces, units: Range<usize>, question: &Question) -> Result<Vec<Lanes>> {
        let block = Block::can_answer(question).then(|| pieces.block());
        let quick =
            |&answer| block.as_ref().map_or([f64::NAN; WIDTH], |block| block.answer(answer, &question.cost.loss));
        let mut answers: Vec<Lanes> = question.answers.iter().map(quick).collect();
        for (lane, unit) in units.enumerate() {
            if !answers.iter().all(|lanes| lanes[lane].is_finite()) {
                let mut values = vec![f64::NAN; answers.len()];
                if let Some(posterior) = pieces.distribution(lane) {
                    question.describe(&posterior, f64::NAN, &mut values).map_err(|error| error.at_row(unit))?;
                }
                answers.iter_mut().zip(values).for_each(|(lanes, value)| lanes[lane] = value);
            }
        }
        Ok(answers)
    }

    fn pieces(&self, unit: usize) -> Pieces {
        let JointPosteriors { prior, metrics } = self.table;
        Update::new(prior, &metrics.rows([unit]), &metrics.pattern).of(self)
    }
}

impl Posteriors for Marginals<'_> {
    fn units(&self) -> usize {
        self.table.metrics.units()
    }

    fn of(&self, unit: usize) -> Result<Option<Distribution>> {
        Ok(self.pieces(unit).distribution(0))
    }

    fn answer(&self, question: &Question) -> Result<Vec<Vec<f64>>> {
        Ok(self.table.answer_each(std::slice::from_ref(self), question)?.remove(0))
    }
}
