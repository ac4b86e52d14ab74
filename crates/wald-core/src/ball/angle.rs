//! The angle between an observation and its mean, given both their lengths.
//!
//! With z the product of the lengths, its cosine u has the uniform law on the sphere, tilted by e^{zu}. The normaliser is
//! Λ(z) = Γ(ν + 1) (2/z)^ν I_ν(z) with ν = p/2 − 1, and the mean cosine is A = I_{ν+1}/I_ν.

use crate::lanes;
use crate::numeric::vector::ln;
use crate::posterior::{Lanes, WIDTH};

/// From this order up, Debye's expansion to [`TERMS`] terms is right to rounding for every z.
const LEAST_ORDER: f64 = 24.0;
const TERMS: usize = 12;
const COEFFICIENTS: usize = 3 * TERMS + 1;

/// The law of the angle in one dimension.
#[derive(Debug, Clone)]
pub(super) struct Angle {
    /// ν, and the order at which the expansion is used. They differ by a whole number.
    order: f64,
    raised: f64,
    /// S(τ)/S(1), where S = Σ uₖ(τ)/νᵏ, as one polynomial.
    series: [f64; COEFFICIENTS],
}

/// The angle at each of several z.
pub(super) struct Cosines {
    /// ln Λ − z.
    pub log: Lanes,
    /// A.
    pub mean: Lanes,
    /// 1 − A, which keeps its digits when z is large.
    pub rest: Lanes,
}

impl Angle {
    pub fn new(dimension: f64) -> Self {
        let order = 0.5 * dimension - 1.0;
        let raised = order + (LEAST_ORDER - order).ceil().max(0.0);
        let mut term = [0.0; COEFFICIENTS];
        term[0] = 1.0;
        let mut series = term;
        for _ in 0..TERMS {
            // uₖ₊₁ = ½ τ²(1 − τ²) uₖ′ + ⅛ ∫ (1 − 5τ²) uₖ.
            let last = std::mem::replace(&mut term, [0.0; COEFFICIENTS]);
            for (power, coefficient) in last[..COEFFICIENTS - 3].iter().enumerate() {
                let n = power as f64;
                term[power + 1] += coefficient * (0.5 * n + 0.125 / (n + 1.0)) / raised;
                term[power + 3] -= coefficient * (0.5 * n + 0.625 / (n + 3.0)) / raised;
            }
            series.iter_mut().zip(term).for_each(|(sum, term)| *sum += term);
        }
        let at_one: f64 = series.iter().sum();
        Self { order, raised, series: series.map(|coefficient| coefficient / at_one) }
    }

    /// With r² = ν² + z² and τ = ν/r, I_ν is about e^r (z/(ν + r))^ν S(τ)/√(2πr). A low order is reached from a high one
    /// by Λ_{ν−1} = Λ_ν (1 + z A_ν/2ν), in which every term is positive.
    #[inline(always)]
    pub fn at(&self, z: &Lanes) -> Cosines {
        let nu = self.raised;
        let r = lanes!(|i| z[i].mul_add(z[i], nu * nu).sqrt());
        let tau = lanes!(|i| nu / r[i]);
        let [mut series, mut slope]: [Lanes; 2] = [[0.0; WIDTH]; 2];
        for coefficient in self.series.iter().rev() {
            slope = lanes!(|i| slope[i].mul_add(tau[i], series[i]));
            series = lanes!(|i| series[i].mul_add(tau[i], *coefficient));
        }
        let (over, excess) = (lanes!(|i| 1.0 / (nu + r[i])), lanes!(|i| nu * nu / (r[i] + z[i])));
        let correction = lanes!(|i| z[i] * (tau[i] / nu).powi(2) * (0.5 * series[i] + tau[i] * slope[i]));
        // Λ, ΛA and Λ(1 − A), up to a common factor.
        let mut whole = series;
        let mut along = lanes!(|i| z[i] * over[i] * series[i] - correction[i]);
        let mut rest = lanes!(|i| (nu + excess[i]) * over[i] * series[i] + correction[i]);
        // Each step is scaled by this, so that nothing overflows.
        let scale = lanes!(|i| 2.0 * nu * over[i]);
        for step in 0..(nu - self.order) as usize {
            let half = 0.5 / (nu - step as f64);
            let tilt = lanes!(|i| z[i] * scale[i] * half);
            let lower = lanes!(|i| tilt[i].mul_add(along[i], scale[i] * whole[i]));
            rest = lanes!(|i| (-tilt[i]).mul_add(rest[i], scale[i] * whole[i]));
            along = lanes!(|i| tilt[i] * whole[i]);
            whole = lower;
        }
        let log = lanes!(|i| excess[i] - nu + self.order * ln(scale[i]) + ln(whole[i] * tau[i].sqrt()));
        let over = lanes!(|i| 1.0 / whole[i]);
        Cosines { log, mean: lanes!(|i| along[i] * over[i]), rest: lanes!(|i| rest[i] * over[i]) }
    }
}
