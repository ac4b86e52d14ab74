//! What an estimate means, in sentences.

use super::observations::Observations;
use super::{Fit, Tally};
use crate::spec::RuleSpec;
use crate::words::{percent, short};
use crate::{Belief, Loss, Result};

impl Fit {
    /// The findings, as sentences.
    pub fn summary(&self, tally: &Tally) -> Vec<String> {
        let (options, mut lines) = (&self.plan.options, Vec::new());
        match (&self.learnt, self.prior()) {
            (Some(learnt), _) => lines.extend(learnt.notes.iter().cloned()),
            (None, Some(_)) if options.prior.is_none() && options.rules.is_empty() => {
                lines.push(
                    "No --prior was given, so this uses jeffreys, the usual stand-in for knowing nothing.".into(),
                );
            }
            (None, Some(prior)) => lines.push(format!("Prior: {}.", prior.brief())),
            (None, None) => {}
        }
        lines.extend(tally.notes.iter().cloned());
        if let (Some((_, cost, RuleSpec::Bayes(_))), false) =
            (self.parts(), self.learnt.as_ref().is_some_and(|learnt| learnt.collapsed))
        {
            let action = match cost.loss {
                Loss::Squared => "posterior mean".into(),
                Loss::Absolute => "posterior median".into(),
                ref loss => format!("best estimate under {loss} loss"),
            };
            lines.push(format!(
                "`estimate` is the {action} of {}, and `lower` to `upper` is its {} interval.",
                cost.target(),
                percent(self.level())
            ));
        }
        if tally.without_sd > 0 {
            lines.push("Where `posterior_sd` is empty the posterior variance is infinite, so it does not exist, and the expected loss may be infinite too.".into());
        }
        match tally.missing {
            0 => {}
            1 => lines.push(format!("1 of {} rows has a missing value, and its results are empty.", tally.rows)),
            missing => lines
                .push(format!("{missing} of {} rows have a missing value, and their results are empty.", tally.rows)),
        }
        lines
    }

    /// For one observation or sample: the posterior, and the estimate as a weighted mean of data and prior.
    pub(super) fn explain(&self, belief: &Belief, units: &Observations) -> Result<Vec<String>> {
        let (family, data) = (belief.family(), units.sample.data(0));
        let posterior = belief.posterior(data)?;
        let (mean, sd) = posterior.moments();
        let moment = |name: &str, value: f64| {
            if value.is_finite() { format!("{name} {}", short(value)) } else { format!("no {name}") }
        };
        let name = match posterior.laws() {
            Some(laws) if laws.len() == 1 => laws[0].1.written(short),
            Some(laws) => {
                crate::Prior::Mixture(laws.into_iter().map(|(weight, law)| (weight, law.into())).collect()).brief()
            }
            None => "found by quadrature".into(),
        };
        let mut lines =
            vec![format!("Posterior of theta: {name}, with {} and {}.", moment("mean", mean), moment("sd", sd))];
        let pseudo = belief.conjugate().and_then(|law| family.pseudo_data(law));
        if let Some(prior) = pseudo.filter(|prior| prior.strength > 0.0 && data.size > 0.0 && data.size.is_finite()) {
            let weight = data.size / (data.size + prior.strength);
            let observed = if family.pooling() == crate::Pooling::Mean { data.x } else { data.x / data.size };
            let subject =
                if family.moments(0.25).0 == 0.25 { "The posterior mean" } else { "The expected observation per unit" };
            let [blend, observed, own, other, prior] = [
                weight * observed + (1.0 - weight) * prior.mean(),
                observed,
                weight,
                prior.strength / (data.size + prior.strength),
                prior.mean(),
            ]
            .map(short);
            lines.push(format!(
                "{subject} is a weighted mean: {blend} = {own} x {observed} (the data) + {other} x {prior} (the prior)."
            ));
        }
        Ok(lines)
    }
}
