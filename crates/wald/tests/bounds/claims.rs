//! A bad rule is never called minimax, whatever proof comes with it, and hard problems still close their brackets.

use crate::minimax::options;
use wald::Verdict;

#[test]
fn a_sequence_that_is_still_climbing_is_not_taken_to_diverge() {
    for (model, call, risk) in [
        ("normal(1)", "--rule x+1 --sequence normal(0, m*1e-10)", 1.0),
        ("normal(1e10)", "--rule 2*x --sequence normal(0, m)", 1e20),
    ] {
        let claim = wald::minimax(model, &options(call)).unwrap();
        assert!(matches!(claim.verdict, Verdict::NotMinimax(_)), "{:?}", claim.summary());
        assert!((0.999 * risk..=risk).contains(&claim.risk.lower), "{:?}", claim.risk);
    }
}

/// e^(d − θ) falls to 0 as d does, so no prior's Bayes risk is above 0.
#[test]
fn a_posterior_with_no_bayes_action_proves_nothing() {
    let call = options("--range 0.4..0.6 --loss exp(d-theta) --prior uniform(0, 1) --rule x --tol 0.9");
    let claim = wald::minimax("bernoulli", &call).unwrap();
    assert!(claim.risk.lower == 0.0 && claim.verdict != Verdict::Minimax, "{:?}", claim.summary());
}

#[test]
fn a_loose_tolerance_claims_no_uniqueness() {
    let claim = wald::minimax("binomial(20)", &options("--rule mle --tol 0.5")).unwrap();
    assert!(claim.verdict == Verdict::Minimax && !claim.is_unique());
}

/// The bracket confirms 1/4(1 + √n)² up to 1e5 trials, and the closed form carries on from there.
#[test]
fn the_binomial_risk_holds_for_any_number_of_trials() {
    for trials in [1e3f64, 1e5, 1e6, 1e12] {
        let best = wald::minimax(&format!("binomial({trials})"), &options("--loss squared")).unwrap();
        let risk = 0.25 / (1.0 + trials.sqrt()).powi(2);
        assert!(best.converged() && (best.risk.lower..=best.risk.upper).contains(&risk), "{:?}", best.risk);
    }
}

/// Far below the top of the range, a scale's risk is too small to matter, so widening there changes nothing.
#[test]
fn a_rate_is_solved_across_many_powers_of_ten() {
    for (model, loss, ranges) in
        [("gamma(300)", "squared", ["1e3..1e6", "7..1e6"]), ("gamma(1)", "absolute", ["0.06..0.5", "0.02..0.5"])]
    {
        let [a, b] =
            ranges.map(|range| wald::minimax(model, &options(&format!("--range {range} --loss {loss}"))).unwrap());
        assert!(a.converged() && b.converged(), "{:?} {:?}", a.summary(), b.summary());
        assert!(a.risk.lower <= b.risk.upper && b.risk.lower <= a.risk.upper, "{:?} {:?}", a.risk, b.risk);
    }
}
