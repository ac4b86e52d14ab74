//! Events in an exposure, at rate θ.

use super::prelude::*;

/// Events in an exposure, at rate θ.
#[derive(Debug, Clone, Copy)]
pub struct Poisson;

scalar_family! {
    Poisson, "poisson",
    natural: |theta| theta.ln(),
    log_partition: |theta| theta,
    log_carrier: |theta| -theta.ln()
}

impl OneParameter for Poisson {
    fn parameters(&self) -> Interval {
        Interval::POSITIVE
    }

    fn outcomes(&self, exposure: f64) -> Outcomes {
        Outcomes::Counts(if exposure > 0.0 { Interval::POSITIVE } else { Interval::new(0.0, 0.0) })
    }

    fn argument(&self) -> Option<(&'static str, Option<f64>)> {
        Some(("exposure", Some(1.0)))
    }

    fn pooling(&self) -> Pooling {
        Pooling::Sum
    }

    #[inline(always)]
    fn deviance(&self, data: Data, at: Point) -> f64 {
        deviance(data.x, data.size * at.value, ln(data.size) + at.log)
    }

    fn log_peak(&self, x: f64, _exposure: f64) -> f64 {
        count_peak(x)
    }

    fn moments(&self, theta: f64) -> (f64, f64) {
        (theta, theta)
    }

    fn information(&self, theta: f64) -> f64 {
        1.0 / theta
    }

    fn raw(&self, data: Data) -> f64 {
        data.x / data.size
    }

    fn conjugate_form(&self) -> Option<ConjugateForm> {
        Some(ConjugateForm::Poisson)
    }

    fn law(&self, prior: Conjugate) -> Option<Law> {
        Some(Law::Gamma { shape: prior.total, rate: prior.strength })
    }

    fn pseudo_data(&self, prior: Law) -> Option<Conjugate> {
        let Law::Gamma { shape, rate } = prior else { return None };
        Some(Conjugate { total: shape, strength: rate })
    }

    fn update(&self, prior: Law, data: Data) -> Option<Law> {
        self.law(self.pseudo_data(prior)?.update(&data.x, data.size))
    }

    fn quadratic_variance(&self) -> Option<QuadraticVariance> {
        Some(QuadraticVariance { powers: (1.0, 0.0), coefficients: [0.0, 1.0, 0.0] })
    }

    fn threshold(&self, y: f64, exposure: f64) -> Option<Law> {
        Some(Law::Gamma { shape: y + 1.0, rate: exposure })
    }

    fn count_ratios(&self, theta: Law, exposure: f64, counts: &[f64]) -> Option<Vec<f64>> {
        match theta {
            Law::Point(rate) => Some(each!(counts, |y| rate * exposure / (y + 1.0))),
            Law::Gamma { shape, rate } => {
                Some(each!(counts, |y| exposure / (rate + exposure) * (shape + y) / (y + 1.0)))
            }
            _ => None,
        }
    }

    fn jeffreys(&self) -> Option<Law> {
        Some(Law::Gamma { shape: 0.5, rate: 0.0 })
    }

    fn flat(&self) -> Option<Law> {
        Some(Law::Gamma { shape: 1.0, rate: 0.0 })
    }
}
