//! Sequences of priors whose Bayes risks climb toward the minimax risk.

use super::saddle::CROSSING;
use super::{Proof, Term};
use crate::numeric::chart::Chart;
use crate::numeric::threads::Share;
use crate::risk::limit;
use crate::rule::{Estimator, Problem};
use crate::{Belief, Cause, Interval, Law, Prior, Result};

/// The most priors in a sequence.
const LONGEST: usize = 40;
/// Bayes risks that differ by less than this share are equal.
const TIE: f64 = 2e-11;
/// The relative error of a Bayes risk, which must not pass for growth.
const NOISE: f64 = 1e-9;

/// Whether the Bayes risks so far show that they grow without bound. They cannot pass `goal`, the worst case of a rule.
fn diverges(terms: &[Term], goal: f64) -> bool {
    if goal.is_finite() {
        return false;
    }
    let risks: Vec<f64> = terms.iter().map(|term| term.bayes_risk).collect();
    let long = risks.len() >= 20 || risks.len() >= 10 && risks[risks.len() - 1] > 1e8 * risks[0];
    risks.contains(&f64::INFINITY) || long && limit(&risks, &vec![NOISE; risks.len()]).0 == f64::INFINITY
}

/// Follows the terms for m = 1, 10, 100, … until their Bayes risks reach `goal`, diverge or stop climbing.
pub fn follow(goal: f64, term: impl Fn(f64) -> Result<Term>) -> Result<Proof> {
    let (mut terms, mut best) = (Vec::<Term>::new(), 0);
    for power in 0..LONGEST as i32 {
        match term(10f64.powi(power)) {
            Ok(term) => terms.push(term),
            Err(error) if error.cause == Cause::Interrupted => return Err(error),
            // The first few may not be priors yet, as 1 − 1/m is no shape at m = 1.
            Err(error) if terms.is_empty() && power == 2 => return Err(error),
            Err(_) if terms.is_empty() => continue,
            Err(_) => break,
        }
        if terms[terms.len() - 1].bayes_risk > terms[best].bayes_risk * (1.0 + TIE) {
            best = terms.len() - 1;
        }
        // A divergent sequence goes on long enough to show it.
        if diverges(&terms, goal) || terms[best].bayes_risk >= goal || terms.len() > best + 4 {
            break;
        }
    }
    let diverges = diverges(&terms, goal);
    terms.truncate(best + 1);
    Ok(Proof::Sequence { terms, diverges })
}

/// The conjugate family with two coordinates, each counted in factors of ten from a central member.
pub(super) struct Conjugates<'a> {
    problem: &'a Problem,
    /// A θ inside the range.
    centre: f64,
}

impl<'a> Conjugates<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        let (range, chart) = (problem.range(), Chart::new(problem.model.family.parameters()));
        let usual = range.clip(chart.value(0.0));
        let centre =
            if range.is_bounded() && !range.covers(chart.space) { 0.5 * (range.low + range.high) } else { usual };
        Self { problem, centre }
    }

    fn member(&self, place: [f64; 2]) -> Prior {
        let (model, centre) = (&self.problem.model, self.centre);
        let [a, b] = place.map(|power| 10f64.powf(power));
        let round = |value: f64| 10f64.powf(value.log10().round());
        // A model with no conjugate priors gets the usual ones for its space.
        let usual = match model.family.parameters() {
            Interval::UNIT => Law::Beta { alpha: 1.0, beta: 1.0 },
            Interval::POSITIVE => Law::Gamma { shape: 1.0, rate: 1.0 },
            _ => Law::Normal { mean: 0.0, sd: 1.0 },
        };
        match model.family.flat().or(model.family.exponential().is_none().then_some(usual)) {
            Some(Law::Normal { .. }) => {
                let unit = round(model.standard_error(centre));
                let shift = if place[0] == 0.0 { 0.0 } else { unit * 10f64.powf(place[0].abs()).copysign(place[0]) };
                Law::Normal { mean: centre + shift, sd: unit * b }.into()
            }
            Some(Law::Beta { .. }) => Law::Beta { alpha: a, beta: b }.into(),
            Some(Law::Gamma { .. }) => Law::Gamma { shape: a, rate: b / round(centre) }.into(),
            Some(Law::InvGamma { .. }) => Law::InvGamma { shape: a, scale: b * round(centre) }.into(),
            Some(Law::Pareto { .. }) => Law::Pareto { shape: a, scale: b * round(centre) }.into(),
            _ => {
                let chart = Chart::new(model.family.parameters());
                let theta = chart.value(chart.coordinate(centre) + a.ln());
                Prior::Conjugate { mean: model.family.moments(theta).0, strength: b }
            }
        }
    }

    /// Climbs the Bayes risk over both coordinates, until it is within the tolerance of a rule's worst case, diverges, or
    /// has nowhere higher to go.
    /// Returns the priors on the way, and whether their Bayes risks diverge.
    pub fn climb(&self, rule: &Estimator, worst: f64, tolerance: f64) -> Result<(Vec<Term>, bool)> {
        const MOVES: [[f64; 2]; 8] =
            [[0., 1.], [0., -1.], [1., 0.], [-1., 0.], [1., 1.], [-1., -1.], [1., -1.], [-1., 1.]];
        let goal = worst * (1.0 - 0.9 * tolerance);
        // No Bayes risk can pass a worst case. The rule's own average under the prior lies between them, so it shows which
        // is wrong. A false Bayes risk is passed over. Otherwise the term stays, and the bracket refuses the pair.
        let passes = |risk: f64| risk > worst * (1.0 + CROSSING);
        let is_false = |term: &Term| {
            let belief = Belief::new(&term.prior, self.problem.model.family(), self.problem.range());
            let average = belief.and_then(|belief| rule.watched(&self.problem.monitor).risk().bayes_risk(&belief));
            average.map_or(term.bayes_risk == f64::INFINITY, |average| !passes(average))
        };
        let sound = |term: &Term| term.bayes_risk >= 0.0 && !(passes(term.bayes_risk) && is_false(term));
        let term = |place: [f64; 2]| Term::new(self.problem, self.member(place)).ok().filter(sound);
        let (mut place, mut stride) = ([0.0; 2], 1.0);
        let mut terms: Vec<Term> = term(place).into_iter().collect();
        let (mut tried, mut heading) = (vec![place], None::<[f64; 2]>);
        while terms.len() < LONGEST && stride > 0.2 && !diverges(&terms, goal) && self.problem.monitor.afford(0) {
            let mut level = terms.last().map_or(0.0, |term| term.bayes_risk);
            let crawling =
                terms.len() > 3 && level - terms[terms.len() - 3].bayes_risk < 0.02 * (goal.min(1.001 * level) - level);
            if level >= goal || crawling {
                break;
            }
            // The last move is repeated for as long as it closes most of what is left.
            if let Some(to) = heading.map(|step| [place[0] + step[0], place[1] + step[1]])
                && let Some(next) = term(to)
                && if goal.is_finite() {
                    goal - next.bayes_risk < 0.2 * (goal - level)
                } else {
                    next.bayes_risk > 2.0 * level
                }
            {
                tried.push(to);
                (place, terms) = (to, [terms, vec![next]].concat());
                continue;
            }
            let mut around: Vec<[f64; 2]> =
                MOVES.iter().map(|step| [0, 1].map(|i| place[i] + stride * step[i])).collect();
            around.retain(|place| !tried.contains(place));
            tried.extend(&around);
            let found: Vec<Option<Term>> = around.iter().shared_map(1, |&place| term(place)).collect();
            self.problem.monitor.check()?;
            // Which of them finished first, as the work ran out, is a matter of chance.
            if !self.problem.monitor.afford(0) {
                break;
            }
            // A later move must be clearly better, so that a coordinate which doesn't matter stays put.
            let mut next = None;
            for (to, term) in around.into_iter().zip(found).filter_map(|(to, term)| Some((to, term?))) {
                let finite_first = term.bayes_risk == f64::INFINITY && next.is_some();
                if term.bayes_risk > level * (1.0 + TIE) && !finite_first {
                    (level, next) = (term.bayes_risk, Some((to, term)));
                }
            }
            heading = next.as_ref().map(|(to, _)| [to[0] - place[0], to[1] - place[1]]);
            match next {
                Some((to, term)) => (place, terms) = (to, [terms, vec![term]].concat()),
                None => stride *= 0.5,
            }
        }
        let diverges = diverges(&terms, goal);
        Ok((terms, diverges))
    }
}

/// The improper priors that a sequence may be tending to: its last one, with parameters taken to their bounds.
pub(super) fn limits(last: &Prior) -> Vec<Prior> {
    let at_bounds = |a: f64, b: f64| [(0.0, 0.0), (a, 0.0), (0.0, b), (a, b)];
    match *last {
        Prior::Truncated(ref prior, _) => limits(prior),
        Prior::Law(Law::Beta { alpha, beta }) => {
            at_bounds(alpha, beta).map(|(alpha, beta)| Law::Beta { alpha, beta }.into()).to_vec()
        }
        Prior::Law(Law::Gamma { shape, rate }) => {
            at_bounds(shape, rate).map(|(shape, rate)| Law::Gamma { shape, rate }.into()).to_vec()
        }
        Prior::Law(Law::InvGamma { shape, scale }) => {
            at_bounds(shape, scale).map(|(shape, scale)| Law::InvGamma { shape, scale }.into()).to_vec()
        }
        Prior::Law(Law::Pareto { shape, scale }) => {
            at_bounds(shape, scale).map(|(shape, scale)| Law::Pareto { shape, scale }.into()).to_vec()
        }
        _ => vec![last.clone()],
    }
}
