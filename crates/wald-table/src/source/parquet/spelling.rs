//! Parquet's values as numbers, and as typed text.

use super::Column;
use super::leaf::{Leaf, Values};
use super::moment;
use super::shape::{Holds, Kind, MILLISECONDS, Shape};
use crate::text::cell;
use std::fmt::Display;
use std::io::Write;

impl Column {
    /// The values of a column of integers or floats, with NaN for null. Rarer types are read from their text.
    pub fn numbers(&self) -> Option<Vec<f64>> {
        let (Holds::Value(kind), [Leaf { values, definition, .. }]) = (&self.shape.holds, &self.leaves[..]) else {
            return None;
        };
        let present: Vec<f64> = match (kind, values) {
            (Kind::Plain(_), Values::Int32(values)) => values.iter().map(|&value| value.into()).collect(),
            (Kind::Plain(_), Values::Int64(values)) => values.iter().map(|&value| value as f64).collect(),
            (Kind::Plain(_), Values::Float(values)) => values.iter().map(|&value| as_printed(value)).collect(),
            (Kind::Plain(_), Values::Double(values)) => values.clone(),
            (Kind::Unsigned, Values::Int32(values)) => values.iter().map(|&value| (value as u32).into()).collect(),
            _ => return None,
        };
        if present.len() >= definition.len() {
            return Some(present);
        }
        let mut present = present.into_iter();
        Some(
            definition.iter().map(|&level| (level > 0).then(|| present.next()).flatten().unwrap_or(f64::NAN)).collect(),
        )
    }
}

/// The number that a float's text stands for, so that 0.1 is 0.1 as it would be in a CSV file.
fn as_printed(value: f32) -> f64 {
    let is_small_integer = value.abs() <= (1 << f32::MANTISSA_DIGITS) as f32 && value as i32 as f32 == value;
    if is_small_integer || !value.is_finite() {
        return value.into();
    }
    fast_float2::parse(zmij::Buffer::new().format_finite(value)).unwrap_or(value.into())
}

/// Columns as typed text.
pub fn render(columns: &[Column], rows: usize) -> Vec<u8> {
    let mut cursors: Vec<Vec<Cursor>> = columns
        .iter()
        .map(|column| column.leaves.iter().map(|leaf| Cursor { leaf, entry: 0, value: 0 }).collect())
        .collect();
    let (mut text, mut spelt) = (Vec::new(), Vec::new());
    for _ in 0..rows {
        cell::push_record(&mut text, columns.iter().zip(&mut cursors), b',', |out, (column, cursors)| {
            spelt.clear();
            match spell(&mut spelt, &column.shape, cursors) {
                None => {}
                Some(Sort::Plain | Sort::Moment) => out.extend_from_slice(&spelt),
                Some(Sort::Text | Sort::Nested) => cell::push_typed(out, &spelt),
            }
        });
        text.push(b'\n');
    }
    text
}

/// What has been spelt.
#[derive(Clone, Copy)]
enum Sort {
    /// A number or a truth value.
    Plain,
    /// A date, a time or a duration, in ISO 8601.
    Moment,
    Text,
    /// A list or a record, in JSON.
    Nested,
}

/// The next entry of a leaf, and its next value.
struct Cursor<'a> {
    leaf: &'a Leaf,
    entry: usize,
    value: usize,
}

/// Writes the next value of this shape, unless it is null, and moves its leaves on.
fn spell(out: &mut Vec<u8>, shape: &Shape, cursors: &mut [Cursor]) -> Option<Sort> {
    let own = &mut cursors[shape.leaves.clone()];
    let first = own.first_mut()?;
    let level = first.leaf.definition.get(first.entry).copied().unwrap_or(0);
    match &shape.holds {
        _ if level < shape.present => {
            own.iter_mut().for_each(|cursor| cursor.entry += 1);
            return None;
        }
        Holds::Value(kind) => {
            first.entry += 1;
            first.value += 1;
            return spell_value(out, *kind, &first.leaf.values, first.value - 1);
        }
        Holds::List { .. } if level == shape.present => {
            own.iter_mut().for_each(|cursor| cursor.entry += 1);
            out.extend(b"[]");
        }
        Holds::List { item, depth } => {
            out.push(b'[');
            spell_json(out, item, cursors);
            while let Cursor { leaf, entry, .. } = cursors[shape.leaves.start]
                && leaf.repetition.get(entry) == Some(depth)
            {
                out.push(b',');
                spell_json(out, item, cursors);
            }
            out.push(b']');
        }
        Holds::Record(parts) => {
            out.push(b'{');
            cell::push_record(out, parts, b',', |out, (name, part)| {
                put_json(out, name);
                out.push(b':');
                spell_json(out, part, cursors);
            });
            out.push(b'}');
        }
    }
    Some(Sort::Nested)
}

/// As in a JSON table, NaN is `null` and infinity is `"inf"`.
fn spell_json(out: &mut Vec<u8>, shape: &Shape, cursors: &mut [Cursor]) {
    let start = out.len();
    match spell(out, shape, cursors) {
        None => out.extend(b"null"),
        Some(Sort::Plain) if out[start..] == *b"NaN" => drop(out.splice(start.., *b"null")),
        Some(Sort::Plain) if !out[start..].ends_with(b"inf") => {}
        Some(Sort::Nested) => {}
        Some(Sort::Plain | Sort::Text | Sort::Moment) => {
            let text = cell::escaped(&out.split_off(start));
            put_json(out, &text);
        }
    }
}

// Writing to memory cannot fail.
fn put(out: &mut Vec<u8>, value: impl Display) {
    let _ = write!(out, "{value}");
}

fn put_json(out: &mut Vec<u8>, text: &str) {
    let _ = serde_json::to_writer(out, text);
}

fn put_plain(out: &mut Vec<u8>, text: &str) -> Sort {
    out.extend_from_slice(text.as_bytes());
    Sort::Plain
}

fn spell_value(out: &mut Vec<u8>, kind: Kind, values: &Values, at: usize) -> Option<Sort> {
    Some(match values {
        Values::Truth(values) => put_plain(out, if *values.get(at)? { "true" } else { "false" }),
        Values::Float(values) => put_plain(out, zmij::Buffer::new().format(*values.get(at)?)),
        Values::Double(values) => put_plain(out, zmij::Buffer::new().format(*values.get(at)?)),
        Values::Int32(values) if kind == Kind::Unsigned => spell_integer(out, kind, (*values.get(at)? as u32).into()),
        Values::Int32(values) => spell_integer(out, kind, (*values.get(at)?).into()),
        Values::Int64(values) => spell_integer(out, kind, *values.get(at)?),
        Values::Int96(values) => {
            let zoned = matches!(kind, Kind::Timestamp { zoned: true, .. });
            let _ = moment::timestamp(out, moment::split_int96(values.get(at)?), zoned);
            Sort::Moment
        }
        Values::Bytes(values) | Values::Fixed(values) => spell_bytes(out, kind, values.get(at)?),
    })
}

fn spell_integer(out: &mut Vec<u8>, kind: Kind, value: i64) -> Sort {
    let mut digits = itoa::Buffer::new();
    let _ = match kind {
        _ if moment::is_infinite(kind, value) => {
            put(out, if value < 0 { "-infinity" } else { "infinity" });
            return Sort::Text;
        }
        Kind::Date => moment::date(out, value),
        Kind::Time { unit } => moment::time(out, value, unit),
        Kind::Timestamp { unit, zoned } => moment::timestamp(out, moment::split(value, unit), zoned),
        Kind::Duration { unit } => moment::duration(out, value, unit),
        Kind::Unsigned => return put_plain(out, digits.format(value.cast_unsigned())),
        Kind::Decimal { scale } => return spell_decimal(out, digits.format(value), scale),
        _ => return put_plain(out, digits.format(value)),
    };
    Sort::Moment
}

/// The integer over 10 to the power of the scale.
fn spell_decimal(out: &mut Vec<u8>, integer: &str, scale: i32) -> Sort {
    let (sign, digits) = integer.split_at(integer.starts_with('-').into());
    let scale = usize::try_from(scale).unwrap_or(0);
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
    out.extend(sign.bytes().chain(if whole.is_empty() { "0" } else { whole }.bytes()));
    if scale > 0 {
        out.push(b'.');
        out.extend(std::iter::repeat_n(b'0', scale - fraction.len()).chain(fraction.bytes()));
    }
    Sort::Plain
}

fn spell_bytes(out: &mut Vec<u8>, kind: Kind, bytes: &[u8]) -> Sort {
    match (kind, bytes, bytes.as_chunks().0) {
        (Kind::Text, ..) => {
            out.extend_from_slice(bytes);
            Sort::Text
        }
        (Kind::Decimal { scale }, [first, ..], _) if bytes.len() <= 16 => {
            let sign = i128::from(first.cast_signed() >> 7);
            let integer = bytes.iter().fold(sign, |high, &byte| high << 8 | i128::from(byte));
            spell_decimal(out, itoa::Buffer::new().format(integer), scale)
        }
        (Kind::Decimal { scale }, ..) => {
            spell_decimal(out, &num_bigint::BigInt::from_signed_bytes_be(bytes).to_string(), scale)
        }
        (Kind::Long { signed }, ..) if bytes.len() == 16 => {
            let (integer, mut digits) =
                (bytes.iter().rfold(0, |high, &byte| high << 8 | u128::from(byte)), itoa::Buffer::new());
            put_plain(out, if signed { digits.format(integer.cast_signed()) } else { digits.format(integer) })
        }
        (Kind::Half, &[low, high], _) => {
            put_plain(out, zmij::Buffer::new().format(half::f16::from_le_bytes([low, high]).to_f64()))
        }
        (Kind::Interval, _, &[months, days, milliseconds]) => {
            let [months, days, milliseconds] = [months, days, milliseconds].map(i32::from_le_bytes);
            let seconds = f64::from(milliseconds) / MILLISECONDS as f64;
            match (months, days, milliseconds) {
                (0, ..) => put(out, format_args!("P{days}DT{seconds}S")),
                (_, 0, 0) => put(out, format_args!("P{months}M")),
                _ => put(out, format_args!("P{months}M{days}DT{seconds}S")),
            }
            Sort::Moment
        }
        _ => {
            bytes.iter().for_each(|byte| put(out, format_args!("{byte:02x}")));
            Sort::Text
        }
    }
}
