//! The groups' marginal likelihood under two strata, with its gradient and a close Hessian.
//!
//! The gradient is the posterior mean of the score. The Hessian treats each level's posterior as normal, since the
//! exact one is a small difference of large terms wherever the rows or the prior settle the level.

use super::lattice::{Lattice, Level, Resolution};
use super::prior::Stratum;
use super::rows::{GroupedRows, Row};
use crate::learn::Design;
use crate::learn::ascent::Local;
use crate::numeric::special::normalise_logs;
use crate::numeric::threads::Share;

/// The unknowns that follow the coefficients: the logs of the variance between groups and of the two within them, and
/// the logit of the second stratum's weight.
pub(super) const BETWEEN: usize = 0;
pub(super) const WITHIN: [usize; 2] = [1, 2];
pub(super) const SHARE: usize = 3;
pub(super) const SPREADS: usize = 4;

/// The rows in one thread's piece of a sum, and the entries that all the pieces' Hessians may hold.
const PIECE: usize = 2048;
const MOST_ENTRIES: usize = 1 << 23;

/// The rows that inform a fit.
#[derive(Clone, Copy)]
pub(super) struct Groups<'a> {
    pub rows: GroupedRows<'a>,
    /// Each group's units. None is empty.
    pub lists: &'a [&'a [u32]],
    /// The covariates, and each unit's row among them.
    pub design: Option<(&'a Design<'a>, &'a [u32])>,
    pub coefficients: usize,
    pub intercept: usize,
}

/// A group's rows at some coefficients.
pub(super) struct Group {
    pub rows: Vec<Row>,
    /// The coefficients that bear on the group.
    pub unknowns: Vec<usize>,
    /// Each row's covariates, by place among those. It is empty if there is only the intercept.
    covariates: Vec<Vec<(usize, f64)>>,
}

/// What one stratum makes of a group, in the group's own coefficients.
pub(super) struct Sensitivity {
    /// The score, and its derivative in the log-variance within.
    score: Vec<f64>,
    by_within: Vec<f64>,
    /// Σ wz, for the rows' informations w and covariates z.
    pub loading: Vec<f64>,
    informations: Vec<f64>,
}

impl Groups<'_> {
    /// The two strata at these unknowns.
    pub fn strata(&self, at: &[f64]) -> [Stratum; 2] {
        let spreads = &at[self.coefficients..];
        [(WITHIN[0], 1.0), (WITHIN[1], -1.0)].map(|(within, side)| Stratum {
            weight: 1.0 / (1.0 + (side * spreads[SHARE]).exp()),
            centre: at[self.intercept],
            between: (0.5 * spreads[BETWEEN]).exp(),
            within: (0.5 * spreads[within]).exp(),
        })
    }

    pub fn group(&self, members: &[u32], at: &[f64]) -> Group {
        let Some((design, places)) = self.design else {
            let rows = members.iter().map(|unit| self.rows.row(*unit as usize, 0.0)).collect();
            return Group { rows, unknowns: vec![self.intercept], covariates: Vec::new() };
        };
        let mut covariates = vec![Vec::new(); members.len()];
        let mut rows = Vec::with_capacity(members.len());
        for (unit, entries) in members.iter().zip(&mut covariates) {
            design.row(places[*unit as usize] as usize, entries);
            let shift = entries.iter().filter(|(i, _)| *i != self.intercept).map(|(i, z)| at[*i] * z).sum();
            rows.push(self.rows.row(*unit as usize, shift));
        }
        let mut unknowns: Vec<usize> = covariates.iter().flatten().map(|entry| entry.0).collect();
        unknowns.sort_unstable();
        unknowns.dedup();
        covariates.iter_mut().flatten().for_each(|entry| entry.0 = unknowns.partition_point(|i| *i < entry.0));
        Group { rows, unknowns, covariates }
    }

    pub fn lattice(&self, group: &Group, stratum: Stratum) -> Lattice {
        Level { form: self.rows.form, rows: &group.rows, stratum, resolution: Resolution::LIKELIHOOD }.lattice()
    }

    pub fn likelihood(&self, at: &[f64]) -> Local {
        let rows: usize = self.lists.iter().map(|members| members.len()).sum();
        let pieces = rows.div_ceil(PIECE).min(MOST_ENTRIES / (at.len() * at.len())).max(1);
        let of_piece = |lists: &[&[u32]]| {
            let mut sum = Local::zero(at.len());
            lists.iter().for_each(|members| self.add(&self.group(members, at), at, &mut sum));
            sum
        };
        let sums: Vec<Local> = self.lists.chunks(self.lists.len().div_ceil(pieces)).shared_map(1, of_piece).collect();
        let mut total = Local::zero(at.len());
        for sum in sums {
            total.value += sum.value;
            total.gradient.iter_mut().zip(sum.gradient).for_each(|(total, part)| *total += part);
            total.hessian.iter_mut().zip(sum.hessian).for_each(|(total, part)| *total += part);
        }
        total
    }

    /// For the strata's posterior probabilities r, the Hessian is Σ r H + r₁r₂ (g₁ − g₂)(g₁ − g₂)ᵀ.
    fn add(&self, group: &Group, at: &[f64], sum: &mut Local) {
        let strata = self.strata(at);
        let lattices = strata.map(|stratum| self.lattice(group, stratum));
        let mut shares = [0, 1].map(|k| strata[k].weight.ln() + lattices[k].log_evidence);
        sum.value += normalise_logs(&mut shares);
        let spreads = (0..SPREADS).map(|i| self.coefficients + i);
        let places: Vec<usize> = group.unknowns.iter().copied().chain(spreads).collect();
        let [first, second] = [0, 1].map(|k| {
            let mut add = |i: usize, j: usize, value: f64| *sum.second_mut(places[i], places[j]) += shares[k] * value;
            let mut gradient = group.derivatives(&lattices[k], strata[k], WITHIN[k], &mut add);
            gradient[group.unknowns.len() + SHARE] = k as f64 - strata[1].weight;
            gradient
        });
        for i in 0..places.len() {
            sum.gradient[places[i]] += shares[0] * first[i] + shares[1] * second[i];
            let gap = shares[0] * shares[1] * (first[i] - second[i]);
            (0..=i).for_each(|j| *sum.second_mut(places[i], places[j]) += gap * (first[j] - second[j]));
        }
        sum.add(self.coefficients + SHARE, [0.0, 0.0, -strata[0].weight * strata[1].weight]);
    }
}

impl Group {
    pub(crate) fn sensitivity(&self, lattice: &Lattice, stratum: Stratum) -> Sensitivity {
        let (pull, information) = lattice.pull_and_information(stratum.between);
        if self.covariates.is_empty() {
            let by_within = vec![lattice.mean(|node| node.terms.level_within)];
            return Sensitivity { score: vec![pull], by_within, loading: vec![information], informations: Vec::new() };
        }
        let [mut score, mut by_within, mut loading] = [(); 3].map(|()| vec![0.0; self.unknowns.len()]);
        let terms: Vec<_> = self.rows.iter().map(|row| lattice.mean_terms(row, stratum.within.powi(2))).collect();
        // A row with heavy tails may have a negative information, and the rest then share what the group has.
        let positive: f64 = terms.iter().map(|terms| (-terms.level_level).max(0.0)).sum();
        let scale = if positive > 0.0 { information / positive } else { 0.0 };
        let informations: Vec<f64> = terms.iter().map(|terms| scale * (-terms.level_level).max(0.0)).collect();
        // The quadrature's error in the total score is taken out, since it would swamp a covariate of the whole group.
        let excess = (terms.iter().map(|terms| terms.level).sum::<f64>() - pull) / information.max(f64::MIN_POSITIVE);
        for ((terms, information), covariates) in terms.iter().zip(&informations).zip(&self.covariates) {
            for &(i, z) in covariates {
                score[i] += (terms.level - if *information > 0.0 { excess * information } else { 0.0 }) * z;
                by_within[i] += terms.level_within * z;
                loading[i] += information * z;
            }
        }
        Sensitivity { score, by_within, loading, informations }
    }

    /// The gradient in the group's coefficients and then the spreads. The Hessian's lower triangle goes to `add`.
    fn derivatives(
        &self,
        lattice: &Lattice,
        stratum: Stratum,
        within: usize,
        add: &mut impl FnMut(usize, usize, f64),
    ) -> Vec<f64> {
        let Sensitivity { score: mut gradient, by_within, loading, informations } = self.sensitivity(lattice, stratum);
        let (pull, information) = lattice.pull_and_information(stratum.between);
        let variance = stratum.between.powi(2);
        let kept = 1.0 / (1.0 + information * variance);
        let precision = information * kept;
        let by_between = match kept > 0.5 {
            true => 0.5 * lattice.mean(|node| node.deviation * node.terms.level),
            false => 0.5 * lattice.mean(|node| node.deviation.powi(2) / variance - 1.0),
        };
        let score = lattice.mean(|node| node.terms.within);
        let with_level = lattice.mean(|node| (node.terms.within - score) * (node.deviation - pull * variance));
        let (between, within) = (loading.len() + BETWEEN, loading.len() + within);

        for (weight, covariates) in informations.iter().zip(&self.covariates) {
            for (k, &(i, z)) in covariates.iter().enumerate() {
                covariates[..=k].iter().for_each(|&(j, other)| add(i, j, -weight * z * other));
            }
        }
        for (i, load) in loading.iter().enumerate() {
            match self.covariates.is_empty() {
                true => add(i, i, -precision),
                false => (0..=i).for_each(|j| add(i, j, load * loading[j] * variance * kept)),
            }
            add(between, i, -variance * pull * load * kept);
            add(within, i, by_within[i] - load * with_level);
        }
        let (shrunk, moved) = (precision * variance, pull * pull * variance);
        add(between, between, by_between + shrunk * (0.5 * shrunk - moved));
        add(within, within, lattice.mean(|node| node.terms.within_within + (node.terms.within - score).powi(2)));
        add(
            within,
            between,
            lattice.mean(|node| (node.terms.within - score) * 0.5 * node.deviation.powi(2)) / variance,
        );
        gradient.resize(loading.len() + SPREADS, 0.0);
        gradient[between] = by_between;
        gradient[within] = score;
        gradient
    }
}
