//! A learnt prior, and what the rows showed on the way.

use super::checks::{GoodnessOfFit, Heterogeneity};
use super::form::ConjugateForm;
use super::population::Population;
use super::shrinkage::Shrinkage;
use super::trend::{Precision, Trend};
use super::units::Units;
use crate::{Law, Prior, Result};

/// How a fit ended.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Status {
    /// It reached its optimum.
    Converged,
    /// Its optimum is one point, which leaves no basis for an interval.
    Collapsed,
    /// It stopped short, so the prior is approximate.
    Unconverged,
}

/// Why the rows cannot show the prior's spread, which is then assumed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Assumed {
    /// Every count is at the same end of its range.
    OneEnd,
    /// Each row is one trial.
    SingleTrials,
}

/// A learnt prior.
#[derive(Debug, Clone)]
pub struct Learnt {
    /// The one prior that best suits all the units.
    pub prior: Prior,
    /// The other half of a hedge, where the true values shift with precision. [`Hedged`](super::Hedged) applies both.
    pub trend: Option<Trend>,
    /// How the fit ended.
    pub status: Status,
    /// For the nonparametric fit: the most by which any prior's mean log-likelihood is higher.
    pub gap: Option<f64>,
    /// What the rows showed.
    pub findings: Findings,
}

/// What a table shows about its units. A field is `None` where the rows or their model cannot show it.
#[derive(Debug, Clone, Default)]
pub struct Findings {
    /// The number of units that informed the prior.
    pub units: f64,
    /// The number that have no error, and so were left out.
    pub exact: f64,
    /// The number that have a value and yet say nothing about the prior, such as those with no trials.
    pub uninformative: f64,
    /// The mean and the sd of the true values.
    pub population: Option<Population>,
    /// How far normal rows are from sharing one θ.
    pub heterogeneity: Option<Heterogeneity>,
    /// How far the rows move, and the error that this saves.
    pub shrinkage: Option<Shrinkage>,
    /// Whether the true values shift with the rows' precision.
    pub precision: Option<Precision>,
    /// Whether a richer prior would suit the rows better.
    pub fit: Option<GoodnessOfFit>,
    /// Why the spread is assumed, if it is.
    pub assumed: Option<Assumed>,
}

impl Status {
    /// The status of a fit that ended at these laws.
    pub(super) fn of(laws: &[(f64, Law)], converged: bool) -> Self {
        match laws {
            _ if !converged => Self::Unconverged,
            [(_, Law::Point(_))] => Self::Collapsed,
            _ => Self::Converged,
        }
    }
}

impl Assumed {
    pub(super) fn of(units: &Units) -> Option<Self> {
        let single = units.form == ConjugateForm::Binomial && units.size.iter().all(|trials| *trials == 1.0);
        if units.lie_at_one_end() { Some(Self::OneEnd) } else { single.then_some(Self::SingleTrials) }
    }
}

/// One law, or the mixture of several.
pub fn prior_of(laws: &[(f64, Law)]) -> Prior {
    match laws {
        [(_, law)] => (*law).into(),
        _ => Prior::Mixture(laws.iter().map(|&(weight, law)| (weight, law.into())).collect()),
    }
}

/// The inverse of [`prior_of`]. A range is left off.
pub fn laws_of(prior: &Prior) -> Result<Vec<(f64, Law)>> {
    let law = |part: &Prior| match part {
        Prior::Law(law) if law.is_proper() => Ok(*law),
        Prior::Discrete { support, .. } if support.len() == 1 => Ok(Law::Point(support[0])),
        _ => refuse!("only a learnt prior can be moved from row to row, not {}", part.brief()),
    };
    match prior {
        Prior::Truncated(prior, _) => laws_of(prior),
        Prior::Mixture(parts) => parts.iter().map(|(weight, part)| Ok((*weight, law(part)?))).collect(),
        _ => Ok(vec![(1.0, law(prior)?)]),
    }
}
