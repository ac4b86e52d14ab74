//! A design in an analyst's words.

use super::Design;
use crate::design::{Regret, Trial, UsualSize};
use crate::words::{digits, exact, percent, short};

impl Design {
    /// What was asked.
    pub fn question(&self) -> String {
        match self {
            Self::Regret { trial, goal: None, .. } => format!("How much can {} lose?", test_in_words(trial)),
            Self::Regret { trial, .. } => format!("How large should {} be?", test_in_words(trial)),
            Self::Profit { rollout, .. } => format!(
                "How many of {} units of {} should go to each of {} arms?",
                exact(rollout.population),
                rollout.unit,
                rollout.arms
            ),
            Self::Risk { sample, .. } => format!("How large a sample does it take to estimate {}?", sample.problem),
        }
    }

    /// The findings, as sentences.
    pub fn summary(&self) -> Vec<String> {
        let n = exact(self.n());
        match self {
            Self::Regret { trial, goal, found, usual } => {
                let regret = short(found.regret);
                let answer = match goal {
                    Some(goal) => format!(
                        "Use {n} in each arm: that is the least whose worst regret, {regret}, is at most {}.",
                        exact(*goal)
                    ),
                    None => format!("With {n} in each arm, the worst regret is {regret}."),
                };
                [answer, worst_in_words(trial, found)].into_iter().chain(usual.map(usual_in_words)).collect()
            }
            Self::Profit { found, .. } if found.n == 0.0 => {
                vec!["Under this prior the arms cannot differ, so no test gains anything.".into()]
            }
            Self::Profit { rollout, prior, is_best, found } => {
                let share = percent(rollout.arms * found.n / rollout.population);
                let (arms, population) = (rollout.arms, exact(rollout.population));
                let most = if *is_best { ", and no other size gains more" } else { "" };
                vec![
                    format!(
                        "Test {n} in each of {arms} arms, which is {share} of the {population} units, and ship the arm that looks best to the rest."
                    ),
                    format!(
                        "With each arm's theta drawn from {prior}, that is expected to gain {} over the total of {} with no test{most}.",
                        short(found.gain),
                        short(rollout.baseline())
                    ),
                ]
            }
            Self::Risk { sample, goal, found } => {
                let kind = sample
                    .prior
                    .as_ref()
                    .map_or("minimax risk".into(), |prior| format!("Bayes risk under {}", prior.brief()));
                let (risk, goal) = (short(found.risk.upper), exact(*goal));
                let answer = match found.is_least {
                    true => format!("Use {n} units: that is the least sample whose {kind}, {risk}, is at most {goal}."),
                    false => format!(
                        "With {n} units the {kind} is at most {risk}, which is within {goal}. Undecided: its bracket is too wide to show that fewer would not do."
                    ),
                };
                vec![format!("Estimating {}.", sample.problem), answer]
            }
        }
    }
}

fn test_in_words(trial: &Trial) -> String {
    let whole = trial.range == trial.unit.family.parameters();
    let range = if whole { String::new() } else { format!(", with theta {},", trial.range.in_words()) };
    format!("a test of {} arms of {}{range}", trial.arms, trial.unit)
}

fn worst_in_words(trial: &Trial, found: &Regret) -> String {
    let others = if trial.arms == 2.0 { "the other" } else { "the others" };
    let case = match trial.is_location() {
        true => format!("one arm leads {others} by {}", short(found.lead)),
        false => {
            format!("one arm's theta is {} and that of {others} {}", short(found.best), short(found.best - found.lead))
        }
    };
    format!(
        "The regret is the expected shortfall from the best arm when the one that looks best is shipped. It is worst where {case}."
    )
}

fn usual_in_words(usual: UsualSize) -> String {
    let n = if usual.is_exact { exact(usual.n) } else { format!("about {}", digits(usual.n, 3)) };
    format!(
        "Shipping a new arm only if it wins a one-sided 5% significance test would need {n} in each arm for the same regret."
    )
}
