//! Choices and their rules as JSON, and read back from it.

use super::in_words;
use crate::actions::{Choice, Steps};
use crate::json::{NEWEST_FORMAT, numbers, range_json, to_numbers, with_format};
use crate::rule::Form;
use crate::spec::{Saved, text_field as text};
use crate::{Error, Result, Scope, ToJson};
use serde_json::{Value, json};

/// A rule with the choice that it was made for.
#[derive(Clone)]
pub(in crate::command) struct SavedChoice {
    pub name: String,
    pub choice: Choice,
    /// The states that were given, if any.
    pub states: Vec<f64>,
    pub rule: Steps,
}

impl ToJson for Choice {
    fn to_json(&self) -> Value {
        let actions = self.actions.iter().map(|action| json!({"name": action.name, "loss": action.loss.text}));
        let all = self.model.family.parameter_space().values_in(self.range);
        json!({
            "model": self.model.to_string(),
            "n": self.model.n,
            "actions": actions.collect::<Value>(),
            "range": range_json(self.range),
            "states": self.states.as_deref().filter(|_| self.states != all).map(numbers),
        })
    }
}

/// A rule with its choice, as `--save` writes it and `@file` reads it.
pub(in crate::command) fn saved_choice(choice: &Choice, rule: &Steps) -> Result<Value> {
    require!(
        choice.actions.iter().all(|action| !action.loss.expr.calls_out()),
        "a rule that rests on a function of the caller's cannot be saved; type it as an expression"
    );
    let mut saved = with_format(NEWEST_FORMAT, choice.to_json());
    saved["rule"] = Form::Steps(rule.clone().into()).to_json();
    Ok(saved)
}

/// The rule whose `form` is `steps`.
pub(crate) fn steps_from_json(rule: &Value) -> Result<Steps> {
    let lotteries = serde_json::from_value(rule["lotteries"].clone())
        .map_err(|_| Error::new("`lotteries` should hold a list of [action, probability] for each cell"))?;
    Steps::checked(to_numbers(&rule["cuts"], "cuts")?, lotteries)
}

impl Saved {
    pub(super) fn choice(&self, scope: &Scope) -> Result<SavedChoice> {
        let json = &*self.json;
        let Some(actions) = json["actions"].as_array() else {
            refuse!("{} holds no rule for a choice among actions; save one with `minimax --action`", self.name)
        };
        let read = || {
            let (model, range) = self.model_and_range(scope)?;
            let action =
                |action: &Value| scope.action(&format!("{}={}", text(action, "name")?, text(action, "loss")?), None);
            let actions = actions.iter().map(action).collect::<Result<_>>()?;
            let states = if json["states"].is_null() { Vec::new() } else { to_numbers(&json["states"], "states")? };
            let choice = Choice::new(model, actions, range, &states)?;
            let rule = steps_from_json(&json["rule"])?;
            let is_place = |action: &f64| action.fract() == 0.0 && (0.0..choice.actions.len() as f64).contains(action);
            require!(rule.actions().iter().all(is_place), "the rule takes an action that is not among `actions`");
            Ok(SavedChoice { name: self.name.clone(), choice, states, rule })
        };
        read().map_err(|error| self.damaged(error))
    }
}

impl SavedChoice {
    /// Refuses a choice other than the one that the rule was made for.
    pub fn check(&self, choice: &Choice) -> Result<()> {
        let [own, given] = [&self.choice, choice].map(Choice::to_json);
        let bare = |value: &Value| value.to_string().replace(' ', "");
        let Some(field) =
            ["model", "n", "actions", "range", "states"].into_iter().find(|f| bare(&own[f]) != bare(&given[f]))
        else {
            return Ok(());
        };
        refuse!(
            "{} is a rule for choosing {}, and this call conflicts with it in its {field}; leave that out, or make a new rule",
            self.name,
            in_words(&self.choice)
        )
    }
}
