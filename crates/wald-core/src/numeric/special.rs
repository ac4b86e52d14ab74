//! Special functions. Log-densities are built from [`deviance`] and [`gamma_peak`], in which the large terms have
//! already cancelled, so they keep their digits at any shape (the saddle-point form).

use super::vector::{atanh_remainder, exp, horner, ln, ln_1p};
pub use xsf::{
    betainc as beta_below, betaincc as beta_above, betainccinv as beta_above_inverse, betaincinv as beta_below_inverse,
    digamma, gammainccinv as gamma_above_inverse, gammaincinv as gamma_below_inverse, gammaln as ln_gamma, log1pmx,
    ndtr as normal_below, ndtri as normal_below_inverse,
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

/// The least shape for [`gamma_uniform`].
pub(crate) const LARGE_SHAPE: f64 = 12.0;

/// P(a, x), the probability that a gamma variable with shape a is below x.
pub(crate) fn gamma_below(a: f64, x: f64) -> f64 {
    gamma_uniform(a, x, -1.0).unwrap_or_else(|| xsf::gammainc(a, x))
}

/// Q(a, x) = 1 − P(a, x).
pub(crate) fn gamma_above(a: f64, x: f64) -> f64 {
    gamma_uniform(a, x, 1.0).unwrap_or_else(|| xsf::gammaincc(a, x))
}

/// P (on the side −1) or Q, by Temme's uniform expansion, where the shape is large and |η| ≤ 1.
///
/// With λ = x/a and ½η² = λ − 1 − ln λ, Q = Φ(−η√a) + φ(η√a) Σ bₙηⁿ / (√a (1 + b₁/a)).
/// There bₙ₋₁ = fₙ + (n + 1) bₙ₊₁/a, and the fₙ are the Taylor coefficients of η/(λ − 1).
fn gamma_uniform(a: f64, x: f64, side: f64) -> Option<f64> {
    const TERMS: usize = 28;
    const TAYLOR: [f64; TERMS + 1] = {
        // λ − 1 = Σ mₖηᵏ satisfies (λ − 1) λ′ = ηλ.
        let (mut m, mut f, mut k) = ([1.0; TERMS + 2], [1.0; TERMS + 1], 2);
        while k < TERMS + 2 {
            let (mut rest, mut product, mut j) = (m[k - 1], 0.0, 2);
            while j < k {
                rest -= j as f64 * m[j] * m[k + 1 - j];
                product += m[j] * f[k - j];
                j += 1;
            }
            m[k] = rest / (k + 1) as f64;
            f[k - 1] = -product - m[k];
            k += 1;
        }
        f
    };
    if !((LARGE_SHAPE..1e300).contains(&a) && (0.31 * a..2.35 * a).contains(&x)) {
        return None;
    }
    let (z, correction) = vectorised!({
        let (misfit, root, over, mut b) = (a * excess_over_log((x - a) / a), a.sqrt(), 1.0 / a, [0.0; TERMS + 2]);
        for n in (1..=TERMS).rev() {
            b[n - 1] = ((n + 1) as f64 * over).mul_add(b[n + 1], TAYLOR[n]);
        }
        let z = (2.0 * misfit).sqrt().copysign(x - a);
        (z, (-misfit - LN_ROOT_TWO_PI).exp() * horner(z / root, &b) / (root * (1.0 + b[1] * over)))
    });
    Some((normal_below(-side * z) + side * correction).max(0.0))
}

/// δ − ln(1 + δ).
#[inline(always)]
fn excess_over_log(delta: f64) -> f64 {
    let v = delta / (2.0 + delta);
    if v.abs() < 0.17 { delta * v - 2.0 * v * v * v * atanh_remainder(v) } else { delta - ln(1.0 + delta) }
}

/// x ln x − x − ln x!, the log-probability of a Poisson count at its own mean.
pub fn count_peak(x: f64) -> f64 {
    if x == 0.0 { 0.0 } else { gamma_peak(x) - x.ln() }
}

/// ln(eᵃ + eᵇ). It is fastest inside [`vectorised!`].
#[inline(always)]
pub(crate) fn log_add(a: f64, b: f64) -> f64 {
    let (low, high) = if a < b { (a, b) } else { (b, a) };
    if high.is_infinite() { high } else { high + ln_1p(exp(low - high)) }
}

/// ln Σ eˡ. It is −∞ for no terms.
pub(crate) fn log_sum_exp(logs: &[f64]) -> f64 {
    let top = super::largest(logs.iter().copied());
    if top.is_infinite() { top } else { top + vectorised!(logs.iter().map(|log| exp(log - top)).sum::<f64>()).ln() }
}

/// Turns logs of weights into probabilities, and returns the log of their total.
pub(crate) fn normalise_logs(logs: &mut [f64]) -> f64 {
    if let [only] = logs {
        return std::mem::replace(only, 1.0);
    }
    let top = super::largest(logs.iter().copied());
    vectorised!(logs.iter_mut().for_each(|log| *log = if *log == top { 1.0 } else { exp(*log - top) }));
    let total: f64 = logs.iter().sum();
    logs.iter_mut().for_each(|weight| *weight /= total);
    top + total.ln()
}

/// ln Γ(a + p)/Γ(a), which keeps its digits when a is huge.
pub(crate) fn log_rising(a: f64, p: f64) -> f64 {
    a * (p / a).ln_1p() + p * ((a + p).ln() - 1.0) + gamma_peak(a) - gamma_peak(a + p)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_uniform_expansion_matches_the_series_and_the_continued_fraction() {
        for a in [12.0, 12.5, 19.0, 47.3, 300.0] {
            for x in crate::numeric::spaced(0.311 * a, 2.349 * a, 200) {
                let pairs = [(-1.0, xsf::gammainc(a, x)), (1.0, xsf::gammaincc(a, x))];
                for (got, want) in pairs.map(|(side, want)| (gamma_uniform(a, x, side).unwrap(), want)) {
                    assert!((got / want - 1.0).abs() < 5e-14 + 3e-15 * a, "at {a}, {x}: {got}, not {want}");
                }
            }
        }
    }
}
