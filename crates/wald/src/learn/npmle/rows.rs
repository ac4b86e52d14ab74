//! Sums of likelihood ratios over many rows, a block at a time and with no matrix of rows by atoms.

use super::scales::peak;
use crate::bayes::Masses;
use crate::learn::Units;
use crate::model::OneParameter;
use crate::numeric::chart::Point;
use crate::numeric::search::root_between;
use crate::numeric::vector::{dot, ln};
use crate::numeric::{largest, smallest};
use crate::solver::Measure;
use crate::{Interval, Monitor, Result};
use rayon::prelude::*;
use std::borrow::Cow;
use std::ops::Range;

const BLOCK: usize = 256;
/// The blocks that one thread takes at a time.
const STRETCH: usize = 32;
/// A row is left out where its likelihood is below e to the minus this of its peak. Its term in g at its peak is at
/// most sup g, so what is left out of g is under 3e-20 sup g for each row.
const NEGLIGIBLE: f64 = 45.0;

pub(super) const TOO_FINE: &str = "these rows are so precise, against their spread, that learn(npmle) would need too many \
    point masses; use the default, --prior learn, or --rule raw";

pub(super) struct Rows<'a> {
    family: &'a dyn OneParameter,
    x: Cow<'a, [f64]>,
    size: Cow<'a, [f64]>,
    /// The root of each row's share of the units.
    pub roots: Vec<f64>,
    /// For each block, the values of θ at which it counts. Both ends rise from block to block.
    windows: Vec<Interval>,
    monitor: &'a Monitor,
}

impl<'a> Rows<'a> {
    /// If `sort` says so, the rows are put in order of their peaks, which narrows each block's window.
    pub fn new(
        family: &'a dyn OneParameter,
        units: Units<'a>,
        span: Interval,
        sort: bool,
        monitor: &'a Monitor,
    ) -> Self {
        let roots = match &units.frequency {
            Some(frequency) => each!(frequency, |frequency| (frequency / units.count).sqrt()),
            None => vec![(1.0 / units.count).sqrt(); units.len()],
        };
        if !sort {
            return Self {
                family,
                windows: vec![span; units.len().div_ceil(BLOCK)],
                x: units.x,
                size: units.size,
                roots,
                monitor,
            };
        }
        let mut order: Vec<(f64, usize)> =
            (0..units.len()).map(|row| (peak(family, units.data(row), span), row)).collect();
        order.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let [x, size, roots] = [&units.x[..], &units.size, &roots]
            .map(|column| order.iter().map(|row| column[row.1]).collect::<Vec<f64>>());
        let window = |((x, size), peaks): ((&[f64], &[f64]), &[(f64, usize)])| {
            let at_peak = |i: usize| family.deviance(crate::Data { x: x[i], size: size[i] }, Point::new(peaks[i].0));
            let offsets: Vec<f64> = (0..x.len()).map(at_peak).collect();
            let excess = |theta: f64| {
                (-2.0 * largest(family.log_likelihoods(x, size, &offsets, Point::new(theta))).min(0.0)).sqrt()
                    - (2.0 * NEGLIGIBLE).sqrt()
            };
            let edge = |inner: f64, end: f64| match excess(end) {
                ..=0.0 => end,
                outer => root_between(
                    |theta| Some(excess(theta)).filter(|e| !(0.0..1.0).contains(e)).map_or(0.0, |e| e - 0.5),
                    (inner, excess(inner)),
                    (end, outer),
                    0.0,
                ),
            };
            Interval::new(edge(peaks[0].0, span.low), edge(peaks[peaks.len() - 1].0, span.high))
        };
        let mut windows: Vec<Interval> =
            x.par_chunks(BLOCK).zip(size.par_chunks(BLOCK)).zip(order.par_chunks(BLOCK)).map(window).collect();
        for block in 1..windows.len() {
            let back = windows.len() - 1 - block;
            windows[block].high = windows[block].high.max(windows[block - 1].high);
            windows[back].low = windows[back].low.min(windows[back + 1].low);
        }
        Self { family, x: x.into(), size: size.into(), roots, windows, monitor }
    }

    pub fn len(&self) -> usize {
        self.x.len()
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
            measure.atoms.iter().zip(&measure.weights).map(|(at, w)| (Point::new(*at), w.ln())).collect();
        let mut offsets = vec![0.0; self.len()];
        offsets.par_chunks_mut(BLOCK).enumerate().with_min_len(STRETCH).for_each(|(block, out)| {
            let (rows, near) = (block * BLOCK..block * BLOCK + out.len(), self.within(block, &measure.atoms));
            // The nearest atom on each side keeps q positive under any measure.
            let near = &atoms[near.start.saturating_sub(1)..atoms.len().min(near.end + 1)];
            let masses = Masses::new(self.family, near, &self.x[rows.clone()], &self.size[rows.clone()]);
            out.copy_from_slice(&each!(&self.roots[rows], &masses.log_evidence, |root, log| ln(root) - log));
        });
        Ok(offsets)
    }

    /// u = root × p_θ/q for these rows.
    pub fn ratios(&self, offsets: &[f64], rows: Range<usize>, at: Point, out: &mut [f64]) {
        self.family.likelihoods(&self.x[rows.clone()], &self.size[rows.clone()], &offsets[rows], at, out);
    }

    /// g = Σ root × u at each θ. The rows are cut up in the same way on any number of threads.
    pub fn gradients(&self, offsets: &[f64], thetas: &[f64]) -> Result<Vec<f64>> {
        let mut order: Vec<usize> = (0..thetas.len()).collect();
        order.sort_by(|&a, &b| thetas[a].total_cmp(&thetas[b]));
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
                    self.ratios(offsets, rows.clone(), points[k], &mut u[..rows.len()]);
                    sums[k - first] += vectorised!(dot(&u, &self.roots[rows.clone()]));
                }
            }
            Ok((first, sums))
        };
        let parts: Vec<_> =
            (0..self.windows.len().div_ceil(STRETCH)).into_par_iter().map(stretch).collect::<Result<_>>()?;
        let mut gradients = vec![0.0; thetas.len()];
        for (first, sums) in parts {
            order[first..].iter().zip(sums).for_each(|(&k, sum)| gradients[k] += sum);
        }
        Ok(gradients)
    }
}
