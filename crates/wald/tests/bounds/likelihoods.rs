//! Risks and minimax rules for models outside the exponential family.

use crate::calls::{number, options, risk, try_risk};
use crate::support::assert_close;
use wald::Prior;

fn solved(model: &str, call: &str) -> wald::Minimax {
    let best = wald::minimax(model, &options(call).unwrap()).unwrap();
    assert!(best.converged(), "{model} {call}: {:?} {:?}", best.risk, best.attempts);
    best
}

#[test]
fn risks_match_their_closed_forms() {
    for (model, call, at, worst) in [
        ("laplace(3)", "--at 7", 18.0, 18.0),
        ("laplace(3)", "--at 7 --loss absolute", 3.0, 3.0),
        ("laplace(1)", "--at 0 --loss within(2)", (-2f64).exp(), (-2f64).exp()),
        // Clipping at 0 halves the risk there.
        ("laplace(1)", "--rule mle --range 0.. --at 0", 1.0, 2.0),
        ("student(2, 5)", "--at 1", 20.0 / 3.0, 20.0 / 3.0),
        ("student(1, 2.02)", "--at 1", 101.0, 101.0),
        ("student(1, 2)", "--at 1", f64::INFINITY, f64::INFINITY),
        ("student(1, 1)", "--at 1 --loss within(1)", 0.5, 0.5),
        ("uniform", "--n 5 --range 0..2 --at 1", 2.0 / 42.0, 8.0 / 42.0),
        ("uniform", "--n 1000 --rule bayes(jeffreys) --loss relative --at 3", 1001f64.powi(-2), 1001f64.powi(-2)),
        // θ (N − θ)(N − n)/n(N − 1), which is largest at the whole numbers on either side of N/2.
        ("hypergeometric(10, 51)", "--at 5", 5.0 * 46.0 * 41.0 / 500.0, 25.0 * 26.0 * 41.0 / 500.0),
    ] {
        let rule = risk(model, call)["rules"][0].take();
        println!("{model} {call}");
        assert_close(number(&rule["at"][0]["risk"]), at, 1e-9);
        assert_close(number(&rule["max_risk"]), worst, 1e-8);
    }
    assert!(try_risk("hypergeometric(10, 50)", "--at 2.5").is_err());
}

/// Hodges and Lehmann's rule has the risk N²/4(1 + √(n(N − 1)/(N − n)))².
#[test]
fn a_whole_theta_has_its_minimax_rule() {
    for (draws, all) in [(10.0f64, 50.0), (3.0, 7.0), (20.0, 5000.0)] {
        let best = solved(&format!("hypergeometric({draws}, {all})"), "--loss squared");
        let exact = (0.5 * all / (1.0 + (draws * (all - 1.0) / (all - draws)).sqrt())).powi(2);
        assert!((best.risk.lower..=best.risk.upper).contains(&exact), "{:?} {exact}", best.risk);
    }
}

/// Both ends are recomputed by the midpoint rule, from the density alone.
#[test]
fn a_bounded_range_has_a_true_bracket() {
    type Density = fn(f64, f64) -> f64;
    let student: Density = |x, theta| 0.375 * (1.0 + 0.25 * (x - theta).powi(2)).powf(-2.5);
    let cases: [(&str, &str, (f64, f64), Density); 3] = [
        ("laplace(1)", "--range -2..2", (-25.0, 25.0), |x, theta| 0.5 * (-(x - theta).abs()).exp()),
        ("student(1, 4)", "--range -2..2", (-150.0, 150.0), student),
        ("uniform", "--range 1..3", (0.0, 3.0), |x, theta| f64::from(x < theta) / theta),
    ];
    for (model, call, (low, high), density) in cases {
        let best = solved(model, call);
        let step = (high - low) / 49_152.0;
        let x: Vec<f64> = (0..49_152).map(|i| low + step * (f64::from(i) + 0.5)).collect();
        let (actions, range) = (best.rule.apply(&x).unwrap(), best.problem.range());
        let risk = |theta: f64| {
            step * x.iter().zip(&actions).map(|(&x, d)| density(x, theta) * (d - theta).powi(2)).sum::<f64>()
        };
        let worst = (0..=64).map(|i| risk(range.low + range.width() * f64::from(i) / 64.0)).fold(0.0, f64::max);
        let Some(Prior::Discrete { support, weights }) = best.prior() else { panic!("{model} has no point masses") };
        let least_loss = |&x: &f64| {
            let joint = support.iter().zip(weights).map(|(&theta, weight)| (theta, weight * density(x, theta)));
            let [q, first, second] = joint.fold([0.0; 3], |[q, a, b], (t, p)| [q + p, a + p * t, b + p * t * t]);
            if q > 0.0 { second - first * first / q } else { 0.0 }
        };
        let bayes_risk = step * x.iter().map(least_loss).sum::<f64>();
        assert!(worst <= best.risk.upper * (1.0 + 2e-7), "{model}: {worst} {:?}", best.risk);
        assert_close(best.risk.lower, bayes_risk, 2e-7);
    }
}

/// The flat prior's rule is the observation itself, which is here found numerically.
#[test]
fn a_numerical_rule_is_followed_into_heavy_tails() {
    let problem = wald::Problem::squared(wald::parse("student(1, 3)").unwrap(), wald::Interval::LINE).unwrap();
    let curve = wald::Estimator::bayes(&problem, &Prior::Flat).unwrap().risk();
    assert_close(curve.risks(&[2.0]).unwrap()[0], 3.0, 1e-8);
}

#[test]
fn a_loss_with_a_corner_has_a_true_bracket() {
    // On two values of θ, the absolute error is at best that of the likelihood-ratio test, whose two errors are
    // e^(−1/2)/2. The minimax risk on the whole range can be no lower.
    let best = wald::minimax("laplace(1)", &options("--range 0..1 --loss absolute").unwrap()).unwrap();
    assert!(best.risk.upper >= 0.5 * (-0.5f64).exp() && best.risk.gap() < 0.05, "{:?}", best.risk);
}

/// The estimate 0 has a relative loss of 1 at every θ, and a prior that crowds toward 0 leaves no rule less.
#[test]
fn a_pole_in_the_loss_does_not_stop_the_climb() {
    assert_close(solved("laplace(1)", "--loss relative").risk.lower, 1.0, 1e-9);
    for prior in ["normal(0, 1)", "normal(5, 1)"] {
        let best =
            wald::minimax("laplace(1)", &options(&format!("--loss relative --rule 0*x --prior {prior}")).unwrap());
        let lower = best.unwrap().risk.lower;
        assert!((0.999_999..=1.0).contains(&lower), "{prior}: {lower}");
    }
}
