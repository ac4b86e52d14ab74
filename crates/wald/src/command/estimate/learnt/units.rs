//! Each unit's results under a prior.

use super::PriorFit;
use crate::command::estimate::call::{Call, Input};
use crate::command::estimate::method::{Layout, Observed, Units};
use crate::command::estimate::observations::{Observations, of_row};
use crate::command::estimate::predict::PREDICTED;
use crate::command::estimate::{Detail, Rows};
use crate::posterior::{Answer, CommonPrior, Sample, over_units};
use crate::{Belief, Data, Likelihood, Posterior, Posteriors, Result};
use rayon::prelude::*;

/// Units under one prior.
pub(super) struct PriorUnits<'a> {
    fit: &'a PriorFit,
    call: &'a Call,
    units: &'a Observations<'a>,
    /// The size to predict for each unit, or one for all.
    future: Option<Vec<f64>>,
    repeats: Option<&'a [u32]>,
    distinct: CommonPrior<'a>,
}

impl<'a> PriorUnits<'a> {
    pub fn new(fit: &'a PriorFit, input: &'a Input) -> Result<Self> {
        let (call, units, belief) = (input.call, input.observations()?, &fit.belief);
        let future = call.future_sizes(&**belief.family(), input.frame, units.layout())?;
        let (sample, repeats) = units.distinct_under(future.as_deref());
        Ok(Self { fit, call, units, future, repeats, distinct: CommonPrior { belief, sample } })
    }
}

impl Observations<'_> {
    /// The distinct units, and each unit's place among them. Rows that repeat share a result, unless their futures
    /// differ.
    pub(super) fn distinct_under(&self, future: Option<&[f64]>) -> (&Sample, Option<&[u32]>) {
        let repeats = future.is_none_or(|sizes| sizes.len() == 1).then(|| self.repeats()).flatten();
        repeats.map_or((&self.sample, None), |(unique, places)| (unique, Some(places)))
    }

    /// One unit's data.
    pub(in crate::command::estimate) fn data_at(&self, unit: usize) -> Result<Data> {
        require!(self.sample.x.get(unit).is_some_and(|x| !x.is_nan()), "there is no observation at place {unit}");
        Ok(self.sample.data(unit))
    }
}

impl Units for PriorUnits<'_> {
    fn layout(&self) -> Layout<'_> {
        Layout { repeats: self.repeats, ..self.units.layout() }
    }

    fn posteriors(&self) -> Option<&dyn Posteriors> {
        Some(&self.distinct)
    }

    fn rows(&self, detail: Detail) -> Result<Rows> {
        let (Self { fit, call, units, .. }, CommonPrior { belief, sample }) = (self, self.distinct);
        let (layout, more) = (self.layout(), if detail == Detail::Full { &[Answer::LogEvidence][..] } else { &[] });
        let (mut rows, evidence) = call.describe_with(&self.distinct, &fit.plan.cost, detail, more)?;
        if let Some(evidence) = evidence.first() {
            rows.tally.log_likelihood = log_likelihood(belief, units, |unit| evidence[layout.place(unit)]);
        }
        call.add_conjugate_columns(&self.distinct, self.future.as_deref(), fit.collapsed(), &mut rows)?;
        fit.apply_cap(call, layout, units.sample.len(), sample, &mut rows)?;
        if units.sample.len() == 1 && !units.sample.x[0].is_nan() && !fit.collapsed() {
            rows.tally.explanation = call.explain(belief, units)?;
        }
        Ok(rows)
    }

    fn observed(&self) -> Observed {
        self.units.observed(&**self.fit.belief.family())
    }

    fn updatable(&self, unit: usize) -> Result<Posterior> {
        Posterior::from_belief(self.fit.belief.clone(), self.units.data_at(unit)?)
    }
}

impl Call {
    /// Adds the predictions for these `future` sizes under any posteriors, a unit at a time.
    pub(in crate::command::estimate) fn add_predictions(
        &self,
        family: &dyn Likelihood,
        posteriors: &dyn Posteriors,
        future: Option<&[f64]>,
        rows: &mut Rows,
    ) -> Result<()> {
        let Some(sizes) = future else { return Ok(()) };
        let predicted = over_units(posteriors.units(), PREDICTED.len(), |unit, out| match posteriors.of(unit)? {
            Some(posterior) => self.predict(family, &posterior, of_row(sizes, unit), out),
            None => Ok(()),
        })?;
        PREDICTED.into_iter().zip(predicted).for_each(|(name, column)| rows.push(name, column));
        Ok(())
    }

    /// Adds the predictions for these `future` sizes, and the data's weight if the prior is conjugate.
    pub(in crate::command::estimate) fn add_conjugate_columns(
        &self,
        &CommonPrior { belief, sample }: &CommonPrior,
        future: Option<&[f64]>,
        collapsed: bool,
        rows: &mut Rows,
    ) -> Result<()> {
        let predicted = future.map(|sizes| self.predictions(belief, sample, sizes)).transpose()?;
        PREDICTED.into_iter().zip(predicted.unwrap_or_default()).for_each(|(name, column)| rows.push(name, column));
        if collapsed {
            rows.forget_uncertainty(sample);
        }
        let pseudo = belief.conjugate().and_then(|law| belief.family().pseudo_data(law));
        if let Some(prior) = pseudo.filter(|prior| prior.strength >= 0.0) {
            // μ becomes (kμ + n T̄)/(k + n), so the data weigh n/(k + n).
            let weight = |(x, size): (&f64, &f64)| if x.is_nan() { *x } else { 1.0 / (1.0 + prior.strength / size) };
            rows.push("data_weight", sample.x.iter().zip(&sample.size).map(weight).collect());
        }
        Ok(())
    }
}

impl Rows {
    /// Empties all but the point estimates, since a fit of one point says nothing about a row's uncertainty.
    /// An exact row keeps its own.
    pub(in crate::command::estimate) fn forget_uncertainty(&mut self, sample: &Sample) {
        self.tally.without_sd = 0;
        let columns = self.names.iter().zip(&mut self.columns);
        for (_, column) in columns.filter(|(name, _)| !["estimate", "predicted"].contains(&name.as_str())) {
            let inexact = column.iter_mut().zip(&sample.size).filter(|(_, size)| size.is_finite());
            inexact.for_each(|(value, _)| *value = f64::NAN);
        }
    }
}

/// The marginal log-likelihood of the values as given. Exact rows and empty ones have no density, and are left out.
pub(in crate::command::estimate) fn log_likelihood(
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
