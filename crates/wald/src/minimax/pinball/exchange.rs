//! Remez's exchange for a monotone rule.
//!
//! Cut the observations at c, and charge those below as underestimates and those above as overestimates:
//! R_c(θ) = Σ_{x < c} p_θ(x) a (g − d(x)) + Σ_{x > c} p_θ(x) b (d(x) − g). The risk is the largest R_c, and each R_c is
//! linear in the rule and smooth in θ. A rule with m values has m + 1 cuts, and at the optimum all their peaks are
//! level. So the exchange solves for the values that level the R_c at given θ_c, moves each θ_c to its peak, and
//! repeats. The equations are the differences of neighbouring cuts, whose matrix is banded with a heavy diagonal.

use super::histogram::{Bar, Histogram};
use crate::Result;
use crate::numeric::band::{Band, Row};
use crate::numeric::vector::dot;
use crate::numeric::{largest, sorted};
use crate::risk::Nodes;
use crate::rule::{Problem, Steps};
use rayon::prelude::*;
use std::ops::Range;

/// Nodes between two knots of a continuous model: Gauss's four on each side of the cut.
const PER_CELL: usize = 8;

pub(super) struct Exchange<'a> {
    problem: &'a Problem,
    /// The pooled observations at which the rule has a value.
    pub knots: Vec<f64>,
    nodes: Nodes,
    /// 1 if θ rises with the observation, and otherwise −1.
    direction: f64,
    /// The same for the target.
    sign: f64,
    values: Vec<f64>,
    /// θ_c for each cut: before the first knot, between each two, and after the last.
    peaks: Vec<f64>,
}

impl<'a> Exchange<'a> {
    pub fn new(problem: &'a Problem, knots: Vec<f64>) -> Self {
        let (model, range) = (&problem.model, problem.range());
        let raw = |y: f64| model.family.raw(model.data(y));
        let direction = (raw(knots[knots.len() - 1]) - raw(knots[0])).signum();
        let sign = if problem.cost.target.rising() == Some(true) { direction } else { -direction };
        let [first, last] = if direction > 0.0 { [range.low, range.high] } else { [range.high, range.low] };
        let inner = knots.windows(2).map(|pair| range.clip(raw(0.5 * (pair[0] + pair[1]))));
        let peaks = [first].into_iter().chain(inner).chain([last]).collect();
        let values = knots.iter().map(|&y| problem.cost.target.at(range.clip(raw(y)))).collect();
        Self { problem, nodes: Self::nodes(problem, &knots), knots, direction, sign, values, peaks }
    }

    fn nodes(problem: &Problem, knots: &[f64]) -> Nodes {
        if problem.model.outcomes().are_counts() {
            return Nodes::counts(&problem.model, crate::Interval::new(knots[0], knots[knots.len() - 1]), 34.0);
        }
        let middles = knots.windows(2).map(|pair| 0.5 * (pair[0] + pair[1]));
        Nodes::between(&problem.model, &sorted(middles.chain(knots.iter().copied()).collect()), 34.0)
    }

    fn is_discrete(&self) -> bool {
        self.nodes.len() == self.knots.len()
    }

    /// The first node above a cut.
    fn split(&self, cut: usize) -> usize {
        if self.is_discrete() { cut } else { (PER_CELL * cut).saturating_sub(PER_CELL / 2).min(self.nodes.len()) }
    }

    /// The knot at or before a node, and how far the node is toward the next.
    fn place(&self, node: usize) -> (usize, f64) {
        if self.is_discrete() {
            return (node, 0.0);
        }
        let knot = node / PER_CELL;
        (knot, (self.nodes.y[node] - self.knots[knot]) / (self.knots[knot + 1] - self.knots[knot]))
    }

    /// The rule at each node.
    fn actions(&self) -> Vec<f64> {
        let action = |(knot, t): (usize, f64)| match t {
            0.0 => self.values[knot],
            _ => self.values[knot] + t * (self.values[knot + 1] - self.values[knot]),
        };
        (0..self.nodes.len()).map(|node| action(self.place(node))).collect()
    }

    /// ∂R_c/∂d at each node of a window.
    fn charges(&self, cut: usize, theta: f64, window: Range<usize>) -> Vec<f64> {
        let [under, over] = self.problem.cost.slopes(theta);
        let (before, after) = if self.sign > 0.0 { (-under, over) } else { (over, -under) };
        let mut p = self.nodes.probabilities(theta, window.clone());
        let (below, above) = p.split_at_mut(self.split(cut).clamp(window.start, window.end) - window.start);
        below.iter_mut().for_each(|p| *p *= before);
        above.iter_mut().for_each(|p| *p *= after);
        p
    }

    /// R_c(θ).
    fn charged_risk(&self, actions: &[f64], cut: usize, theta: f64, window: Range<usize>) -> f64 {
        let g = self.problem.cost.target.at(theta);
        let errors = each!(&actions[window.clone()], |d| d - g);
        let charges = self.charges(cut, theta, window);
        vectorised!(dot(&charges, &errors))
    }

    /// Collects coefficients on the nodes from `first` on into coefficients on the knots, `own` among them.
    fn gather(&self, first: usize, coefficients: &[f64], own: usize) -> Row {
        let last = (self.place(first + coefficients.len() - 1).0 + 1).min(self.knots.len() - 1).max(own);
        let start = self.place(first).0.min(own);
        let mut entries = vec![0.0; last + 2 - start];
        for (node, coefficient) in (first..).zip(coefficients) {
            let (knot, t) = self.place(node);
            entries[knot - start] += (1.0 - t) * coefficient;
            entries[knot + 1 - start] += t * coefficient;
        }
        entries.pop();
        Row { first: start, entries }
    }

    /// The equation for the change in the values that makes the cuts on either side of a knot level.
    fn equation(&self, actions: &[f64], knot: usize) -> (Row, f64) {
        let thetas = [self.peaks[knot], self.peaks[knot + 1]];
        let [a, b] = thetas.map(|theta| self.nodes.window(theta));
        let window = a.start.min(b.start)..a.end.max(b.end);
        let [before, after] = [0, 1].map(|i| self.charges(knot + i, thetas[i], window.clone()));
        let [g_before, g_after] = thetas.map(|theta| self.problem.cost.target.at(theta));
        // Differences are taken node by node, so that two cuts at one θ cancel exactly.
        let terms = actions[window.clone()].iter().zip(before.iter().zip(&after));
        let rise: f64 = terms.map(|(d, (before, after))| after * (d - g_after) - before * (d - g_before)).sum();
        let mut row = self.gather(window.start, &each!(&after, &before, |a, b| a - b), knot);
        if !window.contains(&self.split(knot)) || self.split(knot + 1) > window.end {
            // No θ in the range can give this observation, which takes the target at the nearer end.
            row = Row { first: knot, entries: vec![1.0] };
            return (row, g_after - self.values[knot]);
        }
        (row, -rise)
    }

    /// The peak of R_c near θ_c, and how much higher it is, as a share.
    fn climb(&self, actions: &[f64], cut: usize) -> (f64, f64) {
        let (range, mut theta) = (self.problem.range(), self.peaks[cut]);
        let mut gain = 0.0;
        for _ in 0..4 {
            let unit = self.problem.model.resolution(theta).min(0.5 * range.width());
            let (step, window) = (1e-3 * unit, self.nodes.window(theta));
            let centre = theta.clamp(range.low + step, range.high - step);
            let risk = |theta: f64| self.charged_risk(actions, cut, range.clip(theta), window.clone());
            let [below, here, above] = [-step, 0.0, step].map(|shift| risk(centre + shift));
            let (slope, bend) = (0.5 * (above - below) / step, (above - here + (below - here)) / (step * step));
            let shift = slope / (-bend).max(slope.abs() / (0.5 * unit)).max(f64::MIN_POSITIVE);
            let next = range.clip(centre + shift);
            gain += (slope * (next - theta)).abs() / here.abs();
            if (std::mem::replace(&mut theta, next) - next).abs() < 0.05 * unit {
                break;
            }
        }
        (theta, gain)
    }

    /// Runs the exchange to a tolerance. Returns, for each knot, the prior's probability at the cuts beyond it.
    pub fn level(&mut self, tolerance: f64) -> Result<Vec<f64>> {
        let mut actions = self.actions();
        for round in 0.. {
            self.problem.monitor.check()?;
            let knots = (0..self.knots.len()).into_par_iter().with_min_len(32);
            let (rows, side): (Vec<Row>, Vec<f64>) = knots.map(|knot| self.equation(&actions, knot)).unzip();
            let band = Band::factor(rows);
            self.values = each!(&self.values, &band.solve(side), |value, change| value + change);
            actions = self.actions();
            let cuts = (0..self.peaks.len()).into_par_iter().with_min_len(32);
            let (mut peaks, gains): (Vec<f64>, Vec<f64>) = cuts.map(|cut| self.climb(&actions, cut)).unzip();
            if std::env::var("TRACE").is_ok() {
                eprintln!("round {round} knots {} gain {:e}", self.knots.len(), largest(gains.clone()));
            }
            if largest(gains) <= tolerance.max(1e-13) || round == 40 {
                // The multipliers make Σ w_c ∂R_c/∂d vanish.
                let all = 0..self.nodes.len();
                let first = self.gather(0, &self.charges(0, self.peaks[0], all), 0);
                return Ok(band.solve_transposed(each!(&first.entries, |entry| -entry)));
            }
            peaks.sort_by(|a, b| (self.direction * a).total_cmp(&(self.direction * b)));
            self.peaks = peaks;
        }
        unreachable!("the loop returns")
    }

    /// The same rule with a knot added in each cell where the straight line may cost more than this share of the risk.
    pub fn refined(&self, roughness: f64) -> Option<Self> {
        let (knots, values, actions) = (&self.knots, &self.values, self.actions());
        let level = self.charged_risk(&actions, 0, self.peaks[0], self.nodes.window(self.peaks[0]));
        let slope = |cell: usize| (values[cell + 1] - values[cell]) / (knots[cell + 1] - knots[cell]);
        let rough = |cell: usize| {
            let beside = [cell.saturating_sub(1), (cell + 1).min(knots.len() - 2)];
            let turn = largest(beside.map(|other| (slope(other) - slope(cell)).abs()));
            let charges = self.charges(cell + 1, self.peaks[cell + 1], PER_CELL * cell..PER_CELL * (cell + 1));
            let charge: f64 = charges.iter().map(|charge| charge.abs()).sum();
            0.05 * charge * turn * (knots[cell + 1] - knots[cell]) > roughness * level
        };
        let (mut finer, mut rule, mut peaks) = (vec![knots[0]], vec![values[0]], vec![self.peaks[0]]);
        for cell in 0..knots.len() - 1 {
            let [before, here, after] = [cell, cell + 1, cell + 2].map(|cut| self.peaks[cut]);
            if rough(cell) {
                finer.push(0.5 * (knots[cell] + knots[cell + 1]));
                rule.push(0.5 * (values[cell] + values[cell + 1]));
                peaks.extend([0.75 * here + 0.25 * before, 0.75 * here + 0.25 * after]);
            } else {
                peaks.push(here);
            }
            finer.push(knots[cell + 1]);
            rule.push(values[cell + 1]);
        }
        peaks.push(self.peaks[knots.len()]);
        let peaks = peaks.into_iter().map(|theta| self.problem.range().clip(theta)).collect();
        (finer.len() > knots.len()).then(|| Self {
            nodes: Self::nodes(self.problem, &finer),
            knots: finer,
            values: rule,
            peaks,
            ..*self
        })
    }

    /// The rule, kept within the target's values and monotone, without knots that change nothing.
    pub fn rule(&self) -> Result<Steps> {
        let hull = self.problem.cost.target.hull();
        let mut values: Vec<f64> = self.values.iter().map(|&value| hull.clip(value)).collect();
        let ends = [self.peaks[0], self.peaks[self.knots.len()]];
        for (knot, value) in values.iter_mut().enumerate() {
            if let Some(end) = ends.iter().find(|&&end| self.peaks[knot] == end && self.peaks[knot + 1] == end) {
                *value = self.problem.cost.target.at(*end);
            }
        }
        let first = values.iter().take_while(|value| **value == values[0]).count() - 1;
        let last = values.len() - values.iter().rev().take_while(|value| **value == values[values.len() - 1]).count();
        let kept = first..=last.max(first);
        Steps::new(self.knots[kept.clone()].to_vec(), values[kept].to_vec())
    }

    /// The least favourable prior, from what [`Self::level`] returned. For a continuous model, a cut's weight is
    /// spread over the θ that its cell estimates.
    pub fn prior(&self, beyond: &[f64]) -> Histogram {
        let (range, target) = (self.problem.range(), &self.problem.cost.target);
        let estimated = |knot: usize| range.clip(target.breaks(self.values[knot])[0]);
        let (mut bars, mut left) = (Vec::new(), 1.0);
        for (cut, &theta) in self.peaks.iter().enumerate() {
            if self.peaks.get(cut + 1) == Some(&theta) {
                continue;
            }
            let rest = beyond.get(cut).copied().unwrap_or(0.0);
            let spreads =
                !self.is_discrete() && range.low < theta && theta < range.high && (1..beyond.len()).contains(&cut);
            let [a, b] = if spreads { [estimated(cut - 1), estimated(cut)] } else { [theta; 2] };
            bars.push(Bar { low: a.min(b), high: a.max(b), mass: left - rest });
            left = rest;
        }
        Histogram::new(bars)
    }
}
