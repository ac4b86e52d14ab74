//! A sample variance, θ χ²/df, of normal data with variance θ.

use super::prelude::*;

/// A sample variance, θ χ²/df, of normal data with variance θ.
#[derive(Debug, Clone, Copy)]
pub struct Variance;

scalar_family! {
    Variance, "variance",
    natural: |theta| -0.5 / theta,
    log_partition: |theta| 0.5 * theta.ln(),
    log_carrier: |theta| -2.0 * theta.ln()
}

impl OneParameter for Variance {
    fn parameters(&self) -> Interval {
        Interval::POSITIVE
    }

    fn outcomes(&self, _df: f64) -> Outcomes {
        Outcomes::Continuous(Interval::POSITIVE)
    }

    fn argument(&self) -> Option<(&'static str, Option<f64>)> {
        Some(("df", None))
    }

    fn size(&self, df: f64) -> Result<f64, &'static str> {
        positive(df)
    }

    fn pooling(&self) -> Pooling {
        Pooling::Mean
    }

    #[inline(always)]
    fn deviance(&self, data: Data, at: Point) -> f64 {
        let shape = 0.5 * data.size;
        let from_peak = deviance(shape, shape * data.x / at.value, ln(shape * data.x) - at.log);
        if data.x == 0.0 { shape * at.log } else { from_peak }
    }

    fn log_peak(&self, x: f64, df: f64) -> f64 {
        super::Gamma.log_peak(x, 0.5 * df)
    }

    fn moments(&self, theta: f64) -> (f64, f64) {
        (theta, 2.0 * theta * theta)
    }

    fn information(&self, theta: f64) -> f64 {
        0.5 / (theta * theta)
    }

    fn raw(&self, data: Data) -> f64 {
        data.x
    }

    fn conjugate_form(&self) -> Option<ConjugateForm> {
        Some(ConjugateForm::Variance)
    }

    fn law(&self, prior: Conjugate) -> Option<Law> {
        Some(Law::InvGamma { shape: 0.5 * prior.strength + 1.0, scale: 0.5 * prior.total })
    }

    fn pseudo_data(&self, prior: Law) -> Option<Conjugate> {
        let Law::InvGamma { shape, scale } = prior else { return None };
        Some(Conjugate { total: 2.0 * scale, strength: 2.0 * (shape - 1.0) })
    }

    fn update(&self, prior: Law, data: Data) -> Option<Law> {
        // On the carrier 1/θ the strength is twice the shape, so a tiny shape keeps its digits.
        let Law::InvGamma { shape, scale } = prior else { return None };
        let posterior =
            Conjugate { total: 2.0 * scale, strength: 2.0 * shape }.update(&(data.size * data.x), data.size);
        Some(Law::InvGamma { shape: 0.5 * posterior.strength, scale: 0.5 * posterior.total })
    }

    fn quadratic_variance(&self) -> Option<QuadraticVariance> {
        Some(QuadraticVariance { powers: (1.0, 0.0), coefficients: [0.0, 0.0, 2.0] })
    }

    fn threshold(&self, y: f64, df: f64) -> Option<Law> {
        Some(Law::InvGamma { shape: 0.5 * df, scale: 0.5 * df * y })
    }

    fn jeffreys(&self) -> Option<Law> {
        Some(Law::InvGamma { shape: 0.0, scale: 0.0 })
    }

    fn flat(&self) -> Option<Law> {
        Some(Law::InvGamma { shape: -1.0, scale: 0.0 })
    }
}
