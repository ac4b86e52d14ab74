//! Priors and numbers as JSON.

use super::Prior;
use crate::Result;
use crate::distribution::Law;
use crate::numeric::interval::Interval;
use serde_json::{Value, json};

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

impl Prior {
    /// The prior as an object with its `family` and that family's arguments by name.
    pub fn to_json(&self) -> Value {
        match self {
            Self::Law(Law::Point(value)) => json!({"family": "discrete", "support": [value], "weights": [1.0]}),
            Self::Law(law) => {
                let (family, parameters) = law.parts();
                let parameters = parameters.into_iter().map(|(name, value)| (name, number(value)));
                [("family", family.into())].into_iter().chain(parameters).collect()
            }
            Self::Conjugate { mean, strength } => json!({"family": "conjugate", "mean": mean, "k": strength}),
            Self::Uniform(range) => json!({"family": "uniform", "a": range.low, "b": range.high}),
            Self::Density(density) => json!({"family": "density", "expression": density.text}),
            Self::LogDensity(density) => json!({"family": "logdensity", "expression": density.text}),
            Self::Flat => json!({"family": "flat"}),
            Self::Jeffreys => json!({"family": "jeffreys"}),
            Self::Discrete { support, weights } => {
                json!({"family": "discrete", "support": support, "weights": weights})
            }
            Self::Mixture(parts) => {
                let (weights, components): (Vec<f64>, Vec<Value>) =
                    parts.iter().map(|(w, p)| (*w, p.to_json())).unzip();
                json!({"family": "mixture", "weights": weights, "components": components})
            }
            Self::Truncated(prior, range) => {
                let mut object = prior.to_json();
                let inner = range_from_json(&object["range"]).unwrap_or(Interval::LINE);
                object["range"] = range_json(range.intersect(inner));
                object
            }
        }
    }
}
