//! Tables with words among their numbers, and the draws that fill them.

use crate::calls::{Faults, column, number, options};
use crate::support::Random;
use serde_json::Value;
use wald::{Column, Detail, Estimate, Frame, Result};

/// The results for a table whose first column, `x`, is text. An empty cell is missing.
pub fn with_cells(formula: &str, cells: &[impl AsRef<str>], others: &[(&str, &[f64])], text: &str) -> Result<Value> {
    let plan = Estimate::new(formula, &options(text)?)?;
    let levels: Vec<String> = cells.iter().map(|cell| cell.as_ref().into()).collect();
    let codes: Vec<u32> = (0..).zip(&levels).map(|(row, cell)| if cell.is_empty() { u32::MAX } else { row }).collect();
    let find = |need: &wald::Need| match others.iter().find(|(name, _)| *name == need.name) {
        Some((_, values)) => Column::Numbers(values),
        None => Column::Labels { codes: &codes, levels: &levels },
    };
    let frame = Frame { rows: cells.len(), columns: plan.needs().iter().map(find).collect() };
    let (fit, rows) = plan.fit_and_apply(&frame, Detail::Full)?;
    Ok(serde_json::to_value(fit.to_json(&rows)).unwrap())
}

/// Asserts that a call is refused at this row, counted from 0, with each of these words.
#[track_caller]
pub fn assert_refused(result: Result<Value>, row: Option<usize>, words: &[&str]) {
    let error = result.expect_err("it was answered");
    assert!(error.row == row && words.iter().all(|word| error.message.contains(word)), "{error}");
}

/// The share of true values that lie in their intervals.
pub fn coverage(result: &Value, theta: &[f64]) -> f64 {
    let (lower, upper) = (column(result, "lower"), column(result, "upper"));
    (0..theta.len()).filter(|&row| lower[row] <= theta[row] && theta[row] <= upper[row]).count() as f64
        / theta.len() as f64
}

/// A gamma variable with a whole shape and a mean of 1.
pub fn gamma(random: &mut Random, shape: usize) -> f64 {
    (0..shape).map(|_| -random.uniform().ln()).sum::<f64>() / shape as f64
}

pub fn poisson(random: &mut Random, mean: f64) -> f64 {
    let (mut count, mut time) = (0.0, gamma(random, 1));
    while time < mean {
        count += 1.0;
        time += gamma(random, 1);
    }
    count
}

#[test]
fn posteriors_match_mpmath() {
    let mut faults = Faults::default();
    for line in include_str!("posteriors.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let [model, cell, text] = ["model", "cell", "options"].map(|name| case[name].as_str().unwrap());
        let result = match cell.parse::<f64>() {
            Ok(_) => crate::calls::estimate(&format!("{cell} ~ {model}"), &[], text),
            Err(_) => with_cells(&format!("x ~ {model}"), &[cell], &[], text).unwrap(),
        };
        let sd = number(&case["posterior_sd"]);
        for (name, floor) in [("estimate", sd), ("posterior_sd", 0.0), ("lower", sd), ("upper", sd), ("p_above", 0.0)] {
            faults.compare(
                &format!("{name} of {cell} ~ {model}"),
                &result["rows"][0][name],
                number(&case[name]),
                1e-9,
                floor,
            );
        }
        faults.compare(line, &result["log_likelihood"], number(&case["log_likelihood"]), 1e-9, 1.0);
    }
}
