//! Bad input: what keeps its rows, and what is refused.

use crate::calls::{estimate_with, options, try_estimate};
use crate::simulated::{choose, choose_with, normal_prior, under};
use serde_json::json;

const NAN: f64 = f64::NAN;
/// A sound test; one with a lone arm; with no control; with two; with an arm that is missing; and a row in no test.
const TABLE: [(&str, &[f64]); 4] = [
    ("test", &[1.0, 1.0, 2.0, 3.0, 3.0, 4.0, 4.0, 4.0, 5.0, 5.0, NAN]),
    ("arm", &[0.0, 1.0, 0.0, 1.0, 2.0, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0]),
    ("x", &[5.0, 9.0, 4.0, 7.0, 3.0, 6.0, 8.0, 2.0, 5.0, NAN, 4.0]),
    ("n", &[90.0; 11]),
];

#[test]
fn a_test_that_cannot_be_decided_keeps_its_rows_and_is_counted() {
    for prior in ["learn", "jeffreys"] {
        let result = choose("x ~ binomial(n)", &TABLE, &format!("--group test --control arm=0 --prior {prior}"));
        let decided: Vec<bool> =
            result["rows"].as_array().unwrap().iter().map(|row| !row["p_best"].is_null()).collect();
        assert_eq!(decided, [[true; 2].to_vec(), [false; 9].to_vec()].concat());
        let counts = json!({"total": 5, "decided": 1, "one_arm": 2, "no_control": 1, "several_controls": 1});
        assert_eq!(result["choice"]["tests"], counts);
        assert!(result["summary"].to_string().contains("4 of 5 tests could not be decided"));
    }
}

#[test]
fn an_arm_that_leads_for_want_of_data_is_said_to() {
    for (trials, text, led) in [(0.0, "", 1), (10.0, "", 1), (1e4, "", 0), (10.0, "--prior beta(1, 9)", 0)] {
        let result = choose("x ~ binomial(n)", &[("x", &[3.0, 0.0]), ("n", &[5e3, trials])], text);
        assert_eq!(result["choice"]["led_by_prior"], led, "{trials} {text}");
        assert_eq!(result["summary"].to_string().contains("has not done the best"), led == 1);
    }
}

#[test]
fn a_difference_with_no_mean_is_given_as_its_interval() {
    let table = [("arm", &[0.0, 0.0, 1.0, 1.0][..]), ("y", &[1.0, 2.0, 5.0, 7.0][..])];
    let summary = choose("y ~ normal", &table, "--pool-by arm --control arm=0 --loss absolute")["summary"].to_string();
    assert!(summary.contains("with no mean") && !summary.contains("NaN"), "{summary}");
}

#[test]
fn calls_that_have_no_answer_are_refused_with_a_remedy() {
    let choices = [
        ("--control arm=0", "more than one control"),
        ("--control arm=7", "no row has `7` in the column `arm`"),
        ("--control arm", "as in arm=A"),
        ("--group test --control arm=0 --where test > 1 --prior jeffreys", "none of the 4 tests is usable"),
        ("--where test == 2", "only one arm"),
        ("--freq n", "a row each"),
        ("--target theta*test", "orders the units by theta"),
        ("--group test --range 0..0.5", "--range does not apply to a two-level prior"),
    ];
    for (text, remedy) in choices {
        let error = choose_with("x ~ binomial(n)", &TABLE, &options(text).unwrap()).unwrap_err();
        assert!(error.message.contains(remedy), "{text}: {error}");
    }
    let estimates = [
        ("--top 2.5", "a whole number"),
        ("--top 0", "a whole number"),
        ("--top 11", "only 10 units"),
        ("--lowest", "--rank"),
        ("--rank --target 1-theta", "use --lowest"),
        ("--rank --rule raw", "--rank"),
        ("--group test --prior beta(1, 1)", "two-level prior"),
        ("--group test --where arm == 1", "no group has two usable rows"),
        ("--group test --pool-by arm", "differs within a sample"),
    ];
    for (text, remedy) in estimates {
        let error = try_estimate("x ~ binomial(n)", &TABLE, text).unwrap_err();
        assert!(error.message.contains(remedy), "{text}: {error}");
    }
}

#[test]
fn a_saved_prior_that_is_damaged_or_for_another_model_is_refused() {
    let refusal = |formula, saved| estimate_with(formula, &TABLE, &under(&saved, "--group test")).unwrap_err().message;
    assert!(refusal("x ~ binomial(n)", normal_prior(1.0, 1.0)).contains("a prior for `normal`"));
    assert!(refusal("x ~ normal(n)", normal_prior(1.0, 0.0)).contains("out of range"));
}
