//! Normal samples under a normal-inverse-gamma prior. The mean's posterior is a Student t.

use super::call::{Call, Input};
use super::learnt::explain::weighted_mean;
use super::method::{Fitted, Layout, Method, Observed, Settled, Units};
use super::observations::{Groups, of_row};
use super::predict::PREDICTED;
use super::{Detail, Rows, Tally};
use crate::incomplete::RawGroups;
use crate::json::FORMAT;
use crate::model::{Normal, NormalInvGamma, Poisson, Scatter};
use crate::posterior::over_units;
use crate::spec::{ColumnExpr, ModelSpec};
use crate::words::{called, percent, short};
use crate::{Belief, Cost, Distribution, Interval, Law, Loss, Posteriors, Result, Tails};
use serde_json::{Value, json};
use std::sync::Arc;

struct MeanVariance {
    /// The loss for the mean.
    cost: Arc<Cost>,
    prior: NormalInvGamma,
    weights: Option<ColumnExpr>,
}

pub(super) fn plan(call: &mut Call) -> Result<Option<Arc<dyn Method>>> {
    let ModelSpec::MeanAndVariance = call.formula.likelihood else { return Ok(None) };
    require!(
        call.pools(),
        "`normal` with no sd takes the variance from a sample; add --pool or --pool-by, or give the sd as in normal(2)"
    );
    call.only("`normal` with no sd", &["range", "freq", "weights", "predict"])?;
    let prior = call.options.scope.normal_inv_gamma(call.prior_text()?.unwrap_or("jeffreys"))?;
    let cost = call.options.cost(&Normal::shared(), None)?;
    let needs_sd = matches!(cost.loss, Loss::KullbackLeibler);
    require!(!needs_sd, "the loss `kl` needs the model's sd; give it as in normal(2), or use `squared`");
    Ok(Some(Arc::new(Settled(cost.clone(), Arc::new(MeanVariance { cost, prior, weights: call.weights()? })))))
}

impl Fitted for MeanVariance {
    fn units<'a>(&'a self, input: &'a Input) -> Result<Box<dyn Units + 'a>> {
        let call = input.call;
        let (groups, raw) = call.raw_groups(self.weights.as_ref(), input.frame)?;
        let mut samples = Samples { fit: self, call, groups, raw, future: None };
        // A future size is a number of observations or their weight, which is checked as an exposure is.
        samples.future = call.future_sizes(&*Poisson::shared(), input.frame, samples.layout())?;
        let whole = self.cost.range == Interval::LINE;
        require!(
            whole || samples.future.is_none(),
            "--predict with a --range needs the model's sd; give it as in normal(2)"
        );
        Ok(Box::new(samples))
    }

    fn prior_json(&self) -> Option<Value> {
        let NormalInvGamma { mean, k, shape, scale } = self.prior;
        Some(json!({"family": "normalinvgamma", "mean": mean, "k": k, "shape": shape, "scale": scale}))
    }

    fn saved(&self, _call: &Call) -> Result<Value> {
        Ok(json!({"format": FORMAT, "model": "normal with unknown variance", "prior": self.prior_json()}))
    }

    fn summary(&self, call: &Call, _tally: &Tally) -> Vec<String> {
        vec![call.given_prior_sentence(&describe(&self.prior))]
    }
}

fn describe(prior: &NormalInvGamma) -> String {
    match *prior {
        NormalInvGamma::JEFFREYS => "a density of 1/variance, which gives Student's t interval".into(),
        NormalInvGamma::FLAT => "flat in the mean and the variance".into(),
        NormalInvGamma { mean, k, shape, scale } => called("normalinvgamma", &[mean, k, shape, scale]),
    }
}

/// A table's samples under the prior.
struct Samples<'a> {
    fit: &'a MeanVariance,
    call: &'a Call,
    groups: Groups,
    raw: RawGroups,
    future: Option<Vec<f64>>,
}

impl Posteriors for Samples<'_> {
    fn units(&self) -> usize {
        self.raw.scatters.len()
    }

    fn of(&self, unit: usize) -> Result<Option<Distribution>> {
        let rows = self.raw.rows[unit];
        if rows == 0.0 {
            return Ok(None);
        }
        let posterior = self.raw.posterior(unit, &self.fit.prior);
        require!(
            posterior.is_proper(),
            "the posterior is improper, since this sample of {} has too little spread to give a variance; \
             use a proper --prior, normalinvgamma(mean, k, shape, scale)",
            short(rows)
        );
        mean_within(&posterior, &self.fit.cost).map(Some)
    }
}

impl Units for Samples<'_> {
    fn layout(&self) -> Layout<'_> {
        Layout {
            samples: Some((&self.groups, &self.raw.rows)),
            missing: self.groups.rows_left_out(),
            ..Layout::default()
        }
    }

    fn posteriors(&self) -> Option<&dyn Posteriors> {
        Some(self)
    }

    fn rows(&self, detail: Detail) -> Result<Rows> {
        let (MeanVariance { cost, prior, .. }, samples) = (self.fit, &self.raw.scatters);
        let (mut rows, tail) = (self.call.describe(self, cost, detail)?, self.call.tail());
        if let Some(future) = &self.future {
            let predicted = over_units(samples.len(), PREDICTED.len(), |unit, out| {
                if samples[unit].count > 0.0 && of_row(future, unit) > 0.0 {
                    let law = self.raw.posterior(unit, prior).average_of(of_row(future, unit));
                    out.copy_from_slice(&[law.moments().0, law.quantile(tail), law.quantile(tail.flipped())]);
                }
                Ok(())
            });
            rows.push_predictions(predicted?);
        }
        let weight = |&Scatter { count, .. }| if count > 0.0 { count / (count + prior.k) } else { f64::NAN };
        rows.push("data_weight", samples.iter().map(weight).collect());
        if detail == Detail::Full && prior.is_proper() {
            // A range conditions the prior and the posterior alike.
            let log_mass = |of: &NormalInvGamma| of.average_of(f64::INFINITY).probability(cost.range).ln();
            let of_sample = |unit| {
                self.raw.log_marginal(unit, prior) + log_mass(&self.raw.posterior(unit, prior)) - log_mass(prior)
            };
            rows.tally.log_likelihood = Some((0..samples.len()).map(of_sample).sum());
        }
        if let ([sample @ Scatter { count: 1e-300.., .. }], true) = (&samples[..], cost.range == Interval::LINE) {
            rows.tally.explanation = explain(prior, *sample, self.raw.posterior(0, prior), tail);
        }
        Ok(rows)
    }

    fn observed(&self) -> Observed {
        let of = |(sample, rows): (&Scatter, &f64)| match sample.count {
            0.0 => (f64::NAN, 0.0),
            count => (sample.mean, count * (rows - 1.0) / sample.squares),
        };
        let (raw, size) = self.raw.scatters.iter().zip(&self.raw.rows).map(of).unzip();
        Observed { raw, size }
    }
}

/// The distribution of the mean, conditioned on the range.
fn mean_within(posterior: &NormalInvGamma, cost: &Cost) -> Result<Distribution> {
    match posterior.average_of(f64::INFINITY) {
        law if cost.range == Interval::LINE => Ok(law.into()),
        law => Belief::new(&law.into(), &cost.family, cost.range)?.distribution(),
    }
}

/// The posterior of one sample, the weights in its mean, and the next observation.
fn explain(prior: &NormalInvGamma, sample: Scatter, posterior: NormalInvGamma, tail: Tails) -> Vec<String> {
    let NormalInvGamma { shape, scale, .. } = posterior;
    let between = |law: Law| format!("{} to {}", short(law.quantile(tail)), short(law.quantile(tail.flipped())));
    let level = percent(1.0 - 2.0 * tail.below);
    let mut lines = vec![format!(
        "Posterior: {}. theta is the mean, and the variance's {level} interval is {}.",
        describe(&posterior),
        between(Law::InvGamma { shape, scale })
    )];
    if prior.k > 0.0 {
        let weights = [sample.count, prior.k].map(|count| count / posterior.k);
        lines.push(weighted_mean("The posterior mean", weights, [sample.mean, prior.mean]));
    }
    lines.push(format!("The next observation has the {level} interval {}.", between(posterior.average_of(1.0))));
    lines
}
