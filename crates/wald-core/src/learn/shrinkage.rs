//! How far the rows move, and the squared error that this saves.

use super::training::Training;
use super::units::Units;
use crate::posterior::{Answer, Question};
use crate::{Cost, Interval, Law, Likelihood, Loss, Monitor, Posteriors, Result, SharedFamily, Tails};

/// What a prior does to a table's raw estimates.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Shrinkage {
    /// The mean share of the way from its raw value to the prior's centre that a row moves. Under one conjugate prior
    /// it is the mean weight of the prior against the data.
    pub shrunk_by: f64,
    /// The share of the raw values' squared error that the posterior means are expected to save.
    pub error_saved: f64,
}

/// What draws a row in.
#[derive(Clone, Copy)]
pub(super) enum Pull {
    /// A conjugate prior that is worth this size.
    Strength(f64),
    /// Any other prior, with this centre.
    Towards(f64),
}

impl Pull {
    pub fn of(family: &dyn Likelihood, laws: &[(f64, Law)]) -> Self {
        if let [(_, law)] = laws
            && let Some(prior) = family.pseudo_data(*law).filter(|prior| prior.strength >= 0.0)
        {
            return Self::Strength(prior.strength);
        }
        let centre = |law: Law| Some(law.moments().0).filter(|mean| mean.is_finite());
        let centre = |law: Law| centre(law).unwrap_or_else(|| law.quantile(Tails::below(0.5)));
        Self::Towards(laws.iter().map(|&(weight, law)| weight * centre(law)).sum())
    }

    /// The share of the way that a row of this size moves. It is NaN for a row at the centre.
    fn share(self, size: f64, raw: f64, estimate: f64) -> f64 {
        match self {
            Self::Strength(strength) => strength / (strength + size),
            Self::Towards(centre) if raw == centre => f64::NAN,
            Self::Towards(centre) => ((raw - estimate) / (raw - centre)).clamp(0.0, 1.0),
        }
    }
}

impl Shrinkage {
    /// The shrinkage of any table, from the posteriors of its units, each one's raw estimate, and how many units each
    /// stands for. `centre` gives the mean of a unit's prior.
    pub fn of_table(
        posteriors: &dyn Posteriors,
        family: &SharedFamily,
        raw_and_times: impl Fn(usize) -> (f64, f64),
        centre: impl Fn(usize) -> f64,
        monitor: &Monitor,
    ) -> Result<Option<Self>> {
        let share = |unit: usize, raw: f64, estimate: f64| Pull::Towards(centre(unit)).share(0.0, raw, estimate);
        Self::summed(posteriors, family, raw_and_times, share, monitor)
    }

    /// The same for rows that a prior was fitted to.
    pub(super) fn of(
        posteriors: &dyn Posteriors,
        rows: &Units,
        pull: impl Fn(usize) -> Pull,
        training: &Training,
    ) -> Result<Option<Self>> {
        let raw_and_times = |row: usize| (training.family.raw(rows.data(row)), rows.weight(row));
        let share = |row: usize, raw: f64, estimate: f64| pull(row).share(rows.size[row], raw, estimate);
        Self::summed(posteriors, training.family, raw_and_times, share, training.monitor)
    }

    /// Given the data, an estimate's squared error is the posterior variance, and the raw value's is that plus the
    /// square of its distance from the posterior mean. Both are summed over every unit that has a raw value.
    fn summed(
        posteriors: &dyn Posteriors,
        family: &SharedFamily,
        raw_and_times: impl Fn(usize) -> (f64, f64),
        share: impl Fn(usize, f64, f64) -> f64,
        monitor: &Monitor,
    ) -> Result<Option<Self>> {
        let cost = Cost::new(Loss::Squared, None, family, Interval::LINE)?;
        let question = Question { cost: &cost, answers: &[Answer::Estimate, Answer::Sd], monitor };
        // A row that has no posterior mean is refused when its own answer is asked for, with its place in the table.
        let Ok(columns) = posteriors.answer(&question) else { return monitor.check().map(|()| None) };
        let (mut error, mut raw_error, mut shares, mut moved) = (0.0, 0.0, 0.0, 0.0);
        for (unit, (&estimate, sd)) in columns[0].iter().zip(&columns[1]).enumerate() {
            let (raw, times) = raw_and_times(unit);
            if (raw + estimate).is_nan() {
                continue;
            }
            error += times * sd * sd;
            raw_error += times * (sd * sd + (raw - estimate).powi(2));
            let share = share(unit, raw, estimate);
            if !share.is_nan() {
                shares += times * share;
                moved += times;
            }
        }
        let shrinkage = Self { shrunk_by: shares / moved, error_saved: 1.0 - error / raw_error };
        Ok((shrinkage.shrunk_by + shrinkage.error_saved).is_finite().then_some(shrinkage))
    }
}
