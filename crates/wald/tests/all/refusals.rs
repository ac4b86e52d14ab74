//! What does not exist is reported as that, and bad input gets a message that names the cause.

use crate::calls::{Faults, number, row, try_estimate, try_risk};

#[test]
fn each_refusal_names_its_cause() {
    let mut faults = Faults::default();
    let (deep, long) =
        (format!("--loss {}d{}", "(".repeat(300), ")".repeat(300)), format!("--loss d{}", " ".repeat(5000)));
    for (call, options, cause) in [
        ("7 ~ binomial(20)", "--prior gamma(2, 3)", "does not fit `binomial`"),
        ("7 ~ poisson", "--prior normal(2, 3)", "does not fit `poisson`"),
        ("7 ~ normal(1)", "--prior beta(2, 3)", "does not fit `normal`"),
        ("7 ~ binomial(20)", "--prior point(1.5)", "does not fit"),
        ("7 ~ binomial(20)", "--prior conjugate(2, 3)", "does not fit"),
        ("7 ~ binomial(20)", "--prior dirichlet(1, 1)", "multinomial"),
        ("7 ~ binomial(20)", "--prior beta(-2, 3)", "`alpha`"),
        ("7 ~ binomial(20)", "--prior 0.5*beta(2, 3) + 0.2*beta(1, 1)", "sum to 1"),
        ("7 ~ binomial(20)", "--prior point(0)", "impossible"),
        ("7 ~ binomial(20)", "--prior point(0.2) --range 0.5..", "no mass"),
        ("7 ~ binomial(20)", "--prior density(0)", "no mass"),
        ("7 ~ normal(1)", "--prior 0.5*flat + 0.5*point(0)", "improper"),
        ("7 ~ normal(1)", "--prior density(theta)", "negative"),
        ("7 ~ normal(1)", "--prior density((theta-5)^2 - 1e-4)", "negative"),
        ("7 ~ normal(1)", "--prior density(sqrt(theta))", "not a number"),
        ("7 ~ normal(1)", "--prior density(exp(theta^2))", "improper"),
        ("7 ~ normal(1)", "--prior density(1/abs(theta))", "improper"),
        ("7 ~ normal(1)", "--prior density(1/abs(theta-0.3))", "improper"),
        ("7 ~ normal(inf)", "--prior flat", "improper"),
        ("0 ~ poisson", "--prior density(1/theta)", "improper"),
        ("0 ~ poisson", "--prior gamma(0, 0)", "improper"),
        ("0 ~ binomial(20)", "--prior beta(0, 0)", "improper"),
        ("20 ~ binomial(20)", "--prior density(1/(1-theta))", "improper"),
        ("2 ~ variance(2)", "--prior flat", "improper"),
        ("0 ~ exponential", "--prior jeffreys", "improper"),
        ("2 ~ variance(2)", "--prior jeffreys", "does not exist"),
        ("2 ~ variance(2)", "--prior density(1/theta)", "does not exist"),
        ("0 ~ poisson", "--prior gamma(1, 1) --target 1/theta", "does not exist"),
        ("9 ~ normal(1)", "--prior flat --target 1/theta", "does not exist"),
        ("7 ~ normal(1)", "--prior flat --target exp(theta^2)", "does not exist"),
        ("7 ~ normal(inf)", "--prior density(1/(1+theta^2))", "does not exist"),
        ("7 ~ normal(1)", "--prior flat --target log(theta)", "not a number"),
        ("7 ~ poisson", "--prior gamma(2, 3) --loss linex(-5)", "infinite"),
        ("2 ~ variance(20)", "--prior jeffreys --loss linex(-0.01)", "infinite"),
        ("2 ~ variance(6)", "--prior jeffreys --loss (d-theta)^4", "infinite"),
        ("7 ~ normal(1)", "--prior flat --loss exp((d-theta)^2)", "infinite"),
        ("7 ~ normal(1)", "--prior flat --loss d-theta", "negative"),
        ("7 ~ normal(1)", "--prior flat --loss weighted(theta)", "negative"),
        ("7 ~ normal(1)", "--prior flat --loss exp(theta-d)", "no minimum"),
        ("7 ~ normal(1)", "--prior flat --loss 1/(1+(d-theta)^2)", "no minimum"),
        ("7 ~ normal(1)", "--prior flat --loss theta^2", "no minimum"),
        ("7 ~ normal(1)", "--loss quantile(1)", "between 0 and 1"),
        ("7 ~ normal(1)", "--loss absolut", "Did you mean `absolute`"),
        ("7 ~ normal(1)", "--loss (d-theta)^*2", "(d-theta)^*2\n            ^"),
        ("7 ~ normal(1)", &deep, "at most 100"),
        ("7 ~ normal(1)", &long, "at most 4000"),
        ("1e15 ~ normal(1)", "--prior uniform(0, 2)", "16 digits"),
        ("60 ~ normal(1)", "--prior density(1/abs(theta-0.3))", "improper"),
        ("binomial(1e100)", "", "9e15"),
        ("7.5 ~ poisson", "--rule raw", "whole number"),
        ("7 ~ poisson", "--predict -1", "--predict"),
        ("7 ~ binomial(20)", "--predict 2.5", "whole number"),
        ("(1, 2, 3) ~ multinomial", "--prior dirichlet(1, 1)", "2 numbers for 3 categories"),
        ("(1, 0, 3) ~ multinomial", "--prior dirichlet(0, 0, 0)", "improper"),
        ("(1, -2) ~ multinomial", "", "category `-2`"),
        ("7 ~ normal", "", "--pool"),
        ("binomial(20)", "--prior beta(0, 0)", "improper"),
        ("binomial(20)", "--rule log(x-1)", "not a number"),
        ("binomial(20)", "--at 2", "outside"),
    ] {
        let result = if call.contains('~') { try_estimate(call, &[], options) } else { try_risk(call, options) };
        let named = result.as_ref().is_err_and(|error| error.message.contains(cause));
        faults.check(named, || {
            format!("{call} {options}: {:?} lacks `{cause}`", result.map(|json| json["rows"].to_string()))
        });
    }
}

#[test]
fn a_moment_that_does_not_exist_is_never_a_number() {
    let mut faults = Faults::default();
    for (formula, options, expected) in [
        // invgamma(2, 4) has a mean and no variance.
        ("2 ~ variance(4)", "--prior jeffreys", 4.0),
        ("2 ~ variance(4)", "--prior density(1/theta)", 4.0),
        ("2 ~ variance(4)", "--prior jeffreys --range 1e-9..", 4.0),
        ("1 ~ poisson", "--prior gamma(1, 1) --target 1/theta", 2.0),
        ("0 ~ normal(inf)", "--prior student(3, 1, 2)", 3.0),
        ("0 ~ normal(inf)", "--prior density(1/(1+(theta-3)^2)) --loss absolute", 3.0),
        ("2 ~ variance(2)", "--prior jeffreys --loss absolute", 2.0 / 2f64.ln()),
    ] {
        let (row, call) = (row(formula, options), format!("{formula} {options}"));
        faults.compare(&call, &row["estimate"], expected, 1e-9, 0.0);
        let absent = row["posterior_sd"].is_null() && number(&row["expected_loss"]) == f64::INFINITY;
        faults.check(absent, || format!("{call}: {row}"));
    }
}

#[test]
fn a_pole_of_the_loss_inside_the_range_makes_the_worst_case_infinite() {
    let result = try_risk("normal(1)", "--loss relative --range -1..2").unwrap();
    assert_eq!(result["rules"][0]["max_risk"], "inf");
}

#[test]
fn a_function_for_one_estimate_names_those_for_other_problems() {
    let options = |text: &str| crate::calls::options(text).unwrap();
    for given in ["--dim 5", "--action up=max(-theta, 0) --action down=max(theta, 0) --range -1..1"] {
        assert!(wald::minimax("normal(1)", &options(given)).is_err_and(|error| error.message.contains("answer`")));
        let request = wald::Request::Minimax { model: "normal(1)".into(), options: options(given) };
        assert!(request.answer().unwrap().converged());
    }
}
