//! Cells gathered into columns.

use super::levels::Levels;
use super::notation::Unread;
use crate::column::{Column, Kind};
use crate::error::Fault;
use crate::source::{Chunk, Rows, not_utf8};
use crate::table::{Pick, Table};
use crate::text::cell;
use crate::text::rows::Row;
use crate::text::words::is_missing;

/// A column in the making: one chunk of it, or all chunks so far.
pub enum Gather {
    /// Among counts, each word has NaN in its place, and is listed with its row.
    Numbers(Vec<f64>, Vec<(usize, Box<str>)>),
    Labels(Vec<u32>, Levels),
}

impl Gather {
    #[inline(always)]
    fn push(&mut self, table: &Table, pick: Pick, cell: &[u8], row: usize) -> Result<(), Fault> {
        let fault = |problem| Fault::in_cell(row, pick.column, problem);
        match self {
            Gather::Numbers(values, words) => match table.number(cell, pick.kind) {
                Ok(value) => values.push(value),
                Err(Unread::Word(word)) => {
                    words.push((values.len(), word));
                    values.push(f64::NAN);
                }
                Err(Unread::Refused(problem)) => return Err(fault(problem)),
            },
            Gather::Labels(codes, levels) => {
                let content = cell::content(cell);
                let label = content.trim_ascii();
                codes.push(match table.is_missing_label(cell, label) {
                    true => Column::MISSING,
                    false => levels.code(label).ok_or_else(|| fault(not_utf8(cell)))?,
                });
            }
        }
        Ok(())
    }

    /// Moves the next chunk's values to the end of this column.
    pub fn absorb(&mut self, part: &mut Gather) {
        match (self, part) {
            (Gather::Numbers(values, words), Gather::Numbers(more, more_words)) => {
                words.extend(more_words.drain(..).map(|(row, word)| (values.len() + row, word)));
                values.append(more);
            }
            (Gather::Labels(codes, levels), Gather::Labels(more, local)) => {
                let recoded = levels.absorb(local);
                codes.extend(more.drain(..).map(|code| recoded.get(code as usize).copied().unwrap_or(Column::MISSING)));
            }
            _ => unreachable!("a column has one kind in every chunk"),
        }
    }

    /// The values so far. The levels stay, so that later codes agree with these.
    pub fn take(&mut self) -> Column {
        match self {
            Gather::Numbers(values, words) if words.is_empty() => Column::Numbers(std::mem::take(values)),
            Gather::Numbers(values, words) => counts_and_words(std::mem::take(values), std::mem::take(words)),
            Gather::Labels(codes, levels) => Column::Labels { codes: std::mem::take(codes), levels: levels.names() },
        }
    }
}

/// A column of counts with words among them, as labels in which the numbers are written plainly.
fn counts_and_words(values: Vec<f64>, words: Vec<(usize, Box<str>)>) -> Column {
    let (mut words, mut levels, mut spelt) = (words.into_iter().peekable(), Levels::default(), Vec::new());
    let code = |(row, value): (usize, f64)| {
        spelt.clear();
        match words.next_if(|(at, _)| *at == row) {
            Some((_, word)) => spelt.extend(word.bytes()),
            None => cell::push_number(&mut spelt, value, true),
        }
        (!spelt.is_empty()).then(|| levels.code(&spelt)).flatten().unwrap_or(Column::MISSING)
    };
    let codes = values.into_iter().enumerate().map(code).collect();
    Column::Labels { codes, levels: levels.names() }
}

impl Table {
    pub(super) fn gathers(&self) -> Vec<Gather> {
        let empty = |pick: &Pick| match pick.kind {
            Kind::Label => Gather::Labels(Vec::new(), Levels::default()),
            _ => Gather::Numbers(Vec::new(), Vec::new()),
        };
        self.picks.iter().map(empty).collect()
    }

    /// Quotes make a word a label. So does a sheet's `NA`, which has no way to show them, and `None` is one anyway.
    #[inline]
    fn is_missing_label(&self, cell: &[u8], label: &[u8]) -> bool {
        let is_text = || match self.source.origin {
            #[cfg(feature = "xlsx")]
            crate::source::Origin::Sheet { .. } => label == b"NA",
            _ => cell::quoted(cell).is_some(),
        };
        label.is_empty() || is_missing(label) && label != b"None" && !is_text() || self.is_declared_missing(label)
    }

    /// Parses the wanted cells of a chunk, and counts its rows. A columnar chunk holds the columns in `only`.
    #[cfg_attr(not(feature = "parquet"), expect(unused_variables))]
    pub(super) fn gather(&self, chunk: &Chunk, only: &[usize], parts: &mut Vec<Gather>) -> Result<usize, Fault> {
        if parts.is_empty() {
            *parts = self.gathers();
        }
        let rows = match &chunk.rows {
            Rows::Text(text) => self.source.dialect.each_row(text, |row: Row| {
                let mut wanted = parts.iter_mut().zip(&self.picks);
                wanted.try_for_each(|(part, &pick)| part.push(self, pick, row.cells[pick.column], row.number))
            })?,
            #[cfg(feature = "parquet")]
            Rows::Columns(columns) => {
                for (part, &pick) in parts.iter_mut().zip(&self.picks) {
                    let column = &columns[only.partition_point(|&column| column < pick.column)];
                    if let Some(values) = (pick.kind != Kind::Label).then(|| column.numbers()).flatten() {
                        *part = Gather::Numbers(values, Vec::new());
                    } else {
                        let text = crate::source::parquet::render(std::slice::from_ref(column), chunk.lines);
                        let dialect = crate::text::rows::Dialect::rendered(1);
                        dialect.each_row(&text, |row| part.push(self, pick, row.cells[0], row.number))?;
                    }
                }
                chunk.lines
            }
        };
        // A number that stands for a missing value, as -999 may, does so however it is written.
        for sentinel in self.missing.iter().filter_map(|word| word.parse::<f64>().ok()) {
            for part in parts.iter_mut() {
                if let Gather::Numbers(values, _) = part {
                    values.iter_mut().filter(|value| **value == sentinel).for_each(|value| *value = f64::NAN);
                }
            }
        }
        Ok(rows)
    }
}
