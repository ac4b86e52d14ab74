//! Multipliers for the solver to start from.

use super::Capped;
use crate::minimax::game::Game;
use crate::minimax::taper::smeared;
use crate::rule::Problem;
use crate::solver::Measure;

/// A neighbour's multipliers, each at the same number of standard errors from the prior's median.
pub(super) fn carried(median: f64, near: &Capped, problem: &Problem, game: &Game) -> Measure {
    let (span, old) = (game.span, &near.multipliers);
    let stretch = (near.rule.problem.model.size() / problem.model.size()).sqrt();
    let edge = |theta: f64| theta.clamp(span.low, span.high);
    let mut moved = old.clone();
    for theta in &mut moved.atoms {
        // A count's standard error grows with θ, so far above the median the stretch compounds.
        let local = near.rule.problem.model.resolution(*theta) / near.rule.problem.model.resolution(median);
        let power = if *theta > median { 2.0 - 2.0 / (1.0 + local) } else { 2.0 * local / (1.0 + local) };
        *theta = edge(median + (*theta - median) * stretch.powf(power));
    }
    let last = moved.atoms.len() - 1;
    (moved.atoms[0], moved.atoms[last]) = (span.low, span.high);
    moved
}

/// The prior, spread out as far as the permitted bias requires.
pub(super) fn opening(game: &Game, prior: &[(f64, f64)], bias: f64) -> Measure {
    let mut measure = game.opening();
    measure.weights.fill(0.0);
    for &(theta, mass) in prior {
        let k = measure.atoms.partition_point(|&atom| atom < theta).min(measure.atoms.len() - 1);
        measure.weights[k] += mass;
    }
    smeared(measure, (-0.6 * bias).exp())
}
