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

#[test]
fn tiles_and_contenders_give_what_each_row_gets_alone() {
    let masses = "0.2*point(0.2) + 0.5*point(0.3) + 0.1*point(0.33) + 0.2*point(0.6)";
    let mut random = crate::support::Random(8);
    for (model, prior, loss) in [
        ("gamma", "0.3*point(0.3) + 0.7*gamma(3, 6)", "(d-theta)^4"),
        ("poisson", "0.8*gamma(9, 30) + 0.2*gamma(3, 6)", "within(0.02)"),
        ("binomial", "0.8*beta(6, 14) + 0.2*beta(3, 0.8)", "absolute"),
        ("poisson", masses, "within(0.02)"),
        ("gamma", masses, "max(abs(d-theta)-0.02, 0)*theta"),
        ("binomial", masses, "max(abs(d-theta)-0.02, 0) + (d-theta)^2"),
    ] {
        let row = |_| {
            let (size, theta) = (random.between(1.0, 8.0).exp(), random.between(0.1, 1.0));
            match model {
                "gamma" => (size / theta, size),
                "poisson" => ((size * theta).round(), size),
                _ => ((size.ceil() * theta).round(), size.ceil()),
            }
        };
        let ((x, size), options): ((Vec<f64>, Vec<f64>), _) = ((0..ROWS).map(row).unzip(), options(prior, loss));
        let formula = format!("x ~ {model}(size)");
        let (fit, all) = estimate(&formula, &[("x", &x), ("size", &size)], &options).unwrap();
        let names = ["estimate", "expected_loss", "lower"];
        let columns = names.map(|name| all.column(name).unwrap());
        for row in (0..ROWS).step_by(97) {
            let model = wald::parse(&format!("{model}({})", size[row])).unwrap();
            let alone = wald::Posterior::new(&model, &wald::parse(prior).unwrap(), x[row]).unwrap();
            let decision = fit.cost().decide(&alone).unwrap();
            for (k, want) in [decision.action, decision.expected_loss, alone.interval(0.95).low].into_iter().enumerate()
            {
                let got = columns[k][row];
                assert!(
                    (got - want).abs() <= 1e-9 * want + 1e-15,
                    "{} ~ {model}, {loss}, {}: {got}, not {want}",
                    x[row],
                    names[k]
                );
            }
        }
    }
}
