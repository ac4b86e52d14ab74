//! Each unit's action under a rule that has no prior. Where the rule randomises, a unit gets the probabilities alone.

use super::names_of;
use crate::actions::{Action, Choice};
use crate::command::actions::{ActionRule, saved_choice};
use crate::command::estimate::call::{Call, Input};
use crate::command::estimate::method::{Fitted, Layout, Method, Observed, Settled, Units};
use crate::command::estimate::observations::Observations;
use crate::command::estimate::rules::has_size;
use crate::command::estimate::{Detail, Rows, Tally};
use crate::numeric::threads::Share;
use crate::rule::{Problems, Steps};
use crate::spec::ModelSpec;
use crate::{Cost, Interval, Loss, Model, Options, Result};
use serde_json::Value;
use std::sync::Arc;

struct RuleFit {
    /// The family and the range.
    cost: Arc<Cost>,
    rule: ActionRule,
    actions: Vec<Action>,
}

pub(super) fn plan(call: &mut Call) -> Result<Arc<dyn Method>> {
    let (ModelSpec::One { family, .. }, false) = (&call.formula.likelihood, call.formula.varies()) else {
        refuse!("a rule for actions needs a model with one parameter, whose arguments after the first are numbers")
    };
    let options = &call.options;
    let taken = ["rule", "action", "states", "range", "n", "pool", "pool-by", "freq", "tol", "where", "label"];
    options.only("a rule without a prior, which has no posterior", &taken)?;
    let rule = options.scope.action_rule(&options.rules[0], &**family)?;
    let saved = rule.saved().map(|saved| &saved.choice);
    let mut columns = Vec::new();
    let actions = match saved {
        Some(choice) if options.actions.is_empty() => choice.actions.clone(),
        _ => options.given_actions(Some(&mut columns))?,
    };
    if let Some(name) = columns.first() {
        refuse!(
            "--action uses `{name}`, but a --rule is made for losses in theta alone; give a --prior for each row's own costs"
        );
    }
    let range = options.range.or(saved.map(|choice| choice.range)).unwrap_or(Interval::LINE);
    let cost = Arc::new(Cost::new(Loss::Squared, None, family, range)?);
    call.n = saved.filter(|_| !call.pools() && options.n.is_none()).map_or(call.n, |choice| choice.model.n);
    Ok(Arc::new(Settled(cost.clone(), Arc::new(RuleFit { cost, rule, actions }))))
}

impl RuleFit {
    /// The choice that a model poses, its rule, and whether that met its tolerance.
    fn solve(&self, options: &Options, model: &Model) -> Result<(Choice, Steps, bool)> {
        let saved = self.rule.saved();
        let is_same =
            |own: &&Model| own.family.name() == model.family.name() && own.n == model.n && has_size(own, model.size());
        let model = saved.map(|saved| &saved.choice.model).filter(is_same).unwrap_or(model);
        let choice = Options { n: Some(model.n), ..options.clone() }.choice_for(model, saved)?;
        saved.map_or(Ok(()), |saved| saved.check(&choice))?;
        let (steps, converged) = options.steps(&self.rule, &choice)?;
        Ok((choice, steps, converged))
    }
}

impl Fitted for RuleFit {
    fn units<'a>(&'a self, input: &'a Input) -> Result<Box<dyn Units + 'a>> {
        Ok(Box::new(RuleUnits { fit: self, options: &input.call.options, units: input.observations()? }))
    }

    fn saved(&self, call: &Call) -> Result<Value> {
        let (choice, steps, _) = self.solve(&call.options, &call.only_model()?)?;
        saved_choice(&choice, &steps)
    }

    fn legend(&self, call: &Call, tally: &Tally) -> Option<Vec<String>> {
        let mut lines = vec![format!(
            "`p_NAME` is the probability with which the rule `{}` takes each action, and `action` is empty where it \
             leaves that to chance. `max_risk` is its largest expected loss for any theta.",
            call.options.rules[0]
        )];
        lines.extend(
            tally
                .unanswered
                .then(|| "A row with no noise or no information poses no problem, so its results are empty.".into()),
        );
        lines.extend((tally.unconverged > 0).then(|| {
            format!(
                "{} of the rows' problems missed the tolerance; `max_risk` still holds for their rules.",
                tally.unconverged
            )
        }));
        Some(lines)
    }
}

struct RuleUnits<'a> {
    fit: &'a RuleFit,
    options: &'a Options,
    units: &'a Observations<'a>,
}

impl Units for RuleUnits<'_> {
    fn layout(&self) -> Layout<'_> {
        self.units.layout()
    }

    fn rows(&self, _detail: Detail) -> Result<Rows> {
        let Self { fit, options, units } = *self;
        let problems = Problems::new(&fit.cost, &options.monitor, &units.sample, &units.n);
        let groups = problems.groups();
        let solve = |group: &[u32]| {
            let assess =
                |(choice, steps, converged): (Choice, Steps, bool)| Ok((choice.worst(&steps)?.risk, steps, converged));
            let solved = fit.solve(options, &problems.of(group)?.model).and_then(assess);
            solved.map_err(|error| {
                if groups.len() > 1 || fit.rule.saved().is_some() { error.at_row(group[0] as usize) } else { error }
            })
        };
        let solved = groups.iter().copied().shared_map(1, solve);
        let empty = vec![f64::NAN; units.sample.len()];
        let (mut places, mut max_risks) = (empty.clone(), empty.clone());
        let (mut chances, mut rows) = (vec![empty; fit.actions.len()], Rows::default());
        for (group, solved) in groups.iter().zip(solved) {
            let (max_risk, steps, converged) = solved?;
            rows.tally.unconverged += usize::from(!converged);
            for row in group.iter().map(|&row| row as usize) {
                let lottery = steps.at(units.pooled_value(&*fit.cost.family, row));
                chances.iter_mut().for_each(|column| column[row] = 0.0);
                lottery.iter().for_each(|&(action, p)| chances[action as usize][row] += p);
                places[row] = if let [(action, _)] = lottery[..] { action } else { f64::NAN };
                max_risks[row] = max_risk;
            }
        }
        rows.tally.unanswered = max_risks.iter().zip(&units.sample.x).any(|(risk, x)| risk.is_nan() && !x.is_nan());
        rows.push("action", places);
        rows.set_values("action", names_of(&fit.actions));
        fit.actions.iter().zip(chances).for_each(|(action, column)| rows.push(&format!("p_{}", action.name), column));
        rows.push("max_risk", max_risks);
        Ok(rows)
    }

    fn observed(&self) -> Observed {
        self.units.observed(&*self.fit.cost.family)
    }
}
