//! One small mixture: its posterior mode, and the evidence for it by Laplace's approximation.

use super::hyperprior::{Favour, Hyperprior};
use crate::learn::ascent::{Local, ascend};
use crate::learn::conjugate::centre_reach;
use crate::learn::form::{Component, ConjugateForm, Mixture};
use crate::learn::likelihood::of_mixture;
use crate::learn::population::moments;
use crate::learn::training::null_bias;
use crate::learn::units::Units;
use crate::numeric::largest;
use crate::numeric::special::{LN_ROOT_TWO_PI, ln_gamma};
use crate::numeric::vector::dot;

/// What a mixture's components have in common.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Shared {
    Nothing,
    Centre,
    Spread,
}

/// A kind of mixture.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct MixtureKind {
    pub shared: Shared,
    pub first: First,
}

/// What a mixture's first component is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum First {
    /// One like the others.
    Smooth,
    /// A point whose place is learnt.
    Spike,
    /// A point whose place is given.
    Atom,
}

#[derive(Clone)]
pub(in crate::learn) struct Candidate {
    pub(super) shape: MixtureKind,
    pub mode: Mixture,
    /// The posterior variance of each centre and each spread, with all else held. A shared spread's is that
    /// which one component alone would leave.
    pub doubts: Vec<[f64; 2]>,
    pub log_evidence: f64,
    /// The log-likelihood at the mode.
    pub log_likelihood: f64,
    /// The posterior mean and variance of each of the mixture's [`moments`].
    pub moments: [(f64, f64); 2],
}

impl Candidate {
    /// The mode, with each component widened by this many times the posterior variance of its centre.
    pub fn widened(&self, form: ConjugateForm, caution: f64) -> Mixture {
        let widened = |(&(weight, part), &[of_centre, of_spread]): (&(f64, Component), &[f64; 2])| {
            // Doubt in a spread lengthens the tails, for which a wider component stands in.
            let longer = part.moved(0.0, of_spread.min(0.1));
            (weight, if part.is_atom() { part } else { form.widened(longer, caution * of_centre) })
        };
        self.mode.iter().zip(&self.doubts).map(widened).collect()
    }
}

/// The odds, in a long table, that a likely null value has an atom, and that any other threshold has.
const ATOM_ODDS: f64 = 45.0;
const OTHER_ATOM_ODDS: f64 = 8.0;

impl MixtureKind {
    /// Whether it has no ties and no spike, so that any shape can be reached from it.
    pub fn is_free(self) -> bool {
        self.shared == Shared::Nothing && self.first != First::Spike
    }

    /// The prior odds of a mixture against a lone component, for each number of components. Simpler shapes get more.
    /// Few units cannot show a shape, and a smooth prior's steep edge passes for a minor spike; either mistake would
    /// make intervals too narrow.
    fn odds(self, form: ConjugateForm, mode: &Mixture, units: f64, favour: Favour) -> f64 {
        let of_ties = match self.shared {
            Shared::Centre => 1.0,
            Shared::Spread => 0.5,
            // Effects that are even about a spike on a log or logit scale do not have its mean.
            Shared::Nothing if self.first == First::Spike && form != ConjugateForm::Normal => 1.0,
            Shared::Nothing => 0.25,
        };
        let of_length = units / (units + 100.0);
        let if_major = (mode[0].0 / 0.7).clamp(0.5, 1.0).powi(10);
        let of_first = match (self.first, favour) {
            (First::Smooth, _) => 1.0,
            (First::Spike, _) => if_major,
            (First::Atom, Favour::IfMajor) => OTHER_ATOM_ODDS * of_length.powi(3) * if_major,
            (First::Atom, Favour::IfLong) => ATOM_ODDS * of_length.powi(3),
            (First::Atom, Favour::Always) => ATOM_ODDS * of_length,
        };
        of_ties * of_first * of_length
    }

    /// The unknown behind each centre, spread and log-weight of k components, and the number of unknowns.
    fn sources(self, k: usize) -> (Vec<Option<usize>>, usize) {
        let (mut sources, mut unknowns) = (Vec::new(), 0);
        for i in 0..3 * k {
            let (first, shared) = (i < 3, [Shared::Centre, Shared::Spread].get(i % 3) == Some(&self.shared));
            sources.push(match i % 3 {
                2 if first => None,
                1 if first && self.first != First::Smooth => None,
                0 if first && self.first == First::Atom => None,
                role if shared && !first => sources[role],
                _ => {
                    unknowns += 1;
                    Some(unknowns - 1)
                }
            });
        }
        (sources, unknowns)
    }

    /// The mode nearest a start, unless it is too flat for Laplace's approximation or is a smaller mixture in disguise.
    pub fn fit(self, units: &Units, hyperprior: &Hyperprior, start: &Mixture, tolerance: f64) -> Option<Candidate> {
        let (sources, unknowns) = self.sources(start.len());
        let (point, bias) = match self.first {
            First::Atom if hyperprior.favour == Favour::IfMajor => (start[0].1, 0.0),
            First::Atom => (start[0].1, null_bias(units.count)),
            _ => (Component::point(0.0), 0.0),
        };
        let mixture = |at: &[f64]| -> Mixture {
            let get = |i: usize, fixed: f64| sources[i].map_or(fixed, |source| at[source]);
            let logs: Vec<f64> = (0..start.len()).map(|k| get(3 * k + 2, 0.0)).collect();
            let top = largest(logs.iter().copied());
            let total: f64 = logs.iter().map(|log| (log - top).exp()).sum();
            let part = |k: usize| Component { centre: get(3 * k, point.centre), spread: get(3 * k + 1, point.spread) };
            logs.iter().enumerate().map(|(k, log)| ((log - top).exp() / total, part(k))).collect()
        };
        // A shared unknown starts at the heaviest component's value.
        let (mut at, mut roles, mut heaviest) = (vec![0.0; unknowns], vec![0; unknowns], vec![0.0; unknowns]);
        for (i, source) in sources.iter().enumerate() {
            let (weight, Component { centre, spread }) = start[i / 3];
            if let Some(j) = source.filter(|&j| weight > heaviest[j]) {
                (at[j], roles[j], heaviest[j]) = ([centre, spread, (weight / start[0].0).ln()][i % 3], i % 3, weight);
            }
        }
        // Adds the log-prior to a log-likelihood, in this shape's own unknowns.
        let with_prior = |at: &[f64], mut local: Local| -> Local {
            hyperprior.add_weights(&mixture(at), units.net_count(), bias, &mut local);
            let mut local = local.tied(&sources, unknowns);
            for (j, role) in roles.iter().enumerate() {
                match role {
                    0 => local.add(j, hyperprior.centre(at[j])),
                    1 => local.add(j, hyperprior.spread(at[j], false)),
                    _ => {}
                }
            }
            local
        };
        let log_posterior = |at: &[f64]| with_prior(at, of_mixture(units, &mixture(at)));
        let stride = if units.form == ConjugateForm::Normal { hyperprior.scale } else { centre_reach(units.form) };
        let reach: Vec<f64> = roles.iter().map(|&role| if role == 0 { stride } else { 1.5 }).collect();
        let summit = ascend(log_posterior, at, &reach, tolerance);
        let factors = summit.local.factors(|_| 0.0);
        let mode = mixture(&summit.at);
        if !summit.converged || !factors.is_definite() || has_twins(units.form, &mode) {
            return None;
        }
        // Each order of the components is a mode of its own.
        let orders = ln_gamma((start.len() + 1 - usize::from(self.first != First::Smooth)) as f64);
        let volume = unknowns as f64 * LN_ROOT_TWO_PI - 0.5 * factors.log_determinant();
        let variance = |i: usize| sources[i].map_or(0.0, |j| -1.0 / summit.local.second(j, j));
        let sharers = if self.shared == Shared::Spread { start.len() as f64 } else { 1.0 };
        let doubt = |k: usize| [variance(3 * k), sharers * variance(3 * k + 1)];
        // The delta method, by differences over a hundredth of each unknown's sd.
        let central = moments(units.form, &mode);
        let slopes_along = |j: usize| {
            let (mut beside, step) = (summit.at.clone(), 0.01 / (-summit.local.second(j, j)).sqrt());
            beside[j] += step;
            let beside = moments(units.form, &mixture(&beside));
            [0, 1].map(|i| (beside[i] - central[i]) / step)
        };
        let (of_mean, of_sd): (Vec<f64>, Vec<f64>) = (0..unknowns).map(|j| slopes_along(j).into()).unzip();
        let variances = [of_mean, of_sd].map(|slopes| dot(&factors.solve(slopes.clone()), &slopes));
        // The bias moves the mode, and is no part of the evidence.
        let log_joint = summit.local.value - bias * mode[0].0.ln();
        Some(Candidate {
            moments: [0, 1].map(|i| (central[i], variances[i])),
            log_likelihood: summit.local.value - with_prior(&summit.at, Local::zero(3 * start.len())).value,
            shape: self,
            doubts: (0..start.len()).map(doubt).collect(),
            log_evidence: log_joint
                + volume
                + orders
                + self.odds(units.form, &mode, units.count, hyperprior.favour).ln(),
            mode,
        })
    }
}

/// Whether two components are all but the same.
fn has_twins(form: ConjugateForm, mixture: &Mixture) -> bool {
    let alike = |a: Component, b: Component| {
        (a.spread - b.spread).abs() < 0.1 && (a.centre - b.centre).powi(2) < 0.01 * form.link_variance(a)
    };
    mixture.iter().enumerate().any(|(i, a)| mixture[..i].iter().any(|b| alike(a.1, b.1)))
}
