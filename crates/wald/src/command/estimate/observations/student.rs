//! Rows whose variance is estimated: `student(se, df)`, and `normal` in groups with no sd.

use super::{Groups, Inexact, Observations, of_row};
use crate::command::Frame;
use crate::command::estimate::call::Call;
use crate::incomplete::{RawGroups, StudentRows, VariancePrior};
use crate::model::pooled;
use crate::numeric::MAGNITUDES;
use crate::spec::ColumnExpr;
use crate::words::exact;
use crate::{Error, Normal, Result};
use std::borrow::Cow;
use std::sync::OnceLock;

/// The prior that is known, or else the one that `learn` gives, which is kept.
fn known_or(known: &OnceLock<VariancePrior>, learn: impl FnOnce() -> Result<VariancePrior>) -> Result<VariancePrior> {
    match known.get() {
        Some(prior) => Ok(*prior),
        None => learn().map(|prior| *known.get_or_init(|| prior)),
    }
}

impl Call {
    /// A column in which each value that is there passes a test, and is otherwise refused for breaking a `rule`.
    fn values_that<'a>(
        &self,
        column: &ColumnExpr,
        frame: &Frame<'a>,
        (name, rule): (&str, &str),
        passes: impl Fn(f64) -> bool,
    ) -> Result<Cow<'a, [f64]>> {
        let values = self.values(column, frame)?;
        let Some(row) = values.iter().position(|&value| !value.is_nan() && !passes(value)) else { return Ok(values) };
        Err(self.in_column(column, row, Error::new(format!("{name} is {}, but it must be {rule}", exact(values[row])))))
    }

    /// Each row's value and standard error, with the degrees of freedom of that. With `variances` they are moderated.
    pub(super) fn student_rows<'a>(
        &self,
        se: &ColumnExpr,
        df: &ColumnExpr,
        variances: Option<&OnceLock<VariancePrior>>,
        frame: &Frame<'a>,
    ) -> Result<Observations<'a>> {
        let degrees = match variances {
            Some(_) => self.values_that(df, frame, ("`df`", "0 or more"), |df| df >= 0.0)?,
            None => self.values_that(df, frame, ("`df`", "positive, unless the prior is learnt"), |df| df > 0.0)?,
        };
        let degrees: Vec<f64> = (0..frame.rows).map(|row| of_row(&degrees, row)).collect();
        // A standard error on no degrees of freedom is not looked at, so any will do while the rest are checked.
        let errors = self.values_unless(se, frame, |row| degrees.get(row) == Some(&0.0))?;
        let error = |(row, &df): (usize, &f64)| match df {
            0.0 => 1.0,
            _ if df.is_nan() => df,
            _ => of_row(&errors, row),
        };
        let errors: Vec<f64> = degrees.iter().enumerate().map(error).collect();
        let x = self.values_unless(&self.formula.observed[0], frame, |row| errors.get(row) == Some(&f64::INFINITY))?;
        let mut units = self.each_row((&*Normal::shared(), se), [x, errors.into()], frame)?;
        let mut df = degrees;
        if let Some(variances) = variances {
            let square = |(x, size): (&f64, &f64)| if x.is_nan() { *x } else { size.recip() };
            let squares: Vec<f64> = units.sample.x.iter().zip(&units.sample.size).map(square).collect();
            let prior = known_or(variances, || VariancePrior::learn(&squares, &df, units.frequency.as_deref(), true))?;
            StudentRows { sample: units.sample, df } = StudentRows::moderated(&units.sample.x, &squares, &df, &prior);
        }
        Ok(Observations { inexact: Inexact::Student { df, raw: None }, ..units })
    }

    /// The samples of a call on `normal` with no sd, and what their rows say.
    pub(in crate::command::estimate) fn raw_groups(
        &self,
        weights: Option<&ColumnExpr>,
        frame: &Frame,
    ) -> Result<(Groups, RawGroups)> {
        let Some(mut groups) = self.groups(frame) else { refuse!("`normal` with no sd needs --pool or --pool-by") };
        let (observed, frequency) = (&self.formula.observed[0], self.frequencies(frame)?);
        let is_weight = |weight: f64| weight == 0.0 || MAGNITUDES.contains(&weight);
        let checked =
            |weights| self.values_that(weights, frame, ("the weight", "0, or from 1e-100 to 1e100"), is_weight);
        let weights = weights.map(checked).transpose()?;
        let weight = |row: usize| weights.as_ref().map_or(1.0, |weights| weights[row]);
        let values = self.values_unless(observed, frame, |row| weight(row) == 0.0)?;
        let times = |row: usize| frequency.as_ref().map_or(1.0, |frequency| frequency[row]);
        groups.leave_out(|row| values[row].is_nan() || times(row).is_nan() || weight(row).is_nan());
        let normal = Normal::shared();
        for row in (0..frame.rows).filter(|&row| groups.of(row).is_some()) {
            pooled(&*normal, values[row], 1.0, 1.0).map_err(|error| self.in_column(observed, row, error))?;
        }
        let raw = RawGroups::new(&values, weights.as_deref(), groups.members(frequency.as_deref()));
        Ok((groups, raw))
    }

    /// Each group's mean, with its moderated standard error.
    pub(super) fn raw_units(
        &self,
        weights: Option<&ColumnExpr>,
        variances: &OnceLock<VariancePrior>,
        frame: &Frame,
    ) -> Result<Observations<'static>> {
        let (groups, raw) = self.raw_groups(weights, frame)?;
        let prior = known_or(variances, || raw.variance_prior())?;
        let StudentRows { mut sample, df } = raw.moderated(&prior);
        let mut present = vec![false; groups.count];
        (0..frame.rows).filter_map(|row| groups.of(row)).for_each(|group| present[group] = true);
        sample.x.iter_mut().zip(present).filter(|(_, present)| !present).for_each(|(x, _)| *x = f64::NAN);
        // The evidence of a mean is measured from the peak of a normal with its standard error.
        let normal = Normal::shared();
        let informative = sample.size.iter().filter(|size| **size > 0.0);
        let peaks: f64 = informative.map(|&size| normal.log_peak(0.0, size)).sum();
        Ok(Observations {
            n: raw.rows.clone(),
            missing: groups.rows_left_out(),
            groups: Some(groups),
            pooled_constant: raw.log_density_within(&prior) + peaks,
            inexact: Inexact::Student { df, raw: Some(raw) },
            ..Observations::of(sample)
        })
    }
}
