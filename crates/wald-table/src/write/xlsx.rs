//! An xlsx workbook of one sheet. Text is always written as text, never as a formula or a link.

use super::values::{self, Type, Typed, Value};
use super::{Encoder, Results};
use crate::column::Form;
use crate::error::{Fault, Result};
use crate::output::{Destination, Output};
use crate::source::{Chunk, Origin};
use crate::table::Table;
use crate::text::cell;
use crate::text::rows::Row;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, Worksheet, XlsxError};
use std::io;

const ROWS: usize = 1 << 20;
const COLUMNS: usize = 1 << 14;
const LETTERS: usize = 32_767;

pub struct Xlsx<'a> {
    typed: Typed<'a>,
    names: Vec<String>,
    forms: Vec<Form>,
    /// For a date, and for a date with a time.
    formats: [Format; 2],
    /// For each column whose numbers all have the same decimals.
    fixed: Vec<Option<Format>>,
}

pub enum Cell {
    Empty,
    Truth(bool),
    Number(f64),
    Date(f64),
    Text(String),
}

pub struct Writer {
    output: Output,
    book: Workbook,
    row: u32,
}

impl<'a> Xlsx<'a> {
    pub fn new(table: &'a Table, added: &[String], forms: Vec<Form>, to: &Destination) -> Result<Xlsx<'a>> {
        let (typed, names) = (Typed::survey(table)?, [table.header(), added].concat());
        if typed.rows >= ROWS || names.len() > COLUMNS {
            let size = format!("this table has {} and {}", typed.rows, names.len());
            let problem =
                format!("a sheet holds {} rows and {COLUMNS} columns, and {size}. Write CSV or Parquet.", ROWS - 1);
            return Err(to.failed(io::Error::other(problem)));
        }
        let formats = ["yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"].map(|pattern| Format::new().set_num_format(pattern));
        let format = |decimals: usize| Format::new().set_num_format(format!("0.{}", "0".repeat(decimals)));
        let fixed = typed.decimals.iter().map(|decimals| decimals.map(format)).collect();
        Ok(Xlsx { typed, names, forms, formats, fixed })
    }

    /// A typed input says what each cell is, so its columns may be mixed.
    fn cell(&self, row: &Row, column: usize) -> Result<Cell, Fault> {
        let spelt = row.cells[column];
        let own_type = self.typed.table.source.dialect.typed && self.typed.types[column] == Type::Text;
        if own_type && let Some(days) = date(spelt) {
            return Ok(Cell::Date(days));
        }
        let scalar = own_type.then(|| self.typed.scalar(column, spelt)).flatten();
        let value = match scalar {
            Some(Value::Missing) if !spelt.is_empty() => values::text(row, column)?,
            Some(value) => value,
            None => self.typed.value(row, column)?,
        };
        Ok(match value {
            // Excel keeps fifteen digits.
            Value::Integer(number)
                if self.typed.types[column] == Type::Long || number.unsigned_abs() >= 10u64.pow(15) =>
            {
                Cell::Text(number.to_string())
            }
            Value::Text(text) if text.len() > LETTERS && text.chars().count() > LETTERS => {
                let problem = format!("a cell of a sheet holds at most {LETTERS} characters. Write CSV or Parquet.");
                return Err(Fault::in_cell(row.number, column, problem));
            }
            value => value.into(),
        })
    }

    fn put(&self, sheet: &mut Worksheet, row: u32, column: u16, cell: &Cell) -> Result<(), XlsxError> {
        match cell {
            Cell::Empty => Ok(sheet),
            Cell::Truth(truth) => sheet.write_boolean(row, column, *truth),
            Cell::Number(number) => match self.fixed.get(usize::from(column)) {
                Some(Some(format)) => sheet.write_number_with_format(row, column, *number, format),
                _ => sheet.write_number(row, column, *number),
            },
            Cell::Date(days) => {
                sheet.write_number_with_format(row, column, *days, &self.formats[usize::from(days.fract() != 0.0)])
            }
            Cell::Text(text) => sheet.write_string(row, column, text),
        }
        .map(drop)
    }

    fn begin(&self) -> Result<Workbook, XlsxError> {
        let mut book = Workbook::new();
        // Packing is most of the time, and the usual level 6 saves less than 1% more than this one.
        book.set_zip_compression_level(5);
        book.set_tempdir(std::env::temp_dir())?;
        let (sheet, bold) = (book.add_worksheet_with_constant_memory()?, Format::new().set_bold());
        if let Origin::Sheet { name, .. } = &self.typed.table.source.origin {
            // A name that Excel would refuse leaves the usual one.
            let _ = sheet.set_name(name);
        }
        sheet.set_freeze_panes(1, 0)?;
        for (column, name) in (0..).zip(&self.names) {
            sheet.set_column_width(column, (name.chars().count() as f64 + 2.0).clamp(12.0, 40.0))?;
            sheet.write_string_with_format(0, column, name, &bold)?;
        }
        Ok(book)
    }
}

impl From<Value<'_>> for Cell {
    fn from(value: Value) -> Cell {
        match value {
            Value::Missing => Cell::Empty,
            Value::Truth(truth) => Cell::Truth(truth),
            Value::Integer(number) => Cell::Number(number as f64),
            Value::Float(number) if number.is_finite() => Cell::Number(number),
            Value::Float(number) if number.is_nan() => Cell::Empty,
            Value::Float(number) => Cell::Text(number.to_string()),
            Value::Text(text) => Cell::Text(text.into_owned()),
        }
    }
}

/// Excel's number for an unquoted ISO date, with no time zone.
fn date(spelt: &[u8]) -> Option<f64> {
    let dated = spelt.get(4) == Some(&b'-') && spelt[0].is_ascii_digit() && !spelt.ends_with(b"Z");
    dated.then(|| ExcelDateTime::parse_from_str(&cell::escaped(spelt)).ok())?.map(|moment| moment.to_excel())
}

impl Encoder for Xlsx<'_> {
    type Part = Vec<Cell>;
    type Writer = Writer;

    fn start(&self, output: Output) -> io::Result<Writer> {
        Ok(Writer { output, book: self.begin().map_err(io::Error::other)?, row: 1 })
    }

    fn encode(&self, chunk: &Chunk, results: Results, part: &mut Vec<Cell>) -> Result<usize, Fault> {
        part.clear();
        self.typed.table.source.dialect.each_row(&chunk.text()?, |row| {
            for column in 0..row.cells.len() {
                part.push(self.cell(&row, column)?);
            }
            let added = self.forms.iter().zip(results.added.values(results.slot(row.number)?));
            part.extend(added.map(|(form, number)| Cell::from(form.value(number))));
            Ok(())
        })
    }

    fn append(&self, writer: &mut Writer, part: &mut Vec<Cell>) -> io::Result<()> {
        let sheet = writer.book.worksheet_from_index(0).map_err(io::Error::other)?;
        for cells in part.chunks(self.names.len().max(1)) {
            for (column, cell) in (0..).zip(cells) {
                self.put(sheet, writer.row, column, cell).map_err(io::Error::other)?;
            }
            writer.row += 1;
        }
        Ok(())
    }

    fn finish(&self, mut writer: Writer) -> io::Result<Output> {
        let bytes = writer.book.save_to_buffer().map_err(io::Error::other)?;
        io::Write::write_all(&mut writer.output, &bytes)?;
        Ok(writer.output)
    }
}
