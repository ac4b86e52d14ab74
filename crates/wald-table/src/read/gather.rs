//! Cells gathered into columns.

use crate::column::{Column, Kind};
use crate::error::Fault;
use crate::source::{Chunk, Origin, Rows};
use crate::table::{Pick, Table};
use crate::text::cell;
use crate::text::rows::Row;
use std::borrow::Cow;
use std::collections::HashMap;
use unicode_normalization::UnicodeNormalization;

/// A column in the making: one chunk of it, or all chunks so far.
pub enum Gather {
    Numbers(Vec<f64>),
    Labels(Vec<u32>, Levels),
}

/// The code of each distinct label. Labels are told apart by their bytes, whatever their encoding.
#[derive(Default)]
pub struct Levels(HashMap<Box<[u8]>, u32>);

impl Levels {
    fn code(&mut self, label: &[u8]) -> u32 {
        let next = self.0.len() as u32;
        self.0.get(label).copied().unwrap_or_else(|| *self.0.entry(label.into()).or_insert(next))
    }

    fn in_order(&self) -> Vec<&[u8]> {
        let mut labels = vec![&[][..]; self.0.len()];
        self.0.iter().for_each(|(label, &code)| labels[code as usize] = label);
        labels
    }
}

/// A label with its accents composed, so that two spellings of `é` make one level.
fn composed(label: &[u8]) -> Cow<'_, [u8]> {
    match std::str::from_utf8(label) {
        Ok(text) if !text.is_ascii() => Cow::Owned(text.nfc().collect::<String>().into_bytes()),
        _ => Cow::Borrowed(label),
    }
}

impl Gather {
    #[inline(always)]
    fn push(&mut self, table: &Table, pick: Pick, cell: &[u8], row: usize) -> Result<(), Fault> {
        match self {
            Gather::Numbers(values) => {
                values.push(table.number(cell, pick.kind).map_err(|problem| Fault::in_cell(row, pick.column, problem))?)
            }
            Gather::Labels(codes, levels) => {
                let content = cell::content(cell);
                let label = content.trim_ascii();
                let is_text = matches!(table.source.origin, Origin::Columns) && cell::quoted(cell).is_some();
                let missing = label.is_empty() || cell::is_missing(label) && !is_text;
                codes.push(if missing { Column::MISSING } else { levels.code(label) });
            }
        }
        Ok(())
    }

    /// Moves the next chunk's values to the end of this column.
    pub fn absorb(&mut self, part: &mut Gather) {
        match (self, part) {
            (Gather::Numbers(values), Gather::Numbers(more)) => values.append(more),
            (Gather::Labels(codes, levels), Gather::Labels(more, local)) => {
                let recoded: Vec<u32> =
                    local.in_order().into_iter().map(|label| levels.code(&composed(label))).collect();
                codes.extend(more.drain(..).map(|code| recoded.get(code as usize).copied().unwrap_or(Column::MISSING)));
                local.0.clear();
            }
            _ => unreachable!("a column has one kind in every chunk"),
        }
    }

    /// The values so far. The levels stay, so that later codes agree with these.
    pub fn take(&mut self) -> Column {
        match self {
            Gather::Numbers(values) => Column::Numbers(std::mem::take(values)),
            Gather::Labels(codes, levels) => {
                let levels = levels.in_order().into_iter().map(cell::lossy).collect();
                Column::Labels { codes: std::mem::take(codes), levels }
            }
        }
    }
}

impl Table {
    pub(super) fn gathers(&self) -> Vec<Gather> {
        let empty = |pick: &Pick| match pick.kind {
            Kind::Label => Gather::Labels(Vec::new(), Levels::default()),
            _ => Gather::Numbers(Vec::new()),
        };
        self.picks.iter().map(empty).collect()
    }

    /// Parses the wanted cells of a chunk, and counts its rows. A columnar chunk holds the columns in `only`.
    #[cfg_attr(not(feature = "parquet"), expect(unused_variables))]
    pub(super) fn gather(&self, chunk: &Chunk, only: &[usize], parts: &mut Vec<Gather>) -> Result<usize, Fault> {
        if parts.is_empty() {
            *parts = self.gathers();
        }
        match &chunk.rows {
            Rows::Text(text) => self.source.dialect.each_row(text, |row: Row| {
                let mut wanted = parts.iter_mut().zip(&self.picks);
                wanted.try_for_each(|(part, &pick)| part.push(self, pick, row.cells[pick.column], row.number))
            }),
            #[cfg(feature = "parquet")]
            Rows::Arrow(batch) => {
                use crate::source::parquet::{numbers, render};
                for (part, &pick) in parts.iter_mut().zip(&self.picks) {
                    let array = batch.column(only.partition_point(|&column| column < pick.column));
                    if let Some(values) = (pick.kind != Kind::Label).then(|| numbers(array)).flatten() {
                        *part = Gather::Numbers(values);
                    } else {
                        let text = render(std::slice::from_ref(array), array.len())?;
                        let dialect = crate::text::rows::Dialect::rendered(1);
                        dialect.each_row(&text, |row| part.push(self, pick, row.cells[0], row.number))?;
                    }
                }
                Ok(batch.num_rows())
            }
        }
    }
}
