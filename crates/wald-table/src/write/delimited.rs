//! CSV and TSV.

use super::plain::Spelling;
use super::values::Value;
use crate::column::Form;
use crate::error::Fault;
use crate::output::{Destination, Format};
use crate::source::Origin;
use crate::table::Table;
use crate::text::cell;
use crate::text::number::Mark;
use crate::text::rows::{Dialect, Row};

pub struct Delimited {
    dialect: Dialect,
    separator: u8,
    mark: Mark,
    header: Vec<u8>,
    forms: Vec<Form>,
}

impl Delimited {
    pub fn new(table: &Table, added: &[String], forms: Vec<Form>, format: Format, to: &Destination) -> Delimited {
        let (dialect, mark) = (table.source.dialect, table.written_mark());
        let named_csv = || table.name().to_lowercase().trim_end_matches(".gz").ends_with(".csv");
        let separator = match format {
            Format::Tsv => b'\t',
            _ if dialect.width == 1 || format == Format::Csv && dialect.separator == b'\t' && !named_csv() => {
                if mark == Mark::Comma { b';' } else { b',' }
            }
            _ => dialect.separator,
        };
        let mut header = Vec::new();
        // Excel needs the byte-order mark to take a file for UTF-8, and the next program in a pipe is better without.
        if matches!(table.source.origin, Origin::Text { byte_order_mark: true }) && !to.is_stream() {
            header.extend("\u{feff}".bytes());
        }
        let this = Delimited { dialect, separator, mark, header: Vec::new(), forms };
        this.push_spelt(&mut header, table.source.header.cells.iter().map(Vec::as_slice));
        for name in added {
            header.push(separator);
            cell::push(&mut header, name.as_bytes(), separator);
        }
        header.push(b'\n');
        Delimited { header, ..this }
    }

    fn push_spelt<'a>(&self, out: &mut Vec<u8>, cells: impl Iterator<Item = &'a [u8]>) {
        cell::push_record(out, cells, self.separator, |out, spelt| {
            if self.copies() || self.dialect.width == 1 && spelt.starts_with(b"\"") && cell::quoted(spelt).is_some() {
                out.extend_from_slice(spelt);
            } else {
                cell::push(out, &cell::content(spelt), self.separator);
            }
        });
    }

    fn push_word(&self, out: &mut Vec<u8>, value: Value) {
        match value {
            Value::Truth(truth) => out.extend_from_slice(if truth { b"true" } else { b"false" }),
            Value::Text(text) => cell::push(out, text.as_bytes(), self.separator),
            _ => {}
        }
    }

    fn push_with_comma(&self, out: &mut Vec<u8>, number: &[u8]) {
        let quote = (self.separator == b',' && number.contains(&b'.')).then_some(b'"');
        out.extend(quote);
        out.extend(number.iter().map(|&byte| if byte == b'.' { b',' } else { byte }));
        out.extend(quote);
    }
}

impl Spelling for Delimited {
    const TAKES_ANY_ROW: bool = true;
    const BETWEEN: &[u8] = b"";

    fn dialect(&self) -> Dialect {
        self.dialect
    }

    #[inline]
    fn copies(&self) -> bool {
        self.separator == self.dialect.separator
    }

    fn opening(&self) -> &[u8] {
        &self.header
    }

    fn closing(&self) -> &[u8] {
        b""
    }

    #[inline]
    fn push_cells(&self, out: &mut Vec<u8>, row: &Row) -> Result<(), Fault> {
        match row.text {
            Some(text) if self.copies() => out.extend_from_slice(text),
            _ => self.push_spelt(out, row.cells.iter().copied()),
        }
        Ok(())
    }

    #[inline]
    fn push_added(&self, out: &mut Vec<u8>, values: impl Iterator<Item = f64>) {
        let mut buffer = zmij::Buffer::new();
        for (form, value) in self.forms.iter().zip(values) {
            out.push(self.separator);
            match (form, self.mark) {
                (Form::Number, Mark::Point) => out.extend_from_slice(cell::spell_float(&mut buffer, value)),
                (Form::Number, Mark::Comma) => self.push_with_comma(out, cell::spell_float(&mut buffer, value)),
                _ => self.push_word(out, form.value(value)),
            }
        }
        out.push(b'\n');
    }
}
