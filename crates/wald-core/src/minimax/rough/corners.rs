//! Minimax under a convex loss with corners, which are rounded off for the solver.

use crate::loss::Shape;
use crate::minimax::game::Game;
use crate::minimax::smooth::solve_refining;
use crate::minimax::{Proof, Saddle};
use crate::numeric::threads::Share;
use crate::numeric::work::SECOND;
use crate::numeric::{largest, smallest};
use crate::risk::{MOST_WORK, Nodes};
use crate::rule::{Estimator, Form, Polyline, Problem};
use crate::solver::{Mass, Measure};
use crate::{Belief, Cost, Function, Loss, Prior, Result};
use std::sync::Arc;

/// The size of the largest rounded loss, and the most work on all the stages.
const MOST_NODES: usize = 3000;
const MOST_ON_STAGES: usize = 3 * SECOND / 2;

/// A rule's values on some nodes and a prior, judged under the problem's own loss.
fn judge(problem: &Problem, y: Vec<f64>, actions: Vec<f64>, measure: Measure) -> Result<Saddle> {
    let rule = Estimator::new(problem, Form::Polyline(Arc::new(Polyline::new(y, actions)?)));
    let prior = Prior::Discrete { support: measure.atoms, weights: measure.weights };
    let Problem { model, cost, monitor } = &problem.allowing(MOST_WORK);
    let belief = Belief::new(&prior, model.family(), cost.range)?;
    // The least posterior loss has kinks, so the trapezoid rule's error is taken from three coarser rules.
    let nodes =
        Nodes::covering(model, cost.range, if model.outcomes().are_counts() { f64::INFINITY } else { 48.0 }, 30.0)?;
    let term = |j: usize| match belief.update(nodes.data(j), true) {
        Ok((posterior, evidence)) => {
            Ok((nodes.offset[j] + evidence).exp() * monitor.metered(1, || cost.decide(&posterior))?.expected_loss)
        }
        Err(_) => problem.monitor.check().map(|()| 0.0),
    };
    let terms: Vec<f64> = (0..nodes.len()).shared_map(1, term).collect::<Result<_>>()?;
    let coarse = |first: usize| 3.0 * terms.iter().skip(first).step_by(3).sum::<f64>();
    let bayes_risk = if model.outcomes().are_counts() { terms.iter().sum() } else { smallest([0, 1, 2].map(coarse)) };
    let proof = Proof::Prior { prior, bayes_risk: bayes_risk * (1.0 - super::ROUNDING) };
    Saddle::new(rule, proof)
}

/// The solver follows smooth losses whose corners are rounded ever less.
pub(super) fn solve(problem: &Problem, tolerance: f64) -> Result<Saddle> {
    let (cost, range) = (&problem.cost, problem.range());
    let theta = range.low + 0.4 * range.width();
    let reach = problem.model.resolution(theta).min(0.5 * range.width());
    let error =
        largest([-reach, reach].map(|step| (cost.target.at(range.clip(theta + step)) - cost.target.at(theta)).abs()));
    let counts = problem.model.outcomes().are_counts();
    let (mut near, mut best, mut gaps) = (None, None, vec![1.0; 2]);
    let monitor = problem.monitor.allowing(MOST_ON_STAGES);
    for radius in (1..=if counts { 9 } else { 3 }).map(|stage| 0.3f64.powi(stage)) {
        let Some(expr) = cost.expr.rounded(radius * error, theta, cost.target.at(theta), MOST_NODES) else {
            refuse!("the loss `{}` has more corners than the limit for a minimax rule; simplify it", cost.loss)
        };
        let loss = Loss::Typed(Function { text: cost.loss.to_string(), expr: expr.clone() });
        let rounded = Cost { loss, expr, shape: Shape::Smooth, ..Cost::clone(cost) };
        let rounded = Problem { cost: Arc::new(rounded), ..problem.clone() };
        let mut game = Game::new(&rounded, range, 0)?;
        // Atoms gather between the estimates, on the scale of the rounding.
        (game.detail, game.monitor) = ((4.0 * radius).clamp(0.15, 1.0), monitor.clone());
        let opening = game.opening();
        let outcome =
            solve_refining(game, Mass::Unit, &opening, near.take(), (0.1 * radius * radius).max(0.3 * tolerance))?;
        let y = Nodes::covering(&problem.model, range, if counts { f64::INFINITY } else { 24.0 }, 34.0)?.y;
        let actions = Estimator::new(&rounded, outcome.game.rule(outcome.solution.state)).actions(&y)?;
        let found = judge(problem, y, actions, outcome.solution.measure.clone())?;
        let gap = found.join(&mut best);
        // Two stages that together gain little show that the solver, and not the rounding, is the limit.
        if gap <= tolerance || gap > 0.7 * gaps[gaps.len() - 2] || !monitor.afford(0) {
            break;
        }
        gaps.push(gap);
        near = Some(outcome.solution.measure);
    }
    best.ok_or_else(|| crate::Error::new("no rule was found"))
}
