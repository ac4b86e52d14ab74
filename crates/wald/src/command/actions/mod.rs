//! `--action` and `--states` in `wald risk` and `wald minimax`, and rules as a reader wants them.

mod minimax;
mod risk;
mod saved;
mod steps;

pub use minimax::{ActionMinimax, action_minimax};
pub use risk::{ActionCurve, ActionRisks, action_risk};
pub(crate) use saved::steps_from_json;
pub(super) use saved::{SavedChoice, saved_choice};
pub use steps::Stretch;

use crate::actions::{Action, Choice, Steps};
use crate::expression::{Expr, REST, THETA};
use crate::spec::{RuleSpec, Saved, Syntax, place_among};
use crate::words::exact;
use crate::{Belief, Function, Interval, Model, Options, Problem, Result, Scope};

/// What `--rule` may say for a choice among actions.
#[derive(Clone)]
pub(super) enum ActionRule {
    Named(RuleSpec),
    Saved(Box<SavedChoice>),
}

impl Scope {
    /// `NAME=LOSS`. If there is a table, the columns that the loss names are added to `columns`.
    pub(super) fn action(&self, text: &str, columns: Option<&mut Vec<String>>) -> Result<Action> {
        let is_name = |name: &str| !name.is_empty() && !name.contains(['<', '>', '!', '(']);
        let parts = text.split_once('=').map(|(name, loss)| (name.trim(), loss.trim()));
        let Some((name, loss)) = parts.filter(|(name, loss)| is_name(name) && !loss.starts_with('=')) else {
            refuse!("--action `{text}` has no name; write NAME=LOSS, as in 'ship=max(-theta, 0)'")
        };
        let read = || {
            let syntax = Syntax::parse(loss)?;
            let Some(columns) = columns else { return self.in_theta(&syntax) };
            let expr = self.bind(&syntax, &mut |place, name| Ok(variable(place.text() == name, name, columns)))?;
            Ok(Function { text: loss.into(), expr })
        };
        Ok(Action { name: name.into(), loss: read().map_err(|error| error.within(format_args!("--action {name}")))? })
    }

    /// A rule for a choice.
    pub(super) fn action_rule(&self, text: &str, family: &dyn crate::Likelihood) -> Result<ActionRule> {
        match self.saved(text)? {
            Some(saved) => Ok(ActionRule::Saved(Box::new(saved.choice(self)?))),
            None => self.rule(text, family).map(ActionRule::Named),
        }
    }
}

/// What a name means in a loss or a target that may use columns. Backticks make any name a column's.
pub(super) fn variable(is_bare: bool, name: &str, columns: &mut Vec<String>) -> Expr {
    match name {
        "1 - theta" => Expr::variable(REST),
        "theta" if is_bare => Expr::variable(THETA),
        "pi" if is_bare => std::f64::consts::PI.into(),
        "inf" | "Inf" if is_bare => f64::INFINITY.into(),
        _ => Expr::variable(Action::FIRST_COLUMN + place_among(columns, name)),
    }
}

impl Options {
    /// Whether the call is a choice among actions: it names some, or states, or a saved rule that holds them.
    pub fn has_actions(&self) -> bool {
        let holds_actions = |saved: Saved| saved.json["actions"].is_array();
        let mut saved = self.rules.iter().filter_map(|rule| self.scope.saved(rule).ok()?);
        !self.actions.is_empty() || !self.states.is_empty() || saved.any(holds_actions)
    }

    /// Refuses the options that actions take the place of.
    pub(super) fn check_actions(&self) -> Result<()> {
        require!(self.loss.is_none(), "each --action carries its own loss, so --loss does not apply; leave it out");
        require!(
            self.target.is_none(),
            "an --action's loss is written in theta, so --target does not apply; leave it out"
        );
        Ok(())
    }

    /// The actions that were given, in `theta` and any `columns`.
    pub(super) fn given_actions(&self, mut columns: Option<&mut Vec<String>>) -> Result<Vec<Action>> {
        require!(!self.actions.is_empty(), "--states is for a choice among actions; give two or more with --action");
        let actions = self.actions.iter().map(|text| self.scope.action(text, columns.as_deref_mut()));
        let actions: Vec<Action> = actions.collect::<Result<_>>()?;
        Action::check_list(&actions).map(|()| actions)
    }

    /// The choice that a model's text, these options and any saved rule state, and the rules for it.
    fn choice(&self, model: &str) -> Result<(Choice, Vec<ActionRule>)> {
        self.check_actions()?;
        let model: Model = self.scope.model(model)?;
        let rules = self.rules.iter().map(|rule| self.scope.action_rule(rule, &**model.family()));
        let rules: Vec<ActionRule> = rules.collect::<Result<_>>()?;
        let mut saved = rules.iter().filter_map(ActionRule::saved).peekable();
        let choice = self.choice_for(&model, saved.peek().copied())?;
        saved.try_for_each(|saved| saved.check(&choice))?;
        Ok((choice, rules))
    }

    /// The choice for one observation of a model. The options that are left out come from a saved rule.
    pub(super) fn choice_for(&self, model: &Model, saved: Option<&SavedChoice>) -> Result<Choice> {
        let kept = saved.map(|saved| &saved.choice);
        let actions = match kept {
            Some(kept) if self.actions.is_empty() => kept.actions.clone(),
            _ => self.given_actions(None)?,
        };
        let model = model.repeated(self.n.or(kept.map(|kept| kept.model.n)).unwrap_or(1.0))?;
        let range = self.range.or(kept.map(|kept| kept.range)).unwrap_or(Interval::LINE);
        let states = saved.filter(|_| self.states.is_empty()).map_or(&self.states, |saved| &saved.states);
        Ok(Choice::new(model, actions, range, states)?.watched(&self.monitor))
    }

    /// `--prior`, bound to a choice.
    fn belief_for(&self, choice: &Choice) -> Result<Option<(crate::Prior, Belief)>> {
        let prior = self.given_prior(&Problem::squared(choice.model.clone(), choice.range)?)?;
        prior
            .map(|prior| Belief::new(&prior, choice.model.family(), choice.range).map(|belief| (prior, belief)))
            .transpose()
    }

    /// The steps that a rule names for one choice, and whether they were solved to their tolerance.
    pub(super) fn steps(&self, rule: &ActionRule, choice: &Choice) -> Result<(Steps, bool)> {
        let steps = match rule {
            ActionRule::Saved(saved) => saved.rule.clone(),
            ActionRule::Named(RuleSpec::Raw | RuleSpec::Mle) => choice.plug_in_rule()?,
            ActionRule::Named(RuleSpec::Typed(rule)) => choice.typed_rule(rule)?,
            ActionRule::Named(RuleSpec::Bayes(prior)) => {
                let problem = Problem::squared(choice.model.clone(), choice.range)?;
                let prior = super::problem::given(prior, &problem)?;
                choice.bayes_rule(&Belief::new(prior, choice.model.family(), choice.range)?)?
            }
            ActionRule::Named(RuleSpec::Minimax) => {
                let tolerance = self.tol.unwrap_or_else(|| choice.default_tolerance());
                let best = choice.minimax(tolerance)?;
                require!(best.risk.lower.is_finite(), "{HOPELESS}");
                return Ok((best.rule, best.risk.gap() <= tolerance));
            }
            ActionRule::Named(_) => {
                refuse!("this rule is for estimates; among actions, use minimax, bayes(P), raw or a test on x")
            }
        };
        Ok((steps, true))
    }
}

/// Why no rule is minimax, and the remedy.
const HOPELESS: &str = "every rule's worst case is infinite, since even the best action's loss grows without bound; give \
                        a bounded --range, or each action's shortfall from the best as its loss";

impl ActionRule {
    pub fn saved(&self) -> Option<&SavedChoice> {
        if let Self::Saved(saved) = self { Some(saved) } else { None }
    }
}

/// The most actions or states that a sentence names.
const MOST_NAMED: usize = 6;

/// The actions' names, as in "`a`, `b` and `c`".
fn names_in_words(actions: &[Action]) -> String {
    let names: Vec<String> = actions.iter().map(|action| format!("`{}`", action.name)).collect();
    match &names[..] {
        [first @ .., last] if names.len() <= MOST_NAMED => format!("{} and {last}", first.join(", ")),
        _ => format!("{} actions", names.len()),
    }
}

/// A choice, as words that can follow "choosing".
fn in_words(choice: &Choice) -> String {
    let Choice { model, actions, range, states, .. } = choice;
    let between = if actions.len() == 2 { "between" } else { "among" };
    let sample = if model.n == 1.0 { String::new() } else { format!("{} observations of ", exact(model.n)) };
    let place = match states {
        Some(states) if states.len() <= MOST_NAMED => {
            format!(", with theta one of {}", states.iter().map(|state| exact(*state)).collect::<Vec<_>>().join(", "))
        }
        Some(states) => format!(", with theta one of {} values", states.len()),
        None if *range == model.family.parameters() => String::new(),
        None => format!(", with theta {}", range.in_words()),
    };
    format!("{between} {} from {sample}{model}{place}", names_in_words(actions))
}
