//! A distribution of two parameters that is known by its log-density, such as the posterior in a conjugate family.

use super::slices::{Slices, UNRESOLVED};
use crate::{Conjugate, Distribution, Family, Interval, Result};
use std::sync::Arc;

/// A log-density up to a constant, at each pair from two equally long columns. NaN stands for no density.
pub type LogDensity = Arc<dyn Fn(&[f64], &[f64]) -> Vec<f64> + Send + Sync>;

/// A proper distribution of two parameters, with its marginals.
///
/// ```
/// use wald::{Conjugate, Family, Interval, MeanAndVariance, joint::Surface};
/// let seen = [1.0, 4.0, 2.0, 6.0, 2.0];
/// let posterior = seen.iter().fold(Conjugate::new([0.0; 2], 0.0), |prior, &x| MeanAndVariance.observe(prior, x));
/// let surface = Surface::conjugate(MeanAndVariance.into(), posterior, [Interval::LINE, Interval::POSITIVE])?;
/// assert!((surface.marginal(0).moments().0 - 3.0).abs() < 1e-8);
/// # Ok::<(), wald::Error>(())
/// ```
#[derive(Clone)]
pub struct Surface {
    log_density: LogDensity,
    ranges: [Interval; 2],
    log_mass: f64,
    marginals: [Distribution; 2],
}

impl Surface {
    /// The distribution with this log-density, where each parameter lies in its range.
    pub fn new(log_density: LogDensity, ranges: [Interval; 2]) -> Result<Self> {
        // The two orders of integration must agree to this share.
        const AGREEMENT: f64 = 1e-6;
        let defined: LogDensity = Arc::new(move |first, second| {
            let inside = |i: usize| {
                [first[i], second[i]].iter().zip(ranges).all(|(at, range)| range.low < *at && *at < range.high)
            };
            let logs = log_density(first, second).into_iter().enumerate();
            logs.map(|(i, log)| if inside(i) && log < f64::INFINITY { log } else { f64::NEG_INFINITY }).collect()
        });
        let slices = [0, 1].map(|axis| Slices::new(&defined, axis, ranges));
        // Both are surveyed first, since that is quick and finds most improper densities.
        let extents = [slices[0].extent()?, slices[1].extent()?];
        let (first, log_mass) = slices[0].marginal(&extents[0])?;
        let (second, again) = slices[1].marginal(&extents[1])?;
        require!((log_mass - again).abs() < AGREEMENT, Limit: "{UNRESOLVED}");
        let marginals = [first, second];
        Ok(Self { log_density: defined, ranges, log_mass, marginals })
    }

    /// A conjugate prior or posterior of a family with two parameters.
    pub fn conjugate<F>(family: Arc<F>, belief: Conjugate<F::Statistic>, ranges: [Interval; 2]) -> Result<Self>
    where
        F: Family<Parameter: From<[f64; 2]>, Statistic: Send + Sync> + 'static,
    {
        let at = move |(first, second): (&f64, &f64)| family.log_conjugate(&belief, [*first, *second].into());
        Self::new(Arc::new(move |first, second| first.iter().zip(second).map(&at).collect()), ranges)
    }

    /// The log-density at a point, with its constant.
    pub fn log_density(&self, [first, second]: [f64; 2]) -> f64 {
        let inside = self.ranges[0].contains(first) && self.ranges[1].contains(second);
        if inside { (self.log_density)(&[first], &[second])[0] - self.log_mass } else { f64::NEG_INFINITY }
    }

    /// The distribution of parameter 0 or 1.
    pub fn marginal(&self, parameter: usize) -> &Distribution {
        &self.marginals[parameter]
    }
}
