//! Successes in a number of trials, each with probability θ.

use super::prelude::*;

/// Successes in a number of trials, each with probability θ.
#[derive(Debug, Clone, Copy)]
pub struct Binomial;

scalar_family! {
    Binomial, "binomial",
    natural: |theta| (theta / (1.0 - theta)).ln(),
    log_partition: |theta| -(-theta).ln_1p(),
    log_carrier: |theta| -theta.ln() - (-theta).ln_1p()
}

impl OneParameter for Binomial {
    fn parameters(&self) -> Interval {
        Interval::UNIT
    }

    fn outcomes(&self, trials: f64) -> Outcomes {
        Outcomes::Counts(Interval::new(0.0, trials))
    }

    fn argument(&self) -> Option<(&'static str, Option<f64>)> {
        Some(("trials", None))
    }

    fn measure(&self) -> Measure {
        Measure::Count
    }

    fn pooling(&self) -> Pooling {
        Pooling::Sum
    }

    #[inline(always)]
    fn deviance(&self, data: Data, at: Point) -> f64 {
        trials_deviance(data.x, data.size - data.x, at)
    }

    fn log_peak(&self, x: f64, trials: f64) -> f64 {
        count_peak(x) + count_peak(trials - x) - count_peak(trials)
    }

    fn moments(&self, theta: f64) -> (f64, f64) {
        (theta, theta * (1.0 - theta))
    }

    fn information(&self, theta: f64) -> f64 {
        1.0 / (theta * (1.0 - theta))
    }

    fn raw(&self, data: Data) -> f64 {
        data.x / data.size
    }

    fn conjugate_form(&self) -> Option<ConjugateForm> {
        Some(ConjugateForm::Binomial)
    }

    fn law(&self, prior: Conjugate) -> Option<Law> {
        Some(Law::Beta { alpha: prior.total, beta: prior.strength - prior.total })
    }

    fn pseudo_data(&self, prior: Law) -> Option<Conjugate> {
        let Law::Beta { alpha, beta } = prior else { return None };
        Some(Conjugate { total: alpha, strength: alpha + beta })
    }

    fn update(&self, prior: Law, data: Data) -> Option<Law> {
        update_beta(prior, data.x, data.size - data.x)
    }

    fn quadratic_variance(&self) -> Option<QuadraticVariance> {
        Some(QuadraticVariance { powers: (1.0, 0.0), coefficients: [0.0, 1.0, -1.0] })
    }

    fn threshold(&self, y: f64, trials: f64) -> Option<Law> {
        Some(Law::Beta { alpha: y + 1.0, beta: trials - y })
    }

    fn count_ratios(&self, theta: Law, n: f64, counts: &[f64]) -> Option<Vec<f64>> {
        match theta {
            Law::Point(p) => Some(each!(counts, |y| (n - y) * p / ((y + 1.0) * (1.0 - p)))),
            Law::Beta { alpha, beta } => {
                Some(each!(counts, |y| (n - y) * (alpha + y) / ((y + 1.0) * (beta + (n - y - 1.0)))))
            }
            _ => None,
        }
    }

    /// beta(√n/2, √n/2), with risk 1/4(1 + √n)².
    fn least_favourable(&self, trials: f64) -> Option<(Law, f64)> {
        let root = trials.sqrt();
        Some((Law::Beta { alpha: 0.5 * root, beta: 0.5 * root }, 0.25 / (1.0 + root).powi(2)))
    }

    fn jeffreys(&self) -> Option<Law> {
        Some(Law::Beta { alpha: 0.5, beta: 0.5 })
    }

    fn flat(&self) -> Option<Law> {
        Some(Law::Beta { alpha: 1.0, beta: 1.0 })
    }
}

#[inline(always)]
pub(super) fn trials_deviance(successes: f64, failures: f64, at: Point) -> f64 {
    let (trials, log) = (successes + failures, ln(successes + failures));
    deviance(successes, trials * at.value, log + at.log) + deviance(failures, trials * at.rest, log + at.log_rest)
}

/// Successes and failures are both counted, so that a small shape keeps its digits beside a huge one.
pub(super) fn update_beta(prior: Law, successes: f64, failures: f64) -> Option<Law> {
    let Law::Beta { alpha, beta } = prior else { return None };
    let prior = Conjugate { total: [alpha, beta], strength: alpha + beta };
    let [alpha, beta] = prior.update(&[successes, failures], successes + failures).total;
    Some(Law::Beta { alpha, beta })
}
