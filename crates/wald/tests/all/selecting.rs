//! Parts of a table, thresholds from columns, selection, and scores on later data.

use crate::calls::{column, estimate, estimate_with, number, options, try_estimate, with_saved};
use crate::support::{Random, assert_close};
use serde_json::Value;

/// True values from `truth`, each seen once with a standard error of 0.5 to 2.
struct Table {
    theta: Vec<f64>,
    x: Vec<f64>,
    se: Vec<f64>,
    /// 0, 1, 2, 0, 1, …
    part: Vec<f64>,
}

impl Table {
    fn new(rows: usize, random: &mut Random, truth: impl Fn(&mut Random, usize) -> f64) -> Self {
        let theta: Vec<f64> = (0..rows).map(|row| truth(random, row % 3)).collect();
        let se: Vec<f64> = (0..rows).map(|_| random.between(0.5, 2.0)).collect();
        let x = theta.iter().zip(&se).map(|(theta, se)| theta + se * random.normal()).collect();
        Self { theta, x, se, part: (0..rows).map(|row| (row % 3) as f64).collect() }
    }

    fn columns(&self) -> [(&str, &[f64]); 3] {
        [("x", &self.x), ("se", &self.se), ("part", &self.part)]
    }

    fn estimate(&self, options: &str) -> Value {
        estimate("x ~ normal(se)", &self.columns(), options)
    }

    /// The estimates of one part's rows, from a table of those rows alone.
    fn alone(&self, part: usize, options: &str) -> Vec<f64> {
        let [x, se] = [&self.x, &self.se].map(|values| rows_of(part, values));
        column(&estimate("x ~ normal(se)", &[("x", &x), ("se", &se)], options), "estimate")
    }
}

fn rows_of(part: usize, values: &[f64]) -> Vec<f64> {
    values.iter().copied().skip(part).step_by(3).collect()
}

fn three_parts() -> Table {
    Table::new(300, &mut Random(1), |random, part| 10.0 * part as f64 + 2.0 * random.normal())
}

#[test]
fn rows_that_fail_a_test_keep_their_place_and_teach_nothing() {
    let table = three_parts();
    let estimates = column(&table.estimate("--where part == 1"), "estimate");
    assert_eq!(rows_of(1, &estimates), table.alone(1, "--level 0.95"));
    assert!([0, 2].iter().all(|&part| rows_of(part, &estimates).iter().all(|estimate| estimate.is_nan())));
    assert!(try_estimate("x ~ normal(se)", &table.columns(), "--where part > 5").is_err());
}

#[test]
fn each_part_has_the_prior_that_it_would_have_alone_and_keeps_it_when_saved() {
    let table = three_parts();
    let by_part = options("--by part --prior learn(conjugate)").unwrap();
    let (fit, rows) = wald::estimate("x ~ normal(se)", &table.columns(), &by_part).unwrap();
    let estimates = column(&serde_json::to_value(fit.to_json(&rows)).unwrap(), "estimate");
    for part in 0..3 {
        assert_eq!(rows_of(part, &estimates), table.alone(part, "--prior learn(conjugate)"));
    }
    let saved = with_saved(options("--prior @saved.json").unwrap(), fit.saved().unwrap().to_string());
    let again = column(&estimate_with("x ~ normal(se)", &table.columns(), &saved).unwrap(), "estimate");
    again.iter().zip(&estimates).for_each(|(&got, &expected)| assert_close(got, expected, 1e-12));
}

#[test]
fn each_saved_part_moderates_its_own_variances() {
    let (table, formula) = (three_parts(), "x ~ student(se, 3)");
    let (fit, rows) = wald::estimate(formula, &table.columns(), &options("--by part").unwrap()).unwrap();
    let saved = with_saved(options("--prior @saved.json").unwrap(), fit.saved().unwrap().to_string());
    let again = column(&estimate_with(formula, &table.columns(), &saved).unwrap(), "upper");
    again.iter().zip(rows.column("upper").unwrap()).for_each(|(&got, expected)| assert_close(got, expected, 1e-8));
}

#[test]
fn a_point_mass_on_a_threshold_is_on_neither_side_however_the_target_rounds() {
    let chances = |question: &str| {
        let text = format!("--prior 0.5*point(0.07) + 0.5*normal(0, 1) {question}");
        let result = estimate("x ~ normal(1)", &[("x", &[0.4]), ("c", &[100.0])], &text);
        ["p_above", "p_below"].map(|name| column(&result, name)[0])
    };
    let plain = chances("--above 0.07 --below 0.07");
    for (target, value) in [("100*theta", "7"), ("c*theta", "7"), ("theta/7 - 0.01", "0"), ("exp(c*theta)", "exp(7)")] {
        let found = chances(&format!("--range -5..5 --target {target} --above {value} --below {value}"));
        found.into_iter().zip(plain).for_each(|(got, expected)| assert_close(got, expected, 1e-7));
    }
}

#[test]
fn a_null_value_is_of_theta_whatever_the_target() {
    let table = Table::new(300, &mut Random(4), |random, part| if part == 0 { 4.0 * random.normal() } else { 0.0 });
    let [plain, targeted] = ["", " --target theta + 1"].map(|text| table.estimate(&format!("--null 0{text}")));
    assert_eq!(column(&plain, "lfdr"), column(&targeted, "lfdr"));
}

#[test]
fn a_selection_says_when_its_prior_has_no_room_for_ties() {
    let table = three_parts();
    let says =
        |text: &str| table.estimate(&format!("--fdr 0.1 {text}"))["summary"].to_string().contains("no unit lies");
    assert!(says("--above part") && says("--above 0 --prior learn(conjugate)"));
    assert!(!says("--above 0") && !says("--above part --by part") && !says("--above 0 --prior normal(0, 9)"));
}

#[test]
fn a_threshold_and_a_target_may_come_from_a_column() {
    // Under normal(0, 1) with se 1, θ | x is normal with mean x/2 and variance 1/2. From mpmath, Φ(−√2) is this.
    const TAIL: f64 = 0.078_649_603_525_142_57;
    let table: [(&str, &[f64]); 2] = [("x", &[2.0, 2.0, 2.0]), ("bar", &[1.0, 2.0, 0.0])];
    let result = estimate("x ~ normal(1)", &table, "--prior normal(0, 1) --above bar");
    let expected = [0.5, TAIL, 1.0 - TAIL];
    column(&result, "p_above").iter().zip(expected).for_each(|(&got, p)| assert_close(got, p, 1e-12));
    assert_close(number(&result["expected_count"]), 1.5, 1e-12);

    let result = estimate("x ~ normal(1)", &table, "--prior normal(0, 1) --target 3 * theta - bar");
    column(&result, "estimate").iter().zip([2.0, 1.0, 3.0]).for_each(|(&got, mean)| assert_close(got, mean, 1e-9));

    // Backticks make any name a column's.
    let result =
        estimate("x ~ normal(1)", &[("x", &[2.0]), ("pi", &[0.5])], "--prior normal(0, 1) --target `pi` * theta");
    assert_close(column(&result, "estimate")[0], 0.5, 1e-9);
}

#[test]
fn the_chance_of_a_null_value_is_bayes_rule() {
    // lfdr = 0.8 φ(3) / (0.8 φ(3) + 0.2 φ(3/√5)/√5), and lfsr adds the slab's share below 0, Φ(−2.4/√0.8), from mpmath.
    let slab = 0.2 * (-0.9f64).exp() / 5f64.sqrt();
    let lfdr = 0.8 * (-4.5f64).exp() / (0.8 * (-4.5f64).exp() + slab);
    let result = estimate("3 ~ normal(1)", &[], "--prior 0.8*point(0) + 0.2*normal(0, 2) --null 0");
    assert_close(column(&result, "lfdr")[0], lfdr, 1e-12);
    assert_close(column(&result, "lfsr")[0], lfdr + (1.0 - lfdr) * 0.003_645_179_045_767_82, 1e-10);
}

#[test]
fn the_selected_rows_are_false_at_the_rate_that_was_asked_for() {
    let sparse = |random: &mut Random, _| if random.uniform() < 0.8 { 0.0 } else { 4.0 * random.normal() };
    let table = Table::new(40_000, &mut Random(2), sparse);
    let result = table.estimate("--prior 0.8*point(0) + 0.2*normal(0, 4) --null 0 --fdr 0.1");
    let rows = result["rows"].as_array().unwrap();
    let named: Vec<usize> = (0..rows.len()).filter(|&row| rows[row]["selected"] == true).collect();
    let wrong = named.iter().filter(|&&row| table.theta[row] * table.x[row] <= 0.0).count();
    // With over 3,000 named, three standard errors of the share are 0.016.
    assert!(
        named.len() > 3000 && (wrong as f64 / named.len() as f64 - 0.1).abs() < 0.016,
        "{wrong} of {}",
        named.len()
    );

    let lfsr = column(&result, "lfsr");
    let mean = named.iter().map(|&row| lfsr[row]).sum::<f64>() / named.len() as f64;
    assert!((0.0999..=0.1).contains(&mean), "{mean}");
    assert!(try_estimate("x ~ normal(se)", &table.columns(), "--null 0 --above 1 --fdr 0.1").is_err());
}

#[test]
fn later_data_score_the_estimates_as_the_model_says_they_should() {
    let mut random = Random(3);
    let theta: Vec<f64> = (0..20_000).map(|_| random.normal()).collect();
    let [x, later] = [(); 2].map(|()| theta.iter().map(|theta| theta + random.normal()).collect::<Vec<f64>>());
    let options = "--prior normal(0, 1) --holdout later ~ normal(1) --level 0.9";
    let scores = estimate("x ~ normal(1)", &[("x", &x), ("later", &later)], options)["holdout"].take();
    // The later value's own variance of 1 is added to 1/2 for the posterior mean, and to 1 for the other two.
    for (name, variance) in [("estimate", 1.5f64), ("raw", 2.0), ("grand_mean", 2.0)] {
        assert_close(number(&scores[name]["rmse"]), variance.sqrt(), 0.02);
    }
    assert_close(number(&scores["estimate"]["coverage"]), 0.9, 0.01);
    assert_close(number(&scores["raw"]["coverage"]), 0.9, 0.01);
}

#[test]
fn rows_are_pooled_by_each_combination_of_several_columns() {
    let table: [(&str, &[f64]); 3] =
        [("x", &[1.0, 2.0, 3.0, 4.0, 5.0]), ("a", &[0.0, 0.0, 1.0, 1.0, 0.0]), ("b", &[0.0, 1.0, 0.0, 0.0, 0.0])];
    let result = estimate("x ~ poisson(1)", &table, "--pool-by a, b --prior gamma(1, 1)");
    // The posterior mean is (1 + Σx) / (1 + n).
    let expected = [7.0 / 3.0, 3.0 / 2.0, 8.0 / 3.0];
    assert_eq!(column(&result, "estimate").len(), 3);
    column(&result, "estimate").iter().zip(expected).for_each(|(&got, mean)| assert_close(got, mean, 1e-14));
}
