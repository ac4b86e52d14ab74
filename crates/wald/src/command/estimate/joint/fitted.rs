//! A settled prior for several metrics, and a table's rows under it.

use super::target::Terms;
use super::{Several, saved};
use crate::command::estimate::call::{Call, Input};
use crate::command::estimate::method::{Fitted, Layout, Observed, Units};
use crate::command::estimate::ties;
use crate::joint::{JointPosteriors, JointPrior, LearntJointly, Metrics};
use crate::json::NEWEST_FORMAT;
use crate::learn::Training;
use crate::posterior::{Answer, Question, Sample};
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

impl JointFit {
    /// A table that is too short to learn from has a flat prior.
    fn may_tie(&self) -> bool {
        self.plan.may_tie && !self.prior.mixture.is_empty()
    }
}

impl Fitted for JointFit {
    fn units<'a>(&'a self, input: &'a Input) -> Result<Box<dyn Units + 'a>> {
        let (metrics, frequency) = (self.plan.metrics(input)?, input.call.frequencies(input.frame)?);
        let missing = (0..metrics.units()).filter(|&unit| !metrics.has(unit)).count();
        let target = self.plan.target.as_ref().map(|target| target.terms(input)).transpose()?;
        Ok(Box::new(JointUnits { fit: self, call: input.call, metrics, target, frequency, missing }))
    }

    fn prior_json(&self) -> Option<Value> {
        Some(saved::to_json(&self.prior, &self.plan.names))
    }

    fn saved(&self, _call: &Call) -> Result<Value> {
        Ok(json!({"format": NEWEST_FORMAT, "model": saved::MODEL, "prior": self.prior_json()}))
    }

    fn summary(&self, call: &Call, _tally: &Tally) -> Vec<String> {
        self.sentences(call).into_iter().chain(self.may_tie().then(|| ties::ALLOWED_FOR.into())).collect()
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
    target: Option<Terms>,
    frequency: Option<Cow<'a, [f64]>>,
    missing: usize,
}

impl JointUnits<'_> {
    fn table(&self) -> JointPosteriors<'_> {
        JointPosteriors { prior: &self.fit.prior, metrics: &self.metrics }
    }

    /// The posteriors of the target. Without one, they are the first metric's.
    fn of_target(&self) -> Box<dyn Posteriors + '_> {
        match &self.target {
            Some(target) => target.posteriors(self.table()),
            None => Box::new(self.table().metric(0)),
        }
    }

    /// Allows for ties, given the raw values of what these posteriors are for.
    fn allow_for_ties(&self, rows: &mut Rows, posteriors: &dyn Posteriors, raw: &Sample) -> Result<()> {
        let cost = &self.fit.plan.cost;
        let usual = Training::new(&cost.family, raw, &self.call.options.monitor);
        let training = Training { frequency: self.frequency.as_deref(), ..usual };
        self.call.allow_for_ties(rows, (posteriors, None), cost, &training)
    }

    /// The columns of every metric, which share the work on each row.
    fn of_metrics(&self, detail: Detail) -> Result<Rows> {
        let (plan, table) = (&self.fit.plan, self.table());
        let (names, answers): (Vec<_>, Vec<_>) = self.call.wanted(&plan.cost, detail).into_iter().unzip();
        let question = Question { cost: &plan.cost, answers: &answers, monitor: &self.call.options.monitor };
        let named = |columns: Vec<Vec<f64>>| {
            let mut rows = Rows::default();
            names.iter().zip(columns).for_each(|(name, column)| rows.push(name, column));
            rows
        };
        let marginals: Vec<_> = (0..plan.names.len()).map(|index| table.metric(index)).collect();
        let mut parts: Vec<Rows> = table.answer_each(&marginals, &question)?.into_iter().map(named).collect();
        for (index, rows) in parts.iter_mut().enumerate().filter(|_| self.fit.may_tie()) {
            self.allow_for_ties(rows, &marginals[index], self.metrics.column(index))?;
        }
        Ok(Rows::of_components(&plan.names, parts, &[]))
    }
}

impl Posteriors for JointUnits<'_> {
    fn units(&self) -> usize {
        self.metrics.units()
    }

    fn of(&self, unit: usize) -> Result<Option<Distribution>> {
        self.of_target().of(unit)
    }

    fn answer(&self, question: &Question) -> Result<Vec<Vec<f64>>> {
        self.of_target().answer(question)
    }
}

impl Units for JointUnits<'_> {
    fn layout(&self) -> Layout<'_> {
        Layout { frequency: self.frequency.as_deref(), missing: self.missing, ..Layout::default() }
    }

    fn posteriors(&self) -> Option<&dyn Posteriors> {
        self.target.is_some().then_some(self)
    }

    fn rows(&self, detail: Detail) -> Result<Rows> {
        let mut rows = match self.target {
            Some(_) => self.call.describe(self, &self.fit.plan.cost, detail)?,
            None => self.of_metrics(detail)?,
        };
        if self.target.is_some() && self.fit.may_tie() {
            let Observed { raw, size } = self.observed();
            self.allow_for_ties(&mut rows, self, &Sample { x: raw, size })?;
        }
        if detail == Detail::Full && !self.fit.prior.mixture.is_empty() {
            rows.tally.log_likelihood = Some(self.table().log_likelihood(self.frequency.as_deref()));
        }
        Ok(rows)
    }

    /// The target's raw value and standard error are its posterior's under a flat prior.
    fn observed(&self) -> Observed {
        let flat = JointPrior::FLAT;
        let read = |target: &Terms| {
            let squared = Cost::new(Loss::Squared, None, &self.fit.plan.cost.family, Interval::LINE).ok()?;
            let posteriors = target.posteriors(JointPosteriors { prior: &flat, metrics: &self.metrics });
            let [raw, se] =
                self.call.ask(&*posteriors, &squared, &[Answer::Estimate, Answer::Sd]).ok()?.try_into().ok()?;
            Some(Observed { raw, size: se.iter().map(|se: &f64| se.powi(-2).max(0.0)).collect() })
        };
        self.target.as_ref().and_then(read).unwrap_or_default()
    }
}
