//! Minimax rules, each with a bracket: r_Λ ≤ minimax risk ≤ sup R(θ, δ), for every proper prior Λ and every rule δ.

mod answer;
mod capped;
mod combine;
mod folded;
mod game;
mod grid;
mod open;
mod opening;
mod pinball;
mod rough;
mod saddle;
mod sequence;
mod smooth;
mod taper;
mod trace;

pub use answer::{Answer, Priors, Settings, Verdict, minimax};
pub use capped::{Cap, Capped, CappedTable, Rows, Trade};
pub use combine::{Alternative, Combined, Pair, RiskUnits};
pub use saddle::{Bracket, Proof, Saddle, Term};
pub use sequence::follow;
pub use trace::{Attempt, Method};

pub use crate::solver::Stop;

use crate::loss::{BayesAction, Shape};
use crate::numeric::work::SECOND;
use crate::rule::{Estimator, Form, Problem};
use crate::{Decision, Interval, Law, Result, Worst};
use trace::Trace;

/// A family's own least favourable prior is confirmed by the bracket up to this size. Past it, rounding near θ = 1 is
/// more than the tolerance, and the closed form stands.
const LARGEST_CONFIRMED: f64 = 1e5;

/// The relative gap that is reached unless another is asked for.
pub fn default_tolerance(problem: &Problem) -> f64 {
    let model = &problem.model;
    match (problem.cost.shape, model.outcomes().are_counts()) {
        _ if model.has_kinks() && model.has_moving_support() && problem.range() != model.family.parameters() => 1e-4,
        _ if model.has_kinks() => 1e-6,
        (Shape::Pinball | Shape::Cornered, true) => 1e-8,
        (Shape::Pinball | Shape::Cornered, false) => 1e-6,
        (Shape::NotConvex, _) => 0.01,
        _ => 1e-9,
    }
}

/// The certificate alone, with work stopping at this relative gap. `near` is that of a similar problem, to start from.
pub fn solve(problem: &Problem, tolerance: f64, near: Option<&Saddle>) -> Result<Saddle> {
    search(problem, near, &mut Trace::new(tolerance))
}

/// Tries the methods that suit the problem, cheapest first.
fn search(problem: &Problem, near: Option<&Saddle>, trace: &mut Trace) -> Result<Saddle> {
    if let Some(saddle) = by_formula(problem)? {
        let saddle = trace.note(Method::Formula, (saddle, Stop::Rounding));
        if saddle.bracket().gap() <= trace.tolerance || problem.model.size() > LARGEST_CONFIRMED {
            return saddle.checked();
        }
    }
    if problem.is_closed() || problem.model.family.has_discrete_parameter() {
        closed(problem, near, trace)
    } else {
        open::solve(problem, trace)
    }?
    .checked()
}

fn by_formula(problem: &Problem) -> Result<Option<Saddle>> {
    /// The rounding error of a closed form.
    const ROUNDING: f64 = 1e-14;
    let range = problem.range();
    let range = problem.states().map_or(range, |states| Interval::new(states[0], states[states.len() - 1]));
    if range.width() == 0.0 {
        require!(
            problem.range().width() > 0.0 || problem.is_closed(),
            "the model or the loss is undefined at theta = {}; widen the range",
            range.low
        );
        let Decision { action, expected_loss } = problem.cost.decide(&Law::Point(range.low).into())?;
        let worst = Worst::at(range.low, expected_loss, false);
        let proof = Proof::Prior { prior: Law::Point(range.low).into(), bayes_risk: expected_loss };
        return Ok(Some(Saddle { rule: constant(problem, action), worst, proof }));
    }
    let Some((law, risk)) = candidate(problem) else { return Ok(None) };
    let rule = Estimator::bayes(problem, &law.into())?;
    if problem.model.size() <= LARGEST_CONFIRMED {
        return Saddle::new(rule, Proof::of(problem, law.into())?).map(Some);
    }
    let worst = Worst { constant: true, ..Worst::at(range.low, risk * (1.0 + ROUNDING), false) };
    Ok(Some(Saddle { rule, worst, proof: Proof::Prior { prior: law.into(), bayes_risk: risk * (1.0 - ROUNDING) } }))
}

fn closed(problem: &Problem, near: Option<&Saddle>, trace: &mut Trace) -> Result<Saddle> {
    let tolerance = trace.tolerance;
    let (method, found) = match problem.cost.shape {
        Shape::NotConvex => (Method::Steps, (rough::solve(problem, tolerance)?, Stop::Stalled)),
        _ if grid::is_needed(problem) => (Method::Grid, grid::solve(problem, tolerance)?),
        Shape::Smooth => (Method::PointMasses, smooth::solve(problem, problem.range(), Vec::new(), tolerance, near)?),
        Shape::Pinball if problem.cost.target.rising().is_some() => {
            (Method::Barrier, pinball::solve(problem, tolerance)?)
        }
        _ => (Method::RoundedCorners, (rough::solve(problem, tolerance)?, Stop::Stalled)),
    };
    Ok(trace.note(method, found))
}

/// The family's own least favourable prior and minimax risk, if it has them for this problem.
fn candidate(problem: &Problem) -> Option<(Law, f64)> {
    let Problem { model, cost, .. } = problem;
    let plain = cost.bayes_action == BayesAction::Mean && cost.target.is_identity();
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
    let plain = problem.raw_is_unbiased() && problem.model.outcomes().interval() == Interval::LINE;
    let quick = || game::Game::new(problem, problem.range(), 0)?.broken_at(&mle.kinks()).worst(&mle, |_, risk| risk);
    let quick = (plain && problem.is_closed() && cost.range.width() > 0.0).then(quick).and_then(Result::ok);
    [worst(&Estimator::raw(problem)), quick.map(|top| top.1).or_else(|| worst(&mle))]
}

/// The rule whose estimate is always this.
fn constant(problem: &Problem, action: f64) -> Estimator {
    let rule = crate::Function { text: crate::words::exact(action), expr: action.into() };
    Estimator::new(problem, Form::Typed(rule))
}
