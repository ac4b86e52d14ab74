//! Units that are more than one statistic and one size: samples that keep their rows, and rows that differ in a model's
//! further arguments.

mod samples;

use super::Tally;
use super::call::{Call, Input};
use super::method::{Fitted, Method, Units};
use crate::json::FORMAT;
use crate::spec::{ColumnExpr, Likelihood, PriorSpec, RuleSpec};
use crate::{Belief, Cost, Pooling, Prior, Result, ToJson};
use samples::Samples;
use serde_json::{Value, json};
use std::sync::Arc;

struct General {
    cost: Arc<Cost>,
    /// The model's first argument.
    argument: ColumnExpr,
    prior: Prior,
    /// The prior bound to the model, unless each unit's θ has a space of its own.
    belief: Option<Belief>,
}

pub(super) fn plan(call: &mut Call) -> Result<Option<Arc<dyn Method>>> {
    let Likelihood::One { family, argument } = call.formula.likelihood.clone() else { return Ok(None) };
    let (name, varies) = (family.name(), call.formula.varies());
    let keeps_rows = call.pools() && family.pooling() == Pooling::Rows;
    if !keeps_rows && !varies {
        return Ok(None);
    }
    let units = if keeps_rows { format!("a sample of `{name}` rows") } else { format!("`{name}` with these columns") };
    call.only(&units, &["range", "freq"])?;
    let prior = match call.rule(&family)? {
        RuleSpec::Bayes(PriorSpec::Given(prior)) => prior,
        RuleSpec::Bayes(PriorSpec::Saved(prior, saved)) => saved.check_model(name).map(|()| prior)?,
        _ if call.has_default_prior() => Prior::Jeffreys,
        _ => refuse!("{units} needs a prior that is given; use one such as --prior flat"),
    };
    let cost = call.options.cost(&family, None)?;
    let shared = !(varies && family.has_discrete_parameter());
    let belief = shared.then(|| Belief::new(&prior, &family, cost.range)).transpose()?;
    Ok(Some(Arc::new(General { cost, argument, prior, belief })))
}

impl Method for General {
    fn cost(&self) -> &Arc<Cost> {
        &self.cost
    }

    fn learns(&self) -> bool {
        false
    }

    fn fit(self: Arc<Self>, _input: &Input) -> Result<Arc<dyn Fitted>> {
        Ok(self)
    }
}

impl Fitted for General {
    fn units<'a>(&'a self, input: &'a Input) -> Result<Box<dyn Units + 'a>> {
        Ok(Box::new(Samples::read(self, input)?))
    }

    fn prior_json(&self) -> Option<Value> {
        let whole = self.cost.range == self.cost.family.parameters();
        Some(if whole {
            self.prior.to_json()
        } else {
            Prior::Truncated(self.prior.clone().into(), self.cost.range).to_json()
        })
    }

    fn saved(&self, _call: &Call) -> Result<Value> {
        let prior = self.prior_json().unwrap_or_default();
        crate::Scope::default().prior_from_json(&prior).map_err(|error| error.within("the prior cannot be saved"))?;
        Ok(json!({"format": FORMAT, "model": self.cost.family.name(), "prior": prior}))
    }

    fn summary(&self, call: &Call, _tally: &Tally) -> Vec<String> {
        let prior =
            if call.has_default_prior() { "the usual stand-in for knowing nothing".into() } else { self.prior.brief() };
        vec![call.given_prior_sentence(&prior)]
    }

    fn prior(&self) -> Option<(&Prior, &Belief)> {
        Some((&self.prior, self.belief.as_ref()?))
    }
}
