//! Capped estimates for a table, whose rows may each pose a problem of their own.

use super::standardised::{self, Standardised};
use super::{Cap, Capped, thinned};
use crate::posterior::Sample;
use crate::rule::{Memo, Problems};
use crate::{Cost, Interval, Loss, Monitor, Result};
use std::sync::Arc;

/// Up to this many distinct sizes of count are each solved exactly.
const FEW_SIZES: usize = 40;

/// The distinct rows of a table.
pub struct Rows<'a> {
    /// The loss and the range.
    pub cost: &'a Arc<Cost>,
    /// The rows.
    pub sample: &'a Sample,
    /// The number of units that each row stands for.
    pub times: &'a [f64],
    /// Whether the model gives every row the same size, so that no other can come later.
    pub one_size: bool,
    /// Where work is reported.
    pub monitor: &'a Monitor,
}

/// What a cap costs and gives, over some rows.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Trade {
    /// The Bayes risk saved against the raw estimates, with the cap and without.
    pub savings: [f64; 2],
    /// The largest ratio of a row's risk to its raw estimate's.
    pub worst: f64,
    /// Whether a count at an end of the range must keep its raw estimate.
    pub pinned: bool,
    /// The number of problems that missed their tolerance. Their rules still meet the cap.
    pub unconverged: usize,
}

impl Trade {
    /// The trade for so many rows under one rule.
    pub(super) fn of(capped: &Capped, rows: f64) -> Self {
        let Capped { savings, worst, pinned, converged, .. } = *capped;
        Self { savings: savings.map(|saving| rows * saving), worst, pinned, unconverged: usize::from(!converged) }
    }

    /// Takes in more rows.
    pub fn add(&mut self, other: Self) {
        self.savings = [0, 1].map(|i| self.savings[i] + other.savings[i]);
        self.worst = self.worst.max(other.worst);
        self.pinned |= other.pinned;
        self.unconverged += other.unconverged;
    }

    /// The share of the uncapped rule's saving that is kept.
    pub fn kept(&self) -> Option<f64> {
        (self.savings[1] > 0.0).then(|| (self.savings[0] / self.savings[1]).min(1.0))
    }
}

/// A cap, with the rules that it has solved so far.
pub struct CappedTable {
    cap: Cap,
    exact: Memo<Capped>,
    standardised: Memo<Standardised>,
}

impl CappedTable {
    /// A table that has solved nothing yet.
    pub fn new(cap: Cap) -> Self {
        Self { cap, exact: Memo::default(), standardised: Memo::default() }
    }

    /// Writes the capped estimate of each row that has something to decide.
    pub fn estimates(&self, rows: &Rows, out: &mut [f64]) -> Result<Trade> {
        let Self { cap, exact, standardised } = self;
        let Rows { cost, sample, times, monitor, one_size } = *rows;
        let location = cost.family.parameters() == Interval::LINE && cost.target.is_identity();
        if location && matches!(cost.loss, Loss::Squared) && cap.ratio > 1.0 && !one_size {
            return standardised::estimates(cap, standardised, rows, out);
        }
        let problems = Problems::new(cost, monitor, sample, &[1.0]);
        let groups = problems.groups();
        let values = |group: &[u32]| group.iter().map(|&row| sample.x[row as usize]).collect::<Vec<f64>>();
        let units = |group: &[u32]| group.iter().map(|&row| times[row as usize]).sum::<f64>();
        let applied = if groups.len() > FEW_SIZES && cap.ratio > 1.0 && thinned::suits(&problems.of(groups[0])?) {
            thinned::each(cap, exact, &problems, &groups, |group, rule| {
                Ok((rule.actions(&values(group))?, rule.trade(units(group))))
            })?
        } else {
            let apply = |group: &&[u32], capped: &Arc<Capped>| {
                Ok((capped.rule.actions_of_many(&values(group))?, Trade::of(capped, units(group))))
            };
            exact.each(monitor, &groups, |group| problems.of(group), |problem, near| cap.solve(problem, near), apply)?
        };
        let mut total = Trade::default();
        for (group, (actions, trade)) in groups.iter().zip(applied) {
            group.iter().zip(actions).for_each(|(&row, action)| out[row as usize] = action);
            total.add(trade);
        }
        Ok(total)
    }
}
