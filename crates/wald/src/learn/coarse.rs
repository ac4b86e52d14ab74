//! Few weighted rows that stand in for a large table while a prior is searched for.

use super::digest::{Digest, MOST_EXACT};
use super::form::Form;
use super::units::Units;
use crate::numeric::{largest, smallest};

/// The most cells in each band of sizes.
const CELLS: usize = 40;
/// The most groups of like shift, and their width on the logit scale where that many suffice.
const MOST_GROUPS: f64 = 12.0;
const GROUP_WIDTH: f64 = 0.6;

pub(super) fn coarse(units: &Units) -> Units<'static> {
    match &units.shift {
        None => Digest::coarse(units, CELLS),
        Some(_) if !units.form.is_probability() => Digest::coarse(&units.moved_to(0.0, 0.0), CELLS),
        Some(_) if units.len() <= MOST_EXACT => units.subset(0..units.len()),
        Some(shifts) => by_shift(units, shifts),
    }
}

/// A beta prior's shift can be moved into the data only for a short way. So rows are grouped by shift, moved to their
/// group's mean, and digested group by group.
fn by_shift(units: &Units, shifts: &[f64]) -> Units<'static> {
    let (low, high) = (smallest(shifts.iter().copied()), largest(shifts.iter().copied()));
    let (width, centre) = (GROUP_WIDTH.max((high - low) / MOST_GROUPS), units.pooled_centre());
    let mut groups = vec![Vec::new(); ((high - low) / width) as usize + 1];
    shifts.iter().enumerate().for_each(|(row, shift)| groups[((shift - low) / width) as usize].push(row));
    let (form, mut columns): (Form, [Vec<f64>; 4]) = (units.form, Default::default());
    for rows in groups.into_iter().filter(|rows| !rows.is_empty()) {
        let group = units.subset(rows.into_iter());
        let shift = group.mean_shift();
        let part = Digest::binned(&group.moved_to(shift, centre), CELLS / 4);
        for row in 0..part.len() {
            let values = [part.x[row], part.size[row], part.weight(row), shift];
            columns.iter_mut().zip(values).for_each(|(column, value)| column.push(value));
        }
    }
    let [x, size, frequency, shift] = columns;
    Units { shift: Some(shift.into()), ..Units::new(form, x.into(), size.into(), Some(frequency.into())) }
}
