//! Sums of likelihood ratios over many rows, a block at a time and with no matrix of rows by atoms.

use super::kernel::Kernel;
use super::scales::peak;
use crate::learn::{Training, Units};
use crate::numeric::chart::Point;
use crate::numeric::order::SortOn;
use crate::numeric::search::root_between;
use crate::numeric::smallest;
use crate::numeric::threads::Share;
use crate::numeric::vector::{dot, ln};
use crate::solver::Measure;
use crate::{Interval, Monitor, Result};
use rayon::prelude::*;

use std::ops::Range;

const BLOCK: usize = 256;
/// The blocks that one thread takes at a time.
const STRETCH: usize = 32;
/// A row is left out where its likelihood is below e to the minus this of its peak. Its term in g at its peak is at
/// most sup g, so what is left out of g is under 3e-20 sup g for each row.
const NEGLIGIBLE: f64 = 45.0;

pub(super) struct RowKernels<'a> {
    pub kernel: Kernel<'a>,
    /// The root of each row's share of the units. Unsorted rows with equal shares keep one block of them.
    roots: Vec<f64>,
    /// For each block, the values of θ at which it counts. Both ends rise from block to block.
    windows: Vec<Interval>,
    /// Where each row peaks, if they are sorted.
    peaks: Vec<f64>,
    /// The first row of each run that the Hessian takes as one, and then the number of rows. There may be no runs.
    runs: Vec<usize>,
    /// One over the root of each run's share.
    run_scales: Vec<f64>,
    monitor: &'a Monitor,
}

impl<'a> RowKernels<'a> {
    /// If `sort` says so, the rows are put in order of their peaks, which narrows each block's window.
    pub fn new(mut units: Units<'a>, span: Interval, sort: bool, training: &'a Training) -> Self {
        let (family, mut order) = (&**training.family, Vec::new());
        if sort {
            order.extend((0..units.len()).map(|row| (peak(family, units.data(row), span), row)));
            order.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            // The rows may be one group of a table, and keep their shares of the whole.
            units = Units { count: units.count, ..units.subset(order.iter().map(|row| row.1)) };
        }
        let roots = match &units.frequency {
            Some(frequency) => each!(frequency, |frequency| (frequency / units.count).sqrt()),
            None => vec![(1.0 / units.count).sqrt(); if sort { units.len() } else { BLOCK }],
        };
        let kernel = Kernel::new(family, units, training.tolerance);
        let mut windows = vec![span; kernel.len().div_ceil(BLOCK)];
        windows.iter_mut().zip(order.chunks(BLOCK)).enumerate().shared_for_each(1, |(block, (window, peaks))| {
            *window = reach(&kernel, block * BLOCK, &peaks.iter().map(|peak| peak.0).collect::<Vec<f64>>(), span);
        });
        for block in 1..windows.len() {
            let back = windows.len() - 1 - block;
            windows[block].high = windows[block].high.max(windows[block - 1].high);
            windows[back].low = windows[back].low.min(windows[back + 1].low);
        }
        let peaks = order.into_iter().map(|row| row.0).collect();
        Self { kernel, roots, windows, peaks, runs: Vec::new(), run_scales: Vec::new(), monitor: training.monitor }
    }

    /// The same sorted rows, where those that peak within this distance make a run, if that halves their number.
    pub(crate) fn in_runs(self, distance: f64) -> Self {
        let mut runs: Vec<usize> = (0..self.len()).collect();
        runs.dedup_by(|row, first| self.peaks[*row] - self.peaks[*first] < distance);
        if 2 * runs.len() > self.len() {
            return self;
        }
        runs.push(self.len());
        let scale =
            |ends: &[usize]| self.roots[ends[0]..ends[1]].iter().map(|root| root * root).sum::<f64>().powf(-0.5);
        Self { run_scales: runs.windows(2).map(scale).collect(), runs, ..self }
    }

    /// The runs that hold these rows, or the rows themselves if there are no runs, and all the rows in those.
    pub(crate) fn whole_runs(&self, rows: Range<usize>) -> (Range<usize>, Range<usize>) {
        if self.runs.is_empty() {
            return (rows.clone(), rows);
        }
        let first = self.runs.partition_point(|&start| start <= rows.start) - 1;
        let end = self.runs.partition_point(|&start| start < rows.end).max(first);
        (first..end, self.runs[first]..self.runs[end])
    }

    /// The projection of u, for some whole runs, on the vectors that give all of a run's rows one likelihood ratio.
    pub(crate) fn projected(&self, runs: Range<usize>, u: Vec<f64>) -> Vec<f64> {
        let Some(&first) = self.runs.get(runs.start) else { return u };
        let of_run = |run: usize| {
            let rows = self.runs[run]..self.runs[run + 1];
            self.run_scales[run]
                * u[rows.start - first..].iter().zip(&self.roots[rows]).map(|(u, root)| u * root).sum::<f64>()
        };
        runs.map(of_run).collect()
    }

    pub fn len(&self) -> usize {
        self.kernel.len()
    }

    pub fn is_sorted(&self) -> bool {
        !self.peaks.is_empty()
    }

    pub fn roots(&self, rows: Range<usize>) -> &[f64] {
        if self.roots.len() == self.len() { &self.roots[rows] } else { &self.roots[..rows.len()] }
    }

    /// The share of the units in the lightest row.
    pub fn least_share(&self) -> f64 {
        smallest(self.roots.iter().copied()).powi(2)
    }

    /// Those of some sorted values of θ at which a block counts.
    fn within(&self, block: usize, thetas: &[f64]) -> Range<usize> {
        let window = self.windows[block];
        thetas.partition_point(|&theta| theta < window.low)..thetas.partition_point(|&theta| theta <= window.high)
    }

    /// The rows that count at θ.
    pub fn reaching(&self, theta: f64) -> Range<usize> {
        let first = self.windows.partition_point(|window| window.high < theta);
        let end = self.windows.partition_point(|window| window.low <= theta).max(first);
        self.len().min(first * BLOCK)..self.len().min(end * BLOCK)
    }

    /// The multiplications in one Newton step for atoms at these places.
    pub fn work(&self, atoms: &[f64]) -> f64 {
        (0..self.windows.len())
            .map(|block| BLOCK as f64 * (2.0 * self.within(block, atoms).len() as f64).powi(2) / 2.0)
            .sum()
    }

    /// ln(root/q) for each row, where q is its marginal likelihood under the measure.
    pub fn offsets(&self, measure: &Measure) -> Result<Vec<f64>> {
        self.monitor.check()?;
        let atoms: Vec<(Point, f64)> =
            measure.atoms.iter().zip(&measure.weights).map(|(at, w)| (Point::new(*at), *w)).collect();
        let mut offsets = vec![0.0; self.len()];
        offsets.chunks_mut(BLOCK).enumerate().shared_for_each(STRETCH, |(block, out)| {
            let (rows, near) = (block * BLOCK..block * BLOCK + out.len(), self.within(block, &measure.atoms));
            // The nearest atom on each side keeps q positive under any measure.
            let near = &atoms[near.start.saturating_sub(1)..atoms.len().min(near.end + 1)];
            let logs = self.kernel.log_marginals(rows.clone(), near);
            out.copy_from_slice(&each!(self.roots(rows), &logs, |root, log| ln(root) - log));
        });
        Ok(offsets)
    }

    /// u = root × p_θ/q for these rows.
    pub(crate) fn ratios_at(&self, offsets: &[f64], rows: Range<usize>, theta: f64) -> Vec<f64> {
        let mut u = vec![0.0; rows.len()];
        self.kernel.scaled(rows.clone(), &offsets[rows], Point::new(theta), &mut u);
        u
    }

    /// g = Σ root × u at each θ. The rows are cut up in the same way on any number of threads.
    pub fn gradients(&self, offsets: &[f64], thetas: &[f64]) -> Result<Vec<f64>> {
        let mut order: Vec<usize> = (0..thetas.len()).collect();
        order.sort_on(|&at| thetas[at]);
        let sorted: Vec<f64> = order.iter().map(|&k| thetas[k]).collect();
        let points: Vec<Point> = sorted.iter().map(|&theta| Point::new(theta)).collect();
        let stretch = |index: usize| {
            self.monitor.check()?;
            let blocks = index * STRETCH..self.windows.len().min((index + 1) * STRETCH);
            let first = self.within(blocks.start, &sorted).start;
            let (mut sums, mut u) = (vec![0.0; self.within(blocks.end - 1, &sorted).end - first], [0.0; BLOCK]);
            for block in blocks {
                let rows = block * BLOCK..self.len().min((block + 1) * BLOCK);
                for k in self.within(block, &sorted) {
                    self.kernel.scaled(rows.clone(), &offsets[rows.clone()], points[k], &mut u[..rows.len()]);
                    sums[k - first] += vectorised!(dot(&u, self.roots(rows.clone())));
                }
            }
            Ok((first, sums))
        };
        let parts: Vec<_> = (0..self.windows.len().div_ceil(STRETCH)).shared_map(1, stretch).collect::<Result<_>>()?;
        let mut gradients = vec![0.0; thetas.len()];
        for (first, sums) in parts {
            order[first..].iter().zip(sums).for_each(|(&k, sum)| gradients[k] += sum);
        }
        Ok(gradients)
    }
}

/// The values of θ in the span at which any row counts, of those from `first` on that have these sorted peaks.
fn reach(kernel: &Kernel, first: usize, peaks: &[f64], span: Interval) -> Interval {
    let tops: Vec<f64> = peaks.iter().enumerate().map(|(i, &peak)| kernel.log(first + i, Point::new(peak))).collect();
    // By how many standard errors θ is past the reach of every row. Anywhere in the first will do as the edge.
    let excess = |theta: f64| {
        let logs = kernel.logs(first..first + peaks.len(), 0.0, Point::new(theta));
        let fall = smallest(logs.iter().zip(&tops).map(|(log, top)| top - log)).max(0.0);
        let excess = (2.0 * fall).sqrt() - (2.0 * NEGLIGIBLE).sqrt();
        if (0.0..1.0).contains(&excess) { 0.0 } else { excess.min(1e100) - 0.5 }
    };
    let edge = |inner: f64, end: f64| match excess(end) {
        ..=0.0 => end,
        // A likelihood that falls to 0 at a stroke leaves no root to find.
        1e99.. if !kernel.is_continuous() => end,
        outer => root_between(excess, (inner, excess(inner)), (end, outer), 0.0),
    };
    Interval::new(edge(peaks[0], span.low), edge(peaks[peaks.len() - 1], span.high))
}
