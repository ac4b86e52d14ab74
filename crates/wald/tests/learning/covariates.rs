//! `--covariates`.

use crate::calls::{column, estimate_with, number, options, with_saved};
use crate::simulated::{MODELS, Units, distance, numbers, reference_fits, summary};
use crate::support::{Random, assert_close};
use serde_json::Value;
use wald::{Column, Detail, Estimate, Frame, Options};

const TERMS: &str = "--covariates a + factor(group)";

/// Units whose links are 0.5 a, plus a group's effect, plus noise.
fn grouped(model: &str, rows: usize, groups: usize, random: &mut Random) -> Units {
    let effects: Vec<f64> = (0..groups).map(|_| 0.4 * random.normal()).collect();
    let a: Vec<f64> = (0..rows).map(|_| random.normal()).collect();
    let links: Vec<f64> = (0..rows).map(|row| 0.5 * a[row] + effects[row % groups] + 0.25 * random.normal()).collect();
    Units::draw(model, &links, random).with("a", a).with("group", (0..rows).map(|row| (row % groups) as f64).collect())
}

fn terms(result: &Value, field: &str) -> Vec<f64> {
    result["prior"]["covariates"]["terms"].as_array().unwrap().iter().flat_map(|term| numbers(&term[field])).collect()
}

fn saved(units: &Units, text: &str) -> Options {
    let (fit, _) = wald::estimate(&units.formula(), &units.table(), &options(text).unwrap()).unwrap();
    with_saved(options("--prior @file").unwrap(), fit.saved().unwrap().to_string())
}

#[test]
fn regressions_match_the_reference() {
    for (units, case) in reference_fits() {
        let (result, expected) = (units.estimate(&format!("{TERMS} --prior learn(conjugate)")), &case["regression"]);
        assert_close(number(&result["log_likelihood"]), number(&expected["log_likelihood"]), 1e-11);
        for (field, name, tolerance) in [("coefficients", "coefficients", 1e-6), ("standard_errors", "errors", 1e-4)] {
            let mut ours = terms(&result, field);
            assert_eq!(ours.remove(1), 0.0, "the first level is the reference");
            ours.iter().zip(numbers(&expected[name])).for_each(|(a, b)| assert!((a - b).abs() < tolerance, "{a} {b}"));
        }
        assert!(summary(&result).contains("a: ") && summary(&result).contains('±'));
    }
}

#[test]
fn the_default_covers_with_rare_levels_and_beats_the_plain_prior() {
    let random = &mut Random(1);
    for model in MODELS {
        let (mut coverage, mut errors) = (0.0, [0.0; 2]);
        for _ in 0..20 {
            let units = grouped(model, 90, 40, random);
            let results = [units.estimate(TERMS), units.estimate("")];
            coverage += units.coverage(&results[0]) / 20.0;
            for (error, result) in errors.iter_mut().zip(&results) {
                *error +=
                    column(result, "estimate").iter().zip(&units.theta).map(|(d, t)| (d - t).powi(2)).sum::<f64>();
            }
        }
        assert!(coverage > 0.93 && errors[0] < errors[1], "{model}: coverage {coverage}, errors {errors:?}");
    }
}

#[test]
fn long_tables_recover_the_slope_and_cover() {
    let random = &mut Random(2);
    for model in ["normal", "poisson", "binomial"] {
        let units = grouped(model, 5000, 4, random);
        let result = units.estimate(TERMS);
        assert!((terms(&result, "coefficients")[0] - 0.5).abs() < 3.5 * terms(&result, "standard_errors")[0]);
        assert!(units.coverage(&result) > 0.93, "{model}");
    }
}

#[test]
fn a_rare_level_is_shrunk_under_the_default() {
    let mut units = grouped("normal", 200, 8, &mut Random(3));
    (units.columns[0].1[0], units.columns[2].1[0], units.columns[3].1[0]) = (1.2, 0.0, 9.0);
    let effect = |options: &str| *terms(&units.estimate(options), "coefficients").last().unwrap();
    assert!((0.0..0.8).contains(&effect(TERMS)), "{}", effect(TERMS));
}

#[test]
fn every_path_agrees_with_each_rows_own_posterior() {
    let random = &mut Random(4);
    for (model, method) in MODELS.into_iter().flat_map(|model| [(model, "learn"), (model, "learn(conjugate)")]) {
        let units = grouped(model, 300, 3, random);
        let text = format!("{TERMS} --prior {method} --predict 5 --above 0.6");
        let plan = Estimate::new(&units.formula(), &options(&text).unwrap()).unwrap();
        let find = |name: &str| Column::Numbers(&units.columns.iter().find(|column| column.0 == name).unwrap().1);
        let frame = Frame { rows: 300, columns: plan.needs().iter().map(|need| find(&need.name)).collect() };
        let fit = plan.fit(&frame).unwrap();
        let rows = fit.apply(&frame, Detail::Table).unwrap();
        for row in [0, 131, 299] {
            let own = fit.posterior(&frame, row).unwrap();
            let expected =
                [("estimate", own.moments().0), ("upper", own.interval(0.95).high), ("p_above", own.tails(0.6).above)];
            expected.into_iter().for_each(|(name, value)| assert_close(rows.column(name).unwrap()[row], value, 1e-8));
        }
    }
}

#[test]
fn a_covariates_units_and_the_row_order_do_not_matter() {
    let units = grouped("poisson", 100, 5, &mut Random(5));
    let mut other = units.clone();
    other.columns[2].1.iter_mut().for_each(|a| *a = 3e9 - 1e7 * *a);
    other.columns.iter_mut().for_each(|column| column.1.reverse());
    let mut reversed = other.estimate(TERMS);
    reversed["rows"].as_array_mut().unwrap().reverse();
    assert!(distance(&units.estimate(TERMS), &reversed) < 1e-5);
}

#[test]
fn a_saved_prior_carries_its_coefficients_and_names_what_new_rows_lack() {
    let units = grouped("binomial", 60, 3, &mut Random(6));
    for text in [TERMS.to_string(), format!("{TERMS} --prior learn(conjugate)")] {
        let options = saved(&units, &text);
        let apply = |units: &Units| estimate_with(&units.formula(), &units.table(), &options);
        assert!(distance(&units.estimate(&text), &apply(&units).unwrap()) < 1e-10);
        let mut new = units.clone();
        new.columns[3].1[7] = 5.0;
        let error = apply(&new).unwrap_err();
        assert!(error.message.contains("level `5` of `factor(group)`") && error.row == Some(7), "{error}");
        new.columns.remove(2);
        assert!(apply(&new).unwrap_err().message.contains("no column `a`"));
    }
}

#[test]
fn a_text_column_is_a_factor() {
    let units = grouped("normal", 30, 3, &mut Random(7));
    let (codes, levels): (Vec<u32>, _) = ((0..30).map(|row| row % 3).collect(), ["z", "m", "a"].map(String::from));
    let mut columns: Vec<Column> = units.columns[..3].iter().map(|column| Column::Numbers(&column.1)).collect();
    columns.push(Column::Labels { codes: &codes, levels: &levels });
    let frame = Frame { rows: 30, columns };
    let fit =
        Estimate::new(&units.formula(), &options("--covariates a + group").unwrap()).unwrap().fit(&frame).unwrap();
    let rows = fit.apply(&frame, Detail::Full).unwrap();
    assert!(distance(&units.estimate(TERMS), &serde_json::to_value(fit.to_json(&rows)).unwrap()) < 1e-6);
}

#[test]
fn missing_exact_and_empty_rows_stay_out_of_the_fit() {
    let mut units = grouped("normal", 30, 3, &mut Random(8));
    (units.columns[2].1[0], units.columns[1].1[1], units.columns[1].1[2]) = (f64::NAN, 0.0, f64::INFINITY);
    for method in ["learn", "learn(conjugate)"] {
        let result = units.estimate(&format!("--covariates a + log(n) --prior {method}"));
        let estimates = column(&result, "estimate");
        assert!(estimates[0].is_nan() && estimates[1] == units.columns[0].1[1] && estimates[2].is_nan());
        assert!(summary(&result).contains("from 27 units") && result["missing"] == 2);
    }
}

#[test]
fn faulty_covariates_are_named() {
    let units = grouped("poisson", 30, 3, &mut Random(9));
    let cases = [
        ("--covariates a + n + (2*a - 1)", "`a` and `(2*a - 1)` are collinear"),
        (
            "--covariates group + a + factor(group) --prior learn(conjugate)",
            "`group` and `factor(group)` are collinear",
        ),
        ("--covariates a + 0*n", "`0*n` is constant"),
        ("--covariates a + a", "given twice"),
        ("--covariates 1/(0*a)", "must be finite"),
        ("--covariates a + factor(a) --prior learn(conjugate)", "too few rows"),
        ("--covariates a --prior gamma(1, 1)", "`learn` or `learn(conjugate)`"),
        ("--covariates a --pool-by group", "differs within a sample"),
    ];
    for (text, words) in cases {
        let message = units.attempt(text).unwrap_err().message;
        assert!(message.replace(['(', ')'], "").contains(&words.replace(['(', ')'], "")), "{text}: {message}");
    }
}
