//! Counts that are hidden, left out or fractional.

use crate::calls::{column, estimate, number, try_estimate};
use crate::support::{Random, assert_close};
use crate::tables::{assert_refused, coverage, gamma, poisson, with_cells};
use serde_json::Value;

/// Rates with mean 1 and sd ½, their exposures and their counts.
fn areas(rows: usize, typical: f64, seed: u64) -> [Vec<f64>; 3] {
    let random = &mut Random(seed);
    let theta: Vec<f64> = (0..rows).map(|_| gamma(random, 4)).collect();
    let size: Vec<f64> = (0..rows).map(|_| typical * random.between(-1.5, 1.5).exp()).collect();
    let x = theta.iter().zip(&size).map(|(theta, size)| poisson(random, theta * size)).collect();
    [theta, size, x]
}

fn written(x: &[f64], hidden: impl Fn(f64) -> bool, cell: &str) -> Vec<String> {
    x.iter().map(|&x| if hidden(x) { cell.into() } else { x.to_string() }).collect()
}

#[track_caller]
fn assert_population(result: &Value, theta: &[f64], tolerance: f64) {
    assert_close(number(&result["population"]["mean"]["estimate"]), 1.0, tolerance);
    assert_close(number(&result["population"]["sd"]["estimate"]), 0.5, 2.0 * tolerance);
    assert_close(coverage(result, theta), 0.95, 0.025);
}

#[test]
fn the_whole_population_is_found_from_censored_counts() {
    for (rows, tolerance) in [(900, 0.07), (30_000, 0.015)] {
        let [theta, size, x] = areas(rows, 8.0, 1);
        let cells = written(&x, |x| (1.0..10.0).contains(&x), "1-9");
        let result = with_cells("x ~ poisson(size)", &cells, &[("size", &size)], "").unwrap();
        assert_population(&result, &theta, tolerance);
        assert_eq!(result["censored"], cells.iter().filter(|cell| *cell == "1-9").count() as f64);
    }
}

#[test]
fn the_whole_population_is_found_from_those_that_are_listed() {
    for (rows, least, tolerance) in [(2500, 1.0, 0.07), (60_000, 3.0, 0.03)] {
        let all = areas(rows, 2.0, 2);
        let listed = |column: &Vec<f64>| -> Vec<f64> {
            (0..rows).filter(|&row| all[2][row] >= least).map(|row| column[row]).collect()
        };
        let [theta, size, x] = all.each_ref().map(listed);
        let table = [("x", &x[..]), ("size", &size[..])];
        assert_population(&estimate("x ~ poisson(size)", &table, &format!("--truncated {least}..")), &theta, tolerance);
        assert_refused(
            try_estimate("x ~ poisson(size)", &table, ""),
            None,
            &["--censored", &format!("--truncated {least}..")],
        );
    }
}

#[test]
fn covariates_are_fitted_to_hidden_counts_too() {
    let (random, [theta, size, _]) = (&mut Random(3), areas(600, 8.0, 4));
    let z: Vec<f64> = theta.iter().map(|_| random.normal()).collect();
    let theta: Vec<f64> = theta.iter().zip(&z).map(|(theta, z)| theta * (0.5 * z).exp()).collect();
    let x: Vec<f64> = theta.iter().zip(&size).map(|(theta, size)| poisson(random, theta * size)).collect();
    let cells = written(&x, |x| x < 10.0, "<10");
    let result = with_cells("x ~ poisson(size)", &cells, &[("size", &size), ("z", &z)], "--covariates z").unwrap();
    assert_close(number(&result["prior"]["covariates"]["terms"][0]["coefficients"][0]), 0.5, 0.15);
    assert_close(coverage(&result, &theta), 0.95, 0.025);
}

#[test]
fn truncation_divides_the_likelihood_and_leaves_the_posterior() {
    let [whole, listed] =
        ["", " --truncated 1.."].map(|more| estimate("3 ~ poisson(2)", &[], &format!("--prior gamma(3, 2){more}")));
    assert_eq!(whole["rows"], listed["rows"]);
    // The chance of 0 is (2/(2 + 2))³.
    assert_close(number(&listed["log_likelihood"]), number(&whole["log_likelihood"]) - 0.875f64.ln(), 1e-10);
}

#[test]
fn every_spelling_of_a_range_means_the_same() {
    let cells = ["<10", "< 10", "<=9", "≤9", "0-9", "0–9", "0..9", "0 to 9", "suppressed", "", "-1"];
    let plan = "--prior gamma(3, 2) --censored Suppressed=0..9 --censored NA=..9 --censored -1=0..9";
    let means = column(&with_cells("x ~ poisson(6)", &cells, &[], plan).unwrap(), "estimate");
    means.iter().for_each(|mean| assert_close(*mean, 1.023_461_922_332_845_6, 1e-10));
}

#[test]
fn a_hidden_count_is_predicted_and_has_no_data_weight() {
    let result = with_cells("x ~ poisson(6)", &["<10", "4"], &[], "--prior gamma(3, 2) --predict 10").unwrap();
    assert_close(column(&result, "predicted")[0], 10.234_619_223_328_456, 1e-9);
    assert!(result["rows"][0]["data_weight"].is_null() && result["rows"][1]["data_weight"] == 0.75);
}

#[test]
fn words_and_impossible_ranges_are_refused_where_they_are() {
    let trials = [("n", &[20.0, 3.0, 20.0][..])];
    let with = |cell: &str, text: &str| with_cells("x ~ binomial(n)", &["5", cell, "7"], &trials, text);
    assert_refused(with("Suppressed", ""), Some(1), &["column `x`", "--censored 'Suppressed="]);
    assert_refused(with("unknown", ""), Some(1), &["column `x`", "--missing"]);
    assert_refused(with("5-9", ""), Some(1), &["column `x`", "5..9", "0..3"]);
    assert_refused(with("9-5", ""), Some(1), &["column `x`"]);
    assert_refused(with("S", "--censored S=-5..-1"), Some(1), &["column `x`", "-5..-1"]);
    assert_refused(with("1", "--truncated 2.."), Some(1), &["column `x`", "--truncated"]);
    assert_refused(with("<3", "--pool"), None, &["cannot be pooled"]);
    assert_refused(with("<3", "--rule raw"), Some(1), &["column `x`", "range"]);
    assert_refused(with("S", "--censored S"), None, &["WORD=A..B"]);
    assert_refused(with_cells("x ~ poisson", &["<5"; 9], &[], ""), None, &["every count is hidden"]);
    assert_refused(with_cells("x ~ poisson", &["3", "4", "<99999"], &[], ""), None, &["10000"]);
}

#[test]
fn blanks_among_large_counts_are_doubted_in_a_table_of_any_size() {
    let failed = |x: &[f64], text: &str| {
        let result = estimate("x ~ poisson", &[("x", x)], text);
        result["checks"].as_array().unwrap().iter().any(|check| check["name"] == "blanks" && check["passed"] == false)
    };
    assert!(failed(&[12.0, f64::NAN, 40.0, 15.0], ""));
    assert!(failed(&[12.0, f64::NAN, 40.0, 0.0], ""));
    assert!(!failed(&[12.0, f64::NAN, 40.0, 15.0], "--truncated 0.."));
    assert!(!failed(&[12.0, f64::NAN, 1.0, 0.0], ""));

    let [_, size, x] = areas(2000, 8.0, 5);
    let blanked: Vec<f64> = x.iter().map(|&x| if (1.0..10.0).contains(&x) { f64::NAN } else { x }).collect();
    let result = try_estimate("x ~ poisson(size)", &[("x", &blanked), ("size", &size)], "");
    assert_refused(result, None, &["--censored '=1..9'"]);
}

#[test]
fn complete_counts_raise_no_alarm() {
    for seed in 0..400 {
        let random = &mut Random(seed);
        let (rows, typical) = (random.between(1.5, 6.5).exp() as usize, random.between(-1.0, 4.0).exp());
        let [_, size, x] = areas(rows, typical, seed);
        assert!(
            !wald::incomplete::SmallCounts::of(&wald::posterior::Sample { x, size }, None, false, false).are_absent()
        );
    }
}

#[test]
fn fractional_counts_are_taken_and_rates_are_not() {
    let weighted = [("x", &[2.5, 0.25][..]), ("n", &[10.5, 4.0][..])];
    let means = column(&estimate("x ~ binomial(n)", &weighted, "--prior beta(1, 2)"), "estimate");
    assert_close(means[0], 3.5 / 13.5, 1e-14);
    assert_refused(try_estimate("n ~ binomial(x)", &weighted, "--prior flat"), Some(0), &["column `n`", "more than"]);

    let [_, size, x] = areas(80, 30.0, 6);
    for scale in [0.01, 1000.0] {
        let rate: Vec<f64> = x.iter().zip(&size).map(|(x, size)| scale * x / size).collect();
        let result = try_estimate("rate ~ poisson(size)", &[("rate", &rate), ("size", &size)], "");
        assert_refused(result, Some(0), &["column `rate`", "looks like a rate"]);
    }
}
