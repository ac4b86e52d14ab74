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
