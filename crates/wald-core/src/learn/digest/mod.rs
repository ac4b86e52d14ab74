//! A small summary of many rows, which merges with others, and from which a prior can be learnt.
//!
//! A row is placed by the log of its size and the link of its raw estimate. Sizes fall into fixed bands. Each band is
//! cut into cells whose width is the least power of two that leaves few enough, so the cells do not depend on the order
//! of the rows. A cell keeps its count, mean and covariance, and gives back up to four weighted rows with the same.

mod cells;
mod grid;

pub use grid::Focus;

use super::units::Units;
use crate::Result;
use grid::{Bands, Grid};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// Up to this many distinct rows are kept as they are.
pub(super) const MOST_EXACT: usize = 2048;
/// A summary of a table's rows that is small whatever their number, for learning a prior from a table in parts.
///
/// Reduce each part with `wald::Estimate::digest`, [merge](Self::merge) the digests in any order,
/// learn with `Estimate::fit_digest`, and apply the fit to each
/// part. A digest travels between processes through `serde`, in any format, and is at most a megabyte or so of JSON.
///
/// Up to 2,048 distinct rows it loses nothing. Past that it keeps the first two moments of narrow cells of rows, and
/// estimates typically agree with those from the whole table to within a hundredth of their posterior sd.
///
/// ```
/// use wald::{Column, Detail, Digest, Estimate, Frame, Options};
/// let plan = Estimate::new("claims ~ poisson", &Options::default())?;
/// let parts = [[0.0, 3.0, 1.0, 9.0], [2.0, 0.0, 14.0, 5.0]];
/// let frames = parts.each_ref().map(|claims| Frame { rows: 4, columns: vec![Column::Numbers(claims)] });
///
/// let sent = serde_json::to_string(&plan.digest(&frames[0])?).unwrap();
/// let received: Digest = serde_json::from_str(&sent).unwrap();
/// let fit = plan.fit_digest(&received.merge(plan.digest(&frames[1])?)?)?;
///
/// let (_, whole) = wald::estimate("claims ~ poisson", &[("claims", parts.as_flattened())], &Options::default())?;
/// let first = fit.apply(&frames[0], Detail::Table)?;
/// assert_eq!(first.column("estimate").unwrap(), whole.column("estimate").unwrap()[..4]);
/// # Ok::<(), wald::Error>(())
/// ```
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Digest {
    grid: Grid,
    content: Content,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
enum Content {
    /// Each distinct x and size with its frequency, sorted.
    Exact(Vec<[f64; 3]>),
    Binned(Bands),
}

/// The distinct rows with their frequencies, if they are few.
fn exact(rows: impl Iterator<Item = [f64; 3]>) -> Option<Vec<[f64; 3]>> {
    let mut seen = FxHashMap::default();
    for [x, size, weight] in rows {
        seen.entry([x + 0.0, size].map(|value| value.to_bits().swap_bytes())).or_insert([x, size, 0.0])[2] += weight;
        if seen.len() > MOST_EXACT {
            return None;
        }
    }
    let mut rows: Vec<[f64; 3]> = seen.into_values().collect();
    rows.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
    Some(rows)
}

impl Digest {
    /// A fine digest on the grid that all parts of a table share.
    pub fn of_part(units: &Units) -> Self {
        let grid = Grid::shared(units.form);
        Self { grid, content: exact(units.rows()).map_or_else(|| Content::Binned(grid.bin(units)), Content::Exact) }
    }

    /// The distinct rows of a whole table if they are few, and otherwise [`Self::binned`].
    pub(super) fn of_table(units: &Units, cells: usize) -> Self {
        let as_they_are = |rows| Self { grid: Grid::shared(units.form), content: Content::Exact(rows) };
        exact(units.rows()).map_or_else(|| Self::binned(units, cells), as_they_are)
    }

    /// A digest of about this many cells, on a grid that moves with the rows' units.
    pub(super) fn binned(units: &Units, cells: usize) -> Self {
        let grid = Grid::around(units, cells);
        Self { grid, content: Content::Binned(grid.bin(units)) }
    }

    /// Rows that stand in for these, from up to this many cells in each band, however narrow that makes them.
    pub(super) fn fine(units: &Units, most_cells: usize) -> Units<'static> {
        let grid = Grid { most_cells, noise_limits_width: false, ..Grid::around(units, 0) };
        Self { grid, content: Content::Binned(grid.bin(units)) }.units(Focus::Sharp)
    }

    /// The digest of the rows of both.
    pub fn merge(self, other: Self) -> Result<Self> {
        require!(self.grid == other.grid, "these digests are for different models; make both with one formula");
        let grid = self.grid;
        if let (Content::Exact(a), Content::Exact(b)) = (&self.content, &other.content)
            && let Some(rows) = exact(a.iter().chain(b).copied())
        {
            return Ok(Self { grid, content: Content::Exact(rows) });
        }
        Ok(Self { grid, content: Content::Binned(grid.merged(self.into_bands(), other.into_bands())) })
    }

    fn into_bands(self) -> Bands {
        match self.content {
            Content::Binned(bands) => bands,
            Content::Exact(rows) => self.grid.bin(&Units::of_rows(self.grid.form, &rows)),
        }
    }

    /// The number of units that inform the prior.
    pub fn count(&self) -> f64 {
        self.units(Focus::Sharp).count
    }

    /// Weighted rows that stand in for those that were digested.
    pub fn units(&self, focus: Focus) -> Units<'static> {
        match &self.content {
            Content::Exact(rows) => Units::of_rows(self.grid.form, rows),
            Content::Binned(bands) => Units::of_rows(self.grid.form, &self.grid.rows(bands, focus)),
        }
    }
}
