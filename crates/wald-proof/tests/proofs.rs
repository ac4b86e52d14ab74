//! Enclosures against mpmath and closed forms, and files that must not yield a proof.

use serde_json::{Value, json};
use wald_proof::{Error, Interval, Proof, Result, prove, read};

fn reference() -> Value {
    serde_json::from_str(include_str!("reference.json")).unwrap()
}

fn proved(saved: &Value) -> Result<Proof> {
    read(saved).and_then(|(problem, prior)| prove(&problem, &prior, &|| false))
}

#[track_caller]
fn assert_tight(proof: Proof, bayes_risk: f64, worst_case: f64) {
    let Proof { bayes_risk: Interval { low, high }, worst_case: bound } = proof;
    assert!(low <= bayes_risk && bayes_risk <= high && high - low < 1e-10 * low, "{proof:?} against {bayes_risk}");
    assert!(worst_case <= bound && bound < worst_case * (1.0 + 1e-10), "{proof:?} against {worst_case}");
}

#[test]
fn the_exponential_is_enclosed() {
    for pair in reference()["exp"].as_array().unwrap() {
        let [x, exact] = [0, 1].map(|i| pair[i].as_f64().unwrap());
        let Interval { low, high } = Interval::from(x).exp();
        assert!(low <= exact && exact <= high && high - low < 1e-11 * exact, "exp({x}) is not in {low}..{high}");
    }
}

#[test]
fn arithmetic_that_is_undefined_gives_the_whole_line() {
    let (zero, line) = (Interval::from(0.0), Interval::from(f64::NAN));
    assert_eq!((line.low, line.high), (f64::NEG_INFINITY, f64::INFINITY));
    for result in [zero * line, line / line, Interval::from(1.0) / zero, line - line] {
        assert_eq!(result, line);
    }
}

#[test]
fn both_ends_hold_against_mpmath() {
    for case in reference()["problems"].as_array().unwrap() {
        println!("{}", case["saved"]);
        let [bayes_risk, worst_case] = ["bayes_risk", "worst_case"].map(|name| case[name].as_f64().unwrap());
        assert_tight(proved(&case["saved"]).unwrap(), bayes_risk, worst_case);
    }
}

fn binomial_under_beta(alpha: f64, beta: f64) -> Value {
    json!({
        "format": 1, "model": "binomial(8)", "n": 2, "loss": "squared", "target": "theta", "range": [0, 1],
        "rule": {}, "prior": {"family": "beta", "alpha": alpha, "beta": beta},
    })
}

#[test]
fn the_binomial_has_the_risk_of_hodges_and_lehmann() {
    // With 16 trials, beta(2, 2) gives the constant risk 1/4(1 + 4)².
    assert_tight(proved(&binomial_under_beta(2.0, 2.0)).unwrap(), 0.01, 0.01);
    // Under beta(1, 1), the Bayes risk is 1/6(m + 2), and the risk at ½ is m/4(m + 2)².
    assert_tight(proved(&binomial_under_beta(1.0, 1.0)).unwrap(), 1.0 / 108.0, 1.0 / 81.0);
}

#[test]
fn a_disturbed_prior_gives_a_wider_bracket_about_the_same_risk() {
    // On −1..1 the two ends are least favourable, so their Bayes risk is the minimax risk.
    let case = &reference()["problems"][0];
    let risk = case["bayes_risk"].as_f64().unwrap();
    for (field, value) in
        [("weights", json!([0.5, 0.5001])), ("support", json!([-1, 0.9999])), ("weights", json!([1, 1e-300]))]
    {
        let mut saved = case["saved"].clone();
        saved["prior"][field] = value;
        let proof = proved(&saved).unwrap();
        assert!(proof.bayes_risk.low < risk && risk * (1.0 + 1e-6) < proof.worst_case, "{saved}: {proof:?}");
    }
}

#[test]
fn what_is_damaged_or_out_of_scope_is_refused() {
    let changes = [
        ("/format", json!(3), "format"),
        ("/model", json!("gamma(2)"), "only normal"),
        ("/model", json!("normal(0)"), "positive"),
        ("/model", json!("normal(NaN)"), "positive"),
        ("/model", json!("poisson(1)"), "outside"),
        ("/n", json!(1.5), "whole"),
        ("/loss", json!("absolute"), "only squared"),
        ("/loss", json!("relative"), "undefined"),
        ("/target", json!("theta^2"), "target"),
        ("/range", json!([-1, "inf"]), "closed"),
        ("/range", json!([-1, 0.5]), "outside the range"),
        ("/prior/weights", json!([1.5, -0.5]), "positive"),
        ("/prior/weights", json!([0, 0]), "positive"),
        ("/prior/weights", json!([1]), "length"),
        ("/prior/family", json!("normal"), "point masses"),
        ("/prior", json!(null), "no least favourable prior"),
    ];
    let whole = reference()["problems"][0]["saved"].take();
    for (field, value, cause) in changes {
        let mut saved = whole.clone();
        *saved.pointer_mut(field).unwrap() = value;
        assert!(
            matches!(proved(&saved), Err(Error::Refused(why)) if why.contains(cause)),
            "{saved}: {:?}",
            proved(&saved)
        );
    }
    let mut saved = whole.clone();
    saved["dim"] = 3.into();
    assert!(matches!(proved(&saved), Err(Error::Refused(why)) if why.contains("dim")));
    let mut saved = whole;
    saved["model"] = "normal(1e-12)".into();
    assert_eq!(proved(&saved), Err(Error::TooLarge));
}
