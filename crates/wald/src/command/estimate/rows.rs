//! The results for a table's rows.

use super::Tally;
use crate::json::number;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;

/// How much is computed for each row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// The columns of an output table.
    Table,
    /// Those, and what `--json` adds: the expected loss and the marginal likelihood.
    Full,
}

/// What a column's numbers stand for.
#[derive(Debug, Clone, PartialEq)]
pub enum Values {
    /// Themselves.
    Numbers,
    /// True for 1, and false for 0.
    Truths,
    /// The word at that place in this list.
    Words(Vec<String>),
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
    /// The columns that are not of plain numbers.
    pub(super) words: Vec<(String, Values)>,
    /// Totals for the summary.
    pub tally: Tally,
}

impl Rows {
    /// Adds a column, or replaces the one of that name.
    pub(super) fn push(&mut self, name: &str, column: Vec<f64>) {
        match self.names.iter().position(|known| known == name) {
            Some(place) => self.columns[place] = column,
            None => {
                self.names.push(name.into());
                self.columns.push(column);
            }
        }
    }

    /// The results for a vector θ, from those for each component. The `shared` columns are the same for all.
    pub(super) fn of_components(components: &[String], mut parts: Vec<Self>, shared: &[&str]) -> Self {
        let mut rows = Self { components: components.into(), ..Self::default() };
        for (place, name) in parts[0].names.clone().into_iter().enumerate() {
            let mut columns = parts.iter_mut().map(|part| std::mem::take(&mut part.columns[place]));
            match shared.contains(&name.as_str()) {
                true => rows.push(&name, columns.next().unwrap_or_default()),
                false => {
                    columns.zip(components).for_each(|(column, part)| rows.push(&format!("{name}_{part}"), column))
                }
            }
        }
        rows.tally.without_sd = parts.iter().map(|part| part.tally.without_sd).sum();
        rows
    }

    pub(super) fn set_values(&mut self, name: &str, values: Values) {
        self.words.push((name.into(), values));
    }

    /// What a column's numbers stand for.
    pub fn values(&self, name: &str) -> &Values {
        self.words.iter().find(|known| known.0 == name).map_or(&Values::Numbers, |known| &known.1)
    }

    /// Gives each unit results of its own.
    pub(super) fn expand(&mut self) {
        let Some(index) = self.index.take() else { return };
        for column in &mut self.columns {
            *column = index.iter().map(|&place| column[place as usize]).collect();
        }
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
                let value =
                    |&column: &usize| match (rows.columns[column][rows.place(*unit)], rows.values(&rows.names[column]))
                    {
                        (value, Values::Truths) if !value.is_nan() => (value == 1.0).into(),
                        (value, Values::Words(words)) if !value.is_nan() => words[value as usize].as_str().into(),
                        (value, _) => number(value),
                    };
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
