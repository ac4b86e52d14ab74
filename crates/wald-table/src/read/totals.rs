//! A row of totals, which would pass for one very large unit.

use crate::column::{Batch, Column};
use crate::error::{Fault, Result, show};
use crate::table::Table;

const WORDS: [&str; 8] = ["total", "totals", "totale", "totaal", "sum", "summe", "gesamt", "overall"];

impl Table {
    /// Refuses a last row that is labelled as a total and does hold the sum of a wanted column.
    pub(super) fn refuse_totals(&self, all: &Batch) -> Result<()> {
        if all.rows < 3 || self.path.is_none() && self.source.dialect.typed || !all.columns.iter().any(ends_in_sum) {
            return Ok(());
        }
        let says_total = |cell: &&String| {
            cell.to_lowercase().split(|letter: char| !letter.is_alphanumeric()).any(|word| WORDS.contains(&word))
        };
        let last = all.rows - 1;
        match self.cells(&[last])?.concat().iter().find(says_total) {
            Some(label) => {
                let problem = format!("the row {} holds totals of the rows above it. Delete it.", show(label));
                Err(self.explain(0, Fault::in_row(last, problem)))
            }
            None => Ok(()),
        }
    }
}

fn ends_in_sum(column: &Column) -> bool {
    let Column::Numbers(values) = column else { return false };
    let Some((last, above)) = values.split_last() else { return false };
    let sum: f64 = above.iter().filter(|value| !value.is_nan()).sum();
    (sum - last).abs() < 1e-3 * last.abs()
}
