//! A table's posteriors scored against later data from the same units.

use super::{Posteriors, Predictive, Sample, over_units};
use crate::numeric::order::SortOn;
use crate::{Belief, Data, Distribution, Interval, Law, Monitor, Prior, Result, SharedFamily};

/// The fewest units whose thirds are scored apart.
const FEWEST_FOR_THIRDS: usize = 9;

/// How some units' later data bear out three forecasts: the estimates, the raw values and the grand mean.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Score {
    /// The number of units.
    pub units: f64,
    /// The root mean squared distance from the later raw values, each weighted by the size of its later data.
    pub rmse: [f64; 3],
    /// The share of later values within their predictive intervals. A raw value's is that of Jeffreys's prior, and the
    /// grand mean's is that of a θ that is known.
    pub coverage: [f64; 3],
}

/// A table's results beside later data.
pub struct Holdout<'a> {
    /// The model of the later data.
    pub family: &'a SharedFamily,
    /// Each unit's posterior.
    pub posteriors: &'a dyn Posteriors,
    /// Its estimate of θ, if that is not the posterior mean.
    pub estimates: Option<&'a [f64]>,
    /// Its raw value.
    pub raw: &'a [f64],
    /// The size of the data behind that.
    pub size: &'a [f64],
    /// How many units it stands for, if not one.
    pub frequency: Option<&'a [f64]>,
    /// Its later data.
    pub later: &'a Sample,
    /// The level of the predictive intervals.
    pub level: f64,
}

impl Holdout<'_> {
    fn times(&self, unit: usize) -> f64 {
        self.frequency.map_or(1.0, |frequency| frequency[unit])
    }

    /// The mean of the raw values, weighted by their sizes.
    fn grand_mean(&self) -> f64 {
        let used = (0..self.raw.len()).filter(|&unit| self.raw[unit].is_finite() && self.size[unit].is_finite());
        let weight = |unit: usize| self.times(unit) * self.size[unit];
        used.clone().map(|unit| weight(unit) * self.raw[unit]).sum::<f64>() / used.map(weight).sum::<f64>()
    }

    /// The data of this size whose raw value is θ.
    fn data_with(&self, theta: f64, size: f64) -> Data {
        let mean = self.family.mean(theta);
        Data { x: if self.family.pooling() == crate::Pooling::Mean { mean } else { mean * size }, size }
    }

    /// Three squared errors and three coverages for each unit. They are NaN for one that cannot be scored.
    fn by_unit(&self, monitor: &Monitor) -> Result<Vec<Vec<f64>>> {
        let (grand_mean, vague) = (self.grand_mean(), Belief::new(&Prior::Jeffreys, self.family, Interval::LINE)?);
        over_units(self.raw.len(), 6, |unit, out| {
            monitor.check()?;
            let (later, raw) = (self.later.data(unit), self.raw[unit]);
            let scored = later.size > 0.0 && later.size.is_finite() && !later.x.is_nan() && raw.is_finite();
            let Some(posterior) = self.posteriors.of(unit)?.filter(|_| scored) else { return Ok(()) };
            let estimate = self.estimates.map_or_else(|| posterior.moments().0, |estimates| estimates[unit]);
            let known = |theta: f64| Distribution::from(Law::Point(theta));
            let alone = vague.posterior(self.data_with(raw, self.size[unit])).unwrap_or_else(|_| known(raw));
            for (i, (forecast, theta)) in
                [(estimate, posterior), (raw, alone), (grand_mean, known(grand_mean))].iter().enumerate()
            {
                let interval = Predictive::new(&**self.family, theta, later.size)?.interval(self.level)?;
                out[i] = (forecast - self.family.raw(later)).powi(2);
                out[3 + i] = f64::from(interval.contains(later.x));
            }
            Ok(())
        })
    }

    /// The score of all units, and those of each third from the least precise up, if they differ in precision.
    pub fn scores(&self, monitor: &Monitor) -> Result<(Score, Vec<Score>)> {
        let columns = self.by_unit(monitor)?;
        let mut units: Vec<usize> = (0..self.raw.len()).filter(|&unit| columns[0][unit].is_finite()).collect();
        require!(!units.is_empty(), "no unit has both earlier and later data, so there is nothing to score");
        units.sort_on(|&at| self.size[at]);
        let score = |units: &[usize]| {
            let mean = |column: &[f64], weight: &dyn Fn(usize) -> f64| {
                units.iter().map(|&unit| weight(unit) * column[unit]).sum::<f64>()
                    / units.iter().map(|&unit| weight(unit)).sum::<f64>()
            };
            Score {
                units: units.iter().map(|&unit| self.times(unit)).sum(),
                rmse: [0, 1, 2].map(|i| mean(&columns[i], &|unit| self.times(unit) * self.later.size[unit]).sqrt()),
                coverage: [3, 4, 5].map(|i| mean(&columns[i], &|unit| self.times(unit))),
            }
        };
        let count = units.len();
        let differ = count >= FEWEST_FOR_THIRDS && self.size[units[0]] < self.size[units[count - 1]];
        let thirds = (0..3).filter(|_| differ).map(|third| score(&units[third * count / 3..(third + 1) * count / 3]));
        Ok((score(&units), thirds.collect()))
    }
}
