//! Where the rows' likelihoods peak and how sharply, which is how finely θ must be searched there.

use crate::learn::{BLOCK, Columns, ConjugateForm, Training, Units};
use crate::model::{Data, Likelihood, likelihood_bump};
use crate::numeric::threads::Share;
use crate::numeric::{largest, smallest};
use crate::{Interval, Result};
use rustc_hash::FxHashMap;

/// The most places, a standard error or so apart, at which rows may peak.
const MOST_PLACES: usize = 100_000;
/// Away from a peak, the resolution grows by one for this much distance.
const FLARE: f64 = 5.0;
/// The least width, as a share of θ, that a panel's nodes can tell apart.
const LEAST_WIDTH: f64 = 1e-13;
/// The rows that one thread takes at a time.
const STRETCH: usize = 1 << 16;
/// At a tolerance of this or more, wider panels will do.
const LOOSE: f64 = 1e-4;

pub(super) const TOO_FINE: &str = "these rows are so precise, against their spread, that learn(npmle) would need too \
    many point masses; use the default, learn, or the raw values";

pub(super) struct Scales {
    /// From the lowest peak to the highest. Every likelihood falls away outside it, so no atom lies there.
    pub span: Interval,
    /// The resolutions in one panel.
    panel: f64,
    octaves: Vec<Octave>,
    /// Each row's octave.
    of_row: Vec<u16>,
}

/// The rows whose likelihoods' widths have one exponent.
#[derive(Clone)]
struct Octave {
    exponent: u16,
    rows: usize,
    /// The least width, and the sorted places of the peaks.
    width: f64,
    places: Vec<f64>,
}

/// The peaks are thinned to the first and last in each cell, which is as wide as the octave's widths.
#[derive(Clone, Copy)]
struct Cell {
    rows: usize,
    peaks: Interval,
    width: f64,
}

type Cells = FxHashMap<(u16, i64), Cell>;

#[inline(always)]
fn add(cells: &mut Cells, key: (u16, i64), other: Cell) {
    let cell = cells.entry(key).or_insert(Cell { rows: 0, ..other });
    cell.rows += other.rows;
    // Few rows change a cell's ends, so a test is quicker than a store.
    if other.peaks.low < cell.peaks.low || other.peaks.high > cell.peaks.high || other.width < cell.width {
        (cell.peaks, cell.width) = (cell.peaks.hull(other.peaks), cell.width.min(other.width));
    }
}

/// The width at θ of a likelihood with this centre and width. One that the range cuts far out in its tail falls the
/// faster there.
#[inline(always)]
fn cut_width(theta: f64, (centre, width): (f64, f64)) -> f64 {
    let width = if theta == centre { width } else { width / (1.0 + (theta - centre).abs() / width) };
    width.max(LEAST_WIDTH * theta.abs()).max(1e-300)
}

/// Where a row's likelihood is highest within the range.
pub(super) fn peak(family: &dyn Likelihood, data: Data, range: Interval) -> f64 {
    range.clip(family.raw(data))
}

impl Scales {
    pub fn new(units: &Units, training: &Training) -> Result<Self> {
        let (family, range) = (&**training.family, training.range);
        let normal = family.conjugate_form() == Some(ConjugateForm::Normal);
        let stretch = |(index, exponents): (usize, &mut [u16])| {
            let mut cells = Cells::default();
            for (block, exponents) in exponents.chunks_mut(BLOCK).enumerate() {
                let first = index * STRETCH + block * BLOCK;
                let Columns { x, size, .. } = units.block(first..first + exponents.len());
                let (thetas, widths): (Vec<f64>, Vec<f64>) = if normal {
                    let width = move |x: f64, size: f64| cut_width(range.clip(x), (x, 1.0 / size.sqrt()));
                    (each!(x, |x| range.clip(x)), each!(x, size, move |x, size| width(x, size)))
                } else {
                    let peaks =
                        x.iter().zip(size).map(|(&x, &size)| (peak(family, Data { x, size }, range), Data { x, size }));
                    peaks.map(|(theta, data)| (theta, cut_width(theta, likelihood_bump(family, data)))).unzip()
                };
                let places =
                    each!(&thetas, &widths, |theta, width| theta / f64::from_bits(width.to_bits() >> 52 << 52));
                for (((exponent, theta), width), place) in exponents.iter_mut().zip(thetas).zip(widths).zip(places) {
                    *exponent = (width.to_bits() >> 52) as u16;
                    add(
                        &mut cells,
                        (*exponent, place as i64),
                        Cell { rows: 1, peaks: Interval { low: theta, high: theta }, width },
                    );
                }
            }
            cells
        };
        let (mut cells, mut of_row) = (Cells::default(), vec![0; units.len()]);
        for part in of_row.chunks_mut(STRETCH).enumerate().shared_map(1, stretch) {
            part.into_iter().for_each(|(key, cell)| add(&mut cells, key, cell));
        }
        require!(cells.len() <= MOST_PLACES, "{TOO_FINE}");
        let mut cells: Vec<_> = cells.into_iter().collect();
        cells.sort_unstable_by_key(|cell| cell.0);
        let octave = |cells: &[((u16, i64), Cell)]| Octave {
            exponent: cells[0].0.0,
            rows: cells.iter().map(|cell| cell.1.rows).sum(),
            width: smallest(cells.iter().map(|cell| cell.1.width)),
            places: cells.iter().flat_map(|cell| [cell.1.peaks.low, cell.1.peaks.high]).collect(),
        };
        let peaks = || cells.iter().map(|cell| cell.1.peaks);
        let span = Interval::new(smallest(peaks().map(|peaks| peaks.low)), largest(peaks().map(|peaks| peaks.high)));
        let panel = if training.tolerance < LOOSE { 8.0 } else { 12.0 };
        Ok(Self { span, panel, octaves: cells.chunk_by(|a, b| a.0.0 == b.0.0).map(octave).collect(), of_row })
    }

    /// Each octave's exponent, its number of rows, and the scales of those alone across the same span.
    pub fn each_octave(&self) -> impl Iterator<Item = (u16, usize, Self)> {
        let alone = |octave: &Octave| Self { octaves: vec![octave.clone()], of_row: Vec::new(), ..*self };
        self.octaves.iter().map(move |octave| (octave.exponent, octave.rows, alone(octave)))
    }

    /// The width of the narrowest likelihood.
    pub(crate) fn least_width(&self) -> f64 {
        smallest(self.octaves.iter().map(|octave| octave.width))
    }

    /// The rows of one octave.
    pub fn rows_of(&self, exponent: u16) -> Vec<usize> {
        self.of_row.iter().enumerate().filter(|(_, own)| **own == exponent).map(|(row, _)| row).collect()
    }

    /// For each octave, its width and the distance to its nearest peak.
    fn nearest(&self, theta: f64) -> impl Iterator<Item = (f64, f64)> {
        self.octaves.iter().map(move |Octave { width, places, .. }| {
            let next = places.partition_point(|&place| place < theta);
            let beside = &places[next.saturating_sub(1)..places.len().min(next + 1)];
            (*width, smallest(beside.iter().map(|place| (place - theta).abs())))
        })
    }

    /// The distance over which the gradient can change shape.
    pub fn resolution(&self, theta: f64) -> f64 {
        smallest(self.nearest(theta).map(|(width, distance)| width.max(distance / FLARE)))
    }

    /// Points across the span, one resolution apart.
    fn march(&self) -> Vec<f64> {
        let next = |&theta: &f64| {
            (theta < self.span.high).then(|| (theta + self.resolution(theta)).max(theta.next_up()).min(self.span.high))
        };
        std::iter::successors(Some(self.span.low), next).collect()
    }

    /// The edges of panels that are a few resolutions wide.
    pub fn breaks(&self) -> Vec<f64> {
        let points = self.march();
        let (steps, panels) = (points.len() - 1, ((points.len() - 1) as f64 / self.panel).ceil() as usize);
        (0..=panels).map(|panel| points[panel * steps / panels]).collect()
    }

    /// Places for the first atoms: the ends, and enough between them that every row has one near its peak.
    pub fn first_atoms(&self) -> Vec<f64> {
        let near = |theta: f64| {
            self.nearest(theta).any(|(width, distance)| distance <= width && width <= 4.0 * self.resolution(theta))
        };
        let mut atoms = vec![self.span.low];
        for theta in self.march().into_iter().filter(|&theta| near(theta)) {
            let room = (theta - atoms[atoms.len() - 1]).min(2.0 * (self.span.high - theta));
            atoms.extend((room > 1.5 * self.resolution(theta)).then_some(theta));
        }
        atoms.push(self.span.high);
        atoms
    }
}
