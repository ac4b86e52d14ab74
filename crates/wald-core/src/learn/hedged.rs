//! Posteriors that are half those of one prior for all rows, and half those of a prior that moves with precision.

use super::form::ConjugateForm;
use super::learnt::prior_of;
use super::range::censored;
use super::trend::Trend;
use crate::numeric::special::log_add;
use crate::posterior::{NormalMixture, Question, Sample};
use crate::{Belief, Data, Distribution, Interval, Posteriors, Prior, Result};
use std::f64::consts::LN_2;

/// The posteriors of units under a hedge.
pub struct Hedged<'a> {
    /// The one prior for all rows.
    pub belief: &'a Belief,
    /// The prior that moves.
    pub trend: &'a Trend,
    /// Each unit's data.
    pub sample: &'a Sample,
}

impl Hedged<'_> {
    /// The moving prior at one size.
    fn moving(&self, size: f64) -> Result<Prior> {
        let laws = self.trend.laws_at(ConjugateForm::of(&**self.belief.family())?, size);
        Ok(prior_of(&censored(laws, self.belief.range())))
    }

    /// The same, bound to the family and the range.
    pub(crate) fn moving_belief(&self, size: f64) -> Result<Belief> {
        Belief::new(&self.moving(size)?, self.belief.family(), self.belief.range())
    }

    /// The posterior for any data, and the log of the mean of the two priors' evidence.
    pub fn update(&self, data: Data) -> Result<(Distribution, f64)> {
        self.update_by(data.size, |belief| belief.update(data, true))
    }

    /// The same for a unit of this size under any likelihood, where `update` gives one prior's posterior and evidence.
    pub(crate) fn update_by(
        &self,
        size: f64,
        update: impl Fn(&Belief) -> Result<(Distribution, f64)>,
    ) -> Result<(Distribution, f64)> {
        let (mut posterior, evidence) = update(self.belief)?;
        if size.is_infinite() {
            return Ok((posterior, evidence));
        }
        let (other, other_evidence) = update(&self.moving_belief(size)?)?;
        posterior.parts.extend(other.parts);
        posterior.parts.iter_mut().for_each(|part| part.0 *= 0.5);
        Ok((posterior, log_add(evidence, other_evidence) - LN_2))
    }

    /// The distribution of θ for a row of this size, before its data.
    pub fn prior_at(&self, size: f64) -> Result<Distribution> {
        let mut prior = self.belief.distribution()?;
        prior.parts.extend(self.moving_belief(size)?.distribution()?.parts);
        prior.parts.iter_mut().for_each(|part| part.0 *= 0.5);
        Ok(prior)
    }

    /// The one prior that gives these data the hedged posterior, where `common` is the belief's own. Each half's
    /// weight undoes its evidence.
    pub fn belief_for(&self, common: &Prior, data: Data) -> Result<Belief> {
        let (family, range) = (self.belief.family(), self.belief.range());
        if data.size.is_infinite() {
            return Ok(self.belief.clone());
        }
        let log_evidence = |prior: &Prior| -> Result<f64> {
            let whole = Belief::new(prior, family, Interval::LINE)?.distribution()?;
            let inside = whole.tails(range.low.next_down()).up_to(whole.tails(range.high));
            Ok(inside.ln() + Belief::new(prior, family, range)?.update(data, true)?.1)
        };
        let moving = self.moving(data.size)?;
        let odds = (log_evidence(&moving)? - log_evidence(common)?).clamp(-700.0, 700.0).exp();
        let halves = vec![(odds / (1.0 + odds), common.clone()), (1.0 / (1.0 + odds), moving)];
        Belief::new(&Prior::Mixture(halves), family, range)
    }

    fn answer_for(&self, question: &Question, data: Data, out: &mut [f64]) -> Result<()> {
        if data.x.is_nan() {
            out.fill(f64::NAN);
            return Ok(());
        }
        let (posterior, log_evidence) = self.update(data)?;
        question.describe(&posterior, log_evidence, out)
    }

    /// The columns from the vector kernel, if the rows are normal and it can answer the question.
    fn normal_columns(&self, question: &Question) -> Option<Result<Vec<Vec<f64>>>> {
        let laws = self.belief.is_closed_form().then(|| self.belief.distribution().ok()?.laws()).flatten()?;
        let common = NormalMixture::new(&laws, question, Some([&[]; 3]))?;
        let moves = |&size: &f64| {
            let [shift, stretch] = self.trend.moves(size);
            (shift, stretch.exp())
        };
        let (shift, factor): (Vec<f64>, Vec<f64>) = self.sample.size.iter().map(moves).unzip();
        let moving = NormalMixture::new(&self.trend.laws, question, Some([&shift, &factor, &[]]))?;
        let general = |row: usize, out: &mut [f64]| self.answer_for(question, self.sample.data(row), out);
        Some(common.averaged_with(moving).columns(question, self.sample, &general))
    }
}

impl Posteriors for Hedged<'_> {
    fn units(&self) -> usize {
        self.sample.len()
    }

    fn of(&self, unit: usize) -> Result<Option<Distribution>> {
        let data = self.sample.data(unit);
        (!data.x.is_nan()).then(|| Ok(self.update(data)?.0)).transpose()
    }

    fn answer(&self, question: &Question) -> Result<Vec<Vec<f64>>> {
        let row = |data: Data, out: &mut [f64]| self.answer_for(question, data, out);
        self.normal_columns(question).unwrap_or_else(|| question.tiled_by(&**self.belief.family(), self.sample, &row))
    }
}
