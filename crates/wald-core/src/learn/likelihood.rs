//! The marginal log-likelihood of a mixture of conjugate components.

use super::ascent::Local;
use super::form::Component;
use super::kinds::Columns;
use super::marginal::{BLOCK, Terms};
use super::units::Units;
use crate::numeric::vector::{add_scaled, dot, exp, ln};
use std::ops::Range;

/// A component with less of a row than this must add nothing, however steep its derivatives.
const LEAST_SHARE: f64 = 1e-100;

/// One block's terms under each component. A term's `value` is that component's posterior probability.
pub struct Block {
    terms: Vec<Terms>,
    /// Each row's log-likelihood under the mixture.
    value: [f64; BLOCK],
}

impl Block {
    pub fn new(components: usize) -> Self {
        Self { terms: vec![Terms::ZERO; components], value: [0.0; BLOCK] }
    }

    /// Computes the terms of some of the units' rows.
    fn fill(&mut self, units: &Units, mixture: &[(f64, Component)], columns: Columns) {
        self.terms.iter_mut().zip(mixture).for_each(|(terms, part)| units.fill(part.1, columns, terms));
        let rows = columns.x.len();
        let (mut top, mut total) = ([f64::NEG_INFINITY; BLOCK], [0.0; BLOCK]);
        vectorised!({
            let rows = rows.min(BLOCK);
            for (terms, (weight, _)) in self.terms.iter_mut().zip(mixture) {
                let log_weight = weight.ln();
                for (value, top) in terms.value[..rows].iter_mut().zip(&mut top) {
                    *value += log_weight;
                    *top = if *value > *top { *value } else { *top };
                }
            }
            for terms in &mut self.terms {
                for i in 0..rows {
                    terms.value[i] = exp((terms.value[i] - top[i]).max(-300.0));
                    total[i] += terms.value[i];
                }
            }
            for i in 0..rows {
                (self.value[i], total[i]) = (top[i] + ln(total[i]), 1.0 / total[i]);
            }
            for terms in &mut self.terms {
                for (share, total) in terms.value[..rows].iter_mut().zip(&total) {
                    *share = if *share > LEAST_SHARE { *share * total } else { 0.0 };
                }
            }
        })
    }

    /// The mixture's own terms, where all its centres move together, and so do all its spreads.
    pub fn joint(&mut self, units: &Units, mixture: &[(f64, Component)], columns: Columns, out: &mut Terms) {
        self.undivided(units, mixture, columns, out);
        if let Some((kind, power)) = units.divisor() {
            let mut listed = Terms::ZERO;
            self.undivided(units, mixture, Columns { kind: &[kind; BLOCK][..columns.x.len()], ..columns }, &mut listed);
            for (own, listed) in out.columns_mut().into_iter().zip(listed.columns_mut()) {
                add_scaled(own, -power, listed);
            }
        }
    }

    /// The same, with no allowance for truncation.
    fn undivided(&mut self, units: &Units, mixture: &[(f64, Component)], columns: Columns, out: &mut Terms) {
        if let [(_, only)] = mixture {
            return units.fill(*only, columns, out);
        }
        self.fill(units, mixture, columns);
        let rows = columns.x.len();
        *out = Terms { value: self.value, ..Terms::ZERO };
        vectorised!({
            let rows = rows.min(BLOCK);
            for terms in &self.terms {
                for i in 0..rows {
                    out.centre[i] += terms.value[i] * terms.centre[i];
                    out.spread[i] += terms.value[i] * terms.spread[i];
                }
            }
            for terms in &self.terms {
                for i in 0..rows {
                    let (share, a, b) =
                        (terms.value[i], terms.centre[i] - out.centre[i], terms.spread[i] - out.spread[i]);
                    out.centre_centre[i] += share * terms.centre_centre[i] + share * a * a;
                    out.centre_spread[i] += share * terms.centre_spread[i] + share * a * b;
                    out.spread_spread[i] += share * terms.spread_spread[i] + share * b * b;
                }
            }
        })
    }
}

/// Each row's log-likelihood under the mixture and its derivative in a common shift of the centres.
pub fn by_row(units: &Units, mixture: &[(f64, Component)]) -> Vec<(f64, f64)> {
    let (mut block, mut joint, mut out) = (Block::new(mixture.len()), Terms::ZERO, Vec::with_capacity(units.len()));
    for start in (0..units.len()).step_by(BLOCK) {
        let rows = start..units.len().min(start + BLOCK);
        block.joint(units, mixture, units.block(rows.clone()), &mut joint);
        out.extend((0..rows.len()).map(|i| (joint.value[i], joint.centre[i])));
    }
    out
}

/// The log-likelihood of one component, in its centre and spread.
pub(crate) fn of_component(units: &Units, component: Component) -> Local {
    let add = |rows: Range<usize>, terms: &mut Terms, sums: &mut [f64]| {
        Block::new(0).joint(units, &[(1.0, component)], units.block(rows.clone()), terms);
        let (weights, t) = (units.weights(rows), &*terms);
        let columns = [&t.value, &t.centre, &t.spread, &t.centre_centre, &t.centre_spread, &t.spread_spread];
        vectorised!(for (i, column) in [0, 1, 2, 3, 5, 6].into_iter().zip(columns) {
            sums[i] += dot(weights, column);
        })
    };
    Local::from_sums(units.sum(Local::width(2), || Terms::ZERO, add), 2)
}

/// The log-likelihood of a mixture. Unknowns 3k, 3k + 1 and 3k + 2 are component k's centre, spread and log-weight,
/// where the weights are not scaled back to a sum of 1.
///
/// With posterior probabilities r and the components' own derivatives g and h, a row's gradient has the entries rₖgₖ.
/// Its Hessian has rₖhₖ + rₖ(1 − rₖ) gₖgₖᵀ within a component, and −rₖgₖ rₗgₗᵀ between two.
pub fn of_mixture(units: &Units, mixture: &[(f64, Component)]) -> Local {
    let own = undivided(units, mixture);
    let (Some(kinds), Some((kind, power))) = (&units.kinds, units.divisor()) else { return own };
    let listed = Units { kinds: Some(kinds.for_rows(vec![kind; units.len()])), ..units.borrowed() };
    own.plus(-power, &undivided(&listed, mixture))
}

/// The same, with no allowance for truncation.
fn undivided(units: &Units, mixture: &[(f64, Component)]) -> Local {
    let unknowns = 3 * mixture.len();
    let scratch = || (Block::new(mixture.len()), vec![[0.0; BLOCK]; unknowns]);
    let add = |rows: Range<usize>, (block, scores): &mut (Block, Vec<[f64; BLOCK]>), sums: &mut [f64]| {
        block.fill(units, mixture, units.block(rows.clone()));
        let weights = units.weights(rows);
        let (head, hessian) = sums.split_at_mut(1 + unknowns);
        let (mut weighted, mut doubt) = ([0.0; BLOCK], [[0.0; BLOCK]; 3]);
        vectorised!({
            let n = weights.len().min(BLOCK);
            let weights = &weights[..n];
            head[0] += dot(weights, &block.value);
            for (k, terms) in block.terms.iter().enumerate() {
                let own = &mut scores[3 * k..][..3];
                for i in 0..n {
                    let (share, centre, spread) = (terms.value[i], terms.centre[i], terms.spread[i]);
                    (own[0][i], own[1][i], own[2][i]) = (share * centre, share * spread, share);
                    let other = weights[i] * (1.0 - share);
                    (doubt[0][i], doubt[1][i], doubt[2][i]) = (other * centre, other * spread, other);
                    weighted[i] = weights[i] * share;
                }
                let corner = 3 * k * (unknowns + 1);
                hessian[corner] += dot(&weighted[..n], &terms.centre_centre);
                hessian[corner + unknowns] += dot(&weighted[..n], &terms.centre_spread);
                hessian[corner + unknowns + 1] += dot(&weighted[..n], &terms.spread_spread);
                for a in 3 * k..3 * k + 3 {
                    head[1 + a] += dot(weights, &scores[a]);
                    for ((weighted, weight), score) in weighted.iter_mut().zip(weights).zip(&scores[a]) {
                        *weighted = -weight * score;
                    }
                    for b in 0..=a {
                        let other = if b < 3 * k { [&weighted, &scores[b]] } else { [&doubt[b - 3 * k], &scores[a]] };
                        hessian[a * unknowns + b] += dot(&other[0][..n], other[1]);
                    }
                }
            }
        })
    };
    Local::from_sums(units.sum(Local::width(unknowns), scratch, add), unknowns)
}
