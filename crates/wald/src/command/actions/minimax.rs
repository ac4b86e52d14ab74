//! `wald minimax --action`: the choice with the least worst case, or a verdict on the user's own.

use super::steps::{Stretch, end_in_words, rule_in_words, rule_json, stretches};
use super::{HOPELESS, in_words, saved_choice};
use crate::actions::{Choice, Steps};
use crate::command::minimax::add_verdict;
use crate::command::minimax::summary::{bracket_in_words, proof_in_words};
use crate::command::problem::Describe;
use crate::json::number;
use crate::words::{exact, percent, short};
use crate::{Bracket, Command, Options, Prior, Proof, Result, ToJson, Verdict, Worst};
use serde_json::Value;

/// The share by which rounding alone may put a Bayes risk above a worst case.
const ROUNDING: f64 = 1e-9;
/// A smaller share of a worst case may be the error in a cut, and is not reported as saved.
const LEAST_SAVING: f64 = 1e-6;

/// The result of [`action_minimax`].
#[derive(Clone)]
pub struct ActionMinimax {
    /// The model, the actions, and where θ lies.
    pub choice: Choice,
    /// The minimax risk lies between the prior's Bayes risk and the rule's worst case.
    pub risk: Bracket,
    /// The relative gap that was asked for.
    pub tolerance: f64,
    /// The rule that was found, or the user's.
    pub rule: Steps,
    /// Its worst case.
    pub worst: Worst,
    /// The prior that gives the lower end. There is none if every rule's worst case is infinite.
    pub prior: Option<Prior>,
    /// What the bracket shows.
    pub verdict: Verdict,
    /// The worst case of the rule that acts as if the usual estimate were θ.
    pub raw_max_risk: Option<f64>,
    /// The user's rule, as it was typed.
    claimed_rule: Option<String>,
    claimed_prior: bool,
}

/// The minimax rule among `options.actions`, with a bracket on its risk. `options.rules` and `options.prior` supply
/// one end of the bracket or both.
///
/// ```
/// let actions = vec!["adopt=max(0.3-theta, 0)".into(), "keep=max(theta-0.3, 0)".into()];
/// let best = wald::action_minimax("binomial(20)", &wald::Options { actions, ..Default::default() })?;
/// assert!(best.risk.gap() < 1e-8 && best.rule.randomises());
/// # Ok::<(), wald::Error>(())
/// ```
pub fn action_minimax(model: &str, options: &Options) -> Result<ActionMinimax> {
    options.check(Command::Minimax)?;
    options.check_actions()?;
    options.only("a choice among actions", &["prior", "rule", "action", "states", "range", "n", "tol"])?;
    options.check_claims()?;
    let (choice, rules) = options.choice(model)?;
    let tolerance = options.tol.unwrap_or_else(|| choice.default_tolerance());
    let claimed = rules.first().map(|rule| options.steps(rule, &choice)).transpose()?;
    let given = options.belief_for(&choice)?;
    let best = choice.minimax(tolerance)?;
    let (worst, rule) = match claimed {
        Some((rule, _)) => (choice.worst(&rule)?, rule),
        None => (best.worst, best.rule),
    };
    let (lower, prior) = match given {
        Some((prior, belief)) => (choice.least_bayes_risk(&belief)?, Some(prior)),
        None => (best.risk.lower, best.prior),
    };
    require!(
        lower <= worst.risk * (1.0 + ROUNDING) || lower.is_infinite(),
        Inconsistent: "a Bayes risk of {} came out above a worst case of {}, which is impossible",
        short(lower),
        short(worst.risk)
    );
    let risk = Bracket { lower: lower.min(worst.risk), upper: worst.risk };
    let (claimed_rule, claimed_prior) = (options.rules.first().cloned(), options.prior.is_some());
    let verdict = match best.risk.lower {
        f64::INFINITY => Verdict::Infinite,
        _ => Verdict::of(risk, tolerance, [claimed_rule.is_some(), claimed_prior], || Ok(best.risk))?,
    };
    let raw = claimed_rule.is_none().then(|| choice.plug_in_rule().and_then(|rule| choice.worst(&rule)).ok());
    let raw_max_risk = raw.flatten().map(|worst| worst.risk);
    Ok(ActionMinimax {
        choice,
        risk,
        tolerance,
        rule,
        worst,
        prior,
        verdict,
        raw_max_risk,
        claimed_rule,
        claimed_prior,
    })
}

impl ActionMinimax {
    /// Whether the question was answered. "Infinite" and "not minimax" are answers.
    pub fn converged(&self) -> bool {
        self.verdict != Verdict::Undecided
    }

    /// What was asked, as words that can follow "choosing".
    pub fn question(&self) -> String {
        in_words(&self.choice)
    }

    /// The observed values on which the rule does each thing, in order.
    pub fn stretches(&self) -> Vec<Stretch> {
        stretches(&self.choice, &self.rule)
    }

    /// An end of a stretch, to the digits that are known.
    pub fn rounded(&self, x: f64) -> String {
        end_in_words(&self.choice, x)
    }

    /// The findings, as sentences.
    pub fn summary(&self) -> Vec<String> {
        let mut lines = vec![format!("Choosing {}.", self.question())];
        if self.verdict == Verdict::Infinite {
            lines.push(format!("The minimax risk is infinite: {HOPELESS}."));
            return lines;
        }
        lines.push(bracket_in_words(self.risk, self.worst));
        let subject = self.claimed_rule.as_ref().map_or("The rule".into(), |text| format!("The rule `{text}`"));
        lines.push(format!("{subject} takes {}.", rule_in_words(&self.choice, &self.rule)));
        lines.push(self.verdict_in_words());
        let closed = self.verdict == Verdict::Minimax || !self.claimed_prior && self.converged();
        let proof = self.prior.clone().map(|prior| Proof::Prior { prior, bayes_risk: self.risk.lower });
        lines.extend(proof.map(|proof| proof_in_words(&proof, closed, self.risk.lower)));
        let saved = |raw: f64| {
            Some((raw, 1.0 - self.worst.risk / raw)).filter(|(_, saved)| *saved > LEAST_SAVING && raw.is_finite())
        };
        lines.extend(self.raw_max_risk.and_then(saved).map(|(raw, saved)| {
            format!(
                "The rule's worst case is {} below that of acting as if the usual estimate were theta ({}).",
                percent(saved),
                short(raw)
            )
        }));
        lines
    }

    fn verdict_in_words(&self) -> String {
        let worst = self.worst.describe();
        match self.verdict {
            Verdict::Minimax | Verdict::Infinite => format!(
                "It is minimax to within the tolerance: whatever theta is, its expected loss is at most {}.",
                short(self.worst.risk)
            ),
            Verdict::NotMinimax(best) => {
                format!("It is not minimax: its worst case is {worst}. The minimax rule's is {}.", short(best))
            }
            Verdict::NotLeastFavourable(best) => {
                format!("The prior is not least favourable: others reach a Bayes risk of {}.", short(best))
            }
            Verdict::Undecided => format!(
                "Undecided: the gap is wider than the tolerance of {}, and the rule's worst case is {worst}. {}",
                exact(self.tolerance),
                if self.claimed_prior {
                    "Leave out the --prior, for the solver's own."
                } else {
                    "Give a larger --tol, or a bounded --range."
                }
            ),
        }
    }

    /// What `--json` prints.
    pub fn to_json(&self) -> Value {
        let mut object = self.choice.to_json();
        add_verdict(self.risk, self.tolerance, self.verdict, self.worst, &mut object);
        object["raw_max_risk"] = self.raw_max_risk.map(number).into();
        if let Verdict::NotMinimax(best) | Verdict::NotLeastFavourable(best) = self.verdict {
            object["minimax_risk"] = number(best);
        }
        object["rule"] = (self.verdict != Verdict::Infinite).then(|| rule_json(&self.choice, &self.rule)).into();
        object["prior"] = self.prior.as_ref().map(Prior::to_json).into();
        object["summary"] = self.summary().into();
        object
    }

    /// What `--save` writes: the rule with its choice, and the least favourable prior.
    pub fn to_save(&self) -> Result<Value> {
        require!(self.verdict != Verdict::Infinite, "there is no rule to save: {HOPELESS}");
        let mut saved = saved_choice(&self.choice, &self.rule)?;
        saved["prior"] = self.prior.as_ref().map(Prior::to_json).into();
        Ok(saved)
    }
}
