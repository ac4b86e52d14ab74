//! Student's t as a sum of normals.
//!
//! On ν degrees of freedom, t is normal with a precision λ that is gamma(ν/2, ν/2). The trapezoid rule in u = ln λ
//! gives the t density at every distance with one relative error, for as far out as its nodes reach down. With
//! a = (ν + 1)/2, the integrand at any distance has the shape exp(−a(eʷ − 1 − w)), where w is u less its mode.

use crate::numeric::special::gamma_peak;
use crate::numeric::vector::exp_remainder;
use std::f64::consts::{FRAC_2_PI, TAU};

/// The nodes for one ν, from the highest precision down.
#[derive(Debug, Clone, Copy, Default)]
pub struct Nodes {
    pub df: f64,
    /// Minus the log of the relative error.
    accuracy: f64,
    /// The first node's u, and how far it is above the mode for a distance of 0.
    pub first: f64,
    rise: f64,
    pub step: f64,
    /// The log of a node's weight at u = 0.
    pub log_peak: f64,
}

impl Nodes {
    /// The nodes for a relative error of about e^−`accuracy`.
    pub fn new(df: f64, accuracy: f64) -> Self {
        let shape = 0.5 * (df + 1.0);
        // The error is 2 |Γ(a + iy)|/Γ(a) at y = 2π/step: like exp(−y²/2a) for a large shape, and exp(−πy/2) for a small.
        let step = TAU / (2.0 * shape * accuracy).sqrt().hypot(1.1 * FRAC_2_PI * accuracy);
        let fall = accuracy / shape;
        let rise = (fall + (2.0 * fall).sqrt()).ln_1p();
        let first = df.recip().ln_1p() + rise;
        Self { df, accuracy, first, rise, step, log_peak: step.ln() + gamma_peak(0.5 * df) }
    }

    /// How far the t density falls, as a log, at this squared distance in standard errors.
    pub fn fall(&self, square: f64) -> f64 {
        0.5 * (self.df + 1.0) * (square / self.df).ln_1p()
    }

    /// How many nodes it takes for what is left out to be negligible beside e^−`depth` of the density's peak.
    #[inline(always)]
    pub fn needed(&self, depth: f64) -> f64 {
        let fall = (self.accuracy + depth) / (0.5 * (self.df + 1.0));
        // This is a little more than the |w| at which eʷ − 1 − w is `fall`.
        let descent = if fall < 2.0 { (2.0 * fall).sqrt() + 0.5 * fall } else { fall + 1.0 };
        (self.rise + descent) / self.step + 1.0
    }

    /// The log of the weight of the node at u.
    #[inline(always)]
    pub(crate) fn log_weight(&self, u: f64) -> f64 {
        self.log_peak - 0.5 * self.df * exp_remainder(u)
    }
}
