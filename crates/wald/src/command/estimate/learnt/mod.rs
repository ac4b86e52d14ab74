//! A one-parameter model under a prior that is given, saved or learnt.

pub(super) mod checks;
pub(super) mod explain;
mod fitted;
mod learning;
pub(super) mod report;
pub(super) mod trend;
mod units;

pub(super) use fitted::PriorFit;
pub(super) use units::log_likelihood;

use super::call::{Call, Input};
use super::covariates::Covariates;
use super::method::{Fitted, Method};
use crate::learn::{Atoms, Status};
use crate::spec::{ModelSpec, PriorSpec, RuleSpec};
use crate::{Cost, Digest, Result};
use std::sync::Arc;

/// The prior that a call names, with its loss, its cap and its covariates.
#[derive(Clone)]
pub(super) struct PriorPlan {
    pub cost: Arc<Cost>,
    pub prior: PriorSpec,
    pub cap: Option<f64>,
    pub covariates: Covariates,
    /// The values that many units may have exactly.
    pub atoms: Atoms,
}

pub(super) fn plan(call: &mut Call) -> Result<Option<Arc<dyn Method>>> {
    Ok(PriorPlan::new(call, &[])?.map(|plan| Arc::new(plan) as _))
}

impl PriorPlan {
    /// The plan, if the call is for one parameter under a prior. `more` are the options that a wrapping method takes.
    pub fn new(call: &mut Call, more: &[&str]) -> Result<Option<Self>> {
        let ModelSpec::One { family, .. } = call.formula.likelihood.clone() else { return Ok(None) };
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
        let cost = call.options.cost(&family, None)?;
        Ok(Some(Self { atoms: call.atoms(&cost), cost, prior, cap, covariates }))
    }

    /// Whether the prior may move with the rows' precision. A cap holds for one prior.
    pub fn may_hedge(&self) -> bool {
        self.cap.is_none() && !self.covariates.one_prior
    }

    /// Settles the prior, learning it from the rows if the call says so.
    pub fn settle(self: Arc<Self>, input: &Input) -> Result<PriorFit> {
        match &self.prior {
            PriorSpec::Given(prior) => PriorFit::new(&self, prior.clone()),
            PriorSpec::Saved(prior, saved) => {
                saved.check_model(self.cost.family.name())?;
                let json = &saved.json["prior"];
                let status = if json["collapsed"] == true { Status::Collapsed } else { Status::Converged };
                let read = |trend| trend::trend_from_json(&input.call.options.scope, trend);
                let trend = json.get("trend").filter(|_| self.may_hedge()).map(read).transpose();
                let trend = trend.map_err(|error| saved.damaged(error))?;
                Ok(PriorFit { status, trend, ..PriorFit::new(&self, prior.clone())? })
            }
            PriorSpec::Learn(_) if self.covariates.is_empty() => {
                self.with_atoms_of(input)?.fit_units(input.call, input.observations()?)
            }
            PriorSpec::Learn(_) => self.with_atoms_of(input)?.fit_covariates(input),
        }
    }

    /// The plan, with the thresholds that use columns and yet lie at one θ in all of these rows.
    fn with_atoms_of(self: Arc<Self>, input: &Input) -> Result<Arc<Self>> {
        let Some(per_row) = &input.call.per_row else { return Ok(self) };
        let thetas = [self.atoms.values(), &per_row.shared_thetas(input, &self.cost)?].concat();
        Ok(Arc::new(Self { atoms: input.call.atoms_at(thetas), ..Self::clone(&self) }))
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
