//! R's row names, which have no cell in the header.

use super::margins::{Margins, SAMPLE_ROWS};
use crate::text::cell::{bare, is_blank, quoted};
use crate::text::header::Header;
use crate::text::number::is_number;
use crate::text::split::Records;
use crate::text::words::is_word;
use std::collections::HashSet;

const AMBIGUOUS: &str = "each row has one more cell than the header, and the last is empty. The first could be R's \
    row names, or a separator could end each row. Add a name at the start of the header, or a separator at its end.";

/// Whether the first cell of each row is a name that the header leaves out.
pub fn are_present(header: &Header, margins: &Margins, rows: &[u8]) -> Result<bool, &'static str> {
    let (dialect, mut sample) = (margins.dialect, Vec::new());
    let mut records = Records::new(rows, dialect.separator);
    while sample.len() < SAMPLE_ROWS && dialect.next_row(&mut records).is_some() {
        match records.cells.len() {
            count if count == dialect.width + 1 => sample.push(records.cells.clone()),
            count if count >= dialect.named => return Ok(false),
            _ => {}
        }
    }
    let column = |at: usize| sample.iter().map(move |row| row[at]);
    let distinct = column(0).collect::<HashSet<_>>().len() == sample.len();
    if sample.is_empty() || !distinct || header.names[0].is_empty() {
        return Ok(false);
    }
    let as_r_quotes = header.cells.iter().map(Vec::as_slice).chain(column(0)).all(|cell| quoted(cell).is_some());
    let counting = sample.len() > 2 && column(0).zip(1..).all(|(cell, row)| bare(cell) == format!("{row}").as_bytes());
    // Whether a wanted column has words under its name, and its numbers one place further on.
    let displaced = margins
        .numeric
        .iter()
        .any(|&at| column(at).all(|cell| is_word(bare(cell))) && column(at + 1).any(|cell| is_number(bare(cell))));
    let quotes_everything = sample.iter().flatten().all(|cell| is_blank(cell) || quoted(cell).is_some());
    if !column(dialect.width).all(is_blank) {
        // Between commas, the extra cell could come from a decimal comma or from a comma in a name.
        Ok(as_r_quotes || header.is_spaced || dialect.separator != b',')
    } else if margins.numeric.contains(&(dialect.width - 1)) || dialect.width == 1 {
        Ok(false)
    } else if displaced || counting && (as_r_quotes && !quotes_everything || margins.numeric.contains(&0)) {
        Ok(true)
    } else if as_r_quotes && !quotes_everything {
        Err(AMBIGUOUS)
    } else {
        Ok(false)
    }
}
