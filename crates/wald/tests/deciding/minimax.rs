//! Minimax choices, against closed forms and plain sums.

use crate::calls::{number, options, with_saved};
use crate::support::{Random, assert_close};
use crate::{assert_refused, binomial, numbers};
use serde_json::Value;

const SHIP: &str = "--action ship=max(-theta,0) --action hold=max(theta,0)";
const ADOPT: &str = "--action adopt=max(0.3-theta,0) --action keep=max(theta-0.3,0)";
/// The largest tΦ(−t), from mpmath.
const REGRET: f64 = 0.169_971_207_479_903_74;

fn try_solve(model: &str, text: &str) -> wald::Result<Value> {
    Ok(wald::action_minimax(model, &options(text)?)?.to_json())
}

/// The answer, which must close on this value.
#[track_caller]
fn solved(model: &str, text: &str, value: f64) -> Value {
    let result = try_solve(model, text).unwrap();
    let [lower, upper] = ["lower", "upper"].map(|end| number(&result["risk"][end]));
    assert!(lower <= value * (1.0 + 1e-12) && value * (1.0 - 1e-12) <= upper, "{value} is not in {lower}..{upper}");
    assert!(result["verdict"] == "minimax" && upper - lower <= 1e-8 * upper, "{result}");
    result
}

#[test]
fn minimax_regret_ships_what_looks_better_at_any_scale() {
    for sd in [1e-40, 1e-6, 1.0, 3e7] {
        let result = solved(&format!("normal({sd})"), SHIP, REGRET * sd);
        let cuts = numbers(&result["rule"]["cuts"]);
        assert!(cuts.len() == 1 && cuts[0].abs() < 1e-6 * sd, "{cuts:?}");
        assert_eq!(numbers(&result["prior"]["support"]).len(), 2);
    }
    solved("normal(2)", &format!("{SHIP} --n 16"), 0.5 * REGRET);
}

#[test]
fn a_heavy_tailed_or_cornered_model_has_a_minimax_choice_too() {
    // The largest t e^−t / 2, and the largest t P(T > t) on 2 degrees of freedom, where t² = √5 − 1.
    solved("laplace(1)", SHIP, 0.5 / std::f64::consts::E);
    let t = (5f64.sqrt() - 1.0).sqrt();
    solved("student(1, 2)", SHIP, 0.5 * t * (1.0 - t / (2.0 + t * t).sqrt()));
}

#[test]
fn errors_that_cost_19_to_1_give_the_uniformly_most_powerful_5_percent_test() {
    let normal = solved("normal(1)", "--action accept=theta > 0 --action reject=19*(theta <= 0)", 0.95);
    assert_close(number(&normal["rule"]["cuts"][0]), 1.644_853_626_951_472, 1e-6);
    assert_eq!(numbers(&normal["prior"]["support"]).len(), 2);
    let counts = solved("binomial(20)", "--action accept=theta > 0.3 --action reject=19*(theta <= 0.3)", 0.95);
    let p = binomial(20, 0.3);
    let share = (0.05 - p[10..].iter().sum::<f64>()) / p[9];
    for (x, rejects) in [(8, 0.0), (9, share), (10, 1.0)] {
        assert_close(number(&counts["rule"]["table"][x]["probabilities"][1]), rejects, 1e-6);
    }
}

#[test]
fn a_point_null_leaves_nothing_better_than_a_coin() {
    let result = solved("normal(1)", "--action null=theta != 0 --action other=theta == 0", 0.5);
    assert_eq!(result["rule"]["cuts"], serde_json::json!([]));
    assert_close(number(&result["raw_max_risk"]), 1.0, 1e-9);
}

#[test]
fn states_make_a_decision_table() {
    let table =
        "--action a=if(theta == 0.7, 0, 12) --action b=if(theta == 0.7, 10, 1) --action c=if(theta == 0.7, 5, 6)";
    solved("bernoulli", &format!("--states 0.7,0.4 {table}"), 261.0 / 59.0);
    // Φ(−20), from mpmath.
    solved("normal(1)", "--states 0,40 --action a=theta > 0 --action b=theta == 0", 2.753_624_118_606_233_7e-89);
}

#[test]
fn every_bracket_is_borne_out_by_plain_sums() {
    let mut random = Random(18);
    for _ in 0..40 {
        let n = random.pick(&[1, 2, 5, 17, 60]);
        // Each loss is a hinge about a centre of its own, and perhaps a fixed cost.
        let mut hinge = || {
            [random.between(0.1, 0.9), random.between(0.0, 3.0), random.between(0.0, 3.0), random.pick(&[0.0, 0.05])]
        };
        let hinges: Vec<[f64; 4]> = (0..2 + n % 3).map(|_| hinge()).collect();
        let loss = |[centre, left, right, fixed]: [f64; 4], theta: f64| {
            fixed + (left * (centre - theta)).max(right * (theta - centre))
        };
        let action = |(i, [c, l, r, f]): (usize, &[f64; 4])| {
            format!("--action a{i}={f} + max({l}*({c}-theta), {r}*(theta-{c}))")
        };
        let text = hinges.iter().enumerate().map(action).collect::<Vec<_>>().join(" ");
        let result = try_solve(&format!("binomial({n})"), &text).unwrap();
        let rule: Vec<Vec<f64>> = (0..=n).map(|x| numbers(&result["rule"]["table"][x]["probabilities"])).collect();
        let risk = |theta: f64| -> f64 {
            let given = |row: &Vec<f64>| row.iter().zip(&hinges).map(|(p, hinge)| p * loss(*hinge, theta)).sum::<f64>();
            binomial(n, theta).iter().zip(&rule).map(|(p, row)| p * given(row)).sum()
        };
        let [atoms, weights] = ["support", "weights"].map(|name| numbers(&result["prior"][name]));
        let worst = (0..=200).map(|i| f64::from(i) / 200.0).chain(atoms.clone()).map(risk).fold(0.0, f64::max);
        let masses: Vec<Vec<f64>> = atoms.iter().map(|&theta| binomial(n, theta)).collect();
        let cost = |x: usize, hinge: [f64; 4]| {
            (0..atoms.len()).map(|k| weights[k] * masses[k][x] * loss(hinge, atoms[k])).sum()
        };
        let bayes: f64 =
            (0..=n).map(|x| hinges.iter().map(|hinge| cost(x, *hinge)).fold(f64::INFINITY, f64::min)).sum();
        let [lower, upper] = ["lower", "upper"].map(|end| number(&result["risk"][end]));
        assert!(lower <= bayes && worst <= upper && upper - lower <= 1e-8 * upper, "binomial({n}) {text}: {result}");
    }
}

#[test]
fn a_claim_gets_a_verdict() {
    let verdict = |claim: &str| try_solve("normal(1)", &format!("{SHIP} {claim}")).unwrap();
    assert_eq!(verdict("--rule x < 0")["verdict"], "minimax");
    assert_eq!(verdict("--rule x < 1.645")["verdict"], "not minimax");
    let vague = verdict("--prior normal(0, 1)");
    assert_eq!(vague["verdict"], "not least favourable");
    // E θ⁺ less E of the posterior mean's positive part.
    assert_close(number(&vague["risk"]["lower"]), (1.0 - 0.5f64.sqrt()) / std::f64::consts::TAU.sqrt(), 1e-9);
    let hopeless = try_solve("normal(1)", "--action a=(theta-1)^2 --action b=(theta+1)^2").unwrap();
    assert_eq!(hopeless["verdict"], "infinite");
}

#[test]
fn a_saved_rule_keeps_its_lotteries_and_its_problem() {
    let best = wald::action_minimax("binomial(20)", &options(ADOPT).unwrap()).unwrap();
    let saved = best.to_save().unwrap().to_string();
    let with = |text: &str| with_saved(options(text).unwrap(), saved.clone());
    assert!(with("--rule @rule").has_actions());
    let again = wald::action_minimax("binomial(20)", &with("--rule @rule")).unwrap();
    assert_eq!((again.rule, again.risk.upper), (best.rule, best.risk.upper));
    assert_refused(wald::action_minimax("binomial(21)", &with("--rule @rule")), "conflicts with it in its model");
    assert_refused(wald::action_minimax("binomial(20)", &with(&format!("--rule @rule {SHIP}"))), "in its actions");
    let damaged = with_saved(options("--rule @rule").unwrap(), saved.replace("[[1.0,1.0]]", "[[7.0,1.0]]"));
    assert_refused(wald::action_minimax("binomial(20)", &damaged), "not among `actions`");
}

#[test]
fn bad_actions_are_refused_with_their_cause() {
    for (text, cause) in [
        ("--action a=1", "one action"),
        ("--action a=1 --action a=2", "two actions are named `a`"),
        ("--action a=theta --action b=1", "is negative"),
        ("--action a=log(theta)^2 --action b=1", "is not a number"),
        ("--action a=1 --action b=2 --loss absolute", "--loss does not apply"),
        ("--action theta>=0 --action b=1", "has no name"),
        ("--action a=cost --action b=1", "unknown name `cost`"),
        ("--states 0,1", "give two or more"),
        ("--states 0,3 --range 0..1 --action a=1 --action b=2", "the state 3"),
        ("--states 0,1 --prior normal(0,1) --action a=1 --action b=2", "point masses"),
    ] {
        assert_refused(try_solve("normal(1)", text), cause);
    }
}

#[test]
fn an_estimator_is_shown_as_a_formula_or_by_its_values() {
    let shown = |model: &str, text: &str| wald::minimax(model, &options(text).unwrap()).unwrap().shown_rule().unwrap();
    assert_eq!(shown("poisson(2)", "--loss weighted(1/theta)").sentence(), "The rule's estimate is x/2.");
    assert_eq!(shown("binomial(16)", "").sentence(), "The rule's estimate is (x + 2)/20.");
    let wald::ShownRule::Values(values) = shown("normal(1)", "--range -1..1") else { panic!("tanh is no line") };
    assert!(values.len() >= 4 && values.iter().all(|(x, lottery)| (lottery[0].0 - x.tanh()).abs() < 1e-6));
}
