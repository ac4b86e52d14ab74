//! A first guess at a least favourable prior, from its limit on a wide range.
//!
//! Let ρ(θ) be the loss at an error of one standard error, and measure θ in standard errors. A prior with density u²
//! has a constant risk of about v where (1 − 4 d²/dθ²) u = (ρ/v) u, and u vanishes a little past each end. For a
//! constant ρ the density is cos². Otherwise it gathers where ρ is largest.

use crate::numeric::largest;
use crate::numeric::skyline::Skyline;

/// How far past each end u vanishes.
const PAST: f64 = 2.0;
/// The least weight, against the largest.
const FLOOR: f64 = 1e-10;

/// Weights for atoms that are `step` standard errors apart, at which ρ has these values.
pub(super) fn weights(rho: &[f64], step: f64) -> Vec<f64> {
    let (last, top) = (rho.len() - 1, largest(rho.iter().copied()));
    let share = |k: usize| if top.is_normal() && rho[k] >= 0.0 { rho[k] / top } else { 1.0 };
    // 1 − 4 d²/dθ² − λρ, which is positive definite for every λ below 1/v.
    let factor = |lambda: f64| {
        let (mut matrix, link) = (Skyline::new((0..=last).map(|k| k.saturating_sub(1)).collect()), 4.0 / (step * step));
        for (k, (_, row)) in matrix.rows_mut().enumerate() {
            let outward = if k == 0 || k == last { step / (PAST + 0.5 * step) } else { 1.0 };
            row.fill(-link);
            row[row.len() - 1] = 1.0 + link * (1.0 + outward) - lambda * share(k);
        }
        matrix.cholesky()
    };
    let (mut low, mut high) = (0.0, 8.0 + 8.0 / step);
    while high - low > 0.1 / (last * last) as f64 {
        let middle = 0.5 * (low + high);
        *(if factor(middle).is_definite() { &mut low } else { &mut high }) = middle;
    }
    let nearly_singular = factor(low);
    let u =
        (0..4).fold(vec![1.0; rho.len()], |u, _| nearly_singular.solve((0..=last).map(|k| u[k] * share(k)).collect()));
    let peak = largest(u.iter().copied());
    // An end atom stands for the mass beyond it too.
    (0..=last).map(|k| (u[k] / peak).powi(2).max(FLOOR) * if k == 0 || k == last { 2.0 } else { 1.0 }).collect()
}
