//! Quantiles of mixtures.

use super::{Distribution, Part, Tails};
use crate::numeric::chart::Chart;
use crate::numeric::interval::Interval;
use crate::numeric::search::rising_root;
use crate::numeric::special::normal_below_inverse;

/// A probability reaches a goal that it misses only by rounding.
const ROUNDING: f64 = 4.0 * f64::EPSILON;

impl Distribution {
    /// The least value with at least `at.below` at or below it.
    pub fn quantile(&self, at: Tails) -> f64 {
        match &self.parts[..] {
            [(_, Part::Law(law))] => return self.range.clip(law.quantile(at)),
            [(_, Part::Density(density))] if at.below.min(at.above) >= 1e-3 => return density.central_quantile(at),
            _ => {}
        }
        let mut atoms: Vec<(f64, f64)> = self.atoms().filter(|atom| atom.1 > 0.0).collect();
        atoms.sort_by(|a, b| a.0.total_cmp(&b.0));
        let continuous = self.parts.iter().filter(|part| part.1.atom().is_none() && part.0 > 0.0);
        let Some((_, main)) = continuous.max_by(|a, b| a.0.total_cmp(&b.0)) else {
            return discrete_quantile(&atoms, at);
        };
        if at.below.min(at.above) <= 0.0 {
            return if at.below <= 0.0 { self.range.low } else { self.range.high };
        }
        let first = atoms.partition_point(|atom| self.tails(atom.0).past(at) < -ROUNDING);
        if let Some(&(atom, _)) = atoms.get(first).filter(|atom| self.tails(atom.0.next_down()).past(at) <= 0.0) {
            return atom;
        }
        // Start from the main part's normal approximation on the link scale.
        let (centre, spread) = main.bumps().first().copied().unwrap_or((self.range.clip(0.5), 1.0));
        let chart = Chart { space: self.space, centre, scale: 8.0 * spread };
        let around = chart.around(centre, spread);
        let width = ((around[3] - around[2]) / 3.5).max(1e-15);
        let z = if at.below < at.above { normal_below_inverse(at.below) } else { -normal_below_inverse(at.above) };
        let accuracy = if self.space == Interval::LINE { 1e-13 * width } else { 1e-13 * width.min(1.0) };
        let u = rising_root(|u| self.tails(chart.value(u)).past(at), around[2] + z * width, 0.3 * width, accuracy);
        let value = self.range.clip(chart.value(u));
        if value.is_subnormal() { 0.0 } else { value }
    }
}

/// The quantile of sorted atoms, counted from the end with the smaller tail.
fn discrete_quantile(atoms: &[(f64, f64)], at: Tails) -> f64 {
    let mut sum = 0.0;
    let mut passes = |weight: f64, goal: f64| {
        sum += weight;
        sum >= goal
    };
    let found = match at.below <= at.above {
        true => atoms.iter().find(|atom| passes(atom.1, at.below * (1.0 - ROUNDING))),
        false => atoms.iter().rev().find(|atom| passes(atom.1, at.above * (1.0 + ROUNDING))),
    };
    found.map_or(f64::NAN, |atom| atom.0)
}
