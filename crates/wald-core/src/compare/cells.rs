//! The line on which units are compared, cut into Chebyshev panels.
//!
//! Its coordinate u rises towards the best θ. An atom has a cell of its own, whose coordinate is a uniform draw that
//! breaks ties there, so that every unit has a density and no two are ever equal.

use super::Best;
use crate::numeric::chart::{Chart, Points};
use crate::numeric::chebyshev::{ORDER, Panel};
use crate::numeric::order::SortOn;
use crate::numeric::vector::{LANES, add_scaled, dot};
use crate::numeric::{largest, sorted};
use crate::{Distribution, Interval};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use std::sync::LazyLock;

/// A function at a cell's nodes.
pub(super) type Values = [f64; ORDER];

/// A place on the line: u, and then the draw that breaks a tie.
pub(super) type Place = (f64, f64);

/// A stretch of u, or of the draws at one atom.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Cell {
    pub low: f64,
    pub high: f64,
    /// The atom's u.
    pub atom: Option<f64>,
}

/// The largest power of two that is at most x.
pub(super) fn power_below(x: f64) -> f64 {
    f64::from_bits(x.to_bits() & (0x7ff << 52))
}

impl Cell {
    pub fn stretch(low: f64, high: f64) -> Self {
        Self { low, high, atom: None }
    }

    pub fn tie(atom: f64) -> Self {
        Self { low: 0.0, high: 1.0, atom: Some(atom) }
    }

    pub fn key(&self) -> [u64; 3] {
        // Round numbers differ only in their high bits, which are turned down to where the hash mixes them.
        [self.low + 0.0, self.high + 0.0, self.atom.unwrap_or(f64::NAN)].map(|end| end.to_bits().swap_bytes())
    }

    pub fn width(&self) -> f64 {
        self.high - self.low
    }

    pub fn start(&self) -> Place {
        self.atom.map_or((self.low, 1.0), |atom| (atom, self.low))
    }

    pub fn end(&self) -> Place {
        self.atom.map_or((self.high, 0.0), |atom| (atom, self.high))
    }

    /// The place with this coordinate of the cell's own.
    pub fn place(&self, x: f64) -> Place {
        self.atom.map_or((x, 0.5), |atom| (atom, x))
    }

    /// The inverse of [`Self::place`].
    pub fn coordinate(&self, place: Place) -> f64 {
        if self.atom.is_some() { place.1 } else { place.0 }
    }

    pub fn is_divisible(&self) -> bool {
        self.width() > 1e-13 * self.low.abs().max(self.high.abs()).max(1e-3)
    }

    pub(crate) fn cut_at(self, x: f64) -> [Self; 2] {
        [Self { high: x, ..self }, Self { low: x, ..self }]
    }

    /// The two sides of a round number near the middle, so that units alike in place and width share their cells.
    pub fn halves(self) -> [Self; 2] {
        let step = power_below(0.5 * self.width());
        self.cut_at((0.5 * (self.low + self.high) / step).round() * step)
    }

    pub fn nodes(&self) -> Values {
        Panel::nodes(self.low, self.high)
    }

    pub fn panel(&self, values: Values) -> Panel {
        Panel::new(self.low, self.high, values)
    }

    pub fn integral(&self, values: &Values) -> f64 {
        let weights = Panel::weights();
        self.width() * vectorised!(dot(values, weights))
    }

    /// `beyond` plus the integral from each node to the cell's end.
    pub fn above(&self, density: &Values, beyond: f64) -> Values {
        // Row j holds what the value at node j adds to each integral, in a cell of width 1.
        static MATRIX: LazyLock<[Values; ORDER]> = LazyLock::new(|| {
            std::array::from_fn(|j| {
                let panel = Panel::new(-0.5, 0.5, block!(ORDER, |k| f64::from(j == k)));
                let primitive = panel.primitive();
                crate::numeric::chebyshev::nodes::<ORDER>().map(|node| primitive(0.5) - primitive(0.5 * node))
            })
        });
        let (matrix, width) = (&*MATRIX, self.width());
        vectorised!({
            let mut sums = [0.0; ORDER];
            for (row, value) in matrix.iter().zip(density) {
                add_scaled(&mut sums, *value, row);
            }
            block!(ORDER, |k| width.mul_add(sums[k], beyond))
        })
    }

    /// A function on this cell, at the nodes of a cell that lies within it.
    pub(crate) fn resample(&self, panel: &Panel, onto: &Self) -> Values {
        match (self.atom, onto.atom) {
            _ if self == onto => panel.values,
            (None, Some(atom)) => [panel.at(atom); ORDER],
            _ => {
                let mut values = onto.nodes();
                values.as_chunks_mut::<LANES>().0.iter_mut().for_each(|x| *x = panel.at_each(*x));
                values
            }
        }
    }
}

/// The interpolant at one place, by the barycentric formula, which needs no coefficients.
pub(super) fn interpolate(nodes: &Values, values: &Values, x: f64) -> f64 {
    const SIGNS: Values = {
        let (mut signs, mut k) = ([1.0; ORDER], 0);
        while k < ORDER {
            signs[k] = if k % 2 == 0 { 1.0 } else { -1.0 } * if k == 0 || k == ORDER - 1 { 0.5 } else { 1.0 };
            k += 1;
        }
        signs
    };
    vectorised!({
        let pulls = block!(ORDER, |k| SIGNS[k] / if x == nodes[k] { 1e-250 } else { x - nodes[k] });
        dot(&pulls, values) / crate::numeric::vector::sum(&pulls)
    })
}

/// Cells that cover the same places as these, rising, with none across an end of one of them.
pub(super) fn leaves(cells: impl IntoIterator<Item = Cell>) -> Vec<Cell> {
    let (ties, mut stretches): (Vec<Cell>, Vec<Cell>) = cells.into_iter().partition(|cell| cell.atom.is_some());
    let atoms = sorted(ties.iter().filter_map(|cell| cell.atom).collect());
    let ends = sorted(stretches.iter().flat_map(|cell| [cell.low, cell.high]).chain(atoms.iter().copied()).collect());
    stretches.sort_on(|item| item.low);
    let mut stretches = stretches.into_iter().peekable();
    let mut covered = f64::NEG_INFINITY;
    let mut leaves: Vec<Cell> = atoms.into_iter().map(Cell::tie).collect();
    for &[low, high] in ends.array_windows() {
        while let Some(cell) = stretches.next_if(|cell| cell.low <= low) {
            covered = covered.max(cell.high);
        }
        if high <= covered {
            leaves.push(Cell::stretch(low, high));
        }
    }
    leaves.sort_by(|a, b| a.start().partial_cmp(&b.start()).unwrap_or(std::cmp::Ordering::Equal));
    leaves
}

/// How closely a density is followed.
#[derive(Debug, Clone, Copy)]
pub(super) struct Accuracy {
    /// The most that a cell's last Chebyshev terms may hold, as a probability. Its integrals err by far less.
    pub series: f64,
    /// The probability that may be left out at each end.
    pub tail: f64,
    /// The widest cell that commonly meets that, in sds.
    pub widest: f64,
}

impl Accuracy {
    /// For probabilities right to about 1e-12.
    pub(crate) const EXACT: Self = Self { series: 1e-9, tail: 1e-16, widest: 7.0 };
    /// For probabilities right to about 1e-5.
    pub(crate) const CLOSE: Self = Self { series: 3e-4, tail: 1e-6, widest: 13.0 };
}

/// The map between u and θ.
#[derive(Debug, Clone, Copy)]
pub(super) struct Line {
    pub chart: Chart,
    pub sign: f64,
    pub accuracy: Accuracy,
    /// A range that many units are expected to share, at whose ends their cells are cut.
    pub range: Interval,
}

impl Line {
    /// A line that suits these distributions and others like them. There is at least one.
    pub fn new<'a>(thetas: impl Iterator<Item = &'a Distribution> + Clone, best: Best, accuracy: Accuracy) -> Self {
        let spaces = thetas.clone().map(|theta| theta.space).filter(|space| space.width() > 0.0);
        let mut chart = Chart::new(spaces.reduce(Interval::hull).unwrap_or(Interval::LINE));
        if chart.space == Interval::LINE {
            let parts = thetas.clone().flat_map(|theta| &theta.parts);
            let mut bumps: Vec<(f64, f64)> = parts.flat_map(|part| part.1.bumps()).collect();
            bumps.sort_on(|item| item.0);
            chart.centre = bumps.get(bumps.len() / 2).map_or(0.0, |bump| bump.0);
            // The chart is then nearly straight across every bump.
            let scale = 8.0 * largest(bumps.iter().map(|(at, width)| (at - chart.centre).abs() + width));
            chart.scale = if scale.is_normal() { scale } else { 1.0 };
        }
        let range = thetas.clone().next().map_or(Interval::LINE, |theta| theta.range);
        Self { chart, sign: best.sign(), accuracy, range }
    }

    pub fn coordinate(&self, value: f64) -> f64 {
        self.sign * self.chart.coordinate(value) + 0.0
    }

    pub fn value(&self, u: f64) -> f64 {
        self.chart.value(self.sign * u)
    }

    /// The values of u in a range of θ.
    pub fn domain(&self, range: Interval) -> Interval {
        let [first, second] = [range.low, range.high].map(|end| self.coordinate(end));
        Interval::new(first.min(second), first.max(second))
    }
}

/// A cell, with θ at its nodes.
pub(super) struct Spot {
    pub cell: Cell,
    pub points: Points,
    /// ln |dθ/du|.
    pub jacobian: Vec<f64>,
}

/// One thread's spots, each made once.
pub(super) struct Spots<'a> {
    pub line: &'a Line,
    known: FxHashMap<[u64; 3], Rc<Spot>>,
}

impl<'a> Spots<'a> {
    /// Past this many, units share too few cells for keeping them to pay.
    const MOST: usize = 4096;

    pub fn new(line: &'a Line) -> Self {
        Self { line, known: FxHashMap::default() }
    }

    pub fn at(&mut self, cell: Cell) -> Rc<Spot> {
        if self.known.len() > Self::MOST {
            self.known.clear();
        }
        let make = || {
            let (points, jacobian) = match cell.atom {
                Some(atom) => (Points { value: vec![self.line.value(atom); ORDER], ..Points::default() }, Vec::new()),
                None => self.line.chart.points(&cell.nodes().map(|u| self.line.sign * u)),
            };
            Rc::new(Spot { cell, points, jacobian })
        };
        self.known.entry(cell.key()).or_insert_with(make).clone()
    }
}
