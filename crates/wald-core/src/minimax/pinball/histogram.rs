//! A prior made of points and flat stretches, and its Bayes risk under a pinball loss.

use crate::numeric::chart::{Point, Points};
use crate::numeric::curve::{Curve, Goal};
use crate::numeric::order::SortOn;
use crate::numeric::quadrature::gauss;
use crate::numeric::search::root_between;
use crate::numeric::sorted;
use crate::numeric::threads::Share;
use crate::numeric::vector::exp;
use crate::rule::Problem;
use crate::{Interval, Law, Prior, Result};

/// The relative rounding error of a least posterior loss.
const ROUNDING: f64 = 1e-12;
/// The error of a continuous model's Bayes risk: a small part of its default tolerance.
const ACCURACY: f64 = 2e-8;
/// How closely an action is placed in its bar. The loss errs by the square of this.
const PLACE: f64 = 1e-5;

/// Mass spread evenly from `low` to `high`, which may be one point.
#[derive(Debug, Clone, Copy)]
pub(super) struct Bar {
    pub low: f64,
    pub high: f64,
    pub mass: f64,
}

impl Bar {
    /// Places and masses that integrate over the part of the bar between two shares of its width.
    fn nodes(&self, from: f64, to: f64) -> [(f64, f64); 4] {
        gauss(from, to).map(|(t, weight)| (self.place(t), self.mass * weight))
    }

    fn place(&self, share: f64) -> f64 {
        (self.low + share * (self.high - self.low)).min(self.high)
    }
}

/// Sorted bars that do not overlap, with a total mass of 1.
pub(super) struct Histogram(Vec<Bar>);

/// Masses at places, with what the loss needs to know about each.
struct Charged {
    points: Points,
    target: Vec<f64>,
    /// The mass times the loss's slope under the target, and over it.
    charges: [Vec<f64>; 2],
}

impl Charged {
    fn new(problem: &Problem, nodes: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let (theta, mass): (Vec<f64>, Vec<f64>) = nodes.into_iter().unzip();
        let slopes: Vec<[f64; 2]> = theta.iter().map(|&theta| problem.cost.slopes(theta)).collect();
        let charges = [0, 1].map(|side| slopes.iter().zip(&mass).map(|(slopes, mass)| slopes[side] * mass).collect());
        Self { target: problem.cost.target.expr().over(&theta, &[0.0]), points: Points::new(theta), charges }
    }

    /// The density of an observation at each place.
    fn densities(&self, problem: &Problem, y: f64) -> Vec<f64> {
        let model = &problem.model;
        let mut logs = vec![model.family.log_peak(y, model.size()); self.target.len()];
        model.family.add_log_likelihood(model.data(y), &self.points, &mut logs);
        each!(&logs, |log| exp(log))
    }

    /// Σ mass × density × L(θ, d).
    fn loss(&self, densities: &[f64], action: f64, among: impl Iterator<Item = usize>) -> f64 {
        let term = |i: usize| {
            let error = action - self.target[i];
            densities[i] * error.abs() * self.charges[usize::from(error > 0.0)][i]
        };
        among.map(term).sum()
    }
}

impl Histogram {
    pub fn new(mut bars: Vec<Bar>) -> Self {
        bars.retain(|bar| bar.mass > 0.0);
        bars.sort_on(|item| item.low + item.high);
        let (total, mut edge) = (bars.iter().map(|bar| bar.mass).sum::<f64>(), f64::NEG_INFINITY);
        for bar in &mut bars {
            *bar = Bar { low: bar.low.max(edge), high: bar.high.max(edge), mass: bar.mass / total };
            edge = bar.high;
        }
        bars.dedup_by(|next, bar| {
            let same = (next.low, next.high) == (bar.low, bar.high);
            bar.mass += if same { next.mass } else { 0.0 };
            same
        });
        Self(bars)
    }

    pub fn prior(&self) -> Prior {
        if self.0.iter().all(|bar| bar.low == bar.high) {
            let (support, weights) = self.0.iter().map(|bar| (bar.low, bar.mass)).unzip();
            return Prior::Discrete { support, weights };
        }
        let part = |bar: &Bar| match bar.low == bar.high {
            true => (bar.mass, Law::Point(bar.low).into()),
            false => (bar.mass, Prior::Uniform(Interval::new(bar.low, bar.high))),
        };
        Prior::Mixture(self.0.iter().map(part).collect())
    }

    /// ∫ min_d ∫ p_θ(x) L(θ, d) dΛ dx over the observations between the first and last knots, less its error.
    pub fn bayes_risk(&self, problem: &Problem, knots: &[f64]) -> Result<f64> {
        // Runs of bars, so that an observation need only meet those near it.
        let runs: Vec<(&[Bar], Charged)> = (self.0.chunks(32))
            .map(|bars| (bars, Charged::new(problem, bars.iter().flat_map(|bar| bar.nodes(0.0, 1.0)))))
            .collect();
        let losses = |y: &[f64]| -> Result<Vec<f64>> {
            problem.monitor.check()?;
            Ok(y.iter().shared_map(32, |&y| least_loss(problem, &runs, y)).collect())
        };
        if problem.model.outcomes().are_counts() {
            return Ok(losses(knots)?.iter().sum::<f64>() * (1.0 - ROUNDING));
        }
        let breaks = sorted(knots.iter().step_by(24).chain(knots.last()).copied().collect());
        let curve = Curve::fit(losses, &breaks, Goal::Area(ACCURACY / breaks.len() as f64), ROUNDING)?;
        Ok(curve.integral() - curve.panels.iter().map(|panel| panel.error * panel.width()).sum::<f64>())
    }
}

/// The marginal density of an observation times its least posterior expected loss.
fn least_loss(problem: &Problem, runs: &[(&[Bar], Charged)], y: f64) -> f64 {
    let (family, data) = (&problem.model.family, problem.model.data(y));
    let (raw, at_best) =
        (problem.range().clip(family.raw(data)), |theta: f64| family.deviance(data, Point::new(theta)));
    let floor = at_best(raw) + 40.0;
    let near = runs.iter().filter(|(bars, _)| at_best(raw.clamp(bars[0].low, bars[bars.len() - 1].high)) < floor);
    let near: Vec<(&[Bar], &Charged, Vec<f64>)> =
        near.map(|(bars, masses)| (*bars, masses, masses.densities(problem, y))).collect();
    // As d passes a mass in rising θ, the slope of the expected loss goes up by both of its charges.
    let before = usize::from(problem.cost.target.rising() != Some(true));
    let charge = |masses: &Charged, densities: &[f64], side: usize, nodes: std::ops::Range<usize>| -> f64 {
        nodes.map(|i| densities[i] * masses.charges[side][i]).sum()
    };
    let both = |masses: &Charged, p: &[f64], nodes: std::ops::Range<usize>| {
        charge(masses, p, 0, nodes.clone()) + charge(masses, p, 1, nodes)
    };
    let mut slope: f64 = -near.iter().map(|(_, masses, p)| charge(masses, p, before, 0..p.len())).sum::<f64>();
    let mut bars = near.iter().enumerate().flat_map(|(run, near)| (0..near.0.len()).map(move |bar| (run, bar)));
    let mut rise = 0.0;
    let turning = bars.find(|&(run, bar)| {
        rise = both(near[run].1, &near[run].2, 4 * bar..4 * bar + 4);
        slope += rise;
        slope >= 0.0
    });
    let Some((run, index)) = turning else { return 0.0 };
    let bar = near[run].0[index];
    let slope_at = |share: f64| {
        let part = Charged::new(problem, bar.nodes(0.0, share));
        slope - rise + both(&part, &part.densities(problem, y), 0..4)
    };
    let share =
        if bar.low == bar.high { 0.5 } else { root_between(slope_at, (0.0, slope - rise), (1.0, slope), PLACE) };
    let action = problem.cost.target.at(bar.place(share));
    let halves = Charged::new(problem, bar.nodes(0.0, share).into_iter().chain(bar.nodes(share, 1.0)));
    let others = near
        .iter()
        .enumerate()
        .map(|(own, (_, masses, p))| masses.loss(p, action, (0..p.len()).filter(|i| own != run || i / 4 != index)));
    others.sum::<f64>() + halves.loss(&halves.densities(problem, y), action, 0..8)
}
