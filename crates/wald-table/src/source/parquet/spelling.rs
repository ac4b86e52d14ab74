//! Arrow's values as numbers, and as typed text.

use crate::error::Fault;
use crate::text::cell;
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, temporal_conversions as when};
use arrow_schema::{DataType, TimeUnit};
use std::fmt::{Debug, Display};
use std::io::Write;
use std::ops::Range;

/// The values of a column of integers or floats, with NaN for null.
pub fn numbers(array: &ArrayRef) -> Option<Vec<f64>> {
    fn floats<T: ArrowPrimitiveType>(array: &ArrayRef, float: fn(T::Native) -> f64) -> Vec<f64> {
        array.as_primitive::<T>().iter().map(|value| value.map_or(f64::NAN, float)).collect()
    }
    // Rarer types are read from their text.
    Some(match array.data_type() {
        DataType::Int32 => floats::<Int32Type>(array, f64::from),
        DataType::Int64 => floats::<Int64Type>(array, |value| value as f64),
        DataType::UInt32 => floats::<UInt32Type>(array, f64::from),
        DataType::Float32 => floats::<Float32Type>(array, f64::from),
        DataType::Float64 => floats::<Float64Type>(array, f64::from),
        _ => return None,
    })
}

/// Columns as typed text.
pub fn render(columns: &[ArrayRef], rows: usize) -> Result<Vec<u8>, Fault> {
    let speller = |array| {
        Speller::of(array).map_err(|kind| {
            Fault::in_row(0, format!("a column of type {kind} has no text. Write Parquet to keep such a column."))
        })
    };
    let spellers = columns.iter().map(|array| speller(&**array)).collect::<Result<Vec<_>, _>>()?;
    let (mut text, mut spelt) = (Vec::new(), Vec::new());
    for row in 0..rows {
        cell::push_record(&mut text, &spellers, b',', |out, speller| {
            spelt.clear();
            match (speller.spell)(&mut spelt, row) {
                None => {}
                Some(Sort::Plain | Sort::Moment) => out.extend_from_slice(&spelt),
                Some(Sort::Text | Sort::Nested) => cell::push_typed(out, &spelt),
            }
        });
        text.push(b'\n');
    }
    Ok(text)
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

/// Writes a row's value, unless it is null.
type Spell<'a> = Box<dyn Fn(&mut Vec<u8>, usize) -> Option<Sort> + 'a>;

struct Speller<'a> {
    spell: Spell<'a>,
}

fn put(out: &mut Vec<u8>, value: impl Display) {
    // Writing to memory cannot fail.
    let _ = write!(out, "{value}");
}

/// A date or time. One that the calendar cannot hold is given as its stored number.
fn put_moment(out: &mut Vec<u8>, moment: Option<impl Debug>, stored: i64) {
    match moment {
        Some(moment) => put(out, format_args!("{moment:?}")),
        None => put(out, stored),
    }
}

impl<'a> Speller<'a> {
    fn new(array: &'a dyn Array, sort: Sort, write: impl Fn(&mut Vec<u8>, usize) + 'a) -> Self {
        let spell = move |out: &mut Vec<u8>, row| {
            array.is_valid(row).then(|| {
                write(out, row);
                sort
            })
        };
        Speller { spell: Box::new(spell) }
    }

    /// The speller for a column, or else the type that has none.
    fn of(array: &'a dyn Array) -> Result<Self, &'a DataType> {
        use {DataType as Is, TimeUnit::*};
        macro_rules! each {
            ($kind:ty, $sort:ident, |$out:ident, $value:ident| $write:expr) => {{
                let values = array.as_primitive::<$kind>();
                Self::new(array, Sort::$sort, move |$out, row| {
                    let $value = values.value(row);
                    $write
                })
            }};
        }
        macro_rules! integer {
            ($kind:ty) => {
                each!($kind, Plain, |out, value| put(out, value))
            };
        }
        macro_rules! decimal {
            ($kind:ty) => {
                Self::new(array, Sort::Plain, |out, row| put(out, array.as_primitive::<$kind>().value_as_string(row)))
            };
        }
        macro_rules! moment {
            ($kind:ty, $as_moment:ident, $zone:expr) => {
                each!($kind, Moment, |out, value| {
                    put_moment(out, when::$as_moment::<$kind>(value.into()), value.into());
                    put(out, $zone)
                })
            };
        }
        macro_rules! duration {
            ($kind:ty) => {
                each!($kind, Moment, |out, value| match when::as_duration::<$kind>(value) {
                    Some(duration) => put(out, duration),
                    None => put(out, value),
                })
            };
        }
        let text = |text: fn(&'a dyn Array, usize) -> &'a str| {
            Self::new(array, Sort::Text, move |out, row| put(out, text(array, row)))
        };
        let hexadecimal = |bytes: fn(&'a dyn Array, usize) -> &'a [u8]| {
            let write = move |out: &mut Vec<u8>, row| {
                bytes(array, row).iter().for_each(|byte| put(out, format_args!("{byte:02x}")))
            };
            Self::new(array, Sort::Text, write)
        };
        // Times with a zone are stored in UTC, and are written so.
        let zone = if matches!(array.data_type(), Is::Timestamp(_, Some(_))) { "Z" } else { "" };
        Ok(match array.data_type() {
            Is::Null => Speller { spell: Box::new(|_, _| None) },
            Is::Boolean => Self::new(array, Sort::Plain, |out, row| put(out, array.as_boolean().value(row))),
            Is::Int8 => integer!(Int8Type),
            Is::Int16 => integer!(Int16Type),
            Is::Int32 => integer!(Int32Type),
            Is::Int64 => integer!(Int64Type),
            Is::UInt8 => integer!(UInt8Type),
            Is::UInt16 => integer!(UInt16Type),
            Is::UInt32 => integer!(UInt32Type),
            Is::UInt64 => integer!(UInt64Type),
            Is::Float16 => each!(Float16Type, Plain, |out, value| put(out, zmij::Buffer::new().format(value.to_f64()))),
            Is::Float32 => each!(Float32Type, Plain, |out, value| put(out, zmij::Buffer::new().format(value))),
            Is::Float64 => each!(Float64Type, Plain, |out, value| put(out, zmij::Buffer::new().format(value))),
            Is::Decimal32(..) => decimal!(Decimal32Type),
            Is::Decimal64(..) => decimal!(Decimal64Type),
            Is::Decimal128(..) => decimal!(Decimal128Type),
            Is::Decimal256(..) => decimal!(Decimal256Type),
            Is::Date32 => moment!(Date32Type, as_date, ""),
            Is::Date64 => moment!(Date64Type, as_datetime, ""),
            Is::Time32(Second) => moment!(Time32SecondType, as_time, ""),
            Is::Time32(_) => moment!(Time32MillisecondType, as_time, ""),
            Is::Time64(Microsecond) => moment!(Time64MicrosecondType, as_time, ""),
            Is::Time64(_) => moment!(Time64NanosecondType, as_time, ""),
            Is::Timestamp(Second, _) => moment!(TimestampSecondType, as_datetime, zone),
            Is::Timestamp(Millisecond, _) => moment!(TimestampMillisecondType, as_datetime, zone),
            Is::Timestamp(Microsecond, _) => moment!(TimestampMicrosecondType, as_datetime, zone),
            Is::Timestamp(Nanosecond, _) => moment!(TimestampNanosecondType, as_datetime, zone),
            Is::Duration(Second) => duration!(DurationSecondType),
            Is::Duration(Millisecond) => duration!(DurationMillisecondType),
            Is::Duration(Microsecond) => duration!(DurationMicrosecondType),
            Is::Duration(Nanosecond) => duration!(DurationNanosecondType),
            Is::Interval(arrow_schema::IntervalUnit::YearMonth) => {
                each!(IntervalYearMonthType, Moment, |out, value| put(out, format_args!("P{value}M")))
            }
            Is::Interval(arrow_schema::IntervalUnit::DayTime) => each!(IntervalDayTimeType, Moment, |out, value| {
                put(out, format_args!("P{}DT{}S", value.days, f64::from(value.milliseconds) / 1e3))
            }),
            Is::Utf8 => text(|array, row| array.as_string::<i32>().value(row)),
            Is::LargeUtf8 => text(|array, row| array.as_string::<i64>().value(row)),
            Is::Utf8View => text(|array, row| array.as_string_view().value(row)),
            Is::Binary => hexadecimal(|array, row| array.as_binary::<i32>().value(row)),
            Is::LargeBinary => hexadecimal(|array, row| array.as_binary::<i64>().value(row)),
            Is::BinaryView => hexadecimal(|array, row| array.as_binary_view().value(row)),
            Is::FixedSizeBinary(_) => hexadecimal(|array, row| array.as_fixed_size_binary().value(row)),
            _ => return Self::of_nested(array),
        })
    }

    fn of_nested(array: &'a dyn Array) -> Result<Self, &'a DataType> {
        let between = |offsets: &[i32], row: usize| offsets[row] as usize..offsets[row + 1] as usize;
        match array.data_type() {
            DataType::Dictionary(..) => {
                let dictionary = array.as_any_dictionary();
                let keys = if dictionary.values().is_empty() { Vec::new() } else { dictionary.normalized_keys() };
                let values = Self::of(dictionary.values())?;
                let spell =
                    move |out: &mut Vec<u8>, row| array.is_valid(row).then(|| (values.spell)(out, keys[row]))?;
                Ok(Speller { spell: Box::new(spell) })
            }
            DataType::List(_) => {
                let list = array.as_list::<i32>();
                Self::list(array, list.values(), move |row| between(list.offsets(), row))
            }
            DataType::LargeList(_) => {
                let list = array.as_list::<i64>();
                Self::list(array, list.values(), |row| list.offsets()[row] as usize..list.offsets()[row + 1] as usize)
            }
            DataType::FixedSizeList(_, size) => {
                let size = *size as usize;
                Self::list(array, array.as_fixed_size_list().values(), move |row| row * size..(row + 1) * size)
            }
            DataType::Map(..) => {
                let map = array.as_map();
                Self::list(array, map.entries(), move |row| between(map.offsets(), row))
            }
            DataType::Struct(fields) => {
                let parts = array.as_struct().columns().iter().map(|part| Self::of(part));
                let parts = parts.collect::<Result<Vec<_>, _>>()?;
                Ok(Self::new(array, Sort::Nested, move |out, row| {
                    out.push(b'{');
                    cell::push_record(out, fields.iter().zip(&parts), b',', |out, (field, part)| {
                        put(out, format_args!("{}:", serde_json::Value::from(field.name().as_str())));
                        part.push_json(out, row);
                    });
                    out.push(b'}');
                }))
            }
            other => Err(other),
        }
    }

    fn list(
        array: &'a dyn Array,
        items: &'a dyn Array,
        of_row: impl Fn(usize) -> Range<usize> + 'a,
    ) -> Result<Self, &'a DataType> {
        let items = Self::of(items)?;
        Ok(Self::new(array, Sort::Nested, move |out, row| {
            out.push(b'[');
            cell::push_record(out, of_row(row), b',', |out, item| items.push_json(out, item));
            out.push(b']');
        }))
    }

    fn push_json(&self, out: &mut Vec<u8>, row: usize) {
        let start = out.len();
        match (self.spell)(out, row) {
            None => put(out, "null"),
            Some(Sort::Plain | Sort::Nested) => {}
            Some(Sort::Text | Sort::Moment) => {
                let text = cell::escaped(&out.split_off(start));
                put(out, serde_json::Value::String(text));
            }
        }
    }
}
