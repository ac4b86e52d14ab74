//! Normal samples under a normal-inverse-gamma prior. The mean's posterior is a Student t.

use super::super::observations::{Groups, of_row};
use super::super::predict::PREDICTED;
use super::super::{Detail, Estimate, Fit, Rows};
use super::written;
use crate::command::Frame;
use crate::model::{Normal, NormalInvGamma, Poisson, Scatter, pooled};
use crate::posterior::{Question, over_units};
use crate::words::{percent, short};
use crate::{Belief, Cost, Distribution, Error, Interval, Law, Result, Tails};

pub(super) fn describe(prior: &NormalInvGamma) -> String {
    match *prior {
        NormalInvGamma::JEFFREYS => "a density of 1/variance, which gives Student's t interval".into(),
        NormalInvGamma::FLAT => "flat in the mean and the variance".into(),
        NormalInvGamma { mean, k, shape, scale } => written("normalinvgamma", &[mean, k, shape, scale]),
    }
}

impl Estimate {
    fn scatters(&self, frame: &Frame) -> Result<(Groups, Vec<Scatter>)> {
        let observed = &self.formula.observed[0];
        let (values, frequency) = (self.values(observed, frame)?, self.frequencies(frame)?);
        let Some(mut groups) = self.groups(frame) else { refuse!("`normal` with no sd needs --pool or --pool-by") };
        let times = |row: usize| frequency.as_ref().map_or(1.0, |frequency| frequency[row]);
        groups.leave_out(|row| of_row(&values, row).is_nan() || times(row).is_nan());
        let mut scatters = vec![Scatter::default(); groups.count];
        for (row, group) in (0..frame.rows).filter_map(|row| Some((row, groups.of(row)?))) {
            let x = pooled(&Normal, of_row(&values, row), 1.0, 1.0).map_err(|error| {
                Error::new(format!("column `{}`: {error}", observed.text.trim_matches('`'))).at_row(row)
            })?;
            scatters[group].add(x, times(row));
        }
        Ok((groups, scatters))
    }
}

impl Fit {
    pub(super) fn apply_normal_inv_gamma(&self, prior: &NormalInvGamma, frame: &Frame, detail: Detail) -> Result<Rows> {
        let ((groups, samples), cost) = (self.plan.scatters(frame)?, self.cost());
        // A future size is a number of observations, which is checked as an exposure is.
        let future = self.plan.future_sizes(&Poisson, frame, Some(&groups))?;
        let whole = cost.range == Interval::LINE;
        require!(whole || future.is_none(), "--predict with a --range needs the model's sd; give it as in normal(2)");
        let (mut names, answers): (Vec<_>, Vec<_>) = self.wanted(detail).into_iter().unzip();
        let question = Question { cost, answers: &answers, monitor: &self.plan.options.monitor };
        names.extend(future.iter().flat_map(|_| PREDICTED));
        let tail = Tails::below(0.5 * (1.0 - self.level()));
        let fill = |unit: usize, out: &mut [f64]| {
            let (sample, (results, predicted)) = (samples[unit], out.split_at_mut(answers.len()));
            if sample.count == 0.0 {
                return Ok(());
            }
            let posterior = prior.update(sample);
            require!(
                posterior.is_proper(),
                "the posterior is improper, since this sample of {} has too little spread to give a variance; \
                 use a proper --prior, normalinvgamma(mean, k, shape, scale)",
                short(sample.count)
            );
            question.describe(&mean_within(&posterior, cost)?, f64::NAN, results)?;
            if let Some(count) = future.as_ref().map(|future| of_row(future, unit)).filter(|count| *count > 0.0) {
                let law = posterior.average_of(count);
                predicted.copy_from_slice(&[law.moments().0, law.quantile(tail), law.quantile(tail.flipped())]);
            }
            Ok(())
        };
        let columns = over_units(samples.len(), names.len(), fill);
        let mut rows = Rows::default();
        for (name, column) in names.iter().zip(columns.map_err(|error| self.plan.blame_unit(error, Some(&groups)))?) {
            rows.push(name, column);
        }
        if detail == Detail::Full || future.is_some() {
            let weight = |count: f64| if count > 0.0 { count / (count + prior.k) } else { f64::NAN };
            rows.push("data_weight", samples.iter().map(|sample| weight(sample.count)).collect());
        }
        (rows.tally.rows, rows.tally.missing) = (samples.len(), groups.rows_left_out());
        rows.count_missing_sds();
        self.count_beyond(&mut rows, None);
        if detail == Detail::Full && prior.is_proper() {
            // A range conditions the prior and the posterior alike.
            let log_mass = |of: &NormalInvGamma| of.average_of(f64::INFINITY).probability(cost.range).ln();
            let of_sample = |&sample| prior.log_marginal(sample) + log_mass(&prior.update(sample)) - log_mass(prior);
            rows.tally.log_likelihood = Some(samples.iter().map(of_sample).sum());
        }
        if let ([sample @ Scatter { count: 1e-300.., .. }], true) = (&samples[..], whole) {
            rows.tally.explanation = explain(prior, *sample, tail);
        }
        rows.spread_over(groups, samples.iter().map(|sample| sample.count).collect());
        Ok(rows)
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
fn explain(prior: &NormalInvGamma, sample: Scatter, tail: Tails) -> Vec<String> {
    let posterior @ NormalInvGamma { shape, scale, .. } = prior.update(sample);
    let between = |law: Law| format!("{} to {}", short(law.quantile(tail)), short(law.quantile(tail.flipped())));
    let level = percent(1.0 - 2.0 * tail.below);
    let mut lines = vec![format!(
        "Posterior: {}. theta is the mean, and the variance's {level} interval is {}.",
        describe(&posterior),
        between(Law::InvGamma { shape, scale })
    )];
    if prior.k > 0.0 {
        let weights = [sample.count, prior.k].map(|count| count / posterior.k);
        lines.push(super::super::explain::weighted_mean("The posterior mean", weights, [sample.mean, prior.mean]));
    }
    lines.push(format!("The next observation has the {level} interval {}.", between(posterior.average_of(1.0))));
    lines
}
