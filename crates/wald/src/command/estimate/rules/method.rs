//! The rule that a call names, and the method for one that has no prior.

use super::{Applying, RuleFit};
use crate::command::estimate::call::{Call, Input};
use crate::command::estimate::method::{Fitted, Layout, Method, Observed, Settled, Units};
use crate::command::estimate::observations::Observations;
use crate::command::estimate::{Detail, Rows, Tally};
use crate::learn;
use crate::spec::{ModelSpec, PriorSpec, RuleSpec, Syntax};
use crate::{Model, Prior, Problem, Result, SharedFamily};
use serde_json::Value;
use std::sync::Arc;

impl Call {
    /// The rule that the options name. A table of many units learns its prior, and anything else takes Jeffreys's.
    pub(in crate::command::estimate) fn rule(&self, family: &SharedFamily) -> Result<RuleSpec> {
        let options = &self.options;
        let rule = match (options.rules.first(), &options.prior) {
            (Some(rule), _) => options.scope.rule(rule, &**family)?,
            (_, Some(prior)) => RuleSpec::Bayes(options.scope.prior_spec(&Syntax::parse(prior)?)?),
            _ if self.learns_by_default() => RuleSpec::Bayes(PriorSpec::Learn(learn::Method::Default)),
            _ => RuleSpec::Bayes(PriorSpec::Given(Prior::Jeffreys)),
        };
        // A prior that was saved under a cap keeps it, unless another is given.
        let saved_cap = match (&rule, &options.prior) {
            (RuleSpec::Bayes(PriorSpec::Saved(_, saved)), Some(_)) => saved.json["cap"].as_f64(),
            _ => None,
        };
        let rule = match (rule, options.cap.or(saved_cap)) {
            (RuleSpec::Bayes(prior), Some(ratio)) => RuleSpec::Capped(prior, ratio),
            (_, Some(_)) => {
                refuse!("--cap limits the risk of a prior's rule; give it with --prior, not with this --rule")
            }
            (rule, None) => rule,
        };
        let solves = match &rule {
            RuleSpec::Bayes(prior) | RuleSpec::Capped(prior, _) => {
                matches!(prior, PriorSpec::Learn(learn::Method::Npmle))
            }
            rule => matches!(rule, RuleSpec::Minimax),
        };
        require!(
            options.tol.is_none() || solves,
            "--tol applies to `--rule minimax` and to `learn(npmle)`; leave it out"
        );
        Ok(rule)
    }

    /// The model that every row has, which a rule needs if it is to be saved.
    pub(in crate::command::estimate) fn only_model(&self) -> Result<Model> {
        if let ModelSpec::One { family, argument } = &self.formula.likelihood
            && let Some(argument) = argument.expr.number().filter(|_| !self.pools())
        {
            return Model::new(family.clone(), argument)?.repeated(self.n);
        }
        refuse!(
            "a saved rule is for one problem, and these rows may each pose their own; use `wald minimax --save` for one of them"
        )
    }
}

pub(in crate::command::estimate) fn plan(call: &mut Call) -> Result<Option<Arc<dyn Method>>> {
    let ModelSpec::One { family, .. } = call.formula.likelihood.clone() else { return Ok(None) };
    let rule = match call.rule(&family)? {
        RuleSpec::Bayes(_) | RuleSpec::Capped(..) => return Ok(None),
        rule => rule,
    };
    require!(!call.formula.varies(), "a rule needs the model's arguments after the first to be numbers, not columns");
    let taken = ["rule", "loss", "target", "range", "n", "pool", "pool-by", "freq", "tol", "where", "label"];
    call.options.only("a rule without a prior, which has no posterior", &taken)?;
    let saved = if let RuleSpec::Saved(saved) = &rule { Some(&**saved) } else { None };
    call.n = saved.filter(|_| !call.pools()).map_or(call.n, |saved| saved.estimator.problem.model.n);
    Model::new(family.clone(), 1.0)?.repeated(call.n)?;
    let cost = call.options.cost(&family, saved)?;
    Ok(Some(Arc::new(Settled(cost.clone(), Arc::new(RuleFit { cost, rule, solved: Default::default() })))))
}

impl Fitted for RuleFit {
    fn units<'a>(&'a self, input: &'a Input) -> Result<Box<dyn Units + 'a>> {
        Ok(Box::new(RuleUnits(Applying { fit: self, call: input.call }, input.observations()?)))
    }

    fn saved(&self, call: &Call) -> Result<Value> {
        let problem = Problem::new(call.only_model()?, self.cost.clone())?;
        crate::saved_rule(&call.options.estimator(&self.rule, &problem)?.0)
    }

    fn legend(&self, call: &Call, tally: &Tally) -> Option<Vec<String>> {
        Some(Applying { fit: self, call }.rule_summary(tally))
    }
}

struct RuleUnits<'a>(Applying<'a>, &'a Observations<'a>);

impl Units for RuleUnits<'_> {
    fn layout(&self) -> Layout<'_> {
        self.1.layout()
    }

    fn rows(&self, _detail: Detail) -> Result<Rows> {
        self.0.apply_rule(self.1)
    }

    fn observed(&self) -> Observed {
        self.1.observed(&*self.0.fit.cost.family)
    }
}
