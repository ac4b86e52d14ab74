//! The values at which many units may lie exactly.

use super::Rows;
use super::call::Call;
use crate::learn::{Atoms, Training, allow_for_ties};
use crate::posterior::Answer;
use crate::{Cost, Posteriors, Result};

pub(super) const ALLOWED_FOR: &str = "The chance of being beyond a threshold allows that some units lie exactly on it, so it may be less than the interval implies.";

/// The values of θ at which the target has this value.
fn thetas(cost: &Cost, value: f64) -> Vec<f64> {
    if cost.target.is_identity() { vec![value] } else { cost.target.crossings(value).collect() }
}

impl Call {
    /// The values of θ at which the null value or the thresholds lie.
    pub fn atoms(&self, cost: &Cost) -> Atoms {
        let (above, below) = (self.options.above, self.options.below);
        match self.options.null.map(|value| thetas(cost, value)).as_deref() {
            Some(&[theta]) => Atoms::Null(theta),
            Some(several) => Atoms::Likely(several.to_vec()),
            None => self.at_thresholds(cost, above.into_iter().chain(below.filter(|_| below != above))),
        }
    }

    /// A selection is a test of its threshold, so that is likely to be a null value.
    fn at_thresholds(&self, cost: &Cost, values: impl IntoIterator<Item = f64>) -> Atoms {
        let thetas = values.into_iter().flat_map(|value| thetas(cost, value)).collect();
        if self.options.fdr.is_some() { Atoms::Likely(thetas) } else { Atoms::Possible(thetas) }
    }

    /// Whether there is a threshold that all rows share.
    pub fn has_threshold(&self) -> bool {
        self.options.above.or(self.options.below).is_some()
    }

    /// Lowers `p_above` and `p_below` for the units that may lie on their thresholds, under a learnt prior that has no
    /// point mass for them. The training has the units' own rows.
    pub fn allow_for_ties(
        &self,
        rows: &mut Rows,
        posteriors: &dyn Posteriors,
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
        for (name, answer) in self.wanted(super::Detail::Table) {
            let (Answer::Above(value) | Answer::Below(value)) = answer else { continue };
            let training = Training { atoms: &self.at_thresholds(cost, [value]), ..*training };
            let untied = rows.distinct(name).unwrap_or_default();
            if let Some(chances) = allow_for_ties(posteriors, (cost, answer), &training, untied, width)? {
                rows.push(name, chances);
            }
        }
        Ok(())
    }
}
