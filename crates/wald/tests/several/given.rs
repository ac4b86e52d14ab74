//! Posteriors under priors that are given. reference.py prints the expected values.

use crate::calls::{Table, estimate, estimate_with, number, options, row, with_saved};
use crate::support::assert_close;
use serde_json::{Value, json};

const FORMULA: &str = "(a, b, c) ~ normal(sa, sb, sc)";
const TABLE: Table = &[
    ("a", &[1.5, 3.0, 1e9]),
    ("b", &[-0.5, f64::NAN, 2.0]),
    ("c", &[0.25, -2.0, 0.5]),
    ("sa", &[1.0, 0.3, 1e9]),
    ("sb", &[0.5, 1.0, 1e-7]),
    ("sc", &[2.0, 0.7, 1.0]),
    ("r", &[0.4, 0.4, 0.4]),
];

fn under_mixture(formula: &str, more: &str) -> Value {
    let prior = json!({"format": 2, "prior": {
        "family": "joint",
        "metrics": ["a", "b", "c"],
        "weights": [0.7, 0.3],
        "components": [
            {"mean": [0, 1, -1], "covariance": [[1, 0.6, -0.3], [0.6, 2, 0.1], [-0.3, 0.1, 0.5]]},
            {"mean": [2, 0, 1], "covariance": [[4, -1, 0], [-1, 1, 0.5], [0, 0.5, 3]]},
        ],
    }});
    let options = with_saved(options(&format!("--prior @p --above 1 {more}")).unwrap(), prior.to_string());
    estimate_with(formula, TABLE, &options).unwrap()
}

#[track_caller]
fn assert_rows(result: &Value, pick: impl Fn(&Value) -> &Value, expected: [[f64; 4]; 3]) {
    for (row, expected) in result["rows"].as_array().unwrap().iter().zip(expected) {
        for (name, expected) in ["estimate", "posterior_sd", "lower", "p_above"].into_iter().zip(expected) {
            assert_close(number(pick(&row[name])), expected, 1e-10);
        }
    }
}

#[test]
fn a_metric_matches_mpmath_when_it_is_missing_or_its_neighbours_differ_by_sixteen_decades() {
    let expected = [
        [-0.415736331810961, 0.434719647059758, -1.27869292369766, 0.000444697075756104],
        [0.438927212570625, 1.84635387443722, -2.15285912069846, 0.323012882307925],
        [1.99999994287466, 8.96426072053418e-08, 1.99999976732975, 1.0],
    ];
    let result = under_mixture(FORMULA, "--corr 0.4");
    assert_rows(&result, |list| &list[1], expected);
    assert_close(number(&result["log_likelihood"]), -5.41687081297245 - 5.37210711756815 - 25.4336687260576, 1e-12);
    // The saved metrics are matched by name, and a column of correlations is the same as their one value.
    assert_rows(&under_mixture("(b, c, a) ~ normal(sb, sc, sa)", "--corr r"), |list| &list[0], expected);
}

#[test]
fn a_target_matches_mpmath_by_the_vector_kernel_by_the_general_path_and_row_by_row() {
    let expected = [
        [2.89589797029971, 2.39203148238892, -1.13993050728966, 0.741611868392936],
        [4.61125709843147, 2.22089550376862, 0.206258455294571, 0.928663946111371],
        [-2.20262805335074, 1.77292261280411, -5.638577809563, 0.0323228515213769],
    ];
    for more in ["", "--loss weighted(2)", "+ 5*r*a - 2*a"] {
        let result = under_mixture(FORMULA, &format!("--corr 0.4 --target 2*(a + 1) - theta2 + c/2 - 2 {more}"));
        assert_rows(&result, |value| value, expected);
    }
}

#[test]
fn unrelated_metrics_under_a_normal_prior_are_each_alone() {
    let joint = row("(1.2, -3) ~ normal(0.5, 2)", "--corr 0 --n 4 --prior normal((1, 0), var=(4, 9))");
    for (j, (formula, prior)) in
        [("1.2 ~ normal(0.5)", "normal(1, 2)"), ("-3 ~ normal(2)", "normal(0, 3)")].into_iter().enumerate()
    {
        let alone = row(formula, &format!("--n 4 --prior {prior}"));
        for name in ["estimate", "posterior_sd", "lower", "upper"] {
            assert_close(number(&joint[name][j]), number(&alone[name]), 1e-12);
        }
    }
}

#[test]
fn an_exact_metric_stays_and_conditions_the_other() {
    // Given a = 2, b is normal(1, √0.75), and its own value says nothing.
    let found = row("(2, 7) ~ normal(0, inf)", "--corr 0.3 --prior normal(0, 1, corr=0.5)");
    assert_eq!([&found["estimate"][0], &found["posterior_sd"][0], &found["upper"][0]].map(number), [2.0, 0.0, 2.0]);
    assert_close(number(&found["estimate"][1]), 1.0, 1e-14);
    assert_close(number(&found["posterior_sd"][1]), 0.75f64.sqrt(), 1e-14);
}

#[test]
fn a_flat_prior_gives_the_raw_difference_with_its_standard_error() {
    let found = row("(5, 2) ~ normal(3, 4)", "--corr 0.5 --target theta1 - theta2");
    assert_close(number(&found["estimate"]), 3.0, 1e-15);
    assert_close(number(&found["posterior_sd"]), 13f64.sqrt(), 1e-15);
    let rows = &estimate(FORMULA, TABLE, "--corr 0 --prior flat")["rows"];
    assert_eq!(rows[1]["estimate"], json!([3.0, null, -2.0]));
}

#[test]
fn a_matrix_is_read_as_programs_write_it() {
    let with = |text: &str| {
        let options = with_saved(options("--corr @m --prior normal(0, 1)").unwrap(), text.into());
        estimate_with(FORMULA, TABLE, &options).unwrap()["rows"].take()
    };
    let plain = with("1,0.5,-0.2\n0.5,1,0.1\n-0.2,0.1,1\n");
    assert_ne!(plain, estimate(FORMULA, TABLE, "--corr 0 --prior normal(0, 1)")["rows"]);
    for text in [
        "1.0e0 0.5 -0.2\n0.5 1 0.1\n-0.2 0.1 1",
        "\u{feff}a,b,c\r\n1,0.5,-0.2\r\n0.5,1,0.1\r\n-0.2,0.1,1\r\n\r\n",
        "\"\",\"c\",\"a\",\"b\"\n\"c\",1,-0.2,0.1\n\"a\",-0.2,1,0.5\n\"b\",0.1,0.5,1",
        ",0,1,2\n0,1,0.5,-0.2\n1,0.5,1,0.1\n2,-0.2,0.1,1",
        "b\t1\t0.5\t0.1\t0\na\t0.5\t1\t-0.2\t0\nc\t0.1\t-0.2\t1\t0\nd\t0\t0\t0\t1",
    ] {
        assert_eq!(with(text), plain, "{text}");
    }
}
