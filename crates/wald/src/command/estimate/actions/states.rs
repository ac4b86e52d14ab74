//! `--states`: a prior of point masses on the values that θ can take, which is given, even or learnt.

use crate::actions::{Choice, learn_shares};
use crate::command::estimate::call::{Call, Input};
use crate::command::estimate::method::{Fitted, Layout, Method, Observed, Units};
use crate::command::estimate::observations::Observations;
use crate::command::estimate::{Detail, Rows, Tally};
use crate::json::FORMAT;
use crate::posterior::CommonPrior;
use crate::spec::{ModelSpec, PriorSpec, Syntax};
use crate::words::exact;
use crate::{Belief, Cost, Posteriors, Prior, Result, ToJson};
use serde_json::{Value, json};
use std::sync::Arc;

struct StatesPlan {
    cost: Arc<Cost>,
    states: Vec<f64>,
    source: Source,
}

/// Where the states' probabilities come from.
enum Source {
    Given(Prior),
    Even,
    Learnt,
}

struct StatesFit {
    plan: Arc<StatesPlan>,
    prior: Prior,
    belief: Belief,
    converged: bool,
}

pub(super) fn plan(call: &mut Call) -> Result<Arc<dyn Method>> {
    let (ModelSpec::One { family, .. }, false) = (&call.formula.likelihood, call.formula.varies()) else {
        refuse!("--states needs a model with one parameter, whose arguments after the first are numbers")
    };
    call.only("--states", &["n", "freq"])?;
    let (options, states) = (&call.options, crate::numeric::sorted(call.options.states.clone()));
    if let Some(&state) = states.iter().find(|&&state| !family.parameters().contains(state) || state.is_infinite()) {
        refuse!("the state {} is not a value that theta can take for `{}`", exact(state), family.name());
    }
    let source = match call.prior_text()?.map(|text| options.scope.prior_spec(&Syntax::parse(text)?)).transpose()? {
        None if call.learns_by_default() => Source::Learnt,
        None | Some(PriorSpec::Given(Prior::Flat)) => Source::Even,
        Some(PriorSpec::Given(prior) | PriorSpec::Saved(prior, _)) => Source::Given(prior),
        Some(_) if call.has_many_units() => Source::Learnt,
        Some(_) => {
            refuse!("a prior is learnt from a table of many units; leave --prior out for even odds on the states")
        }
    };
    Ok(Arc::new(StatesPlan { cost: options.cost(family, None)?, states, source }))
}

impl Method for StatesPlan {
    fn cost(&self) -> &Arc<Cost> {
        &self.cost
    }

    fn learns(&self) -> bool {
        matches!(self.source, Source::Learnt)
    }

    fn fit(self: Arc<Self>, input: &Input) -> Result<Arc<dyn Fitted>> {
        let (family, support) = (&self.cost.family, self.states.clone());
        let (prior, converged) = match &self.source {
            Source::Given(prior) => (prior.clone(), true),
            Source::Even => {
                (Prior::Discrete { weights: vec![1.0 / support.len() as f64; support.len()], support }, true)
            }
            Source::Learnt => {
                let units = input.observations()?;
                let (weights, converged) =
                    learn_shares(&**family, &support, &units.sample, units.frequency.as_deref())?;
                (Prior::Discrete { support, weights }, converged)
            }
        };
        let belief = Belief::new(&prior, family, self.cost.range)?;
        Choice::check_on_states(&belief, &self.states)?;
        Ok(Arc::new(StatesFit { plan: self, prior, belief, converged }))
    }
}

impl Fitted for StatesFit {
    fn units<'a>(&'a self, input: &'a Input) -> Result<Box<dyn Units + 'a>> {
        let units = input.observations()?;
        let posteriors = CommonPrior { belief: &self.belief, sample: &units.sample };
        Ok(Box::new(StatesUnits { call: input.call, cost: &self.plan.cost, units, posteriors }))
    }

    fn prior_json(&self) -> Option<Value> {
        Some(self.prior.to_json())
    }

    fn saved(&self, _call: &Call) -> Result<Value> {
        Ok(json!({"format": FORMAT, "model": self.belief.family().name(), "prior": self.prior.to_json()}))
    }

    fn summary(&self, _call: &Call, _tally: &Tally) -> Vec<String> {
        let prior = self.prior.brief();
        vec![match self.plan.source {
            Source::Given(_) => format!("Prior: {prior}."),
            Source::Even => format!("The states are taken as equally likely before the data: {prior}."),
            Source::Learnt => format!("The states' shares were learnt from the table: {prior}."),
        }]
    }

    fn converged(&self) -> bool {
        self.converged
    }

    fn prior(&self) -> Option<(&Prior, &Belief)> {
        Some((&self.prior, &self.belief))
    }
}

struct StatesUnits<'a> {
    call: &'a Call,
    cost: &'a Cost,
    units: &'a Observations<'a>,
    posteriors: CommonPrior<'a>,
}

impl Units for StatesUnits<'_> {
    fn layout(&self) -> Layout<'_> {
        self.units.layout()
    }

    fn posteriors(&self) -> Option<&dyn Posteriors> {
        Some(&self.posteriors)
    }

    fn rows(&self, detail: Detail) -> Result<Rows> {
        self.call.describe(&self.posteriors, self.cost, detail)
    }

    fn observed(&self) -> Observed {
        self.units.observed(&*self.cost.family)
    }
}
