//! A small summary of many rows, which merges with others, and from which a prior can be learnt.
//!
//! A row is placed by the log of its size and the link of its raw estimate. Sizes fall into fixed bands. Each band is
//! cut into cells whose width is the least power of two that leaves few enough, so the cells do not depend on the order
//! of the rows. A cell keeps its count, mean and covariance, and gives back up to four weighted rows with the same.

use super::form::Form;
use super::marginal::BLOCK;
use super::units::Units;
use crate::numeric::vector::{exp, ln};
use crate::numeric::{largest, smallest};
use crate::{Data, Result};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Up to this many distinct rows are kept as they are.
pub(super) const MOST_EXACT: usize = 2048;
/// Bands in each factor of e in size.
const BANDS: f64 = 2.5;
/// The narrowest cells in each unit of the link.
const FINEST: f64 = (1u64 << 40) as f64;
/// The rows that one thread summarises at a time.
const STRETCH: usize = 1 << 16;

/// A summary of a table's rows that is small whatever their number, for learning a prior from a table in parts.
///
/// Reduce each part with [`Estimate::digest`](crate::Estimate::digest), [merge](Self::merge) the digests in any order,
/// learn with [`Estimate::fit_digest`](crate::Estimate::fit_digest), and [apply](crate::Fit::apply) the fit to each
/// part. A digest travels between processes through `serde`, in any format, and is a few hundred kilobytes of JSON.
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

/// Where cells are measured from, and how many a band may have.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Grid {
    form: Form,
    link: f64,
    log_size: f64,
    most_cells: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
enum Content {
    /// Each distinct x and size with its frequency, sorted.
    Exact(Vec<[f64; 3]>),
    Binned(BTreeMap<i32, Band>),
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Band {
    /// A cell is 2 to this power times as wide as the finest.
    level: u32,
    cells: FxHashMap<i64, Cell>,
    /// The rows whose raw estimate is at the lower end of the space, and at the upper.
    ends: [Cell; 2],
}

/// Weighted moments of places (link, log size), measured from the first one.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Cell {
    weight: f64,
    base: [f64; 2],
    sum: [f64; 2],
    /// The link squared, the link times the log size, and the log size squared.
    products: [f64; 3],
}

impl Cell {
    fn at(base: [f64; 2], weight: f64) -> Self {
        Self { weight, base, ..Self::default() }
    }

    #[inline(always)]
    fn absorb(&mut self, other: &Self) {
        if self.weight == 0.0 {
            self.base = other.base;
        }
        let ([a, b], [sum_a, sum_b]) = ([other.base[0] - self.base[0], other.base[1] - self.base[1]], other.sum);
        let moved = [sum_a + other.weight * a, sum_b + other.weight * b];
        self.weight += other.weight;
        self.sum = [self.sum[0] + moved[0], self.sum[1] + moved[1]];
        self.products[0] += other.products[0] + a * (sum_a + moved[0]);
        self.products[1] += other.products[1] + a * moved[1] + b * sum_a;
        self.products[2] += other.products[2] + b * (sum_b + moved[1]);
    }

    /// Equally weighted places with this cell's mean and covariance: the corners of its Cholesky factor.
    fn corners(&self) -> Vec<[f64; 2]> {
        let [a, b] = self.sum.map(|sum| sum / self.weight);
        let [aa, ab, bb] = self.products.map(|sum| sum / self.weight);
        let root = |variance: f64, scale: f64| if variance > 1e-9 * scale { variance.sqrt() } else { 0.0 };
        let size_sd = root(bb - b * b, bb.max(1e-12));
        let along = if size_sd > 0.0 { (ab - a * b) / size_sd } else { 0.0 };
        let across = root(aa - a * a - along * along, aa);
        let signs = |sd: f64| if sd > 0.0 { &[-1.0, 1.0][..] } else { &[0.0] };
        let corner = |s: f64, t: f64| [self.base[0] + (a + s * along + t * across), self.base[1] + b + s * size_sd];
        signs(size_sd).iter().flat_map(|&s| signs(across).iter().map(move |&t| corner(s, t))).collect()
    }
}

impl Band {
    /// Adds a cell whose key is at `level`, which is no coarser than this band's.
    #[inline(always)]
    fn add(&mut self, key: i64, level: u32, cell: &Cell, most: usize) {
        self.cells.entry(key >> (self.level - level)).or_default().absorb(cell);
        while self.cells.len() > most {
            self.coarsen(self.level + 1);
        }
    }

    #[cold]
    fn coarsen(&mut self, level: u32) {
        let (old, steps) = (std::mem::take(&mut self.cells), level - self.level);
        self.cells.reserve(old.len());
        old.into_iter().for_each(|(key, cell)| self.cells.entry(key >> steps).or_default().absorb(&cell));
        self.level = level;
    }

    fn merge(&mut self, other: Self, most: usize) {
        if other.level > self.level {
            self.coarsen(other.level);
        }
        other.cells.iter().for_each(|(key, cell)| self.add(*key, other.level, cell, most));
        self.ends.iter_mut().zip(&other.ends).for_each(|(end, other)| end.absorb(other));
    }
}

impl Grid {
    /// A normal row's link, and the exponential of any other's.
    #[inline(always)]
    fn ratio(&self, Data { x, size }: Data) -> f64 {
        match self.form {
            Form::Binomial => x / (size - x),
            Form::Poisson => x / size,
            _ => x,
        }
    }

    fn data(&self, [link, log_size]: [f64; 2]) -> Data {
        let (size, value) = (log_size.exp(), self.form.inverse_link(link));
        match self.form {
            Form::Binomial | Form::Poisson => Data { x: value * size, size },
            Form::NegBinomial => Data { x: link.exp(), size },
            _ => Data { x: value, size },
        }
    }

    /// A place's band, and its finest cell. On the line, cells widen with their distance in standard errors.
    /// The offsets keep round numbers off the edges.
    #[inline(always)]
    fn keys(&self, [link, log_size]: [f64; 2]) -> [f64; 2] {
        let band = (BANDS * (log_size - self.log_size) + 0.371).floor();
        let errors = (link - self.link) * exp(0.5 * (band / BANDS + self.log_size)) + 0.0137;
        let compressed = ln(1.0 + errors.abs() / 3.0).copysign(errors);
        [band, FINEST * if self.form == Form::Normal { compressed } else { link - self.link + 0.0137 }]
    }

    fn bin(&self, units: &Units, rows: std::ops::Range<usize>) -> BTreeMap<i32, Band> {
        const BANDS_EACH_WAY: usize = 4096;
        let (mut slots, mut bands) = (vec![u16::MAX; 2 * BANDS_EACH_WAY], Vec::<(i32, Band)>::new());
        let mut columns = [[0.0; BLOCK]; 4];
        for start in rows.clone().step_by(BLOCK) {
            let n = (rows.end - start).min(BLOCK);
            let ratio = |(&x, &size): (&f64, &f64)| self.ratio(Data { x, size });
            let ratios = units.x[start..start + n].iter().zip(&units.size[start..]).map(ratio);
            columns[0].iter_mut().zip(ratios).for_each(|(link, ratio)| *link = ratio);
            columns[1][..n].copy_from_slice(&units.size[start..start + n]);
            vectorised!({
                let (grid, [links, sizes, bands, keys]) = (*self, &mut columns);
                for i in 0..BLOCK {
                    let log = ln(links[i]);
                    (links[i], sizes[i]) = (if grid.form == Form::Normal { links[i] } else { log }, ln(sizes[i]));
                    [bands[i], keys[i]] = grid.keys([links[i], sizes[i]]);
                }
            });
            for (i, &weight) in units.weights(start..start + n).iter().enumerate() {
                let [link, log_size, band, key] = [columns[0][i], columns[1][i], columns[2][i], columns[3][i]];
                let slot = &mut slots[(band as i32 + BANDS_EACH_WAY as i32) as usize];
                if *slot == u16::MAX {
                    *slot = bands.len() as u16;
                    bands.push((band as i32, Band::default()));
                }
                let band = &mut bands[*slot as usize].1;
                match link.is_finite() {
                    true => band.add(key as i64, 0, &Cell::at([link, log_size], weight), self.most_cells),
                    false => band.ends[usize::from(link > 0.0)].absorb(&Cell::at([0.0, log_size], weight)),
                }
            }
        }
        bands.into_iter().collect()
    }

    fn bin_all(&self, units: &Units) -> Content {
        let stretch = STRETCH.max(units.len().div_ceil(8));
        let part = |index: usize| self.bin(units, index * stretch..units.len().min((index + 1) * stretch));
        let parts: Vec<_> = (0..units.len().div_ceil(stretch)).into_par_iter().map(part).collect();
        Content::Binned(parts.into_iter().fold(BTreeMap::new(), |a, b| self.merged(a, b)))
    }

    fn merged(&self, mut bands: BTreeMap<i32, Band>, more: BTreeMap<i32, Band>) -> BTreeMap<i32, Band> {
        more.into_iter().for_each(|(key, band)| bands.entry(key).or_default().merge(band, self.most_cells));
        bands
    }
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
    pub(crate) fn of_part(units: &Units) -> Self {
        let grid = Grid { form: units.form, link: 0.0, log_size: 0.0, most_cells: 128 };
        Self { grid, content: exact(units.rows()).map_or_else(|| grid.bin_all(units), Content::Exact) }
    }

    /// The distinct rows if they are few, and otherwise [`Self::binned`].
    pub(super) fn coarse(units: &Units, most_cells: usize) -> Units<'static> {
        exact(units.rows()).map_or_else(|| Self::binned(units, most_cells), |rows| Units::of_rows(units.form, &rows))
    }

    /// Few rows that stand in for all of them, from a grid that moves with their units.
    pub(super) fn binned(units: &Units, most_cells: usize) -> Units<'static> {
        let (form, size) = (units.form, largest(units.size.iter().copied()));
        let link = match form {
            Form::Normal => *units.x.to_vec().select_nth_unstable_by(units.len() / 2, f64::total_cmp).1,
            Form::Gamma | Form::Variance => smallest(units.x.iter().copied()).ln(),
            Form::Poisson => -size.ln(),
            Form::Binomial | Form::NegBinomial => 0.0,
        };
        let grid = Grid { form, link, log_size: size.ln(), most_cells };
        Self { grid, content: grid.bin_all(units) }.units()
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

    fn into_bands(self) -> BTreeMap<i32, Band> {
        match self.content {
            Content::Binned(bands) => bands,
            Content::Exact(ref rows) => self.grid.bin(&self.units(), 0..rows.len()),
        }
    }

    /// The number of units that inform the prior.
    pub fn count(&self) -> f64 {
        self.units().count
    }

    /// Weighted rows that stand in for those that were digested.
    pub(crate) fn units(&self) -> Units<'static> {
        let mut rows = Vec::new();
        let mut add = |cell: &Cell, end: f64| {
            let corners = if cell.weight > 0.0 { cell.corners() } else { Vec::new() };
            for [link, log_size] in &corners {
                let Data { x, size } = self.grid.data([link + end, *log_size]);
                rows.push([x, size, cell.weight / corners.len() as f64]);
            }
        };
        match &self.content {
            Content::Exact(exact) => rows.clone_from(exact),
            Content::Binned(bands) => {
                for band in bands.values() {
                    let mut cells: Vec<_> = band.cells.iter().collect();
                    cells.sort_unstable_by_key(|cell| *cell.0);
                    cells.into_iter().for_each(|(_, cell)| add(cell, 0.0));
                    add(&band.ends[0], f64::NEG_INFINITY);
                    add(&band.ends[1], f64::INFINITY);
                }
            }
        }
        Units::of_rows(self.grid.form, &rows)
    }
}
