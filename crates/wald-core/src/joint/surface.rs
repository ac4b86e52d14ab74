//! A distribution of two parameters that is known by its log-density, such as the posterior in a conjugate family.

use crate::distribution::{Density, Distribution, Kernel, Part};
use crate::numeric::MAGNITUDES;
use crate::numeric::chart::{Chart, Points};
use crate::numeric::quadrature::Failure;
use crate::{Conjugate, Family, Interval, Result, Tails};
use std::sync::{Arc, Mutex};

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

/// The density that a kernel gives over a range, with no hint of where its mass lies.
fn integrated(kernel: Kernel, range: Interval) -> std::result::Result<Density, Failure> {
    let chart = Chart::new(range);
    Density::new(kernel, range, range, &[(chart.value(0.0), chart.slope(0.0))])
}

/// The log of the integral across the other parameter, where parameter `axis` has this value.
fn across(log_density: &LogDensity, axis: usize, value: f64, other: Interval) -> f64 {
    let log_density = log_density.clone();
    let slice: Kernel = Arc::new(move |points: &Points, out: &mut [f64]| {
        let fixed = vec![value; points.len()];
        let logs = if axis == 0 { log_density(&fixed, &points.value) } else { log_density(&points.value, &fixed) };
        out.iter_mut().zip(logs).for_each(|(out, log)| *out += log);
    });
    match integrated(slice, other) {
        Ok(density) => density.log_mass,
        Err(Failure::Diverges(_)) => f64::INFINITY,
        Err(Failure::Ragged { value, .. }) => value.ln(),
        Err(Failure::Undefined(_)) => f64::NAN,
    }
}

/// Whether mass lies at sizes that no parameter has. It is then finite only because an f64 ends.
fn runs_away(density: &Density) -> bool {
    let beyond = |at: f64| at.abs() > *MAGNITUDES.end() || at.abs() < *MAGNITUDES.start() && density.range.low == 0.0;
    [0.01, 0.99].into_iter().any(|below| beyond(density.central_quantile(Tails::below(below))))
}

fn marginal(log_density: &LogDensity, axis: usize, ranges: [Interval; 2]) -> Result<Density> {
    // Moments, tails and quantiles come back to the same points, and each point costs an integral.
    let (log_density, known) = (log_density.clone(), Mutex::new(rustc_hash::FxHashMap::default()));
    let kernel: Kernel = Arc::new(move |points: &Points, out: &mut [f64]| {
        let known = || known.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        for (out, &value) in out.iter_mut().zip(&points.value) {
            let cached = known().get(&value.to_bits()).copied();
            let log = cached.unwrap_or_else(|| across(&log_density, axis, value, ranges[1 - axis]));
            known().insert(value.to_bits(), log);
            *out += log;
        }
    });
    match integrated(kernel, ranges[axis]) {
        Ok(density) if density.log_mass.is_finite() && !runs_away(&density) => Ok(density),
        Ok(_) | Err(Failure::Diverges(_)) => {
            refuse!(
                "the distribution is improper, since its density has no finite integral above 0; give a stronger prior, or more data"
            )
        }
        _ => refuse!("the density cannot be integrated; check that it is defined wherever the parameters may lie"),
    }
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
        let densities = [marginal(&defined, 0, ranges)?, marginal(&defined, 1, ranges)?];
        let log_mass = densities[0].log_mass;
        require!(
            (log_mass - densities[1].log_mass).abs() < AGREEMENT,
            Limit: "the density cannot be integrated to six digits: it is improper, or too narrow for its distance from \
             0; give a stronger prior, or centre and rescale the data"
        );
        let marginals = densities.map(|density| {
            let range = density.range;
            Distribution::mixture(smallvec::smallvec![(0.0, Part::Density(Arc::new(density)))], range, range).0
        });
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
