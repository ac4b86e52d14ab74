//! A table's columns, as the library sees them.

/// How a column is used, which tells a reader how to parse it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Whole numbers.
    Count,
    /// Any numbers.
    Number,
    /// Names of groups.
    Label,
    /// A covariate: numbers, or the levels of a factor.
    Term,
}

impl Role {
    /// Its name, in lower case.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// A column that a call needs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Need {
    /// Its name in the header.
    pub name: String,
    /// How it is used.
    pub role: Role,
}

/// One column's values.
#[derive(Debug, Clone, Copy)]
pub enum Column<'a> {
    /// Numbers, with NaN for a missing one.
    Numbers(&'a [f64]),
    /// Text.
    Labels {
        /// Each row's place in `levels`, or `u32::MAX` if it is missing.
        codes: &'a [u32],
        /// The distinct texts.
        levels: &'a [String],
    },
}

impl Column<'_> {
    /// The number of values.
    pub fn rows(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Labels { codes, .. } => codes.len(),
        }
    }
}

/// The columns that a call needs, in the order in which it lists them.
#[derive(Debug, Clone)]
pub struct Frame<'a> {
    /// The number of rows.
    pub rows: usize,
    /// The columns.
    pub columns: Vec<Column<'a>>,
}

impl<'a> Frame<'a> {
    /// The frame for a formula that names no column.
    pub fn single() -> Self {
        Self::of(Vec::new())
    }

    /// The frame that is as long as the first of these columns.
    pub fn of(columns: Vec<Column<'a>>) -> Self {
        Self { rows: columns.first().map_or(1, Column::rows), columns }
    }

    /// Each column's numbers. A text column has none, and stands as one NaN.
    pub(crate) fn numbers(&self) -> Vec<&'a [f64]> {
        self.columns
            .iter()
            .map(|column| if let Column::Numbers(numbers) = column { *numbers } else { &[f64::NAN][..] })
            .collect()
    }
}
