//! One file's values, in the type that its folder has for them.

use super::leaf::{Strings, Values};
use super::moment::split_int96;
use super::shape::{Kind, NANOSECONDS};
use super::union::{Typed, length};
use parquet::basic::Type as Stored;

/// The same values in a type that is at least as wide, unless one of them would change.
pub fn widen(values: Values, from: &Typed, to: &Typed) -> Option<Values> {
    let unit = |kind| match kind {
        Kind::Timestamp { unit, .. } | Kind::Duration { unit } => i128::from(unit),
        _ => 1,
    };
    let (stored, factor) = (to.0.get_physical_type(), unit(to.1) / unit(from.1));
    if from.0.get_physical_type() == stored && length(&from.0) == length(&to.0) && factor == 1 {
        return Some(values);
    }
    let unsigned = from.1 == Kind::Unsigned;
    let integers: Vec<i128> = match values {
        Values::Int32(values) if unsigned => values.iter().map(|value| value.cast_unsigned().into()).collect(),
        Values::Int64(values) if unsigned => values.iter().map(|value| value.cast_unsigned().into()).collect(),
        Values::Int32(values) => values.iter().map(|&value| i128::from(value) * factor).collect(),
        Values::Int64(values) => values.iter().map(|&value| i128::from(value) * factor).collect(),
        Values::Int96(values) => {
            let step = i128::from(NANOSECONDS) / unit(to.1);
            let join = |(seconds, rest): (i64, u32)| {
                (i128::from(rest) % step == 0).then(|| i128::from(seconds) * unit(to.1) + i128::from(rest) / step)
            };
            values.iter().map(split_int96).map(join).collect::<Option<_>>()?
        }
        Values::Bytes(strings) | Values::Fixed(strings) => match stored {
            Stored::BYTE_ARRAY => return Some(Values::Bytes(strings)),
            Stored::FIXED_LEN_BYTE_ARRAY => return resized(strings.iter(), length(&to.0)? as usize).map(Values::Fixed),
            _ => resized(strings.iter(), 16)?.iter().flat_map(<[u8; 16]>::try_from).map(i128::from_be_bytes).collect(),
        },
        Values::Truth(_) | Values::Float(_) | Values::Double(_) => return None,
    };
    let (each, bytes) = (integers.iter().copied(), integers.iter().map(|value| value.to_be_bytes()));
    Some(match stored {
        _ if integers.is_empty() => Values::new(stored),
        Stored::INT32 => Values::Int32(each.map(|value| value.try_into().ok()).collect::<Option<_>>()?),
        Stored::INT64 => Values::Int64(each.map(|value| value.try_into().ok()).collect::<Option<_>>()?),
        Stored::DOUBLE => {
            let exact = |value: i128| Some(value as f64).filter(|&float| float as i128 == value);
            Values::Double(each.map(exact).collect::<Option<_>>()?)
        }
        Stored::BYTE_ARRAY => Values::Bytes(resized(bytes, 16)?),
        Stored::FIXED_LEN_BYTE_ARRAY => Values::Fixed(resized(bytes, length(&to.0)? as usize)?),
        _ => return None,
    })
}

/// The integers of decimals, whose high byte is first, in this many bytes each.
fn resized(integers: impl Iterator<Item = impl AsRef<[u8]>>, size: usize) -> Option<Strings> {
    let sign = |bytes: &[u8]| bytes.first().map_or(0, |first| (first.cast_signed() >> 7).cast_unsigned());
    let (mut strings, mut sized) = (Strings::default(), Vec::new());
    for integer in integers {
        let (bytes, fill) = (integer.as_ref(), sign(integer.as_ref()));
        let (spare, kept) = bytes.split_at(bytes.len().saturating_sub(size));
        if sign(kept) != fill || spare.iter().any(|&byte| byte != fill) {
            return None;
        }
        sized.clear();
        sized.resize(size - kept.len(), fill);
        sized.extend_from_slice(kept);
        strings.push(&sized);
    }
    Some(strings)
}
