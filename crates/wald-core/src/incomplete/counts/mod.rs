//! Counts that are only known to lie in an interval, and tables that list only some counts.

mod absent;
mod kernel;
mod posteriors;

pub use absent::{SmallCounts, rate_among_counts};
pub use posteriors::CensoredPosteriors;

use crate::learn::{ConjugateForm, Kinds};
use crate::words::exact;
use crate::{Interval, Likelihood, Result};
use std::sync::Arc;

/// The largest finite end of an interval from which a prior is learnt. The work grows in step with it.
const LARGEST_END: f64 = 10_000.0;

/// What is hidden in a column of counts.
#[derive(Debug, Clone, Default)]
pub struct HiddenCounts {
    /// The intervals of whole numbers that hidden counts lie in.
    pub intervals: Vec<Interval>,
    /// For each row, 0 if its count is given, and otherwise 1 more than its place in `intervals`.
    pub of_row: Vec<u32>,
    /// The counts whose rows are in the table, if not all are.
    pub listed: Option<Interval>,
}

impl HiddenCounts {
    /// The whole numbers from 0 up within an interval. It is empty if its ends cross.
    pub fn whole(interval: Interval) -> Interval {
        Interval::new(interval.low.max(0.0).ceil(), interval.high.floor())
    }

    /// What `of_row` holds for a count in this interval, which is added to those known if it is new.
    pub fn kind_of(&mut self, interval: Interval) -> u32 {
        let place = self.intervals.iter().position(|known| *known == interval).unwrap_or_else(|| {
            self.intervals.push(interval);
            self.intervals.len() - 1
        });
        place as u32 + 1
    }

    /// Where a row's count lies, if it is hidden.
    pub fn interval(&self, row: usize) -> Option<Interval> {
        Some(self.intervals[self.of_row[row].checked_sub(1)? as usize])
    }

    /// A count that says roughly what an interval does, where the model's counts go up to `most`.
    pub fn stand_in(interval: Interval, most: f64) -> f64 {
        let high = if interval.high.is_finite() { interval.high } else { 2.0 * interval.low };
        0.5 * (interval.low + high.min(most))
    }

    /// What a prior is learnt with.
    pub fn kinds(&self, family: &dyn Likelihood) -> Result<Kinds<'_>> {
        let counts = [ConjugateForm::Poisson, ConjugateForm::Binomial, ConjugateForm::NegBinomial];
        require!(
            counts.contains(&ConjugateForm::of(family)?),
            "a prior is learnt from a censored or truncated table only under a model for counts; give a prior"
        );
        let intervals: Vec<Interval> = self.intervals.iter().copied().chain(self.listed).collect();
        let ends = intervals.iter().flat_map(|interval| [interval.low, interval.high]);
        if let Some(end) = ends.into_iter().find(|end| end.is_finite() && *end > LARGEST_END) {
            refuse!(Limit:
                "a range of counts ends at {}, and the limit for learning a prior is {LARGEST_END}; \
                 leave that end open, or give a prior",
                exact(end)
            );
        }
        let listed = self.listed.map(|_| intervals.len() as u32);
        Ok(Kinds { kernel: Arc::new(kernel::IntervalKernel(intervals)), of_row: self.of_row[..].into(), listed })
    }
}
