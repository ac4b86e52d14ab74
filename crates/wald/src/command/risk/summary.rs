//! A comparison of rules in an analyst's words.

use super::{Assessment, Comparison};
use crate::command::problem::Describe;
use crate::words::short;
use crate::{Interval, Prior};

/// The most stretches of θ that a sentence names.
const MOST_STRETCHES: usize = 6;

impl Comparison {
    /// The findings, as sentences.
    pub fn summary(&self) -> Vec<String> {
        let mut lines = vec![format!("Risk of estimating {}.", self.problem)];
        lines.extend(rules_in_words(&self.rules, self.problem.range(), self.prior.as_ref(), self.converged));
        lines
    }
}

/// A sentence on each rule, and those on dominance. `whole` is the range.
pub(in crate::command) fn rules_in_words<C>(
    rules: &[Assessment<C>],
    whole: Interval,
    prior: Option<&Prior>,
    converged: bool,
) -> Vec<String> {
    let mut lines = Vec::new();
    let stretch = |range: &Interval| match (range.low.is_finite(), range.high.is_finite()) {
        _ if *range == whole => "on the whole range".into(),
        (false, _) => format!("below {}", short(range.high)),
        (_, false) => format!("above {}", short(range.low)),
        _ => format!("on {}..{}", short(range.low), short(range.high)),
    };
    for rule in rules {
        let mut line = format!("{}: worst case {}", rule.name, rule.worst.describe());
        if let (Some(risk), Some(prior)) = (rule.bayes_risk, prior) {
            line += &format!("; Bayes risk {} under {}", short(risk), prior.brief());
        }
        if let Some(twin) = rule.same_as {
            line += &format!("; its risk is that of {} at every theta", rules[twin].name);
        } else if rules.len() > 1 {
            let stretches: Vec<String> = rule.best_on.iter().take(MOST_STRETCHES).map(stretch).collect();
            let more = if rule.best_on.len() > MOST_STRETCHES { " and elsewhere" } else { "" };
            line += &if stretches.is_empty() {
                "; nowhere the best".into()
            } else {
                format!("; the best {}{more}", stretches.join(" and "))
            };
        }
        lines.push(line + ".");
    }
    let pairs = rules.iter().flat_map(|rule| rule.dominates.iter().map(move |&other| (rule, &rules[other])));
    let count = lines.len();
    lines.extend(pairs.map(|(a, b)| {
        format!("{} dominates {}: it is somewhere better, and a search finds it nowhere worse.", a.name, b.name)
    }));
    lines.extend((rules.len() > 1 && lines.len() == count).then(|| "No rule dominates another.".into()));
    let missed = "A rule that was solved for missed its tolerance; the risks shown are those of the rule found.";
    lines.extend((!converged).then(|| missed.into()));
    lines
}
