//! Files saved by a release open in every later one, and give the answers that they gave then.

use crate::support::repository;
use serde_json::Value;
use std::process::Command;

#[test]
fn files_in_format_1_give_their_released_answers() {
    let folder = repository().join("crates/wald-cli/tests/saved/format-1");
    let answers = std::fs::read_to_string(folder.join("answers.jsonl")).unwrap();
    assert_eq!(answers.lines().count() + 1, folder.read_dir().unwrap().count(), "a saved file has no answer");
    for line in answers.lines() {
        let released: Value = serde_json::from_str(line).unwrap();
        let call: Vec<&str> = released["call"].as_array().unwrap().iter().flat_map(Value::as_str).collect();
        let done = Command::new(env!("CARGO_BIN_EXE_wald")).args(&call).current_dir(repository()).output().unwrap();
        assert!(done.status.success(), "{call:?}: {}", String::from_utf8_lossy(&done.stderr));
        let now: Value = serde_json::from_slice(&done.stdout).unwrap();
        for (row, fields) in released["rows"].as_array().unwrap().iter().enumerate() {
            for (name, then) in fields.as_object().unwrap() {
                let now = &now["rows"][row][name];
                assert!(agree(then, now), "{call:?}: row {row}'s {name} was {then}, and is {now}");
            }
        }
    }
}

fn agree(then: &Value, now: &Value) -> bool {
    match (then, now) {
        (Value::Array(then), Value::Array(now)) => {
            then.len() == now.len() && then.iter().zip(now).all(|(then, now)| agree(then, now))
        }
        _ => then == now || then.as_f64().zip(now.as_f64()).is_some_and(|(a, b)| (a - b).abs() <= 1e-8 * a.abs()),
    }
}
