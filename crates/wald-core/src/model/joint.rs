//! Independent observations of one θ that have no sufficient statistic, and so are kept.

use super::{Data, SharedFamily, likelihood_bump};
use crate::Result;
use crate::distribution::Kernel;
use crate::numeric::chart::Points;
use crate::numeric::order::SortOn;
use crate::numeric::vector::dot;
use std::sync::Arc;

/// The rows whose own peaks are searched for modes. A longer sample is searched at this many of its quantiles, and at
/// as many of its most precise rows.
const MOST_PEAKS: usize = 24;
pub(crate) const EXACT_VALUES_DIFFER: &str =
    "this value and an earlier one of its sample are both exact, and differ; correct a standard error of 0";

/// Observations that share a likelihood, as columns.
#[derive(Clone)]
struct Run {
    family: SharedFamily,
    x: Vec<f64>,
    size: Vec<f64>,
    /// How many times each was seen.
    times: Vec<f64>,
}

/// The joint likelihood of a sample, which may have several modes.
#[derive(Clone, Default)]
pub struct Joint {
    runs: Vec<Run>,
    exact: Option<f64>,
}

impl Joint {
    /// Adds an observation that was seen this many times.
    pub fn push(&mut self, family: &SharedFamily, data: Data, times: f64) -> Result<()> {
        if times == 0.0 || data.size == 0.0 {
            return Ok(());
        }
        if data.size == f64::INFINITY {
            let agrees = *self.exact.get_or_insert(data.x) == data.x;
            require!(agrees, "{EXACT_VALUES_DIFFER}");
            return Ok(());
        }
        match self.runs.last_mut().filter(|run| Arc::ptr_eq(&run.family, family)) {
            Some(run) => {
                run.x.push(data.x);
                run.size.push(data.size);
                run.times.push(times);
            }
            None => self.runs.push(Run {
                family: family.clone(),
                x: vec![data.x],
                size: vec![data.size],
                times: vec![times],
            }),
        }
        Ok(())
    }

    /// θ itself, if an observation had no error.
    pub fn exact(&self) -> Option<f64> {
        self.exact
    }

    /// The first observation that says anything.
    pub fn first(&self) -> Option<Data> {
        self.rows().next().map(|row| row.1)
    }

    /// Each observation, with its likelihood and the times that it was seen.
    fn rows(&self) -> impl Iterator<Item = (&SharedFamily, Data, f64)> {
        let row = |run: &Run, i: usize| Data { x: run.x[i], size: run.size[i] };
        self.runs.iter().flat_map(move |run| (0..run.x.len()).map(move |i| (&run.family, row(run, i), run.times[i])))
    }

    /// The number of unit-size observations that the sample is worth.
    pub fn size(&self) -> f64 {
        self.exact.map_or_else(|| self.rows().map(|(_, data, times)| data.size * times).sum(), |_| f64::INFINITY)
    }

    /// Adds minus the sample's deviance at each θ.
    pub fn kernel(&self) -> Kernel {
        let kernels: Vec<Kernel> = self.runs.iter().map(Run::kernel).collect();
        Arc::new(move |points, out| kernels.iter().for_each(|kernel| kernel(points, out)))
    }

    /// The median of the rows' usual estimates, each counted by its precision.
    pub fn usual_estimate(&self) -> f64 {
        self.exact.or_else(|| Some(self.bumps().first()?.0)).unwrap_or(f64::NAN)
    }

    /// Where the likelihood may peak, each place with its width, and then its kinks with a width of 0. The first is
    /// the median of the rows' own peaks, with the standard error of the whole sample.
    pub(crate) fn bumps(&self) -> Vec<(f64, f64)> {
        let peaks = self.rows().map(|(family, data, times)| (likelihood_bump(&**family, data), times));
        let mut peaks: Vec<(f64, f64)> = peaks.map(|((at, width), times)| (at, width / times.sqrt())).collect();
        peaks.retain(|peak| (peak.0 + peak.1).is_finite());
        peaks.sort_on(|peak| peak.0);
        let precision: f64 = peaks.iter().map(|peak| peak.1.powi(-2)).sum();
        let mut left = 0.5 * precision;
        let median = peaks.iter().find(|peak| {
            left -= peak.1.powi(-2);
            left <= 0.0
        });
        let mut bumps: Vec<(f64, f64)> = median.map(|peak| (peak.0, precision.powf(-0.5))).into_iter().collect();
        bumps.extend(peaks.iter().step_by(peaks.len().div_ceil(MOST_PEAKS).max(1)));
        if peaks.len() > MOST_PEAKS {
            peaks.sort_on(|peak| peak.1);
            let typical = peaks[peaks.len() / 2].1;
            bumps.extend(peaks.iter().take(MOST_PEAKS).filter(|peak| peak.1 < 0.5 * typical));
        }
        let kinks =
            self.rows().flat_map(|(family, data, _)| family.kinks_in_theta(data.x, family.argument_for(data.size)));
        bumps.extend(kinks.map(|kink| (kink, 0.0)));
        bumps
    }
}

impl Run {
    fn kernel(&self) -> Kernel {
        let arguments: Vec<f64> = self.size.iter().map(|&size| self.family.argument_for(size)).collect();
        let run = self.clone();
        let general = || Arc::new(move |points: &Points, out: &mut [f64]| run.add(points, out)) as Kernel;
        self.family.joint_log_density(&self.x, &arguments, &self.times).unwrap_or_else(general)
    }

    /// Adds minus the deviance at each θ, in vectors along whichever is longer, the rows or the points.
    fn add(&self, points: &Points, out: &mut [f64]) {
        if self.x.len() > points.len() {
            for (i, out) in out.iter_mut().enumerate() {
                let logs = self.family.log_likelihoods(&self.x, &self.size, &[0.0], points.at(i));
                *out += vectorised!(dot(&logs, &self.times));
            }
            return;
        }
        let mut logs = vec![0.0; points.len()];
        for ((&x, &size), times) in self.x.iter().zip(&self.size).zip(&self.times) {
            logs.fill(0.0);
            self.family.add_log_likelihood(Data { x, size }, points, &mut logs);
            out.iter_mut().zip(&logs).for_each(|(out, log)| *out += times * log);
        }
    }
}
