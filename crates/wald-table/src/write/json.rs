//! JSON: an array with one object a row. A missing value is `null`, and infinity is `"inf"`.

use super::plain::Spelling;
use super::values::{Typed, Value};
use crate::column::Form;
use crate::error::{Fault, Result};
use crate::table::Table;
use crate::text::cell;
use crate::text::rows::{Dialect, Row};

pub struct Json<'a> {
    typed: Typed<'a>,
    /// What comes before each column's value.
    keys: Vec<Vec<u8>>,
    forms: Vec<Form>,
}

impl<'a> Json<'a> {
    pub fn new(table: &'a Table, added: &[String], forms: Vec<Form>) -> Result<Json<'a>> {
        let typed = Typed::survey(table)?;
        let key = |(at, name): (usize, String)| {
            format!("{}{}:", if at == 0 { "\n{" } else { "," }, serde_json::Value::String(name)).into_bytes()
        };
        Ok(Json { keys: typed.keys(added).into_iter().enumerate().map(key).collect(), typed, forms })
    }
}

fn has_exponent(cell: &[u8]) -> bool {
    cell.iter().any(|byte| b"eE".contains(byte))
}

fn push(out: &mut Vec<u8>, key: &[u8], value: Value) {
    out.extend_from_slice(key);
    // Writing to memory cannot fail.
    let _ = match value {
        Value::Missing => serde_json::to_writer(out, &()),
        Value::Truth(truth) => serde_json::to_writer(out, &truth),
        Value::Integer(number) => serde_json::to_writer(out, &number),
        Value::Float(number) if number.is_finite() => return cell::push_float(out, number),
        Value::Float(number) => serde_json::to_writer(out, &(!number.is_nan()).then(|| number.to_string())),
        Value::Text(text) => serde_json::to_writer(out, &*text),
    };
}

impl Spelling for Json<'_> {
    const TAKES_ANY_ROW: bool = false;
    const BETWEEN: &'static [u8] = b",";

    fn dialect(&self) -> Dialect {
        self.typed.table.source.dialect
    }

    fn opening(&self) -> &[u8] {
        b"["
    }

    fn closing(&self) -> &[u8] {
        b"\n]\n"
    }

    fn push_cells(&self, out: &mut Vec<u8>, row: &Row) -> Result<(), Fault> {
        for column in 0..row.cells.len() {
            match (self.typed.value(row, column)?, self.typed.decimals[column]) {
                (Value::Float(number), Some(decimals)) if number.is_finite() && !has_exponent(row.cells[column]) => {
                    out.extend_from_slice(&self.keys[column]);
                    out.extend(format!("{number:.decimals$}").bytes());
                }
                (value, _) => push(out, &self.keys[column], value),
            }
        }
        Ok(())
    }

    fn push_added(&self, out: &mut Vec<u8>, values: impl Iterator<Item = f64>) {
        for ((key, form), value) in self.keys[self.typed.types.len()..].iter().zip(&self.forms).zip(values) {
            push(out, key, form.value(value));
        }
        out.push(b'}');
    }
}
