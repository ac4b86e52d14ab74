//! Each unit's results under a prior.

use super::observations::Observations;
use super::predict::PREDICTED;
use super::{Detail, Fit, Rows};
use crate::posterior::{Answer, Question, Sample};
use crate::{Belief, Error, Result, Tails};
use rayon::prelude::*;

impl Fit {
    /// The columns that describe a posterior, by name.
    pub(super) fn wanted(&self, detail: Detail) -> Vec<(&'static str, Answer)> {
        let options = &self.plan.options;
        let tail = Tails::below(0.5 * (1.0 - self.level()));
        let mut wanted = vec![
            ("estimate", Answer::Estimate),
            ("posterior_sd", Answer::Sd),
            ("lower", Answer::Quantile(tail)),
            ("upper", Answer::Quantile(tail.flipped())),
        ];
        wanted.extend(options.above.map(|value| ("p_above", Answer::Above(value))));
        wanted.extend(options.below.map(|value| ("p_below", Answer::Below(value))));
        wanted.extend((detail == Detail::Full).then_some(("expected_loss", Answer::ExpectedLoss)));
        wanted
    }

    /// Each unit's results, with what the summary says about them. `future` holds the sizes to predict.
    pub(super) fn apply_prior(
        &self,
        belief: &Belief,
        units: &Observations,
        future: Option<&[f64]>,
        detail: Detail,
    ) -> Result<Rows> {
        let mut rows = self.posterior_rows(belief, units, future, detail)?;
        self.count_beyond(&mut rows, units.frequency.as_deref());
        if units.sample.len() == 1 && !units.sample.x[0].is_nan() && !self.collapsed() {
            rows.tally.explanation = self.explain(belief, units)?;
        }
        Ok(rows)
    }

    /// Each unit's results.
    pub(super) fn posterior_rows(
        &self,
        belief: &Belief,
        units: &Observations,
        future: Option<&[f64]>,
        detail: Detail,
    ) -> Result<Rows> {
        let (names, mut answers): (Vec<_>, Vec<_>) = self.wanted(detail).into_iter().unzip();
        answers.extend((detail == Detail::Full).then_some(Answer::LogEvidence));
        // Rows that repeat share a result, unless their futures differ.
        let shared = future.is_none_or(|sizes| sizes.len() == 1);
        let repeats = shared.then(|| units.repeats()).flatten();
        let (sample, index) = repeats.map_or((&units.sample, None), |(unique, index)| (unique, Some(index.clone())));
        let first_unit = |error: Error| match (error.row, &index) {
            (Some(place), Some(index)) => Error { row: index.iter().position(|&i| i as usize == place), ..error },
            _ => error,
        };
        let question = Question { cost: self.cost(), answers: &answers, monitor: &self.plan.options.monitor };
        let mut columns = question.columns(belief, sample).map_err(first_unit)?;
        let predicted = future.map(|sizes| self.predictions(belief, sample, sizes)).transpose().map_err(first_unit)?;

        let mut rows = Rows { index, ..Rows::default() };
        rows.tally.rows = units.sample.len();
        if let Some(evidence) = columns.pop_if(|_| detail == Detail::Full) {
            rows.tally.log_likelihood = log_likelihood(belief, units, |unit| evidence[rows.place(unit)]);
        }
        let predicted = PREDICTED.into_iter().zip(predicted.unwrap_or_default());
        names.into_iter().zip(columns).chain(predicted).for_each(|(name, column)| rows.push(name, column));
        if self.collapsed() {
            rows.forget_uncertainty(sample);
        } else {
            rows.count_missing_sds();
        }
        self.apply_cap(belief, units, sample, &mut rows)?;
        let pseudo = belief.conjugate().and_then(|law| belief.family().pseudo_data(law));
        if let Some(prior) =
            pseudo.filter(|prior| (detail == Detail::Full || future.is_some()) && prior.strength >= 0.0)
        {
            // μ becomes (kμ + n T̄)/(k + n), so the data weigh n/(k + n).
            let weight = |(x, size): (&f64, &f64)| if x.is_nan() { *x } else { 1.0 / (1.0 + prior.strength / size) };
            rows.push("data_weight", sample.x.iter().zip(&sample.size).map(weight).collect());
        }
        Ok(rows)
    }
}

impl Rows {
    /// Empties all but the point estimates, since a fit of one point says nothing about a row's uncertainty.
    /// An exact row keeps its own.
    pub(super) fn forget_uncertainty(&mut self, sample: &Sample) {
        let columns = self.names.iter().zip(&mut self.columns);
        for (_, column) in columns.filter(|(name, _)| !["estimate", "predicted"].contains(&name.as_str())) {
            let inexact = column.iter_mut().zip(&sample.size).filter(|(_, size)| size.is_finite());
            inexact.for_each(|(value, _)| *value = f64::NAN);
        }
    }
}

/// The marginal log-likelihood of the values as given. Exact rows and empty ones have no density, and are left out.
pub(super) fn log_likelihood(
    belief: &Belief,
    units: &Observations,
    evidence: impl Fn(usize) -> f64 + Sync,
) -> Option<f64> {
    let term = |unit: usize| {
        let (data, times) =
            (units.sample.data(unit), units.frequency.as_ref().map_or(1.0, |frequency| frequency[unit]));
        if data.x.is_nan() || data.size == 0.0 || data.size.is_infinite() || times == 0.0 {
            return 0.0;
        }
        times * (evidence(unit) + if units.groups.is_some() { 0.0 } else { units.log_peak(&**belief.family(), unit) })
    };
    // Fixed chunks keep the sum the same on any number of threads.
    let chunk = |start: usize| (start..units.sample.len().min(start + 4096)).map(term).sum::<f64>();
    let starts: Vec<usize> = (0..units.sample.len()).step_by(4096).collect();
    let sums: Vec<f64> = if starts.len() == 1 { vec![chunk(0)] } else { starts.into_par_iter().map(chunk).collect() };
    Some(units.pooled_constant + sums.iter().sum::<f64>()).filter(|sum| belief.is_proper() && !sum.is_nan())
}
