//! A location θ, observed as θ + se × t.

use super::{Argument, Arguments, Likelihood, Measure, Outcomes, SharedFamily, Space};
use crate::Result;
use crate::distribution::Law;
use crate::numeric::chart::Point;
use crate::numeric::interval::Interval;
use crate::numeric::vector::ln;
use crate::words::exact;
use std::sync::Arc;

/// Past this many degrees of freedom, a t is normal to the last digit wherever either has any probability.
const NORMAL_DF: f64 = 1e25;

/// A location θ, observed as θ + se × t, where t has Student's law. The default is Cauchy's, with one degree of freedom.
#[derive(Debug, Clone, Copy)]
pub struct Student {
    df: f64,
    /// The log-density of t at 0.
    log_constant: f64,
}

impl Student {
    /// The model with these degrees of freedom, which may be infinite.
    pub fn new(df: f64) -> Result<Self> {
        require!(df > 0.0, "`df` is {}, but it must be positive", exact(df));
        let df = df.min(NORMAL_DF);
        Ok(Self { df, log_constant: Law::Student { centre: 0.0, scale: 1.0, df }.log_constant() })
    }
}

impl Default for Student {
    fn default() -> Self {
        Self { df: 1.0, log_constant: -std::f64::consts::PI.ln() }
    }
}

impl Likelihood for Student {
    fn name(&self) -> &str {
        "student"
    }

    fn parameter_space(&self) -> Space {
        Space::Real(Interval::LINE)
    }

    fn sample_space(&self, _se: f64) -> Outcomes {
        Outcomes::Continuous(Interval::LINE)
    }

    #[inline(always)]
    fn log_density(&self, x: f64, theta: Point, se: f64) -> f64 {
        // The density is symmetric in x and θ.
        self.log_constant - ln(se) + Law::Student { centre: x, scale: se, df: self.df }.log_kernel(theta)
    }

    fn arguments(&self) -> Arguments {
        [Argument::new("se", Measure::Scale), Argument::new("df", Measure::DegreesOfFreedom)].into()
    }

    fn given(&self, further: &[f64]) -> Result<SharedFamily> {
        Ok(Arc::new(Self::new(further[0])?))
    }

    fn further(&self) -> Vec<f64> {
        vec![self.df]
    }

    fn tails(&self, x: f64, theta: f64, se: f64) -> Option<crate::Tails> {
        Some(Law::Student { centre: theta, scale: se, df: self.df }.tails(x))
    }

    fn is_location(&self) -> bool {
        true
    }

    fn mean_and_sd(&self, theta: f64, se: f64) -> Option<(f64, f64)> {
        (self.df > 2.0).then(|| Law::Student { centre: theta, scale: se, df: self.df }.moments())
    }

    fn standard_error(&self, _theta: f64, se: f64) -> f64 {
        se * ((self.df + 3.0) / (self.df + 1.0)).sqrt()
    }
}
