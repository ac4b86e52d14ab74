//! Rows whose standard error is an estimate: x = θ + se × t.

mod kernel;
mod mixture;
mod nodes;

use super::{Priors, Subset, VariancePrior};
use crate::distribution::Kernel;
use crate::learn::Kinds;
use crate::numeric::special::log_rising;
use crate::numeric::vector::ln_1p;
use crate::posterior::{Block, Question, Sample, over_units};
use crate::{Belief, Data, Distribution, Normal, Posteriors, Result};
use mixture::{NormalPrior, ScaleMixture};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::sync::Arc;

/// Rows with the same degrees of freedom are read off tiles where there are this many, which repays the tiles' nodes.
const ENOUGH_FOR_TILES: usize = 2000;

/// Values with standard errors, and the degrees of freedom of those.
///
/// ```
/// use wald::incomplete::{StudentRows, VariancePrior};
/// let (x, variance, df) = ([0.2, -1.0, 3.0, 0.5], [0.3, 0.5, 0.0, f64::NAN], [4.0, 4.0, 4.0, 0.0]);
/// let prior = VariancePrior::learn(&variance, &df, None, true)?;
/// let rows = StudentRows::moderated(&x, &variance, &df, &prior);
/// assert!(rows.sample.size.iter().all(|size| size.is_finite() && *size > 0.0));
/// # Ok::<(), wald::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct StudentRows {
    /// Each value, and 1/se² as its size.
    pub sample: Sample,
    /// Each row's degrees of freedom, which may be infinite.
    pub df: Vec<f64>,
}

impl StudentRows {
    /// The rows with their squared standard errors moderated. One that is missing where it is needed makes its row so.
    pub fn moderated(x: &[f64], variances: &[f64], df: &[f64], prior: &VariancePrior) -> Self {
        let mut rows = Self::default();
        // Most rows have the degrees of freedom of the one before.
        let mut typical = (f64::NAN, f64::NAN);
        for ((&x, &variance), &df) in x.iter().zip(variances).zip(df) {
            if df != typical.0 {
                typical = (df, prior.typical(df));
            }
            let (variance, df) = prior.moderate_towards(typical.1, variance, df);
            rows.push(if (variance + df).is_nan() { f64::NAN } else { x }, 1.0 / variance, df);
        }
        rows
    }

    pub(super) fn push(&mut self, x: f64, size: f64, df: f64) {
        self.sample.x.push(x);
        self.sample.size.push(size);
        self.df.push(df);
    }

    /// What a prior is learnt with, from rows with these degrees of freedom, unless they are all as good as normal.
    pub fn kinds(df: &[f64]) -> Option<Kinds<'static>> {
        let (kernel, of_row) = kernel::StudentKernel::new(df)?;
        Some(Kinds { kernel: Arc::new(kernel), of_row: of_row.into(), listed: None })
    }
}

/// The posteriors of rows under Student's t. The evidence is measured from the peak of a normal with the same se.
pub struct StudentPosteriors<'a> {
    /// The priors, for a normal mean.
    pub priors: Priors<'a>,
    /// Each value, and 1/se².
    pub sample: &'a Sample,
    /// Each row's degrees of freedom.
    pub df: &'a [f64],
}

/// The log of the t density's peak over the normal's.
fn log_peak(df: f64) -> f64 {
    log_rising(0.5 * df, 0.5) - 0.5 * (0.5 * df).ln()
}

/// Whether a row is the same under the normal: it is missing, empty or exact, or its standard error is known.
fn is_plain(data: Data, df: f64) -> bool {
    data.x.is_nan() || data.size == 0.0 || data.size.is_infinite() || df.is_infinite()
}

/// The posterior and the evidence under any prior, by quadrature.
fn update(belief: &Belief, data: Data, df: f64) -> Result<(Distribution, f64)> {
    if is_plain(data, df) {
        return belief.update(data, true);
    }
    let (peak, over_scale) = (log_peak(df), (data.size / df).sqrt());
    let likelihood: Kernel = Arc::new(move |points, out| {
        points.add_to(
            out,
            #[inline(always)]
            move |at| peak - 0.5 * (df + 1.0) * ln_1p(((at.value - data.x) * over_scale).powi(2)),
        );
    });
    belief.update_by(&likelihood, &[(data.x, data.size.sqrt().recip())])
}

/// One unit, or a place among the tiles.
#[derive(Clone, Copy)]
struct Row {
    unit: usize,
    data: Data,
    df: f64,
}

impl StudentPosteriors<'_> {
    /// The weight of each row's own value in its posterior mean, if the priors are made of normals. It is the posterior
    /// mean of v/(v + σ²), for the prior's variance v and the value's σ².
    pub fn data_weights(&self) -> Result<Option<Vec<f64>>> {
        let weights = self.under_normals(1, |prior, unit, out| {
            let data = self.sample.data(unit);
            out[0] = match data.size {
                0.0 => 0.0,
                f64::INFINITY => 1.0,
                _ => ScaleMixture::new(prior, data, self.df[unit], &[])?.data_weight,
            };
            Some(())
        });
        Ok(weights?.and_then(|mut columns| columns.pop()))
    }

    /// The answers for a future value of each unit, if the priors are made of normals. Its true variance is `ratio` times
    /// that of the unit's own value, and so is as uncertain.
    pub fn futures(&self, question: &Question, ratio: impl Fn(usize) -> f64 + Sync) -> Result<Option<Vec<Vec<f64>>>> {
        self.under_normals(question.answers.len(), |prior, unit, out| {
            ScaleMixture::future(prior, (self.sample.data(unit), self.df[unit]), ratio(unit))?.describe(question, out)
        })
    }

    /// Columns that are filled in from each unit's prior, if the priors are made of normals.
    fn under_normals(
        &self,
        width: usize,
        fill: impl Fn(&NormalPrior, usize, &mut [f64]) -> Option<()> + Sync,
    ) -> Result<Option<Vec<Vec<f64>>>> {
        let Some(common) = NormalPrior::of(self.priors.common()) else { return Ok(None) };
        let one = |unit: usize, out: &mut [f64]| {
            let prior = self.normals(&common, self.row(unit))?.filter(|_| !self.sample.x[unit].is_nan());
            prior.and_then(|prior| fill(&prior, unit, out)).unwrap_or_else(|| out.fill(f64::NAN));
            Ok(())
        };
        over_units(self.units(), width, one).map(Some)
    }

    fn row(&self, unit: usize) -> Row {
        Row { unit, data: self.sample.data(unit), df: self.df[unit] }
    }

    /// The one prior of normals that gives a row its posterior, where `common` is that of all rows.
    fn normals<'p>(
        &self,
        common: &'p NormalPrior,
        Row { unit, data, df }: Row,
    ) -> Result<Option<Cow<'p, NormalPrior>>> {
        Ok(match self.priors {
            Priors::Hedged(hedged) if data.size > 0.0 && data.size.is_finite() => {
                let moving = NormalPrior::of(&hedged.moving_belief(data.size)?);
                moving.and_then(|moving| common.hedged_with(&moving, data, df)).map(Cow::Owned)
            }
            Priors::Own(own) => NormalPrior::of(&own.belief(unit)?).map(Cow::Owned),
            _ => Some(Cow::Borrowed(common)),
        })
    }

    /// One row's posterior and evidence, by quadrature.
    fn update(&self, Row { unit, data, df }: Row) -> Result<(Distribution, f64)> {
        self.priors.update((unit, data.size), |belief| update(belief, data, df))
    }

    /// One row's answers: from a sum of normals if the `common` prior is made of them, and otherwise by quadrature.
    fn answer_row(&self, question: &Question, common: Option<&NormalPrior>, row: Row, out: &mut [f64]) -> Result<()> {
        if row.data.x.is_nan() {
            out.fill(f64::NAN);
            return Ok(());
        }
        question.monitor.check()?;
        if let Some(common) = common.filter(|_| !is_plain(row.data, row.df))
            && let Some(prior) = self.normals(common, row)?
            && let Some(posterior) = ScaleMixture::new(&prior, row.data, row.df, question.answers)
            && posterior.describe(question, out).is_some()
        {
            return Ok(());
        }
        let (posterior, log_evidence) = self.update(row)?;
        question.describe(&posterior, log_evidence, out)
    }

    /// The sets of rows with the same degrees of freedom that are worth tiles, and the other rows.
    fn by_df(&self) -> (Vec<Subset>, Subset) {
        let mut alike = FxHashMap::<u64, usize>::default();
        // Whole numbers differ only in their high bits, which are turned down to where the hash mixes them.
        let key = |df: &f64| df.to_bits().swap_bytes();
        self.df.iter().for_each(|df| *alike.entry(key(df)).or_default() += 1);
        alike.retain(|_, rows| *rows >= ENOUGH_FOR_TILES && !self.priors.are_own());
        let mut sets: FxHashMap<u64, Vec<usize>> = alike.into_keys().map(|df| (df, Vec::new())).collect();
        let mut others = Vec::new();
        self.df.iter().enumerate().for_each(|(row, df)| sets.get_mut(&key(df)).unwrap_or(&mut others).push(row));
        (sets.into_values().map(Subset).collect(), Subset(others))
    }
}

impl Posteriors for StudentPosteriors<'_> {
    fn units(&self) -> usize {
        self.sample.len()
    }

    fn of(&self, unit: usize) -> Result<Option<Distribution>> {
        (!self.sample.x[unit].is_nan()).then(|| Ok(self.update(self.row(unit))?.0)).transpose()
    }

    fn answer(&self, question: &Question) -> Result<Vec<Vec<f64>>> {
        let common = NormalPrior::of(self.priors.common()).filter(|_| Block::can_answer(question));
        let width = question.answers.len();
        let mut columns = vec![vec![f64::NAN; self.units()]; width];
        let (sets, others) = self.by_df();
        for set in sets {
            let first = self.row(set.0[0]);
            let one =
                |data: Data, out: &mut [f64]| self.answer_row(question, common.as_ref(), Row { data, ..first }, out);
            set.store(question.tiled_by(&Normal, &set.sample(self.sample), &one), &mut columns)?;
        }
        let one =
            |place: usize, out: &mut [f64]| self.answer_row(question, common.as_ref(), self.row(others.0[place]), out);
        others.store(over_units(others.0.len(), width, one), &mut columns)?;
        Ok(columns)
    }
}
