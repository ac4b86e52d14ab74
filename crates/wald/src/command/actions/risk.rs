//! `wald risk --action`: rules for a choice, side by side.

use super::in_words;
use super::steps::{rule_in_words, rule_json};
use crate::actions::{Choice, Steps};
use crate::command::risk::summary::rules_in_words;
use crate::command::risk::{comparison_json, round_points};
use crate::risk::{RiskFunction, Standing, standings};
use crate::words::exact;
use crate::{Assessment, Command, Interval, Options, Prior, Result, RiskPoint, ToJson};
use serde_json::Value;
use std::sync::Arc;

/// Up to this many states, the risk is given at each.
const FEW_STATES: usize = 30;

/// A rule for a choice, as a function of θ.
#[derive(Clone)]
pub struct ActionCurve {
    choice: Arc<Choice>,
    /// The rule.
    pub rule: Steps,
}

impl ActionCurve {
    /// The probability of each action at θ: a test's power, or a trial's operating characteristic.
    pub fn probabilities(&self, theta: f64) -> Vec<f64> {
        self.choice.probabilities(&self.rule, theta)
    }
}

impl RiskFunction for ActionCurve {
    fn risks(&self, thetas: &[f64]) -> Result<Vec<f64>> {
        Ok(self.choice.risks(&self.rule, thetas))
    }

    fn grid(&self) -> Result<Vec<f64>> {
        Ok(self.choice.grid(&[&self.rule]))
    }
}

/// The result of [`action_risk`].
pub struct ActionRisks {
    /// The model, the actions, and where θ lies.
    pub choice: Arc<Choice>,
    /// The prior that Bayes risks are averaged over.
    pub prior: Option<Prior>,
    /// A bounded stretch of θ that shows the curves' features.
    pub view: Interval,
    /// Each rule. An action has no bias or variance, so those are NaN.
    pub rules: Vec<Assessment<ActionCurve>>,
    /// Whether every rule that had to be solved for reached its tolerance.
    pub converged: bool,
}

/// The risk curves of `options.rules` among `options.actions`, or of `raw` if there are none.
///
/// ```
/// let actions = vec!["accept=theta > 0".into(), "reject=theta <= 0".into()];
/// let options = wald::Options { actions, rules: vec!["x > 1.645".into()], ..Default::default() };
/// let size = wald::action_risk("normal(1)", &options)?.rules[0].curve.probabilities(0.0)[1];
/// assert!((size - 0.05).abs() < 1e-4);
/// # Ok::<(), wald::Error>(())
/// ```
pub fn action_risk(model: &str, options: &Options) -> Result<ActionRisks> {
    options.check(Command::Risk)?;
    options.check_actions()?;
    options.only("a choice among actions", &["prior", "rule", "action", "states", "range", "n", "at", "tol"])?;
    let options = Options { rules: options.compared_rules(&[])?, ..options.clone() };
    let (choice, specs) = options.choice(model)?;
    let choice = Arc::new(choice);
    if let Some(&theta) = options.at.iter().find(|&&theta| !choice.allows(theta)) {
        refuse!("--at {} is not a value that theta can take, or is an end where the risk is undefined", exact(theta));
    }
    let (prior, belief) = options.belief_for(&choice)?.unzip();
    let (mut curves, mut converged) = (Vec::new(), true);
    for (spec, name) in specs.iter().zip(&options.rules) {
        let (rule, solved) =
            options.steps(spec, &choice).map_err(|error| error.within(format_args!("rule `{name}`")))?;
        curves.push(ActionCurve { choice: choice.clone(), rule });
        converged &= solved;
    }
    let view = choice.view(&curves.iter().map(|curve| &curve.rule).collect::<Vec<_>>());
    let at = if options.at.is_empty() { usual_points(&choice, view) } else { options.at.clone() };
    let standings = standings(&curves, choice.range)?;
    let assess = |((name, curve), standing): ((String, ActionCurve), Standing)| {
        let point = |(&theta, risk)| RiskPoint { theta, risk, bias: f64::NAN, variance: f64::NAN };
        let at = at.iter().zip(choice.risks(&curve.rule, &at)).map(point).collect();
        let bayes_risk = belief.as_ref().map(|belief| choice.bayes_risk(&curve.rule, belief)).transpose()?;
        let Standing { best_on, dominates, same_as } = standing;
        Ok(Assessment { name, worst: choice.worst(&curve.rule)?, curve, bayes_risk, at, best_on, dominates, same_as })
    };
    let rules = options.rules.iter().cloned().zip(curves).zip(standings).map(assess).collect::<Result<_>>()?;
    Ok(ActionRisks { choice, prior, view, rules, converged })
}

/// The states if they are few, and otherwise round values across the view.
fn usual_points(choice: &Choice, view: Interval) -> Vec<f64> {
    match &choice.states {
        Some(states) => states.iter().copied().step_by(states.len().div_ceil(FEW_STATES)).collect(),
        None => round_points(view).into_iter().filter(|&theta| choice.allows(theta)).collect(),
    }
}

impl ActionRisks {
    /// What was asked, as words that can follow "choosing".
    pub fn question(&self) -> String {
        in_words(&self.choice)
    }

    /// The findings, as sentences.
    pub fn summary(&self) -> Vec<String> {
        let mut lines = vec![format!("Risk of choosing {}.", self.question())];
        let takes = |rule: &Assessment<ActionCurve>| {
            format!("{} takes {}.", rule.name, rule_in_words(&self.choice, &rule.curve.rule))
        };
        lines.extend(self.rules.iter().map(takes));
        lines.extend(rules_in_words(&self.rules, self.choice.range, self.prior.as_ref(), self.converged));
        lines
    }

    /// What `--json` prints.
    pub fn to_json(&self) -> Value {
        let (choice, prior) = (self.choice.to_json(), self.prior.as_ref());
        let mut object = comparison_json(choice, &self.rules, prior, self.converged, self.summary());
        for (i, Assessment { curve, at, .. }) in self.rules.iter().enumerate() {
            let own = &mut object["rules"][i];
            own["rule"] = rule_json(&self.choice, &curve.rule);
            for (k, point) in at.iter().enumerate() {
                own["at"][k]["probabilities"] = curve.probabilities(point.theta).into();
            }
        }
        object
    }
}
