//! The joint posterior of one group's stratum and level, as a quadrature rule.

use super::GroupPrior;
use super::lattice::{Lattice, Level, Resolution, SMOOTH};
use super::prior::Mean;
use super::rows::Row;
use crate::numeric::special::normalise_logs;
use std::ops::Range;

/// A node with less probability than this is left out.
const NEGLIGIBLE: f64 = 2e-7;

#[derive(Default)]
pub(super) struct Rule {
    pub weights: Vec<f64>,
    /// Each node's centre, and its variance within the group.
    pub nodes: Vec<(Mean, f64)>,
    /// Each stratum's nodes, and the share of its levels' variance that smooths them.
    pub strata: Vec<(Range<usize>, f64)>,
}

/// The same in a fifth of the memory.
pub(super) struct PackedRule {
    weights: Box<[f32]>,
    runs: Box<[Run]>,
}

/// One stratum's evenly spaced nodes.
struct Run {
    /// The first node's deviation from the stratum's centre.
    first: f64,
    step: f64,
    smoothing: f32,
    stratum: u16,
    count: u16,
}

/// The share of the levels' variance that would smooth the units' laws, where the step is too long for them.
fn smoothing(lattice: &Lattice, within: f64) -> f64 {
    if lattice.step < 1.2 * SMOOTH * within {
        return 0.0;
    }
    let mean = lattice.mean(|node| node.deviation);
    ((lattice.step / SMOOTH).powi(2) / lattice.mean(|node| (node.deviation - mean).powi(2))).min(0.5)
}

impl PackedRule {
    pub fn new(prior: &GroupPrior, rows: &[Row]) -> Self {
        let lattice =
            |&stratum| Level { form: prior.form, rows, stratum, resolution: Resolution::POSTERIORS }.lattice();
        let lattices: Vec<Lattice> = prior.strata.iter().map(lattice).collect();
        let strata = || prior.strata.iter().zip(&lattices);
        let mut shares: Vec<f64> =
            strata().map(|(stratum, lattice)| stratum.weight.ln() + lattice.log_evidence).collect();
        normalise_logs(&mut shares);
        let (mut weights, mut runs) = (Vec::with_capacity(64), Vec::with_capacity(lattices.len()));
        for (place, ((stratum, lattice), share)) in strata().zip(shares).enumerate() {
            let kept = || lattice.nodes.iter().filter(|node| share * node.weight > NEGLIGIBLE);
            let (first, start) = (crate::numeric::smallest(kept().map(|node| node.deviation)), weights.len());
            for node in kept() {
                let index = start + ((node.deviation - first) / lattice.step + 0.5) as usize;
                weights.resize(weights.len().max(index + 1), 0.0);
                weights[index] += (share * node.weight) as f32;
            }
            let (smoothing, count) = (smoothing(lattice, stratum.within) as f32, (weights.len() - start) as u16);
            runs.extend((count > 0).then_some(Run {
                first,
                step: lattice.step,
                smoothing,
                stratum: place as u16,
                count,
            }));
        }
        Self { weights: weights[..].into(), runs: runs.into() }
    }

    pub fn unpacked(&self, prior: &GroupPrior) -> Rule {
        let total: f64 = self.weights.iter().copied().map(f64::from).sum();
        let weights = self.weights.iter().map(|weight| f64::from(*weight) / total).collect();
        let mut rule = Rule { weights, nodes: Vec::with_capacity(self.weights.len()), strata: Vec::new() };
        for run in &self.runs {
            let (stratum, start) = (prior.strata[usize::from(run.stratum)], rule.nodes.len());
            let (first, step) = (Mean::at(prior.form, stratum.centre + run.first), Mean::at(prior.form, run.step));
            let centres = std::iter::successors(Some(first), |centre| Some(centre.moved(prior.form, step)));
            rule.nodes.extend(centres.take(run.count.into()).map(|centre| (centre, stratum.within.powi(2))));
            rule.strata.push((start..rule.nodes.len(), run.smoothing.into()));
        }
        rule
    }
}
