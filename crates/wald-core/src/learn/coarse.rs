//! Few weighted rows that stand in for a large table while a prior is searched for.

use super::digest::{Digest, Focus, MOST_EXACT};
use super::form::ConjugateForm;
use super::kinds::Kinds;
use super::units::Units;
use crate::numeric::{largest, smallest};
use std::collections::BTreeMap;

/// The cells that a table gets, over all its bands of sizes.
const CELLS: usize = 1200;
/// The same, where only checks and a summary rest on them.
const ROUGH_CELLS: usize = 240;
/// A cell gives four rows, so a guide has about a quarter of the rows that it stands in for.
const ROWS_FOR_A_GUIDING_CELL: usize = 16;
/// The most groups of like shift, and their width on the logit scale where that many suffice.
const MOST_GROUPS: f64 = 12.0;
const GROUP_WIDTH: f64 = 0.6;
/// The rows that are kept of a table that cannot be digested.
pub(super) const MOST_THINNED: usize = 8192;

/// A table's stand-in.
pub struct Coarse {
    /// Rows with the table's own sizes and moments, for sums that are smooth in the data.
    pub sharp: Units<'static>,
    /// Rows in which the cells cannot be mistaken for spikes of the prior, for fitting a mixture.
    pub blurred: Units<'static>,
}

impl Coarse {
    pub fn of(units: &Units) -> Self {
        Self::with_cells(units, CELLS)
    }

    /// The stand-in for fitting a mixture. The more units, the fainter the pattern that the evidence can tell, and
    /// cells that are too wide would themselves be fitted as components.
    pub fn fine(units: &Units) -> Self {
        Self::with_cells(units, (CELLS as f64 * (units.count / 5e4).clamp(1.0, 200.0).powf(0.3)) as usize)
    }

    /// A stand-in that is good enough for checks and a summary.
    pub(super) fn rough_of(units: &Units) -> Self {
        Self::with_cells(units, ROUGH_CELLS)
    }

    /// The same, from this one.
    pub(super) fn rough(&self) -> Self {
        Self::rough_of(&self.sharp)
    }

    /// Far fewer rows that say nearly the same, on which a search can try its many starts, if that would pay.
    pub(super) fn guide(&self) -> Option<Self> {
        let plain = self.sharp.shift.is_none() && self.sharp.kinds.is_none();
        let cells = (self.sharp.len() / ROWS_FOR_A_GUIDING_CELL).max(ROUGH_CELLS);
        let guide = (plain && self.sharp.len() > MOST_EXACT).then(|| Self::with_cells(&self.sharp, cells));
        guide.filter(|guide| 2 * guide.sharp.len() < self.sharp.len())
    }

    /// The rows that a digest gives back.
    pub(super) fn of_digest(digest: &Digest) -> Self {
        Self { sharp: digest.units(Focus::Sharp), blurred: digest.units(Focus::Blurred) }
    }

    fn with_cells(units: &Units, cells: usize) -> Self {
        if let Some(kinds) = &units.kinds {
            return Self::by_kind(units, kinds, cells);
        }
        match &units.shift {
            None => Self::of_digest(&Digest::of_table(units, cells)),
            Some(_) if !units.form.is_probability() => {
                Self::of_digest(&Digest::of_table(&units.moved_to(0.0, 0.0), cells))
            }
            Some(_) if units.len() <= MOST_EXACT => {
                Self { sharp: units.subset(0..units.len()), blurred: units.subset(0..units.len()) }
            }
            Some(shifts) => Self::by_shift(units, shifts, cells),
        }
    }

    /// Each kind is digested by itself. Its kernel may not let a shift be moved into the data, so shifts are kept.
    fn by_kind(units: &Units, kinds: &Kinds, cells: usize) -> Self {
        if units.len() <= MOST_EXACT || units.shift.is_some() {
            let some = units.thinned(MOST_THINNED);
            return Self { sharp: some.clone(), blurred: some };
        }
        let mut groups = BTreeMap::<u32, Vec<usize>>::new();
        kinds.of_row.iter().enumerate().for_each(|(row, kind)| groups.entry(*kind).or_default().push(row));
        let digest = |(kind, rows): (u32, Vec<usize>)| {
            // Rows that differ only in size, as hidden counts do, need the fewest cells.
            let alike = rows.iter().all(|&row| units.x[row] == units.x[rows[0]]);
            let share = if alike { 0 } else { (2 * cells * rows.len() / units.len()).min(cells) };
            (kind, Digest::binned(&units.subset(rows.into_iter()), share))
        };
        let digests: Vec<(u32, Digest)> = groups.into_iter().map(digest).collect();
        let joined = |focus: Focus| {
            let (rows, of_row) = concatenated(units.form, &digests, focus);
            Units { kinds: Some(kinds.for_rows(of_row)), ..rows }
        };
        Self { sharp: joined(Focus::Sharp), blurred: joined(Focus::Blurred) }
    }

    /// A beta prior's shift can be moved into the data only for a short way. So rows are grouped by shift, moved to
    /// their group's mean, and digested group by group.
    fn by_shift(units: &Units, shifts: &[f64], cells: usize) -> Self {
        let (low, high) = (smallest(shifts.iter().copied()), largest(shifts.iter().copied()));
        let (width, centre) = (GROUP_WIDTH.max((high - low) / MOST_GROUPS), units.pooled_centre());
        let mut groups = vec![Vec::new(); ((high - low) / width) as usize + 1];
        shifts.iter().enumerate().for_each(|(row, shift)| groups[((shift - low) / width) as usize].push(row));
        let digest = |rows: Vec<usize>| {
            let (share, group) = (2 * cells * rows.len() / units.len(), units.subset(rows.into_iter()));
            let shift = group.mean_shift();
            (shift, Digest::binned(&group.moved_to(shift, centre), share.min(cells)))
        };
        let digests: Vec<(f64, Digest)> = groups.into_iter().filter(|rows| !rows.is_empty()).map(digest).collect();
        let joined = |focus: Focus| {
            let (rows, shifts) = concatenated(units.form, &digests, focus);
            Units { shift: Some(shifts.into()), ..rows }
        };
        Self { sharp: joined(Focus::Sharp), blurred: joined(Focus::Blurred) }
    }
}

/// The rows of several digests, and for each row its digest's label.
fn concatenated<T: Copy>(form: ConjugateForm, digests: &[(T, Digest)], focus: Focus) -> (Units<'static>, Vec<T>) {
    let (mut rows, mut labels) = (Vec::new(), Vec::new());
    for (label, digest) in digests {
        rows.extend(digest.units(focus).rows());
        labels.resize(rows.len(), *label);
    }
    (Units::of_rows(form, &rows), labels)
}
