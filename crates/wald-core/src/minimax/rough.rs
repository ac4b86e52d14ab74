//! Minimax on a closed range under a loss that is neither smooth and convex nor a pinball. The bracket is true, but
//! it seldom closes to the usual tolerance.

use super::game::{Game, cells};
use super::smooth::solve_refining;
use super::{Proof, Saddle};
use crate::loss::Shape;
use crate::numeric::vector::{add_scaled, dot, exp};
use crate::numeric::work::SECOND;
use crate::numeric::{largest, smallest, sorted, spaced};
use crate::risk::{MOST_WORK, Nodes};
use crate::rule::{Estimator, Form, Polyline, Problem};
use crate::solver::{Mass, Measure};
use crate::{Belief, Cost, Function, Loss, Prior, Result};
use rayon::prelude::*;
use std::sync::Arc;

/// The widest range, in standard errors.
const WIDEST: usize = 100;
/// The size of the largest rounded loss, and the most work on all the stages of either method.
const MOST_NODES: usize = 3000;
const MOST_ON_STAGES: usize = 4 * SECOND;

pub(super) fn solve(problem: &Problem, tolerance: f64) -> Result<Saddle> {
    require!(
        cells(&problem.model, problem.range(), 1.0)?.len() <= WIDEST,
        "under `{}` the range may span at most {WIDEST} standard errors; narrow it, or use a smooth convex loss",
        problem.cost.loss
    );
    let saddle = match problem.cost.shape {
        Shape::NotConvex => by_reweighting(problem)?,
        _ => by_rounding_corners(problem, tolerance)?,
    };
    let clipped = Saddle::new(Estimator::mle(problem), saddle.proof.clone())?;
    Ok(saddle.tightened(clipped))
}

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
    let terms: Vec<f64> = (0..nodes.len()).into_par_iter().map(term).collect::<Result<_>>()?;
    let coarse = |first: usize| 3.0 * terms.iter().skip(first).step_by(3).sum::<f64>();
    let bayes_risk = if model.outcomes().are_counts() { terms.iter().sum() } else { smallest([0, 1, 2].map(coarse)) };
    let proof = Proof::Prior { prior, bayes_risk: bayes_risk * (1.0 - 1e-11) };
    Saddle::new(rule, proof)
}

/// For a convex loss: the solver follows smooth losses whose corners are rounded ever less.
fn by_rounding_corners(problem: &Problem, tolerance: f64) -> Result<Saddle> {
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

/// For any loss: on grids of θ and d, nature shifts weight toward where the last Bayes rule did worst. The prior and the
/// rule are the averages over the later rounds.
fn by_reweighting(problem: &Problem) -> Result<Saddle> {
    const ROUNDS: usize = 1500;
    const POINTS: f64 = 120.0;
    let (cost, range) = (&problem.cost, problem.range());
    // Under `within`, a least favourable prior has its atoms just too far apart for one estimate to serve two.
    let step = match cost.loss {
        Loss::Within(eps) if cost.target.is_identity() && 2.0 * eps * POINTS > range.width() => {
            2.0 * eps * (1.0 + 1e-9) / (2.0 * eps * POINTS / range.width()).ceil()
        }
        _ => range.width() / POINTS,
    };
    let thetas =
        sorted((0..=(range.width() / step) as usize + 1).map(|k| range.clip(range.low + step * k as f64)).collect());
    let hull = cost.target.hull();
    let actions = spaced(hull.low, hull.high, 2 * thetas.len());
    let nodes = Nodes::covering(&problem.model, range, 8.0, 16.0)?;
    problem.monitor.spend(MOST_ON_STAGES / 4)?;
    let losses: Vec<Vec<f64>> = thetas.iter().map(|&theta| cost.expr.over(&[theta], &actions)).collect();
    let p: Vec<Vec<f64>> = thetas.iter().map(|&theta| nodes.probabilities(theta, 0..nodes.len())).collect();
    let (mut logs, mut prior, mut rule) = (vec![0.0; thetas.len()], vec![0.0; thetas.len()], vec![0.0; nodes.len()]);
    let near = p.iter().flatten().filter(|p| **p > 1e-7).count();
    let rounds = (MOST_ON_STAGES / (near * actions.len() / 8 + 10 * nodes.len() * thetas.len())).clamp(20, ROUNDS) & !1;
    for round in 0..rounds {
        problem.monitor.check()?;
        let top = largest(logs.iter().copied());
        let weights = Measure { atoms: Vec::new(), weights: each!(&logs, |log| exp(log - top)) }.normalised().weights;
        let choose = |j: usize| {
            let (mut expected, peak) =
                (vec![0.0; actions.len()], largest(p.iter().zip(&weights).map(|(p, w)| p[j] * w)));
            vectorised!(for k in (0..thetas.len()).filter(|&k| p[k][j] * weights[k] > 1e-5 * peak) {
                add_scaled(&mut expected, p[k][j] * weights[k], &losses[k]);
            });
            let least = smallest(expected.iter().copied());
            let ties: Vec<usize> = (0..actions.len()).filter(|&i| expected[i] == least).collect();
            ties.get(ties.len() / 2).copied().unwrap_or(0)
        };
        let chosen: Vec<usize> = (0..nodes.len()).into_par_iter().with_min_len(16).map(choose).collect();
        let risk = |k: usize| dot(&p[k], &chosen.iter().map(|&i| losses[k][i]).collect::<Vec<_>>());
        let risks: Vec<f64> = (0..thetas.len()).map(risk).collect();
        add_scaled(&mut logs, 0.5 / (1.0 + round as f64).sqrt() / largest(risks.iter().copied()).max(1e-300), &risks);
        if round >= rounds / 2 {
            add_scaled(&mut prior, 1.0, &weights);
            rule.iter_mut().zip(chosen).for_each(|(sum, i)| *sum += actions[i] / (rounds / 2) as f64);
        }
    }
    judge(
        problem,
        nodes.y,
        rule,
        Measure { atoms: thetas, weights: prior }.retain(|_, weight| weight > 1e-6).normalised(),
    )
}
