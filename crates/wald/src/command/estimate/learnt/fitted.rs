//! A settled prior for one parameter, in words and as JSON.

use super::PriorPlan;
use super::units::PriorUnits;
use crate::command::estimate::Tally;
use crate::command::estimate::call::{Call, Input};
use crate::command::estimate::cap::Caps;
use crate::command::estimate::method::{Fitted, Units};
use crate::json::FORMAT;
use crate::learn::{Learnt, Regression};
use crate::{Belief, Prior, Result, ToJson};
use serde_json::{Value, json};
use std::sync::Arc;

pub(in crate::command::estimate) struct PriorFit {
    pub plan: Arc<PriorPlan>,
    pub prior: Prior,
    pub belief: Belief,
    pub learnt: Option<Learnt>,
    /// How covariates move the prior, if they do.
    pub regression: Option<Arc<Regression>>,
    /// The problems solved for earlier rows, under a cap.
    pub caps: Caps,
}

impl PriorFit {
    pub fn new(plan: &Arc<PriorPlan>, prior: Prior, learnt: Option<Learnt>) -> Result<Self> {
        let (belief, regression) =
            (Belief::new(&prior, &plan.cost.family, plan.cost.range)?, plan.covariates.saved.clone());
        Ok(Self { plan: plan.clone(), prior, belief, learnt, regression, caps: Caps::default() })
    }

    /// Whether a learnt prior is one point, which leaves no basis for an interval.
    pub fn collapsed(&self) -> bool {
        self.learnt.as_ref().is_some_and(|learnt| learnt.collapsed)
    }
}

impl Fitted for PriorFit {
    fn units<'a>(&'a self, input: &'a Input) -> Result<Box<dyn Units + 'a>> {
        Ok(match &self.regression {
            Some(regression) => Box::new(self.moved_units(regression, input)?),
            None => Box::new(PriorUnits::new(self, input)?),
        })
    }

    /// The prior conditioned on the range, with any covariates that move it.
    fn prior_json(&self) -> Option<Value> {
        let (prior, range) = (&self.prior, self.belief.range());
        let whole = range == self.belief.family().parameters();
        let mut json = if whole { prior.to_json() } else { Prior::Truncated(Box::new(prior.clone()), range).to_json() };
        if self.collapsed() {
            json["collapsed"] = true.into();
        }
        if let Some(regression) = &self.regression {
            json["covariates"] = json!(regression);
        }
        Some(json)
    }

    fn saved(&self, _call: &Call) -> Result<Value> {
        let prior = self.prior_json().unwrap_or_default();
        require!(
            crate::Scope::default().prior_from_json(&prior).is_ok(),
            "a prior that rests on a function of the caller's cannot be saved; type it as an expression"
        );
        let mut saved = json!({"format": FORMAT, "model": self.belief.family().name(), "prior": prior});
        if let Some(ratio) = self.plan.cap {
            saved["cap"] = ratio.into();
        }
        Ok(saved)
    }

    fn summary(&self, call: &Call, _tally: &Tally) -> Vec<String> {
        let capped = self.plan.cap.is_some() && self.learnt.is_some();
        let mut lines: Vec<String> =
            capped.then(|| "First, the prior and what it does without the cap.".into()).into_iter().collect();
        match &self.learnt {
            Some(learnt) => lines.extend(learnt.notes.iter().cloned()),
            None if call.has_default_prior() => {
                lines.push(
                    "No --prior was given, so this uses jeffreys, the usual stand-in for knowing nothing.".into(),
                );
            }
            None => lines.push(format!("Prior: {}.", self.prior.brief())),
        }
        lines
    }

    fn legend(&self, call: &Call, tally: &Tally) -> Option<Vec<String>> {
        self.plan.cap.map(|ratio| self.cap_summary(call, ratio, tally)).or_else(|| self.collapsed().then(Vec::new))
    }

    fn fields(&self, tally: &Tally, head: &mut Value) {
        head["gap"] = self.learnt.as_ref().and_then(|learnt| learnt.gap).into();
        if self.plan.cap.is_some() {
            head["cap"] = tally.trade.to_json();
        }
    }

    fn converged(&self) -> bool {
        self.learnt.as_ref().is_none_or(|learnt| learnt.converged)
    }

    fn prior(&self) -> Option<(&Prior, &Belief)> {
        Some((&self.prior, &self.belief))
    }
}
