//! `learn(npmle)`: the prior of greatest likelihood among all priors, which is discrete.
//!
//! The gradient of the mean log-likelihood is g(θ) = mean p_θ(xᵢ)/q(xᵢ), and no prior's exceeds this one's by more than
//! the gap, sup g − 1. A large table is solved on a few rows that stand in for it. Each pass over the raw rows then
//! certifies that answer, and measures by how much the stand-ins' gradient is off, which the next solve allows for.

mod exchange;
mod kernel;
mod lattice;
mod objective;
mod rows;
mod scales;
mod table;
mod weights;
mod widen;

pub(super) use widen::widened;

use super::{Digest, Training, Units};
use crate::Result;
use crate::numeric::threads::Share;
use crate::solver::{Mass, Measure, Objective, maximise};
use exchange::Corners;
use objective::MeanLogLikelihood;
use rows::RowKernels;
use scales::Scales;
use table::{Group, Table};

/// Up to this many distinct rows are solved as they are.
const FEW_ROWS: usize = 4000;
/// The least cells in each band of sizes of the first stand-ins, over all groups, and the cells for each panel.
const FIRST_CELLS: usize = 100;
const CELLS_FOR_A_PANEL: usize = 4;
/// Past this many atoms at the start, to exchange them is far quicker than to slide them.
const MOST_SLIDING: usize = 40;
/// Rows of one octave that peak within this share of its width are nearly the same row.
const RUN: f64 = 0.5;
/// The gap at which an exchange on the first stand-ins stops.
const FIRST_GAP: f64 = 1e-3;
/// The most passes over the raw rows.
const MOST_PASSES: usize = 12;
/// The widest gap at which any other solve stops, since a looser one would leave the estimates unsettled.
const WIDEST_GAP: f64 = 1e-5;

/// The prior, and its gap.
pub(super) fn fit(units: &Units, training: &Training) -> Result<(Measure, f64)> {
    let scales = Scales::new(units, training)?;
    let corners = Corners::of(units, scales.span, training)?;
    let (measure, gap) = if scales.span.width() == 0.0 {
        (Measure { atoms: vec![scales.span.low], weights: vec![1.0] }, 0.0)
    } else if corners.is_empty() {
        solve(units, &scales, training)?
    } else {
        let rows = RowKernels::new(units.borrowed(), scales.span, true, training);
        let objective = MeanLogLikelihood::new(vec![rows], &scales);
        exchange::solve(
            &objective,
            &corners,
            objective.start(corners.above(&scales.first_atoms()))?,
            training.tolerance,
        )?
    };
    require!(gap.is_finite(), "no prior could be fitted to these rows; check them and the range, or give a prior");
    Ok((measure, gap))
}

/// Rows that stand in for each group's, in cells that are `finer` times as many as at first. Few rows stand for
/// themselves, and so do those of a model that a digest does not know.
fn stand_ins<'a>(groups: &'a [Group], finer: usize, scales: &Scales, training: &'a Training) -> Vec<RowKernels<'a>> {
    let digestible = training.family.conjugate_form().is_some() || training.family.is_location();
    let many = groups.iter().map(|group| group.units.len()).sum::<usize>() > FEW_ROWS;
    let of_group = |Group { units, breaks, width }: &'a Group| {
        let cells = finer * (FIRST_CELLS / groups.len()).max(CELLS_FOR_A_PANEL * breaks.len());
        // A row's share stays that of all the units.
        let coarse = (digestible && many).then(|| Units { count: units.count, ..Digest::fine(units, cells) });
        let rows = coarse.filter(|coarse| 2 * coarse.len() < units.len()).unwrap_or_else(|| units.borrowed());
        RowKernels::new(rows, scales.span, true, training).in_runs(RUN * width)
    };
    groups.iter().shared_map(1, of_group).collect()
}

/// The best prior for some rows. With `many` atoms they are exchanged, and slide only if that falls short.
fn maximised(objective: &MeanLogLikelihood, mut start: Measure, many: bool, tolerance: f64) -> Result<Measure> {
    if many {
        let gap;
        (start, gap) = exchange::solve(objective, &Corners::default(), start, tolerance)?;
        if gap <= (2.0 * tolerance).max(objective.noise()) {
            return Ok(start);
        }
    }
    exchange::without_twins(objective, maximise(objective, Mass::Unit, &start, tolerance)?.measure, tolerance)
}

/// The prior and its gap on the raw rows, where the gradient is smooth.
fn solve(units: &Units, scales: &Scales, training: &Training) -> Result<(Measure, f64)> {
    let (tolerance, groups, mut finer) = (training.tolerance, Group::all(units, scales), 1);
    let (raw, rows) =
        rayon::join(|| Table::new(&groups, scales, training), || stand_ins(&groups, finer, scales, training));
    let mut stand_in = MeanLogLikelihood::new(rows, scales);
    stand_in.own_breaks = groups.iter().map(|group| &group.breaks[..]).collect();
    let mut start = stand_in.start(scales.first_atoms())?;
    let many = start.atoms.len() > MOST_SLIDING;
    let mut best: Option<(Measure, f64)> = None;
    for pass in 1..=MOST_PASSES {
        if many {
            stand_in.groups.iter_mut().for_each(|rows| rows.kernel.roughen(tolerance));
        }
        // An exchange pays for each digit, and the stand-ins' own error would swamp most of those of the first pass.
        let aim = match (many, pass == 1 && stand_in.rows() < units.len()) {
            (true, true) => FIRST_GAP,
            (true, false) => (0.4 * tolerance).min(WIDEST_GAP),
            (false, _) => (0.1 * tolerance).min(WIDEST_GAP),
        };
        let measure = maximised(&stand_in, start.clone(), many, aim)?;
        let (gradient, error) = raw.gradient(&measure)?;
        let excess = gradient.supremum().1 - 1.0;
        let gap = if excess > -0.5 && error.is_finite() { excess.max(0.0) + error } else { f64::INFINITY };
        let stalled = best.as_ref().is_some_and(|best| gap > 0.3 * best.1) || gap > 0.3;
        if best.as_ref().is_none_or(|best| gap < best.1) {
            best = Some((measure.clone(), gap));
        }
        let exact = stand_in.rows() == units.len();
        if gap <= tolerance || pass == MOST_PASSES || stalled && (exact || gap < stand_in.noise()) {
            break;
        }
        if stalled {
            finer *= 4;
            stand_in.groups = stand_ins(&groups, finer, scales, training);
        }
        stand_in.correction = None;
        if stand_in.rows() < units.len() && gap < 0.3 {
            stand_in.correct(&measure, &gradient)?;
        }
        start = if gap < 0.3 { measure } else { stand_in.start(scales.first_atoms())? };
    }
    Ok(best.unwrap_or_default())
}
