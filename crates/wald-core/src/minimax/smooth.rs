//! Minimax on a closed span under a smooth convex loss, by the solver.

use super::game::{BayesRule, Game};
use super::{Proof, Saddle, folded};
use crate::numeric::largest;
use crate::rule::{Estimator, Form, Problem};
use crate::solver::{Mass, Measure, Objective, Solution, Stop, assess, maximise_near};
use crate::{Interval, Result, Worst};

/// Nodes are refined no further than this many. Only a loss that is not analytic needs anything like it.
const MOST_NODES: usize = 60_000;
/// An error falls fast if finer nodes leave this share of it.
const FAST_FALL: f64 = 0.1;
/// The work of a round on finer nodes, against the last: three times the nodes, and as many more steps if they serve.
const NEXT_ROUND: isize = 9;
/// The shares of the tolerance that go to the solver's gap and to the nodes' error, which counts four times over.
const SOLVER_SHARE: f64 = 0.7;
const QUADRATURE_SHARE: f64 = 0.025;
/// The gap to reach before the nodes have been checked.
const FIRST_AIM: f64 = 2e-2;
/// The widest gap that a later round aims at, whatever the nodes' error.
const ROUGHEST_AIM: f64 = 1e-2;

/// A solved game, and a bound on the error in its gradient from quadrature, truncation and rounding.
pub(super) struct Outcome<'a> {
    pub game: Game<'a>,
    pub solution: Solution<BayesRule>,
    pub error: f64,
}

/// The most that finer nodes change the gradient, at a measure's atoms and at each standard error of the span.
fn discrepancy(game: &Game, finer: &Game, measure: &Measure, bayes: &BayesRule) -> Result<f64> {
    let probes: Vec<f64> = game.grid.iter().step_by(3).chain(&measure.atoms).copied().collect();
    let (coarse, fine) = (game.gradients(bayes, &probes)?, finer.gradients(&finer.state(measure, None)?, &probes)?);
    // A small error is harmless where the gradient is far below its top.
    let top = largest(coarse.iter().copied());
    let harm = |(fine, coarse): (&f64, &f64)| match (fine - coarse).abs() {
        error if error < 1e-3 * top && *coarse < 0.9 * top => 0.0,
        error => error.min(f64::INFINITY),
    };
    Ok(largest(fine.iter().zip(&coarse).map(harm)))
}

/// Solves a game, on finer nodes until the next finer ones change nothing. `near` is the answer to a similar game.
pub(super) fn solve_refining<'a>(
    mut game: Game<'a>,
    mass: Mass,
    start: &Measure,
    mut near: Option<Measure>,
    tolerance: f64,
) -> Result<Outcome<'a>> {
    // A typed loss may not be analytic. It is solved roughly at first, and never past what its nodes can tell.
    let mut aim = if game.is_typed() && !game.nodes().are_every_count() { tolerance.max(FIRST_AIM) } else { tolerance };
    let mut last_change = 0.0;
    loop {
        let left = game.monitor.left();
        let mut solution = match mass == Mass::Unit && game.folds() {
            true => folded::maximise(&game, near.as_ref(), start, SOLVER_SHARE * aim)?,
            false => maximise_near(&game, mass, near.as_ref(), start, SOLVER_SHARE * aim)?,
        };
        if solution.gap > aim.max(game.noise()) && game.afford(0) {
            // A path that starts from the best measure shares out its barrier better.
            let again = maximise_near(&game, mass, None, &solution.measure, SOLVER_SHARE * aim)?;
            solution = if again.gap < solution.gap { again } else { solution };
        }
        // The last step often goes well past its aim, which may spare the next round.
        aim = aim.min((solution.gap / SOLVER_SHARE).max(tolerance));
        let (finer, size) = (game.refined()?, solution.supremum.abs());
        let change = discrepancy(&game, &finer, &solution.measure, &solution.state)?;
        let settled = change <= size * (QUADRATURE_SHARE * tolerance).max(4.0 * game.noise());
        // An error that is falling fast is worth one more step. Any other is worth none that cannot be paid for.
        let before = std::mem::replace(&mut last_change, change);
        let room = if change < FAST_FALL * before { 9 } else { 1 };
        let is_futile = before > 0.0 && room == 1 && game.monitor.left() < NEXT_ROUND * (left - game.monitor.left());
        let finest = finer.nodes().len() > room * MOST_NODES || finer.fineness > 8 || is_futile;
        // The nodes leave ripples in the gradient, which the solver must not be asked to level.
        let ripple = if settled { 0.0 } else { change / size };
        let reachable = tolerance.max(ripple * if finest { 40.0 } else { 8.0 });
        if settled && aim == tolerance || finest && !settled && aim <= 3.0 * reachable || !game.afford(0) {
            if !settled || aim > tolerance {
                solution.stop = if game.afford(0) { Stop::Quadrature } else { Stop::WorkLimit };
            }
            let error = 2.0 * change + game.noise() * size;
            return Ok(Outcome { game, solution, error });
        }
        (aim, near) = (reachable.min(ROUGHEST_AIM).max(tolerance), Some(solution.measure));
        if !settled && !finest {
            game = finer;
        }
    }
}

/// The least favourable prior on a closed span, and its Bayes rule, whose worst case is over that span.
pub(super) fn solve(
    problem: &Problem,
    span: Interval,
    pins: Vec<(f64, f64)>,
    tolerance: f64,
    near: Option<&Saddle>,
) -> Result<(Saddle, Stop)> {
    let mut game = Game::new(problem, span, 0)?;
    game.pins = pins;
    let near = match near.map(|near| &near.rule.form) {
        Some(Form::Atoms(atoms)) => Some(Measure { atoms: atoms.support.clone(), weights: atoms.weights.clone() }),
        _ => None,
    };
    let start = game.opening();
    let Outcome { mut game, solution, error } = solve_refining(game, Mass::Unit, &start, near, tolerance)?;
    let Solution { measure, state, mut level, supremum, stop, .. } = solution;
    let heaviest = (0..measure.atoms.len()).max_by(|&a, &b| measure.weights[a].total_cmp(&measure.weights[b]));
    let risk = (supremum + error).min(f64::INFINITY);
    let worst = Worst::at(measure.atoms[heaviest.unwrap_or(0)], risk, problem.cost.calls_out());
    let (prior, form) = (state.atoms.prior(), game.rule(state));
    if !game.pins.is_empty() {
        // The prior's own Bayes rule is free to do a little better than the pinned one.
        game.pins.clear();
        level = assess(&game, Mass::Unit, measure, tolerance)?.level;
    }
    let proof = Proof::Prior { prior, bayes_risk: (level - error).max(0.0) };
    Ok((Saddle { rule: Estimator::new(problem, form), worst, proof }, stop))
}
