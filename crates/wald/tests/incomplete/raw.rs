//! Raw rows in groups.

use crate::calls::{column, estimate, number, try_estimate};
use crate::support::{Random, assert_close};
use crate::tables::{assert_refused, coverage, gamma};
use wald::{Law, NormalInvGamma, Scatter, Tails};

const Y: [f64; 9] = [1.2, 0.7, 1.9, 3.0, 2.1, 0.0, 0.0, 4.0, 2.6];
const G: [f64; 9] = [0.0, 0.0, 0.0, 1.0, 1.0, 2.0, 2.0, 3.0, 1.0];
const W: [f64; 9] = [2.0, 1.0, 0.5, 3.0, 1.0, 1.0, 4.0, 2.0, 0.25];
const TABLE: [(&str, &[f64]); 3] = [("y", &Y), ("g", &G), ("w", &W)];

/// A group's total weight, weighted mean, sum of squares and degrees of freedom.
fn summary(group: f64) -> [f64; 4] {
    let total = |of: &dyn Fn(usize) -> f64| (0..Y.len()).filter(|&row| G[row] == group).map(of).sum::<f64>();
    let weight = total(&|row| W[row]);
    let mean = total(&|row| W[row] * Y[row]) / weight;
    [weight, mean, total(&|row| W[row] * (Y[row] - mean).powi(2)), total(&|_| 1.0) - 1.0]
}

#[test]
fn a_group_is_its_mean_under_a_moderated_t() {
    let result = estimate("y ~ normal", &TABLE, "--pool-by g --weights w --prior normal(2, 1.5)");
    let [prior_df, scale] = ["df", "scale"].map(|name| number(&result["variances"][name]));
    for group in 0..4 {
        let [weight, mean, squares, df] = summary(group as f64);
        let se = ((prior_df * scale + squares) / (prior_df + df) / weight).sqrt();
        let alone = crate::calls::row(&format!("{mean} ~ student({se}, {})", prior_df + df), "--prior normal(2, 1.5)");
        let row = &result["rows"][group];
        assert_close(number(&row["upper"]), number(&alone["upper"]), 1e-9);
        let credibility = number(&row["data_weight"]);
        assert_close(number(&row["estimate"]), credibility * mean + (1.0 - credibility) * 2.0, 1e-9);
    }
}

#[test]
fn under_a_vague_prior_the_future_and_the_likelihood_are_those_of_the_conjugate_model() {
    const SD: f64 = 1e6;
    let result =
        estimate("y ~ normal", &TABLE, &format!("--pool-by g --weights w --predict 5 --prior normal(0, {SD})"));
    let [prior_df, scale] = ["df", "scale"].map(|name| number(&result["variances"][name]));
    let mut log_likelihood = 0.0;
    for group in 0..4 {
        let [weight, mean, squares, df] = summary(group as f64);
        let variance = (prior_df * scale + squares) / (prior_df + df);
        let future = Law::Student { centre: mean, scale: (variance * (1.0 / weight + 0.2)).sqrt(), df: prior_df + df };
        assert_close(column(&result, "predicted_upper")[group], future.quantile(Tails::below(0.975)), 1e-5);
        // The integral of the rows' density over a level θ and the inverse gamma σ².
        let (shape, ln_gamma) = (0.5 * prior_df, wald::numeric::special::ln_gamma);
        let weights: f64 = (0..Y.len()).filter(|&row| G[row] == group as f64).map(|row| W[row]).product();
        log_likelihood += ln_gamma(shape + 0.5 * df) - ln_gamma(shape) + shape * (shape * scale).ln()
            - (shape + 0.5 * df) * (shape * scale + 0.5 * squares).ln()
            + 0.5 * (weights / weight).ln()
            - 0.5 * (df + 1.0) * std::f64::consts::TAU.ln()
            - SD.ln();
    }
    assert_close(number(&result["log_likelihood"]), log_likelihood, 1e-6);
}

#[test]
fn weights_count_towards_a_lone_mean_and_not_towards_its_variance() {
    let first = TABLE.map(|(name, values)| (name, &values[..3]));
    let [weight, mean, squares, df] = summary(0.0);
    let result = estimate("y ~ normal", &first, "--pool --weights w");
    let law = Law::Student { centre: mean, scale: (squares / df / weight).sqrt(), df };
    assert_close(column(&result, "lower")[0], law.quantile(Tails::below(0.025)), 1e-12);

    // Rows of weight 4 are rows of weight 1 with a quarter of the variance.
    let weighted = [("y", &Y[..3]), ("w", &[4.0; 3][..])];
    let result = estimate("y ~ normal", &weighted, "--pool --weights w --prior normalinvgamma(1, 2, 3, 4)");
    let mut sample = Scatter::default();
    Y[..3].iter().for_each(|&y| sample.add(y, 1.0));
    let quartered = NormalInvGamma { mean: 1.0, k: 0.5, shape: 3.0, scale: 1.0 };
    assert_close(number(&result["log_likelihood"]), quartered.log_marginal(sample), 1e-12);
}

#[test]
fn groups_are_covered_and_shrunk_whatever_the_shape_of_their_rows() {
    type Noise = fn(&mut Random) -> f64;
    let shapes: [(Noise, bool); 3] = [
        (|random| 1.0 + random.normal(), false),
        (|random| gamma(random, 2), true),
        (|random| if random.uniform() < 0.1 { 10.0 * gamma(random, 1) } else { 0.0 }, true),
    ];
    for (seed, (noise, skewed)) in (1..).zip(shapes) {
        let random = &mut Random(seed);
        let theta: Vec<f64> = (0..600).map(|_| gamma(random, 12)).collect();
        let (mut y, mut g, mut raw_error) = (Vec::new(), Vec::new(), 0.0);
        for (group, theta) in theta.iter().enumerate() {
            let rows = random.between(0.0, 4.5).exp() as usize;
            y.extend((0..rows).map(|_| theta * noise(random)));
            g.resize(y.len(), group as f64);
            raw_error += (y[y.len() - rows..].iter().sum::<f64>() / rows as f64 - theta).powi(2);
        }
        let result = estimate("y ~ normal", &[("y", &y), ("g", &g)], "--pool-by g");
        let errors: Vec<f64> =
            column(&result, "estimate").iter().zip(&theta).map(|(guess, theta)| guess - theta).collect();
        assert_eq!(result["variances"]["skewness"].is_number(), skewed);
        assert!(coverage(&result, &theta) > 0.91, "shape {seed}");
        assert!(errors.iter().map(|error| error * error).sum::<f64>() < 0.5 * raw_error, "shape {seed}");
        assert!(errors.iter().sum::<f64>().abs() < 0.04 * 600.0, "shape {seed}");
    }
}

#[test]
fn a_row_of_no_weight_says_nothing_even_if_its_ratio_is_undefined() {
    let more = |column: &[f64], last: f64| [column, &[last, last]].concat();
    let claims: Vec<f64> = Y.iter().zip(W).map(|(y, w)| y * w).collect();
    let (claims, w, g) = (more(&claims, 0.0), more(&W, 0.0), [&G[..], &[0.0, 4.0]].concat());
    let result = estimate("claims/w ~ normal", &[("claims", &claims), ("g", &g), ("w", &w)], "--pool-by g --weights w");
    let without = estimate("y ~ normal", &TABLE, "--pool-by g --weights w");
    assert_close(column(&result, "estimate")[0], column(&without, "estimate")[0], 1e-6);
    assert_eq!(column(&result, "data_weight")[4], 0.0);
}

#[test]
fn bad_weights_and_groups_without_spread_are_refused() {
    let negative = [("y", &Y[..3]), ("g", &G[..3]), ("w", &[1.0, -2.0, 1.0][..])];
    assert_refused(try_estimate("y ~ normal", &negative, "--pool-by g --weights w"), Some(1), &["column `w`", "-2"]);
    assert_refused(try_estimate("y ~ normal", &TABLE, "--pool-by g,y"), None, &["normal(2)"]);
}

#[test]
fn pooled_rows_that_disagree_fail_a_check() {
    let passed = |y: &[f64]| estimate("y ~ normal(1)", &[("y", y)], "--pool")["checks"][0].take();
    let (alike, apart) = (passed(&[0.0, 1.0, -1.0]), passed(&[0.0, 6.0, -6.0]));
    assert!(alike["name"] == "pooling" && alike["passed"] == true && apart["passed"] == false);
    assert_close(number(&apart["q"]), 72.0, 1e-9);
}
