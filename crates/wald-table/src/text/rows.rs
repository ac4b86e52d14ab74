//! Which records are rows of the table.

use super::cell::is_blank;
use super::split::{Record, Records};
use crate::error::{Fault, show};
use memchr::memchr_iter;

/// How a table's rows are spelt.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub separator: u8,
    /// Cells in the header.
    pub width: usize,
    /// Cells up to the last one with a name. A row may leave out the rest.
    pub named: usize,
    /// The text was rendered from typed values: quotes mark text, and bare numbers have a decimal point.
    pub typed: bool,
    /// An empty record is a row of missing values, and not a gap between rows.
    pub keeps_empty: bool,
}

/// A row with as many cells as the header.
pub struct Row<'a, 'b> {
    /// Counted from the start of the chunk.
    pub number: usize,
    pub cells: &'b [&'a [u8]],
    /// The row as it stands in the text, if it has the right number of cells there.
    pub text: Option<&'a [u8]>,
}

impl Dialect {
    /// For rendered text in which every record is a row.
    pub fn rendered(width: usize) -> Dialect {
        Dialect { separator: b',', width, named: width, typed: true, keeps_empty: true }
    }

    /// The next record that is neither a gap nor a comment.
    #[inline(always)]
    pub fn next_row<'a>(&self, records: &mut Records<'a>) -> Option<Record<'a>> {
        loop {
            let record = records.next_record()?;
            let cells = &records.cells;
            let comment = cells.len() < self.named && record.text.starts_with(b"#") && !record.runaway_quote;
            if self.keeps_empty || !(comment || cells.iter().all(|cell| is_blank(cell))) {
                return Some(record);
            }
        }
    }

    /// Visits the rows of a chunk, and counts them.
    #[inline]
    pub fn each_row<'a>(
        &self,
        text: &'a [u8],
        mut visit: impl FnMut(Row<'a, '_>) -> Result<(), Fault>,
    ) -> Result<usize, Fault> {
        let mut records = Records::new(text, self.separator);
        let mut number = 0;
        while let Some(record) = self.next_row(&mut records) {
            let regular = records.cells.len() == self.width && !record.runaway_quote;
            if !regular {
                self.square(&record, &mut records.cells).map_err(|problem| Fault::in_row(number, problem))?;
            }
            visit(Row { number, cells: &records.cells, text: regular.then_some(record.text) })?;
            number += 1;
        }
        Ok(number)
    }

    /// The rows of a chunk that is known to hold so many, if each is one line with the header's number of cells.
    /// Copying such rows needs no second search for their cells.
    pub fn whole_lines<'a>(&self, text: &'a [u8], rows: usize) -> Option<impl Iterator<Item = &'a [u8]>> {
        let count = |byte: u8| memchr_iter(byte, text).count();
        let last = (!text.ends_with(b"\n")).then_some(text.len());
        let returns_end_lines = || memchr_iter(b'\r', text).all(|at| text.get(at + 1) == Some(&b'\n'));
        // No row has too few cells, so if their number in all is right then none has too many.
        let regular = self.named == self.width && count(self.separator) + rows == rows * self.width;
        let mut start = 0;
        let line = move |end: usize| {
            let line = &text[std::mem::replace(&mut start, end + 1)..end];
            line.strip_suffix(b"\r").unwrap_or(line)
        };
        (regular && count(b'\n') + last.iter().len() == rows && returns_end_lines())
            .then(|| memchr_iter(b'\n', text).chain(last).map(line))
    }

    /// Adds or drops the empty cells that trailing separators make.
    #[cold]
    fn square(&self, record: &Record, cells: &mut Vec<&[u8]>) -> Result<(), String> {
        let (shown, count, width) = (|| show(record.text), cells.len(), self.width);
        if record.runaway_quote {
            return Err(format!("a quote in {} is not closed. Close it, or remove it.", shown()));
        }
        let remedy = if count < self.named {
            "Add the missing cells, or delete the line if it is not a row."
        } else if cells.iter().skip(width).any(|cell| !is_blank(cell)) {
            "Put quotes around any cell that holds the separator, and give every column a name."
        } else {
            cells.resize(width, b"");
            return Ok(());
        };
        let noun = if count == 1 { "cell" } else { "cells" };
        Err(format!("{} has {count} {noun}, but the header has {width}. {remedy}", shown()))
    }
}
