//! Numerical tools that know no statistics.

#[macro_use]
pub mod vector;
pub mod chart;
pub mod chebyshev;
pub mod curve;
pub mod interval;
pub mod memory;
pub mod modes;
pub mod normal_tail;
pub mod order;
pub mod quadrature;
pub mod reweigh;
pub mod search;
pub mod skyline;
pub mod special;
pub mod threads;
pub mod tiles;
pub mod work;

/// Numbers in data and priors must be 0 or have a size in this range, so that their squares and products are safe.
pub const MAGNITUDES: std::ops::RangeInclusive<f64> = 1e-100..=1e100;

/// Sorts, and drops repeats and NaN.
pub fn sorted(mut points: Vec<f64>) -> Vec<f64> {
    points.retain(|point| !point.is_nan());
    points.sort_by(f64::total_cmp);
    points.dedup();
    points
}

/// `count` evenly spaced points, with both ends.
pub fn spaced(low: f64, high: f64, count: usize) -> Vec<f64> {
    let last = count.max(2) - 1;
    (0..=last).map(|i| if i == last { high } else { low + (high - low) * (i as f64 / last as f64) }).collect()
}

/// The largest value, ignoring NaN.
pub fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(f64::NEG_INFINITY, |most, value| if value > most { value } else { most })
}

/// The smallest value, ignoring NaN.
pub fn smallest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(f64::INFINITY, |least, value| if value < least { value } else { least })
}
