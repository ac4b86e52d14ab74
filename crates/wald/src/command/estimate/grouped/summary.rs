//! A two-level prior in words, and its figures as JSON.

use super::Fit;
use crate::command::estimate::call::Call;
use crate::command::estimate::learnt::report;
use crate::command::estimate::learnt::report::estimated;
use crate::command::estimate::method::Finding;
use crate::command::estimate::ties;
use crate::groups::{GroupFit, Spreads};
use crate::learn::{ConjugateForm, Estimated, Findings, Method, Shrinkage};
use crate::words::{digits, percent};
use serde_json::{Value, json};

impl Fit {
    fn findings(&self, fit: &GroupFit) -> Findings {
        Findings {
            units: fit.units as f64,
            population: Some(fit.spreads.population(&self.prior)),
            ..Findings::default()
        }
    }

    pub(super) fn sentences(&self, call: &Call) -> Vec<String> {
        let mut lines = match &self.learnt {
            Some(fit) => self.learnt_sentences(fit),
            None if self.column.is_some() => vec!["Prior: the saved two-level prior.".into()],
            None => vec!["Prior: the saved two-level prior, with these rows as one new group.".into()],
        };
        lines.extend(self.moderation.iter().flat_map(|moderation| moderation.sentences(call)));
        lines.push("`group_estimate` is the level of the row's own group, towards which it is drawn.".into());
        lines.extend(call.has_threshold().then(|| ties::ALLOWED_FOR.into()).or_else(|| call.without_ties()));
        lines
    }

    fn learnt_sentences(&self, fit: &GroupFit) -> Vec<String> {
        let about = if self.regression.is_some() { " at the covariates' means" } else { "" };
        let Spreads { between, within, .. } = fit.spreads;
        let sd = |Estimated { estimate, lower, upper }| {
            format!("{} (95% interval {} to {})", digits(estimate, 3), digits(lower, 3), digits(upper, 3))
        };
        let scale = match self.prior.form {
            ConjugateForm::Normal => "The".into(),
            form => format!("On the {} scale, the", form.link_name()),
        };
        let groups = if fit.groups == 1 { "1 group".into() } else { format!("{} groups", fit.groups) };
        let mut lines = vec![
            format!("Prior: two levels, learnt from {} units in {groups}.", fit.units),
            format!("{scale} sd is {} between groups, and {} within them.", sd(between), sd(within)),
        ];
        lines.extend(report::sentences(&self.findings(fit), about));
        lines.extend(self.regression.iter().flat_map(|regression| report::coefficients(regression, Method::Default)));
        if !fit.converged {
            lines.push("The search stopped short of the likeliest spreads, so this prior is approximate.".into());
        }
        lines
    }

    pub(super) fn add_fields(&self, head: &mut Value) {
        let Some(fit) = &self.learnt else { return };
        report::fields(&self.findings(fit), head);
        head["groups"] = json!({
            "count": fit.groups,
            "link": self.prior.form.link_name(),
            "centre": estimated(fit.spreads.centre),
            "between": estimated(fit.spreads.between),
            "within": estimated(fit.spreads.within),
        });
    }
}

/// How far the units move towards their groups' levels.
#[derive(Debug)]
pub(super) struct TowardsGroups(pub Shrinkage);

impl Finding for TowardsGroups {
    fn sentences(&self) -> Vec<String> {
        let [shrunk_by, error_saved] =
            [self.0.shrunk_by, self.0.error_saved].map(|share| percent((1e3 * share).round() / 1e3));
        vec![format!(
            "Rows are shrunk on average {shrunk_by} of the way to their group's level, which saves an estimated \
             {error_saved} of the raw values' squared error."
        )]
    }

    fn fields(&self, head: &mut Value) {
        head["shrunk_by"] = self.0.shrunk_by.into();
        head["error_saved"] = self.0.error_saved.into();
    }
}
