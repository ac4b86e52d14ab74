//! Going back to single rows.

use crate::error::{Error, Fault, Result};
use crate::source::not_utf8;
use crate::table::Table;
use crate::text::cell;
use crate::text::split::{Records, count_line_ends};

impl Table {
    /// Where a row is in the user's terms, such as "line 7" or "row 7 of sheet Data". It reads the file again.
    pub fn place(&self, row: usize) -> String {
        let mut place = format!("row {}", row + 1);
        if !matches!(self.source.origin, crate::source::Origin::Columns) {
            let _ = self.revisit(&[row], |line, _| place = self.source.place(line));
        }
        place
    }

    /// The text of every cell in these rows, in the order asked for. Text that is not in UTF-8 is refused.
    pub fn cells(&self, rows: &[usize]) -> Result<Vec<Vec<String>>, Error> {
        let texts = |(&row, cells): (&usize, Vec<Vec<u8>>)| {
            let text = |(column, bytes)| {
                String::from_utf8(bytes)
                    .map_err(|error| self.explain(0, Fault::in_cell(row, column, not_utf8(error.as_bytes()))))
            };
            cells.into_iter().enumerate().map(text).collect()
        };
        rows.iter().zip(self.contents(rows)?).map(texts).collect()
    }

    /// The same cells only to be shown, with any byte that is not UTF-8 spelt out.
    pub fn glimpse(&self, rows: &[usize]) -> Result<Vec<Vec<String>>, Error> {
        Ok(self.contents(rows)?.iter().map(|cells| cells.iter().map(|text| cell::escaped(text)).collect()).collect())
    }

    fn contents(&self, rows: &[usize]) -> Result<Vec<Vec<Vec<u8>>>> {
        let mut sorted = rows.to_vec();
        sorted.sort_unstable();
        sorted.dedup();
        let mut found = Vec::new();
        self.revisit(&sorted, |_, cells| {
            let mut texts: Vec<Vec<u8>> = cells.iter().map(|spelt| cell::content(spelt).into_owned()).collect();
            texts.resize(self.header().len(), Vec::new());
            found.push(texts);
        })?;
        let fetch = |row: &usize| {
            let cells = found.get(sorted.partition_point(|other| other < row)).cloned();
            cells.ok_or_else(|| Error::new(format!("{} has no row {}.", self.name(), row + 1)))
        };
        rows.iter().map(fetch).collect()
    }

    /// Shows `visit` the line number and the cells of some rows, which are sorted and distinct.
    fn revisit(&self, mut rows: &[usize], mut visit: impl FnMut(usize, &[&[u8]])) -> Result<()> {
        let dialect = self.source.dialect;
        let (mut chunks, mut row) = (self.source.chunks(None).enumerate(), 0);
        while let Some(&next) = rows.first()
            && let Some((number, chunk)) = chunks.next()
        {
            let chunk = chunk?;
            let known = self.extents.get().and_then(|extents| extents.get(number));
            if let Some(extent) = known.filter(|extent| row + extent.rows <= next) {
                row += extent.rows;
                continue;
            }
            let text = chunk.text().map_err(|fault| Error::reading(self.name(), fault.problem))?;
            let mut records = Records::new(&text, dialect.separator);
            while let Some(record) = dialect.next_row(&mut records) {
                if rows.first() == Some(&row) {
                    visit(chunk.first_line + count_line_ends(&text[..record.start]), &records.cells);
                    rows = &rows[1..];
                }
                row += 1;
            }
        }
        Ok(())
    }
}
