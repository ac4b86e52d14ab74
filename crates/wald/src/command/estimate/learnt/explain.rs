//! One observation or sample, explained: its posterior, the weights in its mean, and the next observation.

use crate::command::estimate::call::Call;
use crate::command::estimate::observations::{Observations, of_row};
use crate::posterior::Predictive;
use crate::words::{percent, short};
use crate::{Belief, Data, Distribution, Model, Pooling, Prior, Result};

impl Call {
    pub(super) fn explain(&self, belief: &Belief, units: &Observations) -> Result<Vec<String>> {
        let data = units.sample.data(0);
        let posterior = belief.posterior(data)?;
        let name = match posterior.laws() {
            Some(laws) if laws.len() == 1 => laws[0].1.written(short),
            Some(laws) => Prior::Mixture(laws.into_iter().map(|(weight, law)| (weight, law.into())).collect()).brief(),
            None => "found by quadrature".into(),
        };
        let mut lines = vec![format!("Posterior of theta: {name}, with {}.", moments(posterior.moments()))];
        lines.extend(weights(belief, data));
        lines.extend(self.next_observation(belief, &posterior, of_row(&units.argument, 0)));
        Ok(lines)
    }

    /// The predictive distribution of one more observation like those seen, if the family gives one.
    fn next_observation(&self, belief: &Belief, posterior: &Distribution, argument: f64) -> Option<String> {
        // Pooled rows have an average argument, which need not be a possible one.
        let model = |argument: f64| Model::new(belief.family().clone(), argument).ok();
        let next = model(short(argument).parse().ok()?).or_else(|| model(argument.round()))?;
        let predictive =
            Predictive::new(&**next.family(), posterior, next.size()).ok().filter(|_| next.size() > 0.0)?;
        let interval = predictive.interval(self.level()).ok()?;
        Some(format!(
            "Predictive distribution of the next {next} observation: {}, and the {} interval {} to {}.",
            moments(predictive.moments()).replacen(" and", ",", 1),
            percent(self.level()),
            short(interval.low),
            short(interval.high)
        ))
    }
}

fn moments((mean, sd): (f64, f64)) -> String {
    let moment = |name: &str, value: f64| match value.is_finite() {
        true => format!("{name} {}", short(value)),
        false => format!("no {name}"),
    };
    format!("{} and {}", moment("mean", mean), moment("sd", sd))
}

/// Under a conjugate prior, μ becomes (kμ + n T̄)/(k + n).
fn weights(belief: &Belief, data: Data) -> Option<String> {
    let family = belief.family();
    let prior = family.pseudo_data(belief.conjugate()?)?;
    let observed = if family.pooling() == Pooling::Mean { data.x } else { data.x / data.size };
    let subject = match family.quadratic_variance().map(|form| form.powers) {
        Some((1.0, 0.0)) => "The posterior mean",
        _ => "The expected observation per unit",
    };
    let weights = [data.size, prior.strength].map(|size| size / (data.size + prior.strength));
    (prior.strength > 0.0 && data.size > 0.0 && data.size.is_finite())
        .then(|| weighted_mean(subject, weights, [observed, prior.mean()]))
}

/// Each pair is the data's, then the prior's.
pub(in crate::command::estimate) fn weighted_mean(subject: &str, weights: [f64; 2], means: [f64; 2]) -> String {
    let blend = short(weights[0] * means[0] + weights[1] * means[1]);
    let ([own, other], [observed, prior]) = (weights.map(short), means.map(short));
    format!("{subject} is a weighted mean: {blend} = {own} x {observed} (the data) + {other} x {prior} (the prior).")
}
