//! A prior whose centre is linear in covariates on the link scale, with one spread for all units.

mod design;
mod effect;
mod fit;
mod predictors;
mod priors;

pub use design::{Covariate, Design};
pub use effect::Effect;
pub use predictors::Predictors;
pub use priors::{UnitPosteriors, UnitPriors};

use super::blend::Blend;
use super::form::{ConjugateForm, Mixture};
use super::learnt::prior_of;
use super::shrinkage::Pull;
use super::table::{findings, survey};
use super::units::Units;
use super::{Coarse, GoodnessOfFit, Learnt, Method, Precision, Shrinkage, Status, Training};
use crate::{Belief, Interval, Law, Result};
use design::Layout;
use serde::{Deserialize, Serialize};

/// The most rows that precision and shrinkage are judged on.
const MOST_SUMMARISED: usize = 20_000;
/// A count of events, or a total shape, so far below 1 leaves even the intercept unbounded.
const LEAST_COUNT: f64 = 1e-6;

/// How a prior's centre moves with the covariates. The prior itself is that of a unit with each numeric term at its
/// mean, and no factor's effect.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Regression {
    /// The name of the scale on which the centre moves.
    pub link: String,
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
    /// Under the default, the rows that the last blend was fitted to, and that blend.
    blend: Option<(Coarse, Blend)>,
}

/// Learns a prior with its regression. Each unit that informs it must have every covariate.
pub fn learn_with_covariates(
    method: Method,
    training: &Training,
    terms: &[(&str, Covariate)],
) -> Result<(Learnt, Regression)> {
    let form = ConjugateForm::of(&**training.family)?;
    let (mut units, kept) = training.units(form, method)?;
    require_informative(&units, form)?;
    let predictors = Predictors::new(method, terms, &units, kept.as_deref())?;
    let design = predictors.design();
    let fitter = fit::Fitter { units: &units, design: &design, training };
    let Fitted { mut mixture, mut coefficients, covariance, converged, blend } = match method {
        Method::Default => fitter.blend(&predictors.factors())?,
        _ => fitter.conjugate(&predictors.pinned())?,
    };
    let mut regression = predictors.regression(&coefficients, &covariance);
    if method == Method::Default {
        regression.covariance = covariance;
    }
    let intercept = std::mem::take(&mut coefficients[predictors.intercept()]);
    mixture.iter_mut().for_each(|part| part.1 = part.1.moved(intercept, 0.0));
    units.shift = Some(design.shifts(&coefficients).into());

    let mut laws = training.laws(form, &mixture);
    if let [(_, Law::Point(value))] = &mut laws[..] {
        *value = training.range.clip(*value);
    }
    let (prior, status) = (prior_of(&laws), Status::of(&laws, converged));
    let (coarse, blend) = match blend {
        Some((coarse, blend)) => (coarse, blend),
        None => {
            let rough = Coarse::rough_of(&units);
            survey(&rough, 2, training).map(|blend| (rough, blend))?
        }
    };
    let mut findings = findings(&coarse, &blend);
    training.count_unused(kept.as_deref(), &mut findings);
    findings.fit = match method {
        Method::Default => GoodnessOfFit::of_blend(&blend, &coarse.sharp),
        _ => GoodnessOfFit::of_lone(&blend, &coarse.sharp),
    };
    // A digest trades a count's shift for its size, so precision is judged on the rows themselves.
    let step = units.len().div_ceil(MOST_SUMMARISED);
    let some: Vec<usize> = (0..units.len()).step_by(step).collect();
    let rows = units.subset(some.iter().copied());
    if method == Method::Default {
        findings.precision = Precision::of(&rows, &mixture);
    } else {
        findings.precision = Precision::of(&rows, &blend.mixture);
    }
    findings.population = findings.population.map(|population| population.within(training.range));
    if status != Status::Collapsed && units.kinds.is_none() {
        let places: Vec<usize> = some.iter().map(|&row| kept.as_ref().map_or(row, |kept| kept[row])).collect();
        let covariates: Vec<Covariate> = terms.iter().map(|term| term.1.select(Some(&places))).collect();
        let (sample, common) = (&rows.sample(), &Belief::new(&prior, training.family, Interval::LINE)?);
        let priors = &regression.priors(&prior, &**training.family, &covariates, sample, None)?;
        let pull = |row: usize| Pull::of(&**training.family, &priors.laws(row));
        findings.shrinkage = Shrinkage::of(&UnitPosteriors { priors, common, sample }, &rows, pull, training)?;
    }
    Ok((Learnt { prior, trend: None, status, gap: None, findings }, regression))
}

fn require_informative(units: &Units, form: ConjugateForm) -> Result<()> {
    require!(
        !units.lie_at_one_end(),
        "every count is at the same end of its range, so covariates have nothing to explain; leave them out"
    );
    require!(
        form == ConjugateForm::Normal || (0..units.len()).any(|row| form.pair(units.data(row)).0 > LEAST_COUNT),
        "the rows say too little to fit covariates to; check the model's argument, or leave them out"
    );
    Ok(())
}
