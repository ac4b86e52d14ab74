//! The spelling of one cell.

use super::split::after_quotes;
use super::words::is_missing;
use std::borrow::Cow;

/// What is between the quotes of a quoted cell.
pub fn quoted(cell: &[u8]) -> Option<&[u8]> {
    let cell = cell.trim_ascii();
    (cell.first() == Some(&b'"') && after_quotes(cell, 0) == Some(cell.len())).then(|| &cell[1..cell.len() - 1])
}

/// The text that a cell holds.
pub fn content(cell: &[u8]) -> Cow<'_, [u8]> {
    match quoted(cell) {
        Some(inside) if inside.contains(&b'"') => {
            let mut second = false;
            let keep = |&byte: &u8| {
                second = byte == b'"' && !second;
                byte != b'"' || second
            };
            inside.iter().copied().filter(keep).collect()
        }
        inside => Cow::Borrowed(inside.unwrap_or(cell)),
    }
}

/// A cell without quotes or surrounding spaces, to be read as a number.
pub fn bare(cell: &[u8]) -> &[u8] {
    quoted(cell).unwrap_or(cell).trim_ascii()
}

pub fn is_blank(cell: &[u8]) -> bool {
    cell.iter().all(u8::is_ascii_whitespace)
}

/// Text to show, in which a byte that is not UTF-8 is spelt out, as in `M\xfcller`.
pub fn escaped(text: &[u8]) -> String {
    let mut shown = String::with_capacity(text.len());
    for piece in text.utf8_chunks() {
        shown.push_str(piece.valid());
        shown.extend(piece.invalid().escape_ascii().map(char::from));
    }
    shown
}

/// Writes text as a cell, quoted only if it must be.
pub fn push(out: &mut Vec<u8>, text: &[u8], separator: u8) {
    if text.iter().any(|byte| [separator, b'"', b'\n', b'\r'].contains(byte)) {
        push_quoted(out, text);
    } else {
        out.extend_from_slice(text);
    }
}

/// Writes text as a cell of a typed table, in which quotes mark any text that could pass for another kind of value.
pub fn push_typed(out: &mut Vec<u8>, text: &[u8]) {
    let plain = text.first().is_some_and(|&first| first.is_ascii_alphabetic() || first > 127);
    let word = text.trim_ascii();
    if plain && !is_missing(word) && !matches!(word, b"true" | b"false") && fast_float2::parse::<f64, _>(word).is_err()
    {
        push(out, text, b',');
    } else {
        push_quoted(out, text);
    }
}

pub fn push_quoted(out: &mut Vec<u8>, text: &[u8]) {
    out.push(b'"');
    for piece in text.split_inclusive(|&byte| byte == b'"') {
        out.extend_from_slice(piece);
        if piece.ends_with(b"\"") {
            out.push(b'"');
        }
    }
    out.push(b'"');
}

/// The shortest decimal that reads back as the same float. NaN is an empty cell.
#[inline]
pub fn spell_float(buffer: &mut zmij::Buffer, value: f64) -> &[u8] {
    if value.is_nan() { b"" } else { buffer.format(value).as_bytes() }
}

pub fn push_float(out: &mut Vec<u8>, value: f64) {
    out.extend_from_slice(spell_float(&mut zmij::Buffer::new(), value));
}

/// Writes a column's number, without a fraction if the column is `whole`.
pub fn push_number(out: &mut Vec<u8>, value: f64, whole: bool) {
    push_float(out, value);
    if whole && !value.is_nan() && out.ends_with(b".0") {
        out.truncate(out.len() - 2);
    }
}

/// Writes one record, with `push_cell` writing each of its cells.
pub fn push_record<T>(
    out: &mut Vec<u8>,
    cells: impl IntoIterator<Item = T>,
    separator: u8,
    mut push_cell: impl FnMut(&mut Vec<u8>, T),
) {
    for (column, cell) in cells.into_iter().enumerate() {
        if column > 0 {
            out.push(separator);
        }
        push_cell(out, cell);
    }
}
