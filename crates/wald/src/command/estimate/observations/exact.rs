//! Rows whose standard error is 0, which a model with a known one takes as exact.

use super::Reading;
use crate::Result;
use crate::command::estimate::applied::Applied;
use crate::command::estimate::call::Call;
use crate::command::estimate::method::Addition;
use crate::incomplete::residue;
use crate::model::Measure;
use crate::spec::{ColumnExpr, ModelSpec};
use std::sync::Arc;

/// The most rows that are named.
const MOST_NAMED: usize = 5;

/// The rows whose standard error is 0, or is only the rounding residue of 0.
#[derive(Debug, Clone, Default, serde::Serialize)]
pub(in crate::command::estimate) struct ExactRows {
    count: usize,
    /// The first few, counted from 1.
    rows: Vec<usize>,
}

impl ExactRows {
    /// Adds those of a batch that follows so many rows.
    pub fn add(&mut self, next: Self, before: usize) {
        self.count += next.count;
        self.rows.extend(next.rows.iter().map(|row| row + before));
        self.rows.truncate(MOST_NAMED);
    }

    pub fn sentence(&self) -> Option<String> {
        let mut named: Vec<String> = self.rows.iter().map(usize::to_string).collect();
        named.extend((self.count > named.len()).then(|| format!("{} more", self.count - self.rows.len())));
        let subject = match &named[..] {
            [] => return None,
            [only] => format!("Row {only} has a standard error of 0, so its value is"),
            [first @ .., last] => {
                format!("Rows {} and {last} have a standard error of 0, so their values are", first.join(", "))
            }
        };
        Some(format!(
            "{subject} taken as exact. If the standard errors were estimated from a few observations, use \
             student(se, df) with a learnt prior, which moderates them."
        ))
    }
}

/// Finds them, from the model's argument.
struct Finder(ColumnExpr);

pub(in crate::command::estimate) fn plan(call: &mut Call) -> Result<Option<Arc<dyn Addition>>> {
    let ModelSpec::One { family, argument } = &call.formula.likelihood else { return Ok(None) };
    let as_given = matches!(call.reading, Reading::Plain | Reading::Student { moderated: false, .. });
    let varies = family.measure() == Measure::Scale && argument.expr.number().is_none();
    Ok((as_given && varies).then(|| Arc::new(Finder(argument.clone())) as _))
}

impl Addition for Finder {
    fn streams(&self) -> bool {
        true
    }

    fn add(&self, applied: &mut Applied) -> Result<()> {
        // Rows that a filter left out may hold anything, and then none is named.
        let Ok(errors) = applied.call.values(&self.0, applied.frame) else { return Ok(()) };
        let least = residue(&errors.iter().map(|error| error * error).collect::<Vec<_>>()).sqrt();
        let unit = |row: usize| applied.layout.samples.map_or(Some(row), |(groups, _)| groups.of(row));
        let estimates = applied.rows.columns.first();
        let answered = |unit: usize| estimates.is_some_and(|estimates| !estimates[applied.layout.place(unit)].is_nan());
        let exact = (0..errors.len()).filter(|&row| errors[row] <= least && unit(row).is_some_and(answered));
        let rows = exact.clone().take(MOST_NAMED).map(|row| row + 1).collect();
        applied.rows.tally.exact = ExactRows { count: exact.count(), rows };
        Ok(())
    }
}
