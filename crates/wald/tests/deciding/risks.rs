//! The risks of rules for a choice.

use crate::calls::{number, options};
use crate::support::assert_close;
use crate::{assert_refused, binomial, numbers};
use serde_json::Value;

fn try_risk(model: &str, text: &str) -> wald::Result<Value> {
    Ok(wald::action_risk(model, &options(text)?)?.to_json())
}

#[test]
fn a_typed_test_has_its_power_at_each_theta() {
    let actions = "--action accept=theta > 0.3 --action reject=theta <= 0.3";
    let result =
        try_risk("binomial(20)", &format!("{actions} --rule x >= 10 --rule abs(x - 7) < 1 --at 0.3,0.6")).unwrap();
    for (i, theta) in [0.3, 0.6].into_iter().enumerate() {
        let p = binomial(20, theta);
        for (rule, power) in [p[10..].iter().sum(), p[7]].into_iter().enumerate() {
            let at = &result["rules"][rule]["at"][i];
            assert_close(number(&at["probabilities"][1]), power, 1e-12);
            assert_close(number(&at["risk"]), if theta > 0.3 { 1.0 - power } else { power }, 1e-12);
        }
    }
    assert_close(number(&result["rules"][0]["max_risk"]), binomial(20, 0.3)[..10].iter().sum(), 1e-10);
}

#[test]
fn a_bayes_rule_cuts_where_the_posterior_mean_breaks_even() {
    let actions = "--action ship=max(-theta,0) --action hold=max(theta,0)";
    for (mean, sd) in [(0.5, 1.0), (-3.0, 0.5), (1e-3, 1e3)] {
        let result = try_risk("normal(1)", &format!("{actions} --prior normal({mean}, {sd})")).unwrap();
        let [raw, bayes] = [0, 1].map(|rule| &result["rules"][rule]);
        let cuts = numbers(&bayes["rule"]["cuts"]);
        assert!(cuts.len() == 1 && (cuts[0] + mean / (sd * sd)).abs() < 1e-9, "{cuts:?}");
        assert!(number(&bayes["bayes_risk"]) <= number(&raw["bayes_risk"]) * (1.0 + 1e-10));
    }
}

#[test]
fn an_action_that_is_best_only_for_a_sliver_of_x_is_found() {
    // Under even odds on −1, 0 and 1, `zero` is best where w/2 > e^−½ cosh x: here, within about 0.01 of 0.
    let weight = 2.0 * (-0.5f64).exp() * 0.01f64.cosh();
    let actions = format!("--action other={weight}*(theta == 0) --action zero=theta != 0");
    let rule = "--rule bayes(1/3*point(-1) + 1/3*point(0) + 1/3*point(1))";
    let result = try_risk("normal(1)", &format!("--states -1,0,1 {actions} {rule}"));
    let cuts = numbers(&result.unwrap()["rules"][0]["rule"]["cuts"]);
    assert!(cuts.len() == 2 && cuts.iter().all(|cut| (cut.abs() - 0.01).abs() < 1e-9), "{cuts:?}");
}

#[test]
fn a_constant_rule_has_an_unbounded_regret_and_a_rule_must_name_an_action() {
    let actions = "--action ship=max(-theta,0) --action hold=max(theta,0)";
    let constant = try_risk("normal(1)", &format!("{actions} --rule 1")).unwrap();
    assert_eq!([&constant["rules"][0]["max_risk"], &constant["rules"][0]["worst_theta"]], ["inf"; 2]);
    assert_refused(try_risk("normal(1)", &format!("{actions} --rule x")), "the place of its action");
    assert_refused(try_risk("binomial(9)", "--action a=1 --action b=2 --rule x"), "from 0 to 1");
}
