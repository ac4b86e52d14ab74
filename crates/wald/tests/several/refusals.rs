//! Bad input is refused by name.

use crate::calls::{Faults, Table, estimate_with, options, with_saved};

const THREE: &str = "(a, b, c) ~ normal(s, s, s)";
const TABLE: Table = &[
    ("a", &[1.0, 2.0, 4.0, 0.0]),
    ("b", &[0.0, 1.0, 3.0, 2.0]),
    ("c", &[2.0, 2.5, 1.0, 7.0]),
    ("s", &[1.0, 1.0, 2.0, 1.0]),
    ("bad", &[0.5, -0.7, 0.1, 0.1]),
    ("gaps", &[0.5, 0.5, f64::NAN, f64::NAN]),
];

#[test]
fn each_fault_is_named() {
    let cases = [
        (THREE, "", "", "It is 0 when"),
        (THREE, "--corr 1", "", "not positive definite"),
        (THREE, "--corr -0.5", "", "above -0.5 and below 1"),
        (THREE, "--corr bad", "", "row 2: column `bad`: a correlation of -0.7"),
        (THREE, "--corr gaps", "", "row 3: column `gaps`: the correlation is missing"),
        (THREE, "--corr @m", "1,.9,-.9\n.9,1,.9\n-.9,.9,1", "m: the correlation matrix is not positive definite"),
        (THREE, "--corr @m", "1,.1,0\n.2,1,0\n0,0,1", "not symmetric: `a` and `b`"),
        (THREE, "--corr @m", "4,0,0\n0,1,0\n0,0,1", "`a` with itself is 4"),
        (THREE, "--corr @m", "1,0\n0,1", "2 rows for 3 metrics"),
        (THREE, "--corr @m", "1,0,0\n0,1\n0,0,1", "row 2 has 2 cells"),
        (THREE, "--corr @m", "1,0,0\n0,1,NA\n0,0,1", "row 2, column 3"),
        (THREE, "--corr @m", "b,x,y\n1,0,0\n0,1,0\n0,0,1", "(b, x, y)"),
        (THREE, "--corr @m", "", "empty"),
        ("(a, b, c) ~ normal(s, s)", "--corr 0", "", "standard error"),
        ("(a, a) ~ normal(s, s)", "--corr 0", "", "`a` is listed twice"),
        ("(a, b) ~ normal(s, bad)", "--corr 0", "", "row 2: column `bad`"),
        ("(a, gaps) ~ normal(s, s)", "--corr 0", "", "metric `gaps`: too few rows"),
        (THREE, "--corr 0 --prior normal((0, 1), 1)", "", "2 means for 3 metrics"),
        (THREE, "--corr 0 --prior normal(0, 1, corr=-0.6)", "", "not positive definite"),
        (THREE, "--corr 0 --prior normal(0, (1, 0, 1))", "", "above 0"),
        (THREE, "--corr 0 --prior beta(1, 1)", "", "does not fit several metrics"),
        (
            THREE,
            "--corr 0 --prior @p",
            r#"{"format": 1, "prior": {"family": "normal"}}"#,
            "no prior for several metrics",
        ),
        (THREE, "--corr 0 --prior @p", r#"{"format": 2, "prior": {"family": "joint"}}"#, "p cannot be used"),
        (THREE, "--corr 0 --target a*b", "", "must be linear"),
        (THREE, "--corr 0 --target a + (b > 0)", "", "must be linear"),
        (THREE, "--corr 0 --target theta", "", "`theta` is not one"),
        (THREE, "--corr 0 --target a - a", "", "depends on no metric"),
        (THREE, "--corr 0 --rank", "", "give a --target"),
        (THREE, "--corr 0 --null 0", "", "--null does not apply"),
        ("(1, 2) ~ normal(1, 1)", "--corr 0 --prior learn", "", "table of many units"),
    ];
    let mut faults = Faults::default();
    for (formula, text, file, expected) in cases {
        let refusal = estimate_with(formula, TABLE, &with_saved(options(text).unwrap(), file.into()))
            .err()
            .map(|error| error.to_string());
        faults.check(refusal.as_ref().is_some_and(|words| words.contains(expected)), || {
            format!("{formula} {text}: {refusal:?}")
        });
    }
    let many = format!("({0}) ~ normal({0})", ["1"; 21].join(", "));
    assert!(estimate_with(&many, &[], &options("--corr 0").unwrap()).unwrap_err().message.contains("20"));
}

#[test]
fn each_fault_under_dim_is_named() {
    let cases = [
        ("binomial(5)", "--dim 3", "for normal means"),
        ("normal(1)", "--dim 2.5", "whole number"),
        ("normal(1)", "--dim 1e6", "whole number from 1 to"),
        ("normal(1)", "--dim 3 --range -3..3", "length of a vector"),
        ("normal(1)", "--dim 3 --range 0..1e4", "past the limit"),
        ("normal(1)", "--dim 3 --range 2..", "upper end"),
        ("normal(1)", "--dim 3 --loss absolute", "squared"),
        ("normal(1)", "--dim 3 --target theta^2", "--target does not apply"),
        ("normal(1)", "--dim 2 --rule stein", "at least 3 means"),
        ("normal(1)", "--dim 3 --rule log(x - 1)", "not a number"),
        ("normal(1)", "--dim 3 --prior normal(1, 1)", "does not fit many means"),
        ("normal(1)", "--dim 3 --range 0..2 --prior point(3)", "outside"),
    ];
    let mut faults = Faults::default();
    for (model, text, expected) in cases {
        let refusal = wald::ball_minimax(model, &options(text).unwrap()).err().map(|error| error.to_string());
        faults.check(refusal.as_ref().is_some_and(|words| words.contains(expected)), || {
            format!("{model} {text}: {refusal:?}")
        });
    }
}
