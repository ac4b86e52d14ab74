//! The default's claims, against the known truth of simulated tables.

use crate::calls::{column, estimate, estimate_with, number, options, with_saved};
use crate::simulated::{MODELS, Units, distance, frame, summary};
use crate::support::{Random, assert_close};
use serde_json::Value;
use wald::{Detail, Estimate};

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values: Vec<f64> = values.into_iter().collect();
    values.iter().sum::<f64>() / values.len() as f64
}

fn error(estimates: &[f64], theta: &[f64]) -> f64 {
    estimates.iter().zip(theta).map(|(estimate, theta)| (estimate - theta).powi(2)).sum()
}

fn check<'a>(result: &'a Value, name: &str) -> &'a Value {
    result["checks"].as_array().unwrap().iter().find(|check| check["name"] == name).unwrap()
}

/// Normal rows whose standard errors are even on a log scale, and whose true values may depend on them.
fn normal_rows(rows: usize, errors: [f64; 2], theta: impl Fn(f64, &mut Random) -> f64, random: &mut Random) -> Units {
    let se: Vec<f64> = (0..rows).map(|_| random.between(errors[0].ln(), errors[1].ln()).exp()).collect();
    let theta: Vec<f64> = se.iter().map(|se| theta(*se, random)).collect();
    let x: Vec<f64> = theta.iter().zip(&se).map(|(theta, se)| theta + se * random.normal()).collect();
    Units { theta, ..Units::given("normal", &x, &se) }
}

/// The same answers again, from the saved prior. It gives the file's format.
fn replayed(units: &Units, text: &str) -> u64 {
    let (fit, rows) = wald::estimate(&units.formula(), &units.table(), &options(text).unwrap()).unwrap();
    let saved = fit.saved().unwrap();
    let again = with_saved(options("--prior @file").unwrap(), saved.to_string());
    let again = estimate_with(&units.formula(), &units.table(), &again).unwrap();
    assert!(distance(&serde_json::to_value(fit.to_json(&rows)).unwrap(), &again) < 1e-8, "{text}");
    saved["format"].as_u64().unwrap()
}

#[test]
fn units_exactly_at_a_threshold_are_not_named() {
    let random = &mut Random(31);
    let cases =
        MODELS.into_iter().zip([0.0, 1.0, 0.5, 0.5, 1.0, 1.0]).map(|(model, null)| (model, format!("--above {null}")));
    let in_other_words = [
        ("normal", "--target exp(theta) --above 1"),
        ("poisson", "--above 1 --covariates a"),
        ("poisson", "--target log(theta) --above 0"),
        ("binomial", "--target theta/5 - 0.1 --above 0"),
        ("normal", "--target theta/(2 + a) --above 0"),
        ("poisson", "--above 1 + 0*a"),
    ];
    for (model, claim) in cases.chain(in_other_words.map(|(model, claim)| (model, claim.into()))) {
        let (mut rates, mut found) = (Vec::new(), 0);
        for _ in 0..6 {
            let links: Vec<f64> = (0..500).map(|row| if row % 5 == 0 { 2.0 * random.normal() } else { 0.0 }).collect();
            let units =
                Units::draw(model, &links, random).with("a", (0..500).map(|row| f64::from(row).cos()).collect());
            let result = units.estimate(&format!("{claim} --fdr 0.05"));
            let named: Vec<usize> = (0..500).filter(|&row| result["rows"][row]["selected"] == true).collect();
            let wrong = named.iter().filter(|&&row| links[row] <= 0.0).count();
            rates.push(wrong as f64 / named.len().max(1) as f64);
            found += named.len() - wrong;
        }
        assert!(mean(rates.clone()) < 0.09 && found > 60, "{model} {claim}: {rates:?}, {found} found");
    }
}

#[test]
fn a_threshold_that_holds_no_atom_barely_moves_the_estimates() {
    let random = &mut Random(32);
    for (rows, tables) in [(12, 20), (2000, 1)] {
        let moved = mean((0..tables).map(|_| {
            let units = Units::of_shape("binomial", rows, |random| 0.6 * random.normal(), random);
            let [plain, judged] = ["", "--above 0.55"].map(|text| units.estimate(text));
            let sds = column(&plain, "posterior_sd");
            let moves = column(&plain, "estimate").into_iter().zip(column(&judged, "estimate")).zip(sds);
            mean(moves.map(|((a, b), sd)| (a - b).abs() / sd))
        }));
        assert!(moved < 0.05, "{rows} rows: {moved}");
    }
}

#[test]
fn a_threshold_in_the_bulk_counts_the_units_beyond_it() {
    let random = &mut Random(35);
    for rows in [70, 200] {
        let [mut expected, mut real] = [0.0; 2];
        for _ in 0..8 {
            let units = Units::of_shape("binomial", rows, |random| 0.4 * random.normal() - 1.4, random);
            expected += number(&units.estimate("--above 0.2")["expected_count"]);
            real += units.theta.iter().filter(|&&theta| theta > 0.2).count() as f64;
        }
        assert!((0.8..1.15).contains(&(expected / real)), "{rows} rows: {expected} expected of {real}");
    }
}

#[test]
fn small_effects_are_covered_though_their_threshold_may_hold_an_atom() {
    let random = &mut Random(38);
    let coverage = mean((0..30).map(|_| {
        let units = normal_rows(200, [0.5, 1.5], |_, random| 0.5 * random.normal(), random);
        units.coverage(&units.estimate("--above 0 --fdr 0.05"))
    }));
    assert!(coverage > 0.88, "{coverage}");
}

#[test]
fn a_selection_keeps_its_rate_on_few_rows_and_in_groups() {
    let random = &mut Random(36);
    for (rows, tables, text) in [(12, 150, ""), (300, 8, "--group g")] {
        let mut found = 0;
        let rate = mean((0..tables).map(|_| {
            let links: Vec<f64> = (0..rows).map(|_| 1.2 * f64::from(random.uniform() < 0.1)).collect();
            let groups = (0..rows).map(|row| (row % 10) as f64).collect();
            let result = Units::draw("poisson", &links, random)
                .with("g", groups)
                .estimate(&format!("--above 1 --fdr 0.05 {text}"));
            let named: Vec<usize> = (0..rows).filter(|&row| result["rows"][row]["selected"] == true).collect();
            let wrong = named.iter().filter(|&&row| links[row] == 0.0).count();
            found += named.len() - wrong;
            wrong as f64 / named.len().max(1) as f64
        }));
        assert!(rate < 0.07 && 25 * found > rows * tables, "{rows} rows {text}: {rate}, with {found} found");
    }
}

/// The share of the selected units that are not above 0, and the number that are.
fn selected(result: &serde_json::Value, theta: &[f64]) -> (f64, usize) {
    let named: Vec<usize> = (0..theta.len()).filter(|&row| result["rows"][row]["selected"] == true).collect();
    let right = named.iter().filter(|&&row| theta[row] > 0.0).count();
    ((named.len() - right) as f64 / named.len().max(1) as f64, right)
}

#[test]
fn one_large_effect_does_not_vouch_for_the_rest_of_its_group() {
    let random = &mut Random(39);
    let sparse = |_, random: &mut Random| 3.0 * random.normal() * f64::from(random.uniform() < 0.1);
    let tables = (0..10).map(|_| {
        let units = normal_rows(1200, [0.5, 1.5], sparse, random);
        let units = units.with("g", (0..1200).map(|row| f64::from(row / 6)).collect());
        selected(&units.estimate("--above 0 --fdr 0.1 --group g"), &units.theta)
    });
    let (rates, found): (Vec<f64>, Vec<usize>) = tables.unzip();
    assert!(mean(rates.clone()) < 0.14 && found.iter().sum::<usize>() > 200, "{rates:?}, with {found:?} found");
}

#[test]
fn a_model_with_no_conjugate_prior_has_its_null_value_too() {
    let random = &mut Random(40);
    let theta: Vec<f64> = (0..1500).map(|row| if row % 5 == 0 { 6.0 * random.normal() } else { 0.0 }).collect();
    let x: Vec<f64> = theta.iter().map(|theta| theta + (random.uniform() / random.uniform()).ln()).collect();
    let of = |text: &str| crate::calls::estimate("x ~ laplace(1)", &[("x", &x)], text);
    let share = mean(column(&of("--null 0"), "lfdr"));
    assert!((0.72..0.88).contains(&share), "{share}");
    let (rate, found) = selected(&of("--above 0 --fdr 0.1"), &theta);
    assert!(rate < 0.2 && found > 50, "{rate}, with {found} found");
}

/// Each row is too noisy to show that it is off the threshold, but its group is not.
#[test]
fn a_group_that_is_clearly_beyond_a_threshold_is_not_taken_to_lie_on_it() {
    let (random, group) = (&mut Random(37), |row: usize| (row % 4) as f64);
    let links: Vec<f64> = (0..20_000).map(|row| 0.2 * group(row) - 0.3).collect();
    let units = Units::draw("normal", &links, random).with("g", (0..20_000).map(group).collect());
    let chances = column(&units.estimate("--above 0 --group g"), "p_above");
    let [near, far] = [2, 3].map(|group| mean(chances.iter().copied().skip(group).step_by(4)));
    assert!(near > 0.7 && far > 0.99, "{near} and {far}");
}

#[test]
fn a_null_value_keeps_its_very_place_when_it_is_saved() {
    let links: Vec<f64> =
        (0..400).map(|row| if row % 4 == 0 { f64::from(row).sin() } else { (0.3f64 / 0.7).ln() }).collect();
    let units =
        Units::draw("binomial", &links, &mut Random(33)).with("a", (0..400).map(|row| f64::from(row).cos()).collect());
    for (text, format) in [("--null 0.3", 1), ("--null 0.3 --covariates a", 2)] {
        assert!((0.6..0.95).contains(&mean(column(&units.estimate(text), "lfdr"))), "{text}");
        assert_eq!(replayed(&units, text), format);
    }
}

#[test]
fn a_shift_with_precision_is_hedged_in_mean_and_in_spread() {
    type Shape = fn(f64, &mut Random) -> f64;
    let shapes: [(Shape, &str); 2] = [
        (|se, random| 0.5 * random.normal() - se.ln(), "higher"),
        (|se, random| se * random.normal(), "less spread out"),
    ];
    let random = &mut Random(34);
    for (shape, words) in shapes {
        let units = normal_rows(3000, [0.25, 4.0], shape, random);
        let [hedged, plain] = ["", "--covariates 1"].map(|text| units.estimate(text));
        let [ours, theirs] = [&hedged, &plain].map(|result| error(&column(result, "estimate"), &units.theta));
        assert!(ours < 0.85 * theirs, "{words}: {ours} against {theirs}");
        let (lower, upper) = (column(&hedged, "lower"), column(&hedged, "upper"));
        for third in [0.25..0.63, 0.63..1.59, 1.59..4.0] {
            let rows = (0..3000).filter(|&row| third.contains(&units.columns[1].1[row]));
            let coverage = mean(rows.map(|row| f64::from((lower[row]..upper[row]).contains(&units.theta[row]))));
            assert!(coverage > 0.88, "{words} in {third:?}: {coverage}");
        }
        assert_eq!(check(&hedged, "precision")["passed"], false);
        assert!(summary(&hedged).contains(words) && summary(&hedged).contains("luck"));
        assert!(plain["prior"]["trend"].is_null());
        assert_eq!(replayed(&units, ""), 2);
    }
}

#[test]
fn a_hedge_is_the_same_by_every_route() {
    let random = &mut Random(35);
    for (model, range) in MODELS.map(|model| (model, "")).into_iter().chain([("normal", "--range -1..")]) {
        // Rows are given to true values by their sizes, so that the two move together.
        let pool = Units::of_shape(model, 900, |random| 0.7 * random.normal(), random);
        let middle = [pool.theta.clone(), pool.columns[1].1.clone()].map(mean);
        let agrees = |row: &usize| (pool.theta[*row] > middle[0]) == (pool.columns[1].1[*row] > middle[1]);
        let pick = |i: usize| (0..900).filter(agrees).map(|row| pool.columns[i].1[row]).collect::<Vec<_>>();
        let units = Units::given(model, &pick(0), &pick(1));
        let plan = Estimate::new(&units.formula(), &options(format!("--predict 5 {range}").trim()).unwrap()).unwrap();
        let frame = frame(&units, 0..units.columns[0].1.len());
        let fit = plan.fit(&frame).unwrap();
        assert!(fit.saved().unwrap()["prior"]["trend"].is_object(), "{model}");
        let rows = fit.apply(&frame, Detail::Table).unwrap();
        let from_digest = plan.fit_digest(&plan.digest(&frame).unwrap()).unwrap().apply(&frame, Detail::Table).unwrap();
        for row in [0, 7, 100] {
            let [estimate, sd, lower] =
                ["estimate", "posterior_sd", "lower"].map(|name| rows.column(name).unwrap()[row]);
            let posterior = fit.distribution(&frame, row).unwrap();
            assert!((posterior.moments().0 - estimate).abs() < 1e-7 * sd, "{model}");
            assert!((posterior.quantile(wald::Tails::below(0.025)) - lower).abs() < 1e-7 * sd, "{model}");
            assert!((fit.posterior(&frame, row).unwrap().moments().0 - estimate).abs() < 1e-7 * sd, "{model}");
            assert!((from_digest.column("estimate").unwrap()[row] - estimate).abs() < 1e-4 * sd, "{model}");
            if model == "binomial" {
                assert_close(rows.column("predicted").unwrap()[row], 5.0 * estimate, 1e-7);
            }
        }
    }
}

#[test]
fn errors_over_six_decades_give_the_oracles_answers_whole_and_in_parts() {
    let random = &mut Random(36);
    for centre in [0.0, 40.0] {
        let units = normal_rows(30_000, [1e-3, 1e3], |_, random| centre + random.normal(), random);
        let plan = Estimate::new(&units.formula(), &options("--level 0.5").unwrap()).unwrap();
        let parts = [0..9000, 9000..30_000].map(|rows| plan.digest(&frame(&units, rows)).unwrap());
        let merged = parts.into_iter().reduce(|a, b| a.merge(b).unwrap()).unwrap();
        let some = frame(&units, 0..2000);
        let oracle = Units::given("normal", &units.columns[0].1[..2000], &units.columns[1].1[..2000])
            .estimate(&format!("--level 0.5 --prior normal({centre}, 1)"));
        for fit in [plan.fit(&frame(&units, 0..30_000)), plan.fit_digest(&merged)].map(Result::unwrap) {
            let rows = fit.apply(&some, Detail::Full).unwrap();
            let gap = distance(&oracle, &serde_json::to_value(fit.to_json(&rows)).unwrap());
            assert!(gap < 0.08, "about {centre}: {gap} sd");
        }
    }
}

#[test]
fn few_variances_on_one_degree_of_freedom_beat_the_raw_values() {
    let random = &mut Random(37);
    let mut ratios = Vec::new();
    for _ in 0..60 {
        let theta: Vec<f64> = (0..10).map(|_| (0.5 * random.normal()).exp()).collect();
        let x: Vec<f64> = theta.iter().map(|theta| theta * random.normal().powi(2)).collect();
        let result = Units::given("variance", &x, &[1.0]).estimate("");
        ratios.push(error(&column(&result, "estimate"), &theta) / error(&x, &theta));
    }
    ratios.sort_by(f64::total_cmp);
    assert!(ratios[30] < 0.6 && ratios[48] < 1.0, "{ratios:?}");
}

#[test]
fn multinomial_outliers_are_covered_and_saved() {
    let (random, mut rows) = (&mut Random(38), [[0.0; 3]; 400]);
    for (row, counts) in rows.iter_mut().enumerate() {
        let cuts = if row < 8 { [0.25, 0.5] } else { [0.5, 0.95] };
        for _ in 0..100 {
            let draw = random.uniform();
            counts[cuts.iter().filter(|cut| draw > **cut).count()] += 1.0;
        }
    }
    let counts = [0, 1, 2].map(|category| rows.map(|row| row[category]));
    let (formula, table) = ("(a, b, c) ~ multinomial", [("a", &counts[0][..]), ("b", &counts[1]), ("c", &counts[2])]);
    let (fit, rows) = wald::estimate(formula, &table, &options("").unwrap()).unwrap();
    let [lower, upper] = ["lower_c", "upper_c"].map(|name| rows.column(name).unwrap());
    assert!((0..8).filter(|&row| (lower[row]..upper[row]).contains(&0.5)).count() >= 6);
    assert!(mean((8..400).map(|row| upper[row] - lower[row])) < 0.04);
    let saved = with_saved(options("--prior @file").unwrap(), fit.saved().unwrap().to_string());
    let again = wald::estimate(formula, &table, &saved).unwrap().1.column("lower_c").unwrap();
    again.iter().zip(&lower).for_each(|(again, first)| assert_close(*again, *first, 1e-9));
    assert_eq!(fit.saved().unwrap()["format"], 2);
}

#[test]
fn values_that_crowd_the_ends_of_a_range_are_covered() {
    let arcsine = |_: f64, random: &mut Random| (std::f64::consts::FRAC_PI_2 * random.uniform()).sin().powi(2);
    let units = normal_rows(1000, [0.5, 0.5], arcsine, &mut Random(39));
    assert!(units.coverage(&units.estimate("--range 0..1")) > 0.92);
}

#[test]
fn the_error_saved_is_near_the_truth_under_a_sparse_factor() {
    let random = &mut Random(40);
    let levels: Vec<f64> = (0..200).map(|_| 2.0 * random.normal()).collect();
    let theta: Vec<f64> = (0..600).map(|row| levels[row / 3] + 0.1 * random.normal()).collect();
    let x: Vec<f64> = theta.iter().map(|theta| theta + random.normal()).collect();
    let units = Units::given("normal", &x, &[1.0]).with("level", (0..600).map(|row| f64::from(row / 3)).collect());
    let result = units.estimate("--covariates factor(level)");
    let saved = 1.0 - error(&column(&result, "estimate"), &theta) / error(&x, &theta);
    assert!((number(&result["error_saved"]) - saved).abs() < 0.08, "{} for {saved}", result["error_saved"]);
}

#[test]
fn the_shrinkage_of_a_conjugate_prior_is_its_weight_against_the_data() {
    let random = &mut Random(41);
    for model in MODELS {
        let result = Units::of_shape(model, 50, Random::normal, random).estimate("--prior learn(conjugate)");
        assert_close(number(&result["shrunk_by"]), 1.0 - mean(column(&result, "data_weight")), 1e-9);
    }
    // With unit errors, x = ±2 gives a prior variance of 3: a shrinkage of 1/4, and a posterior variance of 3/4.
    let result = Units::given("normal", &[2.0, -2.0, 2.0, -2.0], &[1.0]).estimate("--prior learn(conjugate)");
    assert_close(number(&result["shrunk_by"]), 0.25, 1e-6);
    assert_close(number(&result["error_saved"]), 0.25, 1e-6);
}

#[test]
fn the_population_of_equal_errors_has_the_chi_squared_limits() {
    // Ten values with a sum of squares of 330 and errors of 0.01. Under a flat prior on τ, 330/τ² is χ² on 8 degrees
    // of freedom, whose 97.5%, 50% and 2.5% points are 17.535, 7.3441 and 2.1797.
    let x: Vec<f64> = (0..10).map(|i| f64::from(2 * i - 9)).collect();
    let result = Units::given("normal", &x, &[0.01]).estimate("--prior learn(conjugate)");
    for (name, point) in [("lower", 17.535), ("estimate", 7.3441), ("upper", 2.1797f64)] {
        assert_close(number(&result["population"]["sd"][name]), (330.0 / point).sqrt(), 0.04);
    }
    assert_close(number(&result["heterogeneity"]["q"]), 330.0 / 1e-4, 1e-12);
    assert_close(number(&result["heterogeneity"]["i_squared"]), 1.0 - 9.0 / 3.3e6, 1e-12);
}

#[test]
fn the_populations_intervals_cover_for_counts() {
    let (random, sd) = (&mut Random(42), 0.5f64);
    let truth = [("mean", (0.5 * sd * sd).exp()), ("sd", (0.5 * sd * sd).exp() * (sd * sd).exp_m1().sqrt())];
    for (rows, count) in [(10, 300), (150, 60)] {
        let tables: Vec<Value> = (0..count)
            .map(|_| Units::of_shape("poisson", rows, |random| sd * random.normal(), random).estimate(""))
            .collect();
        for (name, truth) in truth {
            let covers =
                |found: &Value| f64::from(number(&found["lower"]) <= truth && truth <= number(&found["upper"]));
            let coverage = mean(tables.iter().map(|result| covers(&result["population"][name])));
            assert!(coverage > 0.86, "{name} of {rows} rows: {coverage}");
        }
    }
}

#[test]
fn the_fit_check_finds_a_wrong_shape_and_rows_that_agree_too_well() {
    let random = &mut Random(43);
    let units = Units::of_shape("poisson", 400, |random| random.pick(&[-1.0, 1.0]), random);
    assert_eq!(check(&units.estimate("--prior learn(conjugate)"), "fit")["passed"], false);
    assert_eq!(check(&units.estimate(""), "fit")["passed"], true);
    let x: Vec<f64> = (0..100).map(|_| 0.5 * random.normal()).collect();
    assert!(summary(&estimate("x ~ normal(1)", &[("x", &x)], "")).starts_with("Warning: The rows agree more closely"));
}

#[test]
fn a_row_with_covariates_and_no_value_gets_the_regressions_estimate() {
    let random = &mut Random(44);
    let mut a: Vec<f64> = (0..300).map(|_| random.between(0.0, 10.0)).collect();
    let mut units =
        Units::draw("normal", &a.iter().map(|a| 2.0 + 0.8 * a + random.normal()).collect::<Vec<_>>(), random);
    let expected = 2.0 + 0.8 * a[0];
    units.columns[0].1[..2].fill(f64::NAN);
    a[1] = f64::NAN;
    for method in ["", " --prior learn(conjugate)"] {
        let result = units.clone().with("a", a.clone()).estimate(&format!("--covariates a{method}"));
        assert!((column(&result, "estimate")[0] - expected).abs() < 0.35);
        assert!((0.85..1.2).contains(&column(&result, "posterior_sd")[0]));
        assert!(column(&result, "estimate")[1].is_nan() && result["missing"] == 1);
    }
}
