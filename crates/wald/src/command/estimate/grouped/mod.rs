//! `--group`: the two-level prior.

mod summary;
mod units;

use super::call::{Call, Input};
use super::covariates::Covariates;
use super::incomplete::Moderation;
use super::method::{Fitted, Method, Units};
use super::observations::{Groups, Observations, Reading};
use super::{Check, Tally};
use crate::groups::{GroupFit, GroupPrior, GroupedRows, Partition, learn_groups};
use crate::incomplete::VariancePrior;
use crate::json::NEWEST_FORMAT;
use crate::learn::{self, ConjugateForm, Covariate, Regression};
use crate::spec::{ModelSpec, PriorSpec, Saved, two_level_json};
use crate::words::column_name;
use crate::{Command, Cost, Loss, Prior, Result};
use serde_json::{Value, json};
use std::sync::Arc;

struct Plan {
    cost: Arc<Cost>,
    form: ConjugateForm,
    /// The place among the needs of the column that names the groups. Without one, the rows are one group.
    column: Option<usize>,
    covariates: Covariates,
    saved: Option<GroupPrior>,
    /// The variances' prior, if it was saved with that.
    variances: Option<VariancePrior>,
}

pub(super) fn plan(call: &mut Call) -> Result<Option<Arc<dyn Method>>> {
    let saved = call.saved_prior()?.filter(Saved::is_two_level);
    let learns = call.prior_text().is_ok_and(|prior| prior.is_none_or(|prior| prior.trim() == "learn"));
    if saved.is_none() && !(learns && call.options.group.is_some()) {
        require!(
            call.options.group.is_none() || call.command == Command::Choose,
            "--group learns a two-level prior, or takes one that it saved; leave out this prior or rule, or --group"
        );
        return Ok(None);
    }
    // The arms of one test need no column, but a table to estimate is taken to have the groups that it was learnt on.
    if let Some(saved) = saved.as_ref().filter(|_| call.command == Command::Estimate && call.options.group.is_none()) {
        call.options.group = saved.json["prior"]["group"].as_str().filter(|_| call.has_many_units()).map(Into::into);
    }
    let of_rows = matches!(call.formula.likelihood, ModelSpec::MeanAndVariance);
    let variances = saved.as_ref().map(|saved| Moderation::saved(saved, of_rows)).transpose()?.flatten();
    let more = call.read_as_they_come(saved.is_none() || variances.is_some())?.unwrap_or_default();
    let family = match &call.formula.likelihood {
        ModelSpec::One { family, .. } => family.conjugate_form().map(|form| (family.clone(), form)),
        _ => None,
    };
    let Some((family, form)) = family else {
        let remedy = if call.command == Command::Choose { "give a --prior, such as jeffreys" } else { "use --by" };
        refuse!("a two-level prior needs normal, student, binomial or Poisson rows, or their like; {remedy}")
    };
    require!(call.options.null.is_none(), "a two-level prior has no atom for --null; use --above or --below");
    require!(!call.options.pool, "--pool makes one unit of all rows, which leaves no groups; use --pool-by");
    let predict = if of_rows { &[][..] } else { &["predict"] };
    call.only("a two-level prior", &[&["group", "n", "covariates"], predict, more].concat())?;
    let cost = call.options.cost(&family, None)?;
    let estimated = matches!(call.reading, Reading::Raw { .. } | Reading::Student { .. });
    require!(
        !(estimated && matches!(cost.loss, Loss::KullbackLeibler)),
        "the loss `kl` needs a known sd; use `squared`"
    );
    crate::Model::new(family.clone(), 1.0)?.repeated(call.n)?;
    let spec =
        saved.clone().map_or(PriorSpec::Learn(learn::Method::Default), |file| PriorSpec::Saved(Prior::Flat, file));
    Ok(Some(Arc::new(Plan {
        cost,
        variances,
        form,
        column: call.options.group.clone().map(|name| call.labels(&name)),
        covariates: Covariates::new(call, &spec, false)?,
        saved: saved.map(|saved| saved.two_level_prior(&family)).transpose()?,
    })))
}

/// A table's units, with their groups and covariates.
struct Table<'a> {
    units: Observations<'a>,
    covariates: Vec<Covariate<'a>>,
    partition: Partition,
}

impl Plan {
    /// A unit that lacks its group or a covariate is missing.
    fn read<'a>(&self, input: &Input<'a>, regression: Option<&Regression>) -> Result<Table<'a>> {
        let (mut units, rows) = (input.read_observations()?, input.frame.rows);
        let groups = self.column.map(|need| Groups::of_column(input.frame.columns[need]));
        let codes = match groups {
            Some(groups) => units.layout().codes(groups.of_row, "the column of --group")?,
            None => vec![0; units.layout().units(rows)],
        };
        let ungrouped = units.sample.x.iter_mut().zip(&codes).filter(|(_, code)| **code == Partition::NONE);
        ungrouped.for_each(|(x, _)| *x = f64::NAN);
        let covariates = self.covariates.of_units(input, regression, &mut units)?;
        Ok(Table { units, covariates, partition: Partition::new(codes) })
    }

    fn rows<'a>(&self, units: &'a Observations) -> GroupedRows<'a> {
        GroupedRows { form: self.form, sample: &units.sample, df: units.inexact.df(), hidden: units.inexact.hidden() }
    }
}

impl Method for Plan {
    fn cost(&self) -> &Arc<Cost> {
        &self.cost
    }

    fn learns(&self) -> bool {
        self.saved.is_none()
    }

    fn streams(&self) -> bool {
        false
    }

    fn fit(self: Arc<Self>, input: &Input) -> Result<Arc<dyn Fitted>> {
        let column = input.call.options.group.as_ref().map(|name| column_name(name).into());
        if let Some(prior) = self.saved.clone() {
            let regression = self.covariates.saved.as_deref().cloned();
            if let Some(variances) = self.variances {
                input.variances.get_or_init(|| variances);
            }
            let moderation = Moderation::of(input, false)?;
            return Ok(Arc::new(Fit { plan: self, column, prior, regression, moderation, learnt: None, blanks: None }));
        }
        let blanks = input.check_small_counts()?;
        let Table { units, covariates, partition } = self.read(input, None)?;
        let terms: Vec<_> = self.covariates.texts().zip(covariates).collect();
        let fit = learn_groups(self.rows(&units), &partition, &terms, &input.call.options.monitor);
        let fit = fit.map_err(|error| input.call.blame_unit(error, units.groups.as_ref()))?;
        let moderation = Moderation::of(input, true)?;
        let (prior, regression) = (fit.prior.clone(), fit.regression.clone());
        Ok(Arc::new(Fit { plan: self.clone(), column, prior, regression, moderation, learnt: Some(fit), blanks }))
    }
}

struct Fit {
    plan: Arc<Plan>,
    /// The name of the column that names the groups.
    column: Option<String>,
    prior: GroupPrior,
    regression: Option<Regression>,
    moderation: Option<Moderation>,
    /// A doubt about the blank counts of the rows that it was learnt from.
    blanks: Option<Check>,
    /// What the rows showed, if the prior was learnt from them.
    learnt: Option<GroupFit>,
}

impl Fitted for Fit {
    fn units<'a>(&'a self, input: &'a Input) -> Result<Box<dyn Units + 'a>> {
        Ok(Box::new(units::GroupUnits::new(self, input)?))
    }

    fn prior_json(&self) -> Option<Value> {
        Some(two_level_json(&self.prior, self.column.as_deref(), self.regression.as_ref()))
    }

    fn saved(&self, _call: &Call) -> Result<Value> {
        let mut saved =
            json!({"format": NEWEST_FORMAT, "model": self.plan.cost.family.name(), "prior": self.prior_json()});
        self.moderation.iter().for_each(|moderation| moderation.save(&mut saved));
        Ok(saved)
    }

    fn summary(&self, call: &Call, _tally: &Tally) -> Vec<String> {
        self.sentences(call)
    }

    fn fields(&self, _tally: &Tally, head: &mut Value) {
        self.add_fields(head);
        self.moderation.iter().for_each(|moderation| moderation.fields(head));
    }

    fn checks(&self) -> Vec<Check> {
        self.blanks.iter().cloned().collect()
    }

    fn converged(&self) -> bool {
        self.learnt.as_ref().is_none_or(|fit| fit.converged)
    }
}
