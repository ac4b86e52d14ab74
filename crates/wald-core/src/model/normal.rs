//! A normal mean θ. An observation with standard deviation σ has size 1/σ².

use super::prelude::*;

/// A normal mean θ. An observation with standard deviation σ has size 1/σ².
#[derive(Debug, Clone, Copy)]
pub struct Normal;

scalar_family! {
    Normal, "normal",
    natural: |theta| theta,
    log_partition: |theta| 0.5 * theta * theta,
    log_carrier: |_theta| 0.0
}

impl OneParameter for Normal {
    fn parameters(&self) -> Interval {
        Interval::LINE
    }

    fn outcomes(&self, _size: f64) -> Outcomes {
        Outcomes::Continuous(Interval::LINE)
    }

    fn argument(&self) -> Option<(&'static str, Option<f64>)> {
        Some(("sd", None))
    }

    fn measure(&self) -> Measure {
        Measure::Scale
    }

    fn pooling(&self) -> Pooling {
        Pooling::Mean
    }

    #[inline(always)]
    fn deviance(&self, data: Data, at: Point) -> f64 {
        0.5 * data.size * (data.x - at.value) * (data.x - at.value)
    }

    fn log_peak(&self, _x: f64, size: f64) -> f64 {
        0.5 * size.ln() - LN_ROOT_TWO_PI
    }

    fn moments(&self, theta: f64) -> (f64, f64) {
        (theta, 1.0)
    }

    fn information(&self, _theta: f64) -> f64 {
        1.0
    }

    fn raw(&self, data: Data) -> f64 {
        data.x
    }

    fn conjugate_form(&self) -> Option<ConjugateForm> {
        Some(ConjugateForm::Normal)
    }

    fn law(&self, prior: Conjugate) -> Option<Law> {
        let mean = if prior.strength > 0.0 { prior.mean() } else { 0.0 };
        Some(Law::Normal { mean, sd: 1.0 / prior.strength.sqrt() })
    }

    fn pseudo_data(&self, prior: Law) -> Option<Conjugate> {
        let Law::Normal { mean, sd } = prior else { return None };
        Some(Conjugate::new(mean, 1.0 / (sd * sd)))
    }

    fn update(&self, prior: Law, data: Data) -> Option<Law> {
        self.law(self.pseudo_data(prior)?.update(&(data.size * data.x), data.size))
    }

    fn quadratic_variance(&self) -> Option<QuadraticVariance> {
        Some(QuadraticVariance { powers: (1.0, 0.0), coefficients: [1.0, 0.0, 0.0] })
    }

    fn threshold(&self, y: f64, size: f64) -> Option<Law> {
        Some(Law::Normal { mean: y, sd: 1.0 / size.sqrt() })
    }

    fn jeffreys(&self) -> Option<Law> {
        self.flat()
    }

    fn flat(&self) -> Option<Law> {
        Some(Law::Normal { mean: 0.0, sd: f64::INFINITY })
    }
}
