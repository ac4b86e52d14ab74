//! What a calculation asks of a table, and what it gives back.

use std::ops::Range;

/// How the cells of a wanted column are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Numbers among which `1,198` can only be a thousand and more. Sign and integrality are not checked. A batch
    /// with words among them, such as `<10`, has [`Column::Labels`] of its own, with the numbers written plainly.
    Count,
    /// Numbers.
    Number,
    /// Text, even where it is made of digits.
    Label,
    /// Numbers if the first cells are quantities, and labels if they are words or codes.
    Term,
}

/// A column that a calculation needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Want {
    pub name: String,
    pub kind: Kind,
}

impl Want {
    pub fn new(name: impl Into<String>, kind: Kind) -> Want {
        Want { name: name.into(), kind }
    }
}

/// The values of one column.
#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    /// NaN is a missing value.
    Numbers(Vec<f64>),
    /// `codes` index `levels`, which are in order of first appearance. A code means the same in every batch of a
    /// table, and [`Column::MISSING`] is a missing value.
    Labels { codes: Vec<u32>, levels: Vec<String> },
}

impl Column {
    /// The code of a missing label.
    pub const MISSING: u32 = u32::MAX;

    pub(crate) fn rows(&self) -> usize {
        match self {
            Column::Numbers(values) => values.len(),
            Column::Labels { codes, .. } => codes.len(),
        }
    }

    /// Whether every value is missing.
    pub fn is_empty(&self) -> bool {
        match self {
            Column::Numbers(values) => values.iter().all(|value| value.is_nan()),
            Column::Labels { codes, .. } => codes.iter().all(|&code| code == Column::MISSING),
        }
    }

    /// Makes a row's value missing. A label that no other row has goes too.
    pub(crate) fn clear(&mut self, row: usize) {
        match self {
            Column::Numbers(values) => values[row] = f64::NAN,
            Column::Labels { codes, levels } => {
                let gone = std::mem::replace(&mut codes[row], Column::MISSING);
                if gone != Column::MISSING && !codes.contains(&gone) {
                    levels.remove(gone as usize);
                    codes.iter_mut().filter(|code| (gone..Column::MISSING).contains(code)).for_each(|code| *code -= 1);
                }
            }
        }
    }

    fn slice(&self, rows: Range<usize>) -> Column {
        match self {
            Column::Numbers(values) => Column::Numbers(values[rows].to_vec()),
            Column::Labels { codes, levels } => Column::Labels { codes: codes[rows].to_vec(), levels: levels.clone() },
        }
    }
}

/// Consecutive rows of the wanted columns, which are in the order of the wants. Rows count from 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Batch {
    pub first_row: usize,
    pub rows: usize,
    pub columns: Vec<Column>,
}

impl Batch {
    pub(crate) fn slice(&self, rows: Range<usize>) -> Batch {
        let columns = self.columns.iter().map(|column| column.slice(rows.clone())).collect();
        Batch { first_row: self.first_row + rows.start, rows: rows.len(), columns }
    }
}

/// What the numbers in an added column stand for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    Number,
    /// 0 is `false`, and any other number `true`.
    Truth,
    /// Each number is the place of its text in this list, counting from 0.
    Text(Vec<String>),
}

/// The name and form of an added column. A name alone makes a column of numbers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Heading {
    pub name: String,
    pub form: Form,
}

impl Heading {
    pub fn new(name: impl Into<String>, form: Form) -> Heading {
        Heading { name: name.into(), form }
    }
}

impl<T: Into<String>> From<T> for Heading {
    fn from(name: T) -> Heading {
        Heading::new(name, Form::Number)
    }
}

/// New columns for one batch. Row `i` gets `columns[c][index[i]]`, or `columns[c][i]` without an index.
/// NaN is written as a missing value, in every [`Form`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Added {
    pub columns: Vec<Vec<f64>>,
    pub index: Option<Vec<u32>>,
}

impl Added {
    /// Where the values for a row of the batch are.
    #[inline]
    pub(crate) fn slot(&self, row: usize) -> usize {
        self.index.as_ref().map_or(row, |index| index[row] as usize)
    }

    #[inline]
    pub(crate) fn values(&self, slot: usize) -> impl Iterator<Item = f64> {
        self.columns.iter().map(move |column| column[slot])
    }

    pub(crate) fn slots(&self) -> usize {
        self.columns.iter().map(Vec::len).min().unwrap_or(usize::MAX)
    }

    /// Whether there is a value for every cell of a block of this size.
    pub(crate) fn fills(&self, rows: usize, columns: usize) -> bool {
        let slots = self.slots();
        self.columns.len() == columns
            && match &self.index {
                Some(index) => index.len() == rows && index.iter().max().is_none_or(|&most| (most as usize) < slots),
                None => columns == 0 || slots == rows,
            }
    }
}
