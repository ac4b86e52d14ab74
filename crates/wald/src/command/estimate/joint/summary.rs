//! What a fit to several metrics shows, in sentences and as JSON.

use super::fitted::JointFit;
use crate::Check;
use crate::command::estimate::call::Call;
use crate::joint::{MultiNormal, SquaredErrors};
use crate::numeric::order::SortOn;
use crate::words::{digits, short};
use serde_json::{Value, json};

/// The most pairs whose correlations a sentence lists. They are all the pairs of five metrics.
const MOST_PAIRS: usize = 10;

/// The share of one squared error that another saves.
fn saving(error: f64, before: f64) -> f64 {
    if before > 0.0 { 1.0 - error / before } else { 0.0 }
}

impl JointFit {
    /// The mean and the covariance of the true values.
    fn population(&self) -> Option<MultiNormal> {
        match &self.learnt {
            Some((learnt, _)) => Some(learnt.population.clone()),
            None => (!self.prior.mixture.is_empty()).then(|| MultiNormal::matching(&self.prior.mixture)),
        }
    }

    pub(super) fn sentences(&self, call: &Call) -> Vec<String> {
        let Some(population) = self.population() else {
            let mut lines = vec![call.given_prior_sentence("flat, so each estimate is its raw value")];
            lines.extend(self.plan.prior.is_none().then(|| "There are too few rows to learn a prior from.".into()));
            return lines;
        };
        let shape = match self.prior.mixture.len() {
            1 => "one normal".into(),
            count => format!("a mixture of {count} normals"),
        };
        let shape = shape + if self.prior.hedge.is_some() { ", blended with a prior for each metric" } else { "" };
        let correlations = self.correlations(&population);
        let Some((learnt, units)) = &self.learnt else {
            return vec![format!("Prior: {shape}."), format!("Its correlations are {correlations}.")];
        };
        let savings = |before: fn(&SquaredErrors) -> f64| {
            let of = |(name, errors): (&String, &SquaredErrors)| {
                format!("{:.0}% for {name}", (100.0 * saving(errors.joint, before(errors))).round() + 0.0)
            };
            self.plan.names.iter().zip(&learnt.errors).map(of).collect::<Vec<_>>().join(", ")
        };
        let mut lines = vec![
            format!("The true values' correlations are about {correlations}."),
            format!(
                "The squared error that the joint fit saves against the raw values is about {}.",
                savings(|errors| errors.raw)
            ),
            format!("Against shrinking a column at a time, it is about {}.", savings(|errors| errors.alone)),
            format!("Prior, learnt from {} units: {shape}.", short(*units)),
        ];
        lines.extend(
            (!learnt.converged).then(|| "The search stopped short of a maximum, so this prior is approximate.".into()),
        );
        lines
    }

    /// The pairs' correlations, strongest first.
    fn correlations(&self, population: &MultiNormal) -> String {
        let (matrix, names) = (population.covariance.correlations(), &self.plan.names);
        let mut pairs: Vec<[usize; 2]> = (0..names.len()).flat_map(|j| (0..j).map(move |i| [i, j])).collect();
        pairs.sort_on(|&pair| -matrix[pair].abs());
        let pair = |&[i, j]: &[usize; 2]| {
            format!("{} for {} and {}", digits((100.0 * matrix[[i, j]]).round() / 100.0 + 0.0, 2), names[i], names[j])
        };
        let rest = if pairs.len() > MOST_PAIRS { ", and weaker for the other pairs" } else { "" };
        pairs.iter().take(MOST_PAIRS).map(pair).collect::<Vec<_>>().join(", ") + rest
    }

    /// The test of precision for the metric that comes nearest to failing it.
    pub(super) fn precision_check(&self) -> Option<Check> {
        let tests = self.learnt.as_ref()?.0.precision.iter().zip(&self.plan.names);
        let (test, name) =
            tests.filter_map(|(test, name)| Some(((*test)?, name))).max_by(|a, b| a.0.gain.total_cmp(&b.0.gain))?;
        // Each further metric is another chance of a false alarm.
        let needed = test.needed + (self.plan.names.len() as f64).ln();
        let message = match test.gain <= needed {
            true => "No metric's values shift clearly with their precision.".into(),
            false => format!(
                "The values of `{name}` shift with their precision, and this fit has one prior for all rows. If small \
                 units really differ, its intervals cover some sizes too seldom; use --by on a column of size classes."
            ),
        };
        Some(Check::new("precision", test.gain <= needed, message, &[("gain", test.gain), ("needed", needed)]))
    }

    pub(super) fn add_figures(&self, head: &mut Value) {
        let (population, errors) = (self.population(), self.learnt.as_ref().map(|learnt| &learnt.0.errors));
        let metric = |(j, name): (usize, &String)| {
            json!({
                "name": name,
                "mean": population.as_ref().map(|of| of.mean[j]),
                "sd": population.as_ref().map(|of| of.covariance[[j, j]].sqrt()),
                "error_saved": errors.map(|errors| saving(errors[j].joint, errors[j].raw)),
                "saved_by_joining": errors.map(|errors| saving(errors[j].joint, errors[j].alone)),
            })
        };
        head["metrics"] = self.plan.names.iter().enumerate().map(metric).collect();
        head["correlation"] = population.map(|of| of.covariance.correlations().rows().collect::<Value>()).into();
        let total = |of: fn(&SquaredErrors) -> f64| errors.map(|errors| errors.iter().map(of).sum::<f64>());
        let saved = |before| Some(saving(total(|errors| errors.joint)?, total(before)?));
        head["error_saved"] = saved(|errors| errors.raw).into();
        head["saved_by_joining"] = saved(|errors| errors.alone).into();
    }
}
