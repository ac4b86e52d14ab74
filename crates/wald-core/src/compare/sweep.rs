//! A pass down the line from the best end, with several distributions on the same cells.

use super::cells::{Cell, Line, Spot, Spots, Values, leaves};
use super::shape::Shape;
use crate::numeric::chebyshev::ORDER;
use crate::{Distribution, Interval, Monitor, Result};

/// The most halvings that a pass may ask for.
const MOST_HALVINGS: usize = 4000;

/// A distribution that has mass on a cell.
pub(super) struct Active {
    /// Its place among the distributions.
    pub index: usize,
    pub density: Values,
    /// The probability that it is better than each node.
    pub above: Values,
}

/// The distributions on one cell.
pub(super) struct Slice<'a> {
    pub spot: &'a Spot,
    /// In the order of the distributions.
    pub active: &'a [Active],
    /// For every distribution, the probability that it is better than the whole cell. It is exactly 1 once it is past.
    pub beyond: &'a [f64],
    /// Whether [`Step::Halve`] may be asked for.
    pub divisible: bool,
}

impl Slice<'_> {
    /// The active among some of the distributions, and the `beyond` of each of the rest.
    pub fn among(&self, indices: std::ops::Range<usize>) -> (&[Active], impl Iterator<Item = f64>) {
        let [first, last] =
            [indices.start, indices.end].map(|i| self.active.partition_point(|active| active.index < i));
        let active = &self.active[first..last];
        let mut skipped = active.iter().map(|active| active.index).peekable();
        (active, indices.filter(move |i| skipped.next_if_eq(i).is_none()).map(|i| self.beyond[i]))
    }
}

/// What to do after a cell.
pub(super) enum Step {
    Next,
    /// Visit its two halves in its place.
    Halve,
    Stop,
}

struct Track {
    shape: Shape,
    span: Interval,
    /// What brings the density's integral to its true value.
    scale: f64,
    /// Where it ends.
    last: (f64, f64),
}

impl Track {
    fn density(&self, spot: &Spot) -> Option<Values> {
        match spot.cell.atom {
            Some(atom) => self.shape.atoms.iter().find(|own| own.0 == atom).map(|own| [own.1; ORDER]),
            None if self.span.low <= spot.cell.low && spot.cell.high <= self.span.high => {
                Some(self.shape.density(spot).map(|density| self.scale * density))
            }
            None => None,
        }
    }
}

/// Visits every cell on which some distribution has mass, from the best down.
pub(super) fn sweep(
    line: &Line,
    thetas: &[Distribution],
    monitor: &Monitor,
    mut visit: impl FnMut(&Slice) -> Step,
) -> Result<()> {
    let mut spots = Spots::new(line);
    let (mut tracks, mut cells) = (Vec::with_capacity(thetas.len()), Vec::new());
    for theta in thetas {
        let shape = Shape::new(theta, line);
        let (cover, total) = shape.cover(&mut spots)?;
        let first = cells.len();
        cells.extend(cover.iter().map(|piece| piece.0).chain(shape.atoms.iter().map(|atom| Cell::tie(atom.0))));
        let last = cells[first..].iter().map(Cell::start).reduce(|a, b| if b < a { b } else { a }).unwrap_or_default();
        let ends = cover.first().zip(cover.last());
        let span = ends.map_or(Interval::new(0.0, 0.0), |(first, last)| Interval::new(first.0.low, last.0.high));
        tracks.push(Track { scale: shape.continuous / total, shape, span, last });
    }
    let (mut pending, mut halvings) = (leaves(cells), 0);
    let (mut beyond, mut active) = (vec![0.0; tracks.len()], Vec::new());
    while let Some(cell) = pending.pop() {
        monitor.check()?;
        let spot = spots.at(cell);
        let on_cell = |(index, track): (usize, &Track)| {
            let density = track.density(&spot)?;
            Some(Active { index, density, above: cell.above(&density, beyond[index]).map(|p| p.clamp(0.0, 1.0)) })
        };
        active.clear();
        active.extend(tracks.iter().enumerate().filter_map(on_cell));
        let divisible = cell.is_divisible() && halvings < MOST_HALVINGS;
        match visit(&Slice { spot: &spot, active: &active, beyond: &beyond, divisible }) {
            Step::Stop => break,
            Step::Halve => {
                halvings += 1;
                pending.extend(cell.halves());
            }
            Step::Next => {
                for Active { index, above, .. } in &active {
                    beyond[*index] =
                        if cell.start() <= tracks[*index].last { 1.0 } else { above[0].min(1f64.next_down()) };
                }
            }
        }
    }
    Ok(())
}
