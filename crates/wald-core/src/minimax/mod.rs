//! Minimax rules, each with a bracket: r_Λ ≤ minimax risk ≤ sup R(θ, δ), for every proper prior Λ and every rule δ.

mod adaptive;
mod capped;
mod folded;
mod game;
mod guard;
mod open;
mod opening;
mod oracle;
mod pinball;
mod rough;
mod saddle;
mod sequence;
mod smooth;

pub use adaptive::adapt;
pub use capped::{Cap, Capped, Rung};
pub use oracle::{Oracle, unit_normal};
pub use saddle::Saddle;
pub use saddle::{Bracket, Proof, Term};
pub use sequence::follow;

use crate::loss::Shape;
use crate::numeric::work::SECOND;
use crate::rule::{Estimator, Form, Problem};
use crate::{Decision, Interval, Law, Loss, Result, Worst};

/// A family's own least favourable prior is confirmed by the bracket up to this size. Past it, rounding near θ = 1 is
/// more than the tolerance, and the closed form stands.
const LARGEST_CONFIRMED: f64 = 1e5;

/// The relative gap that is reached unless another is asked for.
pub fn default_tolerance(problem: &Problem) -> f64 {
    match (problem.cost.shape, problem.model.outcomes().are_counts()) {
        (Shape::Pinball | Shape::Cornered, true) => 1e-8,
        (Shape::Pinball | Shape::Cornered, false) => 1e-6,
        _ => 1e-9,
    }
}

/// The best rule and the best proof that can be found, with work stopping at this relative gap.
/// `near` is the answer to a similar problem, to start from.
pub fn solve(problem: &Problem, tolerance: f64, near: Option<&Saddle>) -> Result<Saddle> {
    let range = problem.range();
    if range.width() == 0.0 {
        require!(problem.is_closed(), "the model or the loss is undefined at theta = {}; widen the --range", range.low);
        let Decision { action, expected_loss } = problem.cost.decide(&Law::Point(range.low).into())?;
        let worst = Worst::at(range.low, expected_loss, false);
        let proof = Proof::Prior { prior: Law::Point(range.low).into(), bayes_risk: expected_loss };
        return Ok(Saddle { rule: constant(problem, action), worst, proof });
    }
    if let Some((law, risk)) = candidate(problem) {
        let rule = Estimator::bayes(problem, &law.into())?;
        if problem.model.size() > LARGEST_CONFIRMED {
            let worst = Worst { constant: true, ..Worst::at(range.low, risk * (1.0 + 1e-14), false) };
            return Ok(Saddle {
                rule,
                worst,
                proof: Proof::Prior { prior: law.into(), bayes_risk: risk * (1.0 - 1e-14) },
            });
        }
        let saddle = Saddle::new(rule, Proof::of(problem, law.into())?)?;
        if saddle.bracket().gap() <= tolerance {
            return saddle.checked();
        }
    }
    if problem.is_closed() { closed(problem, tolerance, near) } else { open::solve(problem, tolerance) }?.checked()
}

fn closed(problem: &Problem, tolerance: f64, near: Option<&Saddle>) -> Result<Saddle> {
    match problem.cost.shape {
        Shape::Smooth => smooth::solve(problem, problem.range(), Vec::new(), tolerance, near),
        Shape::Pinball if problem.cost.target.rising().is_some() => pinball::solve(problem, tolerance),
        _ => rough::solve(problem, tolerance),
    }
}

/// The family's own least favourable prior and minimax risk, if it has them for this problem.
fn candidate(problem: &Problem) -> Option<(Law, f64)> {
    let Problem { model, cost, .. } = problem;
    let plain = matches!(cost.loss, Loss::Squared) && cost.target.is_identity();
    model.family.least_favourable(model.size()).filter(|_| plain && cost.range == model.family.parameters())
}

/// The candidate's rule and risk without their bracket, for a table with many numbers of trials.
pub fn known(problem: &Problem) -> Result<Option<(Estimator, f64)>> {
    candidate(problem).map(|(prior, risk)| Ok((Estimator::bayes(problem, &prior.into())?, risk))).transpose()
}

/// The worst cases of the raw estimate and of the MLE clipped to the range, to compare a minimax rule with.
pub fn usual_worst_cases(problem: &Problem) -> [Option<f64>; 2] {
    let worst = |rule: &Estimator| rule.risk_within(SECOND).worst().ok().map(|worst| worst.risk);
    let (mle, cost) = (Estimator::mle(problem), &problem.cost);
    // Under a quadratic loss the clipped rule has only its two kinks, so fixed nodes serve every θ at a tenth of the cost.
    let plain =
        cost.weight.is_some() && cost.target.is_identity() && problem.model.outcomes().interval() == Interval::LINE;
    let quick = || game::Game::new(problem, problem.range(), 0)?.broken_at(&mle.kinks()).worst(&mle, |_, risk| risk);
    let quick = (plain && problem.is_closed() && cost.range.width() > 0.0).then(quick).and_then(Result::ok);
    [worst(&Estimator::raw(problem)), quick.map(|top| top.1).or_else(|| worst(&mle))]
}

/// Why a bracket on this problem may stay wider than the tolerance.
pub fn obstacle(problem: &Problem) -> &'static str {
    match problem.cost.shape {
        Shape::NotConvex => {
            "The loss is not convex, so the best rule may have to randomise, and only rules that do not are tried."
        }
        _ if !problem.is_closed() => {
            "The range is open, and no sequence of priors that was tried came closer to a rule. A closed --range helps."
        }
        Shape::Cornered => {
            "The loss has a corner, and is not straight on both sides of it, which limits the precision."
        }
        Shape::Pinball if problem.cost.target.rising().is_none() => {
            "The loss has a corner and the target is not monotone, which limits the precision."
        }
        Shape::Smooth if matches!(problem.cost.loss, Loss::Typed(_)) && !problem.model.outcomes().are_counts() => {
            "A loss whose curvature jumps or is infinite, as with abs or max, limits the precision. Give a larger --tol."
        }
        _ => {
            "The solver made no more progress within its limit of work. That happens when the range is far from 0 for its \
         width, or when the risk changes across it by many powers of ten."
        }
    }
}

/// The rule whose estimate is always this.
fn constant(problem: &Problem, action: f64) -> Estimator {
    let rule = crate::Function { text: crate::words::exact(action), expr: action.into() };
    Estimator::new(problem, Form::Typed(rule))
}
