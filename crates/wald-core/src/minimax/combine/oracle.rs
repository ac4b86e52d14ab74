//! r(τ), the minimax risk for a unit normal mean in [−τ, τ], for every τ at once.

use crate::numeric::largest;
use crate::numeric::order::SortOn;
use crate::numeric::threads::Share;
use crate::rule::Problem;
use crate::{Interval, Model, Monitor, Normal, Result};
use std::f64::consts::PI;
use std::sync::Arc;

/// The first steps in u = τ/(τ + `SCALE`) from 0 to 1.
const STEPS: usize = 45;
const MOST_HALVINGS: usize = 12;
const SCALE: f64 = 3.0;
/// Half-widths are solved up to this. The table ends with the limit as τ → ∞.
const WIDEST: f64 = 40.0;

/// A table of k(u), where r = τ²/(1 + τ²) × (1 − k u² (1 − u)²). That is exact to second order at both ends, since
/// r = τ² − τ⁴ + O(τ⁶) and r = 1 − π²/τ² + O(1/τ³), and leaves k smooth.
pub struct Oracle {
    points: Vec<(f64, f64)>,
    /// An estimate of the largest relative error.
    pub error: f64,
}

/// A unit normal mean under squared error.
pub(crate) fn unit_normal(range: Interval, monitor: &Monitor) -> Result<Problem> {
    Ok(Problem::squared(Model::new(Arc::new(Normal), 1.0)?, range)?.watched(monitor))
}

fn linear(tau: f64) -> f64 {
    1.0 / (1.0 + 1.0 / (tau * tau))
}

fn taper(u: f64) -> f64 {
    (u * (1.0 - u)).powi(2)
}

impl Oracle {
    /// The table, refined until its relative error is about this or less. r″ jumps wherever the least favourable prior
    /// gains an atom, so points gather there.
    pub fn new(accuracy: f64, monitor: &Monitor) -> Result<Self> {
        let half_width = |u: f64| SCALE * u / (1.0 - u);
        let solve = |&u: &f64| {
            let tau = half_width(u);
            let risk = crate::minimax::solve(&unit_normal(Interval::new(-tau, tau), monitor)?, 0.05 * accuracy, None)?
                .bracket();
            Ok(((u, (1.0 - 0.5 * (risk.lower + risk.upper) / linear(tau)) / taper(u)), risk.gap()))
        };
        let mut table = Self { points: vec![(0.0, 0.0), (1.0, (PI * PI - 1.0) / (SCALE * SCALE))], error: 0.0 };
        let (mut fresh, mut gap): (Vec<f64>, f64) = ((1..STEPS).map(|i| i as f64 / STEPS as f64).collect(), 0.0);
        for _ in 0..MOST_HALVINGS {
            fresh.retain(|&u| half_width(u) <= WIDEST);
            let solved: Vec<_> = fresh.iter().shared_map(1, solve).collect::<Result<_>>()?;
            gap = largest(solved.iter().map(|found| found.1)).max(gap);
            table.points.extend(solved.iter().map(|found| found.0));
            table.points.sort_on(|item| item.0);
            let misses: Vec<f64> = (0..table.points.len()).map(|i| table.miss(i)).collect();
            table.error = largest(misses.iter().copied()) + gap;
            let cells = table.points.windows(2).zip(misses.windows(2));
            let rough = cells.filter(|(_, misses)| misses[0].max(misses[1]) > accuracy);
            fresh = rough.map(|(cell, _)| 0.5 * (cell[0].0 + cell[1].0)).collect();
        }
        Ok(table)
    }

    /// The relative error beside a point, which is well under that of leaving the point out.
    fn miss(&self, i: usize) -> f64 {
        let (u, value) = self.points[i];
        let others = Self { points: [&self.points[..i], &self.points[i + 1..]].concat(), error: 0.0 };
        0.5 * (others.interpolate(u) - value).abs() * taper(u)
    }

    /// The cubic through the four nearest points.
    fn interpolate(&self, u: f64) -> f64 {
        let first = self.points.partition_point(|point| point.0 < u).saturating_sub(2).min(self.points.len() - 4);
        let near = &self.points[first..first + 4];
        let basis = |own: f64| near.iter().filter(|p| p.0 != own).map(|p| (u - p.0) / (own - p.0)).product::<f64>();
        near.iter().map(|(place, value)| value * basis(*place)).sum()
    }

    /// r(|b|).
    pub fn risk(&self, b: f64) -> f64 {
        let u = 1.0 / (1.0 + SCALE / b.abs());
        linear(b) * (1.0 - self.interpolate(u) * taper(u))
    }
}
