//! Each unit's rows, read from a table, and its posterior.

use super::General;
use crate::command::estimate::call::{Call, Input};
use crate::command::estimate::method::{Layout, Observed, Units};
use crate::command::estimate::observations::{Groups, of_row};
use crate::command::estimate::{Detail, Rows};
use crate::model::Joint;
use crate::posterior::{Answer, Question, Sample, over_units};
use crate::spec::ColumnExpr;
use crate::{Belief, Distribution, Error, Model, Posterior, Posteriors, Result, SharedFamily};
use std::borrow::Cow;

/// One unit's rows, with the model of the first.
#[derive(Clone)]
struct Unit {
    family: SharedFamily,
    rows: Joint,
}

/// A table's units under the prior.
pub(super) struct Samples<'a> {
    fit: &'a General,
    call: &'a Call,
    /// A unit with no complete row is missing.
    units: Vec<Option<Unit>>,
    groups: Option<Groups>,
    /// The number of observations in each unit.
    counts: Vec<f64>,
    frequency: Option<Cow<'a, [f64]>>,
    missing: usize,
}

/// Names the row and the columns that a fault lies in.
fn blame(error: Error, columns: &[ColumnExpr], row: usize) -> Error {
    let named = columns.iter().filter(|column| column.expr.number().is_none());
    let names: Vec<&str> = named.map(|column| column.text.trim_matches('`')).collect();
    if names.is_empty() { error } else { error.within(format!("column `{}`", names.join("`, `"))) }.at_row(row)
}

impl<'a> Samples<'a> {
    pub fn read(fit: &'a General, Input { call, frame, .. }: &'a Input) -> Result<Self> {
        let expressions =
            [&call.formula.observed[..], std::slice::from_ref(&fit.argument), &call.formula.further].concat();
        let columns: Vec<_> = expressions.iter().map(|column| call.values(column, frame)).collect::<Result<_>>()?;
        let frequency = call.frequencies(frame)?;
        let is_missing = |row: usize| columns.iter().chain(&frequency).any(|column| of_row(column, row).is_nan());
        let mut groups = call.groups(frame);
        groups.iter_mut().for_each(|groups| groups.leave_out(is_missing));
        let count = groups.as_ref().map_or(frame.rows, |groups| groups.count);
        let (mut units, mut counts, mut missing) = (vec![None; count], vec![0.0; count], 0);
        // Rows that follow one another with the same further arguments share a model.
        let (mut family, mut given) = (fit.cost.family.clone(), Vec::new());
        for row in 0..frame.rows {
            let Some(place) = groups.as_ref().map_or((!is_missing(row)).then_some(row), |groups| groups.of(row)) else {
                missing += 1;
                continue;
            };
            let values: Vec<f64> = columns.iter().map(|column| of_row(column, row)).collect();
            if values[2..] != given {
                given = values[2..].to_vec();
                family = family.given(&given).map_err(|error| blame(error, &expressions[2..], row))?;
            }
            let model = Model::new(family.clone(), values[1]).map_err(|error| blame(error, &expressions[1..2], row))?;
            let data = model.observe(values[0]).map_err(|error| blame(error, &expressions[..1], row))?;
            let times = frequency.as_ref().filter(|_| groups.is_some()).map_or(1.0, |frequency| frequency[row]);
            let unit: &mut Unit =
                units[place].get_or_insert_with(|| Unit { family: family.clone(), rows: Joint::default() });
            if unit.family.parameter_space() != family.parameter_space() {
                let error = Error::new("this differs from an earlier row of its sample, which must share one theta");
                return Err(blame(error, &expressions[2..], row));
            }
            unit.rows.push(&family, data, times).map_err(|error| error.at_row(row))?;
            counts[place] += times;
        }
        Ok(Self { fit, call, units, groups, counts, frequency, missing })
    }

    /// Each unit's first observation.
    pub fn first_rows(&self) -> Sample {
        let first = |unit: &Option<Unit>| unit.as_ref().and_then(|unit| unit.rows.first());
        let (x, size) =
            self.units.iter().map(|unit| first(unit).map_or((f64::NAN, 0.0), |data| (data.x, data.size))).unzip();
        Sample { x, size }
    }

    fn belief(&self, unit: &Unit) -> Result<Cow<'a, Belief>> {
        match &self.fit.belief {
            Some(belief) => Ok(Cow::Borrowed(belief)),
            None => Belief::new(&self.fit.prior, &unit.family, self.fit.cost.range).map(Cow::Owned),
        }
    }

    /// A unit's posterior and the log of its evidence, unless it is missing.
    fn update(&self, unit: usize) -> Result<Option<(Distribution, f64)>> {
        self.units[unit].as_ref().map(|unit| self.belief(unit)?.update_jointly(&unit.rows)).transpose()
    }
}

impl Posteriors for Samples<'_> {
    fn units(&self) -> usize {
        self.units.len()
    }

    fn of(&self, unit: usize) -> Result<Option<Distribution>> {
        Ok(self.update(unit)?.map(|(posterior, _)| posterior))
    }

    fn answer(&self, question: &Question) -> Result<Vec<Vec<f64>>> {
        over_units(self.units.len(), question.answers.len(), |unit, out| match self.update(unit)? {
            Some((posterior, log_evidence)) => question.describe(&posterior, log_evidence, out),
            None => Ok(()),
        })
    }
}

impl Units for Samples<'_> {
    fn layout(&self) -> Layout<'_> {
        Layout {
            samples: self.groups.as_ref().map(|groups| (groups, &self.counts[..])),
            frequency: self.frequency.as_deref().filter(|_| self.groups.is_none()),
            missing: self.missing,
            ..Layout::default()
        }
    }

    fn posteriors(&self) -> Option<&dyn Posteriors> {
        Some(self)
    }

    fn rows(&self, detail: Detail) -> Result<Rows> {
        let more = if detail == Detail::Full { &[Answer::LogEvidence][..] } else { &[] };
        let (mut rows, evidence) = self.call.describe_with(self, &self.fit.cost, detail, more)?;
        if let Some(evidence) = evidence.first().filter(|_| self.fit.belief.as_ref().is_none_or(Belief::is_proper)) {
            // A unit that is missing or exact has no density, and is left out.
            let (layout, known) = (self.layout(), evidence.iter().enumerate().filter(|(_, log)| !log.is_nan()));
            rows.tally.log_likelihood = Some(known.map(|(unit, log)| layout.times(unit) * log).sum());
        }
        Ok(rows)
    }

    fn observed(&self) -> Observed {
        let of = |unit: &Option<Unit>| {
            unit.as_ref().map_or((f64::NAN, 0.0), |unit| (unit.rows.usual_estimate(), unit.rows.size()))
        };
        let (raw, size) = self.units.iter().map(of).unzip();
        Observed { raw, size }
    }

    fn updatable(&self, unit: usize) -> Result<Posterior> {
        let Some(Some(unit)) = self.units.get(unit) else { refuse!("there is no observation at place {unit}") };
        Posterior::from_rows(self.belief(unit)?.into_owned(), unit.rows.clone())
    }
}
