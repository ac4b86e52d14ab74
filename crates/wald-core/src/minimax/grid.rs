//! Minimax with nature confined to a grid, which grows wherever the risk stands above it.
//!
//! This serves a θ that takes finitely many values. It also serves a density with a corner or a jump at a place that
//! moves with θ. No fixed nodes suit every θ there, but nodes that break at each point of a grid are exact on it.

use super::game::Game;
use super::{Proof, Saddle, Stop};
use crate::loss::Shape;
use crate::numeric::curve::Curve;
use crate::numeric::threads::Share;
use crate::numeric::{largest, sorted, spaced};
use crate::risk::{Nodes, mean};
use crate::rule::{Estimator, Form, Polyline, Problem};
use crate::solver::{Mass, Measure, maximise};
use crate::{Cost, Interval, Loss, Result, Worst};
use std::sync::Arc;

/// The points of the first grid and of the largest. Every pair of points meets in the solver's system.
const FIRST_POINTS: usize = 65;
const MOST_POINTS: usize = 520;
const MOST_ROUNDS: usize = 12;
/// The most pairs of a value of θ and a count.
const MOST_TERMS: f64 = 2e8;
/// The cells of Gauss's rule in a standard deviation, and how far below its peak a log-density is followed.
const CELLS_PER_SD: f64 = 2.0;
const DEPTH: f64 = 34.0;
/// The same for a rule's own values, which serve only a rough answer.
const KNOT_DEPTH: f64 = 7.0;
/// The share of a standard error over which the corners of a loss are rounded.
const ROUNDING: f64 = 0.03;
/// The shares of the tolerance that go to the solver's gap on the grid, and to the search for the worst case.
const SOLVER_SHARE: f64 = 0.3;
const CURVE_SHARE: f64 = 0.02;
/// The relative rounding error of a sum over the nodes.
const NOISE: f64 = 1e-12;

/// Whether a problem on a closed range needs this method.
pub(super) fn is_needed(problem: &Problem) -> bool {
    let model = &problem.model;
    let general = model.family.exponential().is_none();
    model.family.has_discrete_parameter() || model.has_kinks() || general && problem.cost.shape != Shape::Smooth
}

pub(super) fn solve(problem: &Problem, tolerance: f64) -> Result<(Saddle, Stop)> {
    let (range, states) = (problem.range(), problem.states());
    let mut grid = match &states {
        Some(states) => {
            sorted(states.iter().step_by(1 + states.len() / FIRST_POINTS).chain(states.last()).copied().collect())
        }
        None => even_in_standard_errors(problem)?,
    };
    let smooth = match problem.cost.shape {
        Shape::Smooth => problem.clone(),
        // Any rule and prior give a true bracket, and those for squared error are sensible ones.
        Shape::NotConvex => {
            let cost = Cost::new(Loss::Squared, Some(problem.cost.target().clone()), &problem.cost.family, range)?;
            Problem { cost: cost.into(), ..problem.clone() }
        }
        _ => problem.rounded(ROUNDING)?,
    };
    let (mut best, mut stop) = (None, Stop::Quadrature);
    for _ in 0..MOST_ROUNDS {
        let sums = Sums::new(&smooth, &grid, states.as_ref().map_or(grid.len(), Vec::len))?;
        let game = Game::finite(&smooth, grid.clone(), sums.nodes());
        let start = Measure { atoms: grid.clone(), weights: vec![1.0; grid.len()] }.normalised();
        let solution = maximise(&game, Mass::Unit, &start, SOLVER_SHARE * tolerance)?;
        let prior = solution.state.atoms.prior();
        let bayes = Estimator::new(&smooth, game.rule(solution.state));
        let sums = sums.halved();
        let jumps = problem.model.has_moving_support() && problem.model.has_kinks();
        let ramps = jumps.then(|| ramped(&bayes, &grid)).transpose()?;
        if problem.cost.shape != Shape::Smooth {
            let rule = Estimator::new(problem, ramps.map_or_else(|| joined(&bayes, sums.knots(&grid)), Ok)?);
            return Ok((Saddle::new(rule, Proof::of(problem, prior)?)?, Stop::Quadrature));
        }
        let (risks, on_atoms) = {
            let risks_at = sums.risks(&bayes)?;
            (risks_at(states.as_deref().unwrap_or_default())?, risks_at(&solution.measure.atoms)?)
        };
        // What the finer nodes change bounds their own error.
        let level = mean(&solution.measure.weights, &on_atoms);
        let error = (level - solution.level).abs() + NOISE * level;
        let rule = ramps.map_or(bayes, |ramps| Estimator::new(problem, ramps));
        let (theta, risk) = match &states {
            Some(states) => states.iter().copied().zip(risks.iter().copied()).fold((range.low, 0.0), higher),
            None => Curve::bound(sums.risks(&rule)?, &grid, CURVE_SHARE * tolerance, NOISE)?,
        };
        let worst = Worst::at(theta, risk + error, problem.cost.calls_out());
        let found = Saddle { rule, worst, proof: Proof::Prior { prior, bayes_risk: (level - error).max(0.0) } };
        if solution.stop != Stop::Converged {
            stop = solution.stop;
        }
        let count = grid.len();
        grid.extend(match &states {
            Some(states) => peaks_above(level * (1.0 + SOLVER_SHARE * tolerance), states, &risks),
            None => beside_atoms(&grid, &solution.measure.atoms),
        });
        grid = sorted(grid);
        if found.join(&mut best) <= tolerance
            || grid.len() == count
            || grid.len() > MOST_POINTS
            || stop == Stop::WorkLimit
        {
            break;
        }
    }
    let Some(best) = best else { refuse!(Inconsistent: "no rule was found") };
    Ok((best, stop))
}

/// A rule's values at some observations, joined by straight lines.
fn joined(rule: &Estimator, knots: Vec<f64>) -> Result<Form> {
    let actions = rule.actions(&knots)?;
    Ok(Form::Polyline(Arc::new(Polyline::new(knots, actions)?)))
}

/// Where the density jumps, the Bayes rule is a step at each atom. Steps that stand for a smooth rise do better as a
/// ramp, so each cell gets the lesser of the slopes on its two sides, which leaves a lone jump as it is.
fn ramped(rule: &Estimator, grid: &[f64]) -> Result<Form> {
    let edges = sorted(grid.iter().flat_map(|&theta| rule.problem.model.kinks(theta)).collect());
    let (first, last) = (edges[0], edges[edges.len() - 1]);
    let y: Vec<f64> = [first.next_down()].into_iter().chain(middles(&edges)).chain([last.next_up()]).collect();
    let d = rule.actions(&y)?;
    let mut knots = vec![(y[0], d[0])];
    for (i, cell) in (1..).zip(edges.windows(2)) {
        let [before, after] = [i - 1, i].map(|j| (d[j + 1] - d[j]) / (y[j + 1] - y[j]));
        let slope = before.clamp(after.min(0.0), after.max(0.0));
        knots.extend([cell[0], cell[1].next_down()].map(|x| (x, d[i] + slope * (x - y[i]))));
    }
    let (y, d) = knots.into_iter().chain([(last, d[d.len() - 1])]).unzip();
    Ok(Form::Polyline(Arc::new(Polyline::new(y, d)?)))
}

fn higher(a: (f64, f64), b: (f64, f64)) -> (f64, f64) {
    if b.1 > a.1 { b } else { a }
}

fn middles(edges: &[f64]) -> impl Iterator<Item = f64> {
    edges.windows(2).map(|cell| 0.5 * (cell[0] + cell[1]))
}

/// The first grid on a continuum.
fn even_in_standard_errors(problem: &Problem) -> Result<Vec<f64>> {
    let range = problem.range();
    let Some(coarse) = problem.model.march(range.low, range.high, 1.0, FIRST_POINTS) else {
        refuse!(Limit: "under {} the range may span at most {FIRST_POINTS} standard errors; narrow it", problem.model)
    };
    let parts = (FIRST_POINTS / (coarse.len() - 1)).max(1);
    Ok(sorted(coarse.windows(2).flat_map(|cell| spaced(cell[0], cell[1], parts + 1)).collect()))
}

/// The values of θ at which the risk has a peak above a ceiling.
fn peaks_above(ceiling: f64, states: &[f64], risks: &[f64]) -> Vec<f64> {
    let is_peak = |i: usize| risks[i] >= largest(risks[i.saturating_sub(1)..risks.len().min(i + 2)].iter().copied());
    (0..risks.len()).filter(|&i| risks[i] > ceiling && is_peak(i)).map(|i| states[i]).collect()
}

/// The middle of each cell that has an atom at an end.
fn beside_atoms(grid: &[f64], atoms: &[f64]) -> Vec<f64> {
    grid.windows(2).filter(|cell| cell.iter().any(|end| atoms.contains(end))).flat_map(middles).collect()
}

/// Sums over the observations: every count, or Gauss's rule on cells that break where the density does on a grid.
struct Sums<'a> {
    problem: &'a Problem,
    /// The cells' edges, or the first and last counts.
    edges: Vec<f64>,
}

impl<'a> Sums<'a> {
    /// For sums at so many values of θ.
    fn new(problem: &'a Problem, grid: &[f64], values: usize) -> Result<Self> {
        let (model, span) = (&problem.model, Interval::new(grid[0], grid[grid.len() - 1]));
        if !model.outcomes().are_counts() {
            let kinks = grid.iter().flat_map(|&theta| model.kinks(theta));
            return Ok(Self { problem, edges: sorted(kinks.chain(model.cells(span, CELLS_PER_SD, DEPTH)).collect()) });
        }
        let counts = model.likely_over(span, DEPTH);
        require!(
            counts.width() * values as f64 <= MOST_TERMS,
            Limit: "{model} on {span} has more than the limit of {MOST_TERMS} pairs of a theta and a count; narrow the range"
        );
        Ok(Self { problem, edges: vec![counts.low, counts.high] })
    }

    fn are_counts(&self) -> bool {
        self.problem.model.outcomes().are_counts()
    }

    fn halved(self) -> Self {
        if self.are_counts() {
            return self;
        }
        Self { edges: sorted(middles(&self.edges).chain(self.edges.clone()).collect()), ..self }
    }

    fn nodes(&self) -> Nodes {
        let model = &self.problem.model;
        match self.are_counts() {
            true => Nodes::counts(model, Interval::new(self.edges[0], self.edges[1]), DEPTH),
            false => Nodes::between(model, &self.edges, DEPTH),
        }
    }

    /// Each count, or each edge short of the far tails.
    fn knots(&self, grid: &[f64]) -> Vec<f64> {
        let likely = self.problem.model.likely_over(Interval::new(grid[0], grid[grid.len() - 1]), KNOT_DEPTH);
        if self.are_counts() {
            self.nodes().y
        } else {
            self.edges.iter().copied().filter(|&y| likely.contains(y)).collect()
        }
    }

    /// The risks of a rule that is smooth in each cell. Off the grid, the cells that hold the density's kinks are split.
    fn risks(&self, rule: &Estimator) -> Result<impl Fn(&[f64]) -> Result<Vec<f64>>> {
        let Problem { model, cost, monitor } = self.problem;
        let nodes = self.nodes();
        let actions = rule.actions(&nodes.y)?;
        let sum = move |theta: f64, nodes: &Nodes, actions: &[f64]| {
            mean(&nodes.probabilities(theta, 0..nodes.len()), &cost.expr.over(&[theta], actions))
        };
        let risk = move |&theta: &f64| {
            let over = |edges: &[f64]| {
                let nodes = Nodes::between(model, edges, DEPTH);
                rule.actions(&nodes.y).map(|actions| sum(theta, &nodes, &actions))
            };
            let kinks = if self.are_counts() { Vec::new() } else { sorted(model.kinks(theta)) };
            let cell_of = |y: f64| self.edges.partition_point(|&edge| edge < y);
            let mut risk = sum(theta, &nodes, &actions);
            for inside in kinks.chunk_by(|&a, &b| cell_of(a) == cell_of(b)) {
                if let Some(cell) = self.edges.get(cell_of(inside[0]).wrapping_sub(1)..=cell_of(inside[0])) {
                    risk += over(&sorted([cell, inside].concat()))? - over(cell)?;
                }
            }
            Ok(risk)
        };
        Ok(move |thetas: &[f64]| monitor.check().and_then(|()| thetas.iter().shared_map(64, &risk).collect()))
    }
}
