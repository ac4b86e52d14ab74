//! Covariates as a design matrix: standardised numeric columns, and factors kept as codes.

use super::Effect;
use crate::Result;
use crate::learn::ascent::Local;
use crate::learn::marginal::{BLOCK, Terms};
use crate::learn::units::Units;
use crate::numeric::vector::{add_scaled, dot};
use rayon::prelude::*;
use std::borrow::Cow;
use std::ops::Range;

/// A column with less than this share of its square left is collinear, with those that give more than the second.
const COLLINEAR: f64 = 1e-11;
const INVOLVED: f64 = 1e-9;

/// One term's value for each unit.
#[derive(Clone)]
pub enum Covariate<'a> {
    Numbers(Cow<'a, [f64]>),
    /// Each unit's place among the names, or `u32::MAX` if it is missing.
    Levels {
        codes: Vec<u32>,
        names: Vec<String>,
    },
}

impl<'a> Covariate<'a> {
    /// The values of these units, or of all.
    pub fn select(&'a self, kept: Option<&[usize]>) -> Self {
        match (self, kept) {
            (Self::Numbers(values), None) => Self::Numbers(Cow::Borrowed(values)),
            (Self::Numbers(values), Some(kept)) => Self::Numbers(kept.iter().map(|&unit| values[unit]).collect()),
            (Self::Levels { codes, names }, Some(kept)) => {
                Self::Levels { codes: kept.iter().map(|&unit| codes[unit]).collect(), names: names.clone() }
            }
            (levels, None) => levels.clone(),
        }
    }
}

/// Where each coefficient is among the unknowns. The factors come first, the largest leading, so that the Hessian
/// starts with a diagonal block. Then come the intercept and the numeric terms.
pub(super) struct Layout {
    /// Each term's unknowns.
    pub places: Vec<Range<usize>>,
    pub intercept: usize,
    pub unknowns: usize,
}

impl Layout {
    pub fn of(effects: &[Effect]) -> Self {
        let widths: Vec<usize> = effects.iter().map(|effect| effect.levels.as_ref().map_or(0, Vec::len)).collect();
        let mut order: Vec<usize> = (0..effects.len()).collect();
        order.sort_by_key(|&term| std::cmp::Reverse(widths[term]));
        let (intercept, mut places, mut next) = (widths.iter().sum(), vec![0..0; effects.len()], 0);
        for term in order {
            let start = if widths[term] == 0 { next.max(intercept + 1) } else { next };
            next = start + widths[term].max(1);
            places[term] = start..next;
        }
        Self { places, intercept, unknowns: next.max(intercept + 1) }
    }
}

/// Each unit's standardised covariates.
pub struct Design<'a> {
    pub(super) layout: Layout,
    rows: usize,
    /// Each numeric term's values, mean and reciprocal scale, in the order of their unknowns.
    numbers: Vec<(&'a [f64], f64, f64)>,
    /// Each factor's first unknown and its codes, in the order of their unknowns.
    factors: Vec<(usize, &'a [u32])>,
}

/// A block's intercept and standardised numeric columns.
pub type Dense = Vec<[f64; BLOCK]>;

impl<'a> Design<'a> {
    /// The codes of each factor must be places in its effect's levels. A missing one makes the row's shift NaN.
    pub fn new(effects: &[Effect], covariates: &'a [Covariate], rows: usize) -> Self {
        let mut design = Self { layout: Layout::of(effects), rows, numbers: Vec::new(), factors: Vec::new() };
        for ((effect, covariate), place) in effects.iter().zip(covariates).zip(&design.layout.places) {
            match covariate {
                Covariate::Numbers(values) => design.numbers.push((values, effect.mean, 1.0 / effect.scale)),
                Covariate::Levels { codes, .. } => design.factors.push((place.start, codes)),
            }
        }
        design.factors.sort_by_key(|factor| factor.0);
        design
    }

    pub fn dense(&self) -> Dense {
        vec![[1.0; BLOCK]; 1 + self.numbers.len()]
    }

    /// Loads a block's columns, and gives each row's linear predictor.
    pub fn load(&self, rows: Range<usize>, coefficients: &[f64], dense: &mut Dense) -> [f64; BLOCK] {
        let mut shift = [0.0; BLOCK];
        vectorised!({
            for (column, &(values, mean, over_scale)) in dense[1..].iter_mut().zip(&self.numbers) {
                for (z, value) in column.iter_mut().zip(&values[rows.clone()]) {
                    *z = (value - mean) * over_scale;
                }
            }
            for (column, coefficient) in dense.iter().zip(&coefficients[self.layout.intercept..]) {
                add_scaled(&mut shift, *coefficient, column);
            }
        });
        for &(first, codes) in &self.factors {
            for (shift, &code) in shift.iter_mut().zip(&codes[rows.clone()]) {
                *shift += if code == u32::MAX { f64::NAN } else { coefficients[first + code as usize] };
            }
        }
        shift
    }

    /// One number for each row, from a function of a block.
    fn column(&self, of_block: impl Fn(Range<usize>, &mut Dense) -> [f64; BLOCK] + Sync) -> Vec<f64> {
        let mut column = vec![0.0; self.rows];
        let fill = |dense: &mut Dense, (index, out): (usize, &mut [f64])| {
            out.copy_from_slice(&of_block(index * BLOCK..index * BLOCK + out.len(), dense)[..out.len()]);
        };
        column.par_chunks_mut(BLOCK).enumerate().with_min_len(32).for_each_init(|| self.dense(), fill);
        column
    }

    pub fn shifts(&self, coefficients: &[f64]) -> Vec<f64> {
        self.column(|rows, dense| self.load(rows, coefficients, dense))
    }

    /// The variance zᵀΣz of each row's shift, from the lower triangle of the coefficients' covariance.
    pub fn variances(&self, covariance: &[Vec<f64>]) -> Vec<f64> {
        let (zeros, first) = (vec![0.0; self.layout.unknowns], self.layout.intercept);
        self.column(|rows, dense| {
            let mut variance = self.load(rows.clone(), &zeros, dense);
            vectorised!(for (a, column) in dense.iter().enumerate() {
                let mut sum = [0.0; BLOCK];
                for (b, other) in dense[..=a].iter().enumerate() {
                    add_scaled(&mut sum, covariance[first + a][first + b] * if a == b { 1.0 } else { 2.0 }, other);
                }
                for i in 0..BLOCK {
                    variance[i] += column[i] * sum[i];
                }
            });
            for (i, row) in rows.enumerate().filter(|_| !self.factors.is_empty()) {
                if variance[i].is_nan() {
                    continue;
                }
                for (f, a) in self.levels(row).enumerate() {
                    let with_factors: f64 = self.levels(row).take(f).map(|b| covariance[a][b]).sum();
                    let with_numbers: f64 = dense.iter().zip(&covariance[first..]).map(|(z, c)| z[i] * c[a]).sum();
                    variance[i] += covariance[a][a] + 2.0 * (with_factors + with_numbers);
                }
            }
            variance
        })
    }

    /// Sets `out` to the entries of one row that may not be 0, each with its unknown, rising.
    pub fn row(&self, row: usize, out: &mut Vec<(usize, f64)>) {
        let standardised = self.numbers.iter().map(|(values, mean, over_scale)| (values[row] - mean) * over_scale);
        out.clear();
        out.extend(self.levels(row).map(|unknown| (unknown, 1.0)));
        out.extend((self.layout.intercept..).zip([1.0].into_iter().chain(standardised)));
    }

    /// The unknowns of a row's levels, rising.
    fn levels(&self, row: usize) -> impl Iterator<Item = usize> {
        self.factors.iter().map(move |(first, codes)| first + codes[row] as usize)
    }

    /// Adds a block's terms to the sums of a [`Local`] in the coefficients, and last a common change in spread.
    pub fn add(&self, rows: Range<usize>, dense: &Dense, weights: &[f64], terms: &Terms, sums: &mut [f64]) {
        let (first, last) = (self.layout.intercept, self.layout.unknowns);
        let (head, hessian) = sums.split_at_mut(last + 2);
        let at = |a: usize, b: usize| a * (last + 1) + b;
        vectorised!({
            let n = weights.len().min(BLOCK);
            let (mut slope, mut bend, mut cross, mut product) =
                ([0.0; BLOCK], [0.0; BLOCK], [0.0; BLOCK], [0.0; BLOCK]);
            for (i, weight) in weights[..n].iter().enumerate() {
                slope[i] = weight * terms.centre[i];
                (bend[i], cross[i]) = (weight * terms.centre_centre[i], weight * terms.centre_spread[i]);
            }
            head[0] += dot(weights, &terms.value);
            head[1 + last] += dot(weights, &terms.spread);
            hessian[at(last, last)] += dot(weights, &terms.spread_spread);
            for (a, column) in dense.iter().enumerate() {
                head[1 + first + a] += dot(&slope[..n], column);
                hessian[at(last, first + a)] += dot(&cross[..n], column);
                for i in 0..n {
                    product[i] = bend[i] * column[i];
                }
                for (b, other) in dense[..=a].iter().enumerate() {
                    hessian[at(first + a, first + b)] += dot(&product[..n], other);
                }
            }
            for (i, row) in rows.enumerate().take(if self.factors.is_empty() { 0 } else { n }) {
                for (f, a) in self.levels(row).enumerate() {
                    head[1 + a] += slope[i];
                    hessian[at(last, a)] += cross[i];
                    self.levels(row).take(f + 1).for_each(|b| hessian[at(a, b)] += bend[i]);
                    dense.iter().enumerate().for_each(|(b, column)| hessian[at(first + b, a)] += bend[i] * column[i]);
                }
            }
        })
    }

    /// Refuses terms of which one is a linear combination of the others, and names them. `pinned` are left out.
    pub fn require_independent(&self, units: &Units, effects: &[Effect], pinned: &[usize]) -> Result<()> {
        let (unknowns, zeros) = (self.layout.unknowns + 1, vec![0.0; self.layout.unknowns]);
        let flat = Terms { centre_centre: [-1.0; BLOCK], ..Terms::ZERO };
        let add = |rows: Range<usize>, dense: &mut Dense, sums: &mut [f64]| {
            self.load(rows.clone(), &zeros, dense);
            self.add(rows.clone(), dense, units.weights(rows), &flat, sums);
        };
        let mut gram = Local::from_sums(units.sum(Local::width(unknowns), || self.dense(), add), unknowns);
        pinned.iter().chain([&self.layout.unknowns]).for_each(|&i| gram.pin(i));
        let factors = gram.factors(|_| 0.0);
        let Some(lost) = factors.pivots().enumerate().position(|(i, pivot)| pivot <= -COLLINEAR * gram.second(i, i))
        else {
            return Ok(());
        };
        let term_of = |i: usize| self.layout.places.iter().position(|place| place.contains(&i));
        if let Some(term) = term_of(lost).filter(|_| gram.second(lost, lost) == 0.0) {
            let level = effects[term].levels.iter().flatten().nth(lost - self.layout.places[term].start);
            refuse!(
                "no row with the level `{}` of `{}` says anything about the prior; drop those rows, or use the default prior",
                level.map_or("", String::as_str),
                effects[term].term
            );
        }
        // The lost column's regression on those before it.
        let earlier: Vec<Option<usize>> = (0..unknowns).map(|i| (i < lost).then_some(i)).collect();
        let shares =
            gram.tied(&earlier, lost).factors(|_| 0.0).solve((0..lost).map(|i| -gram.second(lost, i)).collect());
        let matters = |i: usize| {
            i == lost || i < lost && shares[i].powi(2) * gram.second(i, i) < INVOLVED * gram.second(lost, lost)
        };
        let involved = effects.iter().zip(&self.layout.places).filter(|(_, place)| (*place).clone().any(matters));
        let names: Vec<String> = involved.map(|(effect, _)| format!("`{}`", effect.term)).collect();
        refuse!(
            "the covariates {} are collinear, so their effects cannot be told apart; leave one out",
            names.join(" and ")
        )
    }
}
