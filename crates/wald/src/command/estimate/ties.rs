//! The values at which many units may lie exactly.

use super::Rows;
use super::call::Call;
use crate::learn::{Atoms, Training, allow_for_ties};
use crate::numeric::sorted;
use crate::posterior::{Answer, Dependence};
use crate::{Cost, Interval, Posteriors, Result};

pub(super) const ALLOWED_FOR: &str = "The chance of being beyond a threshold allows that some units lie exactly on it, so it may be less than the interval implies.";

/// The side of a threshold that is asked about.
#[derive(Clone, Copy)]
pub(super) enum Side {
    Above,
    Below,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Above, Self::Below];

    /// The column with the chance of being on it.
    pub fn column(self) -> &'static str {
        match self {
            Self::Above => "p_above",
            Self::Below => "p_below",
        }
    }

    /// Whether the target is beyond a value by more than rounding.
    pub fn of(self, value: f64, cost: &Cost) -> Answer {
        self.beyond(cost.target.around(value))
    }

    /// Whether the target is beyond all of these values.
    pub fn beyond(self, values: Interval) -> Answer {
        match self {
            Self::Above => Answer::Above(values.high),
            Self::Below => Answer::Below(values.low),
        }
    }
}

impl Call {
    /// The thresholds that are the same for all rows.
    pub fn common_thresholds(&self) -> impl Iterator<Item = (Side, f64)> {
        let sides = Side::BOTH.into_iter().zip([self.options.above, self.options.below]);
        sides.filter_map(|(side, value)| Some((side, value?)))
    }

    /// The values of θ at which the null value or the thresholds lie.
    pub fn atoms(&self, cost: &Cost) -> Atoms {
        let thetas = self.common_thresholds().flat_map(|(_, value)| cost.target.solutions(value));
        self.atoms_at(thetas.collect())
    }

    /// The same, given those of the thresholds. A selection is a test of its threshold, so that is a likely null value.
    pub fn atoms_at(&self, thetas: Vec<f64>) -> Atoms {
        match (self.options.null, self.options.fdr) {
            (Some(null), _) => Atoms::Null(null),
            (_, Some(_)) => Atoms::Likely(sorted(thetas)),
            _ => Atoms::Possible(sorted(thetas)),
        }
    }

    /// What a selection beyond a threshold takes for granted, under a prior that was not given room for ties.
    pub fn without_ties(&self) -> Option<String> {
        self.options.fdr.filter(|_| self.thresholds().iter().any(Option::is_some))?;
        let remedy = match self.has_threshold() {
            true => "learn the default prior with the same --fdr and threshold",
            false => "write the model for the difference or the ratio, and test that against 0 or 1",
        };
        Some(format!("The false discovery rate holds if no unit lies exactly on its threshold. If some may, {remedy}."))
    }

    /// Whether there is a threshold that all rows share.
    pub fn has_threshold(&self) -> bool {
        self.common_thresholds().next().is_some()
    }

    /// Lowers `p_above` and `p_below` for the units that may lie on their thresholds, under a learnt prior that has no
    /// point mass for them. The training has the units' own rows, and the posteriors come with any groups that are
    /// all they know besides.
    pub fn allow_for_ties(
        &self,
        rows: &mut Rows,
        posteriors: (&dyn Posteriors, Option<&dyn Dependence>),
        cost: &Cost,
        training: &Training,
    ) -> Result<()> {
        let ends = rows.distinct("lower").into_iter().flatten().zip(rows.distinct("upper").into_iter().flatten());
        let mut widths: Vec<f64> = ends.map(|(lower, upper)| upper - lower).filter(|width| width.is_normal()).collect();
        if widths.is_empty() {
            return Ok(());
        }
        let middle = widths.len() / 2;
        let width = *widths.select_nth_unstable_by(middle, f64::total_cmp).1;
        for (side, value) in self.common_thresholds() {
            let (name, answer) = (side.column(), side.of(value, cost));
            let training = Training { atoms: &self.atoms_at(cost.target.solutions(value)), ..*training };
            let untied = rows.distinct(name).unwrap_or_default();
            if let Some(chances) = allow_for_ties(posteriors, (cost, answer), &training, untied, width)? {
                rows.push(name, chances);
            }
        }
        Ok(())
    }
}
