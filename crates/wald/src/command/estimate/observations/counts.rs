//! Counts that may be hidden, in a table that may list only some.

use super::cells::Censoring;
use super::{Inexact, Observations};
use crate::command::estimate::call::Call;
use crate::command::{Column, Frame};
use crate::incomplete::HiddenCounts;
use crate::spec::ColumnExpr;
use crate::words::exact;
use crate::{Error, Interval, Likelihood, Result};

impl Call {
    /// One observation for each row, with a stand-in where its count is hidden.
    pub(super) fn counted_rows<'a>(
        &self,
        model @ (family, argument): (&dyn Likelihood, &ColumnExpr),
        censoring: &Censoring,
        frame: &Frame<'a>,
    ) -> Result<Observations<'a>> {
        let observed = &self.formula.observed[0];
        let column =
            (0..frame.columns.len()).find(|&need| observed.expr.is_variable(need)).map(|need| frame.columns[need]);
        require!(
            censoring.is_empty() || column.is_some(),
            "--censored needs the observed count to be a column by itself, not `{}`",
            observed.text
        );
        let (mut units, mut hidden) = match column {
            Some(column) if matches!(column, Column::Labels { .. }) || !censoring.is_empty() => {
                let blame = |error: Error| Error { row: error.row, ..self.in_column(observed, 0, error) };
                let (counts, hidden) = censoring.read(column).map_err(blame)?;
                (self.each_row(model, [counts.into(), self.values(argument, frame)?], frame)?, hidden)
            }
            _ => (self.plain_rows(model, frame)?, HiddenCounts::default()),
        };
        let listed = self.options.truncated.map(HiddenCounts::whole);
        hidden.listed = listed.filter(|listed| *listed != Interval::POSITIVE);
        if hidden.intervals.is_empty() && hidden.listed.is_none() {
            return Ok(units);
        }
        require!(
            !self.pools() && self.n == 1.0 && self.options.cap.is_none(),
            "counts that are hidden or left out cannot be pooled, averaged or capped; give each unit one row with its \
             own count, and leave out --pool, --pool-by, --n and --cap"
        );
        hidden.of_row.resize(frame.rows, 0);
        let written = hidden.intervals.clone();
        let listed = hidden.listed.unwrap_or(Interval::POSITIVE);
        hidden.intervals.iter_mut().for_each(|interval| *interval = HiddenCounts::whole(*interval).intersect(listed));
        let rows = units.sample.x.iter_mut().zip(&units.sample.size).enumerate();
        for (row, (x, &size)) in rows.filter(|(_, (x, _))| !x.is_nan()) {
            let possible = family.outcomes(size).interval();
            let fault = match hidden.interval(row) {
                Some(interval) if interval.low <= interval.high.min(possible.high) => {
                    *x = HiddenCounts::stand_in(interval, possible.high);
                    continue;
                }
                Some(_) => impossible(written[hidden.of_row[row] as usize - 1], possible, listed),
                None if listed.contains(*x) => continue,
                None => format!("the count {} is outside --truncated {listed}; correct one of them", exact(*x)),
            };
            return Err(self.blame(self.in_column(observed, row, Error::new(fault)), row));
        }
        Ok(Observations { inexact: Inexact::Hidden(hidden), ..units })
    }
}

/// Why no count can lie in a range.
fn impossible(range: Interval, possible: Interval, listed: Interval) -> String {
    let within = HiddenCounts::whole(range).intersect(possible);
    match within.low <= within.high {
        true => format!("the range {range} is outside --truncated {listed}; correct one of them"),
        false => {
            format!("the range {range} holds none of the counts {possible} that the model can give here; correct it")
        }
    }
}
