//! The sizes of tests and samples.

use crate::calls::{number, options, with_saved};
use crate::support::{Random, assert_close};
use crate::{assert_refused, binomial};
use serde_json::Value;
use std::f64::consts::{PI, SQRT_2};

/// The largest tΦ(−t), from mpmath.
const REGRET: f64 = 0.169_971_207_479_903_74;

fn try_design(model: &str, text: &str) -> wald::Result<Value> {
    Ok(wald::design(model, &options(text)?)?.to_json())
}

#[track_caller]
fn design(model: &str, text: &str, field: &str) -> f64 {
    number(&try_design(model, text).unwrap()[field])
}

#[test]
fn the_sizes_are_those_of_manski_and_tetenov() {
    for (regret, own, usual) in [(0.01, 145, 3488), (0.03, 17, 382), (0.05, 6, 138), (0.1, 2, 33), (0.15, 1, 16)] {
        let result = try_design("bernoulli", &format!("--regret {regret}")).unwrap();
        assert_eq!([&result["n"], &result["significance_test"]["n"]], [own, usual], "{regret}");
    }
}

#[test]
fn two_normal_arms_have_a_closed_form_that_large_counts_approach() {
    for (sd, n) in [(1.0, 1.0), (3e-9, 50.0), (2e6, 1e12)] {
        assert_close(
            design(&format!("normal({sd})"), &format!("--n {n}"), "regret"),
            REGRET * SQRT_2 * sd / f64::sqrt(n),
            1e-9,
        );
    }
    assert_close(design("bernoulli", "--n 1e6", "regret"), REGRET * SQRT_2 * 0.5e-3, 1e-5);
    assert_close(design("poisson", "--n 1e6 --range 0..4", "regret"), REGRET * SQRT_2 * 2e-3, 1e-3);
    assert_eq!(design("normal(3)", "--regret 0.01", "n"), (REGRET * SQRT_2 * 300.0).powi(2).ceil());
}

/// The regret of three arms of n trials, by summing over every outcome.
fn regret_of_three(n: usize, thetas: [f64; 3]) -> f64 {
    let (p, best) = (thetas.map(|theta| binomial(n, theta)), thetas.into_iter().fold(0.0, f64::max));
    let outcome = |i: usize| {
        let x = [i % (n + 1), i / (n + 1) % (n + 1), i / (n + 1) / (n + 1)];
        let tied: Vec<usize> = (0..3).filter(|&arm| x.iter().all(|other| *other <= x[arm])).collect();
        p[0][x[0]] * p[1][x[1]] * p[2][x[2]] * tied.iter().map(|&arm| best - thetas[arm]).sum::<f64>()
            / tied.len() as f64
    };
    (0..(n + 1).pow(3)).map(outcome).sum()
}

#[test]
fn no_three_arms_do_worse_than_one_ahead_of_two_equals() {
    for (n, low, high) in [(1, 0.0, 1.0), (4, 0.0, 1.0), (3, 0.1, 0.35)] {
        let result = try_design("bernoulli", &format!("--n {n} --arms 3 --range {low}..{high}")).unwrap();
        let [best, others] = ["best", "others"].map(|name| number(&result["worst_case"][name]));
        assert_close(number(&result["regret"]), regret_of_three(n, [best, others, others]), 1e-12);
        let at = |i: u32| low + (high - low) * f64::from(i) / 20.0;
        let triples = (0..=20).flat_map(|a| (0..=a).flat_map(move |b| (0..=b).map(move |c| [a, b, c].map(at))));
        assert!(
            triples.map(|thetas| regret_of_three(n, thetas)).all(|regret| regret <= number(&result["regret"]) + 1e-12)
        );
    }
}

#[test]
fn the_profit_of_normal_arms_has_a_closed_form() {
    for (sd, spread, population) in [(3.0, 1.0, 1e5), (0.2, 1e-3, 1e7), (50.0, 400.0, 300.0)] {
        let gain = |n: f64| (population - 2.0 * n) * spread * spread / (PI * (spread * spread + sd * sd / n)).sqrt();
        let result =
            try_design(&format!("normal({sd})"), &format!("--prior normal(5, {spread}) --population {population}"))
                .unwrap();
        let n = number(&result["n"]);
        assert_close(number(&result["gain"]), gain(n), 1e-8);
        assert!(gain(n) >= gain(n - 1.0).max(gain(n + 1.0)) * (1.0 - 1e-10), "{n}");
    }
}

#[test]
fn the_profit_of_counts_is_the_plain_sum_however_many_there_are() {
    // Under a uniform prior the counts are uniform on 0 to n, so E|X − Y| = n(n + 2)/3(n + 1).
    for n in [1.0, 40.0, 5000.0, 40_000.0] {
        for prior in ["beta(1,1)", "density(1 + 0*theta)"] {
            let gain = design("bernoulli", &format!("--prior {prior} --population 1e5 --n {n}"), "gain");
            assert_close(gain, (1e5 - 2.0 * n) * n / (6.0 * (n + 1.0)), 1e-8);
        }
    }
    assert_eq!(design("bernoulli", "--prior beta(2,18) --population 2000", "n"), 88.0);
    assert_eq!(design("bernoulli", "--prior point(0.2) --population 2000", "n"), 0.0);
}

/// The counts are a binomial's bump on a level floor. The best of three has the distribution function F³.
#[test]
fn the_profit_of_a_long_run_of_counts_with_a_narrow_bump_is_the_plain_sum() {
    for (n, atom) in [(20_000, 0.205), (60_000, 0.5), (30_000, 0.01)] {
        let (trials, mut log) = (f64::from(n), f64::from(n) * (1.0f64 - atom).ln());
        let (mut below, mut best) = (0.0f64, 0.0);
        for count in (0..=n).map(f64::from) {
            let (spike, slab) = (0.5 * log.exp(), 0.5 / (trials + 1.0));
            let mean = (spike * atom + slab * (count + 1.0) / (trials + 2.0)) / (spike + slab);
            // The arm with the highest count is shipped.
            best += mean * ((below + spike + slab).powi(3) - below.powi(3));
            below += spike + slab;
            log += ((trials - count) * atom / ((count + 1.0) * (1.0 - atom))).ln();
        }
        let call = format!("--prior 0.5*point({atom}) + 0.5*beta(1,1) --population 1e6 --arms 3 --n {n}");
        assert_close(design("bernoulli", &call, "gain"), (1e6 - 3.0 * trials) * (best - 0.5 * atom - 0.25), 1e-8);
    }
}

#[test]
fn past_tests_teach_how_little_the_arms_of_one_test_differ() {
    // Tests differ in level by an sd of 5, and their arms by 0.5.
    let mut random = Random(7);
    let tests: Vec<f64> = (0..1200).map(|arm| f64::from(arm / 3)).collect();
    let levels: Vec<f64> = (0..400).map(|_| 5.0 * random.normal()).collect();
    let x: Vec<f64> =
        tests.iter().map(|&test| levels[test as usize] + 0.5 * random.normal() + 0.2 * random.normal()).collect();
    let (fit, _) =
        wald::choose("x ~ normal(0.2)", &[("x", &x), ("test", &tests)], &options("--group test").unwrap()).unwrap();
    let past = with_saved(options("--prior @past --population 1e5").unwrap(), fit.saved().unwrap().to_string());
    let learnt = wald::design("normal(3)", &past).unwrap().criterion().1;
    assert_close(learnt, design("normal(3)", "--prior normal(0, 0.5) --population 1e5", "gain"), 0.1);
}

#[test]
fn a_sample_is_the_least_that_reaches_its_risk() {
    // The minimax risk of a probability is 1/4(1 + √n)², and the Bayes risk of a normal mean 1/(1/τ² + n/σ²).
    assert_eq!(design("bernoulli", "--risk 0.001", "n"), 220.0);
    assert_eq!(design("normal(2)", "--risk 0.01", "n"), 400.0);
    assert_eq!(design("normal(2)", "--risk 0.01 --prior normal(0, 0.5)", "n"), 384.0);
    assert_eq!(design("normal(2)", "--risk 1e-9", "n"), 4e9);
}

#[test]
fn a_goal_that_no_size_reaches_is_refused_with_the_cause() {
    for (model, text, cause) in [
        ("bernoulli", "--regret 0", "no size reaches"),
        ("bernoulli", "--regret -1", "no size reaches"),
        ("poisson", "--regret 0.1", "range with an upper end"),
        ("poisson", "--risk 0.1", "every rule's is infinite"),
        ("bernoulli", "--regret 0.1 --arms 1", "whole number of arms"),
        ("bernoulli", "--regret 0.1 --n 5", "one question"),
        ("bernoulli", "--n 2.5", "whole number"),
        ("bernoulli", "--population 100", "needs a --prior"),
        ("bernoulli", "--population 2 --prior beta(1,1)", "no units to ship to"),
        ("normal(1)", "--population 100 --prior flat", "improper"),
    ] {
        assert_refused(try_design(model, text), cause);
    }
}
