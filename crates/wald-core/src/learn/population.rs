//! The mean and the sd of the true values, each with an interval.
//!
//! Their posterior is averaged over the shapes of a blend. One conjugate law has flat priors on its centre and its sd,
//! and is integrated numerically, as few rows need. A mixture has Laplace's approximation.

use super::ascent::Local;
use super::blend::{Blend, spread_nodes};
use super::conjugate::profile;
use super::form::{Component, ConjugateForm, Mixture};
use super::likelihood::of_component;
use super::units::Units;
use crate::distribution::Part;
use crate::numeric::largest;
use crate::numeric::special::log_add;
use crate::{Distribution, Interval, Law, Tails};

/// The step between the nodes of a spread, in its posterior sds. Each node is smoothed by this share of a step.
const STEP: f64 = 0.4;
/// The fall in log-likelihood that rejects a spread of 0: half the 95% point of χ² on one degree of freedom.
const REJECTS: f64 = 1.92;
/// For a rate, a probability or a variance, the sd's interval is this many times wider on the log scale. Their sd rests
/// on the far tail, which a conjugate law assumes, and which a few hundred rows cannot tell from a lognormal's.
const FOR_THE_TAIL: f64 = 1.25;
/// The chance of lying beyond each end of an interval.
const TAIL: f64 = 0.025;

/// A posterior median, with its 95% interval.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimated {
    /// The median.
    pub estimate: f64,
    /// The interval's lower end.
    pub lower: f64,
    /// The interval's upper end.
    pub upper: f64,
}

impl Estimated {
    /// The same, with an interval that is this many times wider on the log scale.
    fn widened(self, factor: f64) -> Self {
        let Self { estimate, lower, upper } = self;
        let moved = |end: f64| if estimate.is_normal() { end * (end / estimate).powf(factor - 1.0) } else { end };
        Self { estimate, lower: moved(lower), upper: moved(upper) }
    }
}

/// The distribution of the true values, as opposed to that of the raw values or of the estimates.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Population {
    /// Their mean.
    pub mean: Estimated,
    /// Their sd, which a meta-analyst calls τ. Its lower end is 0 unless the rows reject that.
    pub sd: Estimated,
    /// The 95% prediction interval for the true value of a new unit.
    pub prediction: Interval,
}

/// The link of a mixture's mean and the log of its sd. A moment that does not exist is very large.
pub(super) fn moments(form: ConjugateForm, mixture: &[(f64, Component)]) -> [f64; 2] {
    let parts: Vec<_> = mixture.iter().map(|&(weight, part)| (weight, form.law(part).moments())).collect();
    let (mean, sd) = crate::distribution::mixed_moments(&parts);
    [form.link(mean.min(f64::MAX)), sd.min(f64::MAX).ln()]
}

/// One term of the posterior.
struct Term {
    log_weight: f64,
    /// The posterior mean and variance of each of the [`moments`].
    moments: [(f64, f64); 2],
    /// The law of a new unit's θ.
    new_unit: Mixture,
}

impl Population {
    /// The population of the units that a blend was fitted to, if they can show one.
    pub(super) fn of(units: &Units, blend: &Blend) -> Option<Self> {
        let (form, lone) = (units.form, blend.lone.as_ref().filter(|_| units.count >= 3.0)?);
        let likelihood = |at: Component| of_component(units, at);
        let step = STEP * lone.spread_sd;
        let nodes = spread_nodes(units, &|at| flat_in_sd(form, at.spread, likelihood(at)), lone.mode, step);
        let total = nodes.iter().fold(f64::NEG_INFINITY, |sum, node| log_add(sum, node.log_mass));
        let mut terms: Vec<Term> = Vec::new();
        for node in &nodes {
            let here = moments(form, &[(1.0, node.at)]);
            let beside = |shift: f64, stretch: f64| moments(form, &[(1.0, node.at.moved(shift, stretch))]);
            let (by_centre, by_spread) = (beside(node.doubt.sqrt(), 0.0), beside(0.0, -STEP * step));
            // An infinite moment's neighbour says nothing about its doubt.
            let variance = |i: usize| (by_centre[i] - here[i]).powi(2) + (by_spread[i] - here[i]).powi(2).min(1.0);
            terms.push(Term {
                log_weight: lone.log_evidence + node.log_mass - total,
                moments: [0, 1].map(|i| (here[i], variance(i))),
                new_unit: vec![(1.0, form.widened(node.at, node.doubt))],
            });
        }
        terms.extend(blend.mixtures.iter().map(|candidate| Term {
            log_weight: candidate.log_evidence,
            moments: candidate.moments,
            new_unit: candidate.widened(form, 1.0),
        }));
        let top = largest(terms.iter().map(|term| term.log_weight));
        terms.retain(|term| term.log_weight > top - 12.0 && term.moments.iter().all(|(at, by)| (at + by).is_finite()));
        let mut population = (!terms.is_empty()).then(|| Self::of_terms(form, &terms))?;

        let without_prior = |spread: f64, log: f64| log - flat_in_sd(form, spread, Local::zero(2)).value;
        let best = largest(nodes.iter().map(|node| without_prior(node.at.spread, node.log_density)));
        let point = profile(units, &likelihood, Component::point(lone.mode.centre)).local;
        if best - (point.value - 0.5 * (-point.second(0, 0)).ln()) < REJECTS {
            population.sd.lower = 0.0;
        }
        Some(population)
    }

    fn of_terms(form: ConjugateForm, terms: &[Term]) -> Self {
        let mixed = |laws: Vec<(f64, Law)>| {
            let space = laws.iter().fold(laws[0].1.support(), |space, (_, law)| space.hull(law.support()));
            Distribution::mixture(laws.into_iter().map(|(log, law)| (log, Part::Law(law))).collect(), space, space).0
        };
        let estimated = |i: usize, back: &dyn Fn(f64) -> f64| {
            let normal = |(mean, variance): (f64, f64)| match variance > 0.0 {
                true => Law::Normal { mean, sd: variance.sqrt() },
                false => Law::Point(mean),
            };
            let posterior = mixed(terms.iter().map(|term| (term.log_weight, normal(term.moments[i]))).collect());
            let value = |p: f64| Some(back(posterior.quantile(Tails::below(p)))).filter(|value| *value < 1e300);
            let [estimate, lower, upper] = [0.5, TAIL, 1.0 - TAIL].map(|p| value(p).unwrap_or(f64::INFINITY));
            Estimated { estimate, lower, upper }
        };
        let mut laws = Vec::new();
        for term in terms {
            laws.extend(term.new_unit.iter().map(|&(weight, part)| (term.log_weight + weight.ln(), form.law(part))));
        }
        let (new_unit, tail) = (mixed(laws), Tails::below(TAIL));
        Self {
            mean: estimated(0, &|link| form.inverse_link(link)),
            sd: estimated(1, &f64::exp).widened(if form == ConjugateForm::Normal { 1.0 } else { FOR_THE_TAIL }),
            prediction: Interval::new(new_unit.quantile(tail), new_unit.quantile(tail.flipped())),
        }
    }

    /// The same, held to what a range allows.
    pub(super) fn within(self, range: Interval) -> Self {
        let clipped = |value: Estimated, range: Interval| Estimated {
            estimate: range.clip(value.estimate),
            lower: range.clip(value.lower),
            upper: range.clip(value.upper),
        };
        Self {
            mean: clipped(self.mean, range),
            sd: clipped(self.sd, Interval::new(0.0, 0.5 * range.width())),
            prediction: Interval::new(range.clip(self.prediction.low), range.clip(self.prediction.high)),
        }
    }
}

/// Adds the log-density of a spread s under which the sd is flat: e^(s/2), or for a probability, whose sd is
/// proportional to √(d/(1 + d)) with d = e^s, that over (1 + d)^(3/2). Only its value is needed.
fn flat_in_sd(form: ConjugateForm, spread: f64, mut local: Local) -> Local {
    local.value += 0.5 * spread - if form.is_probability() { 1.5 * log_add(0.0, spread) } else { 0.0 };
    local
}
