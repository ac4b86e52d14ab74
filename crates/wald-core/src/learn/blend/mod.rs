//! `learn`, the default: small mixtures of conjugate components, averaged by their evidence into one prior.
//!
//! The prior is E[Λ | rows], the distribution of a new unit's θ. So it is widened by what is still unknown: a lone
//! component is integrated over its centre and spread, and each component of a mixture over its centre.

mod candidate;
mod hyperprior;
mod search;

use super::ascent::Local;
use super::conjugate::{climb, profile_to, scan};
use super::form::{Component, ConjugateForm, Mixture};
use super::likelihood::of_component;
use super::training::{Atoms, Training};
use super::units::Units;
use crate::numeric::order::SortOn;
use crate::numeric::special::{LN_ROOT_TWO_PI, log_add};
use crate::numeric::{largest, smallest};
use crate::{Law, Result};
use candidate::Candidate;
use hyperprior::{Favour, Hyperprior, widest_spread};
use search::Search;

/// Candidates and nodes whose log-probability is this far below the best are left out.
const NEGLIGIBLE: f64 = 7.0;
/// A component is widened by this many times the posterior variance of its centre. Once would suit a new unit. A row
/// of the table has already drawn the fit towards itself, and then does so again in its posterior.
const CAUTION: f64 = 2.0;
/// The most nodes on each side of an integral over spreads.
const MOST_NODES: i32 = 60;
/// The gain in log-density below which the last step to a node's centre is not checked.
const NODE_GAIN: f64 = 1e-6;
/// A spread whose sd is under this is known to within a factor of two.
const FIXED_SPREAD: f64 = 0.7;

/// The default prior, and what it was averaged from.
pub struct Blend {
    /// The prior.
    pub mixture: Mixture,
    /// The fit of one component, unless the rows only bound θ.
    pub(super) lone: Option<Lone>,
    /// The mixtures that were found with no atom.
    pub(super) mixtures: Vec<Candidate>,
}

/// The fit of one component.
pub(super) struct Lone {
    /// The posterior mode, and the log-likelihood there.
    pub mode: Component,
    log_likelihood: f64,
    /// The posterior sd of the spread, or 1 if that is less.
    pub spread_sd: f64,
    /// The posterior average.
    average: Mixture,
    pub log_evidence: f64,
}

/// Fits the default prior to these rows. Of the training it takes only the settings.
pub fn fit(units: &Units, training: &Training) -> Result<Blend> {
    fit_guided(units, None, training)
}

/// The same, where the search tries its starts on a `guide`: fewer rows that say nearly the same.
pub(super) fn fit_guided(units: &Units, guide: Option<&Units>, training: &Training) -> Result<Blend> {
    if let Some(prior) = without_events(units) {
        return Ok(Blend { mixture: vec![(1.0, prior)], lone: None, mixtures: Vec::new() });
    }
    let (form, hyperprior) = (units.form, Hyperprior::new(units));
    let lone = Lone::fit(units, hyperprior);
    let Training { most_components, monitor, .. } = *training;
    let search = Search { units, guide, hyperprior: &hyperprior, most_components, monitor };
    let mixtures = search.run(lone.mode, lone.log_evidence)?;
    let widened = |candidate: &Candidate| (candidate.log_evidence, candidate.widened(form, CAUTION));
    let mut priors = vec![(lone.log_evidence, lone.average.clone())];
    priors.extend(mixtures.iter().map(widened));
    let best = largest(priors.iter().map(|prior| prior.0));
    require!(best.is_finite(), "no prior could be fitted to these rows; check them, or give a prior");

    let certain = matches!(training.atoms, Atoms::Null(_));
    for value in training.atom_values() {
        let mut hyperprior = hyperprior;
        hyperprior.favour = match training.atoms {
            Atoms::Possible(_) if form.link(value) == 0.0 => Favour::IfLong,
            Atoms::Possible(_) => Favour::IfMajor,
            _ => Favour::Always,
        };
        let search = Search { most_components: most_components.max(2), hyperprior: &hyperprior, ..search };
        let found =
            search.run_with_atom(form.link(value), lone.mode, if certain { f64::NEG_INFINITY } else { best })?;
        if certain && found.is_empty() {
            // No row is near the null value, so it gets the weight of one new unit.
            let atom = (1.0 / units.count, Component::atom(form.link(value)));
            priors.iter_mut().for_each(|prior| prior.1.push(atom));
        } else if certain {
            priors.clear();
        }
        priors.extend(found.iter().map(widened));
    }
    let least_size = smallest(units.size.iter().copied());
    let parts = simplified(form, averaged(priors), units.count).into_iter();
    let mixture = parts.map(|(weight, part)| (weight, tamed(form, least_size, part))).collect();
    Ok(Blend { mixture, lone: Some(lone), mixtures })
}

/// The average of priors, each given with its log-evidence.
fn averaged(priors: Vec<(f64, Mixture)>) -> Mixture {
    let (best, mut blend) = (largest(priors.iter().map(|prior| prior.0)), Mixture::new());
    for (log_evidence, prior) in priors.into_iter().filter(|prior| prior.0 > best - NEGLIGIBLE) {
        for (weight, part) in prior {
            let weight = weight * (log_evidence - best).exp();
            match blend.iter_mut().find(|known| part.is_atom() && known.1 == part) {
                Some(known) => known.0 += weight,
                None => blend.push((weight, part)),
            }
        }
    }
    let total: f64 = blend.iter().map(|part| part.0).sum();
    blend.into_iter().map(|(weight, part)| (weight / total, part)).collect()
}

impl Blend {
    /// The maximum-likelihood component by itself, if the rows fix its spread and show no sign of another shape.
    pub(super) fn alone(units: &Units, mode: Component) -> Option<Self> {
        let (local, mixture) = (of_component(units, mode), vec![(1.0, mode)]);
        let (log_likelihood, spread_sd) = (local.value, spread_sd(&local));
        let lone = Lone { mode, log_likelihood, spread_sd, average: mixture.clone(), log_evidence: 0.0 };
        let suits = spread_sd < FIXED_SPREAD && units.kinds.is_none() && super::screen::passes(units, mode);
        suits.then_some(Self { mixture, lone: Some(lone), mixtures: Vec::new() })
    }

    /// The number of components, the log-evidence and the log-likelihood of each fit.
    fn fits(&self) -> impl Iterator<Item = (usize, f64, f64)> {
        let mixtures = self.mixtures.iter().map(|fit| (fit.mode.len(), fit.log_evidence, fit.log_likelihood));
        self.lone.iter().map(|lone| (1, lone.log_evidence, lone.log_likelihood)).chain(mixtures)
    }

    /// The number of components in the fit with the most evidence.
    pub(super) fn most_weighty(&self) -> usize {
        self.fits().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(1, |fit| fit.0)
    }

    /// The log-likelihood that one more component gains over the best fit with so many, or fewer.
    pub(super) fn gain_after(&self, components: usize) -> Option<f64> {
        let best = |most: usize| largest(self.fits().filter(|fit| fit.0 <= most).map(|fit| fit.2));
        self.lone.is_some().then(|| best(components + 1) - best(components))
    }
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

/// The component, no wider than suits a row of this size.
pub(super) fn tamed(form: ConjugateForm, size: f64, part: Component) -> Component {
    Component { spread: part.spread.min(widest_spread(form, size, part.centre)), ..part }
}

/// The posterior mode of a lone component.
pub fn rough(units: &Units) -> Mixture {
    let log_posterior = lone_posterior(units, Hyperprior::new(units));
    vec![(1.0, climb(units, &log_posterior, scan(units, &log_posterior)).0)]
}

/// The centre and the sd of the raw estimates on the link scale, by measures that an outlier cannot move.
pub fn bulk(units: &Units) -> (f64, f64) {
    let hyperprior = Hyperprior::new(units);
    (hyperprior.typical.centre, hyperprior.scale)
}

/// The log-posterior of a lone component.
fn lone_posterior(units: &Units, hyperprior: Hyperprior) -> impl Fn(Component) -> Local {
    move |at: Component| {
        let mut local = of_component(units, at);
        local.add(0, hyperprior.centre(at.centre));
        local.add(1, hyperprior.spread(at.spread, true));
        local
    }
}

impl Lone {
    fn fit(units: &Units, hyperprior: Hyperprior) -> Self {
        let log_posterior = lone_posterior(units, hyperprior);
        let (mode, summit) = climb(units, &log_posterior, scan(units, &log_posterior));
        let spread_sd = spread_sd(&summit.local);
        let nodes = spread_nodes(units, &log_posterior, mode, spread_sd);
        let log_evidence = nodes.iter().fold(f64::NEG_INFINITY, |sum, node| log_add(sum, node.log_mass));
        let part =
            |node: &Node| ((node.log_mass - log_evidence).exp(), units.form.widened(node.at, CAUTION * node.doubt));
        let average = nodes.iter().map(part).collect();
        Self { mode, log_likelihood: of_component(units, mode).value, spread_sd, average, log_evidence }
    }
}

/// The sd of the spread at the peak of a log-density in the centre and the spread, or 1 if that is less.
fn spread_sd(peak: &Local) -> f64 {
    (peak.second(1, 0) / peak.second(0, 0) * peak.second(1, 0) - peak.second(1, 1)).max(1.0).sqrt().recip()
}

/// One spread in an integral over components.
pub(super) struct Node {
    /// The best centre at that spread, and its posterior variance.
    pub at: Component,
    pub doubt: f64,
    /// The log of the integral over the centre, less ½ ln 2π.
    pub log_density: f64,
    /// The log of the node's term in the whole integral.
    pub log_mass: f64,
}

/// The integral of a function, given by its log, over components. The spread is integrated by the trapezoid rule,
/// outwards from a `start` near the peak, and the centre at each spread by Laplace's approximation.
pub(super) fn spread_nodes(units: &Units, log: &impl Fn(Component) -> Local, start: Component, step: f64) -> Vec<Node> {
    let (mut nodes, mut top) = (Vec::new(), f64::NEG_INFINITY);
    for (first, direction) in [(0, 1.0), (1, -1.0)] {
        let (mut centre, mut drift) = (start.centre, 0.0);
        for i in first..MOST_NODES {
            let spread = start.spread + direction * step * f64::from(i);
            let summit = profile_to(NODE_GAIN, units, log, Component { centre: centre + drift, spread });
            drift = if i > first { summit.at[0] - centre } else { 0.0 };
            let doubt = -1.0 / summit.local.second(0, 0);
            let log_density = summit.local.value + 0.5 * doubt.ln();
            (centre, top) = (summit.at[0], top.max(log_density));
            if log_density.is_nan() || log_density <= top - NEGLIGIBLE {
                break;
            }
            let log_mass = log_density + LN_ROOT_TWO_PI + step.ln();
            nodes.push(Node { at: Component { centre, spread }, doubt, log_density, log_mass });
        }
    }
    nodes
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
        let pairs = pairs.filter(|&(i, j)| !mixture[i].1.is_atom() && !mixture[j].1.is_atom());
        let joins = pairs.map(|(i, j)| (join(mixture[i], mixture[j]), i, j)).filter(|join| !join.0.0.is_nan());
        match joins.min_by(|a, b| a.0.0.total_cmp(&b.0.0)) {
            Some(((change, merged), i, j)) if change < 1.0 / units.clamp(300.0, 1e5) => {
                mixture[j] = merged;
                mixture.remove(i);
            }
            _ => break,
        }
    }
    mixture.sort_on(|item| -item.0);
    mixture
}
