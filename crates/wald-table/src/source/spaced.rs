//! Columns that are separated or aligned by spaces. They are rewritten with commas, line for line.

use super::store::Store;
use crate::column::Want;
use crate::limits::{self, HEADER_LINES};
use crate::text::cell;
use crate::text::header::Header;
use crate::text::number::is_number;
use crate::text::split::{last_line_end, line_starts};
use crate::text::words::{is_rule, opens_note};
use std::io;
use std::ops::Range;

/// The header of such a table.
pub struct Spaced {
    /// The wanted columns that it holds.
    pub held: usize,
    /// Counted from 0.
    line: usize,
    /// Where each name stands in its line, in characters.
    spans: Vec<Range<usize>>,
    /// The fewest spaces between two names.
    gap: usize,
}

type Pieces = Vec<Range<usize>>;

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    line_starts(text).map(|start| {
        let rest = &text[start..];
        &rest[..memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())]
    })
}

/// The stretches of a line between runs of at least `gap` spaces. Quotes hold a stretch together.
fn pieces(line: &[u8], gap: usize) -> Pieces {
    let (mut found, mut at, mut closes) = (Pieces::new(), 0, true);
    while let Some(start) = line[at..].iter().position(|byte| !byte.is_ascii_whitespace()).map(|skip| at + skip) {
        // If one quote is never closed then nor is a later one, and searching again would take quadratic time.
        let closed = (closes && line[start] == b'"').then(|| closing_quote(line, start));
        closes &= closed != Some(None);
        let open = closed.flatten().unwrap_or(start);
        let end = line[open..].iter().position(u8::is_ascii_whitespace).map_or(line.len(), |length| open + length);
        match found.last_mut() {
            Some(last) if start - at < gap && line[at] == b' ' => last.end = end,
            _ => found.push(start..end),
        }
        at = end;
    }
    found
}

/// A quote inside quotes is doubled, or as R writes it, follows a backslash.
fn closing_quote(line: &[u8], start: usize) -> Option<usize> {
    let ends_cell = |at: usize| line.get(at + 1).is_none_or(u8::is_ascii_whitespace);
    (start + 1..line.len()).find(|&at| line[at] == b'"' && line[at - 1] != b'\\' && ends_cell(at))
}

/// Where some bytes of a line stand, in characters of UTF-8.
fn span(line: &[u8], bytes: &Range<usize>) -> Range<usize> {
    let letters = |text: &[u8]| text.iter().filter(|&&byte| byte & 0xc0 != 0x80).count();
    letters(&line[..bytes.start])..letters(&line[..bytes.end])
}

fn push_cell(out: &mut Vec<u8>, spelt: &[u8]) {
    match spelt {
        [b'"', inside @ .., b'"'] if cell::quoted(spelt).is_none() => {
            let escapes = |at: usize| inside[at..].starts_with(b"\\\"");
            cell::push_quoted(
                out,
                &(0..inside.len()).filter(|&at| !escapes(at)).map(|at| inside[at]).collect::<Vec<_>>(),
            );
        }
        [b'"', .., b'"'] => out.extend_from_slice(spelt),
        _ => cell::push(out, spelt, b','),
    }
}

impl Spaced {
    /// The line that holds the most wanted columns between spaces, and has a row of numbers soonest after it.
    pub fn find(top: &[u8], wants: &[Want]) -> Option<Spaced> {
        let lines: Vec<&[u8]> = lines(top).take(HEADER_LINES).collect();
        let reading = |line: usize, gap: usize| {
            let text = lines[line];
            let found = pieces(text, gap);
            let names = found.iter().map(|piece| cell::escaped(&cell::content(&text[piece.clone()])));
            let held = Header::of(names.collect()).holds(wants);
            // Places are counted from the start of the line, which would be slow in a very long one.
            let aligned = text.len() < 1 << 12;
            let spans = found.iter().map(|piece| if aligned { span(text, piece) } else { 0..0 }).collect();
            let header = Spaced { held, line, spans, gap };
            let mut below =
                lines[line + 1..].iter().filter(|row| !row.trim_ascii().is_empty() && !is_rule(row)).take(5);
            let distance = (held > 0 && found.len() > 1).then(|| below.position(|row| header.fits(row)))??;
            Some((distance, header))
        };
        let readings = (0..lines.len()).flat_map(|line| [2, 1].map(|gap| reading(line, gap))).flatten();
        readings.min_by_key(|(distance, header)| (std::cmp::Reverse(header.held), *distance)).map(|(_, header)| header)
    }

    fn fits(&self, line: &[u8]) -> bool {
        self.cells(line).is_some_and(|cells| cells.iter().any(|piece| is_number(cell::bare(&line[piece.clone()]))))
    }

    /// A row's cells, which may start with R's name for the row.
    fn cells(&self, line: &[u8]) -> Option<Pieces> {
        let (words, width) = (pieces(line, 1), self.spans.len());
        let wide = || Some(pieces(line, 2)).filter(|found| found.len() == width);
        self.by_place(line, &words)
            .or_else(wide)
            .or_else(|| (width..=width + 1).contains(&words.len()).then_some(words))
    }

    /// Gives each word to the name above it, if every cell starts or ends where its name does.
    fn by_place(&self, line: &[u8], words: &Pieces) -> Option<Pieces> {
        if line.len() >= 1 << 12 || line.contains(&b'\t') || !line.windows(2).any(|pair| pair == b"  ") {
            return None;
        }
        let (mut cells, mut rest) = (Pieces::new(), &words[..]);
        // R and pandas print each row's number to the left of every name.
        let is_index = |word: &&Range<usize>| word.end < self.spans[0].start && is_number(&line[(*word).clone()]);
        if let Some(index) = words.first().filter(is_index) {
            cells.push(index.clone());
            rest = &rest[1..];
        }
        for (column, name) in self.spans.iter().enumerate() {
            let next = self.spans.get(column + 1).map_or(usize::MAX, |next| next.start);
            let Some(first) = rest.first().filter(|word| span(line, word).start < name.end) else {
                cells.push(0..0);
                continue;
            };
            let joined = rest.windows(2).take_while(|pair| pair[1].start == pair[0].end + 1).count() + 1;
            let count = match rest[..joined].iter().position(|word| span(line, word).end == name.end) {
                Some(last) if span(line, first).start != name.start || last + 1 == joined => last + 1,
                _ if span(line, first).start == name.start => {
                    rest[..joined].iter().take_while(|word| span(line, word).end < next).count().max(1)
                }
                _ => return None,
            };
            let whole = first.start..rest[count - 1].end;
            let several_numbers = rest[..count].iter().filter(|word| is_number(&line[(*word).clone()])).count() > 1;
            if several_numbers {
                return None;
            }
            cells.push(whole);
            rest = &rest[count..];
        }
        rest.is_empty().then_some(cells)
    }

    fn push_line(&self, out: &mut Vec<u8>, line: &[u8], number: usize) {
        let is_note = number < self.line || line.starts_with(b"#") || is_rule(line) || opens_note(line);
        let cells = match number == self.line {
            true => Some(pieces(line, self.gap)),
            false if is_note => None,
            // A broken row keeps its cells, so that it is refused and not taken for a note.
            false => self.cells(line).or_else(|| {
                let words = pieces(line, 1);
                let ends_in_number = words.last().is_some_and(|last| is_number(&line[last.clone()]));
                (ends_in_number && !line.contains(&b':')).then_some(words)
            }),
        };
        match cells {
            Some(cells) => cell::push_record(out, cells, b',', |out, piece| push_cell(out, &line[piece])),
            None if number < self.line || line.starts_with(b"#") => {}
            None => cell::push(out, line.trim_ascii(), b','),
        }
        out.push(b'\n');
    }

    /// The text from `start` on, with commas between its cells.
    pub fn with_commas(&self, store: &Store, mut start: u64) -> io::Result<Store> {
        let mut number = 0;
        Store::collect(|out| {
            let mut block = store.read(start, limits::ROW_BYTES)?;
            if start + (block.len() as u64) < store.len {
                let end = last_line_end(block.strip_suffix(b"\r").unwrap_or(&block));
                block.truncate(end.ok_or_else(|| io::Error::other(limits::long_row()))? + 1);
            }
            for line in lines(&block) {
                self.push_line(out, line, number);
                number += 1;
            }
            start += block.len() as u64;
            Ok(start < store.len)
        })
    }
}
