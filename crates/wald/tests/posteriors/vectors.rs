//! The models whose θ is a vector, and a family of the user's own.

#[allow(dead_code, reason = "its main is run as an example")]
#[path = "../../examples/rayleigh.rs"]
mod rayleigh;

use crate::calls::{column, estimate, estimate_with, number, options, row, try_estimate, with_saved};
use crate::support::{Random, assert_close};
use wald::{Conjugate, Family, MeanAndVariance, NormalInvGamma, Scatter};

#[test]
fn each_category_has_its_marginal_beta_posterior() {
    let call = "--loss quantile(0.3) --above 0.2 --predict 12";
    let vector = estimate("(3, 0, 7) ~ multinomial", &[], &format!("--prior dirichlet(1, 1, 2) {call}"));
    for (i, (x, prior)) in [(3, "beta(1, 3)"), (0, "beta(1, 3)"), (7, "beta(2, 2)")].into_iter().enumerate() {
        let alone = row(&format!("{x} ~ binomial(10)"), &format!("--prior {prior} {call}"));
        for field in ["estimate", "posterior_sd", "lower", "upper", "expected_loss", "p_above", "predicted_upper"] {
            assert_eq!(vector["rows"][0][field][i], alone[field], "{field}");
        }
    }
    // 10!/(3! 7!) × Γ(4)/Γ(14) × 3! 0! 8!
    assert_close(number(&vector["log_likelihood"]), (120.0 * 6.0 / 6_227_020_800.0 * 6.0 * 40320f64).ln(), 1e-13);
}

#[test]
fn a_learnt_dirichlet_maximises_the_likelihood_and_can_be_saved() {
    let mut random = Random(7);
    let counts: [Vec<f64>; 3] =
        [9.0, 20.0, 4.0].map(|most| (0..80).map(|_| random.between(0.0, most).floor()).collect());
    let (formula, table) = ("(a, b, c) ~ multinomial", [("a", &counts[0][..]), ("b", &counts[1]), ("c", &counts[2])]);
    let (fit, _) = wald::estimate(formula, &table, &options("--prior learn(conjugate)").unwrap()).unwrap();
    let (saved, best) = (fit.saved().unwrap(), estimate(formula, &table, "--prior learn(conjugate)"));
    for _ in 0..20 {
        let [a, b, c] = [0, 1, 2].map(|i| number(&saved["prior"]["alpha"][i]) * random.between(0.999, 1.001));
        let near = estimate(formula, &table, &format!("--prior dirichlet({a}, {b}, {c})"));
        assert!(number(&near["log_likelihood"]) < number(&best["log_likelihood"]));
    }
    let again = with_saved(options("--prior @saved").unwrap(), saved.to_string());
    let reordered = estimate_with("(c, a, b) ~ multinomial", &table, &again).unwrap();
    assert_close(number(&reordered["rows"][5]["estimate"][0]), number(&best["rows"][5]["estimate"][2]), 1e-14);
}

#[test]
fn an_unknown_variance_gives_students_interval() {
    // The mean is 3, s²/n is 14/12, and the 97.5% point of t with 3 degrees of freedom is from mpmath.
    let half = 3.182_446_305_283_709_6 * (14.0f64 / 12.0).sqrt();
    for shift in [0.0, 1e9] {
        let y = [1.0, 2.0, f64::NAN, 3.0, 6.0].map(|y| y + shift);
        let result = estimate("y ~ normal", &[("y", &y)], "--pool --predict 1");
        assert_close(column(&result, "upper")[0], shift + 3.0 + half, 1e-13);
        assert_close(column(&result, "posterior_sd")[0], 3.5f64.sqrt(), 1e-13);
        assert_close(column(&result, "predicted_lower")[0], shift + 3.0 - half * 5f64.sqrt(), 1e-13);
    }
    let error = try_estimate("y ~ normal", &[("y", &[2.0, 2.0])], "--pool").unwrap_err();
    assert!(error.message.contains("improper"), "{error}");
}

#[test]
fn a_samples_likelihood_is_the_product_of_its_predictive_densities() {
    let y = [1.0, 2.0, 3.0, 6.0];
    let (mut prior, mut expected) = (NormalInvGamma { mean: 0.0, k: 1.0, shape: 2.0, scale: 3.0 }, 0.0);
    let mut general = Conjugate { total: [0.0, 6.0], strength: 1.0 };
    for y in y {
        expected += prior.average_of(1.0).density(y).ln();
        prior = prior.update(Scatter { count: 1.0, mean: y, squares: 0.0 });
        general = MeanAndVariance.observe(general, y);
    }
    let result = estimate("y ~ normal", &[("y", &y)], "--pool --prior normalinvgamma(0, 1, 2, 3)");
    assert_close(number(&result["log_likelihood"]), expected, 1e-13);
    assert_close(column(&result, "estimate")[0], general.mean()[0], 1e-15);
    assert_close(2.0 * prior.scale, general.total[1] - general.total[0] * general.mean()[0], 1e-14);
}

/// With T = x², a Rayleigh observation is twice a sample variance with 2 degrees of freedom, and
/// conjugate(μ, k) is invgamma(k, kμ/2).
#[test]
fn a_users_family_matches_its_closed_form() {
    let own = |text: &str| {
        let mut options = options(text).unwrap();
        options.scope.families.push(std::sync::Arc::new(rayleigh::Rayleigh));
        options
    };
    let x = [2.1, 3.4, 1.2, 4.0];
    for (prior, named) in [("conjugate(8, 3)", "invgamma(3, 12)"), ("jeffreys", "jeffreys")] {
        let got =
            estimate_with("x ~ rayleigh", &[("x", &x)], &own(&format!("--pool --loss kl --prior {prior}"))).unwrap();
        let closed = estimate("x^2/2 ~ variance(2)", &[("x", &x)], &format!("--pool --loss kl --prior {named}"));
        for field in ["estimate", "posterior_sd", "lower", "upper"] {
            assert_close(column(&got, field)[0], column(&closed, field)[0], 1e-9);
        }
    }
    // The raw rule x²/2 has risk θ², and the Bayes risk is E θ²/3.
    let risks = wald::risk("rayleigh", &own("--prior conjugate(8, 3) --at 3")).unwrap();
    assert_close(risks.rules[0].at[0].risk, 9.0, 1e-9);
    assert_close(risks.rules[1].bayes_risk.unwrap(), 24.0, 1e-9);
}
