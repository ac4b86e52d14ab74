//! `--action`: the best of finitely many actions for each unit.

mod drawn;
mod rule;
mod states;

pub(super) use drawn::Drawn;

use super::applied::Applied;
use super::call::Call;
use super::method::{Addition, Finding, Method};
use super::rows::Values;
use crate::Result;
use crate::actions::{Action, Decisions, decide_each};
use crate::spec::ColumnExpr;
use crate::words::short;
use serde_json::Value;
use std::sync::Arc;

/// The actions, with the columns that their losses use.
struct BayesAction {
    actions: Vec<Action>,
    columns: Vec<ColumnExpr>,
}

/// The method for actions under a rule without a prior, or on some states. Any other finds posteriors as it would.
pub(super) fn method(call: &mut Call) -> Result<Option<Arc<dyn Method>>> {
    if !call.options.has_actions() {
        return Ok(None);
    }
    call.options.check_actions()?;
    require!(call.options.cap.is_none(), "--cap limits the risk of an estimate, and does not apply to --action");
    match call.prior_text() {
        Err(_) => rule::plan(call).map(Some),
        Ok(_) if call.options.states.is_empty() => Ok(None),
        Ok(_) => states::plan(call).map(Some),
    }
}

pub(super) fn plan(call: &mut Call) -> Result<Option<Arc<dyn Addition>>> {
    if !call.options.has_actions() || call.prior_text().is_err() {
        return Ok(None);
    }
    let mut names = Vec::new();
    let actions = call.options.given_actions(Some(&mut names))?;
    if let Some(name) = names.first().filter(|_| call.needs.is_empty()) {
        refuse!("--action uses `{name}`, and the formula names no column; write each loss in theta");
    }
    let columns = names.iter().map(|name| call.column(name)).collect::<Result<_>>()?;
    Ok(Some(Arc::new(BayesAction { actions, columns })))
}

/// The words that the column `action` stands for.
fn names_of(actions: &[Action]) -> Values {
    Values::Words(actions.iter().map(|action| action.name.clone()).collect())
}

impl BayesAction {
    fn decide(&self, applied: &Applied) -> Result<Decisions> {
        let options = &applied.call.options;
        let is_filled = options.states.is_empty() && !applied.cost.family.has_discrete_parameter();
        let range = is_filled.then_some(applied.cost.range);
        if self.columns.is_empty() {
            let found = decide_each(&self.actions, applied.distinct("--action")?, &[], range, &options.monitor);
            return found.map_err(|error| applied.blame(applied.layout.blame_first(error)));
        }
        let columns: Vec<Vec<f64>> =
            self.columns.iter().map(|column| applied.per_unit(column)).collect::<Result<_>>()?;
        let columns: Vec<&[f64]> = columns.iter().map(Vec::as_slice).collect();
        let found = decide_each(&self.actions, &applied.each("--action")?, &columns, range, &options.monitor);
        found.map_err(|error| applied.blame(error))
    }
}

impl Addition for BayesAction {
    fn streams(&self) -> bool {
        true
    }

    fn add(&self, applied: &mut Applied) -> Result<()> {
        let Decisions { places, expected_losses } = self.decide(applied)?;
        let least =
            |(unit, &place): (usize, &f64)| if place.is_nan() { place } else { expected_losses[place as usize][unit] };
        let least: Vec<f64> = places.iter().enumerate().map(least).collect();
        if let (false, &[place]) = (applied.call.has_many_units(), &places[..])
            && !place.is_nan()
        {
            let losses = self.actions.iter().zip(&expected_losses).map(|(action, loss)| (action.name.clone(), loss[0]));
            applied.rows.tally.findings.push(Arc::new(Verdict { place: place as usize, losses: losses.collect() }));
        }
        let each = self.actions.iter().map(|action| format!("loss_{}", action.name)).zip(expected_losses);
        for (name, column) in [("action".into(), places), ("expected_loss".into(), least)].into_iter().chain(each) {
            match self.columns.is_empty() {
                true => applied.push_distinct(&name, column),
                false => applied.push_units(&name, column),
            }
        }
        applied.rows.set_values("action", names_of(&self.actions));
        Ok(())
    }

    fn legend(&self, _call: &Call) -> Vec<String> {
        vec!["`action` has the least posterior expected loss, which is `expected_loss`, and `loss_NAME` is that of each action.".into()]
    }
}

/// The action for one observation or sample, with each one's expected loss.
#[derive(Debug)]
struct Verdict {
    place: usize,
    losses: Vec<(String, f64)>,
}

impl Finding for Verdict {
    fn sentences(&self) -> Vec<String> {
        let others = self.losses.iter().enumerate().filter(|(place, _)| *place != self.place).map(|other| other.1);
        let next = others.min_by(|a, b| a.1.total_cmp(&b.1));
        let (name, loss) = &self.losses[self.place];
        let against = next.map_or(String::new(), |(name, loss)| format!(", against {} for `{name}`", short(*loss)));
        vec![format!("The best action is `{name}`: its expected loss is {}{against}.", short(*loss))]
    }

    fn fields(&self, head: &mut Value) {
        head["action"] = self.losses[self.place].0.as_str().into();
    }
}
