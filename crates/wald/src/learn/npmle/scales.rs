//! Where the rows' likelihoods peak and how sharply, which is how finely θ must be searched there.

use crate::learn::Units;
use crate::model::{Data, OneParameter, likelihood_bump};
use crate::numeric::{largest, smallest};
use crate::{Interval, Result};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// The most places, a standard error or so apart, at which rows may peak.
const MOST_PLACES: usize = 100_000;
/// Away from a peak, the resolution grows by one for this much distance.
const FLARE: f64 = 5.0;

pub(super) struct Scales {
    /// From the lowest peak to the highest. Every likelihood falls away outside it, so no atom lies there.
    pub span: Interval,
    /// For each octave of widths, the least width and the sorted places of the peaks.
    octaves: Vec<(f64, Vec<f64>)>,
}

/// Where a row's likelihood is highest within the range.
pub(super) fn peak(family: &dyn OneParameter, data: Data, range: Interval) -> f64 {
    range.clip(family.raw(data))
}

impl Scales {
    pub fn new(family: &dyn OneParameter, units: &Units, range: Interval) -> Result<Self> {
        const STRETCH: usize = 1 << 16;
        // The peaks are thinned to the first and last in each cell, which is as wide as the octave's widths.
        type Cells = FxHashMap<(u64, i64), [f64; 3]>;
        let add = |cells: &mut Cells, key, [low, high, width]: [f64; 3]| {
            let cell = cells.entry(key).or_insert([low, high, width]);
            *cell = [cell[0].min(low), cell[1].max(high), cell[2].min(width)];
        };
        let stretch = |index: usize| {
            let mut cells = Cells::default();
            for data in (index * STRETCH..units.len().min((index + 1) * STRETCH)).map(|row| units.data(row)) {
                let (theta, (centre, width)) = (peak(family, data, range), likelihood_bump(family, data));
                // A likelihood that the range cuts far out in its tail falls the faster there.
                let width = (width / (1.0 + (theta - centre).abs() / width)).max(1e-13 * theta.abs()).max(1e-300);
                let octave = width.to_bits() >> 52;
                add(&mut cells, (octave, (theta / f64::from_bits(octave << 52)) as i64), [theta, theta, width]);
            }
            cells
        };
        let mut cells = Cells::default();
        for part in (0..units.len().div_ceil(STRETCH)).into_par_iter().map(stretch).collect::<Vec<_>>() {
            part.into_iter().for_each(|(key, cell)| add(&mut cells, key, cell));
        }
        require!(cells.len() <= MOST_PLACES, "{}", super::rows::TOO_FINE);
        let mut cells: Vec<_> = cells.into_iter().collect();
        cells.sort_unstable_by_key(|cell| cell.0);
        let octave = |cells: &[((u64, i64), [f64; 3])]| {
            (
                smallest(cells.iter().map(|cell| cell.1[2])),
                cells.iter().flat_map(|cell| [cell.1[0], cell.1[1]]).collect(),
            )
        };
        let span =
            Interval::new(smallest(cells.iter().map(|cell| cell.1[0])), largest(cells.iter().map(|cell| cell.1[1])));
        Ok(Self { span, octaves: cells.chunk_by(|a, b| a.0.0 == b.0.0).map(octave).collect() })
    }

    /// For each octave, its width and the distance to its nearest peak.
    fn nearest(&self, theta: f64) -> impl Iterator<Item = (f64, f64)> {
        self.octaves.iter().map(move |(width, places)| {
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

    /// The edges of panels that are at most this many resolutions wide.
    pub fn breaks(&self, width: f64) -> Vec<f64> {
        let points = self.march();
        let (steps, panels) = (points.len() - 1, ((points.len() - 1) as f64 / width).ceil() as usize);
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
