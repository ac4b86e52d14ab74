//! Each unit's results under a prior.

use super::observations::Observations;
use super::{Detail, Fit, Rows};
use crate::bayes::{Answer, Question, distinct};
use crate::{Belief, Cost, Result, Tails};
use rayon::prelude::*;

impl Fit {
    pub(super) fn apply_prior(
        &self,
        belief: &Belief,
        cost: &Cost,
        units: &Observations,
        detail: Detail,
    ) -> Result<Rows> {
        let options = &self.plan.options;
        let tail = Tails::below(0.5 * (1.0 - self.level()));
        let mut wanted = vec![
            ("estimate", Answer::Estimate),
            ("posterior_sd", Answer::Sd),
            ("lower", Answer::Quantile(tail)),
            ("upper", Answer::Quantile(tail.flipped())),
        ];
        wanted.extend(options.above.map(|value| ("p_above", Answer::Above(value))));
        wanted.extend(options.below.map(|value| ("p_below", Answer::Below(value))));
        if detail == Detail::Full {
            wanted.extend([("expected_loss", Answer::ExpectedLoss), ("", Answer::LogEvidence)]);
        }
        let (unique, index) = distinct(&units.sample).unzip();
        let sample = unique.as_ref().unwrap_or(&units.sample);
        let answers: Vec<Answer> = wanted.iter().map(|wanted| wanted.1).collect();
        let question = Question { belief, cost, answers: &answers, monitor: &options.monitor };
        let mut columns = question.columns(sample).map_err(|error| match (error.row, &index) {
            (Some(place), Some(index)) => {
                crate::Error { row: index.iter().position(|&i| i as usize == place), ..error }
            }
            _ => error,
        })?;
        let mut rows = Rows { index, ..Rows::default() };
        if detail == Detail::Full {
            let evidence = columns.pop().unwrap_or_default();
            rows.tally.log_likelihood = log_likelihood(belief, units, |unit| evidence[rows.place(unit)]);
        }
        if self.learnt.as_ref().is_some_and(|learnt| learnt.collapsed) {
            // A fit of one point says nothing about a row's uncertainty. An exact row keeps its own.
            for column in &mut columns[1..] {
                column
                    .iter_mut()
                    .zip(&sample.size)
                    .filter(|(_, size)| size.is_finite())
                    .for_each(|(value, _)| *value = f64::NAN);
            }
        } else {
            rows.tally.without_sd =
                columns[0].iter().zip(&columns[1]).filter(|(estimate, sd)| sd.is_nan() && !estimate.is_nan()).count();
        }
        wanted.iter().zip(columns).for_each(|((name, _), column)| rows.push(name, column));
        let pseudo = belief.conjugate().and_then(|law| belief.family().pseudo_data(law));
        if let Some(prior) = pseudo.filter(|prior| detail == Detail::Full && prior.strength >= 0.0) {
            // μ becomes (kμ + n T̄)/(k + n), so the data weigh n/(k + n).
            let weight = |(x, size): (&f64, &f64)| if x.is_nan() { *x } else { 1.0 / (1.0 + prior.strength / size) };
            rows.push("data_weight", sample.x.iter().zip(&sample.size).map(weight).collect());
        }
        if units.sample.len() == 1 && !units.sample.x[0].is_nan() {
            rows.tally.notes = self.explain(belief, units)?;
        }
        Ok(rows)
    }
}

/// The marginal log-likelihood of the values as given. Exact rows and empty ones have no density, and are left out.
fn log_likelihood(belief: &Belief, units: &Observations, evidence: impl Fn(usize) -> f64 + Sync) -> Option<f64> {
    let term = |unit: usize| {
        let (data, times) =
            (units.sample.data(unit), units.frequency.as_ref().map_or(1.0, |frequency| frequency[unit]));
        if data.x.is_nan() || data.size == 0.0 || data.size.is_infinite() || times == 0.0 {
            return 0.0;
        }
        times * (evidence(unit) + if units.groups.is_some() { 0.0 } else { units.log_peak(&**belief.family(), unit) })
    };
    // Fixed chunks keep the sum the same on any number of threads.
    let chunk = |start: usize| (start..units.sample.len().min(start + 4096)).map(term).sum::<f64>();
    let starts: Vec<usize> = (0..units.sample.len()).step_by(4096).collect();
    let sums: Vec<f64> = if starts.len() == 1 { vec![chunk(0)] } else { starts.into_par_iter().map(chunk).collect() };
    Some(units.pooled_constant + sums.iter().sum::<f64>()).filter(|sum| belief.is_proper() && !sum.is_nan())
}
