//! Learning a call's prior, from a whole table or from the digests of its parts.

use super::observations::Observations;
use super::{Detail, Estimate, Fit, Rows, Task};
use crate::command::Frame;
use crate::learn::{ConjugateForm, Digest, Focus, Learnt, Method, Training, Units, learn};
use crate::posterior::Sample;
use crate::spec::{Likelihood, PriorSpec, RuleSpec};
use crate::{Belief, Interval, Result, SharedFamily};

/// The rows past which counting their repeats saves time.
const LONG: usize = 1 << 15;

impl Estimate {
    /// The summary of one part of a table, for [`Self::fit_digest`]. [`Digest`] has an example.
    ///
    /// Calls with `--pool-by` or `--covariates` need the whole table, and are refused.
    pub fn digest(&self, frame: &Frame) -> Result<Digest> {
        let (family, ..) = self.learning()?;
        require!(!self.pools(), "--pool-by needs the whole table; add up each group's rows first");
        require!(self.options.covariates.is_none(), "--covariates needs the whole table, not a digest of its parts");
        let units = self.unfitted().observations(frame)?;
        Ok(Digest::of_part(&Units::select(ConjugateForm::of(&**family)?, &units.sample, units.frequency.as_deref()).0))
    }

    /// Learns the prior from the merged digests of a table's parts. The `gap` of `learn(npmle)` is then the digest's.
    pub fn fit_digest(&self, digest: &Digest) -> Result<Fit> {
        let units = digest.units(Focus::Blurred);
        let suits = units.form == ConjugateForm::of(&**self.learning()?.0)?;
        require!(suits, "this digest is for another model; make it with the same formula");
        let sample = Sample { x: units.x.to_vec(), size: units.size.to_vec() };
        self.fit_sample(&sample, units.frequency.as_deref())
    }

    /// [`Self::fit`], and [`Fit::apply`] to the same rows, which are read and checked only once.
    pub fn fit_and_apply(&self, frame: &Frame, detail: Detail) -> Result<(Fit, Rows)> {
        if !(self.learns() && self.covariates.is_empty() && matches!(self.task, Task::One { .. })) {
            let fit = self.fit(frame)?;
            return fit.apply(frame, detail).map(|rows| (fit, rows));
        }
        let units = self.unfitted().observations(frame)?;
        let fit = self.fit_units(&units)?;
        fit.apply_units(frame, units, detail).map(|rows| (fit, rows))
    }

    /// Learns the prior. The conjugate fit visits every row at each step, so rows that repeat are counted first.
    pub(super) fn fit_units(&self, units: &Observations) -> Result<Fit> {
        let pays =
            matches!(self.learning()?.2, Method::Conjugate) && units.frequency.is_none() && units.sample.len() > LONG;
        let Some((unique, index)) = pays.then(|| units.repeats()).flatten() else {
            return self.fit_sample(&units.sample, units.frequency.as_deref());
        };
        let mut counts = vec![0.0; unique.len()];
        index.iter().for_each(|&place| counts[place as usize] += 1.0);
        self.fit_sample(unique, Some(&counts))
    }

    pub(super) fn unfitted(&self) -> Fit {
        Fit { plan: self.clone(), prior: None, learnt: None, rules: Default::default(), caps: Default::default() }
    }

    /// The family, the range and the method, if a prior for one parameter is to be learnt.
    fn learning(&self) -> Result<(&SharedFamily, Interval, Method)> {
        if let Task::One { family, cost, rule } = &self.task
            && let RuleSpec::Bayes(PriorSpec::Learn(method)) | RuleSpec::Capped(PriorSpec::Learn(method), _) = **rule
        {
            return Ok((family, cost.range, method));
        }
        refuse!("a digest serves only to learn the prior of a model with one parameter")
    }

    /// The method, and what it learns from.
    pub(super) fn training<'a>(
        &'a self,
        sample: &'a Sample,
        frequency: Option<&'a [f64]>,
    ) -> Result<(Method, Training<'a>)> {
        let (family, range, method) = self.learning()?;
        let argument = match &self.formula.likelihood {
            Likelihood::One { argument, .. } if !self.pools() => Some(argument.text.as_str()),
            _ => None,
        };
        let (tolerance, monitor) = (self.options.tol, &self.options.monitor);
        Ok((method, Training { family, sample, frequency, argument, range, tolerance, monitor }))
    }

    pub(super) fn fit_sample(&self, sample: &Sample, frequency: Option<&[f64]>) -> Result<Fit> {
        let (method, training) = self.training(sample, frequency)?;
        self.fitted(learn(method, &training)?, &training)
    }

    pub(super) fn fitted(&self, learnt: Learnt, training: &Training) -> Result<Fit> {
        let belief = Belief::new(&learnt.prior, training.family, training.range)?;
        Ok(Fit { prior: Some((learnt.prior.clone(), belief)), learnt: Some(learnt), ..self.unfitted() })
    }
}
