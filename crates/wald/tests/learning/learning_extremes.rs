//! Legal but extreme tables give a sensible learnt prior or a clear refusal.

use crate::calls::{Faults, column, number};
use crate::simulated::{MODELS, Units, summary};
use crate::support::Random;

const METHODS: [&str; 4] =
    ["", "--prior learn(conjugate)", "--covariates a", "--covariates a --prior learn(conjugate)"];

fn with_covariate(units: Units) -> Units {
    let values = (0..units.columns[0].1.len()).map(|row| (row as f64).cos()).collect();
    units.with("a", values)
}

#[test]
fn too_few_rows_are_refused_with_the_alternatives() {
    for (x, method) in [(&[1.0, 2.0][..], ""), (&[1.0], METHODS[1]), (&[], ""), (&[1.0, f64::NAN, f64::NAN], "")] {
        let message = Units::given("normal", x, &[1.0]).attempt(method).unwrap_err().message;
        assert!(["too few", "jeffreys", "minimax"].iter().all(|word| message.contains(word)), "{message}");
    }
}

#[test]
fn all_zero_counts_bound_theta_as_the_rule_of_three_does() {
    for model in ["binomial", "poisson"] {
        let result = Units::given(model, &[0.0; 6], &[50.0]).estimate("");
        assert!((2.0 / 300.0..3.0 / 300.0).contains(&number(&result["rows"][0]["upper"])));
        assert!(summary(&result).contains("only bounds theta"));
    }
}

#[test]
fn an_outlier_keeps_its_value_and_leaves_the_rest_alone() {
    let random = &mut Random(1);
    for (rows, outlier) in [(30, 40.0), (30, 1e9), (3000, 1e6), (3000, -1e100)] {
        let clean = with_covariate(Units::of_shape("normal", rows, |random| 0.5 * random.normal(), random));
        let mut dirty = clean.clone();
        dirty.columns[0].1[0] = outlier;
        for method in [METHODS[0], METHODS[2]] {
            let [before, after] = [&clean, &dirty].map(|units| column(&units.estimate(method), "estimate"));
            let moved = before.iter().zip(&after).skip(1).map(|(a, b)| (a - b).abs()).sum::<f64>() / rows as f64;
            assert!((after[0] / outlier - 1.0).abs() < 0.01 && moved < 0.06, "{rows} {outlier} {method}: {moved}");
        }
        // The conjugate prior becomes so wide that no row is shrunk.
        let plain = column(&dirty.estimate(METHODS[1]), "estimate");
        assert!(plain.iter().zip(&dirty.columns[0].1).skip(1).all(|(d, x)| (d - x).abs() < 0.1));
    }
}

#[test]
fn extreme_values_never_give_a_wild_or_missing_answer() {
    let (random, mut faults) = (&mut Random(2), Faults::default());
    for model in MODELS {
        let base = Units::of_shape(model, 12, Random::normal, random);
        let (x, n) = (&base.columns[0].1, &base.columns[1].1);
        let scaled = |values: &[f64], by: f64| values.iter().map(|value| value * by).collect::<Vec<_>>();
        let mut tables = vec![(vec![0.0; 12], n.clone()), (vec![3.0; 12], vec![4.0]), (n.clone(), n.clone())];
        for by in [1e-300, 1e-90, 1e15, 1e90, 1e300] {
            tables.extend([(scaled(x, by), n.clone()), (x.clone(), scaled(n, by)), (scaled(x, by), scaled(n, by))]);
            tables.push(([&x[1..], &[by]].concat(), n.clone()));
        }
        for ((x, n), method) in tables.iter().flat_map(|table| METHODS.map(|method| (table, method))) {
            let case = format!("{model} {method}, ending {:e} of {:e}", x[11], n[n.len() - 1]);
            match with_covariate(Units::given(model, x, n)).attempt(method) {
                Err(error) => assert!(!error.message.contains("NaN"), "{case}: {error}"),
                Ok(result) => {
                    let [estimates, lower, upper] = ["estimate", "lower", "upper"].map(|name| column(&result, name));
                    // At counts of 1e90 an interval is far narrower than the rounding of its ends.
                    let ordered = lower.iter().zip(&upper).all(|(lower, upper)| lower - upper <= 1e-13 * upper.abs());
                    let words = summary(&result);
                    let sound = estimates.iter().all(|estimate| estimate.is_finite()) && !words.contains("NaN");
                    faults.check(sound && (ordered || words.contains("collapses")), || {
                        format!("{case}: {lower:?} {upper:?}")
                    });
                }
            }
        }
    }
}
