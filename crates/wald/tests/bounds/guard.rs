//! Capped rules and combined estimates.

use crate::minimax::options;
use crate::support::{Random, assert_close};
use wald::{Combination, Estimates, Options};

/// The largest ratio of a rule's risk to the raw estimate's at these θ, and its Bayes risk.
fn assessed(model: &str, prior: &str, cap: f64, more: &str, at: Vec<f64>) -> (f64, f64) {
    let rule = format!("capped({prior}, {cap})");
    let call = Options { at, ..options(&format!("--rule {rule} --rule raw --prior {prior} {more}")) };
    let comparison = wald::risk(model, &call).unwrap();
    assert!(comparison.converged);
    let ratios = comparison.rules[0].at.iter().zip(&comparison.rules[1].at).map(|(ours, raw)| ours.risk / raw.risk);
    (ratios.fold(0.0, f64::max), comparison.rules[0].bayes_risk.unwrap())
}

fn grid(low: f64, high: f64) -> Vec<f64> {
    (0..=400).map(|i| low + (high - low) * f64::from(i) / 400.0).collect()
}

/// Efron and Morris's limited translation rule meets this cap and keeps 72.0% of the saving; the optimum keeps 73.5%.
#[test]
fn the_cap_holds_far_out_and_beats_limited_translation() {
    let (worst, bayes_risk) = assessed("normal(1)", "normal(0, 1)", 1.25, "", grid(-90.0, 90.0));
    assert!((1.249..=1.25).contains(&worst), "{worst}");
    assert_close((1.0 - bayes_risk) / 0.5, 0.735, 1e-3);
}

#[test]
fn the_cap_holds_for_counts_and_other_losses() {
    let squares = |top: f64| grid(1e-3, top.sqrt()).iter().map(|root| root * root).collect::<Vec<_>>();
    let cases: [(&str, &str, &str, Vec<f64>); 6] = [
        ("poisson(3)", "gamma(8, 2)", "", squares(1500.0)),
        ("poisson(3)", "gamma(8, 2)", "--range 1.. --loss relative", grid(1.0, 300.0)),
        ("binomial(40)", "0.8*beta(6, 24) + 0.2*beta(1, 1)", "", grid(1e-6, 1.0 - 1e-6)),
        ("binomial(300)", "beta(30, 90)", "--range 0.05..0.6", grid(0.05, 0.6)),
        ("normal(1)", "normal(0, 1)", "--loss (d-theta)^4", grid(-120.0, 120.0)),
        ("normal(2)", "normal(1, 1)", "--loss linex(0.3)", grid(-120.0, 120.0)),
    ];
    for (model, prior, more, at) in cases {
        let (worst, _) = assessed(model, prior, 1.2, more, at);
        assert!((1.19..=1.2 + 1e-9).contains(&worst), "{model}: {worst}");
    }
}

/// A typed loss finds the raw risk by summation, where squared error has it in closed form.
#[test]
fn the_raw_risk_is_the_same_by_both_paths() {
    let [named, typed] = ["squared", "(d - theta)^2"]
        .map(|loss| assessed("binomial(30)", "beta(4, 9)", 1.3, &format!("--loss {loss}"), vec![0.3]).1);
    assert_close(named, typed, 1e-4);
    for model in ["normal(2)", "binomial(9)", "poisson(3)", "variance(5)", "gamma(4)"] {
        let [named, typed] = ["relative", "(d/theta - 1)^2"].map(|loss| {
            wald::risk(model, &options(&format!("--range 0.2..0.9 --loss {loss}"))).unwrap().rules[0].worst.risk
        });
        assert_close(named, typed, 1e-10);
    }
}

#[test]
fn a_cap_that_cannot_be_met_is_refused_and_one_that_does_not_bind_is_ignored() {
    let estimate = |text: &str| {
        wald::estimate("0.7 ~ normal(1)", &[], &options(&format!("--prior normal(0, 1) {text}")))
            .map(|(_, rows)| rows.column("estimate").unwrap()[0])
    };
    assert!(estimate("--cap 0.9").unwrap_err().message.contains("no rule meets"));
    assert_eq!(estimate("--cap 1"), Ok(0.7));
    // On [−1, 1] the minimax risk is 0.4496.
    assert!(estimate("--cap 0.44 --range -1..1").unwrap_err().message.contains("0.4496"));
    assert!(estimate("--cap 0.5 --range -1..1").is_ok());
    assert_close(estimate("--cap 3 --range -1..1").unwrap(), estimate("--range -1..1").unwrap(), 1e-14);
    assert!(estimate("--cap 2 --loss absolute").unwrap_err().message.contains("smooth"));
}

#[test]
fn a_count_of_zero_stays_zero_unless_the_range_excludes_it() {
    let run = |text: &str| {
        let call = options(&format!("--prior gamma(8, 2) --cap 1.25 {text}"));
        let (fit, rows) = wald::estimate("0 ~ poisson(1)", &[], &call).unwrap();
        (rows.column("estimate").unwrap()[0], fit.summary(&rows.tally).join(" ").contains("must be estimated as 0"))
    };
    assert_eq!(run(""), (0.0, true));
    assert!(matches!(run("--range 1.."), (1.0.., false)));
}

/// The risk at each θ of the rule that a table's rows get at this standard error.
fn blended_risks(se: f64, text: &str, thetas: &[f64]) -> Vec<f64> {
    let x: Vec<f64> = (-1200..=1200).map(|i| se * f64::from(i) / 12.0).collect();
    let rows = wald::estimate("x ~ normal(se)", &[("x", &x), ("se", &vec![se; x.len()])], &options(text)).unwrap().1;
    let rule = rows.column("estimate").unwrap();
    let term = |theta: f64, x: f64, d: f64| (-0.5 * ((x - theta) / se).powi(2)).exp() * (d - theta).powi(2);
    let total = |theta: f64| x.iter().zip(&rule).map(|(&x, &d)| term(theta, x, d)).sum::<f64>();
    thetas.iter().map(|&theta| total(theta) / 12.0 / std::f64::consts::TAU.sqrt()).collect()
}

#[test]
fn rows_with_their_own_standard_errors_meet_the_cap_at_next_to_no_cost() {
    for (se, range) in [(0.37, ".."), (1.9, ".."), (0.8, "-1..")] {
        let (prior, low) = ("normal(0.5, 1)", if range == ".." { -80.0 * se } else { -1.0 });
        let text = format!("--prior {prior} --cap 1.25 --range {range}");
        let worst = blended_risks(se, &text, &grid(low, 80.0 * se)).into_iter().fold(0.0, f64::max);
        assert!(worst <= 1.25 * se * se * (1.0 + 1e-8), "{worst}");
        if range == ".." {
            let thetas = grid(-7.5, 8.5);
            let density = |theta: f64| 0.04 * (-0.5 * (theta - 0.5).powi(2)).exp() / std::f64::consts::TAU.sqrt();
            let average: f64 =
                blended_risks(se, &text, &thetas).iter().zip(&thetas).map(|(r, &t)| r * density(t)).sum();
            assert_close(average, assessed(&format!("normal({se})"), prior, 1.25, "", vec![0.0]).1, 3e-4);
        }
    }
}

/// The guarantee treats a learnt prior as fixed, though each row has a small part in it. Here one row of 100 moves
/// while the prior is learnt again each time, and its risk passes the cap by under 1%.
#[test]
fn learning_the_prior_barely_loosens_the_cap() {
    let random = &mut Random(11);
    let mut x: Vec<f64> = (0..100).map(|_| random.normal() + random.normal()).collect();
    let call = options("--prior learn(conjugate) --cap 1.25");
    let values: Vec<f64> = (-12..=36).map(|i| 0.5 * f64::from(i)).collect();
    let estimate = |&value: &f64| {
        x[0] = value;
        wald::estimate("x ~ normal(1)", &[("x", &x)], &call).unwrap().1.column("estimate").unwrap()[0]
    };
    let rule: Vec<f64> = values.iter().map(estimate).collect();
    let risk = |theta: f64| {
        let terms = values.iter().zip(&rule).map(|(x, d)| (-0.5 * (x - theta).powi(2)).exp() * (d - theta).powi(2));
        0.5 * terms.sum::<f64>() / std::f64::consts::TAU.sqrt()
    };
    let worst = grid(0.0, 12.0).into_iter().map(risk).fold(0.0, f64::max);
    assert!((1.2..1.25 * 1.01).contains(&worst), "{worst}");
}

/// The example of Armstrong, Kline and Sun, from Gentzkow, Shapiro and Sinkinson's study of newspapers and turnout.
const TURNOUT: Estimates = Estimates {
    unbiased: [2217.2312, 257.3961],
    precise: [2408.8413, 220.6057],
    cov: Some(44722.60611984),
    corr: None,
    max_bias: None,
};

fn combined(given: Estimates, text: &str) -> Combination {
    let combination = wald::combine(&given, &options(text)).unwrap();
    assert!(combination.converged, "{:?}", combination.regret);
    combination
}

/// Their package gives 2302.29 with a regret of 1.1459, on a grid that ends at a scaled bias of 9.
#[test]
fn the_adaptive_estimate_agrees_with_its_authors_and_keeps_its_promise() {
    let best = combined(TURNOUT, "");
    assert_close(best.estimate, 2302.29, 2e-4);
    assert_close(best.regret.upper, 1.1459, 1e-3);
    let biases = grid(0.0, 15_000.0);
    for (risk, bias) in best.risks(&best.alternatives[0], &biases).unwrap().into_iter().zip(biases) {
        assert!(risk <= best.max_risk && risk <= best.regret.upper * best.oracle_risk(bias));
    }
    assert!(best.alternatives[1..].iter().all(|other| other.regret > best.regret.upper));
    assert_close(best.alternatives[1].max_risk, 257.3961f64.powi(2), 1e-9);
    assert_close(best.risks(&best.alternatives[2], &[100.0]).unwrap()[0], 220.6057f64.powi(2) + 1e4, 1e-9);
    let apart = combined(Estimates { precise: [1e12, 220.6057], ..TURNOUT }, "");
    assert!((apart.estimate - 2217.2312).abs() < 257.0);
}

#[test]
fn the_oracle_is_the_minimax_rule_for_a_known_bound() {
    let adaptive = combined(TURNOUT, "");
    for bias in [0.0, 50.0, 171.0, 900.0, 9000.0, 1e9] {
        let best = combined(Estimates { max_bias: Some(bias), ..TURNOUT }, "");
        assert_close(best.max_risk, adaptive.oracle_risk(bias), 2e-5);
        assert!(best.alternatives.iter().all(|other| other.max_risk >= best.max_risk * (1.0 - 1e-7)));
    }
}

#[test]
fn a_cap_trades_regret_for_a_lower_worst_case() {
    let (free, capped) = (combined(TURNOUT, ""), combined(TURNOUT, "--cap 1.05"));
    assert_close(capped.max_risk, 1.05 * 257.3961f64.powi(2), 1e-5);
    assert!(free.regret.upper < capped.regret.lower && capped.regret.upper < capped.alternatives[1].regret);
    assert_close(combined(TURNOUT, "--cap 2").regret.upper, free.regret.upper, 1e-4);
    assert_eq!(combined(TURNOUT, "--cap 1").estimate, 2217.2312);
}

#[test]
fn a_tight_cap_is_solved_when_the_precise_estimate_is_far_more_precise() {
    let given = Estimates { unbiased: [0.3, 0.2], precise: [0.5, 0.05], corr: Some(0.0), ..Default::default() };
    // Soft thresholding at 0.2305 meets this cap, with a regret of 11.9.
    assert!(combined(given, "--cap 1.05").regret.upper < 11.9);
    let refuted = combined(Estimates { precise: [5.0, 0.05], max_bias: Some(0.1), ..given }, "");
    assert!(refuted.summary().concat().contains("implausible"));
}

#[test]
fn a_saved_prior_keeps_its_cap() {
    let (fit, rows) = wald::estimate("3 ~ normal(1)", &[], &options("--prior normal(0, 1) --cap 1.1")).unwrap();
    let call = crate::calls::with_saved(options("--prior @saved.json"), fit.saved().unwrap().to_string());
    assert_eq!(wald::estimate("3 ~ normal(1)", &[], &call).unwrap().1.column("estimate"), rows.column("estimate"));
}

#[test]
fn any_correlation_is_solved_and_an_impossible_one_is_refused() {
    let given = |se: f64, corr: f64| Estimates {
        unbiased: [0.0, 1.0],
        precise: [1.0, se],
        corr: Some(corr),
        ..Default::default()
    };
    for (se, corr) in [(0.01, 0.0), (0.5, -0.9), (0.99, 0.99), (30.0, 0.0)] {
        combined(given(se, corr), "");
    }
    // The difference is uncorrelated with the unbiased estimate.
    assert_eq!(combined(given(2.0, 0.5), "").estimate, 0.0);
    let refusal = |given: Estimates| wald::combine(&given, &Options::default()).err().unwrap().message;
    assert!(refusal(given(0.5, 1.2)).contains("impossible"));
    assert!(refusal(given(1.0, 1.0)).contains("variance 0"));
    assert!(refusal(Estimates { corr: None, ..given(0.5, 0.0) }).contains("independent"));
}

#[test]
fn a_frequency_counts_toward_the_saving_as_so_many_rows() {
    let kept = |table: crate::calls::Table, more: &str| {
        let result = crate::calls::estimate("x ~ normal(s)", table, &format!("--prior normal(0, 1) --cap 1.25{more}"));
        result["cap"]["saving_kept"].as_f64().unwrap()
    };
    let listed = kept(&[("x", &[1.0, 1.0, 1.0, 2.0]), ("s", &[1.0, 1.0, 1.0, 3.0])], "");
    assert_close(kept(&[("x", &[1.0, 2.0]), ("s", &[1.0, 3.0]), ("f", &[3.0, 1.0])], " --freq f"), listed, 1e-12);
}

#[test]
fn a_capped_estimate_stays_in_the_range() {
    for (formula, call, expected) in [
        ("2 ~ normal(2)", "--prior uniform(0, 9) --range 1..1", 1.0),
        ("3 ~ binomial(20)", "--prior beta(2, 3) --range 0.5..0.5", 0.5),
        ("1 ~ gamma(1e4)", "--prior gamma(900, 3e4) --range ..0.5", 0.5),
    ] {
        assert_eq!(crate::calls::row(formula, &format!("{call} --cap 1.25"))["estimate"], expected, "{formula} {call}");
    }
}

/// Rows of many sizes take their rules from a few. Each listed size has a row for every count that matters.
#[test]
fn counts_of_many_sizes_meet_the_cap_at_little_cost() {
    use crate::recheck::Plain;
    for (family, prior, top) in [("poisson", "gamma(6, 20)", 3.0), ("binomial", "beta(6, 14)", 1.0)] {
        let checked = [37.0, 90.0, 251.0, 509.0];
        let mut rows: Vec<(f64, f64)> = (30..600).step_by(3).map(|size| (1.0, f64::from(size))).collect();
        let model = |size: f64| if family == "poisson" { Plain::Poisson(size) } else { Plain::Binomial(size) };
        rows.extend(
            checked.iter().flat_map(|&size| model(size).grid(0.0, top, 1.0).into_iter().map(move |x| (x, size))),
        );
        let (x, sizes): (Vec<f64>, Vec<f64>) = rows.into_iter().unzip();
        let call = options(&format!("--prior {prior} --cap 1.3"));
        let found = wald::estimate(&format!("x ~ {family}(size)"), &[("x", &x), ("size", &sizes)], &call).unwrap().1;
        let estimates = found.column("estimate").unwrap();
        for size in checked {
            let counts = model(size).grid(0.0, top, 1.0);
            let first = sizes.iter().rposition(|own| *own == size).unwrap() + 1 - counts.len();
            let risk = |rule: &dyn Fn(usize) -> f64, theta: f64| -> f64 {
                let p = model(size).probabilities(&counts, theta);
                (0..p.len()).map(|i| p[i] * (rule(i) - theta).powi(2)).sum()
            };
            let (ours, raw) = (|i: usize| estimates[first + i], |i: usize| counts[i] / size);
            let thetas: Vec<f64> = grid(1e-3, 0.9999).iter().map(|root| top * root * root).collect();
            let worst = thetas.iter().map(|&theta| risk(&ours, theta) / risk(&raw, theta)).fold(0.0, f64::max);
            assert!(worst <= 1.3 * (1.0 + 1e-9), "{family}({size}): {worst}");
            // Both priors have a density in proportion to θ⁵ times a factor, and dθ is in proportion to √θ.
            let factor = |theta: f64| if family == "poisson" { (-20.0 * theta).exp() } else { (1.0 - theta).powi(13) };
            let average = |f: &dyn Fn(f64) -> f64| thetas.iter().map(|&t| f(t) * t.powf(5.5) * factor(t)).sum::<f64>();
            let bayes_risk = average(&|theta| risk(&ours, theta)) / average(&|_| 1.0);
            let best = assessed(&model(size).text(), prior, 1.3, "", vec![0.3]).1;
            assert!((0.9999 * best..1.012 * best).contains(&bayes_risk), "{family}({size}): {bayes_risk} for {best}");
        }
    }
}
