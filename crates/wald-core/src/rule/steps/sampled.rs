//! The distribution function of the observation at one θ.

use crate::numeric::chart::{Chart, Point};
use crate::numeric::{MAGNITUDES, work};
use crate::{Interval, Model, Tails};
use std::cell::Cell;

/// Up to this many cuts, trying them all is quicker than finding those that matter.
const FEW_CUTS: usize = 12;
/// The work of a typical special function.
const TAIL: usize = 200;

/// The law of the pooled observation at one θ.
pub struct Sampled<'a> {
    model: &'a Model,
    theta: f64,
    /// Whether observations grow with θ.
    rises: bool,
    /// The tails at the last even count and the last odd one, between which a search for a cut mostly stays.
    known: [Cell<(f64, Tails)>; 2],
}

impl<'a> Sampled<'a> {
    /// The law at θ.
    pub fn new(model: &'a Model, theta: f64) -> Self {
        Self::with(model, theta, Self::rises(model))
    }

    /// The same model's law at another θ.
    pub fn at(&self, theta: f64) -> Self {
        Self::with(self.model, theta, self.rises)
    }

    fn with(model: &'a Model, theta: f64, rises: bool) -> Self {
        Self { model, theta, rises, known: [(f64::NAN, Tails::below(0.0)); 2].map(Cell::new) }
    }

    /// Whether a larger θ gives larger observations.
    pub fn rises(model: &Model) -> bool {
        let Some(family) = model.family.exponential() else { return true };
        let chart = Chart::new(family.parameters());
        family.natural(chart.value(1.0)) > family.natural(chart.value(0.0))
    }

    /// The probabilities up to y and above it. A count x is spread evenly from x − ½ to x + ½.
    pub fn tails(&self, y: f64) -> Tails {
        if !self.model.outcomes().are_counts() || y.is_infinite() {
            return self.whole_tails(y);
        }
        let count = (y - 0.5).floor();
        let (share, before) = (y - 0.5 - count, self.count_tails(count));
        if share == 0.0 {
            return before;
        }
        let after = self.count_tails(count + 1.0);
        let between = |a: f64, b: f64| (1.0 - share) * a + share * b;
        Tails { below: between(before.below, after.below), above: between(before.above, after.above) }
    }

    fn count_tails(&self, count: f64) -> Tails {
        let known = &self.known[count as usize % 2];
        if known.get().0 != count {
            known.set((count, self.whole_tails(count)));
        }
        known.get().1
    }

    /// P(Y ≤ y) and P(Y > y).
    fn whole_tails(&self, y: f64) -> Tails {
        let outcomes = self.model.outcomes();
        let space = outcomes.interval();
        if y >= space.high {
            return Tails::below(1.0);
        } else if y < space.low || y == space.low && !outcomes.are_counts() {
            return Tails::below(0.0);
        }
        work::count(TAIL);
        match self.model.family.threshold(y, self.model.size()) {
            Some(threshold) if self.rises => threshold.tails(self.theta).flipped(),
            Some(threshold) => threshold.tails(self.theta),
            None => self.own_tails(y).unwrap_or_else(|| self.summed_tails(y)),
        }
    }

    fn own_tails(&self, y: f64) -> Option<Tails> {
        let family = &self.model.family;
        work::count(4 * TAIL);
        family.tails(y, self.theta, family.argument_for(self.model.size()))
    }

    /// The relative error of the tails, beyond rounding. Those that are integrated from a density have some.
    pub fn error(&self) -> f64 {
        const OF_QUADRATURE: f64 = 1e-9;
        let y = self.model.centre(self.theta);
        let is_exact = self.model.family.threshold(y, self.model.size()).is_some() || self.own_tails(y).is_some();
        if is_exact || self.model.outcomes().are_counts() { 0.0 } else { OF_QUADRATURE }
    }

    /// The tails from the density, over the side of y that is away from the bulk.
    fn summed_tails(&self, y: f64) -> Tails {
        let family = &self.model.family;
        let is_low = y < self.model.centre(self.theta);
        let cut = if self.model.outcomes().are_counts() { y + 0.5 } else { y };
        let furthest = *MAGNITUDES.end();
        let side = if is_low { Interval::new(-furthest, cut) } else { Interval::new(cut, furthest) };
        let side = side.intersect(self.model.support(self.theta));
        let mass = match side.width() >= 0.0 {
            true => family.log_probability(side, self.model.size(), Point::new(self.theta)).exp(),
            false => 0.0,
        };
        // An integral that failed comes back as 0, and must not pass for a tail beside a density that is not.
        let is_lost =
            mass == 0.0 && side.width() > 0.0 && self.model.log_densities(&[cut], Point::new(self.theta))[0] > -600.0;
        let mass = if is_lost && !self.model.outcomes().are_counts() { f64::NAN } else { mass };
        if is_low { Tails::below(mass) } else { Tails::below(mass).flipped() }
    }

    /// The probability of each cell between sorted cuts, from the one whose place is returned. A tail below `floor`
    /// counts as one cell.
    pub fn cells(&self, cuts: &[f64], floor: f64) -> (usize, Vec<f64>) {
        let first = match cuts.len() > FEW_CUTS {
            true => cuts.partition_point(|&cut| self.tails(cut).below <= floor),
            false => 0,
        };
        let (mut before, mut cells) = (Tails::below(0.0), Vec::new());
        for &cut in &cuts[first..] {
            let tails = self.tails(cut);
            if tails.above <= floor {
                break;
            }
            cells.push(before.up_to(tails));
            before = tails;
        }
        cells.push(before.above);
        (first, cells)
    }
}
