//! Minimax on a closed range under a pinball loss, such as `absolute` and `quantile`.
//!
//! Such a loss has no curvature for the solver's Newton step, and a least favourable prior's Bayes rule is not unique.
//! So the rule's own values are the unknowns, and the prior comes out as their multipliers.

mod barrier;
mod cuts;
mod histogram;

use super::trace::shortfall;
use super::{Proof, Saddle, Stop, game};
use crate::Result;
use crate::numeric::sorted;
use crate::risk::Nodes;
use crate::rule::{Estimator, Form, Problem};
use barrier::Barrier;
use std::sync::Arc;

/// The most work in one Newton step: the number of values times the square of those that matter at one θ.
const MOST_WORK: f64 = 4e9;

/// How near the barrier's minimum is near enough to go on.
const ROUGHLY: f64 = 30.0;
const MOST_STALLS: usize = 3;
/// How near is near enough for the prior.
const CLOSELY: f64 = 1e-2;
/// Below this gap, rounding hides progress.
const LEAST_GAP: f64 = 1e-11;
/// The same for values that are joined by lines, whose knots would grow too many.
const LEAST_JOINED_GAP: f64 = 1e-8;

/// The nodes, ever further apart where they are ever less likely at both ends of the range. The rule is flat there.
fn thinned_in_tails(problem: &Problem, nodes: &Nodes) -> Vec<f64> {
    let (range, all) = (problem.range(), 0..nodes.len());
    let [a, b] = [range.low, range.high].map(|theta| nodes.probabilities(theta, all.clone()));
    let between = problem.model.likely_over(range, 1.0);
    let stride = |j: usize| if between.contains(nodes.y[j]) { 1.0 } else { (1e-2 / a[j].max(b[j])).powf(0.25) };
    let kept =
        std::iter::successors(Some(0), |&j| Some(j + stride(j).clamp(1.0, 6.0) as usize).filter(|j| all.contains(j)));
    sorted(kept.chain([nodes.len() - 1]).map(|j| nodes.y[j]).collect())
}

/// The minimax rule for a monotone target. It lists a value for each count, or joins values by straight lines.
pub(super) fn solve(problem: &Problem, tolerance: f64) -> Result<(Saddle, Stop)> {
    let (model, range) = (&problem.model, problem.range());
    let grid = game::cells(model, range, 1.0)?;
    let counts = model.outcomes().are_counts();
    let nodes = Nodes::covering(model, range, if counts { f64::INFINITY } else { 5.0 }, cuts::DEPTH)?;
    let window = nodes.window(grid[grid.len() / 2]).len() as f64;
    require!(
        nodes.len() as f64 * window * window <= MOST_WORK,
        Limit: "under `{}` each count of {model} on {range} needs a value of its own, and there are too many; \
         narrow the range, or use a smooth loss",
        problem.cost.loss
    );
    let (mut barrier, mut best) =
        (Barrier::new(problem, if counts { nodes.y } else { thinned_in_tails(problem, &nodes) }, grid), None);
    // A stage that ends far from its minimum is often made good by the next.
    let mut stalls = usize::from(!barrier.descend(1.0, ROUGHLY)?);
    for aim in [1.0, 0.2, 0.04].map(|share| share * tolerance.max(if counts { LEAST_GAP } else { LEAST_JOINED_GAP })) {
        for _ in 0..60 {
            if stalls > MOST_STALLS || !barrier.refine(barrier.gap().max(aim)) && barrier.gap() <= 0.4 * aim {
                break;
            }
            stalls += usize::from(!barrier.descend((0.3 * aim / barrier.gap()).clamp(0.1, 1.0), ROUGHLY)?);
        }
        // The weights must balance to many digits, or the prior's Bayes risk falls short.
        barrier.descend(1.0, CLOSELY)?;
        let prior = barrier.prior();
        let rule = Estimator::new(problem, Form::Polyline(Arc::new(barrier.rule()?)));
        let proof = Proof::Prior { bayes_risk: prior.bayes_risk(problem, &barrier.cuts.knots)?, prior: prior.prior() };
        let found = Saddle::new(rule, proof)?;
        if found.join(&mut best) <= tolerance || stalls > MOST_STALLS {
            break;
        }
    }
    let Some(best) = best else { refuse!(Inconsistent: "no rule was found") };
    Ok((best, shortfall(&barrier.monitor)))
}
