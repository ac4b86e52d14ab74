//! Each unit's results under Student's t.

use super::StandIns;
use crate::command::estimate::call::{Call, Input};
use crate::command::estimate::learnt::log_likelihood;
use crate::command::estimate::method::{Layout, Observed, Units};
use crate::command::estimate::observations::of_row;
use crate::command::estimate::predict::PREDICTED;
use crate::command::estimate::{Detail, Rows};
use crate::incomplete::{RawGroups, StudentPosteriors};
use crate::posterior::{Answer, Question};
use crate::{Cost, Distribution, Interval, Likelihood, Loss, Normal, Poisson, Posteriors, Result, Tails};

pub(super) struct StudentUnits<'a> {
    call: &'a Call,
    stand_ins: StandIns<'a>,
    /// The size to predict for each unit, or one for all.
    future: Option<Vec<f64>>,
}

impl<'a> StudentUnits<'a> {
    pub fn new(stand_ins: StandIns<'a>, input: &'a Input) -> Result<Self> {
        let units = stand_ins.observations();
        // A group's future size is a number of rows or their weight, which is checked as an exposure is.
        let family: &dyn Likelihood = if units.inexact.raw().is_some() { &Poisson } else { &Normal };
        let future = input.call.future_sizes(family, input.frame, units.layout())?;
        Ok(Self { call: input.call, stand_ins, future })
    }

    fn with<T>(&self, work: impl FnOnce(&StudentPosteriors) -> T) -> T {
        let units = self.stand_ins.observations();
        let (sample, df) = (&units.sample, units.inexact.df().unwrap_or_default());
        self.stand_ins.with_priors(|priors| work(&StudentPosteriors { priors, sample, df }))
    }

    /// The [`PREDICTED`] columns for each group's future mean, whose variance is as uncertain as that of its own.
    fn future_means(&self, raw: &RawGroups, sizes: &[f64]) -> Result<Vec<Vec<f64>>> {
        let cost = Cost::new(Loss::Squared, None, self.stand_ins.fit.belief.family(), Interval::LINE)?;
        let tail = Tails::below(0.5 * (1.0 - self.call.level()));
        let answers = [Answer::Estimate, Answer::Quantile(tail), Answer::Quantile(tail.flipped())];
        let question = Question { cost: &cost, answers: &answers, monitor: &self.call.options.monitor };
        let ratio = |unit: usize| raw.scatters[unit].count / of_row(sizes, unit);
        let Some(columns) = self.with(|posteriors| posteriors.futures(&question, ratio))? else {
            refuse!("--predict with a --range or with this prior needs the model's sd; give it as in normal(2)")
        };
        Ok(columns)
    }
}

impl Posteriors for StudentUnits<'_> {
    fn units(&self) -> usize {
        self.stand_ins.observations().sample.len()
    }

    fn of(&self, unit: usize) -> Result<Option<Distribution>> {
        self.with(|posteriors| posteriors.of(unit))
    }

    fn answer(&self, question: &Question) -> Result<Vec<Vec<f64>>> {
        self.with(|posteriors| posteriors.answer(question))
    }
}

impl Units for StudentUnits<'_> {
    fn layout(&self) -> Layout<'_> {
        Layout { repeats: None, ..self.stand_ins.units().layout() }
    }

    fn posteriors(&self) -> Option<&dyn Posteriors> {
        Some(self)
    }

    fn rows(&self, detail: Detail) -> Result<Rows> {
        let (fit, units) = (self.stand_ins.fit, self.stand_ins.observations());
        let more = if detail == Detail::Full { &[Answer::LogEvidence][..] } else { &[] };
        let (mut rows, evidence) = self.call.describe_with(self, &fit.plan.cost, detail, more)?;
        if let Some(evidence) = evidence.first() {
            rows.tally.log_likelihood = log_likelihood(&fit.belief, units, |unit| evidence[unit]);
        }
        let raw = units.inexact.raw();
        match (raw, self.future.as_deref()) {
            (Some(raw), Some(sizes)) => {
                let columns = self.future_means(raw, sizes)?;
                PREDICTED.into_iter().zip(columns).for_each(|(name, column)| rows.push(name, column));
            }
            (_, future) => self.call.add_predictions(&Normal, self, future, &mut rows)?,
        }
        if fit.collapsed() {
            rows.forget_uncertainty(&units.sample);
        }
        if raw.is_some()
            && let Some(weights) = self.with(|posteriors| posteriors.data_weights())?
        {
            rows.push("data_weight", weights);
        }
        Ok(rows)
    }

    fn observed(&self) -> Observed {
        self.stand_ins.units().observed()
    }
}
