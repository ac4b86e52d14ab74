//! Risks and bounds that rest on one rare count, a narrow turn of the rule, a slow tail or a slight bias.

use crate::calls::{number, options, risk};
use crate::support::assert_close;
use wald::minimax::{Method, Settings, Stop, minimax};
use wald::{Interval, Prior, Problem, Verdict};

fn first(model: &str, call: &str) -> (f64, f64) {
    let rule = risk(model, call)["rules"][0].take();
    (number(&rule["at"][0]["risk"]), number(&rule["max_risk"]))
}

fn solved(model: &str, call: &str) -> wald::Minimax {
    wald::minimax(model, &options(call).unwrap()).unwrap()
}

/// The sums are mpmath's. The last rule's only error is at a count of 0, which has probability θ.
#[test]
fn a_count_of_zero_counts_however_wide_the_rest_are_spread() {
    assert_close(first("geometric", "--at 0.001").0, 0.001_625_831_926_644_785, 1e-10);
    assert_close(first("negbinomial(0.5)", "--at 0.002 --range 0.0001..0.01").0, 0.048_402_755_019_803_304, 1e-10);
    for theta in [1e-3, 1e-6, 1e-9] {
        let call = format!("--rule max(0, 0.5 - x) --loss weighted(1/theta) --at {theta}");
        assert_close(first("geometric", &call).0, 0.25, 1e-10);
    }
}

/// Under half a point at c and half a slab that is flat on the scale of a standard error, the posterior mean in standard
/// units is z/(1 + k e^(−z²/2)), where k is the point's peak density over the slab's.
fn spike_risk(k: f64, shift: f64) -> f64 {
    let term = |z: f64| (z / (1.0 + k * (-0.5 * z * z).exp()) - shift).powi(2) * (-0.5 * (z - shift).powi(2)).exp();
    (-2000..2000).map(|i| 0.01 * term(0.01 * f64::from(i))).sum::<f64>() / std::f64::consts::TAU.sqrt()
}

#[test]
fn a_rule_that_turns_at_an_atom_is_seen_at_any_size() {
    let cases = [
        ("binomial(30000000)", "beta(1, 1)", 0.21 / 3e7, 1.0),
        ("binomial(1e12)", "beta(1, 1)", 0.21 / 1e12, 1.0),
        ("poisson(1e8)", "gamma(1, 1)", 0.3 / 1e8, (-0.3f64).exp()),
    ];
    for (model, slab, variance, density) in cases {
        let k = 1.0 / (density * (std::f64::consts::TAU * variance).sqrt());
        let (at, worst) = first(model, &format!("--rule bayes(0.5*{slab} + 0.5*point(0.3)) --range 0..1 --at 0.3"));
        let peak = (300..600).map(|i| spike_risk(k, 0.01 * f64::from(i))).fold(0.0, f64::max);
        assert_close(at, variance * spike_risk(k, 0.0), 1e-3);
        assert_close(worst, variance * peak, 3e-3);
    }
}

#[test]
fn a_slight_bias_still_makes_a_risk_unbounded() {
    for (model, call) in [
        ("normal(1)", "--n 1000000 --rule bayes(normal(0, 1e4))"),
        ("normal(1)", "--rule bayes(normal(3, 1e30)) --loss absolute"),
        ("normal(1)", "--rule bayes(0.5*normal(0, 1e9) + 0.5*normal(0, 1e12)) --range 0.."),
        ("normal(1)", "--rule 0.99999999999999*x"),
        ("poisson", "--rule bayes(gamma(1, 1e-3)) --loss weighted(1/theta)"),
        ("binomial(20)", "--rule x/20 - 1e-13*x --loss weighted(1/(theta*(1-theta)))"),
    ] {
        assert_eq!(first(model, call).1, f64::INFINITY, "{model} {call}");
    }
    assert_close(first("normal(1)", "--rule bayes(normal(0, 1e20)) --loss within(2)").1, 1.0, 1e-9);
    // The prior begins to pull only at θ = 1e40, and past that the estimate is as nothing to θ.
    assert_close(first("gamma(30)", "--rule bayes(gamma(1e-40, 1e-40)) --loss relative").1, 1.0, 1e-6);
    assert_close(first("normal(1)", "--rule bayes(flat)").1, 1.0, 1e-9);
    assert!(matches!(solved("normal(1)", "--n 1000000 --rule bayes(normal(0, 1e4))").verdict, Verdict::NotMinimax(_)));
}

/// E (c/X − θ)² = θ² (c²/(k − 1)(k − 2) − 2c/(k − 1) + 1), for X ~ gamma(k, θ).
#[test]
fn a_slow_power_tail_has_its_integral() {
    let exact = |k: f64, c: f64| c * c / ((k - 1.0) * (k - 2.0)) - 2.0 * c / (k - 1.0) + 1.0;
    for k in [2.5, 2.1, 2.01, 2.0001] {
        assert_close(first(&format!("gamma({k})"), "--range 1..2").1, 4.0 * exact(k, k), 1e-8);
        // The flat prior's rule under this loss is (k − 1)/x, and is found numerically.
        assert_close(
            first(&format!("gamma({k})"), "--rule bayes(flat) --loss relative --at 3").0,
            exact(k, k - 1.0),
            1e-7,
        );
    }
    for call in ["--range 1..2", "--rule bayes(flat) --loss relative"] {
        assert_eq!(first("gamma(2)", call).1, f64::INFINITY);
    }
}

/// (−1)ˣ is unbiased for e^(−2θ), with variance 1 − e^(−4θ), and x − 2⌊x/2⌋ is a fair coin when the mean is large.
#[test]
fn a_rule_with_values_only_at_whole_counts_is_summed() {
    let (at, worst) = first("poisson", "--target exp(-2*theta) --rule (-1)^x --at 1");
    assert_close(at, 1.0 - (-4f64).exp(), 1e-12);
    assert_close(worst, 1.0, 1e-9);
    assert_close(first("poisson(1e6)", "--rule x - 2*floor(x/2) --range 0.5..0.6 --at 0.5").0, 0.25, 1e-10);
}

#[test]
fn only_a_prior_that_is_exactly_least_favourable_proves_uniqueness() {
    for (model, call, unique) in [
        ("normal(1)", "--range 0.. --rule raw --prior normal(1e7, 1e5)", false),
        ("normal(1)", "--rule raw --prior normal(0, 1e7)", false),
        ("normal(1)", "--range -1e5..1e5 --rule raw --prior uniform(-1e5, 1e5) --tol 1e-4", false),
        ("binomial(16)", "--rule (x + 2)/20 --prior beta(2, 2)", true),
        ("normal(1)", "--range -2..2", true),
    ] {
        let best = solved(model, call);
        assert_eq!((best.verdict, best.is_unique()), (Verdict::Minimax, unique), "{model} {call}");
    }
}

/// Casella and Strawderman show that two atoms serve up to a half-width of 1.0567, and three from 1.4 to 1.6.
#[test]
fn a_least_favourable_prior_has_no_idle_atom() {
    for (half_width, count) in [(0.5, 2), (1.056, 2), (1.06, 3), (1.5, 3), (4.0, 6)] {
        let best = solved("normal(1)", &format!("--range -{half_width}..{half_width}"));
        assert!(
            matches!(best.prior(), Some(Prior::Discrete { support, .. }) if support.len() == count),
            "{half_width}"
        );
    }
}

/// x/(r + 1) has the risk (r + 1 − θ)/(r + 1)², and the priors beta(a, 1) reach its supremum as a falls to 0.
#[test]
fn the_negative_binomial_mean_has_its_minimax_rule() {
    let best = solved("negbinomial(3)", "--target (1-theta)/theta --loss weighted(theta^2/(1-theta)) --tol 1e-6");
    assert!(best.converged() && (best.risk.lower..=best.risk.upper).contains(&0.25), "{:?}", best.risk);
    assert_close(best.rule.apply(&[10.0]).unwrap()[0], 2.5, 1e-9);
}

#[test]
fn an_answer_says_how_it_was_reached() {
    let answer = |model: &str, range: Interval, tolerance: f64| {
        let problem = Problem::squared(wald::parse(model).unwrap(), range).unwrap();
        minimax(&problem, &Settings { tolerance: Some(tolerance), ..Settings::default() }).unwrap()
    };
    assert_eq!(answer("binomial(9)", Interval::LINE, 1e-9).method(), Some(Method::Formula));
    assert_eq!(answer("normal(1)", Interval::UNIT, 1e-9).method(), Some(Method::PointMasses));
    assert_eq!(answer("normal(1)", Interval::LINE, 1e-9).method(), Some(Method::ConjugateSequence));
    let blurred = answer("normal(1)", Interval::new(1e9, 1e9 + 3.0), 1e-12);
    assert_eq!((blurred.verdict, blurred.attempts[0].stop), (Verdict::Undecided, Stop::Rounding));
}

/// The expected loss is 0 on all but a sliver of the posteriors that pile up at an end of the range.
#[test]
fn a_bayes_risk_is_the_least_of_any_rule_where_the_loss_is_mostly_zero() {
    let call = "--loss max(abs(d - theta) - 0.03, 0) --range 0.15..0.5 --prior gamma(9, 30)";
    let rules = risk("poisson(600)", call)["rules"].take();
    let [raw, bayes] = [0, 1].map(|i| number(&rules[i]["bayes_risk"]));
    assert!(0.5 * raw < bayes && bayes < raw, "{bayes} {raw}");
}
