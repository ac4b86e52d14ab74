//! Minimax estimation under losses that are not convex.

use crate::binomial;
use crate::calls::{number, options, with_saved};
use crate::support::assert_close;
use wald::{Minimax, Prior};

fn solved(model: &str, text: &str) -> Minimax {
    wald::minimax(model, &options(text).unwrap()).unwrap()
}

/// The least average loss of any rule whose estimates are on a fine grid, which no true lower end can pass.
fn bayes_risk_on_a_grid(n: usize, prior: &Prior, loss: impl Fn(f64, f64) -> f64) -> f64 {
    let Prior::Discrete { support, weights } = prior else { panic!("{prior} is not point masses") };
    let masses: Vec<Vec<f64>> = support.iter().map(|&theta| binomial(n, theta)).collect();
    let mut least = vec![f64::INFINITY; n + 1];
    for d in (0..=2000).map(|i| f64::from(i) / 2000.0) {
        let losses: Vec<f64> = support.iter().zip(weights).map(|(&theta, weight)| weight * loss(theta, d)).collect();
        for (x, least) in least.iter_mut().enumerate() {
            *least = least.min(losses.iter().zip(&masses).map(|(loss, p)| loss * p[x]).sum());
        }
    }
    least.iter().sum()
}

#[track_caller]
fn assert_true_and_closed(n: usize, text: &str, gap: f64, loss: impl Fn(f64, f64) -> f64) {
    let best = solved(&format!("binomial({n})"), text);
    let lotteries = best.rule.lotteries(&(0..=n).map(|x| x as f64).collect::<Vec<_>>()).unwrap();
    let risk = |theta: f64| -> f64 {
        let given = lotteries.iter().map(|lottery| lottery.iter().map(|(d, p)| p * loss(theta, *d)).sum::<f64>());
        given.zip(binomial(n, theta)).map(|(loss, p)| loss * p).sum()
    };
    let worst = (0..=1009).map(|i| risk(f64::from(i) / 1009.0)).fold(0.0, f64::max);
    let bayes = bayes_risk_on_a_grid(n, best.prior().unwrap(), &loss);
    let wald::Bracket { lower, upper } = best.risk;
    assert!(lower <= bayes && worst <= upper && best.risk.gap() <= gap, "{text}: {lower} {bayes} {worst} {upper}");
}

#[test]
fn both_ends_are_borne_out_by_plain_sums() {
    assert_true_and_closed(30, "--loss min((d-theta)^2,0.001)", 0.01, |t, d| (d - t).powi(2).min(0.001));
    assert_true_and_closed(6, "--loss sqrt(abs(d-theta))", 0.01, |t, d| (d - t).abs().sqrt());
    assert_true_and_closed(10, "--loss 1-exp(-(d-theta)^2/0.01)", 0.01, |t, d| 1.0 - (-(d - t).powi(2) / 0.01).exp());
    let miss = |eps: f64| move |t: f64, d: f64| f64::from((d - t).abs() > eps + 1e-15);
    assert_true_and_closed(2, "--loss within(0.1)", 0.01, miss(0.1));
    assert_true_and_closed(25, "--loss abs(d-theta) > 0.125", 0.01, miss(0.125));
    assert_true_and_closed(8, "--loss 2*(d - theta >= 0.07 or theta - d >= 0.16)", 0.01, |t, d| {
        2.0 * f64::from(d - t >= 0.07 || t - d >= 0.16)
    });
    let spread = "--loss within(0.05) --target theta*(1-theta)";
    assert_true_and_closed(5, spread, 0.01, |t, d| miss(0.05)(t * (1.0 - t), d));
}

#[test]
fn a_window_on_a_short_range_misses_only_one_tail() {
    // Two means a window apart cannot be told apart better than Φ(−1), and x clipped to ±1 does that well.
    let tail = 0.158_655_253_931_457_05;
    for loss in ["within(1)", "abs(d - theta) > 1"] {
        let best = solved("normal(1)", &format!("--range -2..2 --loss {loss}"));
        assert_close(best.risk.lower, tail, 1e-7);
        assert!(best.risk.upper >= tail && best.risk.gap() < 0.01 && !best.rule.randomises());
    }
}

#[test]
fn a_relative_window_is_a_window_on_the_log() {
    let typed = solved("gamma(4)", "--range 1..20 --loss d > 1.5*theta or d < theta/1.5").risk;
    let logs = solved("gamma(4)", "--range 1..20 --loss within(log(1.5)) --target log(theta)").risk;
    assert!(typed.gap() < 0.01 && logs.gap() < 0.01 && typed.lower <= logs.upper && logs.lower <= typed.upper);
}

#[test]
fn a_model_outside_the_exponential_family_closes_too() {
    assert!(solved("hypergeometric(5, 20)", "--loss within(2)").risk.gap() <= 0.01);
}

#[test]
fn a_given_prior_gets_no_more_than_its_bayes_risk() {
    let text = "--loss min((d-theta)^2,0.001)";
    let found = solved("binomial(30)", text);
    let saved = found.to_save().unwrap().to_string();
    let given = wald::minimax("binomial(30)", &with_saved(options(&format!("{text} --prior @saved")).unwrap(), saved));
    let bayes = bayes_risk_on_a_grid(30, found.prior().unwrap(), |t, d| (d - t).powi(2).min(0.001));
    assert!(given.unwrap().risk.lower <= bayes);
}

#[test]
fn a_saved_lottery_has_the_same_worst_case() {
    let best = solved("binomial(2)", "--loss within(0.1)");
    assert!(best.rule.randomises() && best.rule.apply(&[1.0]).is_err());
    let options = with_saved(options("--rule @saved --prior beta(1,1)").unwrap(), best.to_save().unwrap().to_string());
    let result = wald::risk("binomial(2)", &options).unwrap().to_json();
    assert_close(number(&result["rules"][0]["max_risk"]), best.risk.upper, 1e-10);
    assert!(number(&result["rules"][0]["bayes_risk"]) < best.risk.upper);
}
