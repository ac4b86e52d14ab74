//! A call whose prior or rule is settled.

use super::covariates::unit_belief;
use super::observations::Observations;
use super::{Detail, Estimate, Rows, Tally, Task};
use crate::ToJson;
use crate::command::Frame;
use crate::json::FORMAT;
use crate::json::{number, range_json};
use crate::learn::Learnt;
use crate::spec::{Likelihood, PriorSpec, RuleSpec};
use crate::{Belief, Cost, Posterior, Prior, Result, SharedFamily};
use serde::Serialize;
use serde_json::{Value, json};

/// A settled prior or rule, which can be applied to the same rows or to new ones.
#[derive(Clone)]
pub struct Fit {
    pub(super) plan: Estimate,
    pub(super) prior: Option<(Prior, Belief)>,
    pub(super) learnt: Option<Learnt>,
    /// The problems solved for earlier rows.
    pub(super) rules: super::rules::Rules,
    pub(super) caps: super::cap::Caps,
}

impl Estimate {
    /// Settles the prior, learning it from the frame if the call says so.
    pub fn fit(&self, frame: &Frame) -> Result<Fit> {
        let mut fit = self.unfitted();
        let (family, cost, rule) = match &self.task {
            Task::One { family, cost, rule } => (family, cost, rule),
            Task::Vector(vector) => return Ok(Fit { plan: self.fit_vector(vector, frame)?, ..fit }),
        };
        let (RuleSpec::Bayes(prior) | RuleSpec::Capped(prior, _)) = &**rule else { return Ok(fit) };
        let prior = match prior {
            PriorSpec::Given(prior) => prior.clone(),
            PriorSpec::Saved(prior, saved) => {
                saved.check_model(family.name())?;
                fit.learnt = (saved.json["prior"]["collapsed"] == true).then(|| Learnt::collapsed_to(prior.clone()));
                prior.clone()
            }
            PriorSpec::Learn(_) => {
                let units = fit.observations(frame)?;
                return match self.covariates.is_empty() {
                    true => self.fit_units(&units),
                    false => self.fit_covariates(frame, units),
                };
            }
        };
        fit.prior = Some((prior.clone(), Belief::new(&prior, family, cost.range)?));
        Ok(fit)
    }
}

impl Fit {
    /// The family, the cost and the rule, for a one-parameter model.
    pub(super) fn parts(&self) -> Option<(&SharedFamily, &std::sync::Arc<Cost>, &RuleSpec)> {
        if let Task::One { family, cost, rule } = &self.plan.task { Some((family, cost, rule)) } else { None }
    }

    /// The loss, the target and the range. For a vector θ they are those of one component.
    pub fn cost(&self) -> &Cost {
        match &self.plan.task {
            Task::One { cost, .. } => cost,
            Task::Vector(vector) => &vector.cost,
        }
    }

    /// Whether a learnt prior is one point, which leaves no basis for an interval.
    pub(super) fn collapsed(&self) -> bool {
        self.learnt.as_ref().is_some_and(|learnt| learnt.collapsed)
            || self.vector().is_some_and(|vector| vector.collapsed)
    }

    pub(super) fn observations<'a>(&self, frame: &Frame<'a>) -> Result<Observations<'a>> {
        let Likelihood::One { family, argument } = &self.plan.formula.likelihood else {
            refuse!("this needs a model with one parameter")
        };
        self.plan.observations(&**family, argument, frame)
    }

    /// The call.
    pub fn plan(&self) -> &Estimate {
        &self.plan
    }

    /// The prior that was given or learnt, for a one-parameter model.
    pub fn prior(&self) -> Option<&Prior> {
        self.prior.as_ref().map(|(prior, _)| prior)
    }

    /// The same prior, bound to the model and the range.
    pub fn belief(&self) -> Option<&Belief> {
        self.prior.as_ref().map(|(_, belief)| belief)
    }

    /// The names of the columns that [`Self::apply`] gives.
    pub fn names(&self, detail: Detail) -> Result<Vec<String>> {
        let columns = self.plan.needs.iter().map(|_| crate::Column::Numbers(&[])).collect();
        Ok(self.apply(&Frame { rows: 0, columns }, detail)?.names)
    }

    /// The results for a frame's rows. Pooled rows must all be in one frame.
    pub fn apply(&self, frame: &Frame, detail: Detail) -> Result<Rows> {
        match self.vector() {
            Some(vector) => self.apply_vector(vector, frame, detail),
            None => self.apply_units(frame, self.observations(frame)?, detail),
        }
    }

    /// The same for a one-parameter model, from the frame's observations.
    pub(super) fn apply_units(&self, frame: &Frame, mut units: Observations, detail: Detail) -> Result<Rows> {
        let Some((family, cost, rule)) = self.parts() else { refuse!("this needs a model with one parameter") };
        let priors = self.unit_priors(frame, &mut units)?;
        let future = self.plan.future_sizes(&**family, frame, units.groups.as_ref())?;
        let rows = match (self.belief(), &priors) {
            (Some(belief), Some(priors)) => self.apply_unit_priors(belief, priors, &units, future.as_deref(), detail),
            (Some(belief), None) => self.apply_prior(belief, &units, future.as_deref(), detail),
            (None, _) => self.apply_rule(cost, rule, &units),
        };
        let mut rows = rows.map_err(|error| self.plan.blame_unit(error, units.groups.as_ref()))?;
        (rows.tally.rows, rows.tally.missing) = (frame.rows, units.missing);
        if let Some(groups) = units.groups {
            rows.spread_over(groups, units.n);
        }
        Ok(rows)
    }

    /// The usual estimate of the target for each unit, to set beside the results.
    pub fn raw(&self, frame: &Frame) -> Result<Vec<f64>> {
        let Some((family, cost, _)) = self.parts() else { return Ok(Vec::new()) };
        let units = self.observations(frame)?;
        let raw = |unit: usize| {
            if units.sample.size[unit] > 0.0 { cost.target.at(family.raw(units.sample.data(unit))) } else { f64::NAN }
        };
        Ok((0..units.sample.len()).map(raw).collect())
    }

    /// One unit's posterior for θ.
    pub fn posterior(&self, frame: &Frame, unit: usize) -> Result<Posterior> {
        let Some(belief) = self.belief() else { refuse!("only a prior for one parameter gives such a posterior") };
        let mut units = self.observations(frame)?;
        let priors = self.unit_priors(frame, &mut units)?;
        require!(units.sample.x.get(unit).is_some_and(|x| !x.is_nan()), "there is no observation at place {unit}");
        let own = priors.map(|priors| unit_belief(&priors, belief, &units, unit)).transpose()?;
        Posterior::from_belief(own.unwrap_or_else(|| belief.clone()), units.sample.data(unit))
    }

    /// Whether everything that was solved for reached its tolerance.
    pub fn converged(&self, tally: &Tally) -> bool {
        tally.unconverged == 0 && self.learnt.as_ref().is_none_or(|learnt| learnt.converged)
    }

    /// The prior as JSON, conditioned on the range, with any covariates that move it.
    fn prior_json(&self) -> Option<Value> {
        if let Some(vector) = self.vector() {
            return vector.prior_json();
        }
        let ((prior, belief), (family, ..)) = (self.prior.as_ref()?, self.parts()?);
        let whole = belief.range() == family.parameters();
        let mut json =
            if whole { prior.to_json() } else { Prior::Truncated(Box::new(prior.clone()), belief.range()).to_json() };
        if self.collapsed() {
            json["collapsed"] = true.into();
        }
        if let Some(regression) = &self.plan.covariates.regression {
            json["covariates"] = json!(regression);
        }
        Some(json)
    }

    /// What `--save` writes, and `@file` reads: the prior, or else the rule.
    pub fn saved(&self) -> Result<Value> {
        if let Some(vector) = self.vector() {
            return Ok(json!({"format": FORMAT, "model": vector.name(), "prior": vector.prior_json()}));
        }
        match (self.prior_json(), self.parts()) {
            (Some(prior), Some((family, _, rule))) => {
                require!(
                    crate::Scope::default().prior_from_json(&prior).is_ok(),
                    "a prior that rests on a function of the caller's cannot be saved; type it as an expression"
                );
                let mut saved = json!({"format": FORMAT, "model": family.name(), "prior": prior});
                if let RuleSpec::Capped(_, ratio) = rule {
                    saved["cap"] = (*ratio).into();
                }
                Ok(saved)
            }
            _ => self.saved_rule(),
        }
    }

    /// Everything that `--json` prints but the rows.
    pub fn head(&self, tally: &Tally) -> Value {
        let mut head = json!({"formula": self.plan.text, "prior": self.prior_json(), "log_likelihood": tally.log_likelihood.map(number)});
        let cost = self.cost();
        (head["loss"], head["target"]) = (cost.loss.to_string().into(), cost.target().to_string().into());
        head["range"] = range_json(cost.range);
        head["level"] = self.level().into();
        head["gap"] = self.learnt.as_ref().and_then(|learnt| learnt.gap).into();
        self.beyond_json(tally, &mut head);
        if matches!(self.parts(), Some((_, _, RuleSpec::Capped(..)))) {
            head["cap"] = tally.trade.to_json();
        }
        head["missing"] = tally.missing.into();
        head["converged"] = self.converged(tally).into();
        head["summary"] = self.summary(tally).into();
        head
    }

    /// What `--json` prints, for rows computed in [`Detail::Full`].
    pub fn to_json<'a>(&self, rows: &'a Rows) -> impl Serialize + 'a {
        #[derive(Serialize)]
        struct Output<'a> {
            #[serde(flatten)]
            head: Value,
            rows: &'a Rows,
        }
        Output { head: self.head(&rows.tally), rows }
    }

    /// The level of the intervals.
    pub fn level(&self) -> f64 {
        self.plan.options.level.unwrap_or(0.95)
    }
}

impl Rows {
    /// Gives each row its sample's result, and a row without a sample an empty one.
    pub(super) fn spread_over(&mut self, groups: super::observations::Groups, counts: Vec<f64>) {
        for column in &mut self.columns {
            if let Some(index) = &self.index {
                *column = index.iter().map(|&place| column[place as usize]).collect();
            }
            column.push(f64::NAN);
        }
        self.index = Some(groups.of_row.iter().map(|&group| group.min(groups.count as u32)).collect());
        self.samples = Some((groups.labels, counts));
    }
}
