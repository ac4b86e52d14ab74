//! R's values as JSON, and back.

use savvy::{NotAvailableValue, OwnedListSexp, OwnedLogicalSexp, OwnedRealSexp, OwnedStringSexp, Sexp, TypedSexp};
use serde_json::Value;

/// A vector of length 1 is one value, a list with names is an object, and a number that is not finite is text.
pub fn from_r(value: Sexp) -> Value {
    let real = |&number: &f64| if number.is_finite() { number.into() } else { number.to_string().into() };
    let mut items: Vec<Value> = match value.into_typed() {
        TypedSexp::Real(numbers) => numbers.iter().map(real).collect(),
        TypedSexp::Integer(numbers) => {
            numbers.iter().map(|&n| if n.is_na() { "NA".into() } else { n.into() }).collect()
        }
        TypedSexp::Logical(truths) => {
            truths.as_slice_raw().iter().map(|&n| if n.is_na() { "NA".into() } else { (n != 0).into() }).collect()
        }
        TypedSexp::String(texts) => texts.iter().map(Value::from).collect(),
        TypedSexp::List(list) if list.is_empty() || list.names_iter().any(|name| !name.is_empty()) => {
            return list.iter().map(|(name, item)| (name, from_r(item))).collect();
        }
        TypedSexp::List(list) => return list.values_iter().map(from_r).collect(),
        TypedSexp::Null(_) => return Value::Null,
        _ => return serde_json::json!({"an R object": "that has no meaning here"}),
    };
    if items.len() == 1 { items.remove(0) } else { items.into() }
}

/// What goes back to R.
pub enum Output {
    Json(Value),
    /// A number for each row: the value at its place, if there is an index, and otherwise its own.
    Column(Vec<f64>, Option<std::sync::Arc<Vec<u32>>>),
    Bytes(Vec<u8>),
    List(Vec<(String, Output)>),
}

/// A JSON number, in which infinity is "inf" and null is NA.
fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Null => Some(f64::na()),
        Value::String(text) if text == "inf" || text == "-inf" => text.parse().ok(),
        _ => value.as_f64(),
    }
}

fn list(items: Vec<(String, Output)>, named: bool) -> savvy::Result<Sexp> {
    let mut list = OwnedListSexp::new(items.len(), named)?;
    for (place, (name, item)) in items.into_iter().enumerate() {
        list.set_value(place, item.into_r()?)?;
        if named {
            list.set_name(place, &name)?;
        }
    }
    list.into()
}

/// A list whose items are all of one kind is a vector.
fn vector(items: &[Value]) -> savvy::Result<Sexp> {
    let worded = items.iter().all(Value::is_string) && items.iter().any(|item| number(item).is_none());
    if worded {
        OwnedStringSexp::try_from_iter(items.iter().flat_map(Value::as_str).collect::<Vec<_>>())?.into()
    } else if let Some(numbers) = items.iter().map(number).collect::<Option<Vec<f64>>>() {
        OwnedRealSexp::try_from_slice(numbers)?.into()
    } else if let Some(truths) = items.iter().map(Value::as_bool).collect::<Option<Vec<bool>>>() {
        OwnedLogicalSexp::try_from_slice(truths)?.into()
    } else {
        list(items.iter().map(|item| (String::new(), Output::Json(item.clone()))).collect(), false)
    }
}

impl Output {
    pub fn into_r(self) -> savvy::Result<Sexp> {
        let available = |value: f64| if value.is_nan() { f64::na() } else { value };
        match self {
            Self::Json(Value::Null) => ().try_into(),
            Self::Json(Value::Object(fields)) => {
                list(fields.into_iter().map(|(k, v)| (k, Self::Json(v))).collect(), true)
            }
            Self::Json(Value::Array(items)) if items.is_empty() => list(Vec::new(), false),
            Self::Json(Value::Array(items)) => vector(&items),
            Self::Json(one) => vector(&[one]),
            Self::Column(values, None) => OwnedRealSexp::try_from_iter(values.iter().copied().map(available))?.into(),
            Self::Column(values, Some(index)) => {
                OwnedRealSexp::try_from_iter(index.iter().map(|&place| available(values[place as usize])))?.into()
            }
            Self::Bytes(bytes) => bytes.try_into(),
            Self::List(items) => list(items, true),
        }
    }
}
