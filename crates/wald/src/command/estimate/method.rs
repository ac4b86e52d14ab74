//! What each kind of fit provides, and each kind of column that follows from one.

use super::applied::Applied;
use super::call::{Call, Input};
use super::observations::Groups;
use super::{Check, Detail, Rows, Tally};
use crate::{Belief, Cost, Digest, Posterior, Posteriors, Prior, Result};
use serde_json::Value;
use std::sync::Arc;

/// One way from a table to its results, before it has seen any rows.
pub(super) trait Method: Send + Sync {
    /// The loss, the target and the range. For a vector θ they are those of one component.
    fn cost(&self) -> &Arc<Cost>;

    /// Whether the fit must see every row.
    fn learns(&self) -> bool;

    /// Whether, once it is fitted, a row's results depend on no other row.
    fn streams(&self) -> bool {
        true
    }

    /// Settles the prior or the rule.
    fn fit(self: Arc<Self>, input: &Input) -> Result<Arc<dyn Fitted>>;

    /// The summary of one part of a table.
    fn digest(&self, _input: &Input) -> Result<Digest> {
        refuse!("this prior is learnt from the whole table, not from a digest of its parts")
    }

    /// Learns the prior from the merged digests of a table's parts.
    fn fit_digest(self: Arc<Self>, _call: &Call, _digest: &Digest) -> Result<Arc<dyn Fitted>> {
        refuse!("this prior is learnt from the whole table, not from a digest of its parts")
    }
}

/// The method of a prior or rule that needs no rows to settle it.
pub(super) struct Settled(pub Arc<Cost>, pub Arc<dyn Fitted>);

impl Method for Settled {
    fn cost(&self) -> &Arc<Cost> {
        &self.0
    }

    fn learns(&self) -> bool {
        false
    }

    fn fit(self: Arc<Self>, _input: &Input) -> Result<Arc<dyn Fitted>> {
        Ok(self.1.clone())
    }
}

/// A settled prior or rule.
pub(super) trait Fitted: Send + Sync {
    /// The units of these rows, of which there may be none.
    fn units<'a>(&'a self, input: &'a Input) -> Result<Box<dyn Units + 'a>>;

    /// The `prior` that `--json` prints. A rule has none.
    fn prior_json(&self) -> Option<Value> {
        None
    }

    /// What `--save` writes.
    fn saved(&self, call: &Call) -> Result<Value>;

    /// What was learnt or given, in sentences, the answer first.
    fn summary(&self, _call: &Call, _tally: &Tally) -> Vec<String> {
        Vec::new()
    }

    /// What the first columns mean, unless they are a posterior's Bayes action and interval.
    fn legend(&self, _call: &Call, _tally: &Tally) -> Option<Vec<String>> {
        None
    }

    /// Adds its own fields to what `--json` prints.
    fn fields(&self, _tally: &Tally, _head: &mut Value) {}

    /// How well the rows that it was learnt from bear out its assumptions.
    fn checks(&self) -> Vec<Check> {
        Vec::new()
    }

    /// Whether learning reached its tolerance.
    fn converged(&self) -> bool {
        true
    }

    /// The prior for one parameter, if it has such a form, and the same bound to the model.
    fn prior(&self) -> Option<(&Prior, &Belief)> {
        None
    }
}

/// How a table's rows make units: one each, or one for each sample.
#[derive(Clone, Copy, Default)]
pub(super) struct Layout<'a> {
    /// The samples with their numbers of observations, if rows are pooled.
    pub samples: Option<(&'a Groups, &'a [f64])>,
    /// Each unit's place among the distinct ones, if units that are alike share a posterior.
    pub repeats: Option<&'a [u32]>,
    /// How many units each one stands for, if not one.
    pub frequency: Option<&'a [f64]>,
    /// The rows that have no result for want of a value.
    pub missing: usize,
}

impl Layout<'_> {
    /// Each unit's code from each row's, where a sample's rows must agree in `what` they are the codes of.
    pub fn codes(&self, of_row: Vec<u32>, what: &str) -> Result<Vec<u32>> {
        let Some((samples, _)) = self.samples else { return Ok(of_row) };
        let mut codes = vec![u32::MAX; samples.count];
        for (row, code) in of_row.into_iter().enumerate().filter(|(_, code)| *code != u32::MAX) {
            let Some(sample) = samples.of(row) else { continue };
            if ![u32::MAX, code].contains(&std::mem::replace(&mut codes[sample], code)) {
                let message = format!("{what} differs within a sample; add it to --pool-by, as in a,b");
                return Err(crate::Error::new(message).at_row(row));
            }
        }
        Ok(codes)
    }
}

/// What each unit's own data say, to set beside its results.
#[derive(Debug, Clone, Default)]
pub struct Observed {
    /// The usual estimate of θ, or NaN.
    pub raw: Vec<f64>,
    /// The number of unit-size observations that it rests on: trials, exposure, or 1/se².
    pub size: Vec<f64>,
}

/// Some rows under a fit.
pub(super) trait Units: Sync {
    fn layout(&self) -> Layout<'_>;

    /// The posteriors of the distinct units. A rule has none, and nor has a vector θ without a target.
    fn posteriors(&self) -> Option<&dyn Posteriors> {
        None
    }

    /// The method's own columns, for the distinct units. Most begin with [`Call::describe`].
    fn rows(&self, detail: Detail) -> Result<Rows>;

    /// Each unit's own data. It is empty for a vector θ.
    fn observed(&self) -> Observed {
        Observed::default()
    }

    /// One unit's prior, where units have priors of their own.
    fn own_prior(&self, _unit: usize) -> Option<crate::Distribution> {
        None
    }

    /// One unit's posterior in the form that can take more data.
    fn updatable(&self, _unit: usize) -> Result<Posterior> {
        refuse!("this posterior is not of one prior and one pooled observation, so it cannot take more data")
    }
}

/// Columns and findings that follow from a table's posteriors, whatever the method.
pub(super) trait Addition: Send + Sync {
    /// Whether a row's values depend on no other row.
    fn streams(&self) -> bool;

    /// Adds to the results. It must add its columns even if there are no rows, since that gives their names.
    fn add(&self, applied: &mut Applied) -> Result<()>;

    /// What its columns mean, in sentences.
    fn legend(&self, _call: &Call) -> Vec<String> {
        Vec::new()
    }
}

/// What was found in a whole table, for the summary and the JSON.
pub(super) trait Finding: Send + Sync + std::fmt::Debug {
    fn sentences(&self) -> Vec<String>;

    /// Adds every number in those to what `--json` prints.
    fn fields(&self, head: &mut Value);
}
