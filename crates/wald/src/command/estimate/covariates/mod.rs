//! `--covariates`: from the terms as typed to their values for each unit.

mod results;

pub(super) use results::MovedUnits;

use super::call::{Call, Input};
use super::learnt::{PriorFit, PriorPlan};
use super::observations::{Groups, Observations, of_row};
use crate::command::{Column, Role};
use crate::learn::{Covariate, Method, Regression, learn_with_covariates};
use crate::spec::{ColumnExpr, Kind, PriorSpec, Syntax};
use crate::words::exact;
use crate::{Error, Result};
use serde::Deserialize;
use std::sync::Arc;

/// One term, as a call reads it.
#[derive(Clone)]
pub(super) struct Term {
    text: String,
    source: Source,
}

#[derive(Clone)]
enum Source {
    Expression(ColumnExpr),
    /// The need at this place. It is a factor if it holds text, or if it must be one.
    Column {
        need: usize,
        factor: bool,
    },
}

/// A call's terms, and their regression if it was saved.
#[derive(Clone, Default)]
pub(super) struct Covariates {
    terms: Vec<Term>,
    pub saved: Option<Arc<Regression>>,
    /// Whether the call asks for one prior for all rows, by a term of 1 and no other.
    pub one_prior: bool,
}

impl Covariates {
    /// The terms of `--covariates`, or of a saved prior. The columns that they use become needs.
    pub fn new(call: &mut Call, prior: &PriorSpec, capped: bool) -> Result<Self> {
        let saved = match prior {
            PriorSpec::Saved(_, saved) => {
                let damaged = |error| Error::new(format!("its `covariates` are damaged ({error})"));
                let read = |json| Regression::deserialize(json).map_err(damaged).and_then(Regression::checked);
                let read = |json| read(json).map_err(|error| saved.damaged(error));
                saved.json["prior"].get("covariates").map(read).transpose()?
            }
            _ => None,
        };
        let text = call.options.covariates.clone();
        let typed = text.as_deref().map(Syntax::parse).transpose()?;
        // There is always an intercept, so a term of 1 adds nothing.
        let typed: Option<Vec<&str>> =
            typed.as_ref().map(|sum| sum.terms().iter().map(|term| term.text()).filter(|text| *text != "1").collect());
        let kinds: Vec<(&str, Option<bool>)> = match (&saved, typed, prior) {
            (None, None, _) => return Ok(Self::default()),
            (None, Some(typed), _) if typed.is_empty() => return Ok(Self { one_prior: true, ..Self::default() }),
            _ if capped => {
                refuse!("--cap needs one prior for all rows; leave out the covariates")
            }
            (Some(saved), typed, _) => {
                let own: Vec<&str> = saved.terms.iter().map(|effect| effect.term.as_str()).collect();
                let plain = |terms: &[&str]| terms.concat().replace(' ', "");
                require!(
                    typed.is_none_or(|typed| plain(&typed) == plain(&own)),
                    "--covariates conflicts with the saved prior, whose covariates are {}; leave --covariates out",
                    own.join(" + ")
                );
                own.into_iter().zip(saved.terms.iter().map(|effect| Some(effect.levels.is_some()))).collect()
            }
            (_, Some(typed), PriorSpec::Learn(Method::Default | Method::Conjugate)) => {
                typed.into_iter().map(|text| (text, None)).collect()
            }
            _ => refuse!(
                "--covariates needs a table for a one-parameter model, and the prior `learn` or `learn(conjugate)`"
            ),
        };
        let mut terms: Vec<Term> = Vec::new();
        for (text, factor) in kinds {
            let repeated = terms.iter().any(|term| term.text == text);
            require!(!repeated, "the covariate `{text}` is given twice, and is collinear with itself; leave one out");
            terms.push(Term::new(text, factor, call)?);
        }
        Ok(Self { terms, saved: saved.map(Arc::new), one_prior: false })
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// The terms, as they were typed.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.terms.iter().map(|term| term.text.as_str())
    }
}

impl Term {
    /// `factor` says whether it is one, if that is known already.
    fn new(text: &str, factor: Option<bool>, call: &mut Call) -> Result<Self> {
        let syntax = Syntax::parse(text)?;
        let column = match (&syntax.kind, factor) {
            (Kind::Call("factor", _), _) => match syntax.arguments(["column"])?[0].kind {
                Kind::Name(name) => Some((name, Role::Label)),
                _ => return Err(syntax.error("factor takes the name of a column, as in factor(year)")),
            },
            (Kind::Name(name), Some(true)) => Some((*name, Role::Label)),
            (Kind::Name(name), None) => Some((*name, Role::Term)),
            _ => None,
        };
        let source = match column {
            Some((name, role)) => Source::Column { need: call.need(name, role), factor: role == Role::Label },
            None => Source::Expression(call.expression(&syntax)?),
        };
        Ok(Self { text: text.into(), source })
    }

    /// Its value in each row.
    fn values<'a>(&self, input: &Input<'a>) -> Result<Covariate<'a>> {
        let (call, frame) = (input.call, input.frame);
        Ok(match self.source {
            Source::Expression(ref expression) => Covariate::Numbers(match call.values(expression, frame)? {
                values if values.len() == frame.rows => values,
                constant => vec![of_row(&constant, 0); frame.rows].into(),
            }),
            Source::Column { need, factor } => match frame.columns[need] {
                Column::Numbers(values) if !factor => Covariate::Numbers(values.into()),
                column => {
                    let Groups { labels, of_row, .. } = Groups::of_column(column);
                    Covariate::Levels { codes: of_row, names: labels }
                }
            },
        })
    }
}

impl Covariates {
    /// Each term's value for each unit. A unit that lacks one becomes missing. A factor's levels are the regression's,
    /// or before there is one, those that the units have, sorted.
    pub fn of_units<'a>(
        &self,
        input: &Input<'a>,
        regression: Option<&Regression>,
        units: &mut Observations,
    ) -> Result<Vec<Covariate<'a>>> {
        let (call, frame, mut covariates) = (input.call, input.frame, Vec::new());
        for term in &self.terms {
            let (layout, what) = (units.layout(), format!("the covariate `{}`", term.text));
            let covariate = match term.values(input)? {
                each_row if layout.samples.is_none() => each_row,
                Covariate::Numbers(values) => Covariate::Numbers(layout.per_unit(&values, frame.rows, &what)?.into()),
                Covariate::Levels { codes, names } => Covariate::Levels { codes: layout.codes(codes, &what)?, names },
            };
            drop_lacking(&term.text, &covariate, units)
                .map_err(|error| call.blame_unit(error, units.groups.as_ref()))?;
            covariates.push(covariate);
        }
        let lacks = |row: usize| units.groups.as_ref().map_or(Some(row), |groups| groups.of(row));
        units.missing =
            (0..frame.rows).filter(|&row| lacks(row).is_none_or(|unit| units.sample.x[unit].is_nan())).count();
        for (i, covariate) in covariates.iter_mut().enumerate() {
            let Covariate::Levels { codes, names } = covariate else { continue };
            let known = regression.and_then(|regression| regression.terms[i].levels.as_deref());
            let recoded = recode(&self.terms[i].text, codes, names, known, &units.sample.x);
            *names = recoded.map_err(|error| call.blame_unit(error, units.groups.as_ref()))?;
        }
        Ok(covariates)
    }
}

impl PriorPlan {
    /// Learns the prior with its regression.
    pub(super) fn fit_covariates(self: &Arc<Self>, input: &Input) -> Result<PriorFit> {
        let mut units = input.read_observations()?;
        let covariates = self.covariates.of_units(input, None, &mut units)?;
        let terms: Vec<_> = self.covariates.texts().zip(covariates).collect();
        let kinds = units.kinds(&*self.cost.family)?;
        let training = self.training_on(input.call, &units, kinds.as_ref());
        let (learnt, regression) = learn_with_covariates(self.method()?, &training, &terms)?;
        Ok(PriorFit { regression: Some(Arc::new(regression)), ..PriorFit::learnt(self, learnt)? })
    }
}

/// Makes the units that lack a covariate missing. An exact unit needs none, and an empty one may have an infinite one,
/// as the log of its size is.
fn drop_lacking(term: &str, covariate: &Covariate, units: &mut Observations) -> Result<()> {
    let mut drop = |unit: usize, value: f64| {
        let (x, size) = (&mut units.sample.x[unit], units.sample.size[unit]);
        if !value.is_nan() && !x.is_nan() && size > 0.0 && size.is_finite() {
            let remedy = "it must be finite and within 1e100; correct it, or leave it empty if it is missing";
            return Err(Error::new(format!("the covariate `{term}` is {}, but {remedy}", exact(value))).at_row(unit));
        }
        *x = if size.is_infinite() { *x } else { f64::NAN };
        Ok(())
    };
    match covariate {
        Covariate::Numbers(values) => {
            let mut odd = values.iter().enumerate().filter(|(_, value)| !(-1e100..=1e100).contains(*value));
            odd.try_for_each(|(unit, value)| drop(unit, *value))
        }
        Covariate::Levels { codes, .. } => codes
            .iter()
            .enumerate()
            .filter(|(_, code)| **code == u32::MAX)
            .try_for_each(|(unit, _)| drop(unit, f64::NAN)),
    }
}

/// Turns the codes into places among the levels, and gives those: the `known` ones, or else those in use, sorted.
fn recode(term: &str, codes: &mut [u32], names: &[String], known: Option<&[String]>, x: &[f64]) -> Result<Vec<String>> {
    let mut first_use = vec![None; names.len()];
    for (unit, code) in codes.iter().enumerate().rev().filter(|(unit, code)| !x[*unit].is_nan() && **code != u32::MAX) {
        first_use[*code as usize] = Some(unit);
    }
    let used = || names.iter().zip(&first_use).filter_map(|(name, unit)| Some((name, (*unit)?)));
    let levels: Vec<String> = known.map_or_else(
        || used().map(|(name, _)| name.clone()).collect::<std::collections::BTreeSet<_>>().into_iter().collect(),
        <[String]>::to_vec,
    );
    let place = |name: &String| levels.binary_search(name).map_or(u32::MAX, |place| place as u32);
    if let Some((name, unit)) = used().filter(|(name, _)| place(name) == u32::MAX).min_by_key(|(_, unit)| *unit) {
        let remedy = "correct it, or learn the prior again from a table that has it";
        return Err(Error::new(format!("the prior has not seen the level `{name}` of `{term}`; {remedy}")).at_row(unit));
    }
    let places: Vec<u32> = names.iter().map(place).collect();
    codes.iter_mut().for_each(|code| *code = places.get(*code as usize).copied().unwrap_or(u32::MAX));
    Ok(levels)
}
