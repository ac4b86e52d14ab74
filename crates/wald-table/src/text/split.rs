//! Where records and cells begin and end.
//!
//! A quote opens a cell only at its start, spaces aside. A record ends at LF, CR or CRLF outside quotes.
//! Many programs write tab-separated text with no quoting, so there a quote that would swallow rows is only a character.

use memchr::{memchr, memchr_iter, memrchr2};

/// One record, without its line end.
pub struct Record<'a> {
    pub start: usize,
    pub text: &'a [u8],
    /// A quote ran to the end of the text, or across lines into the middle of another cell.
    pub runaway_quote: bool,
}

/// The records of a text, one at a time.
pub struct Records<'a> {
    text: &'a [u8],
    separator: u8,
    /// The start of the next record.
    pub at: usize,
    /// The latest record's cells, as they are spelt, with their quotes.
    pub cells: Vec<&'a [u8]>,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a [u8], separator: u8) -> Self {
        Records { text, separator, at: 0, cells: Vec::new() }
    }

    #[inline(always)]
    pub fn next_record(&mut self) -> Option<Record<'a>> {
        let (text, start) = (self.text, self.at);
        if start >= text.len() {
            return None;
        }
        self.cells.clear();
        let (mut from, mut runaway_quote) = (start, false);
        loop {
            let end = match text.get(from) {
                Some(b'"' | b' ') => self.quoted_end(from, &mut runaway_quote),
                _ => next_stop(text, from, self.separator),
            };
            self.cells.push(&text[from..end]);
            if text.get(end) != Some(&self.separator) {
                self.at = after_line_end(text, end);
                return Some(Record { start, text: &text[start..end], runaway_quote });
            }
            from = end + 1;
        }
    }

    fn quoted_end(&self, from: usize, runaway: &mut bool) -> usize {
        let text = self.text;
        let open = from + text[from..].iter().take_while(|&&byte| byte == b' ').count();
        if text.get(open) != Some(&b'"') || self.separator == b'\t' && is_stray(text, open, true) {
            return next_stop(text, open, self.separator);
        }
        let Some(closed) = after_quotes(text, open) else {
            *runaway = true;
            return text.len();
        };
        let end = next_stop(text, closed, self.separator);
        *runaway |= !text[closed..end].trim_ascii().is_empty() && last_line_end(&text[open..closed]).is_some();
        end
    }
}

/// Whether a quote at the start of a cell between tabs is only a character: it is never closed, or what it would enclose
/// has both tabs and line ends, or has either and ends in the middle of a cell. `whole` says that the text ends here.
fn is_stray(text: &[u8], open: usize, whole: bool) -> bool {
    let (mut tabs, mut lines, mut at) = (false, false, open + 1);
    while let Some(next) = text[at..].iter().position(|byte| b"\"\t\n\r".contains(byte)) {
        at += next + 1;
        match text[at - 1] {
            b'"' if text.get(at) == Some(&b'"') => at += 1,
            b'"' => return (tabs || lines) && !text[at..next_stop(text, at, b'\t')].trim_ascii().is_empty(),
            b'\t' => tabs = true,
            _ => lines = true,
        }
        if tabs && lines {
            return true;
        }
    }
    whole
}

/// The next separator or line end, looked for eight bytes at a time.
#[inline(always)]
fn next_stop(text: &[u8], mut at: usize, separator: u8) -> usize {
    const ONES: u64 = u64::MAX / 255;
    while let Some(bytes) = text[at..].first_chunk() {
        let word = u64::from_le_bytes(*bytes);
        let equal = |byte: u8| {
            let difference = word ^ (ONES * u64::from(byte));
            difference.wrapping_sub(ONES) & !difference
        };
        let stops = (equal(separator) | equal(b'\n') | equal(b'\r')) & (ONES << 7);
        if stops != 0 {
            return at + stops.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    at + text[at..].iter().take_while(|byte| ![separator, b'\n', b'\r'].contains(byte)).count()
}

/// The position after the quote that closes the one at `open`.
pub fn after_quotes(text: &[u8], open: usize) -> Option<usize> {
    let mut at = open;
    while text.get(at) == Some(&b'"') {
        at += memchr(b'"', &text[at + 1..])? + 2;
    }
    Some(at)
}

#[inline(always)]
fn after_line_end(text: &[u8], end: usize) -> usize {
    (end + 1 + usize::from(text[end..].starts_with(b"\r\n"))).min(text.len())
}

pub fn last_line_end(text: &[u8]) -> Option<usize> {
    memrchr2(b'\n', b'\r', text)
}

/// Where each line starts, whatever the quotes.
pub fn line_starts(text: &[u8]) -> impl Iterator<Item = usize> {
    let next = |&start: &usize| Some(after_line_end(text, start + memchr::memchr2(b'\n', b'\r', &text[start..])?));
    std::iter::successors(Some(0), next).filter(|&start| start < text.len())
}

pub fn count_line_ends(text: &[u8]) -> usize {
    memchr_iter(b'\n', text).count() + memchr_iter(b'\r', text).filter(|&at| text.get(at + 1) != Some(&b'\n')).count()
}

/// The length of the whole records at the start of a text that goes on.
pub fn whole_records(text: &[u8], separator: u8) -> Option<usize> {
    // A final CR may be half of a CRLF.
    let text = text.strip_suffix(b"\r").unwrap_or(text);
    let mut unquoted = Vec::new();
    let (mut from, mut at) = (0, 0);
    while let Some(quote) = memchr(b'"', &text[at..]).map(|offset| at + offset) {
        at = quote + 1;
        let before = text[..quote].iter().rfind(|&&byte| byte != b' ');
        let opens_cell = before.is_none_or(|byte| [separator, b'\n', b'\r'].contains(byte));
        if opens_cell && !(separator == b'\t' && is_stray(text, quote, false)) {
            unquoted.push(from..quote);
            at = after_quotes(text, quote).unwrap_or(text.len());
            from = at;
        }
    }
    unquoted.push(from..text.len());
    unquoted.into_iter().rev().find_map(|span| Some(span.start + last_line_end(&text[span])? + 1))
}
