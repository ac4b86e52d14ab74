//! Risk curves whose features are easy to miss.

use crate::calls::{column, estimate, number, options, risk, try_risk, with_saved};
use crate::support::assert_close;

/// P(X = k) for each k, with X ~ binomial(n, p).
fn binomial(n: u32, p: f64) -> Vec<f64> {
    let step = |log: &mut f64, k: u32| {
        let here = *log;
        *log += (f64::from(n - k) * p / (f64::from(k + 1) * (1.0 - p))).ln();
        Some(here.exp())
    };
    (0..=n).scan(f64::from(n) * (1.0 - p).ln(), step).collect()
}

#[test]
fn an_estimate_on_the_edge_of_the_window_is_within_it() {
    for (n, eps, theta, inside) in [(10, 0.1, 0.3, 2..=4), (10, 0.1, 0.7, 6..=8), (100, 0.05, 0.5, 45..=55)] {
        let result = risk(&format!("binomial({n})"), &format!("--loss within({eps}) --at {theta}"));
        let expected = 1.0 - binomial(n, theta)[inside].iter().sum::<f64>();
        assert_close(number(&result["rules"][0]["at"][0]["risk"]), expected, 1e-11);
    }
}

#[test]
fn the_worst_risk_of_a_rows_mle_is_that_of_its_risk_curve() {
    for (model, given) in [
        ("binomial(30)", ""),
        ("binomial(30)", "--range 0.1..0.2"),
        ("binomial(7)", "--loss absolute"),
        ("negbinomial(4)", ""),
        ("gamma(5)", "--loss relative"),
        ("normal(2)", "--loss linex(0.3)"),
    ] {
        let given = format!("--rule mle {given}");
        let (fit, curve) = (estimate(&format!("3 ~ {model}"), &[], &given), try_risk(model, &given).unwrap());
        assert_close(number(&fit["rows"][0]["max_risk"]), number(&curve["rules"][0]["max_risk"]), 1e-9);
    }
}

/// Between two jumps the same counts are inside the window, and the risk is highest at one end.
#[test]
fn the_worst_case_is_found_among_dense_corners() {
    let (n, eps) = (1000, 0.0203);
    let jumps = (400..600).flat_map(|k| [-eps, eps].map(|side| f64::from(k) / f64::from(n) + side));
    let miss = |theta: f64| {
        let outside =
            (0..=n).zip(binomial(n, theta)).filter(|(k, _)| (f64::from(*k) / f64::from(n) - theta).abs() > eps);
        outside.map(|(_, p)| p).sum::<f64>()
    };
    let expected = jumps.flat_map(|theta| [theta - 1e-13, theta + 1e-13]).map(miss).fold(0.0, f64::max);
    assert_close(number(&risk("binomial(1000)", "--loss within(0.0203)")["rules"][0]["max_risk"]), expected, 1e-9);
}

/// The rule is x + 5 on a stretch 20 standard errors long, where its risk is all but 1 + 25.
#[test]
fn a_far_feature_of_a_typed_rule_is_found_and_labelled() {
    let result = risk("normal(1)", "--range 0..100000 --rule x + 5/(1+exp(37770-x)) - 5/(1+exp(37790-x))");
    assert_close(number(&result["rules"][0]["max_risk"]), 26.0, 1e-3);
    assert_eq!(result["rules"][0]["found_by_search"], true);
}

/// The window holds the atom between two x, at each of which it ties with the slab's own best window. The expected
/// value is the probability outside them, with both found by bisection on the normal distribution function.
#[test]
fn a_window_that_clings_to_an_atom_has_a_risk_there() {
    let call = "--loss within(0.02) --range 0.15..0.5 --at 0.3 --rule bayes(0.3*point(0.3) + 0.7*normal(0.4,0.3))";
    assert_close(number(&risk("normal(0.0875)", call)["rules"][0]["at"][0]["risk"]), 0.0224331249871, 1e-9);
}

#[test]
fn two_rules_with_the_same_risk_share_their_lead() {
    let result = risk("binomial(10)", "--rule raw --rule x/10 --rule minimax");
    assert_eq!(result["rules"][0]["best_on"], result["rules"][1]["best_on"]);
    assert_eq!(result["rules"][1]["best_on"].as_array().unwrap().len(), 2);
}

#[test]
fn each_limit_is_named() {
    for (model, call, cause) in [
        ("variance(1e-6)", "--range 0..1", "shape"),
        ("gamma(1e100)", "--range 1..2", "shape"),
        ("poisson(1e9)", "--target theta^2 --rule bayes(gamma(1e6, 1e-6)) --at 1e20", "standard errors"),
        ("normal(1)", "--tol 0.1", "--tol"),
        ("normal(1)", "--rule capped(normal(1e16, 100), 1.25)", "standard errors"),
    ] {
        assert!(try_risk(model, call).is_err_and(|error| error.message.contains(cause)), "{model} {call}");
    }
    let saved = r#"{"format": 1, "model": "normal", "prior": {"family": "uniform", "a": 0, "b": 1}}"#;
    let call = with_saved(options("--prior @saved").unwrap(), saved.into());
    assert!(wald::risk("poisson", &call).is_err_and(|error| error.message.contains("not for `poisson`")));
}

/// Between points 0 and 1 of equal weight the rule says 1 above x = ½, so at θ = 0.9 it misses with chance Φ(−0.4).
#[test]
fn a_rule_with_a_jump_has_its_risk_on_the_edge_of_the_window() {
    let result =
        risk("normal(1)", "--range 0..1 --loss within(0.1) --rule bayes(0.5*point(0) + 0.5*point(1)) --at 0.9");
    assert_close(number(&result["rules"][0]["at"][0]["risk"]), 0.344_578_258_389_675_8, 1e-9);
    assert_close(number(&result["rules"][0]["max_risk"]), 1.0, 1e-9);
}

/// A long table takes its estimates from a table of the rule.
#[test]
fn many_rows_get_the_rule_of_each_row_alone() {
    let x: Vec<f64> = (0..5000).map(|i| 0.01 * f64::from(i * 7919 % 5000 + 1)).collect();
    for call in ["--prior gamma(9, 30) --cap 1.25", "--rule minimax --range 0.1..0.6"] {
        let [long, short] =
            [&x[..], &x[..300]].map(|x| column(&estimate("x ~ gamma(5)", &[("x", x)], call), "estimate"));
        long.iter().zip(short).for_each(|(long, short)| assert_close(*long, short, 1e-10));
    }
}

/// At an atom the rule is all but exact. Midway between two its error is h tanh(hZ/σ), for half their distance h,
/// and E sech²(aZ) is about 2φ(0)/a.
#[test]
fn a_rule_that_is_exact_at_some_theta_has_a_risk_curve() {
    let call = "--range 0.3..0.45 --rule bayes(0.5*point(0.3) + 0.5*point(0.45)) --at 0.45 --at 0.375";
    let at = risk("normal(0.00875)", call)["rules"][0]["at"].take();
    assert!(number(&at[0]["risk"]) < 1e-17);
    assert_close(number(&at[1]["risk"]), 0.075 * 0.075 * (1.0 - 2.0 * 0.398_942 * 0.00875 / 0.075), 1e-3);
}
