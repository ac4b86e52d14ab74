//! The batches that are computed on: parsed from the file, or cut from columns that were read before.

use crate::column::Batch;
use crate::error::Result;
use crate::read::Reader;
use crate::table::{Extent, Table};
use std::borrow::Cow;

pub struct Batches<'a> {
    lines: usize,
    from: Supply<'a>,
}

enum Supply<'a> {
    File(Reader<'a>),
    Known { all: &'a Batch, left: &'a [Extent], row: usize },
}

impl<'a> Batches<'a> {
    pub fn new(table: &'a Table, known: Option<&'a Batch>) -> Self {
        let from = match known.zip(table.extents.get()) {
            Some((all, left)) if all.rows == left.iter().map(|extent| extent.rows).sum::<usize>() => {
                Supply::Known { all, left, row: 0 }
            }
            _ => Supply::File(Reader::new(table)),
        };
        Batches { lines: table.batch_lines(), from }
    }

    /// The next batch, the rows in each of its chunks, and whether it is the last.
    pub fn next_batch(&mut self) -> Result<(Cow<'a, Batch>, Vec<usize>, bool)> {
        match &mut self.from {
            Supply::File(reader) => {
                let before = reader.extents.len();
                let batch = reader.take(self.lines, |_| ())?;
                let counts = reader.extents[before..].iter().map(|extent| extent.rows).collect();
                Ok((Cow::Owned(batch), counts, reader.is_done()))
            }
            Supply::Known { all, left, row } => {
                let (first, mut lines, mut counts) = (*row, 0, Vec::new());
                while lines < self.lines
                    && let Some(extent) = left.split_off_first()
                {
                    lines += extent.lines;
                    *row += extent.rows;
                    counts.push(extent.rows);
                }
                let batch =
                    if *row - first == all.rows { Cow::Borrowed(*all) } else { Cow::Owned(all.slice(first..*row)) };
                Ok((batch, counts, left.is_empty()))
            }
        }
    }

    pub fn finish(self) {
        if let Supply::File(reader) = self.from {
            reader.finish();
        }
    }
}
