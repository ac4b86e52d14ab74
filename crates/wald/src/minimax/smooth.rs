//! Minimax on a closed span under a smooth convex loss, by the solver.

use super::game::{Game, Reply};
use super::{Proof, Saddle};
use crate::numeric::largest;
use crate::rule::{Estimator, Form, Problem};
use crate::solver::{Mass, Measure, Objective, Solution, assess, maximise};
use crate::{Interval, Result, Worst};

/// The nodes are refined at most this often. An analytic loss rarely needs it at all.
const FINEST: i32 = 5;

/// A solved game, and a bound on the error in its gradient from quadrature, truncation and rounding.
pub(super) struct Outcome<'a> {
    pub game: Game<'a>,
    pub solution: Solution<Reply>,
    pub error: f64,
}

/// Solves a game, on finer nodes until the next finer ones change nothing.
pub(super) fn play<'a>(mut game: Game<'a>, mass: Mass, mut start: Measure, tolerance: f64) -> Result<Outcome<'a>> {
    loop {
        let solution = maximise(&game, mass, &start, 0.8 * tolerance)?;
        let atoms = &solution.measure.atoms;
        let probes: Vec<f64> = atoms.windows(2).map(|pair| 0.5 * (pair[0] + pair[1])).chain(atoms.clone()).collect();
        let finer = game.refined()?;
        let fine = finer.gradients(&finer.state(&solution.measure, None)?, &probes)?;
        let coarse = game.gradients(&solution.state, &probes)?;
        let change = largest(fine.iter().zip(coarse).map(|(a, b)| (a - b).abs()).map(|e| e.min(f64::INFINITY)));
        let size = solution.supremum.abs();
        let settled = change <= size * (0.04 * tolerance).max(4.0 * game.noise());
        if settled || game.fineness == FINEST || finer.nodes.len() > 300_000 {
            let error = 2.0 * change + game.noise() * size;
            return Ok(Outcome { game, solution, error });
        }
        (game, start) = (finer, solution.measure);
    }
}

/// The least favourable prior on a closed span, and its Bayes rule, whose worst case is over that span.
pub(super) fn solve(
    problem: &Problem,
    span: Interval,
    pins: Vec<(f64, f64)>,
    tolerance: f64,
    near: Option<&Saddle>,
) -> Result<Saddle> {
    let mut game = Game::new(problem, span, 0)?;
    game.pins = pins;
    let start = match near.map(|near| &near.rule.form) {
        Some(Form::Atoms(atoms)) => Measure { atoms: atoms.support.clone(), weights: atoms.weights.clone() },
        _ => game.opening(),
    };
    let Outcome { mut game, solution, error } = play(game, Mass::Unit, start, tolerance)?;
    let Solution { measure, state, mut level, supremum, .. } = solution;
    let heaviest = (0..measure.atoms.len()).max_by(|&a, &b| measure.weights[a].total_cmp(&measure.weights[b]));
    let worst = Worst {
        risk: if supremum.is_nan() { f64::INFINITY } else { supremum + error },
        theta: measure.atoms[heaviest.unwrap_or(0)],
        attained: true,
        by_search: problem.cost.calls_out(),
    };
    let (prior, form) = (state.atoms.prior(), game.rule(state));
    if !game.pins.is_empty() {
        // The prior's own Bayes rule is free to do a little better than the pinned one.
        game.pins.clear();
        level = assess(&game, Mass::Unit, measure, tolerance)?.level;
    }
    let proof = Proof::Prior { prior, bayes_risk: (level - error).max(0.0) };
    Ok(Saddle { rule: Estimator::new(problem, form), worst, proof })
}
