//! Priors as JSON.

use super::{ToJson, number, range_from_json, range_json};
use crate::{Interval, Law, Prior};
use serde_json::{Value, json};

impl ToJson for Prior {
    /// The prior as an object with its `family` and that family's arguments by name.
    fn to_json(&self) -> Value {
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
