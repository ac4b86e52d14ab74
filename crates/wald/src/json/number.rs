//! Numbers and ranges as JSON.

use crate::{Interval, Result};
use serde_json::Value;

/// A number as JSON: infinity is `"inf"`, and a value that does not exist is `null`.
pub(crate) fn number(value: f64) -> Value {
    if value.is_infinite() { value.to_string().into() } else { value.into() }
}

pub(crate) fn numbers(values: &[f64]) -> Value {
    values.iter().map(|value| number(*value)).collect()
}

pub(crate) fn from_number(value: &Value, name: &str) -> Result<f64> {
    match (value.as_f64(), value.as_str()) {
        (Some(value), _) => Ok(value),
        (_, Some("inf")) => Ok(f64::INFINITY),
        (_, Some("-inf")) => Ok(f64::NEG_INFINITY),
        _ => refuse!("`{name}` should be a number, not {value}"),
    }
}

pub(crate) fn to_numbers(value: &Value, name: &str) -> Result<Vec<f64>> {
    let Some(list) = value.as_array() else { refuse!("`{name}` should be a list of numbers") };
    list.iter().map(|value| from_number(value, name)).collect()
}

pub(crate) fn range_json(range: Interval) -> Value {
    numbers(&[range.low, range.high])
}

pub(crate) fn range_from_json(value: &Value) -> Result<Interval> {
    match to_numbers(value, "range")?[..] {
        [low, high] if low <= high => Ok(Interval::new(low, high)),
        _ => refuse!("`range` should be two numbers, the lower one first"),
    }
}
