//! What surrounds the rows without being part of them: descriptions under the header, and notes after the table.

use crate::text::cell::{bare, is_blank};
use crate::text::number::is_number;
use crate::text::rows::Dialect;
use crate::text::split::{Record, Records};
use crate::text::words::{is_rule, is_word, opens_note, suggests_suppression};

/// Rows under the header that may describe the columns. Qualtrics writes two, and a rule may follow.
const MOST_DESCRIPTIONS: usize = 3;
/// Rows that are consulted about what a column holds.
pub const SAMPLE_ROWS: usize = 1000;

/// What tells a row from the text around it.
pub struct Margins<'a> {
    pub dialect: Dialect,
    /// The wanted columns that may hold numbers.
    pub numeric: Vec<usize>,
    /// The user's words for a missing value.
    pub missing: &'a [String],
}

#[derive(Clone, Copy, PartialEq)]
enum Line {
    Row,
    Note,
    /// A note if it follows one, and otherwise a row, sound or not.
    Doubtful,
}

fn count_words(text: &[u8]) -> usize {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).count()
}

impl Margins<'_> {
    /// The length of the lines at the top of `rows` that describe the columns or draw a rule.
    pub fn descriptions(&self, rows: &[u8]) -> usize {
        let (mut records, mut sample) = (Records::new(rows, self.dialect.separator), Vec::new());
        while sample.len() < SAMPLE_ROWS
            && let Some(record) = self.dialect.next_row(&mut records).filter(|record| !record.runaway_quote)
        {
            sample.push((records.at, record.text, records.cells.iter().map(|cell| bare(cell)).collect::<Vec<_>>()));
        }
        let skipped = (0..sample.len().min(MOST_DESCRIPTIONS)).take_while(|&at| {
            let below: Vec<&[&[u8]]> = sample[at + 1..].iter().map(|(.., cells)| &cells[..]).collect();
            is_rule(sample[at].1) || self.describes(&sample[at].2, &below)
        });
        skipped.last().map_or(0, |last| sample[last].0)
    }

    /// A description has no numbers, and over each column of numbers it has words found nowhere else.
    fn describes(&self, cells: &[&[u8]], below: &[&[&[u8]]]) -> bool {
        let column = |at: usize| below.iter().filter_map(move |row| row.get(at).copied());
        if cells.iter().any(|cell| is_number(cell)) {
            return false;
        }
        let over_numbers: Vec<usize> =
            (0..cells.len()).filter(|&at| is_word(cells[at]) && column(at).take(20).any(is_number)).collect();
        let is_value = |&at: &usize| {
            suggests_suppression(cells[at])
                || self.missing.iter().any(|word| word.trim().as_bytes() == cells[at])
                || column(at).any(|cell| cell == cells[at])
        };
        let wanted: Vec<usize> = over_numbers.iter().copied().filter(|at| self.numeric.contains(at)).collect();
        let Some(&first) = wanted.first() else { return false };
        let unlabelled =
            cells[0].is_empty() && cells.iter().filter(|cell| !cell.is_empty()).count() == over_numbers.len();
        // One word alone could be a mistyped value, and so could the same word all along a labelled row.
        let telling = match over_numbers[..] {
            [only] => count_words(cells[only]) > 1 && !cells[only].to_ascii_lowercase().starts_with(b"no"),
            _ => unlabelled || over_numbers.iter().any(|&at| cells[at] != cells[first]),
        };
        telling && !wanted.iter().any(is_value)
    }

    /// Whether the last line of a text is plainly a row, so that no notes follow the table.
    pub fn ends_in_row(&self, text: &[u8]) -> bool {
        let start = crate::text::split::last_line_end(text).map_or(0, |end| end + 1);
        let mut records = Records::new(&text[start..], self.dialect.separator);
        let record = self.dialect.next_row(&mut records).filter(|record| !record.runaway_quote);
        record.is_some_and(|record| self.classify(&record, &records.cells, false) == Line::Row)
    }

    /// Where the notes after the last row start, in a text that starts with a record.
    pub fn notes(&self, text: &[u8]) -> Option<usize> {
        let mut records = Records::new(text, self.dialect.separator);
        let (mut has_rows, mut start, mut end_of_last) = (false, None, 0);
        while let Some(record) = self.dialect.next_row(&mut records) {
            if records.cells.iter().all(|cell| is_blank(cell)) {
                continue;
            }
            match self.classify(&record, &records.cells, record.start > end_of_last) {
                Line::Row => (has_rows, start) = (true, None),
                Line::Note => start = start.or(Some(record.start)),
                Line::Doubtful => {}
            }
            end_of_last = records.at;
        }
        start.filter(|_| has_rows)
    }

    fn classify(&self, record: &Record, cells: &[&[u8]], after_gap: bool) -> Line {
        let mut filled = (0..cells.len()).filter(|&at| !is_blank(cells[at]));
        let Some(at) = filled.next().filter(|_| !record.runaway_quote) else { return Line::Row };
        let (first, alone) = (bare(cells[at]), filled.next().is_none());
        if opens_note(first) || is_rule(record.text) {
            return Line::Note;
        }
        let short = cells.len() < self.dialect.named;
        let ragged = short || cells.iter().skip(self.dialect.width).any(|cell| !is_blank(cell));
        let has_number = self.numeric.iter().filter_map(|&at| cells.get(at)).any(|cell| is_number(bare(cell)));
        let words = count_words(first);
        // A sentence falls into cells at its commas, each of which has a space after it.
        let sentence = !alone && words > 1 && cells[at + 1..].iter().all(|cell| cell.is_empty() || cell[0] == b' ');
        let marked = words > 1 && (first.contains(&b':') || first.starts_with(b"*") || first.ends_with(b"."));
        match alone {
            _ if has_number && !ragged => Line::Row,
            _ if has_number => {
                if sentence && (marked || after_gap) {
                    Line::Note
                } else {
                    Line::Doubtful
                }
            }
            true if short && !is_number(first) => Line::Note,
            true if at == 0 && !suggests_suppression(first) && (marked || after_gap && words > 1) => Line::Note,
            true if at == 0 && words > 3 && self.numeric.contains(&0) => Line::Note,
            true => Line::Doubtful,
            false if sentence && (ragged || marked || after_gap) || ragged && after_gap => Line::Note,
            false if sentence || ragged => Line::Doubtful,
            false => Line::Row,
        }
    }
}
