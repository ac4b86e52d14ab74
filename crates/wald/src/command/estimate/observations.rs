//! From a table's columns to checked observations, pooled if the call says so.

use super::call::Call;
use super::method::{Layout, Observed};
use crate::command::{Column, Frame};
use crate::model::{Data, Likelihood, Pooling, argument_of, pooled, size_of};
use crate::numeric::chart::Point;
use crate::posterior::Sample;
use crate::spec::ColumnExpr;
use crate::words::exact;
use crate::{Error, Result};
use rayon::prelude::*;
use std::borrow::Cow;
use std::sync::OnceLock;

/// Rows checked by one thread at a time.
const CHUNK: usize = 1 << 14;

/// The samples that a table's rows form.
pub(super) struct Groups {
    /// Each sample's label, in order of first appearance. There are none under `--pool`.
    pub labels: Vec<String>,
    /// Each row's sample, or `u32::MAX` if it has none.
    pub of_row: Vec<u32>,
    pub count: usize,
}

impl Groups {
    /// The rows that agree in a column.
    pub fn of_column(column: Column) -> Self {
        let (labels, of_row) = match column {
            Column::Labels { codes, levels } => (levels.to_vec(), codes.to_vec()),
            Column::Numbers(values) => {
                let (mut labels, mut seen) = (Vec::new(), rustc_hash::FxHashMap::default());
                let mut code = |value: f64| {
                    *seen.entry((value + 0.0).to_bits().swap_bytes()).or_insert_with(|| {
                        labels.push(exact(value));
                        labels.len() as u32 - 1
                    })
                };
                let of_row = values.iter().map(|&value| if value.is_nan() { u32::MAX } else { code(value) }).collect();
                (labels, of_row)
            }
        };
        Self { count: labels.len(), labels, of_row }
    }

    /// The rows that agree in both.
    fn crossed(self, other: Self) -> Self {
        let (mut labels, mut seen) = (Vec::new(), rustc_hash::FxHashMap::default());
        let mut code = |(a, b): (usize, usize)| {
            *seen.entry((a, b)).or_insert_with(|| {
                labels.push(format!("{}, {}", self.labels[a], other.labels[b]));
                labels.len() as u32 - 1
            })
        };
        let of_row =
            (0..self.of_row.len()).map(|row| self.of(row).zip(other.of(row)).map_or(u32::MAX, &mut code)).collect();
        Self { count: labels.len(), labels, of_row }
    }

    /// A row's sample, if it has one.
    pub fn of(&self, row: usize) -> Option<usize> {
        Some(self.of_row[row]).filter(|group| *group != u32::MAX).map(|group| group as usize)
    }

    /// Takes the rows with a missing value out of their samples.
    pub fn leave_out(&mut self, missing: impl Fn(usize) -> bool) {
        self.of_row.iter_mut().enumerate().filter(|(row, _)| missing(*row)).for_each(|(_, group)| *group = u32::MAX);
    }

    pub fn rows_left_out(&self) -> usize {
        self.of_row.iter().filter(|group| **group == u32::MAX).count()
    }
}

/// One observation for each unit: a row, or a sample of rows.
pub(super) struct Observations<'a> {
    pub sample: Sample,
    /// The reported value, the model's argument and the number of observations. Length 1 stands for all units.
    pub x: Cow<'a, [f64]>,
    pub argument: Cow<'a, [f64]>,
    pub n: Vec<f64>,
    /// How many units each one stands for, if not one.
    pub frequency: Option<Cow<'a, [f64]>>,
    pub groups: Option<Groups>,
    /// For pooled rows, their joint log-likelihood less the samples' evidence.
    pub pooled_constant: f64,
    /// Rows with a missing value.
    pub missing: usize,
    /// What [`Self::repeats`] has found.
    pub repeats: OnceLock<Option<(Sample, Vec<u32>)>>,
}

/// The value for one row, from a column in which one value may stand for all.
pub(super) fn of_row(column: &[f64], row: usize) -> f64 {
    column[row.min(column.len() - 1)]
}

impl Call {
    /// An expression's value in each row. It is NaN only where a cell that it uses is missing.
    pub(super) fn values<'a>(&self, expression: &ColumnExpr, frame: &Frame<'a>) -> Result<Cow<'a, [f64]>> {
        let numbers = frame.numbers();
        let used: Vec<usize> = (0..numbers.len()).filter(|&i| expression.expr.mentions(i)).collect();
        for &i in &used {
            require!(
                matches!(frame.columns[i], Column::Numbers(_)),
                "the column `{}` must hold numbers",
                self.needs[i].name
            );
        }
        let values: Cow<[f64]> = match (expression.expr.number(), &used[..]) {
            (Some(value), _) => vec![value].into(),
            (_, &[i]) if expression.expr.is_variable(i) => return Ok(numbers[i].into()),
            _ => expression.expr.evaluate(&numbers).into(),
        };
        let present = |row: usize| used.iter().all(|&i| !numbers[i][row].is_nan());
        match (0..values.len()).find(|&row| values[row].is_nan() && present(row)) {
            Some(row) => Err(self.blame(Error::new(format!("`{}` is not a number here", expression.text)), row)),
            None if used.is_empty() => Ok(values),
            None => Ok((0..values.len()).map(|row| if present(row) { values[row] } else { f64::NAN }).collect()),
        }
    }

    pub(super) fn blame(&self, error: Error, row: usize) -> Error {
        if self.needs.is_empty() { Error { row: None, ..error } } else { error.at_row(row) }
    }

    /// Moves the blame from a unit to its first row.
    pub(super) fn blame_unit(&self, error: Error, groups: Option<&Groups>) -> Error {
        match (error.row, groups) {
            (Some(unit), Some(groups)) => {
                Error { row: groups.of_row.iter().position(|&group| group as usize == unit), ..error }
            }
            (Some(row), None) => self.blame(error, row),
            (None, _) => error,
        }
    }

    /// `--freq`, checked.
    pub(super) fn frequencies<'a>(&self, frame: &Frame<'a>) -> Result<Option<Cow<'a, [f64]>>> {
        let Some(column) = &self.frequency else { return Ok(None) };
        let values = self.values(column, frame)?;
        match values.iter().position(|&count| !count.is_nan() && !(0.0..=1e15).contains(&count)) {
            Some(row) => Err(Error::new(format!(
                "the frequency {} is {}, but it must be from 0 to 1e15",
                column.text,
                exact(values[row])
            ))
            .at_row(row)),
            None => Ok(Some(values)),
        }
    }

    /// The samples, if rows are pooled.
    pub(super) fn groups(&self, frame: &Frame) -> Option<Groups> {
        let all = || self.options.pool.then(|| Groups { labels: Vec::new(), of_row: vec![0; frame.rows], count: 1 });
        self.pooled_by.iter().map(|&need| Groups::of_column(frame.columns[need])).reduce(Groups::crossed).or_else(all)
    }

    pub(super) fn observations<'a>(
        &self,
        family: &dyn Likelihood,
        argument: &ColumnExpr,
        frame: &Frame<'a>,
    ) -> Result<Observations<'a>> {
        let observed = &self.formula.observed[0];
        let (x, arguments, frequency) =
            (self.values(observed, frame)?, self.values(argument, frame)?, self.frequencies(frame)?);
        let factor = if family.pooling() == Pooling::Sum { self.n } else { 1.0 };
        let context = |column: &ColumnExpr, row: usize, error: Error| match column.expr.number() {
            Some(_) if self.needs.is_empty() || std::ptr::eq(column, argument) => error,
            _ => Error::new(format!("column `{}`: {}", column.text.trim_matches('`'), error.message)).at_row(row),
        };
        let read = |row: usize| -> Result<Data> {
            let (x, value) = (of_row(&x, row), of_row(&arguments, row));
            if x.is_nan() || value.is_nan() || frequency.as_ref().is_some_and(|frequency| frequency[row].is_nan()) {
                return Ok(Data { x: f64::NAN, size: 0.0 });
            }
            let size = self.n * size_of(family, value).map_err(|error| context(argument, row, error))?;
            let y = pooled(family, x, factor, size).map_err(|error| context(observed, row, error))?;
            Ok(Data { x: family.statistic(y), size })
        };
        let mut sample = Sample { x: vec![0.0; frame.rows], size: vec![0.0; frame.rows] };
        let columns = [&*x, &*arguments];
        let fill = |(chunk, (x, size)): (usize, (&mut [f64], &mut [f64]))| {
            let rows = chunk * CHUNK..chunk * CHUNK + x.len();
            let [observed, arguments] = columns.map(|column| column.get(rows.clone()).unwrap_or(column));
            if frequency.is_none() && family.read_all(observed, arguments, self.n, x, size) {
                return Ok(());
            }
            for (i, (x, size)) in x.iter_mut().zip(size).enumerate() {
                Data { x: *x, size: *size } = read(chunk * CHUNK + i)?;
            }
            Ok(())
        };
        match frame.rows <= CHUNK {
            true => fill((0, (&mut sample.x, &mut sample.size))),
            false => sample
                .x
                .par_chunks_mut(CHUNK)
                .zip(sample.size.par_chunks_mut(CHUNK))
                .enumerate()
                .map(fill)
                .find_first(Result::is_err)
                .unwrap_or(Ok(())),
        }?;
        let missing = vectorised!(sample.x.iter().filter(|x| x.is_nan()).count());
        let rows = Observations {
            sample,
            x,
            argument: arguments,
            n: vec![self.n],
            frequency,
            groups: None,
            pooled_constant: 0.0,
            repeats: Default::default(),
            missing,
        };
        match self.groups(frame) {
            Some(groups) => rows.pooled(family, groups),
            None => Ok(rows),
        }
    }
}

impl Observations<'_> {
    /// How the rows make units, with none of them sharing a posterior.
    pub fn layout(&self) -> Layout<'_> {
        let samples = self.groups.as_ref().map(|groups| (groups, &self.n[..]));
        Layout { samples, repeats: None, frequency: self.frequency.as_deref(), missing: self.missing }
    }

    /// What each unit's own data say.
    pub fn observed(&self, family: &dyn Likelihood) -> Observed {
        let raw =
            |unit: usize| if self.sample.size[unit] > 0.0 { family.raw(self.sample.data(unit)) } else { f64::NAN };
        Observed { raw: (0..self.sample.len()).map(raw).collect(), size: self.sample.size.clone() }
    }

    /// The distinct units and each unit's place among them, if they repeat enough to pay.
    pub fn repeats(&self) -> Option<&(Sample, Vec<u32>)> {
        self.repeats.get_or_init(|| crate::posterior::distinct(&self.sample.x, &self.sample.size)).as_ref()
    }

    /// The pooled observation of one unit, on the scale of the model's outcomes.
    pub fn pooled_value(&self, family: &dyn Likelihood, unit: usize) -> f64 {
        if family.pooling() == Pooling::Statistic { of_row(&self.x, unit) } else { self.sample.x[unit] }
    }

    /// The log-density of one row's reported value, plus its deviance.
    pub fn log_peak(&self, family: &dyn Likelihood, row: usize) -> f64 {
        let (data, n) = (self.sample.data(row), of_row(&self.n, row));
        // The density of a mean is n times that of the sum.
        let jacobian = if n != 1.0 && family.pooling() == Pooling::Sum && !family.outcomes(1.0).are_counts() {
            n.ln()
        } else {
            0.0
        };
        family.log_peak(self.pooled_value(family, row), data.size) + jacobian
    }

    fn pooled(self, family: &dyn Likelihood, mut groups: Groups) -> Result<Observations<'static>> {
        let pooling = family.pooling();
        let (mut data, mut n) = (vec![Data::NONE; groups.count], vec![0.0; groups.count]);
        let times = |row: usize| self.frequency.as_ref().map_or(1.0, |frequency| frequency[row]);
        groups.leave_out(|row| self.sample.x[row].is_nan());
        let used =
            || (0..self.sample.len()).filter(|&row| times(row) > 0.0).filter_map(|row| Some((row, groups.of(row)?)));
        for (row, group) in used() {
            let one = self.sample.data(row);
            if one.size.min(data[group].size) == f64::INFINITY && one.x != data[group].x {
                let message = "this value and an earlier one of its sample are both exact, and differ; correct a standard error of 0";
                return Err(crate::Error::new(message).at_row(row));
            }
            let repeated = Data {
                x: if pooling == Pooling::Mean { one.x } else { one.x * times(row) },
                size: one.size * times(row),
            };
            (data[group], n[group]) = (data[group].pool(repeated, pooling), n[group] + times(row) * self.n[0]);
        }
        // The rows' joint density over the sample's likelihood is the same at every θ, and is taken at the best one.
        let best: Vec<Point> = data.iter().map(|&data| Point::new(family.raw(data))).collect();
        let informative = |data: Data| data.size > 0.0 && data.size.is_finite();
        let of_row = |(row, group): (usize, usize)| {
            times(row) * (self.log_peak(family, row) - family.deviance(self.sample.data(row), best[group]))
        };
        let of_rows: f64 = used()
            .filter(|&(row, group)| informative(self.sample.data(row)) && informative(data[group]))
            .map(of_row)
            .sum();
        let of_samples: f64 = data
            .iter()
            .zip(&best)
            .filter(|(data, _)| informative(**data))
            .map(|(data, best)| family.deviance(*data, *best))
            .sum();
        let x = data.iter().zip(&n).map(|(data, &n)| if n == 0.0 { f64::NAN } else { data.x });
        let sample = Sample { x: x.collect(), size: data.iter().map(|data| data.size).collect() };
        let mean = sample.x.iter().zip(&n).map(|(x, n)| if pooling == Pooling::Mean { *x } else { x / n }).collect();
        let argument = sample.size.iter().zip(&n).map(|(size, n)| argument_of(family, size / n)).collect();
        let missing = groups.rows_left_out();
        Ok(Observations {
            sample,
            x: mean,
            argument,
            n,
            frequency: None,
            groups: Some(groups),
            pooled_constant: of_rows + of_samples,
            repeats: Default::default(),
            missing,
        })
    }
}
