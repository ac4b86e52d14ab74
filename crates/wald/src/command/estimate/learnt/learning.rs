//! Learning a call's prior, from a whole table or from the digests of its parts.

use super::{PriorFit, PriorPlan};
use crate::Result;
use crate::command::estimate::call::{Call, Input};
use crate::command::estimate::observations::Observations;
use crate::learn::{ConjugateForm, Digest, Focus, Kinds, Method, Training, Units, learn};
use crate::posterior::Sample;
use crate::spec::PriorSpec;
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
        let units = digest.units(Focus::Sharp);
        let suits = units.form == ConjugateForm::of(&*self.cost.family)?;
        require!(suits, "this digest is for another model; make it with the same formula");
        let sample = units.sample();
        let training = Training { digest: Some(digest), ..self.training(call, &sample, units.frequency.as_deref()) };
        PriorFit::learnt(self, learn(self.method()?, &training)?)
    }

    /// Learns the prior. The conjugate fit visits every row at each step, so rows that repeat are counted first.
    pub(super) fn fit_units(self: &Arc<Self>, call: &Call, units: &Observations) -> Result<PriorFit> {
        let (method, kinds) = (self.method()?, units.kinds(&*self.cost.family)?);
        let pays = method == Method::Conjugate && units.frequency.is_none() && units.sample.len() > LONG;
        let Some((unique, index)) = (pays && kinds.is_none()).then(|| units.repeats()).flatten() else {
            return PriorFit::learnt(self, learn(method, &self.training_on(call, units, kinds.as_ref()))?);
        };
        let mut counts = vec![0.0; unique.len()];
        index.iter().for_each(|&place| counts[place as usize] += 1.0);
        PriorFit::learnt(self, learn(method, &self.training(call, unique, Some(&counts)))?)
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
        let usual = Training::new(&self.cost.family, sample, &call.options.monitor);
        let tolerance = call.options.tol.unwrap_or(usual.tolerance);
        Training { frequency, range: self.cost.range, atoms: &self.atoms, hedge: self.may_hedge(), tolerance, ..usual }
    }

    /// The same for a table's own units, which are of these kinds.
    pub fn training_on<'a>(
        &'a self,
        call: &'a Call,
        units: &'a Observations,
        kinds: Option<&'a Kinds>,
    ) -> Training<'a> {
        let usual = Training { kinds, ..self.training(call, &units.sample, units.frequency.as_deref()) };
        if units.are_skewed() { Training { most_components: 1, hedge: false, ..usual } } else { usual }
    }
}
