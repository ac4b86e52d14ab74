//! Finitely many actions, randomised rules, and the sizes of tests.

#[path = "../support/calls.rs"]
pub mod calls;
mod design;
mod estimates;
mod minimax;
mod not_convex;
mod risks;
#[path = "../support/support.rs"]
pub mod support;

use serde_json::Value;

/// The binomial probabilities of 0 to n, by Pascal's rule.
fn binomial(n: usize, theta: f64) -> Vec<f64> {
    (0..n).fold(vec![1.0], |p, _| {
        let at = |x: usize| p.get(x).copied().unwrap_or(0.0);
        (0..=p.len()).map(|x| (1.0 - theta) * at(x) + theta * at(x.wrapping_sub(1))).collect()
    })
}

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(calls::number).collect()
}

#[track_caller]
fn assert_refused<T>(result: wald::Result<T>, words: &str) {
    let message = result.err().expect("it was not refused").to_string();
    assert!(message.contains(words), "`{words}` is not in: {message}");
}
