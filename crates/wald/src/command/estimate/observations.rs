//! From a table's columns to checked observations, pooled if the call says so.

mod agreement;
mod cells;
mod counts;
mod exact;
mod groups;
mod reading;
mod student;

pub(super) use agreement::plan as plan_agreement;
pub(super) use exact::{ExactRows, plan as plan_exact};
pub(super) use groups::Groups;
pub(super) use reading::{Inexact, Reading};

use super::call::Call;
use super::method::{Layout, Observed};
use crate::command::{Column, Frame};
use crate::incomplete::{Pooled, VariancePrior, rate_among_counts, residue};
use crate::model::{ConjugateForm, Data, Likelihood, Measure, Pooling, pooled, size_of, whole};
use crate::numeric::MAGNITUDES;
use crate::numeric::memory::zeros;
use crate::posterior::Sample;
use crate::spec::{ColumnExpr, Syntax};
use crate::words::exact;
use crate::{Error, Result};
use rayon::prelude::*;
use std::borrow::Cow;
use std::sync::OnceLock;

/// Rows checked by one thread at a time.
const CHUNK: usize = 1 << 14;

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
    /// What `sample` leaves unsaid, where it only stands in for the rows' true likelihood.
    pub inexact: Inexact,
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
        self.values_unless(expression, frame, |_| false)
    }

    /// The same, with 0 for a value that is infinite or undefined in a row where it is `idle`: it carries no weight.
    fn values_unless<'a>(
        &self,
        expression: &ColumnExpr,
        frame: &Frame<'a>,
        idle: impl Fn(usize) -> bool,
    ) -> Result<Cow<'a, [f64]>> {
        let numbers = frame.numbers();
        let used: Vec<usize> = (0..numbers.len()).filter(|&i| expression.expr.mentions(i)).collect();
        for &i in &used {
            if let Column::Labels { codes, levels } = frame.columns[i] {
                return Err(cells::not_numbers(codes, levels).within(format!("column `{}`", self.needs[i].name)));
            }
        }
        let mut values: Cow<[f64]> = match (expression.expr.number(), &used[..]) {
            (Some(value), _) => vec![value].into(),
            (_, &[i]) if expression.expr.is_variable(i) => numbers[i].into(),
            _ => expression.expr.evaluate(&numbers).into(),
        };
        let computed = matches!(values, Cow::Owned(_));
        let present = |row: usize| used.iter().all(|&i| !numbers[i][row].is_nan());
        if !computed && vectorised!(values.iter().filter(|value| value.is_infinite()).count()) == 0 {
            return Ok(values);
        }
        for (row, value) in values.to_mut().iter_mut().enumerate() {
            if !present(row) {
                *value = f64::NAN;
            } else if !value.is_finite() && idle(row) {
                *value = 0.0;
            } else if value.is_nan() {
                return Err(self.blame(Error::new(format!("`{}` is not a number here", expression.text)), row));
            }
        }
        Ok(values)
    }

    /// Says which column and row are at fault, unless the expression is a number.
    fn in_column(&self, column: &ColumnExpr, row: usize, error: Error) -> Error {
        match column.expr.number() {
            Some(_) => error,
            None => error.within(format!("column `{}`", column.text.trim_matches('`'))).at_row(row),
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

    /// Each row's data, from the model's reported values and arguments. One value may stand for all.
    fn checked(
        &self,
        (family, argument): (&dyn Likelihood, &ColumnExpr),
        [x, arguments]: [&[f64]; 2],
        frequency: Option<&[f64]>,
        rows: usize,
    ) -> Result<Sample> {
        let factor = if family.pooling() == Pooling::Sum { self.n } else { 1.0 };
        let weighted = self.takes_fractional_counts(family);
        let is_fraction = |value: f64| weighted && MAGNITUDES.contains(&value) && whole(value).is_none();
        let read = |row: usize| -> Result<Data> {
            let (x, value) = (of_row(x, row), of_row(arguments, row));
            if x.is_nan() || value.is_nan() || frequency.is_some_and(|frequency| frequency[row].is_nan()) {
                return Ok(Data { x: f64::NAN, size: 0.0 });
            }
            let size = match argument.expr.number().is_none() && is_fraction(value) {
                true => value,
                false => self.n * size_of(family, value).map_err(|error| self.in_column(argument, row, error))?,
            };
            let y = if is_fraction(x) { fraction(family, x, size) } else { pooled(family, x, factor, size) };
            let y = y.map_err(|error| self.blame(self.in_column(&self.formula.observed[0], row, error), row))?;
            Ok(Data { x: family.statistic(y), size })
        };
        let mut sample = Sample { x: zeros(rows), size: zeros(rows) };
        let columns = [x, arguments];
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
        if rows <= CHUNK {
            fill((0, (&mut sample.x, &mut sample.size)))?;
        } else {
            let chunks = sample.x.par_chunks_mut(CHUNK).zip(sample.size.par_chunks_mut(CHUNK));
            chunks.enumerate().map(fill).find_first(Result::is_err).unwrap_or(Ok(()))?;
        }
        Ok(sample)
    }

    /// A posterior follows from a weighted count as from any other. A rule's risk holds only for whole ones.
    fn takes_fractional_counts(&self, family: &dyn Likelihood) -> bool {
        let counts = family.conjugate_form().is_some() && family.outcomes(1.0).are_counts();
        counts && self.n == 1.0 && self.options.cap.is_none() && self.prior_text().is_ok()
    }

    /// Refuses fractional values that are plainly rates.
    fn require_counts(&self, family: &dyn Likelihood, sample: &Sample) -> Result<()> {
        // Over one unit of exposure, a rate is a count.
        let same = !family.outcomes(1.0).interval().is_bounded() && sample.size.iter().all(|size| *size <= 1.0);
        let Some(row) = rate_among_counts(sample).filter(|_| !same) else { return Ok(()) };
        let error = Error::new(format!(
            "the value {} is not a whole number, and looks like a rate; `{}` needs the count itself, which is the rate \
             times its `{}`",
            exact(sample.x[row]),
            family.name(),
            family.argument().map_or("size", |argument| argument.0)
        ));
        Err(self.blame(self.in_column(&self.formula.observed[0], row, error), row))
    }

    /// One observation for each row, from these reported values and arguments.
    fn each_row<'a>(
        &self,
        model @ (family, _): (&dyn Likelihood, &ColumnExpr),
        [x, argument]: [Cow<'a, [f64]>; 2],
        frame: &Frame<'a>,
    ) -> Result<Observations<'a>> {
        let frequency = self.frequencies(frame)?;
        let mut sample = self.checked(model, [&x, &argument], frequency.as_deref(), frame.rows)?;
        if self.takes_fractional_counts(family) {
            self.require_counts(family, &sample)?;
        }
        if family.conjugate_form() == Some(ConjugateForm::Variance) && self.prior_is_learnt() {
            let least = residue(&sample.x);
            sample.x.iter_mut().filter(|variance| **variance <= least).for_each(|variance| *variance = 0.0);
        }
        Ok(Observations { x, argument, n: vec![self.n], frequency, ..Observations::of(sample) })
    }

    /// Whether the prior is to be learnt from these rows.
    pub(super) fn prior_is_learnt(&self) -> bool {
        match self.prior_text() {
            Ok(Some(text)) => Syntax::parse(text).is_ok_and(|prior| prior.head() == Some("learn")),
            Ok(None) => self.learns_by_default(),
            Err(_) => false,
        }
    }

    /// The observations of a one-parameter model, read as the call says. `variances` holds how the rows' variances
    /// differ, and is filled in if that is needed and not yet known.
    pub(super) fn observations<'a>(
        &self,
        family: &dyn Likelihood,
        argument: &ColumnExpr,
        frame: &Frame<'a>,
        variances: &OnceLock<VariancePrior>,
    ) -> Result<Observations<'a>> {
        let rows = match &self.reading {
            Reading::Plain => self.plain_rows((family, argument), frame)?,
            Reading::Counts(censoring) => self.counted_rows((family, argument), censoring, frame)?,
            Reading::Student { df, moderated } => {
                return self.student_rows(argument, df, moderated.then_some(variances), frame);
            }
            Reading::Raw { weights } => return self.raw_units(weights.as_ref(), variances, frame),
        };
        match self.groups(frame) {
            Some(groups) => rows.pooled(family, groups),
            None => Ok(rows),
        }
    }

    /// One observation for each row, taken at its word.
    pub(super) fn plain_rows<'a>(
        &self,
        model @ (family, argument): (&dyn Likelihood, &ColumnExpr),
        frame: &Frame<'a>,
    ) -> Result<Observations<'a>> {
        let arguments = self.values(argument, frame)?;
        let is_vague = |row: usize| family.measure() == Measure::Scale && of_row(&arguments, row) == f64::INFINITY;
        let x = self.values_unless(&self.formula.observed[0], frame, is_vague)?;
        self.each_row(model, [x, arguments], frame)
    }
}

/// A count that is not whole, if its size allows so many.
fn fraction(family: &dyn Likelihood, x: f64, size: f64) -> Result<f64> {
    let most = family.outcomes(size).interval().high;
    let name = family.argument().map_or("size", |(name, _)| name);
    require!(
        x <= most,
        "the value {} is more than {}, the most that its `{name}` allows; check both",
        exact(x),
        exact(most)
    );
    Ok(x)
}

impl Observations<'_> {
    /// Units that are one observation each.
    fn of(sample: Sample) -> Self {
        Self {
            missing: vectorised!(sample.x.iter().filter(|x| x.is_nan()).count()),
            sample,
            x: vec![f64::NAN].into(),
            argument: vec![f64::NAN].into(),
            n: vec![1.0],
            frequency: None,
            groups: None,
            pooled_constant: 0.0,
            inexact: Inexact::default(),
            repeats: OnceLock::new(),
        }
    }

    /// How the rows make units, with none of them sharing a posterior.
    pub fn layout(&self) -> Layout<'_> {
        let samples = self.groups.as_ref().map(|groups| (groups, &self.n[..]));
        Layout { samples, repeats: None, frequency: self.frequency.as_deref(), missing: self.missing }
    }

    /// What each unit's own data say.
    pub fn observed(&self, family: &dyn Likelihood) -> Observed {
        let is_seen = |unit: usize| self.sample.size[unit] > 0.0 && !self.inexact.hides(unit);
        let raw = |unit: usize| if is_seen(unit) { family.raw(self.sample.data(unit)) } else { f64::NAN };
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
        if self.inexact.hides(row) {
            return 0.0;
        }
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
        groups.leave_out(|row| self.sample.x[row].is_nan());
        let members = groups.members(self.frequency.as_deref());
        let Pooled { sample, rows, log_constant } =
            Pooled::new(family, &self.sample, members, |row| self.log_peak(family, row))?;
        let n: Vec<f64> = rows.iter().map(|rows| rows * self.n[0]).collect();
        let adds = matches!(family.pooling(), Pooling::Sum | Pooling::Statistic);
        Ok(Observations {
            x: sample.x.iter().zip(&n).map(|(x, n)| if adds { x / n } else { *x }).collect(),
            argument: sample.size.iter().zip(&n).map(|(size, n)| family.argument_for(size / n)).collect(),
            n,
            missing: groups.rows_left_out(),
            groups: Some(groups),
            pooled_constant: log_constant,
            ..Observations::of(sample)
        })
    }
}
