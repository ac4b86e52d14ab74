//! One test of independent arms, against closed forms.

use crate::calls::{column, number};
use crate::simulated::choose;
use crate::support::{Random, assert_close};
use wald::numeric::special::normal_below;
use wald::{Law, Tails};

#[test]
fn two_normal_arms_of_any_sizes_match_their_normal_difference() {
    let mut random = Random(1);
    for _ in 0..60 {
        let se = [0, 1].map(|_| 10f64.powf(random.between(-5.0, 3.0)));
        let sd = se[0].hypot(se[1]);
        let x = [7.0, 7.0 + sd * random.between(-4.0, 4.0)];
        let (result, z) = (
            choose("x ~ normal(se)", &[("x", &x), ("se", &se), ("arm", &[0.0, 1.0])], "--control arm=0"),
            (x[1] - x[0]) / sd,
        );
        let arm = |name: &str| number(&result["rows"][1][name]);
        assert_close(arm("p_best"), normal_below(z), 1e-7);
        assert_close(arm("p_better"), normal_below(z), 1e-6);
        let density = (-0.5 * z * z).exp() / std::f64::consts::TAU.sqrt();
        assert_close(arm("expected_loss"), sd * (density - z * normal_below(-z)), 1e-6);
        assert_close((arm("difference_upper") - arm("difference")) / sd, 1.959_963_984_540_054, 1e-7);
        assert_eq!(result["rows"][1]["chosen"], z > 0.0);
    }
}

/// The share of one gamma variable in the sum of two is beta, which gives the ratio's whole distribution.
#[test]
fn two_poisson_arms_match_the_beta_law_of_their_share() {
    for (x, exposure) in [([0.0, 0.0], [1.0, 30.0]), ([3.0, 9e8], [1e-3, 2e5]), ([4e11, 4.00001e11], [1.0, 1.0])] {
        let table = [("x", &x[..]), ("t", &exposure), ("arm", &[0.0, 1.0])];
        let (share, scale) = (Law::Beta { alpha: x[1] + 0.5, beta: x[0] + 0.5 }, exposure[0] / exposure[1]);
        let tails = share.tails(1.0 / (1.0 + scale));
        for (side, better) in [("", tails.above), (" --lowest", tails.below)] {
            let result = choose("x ~ poisson(t)", &table, &format!("--control arm=0{side}"));
            let arm = |name: &str| number(&result["rows"][1][name]);
            assert_close(arm("p_best"), better, 1e-8);
            assert_close(arm("p_better"), better, 1e-8);
            let lower = share.quantile(Tails::below(0.025));
            assert_close(1.0 + arm("lift_lower"), scale * lower / (1.0 - lower), 1e-6);
            assert_eq!(
                arm("lift").is_nan(),
                x[0] == 0.0,
                "the control's reciprocal has a mean unless it has no events"
            );
        }
    }
}

/// The best of k uniform variables has the mean k/(k + 1).
#[test]
fn many_equal_arms_share_the_chance_and_the_loss() {
    for arms in [2, 20, 3000] {
        let zeros = vec![0.0; arms];
        let result = choose("x ~ binomial(n)", &[("x", &zeros), ("n", &zeros)], "--prior beta(1, 1)");
        let count = arms as f64;
        column(&result, "p_best").into_iter().for_each(|p| assert_close(p, 1.0 / count, 1e-8));
        assert_close(column(&result, "expected_loss")[arms - 1], count / (count + 1.0) - 0.5, 1e-8);
        assert_eq!(result["choice"]["chosen"]["row"], 1);
    }
}

#[test]
fn ties_at_an_atom_are_broken_at_random_but_are_not_better() {
    let table = [("x", &[0.0, 0.0][..]), ("n", &[0.0, 0.0]), ("arm", &[0.0, 1.0])];
    let result =
        choose("x ~ binomial(n)", &table, "--prior 0.6*point(0.5) + 0.4*beta(1, 1) --control arm=0 --level 0.2");
    let arm = |name: &str| number(&result["rows"][1][name]);
    assert_close(arm("p_best"), 0.5, 1e-10);
    assert_close(arm("p_better"), 0.5 * (1.0 - 0.36), 1e-10);
    // Half the mean distance: ¼ between the atom and a uniform variable, and ⅓ between two.
    assert_close(arm("expected_loss"), 0.5 * (0.48 / 4.0 + 0.16 / 3.0), 1e-9);
    assert_eq!([arm("difference_lower"), arm("difference_upper")], [0.0; 2]);
}

#[test]
fn a_range_cuts_the_arms_off() {
    let result =
        choose("x ~ binomial(n)", &[("x", &[0.0, 1.0]), ("n", &[0.0, 1.0])], "--prior beta(1, 1) --range 0..0.5");
    // One arm is uniform, and the other's density rises in a line.
    assert_close(column(&result, "p_best")[1], 2.0 / 3.0, 1e-9);
}

/// The mean of two rows is Cauchy, and so is the difference of two such means.
#[test]
fn raw_rows_give_each_arm_a_student_posterior() {
    let table = [("y", &[1.0, 3.0, 4.0, 6.0][..]), ("arm", &[0.0, 0.0, 1.0, 1.0])];
    let result = choose("y ~ normal", &table, "--pool-by arm --control arm=0 --loss absolute");
    let arm = |name: &str| number(&result["rows"][1][name]);
    let scale = (arm("upper") - arm("lower")) / (2.0 * (0.475 * std::f64::consts::PI).tan());
    assert_close(scale, 1.0, 1e-9);
    assert_close(arm("p_better"), 0.5 + 1.5f64.atan() / std::f64::consts::PI, 1e-8);
    assert_close(arm("p_best"), arm("p_better"), 1e-8);
}

#[test]
fn the_summary_of_one_test_says_what_to_do() {
    let table = [("x", &[131.0, 164.0][..]), ("n", &[4020.0, 3985.0]), ("arm", &[1.0, 2.0])];
    for (options, start) in
        [("--control arm=1", "Ship `2`: "), ("--control arm=2", "Keep the control, `2`: "), ("", "Ship row 2: ")]
    {
        let result = choose("x ~ binomial(n)", &table, format!("--prior jeffreys {options}").trim());
        assert!(result["summary"][0].as_str().unwrap().starts_with(start), "{}", result["summary"]);
        assert_eq!(result["choice"]["p_best"], result["rows"][1]["p_best"]);
    }
}
