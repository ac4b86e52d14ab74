//! Each unit's results under a prior.

use super::PriorFit;
use crate::command::estimate::call::{Call, Input};
use crate::command::estimate::method::{Layout, Observed, Units};
use crate::command::estimate::observations::Observations;
use crate::command::estimate::{Detail, Rows};
use crate::learn::Hedged;
use crate::numeric::threads::Share;
use crate::posterior::{Answer, CommonPrior, Sample};
use crate::{Belief, Data, Distribution, Posterior, Posteriors, Result};

/// Units under one prior, or under that and one that moves with their precision.
pub(super) struct PriorUnits<'a> {
    fit: &'a PriorFit,
    call: &'a Call,
    units: &'a Observations<'a>,
    /// The size to predict for each unit, or one for all.
    future: Option<Vec<f64>>,
    repeats: Option<&'a [u32]>,
    /// The posteriors of the distinct units, under the one prior and under any hedge.
    common: CommonPrior<'a>,
    hedged: Option<Hedged<'a>>,
}

impl<'a> PriorUnits<'a> {
    pub fn new(fit: &'a PriorFit, input: &'a Input) -> Result<Self> {
        let (call, units, belief) = (input.call, input.observations()?, &fit.belief);
        let future = call.future_sizes(&**belief.family(), input.frame, units.layout())?;
        // Rows that repeat share a result, unless their futures differ.
        let repeats = future.as_ref().is_none_or(|sizes| sizes.len() == 1).then(|| units.repeats()).flatten();
        let (sample, repeats) = repeats.map_or((&units.sample, None), |(unique, places)| (unique, Some(&places[..])));
        let hedged = fit.trend.as_ref().map(|trend| Hedged { belief, trend, sample });
        Ok(Self { fit, call, units, future, repeats, common: CommonPrior { belief, sample }, hedged })
    }

    fn distinct(&self) -> &dyn Posteriors {
        self.hedged.as_ref().map_or(&self.common, |hedged| hedged)
    }
}

impl PriorFit {
    /// The columns that describe these posteriors of the distinct units, and in full detail the units' log-likelihood.
    pub fn describe(
        &self,
        call: &Call,
        posteriors: &dyn Posteriors,
        (units, layout): (&Observations, Layout),
        detail: Detail,
    ) -> Result<Rows> {
        let more = if detail == Detail::Full { &[Answer::LogEvidence][..] } else { &[] };
        let (mut rows, evidence) = call.describe_with(posteriors, &self.plan.cost, detail, more)?;
        if let Some(evidence) = evidence.first() {
            rows.tally.log_likelihood = log_likelihood(&self.belief, units, layout, evidence);
        }
        Ok(rows)
    }
}

impl Observations<'_> {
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
        Some(self.distinct())
    }

    fn rows(&self, detail: Detail) -> Result<Rows> {
        let (Self { fit, call, units, .. }, CommonPrior { belief, sample }) = (self, self.common);
        let (layout, future) = (self.layout(), self.future.as_deref());
        let mut rows = fit.describe(call, self.distinct(), (units, layout), detail)?;
        if let Some(hedged) = &self.hedged {
            return call.add_predictions(&**belief.family(), hedged, future, &mut rows).map(|()| rows);
        }
        call.add_conjugate_columns(&self.common, future, fit.collapsed(), &mut rows)?;
        fit.apply_cap(call, layout, units.sample.len(), sample, &mut rows)?;
        if units.sample.len() == 1 && !units.sample.x[0].is_nan() && !fit.collapsed() {
            rows.tally.explanation = call.explain(belief, units)?;
        }
        Ok(rows)
    }

    fn observed(&self) -> Observed {
        self.units.observed(&**self.fit.belief.family())
    }

    fn own_prior(&self, unit: usize) -> Option<Distribution> {
        self.hedged.as_ref()?.prior_at(self.units.data_at(unit).ok()?.size).ok()
    }

    fn updatable(&self, unit: usize) -> Result<Posterior> {
        let data = self.units.data_at(unit)?;
        let own = self.hedged.as_ref().map(|hedged| hedged.belief_for(&self.fit.prior, data)).transpose()?;
        Posterior::from_belief(own.unwrap_or_else(|| self.fit.belief.clone()), data)
    }
}

impl Call {
    /// Adds the predictions for these `future` sizes, and the data's weight if the prior is conjugate.
    pub(in crate::command::estimate) fn add_conjugate_columns(
        &self,
        &CommonPrior { belief, sample }: &CommonPrior,
        future: Option<&[f64]>,
        collapsed: bool,
        rows: &mut Rows,
    ) -> Result<()> {
        let predicted = future.map(|sizes| self.predictions(belief, sample, sizes)).transpose()?;
        rows.push_predictions(predicted.unwrap_or_default());
        if collapsed {
            rows.forget_uncertainty(sample);
        }
        let pseudo = belief.conjugate().and_then(|law| belief.family().pseudo_data(law));
        if let Some(prior) = pseudo.filter(|prior| prior.strength >= 0.0) {
            // μ becomes (kμ + n T̄)/(k + n), so the data weigh n/(k + n).
            let (mut weights, strength) = (crate::numeric::memory::zeros(sample.len()), prior.strength);
            vectorised!(for ((weight, x), size) in weights.iter_mut().zip(&sample.x).zip(&sample.size) {
                *weight = if x.is_nan() { *x } else { 1.0 / (1.0 + strength / size) };
            });
            rows.push("data_weight", weights);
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
    layout: Layout,
    evidence: &[f64],
) -> Option<f64> {
    /// Fixed chunks keep the sum the same on any number of threads.
    const CHUNK: usize = 4096;
    let term = |unit: usize| {
        let (data, times) = (units.sample.data(unit), layout.times(unit));
        if data.x.is_nan() || data.size == 0.0 || data.size.is_infinite() || times == 0.0 {
            return 0.0;
        }
        let peak = if units.groups.is_some() { 0.0 } else { units.log_peak(&**belief.family(), unit) };
        times * (evidence[layout.place(unit)] + peak)
    };
    let chunk = |start: usize| (start..units.sample.len().min(start + CHUNK)).map(term).sum::<f64>();
    let sums = (0..units.sample.len()).step_by(CHUNK).shared_map(1, chunk);
    Some(units.pooled_constant + sums.sum::<f64>()).filter(|sum| belief.is_proper() && !sum.is_nan())
}
