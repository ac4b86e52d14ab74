//! Each unit's results under a prior of its own.

use crate::command::estimate::call::{Call, Input};
use crate::command::estimate::learnt::PriorFit;
use crate::command::estimate::method::{Layout, Observed, Units};
use crate::command::estimate::observations::{Observations, of_row};
use crate::command::estimate::{Detail, Rows};
use crate::learn::{Regression, UnitPosteriors, UnitPriors};
use crate::posterior::Question;
use crate::{Distribution, Posterior, Posteriors, Result};

/// Units whose priors the covariates move.
pub(in crate::command::estimate) struct MovedUnits<'a> {
    fit: &'a PriorFit,
    call: &'a Call,
    pub units: Observations<'a>,
    priors: UnitPriors,
    future: Option<Vec<f64>>,
}

impl PriorFit {
    /// Each unit under its own prior. A unit that lacks a covariate becomes missing.
    pub fn moved_units<'a>(&'a self, regression: &Regression, input: &'a Input) -> Result<MovedUnits<'a>> {
        let (call, family, mut units) = (input.call, self.belief.family(), input.read_observations()?);
        let covariates = self.plan.covariates.of_units(input, Some(regression), &mut units)?;
        let priors =
            regression.priors(&self.prior, &**family, &covariates, &units.sample, units.kinds(&**family)?.as_ref())?;
        admit_unsampled(&mut units, &priors);
        let future = call.future_sizes(&**family, input.frame, units.layout())?;
        Ok(MovedUnits { fit: self, call, units, priors, future })
    }
}

/// Makes each unit that has its covariates and no observed value an empty sample, whose posterior is its prior.
fn admit_unsampled(units: &mut Observations, priors: &UnitPriors) {
    for unit in 0..units.sample.len() {
        let unobserved = units.groups.is_some() || of_row(&units.x, unit).is_nan();
        let counted = units.frequency.as_ref().is_none_or(|frequency| !frequency[unit].is_nan());
        if units.sample.x[unit].is_nan() && unobserved && counted && priors.shift[unit].is_finite() {
            (units.sample.x[unit], units.sample.size[unit]) = (0.0, 0.0);
            units.missing -= usize::from(units.groups.is_none());
        }
    }
}

impl MovedUnits<'_> {
    pub fn each(&self) -> UnitPosteriors<'_> {
        UnitPosteriors { priors: &self.priors, common: &self.fit.belief, sample: &self.units.sample }
    }

    fn add_predictions(&self, sizes: &[f64], rows: &mut Rows) -> Result<()> {
        let Some((belief, data)) = self.each().as_common()? else {
            return self.call.add_predictions(&**self.fit.belief.family(), self, Some(sizes), rows);
        };
        self.call.predictions(&belief, &data, sizes).map(|columns| rows.push_predictions(columns))
    }

    fn data_weight(&self, unit: usize) -> f64 {
        let data = self.units.sample.data(unit);
        match self.fit.belief.family().pseudo_data(self.priors.law(0, unit)) {
            _ if data.size.is_infinite() => 1.0,
            Some(prior) if prior.strength >= 0.0 && !data.x.is_nan() => 1.0 / (1.0 + prior.strength / data.size),
            _ => f64::NAN,
        }
    }
}

impl Posteriors for MovedUnits<'_> {
    fn units(&self) -> usize {
        self.units.sample.len()
    }

    fn of(&self, unit: usize) -> Result<Option<Distribution>> {
        self.each().of(unit)
    }

    fn answer(&self, question: &Question) -> Result<Vec<Vec<f64>>> {
        self.each().answer(question)
    }
}

impl Units for MovedUnits<'_> {
    fn layout(&self) -> Layout<'_> {
        self.units.layout()
    }

    fn posteriors(&self) -> Option<&dyn Posteriors> {
        Some(self)
    }

    fn rows(&self, detail: Detail) -> Result<Rows> {
        let (Self { fit, call, units, .. }, sample) = (self, &self.units.sample);
        let mut rows = fit.describe(call, self, (units, units.layout()), detail)?;
        if let Some(sizes) = &self.future {
            self.add_predictions(sizes, &mut rows)?;
        }
        if fit.collapsed() {
            rows.forget_uncertainty(sample);
        }
        if fit.belief.conjugate().is_some() {
            rows.push("data_weight", (0..sample.len()).map(|unit| self.data_weight(unit)).collect());
        }
        Ok(rows)
    }

    fn observed(&self) -> Observed {
        self.units.observed(&**self.fit.belief.family())
    }

    fn own_prior(&self, unit: usize) -> Option<Distribution> {
        self.units.data_at(unit).and_then(|_| self.each().belief(unit)?.distribution()).ok()
    }

    fn updatable(&self, unit: usize) -> Result<Posterior> {
        let data = self.units.data_at(unit)?;
        Posterior::from_belief(self.each().belief(unit)?, data)
    }
}
