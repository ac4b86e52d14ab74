//! `estimate` and `risk`, called with options written as on the command line.

use serde_json::Value;
use std::collections::BTreeMap;
use wald::{Options, Result};

pub type Table<'a> = &'a [(&'a str, &'a [f64])];

/// The options in `--prior beta(2, 3) --pool`. A value may hold spaces.
pub fn options(text: &str) -> Result<Options> {
    let (mut options, mut given) = (Options::default(), BTreeMap::<String, Vec<Value>>::new());
    for option in format!(" {text}").split(" --").skip(1) {
        let (name, value) = option.split_once(' ').unwrap_or((option, ""));
        let values = given.entry(name.into()).or_default();
        values.push(if value.is_empty() { true.into() } else { value.into() });
    }
    for (name, mut values) in given {
        options.set(&name, &if values.len() == 1 { values.remove(0) } else { values.into() })?;
    }
    Ok(options)
}

/// The same options, with every `@name` standing for this text.
pub fn with_saved(mut options: Options, saved: String) -> Options {
    options.scope.open = Some(std::sync::Arc::new(move |_| Ok(saved.clone())));
    options
}

pub fn estimate_with(formula: &str, table: Table, options: &Options) -> Result<Value> {
    let (fit, rows) = wald::estimate(formula, table, options)?;
    Ok(serde_json::to_value(fit.to_json(&rows)).unwrap())
}

pub fn try_estimate(formula: &str, table: Table, text: &str) -> Result<Value> {
    estimate_with(formula, table, &options(text)?)
}

#[track_caller]
pub fn estimate(formula: &str, table: Table, text: &str) -> Value {
    try_estimate(formula, table, text).unwrap_or_else(|error| panic!("{formula} {text}: {error}"))
}

/// The one row of a formula that names no column.
#[track_caller]
pub fn row(formula: &str, text: &str) -> Value {
    estimate(formula, &[], text)["rows"][0].take()
}

pub fn try_risk(model: &str, text: &str) -> Result<Value> {
    Ok(wald::risk(model, &options(text)?)?.to_json())
}

#[track_caller]
pub fn risk(model: &str, text: &str) -> Value {
    try_risk(model, text).unwrap_or_else(|error| panic!("{model} {text}: {error}"))
}

/// A JSON number, with `"inf"` as infinity and `null` as NaN.
pub fn number(value: &Value) -> f64 {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).unwrap_or(f64::NAN)
}

/// One field of every row.
pub fn column(result: &Value, name: &str) -> Vec<f64> {
    result["rows"].as_array().unwrap().iter().map(|row| number(&row[name])).collect()
}

/// Gathers every fault, so that one run shows them all, and fails when it is dropped.
#[derive(Default)]
pub struct Faults(Vec<String>);

impl Faults {
    pub fn check(&mut self, holds: bool, fault: impl FnOnce() -> String) {
        self.0.extend((!holds).then(fault));
    }

    /// Checks that a field is within `tolerance` of what is expected, relative to that or to `floor`.
    pub fn compare(&mut self, call: &str, got: &Value, expected: f64, tolerance: f64, floor: f64) {
        let error = (number(got) - expected).abs() / expected.abs().max(floor);
        let holds = error <= tolerance || number(got) == expected || got.is_null() && expected.is_nan();
        self.check(holds, || format!("{call}: got {got}, expected {expected:e}, off by {error:.1e}"));
    }
}

impl Drop for Faults {
    fn drop(&mut self) {
        assert!(self.0.is_empty() || std::thread::panicking(), "{} faults:\n{}", self.0.len(), self.0.join("\n"));
    }
}
