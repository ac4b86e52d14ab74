//! r(τ), the minimax risk for a unit normal mean in [−τ, τ], for every τ at once.

use crate::rule::Problem;
use crate::{Interval, Model, Monitor, Normal, Result};
use rayon::prelude::*;
use std::f64::consts::PI;
use std::sync::Arc;

/// Steps in u = τ/(τ + `SCALE`) from 0 to 1.
const STEPS: usize = 72;
const SCALE: f64 = 3.0;
/// Half-widths are solved up to this. The table ends with the limit as τ → ∞.
const WIDEST: f64 = 40.0;

/// A table of k(u), where r = τ²/(1 + τ²) × (1 − k u² (1 − u)²). That is exact to second order at both ends, since
/// r = τ² − τ⁴ + O(τ⁶) and r = 1 − π²/τ² + O(1/τ³), and leaves k smooth.
pub(crate) struct Oracle {
    places: Vec<f64>,
    values: Vec<f64>,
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
    pub fn new(monitor: &Monitor) -> Result<Self> {
        let half_width = |u: f64| SCALE * u / (1.0 - u);
        let mut places: Vec<f64> = (1..STEPS).map(|i| i as f64 / STEPS as f64).collect();
        places.retain(|&u| half_width(u) <= WIDEST);
        let solve = |&u: &f64| {
            let tau = half_width(u);
            let risk = super::solve(&unit_normal(Interval::new(-tau, tau), monitor)?, 1e-7, None)?.bracket();
            Ok(((1.0 - 0.5 * (risk.lower + risk.upper) / linear(tau)) / taper(u), risk.gap()))
        };
        let (values, gaps): (Vec<f64>, Vec<f64>) =
            places.par_iter().with_max_len(1).map(solve).collect::<Result<_>>()?;
        let limit = (PI * PI - 1.0) / (SCALE * SCALE);
        let (places, values) = ([&[0.0], &places[..], &[1.0]].concat(), [&[0.0], &values[..], &[limit]].concat());
        // Leaving a point out more than doubles the error beside it.
        let missed = |i: usize| {
            let without = |all: &[f64]| [&all[..i], &all[i + 1..]].concat();
            let others = Self { places: without(&places), values: without(&values), error: 0.0 };
            0.5 * (others.interpolate(places[i]) - values[i]).abs() * taper(places[i])
        };
        let error = crate::numeric::largest((1..places.len() - 1).map(missed)) + crate::numeric::largest(gaps);
        Ok(Self { places, values, error })
    }

    /// The polynomial through the six nearest points.
    fn interpolate(&self, u: f64) -> f64 {
        let first = self.places.partition_point(|&place| place < u).saturating_sub(3).min(self.places.len() - 6);
        let (places, values) = (&self.places[first..first + 6], &self.values[first..first + 6]);
        let basis =
            |i: usize| (0..6).filter(|&j| j != i).map(|j| (u - places[j]) / (places[i] - places[j])).product::<f64>();
        (0..6).map(|i| values[i] * basis(i)).sum()
    }

    /// r(|b|).
    pub fn risk(&self, b: f64) -> f64 {
        let u = 1.0 / (1.0 + SCALE / b.abs());
        linear(b) * (1.0 - self.interpolate(u) * taper(u))
    }
}
