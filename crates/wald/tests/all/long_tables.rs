//! The shortcuts that long tables take give what the general path gives.

use wald::{Options, Rows, estimate};

const ROWS: usize = 40_000;
const COLUMNS: [&str; 4] = ["estimate", "posterior_sd", "lower", "upper"];

fn options(prior: &str, loss: &str) -> Options {
    Options { prior: Some(prior.into()), loss: Some(loss.into()), ..Options::default() }
}

/// The results that a table gets, without those that only JSON has.
fn table(formula: &str, x: &[f64], size: &[f64], options: &Options) -> Rows {
    let frame = wald::Frame { rows: x.len(), columns: [x, size].map(wald::Column::Numbers).into() };
    wald::Estimate::new(formula, options).unwrap().fit_and_apply(&frame, wald::Detail::Table).unwrap().1
}

#[test]
fn poisson_rows_scale_to_what_each_gets_alone() {
    let mut x: Vec<f64> = (0..ROWS).map(|i| (i % 53) as f64).collect();
    let mut size: Vec<f64> = (0..ROWS).map(|i| 1e-3 + (i as f64).sqrt()).collect();
    (x[1], size[53], size[106]) = (f64::NAN, 0.0, f64::NAN);
    for loss in ["squared", "quantile(0.9)"] {
        let options = options("gamma(0.7, 3)", loss);
        let all = table("x ~ poisson(size)", &x, &size, &options);
        for row in [0, 1, 52, 53, 106, ROWS - 1] {
            let alone = table("x ~ poisson(size)", &x[row..=row], &size[row..=row], &options);
            for name in COLUMNS {
                let (got, want) = (all.column(name).unwrap()[row], alone.column(name).unwrap()[0]);
                assert!(
                    (got / want - 1.0).abs() < 1e-12 || got.is_nan() && want.is_nan(),
                    "{name} {row}: {got}, not {want}"
                );
            }
        }
    }
}

#[test]
fn rows_that_repeat_are_learnt_from_as_a_frequency_table() {
    let (x, size, freq) = (
        [0.0, 3.0, 1027.0, 3.0, 9.0, f64::NAN],
        [5.0, 10.0, 1034.0, 1034.0, 12.0, 5.0],
        [3.0, 1.0, 1.0, 1.0, 1.0, 1.0],
    );
    let long = |column: [f64; 6]| (0..ROWS).map(|i| column[(i % 8).saturating_sub(2)]).collect::<Vec<_>>();
    let options = options("learn(conjugate)", "squared");
    let got = table("x ~ binomial(size)", &long(x), &long(size), &options).column("estimate").unwrap();
    let columns = [("x", &x[..]), ("size", &size), ("freq", &freq)];
    let (_, want) =
        estimate("x ~ binomial(size)", &columns, &Options { freq: Some("freq".into()), ..options }).unwrap();
    for (got, want) in got[2..7].iter().zip(want.column("estimate").unwrap()) {
        assert!((got / want - 1.0).abs() < 1e-6, "{got}, not {want}");
    }
    assert!(got[7].is_nan());
}
