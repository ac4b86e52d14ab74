//! One Newton step in the weights of fixed atoms, none of which may fall below 0.

use crate::numeric::skyline::Skyline;
use crate::numeric::smallest;
use crate::numeric::vector::dot;

const MOST_STEPS: usize = 40;
/// In roots of the gap: how much of the start's infeasibility may be left at the end.
const INFEASIBLE: f64 = 1e-3;

/// The x ≥ 0 that maximises r·(x − w) − ½ (x − w)ᵀ H (x − w), with an error in the gradient far below `gap`. H is given
/// row by row. The unknowns that are `signed` have no bound.
///
/// It follows the interior path x s = μ ω, where s = H (x − w) − r are the slacks. At its end an atom has no weight or
/// no slack, and which it is decides whether its weight is set to 0.
pub(super) fn newton_weights(w: &[f64], signed: &[bool], r: &[f64], hessian: &[f64], gap: f64) -> Vec<f64> {
    let atoms = w.len();
    let row = |i: usize| &hessian[i * atoms..][..atoms];
    // An atom of weight 1/Hᵢᵢ explains the rows near it by itself.
    let curvature = |i: usize| row(i)[i].max(1.0);
    let bounded = |i: usize, value: f64| if signed[i] { 0.0 } else { value };
    let shares: Vec<f64> = (0..atoms).map(|i| bounded(i, w[i] + gap.sqrt().min(0.1) / curvature(i))).collect();
    let (mut x, mut s): (_, Vec<f64>) = (shares.clone(), (0..atoms).map(|i| bounded(i, gap)).collect());
    let (total, mut keep, mut infeasible) = (shares.iter().sum::<f64>(), 0.2, 1.0);
    let firsts: Vec<usize> =
        (0..atoms).map(|i| row(i).iter().position(|entry| *entry != 0.0).unwrap_or(i).min(i)).collect();
    let settled = |x: &[f64], s: &[f64]| -> Vec<f64> {
        (0..atoms).map(|i| if signed[i] || x[i] * curvature(i) > s[i] { x[i] } else { 0.0 }).collect()
    };
    let gain = |x: &[f64]| {
        let moved = each!(x, w, |x, w| x - w);
        (0..atoms).map(|i| moved[i] * (r[i] - 0.5 * vectorised!(dot(row(i), &moved)))).sum::<f64>()
    };
    for _ in 0..MOST_STEPS {
        let mu = dot(&x, &s) / total;
        // Among many like atoms, those that seem idle too early may together hold much of the weight.
        let is_near = mu < (0.03 * gap).powi(2) && infeasible < INFEASIBLE * gap.sqrt();
        if is_near && gain(&settled(&x, &s)) >= 0.5 * gain(&x).max(0.0) {
            break;
        }
        let mut system = Skyline::new(firsts.clone());
        for (i, (first, entries)) in system.rows_mut().enumerate() {
            entries.copy_from_slice(&row(i)[first..=i]);
            entries[i - first] += bounded(i, s[i] / x[i]);
        }
        let moved = each!(&x, w, |x, w| x - w);
        let pull = |i: usize| bounded(i, keep * mu * shares[i] / x[i]);
        let by_weight =
            system.cholesky().solve((0..atoms).map(|i| r[i] - vectorised!(dot(row(i), &moved)) + pull(i)).collect());
        let by_slack: Vec<f64> = (0..atoms).map(|i| bounded(i, pull(i) - s[i] * (1.0 + by_weight[i] / x[i]))).collect();
        let room = |value: f64, change: f64| if change < 0.0 { -value / change } else { f64::INFINITY };
        let rooms = (0..atoms).filter(|&i| !signed[i]).map(|i| room(x[i], by_weight[i]).min(room(s[i], by_slack[i])));
        let length = (0.99 * smallest(rooms)).min(1.0);
        x = each!(&x, &by_weight, |x, change| x + length * change);
        s = each!(&s, &by_slack, |s, change| s + length * change);
        keep = (1.0 - length).clamp(0.03, 0.5);
        infeasible *= 1.0 - length;
    }
    settled(&x, &s)
}
