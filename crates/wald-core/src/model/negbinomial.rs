//! Failures before a number of successes, each with probability θ. One success is the geometric.

use super::prelude::*;

/// Failures before a number of successes, each with probability θ. One success is the geometric.
#[derive(Debug, Clone, Copy)]
pub struct NegBinomial;

scalar_family! {
    NegBinomial, "negbinomial",
    natural: |theta| (-theta).ln_1p(),
    log_partition: |theta| -theta.ln(),
    log_carrier: |theta| -(-theta).ln_1p()
}

impl OneParameter for NegBinomial {
    fn parameters(&self) -> Interval {
        Interval::UNIT
    }

    fn outcomes(&self, _successes: f64) -> Outcomes {
        Outcomes::Counts(Interval::POSITIVE)
    }

    fn argument(&self) -> Option<(&'static str, Option<f64>)> {
        Some(("successes", None))
    }

    fn size(&self, successes: f64) -> Result<f64, &'static str> {
        positive(successes)
    }

    fn pooling(&self) -> Pooling {
        Pooling::Sum
    }

    #[inline(always)]
    fn deviance(&self, data: Data, at: Point) -> f64 {
        super::binomial::trials_deviance(data.size, data.x, at)
    }

    fn log_peak(&self, x: f64, successes: f64) -> f64 {
        gamma_peak(successes) + count_peak(x) - gamma_peak(successes + x)
    }

    fn moments(&self, theta: f64) -> (f64, f64) {
        ((1.0 - theta) / theta, (1.0 - theta) / (theta * theta))
    }

    fn information(&self, theta: f64) -> f64 {
        1.0 / (theta * theta * (1.0 - theta))
    }

    fn raw(&self, data: Data) -> f64 {
        data.size / (data.size + data.x)
    }

    fn conjugate_form(&self) -> Option<ConjugateForm> {
        Some(ConjugateForm::NegBinomial)
    }

    fn law(&self, prior: Conjugate) -> Option<Law> {
        Some(Law::Beta { alpha: prior.strength + 1.0, beta: prior.total })
    }

    fn pseudo_data(&self, prior: Law) -> Option<Conjugate> {
        let Law::Beta { alpha, beta } = prior else { return None };
        Some(Conjugate { total: beta, strength: alpha - 1.0 })
    }

    fn update(&self, prior: Law, data: Data) -> Option<Law> {
        super::binomial::update_beta(prior, data.size, data.x)
    }

    fn quadratic_variance(&self) -> Option<QuadraticVariance> {
        Some(QuadraticVariance { powers: (-1.0, 1.0), coefficients: [0.0, 1.0, 1.0] })
    }

    fn threshold(&self, y: f64, successes: f64) -> Option<Law> {
        Some(Law::Beta { alpha: successes, beta: y + 1.0 })
    }

    fn count_ratios(&self, theta: Law, r: f64, counts: &[f64]) -> Option<Vec<f64>> {
        match theta {
            Law::Point(p) => Some(each!(counts, |y| (r + y) * (1.0 - p) / (y + 1.0))),
            Law::Beta { alpha, beta } => {
                Some(each!(counts, |y| (r + y) * (beta + y) / ((y + 1.0) * (alpha + beta + r + y))))
            }
            _ => None,
        }
    }

    fn jeffreys(&self) -> Option<Law> {
        Some(Law::Beta { alpha: 0.0, beta: 0.5 })
    }

    fn flat(&self) -> Option<Law> {
        Some(Law::Beta { alpha: 1.0, beta: 1.0 })
    }
}
