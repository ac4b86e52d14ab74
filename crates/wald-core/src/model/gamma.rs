//! A waiting time with a known shape and rate θ. Shape 1 is the exponential.

use super::prelude::*;

/// A waiting time with a known shape and rate θ. Shape 1 is the exponential.
#[derive(Debug, Clone, Copy)]
pub struct Gamma;

scalar_family! {
    Gamma, "gamma",
    natural: |theta| -theta,
    log_partition: |theta| -theta.ln(),
    log_carrier: |_theta| 0.0
}

impl OneParameter for Gamma {
    fn parameters(&self) -> Interval {
        Interval::POSITIVE
    }

    fn outcomes(&self, _shape: f64) -> Outcomes {
        Outcomes::Continuous(Interval::POSITIVE)
    }

    fn argument(&self) -> Option<(&'static str, Option<f64>)> {
        Some(("shape", None))
    }

    fn size(&self, shape: f64) -> Result<f64, &'static str> {
        positive(shape)
    }

    fn pooling(&self) -> Pooling {
        Pooling::Sum
    }

    #[inline(always)]
    fn deviance(&self, data: Data, at: Point) -> f64 {
        // A time of 0 has the likelihood θ^shape, which has no peak to measure from.
        let from_peak = deviance(data.size, data.x * at.value, ln(data.x) + at.log);
        if data.x == 0.0 { -data.size * at.log } else { from_peak }
    }

    fn log_peak(&self, x: f64, shape: f64) -> f64 {
        if x == 0.0 { 0f64.powf(shape - 1.0).ln() } else { gamma_peak(shape) - x.ln() }
    }

    fn moments(&self, theta: f64) -> (f64, f64) {
        (1.0 / theta, 1.0 / (theta * theta))
    }

    fn information(&self, theta: f64) -> f64 {
        1.0 / (theta * theta)
    }

    fn raw(&self, data: Data) -> f64 {
        data.size / data.x
    }

    fn conjugate_form(&self) -> Option<ConjugateForm> {
        Some(ConjugateForm::Gamma)
    }

    fn law(&self, prior: Conjugate) -> Option<Law> {
        Some(Law::Gamma { shape: prior.strength + 1.0, rate: prior.total })
    }

    fn pseudo_data(&self, prior: Law) -> Option<Conjugate> {
        let Law::Gamma { shape, rate } = prior else { return None };
        Some(Conjugate { total: rate, strength: shape - 1.0 })
    }

    fn update(&self, prior: Law, data: Data) -> Option<Law> {
        // On the carrier 1/θ the strength is the shape itself, so a tiny shape keeps its digits.
        let Law::Gamma { shape, rate } = prior else { return None };
        let posterior = Conjugate { total: rate, strength: shape }.update(&data.x, data.size);
        Some(Law::Gamma { shape: posterior.strength, rate: posterior.total })
    }

    fn quadratic_variance(&self) -> Option<QuadraticVariance> {
        Some(QuadraticVariance { powers: (-1.0, 0.0), coefficients: [0.0, 0.0, 1.0] })
    }

    fn threshold(&self, y: f64, shape: f64) -> Option<Law> {
        Some(Law::Gamma { shape, rate: y })
    }

    fn jeffreys(&self) -> Option<Law> {
        Some(Law::Gamma { shape: 0.0, rate: 0.0 })
    }

    fn flat(&self) -> Option<Law> {
        Some(Law::Gamma { shape: 1.0, rate: 0.0 })
    }
}
