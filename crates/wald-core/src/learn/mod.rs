//! Priors learnt from a table of similar units.

pub mod ascent;
pub mod blend;
mod coarse;
pub mod conjugate;
mod digest;
mod dirichlet;
mod form;
mod kinds;
pub mod likelihood;
pub mod marginal;
mod npmle;
mod regression;
mod report;
mod units;

pub use coarse::Coarse;
pub use digest::{Digest, Focus};
pub use dirichlet::{FEWEST_ROWS, learn_dirichlet};
pub use form::{Component, ConjugateForm, Mixture};
pub use kinds::{Columns, Kinds, RowKernel};
pub use marginal::{BLOCK, Terms};
pub use regression::{Covariate, Design, Effect, Predictors, Regression, UnitPriors, learn_with_covariates};
pub use units::Units;

use crate::posterior::Sample;
use crate::words::short;
use crate::{Belief, Interval, Law, Monitor, Prior, Result, SharedFamily};

/// How a prior is learnt.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Method {
    Default,
    Conjugate,
    Npmle,
}

/// The rows to learn from.
pub struct Training<'a> {
    pub family: &'a SharedFamily,
    pub sample: &'a Sample,
    /// How many units each row stands for, if not one.
    pub frequency: Option<&'a [f64]>,
    /// The model's argument as the user wrote it, if it is each unit's own.
    pub argument: Option<&'a str>,
    pub range: Interval,
    pub tolerance: Option<f64>,
    pub monitor: &'a Monitor,
}

#[derive(Clone)]
pub struct Learnt {
    pub prior: Prior,
    /// Whether the fit is one point, which leaves no basis for an interval.
    pub collapsed: bool,
    pub gap: Option<f64>,
    pub converged: bool,
    /// What was learnt, in sentences.
    pub notes: Vec<String>,
}

pub fn learn(method: Method, training: &Training) -> Result<Learnt> {
    let form = ConjugateForm::of(&**training.family)?;
    let (units, _) = Units::select(form, training.sample, training.frequency);
    require_enough(&units, method)?;
    let units = units.without_repeats().unwrap_or(units);
    if method == Method::Npmle {
        return npmle::learn(&units, training);
    }
    let coarse = if method == Method::Default { Coarse::fine(&units) } else { Coarse::of(&units) };
    let (laws, converged) = match method {
        Method::Default => {
            let mut mixture = blend::fit(&coarse.blurred, training.monitor)?;
            if training.range.width() > 0.0 {
                mixture = blend::within(form, mixture, training.range);
            }
            (mixture.into_iter().map(|(weight, part)| (weight, form.law(part))).collect(), true)
        }
        _ => match conjugate::fit(&units, &coarse.sharp) {
            Some((component, converged)) => (vec![(1.0, form.law(component))], converged),
            None => (vec![(1.0, Law::Point(training.family.raw(units.pooled())))], true),
        },
    };
    described(laws, converged, &coarse.sharp, training)
}

/// A fitted prior, with what the summary says about it.
fn described(mut laws: Vec<(f64, Law)>, converged: bool, coarse: &Units, training: &Training) -> Result<Learnt> {
    if let [(_, Law::Point(value))] = &mut laws[..] {
        *value = training.range.clip(*value);
    }
    let (prior, collapsed) = (prior_of(&laws), matches!(laws[..], [(_, Law::Point(_))]));
    let mut notes = vec![format!("Prior, learnt from {} units: {}.", short(coarse.count), prior.brief())];
    if collapsed {
        notes.push(COLLAPSED.into());
    } else {
        notes.push(report::shape(&Belief::new(&prior, training.family, training.range)?.distribution()?));
        notes.extend(report::shrinkage(&coarse.moved_to(0.0, coarse.pooled_centre()), training.family, &prior)?);
    }
    notes.extend(report::caveat(coarse).filter(|_| !collapsed));
    notes.extend(report::precision(coarse, &laws, training.argument));
    if !converged {
        notes.push("The search stopped short of the maximum likelihood, so this prior is approximate.".into());
    }
    Ok(Learnt { prior, collapsed, gap: None, converged, notes })
}

impl Learnt {
    /// A fit that collapsed to a point, read back from a file.
    pub fn collapsed_to(prior: Prior) -> Self {
        let notes = vec![format!("Prior: {}.", prior.brief()), COLLAPSED.into()];
        Self { prior, collapsed: true, gap: None, converged: true, notes }
    }
}

const COLLAPSED: &str = "The rows vary no more than noise explains, so the fit collapses to a point. That gives no \
    basis for an interval, and the intervals are empty; the default, --prior learn, allows for the doubt and gives them.";

fn require_enough(units: &Units, method: Method) -> Result<()> {
    let least = if method == Method::Default { 3.0 } else { 2.0 };
    require!(
        units.count >= least,
        "too few rows to learn a prior from: it takes at least {least} with usable values, and there {} {}; \
         give a --prior, such as jeffreys, or use --rule minimax, or --pool if the rows share one theta",
        if units.count == 1.0 { "is" } else { "are" },
        short(units.count)
    );
    // The first row vouches for most tables, which spares a pass over them.
    let farthest = if units.form.is_probability() { 140.0 } else { 400.0 };
    let first = units.subset(0..1).pooled_centre();
    require!(
        units.form == ConjugateForm::Normal || first.abs() < farthest || units.pooled_centre().abs() < farthest,
        "theta is too near 0 or infinity here to learn a prior; change the units of the values or of their argument"
    );
    Ok(())
}

fn prior_of(laws: &[(f64, Law)]) -> Prior {
    match laws {
        [(_, law)] => (*law).into(),
        _ => Prior::Mixture(laws.iter().map(|&(weight, law)| (weight, law.into())).collect()),
    }
}
