//! The risk of a monotone rule, as the largest of several smooth functions.
//!
//! Cut the observations at c, and charge those below as underestimates and those above as overestimates:
//! R_c(θ) = Σ_{x < c} p_θ(x) a (g − d(x)) + Σ_{x > c} p_θ(x) b (d(x) − g). The risk is the largest R_c, and each R_c is
//! linear in the rule and smooth in θ. A rule with m values has m + 1 cuts.

use crate::Interval;
use crate::numeric::threads::Share;
use crate::numeric::vector::dot;
use crate::numeric::{largest, sorted};
use crate::risk::{Nodes, TiltedNodes};
use crate::rule::Problem;
use std::ops::Range;

/// Nodes between two knots of a continuous model: Gauss's four on each side of the cut.
const PER_CELL: usize = 8;
/// How far below its peak a log-probability still counts.
pub(super) const DEPTH: f64 = 30.0;
/// The step of the central differences in θ, in resolutions.
const EPSILON: f64 = 2e-4;

/// How far from its own estimates a cut's peak is sought, in resolutions.
const MARGIN: f64 = 0.3;

/// The first and last cuts may serve a long stretch with several peaks, so it is searched in this many parts.
const PARTS: usize = 3;
/// The searches that this adds to the one for each cut.
pub(super) const EXTRA: usize = 2 * (PARTS - 1);
/// A flatter peak counts as having this share of its height, so that the Hessian stays finite.
const LEAST_CURVATURE: f64 = 1e-6;

/// Coefficients on the rule's values, from the knot `first` on.
#[derive(Debug, Clone)]
pub(super) struct Row {
    pub first: usize,
    pub entries: Vec<f64>,
}

impl Row {
    pub fn span(&self) -> Range<usize> {
        self.first..self.first + self.entries.len()
    }

    /// The coefficient on a knot.
    #[inline(always)]
    pub fn at(&self, knot: usize) -> f64 {
        self.entries.get(knot.wrapping_sub(self.first)).copied().unwrap_or(0.0)
    }

    /// The same without the entries at its ends that are below this share of the largest.
    pub fn trimmed(&self, share: f64) -> Self {
        // The order of sizes is that of their bits, whose maximum is found in vector form.
        let top = vectorised!(self.entries.iter().fold(0, |top, entry| entry.abs().to_bits().max(top)));
        let least = share * f64::from_bits(top);
        let start = self.entries.iter().position(|entry| entry.abs() >= least).unwrap_or(0);
        let end = self.entries.iter().rposition(|entry| entry.abs() >= least).unwrap_or(start);
        Self { first: self.first + start, entries: self.entries[start..=end].to_vec() }
    }

    pub fn dot(&self, values: &[f64]) -> f64 {
        vectorised!(dot(&self.entries, &values[self.first..]))
    }
}

/// The top of one R_c.
#[derive(Debug, Clone, Copy)]
pub(super) struct Peak {
    pub cut: usize,
    pub theta: f64,
    pub height: f64,
    /// −R_c″ there. At an end of its stretch, the slope that holds it there counts as curvature too.
    curvature: f64,
    /// Whether R_c is convex there, so that the other end of the stretch may be higher.
    convex: bool,
}

pub(super) struct Cuts<'a> {
    problem: &'a Problem,
    /// The pooled observations at which the rule has a value.
    pub knots: Vec<f64>,
    tilted: TiltedNodes,
    /// The targets at the ends of the range, with that of the least observations first.
    pub ends: [f64; 2],
}

impl<'a> Cuts<'a> {
    /// `grid` crosses the range, a standard error at a time.
    pub fn new(problem: &'a Problem, knots: Vec<f64>, grid: Vec<f64>) -> Self {
        let (model, ends) = (&problem.model, Interval::new(knots[0], knots[knots.len() - 1]));
        let raw = |y: f64| model.family.raw(model.data(y));
        let rising = (raw(ends.high) > raw(ends.low)) == (problem.cost.target.rising() == Some(true));
        let middles = knots.windows(2).map(|pair| 0.5 * (pair[0] + pair[1]));
        let nodes = match model.outcomes().are_counts() {
            true => Nodes::counts(model, ends, DEPTH),
            false => Nodes::between(model, &sorted(middles.chain(knots.iter().copied()).collect()), DEPTH),
        };
        let hull = problem.cost.target.hull();
        Self {
            problem,
            knots,
            tilted: TiltedNodes::new(nodes, grid),
            ends: if rising { [hull.low, hull.high] } else { [hull.high, hull.low] },
        }
    }

    pub fn grid(&self) -> &[f64] {
        &self.tilted.edges
    }

    pub fn is_discrete(&self) -> bool {
        self.tilted.nodes.len() == self.knots.len()
    }

    /// The first node above a cut.
    fn split(&self, cut: usize) -> usize {
        if self.is_discrete() {
            cut
        } else {
            (PER_CELL * cut).saturating_sub(PER_CELL / 2).min(self.tilted.nodes.len())
        }
    }

    /// The knot at or before a node, and how far the node is toward the next.
    fn place(&self, node: usize) -> (usize, f64) {
        if self.is_discrete() {
            return (node, 0.0);
        }
        let knot = node / PER_CELL;
        (knot, (self.tilted.nodes.y[node] - self.knots[knot]) / (self.knots[knot + 1] - self.knots[knot]))
    }

    /// ∂R_c/∂d at each node that matters at a θ nearby.
    fn charges(&self, cut: usize, theta: f64, near: f64) -> Vec<f64> {
        self.charged(cut, theta, self.tilted.window(near), self.tilted.probabilities(theta, near))
    }

    /// The same for a window of nodes with these probabilities.
    fn charged(&self, cut: usize, theta: f64, window: Range<usize>, mut p: Vec<f64>) -> Vec<f64> {
        let [under, over] = self.problem.cost.slopes(theta);
        let (before, after) = if self.ends[0] < self.ends[1] { (-under, over) } else { (over, -under) };
        let (below, above) = p.split_at_mut(self.split(cut).clamp(window.start, window.end) - window.start);
        vectorised!({
            below.iter_mut().for_each(|p| *p *= before);
            above.iter_mut().for_each(|p| *p *= after);
        });
        p
    }

    /// The rule's values, from their rise across each cut.
    pub fn values(&self, rises: &[f64]) -> Vec<f64> {
        let ([first, last], mut risen) = (self.ends, 0.0);
        let total: f64 = rises.iter().sum();
        let value = |rise: &f64| {
            risen += rise;
            first + (last - first) * (risen / total)
        };
        rises[..self.knots.len()].iter().map(value).collect()
    }

    /// The rule at each node.
    fn actions(&self, values: &[f64]) -> Vec<f64> {
        let action = |(knot, t): (usize, f64)| {
            if t == 0.0 { values[knot] } else { values[knot] + t * (values[knot + 1] - values[knot]) }
        };
        (0..self.tilted.nodes.len()).map(|node| action(self.place(node))).collect()
    }

    /// R_c(θ) over the nodes that matter at a θ nearby, for a rule given at each.
    fn risk(&self, actions: &[f64], cut: usize, theta: f64, near: f64) -> f64 {
        let g = self.problem.cost.target.at(theta);
        let (errors, charges) = (each!(&actions[self.tilted.window(near)], |d| d - g), self.charges(cut, theta, near));
        vectorised!(dot(&charges, &errors))
    }

    /// The distance over which R_c can change shape.
    fn unit(&self, theta: f64) -> f64 {
        self.problem.resolution(theta).min(0.5 * self.problem.range().width())
    }

    /// The peak of R_c within a stretch that lies uphill from θ, for a rule given at each node. Within `reach`
    /// resolutions of it, a parabola stands for the curve.
    fn climb(&self, actions: &[f64], cut: usize, range: Interval, start: f64, reach: f64) -> Peak {
        let mut theta = range.clip(start);
        let mut best = Peak { cut, theta, height: f64::NEG_INFINITY, curvature: 0.0, convex: false };
        let mut stride = 0.5;
        for _ in 0..12 {
            let (unit, near) = (self.unit(theta), theta);
            let risk = |theta: f64| self.risk(actions, cut, range.clip(theta), near);
            let step = (EPSILON * unit).min(0.25 * range.width());
            let centre = theta.clamp(range.low + step, range.high - step);
            let [below, here, above] = [-step, 0.0, step].map(|shift| risk(centre + shift));
            if here < best.height {
                (theta, stride) = (0.5 * (theta + best.theta), 0.5 * stride);
                continue;
            }
            let (slope, curvature) = (0.5 * (above - below) / step, (here - above + (here - below)) / (step * step));
            let next = range.clip(centre + slope / curvature.max(slope.abs() / (stride * unit)).max(f64::MIN_POSITIVE));
            if (next - theta).abs() < (2.0 * step).max(reach * unit) {
                let height = here + (next - centre) * (slope - 0.5 * curvature * (next - centre));
                let hold = if range.low < next && next < range.high { 0.0 } else { 2.0 * slope.abs() / range.width() };
                return Peak {
                    cut,
                    theta: next,
                    height,
                    curvature: curvature.max(0.0) + hold,
                    convex: curvature < 0.0,
                };
            }
            (best, theta) =
                (Peak { cut, theta: centre, height: here, curvature: curvature.abs(), convex: false }, next);
        }
        best
    }

    /// The θ whose target this is.
    pub fn estimated(&self, value: f64) -> f64 {
        self.problem.range().clip(self.problem.cost.target.breaks(value)[0])
    }

    /// The top of each R_c, sought from these places. R_c is the risk only between the estimates on either side of the
    /// cut, so the search stays near them. The [`EXTRA`] searches come last.
    pub fn peaks(&self, values: &[f64], starts: &[f64], reach: f64) -> Vec<Peak> {
        let actions = self.actions(values);
        let (range, with_theta) =
            (self.problem.range(), self.problem.cost.target.rising() == Some(self.ends[0] < self.ends[1]));
        let [first, last] = if with_theta { [range.low, range.high] } else { [range.high, range.low] };
        let inner = values.iter().map(|&value| self.estimated(value));
        let edges: Vec<f64> = [first].into_iter().chain(inner).chain([last]).collect();
        let peak = |(search, &start): (usize, &f64)| {
            let (cut, part) = match search.checked_sub(values.len() + 1) {
                None => (search, 0),
                Some(extra) => (extra % 2 * values.len(), 1 + extra / 2),
            };
            let (inner, outer) = if cut == 0 { (edges[1], edges[0]) } else { (edges[cut], edges[cut + 1]) };
            let parts = if cut == 0 || cut == values.len() { PARTS } else { 1 };
            let [a, b] = [part, part + 1].map(|edge| range.clip(inner + (outer - inner) * edge as f64 / parts as f64));
            let margin = |theta: f64| self.problem.resolution(theta) * if part == 0 { MARGIN } else { 0.1 * MARGIN };
            let near = Interval::new(a.min(b) - margin(a.min(b)), a.max(b) + margin(a.max(b))).intersect(range);
            let own = self.climb(&actions, cut, near, start, reach);
            let rivals = [near.low, near.high].into_iter().filter(|&end| own.convex && end != own.theta);
            let higher = |best: Peak, rival: Peak| if rival.height > best.height { rival } else { best };
            rivals.map(|end| self.climb(&actions, cut, near, end, reach)).fold(own, higher)
        };
        starts.iter().enumerate().shared_map(32, peak).collect()
    }

    /// The gradient of a peak's height in the rule's values, and a vector u such that u uᵀ is its Hessian.
    pub fn expansion(&self, peak: &Peak) -> [Row; 2] {
        let (range, unit, window) = (self.problem.range(), self.unit(peak.theta), self.tilted.window(peak.theta));
        let charges = |theta: f64| self.charges(peak.cut, theta, peak.theta);
        let inward = if peak.theta - range.low < range.high - peak.theta { 1.0 } else { -1.0 };
        let (here, beside) = (charges(peak.theta), peak.theta + inward * EPSILON * unit);
        let scale = 1.0
            / (beside - peak.theta)
            / peak.curvature.max(LEAST_CURVATURE * peak.height.abs() / (unit * unit)).sqrt();
        let turn = each!(&charges(beside), &here, |beside, here| (beside - here) * scale);
        [here, turn].map(|coefficients| self.gather(window.start, coefficients))
    }

    /// Collects coefficients on the nodes from `first` on into coefficients on the knots.
    fn gather(&self, first: usize, coefficients: Vec<f64>) -> Row {
        if self.is_discrete() {
            return Row { first, entries: coefficients };
        }
        let start = self.place(first).0;
        let mut entries = vec![0.0; self.place(first + coefficients.len() - 1).0 + 2 - start];
        for (node, coefficient) in (first..).zip(coefficients) {
            let (knot, t) = self.place(node);
            entries[knot - start] += (1.0 - t) * coefficient;
            entries[knot + 1 - start] += t * coefficient;
        }
        Row { first: start, entries }
    }

    /// How far the risk may rise above R_c's peak, where a straight line stands for the rule across the cut's cell.
    pub fn ripple(&self, values: &[f64], cell: usize, theta: f64) -> f64 {
        let knots = &self.knots;
        let slope = |cell: usize| (values[cell + 1] - values[cell]) / (knots[cell + 1] - knots[cell]);
        let beside = [cell.saturating_sub(1), (cell + 1).min(knots.len() - 2)];
        let turn = largest(beside.map(|other| (slope(other) - slope(cell)).abs()));
        let own = PER_CELL * cell..PER_CELL * (cell + 1);
        let charges = self.charged(cell + 1, theta, own.clone(), self.tilted.nodes.probabilities(theta, own));
        0.1 * turn * (knots[cell + 1] - knots[cell]) * charges.iter().map(|charge| charge.abs()).sum::<f64>()
    }
}
