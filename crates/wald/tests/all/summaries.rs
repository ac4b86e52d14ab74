//! What `estimate` says about one observation, and about the units beyond a threshold.

use crate::calls::{column, estimate, number};
use crate::support::assert_close;

#[test]
fn one_observation_is_explained() {
    let summary = estimate("7 ~ binomial(20)", &[], "--prior beta(2, 3)")["summary"].to_string();
    for words in [
        "Prior: beta(2, 3)",
        "Posterior of theta: beta(9, 16)",
        "0.36 = 0.8 x 0.35 (the data) + 0.2 x 0.4 (the prior)",
        "next binomial(20) observation: mean 7.2",
    ] {
        assert!(summary.contains(words), "{summary}");
    }
}

#[test]
fn a_cap_says_when_it_misses_its_tolerance() {
    let result = estimate("2 ~ variance(4)", &[], "--prior invgamma(3, 2) --cap 1.1");
    assert_eq!(result["summary"].to_string().contains("missed the tolerance"), result["converged"] == false);
}

#[test]
fn units_beyond_a_threshold_are_counted_from_their_posteriors() {
    // Under a flat prior p_above is Φ(x): 1, 0.9, 0.5 and 0. The sure units leave room for errors of 0.5, which the
    // next six use up to 0.2, and the rest is not enough for an even chance.
    let (x, units) = ([50.0, 1.281_551_565_544_600_4, 0.0, -50.0], [10.0, 6.0, 4.0, 5.0]);
    let result = estimate("x ~ normal(1)", &[("x", &x), ("units", &units)], "--prior flat --above 0 --freq units");
    assert_close(number(&result["above"]["expected"]), 10.0 + 5.4 + 2.0, 1e-13);
    assert_eq!(result["above"]["discoveries"], 16.0);
    assert!(result["summary"].to_string().contains("17.4 are expected"));
}

#[test]
fn each_row_has_its_own_future() {
    let table = [("x", &[7.0, 7.0, 7.0, 7.0][..]), ("next", &[4.0, 0.0, f64::NAN, 4e9])];
    let result = estimate("x ~ poisson(2)", &table, "--prior gamma(2, 3) --predict next");
    assert_eq!(column(&result, "predicted_upper")[..2], [15.0, 0.0]);
    assert!(result["rows"][2]["predicted"].is_null());
    assert_eq!(column(&result, "data_weight"), [0.4; 4]);
    // So long a future adds no noise of its own to the rate's interval.
    assert_close(column(&result, "predicted_upper")[3], 4e9 * column(&result, "upper")[3], 1e-8);
}

#[test]
fn a_last_batch_of_one_row_is_not_explained() {
    let plan = wald::Estimate::new("x ~ normal(1)", &crate::calls::options("--prior normal(0, 1)").unwrap()).unwrap();
    let frame = |x: &'static [f64]| wald::Frame { rows: x.len(), columns: vec![wald::Column::Numbers(x)] };
    let (fit, mut tally) = (plan.fit(&frame(&[1.0])).unwrap(), wald::Tally::default());
    for batch in [&[1.0, 2.0][..], &[3.0]] {
        tally.add(fit.apply(&frame(batch), wald::Detail::Table).unwrap().tally);
    }
    assert!(!fit.summary(&tally).concat().contains("Posterior of"));
}

#[test]
fn a_category_may_share_a_name_with_a_field() {
    let result =
        estimate("(weight, sd) ~ multinomial", &[("weight", &[3.0]), ("sd", &[1.0])], "--prior dirichlet(1, 1)");
    assert_close(number(&result["rows"][0]["data_weight"]), 4.0 / 6.0, 1e-14);
    assert_eq!(result["rows"][0]["posterior_sd"].as_array().unwrap().len(), 2);
}

#[test]
fn exact_values_that_differ_cannot_be_pooled() {
    let pooled = |x: &[f64]| crate::calls::try_estimate("x ~ normal(s)", &[("x", x), ("s", &[0.0, 0.0])], "--pool");
    assert!(pooled(&[1.0, 2.0]).is_err_and(|error| error.row == Some(1)) && pooled(&[2.0, 2.0]).is_ok());
}

#[test]
fn a_row_with_no_estimate_is_remarked_on() {
    let result = estimate("x ~ binomial(n)", &[("x", &[0.0, 2.0]), ("n", &[0.0, 5.0])], "--rule mle");
    assert!(result["rows"][0]["estimate"].is_null() && result["summary"].to_string().contains("no estimate"));
}
