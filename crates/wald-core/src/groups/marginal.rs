//! One unit's posterior, averaged over its group's nodes: a mixture of conjugate laws.

use super::link::{DROP, Lanes, Link, Linked};
use crate::distribution::{Part, mixed_moments};
use crate::numeric::vector::{LANES, exp, ln};
use crate::{Distribution, Interval, Law, Tails};
use std::ops::Range;

/// The grid's step, in sds of the narrowest stratum. A probability is then right to 5e-5.
const STEP: f64 = 0.4;
/// A longer grid than this costs more than the general search.
const MOST_POINTS: usize = 2048;
/// The least tail whose quantile is read from the grid.
pub(super) const LEAST_TAIL: f64 = 1e-3;
/// The most by which the grid's probability may miss 1, if it has resolved the posterior.
const MOST_MISSED: f64 = 2e-5;

#[derive(Default)]
pub(super) struct Marginal {
    pub weights: Vec<f64>,
    pub laws: Vec<Law>,
    /// Each stratum's laws.
    pub strata: Vec<Range<usize>>,
}

impl Marginal {
    fn moments_of(&self, laws: Range<usize>) -> (f64, f64) {
        let total: f64 = self.weights[laws.clone()].iter().sum();
        mixed_moments(&laws.map(|i| (self.weights[i] / total, self.laws[i].moments())).collect::<Vec<_>>())
    }

    pub fn moments(&self) -> (f64, f64) {
        self.moments_of(0..self.laws.len())
    }

    /// Smooths laws that are too narrow for the distance between them. Their means are drawn together until this share
    /// of their variance is gone, and the laws take it up, so the mixture keeps its mean and its variance.
    /// Those in the longer tail take more, which keeps its skewness too, to first order.
    pub fn smooth(&mut self, laws: Range<usize>, share: f64) {
        let total: f64 = self.weights[laws.clone()].iter().sum();
        let mean = |f: &dyn Fn(f64) -> f64| {
            laws.clone().map(|i| self.weights[i] * f(self.laws[i].moments().0)).sum::<f64>() / total
        };
        let centre = mean(&|mean| mean);
        let spread = mean(&|mean| (mean - centre).powi(2));
        let tilt = 0.5 * mean(&|mean| (mean - centre).powi(3)) / (spread * spread).max(f64::MIN_POSITIVE);
        let portion = |mean: f64| (1.0 + tilt * (mean - centre)).max(0.1);
        let added = share * spread / mean(&portion);
        for law in &mut self.laws[laws] {
            let (mean, sd) = law.moments();
            let variance = sd * sd + added * portion(mean);
            let mean = centre + (1.0 - share).sqrt() * (mean - centre);
            let smoothed = match *law {
                Law::Normal { .. } => Law::Normal { mean, sd: variance.sqrt() },
                Law::Gamma { .. } => Law::Gamma { shape: mean * mean / variance, rate: mean / variance },
                Law::InvGamma { .. } => {
                    let shape = mean * mean / variance + 2.0;
                    Law::InvGamma { shape, scale: mean * (shape - 1.0) }
                }
                Law::Beta { .. } => {
                    let total = mean * (1.0 - mean) / variance - 1.0;
                    Law::Beta { alpha: total * mean, beta: total * (1.0 - mean) }
                }
                law => law,
            };
            if smoothed.is_proper() {
                *law = smoothed;
            }
        }
    }

    pub fn distribution(&self, space: Interval) -> Distribution {
        mixture(self.weights.iter().copied().zip(self.laws.iter().copied()), space)
    }

    /// The density on an even grid, if the laws suit one.
    pub(crate) fn tabulated(&self) -> Option<Table> {
        let link = Link::of(self.laws[0])?;
        let mut packs: Vec<Linked> = self.laws.chunks(LANES).map(|laws| link.pack(laws)).collect::<Option<_>>()?;
        let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
        for (pack, weights) in packs.iter_mut().zip(self.weights.chunks(LANES)) {
            let weights = block!(LANES, |i| weights.get(i).copied().unwrap_or(0.0));
            let logs = vectorised!(block!(LANES, |i| ln(weights[i])));
            for (i, log) in logs.into_iter().enumerate().filter(|(_, log)| *log > -DROP) {
                let share = (1.0 + log / DROP).sqrt();
                low = low.min(pack.centre[i] - share * pack.reach[0][i]);
                high = high.max(pack.centre[i] + share * pack.reach[1][i]);
            }
            pack.constant = block!(LANES, |i| pack.constant[i] + logs[i]);
        }
        let sd = |laws: &Range<usize>| {
            let total: f64 = self.weights[laws.clone()].iter().sum();
            let part = |i: usize| (packs[i / LANES].centre[i % LANES], packs[i / LANES].width[i % LANES]);
            let sd = mixed_moments(&laws.clone().map(|i| (self.weights[i] / total, part(i))).collect::<Vec<_>>()).1;
            if matches!(link, Link::Identity(_)) { sd } else { sd.min(0.6) }
        };
        let points = (high - low) / (STEP * crate::numeric::smallest(self.strata.iter().map(sd)));
        let vectors = (points < MOST_POINTS as f64).then(|| (points as usize + 2).div_ceil(LANES))?;
        let step = (high - low) / (vectors * LANES - 1) as f64;
        let mut density = vec![[0.0; LANES]; vectors];
        vectorised!(for (k, density) in density.iter_mut().enumerate() {
            let [s, t] = link.basis(&block!(LANES, |i| low + (k * LANES + i) as f64 * step)).logs;
            let mut sum: Lanes = [0.0; LANES];
            for law in 0..self.laws.len() {
                let (pack, lane) = (&packs[law / LANES], law % LANES);
                let (c, a, b) = (pack.constant[lane], pack.shapes[0][lane], pack.shapes[1][lane]);
                sum = block!(LANES, |i| sum[i] + exp(a.mul_add(s[i], b.mul_add(t[i], c))));
            }
            *density = sum;
        });
        Table::new(link, low, step, density.as_flattened())
    }
}

/// The mixture of laws with these probabilities.
pub(super) fn mixture(laws: impl Iterator<Item = (f64, Law)>, space: Interval) -> Distribution {
    Distribution { parts: laws.map(|(weight, law)| (weight, Part::Law(law))).collect(), range: space, space }
}

/// A distribution function on an even grid of the link scale.
pub(super) struct Table {
    link: Link,
    low: f64,
    step: f64,
    /// The probability below each point, and its derivative in steps.
    points: Vec<(f64, f64)>,
}

impl Table {
    /// It is `None` unless the density integrates to 1, as it does if the grid covers and resolves it.
    fn new(link: Link, low: f64, step: f64, density: &[f64]) -> Option<Self> {
        // The integral over one step, of the quintic through the six nearest points.
        const RULE: [f64; 6] = [11. / 1440., -93. / 1440., 802. / 1440., 802. / 1440., -93. / 1440., 11. / 1440.];
        let padded = [&[0.0; 3], density, &[0.0; 2]].concat();
        let mut below = 0.0;
        let point = |near: &[f64; 6]| {
            below += step * near.iter().zip(RULE).map(|(density, weight)| density * weight).sum::<f64>();
            (below, step * near[3])
        };
        let points: Vec<(f64, f64)> = padded.array_windows().map(point).collect();
        ((below - 1.0).abs() < MOST_MISSED).then_some(Self { link, low, step, points })
    }

    /// By Newton's steps on Hermite's cubic.
    pub fn quantile(&self, at: Tails) -> f64 {
        let goal = at.below * self.points[self.points.len() - 1].0;
        let next = self.points.partition_point(|point| point.0 < goal).clamp(1, self.points.len() - 1);
        let ((first, slope), (second, next_slope)) = (self.points[next - 1], self.points[next]);
        let rise = second - first;
        let (square, cube) = (3.0 * rise - 2.0 * slope - next_slope, slope + next_slope - 2.0 * rise);
        let mut t = (goal - first) / rise;
        for _ in 0..3 {
            let miss = first - goal + t * (slope + t * (square + t * cube));
            t = (t - miss / (slope + t * (2.0 * square + 3.0 * t * cube))).clamp(0.0, 1.0);
        }
        self.link.value(self.low + ((next - 1) as f64 + t) * self.step)
    }
}
