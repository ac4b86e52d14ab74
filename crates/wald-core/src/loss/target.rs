//! The quantity g(θ) that is estimated, and its distribution.

use crate::Result;
use crate::distribution::{Distribution, ROUNDING, Tails};
use crate::expression::{Expr, Function, THETA, crossings, scan};
use crate::numeric::chart::Chart;
use crate::numeric::interval::Interval;
use crate::numeric::search::{rising_root, root_between};
use crate::numeric::{largest, smallest, sorted};
use crate::words::{digits, short};

/// A change in g across a few rounding errors of θ is a jump if it is more than this share of g.
const LEAST_JUMP: f64 = 1e-12;
/// The most rounding errors by which a root that was found on a log scale may miss.
const ROOT_ERRORS: f64 = 256.0;

/// A point clear of the rounding of a kink's place, on one side of it.
pub(super) fn nudged(kink: f64, side: f64) -> f64 {
    kink + side * (4.0 * f64::EPSILON * kink.abs()).max(1e-300)
}

/// g(θ) on a range, cut into stretches on which it is monotone.
#[derive(Clone)]
pub struct Target {
    pub function: Function,
    /// Where g is not smooth.
    pub kinks: Vec<f64>,
    /// Each stretch, with g at a grid of its points.
    stretches: Vec<Stretch>,
    /// The sorted values of g on and beside its kinks. A level on which g rests is among them.
    levels: Vec<f64>,
    /// Whether g at some single point is out of order with its values on both sides.
    spiked: bool,
}

#[derive(Clone)]
struct Stretch {
    range: Interval,
    rising: bool,
    grid: Vec<(f64, f64)>,
}

impl Target {
    pub fn identity() -> Function {
        Function { text: "theta".into(), expr: Expr::variable(THETA) }
    }

    pub fn new(function: Function, range: Interval) -> Result<Self> {
        let g = &function.expr;
        require!(g.uses(THETA), "the target {function} does not depend on theta");
        if g.is_variable(THETA) || range.width() == 0.0 {
            let stretches = vec![Stretch { range, rising: true, grid: Vec::new() }];
            return Ok(Self { function, kinks: Vec::new(), stretches, levels: Vec::new(), spiked: false });
        }
        let (grid, kinks, slope) = (scan(range, 12), g.kinks_in(range), g.derivative(THETA));
        let values = g.over(&grid, &[0.0]);
        let faults = grid.iter().zip(&values).filter(|(theta, value)| value.is_nan() && theta.abs() < 1e2);
        if let Some((theta, _)) = faults.min_by(|a, b| a.0.abs().ln().abs().total_cmp(&b.0.abs().ln().abs())) {
            refuse!(
                "the target {function} is not a number at theta = {}; give a range that avoids this",
                short(*theta)
            );
        }
        let turns = crossings(|theta| slope.over(theta, &[0.0]), &grid);
        let ends = sorted([turns, kinks.clone(), vec![range.low, range.high]].concat());
        let mut stretches: Vec<Stretch> = Vec::new();
        for ends in ends.windows(2) {
            let range = Interval::new(ends[0], ends[1]);
            let (low, high) = (range.low.max(-1e300), range.high.min(1e300));
            let inner = grid.iter().copied().filter(|theta| low < *theta && *theta < high);
            let points = sorted(inner.chain([nudged(low, 1.0), nudged(high, -1.0)]).collect());
            let grid: Vec<_> = points.iter().copied().zip(g.over(&points, &[0.0])).filter(|p| !p.1.is_nan()).collect();
            let (Some(&first), Some(&last)) = (grid.first(), grid.last()) else { continue };
            let rising = last.1 >= first.1;
            match stretches.last_mut() {
                Some(before)
                    if before.rising == rising
                        && before.grid.last().is_some_and(|end| (first.1 >= end.1) == rising) =>
                {
                    before.range.high = range.high;
                    before.grid.extend(grid);
                }
                _ => stretches.push(Stretch { range, rising, grid }),
            }
        }
        require!(!stretches.is_empty(), "the target {function} is not a number anywhere in {range}");
        let across = |at: &f64| {
            let places = [nudged(*at, -1.0), at.next_down(), *at, at.next_up(), nudged(*at, 1.0)];
            g.over(&places.map(|theta| range.clip(theta)), &[0.0])
        };
        let edges = [range.low, range.high].into_iter().filter(|end| end.is_finite() && g.may_jump());
        let across: Vec<Vec<f64>> = kinks.iter().copied().chain(edges).map(|at| across(&at)).collect();
        let backward = |pair: &[f64]| {
            let rise = if stretches[0].rising { pair[1] - pair[0] } else { pair[0] - pair[1] };
            rise < -LEAST_JUMP * (pair[0].abs() + pair[1].abs())
        };
        let spiked = g.may_jump() && across.iter().any(|values| values.windows(2).any(backward));
        let levels = sorted(across.concat().into_iter().filter(|level| level.is_finite()).collect());
        Ok(Self { function, kinks, stretches, levels, spiked })
    }

    pub fn expr(&self) -> &Expr {
        &self.function.expr
    }

    pub fn is_identity(&self) -> bool {
        self.expr().is_variable(THETA)
    }

    /// Whether g rises, if it is monotone.
    pub fn rising(&self) -> Option<bool> {
        (self.stretches.len() == 1 && !self.spiked).then(|| self.stretches[0].rising)
    }

    pub fn at(&self, theta: f64) -> f64 {
        if self.is_identity() { theta } else { self.expr().at(theta, 0.0) }
    }

    /// The least interval that holds every value of g.
    pub fn hull(&self) -> Interval {
        let ends = self.stretches.iter().flat_map(|stretch| [stretch.range.low, stretch.range.high]);
        let inner = self.stretches.iter().flat_map(|stretch| stretch.grid.iter().map(|point| point.1));
        let values: Vec<f64> =
            ends.map(|theta| self.at(theta)).chain(inner).chain(self.levels.iter().copied()).collect();
        Interval::new(smallest(values.iter().copied()), largest(values))
    }

    /// Where, in a stretch, g passes from one side of `value` to the other.
    fn crossing(&self, stretch: &Stretch, value: f64) -> f64 {
        if stretch.grid.is_empty() {
            return if self.is_identity() {
                value
            } else {
                stretch.range.low - f64::from(self.at(stretch.range.low) > value)
            };
        }
        let i = stretch.grid.partition_point(|point| (point.1 > value) != stretch.rising);
        let (Some(&a), Some(&b)) = (stretch.grid.get(i.wrapping_sub(1)), stretch.grid.get(i)) else {
            return if i == 0 { stretch.range.low.next_down() } else { stretch.range.high };
        };
        // The grid's outer steps span hundreds of decades, so those are searched on a log scale.
        let space = if a.0 > 0.0 && b.0 > 10.0 * a.0 { Interval::POSITIVE } else { Interval::LINE };
        let chart = Chart {
            space,
            centre: if a.0.abs() < b.0.abs() { a.0 } else { b.0 },
            scale: a.0.abs().min(b.0.abs()).max(1e-300),
        };
        let excess = |g: f64| if g > value { g - value } else { (g - value).min(-1e-300) };
        let (from, to) = ((chart.coordinate(a.0), excess(a.1)), (chart.coordinate(b.0), excess(b.1)));
        chart.value(root_between(|u| excess(self.at(chart.value(u))), from, to, 1e-16))
    }

    /// The values of θ at which g is `value` or is not smooth.
    pub fn breaks(&self, value: f64) -> Vec<f64> {
        self.crossings(value).chain(self.kinks.iter().copied()).collect()
    }

    /// The sorted values that g may take with a probability above 0: those at θ's atoms, and those on which it rests.
    pub(crate) fn possible_atoms(&self, theta: &Distribution) -> Vec<f64> {
        let atoms: Vec<f64> = theta.atoms().map(|atom| atom.0).collect();
        let at_atoms = if atoms.is_empty() { atoms } else { self.expr().over(&atoms, &[0.0]) };
        sorted([at_atoms, self.levels.clone()].concat())
    }

    /// The values of θ at which g is `value`, or comes nearest to it, one for each stretch.
    pub fn crossings(&self, value: f64) -> impl Iterator<Item = f64> {
        self.stretches.iter().map(move |stretch| self.crossing(stretch, value))
    }

    /// Each roundest θ at which g is `value` to within rounding, with the values of g that rounding leaves open there.
    fn solved(&self, value: f64) -> impl Iterator<Item = (f64, Interval)> {
        self.crossings(value).filter_map(move |root| {
            let miss = |theta: f64| (self.at(theta) - value).abs();
            let allowed = miss(root).max(2.0 * f64::EPSILON * value.abs());
            let round = [(1e12 * root).round() / 1e12 + 0.0, digits(root, 13).parse().unwrap_or(root)];
            let theta = round.into_iter().find(|&theta| miss(theta) <= allowed).unwrap_or(root);
            let near = [nudged(theta, -1.0), theta, nudged(theta, 1.0)].map(|theta| self.at(theta));
            let near = Interval::new(smallest(near), largest(near));
            let jumps = self.expr().may_jump() && near.width() > LEAST_JUMP * (value.abs() + theta.abs());
            let slack = ROOT_ERRORS * (near.width() + f64::EPSILON * value.abs());
            let reached = (near.clip(value) - value).abs() <= slack && slack.is_finite();
            (reached && !jumps).then(|| (theta, near.hull(Interval::new(value, value))))
        })
    }

    /// The values of θ at which g is `value`.
    pub fn solutions(&self, value: f64) -> Vec<f64> {
        if self.is_identity() { vec![value + 0.0] } else { sorted(self.solved(value).map(|found| found.0).collect()) }
    }

    /// The values of g that differ from `value` by the rounding of θ alone. A point mass among them is on it.
    pub fn around(&self, value: f64) -> Interval {
        let exact = Interval::new(value, value);
        if self.is_identity() { exact } else { self.solved(value).fold(exact, |all, (_, near)| all.hull(near)) }
    }

    /// P(g ≤ value) and P(g > value).
    pub fn tails(&self, theta: &Distribution, value: f64) -> Tails {
        if self.is_identity() {
            return theta.tails(value);
        }
        let mut sum = Tails { below: 0.0, above: 0.0 };
        for (atom, weight) in theta.atoms() {
            *(if self.at(atom) <= value { &mut sum.below } else { &mut sum.above }) += weight;
        }
        let parts = theta.parts.iter().filter(|part| part.1.atom().is_none()).cloned().collect();
        let continuous = Distribution { parts, ..*theta };
        for stretch in &self.stretches {
            let cut = stretch.range.clip(self.crossing(stretch, value));
            let [low, cut, high] = [stretch.range.low, cut, stretch.range.high].map(|theta| continuous.tails(theta));
            let sides = Tails { below: low.up_to(cut), above: cut.up_to(high) };
            let sides = if stretch.rising { sides } else { sides.flipped() };
            sum = Tails { below: sum.below + sides.below, above: sum.above + sides.above };
        }
        sum
    }

    /// The quantile of g.
    pub fn quantile(&self, theta: &Distribution, at: Tails) -> f64 {
        // No grid can show what a target that jumps does at a single point, so it is tried at each atom.
        let hidden = self.expr().may_jump() && theta.atoms().next().is_some();
        if let Some(rising) = self.rising().filter(|_| !hidden) {
            return self.at(theta.quantile(if rising { at } else { at.flipped() }));
        }
        let atoms = self.possible_atoms(theta);
        let first = atoms.partition_point(|&g| self.tails(theta, g).past(at) < -ROUNDING);
        if let Some(&atom) = atoms.get(first).filter(|g| self.tails(theta, g.next_down()).past(at) < 0.0) {
            return atom;
        }
        let guesses = sorted([0.05, 0.3, 0.5, 0.7, 0.95].map(|p| self.at(theta.quantile(Tails::below(p)))).to_vec());
        let (middle, spread) = (guesses[guesses.len() / 2], guesses[guesses.len() - 1] - guesses[0]);
        rising_root(|g| self.tails(theta, g).past(at), middle, spread.max(1e-9 * middle.abs()).max(1e-300), 0.0)
    }

    /// The mean and sd of g. One that does not exist is infinite or NaN.
    pub fn moments(&self, theta: &Distribution) -> Result<(f64, f64)> {
        match self.is_identity() {
            true => Ok(theta.moments()),
            false => theta
                .moments_of(self.expr(), &self.kinks)
                .map_err(|e| crate::Error::new(format!("the target {} {e}", self.function))),
        }
    }
}
