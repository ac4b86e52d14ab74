//! The results for a table's rows.

use crate::json::number;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;

/// How much is computed for each row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// The columns of an output table.
    Table,
    /// Those, and what `--json` adds: the expected loss, the data's weight (which `--predict` adds to a table too) and
    /// the marginal likelihood.
    Full,
}

/// What a summary needs to know about the rows. Tallies of batches add up.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Tally {
    /// The rows read.
    pub rows: usize,
    /// Those with a missing value.
    pub missing: usize,
    /// The marginal log-likelihood, if it was asked for and exists.
    pub log_likelihood: Option<f64>,
    /// Results whose posterior has no sd.
    pub(super) without_sd: usize,
    /// Problems that were solved short of their tolerance.
    pub(super) unconverged: usize,
    /// The units' probabilities of being above and below the thresholds.
    pub(super) beyond: [super::beyond::Beyond; 2],
    /// What a cap costs and gives.
    pub(super) trade: super::cap::Trade,
    /// Whether a rule had no estimate for some row that has a value.
    pub(super) unanswered: bool,
    /// The posterior in words, where there is only one.
    pub(super) explanation: Vec<String>,
    /// A range to suggest for a minimax rule.
    pub(super) advice: Option<String>,
}

impl Tally {
    /// Adds the next batch's tally.
    pub fn add(&mut self, next: Self) {
        let both = self.log_likelihood.zip(next.log_likelihood).map(|(a, b)| a + b);
        self.log_likelihood = if self.rows == 0 { next.log_likelihood } else { both };
        self.explanation = if self.rows == 0 { next.explanation } else { Vec::new() };
        self.rows += next.rows;
        self.missing += next.missing;
        self.without_sd += next.without_sd;
        self.unconverged += next.unconverged;
        self.trade.add(next.trade);
        self.beyond.iter_mut().zip(next.beyond).for_each(|(side, next)| side.add(next));
        self.unanswered |= next.unanswered;
        self.advice = self.advice.take().or(next.advice);
    }
}

/// Named columns of results. A value that does not exist is NaN.
///
/// Rows that repeat, or that form one sample, share a result: row i's is at `index[i]`.
#[derive(Debug, Clone, Default)]
pub struct Rows {
    /// The columns' names. Those of a vector θ end in `_` and the component's name.
    pub names: Vec<String>,
    /// The distinct results.
    pub columns: Vec<Vec<f64>>,
    /// Where each input row's result is, unless it is at the row's own place.
    pub index: Option<Vec<u32>>,
    /// If rows were pooled: each sample's label (none under `--pool`) and its number of observations.
    /// The samples' results come first in `columns`, in this order.
    pub samples: Option<(Vec<String>, Vec<f64>)>,
    /// The components of a vector θ.
    pub components: Vec<String>,
    /// Totals for the summary.
    pub tally: Tally,
}

impl Rows {
    pub(super) fn push(&mut self, name: &str, column: Vec<f64>) {
        self.names.push(name.into());
        self.columns.push(column);
    }

    /// Counts the results that have an estimate and no sd, which are the first two columns.
    pub(super) fn count_missing_sds(&mut self) {
        let pairs = self.columns[0].iter().zip(&self.columns[1]);
        self.tally.without_sd = vectorised!(pairs.filter(|(estimate, sd)| sd.is_nan() & !estimate.is_nan()).count());
    }

    /// The number of units: samples if rows were pooled, and otherwise rows.
    pub fn units(&self) -> usize {
        self.samples.as_ref().map_or(self.tally.rows, |(_, counts)| counts.len())
    }

    /// Where a unit's result is in `columns`.
    pub fn place(&self, unit: usize) -> usize {
        self.index.as_ref().filter(|_| self.samples.is_none()).map_or(unit, |index| index[unit] as usize)
    }

    /// A column's distinct results, which `index` points into.
    pub fn distinct(&self, name: &str) -> Option<&[f64]> {
        Some(&self.columns[self.names.iter().position(|known| known == name)?])
    }

    /// One result for each unit.
    pub fn column(&self, name: &str) -> Option<Vec<f64>> {
        let column = self.distinct(name)?;
        Some((0..self.units()).map(|unit| column[self.place(unit)]).collect())
    }

    /// The JSON fields: each name with its columns, of which a vector has several.
    fn fields(&self) -> Vec<(&str, Vec<usize>)> {
        let (mut fields, mut i) = (Vec::new(), 0);
        while i < self.names.len() {
            let stem =
                |k: usize| self.names.get(i + k)?.strip_suffix(self.components.get(k)?.as_str())?.strip_suffix('_');
            let vector = stem(0).filter(|_| (1..self.components.len()).all(|k| stem(k) == stem(0)));
            let count = vector.map_or(1, |_| self.components.len());
            fields.push((vector.unwrap_or(&self.names[i]), (i..i + count).collect()));
            i += count;
        }
        fields
    }
}

/// A list with an object for each unit, written without being built first.
impl Serialize for Rows {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Unit<'a>(&'a Rows, &'a [(&'a str, Vec<usize>)], usize);
        impl Serialize for Unit<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let (Self(rows, fields, unit), mut map) = (self, serializer.serialize_map(None)?);
                if let Some((labels, counts)) = &rows.samples {
                    labels.get(*unit).map_or(Ok(()), |label| map.serialize_entry("group", label))?;
                    map.serialize_entry("n", &counts[*unit])?;
                }
                let value = |column: &usize| number(rows.columns[*column][rows.place(*unit)]);
                for (name, columns) in *fields {
                    match &columns[..] {
                        [column] => map.serialize_entry(name, &value(column))?,
                        columns => map.serialize_entry(name, &columns.iter().map(value).collect::<Value>())?,
                    }
                }
                map.end()
            }
        }
        let fields = self.fields();
        serializer.collect_seq((0..self.units()).map(|unit| Unit(self, &fields, unit)))
    }
}
