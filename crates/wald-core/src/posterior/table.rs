//! The posteriors of a whole table.

use super::{Question, Sample, over_units};
use crate::{Belief, Distribution, Result};

/// The posteriors of a table's units: what stands between a fit and its columns.
///
/// Ranks, differences, selection and a summary's figures are functions of it. Only the first two methods are required;
/// a table that has a vector kernel replaces the third.
pub trait Posteriors: Sync {
    /// The number of units.
    fn units(&self) -> usize;

    /// One unit's posterior for θ, unless the unit is missing.
    fn of(&self, unit: usize) -> Result<Option<Distribution>>;

    /// A column for each answer: every unit's Bayes action, sd, quantiles and tail probabilities. A missing unit's are
    /// NaN, and an error names the first unit at fault as its row.
    fn answer(&self, question: &Question) -> Result<Vec<Vec<f64>>> {
        over_units(self.units(), question.answers.len(), |unit, out| match self.of(unit)? {
            Some(posterior) => question.describe(&posterior, f64::NAN, out),
            None => Ok(()),
        })
    }
}

/// The posteriors of units that share one prior.
pub struct CommonPrior<'a> {
    /// The prior.
    pub belief: &'a Belief,
    /// Each unit's data.
    pub sample: &'a Sample,
}

impl Posteriors for CommonPrior<'_> {
    fn units(&self) -> usize {
        self.sample.len()
    }

    fn of(&self, unit: usize) -> Result<Option<Distribution>> {
        let data = self.sample.data(unit);
        (!data.x.is_nan()).then(|| self.belief.posterior(data)).transpose()
    }

    fn answer(&self, question: &Question) -> Result<Vec<Vec<f64>>> {
        question.columns(self.belief, self.sample)
    }
}
