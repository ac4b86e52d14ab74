//! A settled prior for several metrics, and a table's rows under it.

use super::{Several, saved};
use crate::command::estimate::call::{Call, Input};
use crate::command::estimate::method::{Fitted, Layout, Observed, Units};
use crate::joint::{JointPosteriors, JointPrior, LearntJointly, Marginals, Metrics};
use crate::json::NEWEST_FORMAT;
use crate::posterior::{Answer, Question};
use crate::{Check, Cost, Detail, Distribution, Interval, Loss, Posteriors, Result, Rows, Tally};
use serde_json::{Value, json};
use std::borrow::Cow;
use std::sync::Arc;

pub(super) struct JointFit {
    pub plan: Arc<Several>,
    pub prior: JointPrior,
    /// What learning found, and from how many units.
    pub learnt: Option<(LearntJointly, f64)>,
}

impl Fitted for JointFit {
    fn units<'a>(&'a self, input: &'a Input) -> Result<Box<dyn Units + 'a>> {
        let (metrics, frequency) = (self.plan.metrics(input)?, input.call.frequencies(input.frame)?);
        let missing = (0..metrics.units()).filter(|&unit| !metrics.has(unit)).count();
        Ok(Box::new(JointUnits { fit: self, call: input.call, metrics, frequency, missing }))
    }

    fn prior_json(&self) -> Option<Value> {
        Some(saved::to_json(&self.prior, &self.plan.names))
    }

    fn saved(&self, _call: &Call) -> Result<Value> {
        Ok(json!({"format": NEWEST_FORMAT, "model": saved::MODEL, "prior": self.prior_json()}))
    }

    fn summary(&self, call: &Call, _tally: &Tally) -> Vec<String> {
        self.sentences(call)
    }

    fn fields(&self, _tally: &Tally, head: &mut Value) {
        self.add_figures(head);
    }

    fn checks(&self) -> Vec<Check> {
        self.precision_check().into_iter().collect()
    }

    fn converged(&self) -> bool {
        self.learnt.as_ref().is_none_or(|learnt| learnt.0.converged)
    }
}

struct JointUnits<'a> {
    fit: &'a JointFit,
    call: &'a Call,
    metrics: Metrics,
    frequency: Option<Cow<'a, [f64]>>,
    missing: usize,
}

impl JointUnits<'_> {
    /// The target's posteriors under a prior, or else each metric's.
    fn marginals<'a>(&'a self, prior: &'a JointPrior) -> Vec<Marginals<'a>> {
        let table = JointPosteriors { prior, metrics: &self.metrics };
        match &self.fit.plan.target {
            Some(target) => vec![table.combination(target.coefficients.clone(), target.constant)],
            None => (0..self.fit.plan.names.len()).map(|index| table.metric(index)).collect(),
        }
    }
}

/// Those of the target.
impl Posteriors for JointUnits<'_> {
    fn units(&self) -> usize {
        self.metrics.units()
    }

    fn of(&self, unit: usize) -> Result<Option<Distribution>> {
        self.marginals(&self.fit.prior)[0].of(unit)
    }

    fn answer(&self, question: &Question) -> Result<Vec<Vec<f64>>> {
        self.marginals(&self.fit.prior)[0].answer(question)
    }
}

impl Units for JointUnits<'_> {
    fn layout(&self) -> Layout<'_> {
        Layout { frequency: self.frequency.as_deref(), missing: self.missing, ..Layout::default() }
    }

    fn posteriors(&self) -> Option<&dyn Posteriors> {
        self.fit.plan.target.is_some().then_some(self)
    }

    fn rows(&self, detail: Detail) -> Result<Rows> {
        let JointFit { plan, prior, .. } = self.fit;
        let (names, answers): (Vec<_>, Vec<_>) = self.call.wanted(detail).into_iter().unzip();
        let question = Question { cost: &plan.cost, answers: &answers, monitor: &self.call.options.monitor };
        let table = JointPosteriors { prior, metrics: &self.metrics };
        let named = |columns: Vec<Vec<f64>>| {
            let mut rows = Rows::default();
            names.iter().zip(columns).for_each(|(name, column)| rows.push(name, column));
            rows
        };
        let mut parts: Vec<Rows> =
            table.answer_each(&self.marginals(prior), &question)?.into_iter().map(named).collect();
        let mut rows =
            if plan.target.is_some() { parts.remove(0) } else { Rows::of_components(&plan.names, parts, &[]) };
        if detail == Detail::Full && !prior.mixture.is_empty() {
            rows.tally.log_likelihood = Some(table.log_likelihood(self.frequency.as_deref()));
        }
        Ok(rows)
    }

    /// The target's raw value and standard error are its posterior's under a flat prior.
    fn observed(&self) -> Observed {
        let (flat, plan) = (JointPrior::FLAT, &self.fit.plan);
        let read = || {
            let squared = Cost::new(Loss::Squared, None, &plan.cost.family, Interval::LINE).ok()?;
            let columns = self.call.ask(&self.marginals(&flat)[0], &squared, &[Answer::Estimate, Answer::Sd]).ok()?;
            let [raw, se] = columns.try_into().ok()?;
            Some(Observed { raw, size: se.iter().map(|se: &f64| se.powi(-2).max(0.0)).collect() })
        };
        plan.target.as_ref().and_then(|_| read()).unwrap_or_default()
    }
}
