//! A typed loss gives the same action in any units, and beside any point mass.

use crate::calls::{number, row};
use crate::support::assert_close;

/// The data say nothing, and the loss is flat past a tenth of the distance between modes. So the heaviest mode wins.
#[test]
fn a_loss_that_is_not_convex_finds_the_heaviest_mode_in_any_units() {
    for unit in [1e-30, 1e-6, 1.0, 1e9, 1e30] {
        let (sd, reach) = (1e-3 * unit, 0.1 * unit);
        let prior = format!("0.3*normal(0, {sd:e}) + 0.3*normal({unit:e}, {sd:e}) + 0.4*normal(2*{unit:e}, {sd:e})");
        for loss in [format!("min((d-theta)^2, {reach:e}^2)"), format!("1 - exp(-((d-theta)/{reach:e})^2)")] {
            let result = row(&format!("0 ~ normal(1e6*{unit:e})"), &format!("--prior {prior} --loss {loss}"));
            assert_close(number(&result["estimate"]), 2.0 * unit, 1e-8);
        }
    }
}

#[test]
fn a_point_mass_at_zero_can_be_the_best_estimate() {
    for prior in ["point(0)", "0.6*point(0) + 0.4*point(9)"] {
        let result = row("0 ~ normal(1)", &format!("--prior {prior} --loss 1-exp(-(d-theta)^2)"));
        assert!(number(&result["estimate"]).abs() < 1e-12, "{result}");
    }
}

/// The action is the geometric mean of θ − 5, here of 1 and 4.
#[test]
fn a_loss_may_be_defined_only_on_the_range() {
    let call = "--range 5.. --prior 0.5*point(6) + 0.5*point(9) --loss (log(d-5)-log(theta-5))^2";
    assert_close(number(&row("7.5 ~ normal(1)", call)["estimate"]), 7.0, 1e-9);
}
