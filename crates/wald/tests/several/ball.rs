//! Many normal means. reference.py prints the expected values.

use crate::calls::{options, with_saved};
use crate::support::assert_close;
use wald::{BallComparison, BallMinimax, Prior, Verdict};

#[track_caller]
fn risk(model: &str, text: &str) -> BallComparison {
    wald::ball_risk(model, &options(text).unwrap()).unwrap()
}

#[track_caller]
fn minimax(model: &str, text: &str) -> BallMinimax {
    wald::ball_minimax(model, &options(text).unwrap()).unwrap()
}

#[test]
fn risks_and_biases_match_mpmath() {
    for (text, [expected, bias]) in [
        ("--dim 3 --at 0.5 --rule stein", [2.07931143476103, -0.158622869522061]),
        ("--dim 2 --at 1.5 --rule max(0, x - 1)", [1.37357808226536, -0.716901911906435]),
        ("--dim 1 --at 2 --rule x*(x > 2)", [2.50044030717756, -0.601128207340666]),
        ("--dim 7 --at 300 --rule x^2/(x + 3)", [15.7036630489432, -2.97019867984625]),
        ("--dim 49 --at 6 --range 0..8 --rule mle", [37.2371665926317, -0.806915190626262]),
        ("--dim 1000 --at 20 --rule stein_plus", [287.259218080239, -14.262960904012]),
    ] {
        let point = risk("normal(1)", text).rules[0].at[0];
        assert_close(point.risk, expected, 1e-11);
        assert_close(point.bias, bias, 1e-11);
        assert_close(point.variance, expected - bias * bias, 1e-10);
    }
}

#[test]
fn james_stein_dominates_in_any_dimension_and_units() {
    for dimension in [3.0, 10.0, 1e5] {
        // The standard error is 0.001.
        let rules = risk("normal(0.002)", &format!("--dim {dimension} --n 4 --at 0")).rules;
        assert_eq!([&rules[0].dominates[..], &rules[1].dominates, &rules[2].dominates], [&[][..], &[0], &[0, 1]]);
        assert_close(rules[1].at[0].risk, 2e-6, 1e-9);
        for rule in &rules[1..] {
            assert_close(rule.worst.risk, 1e-6 * dimension, 2e-9);
            assert!(rule.worst.risk >= 1e-6 * dimension * (1.0 - 1e-12) && !rule.worst.attained);
        }
    }
}

#[test]
fn closed_forms_match_the_general_path() {
    let rules =
        risk("normal(2)", "--dim 6 --prior normal(0, 4) --rule bayes(normal(0, 4)) --rule 0.8*x --rule stein --rule x")
            .rules;
    assert_eq!(rules[1].same_as, Some(0));
    for (closed, general) in rules[0].at.iter().zip(&rules[1].at) {
        assert_close(general.variance, closed.variance, 1e-10);
    }
    assert!(rules[..2].iter().all(|rule| rule.worst.risk == f64::INFINITY) && rules[3].worst.constant);
    // Efron and Morris: James–Stein's Bayes risk passes the least, p σ² B, by 2 σ² (1 − B).
    for (rule, expected) in rules.iter().zip([19.2, 19.2, 20.8, 24.0]) {
        assert_close(rule.bayes_risk.unwrap(), expected, 1e-9);
    }
}

#[test]
fn a_pole_is_infinite_unless_the_dimension_tames_it() {
    let worst = |text: &str| risk("normal(1)", &format!("--at 50 {text}")).rules[0].worst.risk;
    assert_eq!([worst("--dim 2 --rule x - 1/x"), worst("--dim 5 --rule x + 1/(x - 2)")], [f64::INFINITY; 2]);
    assert_eq!(risk("normal(1)", "--dim 3 --at 37 --rule exp(x^2)").rules[0].at[0].risk, f64::INFINITY);
    // Twice James–Stein's shrinkage is the most that keeps the raw risk; beyond it, the origin is the worst.
    assert_close(worst("--dim 3 --rule x - 2/x"), 3.0, 1e-9);
    assert_close(worst("--dim 3 --rule x - 3/x"), 6.0, 1e-9);
}

#[test]
fn a_ball_in_one_dimension_is_an_interval() {
    let interval = wald::minimax("normal(2)", &options("--range -9..9").unwrap()).unwrap();
    assert_close(minimax("normal(2)", "--dim 1 --range 0..9").risk.upper, interval.risk.upper, 2e-9);
}

#[test]
fn the_solvers_bracket_holds_by_adaptive_quadrature() {
    for (dimension, range) in
        [(2, "0..3"), (3, "0..1e-4"), (4, "2..7"), (5, "3..3"), (3, "0..15"), (50, "0..10"), (1000, "0..40")]
    {
        let best = minimax("normal(1)", &format!("--dim {dimension} --range {range}"));
        assert!(best.verdict == Verdict::Minimax && best.risk.gap() <= 1e-9, "{dimension}, {range}: {:?}", best.risk);
        let worst = best.ball.risk(best.rule.clone()).unwrap().worst().unwrap().risk;
        let clipped = best.ball.risk(wald::ball::BallRule::Mle).unwrap().worst().unwrap().risk;
        assert_close(best.ball.clipped_worst_case().unwrap(), clipped, 1e-9);
        let average = best.ball.term(best.prior().unwrap().clone()).unwrap().bayes_risk;
        assert!(worst <= best.risk.upper * (1.0 + 2e-11) && average >= best.risk.lower * (1.0 - 1e-11));
    }
}

#[test]
fn a_light_inner_sphere_is_found_and_needed() {
    let best = minimax("normal(1)", "--dim 50 --range 0..10");
    let Some(Prior::Discrete { support, weights }) = best.prior() else { panic!() };
    assert!(support.len() == 2 && support[1] == 10.0 && (1e-5..1e-4).contains(&weights[0]));
    let without = minimax("normal(1)", "--dim 50 --range 0..10 --rule bayes(point(10))");
    assert!(matches!(without.verdict, Verdict::NotMinimax(_)) && without.risk.upper > 49.0);
}

#[test]
fn the_raw_estimate_is_minimax_and_is_dominated_from_three_dimensions() {
    for dimension in [1.0, 2.0, 3.0] {
        let best = minimax("normal(3)", &format!("--dim {dimension}"));
        assert!(best.verdict == Verdict::Minimax && best.prior().is_none() && !best.is_unique());
        assert_close(best.risk.upper, 9.0 * dimension, 1e-15);
        assert_eq!(best.stein_at_origin.is_some(), dimension == 3.0);
    }
    assert_eq!(minimax("normal(1)", "--dim 8 --rule stein_plus --sequence normal(0, m)").verdict, Verdict::Minimax);
    assert!(matches!(minimax("normal(1)", "--dim 8 --prior normal(0, 2)").verdict, Verdict::NotLeastFavourable(_)));
}

#[test]
fn a_saved_rule_and_its_prior_close_the_bracket_again() {
    let best = minimax("normal(0.3)", "--dim 4 --n 2 --range 0..1");
    let saved = |text: &str| with_saved(options(text).unwrap(), best.to_save().unwrap().to_string());
    let again = wald::ball_minimax("normal(0.3)", &saved("--dim 4 --rule @r --prior @r")).unwrap();
    assert_eq!(again.verdict, Verdict::Minimax);
    assert_close(again.risk.upper, best.risk.upper, 1e-10);
    assert!(
        wald::ball_risk("normal(0.3)", &saved("--dim 5 --rule @r"))
            .is_err_and(|error| error.message.contains("conflicts"))
    );
    // Read as a rule or a prior for one mean, it would be wrong.
    for text in ["--rule @r", "--prior @r"] {
        assert!(wald::risk("normal(0.3)", &saved(text)).is_err_and(|error| error.message.contains("--dim")));
    }
}
