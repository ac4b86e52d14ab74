//! The upper end θ of a uniform law that starts at 0.

use super::{Likelihood, Outcomes, Pooling, Space};
use crate::distribution::Law;
use crate::numeric::chart::Point;
use crate::numeric::interval::Interval;
use crate::numeric::vector::ln;

/// The largest of n values that are uniform on 0..θ, with p(x | θ) = n xⁿ⁻¹/θⁿ. The Pareto law is conjugate.
#[derive(Debug, Clone, Copy)]
pub struct Uniform;

impl Likelihood for Uniform {
    fn name(&self) -> &str {
        "uniform"
    }

    fn parameter_space(&self) -> Space {
        Space::Real(Interval::POSITIVE)
    }

    fn sample_space(&self, _n: f64) -> Outcomes {
        Outcomes::Continuous(Interval::POSITIVE)
    }

    #[inline(always)]
    fn log_density(&self, x: f64, theta: Point, n: f64) -> f64 {
        let growth = if n == 1.0 { 0.0 } else { (n - 1.0) * (ln(x) - theta.log) };
        if x <= theta.value { ln(n) + growth - theta.log } else { f64::NEG_INFINITY }
    }

    fn support(&self, theta: f64, _n: f64) -> Interval {
        Interval::new(0.0, theta)
    }

    fn kinks_in_x(&self, theta: f64, _n: f64) -> Vec<f64> {
        vec![theta]
    }

    fn kinks_in_theta(&self, x: f64, _n: f64) -> Vec<f64> {
        vec![x]
    }

    fn tails(&self, x: f64, theta: f64, n: f64) -> Option<crate::Tails> {
        let log = n * (x / theta).min(1.0).ln();
        Some(crate::Tails { below: log.exp(), above: -log.exp_m1() })
    }

    fn sufficiency(&self) -> Pooling {
        Pooling::Largest
    }

    fn mean_and_sd(&self, theta: f64, n: f64) -> Option<(f64, f64)> {
        Some((theta * n / (n + 1.0), theta / (n + 1.0) * (n / (n + 2.0)).sqrt()))
    }

    fn usual_estimate(&self, x: f64, _n: f64) -> f64 {
        x
    }

    fn standard_error(&self, theta: f64, n: f64) -> f64 {
        theta / n
    }

    fn conjugate_update(&self, prior: Law, x: f64, n: f64) -> Option<Law> {
        let Law::Pareto { shape, scale } = prior else { return None };
        Some(Law::Pareto { shape: shape + n, scale: scale.max(x) })
    }

    fn conjugate_limits(&self) -> [Option<Law>; 2] {
        [-1.0, 0.0].map(|shape| Some(Law::Pareto { shape, scale: 0.0 }))
    }
}
