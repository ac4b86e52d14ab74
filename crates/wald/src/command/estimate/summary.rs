//! What an estimate means, in sentences.

use super::call::Call;
use super::{Fit, Tally};
use crate::words::percent;
use crate::{Cost, Loss};

impl Fit {
    /// The findings, as sentences: any failed check, the answer, the prior, and what the columns mean.
    pub fn summary(&self, tally: &Tally) -> Vec<String> {
        let call = &self.plan.call;
        let failed = self.checks(tally).into_iter().filter(|check| !check.passed);
        let mut lines: Vec<String> = failed.map(|check| format!("Warning: {}", check.message)).collect();
        lines.extend(tally.findings.iter().flat_map(|finding| finding.sentences()));
        lines.extend(self.beyond_summary(tally));
        lines.extend(self.fits.summary(call, tally));
        lines.extend(tally.explanation.iter().chain(&tally.advice).cloned());
        lines.extend(self.fits.legend(call, tally).unwrap_or_else(|| vec![call.posterior_legend(self.cost())]));
        if call.future.is_some() {
            lines.push(format!(
                "`predicted` is the mean of the future observation, and `predicted_lower` to `predicted_upper` is its {} interval.",
                percent(self.level())
            ));
        }
        lines.extend(self.plan.additions.iter().flat_map(|addition| addition.legend(call)));
        if tally.without_sd > 0 {
            lines.push("Where `posterior_sd` is empty the posterior variance is infinite, so it does not exist, and the expected loss may be infinite too.".into());
        }
        lines.extend((tally.unconverged > 0).then(|| {
            let count = tally.unconverged;
            format!("{count} of the rows' problems missed the tolerance; the bounds given for their rules still hold.")
        }));
        lines.extend(tally.exact.sentence());
        lines.extend(empty_rows(tally.left_out, tally.rows, ["fails --where", "fail --where"]));
        lines.extend(empty_rows(tally.missing, tally.rows, ["has a missing value", "have a missing value"]));
        lines
    }
}

fn empty_rows(count: usize, rows: usize, [one, several]: [&str; 2]) -> Option<String> {
    match count {
        0 => None,
        1 => Some(format!("1 of {rows} rows {one}, and its results are empty.")),
        _ => Some(format!("{count} of {rows} rows {several}, and their results are empty.")),
    }
}

impl Call {
    /// What is estimated.
    pub fn target_text(&self, cost: &Cost) -> String {
        self.target_of_row.clone().unwrap_or_else(|| cost.target().to_string())
    }

    /// The sentence for a prior that was not learnt.
    pub fn given_prior_sentence(&self, prior: &str) -> String {
        match self.has_default_prior() {
            true => format!("No --prior was given, so this uses jeffreys: {prior}."),
            false => format!("Prior: {prior}."),
        }
    }

    /// The same for one parameter, where Jeffreys's prior is not spelt out.
    pub fn prior_sentence(&self, prior: &crate::Prior) -> String {
        match self.has_default_prior() {
            true => "No --prior was given, so this uses jeffreys, the usual stand-in for knowing nothing.".into(),
            false => self.given_prior_sentence(&prior.brief()),
        }
    }

    fn posterior_legend(&self, cost: &Cost) -> String {
        let action = match cost.loss {
            Loss::Squared => "posterior mean".into(),
            Loss::Absolute => "posterior median".into(),
            ref loss => format!("best estimate under {loss} loss"),
        };
        format!(
            "`estimate` is the {action} of {}, and `lower` to `upper` is its {} interval.",
            self.target_text(cost),
            percent(self.level())
        )
    }
}
