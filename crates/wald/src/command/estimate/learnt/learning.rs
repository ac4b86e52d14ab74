//! Learning a call's prior, from a whole table or from the digests of its parts.

use super::{PriorFit, PriorPlan};
use crate::Result;
use crate::command::estimate::call::{Call, Input};
use crate::command::estimate::observations::Observations;
use crate::learn::{ConjugateForm, Digest, Focus, Method, Training, Units, learn};
use crate::posterior::Sample;
use crate::spec::{Likelihood, PriorSpec};
use std::sync::Arc;

/// The rows past which counting their repeats saves time.
const LONG: usize = 1 << 15;

impl PriorPlan {
    pub(super) fn digest_part(&self, input: &Input) -> Result<Digest> {
        self.method()?;
        require!(!input.call.pools(), "--pool-by needs the whole table; add up each group's rows first");
        require!(self.covariates.is_empty(), "--covariates needs the whole table, not a digest of its parts");
        let (form, units) = (ConjugateForm::of(&*self.cost.family)?, input.observations()?);
        Ok(Digest::of_part(&Units::select(form, &units.sample, units.frequency.as_deref()).0))
    }

    pub(super) fn fit_merged(self: &Arc<Self>, call: &Call, digest: &Digest) -> Result<PriorFit> {
        let units = digest.units(Focus::Blurred);
        let suits = units.form == ConjugateForm::of(&*self.cost.family)?;
        require!(suits, "this digest is for another model; make it with the same formula");
        let sample = Sample { x: units.x.to_vec(), size: units.size.to_vec() };
        self.fit_sample(call, &sample, units.frequency.as_deref())
    }

    /// Learns the prior. The conjugate fit visits every row at each step, so rows that repeat are counted first.
    pub(super) fn fit_units(self: &Arc<Self>, call: &Call, units: &Observations) -> Result<PriorFit> {
        let pays = self.method()? == Method::Conjugate && units.frequency.is_none() && units.sample.len() > LONG;
        let Some((unique, index)) = pays.then(|| units.repeats()).flatten() else {
            return self.fit_sample(call, &units.sample, units.frequency.as_deref());
        };
        let mut counts = vec![0.0; unique.len()];
        index.iter().for_each(|&place| counts[place as usize] += 1.0);
        self.fit_sample(call, unique, Some(&counts))
    }

    /// How the prior is to be learnt.
    pub fn method(&self) -> Result<Method> {
        match self.prior {
            PriorSpec::Learn(method) => Ok(method),
            _ => refuse!("a digest serves only to learn the prior of a model with one parameter"),
        }
    }

    /// What the prior is learnt from.
    pub fn training<'a>(&'a self, call: &'a Call, sample: &'a Sample, frequency: Option<&'a [f64]>) -> Training<'a> {
        let argument = match &call.formula.likelihood {
            Likelihood::One { argument, .. } if !call.pools() => Some(argument.text.as_str()),
            _ => None,
        };
        let (family, range) = (&self.cost.family, self.cost.range);
        Training {
            family,
            sample,
            frequency,
            argument,
            range,
            tolerance: call.options.tol,
            monitor: &call.options.monitor,
        }
    }

    fn fit_sample(self: &Arc<Self>, call: &Call, sample: &Sample, frequency: Option<&[f64]>) -> Result<PriorFit> {
        let learnt = learn(self.method()?, &self.training(call, sample, frequency))?;
        PriorFit::new(self, learnt.prior.clone(), Some(learnt))
    }
}
