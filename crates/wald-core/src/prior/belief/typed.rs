//! A typed density, checked and searched for its peaks.

use crate::Result;
use crate::distribution::Kernel;
use crate::expression::{Function, scan};
use crate::numeric::chart::Points;
use crate::numeric::interval::Interval;
use crate::numeric::quadrature::{SIMPLE_POLE, pole_order};
use crate::numeric::vector::ln;
use crate::words::short;
use std::sync::Arc;

/// A rise in the log-density below this is rounding, and no peak.
const LEAST_RISE: f64 = 1e-9;

/// The kernel and landmarks of a typed density, or of a typed log-density.
pub(super) fn typed(density: &Function, logarithmic: bool, range: Interval) -> Result<(Kernel, Vec<(f64, f64)>)> {
    let expr = density.expr.clone();
    let kernel: Kernel = Arc::new(move |points, out| {
        let logs = match logarithmic {
            true => expr.evaluate(&[&points.value, &points.rest, &[0.0]]),
            false => each!(&expr.evaluate_scaled(points, &[0.0], out), |value| ln(value)),
        };
        out.iter_mut().zip(logs).filter(|(out, _)| **out != f64::NEG_INFINITY).for_each(|(out, log)| *out += log);
    });
    let landmarks = density.expr.landmarks_in(range);
    let between = landmarks.windows(2).map(|pair| 0.5 * (pair[0] + pair[1]));
    let grid = crate::numeric::sorted(
        scan(range, if density.expr.calls_out() { 400 } else { 40 }).into_iter().chain(between).collect(),
    );
    let mut logs = vec![0.0; grid.len()];
    kernel(&Points::new(grid.clone()), &mut logs);
    let values = density.expr.over(&grid, &[0.0]);
    let faults = (0..grid.len()).filter(|&i| logs[i].is_nan() && (values[i] < 0.0 || grid[i].abs() < 1e2));
    if let Some(i) = faults.min_by(|&a, &b| grid[a].abs().ln().abs().total_cmp(&grid[b].abs().ln().abs())) {
        let fault = if values[i] < 0.0 { "negative" } else { "not a number" };
        refuse!("the density {density} is {fault} at theta = {}; correct it, or give a range", short(grid[i]));
    }
    // The likelihood is positive inside the space, so no data can tame a pole there.
    let as_integrand = |points: &Points, out: &mut [f64]| {
        kernel(points, out);
        Vec::new()
    };
    if let Some(&pole) =
        landmarks.iter().find(|&&at| (SIMPLE_POLE..f64::MAX).contains(&pole_order(&as_integrand, at, range)))
    {
        refuse!(
            "the density {density} has no finite integral around theta = {}, so the posterior is improper; \
             correct it, or give a range that avoids this",
            short(pole)
        );
    }
    let tops = (1..grid.len().saturating_sub(1)).filter(|&i| logs[i] > logs[i - 1].max(logs[i + 1]) + LEAST_RISE);
    let tops = tops.take(64).map(|i| (grid[i], 0.25 * (grid[i + 1] - grid[i - 1])));
    Ok((kernel, landmarks.iter().map(|&at| (at, 0.0)).chain(tops).collect()))
}
