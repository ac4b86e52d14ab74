//! Minimax on a range that is unbounded, or open at an end. The proof is then usually a sequence of priors.

use super::sequence::{Conjugates, limits};
use super::trace::{Method, Trace, shortfall};
use super::{Proof, Saddle, Term, closed, constant, grid, smooth};
use crate::loss::Shape;
use crate::numeric::spaced;
use crate::numeric::work::SECOND;
use crate::rule::{Blend, Estimator, Form, Problem};
use crate::{Cost, Prior, Result, Worst};
use std::sync::Arc;

/// How far each widened range reaches past the problem's features, in standard errors.
const MARGINS: [usize; 3] = [4, 12, 36];
/// The most work on each of these: one rule that is a limit, a sequence of conjugate priors, and wider ranges.
const ON_LIMITS: usize = 3 * SECOND / 2;
const ON_CONJUGATES: usize = 3 * SECOND;
const ON_WIDENING: usize = 4 * SECOND;

/// Worst cases within this share of each other are equal, and the simpler rule stays.
const TIE: f64 = 1e-10;

/// The rule with the least worst case so far.
struct BestRule {
    rule: Estimator,
    worst: Worst,
}

impl BestRule {
    /// Tries a rule. One that cannot be assessed is no use, and one that only ties is not preferred.
    fn challenge(&mut self, rule: Result<Estimator>) -> Result<()> {
        let beats = |risk: f64| risk < self.worst.risk * (1.0 - TIE);
        // A glance at a few risks spares most rules the search for their worst case.
        if let Ok(curve) = rule.map(|rule| rule.risk())
            && let core = curve.core(3)
            && curve.risks(&spaced(core.low, core.high, 5)).is_ok_and(|risks| risks.into_iter().all(beats))
            && let Ok(worst) = curve.worst()
            && beats(worst.risk)
        {
            *self = Self { rule: curve.rule().watched(&self.rule.problem.monitor), worst };
        }
        self.rule.problem.monitor.check()
    }

    /// Tries the Bayes rule for each prior, until the worst case is low `enough`.
    fn try_priors(&mut self, priors: &[Prior], enough: f64) -> Result<()> {
        let problem = self.rule.problem.clone();
        for prior in priors {
            if self.worst.risk > enough {
                self.challenge(Estimator::bayes(&problem.allowing(ON_LIMITS), prior))?;
            }
        }
        Ok(())
    }

    fn against(&self, proof: Proof) -> Saddle {
        Saddle { rule: self.rule.clone(), worst: self.worst, proof }
    }
}

pub(super) fn solve(problem: &Problem, trace: &mut Trace) -> Result<Saddle> {
    let range = problem.range();
    // The limits of Bayes rules as the prior grows vague, or piles up at an end.
    let rule =
        if range == problem.model.family.parameters() { Estimator::raw(problem) } else { Estimator::mle(problem) };
    problem.model.check_partly_resolved(rule.risk().core(1))?;
    let unknown = Worst::approached(range.high, f64::INFINITY, true);
    let mut best = BestRule { worst: rule.risk_within(ON_LIMITS).worst().unwrap_or(unknown), rule };
    for action in [range.low, range.high].map(|end| problem.cost.target.at(end)) {
        if action.is_finite() {
            best.challenge(Ok(constant(&problem.allowing(ON_LIMITS / 4), action)))?;
        }
    }
    let carrier = Prior::Conjugate { mean: problem.model.family.outcomes(1.0).interval().clip(0.5), strength: 0.0 };
    best.try_priors(&[Prior::Flat, carrier, Prior::Jeffreys], 0.0)?;

    // A risk that falls away toward every open end says that the least favourable prior stays clear of them.
    let (curve, worst) = (best.rule.risk(), best.worst.risk);
    let falls = worst.is_finite()
        && curve.tails(curve.core(24)).all(|(edge, _)| curve.risks(&[edge]).is_ok_and(|r| r[0] < 0.5 * worst));
    let methods = if falls { [by_point_masses, by_conjugates] } else { [by_conjugates, by_point_masses] };
    let first = methods[0](problem, &mut best, trace)?;
    if first.bracket().gap() <= trace.tolerance || first.proof.bound() == f64::INFINITY {
        return Ok(first);
    }
    Ok(first.tightened(methods[1](problem, &mut best, trace)?))
}

/// Follows the conjugate priors toward the largest Bayes risk, and tries the rules that they tend to.
fn by_conjugates(problem: &Problem, best: &mut BestRule, trace: &mut Trace) -> Result<Saddle> {
    let (limited, tolerance) = (problem.allowing(ON_CONJUGATES), trace.tolerance);
    let (terms, diverges) = Conjugates::new(&limited).climb(&best.rule, best.worst.risk, tolerance)?;
    if let Some(last) = terms.last().filter(|_| !diverges) {
        best.try_priors(&limits(&last.prior), last.bayes_risk / (1.0 - tolerance))?;
    }
    let saddle = best.against(match &terms[..] {
        // A first guess that has nowhere to climb attains the maximum.
        [Term { prior, bayes_risk }] if !diverges => Proof::Prior { prior: prior.clone(), bayes_risk: *bayes_risk },
        _ => Proof::Sequence { terms, diverges },
    });
    Ok(trace.note(Method::ConjugateSequence, (saddle, shortfall(&limited.monitor))))
}

/// Solves on the range's closure if it has one, and otherwise on wider and wider ranges.
fn by_point_masses(problem: &Problem, best: &mut BestRule, trace: &mut Trace) -> Result<Saddle> {
    let limited = problem.allowing(ON_WIDENING);
    let (Some((span, pins)), Shape::Smooth) = (problem.closure(), problem.cost.shape) else {
        let saddle = widen(&limited, best, trace.tolerance)?;
        return Ok(trace.note(Method::WiderRanges, (saddle, shortfall(&limited.monitor))));
    };
    let (found, stop) = smooth::solve(problem, span, pins, trace.tolerance, None)?;
    best.challenge(Ok(found.rule.watched(&limited.monitor)))?;
    Ok(trace.note(Method::PointMasses, (best.against(found.proof), stop)))
}

/// Solves the problem on ever wider closed ranges, whose least favourable priors form the sequence.
fn widen(problem: &Problem, best: &mut BestRule, tolerance: f64) -> Result<Saddle> {
    let (range, cost) = (problem.range(), &problem.cost);
    let (outer, mut terms) = (best.rule.clone(), Vec::<Term>::new());
    for margin in MARGINS.into_iter().take(if cost.shape == Shape::Smooth { 3 } else { 2 }) {
        if !problem.monitor.afford(0) {
            break;
        }
        let mut span = Estimator::raw(problem).risk().core(margin);
        let mut pins = Vec::new();
        for (end, other, edge) in [(range.low, range.high, &mut span.low), (range.high, range.low, &mut span.high)] {
            if let Some(pin) = problem.pin(end).filter(|_| problem.is_open(end) && cost.shape == Shape::Smooth) {
                *edge = problem.just_inside(end, other);
                pins.push(pin);
            }
        }
        let found = match cost.shape {
            Shape::Smooth if !grid::is_needed(problem) => {
                smooth::solve(problem, span, pins, 0.5 * tolerance, None).map(|found| found.0)
            }
            _ => Cost::new(cost.loss.clone(), Some(cost.target().clone()), &cost.family, span).and_then(|cost| {
                closed(&Problem { cost: Arc::new(cost), ..problem.clone() }, None, &mut Trace::new(0.5 * tolerance))
            }),
        };
        let Ok(Saddle { rule, proof: Proof::Prior { prior, bayes_risk }, .. }) = found else { break };
        if terms.last().is_none_or(|last| bayes_risk > last.bayes_risk) {
            terms.push(Term { prior, bayes_risk });
        }
        // The solved rule serves as it is, or else hands over to the best vague rule toward the span's ends.
        best.challenge(Ok(Estimator::new(problem, rule.form.clone())))?;
        if bayes_risk >= best.worst.risk * (1.0 - tolerance) {
            break;
        }
        let core = |margin: usize| Estimator::raw(problem).risk().core(margin);
        let endless = [range.low, range.high].map(|end| !problem.is_open(end) || problem.pin(end).is_some());
        let [within, reach] = [margin / 2, margin].map(|margin| problem.model.typical(core(margin), endless));
        let blend = Blend { inner: rule.form, outer: outer.form.clone(), share: 1.0, within, reach };
        best.challenge(Ok(Estimator::new(problem, Form::Blend(Arc::new(blend)))))?;
    }
    problem.monitor.check()?;
    Ok(best.against(match &terms[..] {
        [.., Term { prior, bayes_risk }] if *bayes_risk >= best.worst.risk * (1.0 - tolerance) => {
            Proof::Prior { prior: prior.clone(), bayes_risk: *bayes_risk }
        }
        _ => Proof::Sequence { terms, diverges: false },
    }))
}
