//! A table's results while columns are being added to them.

use super::call::{Call, Input};
use super::method::{Layout, Units};
use super::observations::of_row;
use super::{Detail, Rows};
use crate::posterior::{Answer, Gathered, Question};
use crate::spec::ColumnExpr;
use crate::{Cost, Error, Posteriors, Result};

impl Call {
    /// The columns that describe a posterior, by name.
    pub fn wanted(&self, cost: &Cost, detail: Detail) -> Vec<(&'static str, Answer)> {
        let tail = self.tail();
        let mut wanted = vec![
            ("estimate", Answer::Estimate),
            ("posterior_sd", Answer::Sd),
            ("lower", Answer::Quantile(tail)),
            ("upper", Answer::Quantile(tail.flipped())),
        ];
        wanted.extend(self.common_thresholds().map(|(side, value)| (side.column(), side.of(value, cost))));
        let costed = detail == Detail::Full || self.options.loss.is_some();
        wanted.extend(costed.then_some(("expected_loss", Answer::ExpectedLoss)));
        wanted
    }

    /// These answers for each posterior.
    pub fn ask(&self, posteriors: &dyn Posteriors, cost: &Cost, answers: &[Answer]) -> Result<Vec<Vec<f64>>> {
        posteriors.answer(&Question { cost, answers, monitor: &self.options.monitor })
    }

    /// The [wanted](Self::wanted) columns of these posteriors.
    pub fn describe(&self, posteriors: &dyn Posteriors, cost: &Cost, detail: Detail) -> Result<Rows> {
        Ok(self.describe_with(posteriors, cost, detail, &[])?.0)
    }

    /// The same, with the columns for some more answers, which are found in the same pass.
    pub fn describe_with(
        &self,
        posteriors: &dyn Posteriors,
        cost: &Cost,
        detail: Detail,
        more: &[Answer],
    ) -> Result<(Rows, Vec<Vec<f64>>)> {
        let (names, answers): (Vec<_>, Vec<_>) = self.wanted(cost, detail).into_iter().unzip();
        let mut columns = self.ask(posteriors, cost, &[&answers, more].concat())?;
        let (more, mut rows) = (columns.split_off(names.len()), Rows::default());
        names.into_iter().zip(columns).for_each(|(name, column)| rows.push(name, column));
        rows.count_missing_sds();
        Ok((rows, more))
    }
}

impl Layout<'_> {
    /// The number of units that these rows make.
    pub fn units(&self, rows: usize) -> usize {
        self.samples.map_or(rows, |(groups, _)| groups.count)
    }

    /// A unit's place among the distinct ones.
    pub fn place(&self, unit: usize) -> usize {
        self.repeats.map_or(unit, |places| places[unit] as usize)
    }

    /// How many units this one stands for.
    pub fn times(&self, unit: usize) -> f64 {
        self.frequency.map_or(1.0, |frequency| frequency[unit])
    }

    /// Moves the blame from a distinct unit to the first unit that is like it.
    pub fn blame_first(&self, error: Error) -> Error {
        match (error.row, self.repeats) {
            (Some(place), Some(places)) => Error { row: places.iter().position(|&i| i as usize == place), ..error },
            _ => error,
        }
    }

    /// Each unit's value, from each row's. One value may stand for all, and a sample's rows must agree unless empty.
    pub fn per_unit(&self, values: &[f64], rows: usize, what: &str) -> Result<Vec<f64>> {
        let Some((groups, _)) = self.samples else { return Ok((0..rows).map(|row| of_row(values, row)).collect()) };
        let mut of_samples = vec![f64::NAN; groups.count];
        for (row, group) in (0..rows).filter_map(|row| Some((row, groups.of(row)?))) {
            let (value, known) = (of_row(values, row), &mut of_samples[group]);
            if !known.is_nan() && !value.is_nan() && *known != value {
                let remedy = "give it one value there, or leave the other rows' empty";
                return Err(Error::new(format!("{what} differs within a sample; {remedy}")).at_row(row));
            }
            *known = if value.is_nan() { *known } else { value };
        }
        Ok(of_samples)
    }
}

/// The results so far, with all that they came from.
pub(super) struct Applied<'a> {
    pub call: &'a Call,
    pub frame: &'a crate::Frame<'a>,
    pub cost: &'a Cost,
    pub units: &'a dyn Units,
    pub layout: Layout<'a>,
    /// The columns have a value for each distinct unit while there is an index, and otherwise for each unit.
    pub rows: Rows,
}

impl<'a> Applied<'a> {
    /// The method's own columns.
    pub fn new(input: &'a Input, cost: &'a Cost, units: &'a dyn Units, detail: Detail) -> Result<Self> {
        let (call, frame, layout) = (input.call, input.frame, units.layout());
        let blame = |error| call.blame_unit(layout.blame_first(error), layout.samples.map(|samples| samples.0));
        let mut rows = units.rows(detail).map_err(blame)?;
        rows.index = layout.repeats.map(<[u32]>::to_vec);
        (rows.tally.rows, rows.tally.missing) = (layout.units(frame.rows), layout.missing);
        Ok(Self { call, frame, cost, units, layout, rows })
    }

    /// The number of units.
    pub fn count(&self) -> usize {
        self.layout.units(self.frame.rows)
    }

    /// The posteriors of the distinct units, which the option of this name needs.
    pub fn distinct(&self, option: &str) -> Result<&'a dyn Posteriors> {
        match self.units.posteriors() {
            Some(posteriors) => Ok(posteriors),
            None if self.rows.components.is_empty() => refuse!("{option} needs a prior; leave out the --rule"),
            None => refuse!("{option} needs one number for each unit, and theta has several"),
        }
    }

    /// The posterior of every unit.
    pub fn each(&self, option: &str) -> Result<Gathered<'a>> {
        let places = (0..self.count()).map(|unit| self.layout.place(unit) as u32).collect();
        Ok(Gathered::new(vec![self.distinct(option)?], places))
    }

    /// Moves the blame from a unit to its first row.
    pub fn blame(&self, error: Error) -> Error {
        self.call.blame_unit(error, self.layout.samples.map(|samples| samples.0))
    }

    /// The value of some arithmetic on columns, for each unit.
    pub fn per_unit(&self, expression: &ColumnExpr) -> Result<Vec<f64>> {
        let values = self.call.values(expression, self.frame)?;
        self.layout.per_unit(&values, self.frame.rows, &format!("`{}`", expression.text.trim_matches('`')))
    }

    /// Adds or replaces a column that has a value for each distinct unit.
    pub fn push_distinct(&mut self, name: &str, values: Vec<f64>) {
        match (self.layout.repeats, &self.rows.index) {
            (Some(places), None) => self.rows.push(name, places.iter().map(|&place| values[place as usize]).collect()),
            _ => self.rows.push(name, values),
        }
    }

    /// Adds or replaces a column that has a value for each unit.
    pub fn push_units(&mut self, name: &str, values: Vec<f64>) {
        self.rows.expand();
        self.rows.push(name, values);
    }

    /// The finished results, in which each row has its sample's, and a row without a sample an empty one.
    pub fn finish(self) -> Rows {
        let mut rows = self.rows;
        rows.tally.rows = self.frame.rows;
        if let Some((groups, counts)) = self.layout.samples {
            rows.expand();
            rows.columns.iter_mut().for_each(|column| column.push(f64::NAN));
            rows.index = Some(groups.of_row.iter().map(|&group| group.min(groups.count as u32)).collect());
            rows.samples = Some((groups.labels.clone(), counts.to_vec()));
        }
        rows
    }
}
