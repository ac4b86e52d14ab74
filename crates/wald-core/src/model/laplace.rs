//! A location θ, observed with a double-exponential error.

use super::{Argument, Arguments, Likelihood, Measure, Outcomes, Space};
use crate::numeric::chart::Point;
use crate::numeric::interval::Interval;
use crate::numeric::vector::ln;

/// A location θ, with p(x | θ) = e^{−|x − θ|/scale} / (2 scale).
#[derive(Debug, Clone, Copy)]
pub struct Laplace;

impl Likelihood for Laplace {
    fn name(&self) -> &str {
        "laplace"
    }

    fn parameter_space(&self) -> Space {
        Space::Real(Interval::LINE)
    }

    fn sample_space(&self, _scale: f64) -> Outcomes {
        Outcomes::Continuous(Interval::LINE)
    }

    #[inline(always)]
    fn log_density(&self, x: f64, theta: Point, scale: f64) -> f64 {
        -(x - theta.value).abs() / scale - ln(2.0 * scale)
    }

    fn arguments(&self) -> Arguments {
        smallvec::smallvec![Argument::new("scale", Measure::Scale)]
    }

    fn kinks_in_x(&self, theta: f64, _scale: f64) -> Vec<f64> {
        vec![theta]
    }

    fn is_location(&self) -> bool {
        true
    }

    fn mean_and_sd(&self, theta: f64, scale: f64) -> Option<(f64, f64)> {
        Some((theta, std::f64::consts::SQRT_2 * scale))
    }
}
