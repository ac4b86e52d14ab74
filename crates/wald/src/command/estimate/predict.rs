//! `--predict`: each unit's future observation.

use super::Rows;
use super::call::Call;
use super::method::Layout;
use super::observations::of_row;
use crate::command::Frame;
use crate::model::{Likelihood, size_of};
use crate::posterior::{Predictive, Sample, over_rows, over_units};
use crate::{Belief, Distribution, Error, Posteriors, Result};

/// The columns that a prediction adds.
pub(super) const PREDICTED: [&str; 3] = ["predicted", "predicted_lower", "predicted_upper"];

impl Rows {
    /// Adds the [`PREDICTED`] columns.
    pub(super) fn push_predictions(&mut self, columns: Vec<Vec<f64>>) {
        PREDICTED.into_iter().zip(columns).for_each(|(name, column)| self.push(name, column));
    }
}

impl Call {
    /// The size of each unit's future observation, or one size for all. It is NaN where it is missing.
    pub(super) fn future_sizes(
        &self,
        family: &dyn Likelihood,
        frame: &Frame,
        layout: Layout,
    ) -> Result<Option<Vec<f64>>> {
        let Some(future) = &self.future else { return Ok(None) };
        let constant = future.expr.number().is_some();
        let size = |(row, &argument): (usize, &f64)| match argument.is_nan() {
            true => Ok(argument),
            false => size_of(family, argument).map_err(|error| Error {
                message: format!("--predict {}: {error}", future.text),
                row: (!constant).then_some(row),
                ..error
            }),
        };
        let sizes: Vec<f64> = self.values(future, frame)?.iter().enumerate().map(size).collect::<Result<_>>()?;
        match constant {
            true => Ok(Some(sizes)),
            false => layout.per_unit(&sizes, frame.rows, &format!("--predict {}", future.text)).map(Some),
        }
    }

    /// The [`PREDICTED`] values for one posterior.
    pub(super) fn predict(
        &self,
        family: &dyn Likelihood,
        theta: &Distribution,
        size: f64,
        out: &mut [f64],
    ) -> Result<()> {
        self.options.monitor.check()?;
        out.fill(f64::NAN);
        // An observation with an infinite sd has no distribution.
        if size > 0.0 || size == 0.0 && family.outcomes(1.0).are_counts() {
            let predictive = Predictive::new(family, theta, size)?;
            let (mean, interval) = (predictive.moments().0, predictive.interval(self.level())?);
            let values = [mean, interval.low, interval.high];
            out.copy_from_slice(&values.map(|value| if value.is_finite() { value } else { f64::NAN }));
        }
        Ok(())
    }

    /// Adds the predictions for these `future` sizes under any posteriors, a unit at a time.
    pub(super) fn add_predictions(
        &self,
        family: &dyn Likelihood,
        posteriors: &dyn Posteriors,
        future: Option<&[f64]>,
        rows: &mut Rows,
    ) -> Result<()> {
        let Some(sizes) = future else { return Ok(()) };
        let predicted = over_units(posteriors.units(), PREDICTED.len(), |unit, out| match posteriors.of(unit)? {
            Some(posterior) => self.predict(family, &posterior, of_row(sizes, unit), out),
            None => Ok(()),
        });
        predicted.map(|columns| rows.push_predictions(columns))
    }

    /// The [`PREDICTED`] columns for a sample, with a future size for each row or one for all.
    pub(super) fn predictions(&self, belief: &Belief, sample: &Sample, sizes: &[f64]) -> Result<Vec<Vec<f64>>> {
        let family = &**belief.family();
        let one = |data: crate::Data, size: f64, out: &mut [f64]| {
            out.fill(f64::NAN);
            if data.x.is_nan() { Ok(()) } else { self.predict(family, &belief.posterior(data)?, size, out) }
        };
        match sizes {
            // Whole-number limits are not smooth in the data, so they cannot be read off tiles.
            &[size] if !family.outcomes(1.0).are_counts() => {
                let signed = family.outcomes(1.0).interval().low < 0.0;
                let floors = |values: &[f64]| vec![if signed { 0.25 * (values[2] - values[1]) } else { 0.0 }; 3];
                over_rows(family, sample, PREDICTED.len(), &|data, out| one(data, size, out), &floors)
            }
            _ => over_units(sample.len(), PREDICTED.len(), |row, out| one(sample.data(row), of_row(sizes, row), out)),
        }
    }
}
