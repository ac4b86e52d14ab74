//! `learn(npmle)`: the prior of greatest likelihood among all priors, which is discrete.
//!
//! The gradient of the mean log-likelihood is g(θ) = mean p_θ(xᵢ)/q(xᵢ), and no prior's exceeds this one's by more than
//! the gap, sup g − 1. A large table is solved on a few rows that stand in for it. Each pass over the raw rows then
//! certifies that answer, and measures by how much the stand-ins' gradient is off, which the next solve allows for.

mod kernel;
mod objective;
mod rows;
mod scales;
mod table;

use super::{Digest, Training, Units};
use crate::Result;
use crate::solver::{Mass, Measure, Objective, maximise};
use objective::MeanLogLikelihood;
use rows::RowKernels;
use scales::Scales;
use table::Table;

/// Up to this many distinct rows are solved as they are.
const FEW_ROWS: usize = 4000;
/// The cells in each band of sizes of the first stand-ins.
const FIRST_CELLS: usize = 100;
/// The most passes over the raw rows.
const MOST_PASSES: usize = 12;

/// The prior, and its gap.
pub(super) fn fit(units: &Units, training: &Training) -> Result<(Measure, f64)> {
    let (scales, coarse) =
        rayon::join(|| Scales::new(&**training.family, units, training.range), || stand_ins(units, FIRST_CELLS));
    let (measure, gap) = solve(units, &coarse, &scales?, training)?;
    require!(gap.is_finite(), "no prior could be fitted to these rows; check them and the range, or give a prior");
    Ok((measure, gap))
}

/// Rows that stand in for many, with this many cells in each band of sizes. Few rows stand for themselves.
fn stand_ins<'a>(units: &'a Units, cells: usize) -> Units<'a> {
    let coarse = (units.len() > FEW_ROWS).then(|| Digest::fine(units, cells));
    coarse.filter(|coarse| 2 * coarse.len() < units.len()).unwrap_or_else(|| units.borrowed())
}

/// The prior and its gap on the raw rows. `coarse` are the first stand-ins.
fn solve(units: &Units, coarse: &Units, scales: &Scales, training: &Training) -> Result<(Measure, f64)> {
    let tolerance = training.tolerance;
    if scales.span.width() == 0.0 {
        return Ok((Measure { atoms: vec![scales.span.low], weights: vec![1.0] }, 0.0));
    }
    let width = if tolerance < 1e-4 { 8.0 } else { 12.0 };
    let breaks = scales.breaks(width);
    let (raw, rows) = (Table::new(units, scales, &breaks, width, training), |units| {
        RowKernels::new(units, scales.span, true, training)
    });

    let mut cells = FIRST_CELLS.max(4 * breaks.len());
    let first = if cells == FIRST_CELLS { coarse.borrowed() } else { stand_ins(units, cells) };
    let mut stand_in = MeanLogLikelihood { rows: rows(first), scales, breaks: &breaks, correction: None };
    let mut start = stand_in.start()?;
    let mut best: Option<(Measure, f64)> = None;
    for pass in 1..=MOST_PASSES {
        let solution = maximise(&stand_in, Mass::Unit, &start, (0.1 * tolerance).min(1e-5))?;
        let measure = stand_in.pruned(&solution.measure, &solution.state, tolerance)?;
        let (gradient, error) = raw.gradient(&measure)?;
        let excess = gradient.supremum().1 - 1.0;
        let gap = if excess > -0.5 && error.is_finite() { excess.max(0.0) + error } else { f64::INFINITY };
        let stalled = best.as_ref().is_some_and(|best| gap > 0.3 * best.1) || gap > 0.3;
        if best.as_ref().is_none_or(|best| gap < best.1) {
            best = Some((measure.clone(), gap));
        }
        let exact = stand_in.rows.len() == units.len();
        if gap <= tolerance || pass == MOST_PASSES || stalled && (exact || gap < stand_in.noise()) {
            break;
        }
        if stalled {
            cells *= 4;
            stand_in.rows = rows(stand_ins(units, cells));
        }
        stand_in.correction = None;
        if stand_in.rows.len() < units.len() && gap < 0.3 {
            stand_in.correct(&measure, &gradient)?;
        }
        start = if gap < 0.3 { solution.measure } else { stand_in.start()? };
    }
    Ok(best.unwrap_or_default())
}
