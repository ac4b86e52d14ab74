//! Delimited text, cut into chunks of whole records.

use super::margins::Margins;
use super::spaced::Spaced;
use super::store::Store;
use super::{Body, Chunk, Chunks, Origin, Rows, Source, row_names};
use crate::column::{Kind, Want};
use crate::error::{Error, Result, show};
use crate::limits::{self, CHUNK_BYTES, ROW_BYTES};
use crate::table::ReadOptions;
use crate::text::header::{Header, SEPARATORS};
use crate::text::rows::Dialect;
use crate::text::split::{count_line_ends, last_line_end, whole_records};
use crate::text::words::is_rule;
use std::io;
use std::ops::Range;

pub struct Delimited {
    store: Store,
    /// The bytes of the rows.
    rows: Range<u64>,
    /// The line of the first row.
    pub first_line: usize,
}

pub fn open(name: String, store: Store, wants: &[Want], options: &ReadOptions, origin: Origin) -> Result<Source> {
    let typed = !matches!(origin, Origin::Text { .. });
    let unreadable = |cause| Error::reading(&name, cause);
    let (mut header, body) = locate(store, typed, wants).map_err(unreadable)?;
    let top = body.top(header.separator).map_err(unreadable)?;
    let margins = |header: &Header| {
        let numeric = wants.iter().filter(|want| want.kind != Kind::Label);
        let numeric = numeric.filter_map(|want| header.position(&want.name).ok()).collect();
        Margins { dialect: dialect(header, typed), numeric, missing: &options.missing }
    };
    if !typed
        && row_names::are_present(&header, &margins(&header), &top).map_err(|cause| Error::reading(&name, cause))?
    {
        header.names.insert(0, String::new());
        header.cells.insert(0, Vec::new());
    }
    let margins = margins(&header);
    let mut source = Source {
        name,
        header,
        dialect: margins.dialect,
        origin,
        body: Body::Delimited(Delimited::headless(Vec::new())),
        skipped: Vec::new(),
    };
    source.body = Body::Delimited(body.trimmed(&mut source, &margins, &top)?);
    Ok(source)
}

fn dialect(header: &Header, typed: bool) -> Dialect {
    let width = header.names.len();
    let named = header.names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    Dialect { separator: header.separator, width, named, typed, keeps_empty: width == 1 }
}

/// Looks for the header in the first chunk, and then as far as the longest row allowed.
fn locate(store: Store, only_commas: bool, wants: &[Want]) -> io::Result<(Header, Delimited)> {
    let start = if store.read(0, 3)? == "\u{feff}".as_bytes() { 3 } else { 0 };
    let mut size = CHUNK_BYTES;
    loop {
        let mut top = store.read(start, size)?;
        let whole_file = top.len() < size;
        if !whole_file {
            // The last byte may be half of a CRLF.
            top.truncate(last_line_end(top.strip_suffix(b"\r").unwrap_or(&top)).map_or(0, |end| end + 1));
        }
        let last_try = whole_file || size > ROW_BYTES || count_line_ends(&top) > limits::HEADER_LINES;
        let found = Header::find(&top, if only_commas { b"," } else { SEPARATORS }, wants);
        let held = found.as_ref().map_or(0, |header| header.holds(wants));
        if last_try
            && !only_commas
            && held < wants.len()
            && let Some(spaced) = Spaced::find(&top, wants).filter(|spaced| spaced.held > held)
        {
            let (header, body) = locate(spaced.with_commas(&store, start)?, true, wants)?;
            return Ok((Header { is_spaced: true, ..header }, body));
        }
        match found {
            Some(header) if last_try || held == wants.len() => {
                let (first_line, start) = (count_line_ends(&top[..header.end]) + 1, start + header.end as u64);
                let rows = start..end_of_rows(&store, start..store.len)?;
                return Ok((header, Delimited { store, rows, first_line }));
            }
            None if last_try && top.is_empty() && !whole_file => return Err(io::Error::other(limits::long_row())),
            None if last_try && top.trim_ascii().is_empty() => return Err(io::Error::other("it is empty")),
            None if last_try => return Err(io::Error::other("it has no header. Put the column names above the rows.")),
            _ => size = ROW_BYTES + 2,
        }
    }
}

/// The first line of a text, for a message.
fn opening(text: &[u8]) -> String {
    let line = text.trim_ascii_start().split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default();
    let end = line.iter().rposition(|byte| !b",;\t ".contains(byte)).map_or(0, |last| last + 1);
    show(crate::text::cell::content(&line[..end]))
}

/// The end of the last row, short of any empty lines and of the Ctrl-Z that old Windows programs add.
fn end_of_rows(store: &Store, within: Range<u64>) -> io::Result<u64> {
    let from = within.end.saturating_sub(4096).max(within.start);
    let tail = store.read(from, (within.end - from) as usize)?;
    let filled = tail.iter().rposition(|byte| !b"\r\n \x1a".contains(byte)).map_or(0, |last| last + 1);
    let spaces = if filled > 0 { tail[filled..].iter().take_while(|&&byte| byte == b' ').count() } else { 0 };
    Ok(from + (filled + spaces) as u64)
}

impl Delimited {
    /// Text that holds nothing but rows.
    pub fn headless(text: Vec<u8>) -> Delimited {
        Delimited { rows: 0..text.len() as u64, store: Store::memory(text), first_line: 1 }
    }

    /// The first whole records.
    fn top(&self, separator: u8) -> io::Result<Vec<u8>> {
        let mut top =
            self.store.read(self.rows.start, (self.rows.end - self.rows.start).min(CHUNK_BYTES as u64) as usize)?;
        if top.len() == CHUNK_BYTES {
            top.truncate(whole_records(&top, separator).unwrap_or(0));
        }
        Ok(top)
    }

    /// The rows without the descriptions above them and the notes below, which the source is told about.
    fn trimmed(mut self, source: &mut Source, margins: &Margins, top: &[u8]) -> Result<Delimited> {
        let described = &top[..margins.descriptions(top)];
        if !described.trim_ascii().is_empty() && !is_rule(described.trim_ascii()) {
            let place = source.place(self.first_line);
            source.skipped.push(format!("Skipped {place}, which describes the columns."));
        }
        self.rows.start += described.len() as u64;
        self.first_line += count_line_ends(described);

        let from = self.rows.end.saturating_sub(CHUNK_BYTES as u64).max(self.rows.start);
        let unreadable = |cause| Error::reading(&source.name, cause);
        if margins.ends_in_row(&self.store.read(from, (self.rows.end - from) as usize).map_err(unreadable)?) {
            return Ok(self);
        }
        // Only a pass from the top can tell a line of notes from a line inside quotes.
        let mut last: [(usize, Vec<u8>); 2] = Default::default();
        for chunk in self.chunks(source) {
            let chunk = chunk?;
            last = [std::mem::take(&mut last[1]), (chunk.first_line, chunk.text().unwrap_or_default().into_owned())];
        }
        let first_line = if last[0].1.is_empty() { last[1].0 } else { last[0].0 };
        let tail = [&last[0].1[..], &last[1].1].concat();
        if let Some(start) = margins.notes(&tail) {
            let (place, notes) = (source.place(first_line + count_line_ends(&tail[..start])), &tail[start..]);
            let end = self.rows.end - notes.len() as u64;
            self.rows.end = end_of_rows(&self.store, self.rows.start..end).map_err(unreadable)?;
            source.skipped.push(format!("Skipped the notes after the table, from {place}: {}.", opening(notes)));
        }
        Ok(self)
    }

    pub fn chunks<'a>(&'a self, source: &'a Source) -> Chunks<'a> {
        let (mut at, mut line) = (self.rows.start, self.first_line);
        Box::new(std::iter::from_fn(move || {
            if at >= self.rows.end {
                return None;
            }
            let start = std::mem::replace(&mut at, self.rows.end);
            Some(self.records(source, start, line).map(|text| {
                let (first_line, lines) = (line, count_line_ends(&text));
                (at, line) = (start + text.len() as u64, line + lines);
                Chunk { rows: Rows::Text(text), first_line, lines, done: at as f64 / self.rows.end as f64 }
            }))
        }))
    }

    /// The whole records in about a chunk of text.
    fn records(&self, source: &Source, start: u64, line: usize) -> Result<Vec<u8>> {
        let left = self.rows.end - start;
        for size in [CHUNK_BYTES, 8 * CHUNK_BYTES, ROW_BYTES + 2] {
            let read = self.store.read(start, left.min(size as u64) as usize);
            let mut text = read.map_err(|cause| Error::reading(&source.name, cause))?;
            let whole =
                if left <= size as u64 { Some(text.len()) } else { whole_records(&text, source.dialect.separator) };
            if let Some(whole) = whole {
                text.truncate(whole);
                return Ok(text);
            }
        }
        Err(Error::new(format!("{}, {}: {}", source.name, source.place(line), limits::long_row())))
    }
}
