//! Delimited text, cut into chunks of whole records.

use super::store::Store;
use super::{Body, Chunk, Chunks, Origin, Rows, Source};
use crate::column::Want;
use crate::error::{Error, Result};
use crate::limits::{self, CHUNK_BYTES, ROW_BYTES};
use crate::text::header::Header;
use crate::text::rows::Dialect;
use crate::text::split::{count_line_ends, last_line_end, whole_records};
use std::io;
use std::ops::Range;

pub struct Delimited {
    store: Store,
    /// The bytes below the header.
    rows: Range<u64>,
    first_line: usize,
}

pub fn open(name: String, store: Store, separators: &[u8], wants: &[Want], origin: Origin) -> Result<Source> {
    let (header, body) = locate(store, separators, wants).map_err(|cause| Error::reading(&name, cause))?;
    let width = header.names.len();
    let dialect = Dialect {
        separator: header.separator,
        width,
        named: header.names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1),
        typed: !matches!(origin, Origin::Text { .. }),
        keeps_empty: width == 1,
    };
    Ok(Source { name, header, dialect, origin, body: Body::Delimited(body) })
}

/// Looks for the header in the first chunk, and then as far as the longest row allowed.
fn locate(store: Store, separators: &[u8], wants: &[Want]) -> io::Result<(Header, Delimited)> {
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
        match Header::find(&top, separators, wants) {
            Some(header) if last_try || header.holds_all(wants) => {
                let (first_line, start) = (count_line_ends(&top[..header.end]) + 1, start + header.end as u64);
                let rows = start..end_of_rows(&store, start)?;
                return Ok((header, Delimited { store, rows, first_line }));
            }
            None if last_try && top.is_empty() && !whole_file => return Err(io::Error::other(limits::long_row())),
            None if last_try && top.trim_ascii().is_empty() => return Err(io::Error::other("it is empty")),
            None if last_try => return Err(io::Error::other("it has no header. Put the column names above the rows.")),
            _ => size = ROW_BYTES + 2,
        }
    }
}

/// The end of the last row, short of any empty lines and of the Ctrl-Z that old Windows programs add.
fn end_of_rows(store: &Store, start: u64) -> io::Result<u64> {
    let from = store.len.saturating_sub(4096).max(start);
    let tail = store.read(from, 4096)?;
    let filled = tail.iter().rposition(|byte| !b"\r\n \x1a".contains(byte)).map_or(0, |last| last + 1);
    let spaces = if filled > 0 { tail[filled..].iter().take_while(|&&byte| byte == b' ').count() } else { 0 };
    Ok(from + (filled + spaces) as u64)
}

impl Delimited {
    /// Text that holds nothing but rows.
    pub fn headless(text: Vec<u8>) -> Delimited {
        Delimited { rows: 0..text.len() as u64, store: Store::memory(text), first_line: 1 }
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
