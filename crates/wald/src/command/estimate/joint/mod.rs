//! Several metrics for each unit.

mod correlation;
mod fitted;
mod names;
mod prior;
mod saved;
mod summary;
mod target;

use super::call::{Call, Input};
use super::method::{Fitted, Method};
use super::observations::of_row;
use crate::joint::{Correlation, JointPrior, MOST_METRICS, Metrics, learn};
use crate::posterior::Sample;
use crate::spec::{ColumnExpr, ModelSpec};
use crate::{Cost, Loss, Normal, Result};
use correlation::CorrelationSpec;
use fitted::JointFit;
use std::sync::Arc;
use target::Target;

/// The fewest rows from which a prior is learnt.
const FEWEST_ROWS: f64 = 3.0;

struct Several {
    /// The loss for one metric, or for the target.
    cost: Arc<Cost>,
    names: Vec<String>,
    standard_errors: Vec<ColumnExpr>,
    correlation: CorrelationSpec,
    /// The prior, unless it is to be learnt.
    prior: Option<JointPrior>,
    target: Option<Target>,
    /// Whether a learnt prior meets a threshold, on which units may lie exactly.
    may_tie: bool,
}

pub(super) fn plan(call: &mut Call) -> Result<Option<Arc<dyn Method>>> {
    let ModelSpec::Normals(standard_errors) = call.formula.likelihood.clone() else { return Ok(None) };
    // The posteriors are those of the target itself, so the loss and all that follows see it as theta.
    call.target_of_row = call.options.target.take().or(call.target_of_row.take());
    check_options(call)?;
    let names = call.formula.names("metric")?;
    let correlation = CorrelationSpec::new(call, &names)?;
    let prior = match call.prior_text()? {
        Some(text) => prior::read(&call.options.scope, text, &names)?,
        None => (!call.learns_by_default()).then_some(JointPrior::FLAT),
    };
    require!(
        prior.is_some() || call.has_many_units(),
        "a prior is learnt from a table of many units; for one, give a --prior such as normal(0, 1)"
    );
    let target = call.target_of_row.clone().map(|text| Target::new(call, &text, &names)).transpose()?;
    let cost = call.options.cost(&Normal::shared(), None)?;
    require!(!matches!(cost.loss, Loss::KullbackLeibler), "the loss `kl` is for one metric; use `squared`");
    // Only a learnt prior has several components.
    let may_tie = call.has_threshold() && prior.as_ref().is_none_or(|prior| prior.mixture.len() > 1);
    Ok(Some(Arc::new(Several { cost, names, standard_errors, correlation, prior, target, may_tie })))
}

fn check_options(call: &Call) -> Result<()> {
    let (options, count) = (&call.options, call.formula.observed.len());
    require!(count <= MOST_METRICS, Limit: "there are {count} metrics, and the limit is {MOST_METRICS}; estimate related ones together");
    call.only("several metrics", &["corr", "freq", "n"])?;
    let given = |names: &[&str]| options.given().find(|option| names.contains(&option.name));
    if let Some(option) = given(&["null", "pool", "pool-by", "holdout", "action", "states"]) {
        refuse!("--{} does not apply to several metrics; leave it out, or estimate one metric at a time", option.name);
    }
    let by_row = options.above_each.is_some() || options.below_each.is_some();
    let needy = given(&["rank", "top", "fdr"]).map(|option| format!("--{}", option.name));
    let needy = needy.or(by_row.then(|| "a threshold that uses columns".into()));
    let needy = needy.or((call.command == crate::Command::Choose).then(|| "`choose`".into()));
    match needy.filter(|_| call.target_of_row.is_none()) {
        Some(what) => refuse!(
            "{what} needs one number for each unit; give a --target, which is a metric or a weighted sum of them"
        ),
        None => Ok(()),
    }
}

impl Several {
    /// Each metric is read and checked as it would be alone.
    fn metrics(&self, input: &Input) -> Result<Metrics> {
        let Input { call, frame, .. } = *input;
        let column = |(observed, se): (&ColumnExpr, &ColumnExpr)| -> Result<Sample> {
            let mut alone = call.clone();
            alone.formula.observed = vec![observed.clone()];
            alone.formula.likelihood = ModelSpec::One { family: Normal::shared(), argument: se.clone() };
            Ok(Input::new(&alone, frame)?.read_observations()?.sample)
        };
        let columns = call.formula.observed.iter().zip(&self.standard_errors).map(column).collect::<Result<_>>()?;
        let correlation = match &self.correlation {
            CorrelationSpec::Fixed(correlation) => correlation.clone(),
            CorrelationSpec::Column(column) => {
                let values = call.values(column, frame)?;
                Correlation::EachRow((0..frame.rows).map(|row| of_row(&values, row)).collect())
            }
        };
        Metrics::new(&self.names, columns, correlation).map_err(|error| match &self.correlation {
            CorrelationSpec::Column(column) => error.within(format_args!("column `{}`", column.text.trim_matches('`'))),
            CorrelationSpec::Fixed(_) => error,
        })
    }
}

impl Method for Several {
    fn cost(&self) -> &Arc<Cost> {
        &self.cost
    }

    fn learns(&self) -> bool {
        self.prior.is_none()
    }

    fn streams(&self) -> bool {
        !self.may_tie
    }

    fn fit(self: Arc<Self>, input: &Input) -> Result<Arc<dyn Fitted>> {
        let fitted = |prior, learnt| Ok(Arc::new(JointFit { plan: self.clone(), prior, learnt }) as _);
        if let Some(prior) = &self.prior {
            return fitted(prior.clone(), None);
        }
        let (call, metrics) = (input.call, self.metrics(input)?);
        let frequency = call.frequencies(input.frame)?;
        let present = (0..metrics.units()).filter(|&unit| metrics.has(unit));
        let units: f64 = present.map(|unit| frequency.as_ref().map_or(1.0, |counts| counts[unit])).sum();
        if units < FEWEST_ROWS && call.has_default_prior() {
            return fitted(JointPrior::FLAT, None);
        }
        let learnt = learn(&self.names, &metrics, frequency.as_deref(), &call.options.monitor)?;
        fitted(learnt.prior.clone(), Some((learnt, units)))
    }
}
