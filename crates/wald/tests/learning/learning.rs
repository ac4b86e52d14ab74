//! `learn(conjugate)`, the default `learn`, and digests.

use crate::calls::{column, estimate_with, number, options, with_saved};
use crate::simulated::{MODELS, Units, distance, frame, reference_fits, summary};
use crate::support::{Random, assert_close};
use wald::{Detail, Digest, Estimate};

const CONJUGATE: &str = "--prior learn(conjugate)";

fn sparse(random: &mut Random) -> f64 {
    if random.uniform() < 0.1 { 1.5 * random.normal() } else { 0.0 }
}

fn bimodal(random: &mut Random) -> f64 {
    random.pick(&[-1.0, 1.0]) + 0.25 * random.normal()
}

#[test]
fn conjugate_fits_match_the_reference() {
    for (units, case) in reference_fits() {
        let (result, expected) = (units.estimate(CONJUGATE), &case["plain"]);
        let get = |name: &str| number(&result["prior"][name]);
        let (centre, strength) = match result["prior"]["family"].as_str().unwrap() {
            "normal" => (get("mean"), get("sd").powi(-2)),
            "beta" => ((get("alpha") / get("beta")).ln(), get("alpha") + get("beta")),
            "gamma" => ((get("shape") / get("rate")).ln(), get("shape")),
            _ => ((get("scale") / get("shape")).ln(), get("shape")),
        };
        assert!((centre - number(&expected["centre"])).abs() < 1e-7);
        assert_close(strength, number(&expected["strength"]), 1e-7);
        assert_close(number(&result["log_likelihood"]), number(&expected["log_likelihood"]), 1e-11);
    }
}

#[test]
fn a_long_table_with_equal_errors_gives_the_closed_form() {
    let random = &mut Random(1);
    let x: Vec<f64> = (0..30_000).map(|_| 7.0 + 2.0 * random.normal()).collect();
    let mean = x.iter().sum::<f64>() / 3e4;
    let variance = x.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / 3e4;
    let prior = &Units::given("normal", &x, &[1.0]).estimate(CONJUGATE)["prior"];
    assert_close(number(&prior["mean"]), mean, 1e-9);
    assert_close(number(&prior["sd"]), (variance - 1.0).sqrt(), 1e-8);
}

#[test]
fn no_extra_spread_collapses_the_conjugate_fit_but_not_the_default() {
    let units = Units::given("poisson", &[6.0, 7.0, 5.0, 6.0, 8.0, 6.0, 5.0, 5.0], &[1.0]);
    let (fit, _) = wald::estimate(&units.formula(), &units.table(), &options(CONJUGATE).unwrap()).unwrap();
    let saved = with_saved(options("--prior @file").unwrap(), fit.saved().unwrap().to_string());
    for result in [units.estimate(CONJUGATE), estimate_with(&units.formula(), &units.table(), &saved).unwrap()] {
        assert_eq!(column(&result, "estimate"), [6.0; 8]);
        assert!(result["rows"][0]["lower"].is_null() && summary(&result).contains("collapses"));
    }
    let row = &units.estimate("")["rows"][0];
    assert!(number(&row["lower"]) < 5.0 && number(&row["upper"]) > 7.0);
}

#[test]
fn regret_is_small_and_intervals_cover() {
    type Shape = fn(&mut Random) -> f64;
    let shapes: [(Shape, &str); 3] = [
        (|random| 0.5 * random.normal(), "normal(0, 0.5)"),
        (sparse, "0.9*point(0) + 0.1*normal(0, 1.5)"),
        (bimodal, "0.5*normal(-1, 0.25) + 0.5*normal(1, 0.25)"),
    ];
    let random = &mut Random(2);
    for (shape, truth) in shapes {
        let (mut excess, mut risk, mut coverage) = (0.0, 0.0, 0.0);
        for _ in 0..20 {
            let units = Units::of_shape("normal", 1000, shape, random);
            let (ours, oracle) = (units.estimate(""), units.estimate(&format!("--prior {truth}")));
            let pairs = column(&ours, "estimate").into_iter().zip(column(&oracle, "estimate"));
            excess += pairs.map(|(a, b)| (a - b).powi(2)).sum::<f64>();
            risk += column(&oracle, "expected_loss").iter().sum::<f64>();
            coverage += units.coverage(&ours) / 20.0;
        }
        assert!(excess / risk < 0.0155 && coverage > 0.93, "{truth}: regret {}, coverage {coverage}", excess / risk);
    }
}

#[test]
fn intervals_cover_on_few_rows_for_every_model() {
    let random = &mut Random(3);
    for model in MODELS {
        let one = |_| {
            let units = Units::of_shape(model, 8, |random| 0.3 * random.normal(), random);
            units.coverage(&units.estimate(""))
        };
        let coverage = (0..250).map(one).sum::<f64>() / 250.0;
        assert!(coverage > 0.93, "{model}: {coverage}");
    }
}

#[test]
fn precise_rows_in_wide_cells_are_not_taken_for_spikes() {
    let random = &mut Random(4);
    let theta: Vec<f64> = (0..20_000).map(|_| random.normal()).collect();
    let x: Vec<f64> = theta.iter().map(|theta| theta + 1e-4 * random.normal()).collect();
    let prior = &Units::given("normal", &x, &[1e-4]).estimate("")["prior"];
    let parts = prior["components"].as_array().cloned().unwrap_or(vec![prior.clone()]);
    assert!(parts.iter().all(|part| number(&part["sd"]) > 0.1), "{prior}");
}

#[test]
fn the_cells_of_a_huge_table_are_not_fitted_as_components() {
    // Each row stands for its share of a million units, by the beta-binomial probability of its count.
    let (mut x, mut n, mut freq) = (Vec::new(), Vec::new(), Vec::new());
    for trials in (0..22).map(|band| (4.0 * 1.5f64.powi(band)).round()) {
        let chance = |k: f64, a: f64, b: f64| {
            let log_ways = -xsf::betaln(k + 1.0, trials - k + 1.0) - (trials + 1.0).ln();
            (log_ways + xsf::betaln(a + k, b + trials - k) - xsf::betaln(a, b)).exp()
        };
        for k in (0..=trials as usize).map(|k| k as f64) {
            x.push(k);
            n.push(trials);
            freq.push(
                (1e6 / 22.0 * (0.7 * chance(k, 20.0, 80.0) + 0.3 * chance(k, 4.0, 2.0)) + (0.618 * k).fract()).floor(),
            );
        }
    }
    let prior = &Units::given("binomial", &x, &n).with("freq", freq).estimate("--freq freq")["prior"];
    let parts = prior["components"].as_array().unwrap();
    assert!(parts.iter().all(|part| number(&part["alpha"]) + number(&part["beta"]) < 120.0), "{prior}");
}

#[test]
fn row_order_and_units_do_not_matter() {
    let random = &mut Random(5);
    for (model, rows) in MODELS.into_iter().flat_map(|model| [(model, 60), (model, 3000)]) {
        let units = Units::of_shape(model, rows, bimodal, random);
        // What x and n are multiplied by, and so θ.
        let [of_x, of_n, of_theta] = match model {
            "normal" => [3e7, 3e7, 3e7],
            "poisson" => [1.0, 3e7, 1.0 / 3e7],
            "gamma" => [3e7, 1.0, 1.0 / 3e7],
            "variance" => [3e7, 1.0, 3e7],
            _ => [1.0; 3],
        };
        let changed = |i: usize, by: f64| units.columns[i].1.iter().rev().map(|value| value * by).collect::<Vec<_>>();
        let other = Units::given(model, &changed(0, of_x), &changed(1, of_n));
        for method in ["", CONJUGATE] {
            let (first, second) = (units.estimate(method), other.estimate(method));
            let pairs = column(&first, "upper").into_iter().zip(column(&second, "upper").into_iter().rev());
            pairs.for_each(|(a, b)| {
                assert!((a - b / of_theta).abs() < 1e-6 * (1.0 + a.abs()), "{model} {rows} {method}")
            });
        }
    }
}

#[test]
fn frequencies_and_pooling_equal_the_long_and_the_summed_table() {
    let (counts, times) = ([0.0, 1.0, 2.0, 3.0, 7.0], [50, 22, 9, 4, 2]);
    let long: Vec<f64> = counts.iter().zip(times).flat_map(|(x, times)| vec![*x; times]).collect();
    let short = Units::given("poisson", &counts, &[1.0]).with("times", times.map(|times| times as f64).to_vec());
    assert_eq!(short.estimate("--freq times")["prior"], Units::given("poisson", &long, &[1.0]).estimate("")["prior"]);

    let halves = Units::given("binomial", &[1.0, 2.0, 9.0, 7.0, 4.0, 5.0, 0.0, 1.0], &[10.0]);
    let pooled = halves.with("unit", vec![1.0, 1.0, 2.0, 2.0, 3.0, 3.0, 4.0, 4.0]).estimate("--pool-by unit");
    assert_eq!(distance(&pooled, &Units::given("binomial", &[3.0, 16.0, 9.0, 1.0], &[20.0]).estimate("")), 0.0);
}

#[test]
fn a_saved_prior_gives_the_same_answers() {
    let random = &mut Random(6);
    for (model, range) in MODELS.into_iter().flat_map(|model| [(model, ""), (model, "--range 0.3..")]) {
        let units = Units::of_shape(model, 20, bimodal, random);
        let (fit, _) = wald::estimate(&units.formula(), &units.table(), &options(range).unwrap()).unwrap();
        let saved = with_saved(options("--prior @file").unwrap(), fit.saved().unwrap().to_string());
        assert!(
            distance(&units.estimate(range), &estimate_with(&units.formula(), &units.table(), &saved).unwrap()) < 1e-8
        );
    }
}

#[test]
fn a_spike_on_the_end_of_the_range_keeps_its_weight() {
    let units = Units::of_shape("normal", 1000, |random| sparse(random).abs(), &mut Random(7));
    let error = |options: &str| {
        let estimates = column(&units.estimate(options), "estimate");
        estimates.iter().zip(&units.theta).map(|(d, theta)| (d - theta).powi(2)).sum::<f64>()
    };
    assert!(error("--range 0..") < 1.05 * error(""));
}

#[test]
fn exact_rows_stay_out_and_empty_rows_get_the_prior() {
    let (x, se) = ([1.9, -2.2, 0.3, 3.1, -0.8, 40.0, 7.0], [0.5, 0.7, 0.4, 0.9, 0.6, 0.0, f64::INFINITY]);
    for method in ["", CONJUGATE] {
        let all = Units::given("normal", &x, &se).estimate(method);
        assert_eq!(all["prior"], Units::given("normal", &x[..5], &se).estimate(method)["prior"]);
        assert_eq!(["estimate", "lower", "posterior_sd"].map(|name| column(&all, name)[5]), [40.0, 40.0, 0.0]);
        assert!(column(&all, "estimate")[6].abs() < 1.0 && column(&all, "posterior_sd")[6] > 1.5);
    }
}

#[test]
fn the_fast_paths_match_one_row_at_a_time() {
    let random = &mut Random(9);
    let cases = [
        (
            "normal",
            200,
            "--prior 0.8*normal(0, 0.001) + 0.15*normal(1, 0.5) + 0.05*normal(-2, 3) --above 0.5 --below -4",
        ),
        ("normal", 200, "--prior 0.5*normal(-1, 0.1) + 0.5*normal(1, 0.1) --level 0.999999"),
        ("normal", 200, "--prior 0.7*point(0.1) + 0.1*point(-1) + 0.2*normal(1, 2) --above 0.1 --below -1"),
        ("poisson", 20_000, "--prior gamma(0.7, 2)"),
        ("gamma", 20_000, "--prior gamma(3, 2) --loss absolute"),
    ];
    for (model, rows, text) in cases {
        let units = Units::of_shape(model, rows, Random::normal, random);
        let plan = Estimate::new(&units.formula(), &options(text).unwrap()).unwrap();
        let frame = frame(&units, 0..rows);
        let all = plan.fit(&frame).unwrap().apply(&frame, Detail::Table).unwrap();
        let columns: Vec<_> = all.names.iter().map(|name| (name, all.column(name).unwrap())).collect();
        for row in (0..rows).step_by(rows / 200) {
            let one =
                Units::given(model, &units.columns[0].1[row..=row], &units.columns[1].1[row..=row]).estimate(text);
            for (name, values) in &columns {
                let (expected, floor) = (column(&one, name)[0], if name.starts_with("p_") { 1e-290 } else { 1e-2 });
                assert!(
                    (values[row] - expected).abs() <= 1e-9 * expected.abs().max(floor),
                    "{text}: {name} of row {row}"
                );
            }
        }
    }
}

#[test]
fn merged_digests_give_the_whole_tables_answers() {
    let random = &mut Random(10);
    for (model, method) in MODELS.into_iter().flat_map(|model| [(model, ""), (model, CONJUGATE)]) {
        let units = Units::of_shape(model, 8000, bimodal, random);
        let plan = Estimate::new(&units.formula(), &options(method).unwrap()).unwrap();
        let sent = [0..5, 5..5, 5..3000, 3000..8000]
            .map(|rows| serde_json::to_string(&plan.digest(&frame(&units, rows)).unwrap()));
        let parts = sent.map(|text| serde_json::from_str::<Digest>(&text.unwrap()).unwrap());
        let digest = parts.into_iter().reduce(|a, b| b.merge(a).unwrap()).unwrap();
        assert_close(digest.count(), 8000.0, 1e-12);
        let fit = plan.fit_digest(&digest).unwrap();
        let rows = fit.apply(&frame(&units, 0..500), Detail::Full).unwrap();
        let (ours, whole) = (rows.column("estimate").unwrap(), units.estimate(method));
        let gaps = ours.iter().zip(column(&whole, "estimate")).zip(column(&whole, "posterior_sd"));
        let typical = gaps.map(|((a, b), sd)| (a - b).abs() / sd).sum::<f64>() / 500.0;
        assert!(typical < 0.01, "{model} {method}: {typical}");
    }
}
