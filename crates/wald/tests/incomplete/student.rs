//! Rows whose standard errors are estimates.

use crate::calls::{column, estimate, estimate_with, number, options, try_estimate, with_saved};
use crate::support::{Random, assert_close};
use crate::tables::{assert_refused, coverage, gamma};
use wald::incomplete::VariancePrior;
use wald::{Column, Frame, Tails};

/// True effects, with their estimates and standard errors on 4 degrees of freedom.
struct Genes {
    theta: Vec<f64>,
    x: Vec<f64>,
    se: Vec<f64>,
}

impl Genes {
    /// The true variances have 6 degrees of freedom about 1. `effect` is told a row's true standard error.
    fn draw(rows: usize, seed: u64, effect: impl Fn(&mut Random, f64) -> f64) -> Self {
        let (random, mut genes) = (&mut Random(seed), Self { theta: Vec::new(), x: Vec::new(), se: Vec::new() });
        for row in 0..rows {
            let sigma = gamma(random, 3).sqrt().recip();
            genes.theta.push(effect(random, sigma));
            genes.x.push(genes.theta[row] + sigma * random.normal());
            genes.se.push(sigma * gamma(random, 2).sqrt());
        }
        genes
    }

    fn table(&self) -> [(&str, &[f64]); 2] {
        [("x", &self.x), ("se", &self.se)]
    }
}

fn sparse(random: &mut Random, _: f64) -> f64 {
    if random.uniform() < 0.2 { 5.0 * random.normal() } else { 0.0 }
}

#[test]
fn sums_of_normals_and_their_tiles_agree_with_quadrature() {
    let shifting = |random: &mut Random, sigma: f64| 6.0 * sigma + random.normal();
    let calls = [
        (Genes::draw(4000, 1, sparse), "--null 0 --above 1"),
        (Genes::draw(2500, 2, shifting), "--above 6"),
        (Genes::draw(300, 3, shifting), "--above 6 --covariates se"),
    ];
    for (genes, text) in calls {
        let options = options(text).unwrap();
        let (fit, rows) = wald::estimate("x ~ student(se, 4)", &genes.table(), &options).unwrap();
        assert_eq!(fit.head(&rows.tally)["prior"]["trend"].is_object(), text == "--above 6");
        let columns = fit.plan().needs().iter().map(|need| if need.name == "x" { &genes.x } else { &genes.se });
        let frame = Frame { rows: genes.x.len(), columns: columns.map(|column| Column::Numbers(column)).collect() };
        let [mean, sd, lower, above] =
            ["estimate", "posterior_sd", "lower", "p_above"].map(|name| rows.column(name).unwrap());
        let compare = |posteriors: &dyn wald::Posteriors| {
            for unit in (0..frame.rows).step_by(frame.rows / 50) {
                let general = posteriors.of(unit)?.unwrap();
                assert!((mean[unit] - general.moments().0).abs() < 1e-8 * sd[unit], "{text}, row {unit}");
                assert!(
                    (lower[unit] - general.quantile(Tails::below(0.025))).abs() < 1e-8 * sd[unit],
                    "{text}, row {unit}"
                );
                assert_close(sd[unit], general.moments().1, 1e-8);
                assert_close(above[unit], general.tails(options.above.unwrap()).above, 1e-8);
            }
            Ok(())
        };
        fit.with_posteriors(&frame, compare).unwrap();
    }
}

#[test]
fn the_variances_prior_is_recovered_with_its_trend() {
    let random = &mut Random(4);
    let df: Vec<f64> = (0..20_000).map(|_| random.pick(&[2.0, 6.0, 20.0])).collect();
    let mut draw = |df: &f64| 3e-40 * (df + 1.0).powf(-0.5) / gamma(random, 4) * gamma(random, *df as usize / 2);
    let mut variances: Vec<f64> = df.iter().map(&mut draw).collect();
    variances[..3].copy_from_slice(&[0.0, 1e-72, f64::NAN]);
    let prior = VariancePrior::learn(&variances, &df, None, true).unwrap();
    assert_close(prior.df, 8.0, 0.06);
    assert_close(prior.scale, 3e-40, 0.06);
    assert_close(prior.power, -0.5, 0.05);
}

#[test]
fn discoveries_keep_their_false_rate_and_intervals_their_coverage() {
    let genes = Genes::draw(6000, 5, sparse);
    let result = estimate("x ~ student(se, 4)", &genes.table(), "--null 0 --fdr 0.1");
    let rows = result["rows"].as_array().unwrap();
    let selected: Vec<usize> = (0..rows.len()).filter(|&row| rows[row]["selected"] == true).collect();
    let wrong = selected.iter().filter(|&&row| number(&rows[row]["estimate"]) * genes.theta[row] <= 0.0).count();
    assert!(selected.len() > 500 && (0.06..0.13).contains(&(wrong as f64 / selected.len() as f64)), "{wrong}");
    assert!(coverage(&result, &genes.theta) > 0.94);

    let error =
        |guess: &[f64]| guess.iter().zip(&genes.theta).map(|(guess, theta)| (guess - theta).powi(2)).sum::<f64>();
    assert_close(number(&result["error_saved"]), 1.0 - error(&column(&result, "estimate")) / error(&genes.x), 0.06);
}

#[test]
fn a_saved_prior_moderates_new_rows_as_it_did_its_own() {
    let genes = Genes::draw(200, 6, sparse);
    let (fit, rows) = wald::estimate("x ~ student(se, 4)", &genes.table(), &Default::default()).unwrap();
    let saved = fit.saved().unwrap();
    assert_eq!(saved["format"], 2);
    let options = with_saved(options("--prior @saved").unwrap(), saved.to_string());
    let again = estimate_with("x ~ student(se, 4)", &[("x", &genes.x[..2]), ("se", &genes.se[..2])], &options).unwrap();
    let frame = Frame { rows: 2, columns: vec![Column::Numbers(&genes.x[..2]), Column::Numbers(&genes.se[..2])] };
    let applied = fit.apply(&frame, wald::Detail::Table).unwrap();
    for row in 0..2 {
        assert_close(column(&again, "upper")[row], rows.column("upper").unwrap()[row], 1e-9);
        assert_close(applied.column("upper").unwrap()[row], rows.column("upper").unwrap()[row], 1e-9);
    }
}

#[test]
fn rows_with_no_spread_of_their_own_borrow_it() {
    let (nan, inf) = (f64::NAN, f64::INFINITY);
    let x = [4.0, 3.1, 4.4, 2.9, 3.6, 5.0, 5.0, 5.0, inf, 4.0];
    let se = [0.3, 0.4, 0.2, 0.5, 0.3, 0.0, 1e-17, nan, inf, nan];
    let df = [9.0, 4.0, 19.0, 3.0, 7.0, 1.0, 1.0, 0.0, 4.0, 4.0];
    let result = estimate("x ~ student(se, df)", &[("x", &x), ("se", &se), ("df", &df)], "");
    let (mean, sd) = (column(&result, "estimate"), column(&result, "posterior_sd"));
    assert_close(mean[6], mean[5], 1e-12);
    assert!(mean[8] < mean[7] && mean[7] < mean[5] && mean[5] < 4.9, "{mean:?}");
    assert!(0.2 < sd[5] && sd[5] < sd[7] && sd[7] < sd[8], "{sd:?}");
    assert!(mean[9].is_nan() && result["missing"] == 1);

    let known = estimate("x ~ normal(se)", &[("x", &x), ("se", &se)], "");
    assert_eq!(known["exact"], serde_json::json!({"count": 2, "rows": [6, 7]}));
    assert!(known["summary"].to_string().contains("student(se, df)"));
    assert_eq!(column(&known, "upper")[5], 5.0);
    assert!(column(&known, "estimate")[8].is_finite());
}

#[test]
fn rounding_residue_in_a_variance_is_treated_as_zero() {
    let with = |last: f64| {
        let variances = [0.03, 0.02, 0.05, 0.025, 0.04, 0.01, last];
        column(&estimate("s ~ variance(4)", &[("s", &variances)], ""), "estimate")
    };
    assert_eq!(with(1e-31), with(0.0));
}

#[test]
fn bad_degrees_of_freedom_are_refused_where_they_are() {
    let table = [("x", &[1.0, 2.0, 3.0][..]), ("df", &[3.0, 0.0, -1.0][..])];
    assert_refused(try_estimate("x ~ student(1, df)", &table, ""), Some(2), &["column `df`", "-1"]);
    assert_refused(try_estimate("x ~ student(1, df)", &table, "--prior flat"), Some(1), &["column `df`", "learnt"]);
    assert_refused(try_estimate("x ~ student(0, 3)", &table, ""), None, &["cannot be learnt"]);
}
