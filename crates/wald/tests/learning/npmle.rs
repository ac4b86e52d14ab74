//! `learn(npmle)`, with its certificate recomputed from the raw rows.

use crate::calls::{Faults, column, estimate, estimate_with, number, options, try_estimate, with_saved};
use crate::support::{Random, assert_close};
use serde_json::Value;

const MODELS: [&str; 6] = ["normal", "binomial", "poisson", "gamma", "negbinomial", "variance"];

/// The log-likelihood, up to a term without θ.
fn log_likelihood(model: &str, x: f64, a: f64, theta: f64) -> f64 {
    let times_log = |count: f64, p: f64| if count == 0.0 { 0.0 } else { count * p.ln() };
    match model {
        "normal" => -0.5 * ((x - theta) / a).powi(2),
        "binomial" => times_log(x, theta) + times_log(a - x, 1.0 - theta),
        "poisson" => times_log(x, theta) - a * theta,
        "laplace" => -(x - theta).abs() / a,
        "uniform" if x > theta => f64::NEG_INFINITY,
        "uniform" => -theta.ln(),
        "gamma" => times_log(a, theta) - x * theta,
        "negbinomial" => times_log(a, theta) + times_log(x, 1.0 - theta),
        _ => -0.5 * a * (theta.ln() + x / theta),
    }
}

/// Rows whose usual estimates scatter about a prior with a spike and a slab, and whose sizes vary by a factor of `variety`.
fn simulate(random: &mut Random, model: &str, rows: usize, size: f64, variety: f64) -> (Vec<f64>, Vec<f64>) {
    let row = |_| {
        let theta = if random.uniform() < 0.4 { 0.2 } else { random.between(0.3, 0.7) };
        let n = size * variety.powf(random.uniform());
        let raw = theta * (random.normal() / (1.0 + n * theta).sqrt()).exp();
        match model {
            "normal" => (theta + random.normal() / n.sqrt(), 1.0 / n.sqrt()),
            "binomial" => ((raw.min(1.0) * n.ceil()).round(), n.ceil()),
            "poisson" => ((raw * n).round(), n),
            "gamma" => (n / raw, n),
            "negbinomial" => ((n * (1.0 / raw - 1.0).max(0.0)).round(), n),
            _ => (raw, n),
        }
    };
    (0..rows).map(row).unzip()
}

/// The largest mean of p_θ/q, less 1, on a grid and around each atom.
fn gap(model: &str, (x, a): &(Vec<f64>, Vec<f64>), prior: &Value, [low, high]: [f64; 2]) -> f64 {
    let [atoms, weights] =
        ["support", "weights"].map(|name| prior[name].as_array().unwrap().iter().map(number).collect::<Vec<_>>());
    assert_close(weights.iter().sum(), 1.0, 1e-12);
    let log_marginal = |(&x, &a): (&f64, &f64)| {
        let logs: Vec<f64> =
            atoms.iter().zip(&weights).map(|(t, w)| w.ln() + log_likelihood(model, x, a, *t)).collect();
        let top = logs.iter().copied().fold(f64::MIN, f64::max);
        top + logs.iter().map(|log| (log - top).exp()).sum::<f64>().ln()
    };
    let marginals: Vec<f64> = x.iter().zip(a).map(log_marginal).collect();
    let mean = |theta: f64| {
        (0..x.len()).map(|i| (log_likelihood(model, x[i], a[i], theta) - marginals[i]).exp()).sum::<f64>()
            / x.len() as f64
    };
    let grid = (0..=300).map(|i| low + (high - low) * f64::from(i) / 300.0);
    let near =
        atoms.iter().flat_map(|atom| [-1e-3, 0.0, 1e-3].map(|step| atom + step)).filter(|t| (low..=high).contains(t));
    let corners = x.iter().copied().filter(|_| ["laplace", "uniform"].contains(&model));
    grid.chain(near).chain(corners).map(mean).fold(0.0, f64::max) - 1.0
}

#[test]
fn the_gap_holds_on_the_raw_rows_for_every_model() {
    let (mut random, mut faults) = (Random(21), Faults::default());
    let sweep = std::env::var("WALD_SWEEP").map_or(1, |times| times.parse().unwrap());
    for (model, rows) in
        MODELS.repeat(sweep).into_iter().flat_map(|model| [(model, 2), (model, 9), (model, 300), (model, 9000)])
    {
        let (size, variety) = (random.pick(&[1.0, 8.0, 100.0, 1000.0]), random.pick(&[1.0, 4.0, 100.0]));
        let table = simulate(&mut random, model, rows, size, variety);
        let (range, ends) = random.pick(&[("..", [0.0, 1.0]), ("..", [0.0, 1.0]), ("0.25..0.6", [0.25, 0.6])]);
        let call = format!("{model}, {rows} rows of size {size} to {}, in {range}", size * variety);
        match try_estimate(
            &format!("x ~ {model}(a)"),
            &[("x", &table.0), ("a", &table.1)],
            &format!("--prior learn(npmle) --range {range}"),
        ) {
            Err(error) => faults.check(false, || format!("{call}: {error}")),
            Ok(result) => {
                let (found, stated) = (gap(model, &table, &result["prior"], ends), number(&result["gap"]));
                faults.check(found <= stated + 1e-10 && stated <= 1e-6, || {
                    format!("{call}: gap {found:e}, stated {stated:e}")
                });
            }
        }
    }
}

#[test]
fn the_gap_holds_outside_the_exponential_family() {
    let random = &mut Random(23);
    let located = simulate(random, "normal", 300, 100.0, 4.0);
    let bounded: Vec<f64> = (0..300).map(|_| random.pick(&[0.3, 0.9]) * random.uniform()).collect();
    let cases = [("laplace", "laplace(a)", located), ("uniform", "uniform", (bounded, vec![1.0; 300]))];
    for (model, formula, table) in cases {
        let result = estimate(&format!("x ~ {formula}"), &[("x", &table.0), ("a", &table.1)], "--prior learn(npmle)");
        let (found, stated) = (gap(model, &table, &result["prior"], [1e-3, 1.0]), number(&result["gap"]));
        assert!(found <= stated + 1e-10 && stated <= 1e-6, "{model}: gap {found:e}, stated {stated:e}");
    }
}

#[test]
fn the_default_covers_on_few_rows_with_no_conjugate_prior() {
    let random = &mut Random(25);
    for (model, spread, rows) in
        [("laplace", 0.3, 10), ("laplace", 4.0, 40), ("uniform", 0.1, 40), ("uniform", 0.6, 10)]
    {
        let mut covered = 0;
        for _ in 0..600 / rows {
            let z: Vec<f64> = (0..rows).map(|_| spread * random.normal()).collect();
            let theta: Vec<f64> = z.iter().map(|z| if model == "laplace" { *z } else { z.exp() }).collect();
            let draw = |theta: &f64| match model {
                "laplace" => theta + (random.uniform() / random.uniform()).ln(),
                _ => theta * random.uniform().powf(0.25),
            };
            let x: Vec<f64> = theta.iter().map(draw).collect();
            let result = match model {
                "laplace" => estimate("x ~ laplace(1)", &[("x", &x)], ""),
                _ => estimate("x ~ uniform", &[("x", &x)], "--n 4"),
            };
            let (lower, upper) = (column(&result, "lower"), column(&result, "upper"));
            covered += (0..rows).filter(|&row| lower[row] <= theta[row] && theta[row] <= upper[row]).count();
        }
        assert!(covered >= 540, "{model} with a spread of {spread}, on {rows} rows: {covered} of 600");
    }
}

#[test]
fn a_prior_among_hundreds_of_like_corners_is_found() {
    let random = &mut Random(26);
    for _ in 0..12 {
        let x: Vec<f64> = (0..2000).map(|_| (0.3 * random.normal()).exp() * random.uniform().powf(0.2)).collect();
        let result = estimate("x ~ uniform", &[("x", &x)], "--n 5 --prior learn(npmle) --tol 1e-3");
        assert_eq!(result["converged"], true, "{}", result["gap"]);
    }
}

#[test]
fn sizes_over_decades_are_certified_with_no_idle_atom() {
    let table = simulate(&mut Random(24), "binomial", 6000, 5.0, 2e4);
    let result = estimate("x ~ binomial(a)", &[("x", &table.0), ("a", &table.1)], "--prior learn(npmle)");
    let (found, stated) = (gap("binomial", &table, &result["prior"], [0.0, 1.0]), number(&result["gap"]));
    assert!(found <= stated + 1e-10 && stated <= 1e-6, "gap {found:e}, stated {stated:e}");
    assert!(result["prior"]["weights"].as_array().unwrap().iter().all(|weight| number(weight) > 1e-7));
}

#[test]
fn no_atom_is_kept_that_the_answer_does_not_need() {
    // Two values within two standard errors have one atom, midway. At ±2 they have two, at the roots of θ = 2 tanh 2θ.
    for (x, expected) in [(0.9, &[0.0][..]), (2.0, &[-1.998_651_346, 1.998_651_346])] {
        let result = estimate("x ~ normal(1)", &[("x", &[-x, x])], "--prior learn(npmle) --tol 1e-10");
        let support = result["prior"]["support"].as_array().unwrap();
        assert_eq!(support.len(), expected.len(), "{support:?}");
        assert!(support.iter().zip(expected).all(|(atom, expected)| (number(atom) - expected).abs() < 1e-4));
    }
}

#[test]
fn rows_far_apart_each_get_their_own_atom() {
    let (x, se) = ([-1e6, 0.0, 3.0, 50.0, 1e9], [1.0, 1e-3, 1e-6, 2.0, 10.0]);
    let result = estimate("x ~ normal(se)", &[("x", &x), ("se", &se)], "--prior learn(npmle)");
    for ((estimate, x), se) in column(&result, "estimate").into_iter().zip(x).zip(se) {
        assert!((estimate - x).abs() < 1e-2 * se, "{estimate} for {x}");
    }
    assert_eq!(result["converged"], true);
}

#[test]
fn frequencies_pooled_rows_and_a_saved_prior_give_the_same_answers() {
    let (claims, units) = ([0.0, 1.0, 2.0, 5.0, 9.0], [6.0, 4.0, 2.0, 1.0, 2.0]);
    let call = "--prior learn(npmle) --tol 1e-10";
    let table = [("x", &claims[..]), ("units", &units)];
    let (fit, rows) =
        wald::estimate("x ~ poisson", &table, &options(&format!("{call} --freq units")).unwrap()).unwrap();
    let expected = rows.column("estimate").unwrap();

    // Each unit as two rows of half the exposure.
    let each: Vec<f64> = claims.iter().zip(units).flat_map(|(x, units)| vec![*x; units as usize]).collect();
    let halves: Vec<f64> = each.iter().flat_map(|x| [(x / 2.0).floor(), (x / 2.0).ceil()]).collect();
    let unit: Vec<f64> = (0..halves.len()).map(|row| (row / 2) as f64).collect();
    let pooled = estimate("x ~ poisson(0.5)", &[("x", &halves), ("unit", &unit)], &format!("{call} --pool-by unit"));
    assert_close(column(&pooled, "estimate")[14], expected[4], 1e-6);

    let saved = with_saved(options("--prior @saved").unwrap(), fit.saved().unwrap().to_string());
    assert_eq!(column(&estimate_with("x ~ poisson", &table, &saved).unwrap(), "estimate"), expected);
}

#[test]
fn a_tolerance_that_is_missed_is_reported() {
    let table = simulate(&mut Random(22), "normal", 200, 50.0, 4.0);
    let result = estimate("x ~ normal(a)", &[("x", &table.0), ("a", &table.1)], "--prior learn(npmle) --tol 1e-17");
    assert_eq!(result["converged"], false);
    assert!(number(&result["gap"]) < 1e-9);
}
