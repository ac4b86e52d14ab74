//! Sums over counts that skip most of them.
//!
//! Where every probability changes slowly, k times the sum over every kth count equals the whole sum to within
//! e^(−2π² sd²/k²), by Poisson's summation formula. The stride doubles as the sd grows, and each stride fades into the
//! next smoothly enough for the same bound to hold.

use crate::numeric::search::rising_root;
use crate::numeric::special::normal_below;
use crate::{Interval, Model};

/// The sd of a fade, in its stride.
const BLUR: f64 = 1.5;
/// Half the length of a fade, in its stride.
const FADE: f64 = 8.3 * BLUR;

/// Counts across a span, at least `per_sd` to a standard deviation where there are that many, each with its weight.
pub(super) fn thinned(model: &Model, span: Interval, per_sd: f64) -> impl Iterator<Item = (f64, f64)> {
    let space = model.outcomes().interval();
    let furthest = (span.high - space.low).min(0.5 * space.width());
    let sd = |depth: f64| model.moments(model.family.raw(model.data(space.low + depth))).map_or(0.0, |m| m.1);
    // How far from the nearer end of the counts each stride from 2 up takes over.
    let mut starts: Vec<f64> = Vec::new();
    loop {
        let stride = 2f64.powi(starts.len() as i32 + 1);
        let least = starts.last().map_or(0.0, |last| last + FADE * 0.5 * stride) + FADE * stride;
        if least + FADE * stride > furthest || sd(furthest) <= per_sd * stride {
            break;
        }
        let start = rising_root(|depth| sd(depth.clamp(least, furthest)) - per_sd * stride, least, least, stride);
        let start = if sd(least) >= per_sd * stride { least } else { start };
        if start + FADE * stride > furthest {
            break;
        }
        starts.push(start);
    }
    let depth = move |y: f64| (y - space.low).min(space.high - y);
    let mut next = span.low;
    std::iter::from_fn(move || {
        let y = Some(next).filter(|y| *y <= span.high)?;
        let settled =
            |y: f64| (0..starts.len()).take_while(|&k| depth(y) >= starts[k] + FADE * 2f64.powi(k as i32 + 1)).count();
        let level = settled(y);
        let stride = 2f64.powi(level as i32);
        let coarser = starts.get(level).map_or(0.0, |start| normal_below((depth(y) - start) / (2.0 * stride * BLUR)));
        let on = |stride: f64| if y % stride == 0.0 { stride } else { 0.0 };
        // Toward the top of a bounded space the strides shorten again.
        let step = 2f64.powi(level.min(settled(y + stride)) as i32);
        next = ((y / step).floor() + 1.0) * step;
        Some((y, (1.0 - coarser) * on(stride) + coarser * on(2.0 * stride)))
    })
    .filter(|node| node.1 > 0.0)
}
