//! Priors learnt from a table of similar units.

mod dirichlet;

pub(crate) use dirichlet::{FEWEST_ROWS, learn_dirichlet};

use crate::bayes::Sample;
use crate::{Interval, Monitor, Prior, Result, SharedFamily};

/// How a prior is learnt.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Method {
    Default,
    Conjugate,
    Npmle,
}

/// The rows to learn from.
pub(crate) struct Evidence<'a> {
    pub family: &'a SharedFamily,
    pub sample: &'a Sample,
    /// How many units each row stands for, if not one.
    pub frequency: Option<&'a [f64]>,
    pub range: Interval,
    pub tolerance: Option<f64>,
    pub monitor: &'a Monitor,
}

#[derive(Clone)]
pub(crate) struct Learnt {
    pub prior: Prior,
    /// Whether the fit is one point, which leaves no basis for an interval.
    pub collapsed: bool,
    pub gap: Option<f64>,
    pub converged: bool,
    /// What was learnt, in sentences.
    pub notes: Vec<String>,
}

pub(crate) fn learn(_method: Method, _evidence: &Evidence) -> Result<Learnt> {
    refuse!("learning a prior is not built yet")
}
