//! Each unit's results under a prior of its own.

use super::unit_belief;
use crate::command::estimate::call::{Call, Input};
use crate::command::estimate::learnt::{PriorFit, log_likelihood};
use crate::command::estimate::method::{Layout, Observed, Units};
use crate::command::estimate::observations::{Observations, of_row};
use crate::command::estimate::predict::PREDICTED;
use crate::command::estimate::{Detail, Rows};
use crate::learn::{Regression, UnitPriors};
use crate::posterior::{Answer, NormalMixture, Question, Sample, over_units};
use crate::{Belief, Distribution, Interval, Posterior, Posteriors, Result};

/// Fills in a unit's values, given its belief and its place.
type Fill<'a> = &'a (dyn Fn(&Belief, usize, &mut [f64]) -> Result<()> + Sync);

/// Units whose priors the covariates move.
pub(in crate::command::estimate) struct MovedUnits<'a> {
    fit: &'a PriorFit,
    call: &'a Call,
    units: Observations<'a>,
    priors: UnitPriors,
    /// One prior for all and data that give the same posteriors, if each unit's own prior is one conjugate law.
    as_data: Option<(Belief, Sample)>,
    future: Option<Vec<f64>>,
}

impl PriorFit {
    /// Each unit under its own prior. A unit that lacks a covariate becomes missing.
    pub fn moved_units<'a>(&'a self, regression: &Regression, input: &'a Input) -> Result<MovedUnits<'a>> {
        let (call, family, mut units) = (input.call, self.belief.family(), input.read_observations()?);
        let covariates = self.plan.covariates.of_units(input, Some(regression), &mut units)?;
        let priors = regression.priors(&self.prior, &**family, &covariates, &units.sample)?;
        let bound = |(law, data): (crate::Law, _)| {
            Belief::new(&law.into(), family, self.belief.range()).map(|belief| (belief, data))
        };
        let as_data = priors.as_data(&**family, &units.sample).map(bound).transpose()?;
        let future = call.future_sizes(&**family, input.frame, units.layout())?;
        Ok(MovedUnits { fit: self, call, units, priors, as_data, future })
    }
}

impl MovedUnits<'_> {
    fn belief(&self, unit: usize) -> Result<Belief> {
        unit_belief(&self.priors, &self.fit.belief, &self.units, unit)
    }

    /// Columns that are filled in a unit at a time. A missing unit's values stay empty.
    fn each(&self, width: usize, fill: Fill) -> Result<Vec<Vec<f64>>> {
        over_units(self.units.sample.len(), width, |unit, out| match self.units.sample.x[unit].is_nan() {
            true => Ok(()),
            false => fill(&self.belief(unit)?, unit, out),
        })
    }

    fn predictions(&self, sizes: &[f64]) -> Result<Vec<Vec<f64>>> {
        match &self.as_data {
            Some((belief, data)) => self.call.predictions(belief, data, sizes),
            None => self.each(PREDICTED.len(), &|belief, unit, out| {
                let posterior = belief.posterior(self.units.sample.data(unit))?;
                self.call.predict(&**belief.family(), &posterior, of_row(sizes, unit), out)
            }),
        }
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
        let data = self.units.sample.data(unit);
        (!data.x.is_nan()).then(|| self.belief(unit)?.posterior(data)).transpose()
    }

    fn answer(&self, question: &Question) -> Result<Vec<Vec<f64>>> {
        let (common, priors, sample) = (&self.fit.belief, &self.priors, &self.units.sample);
        let answer = |belief: &Belief, unit: usize, out: &mut [f64]| question.answer(belief, sample.data(unit), out);
        let whole = common.range() == Interval::LINE && priors.widening.len() == sample.len();
        let normals = NormalMixture::new(&priors.common(), question, Some([&priors.shift, &priors.widening]));
        match (&self.as_data, normals.filter(|_| whole)) {
            (Some((belief, data)), _) => question.columns(belief, data),
            (_, Some(normals)) => normals.columns(question, sample, &|unit, out| match sample.x[unit].is_nan() {
                true => answer(common, unit, out),
                false => answer(&self.belief(unit)?, unit, out),
            }),
            _ => self.each(question.answers.len(), &answer),
        }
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
        let (Self { fit, call, units, .. }, cost, sample) = (self, &self.fit.plan.cost, &self.units.sample);
        let mut rows = call.describe(self, cost, detail)?;
        let predicted = self.future.as_ref().map(|sizes| self.predictions(sizes)).transpose()?;
        PREDICTED.into_iter().zip(predicted.unwrap_or_default()).for_each(|(name, column)| rows.push(name, column));
        if fit.collapsed() {
            rows.forget_uncertainty(sample);
        }
        if detail == Detail::Full {
            let question = Question { cost, answers: &[Answer::LogEvidence], monitor: &call.options.monitor };
            let evidence = self.each(1, &|belief, unit, out| question.answer(belief, sample.data(unit), out))?;
            rows.tally.log_likelihood = log_likelihood(&fit.belief, units, |unit| evidence[0][unit]);
        }
        if fit.belief.conjugate().is_some() {
            rows.push("data_weight", (0..sample.len()).map(|unit| self.data_weight(unit)).collect());
        }
        Ok(rows)
    }

    fn observed(&self) -> Observed {
        self.units.observed(&**self.fit.belief.family())
    }

    fn updatable(&self, unit: usize) -> Result<Posterior> {
        require!(self.units.sample.x.get(unit).is_some_and(|x| !x.is_nan()), "there is no observation at place {unit}");
        Posterior::from_belief(self.belief(unit)?, self.units.sample.data(unit))
    }
}
