//! Minimax on a closed range under a loss that is neither smooth and convex nor a pinball. The bracket is true, but
//! it closes only to about 1%.

mod corners;
mod least;
mod lotteries;
mod windows;

use super::game::cells;
use super::{Proof, Saddle};
use crate::loss::Shape;
use crate::rule::{Estimator, Form, Problem, Steps};
use crate::solver::Measure;
use crate::{Prior, Result};
use std::sync::Arc;

/// The widest range, in standard errors.
const WIDEST: usize = 100;
/// The share that is taken off a Bayes risk for the rounding of its sum, so that it stays a lower bound.
const ROUNDING: f64 = 1e-11;

pub(super) fn solve(problem: &Problem, tolerance: f64) -> Result<Saddle> {
    require!(
        cells(&problem.model, problem.range(), 1.0)?.len() <= WIDEST,
        Limit: "under `{}` the range may span at most {WIDEST} standard errors; narrow it, or use a smooth convex loss",
        problem.cost.loss
    );
    let saddle = match problem.cost.shape {
        Shape::NotConvex => {
            windows::solve(problem, tolerance)?.map_or_else(|| lotteries::solve(problem, tolerance), Ok)?
        }
        _ => corners::solve(problem, tolerance)?,
    };
    // The usual estimate is preferred to a rule of many steps wherever it will do.
    let clipped = Saddle::new(Estimator::mle(problem), saddle.proof.clone())?;
    Ok(if clipped.bracket().gap() <= tolerance { clipped } else { saddle.tightened(clipped) })
}

/// The estimator that these steps make.
fn stepped(problem: &Problem, steps: Steps) -> Estimator {
    Estimator::new(problem, Form::Steps(Arc::new(steps)))
}

/// Point masses with a lower bound on their Bayes risk.
fn proof(prior: Measure, bayes_risk: f64) -> Proof {
    Proof::Prior { prior: Prior::Discrete { support: prior.atoms, weights: prior.weights }, bayes_risk }
}
