//! `--covariates`: a prior whose centre is linear in them on the link scale, with one spread for all units.

mod design;
mod effect;
mod fit;
mod predictors;
mod priors;

pub use design::{Covariate, Design};
pub use effect::Effect;
pub use predictors::Predictors;
pub use priors::UnitPriors;

use super::form::{ConjugateForm, Mixture};
use super::units::Units;
use super::{Learnt, Method, Training};
use crate::Result;
use design::Layout;
use serde::{Deserialize, Serialize};

/// How a prior's centre moves with the covariates. The prior itself is that of a unit with each numeric term at its
/// mean, and no factor's effect.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Regression {
    link: String,
    pub terms: Vec<Effect>,
    /// The lower triangle of the standardised coefficients' covariance, if priors are widened by it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    covariance: Vec<Vec<f64>>,
}

impl Regression {
    /// What was saved with a prior, checked.
    pub fn checked(self) -> Result<Self> {
        let whole = |effect: &Effect| {
            let width = effect.levels.as_ref().map_or(1, Vec::len);
            width > 0 && effect.coefficients.len() == width && effect.scale > 0.0
        };
        let (covariance, unknowns) = (&self.covariance, Layout::of(&self.terms).unknowns);
        let square = covariance.is_empty() || covariance.iter().map(Vec::len).eq(1..=unknowns);
        require!(square && self.terms.iter().all(whole), "its `covariates` have lists of the wrong length");
        Ok(self)
    }

    /// What the covariates add to the centre for each of so many rows. It is NaN where one is missing.
    pub fn shifts(&self, covariates: &[Covariate], rows: usize) -> Vec<f64> {
        let design = Design::new(&self.terms, covariates, rows);
        design.shifts(&self.unknowns(&design.layout))
    }

    /// The standardised coefficients, by unknown. The intercept is in the prior.
    fn unknowns(&self, layout: &Layout) -> Vec<f64> {
        let mut unknowns = vec![0.0; layout.unknowns];
        for (effect, place) in self.terms.iter().zip(&layout.places) {
            place.clone().zip(&effect.coefficients).for_each(|(i, value)| unknowns[i] = value * effect.scale);
        }
        unknowns
    }
}

/// What a method found.
struct Fitted {
    /// The prior, before the intercept moves it.
    mixture: Mixture,
    coefficients: Vec<f64>,
    covariance: Vec<Vec<f64>>,
    converged: bool,
}

/// Learns a prior with its regression. Each unit that informs it must have every covariate.
pub fn learn_with_covariates(
    method: Method,
    training: &Training,
    terms: &[(&str, Covariate)],
) -> Result<(Learnt, Regression)> {
    let form = ConjugateForm::of(&**training.family)?;
    let (mut units, kept) = Units::select(form, training.sample, training.frequency);
    super::require_enough(&units, method)?;
    require_informative(&units, form)?;
    let predictors = Predictors::new(method, terms, &units, kept.as_deref())?;
    let design = predictors.design();
    let layout = &design.layout;
    let fitter = fit::Fitter { units: &units, design: &design, monitor: training.monitor };
    let Fitted { mut mixture, mut coefficients, covariance, converged } = match method {
        Method::Default => fitter.blend(&predictors.factors())?,
        _ => fitter.conjugate(&predictors.pinned())?,
    };
    let regression = predictors.regression(&coefficients, &covariance);
    let effects = &regression.terms;
    let intercept = std::mem::take(&mut coefficients[layout.intercept]);
    mixture.iter_mut().for_each(|part| part.1.centre += intercept);
    units.shift = Some(design.shifts(&coefficients).into());

    let laws: Vec<_> = mixture.iter().map(|&(weight, part)| (weight, form.law(part))).collect();
    let training = &Training {
        argument: training.argument.filter(|argument| terms.iter().all(|term| !term.0.contains(argument))),
        ..*training
    };
    let mut learnt = super::described(laws, converged, &super::Coarse::of(&units).sharp, training)?;
    let heading = format!(
        "That is the prior at the covariates' means. Its mean moves on the {} scale by these coefficients, \
         each with its standard error:",
        form.link_name()
    );
    learnt.notes.splice(1..1, [heading].into_iter().chain(effects.iter().map(|effect| effect.describe(method))));
    let covariance = if method == Method::Default { covariance } else { Vec::new() };
    Ok((learnt, Regression { covariance, ..regression }))
}

fn require_informative(units: &Units, form: ConjugateForm) -> Result<()> {
    require!(
        !units.lie_at_one_end(),
        "every count is at the same end of its range, so covariates have nothing to explain; leave them out"
    );
    // A count of events, or a total shape, so far below 1 leaves even the intercept unbounded.
    require!(
        form == ConjugateForm::Normal || (0..units.len()).any(|row| form.pair(units.data(row)).0 > 1e-6),
        "the rows say too little to fit covariates to; check the model's argument, or leave them out"
    );
    Ok(())
}
