//! A rule for a choice, in words and as JSON.

use crate::actions::{Choice, Steps};
use crate::json::{number, numbers};
use crate::words::{digits, exact};
use serde_json::{Value, json};

/// The most counts that `rule.table` lists. A longer one has only those on each side of a cut.
const LONGEST_TABLE: f64 = 10_000.0;
/// The most stretches that a sentence names.
const MOST_NAMED: usize = 12;

/// The observed values on which a rule does one thing.
#[derive(Debug, Clone, PartialEq)]
pub struct Stretch {
    /// The least count, or the value above which it starts. It may be infinite.
    pub from: f64,
    /// The greatest value. It may be infinite.
    pub to: f64,
    /// The probability of each action.
    pub probabilities: Vec<f64>,
}

/// Each action's probability for a pooled observation.
fn probabilities_at(choice: &Choice, rule: &Steps, y: f64) -> Vec<f64> {
    let mut probabilities = vec![0.0; choice.actions.len()];
    rule.at(y).iter().for_each(|&(action, p)| probabilities[action as usize] += p);
    probabilities
}

/// A rule's stretches, in order.
pub(super) fn stretches(choice: &Choice, rule: &Steps) -> Vec<Stretch> {
    let (outcomes, factor) = (choice.model.outcomes(), choice.model.pooling_factor());
    let stretch = |cell: usize| {
        let (low, high) = rule.ends(cell);
        let ends = if outcomes.are_counts() { [low.floor() + 1.0, high.floor()] } else { [low, high] };
        let [from, to] = ends.map(|y| outcomes.interval().clip(y) / factor);
        Stretch { from, to, probabilities: probabilities_at(choice, rule, high) }
    };
    (0..rule.lotteries.len()).map(stretch).collect()
}

/// The `rule` of the JSON.
pub(super) fn rule_json(choice: &Choice, rule: &Steps) -> Value {
    let (outcomes, factor) = (choice.model.outcomes(), choice.model.pooling_factor());
    let stretch = |stretch: Stretch| {
        let action = stretch.probabilities.iter().position(|p| *p == 1.0).map(|place| &choice.actions[place].name);
        json!({"from": number(stretch.from), "to": number(stretch.to), "action": action, "probabilities": stretch.probabilities})
    };
    let mut object = json!({
        "randomised": rule.randomises(),
        "cuts": numbers(&each!(&rule.cuts, |cut| cut / factor)),
        "stretches": stretches(choice, rule).into_iter().map(stretch).collect::<Value>(),
    });
    if outcomes.are_counts() {
        let space = outcomes.interval();
        let last = if space.width() < LONGEST_TABLE {
            space.high
        } else {
            rule.cuts.last().map_or(space.low, |cut| cut.ceil())
        };
        let counts: Vec<f64> = match last - space.low < LONGEST_TABLE {
            true => (0..=(last - space.low) as u32).map(|i| space.low + f64::from(i)).collect(),
            false => crate::numeric::sorted(rule.cuts.iter().flat_map(|cut| [cut.floor(), cut.ceil()]).collect()),
        };
        let row = |y: f64| json!({"x": y / factor, "probabilities": probabilities_at(choice, rule, y)});
        object["table"] = counts.into_iter().map(row).collect();
    }
    object
}

/// An end of a stretch, to the digits that are known. A cut that is lost in the solver's error is 0.
pub(super) fn end_in_words(choice: &Choice, x: f64) -> String {
    let model = &choice.model;
    if model.outcomes().are_counts() || x.is_infinite() {
        return if model.n == 1.0 { exact(x) } else { digits(x, 6) };
    }
    let theta = choice.range.clip(model.family.raw(model.data(x * model.pooling_factor())));
    let sd = model.moments(theta).map_or(model.resolution(theta), |moments| moments.1 / model.pooling_factor());
    match 5.0 + x.abs().log10().floor() - sd.log10().floor() {
        count if count < 1.0 && model.outcomes().interval().low < 0.0 => "0".into(),
        count => digits(x, count.clamp(4.0, 15.0) as usize),
    }
}

/// What a stretch does, as in "`a`", or "`a` with probability 0.3 and `b` with 0.7".
fn taking(choice: &Choice, probabilities: &[f64]) -> String {
    let taken: Vec<_> = choice.actions.iter().zip(probabilities).filter(|(_, p)| **p > 0.0).collect();
    let part = |(i, (action, p)): (usize, &(&crate::actions::Action, &f64))| match i {
        _ if taken.len() == 1 => format!("`{}`", action.name),
        0 => format!("`{}` with probability {}", action.name, digits(**p, 4)),
        _ => format!("`{}` with {}", action.name, digits(**p, 4)),
    };
    taken.iter().enumerate().map(part).collect::<Vec<_>>().join(" and ")
}

/// A rule, as words that can follow "takes".
pub(super) fn rule_in_words(choice: &Choice, rule: &Steps) -> String {
    let (all, counts) = (stretches(choice, rule), choice.model.outcomes().are_counts());
    if all.len() > MOST_NAMED {
        return format!("an action in each of {} stretches of x", all.len());
    }
    let part = |(i, stretch): (usize, &Stretch)| {
        let [from, to] = [stretch.from, stretch.to].map(|x| end_in_words(choice, x));
        let place = match (i == 0, i + 1 == all.len()) {
            (true, true) => "whatever x is".into(),
            _ if stretch.from == stretch.to => format!("at x = {to}"),
            (true, _) => format!("for x up to {to}"),
            (_, true) if counts => format!("for x from {from} up"),
            (_, true) => format!("for x above {from}"),
            _ => format!("for x from {from} to {to}"),
        };
        format!("{} {place}", taking(choice, &stretch.probabilities))
    };
    all.iter().enumerate().map(part).collect::<Vec<_>>().join("; ")
}
