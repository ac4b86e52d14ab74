//! The two models whose θ is a vector. Each estimate is the Bayes action under a marginal posterior.

mod mean_variance;
mod multinomial;

use super::{Detail, Estimate, Fit, Rows, Task};
use crate::command::{Frame, Options};
use crate::learn::Method;
use crate::model::{Binomial, Dirichlet, Normal, NormalInvGamma};
use crate::spec::{DirichletSpec, Formula, Likelihood};
use crate::words::short;
use crate::{Cost, Loss, Result, SharedFamily};

use serde_json::{Value, json};
use std::sync::Arc;

/// A vector model with its loss and prior.
#[derive(Clone)]
pub(super) struct Vector {
    /// The loss for one component: a category's probability, or the mean.
    pub cost: Arc<Cost>,
    prior: VectorPrior,
    /// The multinomial's categories.
    categories: Vec<String>,
    /// What was learnt, in sentences.
    notes: Vec<String>,
    /// Whether a learnt prior is one point, which leaves no basis for an interval.
    pub collapsed: bool,
}

#[derive(Clone)]
enum VectorPrior {
    Dirichlet(Dirichlet),
    /// A Dirichlet that is still to be learnt.
    Learn(Method),
    NormalInvGamma(NormalInvGamma),
}

impl Vector {
    /// Checks the options against the model. `many_units` says whether there are rows to learn a prior from.
    pub fn new(formula: &Formula, options: &Options, many_units: bool) -> Result<Self> {
        let prior = match options.rules.first() {
            None => options.prior.as_deref(),
            Some(rule) => match rule.trim().strip_prefix("bayes(").and_then(|rest| rest.strip_suffix(')')) {
                Some(prior) => Some(prior),
                None => refuse!("the rule `{rule}` needs a model with one parameter; give this one a --prior"),
            },
        };
        let common =
            ["prior", "rule", "loss", "target", "pool", "pool-by", "freq", "level", "above", "below", "predict"];
        let mut categories = Vec::new();
        let (family, prior): (SharedFamily, _) = if let Likelihood::Multinomial = formula.likelihood {
            options.only("`multinomial`", &common)?;
            categories = multinomial::categories(formula)?;
            let prior = match prior.map(|prior| options.scope.dirichlet(prior, &categories)).transpose()? {
                Some(DirichletSpec::Given(prior)) => VectorPrior::Dirichlet(prior),
                Some(DirichletSpec::Learn(method)) => VectorPrior::Learn(method),
                None if many_units => VectorPrior::Learn(Method::Default),
                None => VectorPrior::Dirichlet(Dirichlet::from_alpha(vec![0.5; categories.len()])),
            };
            let learnable = many_units || !matches!(prior, VectorPrior::Learn(_));
            require!(
                learnable,
                "a prior is learnt from a table of many units; for one, give a --prior such as jeffreys"
            );
            (Arc::new(Binomial), prior)
        } else {
            require!(
                options.pool || options.pool_by.is_some(),
                "`normal` with no sd takes the variance from a sample; add --pool or --pool-by, or give the sd as in normal(2)"
            );
            options.only("`normal` with no sd", &[&common[..], &["range"]].concat())?;
            let prior = options.scope.normal_inv_gamma(prior.unwrap_or("jeffreys"))?;
            (Arc::new(Normal), VectorPrior::NormalInvGamma(prior))
        };
        let cost = options.cost(&family, None)?;
        let needs_sd = categories.is_empty() && matches!(cost.loss, Loss::KullbackLeibler);
        require!(!needs_sd, "the loss `kl` needs the model's sd; give it as in normal(2), or use `squared`");
        Ok(Self { cost, prior, categories, notes: Vec::new(), collapsed: false })
    }

    pub fn learns(&self) -> bool {
        matches!(self.prior, VectorPrior::Learn(_)) || !self.notes.is_empty()
    }

    pub fn name(&self) -> &'static str {
        if self.categories.is_empty() { "normal with unknown variance" } else { "multinomial" }
    }

    pub fn prior_json(&self) -> Option<Value> {
        match &self.prior {
            VectorPrior::Learn(_) => None,
            VectorPrior::Dirichlet(prior) => {
                Some(json!({"family": "dirichlet", "alpha": prior.total, "categories": self.categories}))
            }
            VectorPrior::NormalInvGamma(NormalInvGamma { mean, k, shape, scale }) => {
                Some(json!({"family": "normalinvgamma", "mean": mean, "k": k, "shape": shape, "scale": scale}))
            }
        }
    }

    /// The prior, in sentences.
    pub fn describe(&self, options: &Options) -> Vec<String> {
        let prior = match &self.prior {
            VectorPrior::Dirichlet(prior) if self.notes.is_empty() => written("dirichlet", &prior.total),
            VectorPrior::NormalInvGamma(prior) => mean_variance::describe(prior),
            _ => return self.notes.clone(),
        };
        match options.prior.is_none() && options.rules.is_empty() {
            true => vec![format!("No --prior was given, so this uses jeffreys: {prior}.")],
            false => vec![format!("Prior: {prior}.")],
        }
    }
}

impl Estimate {
    /// The same call, with its prior learnt if it is to be.
    pub(super) fn fit_vector(&self, vector: &Vector, frame: &Frame) -> Result<Self> {
        let VectorPrior::Learn(method) = vector.prior else { return Ok(self.clone()) };
        Ok(Self { task: Task::Vector(self.learn_categories(vector, method, frame)?), ..self.clone() })
    }
}

impl Fit {
    pub(super) fn vector(&self) -> Option<&Vector> {
        if let Task::Vector(vector) = &self.plan.task { Some(vector) } else { None }
    }

    pub(super) fn apply_vector(&self, vector: &Vector, frame: &Frame, detail: Detail) -> Result<Rows> {
        let mut rows = match &vector.prior {
            VectorPrior::Dirichlet(prior) => self.apply_dirichlet(vector, prior, frame, detail)?,
            VectorPrior::NormalInvGamma(prior) => self.apply_normal_inv_gamma(prior, frame, detail)?,
            VectorPrior::Learn(_) => refuse!("the prior has not been learnt"),
        };
        rows.tally.rows = frame.rows;
        Ok(rows)
    }
}

/// `name(a, b, c)`, with rounded numbers.
fn written(name: &str, numbers: &[f64]) -> String {
    format!("{name}({})", numbers.iter().map(|number| short(*number)).collect::<Vec<_>>().join(", "))
}
