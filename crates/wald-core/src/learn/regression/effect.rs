//! One covariate's coefficients, as they are saved and reported.

use super::Covariate;
use crate::Result;
use crate::learn::Method;
use crate::learn::form::ConjugateForm;
use crate::learn::units::Units;
use crate::words::{digits, short};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The most levels of a factor that the summary lists.
const MOST_LISTED: usize = 12;

/// One term's part in a regression.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Effect {
    pub term: String,
    /// A factor's levels, sorted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub levels: Option<Vec<String>>,
    /// One for each level, or the slope of a numeric term.
    pub(super) coefficients: Vec<f64>,
    pub(super) standard_errors: Vec<Option<f64>>,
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
                (None, mean, scale, scale > 1e-14 * mean.abs())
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

    pub(super) fn describe(&self, method: Method) -> String {
        let one = |i: usize| match self.standard_errors[i] {
            Some(error) => format!("{} ± {}", short(self.coefficients[i]), digits(error, 2)),
            None => format!("{} (no finite estimate)", short(self.coefficients[i])),
        };
        let Some(levels) = &self.levels else { return format!("  {}: {}", self.term, one(0)) };
        let (first, kind) = match method {
            Method::Default => (0, "shrunk towards 0".into()),
            _ => (1, format!("against {}", levels[0])),
        };
        let mut order: Vec<usize> = (first..levels.len()).collect();
        let mut more = String::new();
        if order.len() > MOST_LISTED {
            let evidence = |i: usize| self.standard_errors[i].map_or(0.0, |error| self.coefficients[i].abs() / error);
            order.sort_by(|&a, &b| evidence(b).total_cmp(&evidence(a)));
            more = format!(", and {} less marked levels that --json lists", order.split_off(MOST_LISTED).len());
        }
        let listed: Vec<String> = order.into_iter().map(|i| format!("{} {}", levels[i], one(i))).collect();
        format!("  {} ({kind}): {}{more}", self.term, listed.join(", "))
    }
}
