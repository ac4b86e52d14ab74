//! What a table's results under a rule without a prior mean.

use super::Applying;
use crate::command::estimate::Tally;
use crate::command::estimate::actions::Drawn;
use crate::command::estimate::observations::Observations;
use crate::rule::poses_problem;
use crate::words::{digits, exact, short};
use crate::{Cost, Data, Interval, Loss};

/// A rate this near 0 or 1 is far from the ½ that the minimax rule guards against.
const RARE: f64 = 0.15;

impl Applying<'_> {
    /// What the columns of a rule without a prior mean.
    pub(super) fn rule_summary(&self, tally: &Tally) -> Vec<String> {
        let mut lines = Vec::new();
        if let (cost, Some(rule)) = (&self.fit.cost, self.call.options.rules.first()) {
            let range = if cost.range == cost.family.parameters() {
                String::new()
            } else {
                format!(" {}", cost.range.in_words())
            };
            lines.push(format!(
                "`estimate` is from the rule `{rule}`, and `max_risk` is its largest expected {} loss for any theta{range}.",
                cost.loss
            ));
        }
        lines.extend(Drawn::may_randomise(&self.fit.cost, &self.fit.rule).then(|| Drawn::LEGEND.into()));
        if self.call.n != 1.0 && self.call.options.n.is_none() {
            lines.push(format!("The saved rule takes each value as the mean of {} observations.", exact(self.call.n)));
        }
        lines.extend(tally.unanswered.then(|| {
            "The rule has no estimate for a row with no trials, no exposure or an infinite standard error, or where its own \
             arithmetic is undefined, so the results are empty there."
                .into()
        }));
        lines
    }
}

/// With no range, the minimax rule for a probability guards against a rate of ½. Says so if the data are far from that.
pub(super) fn far_from_worst_case(cost: &Cost, units: &Observations) -> Option<String> {
    let (sample, family) = (&units.sample, &cost.family);
    let binomial = family.least_favourable(1.0).is_some() && cost.range == Interval::UNIT;
    let posed = || (0..sample.len()).filter(|&row| binomial && poses_problem(sample, row));
    let rows = || posed().map(|row| sample.data(row));
    let counted = |row: usize| {
        let (times, data) = (units.frequency.as_ref().map_or(1.0, |frequency| frequency[row]), sample.data(row));
        Data { x: times * data.x, size: times * data.size }
    };
    let rate = family.raw(posed().map(counted).reduce(|a, b| a.pool(b, family.pooling()))?);
    let rare = rate.min(1.0 - rate);
    // A bound that the rarer outcome's rate in nine rows of ten stays well under.
    let events = |data: Data| if rate < 0.5 { data.x } else { data.size - data.x };
    let mut reaches: Vec<f64> = rows().map(|data| ((events(data) + 1.0).sqrt() + 1.5).powi(2) / data.size).collect();
    let rank = reaches.len() * 9 / 10;
    let reach: f64 = digits(*reaches.select_nth_unstable_by(rank, f64::total_cmp).1, 1).parse().ok()?;
    let range = if rate < 0.5 { format!("0..{}", exact(reach)) } else { format!("{}..1", digits(1.0 - reach, 12)) };
    let advice = if reach < 0.5 { format!(", such as --range {range}") } else { String::new() };
    (rare < RARE && matches!(cost.loss, Loss::Squared | Loss::Absolute | Loss::Quantile(_) | Loss::Linex(_))).then(|| {
        format!(
            "With no range the rule guards against a rate of 0.5, and pulls every estimate toward it, but these data's rate \
             is {}. If you can bound theta, give a --range{advice}.",
            short(rate)
        )
    })
}
