//! The peaks of an integrand.

use super::chart::Chart;
use super::interval::Interval;
use super::quadrature::{Integrand, probes, sample};
use super::{sorted, spaced};
use crate::numeric::order::SortOn;

/// Probes this close in both place and height are one. The fall between them would pass for that of a needle.
const TWINS: f64 = 1e-6;

/// The modes of e^weight, each found by zooming in from a probe that tops its neighbours, as (u, width in u, height).
pub fn modes(f: Integrand, chart: &Chart, domain: Interval, hints: &[f64]) -> Vec<(f64, f64, f64)> {
    let heights = |u: &[f64]| each!(&sample(f, chart, u).0, |w| if w < f64::INFINITY { w } else { f64::NEG_INFINITY });
    let u = probes(domain, hints);
    let mut probed: Vec<(f64, f64)> = u.iter().copied().zip(heights(&u)).collect();
    probed.dedup_by(|next, kept| next.0 - kept.0 < TWINS * domain.width().min(1.0) && (next.1 - kept.1).abs() < TWINS);
    let (u, height): (Vec<f64>, Vec<f64>) = probed.into_iter().unzip();
    let sides = |i: usize, count: usize| (i.saturating_sub(1), (i + 1).min(count - 1));
    let mut modes = Vec::new();
    for i in (0..u.len()).filter(|&i| height[i].is_finite() && u[i].abs() < 1e6) {
        let (left, right) = sides(i, u.len());
        if height[i] < height[right] || (left < i && height[i] <= height[left]) {
            continue;
        }
        let mut three = [left, i, right].map(|i| (u[i], height[i]));
        for _ in 0..24 {
            let [left, top, right] = three;
            if top.1 - left.1.min(right.1) < 8.0 || right.0 - left.0 < 64.0 * chart.resolution(top.0) {
                break;
            }
            let grid = sorted([spaced(left.0, top.0, 8), spaced(top.0, right.0, 8)].concat());
            let height = heights(&grid);
            let i = (0..grid.len()).max_by(|&a, &b| height[a].total_cmp(&height[b])).unwrap_or(0);
            let (left, right) = sides(i, grid.len());
            three = [left, i, right].map(|i| (grid[i], height[i]));
        }
        // A normal bump falls by h²/2 at h widths from its top.
        let [left, top, right] = three;
        let width = |side: (f64, f64)| (side.0 - top.0).abs() / (2.0 * (top.1 - side.1).clamp(0.02, 8.0)).sqrt();
        let fall = if left.1 < right.1 { left } else { right };
        modes.push((top.0, width(fall).min(1.5), top.1));
    }
    modes.sort_on(|item| -item.2);
    modes
}
