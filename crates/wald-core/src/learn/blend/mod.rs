//! `learn`, the default: small mixtures of conjugate components, averaged by their evidence into one prior.
//!
//! The prior is E[Λ | rows], the distribution of a new unit's θ. So it is widened by what is still unknown: a lone
//! component is integrated over its centre and spread, and each component of a mixture over its centre.

mod candidate;
mod hyperprior;
mod search;

use super::conjugate::{climb, profile, scan};
use super::form::{Component, ConjugateForm, Mixture};
use super::likelihood::of_component;
use super::units::Units;
use crate::numeric::special::{LN_ROOT_TWO_PI, log_add};
use crate::numeric::{largest, smallest};
use crate::{Interval, Law, Monitor, Result};
use hyperprior::Hyperprior;
use search::Search;

/// Candidates and nodes whose log-probability is this far below the best are left out.
const NEGLIGIBLE: f64 = 7.0;
/// A component is widened by this many times the posterior variance of its centre. Once would suit a new unit. A row
/// of the table has already drawn the fit towards itself, and then does so again in its posterior.
const CAUTION: f64 = 2.0;

pub fn fit(units: &Units, monitor: &Monitor) -> Result<Mixture> {
    if let Some(prior) = without_events(units) {
        return Ok(vec![(1.0, prior)]);
    }
    let (form, hyperprior) = (units.form, Hyperprior::new(units));
    let (mode, lone, lone_evidence) = lone_component(units, &hyperprior);
    let mut priors = vec![(lone_evidence, lone)];
    for candidate in (Search { units, hyperprior: &hyperprior, monitor }).run(mode, lone_evidence)? {
        let parts = candidate.mode.iter().zip(&candidate.doubts);
        let widened = parts.map(|(&(weight, part), &[of_centre, of_spread])| {
            // Doubt in a spread lengthens the tails, for which a wider component stands in.
            let part = Component { spread: part.spread + of_spread.min(0.1), ..part };
            (weight, form.widened(part, CAUTION * of_centre))
        });
        priors.push((candidate.log_evidence, widened.collect()));
    }
    let best = largest(priors.iter().map(|prior| prior.0));
    require!(best.is_finite(), "no prior could be fitted to these rows; check them, or give a --prior");
    let mut blend = Mixture::new();
    for (log_evidence, prior) in priors.into_iter().filter(|prior| prior.0 > best - NEGLIGIBLE) {
        blend.extend(prior.into_iter().map(|(weight, part)| (weight * (log_evidence - best).exp(), part)));
    }
    let total: f64 = blend.iter().map(|part| part.0).sum();
    blend.iter_mut().for_each(|part| part.0 /= total);
    Ok(simplified(form, blend, units.count).into_iter().map(|(weight, part)| (weight, tamed(units, part))).collect())
}

/// Where every count is at one end, the rows only bound θ. The prior is then Jeffreys's posterior for a common θ.
fn without_events(units: &Units) -> Option<Component> {
    let (events, rest) = units.form.pair(units.pooled());
    let law = match units.form {
        ConjugateForm::Poisson => Law::Gamma { shape: events + 0.5, rate: rest },
        _ => Law::Beta { alpha: events + 0.5, beta: rest + 0.5 },
    };
    units.lie_at_one_end().then(|| units.form.of_law(law))
}

/// The component with no shape so small that an interval rounds to a point, or that a variance has no posterior mean.
fn tamed(units: &Units, part: Component) -> Component {
    const LEAST_SHAPE: f64 = 1e-3;
    let least_strength = match units.form {
        ConjugateForm::Normal => 0.0,
        ConjugateForm::Poisson | ConjugateForm::Gamma => LEAST_SHAPE,
        ConjugateForm::Variance => LEAST_SHAPE.max(1.1 - 0.5 * smallest(units.size.iter().copied())),
        ConjugateForm::Binomial | ConjugateForm::NegBinomial => LEAST_SHAPE * (1.0 + part.centre.abs().exp()),
    };
    Component { spread: part.spread.min(-least_strength.ln()), ..part }
}

/// The posterior mode of a lone component.
pub fn rough(units: &Units) -> Mixture {
    vec![(1.0, lone_component(units, &Hyperprior::new(units)).0)]
}

/// The centre and the sd of the raw estimates on the link scale, by measures that an outlier cannot move.
pub fn bulk(units: &Units) -> (f64, f64) {
    let hyperprior = Hyperprior::new(units);
    (hyperprior.typical.centre, hyperprior.scale)
}

/// The blend with the mass that lies beyond each end of a range put back just inside it. Truncation alone would all
/// but remove a spike that sits on an end and was fitted a little outside.
pub fn within(form: ConjugateForm, mut blend: Mixture, range: Interval) -> Mixture {
    let mut edges = Mixture::new();
    for (end, is_low) in [(range.low, true), (range.high, false)] {
        let outside = |part: Component| {
            let tails = form.law(part).tails(end);
            if is_low { tails.below } else { tails.above }
        };
        let mass: f64 = blend.iter().map(|&(weight, part)| weight * outside(part)).sum();
        if mass > 1e-6 && form.link(end).is_finite() {
            let log_variance =
                |&(weight, part): &(f64, Component)| weight * outside(part) * form.link_variance(part).ln();
            let variance = (blend.iter().map(log_variance).sum::<f64>() / mass).exp();
            let edge = form.component(
                form.link(end),
                (variance / 16.0).min(0.25 * (form.link(range.high) - form.link(range.low)).powi(2)),
            );
            edges.push((mass / (1.0 - outside(edge)).max(0.1), edge));
        }
    }
    let total = 1.0 + edges.iter().map(|edge| edge.0).sum::<f64>();
    blend.extend(edges);
    blend.into_iter().map(|(weight, part)| (weight / total, part)).collect()
}

/// The posterior mode of a lone component, its posterior average, and its log-evidence.
/// The spread is integrated by the trapezoid rule, and the centre at each spread by Laplace's approximation.
fn lone_component(units: &Units, hyperprior: &Hyperprior) -> (Component, Mixture, f64) {
    let log_posterior = |at: Component| {
        let mut local = of_component(units, at);
        local.add(0, hyperprior.centre(at.centre));
        local.add(1, hyperprior.spread(at.spread, true));
        local
    };
    let (mode, summit) = climb(units, &log_posterior, scan(units, &log_posterior));
    let second = |i, j| summit.local.second(i, j);
    let step = (second(1, 0) / second(0, 0) * second(1, 0) - second(1, 1)).max(1.0).sqrt().recip();
    let (mut nodes, mut top) = (Vec::<(f64, Component)>::new(), f64::NEG_INFINITY);
    for (first, direction) in [(0, 1.0), (1, -1.0)] {
        let mut centre = mode.centre;
        for i in first..30 {
            let spread = mode.spread + direction * step * i as f64;
            let summit = profile(units, &log_posterior, Component { centre, spread });
            let doubt = -1.0 / summit.local.second(0, 0);
            let log = summit.local.value + LN_ROOT_TWO_PI + 0.5 * doubt.ln() + step.ln();
            (centre, top) = (summit.at[0], top.max(log));
            if log.is_nan() || log <= top - NEGLIGIBLE {
                break;
            }
            nodes.push((log, units.form.widened(Component { centre, spread }, CAUTION * doubt)));
        }
    }
    let total = nodes.iter().fold(f64::NEG_INFINITY, |sum, node| log_add(sum, node.0));
    (mode, nodes.into_iter().map(|(log, part)| ((log - total).exp(), part)).collect(), total)
}

/// Merges the most alike components, keeping their mean and variance, while that changes less than the rows could
/// tell. The change is the fall in entropy on the link scale, which bounds the Kullback–Leibler divergence; its square
/// is nearer the truth for components that overlap.
fn simplified(form: ConjugateForm, mut mixture: Mixture, units: f64) -> Mixture {
    let join = |(a, first): (f64, Component), (b, second): (f64, Component)| {
        let merged = form.merged(first, second, b / (a + b));
        let growth = |part: Component| (form.link_variance(merged) / form.link_variance(part)).ln();
        let gap = (first.centre - second.centre).powi(2) / form.link_variance(merged);
        let change = (a * growth(first).powi(2) + b * growth(second).powi(2) + a * b / (a + b) * gap * gap) / (a + b);
        ((a + b) * change * change.min(1.0), (a + b, merged))
    };
    loop {
        let pairs = (0..mixture.len()).flat_map(|i| (0..i).map(move |j| (i, j)));
        let joins = pairs.map(|(i, j)| (join(mixture[i], mixture[j]), i, j)).filter(|join| !join.0.0.is_nan());
        match joins.min_by(|a, b| a.0.0.total_cmp(&b.0.0)) {
            Some(((change, merged), i, j)) if change < 1.0 / units.clamp(300.0, 1e5) => {
                mixture[j] = merged;
                mixture.remove(i);
            }
            _ => break,
        }
    }
    mixture.sort_by(|a, b| b.0.total_cmp(&a.0));
    mixture
}
