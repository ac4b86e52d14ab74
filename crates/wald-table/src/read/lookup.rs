//! Going back to single rows.

use crate::error::{Error, Result};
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

    /// The text of every cell in these rows, in the order asked for.
    pub fn cells(&self, rows: &[usize]) -> Result<Vec<Vec<String>>, Error> {
        let mut sorted = rows.to_vec();
        sorted.sort_unstable();
        sorted.dedup();
        let mut found = Vec::new();
        self.revisit(&sorted, |_, cells| {
            let mut texts: Vec<String> = cells.iter().map(|spelt| cell::lossy(&cell::content(spelt))).collect();
            texts.resize(self.header().len(), String::new());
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
