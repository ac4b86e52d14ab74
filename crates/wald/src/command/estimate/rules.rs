//! Each unit's estimate under a rule that has no prior.

use super::observations::{Observations, of_row};
use super::{Fit, Rows};
use crate::rule::Problem;
use crate::spec::{Likelihood, RuleSpec};
use crate::{Cost, Model, Result, SharedFamily};
use serde_json::Value;
use std::sync::Arc;

impl Fit {
    pub(super) fn apply_rule(
        &self,
        family: &SharedFamily,
        cost: &Arc<Cost>,
        rule: &RuleSpec,
        units: &Observations,
    ) -> Result<Rows> {
        refuse!("not built yet")
    }

    /// The rule as `--save` writes it, which needs every row to pose the same problem.
    pub(super) fn saved_rule(&self) -> Result<Value> {
        let (Some((family, cost, rule)), Likelihood::One { argument, .. }) =
            (self.parts(), &self.plan.formula.likelihood)
        else {
            refuse!("there is no rule to save")
        };
        let Some(argument) = argument.expr.number().filter(|_| !self.plan.pools()) else {
            refuse!(
                "a saved rule is for one problem, and these rows may each pose their own; use `wald minimax --save` for one of them"
            )
        };
        let problem = Problem::new(Model::new(family.clone(), argument)?.repeated(self.plan.n)?, cost.clone())?;
        self.plan.options.estimator(rule, &problem)?.0.to_json()
    }
}
