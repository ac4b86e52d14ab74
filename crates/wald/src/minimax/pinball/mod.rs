//! Minimax on a closed range under a pinball loss, such as `absolute` and `quantile`.
//!
//! Such a loss has no curvature for the solver's Newton step, and a least favourable prior's Bayes rule is not unique.
//! So the rule's own values are the unknowns, and the prior comes out as their multipliers.

mod exchange;
mod histogram;

use super::{Proof, Saddle, game};
use crate::Result;
use crate::risk::Nodes;
use crate::rule::{Estimator, Form, Problem};
use exchange::Exchange;
use std::sync::Arc;

/// The most work in one solve of the exchange: the number of values times the square of those that matter at one θ.
const MOST_WORK: f64 = 4e10;

/// The minimax rule for a monotone target. It lists a value for each count, or joins values by straight lines.
pub(super) fn solve(problem: &Problem, tolerance: f64) -> Result<Saddle> {
    let (model, range) = (&problem.model, problem.range());
    let marks = game::marks(model, range)?;
    let counts = model.outcomes().are_counts();
    let nodes = Nodes::covering(model, range, if counts { f64::INFINITY } else { 4.0 }, 34.0)?;
    let window = nodes.window(marks[marks.len() / 2]).len() as f64;
    require!(
        nodes.len() as f64 * window * window <= MOST_WORK,
        "under `{}` each count of {model} on {range} needs a value of its own, and there are too many; \
         narrow the --range, or use a smooth loss",
        problem.cost.loss
    );
    let mut exchange = Exchange::new(problem, nodes.y);
    let mut best: Option<Saddle> = None;
    for roughness in [1.0, 0.2, 0.03].map(|share| share * tolerance.max(1e-9)) {
        let mut weights = exchange.level(0.05 * tolerance)?;
        for _ in 0..if counts { 0 } else { 14 } {
            let Some(finer) = exchange.refined(roughness) else { break };
            exchange = finer;
            weights = exchange.level(0.05 * tolerance)?;
        }
        let prior = exchange.prior(&weights);
        let rule = Estimator::new(problem, Form::Steps(Arc::new(exchange.rule()?)));
        let proof = Proof::Prior { bayes_risk: prior.bayes_risk(problem, &exchange.knots)?, prior: prior.prior() };
        let found = Saddle { worst: rule.risk().worst()?, rule, proof };
        let saddle = best.take().map_or(found.clone(), |best| best.tightened(found));
        if counts || saddle.bracket().gap() <= tolerance {
            return Ok(saddle);
        }
        best = Some(saddle);
    }
    best.ok_or_else(|| crate::Error::new("no rule was found"))
}
