//! What a sequence of values on a geometric ladder tends to.

use crate::numeric::interval::Interval;

/// The limit of `values` with a bound on its error, or infinity if they grow without bound.
/// `noise` is each value's relative rounding error.
pub fn limit(values: &[f64], noise: &[f64]) -> (f64, f64) {
    let n = values.len();
    let error = |i: usize| noise[i] * values[i].abs();
    let rise = |i: usize| values[i] - values[i - 1];
    // Steps that stand clear of the noise and do not shrink add up to infinity.
    let grows =
        n > 4 && (n - 3..n).all(|i| rise(i) > 4.0 * error(i) && rise(i) + 2.0 * error(i) >= 0.9999 * rise(i - 1));
    if grows || values.contains(&f64::INFINITY) {
        return (f64::INFINITY, 0.0);
    }
    // Aitken's Δ² is exact for a power of θ.
    let aitken = |i: usize| match rise(i) / rise(i - 1) {
        ratio if ratio > 0.0 && ratio < 0.98 && rise(i).abs() > 4.0 * error(i) => {
            values[i] + rise(i) * ratio / (1.0 - ratio)
        }
        _ => values[i],
    };
    let judged = (3..n).map(|i| {
        let estimate = aitken(i);
        let expected = Interval::new(values[i].min(estimate), values[i].max(estimate));
        let strays = (i + 1..n).map(|j| (values[j] - expected.clip(values[j])).abs() - 4.0 * error(j));
        let short_of = (estimate - values[n - 1]).abs() - 4.0 * error(n - 1) - 60.0 * rise(n - 1).abs();
        (estimate, strays.fold((estimate - aitken(i - 1)).abs() + error(i), f64::max).max(short_of))
    });
    judged.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((values.last().copied().unwrap_or(0.0), 0.0))
}
