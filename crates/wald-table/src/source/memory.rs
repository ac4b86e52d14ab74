//! A table made of columns in memory.

use super::delimited::Delimited;
use super::{Body, Origin, Source};
use crate::column::Column;
use crate::text::cell;
use crate::text::header::Header;
use crate::text::rows::Dialect;

pub fn render(names: Vec<String>, columns: &[Column]) -> Source {
    let is_whole = |column: &Column| match column {
        Column::Numbers(values) => values.iter().all(|value| value.is_nan() || value.fract() == 0.0),
        Column::Labels { .. } => false,
    };
    let whole: Vec<bool> = columns.iter().map(is_whole).collect();
    let mut text = Vec::new();
    for row in 0..columns.iter().map(Column::rows).max().unwrap_or(0) {
        cell::push_record(&mut text, columns.iter().zip(&whole), b',', |out, (column, &whole)| match column {
            Column::Numbers(values) => cell::push_number(out, values.get(row).copied().unwrap_or(f64::NAN), whole),
            Column::Labels { codes, levels } => {
                if let Some(level) = codes.get(row).and_then(|&code| levels.get(code as usize)) {
                    cell::push_typed(out, level.as_bytes());
                }
            }
        });
        text.push(b'\n');
    }
    Source {
        name: "the table".into(),
        dialect: Dialect::rendered(names.len()),
        header: Header::of(names),
        origin: Origin::Columns,
        body: Body::Delimited(Delimited::headless(text)),
        skipped: Vec::new(),
    }
}
