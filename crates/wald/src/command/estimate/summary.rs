//! What an estimate means, in sentences.

use super::{Fit, Tally};
use crate::Loss;
use crate::spec::RuleSpec;
use crate::words::percent;

impl Fit {
    /// The findings, as sentences.
    pub fn summary(&self, tally: &Tally) -> Vec<String> {
        let (options, mut lines) = (&self.plan.options, Vec::new());
        let capped = matches!(self.parts(), Some((_, _, RuleSpec::Capped(..))));
        lines.extend(
            (capped && self.learnt.is_some()).then(|| "First, the prior and what it does without the cap.".into()),
        );
        match (&self.learnt, self.prior()) {
            (Some(learnt), _) => lines.extend(learnt.notes.iter().cloned()),
            (None, Some(_)) if options.prior.is_none() && options.rules.is_empty() => {
                lines.push(
                    "No --prior was given, so this uses jeffreys, the usual stand-in for knowing nothing.".into(),
                );
            }
            (None, Some(prior)) => lines.push(format!("Prior: {}.", prior.brief())),
            (None, None) => lines.extend(self.vector().iter().flat_map(|vector| vector.describe(options))),
        }
        if let Some(advice) = lines.iter_mut().find(|line| capped && line.contains("--covariates")) {
            advice.push_str(" That takes the place of --cap, which needs one prior for all.");
        }
        lines.extend(tally.explanation.iter().chain(&tally.advice).cloned());
        if matches!(self.parts(), None | Some((_, _, RuleSpec::Bayes(_)))) && !self.collapsed() {
            let cost = self.cost();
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
        lines.extend(self.cap_summary(tally));
        lines.extend(self.rule_summary(tally));
        if options.predict.is_some() {
            lines.push(format!(
                "`predicted` is the mean of the future observation, and `predicted_lower` to `predicted_upper` is its {} interval.",
                percent(self.level())
            ));
        }
        lines.extend(self.beyond_summary(tally));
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
}
