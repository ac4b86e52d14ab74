//! Some of a frame's rows, as a frame of their own.

use crate::command::estimate::call::Input;
use crate::{Column, Error, Frame};

enum Owned<'a> {
    Numbers(Vec<f64>),
    Labels(Vec<u32>, &'a [String]),
}

pub(super) struct Slice<'a> {
    /// The value of `--by` that the rows share.
    pub label: Option<String>,
    /// Their places in the whole frame.
    pub rows: Vec<usize>,
    columns: Vec<Owned<'a>>,
}

impl<'a> Slice<'a> {
    pub fn of(input: &Input<'a>, label: Option<String>, rows: Vec<usize>) -> Self {
        let pick = |column: &Column<'a>| match *column {
            Column::Numbers(values) => Owned::Numbers(rows.iter().map(|&row| values[row]).collect()),
            Column::Labels { codes, levels } => Owned::Labels(rows.iter().map(|&row| codes[row]).collect(), levels),
        };
        Self { label, columns: input.frame.columns.iter().map(pick).collect(), rows }
    }

    pub fn frame(&self) -> Frame<'_> {
        let columns = self.columns.iter().map(|column| match column {
            Owned::Numbers(values) => Column::Numbers(values),
            Owned::Labels(codes, levels) => Column::Labels { codes, levels },
        });
        Frame { rows: self.rows.len(), columns: columns.collect() }
    }

    /// Moves the blame to the row's place in the whole frame, or else names the part.
    pub fn blame(&self, error: Error) -> Error {
        match (error.row, &self.label) {
            (Some(row), _) => Error { row: self.rows.get(row).copied(), ..error },
            (None, Some(label)) => error.within(format_args!("for `{label}` under --by")),
            (None, None) => error,
        }
    }
}
