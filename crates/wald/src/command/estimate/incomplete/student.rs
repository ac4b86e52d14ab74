//! Each unit's results under Student's t.

use super::units::TrueUnits;
use crate::command::estimate::method::Units;
use crate::command::estimate::observations::of_row;
use crate::command::estimate::{Detail, Rows};
use crate::incomplete::{RawGroups, StudentPosteriors};
use crate::posterior::{Answer, Question};
use crate::{Cost, Interval, Loss, Normal, Result};

impl TrueUnits<'_> {
    pub fn with_student<T>(&self, work: impl FnOnce(&StudentPosteriors) -> T) -> T {
        let units = self.stand_ins.observations();
        let (sample, df) = (&units.sample, units.inexact.df().unwrap_or_default());
        self.stand_ins.with_priors(|priors| work(&StudentPosteriors { priors, sample, df }))
    }

    /// The predictions of each group's future mean, whose variance is as uncertain as that of its own.
    fn future_means(&self, raw: &RawGroups, sizes: &[f64]) -> Result<Vec<Vec<f64>>> {
        let cost = Cost::new(Loss::Squared, None, self.stand_ins.fit.belief.family(), Interval::LINE)?;
        let tail = self.call.tail();
        let answers = [Answer::Estimate, Answer::Quantile(tail), Answer::Quantile(tail.flipped())];
        let question = Question { cost: &cost, answers: &answers, monitor: &self.call.options.monitor };
        let ratio = |unit: usize| raw.scatters[unit].count / of_row(sizes, unit);
        let Some(columns) = self.with_student(|posteriors| posteriors.futures(&question, ratio))? else {
            refuse!("--predict with a --range or with this prior needs the model's sd; give it as in normal(2)")
        };
        Ok(columns)
    }

    pub fn student_rows(&self, detail: Detail) -> Result<Rows> {
        let (fit, units) = (self.stand_ins.fit, self.stand_ins.observations());
        let mut rows = fit.describe(self.call, self, (units, self.layout()), detail)?;
        let raw = units.inexact.raw();
        match (raw, self.future.as_deref()) {
            (Some(raw), Some(sizes)) => rows.push_predictions(self.future_means(raw, sizes)?),
            (_, future) => self.call.add_predictions(&*Normal::shared(), self, future, &mut rows)?,
        }
        if fit.collapsed() {
            rows.forget_uncertainty(&units.sample);
        }
        if raw.is_some()
            && let Some(weights) = self.with_student(|posteriors| posteriors.data_weights())?
        {
            rows.push("data_weight", weights);
        }
        Ok(rows)
    }
}
