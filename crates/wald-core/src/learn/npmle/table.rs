//! The gradient on the raw rows, which certifies a prior.
//!
//! The few most precise rows decide how finely θ must be searched. The others' terms are smoother, so each octave of
//! widths is summed on panels of its own.

use super::lattice::Lattice;
use super::objective::SUM_ROUNDING;
use super::rows::RowKernels;
use super::scales::Scales;
use crate::Result;
use crate::learn::{Training, Units};
use crate::numeric::curve::{Curve, Goal};
use crate::numeric::largest;
use crate::numeric::threads::Share;
use crate::solver::Measure;

/// The panels past which sorting repays itself, since each row then reaches only a small part of the span.
const SORTED_PANELS: usize = 24;
/// So many octaves of widths are too unlike to share their blocks.
const MIXED_OCTAVES: usize = 4;
/// The share of the tolerance that interpolation on lattices may take.
const LATTICE_SHARE: f64 = 0.01;
/// The most noise that a sum of curves is excused, as a share of its height.
const MOST_NOISE: f64 = 1e-3;

/// Rows of like width, with the edges of the panels that suit them.
pub(super) struct Group<'a> {
    pub units: Units<'a>,
    pub breaks: Vec<f64>,
    /// The least width, or 0 if the rows are of all widths.
    pub width: f64,
}

impl<'a> Group<'a> {
    /// A group for each octave of widths, if that saves work, and otherwise one for all the rows.
    pub fn all(units: &'a Units, scales: &Scales) -> Vec<Self> {
        let breaks = scales.breaks();
        let octaves: Vec<_> =
            scales.each_octave().map(|(octave, rows, own)| (octave, rows, own.breaks(), own.least_width())).collect();
        let work = |rows: usize, breaks: &[f64]| (rows + 256) * (breaks.len().min(SORTED_PANELS) + 1);
        let apart: usize = octaves.iter().map(|(_, rows, breaks, _)| work(*rows, breaks)).sum();
        // Among many atoms, one wide row in each block would make every block reach them all.
        let mixed = breaks.len() > SORTED_PANELS && octaves.len() >= MIXED_OCTAVES;
        if !mixed && 3 * apart >= 2 * work(units.len(), &breaks) {
            return vec![Self { units: units.borrowed(), breaks, width: 0.0 }];
        }
        // A row's share stays that of all the units.
        let rows = |octave| Units { count: units.count, ..units.subset(scales.rows_of(octave).into_iter()) };
        octaves.into_iter().map(|(octave, _, breaks, width)| Self { units: rows(octave), breaks, width }).collect()
    }
}

pub(super) struct Table<'a> {
    /// Groups of rows, each with the edges of its panels.
    groups: Vec<(RowKernels<'a>, &'a [f64])>,
    breaks: Vec<f64>,
    tolerance: f64,
    monitor: &'a crate::Monitor,
}

impl<'a> Table<'a> {
    pub fn new(groups: &'a [Group], scales: &Scales, training: &'a Training) -> Self {
        let kernels = |Group { units, breaks, .. }: &'a Group| {
            (RowKernels::new(units.borrowed(), scales.span, breaks.len() > SORTED_PANELS, training), &breaks[..])
        };
        Self {
            groups: groups.iter().shared_map(1, kernels).collect(),
            breaks: scales.breaks(),
            tolerance: training.tolerance,
            monitor: training.monitor,
        }
    }

    /// The gradient at this measure, and a bound on its error beyond that which the curve shows.
    pub fn gradient(&self, measure: &Measure) -> Result<(Curve, f64)> {
        let rounding = largest(self.groups.iter().map(|(rows, _)| rows.kernel.rounding));
        // A group's curve, and a bound on the error in the values that it was fitted to, beyond rounding.
        let fit = |(rows, breaks): &(RowKernels, &[f64]), goal: Goal, noise: f64| {
            let offsets = rows.offsets(measure)?;
            let share = LATTICE_SHARE * self.tolerance / self.groups.len() as f64;
            let lattice = Lattice::of(rows, &offsets, breaks, share, self.monitor)?;
            let values = |thetas: &[f64]| match &lattice {
                Some(lattice) => Ok(thetas.iter().map(|theta| lattice.at(*theta)).collect()),
                None => rows.gradients(&offsets, thetas),
            };
            let curve = Curve::fit(values, breaks, goal, noise.max(rounding).max(0.1 * SUM_ROUNDING))?;
            let error = lattice.map_or(0.0, |_| share * curve.supremum().1);
            Ok((curve, error))
        };
        let goal = Goal::Maximum(0.05 * self.tolerance);
        if let [only] = &self.groups[..] {
            return fit(only, goal, 0.0).map(|(curve, error)| (curve, error + rounding));
        }
        let most = 0.1 * self.tolerance / self.groups.len() as f64;
        let curves: Vec<(Curve, f64)> =
            self.groups.iter().shared_map(1, |group| fit(group, Goal::Values(most), most)).collect::<Result<_>>()?;
        let error = |curve: &Curve| curve.panels.iter().map(|panel| panel.error).max_by(f64::total_cmp).unwrap_or(0.0);
        let errors: f64 = curves.iter().map(|(curve, own)| error(curve) + own).sum();
        Ok((Curve::sum(curves.iter().map(|fit| &fit.0), &self.breaks, goal, errors.min(MOST_NOISE)), errors + rounding))
    }
}
