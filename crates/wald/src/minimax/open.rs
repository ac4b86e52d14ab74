//! Minimax on a range that is unbounded, or open at an end. The proof is then usually a sequence of priors.

use super::sequence::{Conjugates, limits};
use super::{Proof, Saddle, Term, closed, constant, smooth};
use crate::loss::Shape;
use crate::rule::{Blend, Estimator, Form, Problem};
use crate::{Cost, Interval, Prior, Result, Worst};
use std::sync::Arc;

/// How far each widened range reaches past the problem's features, in standard errors.
const MARGINS: [usize; 4] = [4, 12, 40, 160];

/// The rule with the least worst case so far.
struct Champion {
    rule: Estimator,
    worst: Worst,
}

impl Champion {
    /// Tries a rule. One that cannot be assessed is no use, and one that only ties is not preferred.
    fn challenge(&mut self, rule: Result<Estimator>) -> Result<()> {
        if let Ok((worst, rule)) = rule.and_then(|rule| Ok((rule.risk().worst()?, rule)))
            && worst.risk < self.worst.risk * (1.0 - 1e-10)
        {
            *self = Self { rule, worst };
        }
        self.rule.problem.monitor.check()
    }

    fn against(&self, proof: Proof) -> Saddle {
        Saddle { rule: self.rule.clone(), worst: self.worst, proof }
    }
}

pub(super) fn solve(problem: &Problem, tolerance: f64) -> Result<Saddle> {
    let range = problem.range();
    // The limits of Bayes rules as the prior grows vague, or piles up at an end.
    let rule =
        if range == problem.model.family.parameters() { Estimator::raw(problem) } else { Estimator::mle(problem) };
    let unknown = Worst { risk: f64::INFINITY, theta: f64::NAN, attained: false, by_search: false };
    let mut champion = Champion { worst: rule.risk().worst().unwrap_or(unknown), rule };
    let carrier = Prior::Conjugate { mean: problem.model.family.outcomes(1.0).interval().clip(0.5), strength: 0.0 };
    for vague in [Prior::Flat, carrier, Prior::Jeffreys] {
        champion.challenge(Estimator::bayes(problem, &vague))?;
    }
    for action in [range.low, range.high].map(|end| problem.cost.target.at(end)) {
        if action.is_finite() {
            champion.challenge(Ok(constant(problem, action)))?;
        }
    }

    let proof = Conjugates::new(problem).climb(champion.worst.risk * (1.0 - 0.9 * tolerance))?;
    let Proof::Sequence { terms, diverges } = &proof else { return Ok(champion.against(proof)) };
    let mut saddle = champion.against(proof.clone());
    if saddle.bracket().gap() > tolerance {
        for prior in terms.last().map_or(Vec::new(), |term| limits(&term.prior)) {
            champion.challenge(Estimator::bayes(problem, &prior))?;
        }
        saddle = champion.against(proof.clone());
    }
    if let (Some(Term { prior, bayes_risk }), false) = (terms.last(), *diverges) {
        // Where a member of the family attains the maximum, it is the answer.
        if terms.len() == 1 || *bayes_risk >= champion.worst.risk * (1.0 - 3e-11) && terms.len() < 5 {
            saddle.proof = Proof::Prior { prior: prior.clone(), bayes_risk: *bayes_risk };
        }
    }
    if saddle.bracket().gap() <= tolerance || *diverges {
        return Ok(saddle);
    }
    if let (Some((span, pins)), Shape::Smooth) = (problem.closure(), problem.cost.shape) {
        let found = smooth::solve(problem, span, pins, tolerance, None)?;
        champion.challenge(Ok(found.rule))?;
        return Ok(saddle.tightened(champion.against(found.proof)));
    }
    Ok(saddle.tightened(widen(problem, champion, tolerance)?))
}

/// Solves the problem on ever wider closed ranges, whose least favourable priors form the sequence.
fn widen(problem: &Problem, mut champion: Champion, tolerance: f64) -> Result<Saddle> {
    let (range, cost) = (problem.range(), &problem.cost);
    let (outer, mut terms) = (champion.rule.clone(), Vec::<Term>::new());
    for margin in MARGINS.into_iter().take(if cost.shape == Shape::Smooth { 4 } else { 2 }) {
        let mut span = Estimator::raw(problem).risk().core(margin);
        let mut pins = Vec::new();
        for (end, other, edge) in [(range.low, range.high, &mut span.low), (range.high, range.low, &mut span.high)] {
            if let Some(pin) = problem.pin(end).filter(|_| problem.is_open(end) && cost.shape == Shape::Smooth) {
                *edge = problem.just_inside(end, other);
                pins.push(pin);
            }
        }
        let found = match cost.shape {
            Shape::Smooth => smooth::solve(problem, span, pins, 0.5 * tolerance, None),
            _ => Cost::new(cost.loss.clone(), Some(cost.target().clone()), &cost.family, span)
                .and_then(|cost| closed(&Problem { cost: Arc::new(cost), ..problem.clone() }, 0.5 * tolerance, None)),
        };
        let Ok(Saddle { rule, proof: Proof::Prior { prior, bayes_risk }, .. }) = found else { break };
        if terms.last().is_none_or(|last| bayes_risk > last.bayes_risk) {
            terms.push(Term { prior, bayes_risk });
        }
        // The solved rule serves as it is, or else hands over to the best vague rule toward the span's ends.
        champion.challenge(Ok(Estimator::new(problem, rule.form.clone())))?;
        if bayes_risk >= champion.worst.risk * (1.0 - tolerance) {
            break;
        }
        let core = |margin: usize| Estimator::raw(problem).risk().core(margin);
        let endless = [range.low, range.high].map(|end| !problem.is_open(end) || problem.pin(end).is_some());
        let [within, reach] = [margin / 2, margin].map(|margin| observed(problem, core(margin), endless));
        let blend = Blend { inner: rule.form, outer: outer.form.clone(), share: 1.0, within, reach };
        champion.challenge(Ok(Estimator::new(problem, Form::Blend(Arc::new(blend)))))?;
    }
    problem.monitor.check()?;
    Ok(champion.against(match &terms[..] {
        [.., Term { prior, bayes_risk }] if *bayes_risk >= champion.worst.risk * (1.0 - tolerance) => {
            Proof::Prior { prior: prior.clone(), bayes_risk: *bayes_risk }
        }
        _ => Proof::Sequence { terms, diverges: false },
    }))
}

/// The observations that are typical of a span of θ, without limit on the sides of it that are `endless`.
pub(super) fn observed(problem: &Problem, span: Interval, endless: [bool; 2]) -> Interval {
    let [low, high] = [span.low, span.high].map(|theta| problem.model.outcome_chart(theta).0.centre);
    let outward = if low <= high { f64::INFINITY } else { f64::NEG_INFINITY };
    let (low, high) = (if endless[0] { -outward } else { low }, if endless[1] { outward } else { high });
    Interval::new(low.min(high), low.max(high))
}
