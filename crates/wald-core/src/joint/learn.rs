//! A prior for several metrics, learnt from the table.
//!
//! Estimating a normal's mean and covariance from n rows gives back about (p + 1)/n of the error that it saves. Each
//! component is therefore widened by that share of Σ + S, which both shrinks less and lengthens the intervals.

use super::fit::Fitted;
use super::search::{grow, guarded};
use super::shares::{SquaredErrors, share_out};
use super::training::Training;
use super::{Hedge, JointPrior, Matrix, Metrics, Mixture, MultiNormal};
use crate::learn::Precision;
use crate::numeric::order::SortOn;
use crate::numeric::threads::Share;
use crate::numeric::vector::dot;
use crate::numeric::work::SECOND;
use crate::posterior::{Sample, WIDTH};
use crate::{Law, Monitor, Normal, Result, SharedFamily};

/// The work after which the mixture grows no further.
const MOST_WORK: usize = 15 * SECOND;
/// A cell this many sds from its column's bulk takes no part in the hedge's normal.
const OUTLYING: f64 = 5.0;
/// The widening, over the share of error that learning gives back. A row has drawn the fit towards itself already.
const CAUTION: f64 = 2.0;
/// The gain in log-likelihood at which one normal is fitted.
const TOLERANCE: f64 = 1e-4;

/// A learnt prior, and what it shows.
#[derive(Debug, Clone)]
pub struct LearntJointly {
    /// The prior, widened for what is still unknown.
    pub prior: JointPrior,
    /// The mean and the covariance of the true values, as they were fitted.
    pub population: MultiNormal,
    /// What each metric's observed cells are expected to err by.
    pub errors: Vec<SquaredErrors>,
    /// For each metric, the test of whether its true values shift with their precision.
    pub precision: Vec<Option<Precision>>,
    /// Whether the search reached a maximum of the likelihood.
    pub converged: bool,
}

/// The prior for a table whose rows each stand for so many units. The `names` are for messages.
pub fn learn(
    names: &[String],
    metrics: &Metrics,
    frequency: Option<&[f64]>,
    monitor: &Monitor,
) -> Result<LearntJointly> {
    let training = Training::new(metrics, frequency, monitor.allowing(MOST_WORK));
    let alone = |j: usize| {
        let learnt = marginal(&metrics.columns[j], training.bulk[j].noise, frequency, monitor);
        learnt.map_err(|error| error.within(format_args!("metric `{}`", names[j])))
    };
    let (marginals, precision) = (0..names.len()).shared_map(1, alone).collect::<Result<_>>()?;
    let (dependence, core) = {
        let inliers = training.within(OUTLYING);
        let training = inliers.as_ref().unwrap_or(&training);
        let fitted = Fitted::at(training, vec![(1.0, training.typical())]).finished(training, TOLERANCE);
        (cautious(training, &fitted), (fitted, inliers.is_some()))
    };
    let fitted = match core {
        (single, false) => grow(&training, single, None),
        (Fitted { mixture, .. }, true) => {
            let single = Fitted::at(&training, vec![(1.0, spanning(&training))]).finished(&training, TOLERANCE);
            grow(&training, single, Some(&mixture[0].1))
        }
    };
    monitor.check()?;
    let population = MultiNormal::matching(&fitted.mixture);
    let hedge = Hedge { shares: vec![0.0; names.len()], marginals, dependence };
    let mixture = widened(&training, &fitted, &population);
    let mut prior = JointPrior { mixture, hedge: Some(hedge) };
    require!(prior.check(names.len()).is_ok(), "no prior could be fitted to these rows; check them, or give one");
    let errors = share_out(&training, &mut prior);
    Ok(LearntJointly { prior, population, errors, precision, converged: fitted.converged })
}

/// The share of Σ + S by which a normal is widened, when so many rows gave it this many unknowns for each metric besides
/// its mean.
fn doubt(unknowns: f64, count: f64) -> f64 {
    CAUTION * (unknowns + 1.0) / (count + 1.0)
}

/// The prior that one column gives by itself, and its test of precision. `noise` is its typical squared error.
fn marginal(
    sample: &Sample,
    noise: f64,
    frequency: Option<&[f64]>,
    monitor: &Monitor,
) -> Result<(Vec<[f64; 3]>, Option<Precision>)> {
    use crate::learn::{Method, Training, laws_of, learn};
    // Exact values teach that prior nothing, so a column that has little else takes them as nearly exact.
    let seen = || sample.x.iter().zip(&sample.size).filter(|(x, _)| !x.is_nan());
    let mostly_exact = 2 * seen().filter(|(_, size)| size.is_infinite()).count() > seen().count();
    let blurred = || Sample {
        x: sample.x.clone(),
        size: each!(&sample.size, |size| if size.is_infinite() { 1.0 / noise } else { size }),
    };
    let (blurred, family): (_, SharedFamily) = (mostly_exact.then(blurred), std::sync::Arc::new(Normal));
    let training = Training::new(&family, blurred.as_ref().unwrap_or(sample), monitor);
    let learnt = learn(Method::Default, &Training { frequency, hedge: false, ..training })?;
    let normal = |(weight, law): (f64, Law)| match law {
        Law::Normal { mean, sd } => Some([weight, mean, sd]),
        Law::Point(value) => Some([weight, value, 0.0]),
        _ => None,
    };
    let normals = laws_of(&learnt.prior)?.into_iter().filter(|law| law.0 > 0.0).map(normal).collect();
    let Some(normals) = normals else { refuse!(Inconsistent: "its learnt prior is not a mixture of normals") };
    Ok((normals, learnt.findings.precision))
}

/// Unrelated metrics, wide enough for the outliers too.
fn spanning(training: &Training) -> MultiNormal {
    let mut normal = training.typical();
    for (rows, counts) in &training.blocks {
        for (j, (cells, bulk)) in rows.metrics.iter().zip(&training.bulk).enumerate() {
            let excess =
                |i: usize| ((cells.x[i] - bulk.centre).powi(2) - 9.0 * (bulk.variance + cells.se[i].powi(2))).max(0.0);
            let total: f64 = (0..WIDTH).map(|i| counts[i] * cells.seen[i] * excess(i)).sum();
            normal.covariance[[j, j]] += total / training.count;
        }
    }
    normal
}

/// One fitted normal, with its correlations shrunk by as much as chance explains, and then widened.
///
/// They are shrunk towards a share of the errors' correlations. With all of them, or where there are none, the metrics
/// say nothing about each other, so the shrunk fit stays near a column at a time.
fn cautious(training: &Training, fitted: &Fitted) -> MultiNormal {
    let (MultiNormal { mean, covariance }, size) = (&fitted.mixture[0].1, training.size());
    let (total, sds) = (fitted.total(training, 0), (0..size).map(|j| covariance[[j, j]].sqrt()).collect::<Vec<_>>());
    let (related, like_errors) =
        (total.correlations(), MultiNormal::new(Vec::new(), &sds, &training.correlation()).covariance);
    let pattern = like_errors.correlations();
    // In units of √(TᵢᵢTⱼⱼ/n), a covariance less c times its two sds has the variance (1 − cρ)² + (ρ − c)².
    let z_scores = |matrix: &Matrix, share: f64| {
        let spread = |rho: f64, c: f64| (1.0 - c * rho).hypot(rho - c);
        let sd = |i: usize, j: usize| {
            total[[i, i]].sqrt() * total[[j, j]].sqrt() * spread(related[[i, j]], share * pattern[[i, j]])
        };
        let pairs = (0..size).flat_map(|i| (0..i).map(move |j| (i, j)));
        pairs.map(|(i, j)| training.count.sqrt() * matrix[[i, j]] / sd(i, j)).collect::<Vec<_>>()
    };
    let (own, errors) = (z_scores(covariance, 0.0), z_scores(&like_errors, 0.0));
    let share =
        if dot(&errors, &errors) > 0.0 { (dot(&own, &errors) / dot(&errors, &errors)).clamp(0.0, 1.0) } else { 0.0 };
    let (rest, pairs) = (z_scores(&covariance.plus(-share, &like_errors), share), own.len() as f64);
    let kept = (1.0 - (pairs + (2.0 * pairs).sqrt()) / dot(&rest, &rest)).max(0.0);
    let shrunk = |i: usize, j: usize| kept * covariance[[i, j]] + (1.0 - kept) * share * like_errors[[i, j]];
    let covariance = Matrix::new(size, |i, j| if i == j { covariance[[i, i]] } else { shrunk(i, j) });
    MultiNormal { mean: mean.clone(), covariance }
        .widened(doubt(1.0 + kept * kept * (size - 1) as f64, training.count), &total)
}

/// The fitted mixture with its doubts, and a broad component for a unit unlike any that was seen.
fn widened(training: &Training, fitted: &Fitted, population: &MultiNormal) -> Mixture {
    const BROAD_UNITS: f64 = 0.1;
    const BROAD_VARIANCE: f64 = 9.0;
    let doubtful = |(k, (weight, part)): (usize, (f64, MultiNormal))| {
        (weight, part.widened(doubt(training.size() as f64, fitted.scores[k].count), &fitted.total(training, k)))
    };
    let mut mixture: Mixture = match fitted.mixture.len() {
        1 => vec![(1.0, cautious(training, fitted))],
        _ => guarded(training, fitted).into_iter().enumerate().map(doubtful).collect(),
    };
    let share = BROAD_UNITS / training.count;
    mixture.iter_mut().for_each(|part| part.0 *= 1.0 - share);
    mixture.sort_on(|part| -part.0);
    let variances =
        (0..training.size()).map(|j| BROAD_VARIANCE * (population.covariance[[j, j]] + training.bulk[j].noise));
    let covariance = Matrix::diagonal(&variances.collect::<Vec<_>>());
    mixture.push((share, MultiNormal { mean: population.mean.clone(), covariance }));
    mixture
}
