//! Minimax rules against published results and the laws that they must obey.

use crate::calls;
use crate::support::{Random, assert_close};
use std::f64::consts::PI;
use wald::{Estimator, Interval, Minimax, Options, Prior, Proof, Verdict};

#[track_caller]
pub fn options(text: &str) -> Options {
    calls::options(text.trim()).unwrap()
}

fn solved(model: &str, text: &str) -> Minimax {
    wald::minimax(model, &options(text)).unwrap()
}

#[track_caller]
fn assert_brackets(best: &Minimax, value: f64) {
    assert_eq!(best.verdict, Verdict::Minimax, "{:?}", best.summary());
    assert!(best.risk.gap() <= best.tolerance);
    assert!(best.risk.lower <= value * (1.0 + 1e-14) && value <= best.risk.upper * (1.0 + 1e-14), "{:?}", best.risk);
}

fn bounded_normal(tau: f64) -> Minimax {
    solved("normal(1)", &format!("--range -{tau}..{tau}"))
}

fn atoms(best: &Minimax) -> usize {
    let Some(Prior::Discrete { support, .. }) = best.prior() else { panic!("the prior is not discrete") };
    support.len()
}

/// Casella and Strawderman (1981): the two ends are least favourable up to τ = 1.0567, and the rule is τ tanh τx.
#[test]
fn a_short_range_has_a_prior_on_its_ends() {
    for tau in [0.01, 0.5, 1.0, 1.056] {
        let risk =
            |x: f64| (tau * (tau * x).tanh() - tau).powi(2) * (-0.5 * (x - tau).powi(2)).exp() / (2.0 * PI).sqrt();
        let best = bounded_normal(tau);
        assert_brackets(&best, (-300..300).map(|i| 0.05 * risk(0.05 * f64::from(i))).sum());
        assert!(best.is_unique() && (tau > 1.0 || atoms(&best) == 2));
    }
    assert_eq!(atoms(&bounded_normal(1.06)), 3);
}

/// Donoho, Liu and MacGibbon (1990): the best linear rule is never more than 25% worse, and all but reaches that.
#[test]
fn the_linear_rule_is_within_the_ibragimov_hasminskii_constant() {
    let ratio = |tau: f64| tau * tau / (1.0 + tau * tau) / bounded_normal(tau).risk.upper;
    let worst = (10..25).map(|i| ratio(0.1 * f64::from(i))).fold(0.0, f64::max);
    assert!((1.245..1.25).contains(&worst), "{worst}");
}

/// Squared error is solved on half of a symmetric range, and the same loss with a weight of 1 on all of it.
#[test]
fn a_symmetric_range_has_the_bracket_of_the_general_path() {
    for range in ["-9..9", "3..24.5", "-40..9"] {
        let [half, whole] =
            ["squared", "weighted(1)"].map(|loss| solved("normal(1)", &format!("--range {range} --loss {loss}")));
        assert!(
            half.converged() && half.risk.lower <= whole.risk.upper && whole.risk.lower <= half.risk.upper,
            "{range}"
        );
    }
}

/// Bickel (1981): r = 1 − π²/τ² + o(1/τ²). The van Trees inequality gives the lower bound.
#[test]
fn a_wide_range_follows_bickel() {
    let best = bounded_normal(60.0);
    let saving = (1.0 - best.risk.upper) * 3600.0 / (PI * PI);
    assert!(best.converged() && (0.88..1.0).contains(&saving), "{saving}");
}

/// Hodges and Lehmann (1950). A typed loss takes the solver's path, and a table takes the closed form.
#[test]
fn the_binomial_rule_is_the_same_by_every_path() {
    for trials in [1.0, 7.0, 20.0, 150.0f64] {
        let (model, risk) = (format!("binomial({trials})"), 0.25 / (1.0 + trials.sqrt()).powi(2));
        assert_brackets(&solved(&model, ""), risk);
        assert_brackets(&solved(&model, "--loss (d - theta)^2"), risk);
        let rows = wald::estimate(&format!("1 ~ {model}"), &[], &options("--rule minimax")).unwrap().1;
        assert_close(rows.column("max_risk").unwrap()[0], risk, 1e-14);
        assert_close(
            rows.column("estimate").unwrap()[0],
            (1.0 + 0.5 * trials.sqrt()) / (trials + trials.sqrt()),
            1e-14,
        );
    }
    assert_brackets(&solved("binomial(1e9)", ""), 0.25 / (1.0 + 1e9f64.sqrt()).powi(2));
}

#[test]
fn the_clipped_mle_has_the_worst_case_that_its_risk_curve_gives() {
    for text in ["--range -0.2..0.3", "--range -3..9", "--range 2..11 --loss relative"] {
        let best = solved("normal(1.5)", text);
        let worst = Estimator::mle(&best.problem).risk().worst().unwrap().risk;
        assert_close(best.to_json()["mle_max_risk"].as_f64().unwrap(), worst, 1e-7);
    }
}

#[test]
fn pinball_losses_reach_their_tolerance() {
    // One trial: the estimates ¼ and ¾ have a risk of ¼ at 0, ½ and 1, and less between.
    assert_brackets(&solved("bernoulli", "--loss absolute"), 0.25);
    let named = solved("poisson", "--range 0..40 --loss quantile(0.25)");
    let typed = solved("poisson", "--range 0..40 --loss max(3*(d - theta), theta - d)");
    assert!(named.converged() && typed.converged() && !named.is_unique());
    assert_close(typed.risk.upper, 4.0 * named.risk.upper, 2e-8);
    // The prior's weights fall by many powers of ten across this range.
    assert!(solved("poisson", "--range 0.06..60 --loss absolute --target log(theta)").converged());
    assert!(solved("normal(2)", "--range 1..7 --loss absolute").risk.gap() <= 1e-6);
}

#[test]
fn other_losses_get_a_true_bracket() {
    assert!(solved("binomial(6)", "--loss abs(d - theta) + (d - theta)^2").converged());
    // One trial gives two estimates, which cover too little of the range. Only a rule that randomises ever hits it all.
    let best = solved("bernoulli", "--loss within(0.1)");
    // Without the count, a lottery among five windows misses with probability 0.8.
    assert!(best.verdict == Verdict::Minimax && best.rule.randomises(), "{:?}", best.summary());
    assert!(0.5 < best.risk.lower && best.risk.upper < 0.8, "{:?}", best.risk);
}

#[test]
fn sequences_climb_to_the_textbook_limits() {
    let normal = |text: &str| solved("normal(2)", &format!("--n 10 {text}"));
    let mean = normal("");
    assert_brackets(&mean, 0.4);
    let Proof::Sequence { terms, .. } = &mean.proof else { panic!("no sequence") };
    for term in terms {
        let sd = wald::ToJson::to_json(&term.prior)["sd"].as_f64().unwrap();
        assert_close(term.bayes_risk, 1.0 / (2.5 + 1.0 / (sd * sd)), 1e-10);
    }
    assert!(!mean.is_unique() && mean.summary().iter().any(|line| line.contains("sample mean is minimax")));
    assert_brackets(&normal("--range 0.."), 0.4);
    assert_brackets(&normal("--loss absolute"), (0.8 / PI).sqrt());
    assert_brackets(&normal("--loss linex(0.5)"), 0.05);
    assert_brackets(&solved("poisson(3)", "--loss weighted(1/theta)"), 1.0 / 3.0);
    assert_brackets(&solved("gamma(6)", "--loss relative --target 1/theta"), 1.0 / 7.0);
    assert_brackets(&solved("gamma(6)", "--loss relative"), 1.0 / 5.0);
    assert_brackets(&solved("variance(8)", "--loss relative"), 1.0 / 5.0);
}

#[test]
fn an_open_range_may_have_a_least_favourable_prior() {
    let uniform = solved("binomial(20)", "--loss weighted(1/(theta*(1-theta)))");
    assert_brackets(&uniform, 0.05);
    assert_eq!(uniform.prior().unwrap().to_string(), "beta(1, 1)");
    // x/(n + √n) has the risk 1/(1 + √n)² at every θ.
    assert_brackets(&solved("binomial(16)", "--loss weighted(1/theta)"), 1.0 / 25.0);
    // Whether the first trial succeeds is a Bernoulli observation, and the rest is no help in the worst case.
    assert_brackets(&solved("geometric", ""), 1.0 / 16.0);
}

#[test]
fn an_infinite_minimax_risk_is_an_answer() {
    let best = solved("poisson", "");
    assert!(best.converged() && best.verdict == Verdict::Infinite && best.risk.lower == f64::INFINITY);
    assert!(best.to_save().is_err());
    let refusal = wald::estimate("3 ~ poisson", &[], &options("--rule minimax")).err().unwrap();
    assert!(refusal.message.contains("bounded range"));
}

#[test]
fn claims_get_a_verdict() {
    let minimax = 0.25 / (1.0 + 20f64.sqrt()).powi(2);
    let Verdict::NotMinimax(best) = solved("binomial(20)", "--rule mle").verdict else { panic!("wrong verdict") };
    assert_close(best, minimax, 1e-9);
    assert_brackets(&solved("binomial(20)", "--rule (x + sqrt(5))/(20 + sqrt(20))"), minimax);
    assert!(matches!(solved("binomial(20)", "--prior beta(1, 1)").verdict, Verdict::NotLeastFavourable(_)));
    assert_brackets(&solved("normal(1)", "--rule mle --sequence normal(mean=3, sd=m)"), 1.0);
    // The rule is minimax, but priors whose spread stays bounded don't prove it.
    assert_eq!(solved("normal(1)", "--rule mle --sequence normal(m, 1)").verdict, Verdict::Undecided);
    assert!(wald::minimax("normal(1)", &options("--prior flat")).is_err());
}

#[test]
fn no_bayes_risk_exceeds_any_worst_risk() {
    let random = &mut Random(4);
    for _ in 0..12 {
        let (low, high) = (random.between(0.0, 0.4), random.between(0.5, 1.0));
        let prior = format!("beta({}, {})", random.between(0.5, 6.0), random.between(0.5, 6.0));
        let rule = format!("(x + {})/(12 + {})", random.between(0.0, 2.0), random.between(0.0, 4.0));
        let (range, loss) = (format!("{low}..{high}"), random.pick(&["squared", "absolute", "linex(2)"]));
        let claim = solved("binomial(12)", &format!("--range {range} --loss {loss} --prior {prior} --rule {rule}"));
        let best = solved("binomial(12)", &format!("--range {range} --loss {loss}"));
        assert!(claim.proof.bound() <= best.risk.upper && best.risk.lower <= claim.worst.risk);
    }
}

#[test]
fn the_answer_scales_with_the_units() {
    let unit = bounded_normal(4.0);
    for scale in [1e-40, 1e-3, 1e60] {
        let best = solved(&format!("normal({scale:e})"), &format!("--range {:e}..{:e}", 6.0 * scale, 14.0 * scale));
        assert_close(best.risk.upper, scale * scale * unit.risk.upper, 2e-9);
        assert_close(
            best.rule.apply(&[11.0 * scale]).unwrap()[0] / scale - 10.0,
            unit.rule.apply(&[1.0]).unwrap()[0],
            1e-6,
        );
    }
}

#[test]
fn extreme_ranges_are_answered_or_refused() {
    let point = solved("normal(1)", "--range 2..2");
    assert!(point.converged() && point.risk.upper == 0.0 && point.rule.apply(&[9.0]).unwrap() == [2.0]);
    // With next to no information, the best estimate is the middle.
    assert_close(solved("normal(1e30)", "--range 0..2").risk.upper, 1.0, 1e-9);
    assert_close(solved("poisson", "--range 0..1e-30").risk.upper, 0.25e-60, 1e-9);
    for (model, range) in [("normal(1)", "-1e6..1e6"), ("poisson", "0..1e15"), ("binomial(1e15)", "0.1..0.2")] {
        assert!(wald::minimax(model, &options(&format!("--range {range}"))).err().unwrap().message.contains("limit"));
    }
}

#[test]
fn each_row_gets_its_own_rule() {
    let (x, trials) = ([3.0, 10.0, 0.0, 11.0, f64::NAN], [10.0, 40.0, 0.0, 41.0, 5.0]);
    let call = options("--rule minimax --range 0.1..0.5");
    let rows = wald::estimate("x ~ binomial(n)", &[("x", &x), ("n", &trials)], &call).unwrap().1;
    let (estimates, risks) = (rows.column("estimate").unwrap(), rows.column("max_risk").unwrap());
    for row in [0, 1, 3] {
        let best = solved(&format!("binomial({})", trials[row]), "--range 0.1..0.5");
        assert_close(estimates[row], best.rule.apply(&[x[row]]).unwrap()[0], 1e-5);
        assert_close(risks[row], best.risk.upper, 2e-9);
    }
    assert_close(estimates[2], 0.3, 1e-14);
    assert_close(risks[2], 0.04, 1e-14);
    assert!(estimates[4].is_nan() && risks[4].is_nan());
}

#[test]
fn a_neighbours_answer_is_only_a_start() {
    let exposures: Vec<f64> = (0..120).map(|i| 0.1 * 1.04f64.powi(i)).collect();
    let call = options("--rule minimax --range 0..100");
    let (fit, rows) = wald::estimate("3 ~ poisson(exposure)", &[("exposure", &exposures)], &call).unwrap();
    assert!(fit.converged(&rows.tally));
    assert!(rows.column("max_risk").unwrap().is_sorted_by(|more, less| more > less));
}

#[test]
fn a_worst_risk_interpolated_between_sizes_is_each_rows_own() {
    let se: Vec<f64> = (0..400).map(|i| 0.2 * 1.01f64.powi(i)).collect();
    let call = options("--rule mle --range 0..3");
    let risks = wald::estimate("1 ~ normal(se)", &[("se", &se)], &call).unwrap().1.column("max_risk").unwrap();
    for row in [0, 77, 250, 399] {
        let problem =
            wald::Problem::squared(wald::parse(&format!("normal({})", se[row])).unwrap(), Interval::new(0.0, 3.0));
        assert_close(risks[row], Estimator::mle(&problem.unwrap()).risk().worst().unwrap().risk, 1e-9);
    }
}

#[test]
fn a_saved_rule_gives_the_same_estimates_and_refuses_conflicts() {
    for text in
        ["--range 0.5..6 --loss linex(1)", "--range 0..6 --loss absolute", "--range 0..6 --loss weighted(1/theta)"]
    {
        let best = solved("poisson(2)", text);
        let saved = best.to_save().unwrap().to_string();
        let mut call = calls::with_saved(options("--rule @rule.json"), saved);
        let x = [0.0, 1.0, 7.0, 500.0];
        let rows = wald::estimate("x ~ poisson(2)", &[("x", &x)], &call).unwrap().1;
        assert_eq!(rows.column("estimate").unwrap(), best.rule.apply(&x).unwrap());
        assert_close(rows.column("max_risk").unwrap()[0], best.risk.upper, 1e-9);
        assert!(wald::estimate("1 ~ poisson(3)", &[], &call).err().unwrap().message.contains("conflicts"));
        call.loss = Some("squared".into());
        assert!(wald::estimate("1 ~ poisson(2)", &[], &call).err().unwrap().message.contains("conflicts"));
    }
}

#[test]
fn rare_rates_without_a_range_get_advice() {
    let (fit, rows) = wald::estimate("12 ~ binomial(1000)", &[], &options("--rule minimax")).unwrap();
    assert!(fit.summary(&rows.tally).iter().any(|line| line.contains("--range 0..0.03")));
}
