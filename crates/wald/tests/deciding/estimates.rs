//! Each row's action.

use crate::assert_refused;
use crate::calls::{column, estimate, number, row, try_estimate};
use crate::support::{Random, assert_close};

#[test]
fn the_bayes_action_has_the_least_expected_loss() {
    let found = row("1 ~ normal(1)", "--prior normal(0,1) --action ship=max(-theta,0) --action hold=max(theta,0)");
    assert_eq!(found["action"], "ship");
    // E (−θ)⁺ under normal(½, √½), from mpmath. The other loss is more by the mean.
    assert_close(number(&found["expected_loss"]), 0.099_820_614_187_122_86, 1e-12);
    assert_close(number(&found["loss_hold"]), 0.599_820_614_187_122_9, 1e-12);
}

#[test]
fn the_closed_form_agrees_with_quadrature() {
    let losses = [
        "max(theta - 0.3, 0)",
        "2*abs(theta - 0.4) + (theta > 0.2)/3",
        "if(theta < 0.25, 3*(0.25 - theta), min(theta, 0.6))",
        "(theta >= 0.1 and theta < 0.5)*7 + (1 + sign(theta - 0.35))",
    ];
    let calls = [
        ("7 ~ binomial(20)", "0.5*beta(2,3) + 0.3*beta(30,20) + 0.2*point(0.3)"),
        ("0.2 ~ normal(0.1)", "normal(0.5, 0.3)"),
        ("3 ~ poisson(10)", "gamma(0.5, 1)"),
    ];
    for ((formula, prior), loss) in calls.into_iter().flat_map(|call| losses.map(|loss| (call, loss))) {
        let found = row(formula, &format!("--prior {prior} --action straight={loss} --action curved=sqrt(({loss})^2)"));
        assert_close(number(&found["loss_straight"]), number(&found["loss_curved"]), 1e-10);
    }
}

#[test]
fn each_row_has_its_own_costs() {
    let table = [("x", &[7.0, 7.0, 7.0, f64::NAN][..]), ("fee", &[1.0, 5.0, f64::NAN, 1.0]), ("stock", &[10.0; 4])];
    let actions = "--prior beta(2,3) --action inspect=fee --action leave=stock*theta";
    let result = estimate("x ~ binomial(20)", &table, actions);
    let taken: Vec<_> = (0..4).map(|row| result["rows"][row]["action"].as_str()).collect();
    assert_eq!(taken, [Some("inspect"), Some("leave"), None, None]);
    assert_close(column(&result, "expected_loss")[1], 3.6, 1e-12);
    let negative = [("x", &[7.0, 7.0][..]), ("fee", &[1.0, -1.0]), ("stock", &[1.0; 2])];
    assert_refused(try_estimate("x ~ binomial(20)", &negative, actions), "row 2: the loss of `inspect`");
}

#[test]
fn a_rule_that_randomises_gives_its_probabilities_and_no_action() {
    let text = "--rule minimax --action adopt=max(0.3-theta,0) --action keep=max(theta-0.3,0)";
    let result = estimate("x ~ binomial(20)", &[("x", &[5.0, 6.0, 7.0])], text);
    let taken: Vec<_> = (0..3).map(|row| result["rows"][row]["action"].as_str()).collect();
    assert_eq!(taken, [Some("keep"), None, Some("adopt")]);
    // From a linear program in SciPy.
    assert_close(column(&result, "p_adopt")[1], 0.640_49, 2e-5);
    let estimator = row("1 ~ binomial(2)", "--rule minimax --loss within(0.1)");
    assert!(estimator["estimate"].is_null() && estimator["lottery"].as_str().unwrap().contains("with probability"));
}

#[test]
fn the_shares_of_states_are_learnt_and_the_expected_loss_is_the_real_one() {
    let mut random = Random(5);
    let truth: Vec<f64> = (0..20_000).map(|_| 2.0 * f64::from(random.uniform() < 0.2)).collect();
    let x: Vec<f64> = truth.iter().map(|theta| theta + random.normal()).collect();
    let result =
        estimate("x ~ normal(1)", &[("x", &x)], "--states 0,2 --action pass=3*(theta > 0) --action flag=theta == 0");
    assert!((number(&result["prior"]["weights"][1]) - 0.2).abs() < 0.015);
    let loss = |(row, theta): (usize, &f64)| {
        if result["rows"][row]["action"] == "pass" { 1.5 * theta } else { 1.0 - 0.5 * theta }
    };
    let real: f64 = truth.iter().enumerate().map(loss).sum();
    assert_close(column(&result, "expected_loss").iter().sum(), real, 0.06);
}
