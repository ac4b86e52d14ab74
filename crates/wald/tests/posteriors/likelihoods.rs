//! Likelihoods outside the exponential family, against mpmath.

#[allow(dead_code, reason = "its `main` is the example's")]
#[path = "../../examples/laplace.rs"]
mod example;

use crate::calls::{Faults, column, estimate, estimate_with, number, options, row, try_estimate};
use crate::support::{Random, assert_close};
use serde_json::Value;
use std::sync::Arc;
use wald::model::{Gap, Incomplete};
use wald::{Interval, Likelihood, Model, Options, Outcomes, Point, Posterior, SharedFamily, Space};

#[test]
fn posteriors_match_mpmath() {
    let mut faults = Faults::default();
    for line in include_str!("../reference/likelihoods.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let columns: Vec<(&str, Vec<f64>)> = (case["table"].as_object().unwrap().iter())
            .map(|(name, values)| (name.as_str(), values.as_array().unwrap().iter().map(number).collect()))
            .collect();
        let table: Vec<(&str, &[f64])> = columns.iter().map(|(name, values)| (*name, &values[..])).collect();
        let (formula, given) = (case["formula"].as_str().unwrap(), case["options"].as_str().unwrap());
        let result = estimate(formula, &table, &format!("{given} --above {}", case["value"]));
        let (row, call) = (&result["rows"][0], format!("{formula} {given}"));
        for (got, name) in [(&row["estimate"], "mean"), (&row["posterior_sd"], "sd"), (&row["p_above"], "above")] {
            faults.compare(&format!("{call}: {name}"), got, number(&case[name]), 1e-10, 0.0);
        }
        faults.compare(&call, &result["log_likelihood"], number(&case["log_likelihood"]), 1e-10, 1.0);
    }
}

fn with_example(text: &str) -> Options {
    let mut options = options(text).unwrap();
    options.scope.families.push(Arc::new(example::DoubleExponential));
    options
}

/// The expected values are mpmath's, from the Bayes rule's closed form in Φ.
#[test]
fn a_likelihood_from_outside_gets_posteriors_and_risks() {
    let result = estimate_with("2.5 ~ doubleexp(1)", &[], &with_example("--prior normal(0, 2)")).unwrap();
    assert_close(column(&result, "estimate")[0], 1.806_017_766_318_800_2, 1e-12);
    for (theta, expected) in [(0.0, 0.982_961_462_979_180_5), (1.5, 1.098_943_994_565_513)] {
        let options = with_example(&format!("--rule bayes(normal(0, 2)) --at {theta}"));
        let result = wald::risk("doubleexp(1)", &options).unwrap().to_json();
        assert_close(number(&result["rules"][0]["at"][0]["risk"]), expected, 1e-9);
    }
}

#[test]
fn a_likelihood_from_outside_gets_a_minimax_rule() {
    // On ±½ the prior has its mass at the ends. The rule is ½ tanh(x clipped to ±½), whose risk there is mpmath's.
    let result = wald::minimax("doubleexp(1)", &with_example("--range -0.5..0.5")).unwrap().to_json();
    for end in ["lower", "upper"] {
        assert_close(number(&result["risk"][end]), 0.207_312_173_895_109_48, 1e-7);
    }
}

#[test]
fn a_likelihood_from_outside_gets_the_learnt_prior_of_mpmath() {
    let expected: Value = serde_json::from_str(include_str!("../reference/laplace_npmle.json")).unwrap();
    let numbers = |list: &Value| list.as_array().unwrap().iter().map(number).collect::<Vec<_>>();
    let options = with_example("--prior learn(npmle) --tol 1e-12");
    let fit = estimate_with("x ~ doubleexp(1)", &[("x", &numbers(&expected["x"]))], &options).unwrap();
    assert_close(number(&fit["log_likelihood"]), number(&expected["log_likelihood"]), 1e-12);
    let [support, weights] = ["support", "weights"].map(|name| numbers(&fit["prior"][name]));
    for (got, name) in [(support, "support"), (weights, "weights"), (column(&fit, "estimate"), "means")] {
        let expected = numbers(&expected[name]);
        assert_eq!(got.len(), expected.len(), "{name}");
        got.into_iter().zip(expected).for_each(|(got, expected)| assert_close(got, expected, 1e-9));
    }
}

/// Draws from a geometric law on 1, 2, …, with nothing declared but the density.
struct Trials;

#[rustfmt::skip]
impl Likelihood for Trials {
    fn name(&self) -> &str { "trials" }
    fn parameter_space(&self) -> Space { Space::Real(Interval::UNIT) }
    fn sample_space(&self, _: f64) -> Outcomes { Outcomes::Counts(Interval::new(1.0, f64::INFINITY)) }
    fn log_density(&self, x: f64, theta: Point, _: f64) -> f64 { theta.log + if x == 1.0 { 0.0 } else { (x - 1.0) * theta.log_rest } }
}

#[test]
fn what_a_likelihood_does_not_declare_is_derived() {
    assert_close(Trials.usual_estimate(8.0, 1.0), 0.125, 1e-7);
    assert_close(Trials.usual_estimate(1.0, 1.0), 1.0, 1e-12);
    for theta in [0.01, 0.3, 0.95f64] {
        assert_close(Trials.standard_error(theta, 1.0), theta * (1.0 - theta).sqrt(), 1e-6);
    }
    assert_close(Trials.standard_error(1e-6, 1.0), 1e-6, 1e-4);
    let model = Model::new(Arc::new(Trials), 1.0).unwrap();
    let posterior = |prior: &str| Posterior::new(&model, &wald::parse(prior).unwrap(), 8.0);
    assert_close(posterior("beta(2, 3)").unwrap().mean().unwrap(), 3.0 / 13.0, 1e-12);
    assert!(posterior("jeffreys").is_err_and(|error| error.message.contains("not known")));
}

#[test]
fn censored_and_truncated_posteriors_match_mpmath() {
    let up_from = |low: f64| Interval::new(low, f64::INFINITY);
    let cases = [
        ("poisson(6)", Gap::Censored(Interval::new(0.0, 9.0)), 4.0, "gamma(3, 2)", 1.023_461_922_332_845_6),
        ("poisson(30)", Gap::Censored(up_from(50.0)), 50.0, "gamma(3, 2)", 2.388_835_263_835_263_8),
        ("poisson(0.5)", Gap::Truncated(up_from(1.0)), 1.0, "gamma(3, 2)", 1.312_610_052_274_703_3),
        ("normal(1)", Gap::Truncated(up_from(1.96)), 2.2, "normal(0, 1)", -0.148_160_366_736_057_04),
        ("laplace(1)", Gap::Censored(Interval::new(1.0, 3.0)), 2.0, "normal(0, 1)", 0.741_749_888_397_278_6),
    ];
    for (model, gap, x, prior, mean) in cases {
        let complete: Model = wald::parse(model).unwrap();
        let family: SharedFamily = Incomplete::of(complete.family().clone(), gap).unwrap();
        let posterior =
            Posterior::new(&Model::new(family, complete.argument).unwrap(), &wald::parse(prior).unwrap(), x);
        assert_close(posterior.unwrap().mean().unwrap(), mean, 1e-9);
    }
}

/// With two degrees of freedom, P(t > z) = ½ − z/(2√(2 + z²)).
#[test]
fn a_heavy_tail_has_its_probability() {
    let model: Model = wald::parse("student(1, 2)").unwrap();
    for z in [-3.0, 1.0, 50.0f64] {
        let log = model.family().log_probability(Interval::POSITIVE, model.size(), Point::new(-z));
        assert_close(log.exp(), 0.5 - 0.5 * z / (2.0 + z * z).sqrt(), 1e-9);
    }
}

#[test]
fn a_sample_gives_the_same_posterior_row_by_row_and_by_frequencies() {
    let (x, times) = ([-1.0, 0.5, 10.0], [2.0, 1.0, 3.0]);
    for model in ["student(2, 1)", "laplace(2)"] {
        let pooled =
            estimate(&format!("x ~ {model}"), &[("x", &x), ("k", &times)], "--pool --freq k --prior normal(0, 9)");
        let model: Model = wald::parse(model).unwrap();
        let mut posterior = Posterior::new(&model, &wald::parse("normal(0, 9)").unwrap(), 10.0).unwrap();
        for x in [-1.0, 10.0, 0.5, -1.0, 10.0] {
            posterior = posterior.update(&model, x).unwrap();
        }
        assert_close(column(&pooled, "estimate")[0], posterior.mean().unwrap(), 1e-11);
    }
}

/// The sample is its own mirror image, so its two modes weigh the same.
#[test]
fn a_long_sample_keeps_both_of_its_modes() {
    let mut random = Random(5);
    let half: Vec<f64> = (0..500).map(|_| 20.0 + random.normal()).collect();
    let x: Vec<f64> = half.iter().flat_map(|x| [*x, -x]).collect();
    let result = estimate("x ~ student(1, 1)", &[("x", &x)], "--pool --prior flat --above 0");
    assert_close(column(&result, "p_above")[0], 0.5, 1e-9);
}

#[test]
fn a_long_table_gives_each_row_its_own_answer() {
    let mut random = Random(6);
    let x: Vec<f64> = (0..3000).map(|_| random.between(0.0, 12.0).floor() + random.uniform()).collect();
    let counts: Vec<f64> = x.iter().map(|x| x.floor()).collect();
    let cases = [
        ("laplace(1.5)", &x, "--prior 0.5*point(3) + 0.5*normal(4, 3)"),
        ("uniform", &x, "--n 3 --prior pareto(2, 5)"),
        ("hypergeometric(12, 70)", &counts, "--prior beta(2, 2) --loss (d-theta)^4"),
    ];
    for (model, x, given) in cases {
        let table = estimate(&format!("x ~ {model}"), &[("x", x)], given);
        for (place, name) in (0..x.len()).step_by(211).flat_map(|place| ["estimate", "upper"].map(|name| (place, name)))
        {
            let alone = row(&format!("{:e} ~ {model}", x[place]), given);
            assert_close(number(&table["rows"][place][name]), number(&alone[name]), 1e-8);
        }
    }
}

/// Lots of 20 to 120 items, each marked with a chance that is drawn for its lot from beta(2, 1), the larger of two.
#[test]
fn a_prior_learnt_for_lots_covers_their_marked_items() {
    let (mut random, mut lots) = (Random(8), Vec::new());
    for _ in 0..400 {
        let (size, chance) = (random.between(20.0, 120.0).round(), random.uniform().max(random.uniform()));
        let marked: Vec<f64> = (0..size as usize).map(|_| f64::from(random.uniform() < chance)).collect();
        lots.push([marked[..8].iter().sum(), size, marked.iter().sum()]);
    }
    let [x, size, truth] = [0, 1, 2].map(|i| lots.iter().map(|lot| lot[i]).collect::<Vec<f64>>());
    let results = ["--prior learn", "--prior beta(2, 1)"]
        .map(|given| estimate("x ~ hypergeometric(8, size)", &[("x", &x), ("size", &size)], given));
    let error =
        |result| column(result, "estimate").iter().zip(&truth).map(|(d, theta)| (d - theta).powi(2)).sum::<f64>();
    assert!(error(&results[0]) < 1.05 * error(&results[1]));
    let (lower, upper) = (column(&results[0], "lower"), column(&results[0], "upper"));
    assert!((0..400).filter(|&i| (lower[i]..=upper[i]).contains(&truth[i])).count() >= 370);
}

#[test]
fn no_observations_leave_the_prior() {
    for (formula, prior, mean) in [("0 ~ poisson", "gamma(2, scale=3)", 6.0), ("0 ~ uniform", "pareto(3, 1)", 1.5)] {
        assert_close(number(&row(formula, &format!("--n 0 --prior {prior}"))["estimate"]), mean, 1e-14);
    }
}

#[test]
fn a_count_may_be_fractional_in_a_conjugate_family() {
    let prior = wald::parse("gamma(2, 3)").unwrap();
    assert_eq!(Posterior::new(&wald::parse("poisson(2)").unwrap(), &prior, 2.5).unwrap().mean(), Some(0.9));
    assert!(wald::parse::<Model>("hypergeometric(5, 9)").unwrap().observe(2.5).is_err());
}

/// P(θ > 3.2) = (3/3.2)⁷ under the posterior pareto(7, 3).
#[test]
fn the_likeliest_window_may_start_at_a_jump() {
    let result = row("3 ~ uniform", "--n 5 --prior pareto(2, 1) --loss within(0.1)");
    assert_close(number(&result["estimate"]), 3.1, 1e-12);
    assert_close(number(&result["expected_loss"]), (3.0 / 3.2f64).powi(7), 1e-12);
}

#[test]
fn an_observation_that_is_rounding_residue_is_as_good_as_0() {
    for (model, prior) in
        [("laplace(1)", "normal(0, 1)"), ("normal(1)", "student(0, 1, 3)"), ("normal(1)", "density(exp(-abs(theta)))")]
    {
        let upper = |x: f64| number(&row(&format!("{x:e} ~ {model}"), &format!("--prior {prior}"))["upper"]);
        for x in [1e-300, 1e-30, 0.1 + 0.2 - 0.3, -1e-17, 1e-15, 1e-12] {
            assert_close(upper(x), upper(0.0), 1e-10);
        }
    }
}

/// Any other estimate has an infinite loss, and that of 0 is 1 wherever it is defined.
#[test]
fn a_loss_that_is_undefined_at_one_point_has_its_expectation() {
    let mut random = Random(3);
    for _ in 0..400 {
        let result = row(&format!("{} ~ laplace(1)", 6.0 * random.normal()), "--prior normal(0, 1) --loss relative");
        assert_close(number(&result["expected_loss"]), 1.0, 1e-9);
    }
}

#[test]
fn faults_are_refused_with_their_place() {
    let table = [("x", &[1.0, 2.0][..]), ("size", &[9.0, 3.0][..]), ("df", &[4.0, -1.0][..])];
    let cases = [
        ("x ~ student(1, df)", "--pool --prior flat", "row 2: column `df`: `df` is -1"),
        ("x ~ hypergeometric(5, size)", "--prior flat", "row 2: `draws` is 5, but it must not be more"),
        ("x ~ hypergeometric(2, size)", "--pool --prior flat", "row 2: column `size`: this differs"),
        ("1 ~ hypergeometric(2, 9)", "--prior point(2.5)", "not a value that theta can take"),
        ("1 ~ hypergeometric(2, 2e6)", "--prior flat", "use `binomial`"),
        ("1 ~ laplace(1)", "--n 4", "is not sufficient"),
        ("1 ~ laplace(1)", "--loss kl", "needs an exponential family"),
    ];
    for (formula, given, words) in cases {
        let error = try_estimate(formula, &table, given).unwrap_err().to_string();
        assert!(error.contains(words), "{formula} {given}: {error}");
    }
}
