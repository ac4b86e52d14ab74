//! Laws that hold for every model, on seeded random problems.

use crate::calls::{Faults, column, estimate, number, risk, row};
use crate::support::{Random, assert_close};
use wald::{Model, Posterior, Prior};

const MODELS: [&str; 6] = ["normal", "binomial", "poisson", "gamma", "negbinomial", "variance"];
const DESCRIBED: [&str; 4] = ["estimate", "posterior_sd", "lower", "upper"];

/// A model's argument and a possible observation.
fn observation(random: &mut Random, model: &str) -> (f64, f64) {
    let (argument, share) = (random.between(3.0, 30.0).round(), random.uniform());
    match model {
        "normal" => (0.1 * argument, 8.0 * share + 1.0),
        "gamma" | "variance" => (argument, 8.0 * share + 0.1),
        _ => (argument, (argument * share).round()),
    }
}

/// A conjugate prior by name, and the same as a typed density.
fn conjugate(random: &mut Random, model: &str) -> (String, String) {
    let [a, b] = [(); 2].map(|_| (random.between(3.2, 9.0) * 8.0).round() / 8.0);
    let (name, density) = match model {
        "normal" => ("normal", format!("exp(-((theta-{a})/{b})^2/2)")),
        "binomial" | "negbinomial" => ("beta", format!("theta^({a}-1)*(1-theta)^({b}-1)")),
        "poisson" | "gamma" => ("gamma", format!("theta^({a}-1)*exp(-{b}*theta)")),
        _ => ("invgamma", format!("theta^(-{a}-1)*exp(-{b}/theta)")),
    };
    (format!("{name}({a}, {b})"), format!("density({density})"))
}

#[test]
fn sequential_update_equals_batch_update() {
    let mut random = Random(1);
    for name in MODELS {
        let (arguments, x): (Vec<f64>, Vec<f64>) = (0..5).map(|_| observation(&mut random, name)).unzip();
        let text = conjugate(&mut random, name).0;
        let mut prior: Prior = wald::parse(&text).unwrap();
        let mut log_likelihood = 0.0;
        for (argument, &x) in arguments.iter().zip(&x) {
            let model: Model = wald::parse(&format!("{name}({argument})")).unwrap();
            log_likelihood +=
                number(&estimate(&format!("{x} ~ {model}"), &[], &format!("--prior {prior}"))["log_likelihood"]);
            prior = Posterior::new(&model, &prior, x).unwrap().law().unwrap().into();
        }
        let Prior::Law(last) = prior else { unreachable!() };
        let batch =
            estimate(&format!("x ~ {name}(a)"), &[("x", &x), ("a", &arguments)], &format!("--prior {text} --pool"));
        assert_close(column(&batch, "estimate")[0], last.moments().0, 1e-13);
        assert_close(column(&batch, "posterior_sd")[0], last.moments().1, 1e-13);
        assert_close(number(&batch["log_likelihood"]), log_likelihood, 1e-12);
    }
}

#[test]
fn each_closed_form_agrees_with_the_general_path() {
    let losses = [
        ("squared", "(d-g)^2"),
        ("absolute", "abs(d-g)"),
        ("quantile(0.8)", "max(0.8*(g-d), 0.2*(d-g))"),
        ("weighted(theta^2)", "theta^2*(d-g)^2"),
        ("relative", "((d-g)/g)^2"),
        ("linex(0.7)", "exp(0.7*(d-g)) - 0.7*(d-g) - 1"),
        ("within(0.05)", "max(sign(abs(d-g) - 0.05), 0)"),
    ];
    let (mut random, mut faults) = (Random(2), Faults::default());
    for (name, round) in MODELS.iter().flat_map(|name| (0..3).map(move |round| (*name, round))) {
        let ((argument, x), (named, typed)) = (observation(&mut random, name), conjugate(&mut random, name));
        let (other, other_typed) = conjugate(&mut random, name);
        let (named, typed) = match round {
            1 => (format!("0.25*{named} + 0.75*{other}"), format!("0.25*{typed} + 0.75*{other_typed}")),
            _ => (named, typed),
        };
        let target = if round == 2 && name != "normal" { "1/theta" } else { "theta" };
        let formula = format!("{x} ~ {name}({argument})");
        for (loss, written) in losses.iter().filter(|loss| name != "normal" || loss.0 != "relative") {
            if target != "theta" && loss.starts_with("linex") && name == "variance" {
                continue;
            }
            let call = |prior: &str, loss: &str| format!("--prior {prior} --loss {loss} --target {target} --predict 7");
            let (closed, general) = (row(&formula, &call(&named, loss)), row(&formula, &call(&typed, written)));
            for field in DESCRIBED.iter().chain(&["expected_loss", "predicted", "predicted_lower", "predicted_upper"]) {
                let call = format!("{formula} {}: {field}", call(&named, loss));
                faults.compare(&call, &general[field], number(&closed[field]), 1e-8, 0.0);
            }
        }
    }
}

#[test]
fn many_rows_get_the_answers_of_each_row_alone() {
    let (mut random, mut faults) = (Random(3), Faults::default());
    for name in MODELS {
        let (mut arguments, mut x): (Vec<f64>, Vec<f64>) = (0..6000).map(|_| observation(&mut random, name)).unzip();
        for (argument, x) in arguments.iter_mut().zip(&mut x).filter(|_| name != "normal") {
            let scale = random.between(1.0, 6.0);
            (*argument, *x) = ((*argument * scale).ceil(), if x.fract() == 0.0 { (*x * scale).floor() } else { *x });
        }
        let [(first, typed), (second, _)] = [(); 2].map(|_| conjugate(&mut random, name));
        for call in [
            format!("--prior {first} --above 0.5"),
            format!("--prior 0.5*{first} + 0.5*{second} --loss absolute"),
            format!("--prior {typed} --loss linex(1)"),
        ] {
            let all = estimate(&format!("x ~ {name}(a)"), &[("x", &x), ("a", &arguments)], &call);
            for i in (0..x.len()).step_by(400) {
                let formula = format!("{} ~ {name}({})", x[i], arguments[i]);
                for (field, alone) in row(&formula, &call).as_object().unwrap() {
                    faults.compare(
                        &format!("{formula} {call}: {field}"),
                        &all["rows"][i][field],
                        number(alone),
                        1e-9,
                        1e-290,
                    );
                }
            }
        }
    }
}

#[test]
fn rescaling_the_data_rescales_the_answer() {
    let (mut random, mut faults) = (Random(4), Faults::default());
    for _ in 0..12 {
        let (x, c) = (random.between(-5.0, 9.0), 10f64.powf(random.between(-60.0, 60.0)));
        let calls = |c: f64| {
            [
                (
                    format!("{:e} ~ normal({:e})", x * c, 2.0 * c),
                    format!("0.3*point(0) + 0.7*normal({c:e}, {:e})", 3.0 * c),
                ),
                (format!("{:e} ~ normal({:e})", x * c, 2.0 * c), format!("density(1/(1 + (theta/{c:e})^2))")),
                (format!("{:e} ~ normal({c:e})", x * c), format!("density(exp(-abs(theta/{c:e} - 1)))")),
                (format!("4 ~ poisson({:e})", 2.0 / c), format!("uniform({c:e}, {:e})", 5.0 * c)),
                (format!("{:e} ~ gamma(3)", x.abs() / c), format!("gamma(2, {:e})", 3.0 / c)),
                (format!("{:e} ~ variance(9)", x.abs() * c), "jeffreys".into()),
            ]
        };
        let loss = random.pick(&["squared", "absolute", "(d-theta)^4"]);
        for (unit, scaled) in calls(1.0).iter().zip(calls(c)) {
            let [unit, got] = [unit, &scaled].map(|call| row(&call.0, &format!("--prior {} --loss {loss}", call.1)));
            for field in DESCRIBED {
                faults.compare(
                    &format!("{scaled:?} {loss}: {field}"),
                    &got[field],
                    c * number(&unit[field]),
                    1e-9,
                    1e-3 * c,
                );
            }
        }
    }
}

/// E Var(θ | X) in closed form, for each conjugate pair.
#[test]
fn the_bayes_risk_is_the_mean_posterior_variance() {
    // For counts, Σ q(x) Var(θ | x), from the marginal likelihood and the sd that `estimate` gives.
    let summed = |model: &str, prior: &str, last: u32| {
        let term = |x: u32| {
            let result = estimate(&format!("{x} ~ {model}"), &[], &format!("--prior {prior}"));
            number(&result["log_likelihood"]).exp() * column(&result, "posterior_sd")[0].powi(2)
        };
        (0..=last).map(term).sum::<f64>()
    };
    for (model, prior, expected) in [
        ("normal(2)", "normal(1, 3)", 1.0 / (1.0 / 4.0 + 1.0 / 9.0)),
        ("binomial(20)", "beta(2, 3)", 6.0 / (5.0 * 6.0 * 25.0)),
        (
            "binomial(20)",
            "0.5*beta(2, 30) + 0.5*point(0.7)",
            summed("binomial(20)", "0.5*beta(2, 30) + 0.5*point(0.7)", 20),
        ),
        ("poisson(2)", "gamma(4, 3)", 4.0 / (3.0 * 5.0)),
        // E θ²/(shape + n + 1), and E θ²/(shape + df/2 − 1).
        ("gamma(5)", "gamma(4, 3)", 20.0 / 9.0 / 10.0),
        ("variance(8)", "invgamma(5, 3)", 9.0 / 12.0 / 8.0),
        ("negbinomial(4)", "beta(9, 3)", summed("negbinomial(4)", "beta(9, 3)", 300)),
    ] {
        let result = risk(model, &format!("--rule bayes({prior}) --prior {prior}"));
        assert_close(number(&result["rules"][0]["bayes_risk"]), expected, 1e-9);
    }
}

#[test]
fn no_rule_beats_the_bayes_rule_on_average_and_no_average_exceeds_a_worst_case() {
    let mut random = Random(5);
    for (name, loss) in MODELS.into_iter().zip(["absolute", "absolute", "squared", "absolute", "squared", "squared"]) {
        let (argument, _) = observation(&mut random, name);
        let [prior, other] = [(); 2].map(|_| conjugate(&mut random, name).0);
        let call = format!("--prior {prior} --loss {loss} --rule bayes({prior}) --rule bayes({other}) --rule mle");
        let result = risk(&format!("{name}({argument})"), &call);
        let least = number(&result["rules"][0]["bayes_risk"]);
        for rule in result["rules"].as_array().unwrap() {
            let (average, worst) = (number(&rule["bayes_risk"]), number(&rule["max_risk"]));
            assert!(least <= average && average <= worst, "{name}({argument}) {call}: {least}, {average}, {worst}");
        }
    }
}

#[test]
fn much_data_or_a_vague_prior_gives_the_sample_mean_and_a_sharp_prior_its_own() {
    for (formula, usual, vague, sharp) in [
        ("3 ~ normal(2)", "normal(1, 1)", "normal(1, 1e7)", "normal(0.25, 1e-7)"),
        ("3 ~ poisson", "gamma(2, 5)", "gamma(1e-12, 1e-12)", "gamma(1e13, 4e13)"),
        ("3 ~ variance(4)", "invgamma(3, 2)", "conjugate(1, 1e-12)", "conjugate(0.25, 1e14)"),
    ] {
        let mean = |options: String| number(&row(formula, &options)["estimate"]);
        assert_close(mean(format!("--prior {usual} --n 1e13")), 3.0, 1e-11);
        assert_close(mean(format!("--prior {vague}")), 3.0, 1e-11);
        assert_close(mean(format!("--prior {sharp}")), 0.25, 1e-11);
    }
}

#[test]
fn risk_says_where_each_rule_is_best_and_which_dominates() {
    // x/2 has risk (1 + θ²)/4, which meets the raw rule's 1 at ±√3.
    let shrunk = risk("normal(1)", "--rule raw --rule x/2");
    assert_close(number(&shrunk["rules"][1]["best_on"][0][1]), 3f64.sqrt(), 1e-9);
    assert_eq!(shrunk["rules"][1]["max_risk"], "inf");
    let clipped = risk("normal(1)", "--rule raw --rule mle --range 0..");
    assert_eq!(clipped["rules"][1]["dominates"][0], "raw");
    assert_eq!(clipped["rules"][1]["attained"], false);
    assert_close(number(&clipped["rules"][1]["max_risk"]), 1.0, 1e-9);
}

#[test]
fn the_vector_kernel_for_point_masses_agrees_with_each_posterior() {
    let prior = "0.1*point(0.1) + 0.25*point(0.2) + 0.35*point(0.45) + 0.3*point(0.8)";
    let (mut random, mut faults) = (Random(6), Faults::default());
    for name in MODELS {
        let (arguments, x): (Vec<f64>, Vec<f64>) = (0..20).map(|_| observation(&mut random, name)).unzip();
        for loss in ["squared", "absolute", "quantile(0.8)", "relative", "linex(3)", "kl"] {
            let call = format!("--prior {prior} --loss {loss} --above 0.3");
            let all = estimate(&format!("x ~ {name}(a)"), &[("x", &x), ("a", &arguments)], &call);
            for (i, (argument, &x)) in arguments.iter().zip(&x).enumerate() {
                let model: Model = wald::parse(&format!("{name}({argument})")).unwrap();
                let posterior = Posterior::new(&model, &wald::parse(prior).unwrap(), x).unwrap();
                let cost =
                    wald::Cost::new(wald::parse(loss).unwrap(), None, model.family(), wald::Interval::LINE).unwrap();
                let (decision, interval) = (cost.decide(&posterior).unwrap(), posterior.interval(0.95));
                for (field, expected) in [
                    ("estimate", decision.action),
                    ("expected_loss", decision.expected_loss),
                    ("posterior_sd", posterior.moments().1),
                    ("lower", interval.low),
                    ("upper", interval.high),
                    ("p_above", posterior.tails(0.3).above),
                ] {
                    faults.compare(
                        &format!("{x} ~ {model} {loss}: {field}"),
                        &all["rows"][i][field],
                        expected,
                        1e-9,
                        1e-6,
                    );
                }
            }
        }
    }
}
