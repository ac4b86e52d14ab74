//! One covariate's coefficients, as they are saved and reported.

use super::Covariate;
use crate::Result;
use crate::learn::Method;
use crate::learn::form::ConjugateForm;
use crate::learn::units::Units;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// A covariate that varies by less than this share of its mean varies only by rounding.
const CONSTANT: f64 = 1e-14;

/// One term's part in a regression.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Effect {
    pub term: String,
    /// A factor's levels, sorted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub levels: Option<Vec<String>>,
    /// One for each level, or the slope of a numeric term.
    pub coefficients: Vec<f64>,
    /// Each coefficient's, unless it has no finite estimate.
    pub standard_errors: Vec<Option<f64>>,
    /// What standardises a numeric term. A factor has 0 and 1.
    pub(super) mean: f64,
    pub(super) scale: f64,
}

impl Effect {
    /// The effect of a term before it is fitted. A factor's codes must be places among its sorted names.
    pub(super) fn unfitted(term: &str, covariate: &Covariate, units: &Units) -> Result<Self> {
        let average = |f: &dyn Fn(usize) -> f64| {
            (0..units.len()).map(|row| units.weight(row) * f(row)).sum::<f64>() / units.count
        };
        let (levels, mean, scale, varies) = match covariate {
            Covariate::Levels { names, .. } => (Some(names.clone()), 0.0, 1.0, names.len() > 1),
            Covariate::Numbers(values) => {
                let mean = values[0] + average(&|row| values[row] - values[0]);
                // This is the sd of normal values, and has no square to overflow.
                let scale = 1.25 * average(&|row| (values[row] - mean).abs());
                (None, mean, scale, scale > CONSTANT * mean.abs())
            }
        };
        require!(varies, "the covariate `{term}` is constant, so it is collinear with the intercept; leave it out");
        require!(scale >= 1e-100, "the covariate `{term}` varies by less than 1e-100; change its units");
        Ok(Self { term: term.into(), levels, coefficients: Vec::new(), standard_errors: Vec::new(), mean, scale })
    }

    /// Takes its coefficients and their standard errors, in the term's own units, from its place among the unknowns.
    pub(super) fn record(
        &mut self,
        place: Range<usize>,
        unknowns: &[f64],
        covariance: &[Vec<f64>],
        method: Method,
        form: ConjugateForm,
    ) {
        // On a log scale, so flat a likelihood is one that rises for ever, as for a level with no events.
        let finite = |error: &f64| error.is_finite() && (form == ConjugateForm::Normal || *error < 300.0);
        // Shrunk levels sum to 0, so each is a contrast with their mean.
        let with_mean = |i: usize| match method == Method::Default && self.levels.is_some() {
            true => place.clone().map(|j| covariance[i.max(j)][i.min(j)]).sum::<f64>() / place.len() as f64,
            false => 0.0,
        };
        let of_mean = place.clone().map(with_mean).sum::<f64>() / place.len() as f64;
        let error = |i: usize| Some((covariance[i][i] - 2.0 * with_mean(i) + of_mean).sqrt()).filter(finite);
        self.standard_errors = place.clone().map(|i| error(i).map(|error| error / self.scale)).collect();
        self.coefficients = place.map(|i| unknowns[i] / self.scale).collect();
    }
}
