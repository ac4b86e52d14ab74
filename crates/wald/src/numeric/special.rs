//! Special functions. Log-densities are built from [`deviance`] and [`gamma_peak`], in which the large terms have
//! already cancelled, so they keep their digits at any shape (the saddle-point form).

use super::vector::{atanh_remainder, ln};
pub use xsf::{
    betainc as beta_below, betaincc as beta_above, betainccinv as beta_above_inverse, betaincinv as beta_below_inverse,
    digamma, gammainc as gamma_below, gammaincc as gamma_above, gammainccinv as gamma_above_inverse,
    gammaincinv as gamma_below_inverse, gammaln as ln_gamma, log1pmx, ndtr as normal_below,
    ndtri as normal_below_inverse,
};

/// ½ ln 2π.
pub const LN_ROOT_TWO_PI: f64 = 0.918_938_533_204_672_8;

/// x ln(x/m) + m − x, given ln m too, since m itself may have left the range of an f64.
#[inline(always)]
pub fn deviance(x: f64, m: f64, ln_m: f64) -> f64 {
    let v = (x - m) / (x + m);
    let near = (x - m) * v + 2.0 * x * v * v * v * atanh_remainder(v);
    let far = if x == 0.0 { m } else { x * (ln(x) - ln_m) + (m - x) };
    let far = if m == f64::INFINITY { m } else { far };
    if v.abs() < 0.17 { near } else { far }
}

/// a ln a − a − ln Γ(a), by Stirling's series where its terms would cancel.
pub fn gamma_peak(a: f64) -> f64 {
    if a < 12.0 {
        return a * a.ln() - a - ln_gamma(a);
    }
    let r = 1.0 / (a * a);
    let series =
        1. / 12. - r * (1. / 360. - r * (1. / 1260. - r * (1. / 1680. - r * (1. / 1188. - r * 691. / 360360.))));
    0.5 * a.ln() - LN_ROOT_TWO_PI - series / a
}

/// x ln x − x − ln x!, the log-probability of a Poisson count at its own mean.
pub fn count_peak(x: f64) -> f64 {
    if x == 0.0 { 0.0 } else { gamma_peak(x) - x.ln() }
}

/// ln(eᵃ + eᵇ).
pub fn log_add(a: f64, b: f64) -> f64 {
    let (low, high) = if a < b { (a, b) } else { (b, a) };
    if high.is_infinite() { high } else { high + (low - high).exp().ln_1p() }
}

/// ln Γ(a + p)/Γ(a), which keeps its digits when a is huge.
pub fn log_rising(a: f64, p: f64) -> f64 {
    a * (p / a).ln_1p() + p * ((a + p).ln() - 1.0) + gamma_peak(a) - gamma_peak(a + p)
}
