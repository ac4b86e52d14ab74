//! Targets and losses that jump, or that rest on a level.

use crate::calls::{number, row, try_estimate};
use crate::support::assert_close;
use wald::{Law, Tails};

/// After 0 ~ normal(1), the prior ½ point(0) + ½ normal(0, 1) leaves the atom this probability: √2/(1 + √2).
const AT_ATOM: f64 = 2.0 - std::f64::consts::SQRT_2;

#[test]
fn a_target_that_jumps_at_an_atom_takes_its_value_there() {
    for (atom, spike) in [(0.0, "1-abs(sign(theta))"), (0.3, "theta == 0.3"), (-7e5, "if(theta != -7e5, 0, 1)")] {
        let call = |loss: &str| {
            let prior = format!("0.5*point({atom}) + 0.5*normal({atom}, 1)");
            row(&format!("{atom} ~ normal(1)"), &format!("--prior {prior} --target {spike} --loss {loss}"))
        };
        let cases = [
            ("squared", AT_ATOM, AT_ATOM * (1.0 - AT_ATOM)),
            ("absolute", 1.0, 1.0 - AT_ATOM),
            ("quantile(0.3)", 0.0, 0.3 * AT_ATOM),
            ("abs(d-g)", 1.0, 1.0 - AT_ATOM),
        ];
        for (loss, action, expected_loss) in cases {
            let result = call(loss);
            assert_close(number(&result["estimate"]), action, 1e-9);
            assert_close(number(&result["expected_loss"]), expected_loss, 1e-9);
            assert_eq!([number(&result["lower"]), number(&result["upper"])], [0.0, 1.0], "{spike}");
        }
    }
}

/// The target is θ but for a spike, so the atom's probability moves to the top.
#[test]
fn a_spike_moves_the_other_quantiles() {
    let given = "--prior 0.5*point(0) + 0.5*normal(0, 1) --target if(theta == 0, 100, theta)";
    let result = row("0 ~ normal(1)", &format!("{given} --loss quantile(0.3)"));
    let slab = Law::Normal { mean: 0.0, sd: 0.5f64.sqrt() };
    assert_close(number(&result["estimate"]), slab.quantile(Tails::below(0.3 / (1.0 - AT_ATOM))), 1e-10);
    assert_eq!(number(&result["upper"]), 100.0);
}

/// Rounding adds 1/12 to the variance of a wide normal, to within e^{−2π²σ²} (Sheppard).
#[test]
fn a_stepped_target_has_its_moments_and_quantiles() {
    for (target, mean, lower) in
        [("round(theta)", 2.0, -4.0), ("floor(theta)", 1.5, -4.0), ("-floor(theta)", -1.5, -7.0)]
    {
        let result = row("0 ~ normal(1)", &format!("--n 0 --prior normal(2, 3) --target {target}"));
        assert_close(number(&result["estimate"]), mean, 1e-11);
        assert_close(number(&result["posterior_sd"]), (9.0 + 1.0 / 12f64).sqrt(), 1e-11);
        assert_eq!(number(&result["lower"]), lower, "{target}");
    }
}

/// The fractional part of a wide normal is uniform.
#[test]
fn steps_are_found_wherever_the_posterior_lies() {
    let call = |given: &str| {
        try_estimate("0 ~ normal(1)", &[], &format!("--n 0 --prior {given}")).map(|mut all| all["rows"][0].take())
    };
    let rounded = call("normal(5000, 100) --target round(theta)").unwrap();
    assert_close(number(&rounded["posterior_sd"]), (1e4 + 1.0 / 12f64).sqrt(), 1e-10);
    let fraction = call("normal(500.3, 3) --target theta - floor(theta)").unwrap();
    for (name, value) in [("estimate", 0.5), ("lower", 0.025), ("upper", 0.975)] {
        assert_close(number(&fraction[name]), value, 1e-9);
    }
    assert!(call("normal(0, 1e4) --target theta - floor(theta)").is_err_and(|error| error.cause == wald::Cause::Limit));
}

#[test]
fn a_minimum_that_stays_level_is_taken_where_it_starts() {
    // E max(−θ, 0) under normal(½, √½), by mpmath.
    let loss = "max(0,min(1,d))*max(-theta,0)+(1-max(0,min(1,d)))*max(theta,0)";
    let result = row("1 ~ normal(1)", &format!("--prior normal(0, 1) --loss {loss}"));
    assert_close(number(&result["expected_loss"]), 0.099_820_614_19, 1e-9);
    assert!(number(&result["estimate"]) >= 1.0);
    for loss in ["d < theta", "max(theta - d, 0)"] {
        let result = row("3 ~ binomial(10)", &format!("--loss {loss}"));
        assert_eq!([number(&result["estimate"]), number(&result["expected_loss"])], [1.0, 0.0]);
        let error = try_estimate("3 ~ normal(1)", &[], &format!("--loss {loss}")).unwrap_err();
        assert!(error.message.contains("has no minimum"), "{error}");
    }
}

#[test]
fn losses_typed_with_tests_match_the_named_ones() {
    let pairs =
        [("if(d < theta, 0.75*(theta-d), 0.25*(d-theta))", "quantile(0.75)"), ("abs(d-theta) > 0.1", "within(0.1)")];
    for (typed, named) in pairs {
        let [typed, named] = [typed, named].map(|loss| row("3 ~ binomial(10)", &format!("--loss {loss}")));
        for name in ["estimate", "expected_loss"] {
            assert_close(number(&typed[name]), number(&named[name]), 1e-8);
        }
    }
}

#[test]
fn tests_and_steps_have_their_usual_values_and_precedence() {
    let values = [
        ("1 + 1 < 3", 1.0),
        ("(2 <= 2) + (2 >= 3) + (2 != 2) + (2 == 2)", 2.0),
        ("1 > 0 or 1 > 0 and 0 > 1", 1.0),
        ("if(0 > 1, log(-1), 5)", 5.0),
        ("round(-2.5) + floor(-0.5)", -4.0),
        ("tanh(log(3))", 0.8),
    ];
    for (text, value) in values {
        assert_close(wald::number(text).unwrap(), value, 1e-15);
    }
    for (text, advice) in
        [("0 < 1 < 2", "`and`"), ("1 = 1", "`==`"), ("1 and 2", "joins comparisons"), ("\"a\"", "text")]
    {
        assert!(wald::number(text).unwrap_err().message.contains(advice), "{text}");
    }
}
