//! A typed loss gives the same action in any units, and beside any point mass.

use crate::calls::{number, row};
use crate::support::{Random, assert_close};
use wald::numeric::sorted;

/// The data say nothing, and the loss is flat past a tenth of the distance between modes. So the heaviest mode wins.
#[test]
fn a_loss_that_is_not_convex_finds_the_heaviest_mode_in_any_units() {
    for unit in [1e-30, 1e-6, 1.0, 1e9, 1e30] {
        let (sd, reach) = (1e-3 * unit, 0.1 * unit);
        let prior = format!("0.3*normal(0, {sd:e}) + 0.3*normal({unit:e}, {sd:e}) + 0.4*normal(2*{unit:e}, {sd:e})");
        for loss in [format!("min((d-theta)^2, {reach:e}^2)"), format!("1 - exp(-((d-theta)/{reach:e})^2)")] {
            let result = row(&format!("0 ~ normal(1e6*{unit:e})"), &format!("--prior {prior} --loss {loss}"));
            assert_close(number(&result["estimate"]), 2.0 * unit, 1e-8);
        }
    }
}

#[test]
fn a_point_mass_at_zero_can_be_the_best_estimate() {
    for prior in ["point(0)", "0.6*point(0) + 0.4*point(9)"] {
        let result = row("0 ~ normal(1)", &format!("--prior {prior} --loss 1-exp(-(d-theta)^2)"));
        assert!(number(&result["estimate"]).abs() < 1e-12, "{result}");
    }
}

/// Between two corners the expected loss is a parabola, so its least value is at the mean of some run of atoms.
#[test]
fn a_capped_loss_finds_its_least_value_among_many_atoms() {
    let (mut random, model) = (Random(3), wald::parse::<wald::Model>("normal(1)").unwrap());
    for _ in 0..40 {
        let (count, cap) = (random.pick(&[5, 30, 120]), random.pick(&[1e-4, 1e-3, 0.02]));
        let support: Vec<f64> = (0..count).map(|i| (i as f64 + random.uniform()) / count as f64).collect();
        let weights: Vec<f64> = support.iter().map(|_| random.between(0.9, 1.1) / count as f64).collect();
        let loss = wald::parse(&format!("min((d-theta)^2, {cap})")).unwrap();
        let cost = wald::Cost::new(loss, None, model.family(), wald::Interval::LINE).unwrap();
        let prior = wald::Prior::Discrete { support, weights };
        let theta = wald::Belief::new(&prior, model.family(), cost.range()).unwrap().distribution().unwrap();
        let atoms: Vec<(f64, f64)> = theta.atoms().collect();
        let at_mean = |run: &[(f64, f64)]| {
            let d = run.iter().map(|(at, p)| at * p).sum::<f64>() / run.iter().map(|atom| atom.1).sum::<f64>();
            atoms.iter().map(|(at, p)| p * (d - at).powi(2).min(cap)).sum::<f64>()
        };
        let least = (1..=count.min(40)).flat_map(|length| atoms.windows(length)).map(at_mean).fold(cap, f64::min);
        assert_close(cost.decide(&theta).unwrap().expected_loss, least, 1e-11);
    }
}

/// The action is the geometric mean of θ − 5, here of 1 and 4.
#[test]
fn a_loss_may_be_defined_only_on_the_range() {
    let call = "--range 5.. --prior 0.5*point(6) + 0.5*point(9) --loss (log(d-5)-log(theta-5))^2";
    assert_close(number(&row("7.5 ~ normal(1)", call)["estimate"]), 7.0, 1e-9);
}

const LOSSES: [&str; 10] = [
    "(d-theta)^4",
    "sqrt(1e-4+(d-theta)^2)",
    "abs(d-theta)^1.5",
    "abs(d-theta)*(1+theta^2)",
    "max(abs(d-theta)-0.05,0)",
    "min(abs(d-theta),0.03)*(2*abs(d-theta)-min(abs(d-theta),0.03))",
    "max(d-1.2*theta,0)+3*max(0.9*theta-d,0)+(d-theta)^2",
    "1-exp(-(20*(d-theta))^2)",
    "min((d-theta)^2,0.002)",
    "1-exp(-(3000*(d-theta-0.01))^2)",
];

#[test]
fn the_mesh_gives_the_decisions_of_integrals_taken_one_by_one() {
    let problems = [
        ("normal(0.1)", 0.45, "0.3*point(0.3) + 0.6*normal(0.3, 0.05) + 0.1*normal(0.4, 0.3)"),
        ("binomial(12)", 3.0, "0.8*beta(6, 14) + 0.2*beta(0.5, 3)"),
        ("poisson(4)", 0.0, "gamma(1.5, 3)"),
        ("variance(9)", 0.4, "invgamma(3, 1)"),
        ("gamma(400)", 1300.0, "density(exp(-abs(theta - 0.31)*30))"),
    ];
    for ((model, x, prior), loss) in problems.into_iter().flat_map(|problem| LOSSES.map(|loss| (problem, loss))) {
        let model: wald::Model = wald::parse(model).unwrap();
        let belief = wald::Belief::new(&wald::parse(prior).unwrap(), model.family(), wald::Interval::LINE).unwrap();
        let theta = belief.posterior(model.observe(x).unwrap()).unwrap();
        let cost = wald::Cost::new(wald::parse(loss).unwrap(), None, model.family(), wald::Interval::LINE).unwrap();
        let (quick, confirmed) =
            cost.minimise_on(&theta, Some(wald::distribution::Mesh::new(&theta).unwrap())).unwrap();
        let (general, sd) = (cost.minimise_on(&theta, None).unwrap().0, theta.moments().1);
        let agrees = (quick.action - general.action).abs() < 1e-9 * sd
            && (quick.expected_loss / general.expected_loss - 1.0).abs() < 1e-10;
        assert!(confirmed && agrees, "{model}, {prior}, {loss}: {quick:?} ({confirmed}), not {general:?}");
    }
}

/// The action balances the tails past its two corners. Under a rate of 2 that is e^(−2(d + ε)) = 1 − e^(−2(d − ε)).
#[test]
fn a_loss_that_is_level_around_the_target_balances_two_far_tails() {
    for eps in [0.1f64, 1.0, 3.0, 12.0] {
        let result = row("0 ~ poisson(1)", &format!("--prior gamma(1, 1) --loss max(abs(d-theta)-{eps},0)"));
        assert_close(number(&result["estimate"]), 0.5 * (2.0 * (2.0 * eps).cosh()).ln(), 1e-11);
    }
}

/// The density is 2θ on the range, so with s = 1 − a the moments of the target are s² and 2s³/3, to first order.
#[test]
fn a_target_that_is_zero_but_on_a_sliver_has_moments() {
    let (a, sliver) = (1.0 - 2f64.powi(-39), 2f64.powi(-39));
    let result = row("0 ~ normal(1e9)", &format!("--prior density(theta) --range 0..1 --target max(theta-{a},0)"));
    assert_close(number(&result["estimate"]), sliver * sliver, 1e-2);
    assert_close(number(&result["posterior_sd"]), (2.0 * sliver.powi(3) / 3.0).sqrt(), 1e-2);
}

/// The rule leaves out far atoms by the loss's own steepness, and the general path leaves out none.
#[test]
fn a_rule_for_many_atoms_agrees_with_each_posterior_decided_alone() {
    let (model, mut random): (wald::Model, _) = (wald::parse("normal(1)").unwrap(), Random(3));
    for loss in ["(d-theta)^4", "(d-theta)^10", "exp(3*(d-theta))+exp(3*(theta-d))-2", "sqrt(1+(d-theta)^2)-1"] {
        let support = sorted((0..200).map(|_| random.between(-40.0, 40.0)).collect());
        let weights: Vec<f64> = support.iter().map(|_| random.between(-30.0, 0.0).exp()).collect();
        let total: f64 = weights.iter().sum();
        let prior = wald::Prior::Discrete { support, weights: weights.iter().map(|weight| weight / total).collect() };
        let cost = wald::Cost::new(wald::parse(loss).unwrap(), None, model.family(), wald::Interval::LINE).unwrap();
        let belief = wald::Belief::new(&prior, model.family(), wald::Interval::LINE).unwrap();
        let problem = wald::Problem::new(model.clone(), cost.clone()).unwrap();
        let x: Vec<f64> = (0..40).map(|_| random.between(-45.0, 45.0)).collect();
        for (&x, action) in x.iter().zip(wald::Estimator::bayes(&problem, &prior).unwrap().apply(&x).unwrap()) {
            let alone = cost.action(&belief.posterior(model.observe(x).unwrap()).unwrap()).unwrap();
            assert!((action - alone).abs() < 1e-9, "{loss} at {x}: {action}, not {alone}");
        }
    }
}

#[test]
fn shared_parts_are_computed_once_and_change_no_value() {
    use wald::expression::{ACTION, Binary, Expr, Shared, THETA, Unary};
    let error = || Expr::variable(ACTION) - Expr::variable(THETA);
    let cubed =
        Expr::call(std::sync::Arc::new(|columns| columns[0].iter().map(|x| x * x * x).collect()), vec![error()]);
    let steep = error().binary(Binary::Less, 0.0.into()).choose(error().unary(Unary::Exp), cubed);
    let slope = ((error().power(2.0) + 1.0).unary(Unary::Sqrt) + steep / Expr::powers(1.0, 1.0)).derivative(ACTION);
    let exprs = [&slope, &slope.derivative(ACTION), &2.0.into()];
    let (shared, theta, action) = (Shared::new(exprs), [0.1, 0.4, 0.9], [0.3, 0.2, 1.5]);
    assert_eq!(shared.over(&theta, &action), exprs.map(|expr| expr.over(&theta, &action)));
    assert_eq!(Shared::new([&slope, &slope]).operations(), Shared::new([&slope]).operations());
}
