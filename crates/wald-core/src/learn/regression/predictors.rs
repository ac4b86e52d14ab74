//! Covariates that have been checked and standardised, ready to be fitted.

use super::design::{Design, Layout};
use super::{Covariate, Effect, Regression};
use crate::Result;
use crate::learn::Method;
use crate::learn::form::ConjugateForm;
use crate::learn::units::Units;
use crate::words::short;
use std::ops::Range;

/// The most coefficients, a factor having one for each level.
const MOST_COEFFICIENTS: usize = 2000;

/// The covariates of the units that inform a prior.
pub struct Predictors<'a> {
    method: Method,
    form: ConjugateForm,
    effects: Vec<Effect>,
    covariates: Vec<Covariate<'a>>,
    layout: Layout,
    rows: usize,
}

impl<'a> Predictors<'a> {
    /// The named terms' values for these units, which are the `kept` rows of a table, or all of them. Terms that are
    /// constant, collinear or too many are refused.
    pub fn new(method: Method, terms: &'a [(&str, Covariate)], units: &Units, kept: Option<&[usize]>) -> Result<Self> {
        let covariates: Vec<Covariate> = terms.iter().map(|term| term.1.select(kept)).collect();
        let unfitted = terms.iter().zip(&covariates).map(|(term, values)| Effect::unfitted(term.0, values, units));
        let effects: Vec<Effect> = unfitted.collect::<Result<_>>()?;
        let layout = Layout::of(&effects);
        require!(
            layout.unknowns <= MOST_COEFFICIENTS,
            "the covariates have {} coefficients, and the limit is {MOST_COEFFICIENTS}; merge a factor's levels, or \
             leave it out",
            layout.unknowns
        );
        let predictors = Self { method, form: units.form, effects, covariates, layout, rows: units.len() };
        let pinned = predictors.pinned();
        let free = predictors.unknowns() - pinned.len();
        require!(
            units.count >= (free + if method == Method::Default { 2 } else { 1 }) as f64,
            "too few rows to learn {free} coefficients and a spread from: there are {}; use fewer covariates",
            short(units.count)
        );
        predictors.design().require_independent(units, &predictors.effects, &pinned)?;
        Ok(predictors)
    }

    /// The design matrix.
    pub fn design(&self) -> Design<'_> {
        Design::new(&self.effects, &self.covariates, self.rows)
    }

    /// The number of coefficients, with the intercept.
    pub(crate) fn unknowns(&self) -> usize {
        self.layout.unknowns
    }

    /// The intercept's place among them.
    pub fn intercept(&self) -> usize {
        self.layout.intercept
    }

    /// The places of each factor's levels.
    pub fn factors(&self) -> Vec<Range<usize>> {
        self.layout.places.iter().filter(|place| place.start < self.intercept()).cloned().collect()
    }

    /// The coefficients that the likelihood need not determine: each factor's reference level, or under the default,
    /// which shrinks them, all its levels.
    pub(super) fn pinned(&self) -> Vec<usize> {
        match self.method {
            Method::Default => (0..self.intercept()).collect(),
            _ => self.factors().iter().map(|levels| levels.start).collect(),
        }
    }

    /// The regression with these standardised coefficients, given the lower triangle of their covariance.
    pub fn regression(&self, coefficients: &[f64], covariance: &[Vec<f64>]) -> Regression {
        let mut terms = self.effects.clone();
        for (effect, place) in terms.iter_mut().zip(&self.layout.places) {
            effect.record(place.clone(), coefficients, covariance, self.method, self.form);
        }
        Regression { link: self.form.link_name().into(), terms, covariance: Vec::new() }
    }
}
