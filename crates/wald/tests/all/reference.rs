//! Values from mpmath, written by `tests/reference/generate.py`.

use crate::calls::{Faults, number, try_estimate, try_risk};
use serde_json::{Map, Value};

fn check(group: &str) {
    let path = format!("{}/tests/reference/{group}.jsonl", env!("CARGO_MANIFEST_DIR"));
    let mut faults = Faults::default();
    for line in std::fs::read_to_string(path).unwrap().lines() {
        let mut case: Map<String, Value> = serde_json::from_str(line).unwrap();
        let [call, expect, tail_tolerance] =
            ["call", "expect", "tail_tolerance"].map(|name| case.remove(name).unwrap_or_default());
        let word = |value: &Value| value.as_str().map_or(value.to_string(), String::from);
        let options =
            case.iter().map(|(name, value)| format!("--{name} {}", word(value))).collect::<Vec<_>>().join(" ");
        let call = word(&call);
        let result = if call.contains('~') { try_estimate(&call, &[], &options) } else { try_risk(&call, &options) };
        let Ok(result) = result.map_err(|error| faults.check(false, || format!("{call} {options}: {error}"))) else {
            continue;
        };
        for (path, expected) in expect.as_object().unwrap() {
            let tolerance = tail_tolerance.as_f64().filter(|_| path.contains("/p_")).unwrap_or(1e-9);
            let floor = if path == "/log_likelihood" { 1.0 } else { 1e-290 };
            let got = result.pointer(path).unwrap_or(&Value::Null);
            faults.compare(&format!("{call} {options} {path}"), got, number(expected), tolerance, floor);
        }
    }
}

#[test]
fn conjugate_posteriors_are_right_for_every_shape_and_far_into_the_tails() {
    check("shapes");
}

#[test]
fn each_loss_and_target_gives_the_bayes_action() {
    check("decisions");
}

#[test]
fn narrow_modes_second_modes_and_far_truncations_are_found() {
    check("hard_posteriors");
}

#[test]
fn predictions_follow_the_posterior_predictive_distribution() {
    check("predictions");
}

#[test]
fn risks_are_right_across_kinks_and_jumps() {
    check("risks");
}
