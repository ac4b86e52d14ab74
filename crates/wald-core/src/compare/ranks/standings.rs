//! The count of better units at every place, tabulated once for a whole table.

use super::{Cumulants, add_scaled, moves_too_far};
use crate::compare::cells::{Cell, Place, Values, interpolate, leaves};
use crate::numeric::chebyshev::{ORDER, Panel, transform};
use crate::numeric::threads::Share;
use crate::numeric::vector::dot;
use crate::numeric::{largest, smallest};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::LazyLock;

/// Sums of units' cumulants, by cell. A cell's sum is taken from its value at the cell's end, so it is 0 above the cell
/// and constant below it, and the sums of all cells add up to the count.
#[derive(Default)]
pub(super) struct Tally {
    cells: FxHashMap<[u64; 3], (Cell, Box<Cumulants>)>,
    pub units: usize,
}

impl Tally {
    pub fn add(&mut self, cell: Cell, cumulants: &Cumulants) {
        let sums = &mut *self.cells.entry(cell.key()).or_insert_with(|| (cell, Box::new([[0.0; ORDER]; 3]))).1;
        vectorised!(for (sums, values) in sums.iter_mut().zip(cumulants) {
            *sums = block!(ORDER, |k| sums[k] + (values[k] - values[ORDER - 1]));
        });
    }

    pub fn merge(&mut self, other: Self) {
        self.units += other.units;
        other.cells.into_values().for_each(|(cell, sums)| self.add(cell, &sums));
    }

    pub fn cells(&self) -> usize {
        self.cells.len()
    }
}

/// The count on a cell that no unit's cell ends within.
pub(super) struct Leaf {
    pub cell: Cell,
    pub cumulants: Cumulants,
}

pub(super) struct Standings {
    pub units: usize,
    pub leaves: Vec<Leaf>,
    /// The most that the count can be on each leaf or above, and the least on each leaf or below.
    most: Vec<f64>,
    least: Vec<f64>,
    /// For each unit's cell, the weights that turn a density there into its integral with the mean count.
    weights: FxHashMap<[u64; 3], Values>,
}

/// The leaves that lie within a cell.
fn within(leaves: &[Leaf], cell: &Cell) -> Range<usize> {
    leaves.partition_point(|leaf| leaf.cell.start() < cell.start())
        ..leaves.partition_point(|leaf| leaf.cell.end() <= cell.end())
}

impl Standings {
    pub fn new(tally: Tally) -> Self {
        let mut cells: Vec<(Cell, Box<Cumulants>)> = tally.cells.into_values().collect();
        cells.sort_by_key(|(cell, _)| cell.key());
        let empty = |cell: Cell| Leaf { cell, cumulants: [[0.0; ORDER]; 3] };
        let mut coarse: Vec<Leaf> = leaves(cells.iter().map(|cell| cell.0)).into_iter().map(empty).collect();
        // What each leaf adds to all those below it.
        let mut steps = vec![[0.0; 3]; coarse.len()];
        for (cell, sums) in &cells {
            let (range, panels) = (within(&coarse, cell), sums.map(|values| cell.panel(values)));
            (0..3).for_each(|order| steps[range.start][order] += sums[order][0]);
            for leaf in &mut coarse[range] {
                add_scaled(&mut leaf.cumulants, 1.0, &panels.each_ref().map(|panel| cell.resample(panel, &leaf.cell)));
            }
        }
        let mut beyond = [0.0; 3];
        for (leaf, step) in coarse.iter_mut().zip(steps).rev() {
            add_scaled(&mut leaf.cumulants, 1.0, &beyond.map(|sum| [sum; ORDER]));
            (0..3).for_each(|order| beyond[order] += step[order]);
        }
        let mut leaves = Vec::with_capacity(coarse.len());
        coarse.into_iter().for_each(|leaf| leaf.refine(&mut leaves));
        let running = |extreme: &mut f64, end: f64| {
            *extreme = extreme.max(end);
            Some(*extreme)
        };
        let mut most: Vec<f64> = leaves.iter().rev().map(|leaf| leaf.bounds().1).scan(0.0, running).collect();
        most.reverse();
        let least =
            leaves.iter().map(|leaf| -leaf.bounds().0).scan(f64::NEG_INFINITY, running).map(|end| -end).collect();
        let weights = cells.iter().shared_map(1, |(cell, _)| (cell.key(), mean_weights(cell, &leaves))).collect();
        Self { units: tally.units, leaves, most, least, weights }
    }

    /// ∫ f × the mean count, for a density on one of the cells that were tallied.
    pub fn mean(&self, cell: &Cell, density: &Values) -> f64 {
        let weights = &self.weights[&cell.key()];
        vectorised!(dot(weights, density))
    }

    /// The leaves on which the count may lie on either side of this, if it is moved by up to `margin`. It is surely
    /// more on those before, and no more on those after.
    pub fn undecided(&self, count: f64, margin: f64) -> Range<usize> {
        let end = self.most.partition_point(|most| most + margin > count);
        self.least.partition_point(|least| least - margin > count).min(end)..end
    }

    /// The mean count at a place, and roughly its sd and the rate at which it falls.
    pub fn at(&self, place: Place) -> [f64; 3] {
        let next = self.leaves.partition_point(|leaf| leaf.cell.end() < place).min(self.leaves.len() - 1);
        let Leaf { cell, cumulants: [mean, variance, _] } = &self.leaves[next];
        let (x, nodes) = (cell.coordinate(place), cell.nodes());
        let k = nodes.partition_point(|node| *node < x).clamp(1, ORDER - 1);
        let sd = variance[k].max(variance[k - 1]).max(0.0).sqrt();
        [interpolate(&nodes, mean, x), sd, (mean[k - 1] - mean[k]) / (nodes[k] - nodes[k - 1])]
    }

    /// The place at which the mean count is this.
    pub(crate) fn place_of(&self, count: f64) -> Place {
        let next = self.leaves.partition_point(|leaf| leaf.cumulants[0][ORDER - 1] > count).min(self.leaves.len() - 1);
        let Leaf { cell, cumulants: [mean, ..] } = &self.leaves[next];
        let (panel, ends) = (cell.panel(*mean), [(cell.low, mean[0] - count), (cell.high, mean[ORDER - 1] - count)]);
        cell.place(match ends[0].1 > 0.0 && ends[1].1 <= 0.0 {
            true => crate::numeric::search::root_between(|x| panel.at(x) - count, ends[0], ends[1], 0.0),
            false => cell.low,
        })
    }
}

impl Leaf {
    /// Appends its pieces, each narrow enough to follow the count's distribution.
    fn refine(self, leaves: &mut Vec<Self>) {
        if !(self.cell.is_divisible() && moves_too_far(&self.cumulants)) {
            return leaves.push(self);
        }
        let panels = self.cumulants.map(|values| self.cell.panel(values));
        for cell in self.cell.halves() {
            Self { cell, cumulants: panels.each_ref().map(|panel| self.cell.resample(panel, &cell)) }.refine(leaves);
        }
    }

    /// The least and the most that the count can be, but for a chance of 1e-7.
    fn bounds(&self) -> (f64, f64) {
        let [mean, variance, _] = &self.cumulants;
        let ends = |side: f64| (0..ORDER).map(move |k| mean[k] + side * (2.0 + 5.5 * variance[k].max(0.0).sqrt()));
        (smallest(ends(-1.0)), largest(ends(1.0)))
    }
}

/// ∫ ℓₖ × the mean count, for each of a cell's Lagrange polynomials ℓₖ, from the count's Chebyshev moments. That is
/// right however much more sharply the count changes than the unit's density does.
fn mean_weights(cell: &Cell, leaves: &[Leaf]) -> Values {
    static TRANSFORM: LazyLock<[Values; ORDER]> = LazyLock::new(transform);
    let (mut moments, rule) = ([0.0; ORDER], Panel::weights());
    for leaf in leaves[within(leaves, cell)].iter().filter(|leaf| leaf.cell.atom == cell.atom) {
        let t = leaf.cell.nodes().map(|x| ((x - cell.low) - (cell.high - x)) / cell.width());
        vectorised!({
            let masses = block!(ORDER, |k| leaf.cell.width() * rule[k] * leaf.cumulants[0][k]);
            let (mut last, mut next) = ([1.0; ORDER], t);
            for moment in &mut moments {
                *moment += dot(&masses, &last);
                (last, next) = (next, block!(ORDER, |k| 2.0 * t[k] * next[k] - last[k]));
            }
        });
    }
    vectorised!(block!(ORDER, |k| dot(&TRANSFORM[k], &moments)))
}
