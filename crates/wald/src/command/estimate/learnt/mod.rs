//! A one-parameter model under a prior that is given, saved or learnt.

pub(super) mod explain;
mod fitted;
mod learning;
mod units;

pub(super) use fitted::PriorFit;
pub(super) use units::log_likelihood;

use super::call::{Call, Input};
use super::covariates::Covariates;
use super::method::{Fitted, Method};
use crate::learn::Learnt;
use crate::spec::{Likelihood, PriorSpec, RuleSpec};
use crate::{Cost, Digest, Result};
use std::sync::Arc;

/// The prior that a call names, with its loss, its cap and its covariates.
pub(super) struct PriorPlan {
    pub cost: Arc<Cost>,
    pub prior: PriorSpec,
    pub cap: Option<f64>,
    pub covariates: Covariates,
}

pub(super) fn plan(call: &mut Call) -> Result<Option<Arc<dyn Method>>> {
    Ok(PriorPlan::new(call, &[])?.map(|plan| Arc::new(plan) as _))
}

impl PriorPlan {
    /// The plan, if the call is for one parameter under a prior. `more` are the options that a wrapping method takes.
    pub fn new(call: &mut Call, more: &[&str]) -> Result<Option<Self>> {
        let Likelihood::One { family, .. } = call.formula.likelihood.clone() else { return Ok(None) };
        require!(!call.formula.varies(), "this needs the model's arguments after the first to be numbers, not columns");
        let (prior, cap) = match call.rule(&family)? {
            RuleSpec::Bayes(prior) => (prior, None),
            RuleSpec::Capped(prior, ratio) => (prior, Some(ratio)),
            _ => return Ok(None),
        };
        call.only("this model", &[&["range", "n", "freq", "predict", "covariates", "cap", "tol"], more].concat())?;
        require!(
            call.has_many_units() || !matches!(prior, PriorSpec::Learn(_)),
            "a prior is learnt from a table of many units; for one observation or sample give a --prior, such as jeffreys"
        );
        crate::Model::new(family.clone(), 1.0)?.repeated(call.n)?;
        let covariates = Covariates::new(call, &prior, cap.is_some())?;
        Ok(Some(Self { cost: call.options.cost(&family, None)?, prior, cap, covariates }))
    }

    /// Settles the prior, learning it from the rows if the call says so.
    pub fn settle(self: Arc<Self>, input: &Input) -> Result<PriorFit> {
        match &self.prior {
            PriorSpec::Given(prior) => PriorFit::new(&self, prior.clone(), None),
            PriorSpec::Saved(prior, saved) => {
                saved.check_model(self.cost.family.name())?;
                let collapsed = (saved.json["prior"]["collapsed"] == true).then(|| Learnt::collapsed_to(prior.clone()));
                PriorFit::new(&self, prior.clone(), collapsed)
            }
            PriorSpec::Learn(_) if self.covariates.is_empty() => self.fit_units(input.call, input.observations()?),
            PriorSpec::Learn(_) => self.fit_covariates(input),
        }
    }
}

impl Method for PriorPlan {
    fn cost(&self) -> &Arc<Cost> {
        &self.cost
    }

    fn learns(&self) -> bool {
        matches!(self.prior, PriorSpec::Learn(_))
    }

    fn fit(self: Arc<Self>, input: &Input) -> Result<Arc<dyn Fitted>> {
        Ok(Arc::new(self.settle(input)?))
    }

    fn digest(&self, input: &Input) -> Result<Digest> {
        self.digest_part(input)
    }

    fn fit_digest(self: Arc<Self>, call: &Call, digest: &Digest) -> Result<Arc<dyn Fitted>> {
        Ok(Arc::new(self.fit_merged(call, digest)?))
    }
}
