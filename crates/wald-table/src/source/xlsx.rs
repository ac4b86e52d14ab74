//! A sheet of a workbook, rendered as typed text.

use super::store::Store;
use super::{Origin, Source, archive, delimited};
use crate::column::Want;
use crate::error::{Error, Result, list, show};
use crate::limits::{SHEET_CELLS, WORKBOOK_BYTES};
use crate::table::ReadOptions;
use crate::text::{cell, split::count_line_ends};
use calamine::{DataRef, Dimensions, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use std::collections::BTreeMap;
use std::io::{BufReader, Read, Seek};
use std::ops::Range;

type Failure = Box<dyn std::error::Error>;

/// Opens the named sheet, or else the one visible sheet that holds the wanted columns.
pub fn open(name: String, store: Store, wants: &[Want], options: &ReadOptions) -> Result<Source> {
    let sheet = options.sheet.as_deref();
    let unreadable = |cause: Failure| Error::reading(&name, cause);
    let mut book = workbook(&store).map_err(unreadable)?;
    let uncalculated = asks_for_calculation(&store).unwrap_or(false);
    let all = book.sheet_names();
    let chosen = book.sheets_metadata().iter().filter(|each| match sheet {
        Some(sheet) => each.name.trim().to_lowercase() == sheet.trim().to_lowercase(),
        None => each.typ == SheetType::WorkSheet && each.visible == SheetVisible::Visible,
    });
    let chosen: Vec<String> = chosen.map(|each| each.name.clone()).collect();

    let (mut found, mut first) = (None::<(&String, Source)>, None);
    for title in &chosen {
        let Rendered { text, rows, unsaved } = render(&mut book, title, uncalculated).map_err(unreadable)?;
        let origin = Origin::Sheet { name: title.clone(), rows, has_siblings: all.len() > 1, unsaved };
        match delimited::open(name.clone(), Store::memory(text), wants, options, origin) {
            Ok(source) if source.header.holds_all(wants) => {
                if let Some((other, _)) = found.replace((title, source)) {
                    let both = format!("sheets {} and {} both hold the columns", show(other), show(title));
                    return Err(Error::new(format!("{name}: {both}. Choose one with --sheet.")));
                }
            }
            other => first = first.or(Some(other)),
        }
    }
    let sheets = format!("The sheets are {}; choose one with --sheet.", list(&all));
    match (found, first) {
        (Some((_, source)), _) => Ok(source),
        (None, Some(Ok(source))) if chosen.len() > 1 => {
            let (title, columns) = (show(&chosen[0]), list(&source.header.names));
            let wanted = list(&wants.iter().map(|want| &want.name).collect::<Vec<_>>());
            Err(Error::new(format!("{name}: no sheet holds {wanted}. Sheet {title} has {columns}. {sheets}")))
        }
        (None, Some(Err(error))) if chosen.len() > 1 => Err(Error::new(format!("{error}. {sheets}"))),
        (None, Some(only)) => only,
        (None, None) => {
            Err(Error::new(format!("{name}: there is no sheet {}. {sheets}", sheet.map_or("in view".into(), show))))
        }
    }
}

fn workbook(store: &Store) -> Result<Xlsx<impl Read + Seek>, Failure> {
    let damaged = |cause: &dyn std::error::Error| {
        format!("it is not a sound xlsx workbook ({cause}). Save it again as xlsx or CSV.")
    };
    let archive = archive::open(store).map_err(|cause| damaged(&cause))?;
    if archive.decompressed_size().is_some_and(|size| size > WORKBOOK_BYTES.into()) {
        return Err(too_large());
    }
    Ok(Xlsx::new(BufReader::new(store.reader())).map_err(|cause| damaged(&cause))?)
}

/// Whether the workbook is to be calculated when it is opened, as one is that a program wrote.
fn asks_for_calculation(store: &Store) -> Option<bool> {
    let (mut archive, mut xml) = (archive::open(store).ok()?, String::new());
    archive.by_name("xl/workbook.xml").ok()?.take(1 << 24).read_to_string(&mut xml).ok()?;
    Some(xml.contains("fullCalcOnLoad=\"1\""))
}

fn too_large() -> Failure {
    let (size, cells) = (WORKBOOK_BYTES >> 30, SHEET_CELLS / 1_000_000);
    format!("a workbook is limited to {size} GiB unpacked and {cells} million cells a sheet. Save the table as CSV.")
        .into()
}

/// The used range of a sheet.
#[derive(Default)]
struct Rendered {
    text: Vec<u8>,
    /// The sheet's row number for each line.
    rows: Vec<u32>,
    /// The line and column of each formula with no saved value.
    unsaved: Vec<(usize, usize)>,
}

/// The cells of a sheet, by row and column.
#[derive(Default)]
struct Cells {
    spelt: Vec<u8>,
    spans: BTreeMap<(u32, u32), Range<u32>>,
    unsaved: Vec<(u32, u32)>,
}

fn read_cells(book: &mut Xlsx<impl Read + Seek>, title: &str, uncalculated: bool) -> Result<Cells, Failure> {
    let mut reader = book.worksheet_cells_reader(title)?;
    let (mut cells, mut zeros, mut only_zeros) = (Cells::default(), Vec::new(), uncalculated);
    while let Some(cell) = reader.next_cell_with_formula_metadata()? {
        let start = cells.spelt.len();
        push_value(&mut cells.spelt, &cell.value);
        if cells.spelt.len() as u64 > WORKBOOK_BYTES {
            return Err(too_large());
        }
        match (&cell.formula, &cell.value) {
            (None, _) => {}
            (Some(_), DataRef::Empty) => cells.unsaved.push(cell.pos),
            (Some(_), DataRef::Float(0.0)) => zeros.push(cell.pos),
            (Some(_), DataRef::String(text)) if text.is_empty() => zeros.push(cell.pos),
            (Some(_), _) => only_zeros = false,
        }
        if cells.spelt.len() > start {
            cells.spans.insert(cell.pos, start as u32..cells.spelt.len() as u32);
        }
    }
    // XlsxWriter, which pandas and polars use, saves 0 for every formula.
    cells.unsaved.extend(zeros.into_iter().filter(|_| only_zeros));
    Ok(cells)
}

/// Gives a merged cell's value to each row that it spans. It stays in its first column.
fn fill_merged(cells: &mut Cells, merged: &[Dimensions]) -> Result<(), Failure> {
    let (last_row, mut filled) = (cells.spans.last_key_value().map_or(0, |(at, _)| at.0), 0);
    for range in merged {
        let Some(value) = cells.spans.get(&range.start).cloned() else { continue };
        let rows = range.start.0..=range.end.0.min(last_row);
        filled += rows.size_hint().0 as u64 * u64::from(value.end - value.start);
        if filled > SHEET_CELLS {
            return Err(too_large());
        }
        cells.spans.extend(rows.map(|row| ((row, range.start.1), value.clone())));
    }
    Ok(())
}

fn render(book: &mut Xlsx<impl Read + Seek>, title: &str, uncalculated: bool) -> Result<Rendered, Failure> {
    let mut cells = read_cells(book, title, uncalculated)?;
    fill_merged(&mut cells, &book.merge_cells_by_sheet_name(title)?)?;
    let Cells { spelt, spans: cells, unsaved } = cells;
    let span = |part: fn(&(u32, u32)) -> u32| Some(cells.keys().map(part).min()?..=cells.keys().map(part).max()?);
    let (Some(rows), Some(columns)) = (span(|at| at.0), span(|at| at.1)) else { return Ok(Default::default()) };
    if (rows.size_hint().0 as u64).saturating_mul(columns.size_hint().0 as u64) > SHEET_CELLS {
        return Err(too_large());
    }
    let (mut text, mut numbers, mut cells) = (Vec::new(), Vec::new(), cells.into_iter().peekable());
    for row in rows {
        let start = text.len();
        cell::push_record(&mut text, columns.clone(), b',', |out, column| {
            if let Some((_, span)) = cells.next_if(|(at, _)| *at == (row, column)) {
                out.extend_from_slice(&spelt[span.start as usize..span.end as usize]);
            }
        });
        text.push(b'\n');
        numbers.extend(std::iter::repeat_n(row.saturating_add(1), count_line_ends(&text[start..])));
    }
    let place = |(row, column): (u32, u32)| {
        Some((numbers.partition_point(|&number| number <= row) + 1, column.checked_sub(*columns.start())? as usize))
    };
    Ok(Rendered { unsaved: unsaved.into_iter().filter_map(place).collect(), text, rows: numbers })
}

fn push_value(out: &mut Vec<u8>, value: &DataRef) {
    match value {
        DataRef::Empty | DataRef::SharedString("") => {}
        DataRef::String(text) if text.is_empty() => {}
        DataRef::String(text) => cell::push_typed(out, text.as_bytes()),
        DataRef::SharedString(text) => cell::push_typed(out, text.as_bytes()),
        DataRef::Float(number) => cell::push_number(out, *number, true),
        DataRef::Int(number) => out.extend(number.to_string().bytes()),
        DataRef::Bool(truth) => out.extend(truth.to_string().bytes()),
        DataRef::Error(error) => out.extend(error.to_string().bytes()),
        DataRef::DateTime(moment) => out.extend(iso(moment).bytes()),
        DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => cell::push(out, text.as_bytes(), b','),
    }
}

/// A date, a time or both, in ISO 8601. A duration is in hours, minutes and seconds.
fn iso(moment: &ExcelDateTime) -> String {
    const LAST_DAY: f64 = 2_958_465.0;
    let days = moment.as_f64();
    let clock = |millis: u64| {
        let fraction = if millis.is_multiple_of(1000) { String::new() } else { format!(".{:03}", millis % 1000) };
        format!("{:02}:{:02}:{:02}{fraction}", millis / 3_600_000, millis / 60_000 % 60, millis / 1000 % 60)
    };
    let millis = |days: f64| (days * 86_400_000.0).round() as u64;
    if !(0.0..=LAST_DAY).contains(&days) {
        return days.to_string();
    } else if moment.is_duration() || days < 1.0 {
        return clock(millis(days));
    }
    let (year, month, day, ..) = moment.to_ymd_hms_milli();
    match millis(days.fract()) % 86_400_000 {
        0 => format!("{year:04}-{month:02}-{day:02}"),
        time => format!("{year:04}-{month:02}-{day:02}T{}", clock(time)),
    }
}
