//! The least value of an expected loss ρ that may have several local minima.

use super::Decision;
use crate::numeric::order::SortOn;
use crate::numeric::search::{minimum_between, root_between};

/// Local minima of the scan that are always refined before the best is chosen.
const CONTENDERS: usize = 4;
/// Expected losses that differ by this share are equal, to the accuracy of their quadrature.
pub(super) const SAME_LOSS: f64 = 1e-12;
/// How closely a root of ρ′ is found, in spreads of the target.
const ROOT_TOLERANCE: f64 = 1e-13;
/// The step of a difference, in spreads: about the fifth root of the error of ρ.
const STENCIL: f64 = 1e-3;
/// A dip shallower than this share of its height above the best is a plateau.
const PLATEAU: f64 = 1e-3;
/// How far to each side of a minimum found from values its slope is sure of its sign, in spreads.
const REACH: f64 = 1e-4;

type Function<'a> = &'a dyn Fn(f64) -> f64;

/// ρ′.
#[derive(Clone, Copy)]
pub(super) enum Slope<'a> {
    Exact(Function<'a>),
    /// A costly one from differences, which serves only beside a minimum.
    Rough(Function<'a>),
}

/// ρ′(d) by a fourth-order central difference.
pub(super) fn stencil_slope(risk: Function, d: f64, spread: f64) -> f64 {
    let step = STENCIL * spread;
    (8.0 * (risk(d + step) - risk(d - step)) - (risk(d + 2.0 * step) - risk(d - 2.0 * step))) / (12.0 * step)
}

/// A step that clears a corner at d, whose place was rounded among numbers of this scale.
pub(super) fn margin(d: f64, scale: f64) -> f64 {
    (16.0 * f64::EPSILON * (d.abs() + scale.abs())).max(f64::MIN_POSITIVE)
}

/// The least ρ near the sorted candidates.
pub(super) fn lowest(candidates: &[f64], risk: Function, slope: Slope, spread: f64) -> Decision {
    let values: Vec<f64> = candidates.iter().map(|&d| risk(d)).collect();
    let sides = |i: usize| [i.saturating_sub(1), (i + 1).min(values.len() - 1)];
    let is_dip = |&i: &usize| values[i].is_finite() && sides(i).iter().all(|&side| values[i] <= values[side]);
    let mut dips: Vec<usize> = (0..values.len()).filter(is_dip).collect();
    dips.sort_on(|&at| values[at]);
    let mut best = (f64::NAN, f64::INFINITY);
    for (rank, i) in dips.into_iter().enumerate() {
        // A later dip is refined only if it could fall below the best by falling as far again as it has.
        if rank >= CONTENDERS && sides(i).iter().all(|&side| 2.0 * values[i] - values[side] >= best.1) {
            continue;
        }
        // A bounded loss has plateaus, which hide nothing.
        if sides(i).iter().all(|&side| values[side] - values[i] < PLATEAU * (values[i] - best.1)) {
            continue;
        }
        let (ends, start) = (sides(i).map(|side| candidates[side]), (candidates[i], values[i]));
        let found = match slope {
            Slope::Exact(slope) => by_slope(risk, slope, ends, start, spread).ok_or(slope),
            Slope::Rough(slope) => Err(slope),
        };
        let found = found.unwrap_or_else(|slope| by_values(risk, slope, ends, start, spread));
        best = if found.1 < best.1 { found } else { best };
    }
    Decision { action: best.0, expected_loss: best.1 }
}

/// The minimum as a root of the slope, between a dip and the neighbour towards which ρ falls.
fn by_slope(risk: Function, slope: Function, ends: [f64; 2], start: (f64, f64), spread: f64) -> Option<(f64, f64)> {
    let beside = |d: f64, side: f64| {
        let d = d + side * margin(d, spread);
        (d, slope(d))
    };
    let (left, right) = match beside(start.0, 1.0) {
        after if after.1 < 0.0 => (after, beside(ends[1], -1.0)),
        after => match beside(start.0, -1.0) {
            before if before.1 < 0.0 && after.1 > 0.0 => return Some(start),
            before => (beside(ends[0], 1.0), before),
        },
    };
    let brackets = left.0 < right.0 && left.1 < 0.0 && right.1 > 0.0;
    let root = brackets.then(|| root_between(slope, left, right, ROOT_TOLERANCE * spread))?;
    Some((root, risk(root))).filter(|found| found.1 <= start.1 * (1.0 + SAME_LOSS))
}

/// A minimum found from values has half the digits, so it is finished as a root of the slope.
fn by_values(risk: Function, slope: Function, ends: [f64; 2], start: (f64, f64), spread: f64) -> (f64, f64) {
    let reach = REACH * spread.min(ends[1] - ends[0]);
    let (d, least) = minimum_between(risk, ends.into(), start, 1e-2 * reach);
    let [left, right] = [d - reach, d + reach].map(|d| (d, slope(d)));
    let root =
        if left.1 < 0.0 && right.1 > 0.0 { root_between(slope, left, right, ROOT_TOLERANCE * spread) } else { d };
    let found = Some((root, risk(root))).filter(|found| found.1 <= least * (1.0 + SAME_LOSS));
    let found = found.unwrap_or_else(|| minimum_between(risk, (left.0, right.0), (d, least), 0.0));
    if found.1 > start.1 * (1.0 + SAME_LOSS) { start } else { found }
}
