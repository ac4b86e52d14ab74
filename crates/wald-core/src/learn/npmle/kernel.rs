//! Each row's log-likelihood at one θ, up to a term of the row's own, in the cheapest form that keeps enough digits.

use crate::learn::{ConjugateForm, Units};
use crate::model::{Data, Likelihood, Normal, OneParameter};
use crate::numeric::chart::Point;
use crate::numeric::largest;
use crate::numeric::vector::{ROUGH_EXP_ERROR, add_scaled, exp, ln, rough_exp};
use crate::posterior::Masses;
use std::borrow::Cow;
use std::ops::Range;

/// The share of the tolerance that rounding may take.
const ROUNDING_SHARE: f64 = 1e-3;
/// The relative error of a likelihood from its deviance.
const DEVIANCE_ROUNDING: f64 = 1e-14;
/// Sums of likelihoods above this, and below its reciprocal, have lost no term to the range of an f64.
const LEAST_SUM: f64 = 1e-200;

pub(super) struct Kernel<'a> {
    family: &'a dyn Likelihood,
    /// The form, if the columns are its [pair](ConjugateForm::pair), in which the log-likelihood is linear. If not, they are x
    /// and the size, and it is minus the deviance.
    linear: Option<ConjugateForm>,
    columns: [Cow<'a, [f64]>; 2],
    /// Whether [`rough_exp`] will do. Only normal rows, and those with a linear form, can use it.
    rough: bool,
    /// A bound on the relative rounding error of a likelihood that matters.
    pub rounding: f64,
}

/// What the log-likelihood is for each unit of a form's pair.
fn slopes(form: ConjugateForm, at: Point) -> [f64; 2] {
    let slopes = match form {
        ConjugateForm::Binomial | ConjugateForm::NegBinomial => [at.log, at.log_rest],
        ConjugateForm::Variance => [-at.log, -1.0 / at.value],
        _ => [at.log, -at.value],
    };
    // A count of 0 must cancel an infinite slope.
    slopes.map(|slope| slope.max(-1e200))
}

impl<'a> Kernel<'a> {
    pub fn new(family: &'a dyn Likelihood, units: Units<'a>, tolerance: f64) -> Self {
        let form = family.conjugate_form();
        if let Some(form) = form.filter(|form| *form != ConjugateForm::Normal) {
            let (a, b): (Vec<f64>, Vec<f64>) = (0..units.len()).map(|row| form.pair(units.data(row))).unzip();
            // Near its peak, neither of a row's two terms is larger than this.
            let sizes = each!(&a, &b, |a, b| match form.is_probability() {
                true => (a.min(b) + 1.0) * (2.0 + ln((a + b + 1.0) / (a.min(b) + 1.0))),
                false => (a + 1.0) * (1.0 + ln((a + 1.0) / b).abs()),
            });
            let rounding = 8.0 * f64::EPSILON * (50.0 + largest(sizes));
            if rounding < ROUNDING_SHARE * tolerance {
                return Self { family, linear: Some(form), columns: [a.into(), b.into()], rough: false, rounding };
            }
        }
        let rough = form == Some(ConjugateForm::Normal) && 10.0 * ROUGH_EXP_ERROR < ROUNDING_SHARE * tolerance;
        let rounding = if rough { 2.0 * ROUGH_EXP_ERROR } else { DEVIANCE_ROUNDING };
        Self { family, linear: None, columns: [units.x, units.size], rough, rounding }
    }

    /// Trades the last digits for speed, if the tolerance leaves room. It suits a search that takes no differences.
    pub fn roughen(&mut self, tolerance: f64) {
        if self.linear.is_some() && !self.rough && 1e3 * ROUGH_EXP_ERROR < tolerance {
            (self.rough, self.rounding) = (true, self.rounding + 2.0 * ROUGH_EXP_ERROR);
        }
    }

    pub fn len(&self) -> usize {
        self.columns[0].len()
    }

    /// Each row's x and size, if the rows are normal.
    pub fn normal_columns(&self) -> Option<[&[f64]; 2]> {
        (self.family.conjugate_form() == Some(ConjugateForm::Normal)).then(|| [&*self.columns[0], &*self.columns[1]])
    }

    /// Whether the likelihoods are known to fall smoothly to 0.
    pub(crate) fn is_continuous(&self) -> bool {
        self.family.exponential().is_some()
    }

    /// One row's log-likelihood.
    pub fn log(&self, row: usize, at: Point) -> f64 {
        let [a, b] = [self.columns[0][row], self.columns[1][row]];
        match self.linear.map(|form| slopes(form, at)) {
            Some([p, q]) => a * p + b * q,
            None => -self.family.deviance(Data { x: a, size: b }, at),
        }
    }

    /// The log-likelihoods of these rows, plus `offset`.
    pub fn logs(&self, rows: Range<usize>, offset: f64, at: Point) -> Vec<f64> {
        let (a, b) = (&self.columns[0][rows.clone()], &self.columns[1][rows]);
        match self.linear.map(|form| slopes(form, at)) {
            Some([p, q]) => each!(a, b, |a, b| a.mul_add(p, b * q) + offset),
            None => self.family.log_likelihoods(a, b, &[offset], at),
        }
    }

    /// ln Σ weight × likelihood for these rows.
    pub fn log_marginals(&self, rows: Range<usize>, atoms: &[(Point, f64)]) -> Vec<f64> {
        // Minus a deviance is at most 0, so its terms can be added as they are, unless all of a row's are tiny.
        if self.linear.is_none() {
            let [zeros, mut term, mut sums] = [(); 3].map(|()| vec![0.0; rows.len()]);
            for &(at, weight) in atoms {
                self.scaled(rows.clone(), &zeros, at, &mut term);
                vectorised!(add_scaled(&mut sums, weight, &term));
            }
            if vectorised!(sums.iter().fold(true, |all, sum| all & (LEAST_SUM..1.0 / LEAST_SUM).contains(sum))) {
                return each!(&sums, |sum| ln(sum));
            }
        }
        Masses::new(atoms.iter().map(|&(at, weight)| self.logs(rows.clone(), weight.ln(), at)).collect()).log_evidence
    }

    /// e^(offset + log-likelihood) for these rows, each with its own offset.
    pub fn scaled(&self, rows: Range<usize>, offsets: &[f64], at: Point, out: &mut [f64]) {
        let (a, b) = (&self.columns[0][rows.clone()], &self.columns[1][rows]);
        match self.linear.map(|form| slopes(form, at)) {
            Some([p, q]) if self.rough => vectorised!({
                for (((out, a), b), offset) in out.iter_mut().zip(a).zip(b).zip(offsets) {
                    *out = rough_exp(a.mul_add(p, b * q) + offset);
                }
            }),
            Some([p, q]) => vectorised!(for (((out, a), b), offset) in out.iter_mut().zip(a).zip(b).zip(offsets) {
                *out = exp(a.mul_add(p, b * q) + offset);
            }),
            None if self.rough => vectorised!({
                let at = { at };
                for (((out, &x), &size), offset) in out.iter_mut().zip(a).zip(b).zip(offsets) {
                    *out = rough_exp(offset - Normal.deviance(Data { x, size }, at));
                }
            }),
            None => self.family.likelihoods(a, b, offsets, at, out),
        }
    }
}
