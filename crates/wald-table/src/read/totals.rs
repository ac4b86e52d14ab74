//! A row of totals, which would pass for one very large unit.

use crate::column::{Batch, Column};
use crate::error::{Result, show};
use crate::source::Origin;
use crate::table::Table;

const WORDS: [&str; 11] =
    ["total", "totals", "totale", "totaal", "totalt", "sum", "summe", "gesamt", "insgesamt", "overall", "all"];
/// A published total is this close to the sum of its rounded parts.
const ROUNDING: f64 = 1e-3;
/// In a longer table, going back for a row's label is worth the time only if its numbers look like totals.
const SHORT_TABLE: usize = 100_000;

/// How plainly a row's text calls it a total.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Naming {
    /// `Total Quality Ltd`
    Mentions,
    /// `All counties`
    Opens,
    /// `Total`, `Grand total`
    Says,
}

/// How a row's number compares with the others in its column.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    /// It is about the standard error of their weighted mean.
    Pools,
    /// It is more than their sum, as when some of them are suppressed.
    Exceeds,
    Sums,
}

fn naming(cell: &str) -> Option<Naming> {
    let cell = cell.to_lowercase();
    let words: Vec<&str> =
        cell.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let is_total = |word: &&str| WORDS.contains(word);
    match words[..] {
        [only] | ["grand", only] if is_total(&only) => Some(Naming::Says),
        ["all", "other" | "others", ..] => None,
        [first, ..] if is_total(&first) => Some(Naming::Opens),
        [.., "total" | "totals"] => Some(Naming::Opens),
        _ => words.iter().any(is_total).then_some(Naming::Mentions),
    }
}

fn evidence(values: &[f64], row: usize) -> Option<Evidence> {
    let own = values[row];
    let others = || values[..row].iter().chain(&values[row + 1..]).filter(|value| !value.is_nan());
    // Both sums stop as soon as they are too large, which in a table without totals is at once.
    let sum_to = |most: f64, term: fn(f64) -> f64| {
        others().try_fold(0.0, |sum, &value| Some(sum + term(value)).filter(|&sum| sum <= most))
    };
    let signed = values.len() <= SHORT_TABLE && others().any(|&value| value < 0.0);
    let sum = sum_to(if signed { f64::INFINITY } else { own * (1.0 + ROUNDING) }, |value| value);
    let precision = own.powi(-2);
    match sum.filter(|_| others().nth(1).is_some()) {
        Some(sum) if (sum - own).abs() < ROUNDING * own.abs() => Some(Evidence::Sums),
        Some(sum) if !signed && sum > 0.0 => Some(Evidence::Exceeds),
        _ if signed || others().any(|&value| value <= own) || own <= 0.0 => None,
        _ => sum_to(4.0 * precision, |se| se.powi(-2)).filter(|&sum| sum > precision / 2.0).map(|_| Evidence::Pools),
    }
}

/// A column's numbers. Those of a column of counts and words are among its levels.
fn numbers(column: &Column, counts: bool) -> Option<std::borrow::Cow<'_, [f64]>> {
    match column {
        Column::Numbers(values) => Some(values.into()),
        Column::Labels { codes, levels } if counts => {
            let values: Vec<f64> = levels.iter().map(|level| level.parse().unwrap_or(f64::NAN)).collect();
            Some(codes.iter().map(|&code| values.get(code as usize).copied().unwrap_or(f64::NAN)).collect())
        }
        Column::Labels { .. } => None,
    }
}

impl Table {
    /// Empties a first or last row that is labelled as a total and whose numbers bear that out.
    pub(super) fn leave_out_totals(&self, all: &mut Batch) -> Result<()> {
        if all.rows < 3 || self.path.is_none() && matches!(self.source.origin, Origin::Columns) {
            return Ok(());
        }
        for last in [true, false] {
            let columns = all.columns.iter().zip(&self.picks);
            let columns: Vec<_> =
                columns.filter_map(|(column, pick)| numbers(column, pick.kind == crate::Kind::Count)).collect();
            let mut filled = (0..all.rows).filter(|&row| columns.iter().any(|values| !values[row].is_nan()));
            let Some(row) = (if last { filled.next_back() } else { filled.next() }) else { break };
            let found: Vec<_> =
                columns.iter().filter(|values| !values[row].is_nan()).map(|values| evidence(values, row)).collect();
            if self.is_total(row, all.rows, &found)? {
                all.columns.iter_mut().for_each(|column| column.clear(row));
            }
        }
        Ok(())
    }

    /// Decides, and leaves a note about a row that is a total or might be taken for one.
    fn is_total(&self, row: usize, rows: usize, found: &[Option<Evidence>]) -> Result<bool> {
        let best = found.iter().copied().max().flatten();
        if best.is_none() && rows > SHORT_TABLE {
            return Ok(false);
        }
        let cells = self.glimpse(&[row])?.concat();
        let named = cells.iter().filter_map(|cell| Some((naming(cell)?, cell))).max();
        let large = found.iter().filter(|&&found| found >= Some(Evidence::Exceeds)).count();
        let is_total = match named {
            None => false,
            // A column of labels such as `All ages` says nothing about this row.
            Some((_, label)) if self.glimpse(&[if row > 0 { row - 1 } else { 1 }])?.concat().contains(label) => {
                return Ok(false);
            }
            Some((Naming::Says, _)) => best.is_some(),
            Some((Naming::Opens, _)) => best == Some(Evidence::Sums) || rows > 5 && large >= found.len().min(2),
            Some((Naming::Mentions, _)) => best == Some(Evidence::Sums),
        };
        let sums_all = rows > 5 && found.len() > 1 && found.iter().all(|&found| found == Some(Evidence::Sums));
        let keep = "is taken as a unit. If it is a total, leave it out with --where.";
        match named {
            Some((_, label)) if is_total => {
                self.note(format!(
                    "Left out {}, {}, which holds totals of the other rows.",
                    self.place(row),
                    show(label)
                ));
            }
            Some((Naming::Says, label)) => {
                self.note(format!(
                    "The row {} at {} is not the sum of the others, and {keep}",
                    show(label),
                    self.place(row)
                ));
            }
            _ if sums_all => self.note(format!("The row at {} is the sum of the others, but {keep}", self.place(row))),
            _ => {}
        }
        Ok(is_total)
    }
}
