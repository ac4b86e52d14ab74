//! The distribution function of the observation at one θ.

use crate::numeric::chart::{Chart, Point};
use crate::numeric::quadrature::{ACCURACY, Integrand};
use crate::numeric::work;
use crate::{Interval, Model, Tails};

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
}

impl<'a> Sampled<'a> {
    /// The law at θ.
    pub fn new(model: &'a Model, theta: f64) -> Self {
        Self { model, theta, rises: Self::rises(model) }
    }

    /// The same model's law at another θ.
    pub fn at(&self, theta: f64) -> Self {
        Self { theta, ..*self }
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
        let (share, before) = (y - 0.5 - count, self.whole_tails(count));
        if share == 0.0 {
            return before;
        }
        let after = self.whole_tails(count + 1.0);
        let between = |a: f64, b: f64| (1.0 - share) * a + share * b;
        Tails { below: between(before.below, after.below), above: between(before.above, after.above) }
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
            None => self.summed_tails(y),
        }
    }

    /// The same from the density, over the side of y that is away from the bulk.
    fn summed_tails(&self, y: f64) -> Tails {
        let model = self.model;
        let (chart, mut hints) = model.outcome_chart(self.theta);
        hints.extend(model.kinks(self.theta).into_iter().map(|kink| chart.coordinate(kink)));
        let density: Integrand = &|points, weight| {
            let logs = model.log_densities(&points.value, Point::new(self.theta));
            weight.iter_mut().zip(logs).for_each(|(weight, log)| *weight += log);
            Vec::new()
        };
        let is_low = y < chart.centre;
        let cut = if model.outcomes().are_counts() { y + 0.5 } else { y };
        let side = if is_low { Interval::new(f64::NEG_INFINITY, cut) } else { Interval::new(cut, f64::INFINITY) };
        let side = side.intersect(model.support(self.theta));
        let mass = match side.width() >= 0.0 {
            true if model.outcomes().are_counts() => self.sum_outward(y + f64::from(!is_low), is_low),
            true => model.over_outcomes(density, &chart, &hints, side, ACCURACY).map_or(f64::NAN, |mass| mass.0),
            false => 0.0,
        };
        if is_low { Tails::below(mass) } else { Tails::below(mass).flipped() }
    }

    /// The probability of the counts from this one outward, summed until the rest are lost in rounding.
    fn sum_outward(&self, mut count: f64, downward: bool) -> f64 {
        const BATCH: u32 = 16;
        let (support, step) = (self.model.support(self.theta), if downward { -1.0 } else { 1.0 });
        let mut total = 0.0;
        loop {
            let batch = (0..BATCH).map(|i| count + step * f64::from(i));
            let counts: Vec<f64> = batch.filter(|count| support.contains(*count)).collect();
            let logs = self.model.log_densities(&counts, Point::new(self.theta));
            let added: f64 = logs.into_iter().map(f64::exp).sum();
            work::count(TAIL * counts.len());
            total += added;
            count += step * f64::from(BATCH);
            if added <= f64::EPSILON * total || added.is_nan() {
                return total;
            }
        }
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
