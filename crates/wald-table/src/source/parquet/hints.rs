//! Arrow's type for a column whose files give it different ones.

use super::shape::{Kind, MICROSECONDS, MILLISECONDS};
use super::union::{Typed, integer, length};
use parquet::basic::Type as Stored;
use polars_arrow_format::ipc::{self, Type as Arrow};

/// A hint that is nested as this one is, and says only what these leaves mean. So it has no categories or zone names.
pub fn restate(hint: &ipc::Field, leaves: &mut std::slice::Iter<Typed>) -> ipc::Field {
    let children: Vec<_> = hint.children.iter().flatten().map(|child| restate(child, leaves)).collect();
    let type_ = match &hint.type_ {
        _ if children.is_empty() => leaves.next().map(arrow_type),
        Some(Arrow::FixedSizeList(_)) => Some(Arrow::List(Box::default())),
        Some(Arrow::Map(_)) => Some(Arrow::Map(Box::default())),
        nested => nested.clone(),
    };
    let (name, nullable) = (hint.name.clone(), hint.nullable);
    ipc::Field { name, nullable, type_, children: Some(children), dictionary: None, custom_metadata: None }
}

fn arrow_type(typed @ (leaf, kind): &Typed) -> Arrow {
    let int = |bit_width, is_signed| Arrow::Int(Box::new(ipc::Int { bit_width, is_signed }));
    let float = |precision| Arrow::FloatingPoint(Box::new(ipc::FloatingPoint { precision }));
    let named = |unit| match unit {
        1 => ipc::TimeUnit::Second,
        MILLISECONDS => ipc::TimeUnit::Millisecond,
        MICROSECONDS => ipc::TimeUnit::Microsecond,
        _ => ipc::TimeUnit::Nanosecond,
    };
    match *kind {
        Kind::Null => Arrow::Null(Box::default()),
        Kind::Plain(Stored::BOOLEAN) => Arrow::Bool(Box::default()),
        Kind::Half => float(ipc::Precision::Half),
        Kind::Plain(Stored::FLOAT) => float(ipc::Precision::Single),
        Kind::Plain(Stored::DOUBLE) => float(ipc::Precision::Double),
        Kind::Plain(_) | Kind::Unsigned => match (integer(typed), length(leaf)) {
            (Some((bits, signed)), _) => int(bits.into(), signed),
            (_, Some(byte_width)) => Arrow::FixedSizeBinary(Box::new(ipc::FixedSizeBinary { byte_width })),
            _ => Arrow::Binary(Box::default()),
        },
        Kind::Long { signed } => int(128, signed),
        Kind::Decimal { scale } => {
            let precision = leaf.get_precision();
            Arrow::Decimal(Box::new(ipc::Decimal {
                precision,
                scale,
                bit_width: if precision > 38 { 256 } else { 128 },
            }))
        }
        Kind::Date => Arrow::Date(Box::new(ipc::Date { unit: ipc::DateUnit::Day })),
        Kind::Time { unit } => {
            Arrow::Time(Box::new(ipc::Time { unit: named(unit), bit_width: if unit > MILLISECONDS { 64 } else { 32 } }))
        }
        Kind::Timestamp { unit, zoned } => {
            Arrow::Timestamp(Box::new(ipc::Timestamp { unit: named(unit), timezone: zoned.then(|| "UTC".into()) }))
        }
        Kind::Duration { unit } => Arrow::Duration(Box::new(ipc::Duration { unit: named(unit) })),
        Kind::Interval => Arrow::Interval(Box::new(ipc::Interval { unit: ipc::IntervalUnit::DayTime })),
        Kind::Text => Arrow::Utf8(Box::default()),
    }
}
