//! Units that are more than one statistic and one size: samples that keep their rows, and rows that differ in a model's
//! further arguments. A whole θ's prior is learnt here too, through its share of the population.

mod samples;

use super::Tally;
use super::call::{Call, Input};
use super::method::{Fitted, Method, Units};
use crate::json::FORMAT;
use crate::learn::{self, Status, Training};
use crate::spec::{ColumnExpr, ModelSpec, PriorSpec, RuleSpec};
use crate::{Belief, Cost, Law, Pooling, Prior, Result, SharedFamily, ToJson};
use samples::Samples;
use serde_json::{Value, json};
use std::sync::Arc;

/// The strength of a beta law that stands for one share, which no population within the limit can tell from it.
const CERTAIN: f64 = 1e15;

#[derive(Clone)]
struct General {
    cost: Arc<Cost>,
    /// The model's first argument.
    argument: ColumnExpr,
    prior: Prior,
    /// The prior bound to the model, unless each unit's θ has a space of its own.
    belief: Option<Belief>,
    /// How the prior is learnt, if it is, and the model of the share that it is learnt for.
    learning: Option<(learn::Method, SharedFamily)>,
    converged: bool,
}

pub(super) fn plan(call: &mut Call) -> Result<Option<Arc<dyn Method>>> {
    let ModelSpec::One { family, argument } = call.formula.likelihood.clone() else { return Ok(None) };
    let (name, varies) = (family.name(), call.formula.varies());
    let keeps_rows = call.pools() && family.pooling() == Pooling::Rows;
    let share = family.given_share().filter(|_| call.has_many_units() && !keeps_rows);
    if !keeps_rows && !varies && share.is_none() {
        return Ok(None);
    }
    let units = if keeps_rows { format!("a sample of `{name}` rows") } else { format!("a table of `{name}` rows") };
    let (prior, learning) = match (call.rule(&family)?, share) {
        (RuleSpec::Bayes(PriorSpec::Learn(method)), Some(share)) => (Prior::Flat, Some((method, share))),
        _ if !keeps_rows && !varies => return Ok(None),
        (RuleSpec::Bayes(PriorSpec::Given(prior)), _) => (prior, None),
        (RuleSpec::Bayes(PriorSpec::Saved(prior, saved)), _) => (saved.check_model(name).map(|()| prior)?, None),
        _ if call.has_default_prior() => (Prior::Jeffreys, None),
        _ => refuse!("{units} needs a prior that is given; use one such as --prior flat"),
    };
    call.only(&units, &["range", "freq"])?;
    let cost = call.options.cost(&family, None)?;
    let general = General { cost, argument, prior: Prior::Flat, belief: None, learning, converged: true };
    Ok(Some(Arc::new(if general.learns() { general } else { general.under(prior, call)? })))
}

impl General {
    fn under(self, prior: Prior, call: &Call) -> Result<Self> {
        let family = &self.cost.family;
        let shared = !(call.formula.varies() && family.has_discrete_parameter());
        let belief = shared.then(|| Belief::new(&prior, family, self.cost.range)).transpose()?;
        Ok(Self { prior, belief, ..self })
    }
}

/// A prior for a share as beta laws alone, since a point mass would be read as a value of θ itself.
fn as_betas(prior: &Prior) -> Prior {
    let beta =
        |share: f64| Law::Beta { alpha: (CERTAIN * share).max(1.0), beta: (CERTAIN * (1.0 - share)).max(1.0) }.into();
    match prior {
        Prior::Law(Law::Point(share)) => beta(*share),
        Prior::Discrete { support, weights } => {
            Prior::Mixture(weights.iter().zip(support).map(|(weight, share)| (*weight, beta(*share))).collect())
        }
        Prior::Mixture(parts) => Prior::Mixture(parts.iter().map(|(weight, part)| (*weight, as_betas(part))).collect()),
        other => other.clone(),
    }
}

impl Method for General {
    fn cost(&self) -> &Arc<Cost> {
        &self.cost
    }

    fn learns(&self) -> bool {
        self.learning.is_some()
    }

    fn fit(self: Arc<Self>, input: &Input) -> Result<Arc<dyn Fitted>> {
        let Some((method, share)) = &self.learning else { return Ok(self) };
        let (samples, options) = (Samples::read(&self, input)?, &input.call.options);
        let sample = samples.first_rows();
        let usual = Training::new(share, &sample, &options.monitor);
        let learnt = learn::learn(*method, &Training { frequency: samples.layout().frequency, hedge: false, ..usual })?;
        let fitted = Self { converged: learnt.status != Status::Unconverged, ..Self::clone(&self) };
        Ok(Arc::new(fitted.under(as_betas(&learnt.prior), input.call)?))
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
        if self.learns() {
            return vec![format!(
                "Prior, learnt for the chance that each item counts towards theta: {}.",
                self.prior.brief()
            )];
        }
        vec![call.prior_sentence(&self.prior)]
    }

    fn converged(&self) -> bool {
        self.converged
    }

    fn prior(&self) -> Option<(&Prior, &Belief)> {
        Some((&self.prior, self.belief.as_ref()?))
    }
}
